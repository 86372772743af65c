//! OpenDocument texts and slides as Markdown, with tracked changes accepted.

use std::io::{Cursor, Read};

use roxmltree::Node;
use zip::ZipArchive;

use super::{sheets, unreadable::Unreadable};
use crate::text::one_line;

type Package<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// None if it is not an OpenDocument file.
pub fn read(mut package: Package) -> Option<Result<String, Unreadable>> {
    let mime = part(&mut package, "mimetype").ok()?;
    let kind = mime.strip_prefix("application/vnd.oasis.opendocument.")?;
    Some(if part(&mut package, "META-INF/manifest.xml").is_ok_and(|manifest| manifest.contains("encryption-data")) {
        Err(Unreadable::Locked)
    } else if kind.starts_with("spreadsheet") {
        sheets::read_ods(package.into_inner().into_inner())
    } else {
        text_of(&mut package, kind.starts_with("text"))
    })
}

fn part(package: &mut Package, name: &str) -> Result<String, Unreadable> {
    let mut file = package.by_name(name).map_err(|_| Unreadable::Damaged)?;
    let mut xml = String::new();
    file.read_to_string(&mut xml).map_err(|_| Unreadable::Damaged)?;
    Ok(xml)
}

fn text_of(package: &mut Package, has_headers: bool) -> Result<String, Unreadable> {
    let mut text = String::new();
    let styles = part(package, "styles.xml").unwrap_or_default();
    if has_headers && let Ok(styles) = roxmltree::Document::parse(&styles) {
        let margins = styles.descendants().filter(|node| node.parent().is_some_and(|it| name(it) == "master-page"));
        for margin in margins {
            let words = one_line(&inside(margin));
            if !words.is_empty() {
                text += &format!("[{}: {words}]\n", name(margin));
            }
        }
    }
    let content = part(package, "content.xml")?;
    let content = roxmltree::Document::parse(&content).map_err(|_| Unreadable::Damaged)?;
    let body = content.root_element().children().find(|node| name(*node) == "body").ok_or(Unreadable::Damaged)?;
    Ok(text + &inside(body))
}

fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

fn inside(node: Node) -> String {
    let mut text = String::new();
    let (mut slides, mut items) = (0, 0);
    for child in node.children() {
        match name(child) {
            "page" => {
                slides += 1;
                text += &labelled(&format!("[slide {slides}]\n"), &inside(child), "\n\n");
            }
            "list-item" => {
                items += 1;
                let marker = if is_numbered(node) { format!("{items}. ") } else { "- ".to_owned() };
                text += &labelled(&marker, &inside(child).trim().replace('\n', "\n  "), "\n");
            }
            _ => text += &markdown_of(child),
        }
    }
    text
}

/// Only the outermost list names its style, which has an entry for each level.
fn is_numbered(list: Node) -> bool {
    let lists: Vec<_> = list.ancestors().filter(|node| name(*node) == "list").collect();
    let Some(style) = lists.iter().find_map(|list| attribute(*list, "style-name")) else { return false };
    let styles = list.document().root_element().children().filter(|node| name(*node) == "automatic-styles");
    let style = styles.flat_map(|styles| styles.children()).find(|node| attribute(*node, "name") == Some(style));
    let level = style.and_then(|style| style.children().filter(Node::is_element).nth(lists.len() - 1));
    level.is_some_and(|level| name(level) == "list-level-style-number")
}

fn markdown_of(node: Node) -> String {
    if node.is_text() {
        let in_paragraph = node.ancestors().any(|node| matches!(name(node), "p" | "h"));
        return node.text().filter(|_| in_paragraph).unwrap_or_default().replace('\n', " ");
    }
    match name(node) {
        // In a paragraph, a date or an author is a field that the reader sees.
        "tracked-changes" | "note-citation" | "binary-data" | "creator" | "date" | "creator-initials"
            if node.parent().is_none_or(|parent| !matches!(name(parent), "p" | "h" | "span")) =>
        {
            String::new()
        }
        "page-number" => String::new(),
        "p" => labelled("", &inside(node), "\n"),
        "h" => labelled("\n# ", &inside(node), "\n"),
        "s" | "tab" => " ".to_owned(),
        "line-break" => "\n".to_owned(),
        "a" => format!("[{}]({})", inside(node), attribute(node, "href").unwrap_or_default()),
        "note" | "annotation" => labelled(" [note: ", &one_line(&inside(node)), "]"),
        "notes" => labelled("Notes: ", &inside(node), "\n"),
        "text-box" => labelled("\n", &inside(node), "\n"),
        "table-row" => {
            let cell = |cell: Node| {
                let repeats = attribute(cell, "number-columns-repeated").and_then(|n| n.parse().ok()).unwrap_or(1);
                vec![one_line(&inside(cell)); repeats]
            };
            node.children().filter(Node::is_element).flat_map(cell).collect::<Vec<_>>().join(" | ") + "\n"
        }
        _ => inside(node),
    }
}

/// Nothing if there are no words.
fn labelled(before: &str, words: &str, after: &str) -> String {
    if words.trim().is_empty() { String::new() } else { format!("{before}{}{after}", words.trim()) }
}
