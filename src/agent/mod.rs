//! One bounded exchange with the model: its prompt, the history that fits, its steps and what they cost.

mod attachments;
mod exchange;
mod history;
mod live;
mod steps;
mod system;
mod transcript;

pub use self::{
    attachments::{MAX_PICTURES, file_chars, files_in_view, request_with},
    exchange::{Exchange, FinishedTurn, ToolRunner, TurnLimitReached},
    history::{History, steps_of},
    live::{Agent, PreparedTurn, TakeArrivals},
    steps::{calls_with_results, spoken_text},
    system::{SystemPrompt, system_prompt},
};
