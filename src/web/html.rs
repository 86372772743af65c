//! The readable text of HTML.

use std::{cell::RefCell, rc::Rc};

use anyhow::Result;
use html2text::{Element, Handle, RcDom, config};
use html5ever::{
    ParseOpts, QualName, ns,
    tendril::TendrilSink,
    tokenizer::{BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts},
    tree_builder::{NodeOrText, TreeSink, create_element},
};
use url::Url;

use crate::text::{clip, one_line};

const MAX_TITLE_CHARS: usize = 300;
const MAX_LINK_BYTES: usize = 500;
/// Wide enough to keep a paragraph on one line.
const WIDTH: usize = 10_000;

const CLUTTER: &[&str] =
    &["head", "title", "script", "style", "template", "nav", "footer", "svg", "iframe", "select", "dialog"];
const CLUTTER_ROLES: &[&str] = &["navigation", "banner", "contentinfo", "search"];

/// Its time and memory have no bound, so it is for the child process alone.
pub fn title_and_text(html: &str, url: &Url) -> Result<(Option<String>, String)> {
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let dom = html5ever::parse_document(RcDom::default(), options).one(html);
    let first = |name| nodes(&dom).find(|node| is_element(node, name));
    let title = first("title").map(|title| plain_text(&dom, &title)).transpose()?;
    let base = first("base").and_then(|base| url.join(&attribute(&base, "href")?).ok());
    tidy(&dom, base.as_ref().unwrap_or(url));
    let renderer = config::plain().allow_width_overflow().no_link_wrapping();
    let text = renderer.render_to_string(renderer.dom_to_render_tree(&dom)?, WIDTH)?;
    let title = title.map(|title| clip(&one_line(&title), MAX_TITLE_CHARS)).filter(|title| !title.is_empty());
    Ok((title, text.trim().to_owned()))
}

/// The words of a short piece of HTML, such as a search snippet. It builds no tree, so nesting costs nothing.
pub fn strip_tags(html: &str) -> String {
    let input = BufferQueue::default();
    input.push_back(html.into());
    let tokenizer = Tokenizer::new(TextSink::default(), TokenizerOpts::default());
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.take()
}

#[derive(Default)]
struct TextSink(RefCell<String>);

impl TokenSink for TextSink {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        match token {
            Token::CharacterTokens(text) => self.0.borrow_mut().push_str(&text),
            Token::TagToken(tag) if matches!(&*tag.name, "br" | "p" | "li") => self.0.borrow_mut().push(' '),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

fn plain_text(dom: &RcDom, node: &Handle) -> Result<String> {
    let part = RcDom::default();
    dom.reparent_children(node, &part.document);
    let renderer = config::with_decorator(html2text::render::TrivialDecorator::new()).allow_width_overflow();
    Ok(renderer.render_to_string(renderer.dom_to_render_tree(&part)?, WIDTH)?)
}

/// Every node in document order.
fn nodes(dom: &RcDom) -> impl Iterator<Item = Handle> {
    let mut waiting = vec![dom.document.clone()];
    std::iter::from_fn(move || {
        let node = waiting.pop()?;
        waiting.extend(node.children.borrow().iter().rev().cloned());
        Some(node)
    })
}

fn tidy(dom: &RcDom, base: &Url) {
    let mut waiting = vec![dom.document.clone()];
    while let Some(node) = waiting.pop() {
        resolve_link(&node, base);
        let mut children = node.children.borrow_mut();
        children.retain(|child| !is_clutter(child));
        for child in children.iter_mut() {
            if let Some(flat) = flatten(dom, child) {
                flat.parent.set(Some(Rc::downgrade(&node)));
                *child = flat;
            }
            waiting.push(child.clone());
        }
    }
}

fn is_clutter(node: &Handle) -> bool {
    CLUTTER.iter().any(|name| is_element(node, name))
        || attribute(node, "role").is_some_and(|role| CLUTTER_ROLES.contains(&role.as_str()))
        || attribute(node, "hidden").is_some_and(|hidden| hidden != "until-found")
}

/// A table's row becomes one line with bars between its cells. A drawn grid would be mostly padding.
fn flatten(dom: &RcDom, node: &Handle) -> Option<Handle> {
    let Element { name, .. } = &node.data else { return None };
    let replacement = match &*name.local {
        "td" | "th" => "span",
        "table" | "caption" | "thead" | "tbody" | "tfoot" | "tr" => "div",
        _ => return None,
    };
    let flat = create_element(dom, QualName::new(None, ns!(html), replacement.into()), Vec::new());
    dom.reparent_children(node, &flat);
    if replacement == "span" {
        dom.append(&flat, NodeOrText::AppendText(" | ".into()));
    }
    Some(flat)
}

/// Keeps only the links that can be fetched next, and makes them absolute.
fn resolve_link(node: &Handle, base: &Url) {
    let Element { attrs, .. } = &node.data else { return };
    attrs.borrow_mut().retain_mut(|attribute| {
        if &*attribute.name.local != "href" {
            return true;
        }
        if attribute.value.starts_with('#') || base.as_str().len() > MAX_LINK_BYTES {
            return false;
        }
        let Ok(target) = base.join(&attribute.value) else { return false };
        attribute.value = target.as_str().into();
        matches!(target.scheme(), "http" | "https" | "mailto") && target.as_str().len() <= MAX_LINK_BYTES
    });
}

fn is_element(node: &Handle, wanted: &str) -> bool {
    matches!(&node.data, Element { name, .. } if &*name.local == wanted)
}

fn attribute(node: &Handle, name: &str) -> Option<String> {
    let Element { attrs, .. } = &node.data else { return None };
    attrs.borrow().iter().find(|attribute| &*attribute.name.local == name).map(|found| found.value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(html: &str) -> Result<String> {
        Ok(title_and_text(html, &"https://site.test/a/b".parse().unwrap())?.1)
    }

    #[test]
    fn a_table_keeps_its_rows() {
        let text = read("<table><tr><th>Day<th>Opens<tr><td colspan=999999999>Monday<td>9:00</table>").unwrap();
        assert_eq!(text, "Day | Opens |\nMonday | 9:00 |");
    }

    #[test]
    fn a_snippet_loses_its_tags_however_deep() {
        assert_eq!(strip_tags(&format!("{}a &lt; b<br>c &amp", "<b>".repeat(5000))), "a < b c &");
    }

    #[test]
    fn tag_soup_is_read() {
        let pieces: Vec<_> = "<table> <tr> <td> </table> <b> </b> <p> <a\thref=x> </a> <ol\tstart=-9> <li> <pre> \
            <title> </title> <svg> </svg> <template> <h1> <sup> <dl> <dd> <br> &amp; 語 word"
            .split(' ')
            .collect();
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..300 {
            let soup: String = (0..40).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(read(&soup).is_ok(), "{soup}");
        }
    }
}
