//! The owner's todos.

mod chat;
mod todo;

pub use self::{chat::ChatTodos, todo::Todo};
