//! A check as it is typed: `avoid mile yard`, `max-words 20`.

use std::{fmt, str::FromStr};

use strum::{VariantArray, VariantNames};

use super::{
    check::Check,
    kinds::{Format, Language},
    lexicon::list,
    tokens::{position, tokens},
};
use crate::{
    text::{clip, has_invisible, one_line},
    wording::Words,
};

const MAX_PHRASES: usize = 24;
const MAX_PHRASES_FROM_MODEL: usize = 8;
const MAX_TEXT_CHARS: usize = 100;
const MAX_NUMBER: usize = 10_000;

/// Why some words are no check. It is displayed in English.
#[derive(Debug)]
pub struct CheckSyntaxError {
    key: &'static str,
    values: Vec<(&'static str, String)>,
}

type Result<T> = std::result::Result<T, CheckSyntaxError>;

impl CheckSyntaxError {
    fn new(key: &'static str) -> Self {
        Self { key, values: Vec::new() }
    }

    fn with(mut self, hole: &'static str, value: impl ToString) -> Self {
        self.values.push((hole, value.to_string()));
        self
    }

    /// The remedy, as plain text.
    pub fn in_words(&self, words: Words) -> String {
        words.fill(self.key, &self.values)
    }
}

impl fmt::Display for CheckSyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.in_words(Words::of(None)))
    }
}

impl std::error::Error for CheckSyntaxError {}

impl Check {
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let names = Self::VARIANTS.join(", ");
        let (name, rest) = arguments
            .split_first()
            .ok_or_else(|| CheckSyntaxError::new("check_syntax.no_name").with("names", &names))?;
        if arguments.iter().any(|argument| has_invisible(argument)) {
            return Err(CheckSyntaxError::new("check_syntax.invisible"));
        }
        let name = name.to_lowercase();
        let alone = |check: Self| {
            if rest.is_empty() {
                Ok(check)
            } else {
                Err(CheckSyntaxError::new("check_syntax.alone").with("name", &name))
            }
        };
        match name.as_str() {
            "avoid" => phrases(&name, rest).map(Self::Avoid),
            "avoid-opening" => phrases(&name, rest).map(Self::AvoidOpening),
            "includes" => text(&name, &rest.join(" ")).map(Self::Includes),
            "no-emoji" => alone(Self::NoEmoji),
            "no-exclamation" => alone(Self::NoExclamation),
            "lowercase" => alone(Self::Lowercase),
            "no-format" => formats(&name, rest).map(Self::NoFormat),
            "use-format" => match formats(&name, rest)?[..] {
                [format] => Ok(Self::UseFormat(format)),
                _ => Err(CheckSyntaxError::new("check_syntax.one_format").with("name", name)),
            },
            "starts-with" => text(&name, &rest.join(" ")).map(Self::StartsWith),
            "ends-with" => text(&name, &rest.join(" ")).map(Self::EndsWith),
            "max-characters" => number(&name, rest).map(Self::MaxCharacters),
            "max-words" => number(&name, rest).map(Self::MaxWords),
            "max-sentences" => number(&name, rest).map(Self::MaxSentences),
            "max-paragraphs" => number(&name, rest).map(Self::MaxParagraphs),
            "max-items" => number(&name, rest).map(Self::MaxItems),
            "min-words" => number(&name, rest).map(Self::MinWords),
            "no-closing-question" => alone(Self::NoClosingQuestion),
            "language" => language(&rest.join(" ")).map(Self::Language),
            "confirm" => tool(&rest.join(" ")).map(Self::Confirm),
            "second-look" => alone(Self::SecondLook),
            _ => Err(CheckSyntaxError::new("check_syntax.unknown")
                .with("name", clip(&name, MAX_TEXT_CHARS))
                .with("names", names)),
        }
    }

    /// What `parse` reads as this check.
    pub fn arguments(&self) -> Vec<String> {
        [vec![self.name().to_owned()], self.kind().arguments()].concat()
    }

    /// Adds a model's words to an `Avoid`, but none that is malformed, there already, or needed by any reply.
    pub fn with_more_words(self, words: &[String]) -> Self {
        let Self::Avoid(mut phrases) = self else { return self };
        let limit = MAX_PHRASES.min(phrases.len() + MAX_PHRASES_FROM_MODEL);
        for word in words.iter().filter(|word| !has_invisible(word)).filter_map(|word| text("avoid", word).ok()) {
            let new = tokens(&word);
            let is_common = list("stop words").opening(&new) == Some(new.len());
            let is_covered = phrases.iter().any(|phrase| position(&new, &tokens(phrase)).is_some());
            let has_word = new.iter().any(|token| token.is_wordlike() && !token.is_number());
            if phrases.len() < limit && has_word && !is_common && !is_covered {
                phrases.push(word);
            }
        }
        Self::Avoid(phrases)
    }
}

