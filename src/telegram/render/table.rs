//! Tables for a narrow screen: a grid if it fits, and otherwise each row as labelled lines.

use std::rc::Rc;

use unicode_normalization::char::is_combining_mark;

use super::{Glyph, Tag, page::Page};

/// The monospace characters that fit across a phone.
const PHONE_COLUMNS: usize = 34;
const GUTTER: usize = 2;
/// A longer header would drown the values if it were repeated for each row.
const MAX_REPEATED_HEADER: usize = 300;

type Row = Vec<Vec<Glyph>>;

#[derive(Default)]
pub struct Table {
    /// The first is the header.
    rows: Vec<Row>,
}

impl Table {
    pub fn add_row(&mut self) {
        self.rows.push(Row::new());
    }

    pub fn add_cell(&mut self, cell: Vec<Glyph>) {
        if let Some(row) = self.rows.last_mut() {
            row.push(cell);
        }
    }

    pub fn is_at_header(&self) -> bool {
        self.rows.len() == 1
    }

    pub fn write(&self, page: &mut Page) {
        let Some((header, body)) = self.rows.split_first() else { return };
        if let Some(widths) = self.grid_widths() {
            self.write_grid(&widths, page);
        } else if body.is_empty() || header.iter().flatten().count() > MAX_REPEATED_HEADER {
            self.rows.iter().for_each(|row| write_line(row, page));
        } else {
            body.iter().for_each(|row| write_labelled(header, row, page));
        }
        page.new_block();
    }

    fn grid_widths(&self) -> Option<Vec<usize>> {
        let mut widths = Vec::new();
        for row in &self.rows {
            widths.resize(widths.len().max(row.len()), 0);
            widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.len().max(*width));
        }
        let fits = widths.iter().map(|width| width + GUTTER).sum::<usize>() <= PHONE_COLUMNS + GUTTER;
        (fits && self.rows.iter().flatten().flatten().all(suits_a_grid)).then_some(widths)
    }

    fn write_grid(&self, widths: &[usize], page: &mut Page) {
        page.pen.block = Some(Rc::from(""));
        for row in &self.rows {
            let padded = row.iter().zip(widths).map(|(cell, width)| {
                let text: String = cell.iter().map(|glyph| glyph.ch).collect();
                format!("{text:0$}", width + GUTTER)
            });
            page.write(padded.collect::<String>().trim_end());
            page.write("\n");
        }
        page.pen.block = None;
    }
}

/// Emoji and many scripts aren't one column wide, and a code block can neither link nor strike out.
fn suits_a_grid(glyph: &Glyph) -> bool {
    let one_column = matches!(glyph.ch, ' '..='\u{52f}' | '–' | '—' | '€') && !is_combining_mark(glyph.ch);
    one_column && !glyph.style.iter().any(|tag| matches!(tag, Tag::Link(_) | Tag::Strike))
}

fn write_line(row: &Row, page: &mut Page) {
    for (column, cell) in row.iter().enumerate() {
        if column > 0 {
            page.write(" | ");
        }
        page.paste(cell);
    }
    page.new_line();
}

fn write_labelled(header: &Row, row: &Row, page: &mut Page) {
    for (column, cell) in row.iter().enumerate() {
        if let Some(label) = header.get(column).filter(|label| !label.is_empty()) {
            page.paste(label);
            page.write(": ");
        }
        page.paste(cell);
        page.new_line();
    }
    page.new_paragraph();
}
