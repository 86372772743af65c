//! Markdown as Telegram messages.
//!
//! The text is first laid out as a flat row of characters that each know their formatting. So it can be cut
//! anywhere, tags are balanced by construction, and no depth of nesting causes recursion.

use self::style::{HtmlTag, StyledChar};
pub use self::writer::Part;

mod buffer;
mod formulas;
mod latex;
mod layout;
mod literals;
mod paths;
mod split;
mod style;
mod table;
#[cfg(test)]
mod tests;
mod writer;

const MAX_MESSAGE_UNITS: usize = 4096;
const MAX_CAPTION_UNITS: usize = 1024;

/// No part is blank, and only blank input has none.
pub fn render(markdown: &str) -> Vec<Part> {
    split::split(&layout::lay_out(markdown), MAX_MESSAGE_UNITS)
}

/// The whole message without markup, for a terminal.
pub fn plain_text(markdown: &str) -> String {
    writer::write(split::trim(&layout::lay_out(markdown))).plain
}

/// The addresses that the reader would not see, because each stands behind other words.
pub fn hidden_addresses(markdown: &str) -> Vec<String> {
    let address = |it: &StyledChar| {
        it.style.iter().find_map(|tag| if let HtmlTag::Link(address) = tag { Some(address.clone()) } else { None })
    };
    let hidden =
        |run: &[StyledChar]| address(run.first()?).filter(|address| !run.iter().map(|it| it.ch).eq(address.chars()));
    let chars = if markdown.contains('[') { layout::lay_out(markdown) } else { Vec::new() };
    chars.chunk_by(|a, b| address(a) == address(b)).filter_map(hidden).map(|address| address.to_string()).collect()
}

/// None if it is too long for a caption.
pub(super) fn caption(markdown: &str) -> Option<Part> {
    let mut parts = split::split(&layout::lay_out(markdown), MAX_CAPTION_UNITS);
    (parts.len() <= 1).then(|| parts.pop().unwrap_or_default())
}
