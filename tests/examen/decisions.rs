//! What counts as the owner's act, what it changes, and how it is undone.

use chrono::Duration;
use serde_json::json;

use crate::support::{
    bot::{FRIEND, GROUP, OWNER},
    learning::*,
};

const MILES: &str = "Give distances in miles.";

/// The owner's own rule, and a digest whose one item conflicts with it.
async fn in_conflict() -> Pupil {
    let bot = Pupil::start().await;
    bot.write(PROJECT, format!("Be kind.\n{MILES}\n"));
    bot.screens(METRIC, json!({"conflicts_with": MILES}));
    has(&bot.propose(&[METRIC]).await.text, &format!("Conflicts with: {MILES}"));
    bot
}

#[tokio::test]
async fn one_message_decides_each_item_its_own_way() {
    let bot = Pupil::start().await;
    bot.propose(&[METRIC, DATES, BRIEF, "The shed key is under the pot."]).await;
    has(&bot.say("approve 1; reject 7").await, "There is no item 7");
    assert_eq!(bot.statuses(), ["open"; 4]);
    let said = bot.say("Approve 1; refine 2 to - Day first; always.\nreject 3\n4 to memory: notes/house.md").await;
    has(&said, "All decided: 3 applied, 1 rejected");
    has(&bot.read(PROJECT), &format!("- {METRIC}\n- Day first; always.\n"));
    has(&bot.read("memories/notes/house.md"), "under the pot");
    bot.reflect().await;
    assert_eq!(bot.statuses(), ["applied", "applied", "rejected", "applied"]);
    assert_eq!(bot.read("data/reflect.log").lines().count(), 4);
}

#[tokio::test]
async fn nothing_but_the_owners_own_new_message_decides() {
    let bot = Pupil::start().await;
    let earlier = bot.telegram.say(OWNER, "Hello");
    bot.settle().await;
    let digest = bot.propose(&[METRIC]).await;
    has(&bot.say("yes").await, "Is this what you mean?");
    bot.telegram.edit(&earlier, "approve 1");
    bot.telegram.tap(FRIEND, &digest, "✅ 1");
    bot.say_in(FRIEND, FRIEND, "approve 1").await;
    bot.say_in(OWNER, GROUP, "approve 1").await;
    let origin = json!({"type": "hidden_user", "sender_user_name": "Someone", "date": 1});
    bot.send(OWNER, OWNER, json!({"text": "approve 1", "forward_origin": origin})).await;
    assert_eq!(bot.say("yes").await, "Noted.");
    assert_eq!(bot.statuses(), ["open"]);

    bot.reply(&digest, "yes").await;
    assert_eq!(bot.statuses(), ["applied"]);
    assert_eq!(bot.say("ok 2").await, "Noted.", "a settled digest doesn't swallow talk");
}

#[tokio::test]
async fn other_words_are_shown_back_for_a_tap() {
    let bot = Pupil::start().await;
    bot.propose(&[METRIC]).await;
    bot.model.structured("interpret", |_| json!({"decisions": [{"item": 1, "action": "approve", "text": null}]}));
    has(&bot.say("да, первое").await, &format!("Approve 1: {METRIC}"));
    assert_eq!(bot.statuses(), ["open"]);
    bot.tap(&bot.see("Is this what you mean?").await, "✅").await;
    assert_eq!(bot.statuses(), ["applied"]);
}

#[tokio::test]
async fn three_taps_make_one_change_and_one_backup() {
    let bot = Pupil::start().await;
    let digest = bot.propose(&[METRIC]).await;
    bot.after(OWNER, || (0..3).for_each(|_| bot.telegram.tap(OWNER, &digest, "✅ 1"))).await;
    has(&bot.say("approve 1").await, "decided already");
    assert_eq!(bot.read(PROJECT).matches(METRIC).count(), 1);
    assert_eq!(bot.count(OWNER, "Now in"), 1);
    assert_eq!(std::fs::read_dir(bot.path("data/prompt_backups")).unwrap().count(), 1);
}

