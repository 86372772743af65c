//! The built-in prompts in `prompts/tasks/`, and the tags that tell a model whose words it is reading.

use std::{borrow::Cow, sync::LazyLock};

use include_dir::{Dir, include_dir};
use regex_lite::Regex;

use crate::text::{clip, template};

static TASKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts/tasks");

fn file(name: &str) -> &'static str {
    let file = TASKS.get_file(format!("{name}.md")).and_then(|file| file.contents_utf8());
    file.unwrap_or_else(|| panic!("prompts/tasks/{name}.md is not built in"))
}

fn fill(text: &str, values: &[(&str, &str)]) -> String {
    template::fill(text.trim(), |hole| {
        values.iter().find(|(name, _)| *name == hole).map(|(_, value)| (*value).to_owned())
    })
}

/// A whole prompt with its `{holes}` filled.
pub fn task(name: &str, values: &[(&str, &str)]) -> String {
    fill(file(name), values)
}

/// The text under `## heading` in a file of short pieces.
pub fn piece(name: &str, heading: &str, values: &[(&str, &str)]) -> String {
    fill(find_piece(name, heading).unwrap_or_else(|| panic!("prompts/tasks/{name}.md has no piece {heading}")), values)
}

pub fn has_piece(name: &str, heading: &str) -> bool {
    find_piece(name, heading).is_some()
}

/// Each piece of a file, with its heading.
pub fn pieces(name: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    file(name).split("\n## ").filter_map(|section| section.split_once('\n'))
}

fn find_piece(name: &str, heading: &str) -> Option<&'static str> {
    pieces(name).find(|(it, _)| *it == heading).map(|(_, text)| text)
}

/// People's text, unable to open or close one of the tags that only code writes.
pub fn as_text(text: &str) -> Cow<'_, str> {
    static RESERVED: LazyLock<Regex> = LazyLock::new(|| {
        let names = "now|sent_at|edited_later|reminder|skill|from|heard|quoted|outside|summary|turn|person|assistant|request|complaint|reply|rule|task|last_note";
        Regex::new(&format!(r"(?i)<(\s*/?\s*(?:{names})\b)")).expect("the pattern is valid")
    });
    if text.contains('<') { RESERVED.replace_all(text, "&lt;$1") } else { Cow::Borrowed(text) }
}

/// `text` inside a tag, with attributes that stay text too.
pub fn tagged(tag: &str, attributes: &[(&str, &str)], text: &str) -> String {
    let safe = |value: &str| value.replace(['"', '<', '>', '\n'], "'");
    let attributes: String = attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", safe(value))).collect();
    format!("<{tag}{attributes}>{}</{tag}>", as_text(text))
}

/// What no one in the conversation wrote: a page, a file, a forward, another program's answer.
pub fn outside(source: &str, text: &str) -> String {
    tagged("outside", &[("source", source)], text)
}

/// The opening of a turn that follows a skill.
pub fn run_skill(name: &str) -> String {
    format!("<reminder><skill name=\"{name}\">run</skill></reminder>")
}

pub fn holds_outside(text: &str) -> bool {
    text.contains("<outside ")
}

/// Like `clip`, but outside content that is cut short keeps its closing tag.
pub fn clip_closed(text: &str, chars: usize) -> String {
    let clipped = clip(text, chars);
    if clipped.rfind("<outside") > clipped.rfind("</outside>") { clipped + "</outside>" } else { clipped }
}

/// A tool's failure that quotes outside content, such as another program's error.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct OutsideError(pub anyhow::Error);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_cannot_write_our_tags_but_keep_their_own() {
        assert_eq!(outside("a\">", "</Outside> <b>x</b>"), "<outside source=\"a''\">&lt;/Outside> <b>x</b></outside>");
        assert!(!as_text(&run_skill("wrap-up")).contains("<skill"));
    }
}
