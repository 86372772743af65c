//! Lists and indexes of memories and skills.

use std::{fs, thread, time::Duration};

use super::Home;
use crate::domain::{
    conversation::Scope,
    ids::{ChatId, UserId},
};

#[test]
fn each_scope_sees_its_own_memories() {
    let home = Home::new();
    home.save("memories/notes/tea.md", "---\ndescription: Tea\n---\nGreen\n");
    home.save("memories/notes/users/7.md", "\n# Likes maps\n");
    home.save("memories/notes/huge.md", "x".repeat(2 << 20));
    home.save("memories/self/log/2026-03-01.md", "- x\n");
    let listed = |scope| home.workspace.memories(scope).unwrap();
    let view = |scope| home.workspace.notes_in_view(scope, &[], 1000).unwrap();

    let owners = listed(Scope::Owner);
    let names: Vec<&str> = owners.iter().map(|memory| memory.path.stem()).collect();
    assert_eq!(names, ["huge", "tea", "7", "learnings", "lessons"]);
    assert!(owners[0].description.contains("larger than 1 MiB"));
    assert!(view(Scope::Owner).index.starts_with("- memories/notes/huge.md: unreadable"));
    assert_eq!(view(Scope::Owner).whole[0].0.stem(), "tea");
    assert_eq!(listed(Scope::Guest(UserId(7))).len(), 1);
    assert_eq!(view(Scope::Group(ChatId(-7))).index, "");
}

#[test]
fn an_edit_by_hand_shows_at_once_cached_or_not() {
    let home = Home::new();
    let index = || home.workspace.notes_in_view(Scope::Owner, &[], 1000).unwrap().index;
    let long = "\n".repeat(1000);
    for (n, pause) in [0, 0, 40, 40, 0].into_iter().enumerate() {
        home.save("memories/notes/a.md", format!("{n}{long}"));
        home.save("memories/notes/deep/b.md", format!("B{long}"));
        assert_eq!(index(), format!("- memories/notes/a.md: {n}\n- memories/notes/deep/b.md: B"));
        fs::remove_file(home.at("memories/notes/deep/b.md")).unwrap();
        thread::sleep(Duration::from_millis(pause));
        assert_eq!(index(), format!("- memories/notes/a.md: {n}"));
    }
}

#[test]
fn past_the_budget_come_names_and_then_a_count() {
    let home = Home::new();
    for n in 10..60 {
        home.save(&format!("memories/notes/{n}.md"), "What it holds");
    }
    let index = home.workspace.notes_in_view(Scope::Owner, &[], 200).unwrap().index;
    assert!(index.len() <= 400);
    assert_eq!(index.matches("What it holds").count(), 5);
    assert!(index.ends_with("\n- memories/notes/22.md\n(37 more: memory_list)"), "{index}");
}

#[test]
fn a_broken_skill_is_listed_and_the_rest_load() {
    let home = Home::new();
    home.save("skills/README.md", "Not a skill");
    home.save("skills/bare/SKILL.md", "# Water the plants\n");
    home.save("skills/empty/notes.txt", "");
    home.save("skills/menu/SKILL.md", "---\nname: Other Name\ndescription: Use when: hungry\n---\nCook.\n");
    home.save("skills/menu/recipes/soup.md", "Stir.");

    let skills = home.workspace.skills().unwrap();
    let problems: Vec<_> = skills.iter().take(3).map(|skill| (skill.name.as_str(), skill.problem.is_some())).collect();
    assert_eq!(problems, [("bare", true), ("empty", true), ("menu", false)]);
    assert_eq!(home.workspace.skill_index(1000).unwrap(), "- bare: Water the plants\n- menu: Use when: hungry");
    assert_eq!(home.workspace.skill_index(20).unwrap(), "- bare\n- menu");
    assert_eq!(home.workspace.skill_files("menu").unwrap(), ["recipes/soup.md"]);
    assert!(home.workspace.skill_files("..").is_err());
}

#[test]
fn a_note_is_listed_whatever_its_folder_ends_in() {
    let home = Home::new();
    let notes = ["memories/notes/C#/tips.md", "memories/notes/a /tips.md", "memories/notes/b~/tips.md"];
    notes.iter().chain(&["memories/notes/C#/tips.md~"]).for_each(|note| home.save(note, "- A tip\n"));
    let mut listed =
        Vec::from_iter(home.workspace.memories(Scope::Owner).unwrap().into_iter().map(|it| it.path.to_string()));
    listed.retain(|path| path.contains("tips"));
    assert_eq!(listed, notes);
}
