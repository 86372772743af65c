//! Spreadsheets: each sheet under its name, a line for each row, and bars between the cells.

use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Ods, OdsError, Reader, Xls, XlsError, Xlsx, XlsxError};

use super::unreadable::Unreadable;
use crate::text::one_line;

/// After more empty cells than this, a cell is given with its column's number.
const MAX_EMPTY_CELLS: u32 = 30;

/// A row and a column, from zero, and what stands there.
type FilledCell = (u32, u32, String);

/// Cell by cell, since a grid up to the farthest one can have billions of places.
pub fn read_xlsx(bytes: &[u8]) -> Result<String, Unreadable> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(|_| Unreadable::Damaged)?;
    let mut text = String::new();
    for name in book.sheet_names() {
        let mut reader = match book.worksheet_cells_reader(&name) {
            Err(XlsxError::NotAWorksheet(_)) => continue,
            reader => reader.map_err(|_| Unreadable::Damaged)?,
        };
        let mut cells = Vec::new();
        while let Some(cell) = reader.next_cell_with_formula().map_err(|_| Unreadable::Damaged)? {
            // A file that a script wrote has formulas without their results.
            let shown = match (Data::from(cell.value), cell.formula) {
                (Data::Empty, None) => continue,
                (Data::Empty, Some(formula)) => format!("={formula}"),
                (value, _) => shown(&value),
            };
            cells.push((cell.pos.0, cell.pos.1, shown));
        }
        write_sheet(&mut text, &name, cells);
    }
    Ok(text)
}

pub fn read_xls(bytes: &[u8]) -> Result<String, Unreadable> {
    read_grids(Xls::new(Cursor::new(bytes)).map_err(|error| match error {
        XlsError::Password => Unreadable::Locked,
        XlsError::CellLimitExceeded { .. } => Unreadable::TooComplex,
        _ => Unreadable::OldFormat,
    })?)
}

pub fn read_ods(bytes: &[u8]) -> Result<String, Unreadable> {
    read_grids(Ods::new(Cursor::new(bytes)).map_err(|error| match error {
        OdsError::CellLimitExceeded { .. } => Unreadable::TooComplex,
        _ => Unreadable::Damaged,
    })?)
}

fn read_grids<'a>(mut book: impl Reader<Cursor<&'a [u8]>>) -> Result<String, Unreadable> {
    let mut text = String::new();
    for name in book.sheet_names() {
        let grid = book.worksheet_range(&name).map_err(|_| Unreadable::Damaged)?;
        let cells = grid.used_cells().map(|(row, column, value)| (row as u32, column as u32, shown(value)));
        write_sheet(&mut text, &name, cells.collect());
    }
    Ok(text)
}

fn write_sheet(text: &mut String, name: &str, mut cells: Vec<FilledCell>) {
    cells.retain(|(.., shown)| !shown.is_empty());
    cells.sort_by_key(|&(row, column, _)| (row, column));
    let Some(first_column) = cells.iter().map(|&(_, column, _)| column).min() else { return };
    *text += &format!("[sheet {}]\n", one_line(name));
    for row in cells.chunk_by(|a, b| a.0 == b.0) {
        let mut parts = Vec::new();
        let mut next_column = first_column;
        for (_, column, shown) in row {
            match column.saturating_sub(next_column) {
                empty @ ..=MAX_EMPTY_CELLS => parts.extend((0..empty).map(|_| String::new()).chain([shown.clone()])),
                _ => parts.push(format!("(column {}) {shown}", column + 1)),
            }
            next_column = column + 1;
        }
        text.extend([parts.join(" | ").trim_start(), "\n"]);
    }
    text.push('\n');
}

fn shown(value: &Data) -> String {
    match value {
        // Spreadsheets show 15 digits, which hides that 0.1 + 0.2 is not quite 0.3.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::DateTime(moment) => date_or_time(moment),
        Data::DateTimeIso(moment) => moment.replace('T', " "),
        Data::DurationIso(time) => time.replace("PT", "").replace(['H', 'M'], ":").replace('S', ""),
        other => one_line(&other.to_string()),
    }
}

fn date_or_time(moment: &ExcelDateTime) -> String {
    let seconds = (moment.as_f64().abs() * 86_400.0).round() as u64;
    let clock = |seconds: u64| format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if moment.is_duration() || moment.as_f64() < 1.0 {
        return format!("{}{}", if moment.as_f64() < 0.0 { "-" } else { "" }, clock(seconds));
    }
    let (year, month, day, ..) = moment.to_ymd_hms_milli();
    match seconds % 86_400 {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        time => format!("{year:04}-{month:02}-{day:02} {}", clock(time)),
    }
}