#[tokio::test]
async fn undo_keeps_later_changes_hand_edits_and_windows_line_ends() {
    let bot = Pupil::start().await;
    bot.write(PROJECT, "\u{feff}# Me\r\n\r\n*   my   own line  \r\n");
    bot.learn("rule", METRIC).await;
    let receipt = bot.see("Now in").await;
    bot.learn("rule", DATES).await;
    bot.rewrite(PROJECT, "# Me\r\n", "# Me\r\nAdded by hand.\r\n");
    bot.after(OWNER, || (0..2).for_each(|_| bot.telegram.tap(OWNER, &receipt, "↩️"))).await;
    let expected = format!(
        "\u{feff}# Me\r\nAdded by hand.\r\n\r\n*   my   own line  \r\n\r\n## Learned rules\r\n\r\n- {DATES}\r\n"
    );
    assert_eq!(bot.read(PROJECT), expected);
    assert_eq!(bot.statuses(), ["open", "applied"]);
}

#[tokio::test]
async fn a_line_that_the_owner_extended_is_neither_undone_nor_moved() {
    let bot = Pupil::start().await;
    bot.learn("rule", METRIC).await;
    bot.rewrite(PROJECT, METRIC, &format!("{METRIC} Not at sea."));
    let before = bot.read(PROJECT);
    has(&bot.say("/undo").await, "Nothing changed");
    has(&bot.say("/lessons demote kilometres").await, "changed by hand");
    assert_eq!(bot.read(PROJECT), before);
    lacks(&bot.read(ADVICE), METRIC);
}

#[tokio::test]
async fn a_conflict_needs_its_number_and_its_receipt_names_what_went() {
    let bot = in_conflict().await;
    has(&bot.say("approve all").await, "needs its number");
    has(&bot.say("keep new 1").await, &format!("Replaces: {MILES}"));
    lacks(&bot.read(PROJECT), MILES);
    bot.say("/undo").await;
    assert_eq!(bot.read(PROJECT), format!("Be kind.\n{MILES}\n"));

    bot.say(&format!("refine 1 to {MILES}")).await;
    assert_eq!(bot.read(PROJECT).matches(MILES).count(), 1);
    bot.say("/undo").await;
    bot.say("1 to memory").await;
    assert_eq!(bot.read(PROJECT), format!("Be kind.\n{MILES}\n"));
}

#[tokio::test]
async fn approve_all_passes_over_a_conflict_on_a_card_too() {
    let bot = Pupil::start().await;
    bot.write(PROJECT, MILES);
    bot.screens(METRIC, json!({"conflicts_with": MILES}));
    bot.correct(METRIC).await;
    has(&bot.say("/done").await, "Conflicts with");
    bot.say("approve all").await;
    assert_eq!(bot.read(PROJECT), MILES);
}

#[tokio::test]
async fn only_a_timely_reply_says_when_both_hold() {
    let bot = in_conflict().await;
    let digest = bot.see("Daily reflection").await;
    for (minutes, text) in [(0, "What do you mean?"), (0, "ok"), (45, "Book me a table")] {
        has(&bot.tap(&digest, "⚖️").await, "When does the new one hold");
        bot.pass(Duration::minutes(minutes)).await;
        bot.say(text).await;
        assert_eq!(bot.statuses(), ["open"], "{text}");
    }
    bot.tap(&digest, "⚖️").await;
    bot.say("apply it on land, miles at sea").await;
    has(&bot.read(PROJECT), MILES);
    has(&bot.read(PROJECT), &format!("{METRIC} (apply it on land, miles at sea)"));
}

#[tokio::test]
async fn a_review_walks_each_lesson_once() {
    let bot = Pupil::start().await;
    for rule in [BRIEF, DATES, METRIC] {
        bot.correct(rule).await;
        bot.pass(Duration::minutes(1)).await;
    }
    let calls = bot.model.requests().len();
    has(&bot.say("/reflect").await, &format!("+- {METRIC}"));
    has(&bot.say("edit: Kilometres only.").await, "[1/3]");
    has(&bot.say("apply everything").await, "[2/3]");
    let second = bot.see("[2/3]").await;
    has(&bot.reply(&second, "approve 3").await, "This card is one lesson");
    has(&bot.say("reject").await, "Why?");
    has(&bot.say("cancel").await, "Nothing changed");
    bot.after(OWNER, || (0..2).for_each(|_| bot.telegram.tap(OWNER, &second, "⏭"))).await;
    bot.say("reject").await;
    has(&bot.say("Too strict").await, "1 applied, 1 skipped, 1 rejected. 1 open, 0 watched");
    assert_eq!(bot.lessons()[0]["reason"], "Too strict");

    has(&bot.reply(&second, "ok").await, "Now in");
    assert_eq!((bot.count(OWNER, "[3/3]"), bot.count(OWNER, "Review done")), (1, 1));
    assert_eq!(bot.model.requests().len(), calls);
}

