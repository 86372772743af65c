//! Whether a reply says that it has just set a reminder or saved a note. In doubt it doesn't, since a claim that is
//! wrongly seen gets a thing done twice.

use std::ops::Range;

use super::{
    lexicon::list,
    prose::Prose,
    tokens::{Token, quotations, tokens},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    ReminderSet,
    NoteSaved,
}

pub fn claims(reply: &str, request: &str) -> Vec<Claim> {
    let mut said = Prose::new(reply, request).tokens;
    // What stands in quotation marks is a reminder's text or an example.
    for inside in quotations(&said) {
        for token in &mut said[inside] {
            token.folded = "\"".to_owned();
        }
    }
    let request = tokens(request);
    let is_made = |claim: &Claim| {
        let was_asked = list(claim.lists().wishes).is_in(&request);
        let is_in = |sentence| claim.is_in(sentence, was_asked);
        said.split_inclusive(|token| token.ends_sentence() || token.is_one_of(";")).any(is_in)
            && !claim.is_about_the_past(&request)
    };
    [Claim::ReminderSet, Claim::NoteSaved].into_iter().filter(is_made).collect()
}

/// The names of the word lists for one claim.
struct ClaimLists {
    wishes: &'static str,
    things: &'static str,
    actions: &'static str,
    promises: &'static str,
}

impl Claim {
    fn lists(self) -> ClaimLists {
        match self {
            Self::ReminderSet => ClaimLists {
                wishes: "wants a reminder",
                things: "reminders",
                actions: "reminder done",
                promises: "reminder promised",
            },
            Self::NoteSaved => {
                ClaimLists { wishes: "wants a note", things: "notes", actions: "note done", promises: "note promised" }
            }
        }
    }

    /// Whether the person only thanks, or asks about what there is already.
    fn is_about_the_past(self, request: &[Token]) -> bool {
        let lists = self.lists();
        let asks_for_it = |clause: &[Token]| list(lists.wishes).is_in(clause) && !list("enquiries").is_in_front(clause);
        let looks_back = |clause: &[Token]| list("enquiries").is_in_front(clause) || list("thanks").is_in(clause);
        let clauses = || request.split(Token::ends_clause);
        let mentions_it = [lists.wishes, lists.things, lists.actions].iter().any(|name| list(name).is_in(request));
        let only_thanks = list("thanks").is_in(request) && !request.iter().any(Token::is_number) && request.len() <= 6;
        (mentions_it || only_thanks)
            && clauses().any(looks_back)
            && !clauses().any(asks_for_it)
            && !list("agreement").is_in_front(request)
    }

    fn is_in(self, sentence: &[Token], was_asked: bool) -> bool {
        let is_offer = list("offers").is_in(sentence);
        let mut clauses = sentence.split_inclusive(Token::ends_clause).peekable();
        while let Some(clause) = clauses.next() {
            let is_question = clause.last().is_some_and(|token| token.is_one_of("?؟"));
            let condition = list("conditions").first(clause);
            if let Some((at, is_promise)) = self.stated_in(clause, was_asked).filter(|_| !is_question) {
                let lead = &clause[..at.end];
                let is_denied = list("denials").find(lead).iter().any(|(label, _)| *label != "harmless");
                let is_conditional = condition.as_ref().is_some_and(|condition| condition.start < at.start);
                let after = clause[at.end..].iter().chain(clauses.peek().copied().unwrap_or_default());
                let after: Vec<Token> = after.filter(|token| !token.is_one_of(",")).take(2).cloned().collect();
                let is_rhetorical = self == Self::ReminderSet && list("that").opening(&after).is_some() && !was_asked;
                let is_offered = list("offers").first(clause).is_some_and(|offer| offer.start <= at.start);
                let is_idle = is_offered || is_promise && (is_offer || is_rhetorical);
                if !(is_denied || is_conditional || is_idle || list("earlier").is_in(clause)) {
                    return true;
                }
            }
            if condition.is_some() {
                return false;
            }
        }
        false
    }

    /// Where the clause states the action, and whether as a promise.
    fn stated_in(self, clause: &[Token], was_asked: bool) -> Option<(Range<usize>, bool)> {
        let lists = self.lists();
        let thing = list(lists.things).first(clause);
        let is_about_another = self == Self::NoteSaved && thing.is_none() && list("not notes").is_in(clause)
            || self == Self::ReminderSet && thing.is_none() && list("notes").is_in(clause);
        let action = list(lists.actions).find(clause).into_iter().find(|(label, at)| match *label {
            // A bare participle is a claim in "Reminder set" and "Saved to memory", but not deep in a sentence.
            "bare" if at.start == 0 => was_asked && clause.len() <= 3 || self == Self::NoteSaved && thing.is_some(),
            "bare" => thing.as_ref().is_some_and(|thing| thing.end == at.start && thing.start <= 1),
            "state" => was_asked && (thing.is_some() || at.start <= 1),
            _ => thing.is_some() || was_asked,
        });
        if let Some((_, at)) = action.filter(|_| !is_about_another) {
            return Some((at, false));
        }
        // "I'll remember that" is a manner of speaking, unless the person asked for it.
        list(lists.promises).first(clause).filter(|_| was_asked || self == Self::ReminderSet).map(|at| (at, true))
    }
}
