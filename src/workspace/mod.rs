//! All access to the files of the home. Every method blocks, so callers keep it off the runtime.
//!
//! A [`Workspace`] reads, and writes notes and records. What shapes the assistant's behaviour is written only
//! through the [`RuleWriter`]. No link leads out of the home, nor from one area of it to another.

mod cache;
mod files;
mod git;
mod handle;
mod import_log;
mod index;
pub mod journal_file;
mod lock;
mod memories;
mod record_scrub;
mod records;
mod rule_writer;
mod scratch;
mod scrub;
mod setup;
mod skill_needs;
mod skills;
#[cfg(test)]
mod tests;
mod tool_names;
mod wholeness;
mod writer;

pub use self::{
    git::Commit,
    handle::Workspace,
    lock::Lock,
    memories::{Memory, day_of},
    record_scrub::{RecordScrub, RecordSubject},
    rule_writer::RuleWriter,
    scratch::ScratchHome,
    scrub::{FORGOTTEN, Scrubber},
    setup::{is_shipped_skill, shipped, template},
    skills::{SKILL_FILE, SKILL_FILE_OFF, Skill},
    tool_names::unknown_tools,
    wholeness::{ARCHIVE_MARK, DATABASE, RESTORING, ensure_whole, has_database, is_archive},
};
