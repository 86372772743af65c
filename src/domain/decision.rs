//! The owner's typed answers to a digest or a review card. A message is an answer wholly or not at all.

use std::sync::LazyLock;

use regex_lite::Regex;

const MOST_NUMBERS: usize = 100;
const LONGEST_ANSWER: usize = 16 * 1024;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Items {
    All,
    Numbers(Vec<u32>),
    Unnumbered,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Project,
    /// The file as typed, such as `notes/house.md`.
    Memory(Option<String>),
    Skill(Option<String>),
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    Approve,
    Reject { reason: Option<String> },
    Refine(String),
    Send(Target),
    Edit(String),
    KeepNew,
    KeepOld,
    KeepBoth(Option<String>),
    Redraft,
    Details,
    Skip,
    Stop,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Answer {
    pub items: Items,
    pub act: Act,
    /// A lone everyday word, which might be meant for something else.
    pub bare: bool,
}

/// Makes the act from the owner's own words in a phrase.
type Meaning = fn(Option<String>) -> Option<Act>;

/// `<n>` stands for items, `<text>` for free words and `<name>` for a file or a skill. The first match counts.
const PHRASES: &[(&str, Meaning)] = &[
    ("(?:approve|apply|accept)(?: <n>)?", |_| Some(Act::Approve)),
    ("(?:yes|ok|okay),?(?: to)? <n>", |_| Some(Act::Approve)),
    ("<n>[,:]? (?:yes|ok|okay|approved?)", |_| Some(Act::Approve)),
    ("reject(?: <n>)?(?:(?:,? because:? |: *)<text>)?", reject),
    ("no(?: to)? <n>(?:,? because:? <text>)?", reject),
    ("<n>[,:]? (?:no|reject|rejected)(?:,? because:? <text>)?", reject),
    ("refine(?: <n>)?(?: to:? |: *)<text>", |text| text.map(Act::Refine)),
    ("edit(?: <n>)? *: *<text>", |text| text.map(Act::Edit)),
    ("<send> to (?:the )?project(?:\\.md)?(?: instead)?", |_| Some(Act::Send(Target::Project))),
    ("<send> to memory(?: instead)?(?: *: *<name>(?: instead)?)?", |file| Some(Act::Send(Target::Memory(file)))),
    ("<send> to (?:a )?skill(?: instead)?(?: *: *<name>(?: instead)?)?", skill),
    ("make <n> (?:into )?a skill(?: instead)?(?:(?: *: *| called | named )<name>)?", skill),
    ("keep (?:the )?new(?: <n>)?", |_| Some(Act::KeepNew)),
    ("<n>:? keep (?:the )?new", |_| Some(Act::KeepNew)),
    ("keep (?:the )?old(?: <n>)?", |_| Some(Act::KeepOld)),
    ("<n>:? keep (?:the )?old", |_| Some(Act::KeepOld)),
    ("keep both(?: <n>)?(?: *: *<text>)?", |text| Some(Act::KeepBoth(text))),
    ("<n>:? keep both(?: *: *<text>)?", |text| Some(Act::KeepBoth(text))),
    ("redraft(?: <n>)?", |_| Some(Act::Redraft)),
    ("details?(?: <n>)?", |_| Some(Act::Details)),
    ("skip <n>", |_| Some(Act::Skip)),
    ("<n>:? skip", |_| Some(Act::Skip)),
];

fn reject(reason: Option<String>) -> Option<Act> {
    Some(Act::Reject { reason })
}

fn skill(name: Option<String>) -> Option<Act> {
    Some(Act::Send(Target::Skill(name)))
}

/// A question mark is not among them: "approve 2?" decides nothing.
const CLOSING_MARKS: [char; 6] = ['.', '!', ',', '…', '。', '！'];

static GRAMMAR: LazyLock<Vec<(Regex, Meaning)>> = LazyLock::new(|| {
    let items = r"(?P<items>all|everything|#?\d+(?:(?:\s*(?:,\s*and|,|&|and|[-‐‑‒–—―−])\s*| )#?\d+)*)";
    let compile = |(phrase, meaning): &(&str, Meaning)| {
        let pattern = phrase
            .replace("<send>", "(?:(?:send|approve|relocate|move) )?<n>")
            .replace("<n>", items)
            .replace("<text>", r"(?P<text>\S.*)")
            .replace("<name>", r"(?P<name>\S.*?)")
            .replace(" *", r"\s*")
            .replace(' ', "[\\s\u{a0}]+");
        let closing = String::from_iter(CLOSING_MARKS);
        (Regex::new(&format!(r"(?is)^(?:{pattern})[\s{closing}]*$")).expect("the phrases are valid patterns"), *meaning)
    };
    PHRASES.iter().map(compile).collect()
});

/// The answers in `text`, in order; none if any part of it is something else.
pub fn parse(text: &str) -> Option<Vec<Answer>> {
    if text.len() > LONGEST_ANSWER {
        return None;
    }
    let mut clauses: Vec<String> = Vec::new();
    let mut takes_words = false;
    for segment in text.split_inclusive([';', '\n']).flat_map(split_at_commas) {
        let alone = phrase(trimmed(segment));
        match clauses.last_mut() {
            Some(clause) if takes_words && alone.is_none() => clause.push_str(segment),
            _ if trimmed(segment).is_empty() => {}
            _ => {
                // The words may begin on the line after "edit:".
                takes_words =
                    phrase(&format!("{} …words", trimmed(segment))).is_some_and(|answer| has_words(&answer.act));
                clauses.push(segment.to_owned());
            }
        }
    }
    let answer =
        |clause: &String| phrase(trimmed(clause)).or_else(|| lone_word(clause)).or_else(|| loose_apply(clause));
    let answers = clauses.iter().map(answer).collect::<Option<Vec<_>>>().filter(|answers| !answers.is_empty());
    answers.or_else(|| loose_apply(text).filter(|_| !text.contains(char::is_numeric)).map(|answer| vec![answer]))
}

/// A comma mostly joins numbers or words, but in "approve 1, reject 2" it joins answers.
fn split_at_commas(segment: &str) -> Vec<&str> {
    static NEXT_ANSWER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i),\s*(approve|reject|refine|skip)\s+#?\d").expect("the pattern is valid"));
    let starts = NEXT_ANSWER.captures_iter(segment).filter_map(|found| Some(found.get(1)?.start()));
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([segment.len()]).collect();
    bounds.windows(2).filter_map(|pair| segment.get(pair[0]..pair[1])).collect()
}

