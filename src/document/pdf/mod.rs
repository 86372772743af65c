//! A PDF, page by page: its text with the answers of its form, and pictures of the pages that are scans.

mod annotations;
mod lines;
mod marks;
mod scan;
mod string;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::{Duration, Instant},
};

use hayro_interpret::{
    InterpreterCache,
    hayro_syntax::{LoadPdfError, Pdf, page::Page},
};

use self::marks::PageMarks;
use super::{
    content::{Document, ScannedPage},
    unreadable::Unreadable,
};

const MAX_SCANS: usize = 10;
/// No picture is begun after this long, so that the text and the earlier pictures arrive in time.
const SCAN_TIME: Duration = Duration::from_secs(10);

struct PageReading {
    text: String,
    is_unread: bool,
    /// Of its sharpest picture, in pixels a point; zero if it has none.
    resolution: f64,
}

pub fn read(bytes: Vec<u8>) -> Result<Document, Unreadable> {
    let began = Instant::now();
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Unreadable::Locked,
        LoadPdfError::Invalid => Unreadable::Damaged,
    })?;
    let cache = InterpreterCache::new();
    let mut document = Document::default();
    let mut scanned = Vec::new();
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        // One odd page doesn't cost the whole document.
        let Ok(reading) = catch_unwind(AssertUnwindSafe(|| read_page(page, &cache))) else {
            document.unread_pages.push(number);
            continue;
        };
        if !reading.text.is_empty() {
            document.text += &format!("[page {number}]\n{}\n\n", reading.text);
        }
        if reading.is_unread {
            document.unread_pages.push(number);
        }
        if reading.is_unread && reading.resolution > 0.0 {
            scanned.push((number, page, reading.resolution));
        }
    }
    let pictures =
        scanned.into_iter().take_while(|_| began.elapsed() < SCAN_TIME).filter_map(|(number, page, resolution)| {
            let jpeg = catch_unwind(AssertUnwindSafe(|| scan::jpeg_of(page, &cache, resolution))).ok()??;
            Some(ScannedPage::jpeg(number, jpeg))
        });
    document.scans = pictures.take(MAX_SCANS).collect();
    Ok(document)
}

fn read_page<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> PageReading {
    let mut marks = PageMarks::of(page, cache);
    let is_unread = marks.is_unread(page);
    let mut unplaced = Vec::new();
    for (area, words) in annotations::of(page) {
        if !lines::insert_beside(&mut marks.glyphs, area, &words) {
            unplaced.push(words);
        }
    }
    let text = format!("{}\n{}", lines::text_of(&mut marks.glyphs), unplaced.join("\n")).trim().to_owned();
    PageReading { text, is_unread, resolution: marks.resolution }
}
