//! Web addresses as people, models and pages write them.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use url::Url;

/// People and models leave the scheme out.
pub fn parse_address(url: &str) -> Result<Url> {
    let url = url.trim();
    let whole = Url::parse(url).ok().filter(|parsed| parsed.has_host() || url.contains("://"));
    whole.or_else(|| Url::parse(&format!("https://{url}")).ok()).context("that is not a web address")
}

/// Every http or https address in `text`, as [`parse_address`] spells it. Punctuation at its end may belong to the
/// address or to the sentence, so it is listed both ways.
pub fn addresses_in(text: &str) -> Vec<String> {
    let text = text.replace("\\/", "/").replace("](", " ");
    let words = text.split(|c: char| c.is_whitespace() || "\"<>`".contains(c));
    let mut addresses = BTreeSet::new();
    for word in words {
        let start = ["http://", "https://"].iter().filter_map(|scheme| word.find(scheme)).min();
        let Some(whole) = start.and_then(|start| word.get(start..)) else { continue };
        let in_sentence = whole.trim_end_matches(|c| ".,;:!?'*。".contains(c));
        let in_brackets = in_sentence.strip_suffix([')', ']']).unwrap_or(in_sentence);
        addresses.extend([whole, in_sentence, in_brackets].into_iter().flat_map(Url::parse).map(String::from));
    }
    addresses.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_found_in_prose_markdown_and_json() {
        for (text, address) in [
            ("See https://A.test.", "https://a.test/"),
            ("(at http://a.test/x_(y)), then", "http://a.test/x_(y)"),
            ("[https://b.test](https://a.test/?q=1)", "https://a.test/?q=1"),
            (r#"{"next":"https:\/\/a.test\/2"}"#, "https://a.test/2"),
            ("[1]: https://a.test/why?", "https://a.test/why?"),
        ] {
            assert!(addresses_in(text).contains(&address.to_owned()), "{text}");
        }
        assert!(addresses_in("a.test, ftp://a.test and https://").is_empty());
    }
}
