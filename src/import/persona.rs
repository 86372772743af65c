//! Puts the other assistant's persona into project.md, in the section that only the owner's chat gets.

use anyhow::Result;

use super::{
    item::ImportItem,
    new_lines::{self, is_fence},
    notes::{self, NotePlace},
    rule_text::without_comments,
    target::ImportTarget,
};
use crate::{
    domain::{
        authority::Authority,
        change::{Change, Edit},
        lines::{self, WITH_THE_OWNER},
        path::HomePath,
    },
    text::{frontmatter, is_item, markdown::heading_level, without_bullet},
    workspace::template,
};

pub fn import(target: &ImportTarget, item: &ImportItem, text: &str) -> Result<()> {
    let name = &item.entry.path;
    let body = without_comments(frontmatter::parse(text).body);
    let prose: Vec<_> = body.lines().filter(|line| !line.trim().is_empty() && heading_level(line).is_none()).collect();
    if prose.is_empty() || matches!(prose[..], [only] if only.starts_with("You are Hermes Agent")) {
        target.summary().pass_over(name, "the persona that it came with, unchanged");
        return Ok(());
    }
    if !item.is_main {
        return notes::keep_item(target, item, text);
    }
    let place = NotePlace::of(target, item)?;
    let was_kept_as_note = !target.known_keys(&place.stem)?.is_empty();
    let outcome = match if was_kept_as_note { None } else { put_in_force(target, &place, &flattened(&body))? } {
        Some(true) => "now in prompts/project.md, for your own chat only".to_owned(),
        Some(false) => "known already".to_owned(),
        None => {
            notes::keep_item(target, item, text)?;
            format!("only kept in {}, because prompts/project.md has a persona, or no room", place.part(1)?)
        }
    };
    target.summary().record(name, &outcome);
    target.summary().persona.get_or_insert(format!("{name} is {outcome}"));
    Ok(())
}

/// Whether any of it was new; none if it can't go there.
fn put_in_force(target: &ImportTarget, place: &NotePlace, persona: &str) -> Result<Option<bool>> {
    let path = HomePath::project();
    let project = target.home.files.read(&path)?.unwrap_or_default();
    let list = format!("{path} {}", place.stem);
    let persona = new_lines::keyed(persona);
    let known = notes::with_present(target, &list, target.known_keys(&list)?, &persona, &project)?;
    let new = new_lines::unknown(&persona, &known, "");
    if new.is_empty() {
        return Ok(Some(false));
    }
    let has_grown =
        persona.iter().any(|it| !it.text.starts_with("**") && it.key.is_some_and(|key| known.contains(&key)));
    let stock = template(path.as_str()).unwrap_or_default();
    let is_free = lines::entries(&project).iter().all(|entry| entry.is_listed_rule() || stock.contains(entry.text));
    let change = addition(new_lines::joined(&new));
    if !(has_grown || is_free) || change.apply(Some(&project)).is_err() {
        return Ok(None);
    }
    let (writer, keys) = (target.writer.clone(), new_lines::keys(&new).collect::<Vec<_>>());
    target.write(move |tx| {
        let before = tx.text(&path)?;
        writer.back_up_project(&before, &format!("import-{}", tx.now.format("%Y%m%d-%H%M%S")))?;
        writer.write(Authority::Import, &path, Some(&change.apply(Some(&before))?))?;
        tx.db.add_imported_keys(&list, &keys)
    })?;
    Ok(Some(true))
}

fn addition(text: String) -> Change {
    let edit = Edit::Append { text, section: Some(WITH_THE_OWNER.into()), description: None };
    Change { path: HomePath::project(), edit }
}

/// Without what project.md gives a meaning to: a heading could end the owner's section, a fence could hide the next
/// heading, and each list item would count towards the cap on rules.
fn flattened(persona: &str) -> String {
    let flat = |line: &str| match heading_level(line) {
        Some(_) => format!("**{}**\n", line.trim().trim_matches(['#', ' ', '\t', '*'])),
        None if is_item(line) => {
            format!("{}· {}\n", &" ".repeat(line.len() - line.trim_start().len()), without_bullet(line))
        }
        None => format!("{line}\n"),
    };
    // A bullet alone on its line makes an item of the indented line below it.
    let is_bare_bullet = |line: &str| !is_item(line) && is_item(&format!("{line} word"));
    persona.trim().lines().filter(|line| !is_fence(line) && !is_bare_bullet(line)).map(flat).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::{conversation::Scope, ids::UserId, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_line_of_a_persona_reaches_a_guest_or_counts_as_a_rule(
            persona in "(( {0,4})(# |## |### |- |1\\. |```|~~~|---)?(debt|Learned rules|In every chat|In chat 5)?\n){1,12}",
            project in "Hello\n(\n## With the owner\n\n- Mine\n)?(\n## Learned rules\n\n- Ours\n)?",
        ) {
            let after = addition(flattened(&persona)).apply(Some(&project)).unwrap();
            let shared = |file: &str| lines::project_for(file, Scope::Guest(UserId(5))).replace(['\n', ' '], "");
            prop_assert_eq!(shared(&after), shared(&project));
            prop_assert_eq!(lines::learned_rules(&after), lines::learned_rules(&project));
        }
    }
}
