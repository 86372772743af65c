//! `/forget` and `/private`: takes a message back from the database and the files, in one transaction.
//!
//! Its words are looked for only in what was made from it or had it in view.

mod copies;
mod findings;
mod history;
mod queue;
mod records;
mod take_back;
mod unlearn;
mod uses;

pub use self::{
    queue::{ask_to_forget, finish_forgetting},
    records::forget_file,
    take_back::{forget_message, make_message_private, take_back_again},
};
