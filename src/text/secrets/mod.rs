//! Finding credentials in text, so that they are neither stored nor logged.
//!
//! No replacement takes in a quotation mark or half an escape, so JSON stays valid.

mod assigned;
mod scan;

use std::{borrow::Cow, ops::Range, sync::Arc};

use self::{
    assigned::{is_placeholder, opens_account, secret_assigned},
    scan::{from, has_digit, looks_random, run, start_of},
};

const MARK: &str = "[redacted]";
/// How much of a key decides whether it is one.
const MAX_SAMPLE_BYTES: usize = 128;

/// How a key begins, and the fewest characters that follow.
#[rustfmt::skip]
const SHAPES: &[(&str, usize)] = &[
    ("sk-", 20), ("sk_live_", 16), ("sk_test_", 16), ("rk_live_", 16), ("rk_test_", 16), ("whsec_", 20),
    ("ghp_", 30), ("gho_", 30), ("ghu_", 30), ("ghs_", 30), ("ghr_", 30), ("github_pat_", 30), ("glpat-", 20),
    ("AKIA", 16), ("ASIA", 16), ("AIza", 30), ("GOCSPX-", 20), ("ya29.", 30),
    ("xoxb-", 20), ("xoxp-", 20), ("xoxa-", 20), ("xoxr-", 20), ("xoxs-", 20), ("xapp-", 20),
    ("hf_", 30), ("gsk_", 30), ("xai-", 40), ("npm_", 36), ("pypi-", 50),
];

#[derive(Clone, Default)]
pub struct Redactor {
    known: Arc<[String]>,
}

impl Redactor {
    /// Placeholders such as `ollama`, which servers without keys are given, are left out: they are ordinary words.
    pub fn new(known: impl IntoIterator<Item = String>) -> Self {
        let distinctive = |secret: &String| {
            secret.contains(char::is_alphabetic) && secret.len() >= if has_digit(secret) { 8 } else { 12 }
        };
        let spellings = |secret: String| {
            let in_json = secret.replace('\\', "\\\\").replace('"', "\\\"");
            [(in_json != secret).then_some(in_json), Some(secret)]
        };
        Self { known: known.into_iter().filter(distinctive).flat_map(spellings).flatten().collect() }
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans = self.spans(text);
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }
        spans.sort_by_key(|span| span.start);
        let (mut out, mut done) = (String::new(), 0);
        for span in spans {
            if let Some(between) = text.get(done..span.start) {
                out.extend([between, MARK]);
            }
            done = done.max(span.end);
        }
        Cow::Owned(out + from(text, done))
    }

    pub fn finds_secret(&self, text: &str) -> bool {
        !self.spans(text).is_empty()
    }

    fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        for (at, secret) in self.known.iter().flat_map(|secret| text.match_indices(secret.as_str())) {
            let backslashes = text.as_bytes()[..at].iter().rev().take_while(|byte| **byte == b'\\').count();
            spans.push(at - backslashes % 2..at + secret.len());
        }
        let (mut at, mut link_end) = (0, 0);
        while at < text.len() {
            let length = text.as_bytes()[at..].iter().take_while(|byte| is_word(char::from(**byte))).count();
            if length == 0 {
                at += escape_length(&text.as_bytes()[at..]).unwrap_or(1);
                continue;
            }
            let (word, rest) = from(text, at).split_at(length);
            let end = at + length;
            let before = start_of(text, at);
            if at >= link_end && (rest.starts_with("://") || before.ends_with('?')) {
                link_end = end + run(rest, |c| !c.is_whitespace() && !"\"'<>`\\".contains(c)).len();
            }
            if at < link_end && before.ends_with(['?', '&', ';', '#']) && rest.starts_with('=') && !opens_account(word)
            {
                at = end + 1 + link_token_length(from(rest, 1));
            } else if let Some(length) = key_length(word, from(text, at)) {
                spans.push(at..at + length);
                at += length;
            } else if let Some(span) = secret_after(word, rest).or_else(|| secret_assigned(before, word, rest)) {
                spans.push(end + span.start..end + span.end);
                at = end + span.end;
            } else {
                at = end;
            }
        }
        spans
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn escape_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'\\', b'u', code @ ..] if code.get(..4).is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit)) => Some(6),
        [b'\\', b'n' | b'r' | b't' | b'b' | b'f' | b'/' | b'\\', ..] => Some(2),
        _ => None,
    }
}

