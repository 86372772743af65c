//! The one path for all that the model says: replies, reminders, messages sent by a tool, streamed drafts and replays.
//!
//! Only a [`Speaker`] makes a [`Speech`], and only a `Speech` becomes a message in the model's words. It runs outside
//! any transaction. A new step on every reply belongs in [`Speaker::say`].

mod held;
mod links;
mod speaker;
mod unfounded;
pub use self::speaker::{Speaker, Speech};
