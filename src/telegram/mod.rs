//! The Bot API: updates in, rendered messages out. The only module that knows teloxide.
//!
//! Every call is one attempt and never sleeps; waiting and trying again are the caller's job.

mod client;
mod failure;
mod files;
mod inbound;
mod outbound;
mod params;
mod reaction;
mod render;
mod transport;

pub use self::{
    client::Telegram,
    failure::Failure,
    files::{MAX_DOWNLOAD_BYTES, MAX_UPLOAD_BYTES},
    inbound::{Me, Update},
    outbound::SendOptions,
    reaction::is_reaction,
    render::{Part, hidden_addresses, plain_text, render},
};
