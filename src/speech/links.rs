//! Shows the reader where a link leads, since a label can hide an address that holds a secret.

use std::ops::Range;

use pulldown_cmark::{Event as MarkdownEvent, LinkType, Options, Parser, Tag as MarkdownTag, TagEnd};

use crate::{
    telegram::{hidden_addresses, plain_text},
    text::escape_markdown,
    wording::fenced,
};

/// A link or a picture that shows a label in place of its address.
struct LabelledLink {
    range: Range<usize>,
    label: String,
    /// Its own, and those of the pictures in its label.
    addresses: Vec<String>,
}

fn labelled_links(markdown: &str) -> Vec<LabelledLink> {
    let (mut links, mut depth) = (Vec::<LabelledLink>::new(), 0);
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        match (event, links.last_mut().filter(|_| depth > 0)) {
            (
                MarkdownEvent::Start(
                    MarkdownTag::Link { dest_url, link_type, .. } | MarkdownTag::Image { dest_url, link_type, .. },
                ),
                outer,
            ) => {
                depth += 1;
                let addresses = Vec::from_iter(
                    (!matches!(link_type, LinkType::Autolink | LinkType::Email)).then(|| dest_url.to_string()),
                );
                match outer {
                    Some(outer) => outer.addresses.extend(addresses),
                    None => links.push(LabelledLink { range, label: String::new(), addresses }),
                }
            }
            (MarkdownEvent::End(TagEnd::Link | TagEnd::Image), _) => depth -= 1,
            (MarkdownEvent::Text(text) | MarkdownEvent::Code(text), Some(link)) => link.label += &text,
            (MarkdownEvent::SoftBreak, Some(link)) => link.label.push(' '),
            _ => {}
        }
    }
    links
}

/// With the whole address written out behind the label of each link that `may_hide` doesn't pass.
pub(super) fn with_addresses_shown(markdown: &str, may_hide: impl Fn(&str) -> bool) -> String {
    let mut shown = markdown.to_owned();
    for link in labelled_links(markdown).into_iter().rev().filter(|link| !link.addresses.iter().all(|it| may_hide(it)))
    {
        shown.replace_range(link.range, &escape_markdown(&format!("{} ({})", link.label, link.addresses.join(" "))));
    }
    // The renderer has the last word: to it, brackets around a former link or after a Windows path may be a link.
    let is_safe = |text: &String| hidden_addresses(text).iter().all(|address| may_hide(address));
    if is_safe(&shown) {
        return shown;
    }
    let plain = plain_text(&shown);
    Some(escape_markdown(&plain)).filter(is_safe).unwrap_or_else(|| fenced("", &plain))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::telegram::render;

    #[test]
    fn only_the_unknown_address_is_written_out() {
        let markdown = "See [this](https://known.example/) and [**that**](https://evil.example/a_b), or `[x](y)`.";
        let shown = with_addresses_shown(markdown, |address| address.contains("known"));
        assert_eq!(shown, "See [this](https://known.example/) and that (https://evil.example/a\\_b), or `[x](y)`.");
    }

    proptest! {
        #![proptest_config(crate::domain::seeded())]

        #[test]
        fn no_label_hides_an_address(markdown in r"(\[|\]|!|x|\(https://e\.example/s\)|\[r\]|\n\[r\]: https://e\.example/s\n|\n|\||`|\$|C:\\a\\|\\| |> ){0,14}") {
            for part in render(&with_addresses_shown(&markdown, |_| false)) {
                prop_assert!(!part.html.contains("href"), "{}", part.html);
            }
        }
    }
}