fn trimmed(clause: &str) -> &str {
    clause.trim_start().trim_end_matches(|c: char| matches!(c, ';' | ',') || c.is_whitespace())
}

fn has_words(act: &Act) -> bool {
    matches!(act, Act::Refine(_) | Act::Edit(_) | Act::Reject { reason: Some(_) } | Act::KeepBoth(Some(_)))
}

fn phrase(clause: &str) -> Option<Answer> {
    let (found, meaning) = GRAMMAR.iter().find_map(|(pattern, meaning)| Some((pattern.captures(clause)?, meaning)))?;
    let items = found.name("items").map_or(Some(Items::Unnumbered), |items| read_items(items.as_str()))?;
    let words = found.name("text").or(found.name("name")).map(|words| words.as_str().to_owned());
    Some(Answer { items, act: meaning(words)?, bare: false })
}

fn lone_word(clause: &str) -> Option<Answer> {
    let act = match trimmed(clause).trim_end_matches(CLOSING_MARKS).trim_end().to_lowercase().as_str() {
        "yes" | "ok" | "okay" => Act::Approve,
        "no" => Act::Reject { reason: None },
        "skip" | "cancel" | "not today" | "never mind" => Act::Skip,
        "stop" => Act::Stop,
        _ => return None,
    };
    Some(Answer { items: Items::Unnumbered, act, bare: true })
}

fn loose_apply(clause: &str) -> Option<Answer> {
    let first_word = clause.trim_start().split(|c: char| !c.is_alphanumeric()).next()?;
    first_word.eq_ignore_ascii_case("apply").then_some(Answer {
        items: Items::Unnumbered,
        act: Act::Approve,
        bare: false,
    })
}

