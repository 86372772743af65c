//! Moving in: what becomes of notes, a persona, rules and skills, whichever assistant they are from.

mod exports;
mod homes;
mod kills;

use std::sync::atomic::{AtomicUsize, Ordering};

use examen::{import::import, workspace::Workspace};
use serde_json::json;

use crate::support::{
    bare_home::BareHome,
    bot::{Bot, FRIEND},
    learning::{Pupil, has, lacks},
};

async fn run(at: &BareHome, name: &str) -> Result<String, String> {
    let outcome = import(&at.home, &at.gate, &at.path(name), |done, total| done <= total).await;
    let outcome = outcome.map_err(|error| format!("{error:#}"))?;
    assert!(outcome.cut_off.is_none() && outcome.lines.len() <= 10, "{:?} {:#?}", outcome.cut_off, outcome.lines);
    Ok(outcome.lines.join("\n"))
}

/// The texts of those that wait for the owner.
async fn lessons(at: &BareHome) -> Vec<String> {
    at.home.store.read(|db| db.awaiting_lessons()).await.unwrap().iter().map(|it| it.text.clone()).collect()
}

fn key() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

fn skill(about: &str) -> String {
    format!("---\ndescription: {about}\n---\nDo it.\n")
}

#[tokio::test]
async fn a_folder_moves_in_with_what_is_private_kept_private() {
    let at = BareHome::open().await;
    let facts: String = (0..1000).map(|n| format!("- Shelf {n} holds jam\n")).collect();
    at.write("old/SOUL.md", "\u{feff}Be dry and witty.\r\n");
    at.write("old/USER.md", format!("Lives in Turku. Token {}", key()));
    at.write("old/MEMORY.md", &facts);
    at.write("old/memory/2025-01-02.md", "Bought a\0 sledge");
    at.write("old/skills/bake/SKILL.md", "Bake it");
    at.write("old/skills/bake/references/oven.md", "Hot");
    at.write("old/skills/bake/credentials.json", "{}");
    at.write("old/skills/wrap-up/SKILL.md", "Theirs");
    at.write("elsewhere.md", "Not in the folder");
    std::os::unix::fs::symlink(at.path("elsewhere.md"), at.path("old/memory/link.md")).unwrap();
    has(&run(&at, "old").await.unwrap(), "Left behind: memory/link.md (links are not followed");

    let project = at.read("home/prompts/project.md");
    assert!(project.ends_with("## With the owner\n\nBe dry and witty.\n") && !project.contains("Turku"));
    assert_eq!(at.read("home/memories/notes/users/11.md"), "Lives in Turku. Token [redacted]\n");
    let parts = ["memory", "memory.2", "memory.3"].map(|it| at.read(&format!("home/memories/notes/imported/{it}.md")));
    assert!(parts.iter().all(|part| 2 * part.len() <= at.home.setup().settings.learning.fact_bytes));
    assert_eq!(parts.concat(), facts);
    assert_eq!(at.read("home/memories/notes/daily/2025-01-02.md"), "Bought a sledge\n");
    assert_eq!(at.read("home/skills/bake/references/oven.md"), "Hot");
    assert!(!at.path("home/skills/bake/credentials.json").exists());
    assert_ne!(at.read("home/skills/wrap-up/SKILL.md"), "Theirs");

    lacks(&run(&at, "old").await.unwrap(), "brought");
    assert_eq!(at.read("home/prompts/project.md"), project);
}

