//! What the model can do. Every call goes through [`Toolbox::dispatch`], which checks rights and keeps the audit.

mod arguments;
mod assemble;
mod call;
mod code;
mod context;
mod database;
mod external;
mod files;
mod instructions;
mod learning;
mod listing;
mod memory;
mod messaging;
mod notes;
mod permit;
mod reminders;
mod rights;
mod search;
mod skills;
mod todos;
mod tool;
mod toolbox;

pub use self::{
    assemble::{local_toolbox, toolbox},
    call::{DecisionQueue, RunningTurn},
    messaging::SEND_MESSAGE,
    reminders::TASK_FINISH,
    rights::Rights,
    toolbox::Toolbox,
};
