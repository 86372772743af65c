//! Office files, told apart by their content. Word's and PowerPoint's are read here.

use std::{collections::HashMap, io::Cursor};

use undoc::{
    ErrorKind, FormatType,
    render::{RenderOptions, render_section_to_string},
};
use zip::ZipArchive;

use super::{open_document, sheets, unreadable::Unreadable};

const ZIP: &[u8] = b"PK\x03\x04";
/// The container of Office 97, and of any Office file with a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
/// More could not be read anyway, and this way the sender hears why.
const MAX_UNPACKED_BYTES: u128 = 400 << 20;

pub fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

pub fn read(bytes: &[u8]) -> Result<String, Unreadable> {
    if let Ok(package) = ZipArchive::new(Cursor::new(bytes)) {
        if package.decompressed_size().is_some_and(|size| size > MAX_UNPACKED_BYTES) {
            return Err(Unreadable::TooComplex);
        }
        if let Some(text) = open_document::read(package) {
            return text;
        }
    }
    let is_old = bytes.starts_with(COMPOUND_FILE);
    let refusal = |error: undoc::Error| match error.kind() {
        ErrorKind::Encrypted => Unreadable::Locked,
        _ if is_old => Unreadable::OldFormat,
        _ => Unreadable::Damaged,
    };
    let format = undoc::detect_format_from_bytes(bytes).map_err(|error| match error.kind() {
        ErrorKind::UnknownFormat | ErrorKind::MissingComponent => Unreadable::Binary,
        _ => refusal(error),
    })?;
    match format {
        FormatType::Xlsx => sheets::read_xlsx(bytes),
        FormatType::Xls => sheets::read_xls(bytes),
        _ => Ok(markdown_of(undoc::parse_bytes(bytes).map_err(refusal)?)),
    }
}

fn markdown_of(document: undoc::Document) -> String {
    let options = RenderOptions {
        include_headers_footers: true,
        include_images: false,
        preserve_line_breaks: true,
        escape_special_chars: false,
        ..RenderOptions::default()
    };
    let has_slides = matches!(document.format, FormatType::Pptx | FormatType::Ppt);
    let mut text = String::new();
    for (n, mut section) in document.sections.into_iter().enumerate() {
        section.name = None;
        let body = render_section_to_string(&section, n, document.format, &options, &HashMap::new());
        if has_slides && !body.trim().is_empty() {
            text += &format!("[slide {}]\n", n + 1);
        }
        text += &body;
    }
    text
}
