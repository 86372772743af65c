//! Files that people send, read through the real child process.

use examen::document::{MAX_BYTES, Unreadable};

use crate::support::pdf::{pdf, reader, showing};

async fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Result<String, Unreadable> {
    Ok(reader().read(name, None, bytes.into()).await?.text)
}

#[tokio::test]
async fn text_reads_the_same_however_it_was_saved() {
    let saved = "Grüße aus Köln\r\nbis später";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let marked = format!("\u{feff}{saved}");
    let windows = encoding_rs::WINDOWS_1252.encode(saved).0.into_owned();
    for bytes in [saved.into(), utf16(&marked), marked.into_bytes(), windows] {
        assert_eq!(read("note.txt", bytes).await.unwrap(), "Grüße aus Köln\nbis später");
    }
}

#[tokio::test]
async fn content_outranks_the_name() {
    assert_eq!(
        read("download", pdf(&[&showing("One"), &showing("Two")])).await.unwrap().trim(),
        "[page 1]\nOne\n\n[page 2]\nTwo"
    );
    assert_eq!(read("note.pdf", "Only text").await.unwrap(), "Only text");
    assert!(read("note.md", "A PDF begins with %PDF-1.7").await.is_ok());
    assert_eq!(read("photo.txt", *b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01").await, Err(Unreadable::Binary));
}

#[tokio::test]
async fn files_without_text_or_with_too_much_are_refused() {
    assert_eq!(read("scan.pdf", pdf(&["0 0 9 9 re f", ""])).await, Err(Unreadable::NoText));
    assert_eq!(read("empty.txt", "").await, Err(Unreadable::NoText));
    assert_eq!(read("big.txt", vec![b'a'; MAX_BYTES + 1]).await, Err(Unreadable::TooLarge));
}

#[tokio::test]
async fn a_pdf_that_breaks_the_parser_is_refused() {
    let mut cut = pdf(&[&showing("One")]);
    cut.truncate(100);
    assert_eq!(read("bad.pdf", cut).await, Err(Unreadable::Damaged));
    assert_eq!(read("bad.pdf", pdf(&["/Loop Do"])).await, Err(Unreadable::TooComplex));
}

#[tokio::test]
async fn one_bad_page_leaves_the_others_readable() {
    let bytes = pdf(&["BT /Missing 12 Tf (x) Tj ET", &showing("Two")]);
    let document = reader().read("mixed.pdf", None, bytes).await.unwrap();
    assert_eq!((document.text.trim(), document.unread_pages), ("[page 2]\nTwo", vec![1]));
}
