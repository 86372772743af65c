//! Formatted characters as Telegram's HTML and as plain text, measured against its limits.

use std::rc::Rc;

use super::{Glyph, Part, Style, Tag};

const MAX_BYTES: usize = 32_768;
/// Telegram silently drops the formatting beyond this many.
const MAX_ENTITIES: usize = 100;
/// Enough to close all the tags that can be open at once.
const CLOSING_BYTES: usize = 40;

pub fn write(glyphs: &[Glyph]) -> Part {
    let mut writer = Writer::default();
    glyphs.iter().for_each(|glyph| writer.push(glyph));
    writer.restyle(&Style::default());
    writer.part
}

/// How many of these, from the first, fit in one message of `max_units`.
pub fn capacity(glyphs: &[Glyph], max_units: usize) -> usize {
    let mut writer = Writer::default();
    let overflows = |glyph| {
        writer.push(glyph);
        writer.units > max_units || writer.entities > MAX_ENTITIES || writer.part.html.len() + CLOSING_BYTES > MAX_BYTES
    };
    glyphs.iter().position(overflows).unwrap_or(glyphs.len())
}

#[derive(Default)]
struct Writer {
    part: Part,
    open: Style,
    /// UTF-16 units of the plain form, which is the longer one. A link's address counts from its opening.
    units: usize,
    entities: usize,
}

impl Writer {
    fn push(&mut self, glyph: &Glyph) {
        if !Rc::ptr_eq(&self.open, &glyph.style) {
            self.restyle(&glyph.style);
        }
        self.escape(glyph.ch);
        self.part.plain.push(glyph.ch);
        self.units += glyph.ch.len_utf16();
    }

    fn restyle(&mut self, style: &Style) {
        let before = std::mem::replace(&mut self.open, style.clone());
        let shared = before.iter().zip(style.iter()).take_while(|(old, new)| old == new).count();
        before.iter().skip(shared).rev().for_each(|tag| self.close(tag));
        style.iter().skip(shared).for_each(|tag| self.open(tag));
    }

    fn open(&mut self, tag: &Tag) {
        self.entities += 1;
        self.part.html.extend(["<", name(tag)]);
        match tag {
            Tag::Link(address) => {
                self.units += address.encode_utf16().count() + " ()".len();
                self.part.html.push_str(" href=\"");
                address.chars().for_each(|ch| self.escape(ch));
                self.part.html.push('"');
            }
            Tag::Block(language) if !language.is_empty() => {
                self.part.html.extend(["><code class=\"language-", language, "\""]);
            }
            _ => {}
        }
        self.part.html.push('>');
    }

    fn close(&mut self, tag: &Tag) {
        match tag {
            Tag::Link(address) if !self.part.plain.ends_with(&**address) => {
                self.part.plain.extend([" (", address, ")"])
            }
            Tag::Block(language) if !language.is_empty() => self.part.html.push_str("</code>"),
            _ => {}
        }
        self.part.html.extend(["</", name(tag), ">"]);
    }

    fn escape(&mut self, ch: char) {
        let html = &mut self.part.html;
        match ch {
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '&' => html.push_str("&amp;"),
            '"' => html.push_str("&quot;"),
            _ => html.push(ch),
        }
    }
}

fn name(tag: &Tag) -> &'static str {
    match tag {
        Tag::Quote => "blockquote",
        Tag::Block(_) => "pre",
        Tag::Code => "code",
        Tag::Link(_) => "a",
        Tag::Bold => "b",
        Tag::Italic => "i",
        Tag::Strike => "s",
    }
}
