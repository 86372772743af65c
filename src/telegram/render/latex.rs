//! A LaTeX formula as a line of Unicode, such as `x = (−b ± √(b² − 4ac))/(2a)`.

use std::{iter::Peekable, panic::catch_unwind, vec::IntoIter};

use pulldown_latex::{
    Event, Parser, Storage,
    event::{Content, DelimiterType, EnvironmentFlow, Font, Grouping, ScriptPosition, ScriptType, StateChange, Visual},
};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::text::one_line;

const MAX_DEPTH: usize = 32;
/// The parser recurses on commands that take each other as arguments, without braces.
const MAX_UNBRACED_COMMANDS: usize = 24;
/// Macros can multiply a formula.
const DEFINITIONS: [&str; 5] = ["\\def", "\\let", "\\futurelet", "newcommand", "providecommand"];
/// What models write and the parser doesn't know. To it, a bare percent sign begins a comment.
const REPLACEMENTS: [(&str, &str); 6] =
    [("\\boxed", ""), ("\\tag", "\\quad\\text"), ("\\ce{", "\\text{"), ("\\%", "%"), ("%", "\\%"), ("\n", " ")];

const RAISED: [&str; 2] =
    ["0123456789+−-=()abcdefghijklmnoprstuvwxyzT∘′*∗†", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ°′**†"];
const LOWERED: [&str; 2] = ["0123456789+−-=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"];
const DOUBLE_STRUCK: [&str; 2] = ["CNPQRZ", "ℂℕℙℚℝℤ"];
const ACCENTS: [&str; 2] = ["‾^~→˙¨", "\u{304}\u{302}\u{303}\u{20d7}\u{307}\u{308}"];

/// None if it can't be read.
pub fn to_text(formula: &str) -> Option<String> {
    let mut depths = formula.chars().scan(0_usize, |depth, c| {
        *depth = depth.saturating_add_signed(isize::from(c == '{') - isize::from(c == '}'));
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_DEPTH)
        || DEFINITIONS.iter().any(|definition| formula.contains(definition))
        || formula.split('{').any(|stretch| stretch.matches('\\').count() > MAX_UNBRACED_COMMANDS)
    {
        return None;
    }
    let formula = REPLACEMENTS.iter().fold(formula.to_owned(), |formula, (from, to)| formula.replace(from, to));
    // Several lines are valid only in an environment, which models leave out.
    let in_lines = || convert(&format!("\\begin{{aligned}}{formula}\\end{{aligned}}"));
    let text = catch_unwind(|| convert(&formula).or_else(in_lines)).ok()??;
    Some(text.lines().map(one_line).collect::<Vec<_>>().join("\n").trim().to_owned()).filter(|text| !text.is_empty())
}

fn convert(formula: &str) -> Option<String> {
    let storage = Storage::new();
    let events = Parser::new(formula, &storage).collect::<Result<Vec<_>, _>>().ok()?;
    let mut reader = FormulaReader { events: events.into_iter().peekable(), is_double_struck: false };
    Some(reader.row(0, [" ", "\n"])?.text)
}

/// What decides the spaces and brackets around a part of a formula.
#[derive(Clone, Copy, PartialEq)]
enum TermKind {
    /// Needs no brackets: a letter, a number, or what has its own.
    Single,
    Compound,
    Fraction,
    /// A name such as `sin`, a sum's sign or a root, which a space sets apart from what follows.
    Prefix,
    Operator,
    /// After it, a minus is a sign.
    Opening,
    Closing,
}

struct FormulaTerm {
    text: String,
    kind: TermKind,
}

impl FormulaTerm {
    fn new(text: impl Into<String>, kind: TermKind) -> Self {
        Self { text: text.into(), kind }
    }

    fn bracketed(&self) -> String {
        match self.kind {
            TermKind::Compound | TermKind::Fraction => format!("({})", self.text.trim()),
            _ => self.text.trim().to_owned(),
        }
    }

    /// In small letters if Unicode has them all, and otherwise after `mark`.
    fn as_script(&self, letters: [&str; 2], mark: char) -> String {
        let small = self.text.chars().filter(|c| *c != ' ').map(|c| swap(c, letters)).collect::<Option<String>>();
        small.unwrap_or_else(|| format!("{mark}{}", self.bracketed()))
    }
}

fn swap(c: char, [from, to]: [&str; 2]) -> Option<char> {
    to.chars().nth(from.chars().position(|known| known == c)?)
}

struct FormulaReader<'a> {
    events: Peekable<IntoIter<Event<'a>>>,
    is_double_struck: bool,
}

impl FormulaReader<'_> {
    /// Up to the end of the open group. `breaks` stand between its cells and its lines.
    fn row(&mut self, depth: usize, breaks: [&str; 2]) -> Option<FormulaTerm> {
        let outer_font = self.is_double_struck;
        let mut terms = Vec::new();
        while self.events.peek().is_some() && self.events.next_if_eq(&Event::End).is_none() {
            terms.push(match self.events.next_if(|event| matches!(event, Event::EnvironmentFlow(_))) {
                Some(Event::EnvironmentFlow(EnvironmentFlow::Alignment)) => {
                    FormulaTerm::new(breaks[0], TermKind::Opening)
                }
                Some(Event::EnvironmentFlow(EnvironmentFlow::NewLine { .. })) => {
                    FormulaTerm::new(breaks[1], TermKind::Opening)
                }
                Some(_) => continue,
                None => self.term(depth + 1)?,
            });
        }
        self.is_double_struck = outer_font;
        terms.retain(|term| !term.text.is_empty());
        Some(joined(terms))
    }

    fn term(&mut self, depth: usize) -> Option<FormulaTerm> {
        use TermKind::{Compound, Fraction, Prefix, Single};
        if depth > MAX_DEPTH {
            return None;
        }
        Some(match self.events.next()? {
            Event::Content(content) => self.content(content),
            Event::Begin(Grouping::LeftRight(open, close)) => {
                let inner = self.row(depth, [" ", "; "])?.text;
                FormulaTerm::new(String::from_iter(open.into_iter().chain(inner.trim().chars()).chain(close)), Single)
            }
            Event::Begin(Grouping::Matrix { .. } | Grouping::Array(_) | Grouping::Cases { .. }) => {
                FormulaTerm::new(self.row(depth, [", ", "; "])?.text, Compound)
            }
            Event::Begin(_) => self.row(depth, [" ", "\n"])?,
            Event::Visual(Visual::Fraction(bar)) => {
                let (above, below) = (self.term(depth + 1)?.bracketed(), self.term(depth + 1)?.bracketed());
                let between = if bar.is_some_and(|bar| bar.value == 0.0) { " choose " } else { "/" };
                FormulaTerm::new(format!("{above}{between}{below}"), Fraction)
            }
            Event::Visual(Visual::SquareRoot) => {
                FormulaTerm::new(format!("√{}", self.term(depth + 1)?.bracketed()), Prefix)
            }
            Event::Visual(Visual::Root) => {
                let radicand = self.term(depth + 1)?.bracketed();
                FormulaTerm::new(format!("{}√{radicand}", self.term(depth + 1)?.as_script(RAISED, '^')), Prefix)
            }
            Event::Visual(Visual::Negation) => {
                let FormulaTerm { text, kind } = self.term(depth + 1)?;
                let struck = text.replacen(text.trim(), &format!("{}\u{338}", text.trim()), 1);
                FormulaTerm::new(struck.nfc().collect::<String>(), kind)
            }
            Event::Script { ty, position } => self.scripted(ty, position, depth + 1)?,
            Event::Space { width, .. } if width.is_some_and(|width| width.value > 0.0) => {
                FormulaTerm::new(" ", TermKind::Closing)
            }
            Event::StateChange(StateChange::Font(font)) => {
                self.is_double_struck = font == Some(Font::DoubleStruck);
                FormulaTerm::new("", Single)
            }
            _ => FormulaTerm::new("", Single),
        })
    }

    fn scripted(&mut self, script: ScriptType, position: ScriptPosition, depth: usize) -> Option<FormulaTerm> {
        let base = self.term(depth)?;
        let mut text = base.bracketed();
        if script != ScriptType::Superscript {
            text += &self.term(depth)?.as_script(LOWERED, '_');
        }
        if script != ScriptType::Subscript {
            let above = self.term(depth)?;
            let accent = above.text.trim().parse().ok().and_then(|mark| swap(mark, ACCENTS));
            match accent.filter(|_| position == ScriptPosition::AboveBelow) {
                Some(accent) => text.push(accent),
                None => text += &above.as_script(RAISED, '^'),
            }
        }
        let kind = match base.kind {
            TermKind::Prefix | TermKind::Operator | TermKind::Closing => base.kind,
            _ if text.contains(['^', '_']) => TermKind::Prefix,
            _ => TermKind::Single,
        };
        Some(FormulaTerm::new(text, kind))
    }

    fn content(&self, content: Content) -> FormulaTerm {
        use TermKind::{Closing, Compound, Opening, Operator, Prefix, Single};
        match content {
            Content::Text(text) => {
                let kind = if text.trim().contains(' ') { Compound } else { Single };
                FormulaTerm::new(text.replace("\\ ", " ").replace('\\', ""), kind)
            }
            Content::Number(number) => FormulaTerm::new(number, Single),
            Content::Function(name) => FormulaTerm::new(name, Prefix),
            Content::Ordinary { content, .. } => FormulaTerm::new(
                swap(content, DOUBLE_STRUCK).filter(|_| self.is_double_struck).unwrap_or(content),
                Single,
            ),
            Content::LargeOp { content, .. } => FormulaTerm::new(content, Prefix),
            Content::BinaryOp { content, .. } => FormulaTerm::new(content, Operator),
            Content::Relation { content, .. } => FormulaTerm::new(
                format!(" {} ", String::from_utf8_lossy(content.encode_utf8_to_buf(&mut [0; 8]))),
                Opening,
            ),
            Content::Delimiter { content, ty: DelimiterType::Open, .. } => FormulaTerm::new(content, Opening),
            Content::Delimiter { content, .. } => FormulaTerm::new(content, Closing),
            Content::Punctuation(mark @ (',' | ';')) => FormulaTerm::new(format!("{mark} "), Opening),
            Content::Punctuation(mark) => FormulaTerm::new(mark, Closing),
        }
    }
}

