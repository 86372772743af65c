//! The wiring: intake, workers, delivery and shutdown. Queues are tables, and channels only wake workers.

mod attachment;
mod channel;
mod claim;
mod delivery;
mod engine;
mod health;
mod intake;
mod jobs;
mod lanes;
mod media;
mod memory;
mod outages;
mod polling;
mod progress;
mod reminder_taps;
mod request;
mod router;
mod services;
mod shared;
mod supergroup;
mod talk;
mod taps;
mod tasks;
mod turn_end;
mod turns;

pub use self::{
    channel::{Channel, TerminalOutput},
    engine::{Engine, nudge},
    health::is_healthy,
    polling::serve,
    services::Services,
};
