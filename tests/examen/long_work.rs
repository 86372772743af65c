//! A turn that takes long, and messages that belong together.

use chrono::Duration;
use serde_json::json;

use crate::support::{bot::*, learning::*, model::*};

fn look() -> Step {
    Step::call("memory_list", json!({}))
}

fn forward(text: &str) -> serde_json::Value {
    let origin = json!({"type": "user", "sender_user": {"id": 5, "first_name": "Marisol"}, "date": 1_715_000_000});
    json!({"text": text, "forward_origin": origin})
}

#[tokio::test]
async fn one_line_shows_the_progress_and_goes_when_the_answer_comes() {
    let bot = Bot::start().await;
    let ((first, first_gate), (last, last_gate)) =
        (Step::call("todo_list", json!({})).held(), Step::text("Found.").held());
    bot.model.on("Dig", [look(), first, last]);
    bot.telegram.say(OWNER, "Dig");
    first_gate.reached().await;
    assert_eq!(bot.count(OWNER, ""), 0);
    bot.clock.advance(Duration::seconds(6));
    let line = bot.see("⏳ Looking through my notes… (step 1)").await;
    first_gate.release();
    last_gate.reached().await;
    bot.clock.advance(Duration::seconds(4));
    assert_eq!(bot.see("(step 2)").await.id, line.id);
    last_gate.release();
    bot.settle().await;
    assert_eq!(Vec::from_iter(bot.telegram.sent(OWNER).into_iter().map(|it| it.text)), ["Found."]);
    bot.count(OWNER, "Found.");
}

#[tokio::test]
async fn a_message_that_arrives_meanwhile_joins_the_work() {
    let bot = Bot::start().await;
    let (slow, gate) = look().held();
    bot.model
        .on("Find a hotel", [slow, Step::with(|it| if it.text().contains("with a sauna") { "Both." } else { "One." })]);
    bot.telegram.say(OWNER, "Find a hotel");
    gate.reached().await;
    bot.telegram.say(OWNER, "with a sauna");
    bot.telegram.wait_for("a poll", |fake| (fake.pending() == 0).then_some(())).await;
    assert_eq!(bot.after(OWNER, || gate.release()).await, "Both.");
    assert_eq!(bot.column::<String>("SELECT said FROM turns"), ["Find a hotel\nwith a sauna"]);
}

#[tokio::test]
async fn at_its_limit_a_turn_answers_with_what_it_found() {
    for wire in WIRES {
        let bot = Bot::new().await.wire(wire).yaml("limits: {turn_steps: 3}").run().await;
        bot.model.otherwise(Step::with(|it| {
            if it.tool_names().is_empty() { "Three ferries so far.".into() } else { look() }
        }));
        assert_eq!(bot.say("Research the ferries").await, "Three ferries so far.");
        assert_eq!(bot.model.requests().len(), 4);
    }
}

#[tokio::test]
async fn a_reply_that_was_sent_by_tool_is_not_sent_again() {
    let bot = Bot::start().await;
    let send = Step::call("telegram_send_message", json!({"text": "High tide is at 16:40."}));
    assert_eq!(bot.turn("Tide?", [send, "**High tide** is at 16:40".into()]).await, "High tide is at 16:40.");
}

#[tokio::test]
async fn a_split_paste_gets_one_answer_in_a_group_too() {
    for chat in [OWNER, GROUP] {
        let bot = Bot::start().await;
        bot.model.otherwise(Step::with(|it| {
            if it.asked().contains("MIDDLE") && it.asked().contains("CLOSING") { "All." } else { "Part." }
        }));
        let first = format!("@{} {}", crate::support::telegram::BOT_NAME, "shall ".repeat(670));
        let sending = async {
            for text in [first, format!("MIDDLE {}", "may ".repeat(1000)), "CLOSING".into()] {
                bot.telegram.say_with(OWNER, chat, json!({"text": text}));
                bot.telegram.wait_for("a poll", |fake| (fake.pending() == 0).then_some(())).await;
            }
        };
        bot.clock.held_during(sending).await;
        bot.settle().await;
        bot.telegram.also_sent(chat, &["All."]);
    }
}

#[tokio::test]
async fn a_forward_starts_the_reply_to_its_comment_again_unless_a_tool_has_run() {
    for (steps_before, expected) in [(Vec::new(), vec!["Both."]), (vec![look()], vec!["Alone.", "Both."])] {
        let bot = Bot::start().await;
        let (slow, gate) = Step::text("Alone.").held();
        bot.model.on("Is this true?", steps_before.into_iter().chain([slow]));
        bot.model.on("The ferry is cancelled", ["Both."]);
        bot.telegram.say(OWNER, "Is this true?");
        gate.reached().await;
        bot.telegram.say_with(OWNER, OWNER, forward("The ferry is cancelled"));
        bot.telegram.wait_for("a poll", |fake| (fake.pending() == 0).then_some(())).await;
        gate.release();
        bot.settle().await;
        bot.telegram.also_sent(OWNER, &expected);
        let text = bot.model.last_request().text();
        assert_eq!(text.matches("Is this true?").count(), 1);
        has(&text, "forward, by Marisol, written Mon 2024-05-06");
        has(&bot.tool("history_search", json!({"query": "ferry"})).await, "Marisol (written 2024-05-06): The ferry");
    }
}

#[tokio::test]
async fn a_guests_long_turn_ends_early_when_the_owner_waits_behind_it() {
    let bot = Bot::start().await;
    let to_bot = |text| json!({"text": format!("@{} {text}", crate::support::telegram::BOT_NAME)});
    let (slow, gate) = look().held();
    bot.model.on("Dig deep", [slow].into_iter().chain(vec![look(); 20]));
    bot.model.on("You can call no more tools", ["So far."]);
    bot.model.on("Urgent", ["For the owner."]);
    bot.telegram.say_with(FRIEND, GROUP, to_bot("Dig deep"));
    gate.reached().await;
    bot.telegram.say_with(OWNER, GROUP, to_bot("Urgent"));
    bot.telegram.wait_for("a poll", |fake| (fake.pending() == 0).then_some(())).await;
    assert_eq!(bot.after(GROUP, || gate.release()).await, "So far.\nFor the owner.");
    assert_eq!(bot.model.requests().len(), 5);
}
