//! From a day's conversations to tested proposals: notice, screen, test, follow up.
//!
//! This module opens lessons and records what their tests found. It applies nothing.

mod assess;
mod at_once;
mod audit;
mod broken;
mod chores;
mod correction;
mod draft;
mod dry_run;
mod eval;
mod follow_up;
mod gather;
mod housekeeping;
mod judge;
mod layers;
mod notice;
mod recording;
mod recurring;
mod reflector;
mod replay;
mod run;
mod screen;
mod strengthen;
mod stress;
mod wrap_up;

pub use self::{
    at_once::{queue_cards, stop_keeping_cards},
    correction::may_be_correction,
    eval::{EvalResult, Evaluation, evaluate},
    gather::sounds_like_correction,
    reflector::{Progress, Reflector},
    run::{Busy, FinishedRun},
    wrap_up::wrap_up_request,
};
