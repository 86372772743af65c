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

/// Every web address in `text`, with its scheme or beginning with a domain, as [`parse_address`] spells it.
/// Punctuation at its end may belong to the address or to the sentence, so it is listed both ways.
pub fn addresses_in(text: &str) -> Vec<String> {
    let text = text.replace("\\/", "/").replace("](", " ");
    let words = text.split(|c: char| c.is_whitespace() || "\"<>`".contains(c));
    let mut addresses = BTreeSet::new();
    for word in words {
        let start = ["http://", "https://"].iter().filter_map(|scheme| word.find(scheme)).min();
        let Some(whole) = start.map_or_else(|| from_domain(word), |start| word.get(start..)) else { continue };
        if whole.ends_with("://") {
            continue;
        }
        let in_sentence = whole.trim_end_matches(|c| ".,;:!?'*。".contains(c));
        let in_brackets = in_sentence.strip_suffix([')', ']']).unwrap_or(in_sentence);
        // In a script without spaces, it ends where the other letters begin.
        let in_ascii = whole.split(|c: char| !c.is_ascii()).next().unwrap_or(whole);
        addresses
            .extend([whole, in_sentence, in_brackets, in_ascii].into_iter().flat_map(parse_address).map(String::from));
    }
    addresses.into_iter().collect()
}

/// The word from its first letter on, if it begins like `example.org`.
fn from_domain(word: &str) -> Option<&str> {
    let word = word.trim_start_matches(|c: char| !c.is_alphanumeric());
    let host = word.split(|c: char| !c.is_alphanumeric() && !".-".contains(c)).next()?.trim_end_matches('.');
    let (_, top) = host.rsplit_once('.')?;
    (top.len() > 1 && top.chars().all(char::is_alphabetic) && !word.contains('@') && !word.contains("://"))
        .then_some(word)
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
            ("Try (www.a.test/menu).", "https://www.a.test/menu"),
            ("看看https://a.test/x这个", "https://a.test/x"),
        ] {
            assert!(addresses_in(text).contains(&address.to_owned()), "{text}");
        }
        assert!(addresses_in("e.g. 3.14, me@a.test, ftp://a.test and https://").is_empty());
    }
}
