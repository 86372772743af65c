//! The wiring: intake, workers, delivery and shutdown. Queues are tables, and channels only wake workers.

mod channel;
mod delivery;
mod engine;
mod intake;
mod jobs;
mod lanes;
mod media;
mod polling;
mod request;
mod router;
mod services;
mod turns;

pub use self::{
    channel::{Channel, Shown},
    engine::{Engine, nudge},
    polling::{is_healthy, serve},
    services::Services,
};
