//! Address books: a paragraph for each card, without its photos and keys.

use calcard::{
    Entry, Parser,
    common::PartialDateTime,
    vcard::{VCardEntry, VCardParameterName, VCardProperty, VCardValue},
};

use crate::text::one_line;

/// None if the text is not a list of vCards.
pub fn read(text: &str) -> Option<String> {
    let text = text.trim_start();
    text.get(.."BEGIN:VCARD".len()).filter(|start| start.eq_ignore_ascii_case("BEGIN:VCARD"))?;
    // Spaces after a soft line break mean nothing, but the parser would drop the rest of the value.
    let lines = text.lines().map(|line| if line.trim_end().ends_with('=') { line.trim_end() } else { line });
    let text: String = lines.flat_map(|line| [line, "\n"]).collect();
    let mut parser = Parser::new(&text);
    let mut cards = String::new();
    loop {
        match parser.entry() {
            Entry::VCard(card) => cards.extend(card.entries.into_iter().filter_map(line).chain(["\n".to_owned()])),
            Entry::InvalidLine(line) => cards += &format!("{}\n", line.trim()),
            Entry::Eof => return Some(cards),
            _ => {}
        }
    }
}

fn line(entry: VCardEntry) -> Option<String> {
    use VCardProperty::{Key, Logo, Photo, Prodid, Sound, Version};
    if matches!(entry.name, Photo | Logo | Sound | Key | Version | Prodid) {
        return None;
    }
    let labels = entry.params.into_iter().filter_map(|parameter| match parameter.name {
        VCardParameterName::Type | VCardParameterName::Label => Some(parameter.value.into_text().into_owned()),
        VCardParameterName::Other(name) => Some(name),
        _ => None,
    });
    let name = [entry.name.as_str().to_owned()].into_iter().chain(labels).collect::<Vec<_>>().join(" ");
    let values = entry.values.into_iter().filter_map(value).map(|value| one_line(&value));
    let values: Vec<_> = values.filter(|value| !value.is_empty()).collect();
    (!values.is_empty()).then(|| format!("{name}: {}\n", values.join(", ")))
}

fn value(value: VCardValue) -> Option<String> {
    match value {
        VCardValue::PartialDateTime(PartialDateTime { year, month, day, .. }) => {
            // A birthday may have no year, which vCard writes as --04-05.
            let year = year.map(|year| year.to_string()).or(month.map(|_| "-".to_owned()));
            let rest = [month, day].into_iter().flatten().map(|part| format!("-{part:02}"));
            Some(year.into_iter().chain(rest).collect())
        }
        VCardValue::Integer(number) => Some(number.to_string()),
        VCardValue::Float(number) => Some(number.to_string()),
        other => other.into_text().map(Into::into),
    }
}
