//! A shared contact as text. Its vCard is somebody else's and arrives on the runtime, so it is not parsed: its lines
//! are only made legible.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::fields::join;

/// What says nothing to a reader.
const LEFT_OUT: [&str; 8] = ["BEGIN", "END", "VERSION", "PRODID", "PHOTO", "LOGO", "SOUND", "KEY"];

pub fn describe(contact: &Value) -> String {
    let heading = format!("contact: {}", join(contact, &["first_name", "last_name", "phone_number"], " "));
    [heading]
        .into_iter()
        .chain(card_lines(contact["vcard"].as_str().unwrap_or_default()))
        .collect::<Vec<_>>()
        .join("\n")
}

fn card_lines(card: &str) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for line in card.lines() {
        match (lines.last_mut(), line.strip_prefix([' ', '\t'])) {
            (Some(last), _) if last.ends_with('=') && is_quoted_printable(last) => {
                last.pop();
                last.push_str(line);
            }
            (Some(last), Some(folded)) => last.push_str(folded),
            _ => lines.push(line.to_owned()),
        }
    }
    lines.iter().filter_map(|line| legible(line)).collect()
}

fn is_quoted_printable(line: &str) -> bool {
    line.split(':').next().is_some_and(|head| head.to_ascii_uppercase().contains("QUOTED-PRINTABLE"))
}

fn legible(line: &str) -> Option<String> {
    let (head, value) = line.split_once(':')?;
    let name = head.split(';').next()?;
    if LEFT_OUT.iter().any(|left_out| name.eq_ignore_ascii_case(left_out)) {
        return None;
    }
    let is_label = |part: &&str| !is_quoted_printable(part) && !part.to_ascii_uppercase().starts_with("CHARSET=");
    let head = head.split(';').filter(is_label).collect::<Vec<_>>().join(";");
    if !is_quoted_printable(line) {
        return Some(format!("{head}: {value}"));
    }
    // Quoted-printable is percent-encoding with another sign.
    let encoded = value.replace('%', "%25").replace('=', "%");
    Some(format!("{head}: {}", percent_decode_str(&encoded).decode_utf8_lossy()))
}
