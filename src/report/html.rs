//! Small pieces of the page's wording and markup.

use std::fmt::{self, Display, Write};

use chrono::NaiveDate;

/// Text that stays text, in an element or a quoted attribute.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ if letter.is_control() && !letter.is_ascii_whitespace() => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(letter),
        })
    }
}

pub fn day(date: NaiveDate) -> impl Display {
    date.format("%-d\u{a0}%b\u{a0}%Y")
}

/// "1 turn", "2 turns".
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
