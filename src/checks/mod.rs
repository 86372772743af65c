//! What code can tell about a reply: whether it keeps a rule, how to put it right, and which check a correction asks
//! for. A check is data from a closed set. Nothing here does any I/O.

mod at_issue;
mod candidates;
mod check;
mod claims;
mod draft;
mod edit_note;
mod kinds;
mod lexicon;
mod prose;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;

pub use self::{
    at_issue::share_a_word,
    candidates::{Candidate, Mistake, candidates},
    check::{Breach, Check, breaches, mend_all},
    claims::{Claim, claims},
    draft::draft_to_show,
    edit_note::without_edit_note,
    syntax::{CheckSyntaxError, read_check},
};
