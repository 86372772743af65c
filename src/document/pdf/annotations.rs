//! What people add to a PDF: the answers in its form's fields, typed text and comments.

use hayro_interpret::{
    hayro_syntax::{
        object::{self, Array, Dict, Object},
        page::Page,
    },
    kurbo::Rect,
};

use super::string;

/// A field's parents may form a circle.
const MAX_PARENTS: usize = 32;
const RADIO_BUTTON: u32 = 1 << 15;
const PUSH_BUTTON: u32 = 1 << 16;

/// Each as `[name: value]`, with its place on the page.
pub fn of(page: &Page) -> Vec<(Rect, String)> {
    let Some(annotations) = page.raw().get::<Array>(b"Annots") else { return Vec::new() };
    let read = |annotation: Dict| {
        let words = match text_at(&annotation, "Subtype")?.as_str() {
            "Widget" => FormField::of(&annotation).describe()?,
            "Link" | "Popup" => return None,
            _ => format!("[note: {}]", text_at(&annotation, "Contents")?),
        };
        let area = annotation.get::<object::Rect>(b"Rect").map(|it| Rect::new(it.x0, it.y0, it.x1, it.y1).abs());
        Some((area.unwrap_or_default(), words))
    };
    annotations.filter_iter::<Dict>().filter_map(read).collect()
}

/// A widget and then its parents, from which it inherits.
struct FormField<'a>(Vec<Dict<'a>>);

impl<'a> FormField<'a> {
    fn of(widget: &Dict<'a>) -> Self {
        Self(std::iter::successors(Some(widget.clone()), |field| field.get(b"Parent")).take(MAX_PARENTS).collect())
    }

    fn get(&self, key: &str) -> Option<Object<'a>> {
        self.0.iter().find_map(|field| field.get(key))
    }

    fn text(&self, key: &str) -> Option<String> {
        text_of(&self.get(key)?)
    }

    /// None if it was left empty.
    fn describe(&self) -> Option<String> {
        let value = match (self.text("FT")?.as_str(), self.get("V")) {
            ("Btn", _) => self.button_state()?,
            ("Sig", Some(_)) => "signed".to_owned(),
            (_, Some(Object::Array(chosen))) => {
                let chosen = chosen.filter_iter::<Object>().filter_map(|value| text_of(&value));
                chosen.map(|value| self.shown(value)).collect::<Vec<_>>().join(", ")
            }
            (_, value) => self.shown(text_of(&value?)?),
        };
        Some(format!("[{}: {value}]", self.text("TU").or_else(|| self.text("T")).unwrap_or_default()))
    }

    fn button_state(&self) -> Option<String> {
        let flags = self.0.iter().find_map(|field| field.get::<u32>(b"Ff")).unwrap_or(0);
        if flags & PUSH_BUTTON != 0 {
            return None;
        }
        match self.text("AS").or_else(|| self.text("V")).filter(|state| state != "Off") {
            Some(state) => {
                let numbered = state.parse().ok().and_then(|n: usize| text_of(self.options().get(n)?));
                Some(format!("☑ {}", numbered.unwrap_or(state)))
            }
            None => (flags & RADIO_BUTTON == 0).then(|| "☐".to_owned()),
        }
    }

    fn options(&self) -> Vec<Object<'a>> {
        match self.get("Opt") {
            Some(Object::Array(options)) => options.filter_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// A list may store a code for the words that it shows.
    fn shown(&self, value: String) -> String {
        let words = |option: &Object| {
            let Object::Array(pair) = option else { return None };
            let mut pair = pair.filter_iter::<Object>().map(|part| text_of(&part));
            (pair.next()?? == value).then(|| pair.next()?)?
        };
        self.options().iter().find_map(words).unwrap_or(value)
    }
}

fn text_at(dict: &Dict, key: &str) -> Option<String> {
    text_of(&dict.get(key)?)
}

fn text_of(object: &Object) -> Option<String> {
    let text = match object {
        Object::String(text) => string::decode(text.as_bytes()),
        Object::Stream(text) => string::decode(&text.decoded_data().ok()?),
        Object::Name(name) => String::from_utf8_lossy(name).into_owned(),
        _ => return None,
    };
    Some(crate::text::one_line(&text)).filter(|text| !text.is_empty())
}
