//! Small PDFs, and a reader that runs the real binary.

use examen::document::Reader;

/// The drawing commands that fill a page with a picture, black above and white below.
pub const SCAN: &str = "q 595 0 0 842 0 0 cm /Scan Do Q";

pub fn reader() -> Reader {
    Reader::new(env!("CARGO_BIN_EXE_examen"))
}

/// The drawing commands that put `text` on a page.
pub fn showing(text: &str) -> String {
    format!("BT /F1 12 Tf 72 700 Td ({text}) Tj ET")
}

/// One page for each list of drawing commands. `/Loop Do` draws a form that draws itself.
pub fn pdf(pages: &[&str]) -> Vec<u8> {
    let stream = |head: &str, body: &str| format!("<< {head} /Length {} >>\nstream\n{body}\nendstream", body.len());
    let kids: String = (0..pages.len()).map(|n| format!("{} 0 R ", 6 + 2 * n)).collect();
    let resources = "/Resources << /Font << /F1 3 0 R >> /XObject << /Loop 4 0 R /Scan 5 0 R >> >>";
    let picture = "/Subtype /Image /Width 1 /Height 2 /ColorSpace /DeviceGray /BitsPerComponent 8";
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Count {} /Kids [{kids}] /MediaBox [0 0 595 842] {resources} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
        stream("/Subtype /Form /BBox [0 0 9 9]", "/Loop Do"),
        stream(&format!("{picture} /Filter /ASCIIHexDecode"), "00FF>"),
    ];
    for commands in pages {
        objects.push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2));
        objects.push(stream("", commands));
    }
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1);
    for (n, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{n} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<< /Size {} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", objects.len() + 1, file.len());
    (file + &table + &trailer).into_bytes()
}
