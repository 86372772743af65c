//! The text of a PDF, page by page.

use super::{content::Document, unreadable::Unreadable};

/// One odd font costs its page, and not the whole document.
pub fn read(bytes: Vec<u8>) -> Result<Document, Unreadable> {
    let mut pdf = pdf_extract::Document::load_mem(&bytes).map_err(|_| Unreadable::Damaged)?;
    if pdf.is_encrypted() {
        pdf.decrypt("").map_err(|_| Unreadable::Locked)?;
    }
    let mut document = Document::default();
    for (page, id) in pdf.get_pages() {
        match page_text(&pdf, page) {
            Some(text) if !text.is_empty() => document.text += &format!("[page {page}]\n{text}\n\n"),
            Some(_) if !pdf.get_page_images(id).is_ok_and(|images| !images.is_empty()) => {}
            _ => document.unread_pages.push(page),
        }
    }
    Ok(document)
}

fn page_text(pdf: &pdf_extract::Document, page: u32) -> Option<String> {
    let read = std::panic::AssertUnwindSafe(|| {
        let mut text = String::new();
        pdf_extract::output_doc_page(pdf, &mut pdf_extract::PlainTextOutput::new(&mut text), page).ok()?;
        Some(text.replace('\0', "").trim().to_owned())
    });
    std::panic::catch_unwind(read).ok().flatten()
}