fn joined(mut terms: Vec<FormulaTerm>) -> FormulaTerm {
    use TermKind::{Closing, Compound, Fraction, Opening, Operator, Prefix, Single};
    if terms.len() == 1 {
        let term = terms.remove(0);
        // A lone comma in braces is a number's, as in 1{,}000.
        return if term.text == ", " { FormulaTerm::new(",", Single) } else { term };
    }
    let mut text = String::new();
    for (n, term) in terms.iter().enumerate() {
        let before = n.checked_sub(1).map_or(Opening, |n| terms[n].kind);
        let is_factor = |next: &FormulaTerm| {
            matches!(next.kind, Single | Compound | Fraction | Prefix) && !next.text.starts_with(' ')
                || next.text == "("
        };
        let follows_letter = text.ends_with(|c: char| c.is_alphanumeric() || is_combining_mark(c));
        let is_word = term.text.starts_with(char::is_alphanumeric);
        match term.kind {
            Operator if matches!(before, Opening | Operator) || n + 1 == terms.len() => text += &term.text,
            Operator => text += &format!(" {} ", term.text),
            Fraction if terms.get(n + 1).is_some_and(is_factor) => text += &term.bracketed(),
            Opening | Closing => text += &term.text,
            kind if before == Prefix && !term.text.starts_with('(')
                || matches!(kind, Fraction | Prefix) && follows_letter && is_word =>
            {
                text += &format!(" {}", term.text);
            }
            _ => text += &term.text,
        }
    }
    let is_number = text.chars().all(|c| c.is_ascii_digit() || ".,".contains(c));
    FormulaTerm::new(text, if is_number { Single } else { Compound })
}
