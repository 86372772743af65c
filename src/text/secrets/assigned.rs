//! Values that a name such as `password` announces, told from the variables and placeholders of code.

use std::ops::Range;

use super::scan::{from, has_digit, looks_random, run, start_of};

/// Bounds on looking around, which keep the time linear.
const MAX_VALUE_BYTES: usize = 128;
const MAX_LINE_BYTES: usize = 200;

const PASSWORD_NAMES: [&str; 3] = ["password", "passwd", "passphrase"];
const KEY_NAMES: [&str; 6] = ["secret", "token", "apikey", "accesskey", "secretkey", "privatekey"];
/// In a link these open an account. Any other token there opens one booking or one shared file.
const ACCOUNT_NAMES: [&str; 8] =
    ["secret", "apikey", "secretkey", "privatekey", "apitoken", "accesstoken", "refreshtoken", "privatetoken"];
/// The words of a variable that holds a credential.
const CREDENTIAL_WORDS: [&str; 10] =
    ["password", "passwd", "passphrase", "pass", "pwd", "pw", "secret", "token", "key", "credentials"];
/// With those, the words of a value that only stands for one.
const PLACEHOLDER_WORDS: [&str; 22] = [
    "my",
    "the",
    "new",
    "db",
    "user",
    "api",
    "here",
    "example",
    "placeholder",
    "redacted",
    "changeme",
    "change",
    "me",
    "none",
    "null",
    "nil",
    "undefined",
    "true",
    "false",
    "str",
    "string",
    "required",
];

fn ends_with_any(name: &str, ends: &[&str]) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    ends.iter().any(|end| name.ends_with(end))
}

pub fn opens_account(parameter: &str) -> bool {
    ends_with_any(parameter, &PASSWORD_NAMES) || ends_with_any(parameter, &ACCOUNT_NAMES)
}

/// The place in `rest` of the secret that is assigned to `name`.
pub fn secret_assigned(before: &str, name: &str, rest: &str) -> Option<Range<usize>> {
    let sign = unquoted(rest).unwrap_or(rest).trim_start_matches(' ');
    let spaced = ["=>", ":=", "=", ":"].iter().find_map(|it| sign.strip_prefix(it))?.trim_start_matches(' ');
    let quoted = unquoted(spaced);
    let is_password = ends_with_any(name, &PASSWORD_NAMES);
    if quoted.is_none() && unquoted(rest).is_some() || !is_password && !ends_with_any(name, &KEY_NAMES) {
        return None;
    }
    let tail = quoted.unwrap_or(spaced);
    let near = start_of(tail, MAX_VALUE_BYTES);
    let value = if quoted.is_some() { quoted_value(near) } else { bare_value(before, name, near)? };
    let start = rest.len() - tail.len();
    // After a colon or a space it may be prose, as in "password: forgotten".
    let surely_a_value = quoted.is_some() || (start == 1 && rest.starts_with('='));
    let is_secret = match is_password {
        true => value.len() >= 4 && surely_a_value || value.len() >= 6 && has_digit(value),
        false => value.len() >= 16 && has_digit(value) && looks_random(value) && !value.contains(' '),
    };
    // A secret that is longer than what was looked at goes whole.
    let length = || if value.len() == near.len() { run(tail, is_bare).len().max(value.len()) } else { value.len() };
    (is_secret && !is_placeholder(value)).then(|| start..start + length())
}

fn unquoted(text: &str) -> Option<&str> {
    text.trim_start_matches('\\').strip_prefix(['"', '\''])
}

fn is_bare(c: char) -> bool {
    !c.is_whitespace() && !"\"'`\\&,;".contains(c)
}

/// Up to its closing quote, or else its first word.
fn quoted_value(text: &str) -> &str {
    let value = run(text, |c| !"\"'`\\\n".contains(c));
    if unquoted(from(text, value.len())).is_some() { value } else { run(value, |c| !c.is_whitespace()) }
}

/// None if it is an expression.
fn bare_value<'a>(before: &str, name: &str, text: &'a str) -> Option<&'a str> {
    let whole = run(text, is_bare);
    let path = run(whole, |c| c.is_ascii_alphanumeric() || "_.:".contains(c));
    let is_listed = from(text, whole.len()).starts_with(',');
    let value = whole.trim_end_matches([')', ']', '}']);
    let value = if value.contains(['(', '[', '{']) { whole } else { value };
    if !path.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        return Some(value);
    }
    let is_call = from(whole, path.len()).starts_with(['(', '[', '<'])
        && (is_listed || whole.ends_with(['(', '[', ')', ']', '>', '?', ':']));
    if is_call || value.trim_end_matches(['!', '?']) != path {
        return (!is_call).then_some(value);
    }
    let line = from(before, before.ceil_char_boundary(before.len().saturating_sub(MAX_LINE_BYTES)));
    let line = line.rsplit('\n').next().unwrap_or_default();
    let line = line.rsplit("\\n").next().unwrap_or_default();
    let is_argument =
        whole.ends_with(')') || is_listed && (line.contains('(') || line.starts_with("  ") && line.trim().is_empty());
    let is_member = path.trim_end_matches('.').contains('.');
    let is_named = words(path).iter().any(|word| CREDENTIAL_WORDS.contains(&word.as_str()));
    // What follows a name in capitals is usually a line of an .env file.
    let is_in_code = name.contains(char::is_lowercase);
    let is_variable = match has_digit(path) {
        true => is_named && (is_member || is_argument),
        false => is_argument || is_named && is_member || is_in_code && (is_named || is_member),
    };
    (!is_variable).then_some(value)
}

/// In lower case, split at signs, digits and humps.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in text.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

pub fn is_placeholder(value: &str) -> bool {
    let words = words(value);
    let is_credential = |word: &String| CREDENTIAL_WORDS.contains(&word.as_str());
    let is_filler = |word: &String| PLACEHOLDER_WORDS.contains(&word.as_str()) || word.trim_matches('x').is_empty();
    let is_sentence = value.contains(' ') && value.to_lowercase().contains("password");
    let is_made_up = words.iter().all(|word| is_credential(word) || is_filler(word))
        || words.first().is_some_and(|word| word.starts_with("your"));
    // The quote before these closed a string, as in input("Password: ").
    value.starts_with([' ', ':', ',', ']', '}', ')', '+', '.', ';'])
        || value.starts_with(['$', '<', '[', '{', '*', '…', '=', '•'])
        || value.starts_with("%(")
        || value.starts_with('%') && (value.ends_with('%') || value.len() == 2)
        || !has_digit(value) && (is_made_up || is_sentence)
}