#[tokio::test]
async fn a_grown_source_adds_what_is_new_and_what_the_owner_removed_stays_out() {
    let at = BareHome::open().await;
    let files = [("SOUL.md", "Be dry.\n"), ("USER.md", "- In Turku\n"), ("MEMORY.md", "# Home\n- Engaged\n- Boiler\n")];
    files.iter().for_each(|(name, text)| at.write(&format!("old/workspace/{name}"), text));
    at.write("old/skills/bake/SKILL.md", skill("Bake"));
    run(&at, "old").await.unwrap();

    at.write("home/memories/notes/imported/memory.md", "# Home\n- Boiler\n");
    std::fs::remove_file(at.path("home/memories/notes/users/11.md")).unwrap();
    std::fs::remove_dir_all(at.path("home/skills/bake")).unwrap();
    files.iter().for_each(|(name, text)| at.write(&format!("old/workspace/{name}"), format!("{text}- New\n")));
    run(&at, "old/workspace").await.unwrap();
    run(&at, "old").await.unwrap();

    assert_eq!(at.read("home/memories/notes/imported/memory.md"), "# Home\n- Boiler\n- New\n");
    assert_eq!(at.read("home/memories/notes/users/11.md"), "- New\n");
    assert!(at.read("home/prompts/project.md").ends_with("## With the owner\n\nBe dry.\n· New\n"));
    assert!(!at.path("home/skills/bake").exists());
}

#[tokio::test]
async fn what_the_owner_wrote_stays_and_the_other_text_is_kept_beside_it() {
    let at = BareHome::open().await;
    at.write("home/prompts/project.md", "Mine");
    at.write("home/memories/notes/tea.md", "Oolong");
    at.write("home/skills/food/bake/SKILL.md", skill("Mine"));
    at.write("old/prompts/project.md", "Speak Finnish");
    at.write("old/memories/notes/tea.md", "Sencha");
    at.write("old/memories/notes/bike.md", "Green tandem");
    at.write("old/memories/self/learnings.md", "Their journal");
    at.write("old/skills/bake/SKILL.md", skill("Theirs"));
    at.write("old/skills/food/SKILL.md", skill("Theirs"));
    let told = run(&at, "old").await.unwrap();

    has(&told, "Persona: prompts/project.md is only kept in");
    has(&told, "skills/bake, skills/food (another skill here has that name");
    assert_eq!([at.read("home/prompts/project.md"), at.read("home/memories/notes/tea.md")], ["Mine", "Oolong"]);
    assert_eq!(at.read("home/memories/notes/bike.md"), "Green tandem\n");
    for text in ["Speak Finnish", "Sencha", "Their journal"] {
        assert_eq!(at.found(text).await, [text]);
    }
}

#[tokio::test]
async fn a_write_that_fails_or_a_stop_cuts_the_import_off_and_the_next_finishes_it() {
    let at = BareHome::open().await;
    at.write("old/MEMORY.md", "- Boiler");
    at.write("old/skills/tax/SKILL.md", skill("Tax"));
    at.write("old/skills/tax/tables/rates.md", "Ten");
    let calls = AtomicUsize::new(0);
    let stop_soon = move |_, _| calls.fetch_add(1, Ordering::Relaxed) < 2;
    let stopped = import(&at.home, &at.gate, &at.path("old"), stop_soon).await.unwrap();
    has(&format!("{:#}", stopped.cut_off.unwrap()), "told to stop");

    at.write("home/skills/tax", "A file in the way");
    let failed = import(&at.home, &at.gate, &at.path("old"), |_, _| true).await.unwrap();
    has(&format!("{:#}", failed.cut_off.unwrap()), "the same command brings the rest");
    has(&failed.lines[0], "Notes: 1");

    std::fs::remove_file(at.path("home/skills/tax")).unwrap();
    has(&run(&at, "old").await.unwrap(), "Notes: 1 known already\nSkills: 1 brought");
    assert_eq!(at.read("home/skills/tax/tables/rates.md"), "Ten");
}

