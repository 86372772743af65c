//! Notes that are saved, changed and removed at once, on request or in a wrap-up, each with a true receipt.

use serde_json::json;

use crate::support::{
    bot::{Bot, FRIEND, GROUP, OWNER},
    learning::*,
    model::{Step, skill},
};

fn remember(text: &str) -> Step {
    Step::call("memory_remember", json!({"kind": "fact", "text": text}))
}

#[tokio::test]
async fn a_replacement_changes_one_entry_and_its_receipt_names_what_went() {
    let bot = Bot::start().await;
    for fact in ["Likes tea", "Likes tea with milk"] {
        bot.turn(fact, [remember(fact), "Done.".into()]).await;
    }
    has(&bot.tool("memory_replace", json!({"old_text": "tea", "new_text": "coffee"})).await, "occurs 2 times");
    bot.tool("memory_replace", json!({"old_text": "Likes tea", "new_text": "Likes figs"})).await;
    let notes = bot.read(FACTS);
    assert!(notes.ends_with("- Likes figs (noted 2026-03-02)\n- Likes tea with milk (noted 2026-03-02)\n"), "{notes}");
    has(between(&notes, "description:", "\n"), "figs");
    bot.tap(&bot.see("Replaces: Likes tea").await, "↩️").await;
    lacks(&bot.read(FACTS), "figs");
}

#[tokio::test]
async fn a_removal_spares_the_other_sentences_of_an_entry() {
    let bot = Bot::start().await;
    let notes = "- Anna is allergic to nuts. The car is red.\n";
    bot.write(FACTS, notes);
    has(&bot.tool("memory_remove", json!({"old_text": "The car is red"})).await, "memory_replace");
    assert_eq!(bot.read(FACTS), notes);
}

#[tokio::test]
async fn an_entry_that_wraps_is_changed_and_removed_whole() {
    let bot = Bot::start().await;
    bot.write(FACTS, "- Likes tea\n- No nuts,\n  not even almonds\n- Likes figs\n");
    bot.tool("memory_replace", json!({"old_text": "nuts", "new_text": "seeds"})).await;
    has(&bot.read(FACTS), "- No seeds,\n  not even almonds\n");
    bot.tool("memory_remove", json!({"old_text": "No seeds, not even"})).await;
    assert_eq!(bot.read(FACTS), "- Likes tea\n- Likes figs\n");
    bot.telegram.also_sent(OWNER, &["Saved", "Removed"]);
}

#[tokio::test]
async fn the_items_below_an_entry_are_no_part_of_it() {
    let bot = Bot::start().await;
    bot.write(FACTS, "- Ann\n  - Annual pass expires in May\n- Allergies\n  - Bob: nuts\n- No figs,\n  nor dates\n");
    bot.tool("memory_replace", json!({"old_text": "Ann", "new_text": "Beth"})).await;
    bot.tool("memory_remove", json!({"old_text": "Allergies"})).await;
    bot.tool("memory_replace", json!({"old_text": "No figs,", "new_text": ""})).await;
    assert_eq!(bot.read(FACTS), "- Beth\n  - Annual pass expires in May\n  - Bob: nuts\n");
    bot.telegram.also_sent(OWNER, &["Saved", "Removed", "Removed"]);
}

#[tokio::test]
async fn at_the_cap_an_entry_is_removed_as_the_preview_shows_it() {
    let bot = Bot::new().await.yaml("learning: {fact_bytes: 300}").run().await;
    bot.write(FACTS, format!("- The first {}\n", "long fact, ".repeat(25)));
    let new = json!({"kind": "fact", "text": "The boiler is in the attic."});
    let error = bot.tool("memory_remember", new.clone()).await;
    has(&error, "cap_exceeded");
    let stalest = error.lines().last().unwrap();
    assert!(stalest.ends_with('…'), "{error}");
    bot.tool("memory_remove", json!({"old_text": stalest})).await;
    bot.tool("memory_remember", new).await;
    has(&bot.read(FACTS), "boiler");
    bot.telegram.also_sent(OWNER, &["Removed", "Saved"]);
}

