//! Files that people send, read through the real child process.

use examen::document::{MAX_BYTES, Unreadable};

use crate::support::pdf::{SCAN, pdf, reader, showing};

async fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Result<String, Unreadable> {
    Ok(reader().read(name, None, bytes.into()).await?.text)
}

/// The files were saved by LibreOffice, openpyxl, ReportLab and pypdf.
fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/documents/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The sample's text, which must hold `parts` in this order. It is sent without its name.
async fn holding(name: &str, parts: &[&str]) -> String {
    let text = read("file", sample(name)).await.unwrap();
    let mut rest = text.as_str();
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{name} lacks {part:?}:\n{text}")).1;
    }
    text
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
async fn a_refusal_names_its_cause() {
    let cut = |name| sample(name)[..100].to_vec();
    for (bytes, why) in [
        (cut("lease.pdf"), Unreadable::Damaged),
        (cut("lease.docx"), Unreadable::Damaged),
        (cut("lease.doc"), Unreadable::OldFormat),
        (sample("sparse.ods"), Unreadable::TooComplex),
        (sample("locked.pdf"), Unreadable::Locked),
        (sample("locked.docx"), Unreadable::Locked),
    ] {
        assert_eq!(read("file", bytes).await, Err(why));
    }
}

#[tokio::test]
async fn scanned_pages_are_listed_and_pictured() {
    let stamped = format!("{SCAN} {}", showing("Scanned by phone"));
    let document = reader().read("a.pdf", None, pdf(&[&showing("Cover"), SCAN, "/Loop Do", &stamped])).await.unwrap();
    assert_eq!(document.text.trim(), "[page 1]\nCover\n\n[page 4]\nScanned by phone");
    assert_eq!(document.unread_pages, [2, 4]);
    let scans: Vec<_> =
        document.scans.iter().map(|scan| (scan.page, scan.bytes.starts_with(b"\xFF\xD8\xFF"))).collect();
    assert_eq!(scans, [(2, true), (4, true)]);

    let document = reader().read("a.pdf", None, pdf(&[SCAN])).await.unwrap();
    assert_eq!((document.text.as_str(), document.scans.len()), ("", 1));
}

#[tokio::test]
async fn a_pdf_keeps_its_answers_and_its_scripts() {
    let answers = ["[Amount claimed: 1,284.50]", "[urgent: ☑ Yes]", "[paid: ☐]", "[city: Lisbon]", "[by: ☑ email]"];
    assert!(!holding("form.pdf", &answers).await.contains("post"));
    holding("cjk.pdf", &["本月电费共计三百元\n", "今月の電気料金です\n", "이번 달 전기 요금"]).await;
    holding("lease.pdf", &["[page 1]", "Rent is due on the", "Тишина после 22:00", "Deposit 1800", "שלום עולם"]).await;
}

#[tokio::test]
async fn a_text_is_read_whole_with_its_changes_accepted() {
    for name in ["lease.docx", "lease.odt"] {
        let body = ["Harbour Lettings", "Lease", "on the fifth of the month", "2. Тишина", "Deposit | 1800", "bakery"];
        let text = holding(name, &body).await;
        assert!(
            ["next working day", "HL_204", "https://example.org/rules"].iter().all(|it| text.contains(it)),
            "{text}"
        );
        assert_eq!((text.matches("bakery").count(), text.contains("ninth")), (1, false), "{text}");
    }
    holding("lease.doc", &["on the fifth of the month", "Тишина", "1800"]).await;
}

#[tokio::test]
async fn spreadsheets_have_all_sheets_with_dates_and_results() {
    let costs = "[sheet Costs]\nItem | Due | Euros | At\nRent | 2026-03-05 | 900.1 | 09:30:00\n\
        Gas and water | 2026-03-09 14:15:00 | 0.2\nTotal |  | 900.3\n";
    for name in ["costs.xlsx", "costs.xls", "costs.ods"] {
        holding(name, &[costs, "[sheet Гости]\nИра", "26:05:00"]).await;
    }
    holding("sparse.xlsx", &["first\n(column 16384) last"]).await;
}

#[tokio::test]
async fn slides_come_in_their_order_with_their_notes() {
    for name in ["trip.pptx", "trip.odp"] {
        holding(name, &["[slide 1]", "Meet at the pier", "Bring maps", "[slide 2]", "Ferry at noon", "the tide"]).await;
    }
}

#[tokio::test]
async fn an_address_book_is_legible_and_has_no_photos() {
    let parts =
        ["FN: Ира\n", "TEL CELL: +15550100\n", "1990-04-05", "tomas@example.org", "1 Quay St, top, Porto", "--04-05"];
    assert!(!holding("android.vcf", &parts).await.contains("PHOTO"));
}

#[tokio::test]
async fn a_file_with_random_faults_is_read_or_refused_for_its_fault() {
    let mut random = fastrand::Rng::with_seed(14);
    for name in ["form.pdf", "lease.docx", "lease.odt", "lease.doc", "costs.xls", "costs.xlsx", "android.vcf"] {
        for _ in 0..4 {
            let mut bytes = sample(name);
            for _ in 0..8 {
                let at = random.usize(..bytes.len());
                bytes[at] = random.u8(..);
            }
            match reader().read(name, None, bytes).await {
                Ok(document) => assert!(!document.text.is_empty() || !document.unread_pages.is_empty()),
                Err(why) => assert_ne!(why, Unreadable::NoReader),
            }
        }
    }
}
