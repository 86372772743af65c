//! Text files as editors really save them: read as clean text, written back in the form they had.

use anyhow::{Context, Result};
use similar::{Algorithm, DiffOp, capture_diff_slices};

const BOM: char = '\u{feff}';

/// Bytes 0x80 to 0x9F, the only ones where Windows-1252 departs from Unicode's numbering.
const WINDOWS_EXTRAS: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}', '\u{90}', '‘', '’',
    '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

/// The text without a byte order mark, with `\n` line ends.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (_, raw) = detect(bytes).context("this is not a text file; save it as UTF-8 text")?;
    Ok(unix_line_ends(raw.trim_start_matches(BOM)))
}

pub fn unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// `text` in the encoding and line ends of `original`, or in UTF-8 if that encoding can't hold it.
pub fn encode_like(text: &str, original: &[u8]) -> Vec<u8> {
    let Some((encoding, raw)) = detect(original) else { return text.into() };
    let body = raw.trim_start_matches(BOM);
    let mark = raw.strip_suffix(body).unwrap_or_default();
    let text = format!("{mark}{}", line_ends_like(&unix_line_ends(text), body));
    encoding.write(&text).filter(|bytes| detect(bytes).is_some_and(|(_, read)| read == text)).unwrap_or(text.into())
}

fn detect(bytes: &[u8]) -> Option<(Encoding, String)> {
    let zeros_from = |start| bytes.iter().skip(start).step_by(2).filter(|byte| **byte == 0).count();
    let candidates: &[Encoding] = match bytes {
        [0xff, 0xfe, ..] => &[Encoding::Utf16Le],
        [0xfe, 0xff, ..] => &[Encoding::Utf16Be],
        _ if !bytes.contains(&0) => &[Encoding::Utf8, Encoding::Windows1252],
        _ if has_stray_zeros(bytes) => &[],
        _ if zeros_from(1) >= zeros_from(0) => &[Encoding::Utf16Le],
        _ => &[Encoding::Utf16Be],
    };
    candidates.iter().find_map(|&encoding| {
        let text = encoding.read(bytes)?;
        // Almost any bytes are valid in the guessed encodings, so those must also look like text.
        let certain = encoding == Encoding::Utf8 || text.starts_with(BOM);
        let is_odd = |c: char| c == '\0' || (!certain && c.is_control() && !"\t\n\r\x0c\x1a\x1b".contains(c));
        (!text.contains(is_odd)).then_some((encoding, text))
    })
}

/// UTF-8 text with a few zero bytes in it, which would pass for UTF-16 and read as nonsense.
fn has_stray_zeros(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| {
        text.matches('\0').count() * 16 < text.len()
            && !text.contains(|c: char| c.is_control() && !"\0\t\n\r".contains(c))
    })
}

impl Encoding {
    fn read(self, bytes: &[u8]) -> Option<String> {
        let utf16 = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks::<2>() {
            (pairs, []) => char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok(),
            _ => None,
        };
        match self {
            Self::Utf8 => str::from_utf8(bytes).ok().map(str::to_owned),
            Self::Utf16Le => utf16(u16::from_le_bytes),
            Self::Utf16Be => utf16(u16::from_be_bytes),
            Self::Windows1252 => Some(bytes.iter().copied().map(windows_char).collect()),
        }
    }

    fn write(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Utf16Le => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16Be => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            Self::Windows1252 => text.chars().map(|c| (0..=u8::MAX).find(|byte| windows_char(*byte) == c)).collect(),
        }
    }
}

fn windows_char(byte: u8) -> char {
    WINDOWS_EXTRAS.get(usize::from(byte.wrapping_sub(0x80))).copied().unwrap_or(char::from(byte))
}

/// Each line with the end that follows it.
fn split_lines(text: &str) -> (Vec<&str>, Vec<&'static str>) {
    let (mut lines, mut ends, mut rest) = (Vec::new(), Vec::new(), text);
    while !rest.is_empty() {
        let (line, tail) = rest.split_at(rest.find(['\r', '\n']).unwrap_or(rest.len()));
        let end = ["\r\n", "\n", "\r"].into_iter().find(|end| tail.starts_with(end)).unwrap_or_default();
        rest = tail.strip_prefix(end).unwrap_or_default();
        lines.push(line);
        ends.push(end);
    }
    (lines, ends)
}

fn line_ends_like(text: &str, original: &str) -> String {
    if !original.contains('\r') {
        return text.to_owned();
    }
    let (old_lines, old_ends) = split_lines(original);
    let (lines, plain_ends) = split_lines(text);
    let count = |end: &&str| old_ends.iter().filter(|other| *other == end).count();
    let usual = ["\r", "\n", "\r\n"].into_iter().max_by_key(count).unwrap_or("\n");
    let mut ends = vec![usual; lines.len()];
    for op in capture_diff_slices(Algorithm::Myers, &old_lines, &lines) {
        if let DiffOp::Equal { .. } = op {
            for (old, new) in op.old_range().zip(op.new_range()).filter(|(old, _)| !old_ends[*old].is_empty()) {
                ends[new] = old_ends[old];
            }
        }
    }
    let mut out = String::new();
    for ((line, end), plain_end) in lines.into_iter().zip(ends).zip(plain_ends) {
        out.push_str(line);
        if !plain_end.is_empty() {
            // A lone CR and the LF of an empty line after it would read as one line end.
            out.push_str(if end == "\n" && out.ends_with('\r') { "\r\n" } else { end });
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    const UNICODE: [Encoding; 3] = [Encoding::Utf8, Encoding::Utf16Le, Encoding::Utf16Be];

    #[test]
    fn every_saved_form_reads_alike_and_is_written_back_as_it_was() {
        let clean = "# Привет\n\ncafé 🙂\n";
        for encoding in UNICODE {
            for (mark, end) in [("", "\n"), ("", "\r\n"), ("\u{feff}", "\r"), ("\u{feff}", "\r\n")] {
                let saved = |text: &str| encoding.write(&format!("{mark}{}", text.replace('\n', end))).unwrap();
                assert_eq!(decode(&saved(clean)).unwrap(), clean);
                let longer = format!("{clean}more\n");
                assert_eq!(encode_like(&longer, &saved(clean)), saved(&longer));
            }
        }
    }

    #[test]
    fn a_legacy_file_stays_legacy_while_it_can() {
        assert_eq!(decode(b"caf\xe9 \x80").unwrap(), "café €");
        assert_eq!(encode_like("café €!", b"caf\xe9"), b"caf\xe9 \x80!");
        assert_eq!(encode_like("café 🙂", b"caf\xe9"), "café 🙂".as_bytes());
    }

    #[test]
    fn mixed_line_ends_are_kept() {
        assert_eq!(encode_like("a\nnew\nb\nc\nd\n", b"a\r\nb\nc\r\nd"), b"a\r\nnew\r\nb\nc\r\nd\r\n");
    }

    #[test]
    fn binary_is_refused() {
        for bytes in [
            &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10"[..],
            b"\0\0\0\0",
            b"description: teas\0\nx",
            b"\xff\xd8\xff\x01\x02",
        ] {
            assert!(decode(bytes).is_err(), "{bytes:?}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_is_written_reads_back(old in "[abé\r\n]{0,20}", new in "[abé語\n]{0,20}", form in 0..3usize) {
            let original = UNICODE[form].write(&old).unwrap();
            prop_assert_eq!(decode(&encode_like(&new, &original)).unwrap(), new);
            prop_assert_eq!(encode_like(&decode(&original).unwrap(), &original), original);
        }
    }
}
