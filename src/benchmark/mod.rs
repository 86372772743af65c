//! The learning benchmark: a scripted owner corrects the assistant once and taps once, and later replies are graded.
//!
//! It drives the real engine in a throwaway home, and shares no code with the checks that it measures.

mod calls;
mod cases;
mod grader;
mod history;
mod owner;
mod results;
mod summary;
mod trial_bot;

pub use self::{
    cases::{Case, CasePart, Cases, Family},
    owner::{Benchmark, Effort},
    results::{ResultsFile, Trial, read_results},
    summary::summary,
};
