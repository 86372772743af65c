//! A large JSON file as a stream that a strict parser accepts: in UTF-8 however it was saved, with its invalid escapes
//! repaired, and with a bound on what one value may take.

use std::{
    cell::Cell,
    io::{self, BufRead, BufReader, Cursor, Read},
};

use anyhow::{Error, Result, anyhow};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{
    domain::encoding::guess,
    text::{clip, one_line},
};

const SAMPLE_BYTES: u64 = 1 << 20;
const CHUNK_BYTES: u64 = 32 << 10;
/// A surrogate pair: two escapes of six bytes.
const MAX_ESCAPE_BYTES: usize = 12;

/// Shared between the reader and the parser that it feeds.
pub struct ReadBudget<'a> {
    /// Hears how many more bytes were read. An error ends the reading.
    on_read: &'a dyn Fn(u64) -> Result<()>,
    /// The bytes that the present value may take, and has taken; none while the parser keeps nothing.
    allowance: Cell<Option<(usize, usize)>>,
}

impl<'a> ReadBudget<'a> {
    pub fn new(on_read: &'a dyn Fn(u64) -> Result<()>) -> Self {
        Self { on_read, allowance: Cell::new(None) }
    }

    pub fn begin_value(&self, max_bytes: usize) {
        self.allowance.set(Some((max_bytes, 0)));
    }

    pub fn begin_skipping(&self) {
        self.allowance.set(None);
    }
}

struct BudgetedReader<'a, R>(R, &'a ReadBudget<'a>);

impl<R: Read> Read for BudgetedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let budget = self.1;
        (budget.on_read)(length as u64).map_err(io::Error::other)?;
        if let Some((max_bytes, taken)) = budget.allowance.get() {
            if taken + length > max_bytes {
                return Err(io::Error::other(format!("one entry is larger than {} MiB", max_bytes >> 20)));
            }
            budget.allowance.set(Some((max_bytes, taken + length)));
        }
        Ok(length)
    }
}

struct RepairingReader<R> {
    text: R,
    unrepaired: Vec<u8>,
    repaired: Cursor<Vec<u8>>,
}

impl<R: Read> Read for RepairingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.repaired.fill_buf()?.is_empty() {
            let is_last =
                (self.text.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.unrepaired)? as u64) < CHUNK_BYTES;
            let mut repaired = Vec::with_capacity(self.unrepaired.len());
            let used = repair(&self.unrepaired, is_last, &mut repaired);
            self.unrepaired.drain(..used);
            self.repaired = Cursor::new(repaired);
        }
        self.repaired.read(buffer)
    }
}

/// Telegram Desktop writes a control character as `\x0C`, and JavaScript writes half of an emoji that was cut in two.
/// Returns how much of `text` it used; an escape that may go on in the next chunk is left.
fn repair(text: &[u8], is_last: bool, out: &mut Vec<u8>) -> usize {
    let unit = |bytes: &[u8]| {
        let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut rest = text;
    loop {
        let (plain, escaped) = rest.split_at(rest.iter().position(|byte| *byte == b'\\').unwrap_or(rest.len()));
        out.extend_from_slice(plain);
        if escaped.is_empty() || (!is_last && escaped.len() < MAX_ESCAPE_BYTES) {
            return text.len() - escaped.len();
        }
        let (length, replacement): (usize, Option<&[u8]>) = match (unit(escaped), escaped.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (MAX_ESCAPE_BYTES, None),
            (Some(0xd800..=0xdfff), _) => (6, Some(b"\\ufffd")),
            _ if escaped.starts_with(b"\\x") => (2, Some(b"\\u00")),
            _ => (escaped.len().min(2), None),
        };
        let (escape, later) = escaped.split_at(length);
        out.extend_from_slice(replacement.unwrap_or(escape));
        rest = later;
    }
}

pub fn open<'a, R: Read + 'a>(mut file: R, budget: &'a ReadBudget<'a>) -> io::Result<BufReader<impl Read + 'a>> {
    let mut sample = Vec::new();
    file.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(unmarked_encoding(&sample)).bom_override(true).strip_bom(true).utf8_passthru(true);
    let text = decoder.build(BudgetedReader(Cursor::new(sample).chain(file), budget));
    Ok(BufReader::new(RepairingReader { text, unrepaired: Vec::new(), repaired: Cursor::default() }))
}

/// None for UTF-8, and where a byte order mark tells.
fn unmarked_encoding(sample: &[u8]) -> Option<&'static Encoding> {
    // A damaged byte after good UTF-8 is for the parser to report, and no sign of another encoding.
    let begins_as_utf8 = sample.utf8_chunks().next().is_some_and(|chunk| !chunk.valid().is_ascii());
    if begins_as_utf8 || Encoding::for_bom(sample).is_some() {
        return None;
    }
    Some(guess(sample)).filter(|&encoding| encoding != UTF_8)
}

/// `expected` is what the file should have been.
pub fn explain(error: &serde_json::Error, expected: &str, remedy: &str) -> Error {
    let cause = if error.is_eof() { "is cut short".to_owned() } else { format!("is not a readable {expected}") };
    let error = one_line(&error.to_string());
    // The message may quote a value of any length, and the place comes last.
    let (what, place) = error
        .rsplit_once(" at line ")
        .map_or((&*error, String::new()), |(what, place)| (what, format!(" at line {place}")));
    anyhow!("it {cause}: {}{place}; {remedy}", clip(what, 160))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    fn parsed(json: &str) -> String {
        let budget = ReadBudget::new(&|_| Ok(()));
        serde_json::from_reader(open(json.as_bytes(), &budget).unwrap()).unwrap()
    }

    #[test]
    fn an_escape_is_repaired_wherever_a_chunk_ends() {
        for short in 0..48 {
            let padding = "a".repeat(CHUNK_BYTES as usize - short);
            let json = format!(r#""{padding}\x0C\\x0C\ud83d\ude00\ud83d!\ude00""#);
            assert_eq!(parsed(&json), format!("{padding}\x0c\\x0C😀\u{fffd}!\u{fffd}"));
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn valid_json_reads_as_it_is(text in r#"[\\xud80C"\x01я😀]{0,40}"#) {
            prop_assert_eq!(parsed(&serde_json::to_string(&text).unwrap()), text);
        }
    }
}
