//! What the model may do once it has read outside content, such as a page, a file or a forward.
//!
//! A conversation is *exposed* from then until `/new`. [`ruling`] is the whole policy. The tools' dispatch point asks
//! it before each call.

mod addresses;
mod permits;
mod policy;

pub use self::{
    addresses::is_same_address,
    permits::Permit,
    policy::{CallTerms, Ruling, Situation, ToolKind, ruling},
};