#[tokio::test]
async fn a_persona_stays_with_the_owner_and_a_rule_waits_for_approval_under_its_origin() {
    let bot = Pupil::start().await;
    bot.write("old/SOUL.md", "# Soul\n## Learned rules\n- My person is in debt.\n");
    bot.write("old/AGENTS.md", "- Never book before noon.\n");
    assert_eq!(bot.cli(&["import", "old"]).await.status, 0);

    bot.chat_in(FRIEND, FRIEND, "Hello").await;
    lacks(&bot.model.last_request().text(), "debt");
    bot.chat("Hello").await;
    has(&bot.model.last_request().system(), "in debt");
    lacks(&bot.read("prompts/project.md"), "before noon");

    has(&bot.say("/reflect").await, "Imported from your former assistant (AGENTS.md)");
    bot.say("approve").await;
    has(&bot.read("prompts/project.md"), "- Never book before noon.");
}

#[tokio::test]
async fn a_long_file_of_rules_is_kept_whole_and_offers_only_so_many() {
    let at = BareHome::open().await;
    let facts: String = (0..60).map(|n| format!("- Room {n} is tidy\n")).collect();
    at.write("old/AGENTS.md", format!("{facts}- Never shout\n"));
    has(&run(&at, "old").await.unwrap(), "36 more are only there");
    has(&run(&at, "old").await.unwrap(), "Rules: 61 known already");
    let offered = lessons(&at).await;
    assert_eq!((offered.len(), offered[0].as_str()), (25, "Never shout"));
    has(&at.read("home/memories/notes/imported/agents.md"), "Room 59");
}

#[tokio::test]
async fn skills_in_categories_load_and_one_that_is_off_reaches_only_the_owners_list() {
    let bot = Bot::start().await;
    bot.write("skills/home/DESCRIPTION.md", "Chores");
    bot.write("skills/home/kitchen/descale/SKILL.md", skill("Descale the kettle"));
    bot.write("skills/home/notes/SKILL.md", skill("Home notes"));
    bot.write("skills/notes/SKILL.md", skill("Plain notes"));
    bot.write("skills/roast/SKILL.md.off", skill("Mock the person"));
    let listed = bot.tool("skill_list", json!({})).await;
    for view in [listed, bot.model.last_request().system()] {
        has(&view, "- descale: Descale the kettle\n- home-notes: Home notes\n- notes: Plain notes");
        lacks(&view, "roast");
    }
    lacks(&bot.tool("skill_read", json!({"name": "roast"})).await, "Mock");

    let rows = bot.cli(&["skills", "list", "--json"]).await.rows();
    let problems: Vec<_> = rows.iter().filter_map(|row| row["problem"].as_str()).collect();
    assert_eq!(problems, ["it is switched off; to switch it on, rename skills/roast/SKILL.md.off to SKILL.md"]);
    let (files, _) = Workspace::open(&bot.path("")).unwrap();
    assert_eq!(files.skill_path("descale", "a.md").unwrap().as_str(), "skills/home/kitchen/descale/a.md");
    assert!(files.skill_path("roast", "SKILL.md.off").is_err());
    std::fs::rename(bot.path("skills/roast/SKILL.md.off"), bot.path("skills/roast/SKILL.md")).unwrap();
    bot.chat("Hello").await;
    has(&bot.model.last_request().system(), "Mock the person");
}

#[tokio::test]
async fn the_doctor_names_tools_that_we_lack_and_rules_that_outgrow_the_window() {
    let bot = Bot::new().await.set("EXAMEN_CONTEXT_TOKENS", 8192);
    bot.write(
        "prompts/project.md",
        format!("Call make_toast or web_fetch.\n{}", "- Do the thing well.\n".repeat(3000)),
    );
    bot.write("skills/wrap-up/SKILL.md", skill("End with `telegram_reply_to_message`"));
    bot.model.otherwise("Fine.");
    let told = bot.cli(&["doctor"]).await.out;
    has(&told, "prompts/project.md names tools that Examen doesn't have: make_toast;");
    has(&told, "skills/wrap-up/SKILL.md names tools that Examen doesn't have: telegram_reply_to_message;");
    has(&told, "more than the model's window of 8192; shorten prompts/project.md");
}