/// The length of a parameter's value that is shaped like a key, but which check-in and download links carry: a signed
/// token, or the public half of an AWS key.
fn link_token_length(value: &str) -> usize {
    let is_signature = ["eyJ", "AKIA", "ASIA"].iter().any(|start| value.starts_with(start));
    if is_signature { run(value, |c| is_word(c) || c == '.').len() } else { 0 }
}

/// The length of the key that `text`, whose first word is `word`, begins with.
fn key_length(word: &str, text: &str) -> Option<usize> {
    let dotted = || run(text, |c| is_word(c) || c == '.').trim_end_matches('.');
    if word == "-----BEGIN" {
        return private_key_length(text);
    }
    if word.starts_with("eyJ") && word.len() >= 12 {
        return from(text, word.len()).starts_with(".eyJ").then(|| dotted().len());
    }
    let bot = word.trim_start_matches("bot");
    if (5..=16).contains(&bot.len()) && bot.bytes().all(|byte| byte.is_ascii_digit()) {
        let token = run(from(text, word.len()).strip_prefix(':')?, is_word);
        return (token.len() >= 34 && token.starts_with('A')).then_some(word.len() + 1 + token.len());
    }
    let (prefix, least) = SHAPES.iter().find(|(prefix, _)| text.starts_with(prefix))?;
    // The rest is looked at only for a key, which keeps the time linear in text that repeats a key's beginning.
    let has_dots = prefix.ends_with('.');
    let tail = run(start_of(from(text, prefix.len()), MAX_SAMPLE_BYTES), |c| is_word(c) || has_dots && c == '.');
    (tail.len() >= *least && looks_random(tail)).then(|| if has_dots { dotted().len() } else { word.len() })
}

/// A PEM block, up to its closing line or, if that was cut off, as far as it looks like one.
fn private_key_length(text: &str) -> Option<usize> {
    let label = run(from(text, "-----BEGIN".len()), |c| c.is_ascii_uppercase() || c == ' ');
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    let (closing, mut at) = (format!("-----END{label}-----"), 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        if from(text, at).starts_with(&closing) {
            return Some(at + closing.len());
        }
        let plain = byte.is_ascii_alphanumeric() || byte.is_ascii_whitespace() || b"+/=-:,.".contains(&byte);
        let Some(step) = escape_length(&text.as_bytes()[at..]).or(plain.then_some(1)) else { break };
        at += step;
    }
    Some(at)
}

