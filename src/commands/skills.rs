//! The skills, and what is wrong with those that don't work.

use anyhow::Result;

use super::response::View;
use crate::{
    home::HomeTx,
    text::{clip, one_line, stems},
    wording::say,
    workspace::{Skill, is_shipped_skill},
};

const MAX_SHOWN_IN_CHAT: usize = 30;

/// With `words`, only the skills whose name or description has them. The shell gets them all, uncut.
pub fn skills(tx: &HomeTx, words: &str, at_shell: bool) -> Result<View> {
    let (mut skills, wanted) = (tx.files.all_skills()?, stems::fold(words));
    skills.retain(|it| {
        let has_words = [Some(&it.name), it.description.as_ref()]
            .into_iter()
            .flatten()
            .any(|text| stems::fold(text).contains(&wanted));
        has_words && (at_shell || !is_shipped_skill(&it.name))
    });
    let (max_shown, max_chars) = if at_shell { (usize::MAX, usize::MAX) } else { (MAX_SHOWN_IN_CHAT, 90) };
    let line = |skill: &Skill| {
        let about = clip(&one_line(skill.description.as_deref().unwrap_or_default()), max_chars);
        let problem = skill.problem.iter().map(|why| format!("\n{}", say!(tx, "skills.problem", why = why)));
        say!(tx, if about.is_empty() { "skills.bare" } else { "skills.item" }, name = skill.name, about = about)
            + &String::from_iter(problem)
    };
    let mut lines: Vec<_> = skills.iter().take(max_shown).map(line).collect();
    lines.extend((skills.len() > max_shown).then(|| say!(tx, "skills.more", count = skills.len() - max_shown)));
    lines.extend(skills.is_empty().then(|| say!(tx, if words.is_empty() { "skills.none" } else { "memory.no_match" })));
    let rows = skills.iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
    Ok(View { rows, ..View::of(lines.join("\n")) })
}
