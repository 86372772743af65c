//! The notes of one chat: reading them, and describing a change to them. Nothing here applies a change.

mod changes;
mod descriptions;
mod find;
mod likeness;
mod reading;
mod typed;
pub use self::{
    changes::{NoteChange, Notes},
    descriptions::with_summary,
    likeness::say_the_same,
    reading::{base_as_read, has_others_lessons, is_by_others, path_in_scope, read_noting},
};