fn text(name: &str, typed: &str) -> Result<String> {
    let text = one_line(typed);
    if tokens(&text).is_empty() {
        return Err(CheckSyntaxError::new("check_syntax.no_text").with("name", name));
    }
    if text.chars().count() > MAX_TEXT_CHARS {
        return Err(CheckSyntaxError::new("check_syntax.long_text").with("name", name).with("max", MAX_TEXT_CHARS));
    }
    Ok(text)
}

fn phrases(name: &str, typed: &[String]) -> Result<Vec<String>> {
    if !(1..=MAX_PHRASES).contains(&typed.len()) {
        return Err(CheckSyntaxError::new("check_syntax.phrases").with("name", name).with("max", MAX_PHRASES));
    }
    let mut phrases = Vec::new();
    for phrase in typed.iter().flat_map(|word| without_commas(word)) {
        let phrase = text(name, phrase)?;
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    Ok(phrases)
}

/// In `avoid mile, yard` the comma parts the words. In a phrase, a number or by itself it is meant.
fn without_commas(typed: &str) -> Vec<&str> {
    let is_list = typed.contains(char::is_alphabetic) && !typed.contains(char::is_whitespace);
    if is_list { typed.split([',', '，', '、']).filter(|word| !word.is_empty()).collect() } else { vec![typed] }
}

fn formats(name: &str, typed: &[String]) -> Result<Vec<Format>> {
    let formats: Option<Vec<Format>> =
        typed.iter().flat_map(|word| without_commas(word)).map(|format| format.parse().ok()).collect();
    let formats = formats.filter(|formats| !formats.is_empty());
    let formats = formats.ok_or_else(|| CheckSyntaxError::new("check_syntax.formats").with("name", name))?;
    Ok(Format::VARIANTS.iter().copied().filter(|format| formats.contains(format)).collect())
}

fn number(name: &str, typed: &[String]) -> Result<usize> {
    let number = typed.join(" ").parse().ok().filter(|number| (1..=MAX_NUMBER).contains(number));
    number.ok_or_else(|| CheckSyntaxError::new("check_syntax.number").with("name", name).with("max", MAX_NUMBER))
}

fn language(typed: &str) -> Result<String> {
    let by_code = Language::code(typed.to_lowercase().split(['-', '_']).next().unwrap_or_default());
    let code = by_code.or_else(|| list("languages").labelled(&tokens(typed)).map(|(code, _)| code));
    let unknown = || CheckSyntaxError::new("check_syntax.language").with("codes", Language::codes().join(", "));
    code.map(str::to_owned).ok_or_else(unknown)
}

fn tool(typed: &str) -> Result<String> {
    let is_name = typed.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let fits = (1..=MAX_TEXT_CHARS).contains(&typed.len());
    if is_name && fits { Ok(typed.to_owned()) } else { Err(CheckSyntaxError::new("check_syntax.tool")) }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_list = matches!(self, Self::Avoid(_) | Self::AvoidOpening(_));
        let typed = |argument: String| {
            let needs_quotes = is_list && argument.contains(' ') || argument.contains(QUOTES);
            if needs_quotes { format!("\"{}\"", argument.replace('"', "\"\"")) } else { argument }
        };
        f.write_str(&self.arguments().into_iter().map(typed).collect::<Vec<_>>().join(" "))
    }
}

/// Phones put the curly ones in place of a typed `"`.
const QUOTES: [char; 3] = ['"', '“', '«'];

/// Reads one typed line. Quotation marks hold a phrase together, and a doubled one inside them stands for itself.
impl FromStr for Check {
    type Err = CheckSyntaxError;

    fn from_str(line: &str) -> Result<Self> {
        let (mut arguments, mut chars) = (Vec::new(), line.chars().peekable());
        while let Some(first) = chars.find(|c| !c.is_whitespace()) {
            let mut argument = String::new();
            if let Some(kind) = QUOTES.iter().position(|quote| *quote == first) {
                let closer = ['"', '”', '»'][kind];
                loop {
                    let c = chars.next().ok_or_else(|| CheckSyntaxError::new("check_syntax.open_quote"))?;
                    if c == closer && chars.next_if_eq(&closer).is_none() {
                        break;
                    }
                    argument.push(c);
                }
            } else {
                argument.push(first);
                argument.extend(chars.by_ref().take_while(|c| !c.is_whitespace()));
            }
            arguments.push(argument);
        }
        Self::parse(&arguments)
    }
}

/// A check as the owner types it, or none for `off`.
pub fn read_check(arguments: &[String]) -> Result<Option<Check>> {
    match arguments {
        [word] if word.eq_ignore_ascii_case("off") => Ok(None),
        _ => Check::parse(arguments).map(Some),
    }
}
