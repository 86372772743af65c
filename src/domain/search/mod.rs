//! What a text is found by, what a question asks for, and how well the two match.

mod query;
mod rank;
mod terms;

pub use self::{
    query::{Query, Term},
    rank::{Entry, NEARBY, Ranker, Weighed, shortlist},
    terms::{facets, fold, speaker_term, terms},
};
