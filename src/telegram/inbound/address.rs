//! Whom a text speaks to, by its command or a mention.

pub enum Addressee {
    ThisBot,
    OtherBot,
    Unnamed,
}

/// Also returns the text without the bot's name where that only opens it or qualifies its command.
pub fn read(text: &str, username: &str) -> (String, Addressee) {
    let by_mention = if mentions(text, username) { Addressee::ThisBot } else { Addressee::Unnamed };
    let text = after_leading_mention(text, username).unwrap_or(text);
    match command(text) {
        Some((name, bot, rest)) if bot.is_none_or(|bot| bot.eq_ignore_ascii_case(username)) => {
            (format!("/{name}{rest}"), Addressee::ThisBot)
        }
        Some(_) => (text.to_owned(), Addressee::OtherBot),
        None => (text.to_owned(), by_mention),
    }
}

/// The name, the bot it is for, and what follows.
fn command(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let (name, rest) = leading_name(text.strip_prefix('/')?);
    let (bot, rest) = rest.strip_prefix('@').map(leading_name).map_or((None, rest), |(bot, rest)| (Some(bot), rest));
    let is_path = rest.starts_with('/');
    (!name.is_empty() && !is_path).then_some((name, bot, rest))
}

/// None also when nothing would be left.
fn after_leading_mention<'a>(text: &'a str, username: &str) -> Option<&'a str> {
    let (name, rest) = leading_name(text.strip_prefix('@')?);
    let rest = rest.strip_prefix([',', ':']).unwrap_or(rest).strip_prefix(char::is_whitespace)?.trim_start();
    (name.eq_ignore_ascii_case(username) && !rest.is_empty()).then_some(rest)
}

fn mentions(text: &str, username: &str) -> bool {
    text.split('@').zip(text.split('@').skip(1)).any(|(before, after)| {
        let inside_address = before.ends_with(|c| in_name(c) || c == '/');
        !inside_address && leading_name(after).0.eq_ignore_ascii_case(username)
    })
}

fn leading_name(text: &str) -> (&str, &str) {
    text.find(|c| !in_name(c)).and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""))
}

fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
