//! Telegram's HTML as a person sees it, or why it is refused.

const TAGS: &str = "a b strong i em u ins s strike del code pre blockquote span tg-spoiler tg-emoji tg-time";
const MAX_ENTITIES: usize = 100;

pub fn visible(html: &str) -> Result<String, String> {
    let mut pieces = html.split('<');
    let mut text = unescape(pieces.next().unwrap_or_default());
    let (mut open, mut entities) = (Vec::new(), 0);
    for piece in pieces {
        let (tag, after) = piece.split_once('>').ok_or("unclosed tag")?;
        let name = tag.split(char::is_whitespace).next().unwrap_or_default().to_lowercase();
        if let Some(closed) = name.strip_prefix('/') {
            open.pop().filter(|opened| opened == closed).ok_or(format!("unmatched end tag {closed:?}"))?;
        } else if TAGS.split(' ').any(|known| known == name) {
            let names_a_language = name == "code" && open.last().is_some_and(|outer| outer == "pre");
            entities += usize::from(!names_a_language);
            open.push(name);
        } else {
            return Err(format!("unsupported start tag {name:?}"));
        }
        text.push_str(&unescape(after));
    }
    match open.pop() {
        Some(name) => Err(format!("no end tag for {name:?}")),
        // Telegram would drop the surplus in silence, which a test should notice.
        None if entities > MAX_ENTITIES => Err("too many entities".into()),
        None => Ok(text),
    }
}

fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}
