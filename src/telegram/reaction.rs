//! The emoji that a bot may react with.

const ALLOWED: &str = "\
    ☃ ⚡ ✍ ❤ ❤\u{200d}🔥 🆒 🌚 🌭 🍌 🍓 🍾 🎃 🎄 🎅 🎉 \
    🏆 🐳 👀 👌 👍 👎 👏 👨\u{200d}💻 👻 👾 💅 💊 💋 💔 💘 \
    💩 💯 🔥 🕊 🖕 🗿 😁 😇 😈 😍 😎 😐 😘 😡 😢 \
    😨 😭 😱 😴 🙈 🙉 🙊 🙏 🤓 🤔 🤗 🤝 🤡 🤣 🤨 \
    🤩 🤪 🤬 🤮 🤯 🤷 🤷\u{200d}♀ 🤷\u{200d}♂ 🥰 🥱 🥴 🦄 🫡";

pub fn is_reaction(emoji: &str) -> bool {
    let emoji = bare(emoji);
    ALLOWED.split(' ').any(|allowed| allowed == emoji)
}

/// Telegram's spelling: without the variation selector and skin tone that keyboards add.
pub(super) fn bare(emoji: &str) -> String {
    emoji.trim().chars().filter(|c| !matches!(c, '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}')).collect()
}

#[cfg(test)]
mod tests {
    use super::is_reaction;

    #[test]
    fn reactions_are_known_as_keyboards_write_them() {
        assert!(["👍", "👍🏽", "❤\u{fe0f}", "❤\u{fe0f}\u{200d}🔥"].into_iter().all(is_reaction));
        assert!(!["", "✅", "👍👍", "yes"].into_iter().any(is_reaction));
    }
}