/// The place in `rest` of a secret that `word` announces.
fn secret_after(word: &str, rest: &str) -> Option<Range<usize>> {
    if let Some(address) = rest.strip_prefix("://") {
        let authority = run(address, |c| !c.is_whitespace() && !"/\"\\<>".contains(c));
        let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        let start = "://".len() + user.len() + 1;
        return (!password.is_empty() && !is_placeholder(password)).then_some(start..start + password.len());
    }
    if word.eq_ignore_ascii_case("bearer") || word == "Basic" {
        let token = run(rest.strip_prefix(' ')?, |c| is_word(c) || ".~+/=".contains(c)).trim_end_matches('.');
        let opaque = has_digit(token) || token.ends_with('=');
        return (token.len() >= 16 && opaque && looks_random(token)).then_some(1..1 + token.len());
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::domain::seeded;

    fn samples() -> Vec<String> {
        let random = "a1B2c3".repeat(7);
        let starts = ["sk-ant-api03-", "ghp_", "AIza", "xoxb-1-", "123456789:AA", "eyJhbGciOiJIUzI1.eyJ", "Bearer "];
        let mut samples: Vec<String> = starts.iter().map(|start| format!("{start}{random}")).collect();
        samples.push(format!("postgres://me:{random}@db/app"));
        samples.push(format!("DB_PASSWORD={random}"));
        samples.push(format!("{{\"api_key\": \"{random}\"}}"));
        samples.push(format!("-----BEGIN RSA PRIVATE {0}-----\n{random}\n-----END RSA PRIVATE {0}-----", "KEY"));
        samples
    }

    #[test]
    fn keys_go_and_their_surroundings_stay() {
        for sample in samples() {
            let text = format!("ключ\n{sample} thanks");
            for text in [json!(text).to_string(), text] {
                let clean = Redactor::default().redact(&text);
                assert!(!clean.contains("a1B2") && clean.contains("ключ") && clean.contains(" thanks"), "{clean}");
                assert!(!Redactor::default().finds_secret(&clean), "{clean}");
            }
        }
    }

    #[test]
    fn known_secrets_go_whatever_their_shape() {
        let redactor = Redactor::new(["correct horse battery", "ollama", ""].map(String::from));
        assert_eq!(redactor.redact("ollama: correct horse battery!"), "ollama: [redacted]!");
    }

    #[test]
    fn ordinary_text_is_untouched() {
        for text in [
            "see sk-learn-pipelines-explained-2024 and task-a1B2c3a1B2c3a1B2c3a1B2c3",
            "password: forgotten. The bearer of bad news. Basic internationalization",
            "http://localhost:8080/a@b PASSWORD=${PASSWORD} max_token=4096",
            r#"{"password": 123456789, "commit": "9d2f1ae187231d8199c64b5b762e1bdf2244733d"}"#,
        ] {
            assert_eq!(Redactor::default().redact(text), text);
        }
    }

    #[test]
    fn code_without_a_secret_is_untouched() {
        for text in [
            "connect(host=host, password=db_password, port=port) login(user, password=entered)",
            "connect(\n    password=given,\n    token=session.oauth2AccessTokenValue,\n)",
            "def f(password: Optional[str], token: str): self.password=password",
            "PASSWORD=os.environ['DB_PASSWORD']; password = form.password1.data; password=args.pw",
            "password=base64.b64decode(blob) password=getpass() if password==hashed:",
            "password = input(\"Password: \").strip(); url = \"?password=\"+encode(typed)",
            "{\"password\": \"your_password\", \"label_password\": \"Enter a password\"} PASSWORD=changeme",
            "postgres://user:password@host password=%(pw)s password=@password password=xxxxxxxx",
            "OPENAI_API_KEY=sk-XXXXXXXXXXXXXXXXXXXXXXXX password=None",
        ] {
            for text in [json!(text).to_string(), text.to_owned()] {
                assert_eq!(Redactor::default().redact(&text), text);
            }
        }
    }

    #[test]
    fn a_link_keeps_its_token_but_not_an_accounts_key() {
        let random = "7Hq2mX9pLw4Rt6Vb8Nc3";
        let redacted = |text: &str| Redactor::default().redact(&text.replace('~', random)).replace(random, "~");
        for link in [
            "https://a.test/checkin?token=~",
            "a.test/s?id=1&amp;share_token=~&key=~#token=~",
            "https://a.test/in?token=eyJ~.eyJ~.~",
            "https://a.test/f?X-Amz-Credential=AKIA~%2F1&X-Amz-Security-Token=~",
        ] {
            assert_eq!(redacted(link), link);
        }
        for (text, left) in [
            ("https://a.test/?api_key=~&q=1", "https://a.test/?api_key=[redacted]&q=1"),
            ("https://a.test/?key=AIza~~", "https://a.test/?key=[redacted]"),
            ("https://a.test/?a=1 token=~", "https://a.test/?a=1 token=[redacted]"),
        ] {
            assert_eq!(redacted(text), left);
        }
    }

    #[test]
    fn weak_passwords_go_too() {
        for (before, secret, after) in [
            ("PASSWORD=", "correcthorse", "\n"),
            ("DB_PASSWORD=", "blue_key_lime", ""),
            ("password=", "sunshine", ", user=bob"),
            ("User=sa;Password=", "sunshine", ";"),
            ("(password=", "hunter2", ")"),
            ("password=", "password123", ""),
            ("password: ", "Xk9(aB!2", ""),
            ("connect(password=\"", "correct horse battery", "\")"),
            ("'password' => '", "sunshine", "'"),
            ("token=", &"a1B2".repeat(500), ""),
        ] {
            assert_eq!(Redactor::default().redact(&[before, secret, after].concat()), [before, MARK, after].concat());
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn json_stays_valid(
            text in "(password|token|[=:\"' \n\\\\é]|://|@|a1B2c3d4e5f6|-----BEGIN PRIVATE KEY-----|name1234){0,12}",
        ) {
            let json = json!({ &text: [&text, 12345678], "inner": json!({ "password": &text }).to_string() }).to_string();
            let clean = Redactor::new(["name1234".into()]).redact(&json);
            prop_assert!(serde_json::from_str::<Value>(&clean).is_ok(), "{clean}");
        }
    }
}
