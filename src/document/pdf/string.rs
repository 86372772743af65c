//! The strings of a PDF's dictionaries.

use encoding_rs::Encoding;

/// PDFDocEncoding from 0x80 to 0xA0. Elsewhere it is Latin-1.
const FROM_0X80: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

pub fn decode(bytes: &[u8]) -> String {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding.decode(bytes).0.into_owned();
    }
    let special = |byte: u8| FROM_0X80.chars().nth(usize::from(byte.checked_sub(0x80)?));
    bytes.iter().map(|&byte| special(byte).unwrap_or(char::from(byte))).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_encodings_are_read() {
        assert_eq!(super::decode(b"\xa05 \x8dcaf\xe9\x8e"), "€5 “café”");
        assert_eq!(super::decode(b"\xfe\xff\x04\x14\x04\x30"), "Да");
    }
}