#[tokio::test]
async fn two_proposed_removals_from_one_note_both_apply() {
    let bot = Pupil::start().await;
    bot.write(FACTS, "- The boat is blue.\n- The car is red.\n- The cat is grey.\n");
    bot.chat("Hello").await;
    let removals = ["boat is blue", "car is red"].map(|words| Step::call("memory_remove", json!({"old_text": words})));
    bot.model.on(&skill("self-reflection"), removals.into_iter().chain(["Done.".into()]));
    bot.reflect().await;
    bot.say("approve 1, 2").await;
    assert_eq!(bot.read(FACTS), "- The cat is grey.\n");
}

#[tokio::test]
async fn a_wrap_up_that_fails_or_is_stopped_still_says_what_it_saved_and_removed() {
    let (hanging, gate) = Step::text("Done").held();
    for (last, stopped) in [(Step::error(401, "invalid key"), false), (hanging, true)] {
        let bot = Bot::start().await;
        bot.write(FACTS, "- The car is red.\n");
        bot.chat("Hello").await;
        let remove = Step::call("memory_remove", json!({"old_text": "car is red"}));
        bot.model.on(&skill("wrap-up"), [remember("The boat is blue."), remove, last]);
        bot.telegram.say(OWNER, "/done");
        if stopped {
            gate.reached().await;
            bot.say("/stop").await;
        }
        let receipt = bot.see("Saved").await;
        assert_eq!(receipt.text, "📝 Saved: The boat is blue.\n🗑 Removed: The car is red.");
        bot.tap(&receipt, "↩️ The car").await;
        has(&bot.read(FACTS), "The car is red.");
    }
}

#[tokio::test]
async fn a_groups_wrap_up_does_not_hear_why_the_owner_rejected_its_lesson() {
    let bot = Pupil::start().await;
    bot.model.adds_nothing_in(&["wrap-up"]);
    bot.correct_in(FRIEND, GROUP, METRIC, json!({"kind": "advice"})).await;
    bot.reflect().await;
    bot.say("reject 1 because they are pedants").await;
    bot.model.take_requests();
    bot.say_in(FRIEND, GROUP, "/done").await;
    let heard: String = bot.model.requests().iter().map(|request| request.text()).collect();
    has(&heard, "[rejected]");
    lacks(&heard, "pedants");
}

#[tokio::test]
async fn the_owners_notes_come_before_a_guests_that_reads_the_same() {
    let (bot, guests) = (Bot::start().await, format!("memories/notes/users/{FRIEND}.md"));
    bot.write(FACTS, "- Likes tea with milk\n- Likes figs\n");
    bot.write(&guests, "- Likes tea\n- Likes figs\n- Owns a boat\n");
    let replace = |old, new| bot.tool("memory_replace", json!({"old_text": old, "new_text": new}));
    has(&replace("Likes tea", "Likes coffee").await, "occurs 2 times");
    replace("Likes figs", "Likes dates").await;
    bot.tool("memory_remove", json!({"old_text": "Owns a boat"})).await;
    assert_eq!(bot.read(FACTS), "- Likes tea with milk\n- Likes dates\n");
    assert_eq!(bot.read(&guests), "- Likes tea\n- Likes figs\n");
    bot.telegram.also_sent(OWNER, &["Saved", "Removed"]);
}

#[tokio::test]
async fn a_fact_is_a_duplicate_under_any_topic() {
    let bot = Bot::start().await;
    let under = |topic| json!({"kind": "fact", "text": "The boat is blue.", "tags": [topic]});
    bot.tool("memory_remember", under("boat")).await;
    has(&bot.tool("memory_remember", under("colours")).await, "in memories/notes/boat.md already");
    bot.telegram.also_sent(OWNER, &["Saved"]);
}

#[tokio::test]
async fn undoing_an_undo_brings_the_entry_back_into_a_note_that_was_begun_anew() {
    let bot = Bot::start().await;
    bot.turn("One", [remember("The boat is blue."), "Done.".into()]).await;
    bot.say("/undo 1").await;
    bot.turn("Two", [remember("The car is red."), "Done.".into()]).await;
    bot.say("/undo 2").await;
    let notes = bot.read(FACTS);
    ["\n- The boat is blue. (", "\n- The car is red. ("].iter().for_each(|entry| has(&notes, entry));
    assert_eq!(notes.matches("description:").count(), 1, "{notes}");
}
