//! Language models over three wires: Anthropic's Messages, OpenAI-compatible chat and OpenAI's Responses.
//!
//! A caller hands over any history and gets a reply, or an error fit to show the owner. A reply is empty only after
//! a tool call that worked.

mod anthropic;
mod api_error;
mod catalog;
mod chat;
mod connection;
mod encode;
mod endpoint;
mod error;
mod failure;
mod family;
mod history;
mod http;
mod json;
mod message;
mod model;
mod ollama;
mod printed_calls;
mod quirk_file;
mod quirks;
mod remedy;
mod reply;
mod responses;
mod retry;
mod schema;
mod text;
mod tool_list;
mod transcribe;
mod wire;

pub use catalog::{Catalog, ModelTask};
pub use error::ModelError;
pub use http::server_time;
pub use message::{Completion, Image, Message, Raw, Reply, Request, ToolCall, ToolSpec, Usage};
pub use model::Model;
pub use schema::schema_of;
pub use text::estimate_tokens;
pub use transcribe::{check_transcription, transcribe};
pub use wire::is_small_window;

pub use self::schema::AnswerBounds;
