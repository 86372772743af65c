//! Values and pure decisions. Nothing here touches a file, a socket or the database.

pub mod clock;
pub mod conversation;
pub mod event;
pub mod ids;
pub mod lesson;
pub mod outgoing;
pub mod path;
