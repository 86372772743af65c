//! The tool that "ask me first" is about.

use std::ops::Range;

use super::{
    admission::Candidate,
    complaint::{Complaint, Stance},
};
use crate::checks::{
    check::Check,
    tokens::{Token, tokens},
};

/// Of the tools that were called, those that the owner may want to be asked about.
pub fn confirmations(owner: &Complaint, rule: &Complaint, tools_called: &[String]) -> Vec<Candidate> {
    let wants_asking = |words: &Complaint| {
        let is_wish =
            |(label, at): &(&str, Range<usize>)| *label == "unasked" || words.stances[at.start] != Stance::Banned;
        words.mentions("permission").iter().any(is_wish)
    };
    if !wants_asking(owner) && !wants_asking(rule) {
        return Vec::new();
    }
    let mentioned = |words: &Complaint, piece: &Token| {
        words.tokens.iter().any(|token| token.is_form_of(piece))
            || words.mentions("tool words").iter().any(|(label, _)| label.split(' ').any(|name| name == piece.folded))
    };
    // A tool's name is a subject and then an action, and it is the action that the owner must have named.
    let score = |tool: &str| {
        let pieces: Vec<Token> = tokens(tool).into_iter().filter(Token::is_wordlike).collect();
        let names_action = pieces.iter().skip(usize::from(pieces.len() > 1)).any(|piece| mentioned(owner, piece));
        (names_action, pieces.iter().filter(|piece| mentioned(owner, piece) || mentioned(rule, piece)).count())
    };
    let mut scored: Vec<_> =
        tools_called.iter().filter(|tool| !tool.starts_with("lesson_")).map(|tool| (score(tool), tool)).collect();
    scored.sort_by(|a, b| b.cmp(a));
    let best = scored.first().map(|(score, _)| *score);
    let candidate = |(score, tool): ((bool, usize), &String)| Candidate {
        check: Check::Confirm(tool.clone()),
        named: wants_asking(owner) && score.0 && Some(score) == best,
    };
    scored.into_iter().map(candidate).collect()
}
