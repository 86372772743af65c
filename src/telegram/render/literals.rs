//! What models write that Markdown would garble: formulas and Windows paths. They are rewritten in the source,
//! outside code, before it is laid out.

use std::borrow::Cow;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{formulas, paths};

pub fn protect(source: &str, options: Options) -> Cow<'_, str> {
    if !source.contains(['\\', '$']) {
        return Cow::Borrowed(source);
    }
    let rewritten = |prose: &str| paths::keep_backslashes(&formulas::make_readable(prose));
    let mut protected = String::new();
    let mut done = 0;
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock))
            && let (Some(prose), Some(code)) = (source.get(done..range.start), source.get(range.clone()))
        {
            protected.extend([&rewritten(prose), code]);
            done = range.end;
        }
    }
    Cow::Owned(protected + &rewritten(source.get(done..).unwrap_or_default()))
}
