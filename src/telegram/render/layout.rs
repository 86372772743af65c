//! Markdown's events as formatted characters. What Telegram has no form for is shown as text.

use std::{collections::HashSet, mem, ops::Range, rc::Rc};

use pulldown_cmark::{CodeBlockKind, CowStr, Event, Options, Parser, Tag, TagEnd};
use url::Url;

use super::{
    buffer::{OpenFormats, TextBuffer},
    literals,
    style::StyledChar,
    table::Table,
};
use crate::text::is_blank;

/// A longer address is shown as text, since a link's plain form has to fit even a caption.
const MAX_LINK_BYTES: usize = 900;
const MAX_LANGUAGE_BYTES: usize = 32;
/// Of the quotation and list marks that open one line.
const MAX_NESTING_BYTES: usize = 200;
/// Also keeps nested emphasis from being read again at each level.
const MAX_DUNDER_BYTES: usize = 64;

pub fn lay_out(markdown: &str) -> Vec<StyledChar> {
    let source = markdown.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace(['\r', '\x0b', '\x0c'], "\n");
    if source.lines().any(nests_too_deep) {
        return as_typed(&source);
    }
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let source = literals::protect(&source, options);
    let mut layout = Layout { source: &source, ..Layout::default() };
    let mut events = Parser::new_ext(&source, options).into_offset_iter();
    for (event, range) in events.by_ref() {
        layout.event(event, range);
    }

    // A line like `[note]: tomorrow` is a link's definition to Markdown, and would vanish if nothing used it.
    let definitions = events.reference_definitions().iter().map(|(_, definition)| definition);
    let mut unused: Vec<_> = definitions.filter(|definition| !layout.linked.contains(&*definition.dest)).collect();
    unused.sort_by_key(|definition| definition.span.start);
    let mut buffer = layout.buffer;
    buffer.new_paragraph();
    for definition in unused {
        buffer.write(source.get(definition.span.clone()).unwrap_or_default());
        buffer.new_line();
    }

    if buffer.chars.iter().all(|styled| is_blank(styled.ch)) { as_typed(&source) } else { buffer.chars }
}

fn as_typed(source: &str) -> Vec<StyledChar> {
    let mut buffer = TextBuffer::default();
    buffer.write(source);
    buffer.chars
}

/// The parser walks through all open quotes and lists for each later line.
fn nests_too_deep(line: &str) -> bool {
    let mut rest = line;
    while let Some(after) = after_block_mark(rest.trim_start()) {
        rest = after;
    }
    line.len() - rest.len() > MAX_NESTING_BYTES
}

fn after_block_mark(text: &str) -> Option<&str> {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
    let after_bullet = text.strip_prefix(['-', '+', '*']).or(after_number);
    text.strip_prefix('>').or(after_bullet.filter(|rest| rest.starts_with([' ', '\t'])))
}

#[derive(Default)]
struct Layout<'a> {
    source: &'a str,
    buffer: TextBuffer,
    /// For each open list, whether it is numbered.
    lists: Vec<bool>,
    links: Vec<Link<'a>>,
    linked: HashSet<String>,
    table: Table,
    /// The page, set aside while a table's cell is laid out.
    outside_cell: TextBuffer,
    /// Where in the source the row's last cell ended.
    cell_end: usize,
}

struct Link<'a> {
    address: CowStr<'a>,
    title: CowStr<'a>,
    clickable: bool,
    first_glyph: usize,
}

