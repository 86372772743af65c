//! Compares notes by the words that carry their meaning.

use std::{collections::BTreeSet, sync::LazyLock};

use crate::{
    domain::lines,
    prompts,
    text::{stems, words},
};

const NEGATION: &str = "not";
const MAX_REMARK_WORDS: usize = 12;

fn listed(heading: &str) -> BTreeSet<String> {
    prompts::piece("note-words", heading, &[]).split_whitespace().map(stems::fold).collect()
}

/// The stems of a text in their order. A web address is one word, since its author need not be whoever pasted it.
pub(super) fn telling_words(text: &str) -> Vec<String> {
    static NEUTRAL: LazyLock<BTreeSet<String>> = LazyLock::new(|| listed("neutral"));
    static NEGATIONS: LazyLock<BTreeSet<String>> = LazyLock::new(|| listed("negations"));
    let mut telling = Vec::new();
    for token in text.lines().flat_map(|line| lines::undated(line).0.split_whitespace()) {
        if token.contains('/') && token.contains('.') {
            telling.push(token.trim_matches(|c: char| !c.is_alphanumeric()).to_owned());
            continue;
        }
        for word in words(token).iter().map(|word| stems::fold(word)).filter(|word| !NEUTRAL.contains(word)) {
            telling.push(if NEGATIONS.contains(&word) { NEGATION.into() } else { stems::stem(&word) });
        }
    }
    telling
}

/// Whether these words ask for something to go.
pub(super) fn asks_for_removal(said: &[String]) -> bool {
    telling_words(&prompts::piece("note-words", "removals", &[])).iter().any(|word| said.contains(word))
}

/// Whether `said` holds `wanted`. The order matters unless it is a short remark without a negation or several numbers.
pub(super) fn is_held(said: &[String], wanted: &[String]) -> bool {
    let numbers = said.iter().filter(|word| word.contains(char::is_numeric)).count();
    let is_simple = said.len() <= MAX_REMARK_WORDS && numbers <= 1 && !said.iter().any(|word| word == NEGATION);
    stands_in(said, wanted) || is_simple && !wanted.is_empty() && wanted.iter().all(|word| said.contains(word))
}

/// Whether `wanted` stands in `said` in this order, with no negation dropped among or before those words.
fn stands_in(said: &[String], wanted: &[String]) -> bool {
    let from = |start: usize| {
        let mut rest = said[start..].iter();
        wanted.iter().all(|word| rest.find(|it| *it == word || *it == NEGATION) == Some(word))
    };
    let begins = |start: &usize| wanted.first() == said.get(*start) && !said[..*start].ends_with(&[NEGATION.into()]);
    (0..said.len()).filter(begins).any(from)
}

/// The number of words that both have, and of those that the shorter and the longer one have.
fn overlap(a: &str, b: &str) -> (usize, usize, usize) {
    let (a, b) = (BTreeSet::from_iter(telling_words(a)), BTreeSet::from_iter(telling_words(b)));
    (a.intersection(&b).count(), a.len().min(b.len()), a.len().max(b.len()))
}

/// Whether two entries say much the same.
pub fn say_the_same(a: &str, b: &str) -> bool {
    let (shared, _, longer) = overlap(a, b);
    shared > 0 && shared * 3 >= longer * 2
}

/// How many words two entries share, if they are enough for both to be about the same matter.
pub(super) fn common_ground(a: &str, b: &str) -> Option<usize> {
    let (shared, shorter, _) = overlap(a, b);
    (shared > 0 && shared * 3 >= shorter).then_some(shared)
}
