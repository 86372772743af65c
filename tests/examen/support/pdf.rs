//! Small PDFs, and a reader that runs the real binary.

use examen::document::Reader;
use pdf_extract::{Document, Object, Stream, dictionary};

pub fn reader() -> Reader {
    Reader::new(env!("CARGO_BIN_EXE_examen"))
}

/// The drawing commands that put `text` on a page.
pub fn showing(text: &str) -> String {
    format!("BT /F1 12 Tf 72 700 Td ({text}) Tj ET")
}

/// One page for each list of drawing commands. `/Loop Do` draws a form that draws itself.
pub fn pdf(pages: &[&str]) -> Vec<u8> {
    let mut document = Document::with_version("1.5");
    let tree = document.new_object_id();
    let font = document.add_object(dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" });
    let form = document.add_object(Stream::new(dictionary! { "Subtype" => "Form" }, b"/Loop Do".to_vec()));
    let mut kids = Vec::<Object>::new();
    for commands in pages {
        let contents = document.add_object(Stream::new(dictionary! {}, commands.as_bytes().to_vec()));
        kids.push(
            document.add_object(dictionary! { "Type" => "Page", "Parent" => tree, "Contents" => contents }).into(),
        );
    }
    let root = dictionary! {
        "Type" => "Pages",
        "Count" => kids.len() as i64,
        "Kids" => kids,
        "MediaBox" => [0, 0, 595, 842].map(Object::from).to_vec(),
        "Resources" => dictionary! { "Font" => dictionary! { "F1" => font }, "XObject" => dictionary! { "Loop" => form } },
    };
    document.objects.insert(tree, root.into());
    let catalog = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    document.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}
