//! A model's text: how many tokens it takes, and which part of it is speech.

/// Where a reply is cut if its server ignores the output limit.
pub(super) const MAX_REPLY_CHARS: usize = 64_000;
/// The same for a stream whose thinking is part of its text.
const MAX_THINKING_BYTES: usize = 512 << 10;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";
const THINKING_TAGS: [(&str, &str); 3] = [(OPEN, CLOSE), ("<thinking>", "</thinking>"), ("<thought>", "</thought>")];

/// A cheap estimate that errs high for prose in any script.
pub fn estimate_tokens(text: &str) -> usize {
    let twelfths = |byte: u8| match byte {
        b' ' => 2,
        b'a'..=b'z' => 3,
        b'A'..=b'Z' => 6,
        b'0'..=b'9' => 12,
        0x00..=0x7f => 9,
        // A character outside ASCII is counted at its first byte, which tells its script.
        0x80..=0xbf => 0,
        0xc0..=0xd3 => 7,
        0xd4..=0xdf => 10,
        0xe0..=0xef => 16,
        0xf0..=0xff => 36,
    };
    text.bytes().map(twelfths).sum::<usize>().div_ceil(12)
}

/// The text without the thinking that leads it. Tags that are merely mentioned stay.
pub(super) fn speech(text: &str) -> &str {
    let mut rest = after_untagged_thinking(text).unwrap_or(text).trim();
    while let Some((_, close)) = THINKING_TAGS.iter().find(|(open, _)| rest.starts_with(open)) {
        rest = rest.split_once(close).map_or("", |(_, after)| after.trim_start());
    }
    rest
}

/// Some chat templates write the opening tag into the prompt, so the reply has only the closing one.
pub(super) fn after_untagged_thinking(text: &str) -> Option<&str> {
    let (before, after) = text.split_once(CLOSE)?;
    let quoted = before.ends_with(['`', '"', '\'']) && after.starts_with(['`', '"', '\'']);
    let fenced = before.matches("```").count() % 2 == 1;
    (!before.contains(OPEN) && !quoted && !fenced).then_some(after)
}

/// What may be shown of an unfinished reply.
pub(super) fn speech_so_far(text: &str, thinks_untagged: bool) -> &str {
    let said = speech(text);
    let tag_begun = THINKING_TAGS.iter().any(|(open, _)| open.starts_with(said));
    if tag_begun || (thinks_untagged && !text.contains(CLOSE)) { "" } else { said }
}

/// Whether a stream with this text, of which `said` is speech, should be read no further.
pub(super) fn runs_away(text: &str, said: &str) -> bool {
    text.len() > MAX_THINKING_BYTES || said.chars().nth(MAX_REPLY_CHARS).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_is_removed_and_mentions_stay() {
        for text in ["<think>hm</think>Noon", "hm</think>Noon", "\n<think>a</think>\n<thought>b</thought> Noon\n"] {
            assert_eq!(speech(text), "Noon");
        }
        for text in ["Some models print <think> first.", "Use <think> and </think>.", "It ends at `</think>`."] {
            assert_eq!(speech(text), text);
        }
        assert_eq!(speech("<think>never finished"), "");
    }

    #[test]
    fn no_prefix_shows_thinking() {
        for (text, untagged) in [("<think>hm é</think>Noon", false), ("hm é</think>Noon", true)] {
            let mut so_far = String::new();
            for letter in text.chars() {
                so_far.push(letter);
                assert!("Noon".starts_with(speech_so_far(&so_far, untagged)), "{so_far}");
            }
            assert_eq!(speech_so_far(&so_far, untagged), "Noon");
        }
    }

    #[test]
    fn estimates_follow_the_script() {
        assert_eq!(estimate_tokens(""), 0);
        assert!((9..=14).contains(&estimate_tokens("Please remind me to water the plants tonight.")));
        assert!((12..=24).contains(&estimate_tokens("Напомни мне вечером полить цветы.")));
        assert!((10..=16).contains(&estimate_tokens("请提醒我今晚给花浇水")));
    }
}