impl<'a> Layout<'a> {
    fn event(&mut self, event: Event<'a>, range: Range<usize>) {
        match event {
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) if self.is_arithmetic(&range) => {
                self.buffer.write("*")
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if self.is_arithmetic(&range) => {
                self.buffer.write("**")
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if self.is_dunder(&range) => self.buffer.write("__"),
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => self.end(tag, range),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.buffer.write(&text),
            Event::Code(code) => {
                self.buffer.formats.code = true;
                self.buffer.write(&code);
                self.buffer.formats.code = false;
            }
            Event::SoftBreak | Event::HardBreak => self.buffer.write("\n"),
            Event::Rule => {
                self.buffer.new_block();
                self.buffer.write("———");
                self.buffer.new_block();
            }
            Event::TaskListMarker(done) => self.buffer.write(if done { "☑ " } else { "☐ " }),
            Event::InlineMath(text) | Event::DisplayMath(text) | Event::FootnoteReference(text) => {
                self.buffer.write(&text)
            }
        }
    }

    /// `2*3*4` and `x**2 + y**2` are emphasis to Markdown, and would arrive as other numbers.
    fn is_arithmetic(&self, range: &Range<usize>) -> bool {
        let is_term = |c: char| c.is_ascii_alphanumeric() || matches!(c, 'Α'..='ω' | '²' | '³');
        let part = |range: Range<usize>| self.source.get(range).unwrap_or_default();
        part(0..range.start).ends_with(|c| is_term(c) || ")]%".contains(c))
            && part(range.clone()).starts_with('*')
            && part(range.end..self.source.len()).starts_with(|c| is_term(c) || "(-".contains(c))
    }

    /// A name such as `__init__`.
    fn is_dunder(&self, range: &Range<usize>) -> bool {
        let in_name = |c: char| c.is_ascii_lowercase() || c == '_';
        self.source.get(range.clone()).is_some_and(|span| span.len() <= MAX_DUNDER_BYTES && span.chars().all(in_name))
    }

    fn start(&mut self, tag: Tag<'a>, range: Range<usize>) {
        let buffer = &mut self.buffer;
        match tag {
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => buffer.new_block(),
            Tag::Heading { .. } => {
                buffer.new_block();
                buffer.formats.bold += 1;
            }
            Tag::BlockQuote(_) => {
                buffer.new_block();
                buffer.formats.quote += 1;
            }
            Tag::CodeBlock(kind) => self.open_code(&kind),
            Tag::List(first) => {
                buffer.new_block();
                self.lists.push(first.is_some());
            }
            Tag::Item if self.lists.last() == Some(&true) => {
                buffer.open_item(&typed_number(self.source.get(range).unwrap_or_default()));
            }
            Tag::Item => buffer.open_item("• "),
            Tag::Strong => buffer.formats.bold += 1,
            Tag::Emphasis => buffer.formats.italic += 1,
            Tag::Strikethrough => buffer.formats.strike += 1,
            Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. } => {
                self.open_link(dest_url, title);
            }
            Tag::TableHead | Tag::TableRow => {
                self.table.add_row();
                self.cell_end = range.start;
            }
            Tag::TableCell => self.open_cell(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        let buffer = &mut self.buffer;
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock => buffer.new_paragraph(),
            TagEnd::Heading(_) => {
                buffer.formats.bold -= 1;
                buffer.new_block();
            }
            TagEnd::BlockQuote(_) => {
                buffer.formats.quote -= 1;
                buffer.new_block();
            }
            TagEnd::CodeBlock => {
                buffer.formats.block = None;
                buffer.new_block();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                buffer.new_block();
            }
            TagEnd::Item => buffer.close_item(),
            TagEnd::Strong => buffer.formats.bold -= 1,
            TagEnd::Emphasis => buffer.formats.italic -= 1,
            TagEnd::Strikethrough => buffer.formats.strike -= 1,
            TagEnd::Link | TagEnd::Image => self.close_link(),
            TagEnd::TableCell => {
                self.close_cell();
                self.cell_end = range.end;
            }
            TagEnd::TableRow => self.keep_surplus_cells(range.end),
            TagEnd::Table => mem::take(&mut self.table).write(buffer),
            _ => {}
        }
    }

    fn open_code(&mut self, kind: &CodeBlockKind) {
        let info = match kind {
            CodeBlockKind::Fenced(info) => info.trim(),
            CodeBlockKind::Indented => "",
        };
        let in_name = |c: char| c.is_ascii_alphanumeric() || "+#-_.".contains(c);
        let is_language = info.len() <= MAX_LANGUAGE_BYTES && info.chars().all(in_name);
        self.buffer.new_block();
        self.buffer.formats.block = Some(Rc::from(if is_language { info } else { "" }));
        if !is_language {
            self.buffer.write(&format!("{info}\n"));
        }
    }

    fn open_link(&mut self, address: CowStr<'a>, title: CowStr<'a>) {
        self.linked.insert(address.to_string());
        let clickable = self.buffer.formats.link.is_none() && is_clickable(&address);
        if clickable {
            self.buffer.formats.link = Some(Rc::from(&*address));
        }
        // Settles the space before the link, which would otherwise count among its words.
        self.buffer.write("");
        self.links.push(Link { address, title, clickable, first_glyph: self.buffer.chars.len() });
    }

    fn close_link(&mut self) {
        let Some(link) = self.links.pop() else { return };
        let words = self.buffer.chars.get(link.first_glyph..).unwrap_or_default();
        let words = words.iter().map(|styled| styled.ch);
        if words.len() <= MAX_LINK_BYTES && words.clone().all(is_blank) {
            self.buffer.write(&link.address);
        } else if !link.clickable && !link.address.is_empty() && !words.eq(link.address.chars()) {
            self.buffer.write(&format!(" ({})", link.address));
        }
        if link.clickable {
            self.buffer.formats.link = None;
        }
        if !link.title.is_empty() {
            self.buffer.write(&format!(" ({})", link.title));
        }
    }

    fn open_cell(&mut self) {
        self.outside_cell = mem::take(&mut self.buffer);
        let bold = usize::from(self.table.is_at_header());
        self.buffer.formats = OpenFormats { quote: self.outside_cell.formats.quote, bold, ..OpenFormats::default() };
    }

    fn close_cell(&mut self) {
        let cell = mem::replace(&mut self.buffer, mem::take(&mut self.outside_cell));
        self.table.add_cell(cell.chars);
    }

    /// The parser drops the cells that a row has beyond its header's.
    fn keep_surplus_cells(&mut self, row_end: usize) {
        let rest = self.source.get(self.cell_end..row_end).unwrap_or_default();
        let rest = rest.trim_matches(|c: char| c == '|' || c.is_whitespace());
        if !rest.is_empty() {
            self.open_cell();
            self.buffer.write(rest);
            self.close_cell();
        }
    }
}

/// An item's number as written. Markdown would count on from the first, but people answer by these numbers.
fn typed_number(item: &str) -> String {
    let from_number = item.trim_start_matches(|c: char| !c.is_ascii_digit());
    let marker = from_number.split_inclusive(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    format!("{marker} ")
}

/// Telegram silently unlinks a host without a dot, and the address would be lost.
fn is_clickable(address: &str) -> bool {
    address.len() <= MAX_LINK_BYTES
        && !address.contains(|c: char| c.is_whitespace() || c.is_control())
        && Url::parse(address).is_ok_and(|url| match url.scheme() {
            "http" | "https" => url.host_str().is_some_and(|host| host.contains('.')),
            scheme => matches!(scheme, "tg" | "mailto"),
        })
}