fn read_items(text: &str) -> Option<Items> {
    if text.starts_with(char::is_alphabetic) {
        return Some(Items::All);
    }
    let (mut numbers, mut previous, mut rest) = (Vec::new(), 0, text);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (joint, tail) = rest.split_at(start);
        let (digits, tail) = tail.split_at(tail.find(|c: char| !c.is_ascii_digit()).unwrap_or(tail.len()));
        let number: u32 = digits.parse().ok()?;
        let first = if joint.contains(|c| matches!(c, '-' | '‐'..='―' | '−')) { previous } else { number };
        if numbers.len() + number.checked_sub(first)? as usize > MOST_NUMBERS {
            return None;
        }
        let new: Vec<u32> = (first..=number).filter(|n| !numbers.contains(n)).collect();
        numbers.extend(new);
        (previous, rest) = (number, tail);
    }
    Some(Items::Numbers(numbers))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    fn answer(numbers: &[u32], act: Act) -> Answer {
        let items = if numbers.is_empty() { Items::Unnumbered } else { Items::Numbers(numbers.into()) };
        Answer { items, act, bare: false }
    }

    #[test]
    fn each_phrase_is_understood() {
        for (text, numbers, act) in [
            ("Approve #1, 2 and 4.", &[1, 2, 4][..], Act::Approve),
            ("1 and 3 yes", &[1, 3], Act::Approve),
            ("apply 2 – 4, 3!", &[2, 3, 4], Act::Approve),
            ("Apply it; thanks", &[], Act::Approve),
            ("no to 2", &[2], Act::Reject { reason: None }),
            ("reject because It's Wrong.", &[], Act::Reject { reason: Some("It's Wrong.".into()) }),
            ("2 to project instead", &[2], Act::Send(Target::Project)),
            ("approve 2 to memory", &[2], Act::Send(Target::Memory(None))),
            ("2 to memory: notes/House.md.", &[2], Act::Send(Target::Memory(Some("notes/House.md".into())))),
            ("make 2 a skill", &[2], Act::Send(Target::Skill(None))),
            ("2 to skill: weekly-menu", &[2], Act::Send(Target::Skill(Some("weekly-menu".into())))),
            ("edit:\nBe brief;  apply it always;\nstop", &[], Act::Edit("Be brief;  apply it always;\nstop".into())),
            ("keep new 2", &[2], Act::KeepNew),
            ("2 keep old", &[2], Act::KeepOld),
            ("keep both 2: new at work", &[2], Act::KeepBoth(Some("new at work".into()))),
            ("REDRAFT", &[], Act::Redraft),
            ("details 2", &[2], Act::Details),
            ("skip 2", &[2], Act::Skip),
        ] {
            assert_eq!(parse(text), Some(vec![answer(numbers, act)]), "{text}");
        }
        assert_eq!(parse("apply everything").unwrap()[0].items, Items::All);
    }

    #[test]
    fn everyday_words_are_marked() {
        for (text, act) in [("Yes!", Act::Approve), ("not today", Act::Skip), ("stop.", Act::Stop)] {
            assert_eq!(parse(text), Some(vec![Answer { items: Items::Unnumbered, act, bare: true }]));
        }
    }

    #[test]
    fn answers_are_joined_and_free_words_keep_their_semicolons() {
        let expected = [
            answer(&[1], Act::Approve),
            answer(&[2], Act::Refine("Be brief; never pad.".into())),
            answer(&[3], Act::Reject { reason: None }),
        ];
        assert_eq!(parse("approve 1;\n\nrefine 2 to Be brief; never pad.\r\nreject 3;").unwrap(), expected);
        assert_eq!(parse("approve 1, refine 2 to Be brief; never pad., reject 3").unwrap(), expected);
        let wording = "Be strict, reject 3 drafts in 4.";
        assert_eq!(parse(&format!("refine 1 to {wording}")).unwrap(), [answer(&[1], Act::Refine(wording.into()))]);
    }

    #[test]
    fn talk_is_no_answer() {
        for text in ["", "2", "yes please call", "approve 1; hello", "approve 2?", "applying now", "edit:", "no 3-1"] {
            assert_eq!(parse(text), None, "{text}");
        }
        assert_eq!(parse("approve 1-4000000000"), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_wording_is_kept_exactly(text in "[A-Zé語][ -:<-~é語]{0,20}[.!x]") {
            prop_assert_eq!(parse(&format!("refine 1 to {text}")), Some(vec![answer(&[1], Act::Refine(text))]));
        }

        #[test]
        fn any_text_decides_only_what_it_says(
            text in "((approve|apply|reject|refine|edit|keep both|skip|no|yes|to|memory|skill|because|all|and) |[0-9]{1,2} ?|4294967296|[-–,;:#?.!\n\r\u{a0}İK٣]|\\PC){0,10}",
        ) {
            for Answer { items, act, .. } in parse(&text).unwrap_or_default() {
                if let Items::Numbers(numbers) = items {
                    prop_assert!((1..=MOST_NUMBERS + 1).contains(&numbers.len()));
                    prop_assert!(text.contains(&numbers[0].to_string()));
                }
                match act {
                    Act::Approve => prop_assert!(["app", "yes", "ok"].iter().any(|word| text.to_lowercase().contains(word))),
                    Act::Refine(words) | Act::Edit(words) | Act::Reject { reason: Some(words) } | Act::KeepBoth(Some(words)) => {
                        prop_assert!(text.contains(&words) && !words.trim().is_empty());
                    }
                    _ => {}
                }
            }
        }
    }
}
