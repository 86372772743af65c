//! Tables for a narrow screen: a grid if it fits, and otherwise each row as labelled lines.

use std::rc::Rc;

use unicode_normalization::char::is_combining_mark;

use super::{
    buffer::TextBuffer,
    style::{HtmlTag, StyledChar},
};

/// The monospace characters that fit across a phone.
const PHONE_COLUMNS: usize = 34;
const GUTTER: usize = 2;
/// A longer header would drown the values if it were repeated for each row.
const MAX_REPEATED_HEADER: usize = 300;
/// For all rows together, the labels may be this many characters longer than twice the values.
const MAX_LABEL_EXCESS: usize = 8000;

type Row = Vec<Vec<StyledChar>>;

#[derive(Default)]
pub struct Table {
    /// The first is the header.
    rows: Vec<Row>,
}

impl Table {
    pub fn add_row(&mut self) {
        self.rows.push(Row::new());
    }

    pub fn add_cell(&mut self, cell: Vec<StyledChar>) {
        if let Some(row) = self.rows.last_mut() {
            row.push(cell);
        }
    }

    pub fn is_at_header(&self) -> bool {
        self.rows.len() == 1
    }

    pub fn write(&self, buffer: &mut TextBuffer) {
        let Some((header, body)) = self.rows.split_first() else { return };
        if let Some(widths) = self.grid_widths() {
            self.write_grid(&widths, buffer);
        } else if body.is_empty() || !suits_labels(header, body) {
            self.rows.iter().for_each(|row| write_line(row, buffer));
        } else {
            body.iter().for_each(|row| write_labelled(header, row, buffer));
        }
        buffer.new_block();
    }

    fn grid_widths(&self) -> Option<Vec<usize>> {
        let mut widths = Vec::new();
        for row in &self.rows {
            widths.resize(widths.len().max(row.len()), 0);
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.len().max(*width);
            }
        }
        let fits = widths.iter().map(|width| width + GUTTER).sum::<usize>() <= PHONE_COLUMNS + GUTTER;
        (fits && self.rows.iter().flatten().flatten().all(suits_a_grid)).then_some(widths)
    }

    fn write_grid(&self, widths: &[usize], buffer: &mut TextBuffer) {
        buffer.formats.block = Some(Rc::from(""));
        for row in &self.rows {
            let padded = row.iter().zip(widths).map(|(cell, width)| {
                let text: String = cell.iter().map(|styled| styled.ch).collect();
                format!("{text:0$}", width + GUTTER)
            });
            buffer.write(padded.collect::<String>().trim_end());
            buffer.write("\n");
        }
        buffer.formats.block = None;
    }
}

fn suits_labels(header: &Row, body: &[Row]) -> bool {
    let length = |row: &Row| row.iter().map(Vec::len).sum::<usize>();
    length(header) <= MAX_REPEATED_HEADER
        && length(header) * body.len() <= 2 * body.iter().map(length).sum::<usize>() + MAX_LABEL_EXCESS
}

/// Emoji and many scripts aren't one column wide, and a code block can neither link nor strike out.
fn suits_a_grid(styled: &StyledChar) -> bool {
    let one_column = matches!(styled.ch, ' '..='\u{52f}' | '–' | '—' | '€') && !is_combining_mark(styled.ch);
    one_column && !styled.style.iter().any(|tag| matches!(tag, HtmlTag::Link(_) | HtmlTag::Strike))
}

fn write_line(row: &Row, buffer: &mut TextBuffer) {
    let filled = row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    for (column, cell) in row.iter().take(filled).enumerate() {
        if column > 0 {
            buffer.write(" | ");
        }
        buffer.paste(cell);
    }
    buffer.new_line();
}

fn write_labelled(header: &Row, row: &Row, buffer: &mut TextBuffer) {
    for (column, cell) in row.iter().enumerate() {
        if let Some(label) = header.get(column).filter(|label| !label.is_empty()) {
            buffer.paste(label);
            buffer.write(": ");
        }
        buffer.paste(cell);
        buffer.new_line();
    }
    buffer.new_paragraph();
}
