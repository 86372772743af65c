//! Making text fit a line, a length or a budget.

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `chars` characters, the last being `…` if any were cut.
pub fn clip(text: &str, chars: usize) -> String {
    if text.chars().nth(chars).is_none() {
        return text.to_owned();
    }
    let Some(kept) = chars.checked_sub(1) else { return String::new() };
    format!("{}…", text.chars().take(kept).collect::<String>().trim_end())
}

/// At most `chars` characters, from both ends. What a long message asks for often comes last.
pub fn clip_middle(text: &str, chars: usize) -> String {
    let (length, tail) = (text.chars().count(), chars / 3);
    if length <= chars {
        return text.to_owned();
    }
    clip(text, chars - tail) + &text.chars().skip(length - tail).collect::<String>()
}

/// Says of each size in turn whether it fits in what is left of `budget`, and if so takes it off.
pub fn allowance(mut budget: usize) -> impl FnMut(usize) -> bool {
    move |size| budget.checked_sub(size).inspect(|left| budget = *left).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_characters() {
        assert_eq!([clip("ééé", 3), clip("éééé", 3), clip("é", 0)], ["ééé", "éé…", ""]);
        assert_eq!([clip_middle("abcdéf", 6), clip_middle("abcdefgé", 6)], ["abcdéf", "abc…gé"]);
    }
}
