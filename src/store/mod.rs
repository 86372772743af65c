//! All SQL. One connection lives on its own thread, and each piece of work on it is one transaction.
//!
//! A write transaction also excludes other processes, so it doubles as the lock on the home's files.

mod carry_over;
mod conversations;
mod copies;
mod imports;
mod messages;
mod migrate;
mod outage;
mod people;
mod query;
mod queues;
mod reads;
mod receipts;
mod shared_notes;
mod spending;
pub(crate) mod sql;
mod state;
mod statistics;
mod taken_back;
mod tool_calls;
mod transaction;
mod turns;
mod worker;

pub(crate) use self::messages::message;
pub use self::{
    carry_over::{CarriedOver, carry_over},
    conversations::ConversationState,
    copies::{DbCondition, DbSnapshot, StoredSetup, examine, prepare_restored},
    imports::{ImportedMessage, MessageIdentity},
    messages::{NewMessage, StoredMessage},
    migrate::NewerFormat,
    outage::{Outage, is_outage, log_unless_outage},
    query::{PrivacyFilter, RunQuery},
    queues::{QueuedJob, QueuedPost, QueuedWork},
    receipts::ReceiptLine,
    spending::{Purpose, Spending},
    state::StateKey,
    statistics::DayFigures,
    taken_back::TakeBack,
    tool_calls::{CallRecord, ToolFailure},
    transaction::{Db, Wake},
    turns::{NewTurn, Turn, TurnState},
    worker::Store,
};