#[tokio::test]
async fn a_review_goes_on_past_a_lesson_that_was_decided_elsewhere() {
    let bot = Pupil::start().await;
    let digest = bot.propose(&[METRIC, DATES]).await;
    bot.say("/reflect").await;
    let card = bot.see("[1/2]").await;
    bot.tap(&digest, if card.text.contains(METRIC) { "✅ 1" } else { "✅ 2" }).await;
    has(&bot.tap(&card, "⏭").await, "[2/2]");
}

#[tokio::test]
async fn a_review_goes_on_after_a_redraft_and_a_skill_draft() {
    let bot = Pupil::start().await;
    bot.write(PROJECT, "Keep every answer short and plain.\n");
    bot.correct_in(OWNER, OWNER, "Plan the menu, then list the shopping.", json!({"severity": "low"})).await;
    bot.tool("instruction_rewrite", json!({"old_text": "Keep every answer short and plain.", "new_text": "Be short."}))
        .await;
    bot.rewrite(PROJECT, "plain.", "warm.");
    bot.model.structured("draft", |_| json!({"text": "Be short and warm."}));

    has(&bot.say("/reflect").await, "can't be applied now");
    has(&bot.tap(&bot.see("[1/2]").await, "🔄").await, "[1/2]");
    has(&bot.say("ok").await, "[2/2]");
    assert_eq!(bot.read(PROJECT), "Be short and warm.\n");

    bot.model.structured("draft", |_| json!({"text": "1. Plan the menu.\n2. List the shopping."}));
    has(&bot.say("2 to skill: menu").await, "[2/2]");
    assert_eq!(bot.read("skills/menu/SKILL.md"), "");
    has(&bot.say("ok").await, "Review done: 2 applied");
    has(&bot.read("skills/menu/SKILL.md"), "2. List the shopping.");
}

#[tokio::test]
async fn a_failed_redraft_keeps_the_file_and_the_review() {
    let (bot, path) = (Pupil::start().await, "skills/menu/SKILL.md");
    let content = "---\nname: menu\ndescription: Plans meals\n---\nPlan them.\n";
    bot.tool("skill_write", json!({"name": "menu", "content": content})).await;
    let own = content.replace("Plan them.", "My own steps.");
    bot.write(path, &own);
    bot.say("/reflect").await;
    let said = bot.say("redraft").await;
    has(&said, "no usable draft");
    has(&said, "[1/1]");
    has(&bot.say("ok").await, "Nothing changed");
    has(&bot.say("skip").await, "Review done: 0 applied, 1 skipped");
    assert_eq!(bot.read(path), own);
}

#[tokio::test]
async fn a_relocation_moves_a_block_and_undo_brings_it_back() {
    let bot = Pupil::start().await;
    let (project, block) =
        ("Be kind.\n\nThe boat is blue.\nIt lies in Kiel.\n\nBe quick.\n", "The boat is blue.\nIt lies in Kiel.");
    bot.write(PROJECT, project);
    bot.tool("instruction_rewrite", json!({"old_text": block, "new_text": "", "move_to": "memories/notes/boat.md"}))
        .await;
    has(&bot.tap(&bot.see("Moves from project.md").await, "✅").await, "Moved to memories/notes/boat.md");
    has(&bot.read("memories/notes/boat.md"), block);
    lacks(&bot.read(PROJECT), "boat");
    bot.say("/undo").await;
    assert_eq!((bot.read(PROJECT), bot.read("memories/notes/boat.md")), (project.into(), String::new()));
}
