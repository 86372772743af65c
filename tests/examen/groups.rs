//! Groups: following the talk, topics, and becoming a supergroup.

use chrono::Duration;
use serde_json::json;

use crate::support::{
    bot::{Bot, FRIEND, GROUP, OWNER, STRANGER},
    model::Step,
    telegram::{BOT_NAME, Fault},
};

const SUPERGROUP: i64 = -100_900;

#[tokio::test]
async fn it_follows_the_talk_and_answers_when_asked() {
    let bot = Bot::start().await;
    bot.model.notes(&["Sure?"]);
    assert_eq!(bot.send(STRANGER, GROUP, json!({"text": "We sail at six"})).await, "");
    assert_eq!(bot.send(FRIEND, GROUP, json!({"text": "/new@another_bot"})).await, "");
    bot.chat_in(FRIEND, GROUP, "When?").await;
    assert!(bot.model.last_request().asked().contains("We sail at six"));
    let answer = bot.telegram.see(GROUP, "Noted.").await;
    assert_eq!(bot.after(GROUP, || drop(bot.telegram.reply(FRIEND, &answer, "Sure?"))).await, "Noted.");
}

#[tokio::test]
async fn only_a_real_topic_is_a_conversation_and_its_reminders_stay_in_it() {
    let bot = Bot::start().await;
    bot.model.notes(&["Anchors", "In a thread", "This reminder is due now"]);
    let thread = |text: &str, is_topic: bool| json!({"text": format!("@{BOT_NAME} {text}"), "message_thread_id": 9, "is_topic_message": is_topic});
    bot.say_in(FRIEND, GROUP, "Anchors").await;
    bot.send(FRIEND, GROUP, thread("In a thread", false)).await;
    assert!(bot.model.last_request().text().contains("Anchors"));

    bot.model.on("In a topic", [Step::call("reminder_set", json!({"text": "Tide", "in_seconds": 60})), "Set.".into()]);
    bot.send(FRIEND, GROUP, thread("In a topic", true)).await;
    assert!(!bot.model.last_request().text().contains("Anchors"));
    bot.pass(Duration::seconds(62)).await;
    let topics: Vec<_> = bot.telegram.sent(GROUP).iter().map(|message| message.topic).collect();
    assert_eq!(topics, [None, None, Some(9), Some(9)]);
}

#[tokio::test]
async fn access_history_notes_and_reminders_follow_a_migration() {
    let bot = Bot::start().await;
    bot.model.notes(&["This reminder is due now"]);
    bot.tool_in(FRIEND, GROUP, "memory_remember", json!({"kind": "fact", "text": "The club meets on Fridays"})).await;
    bot.tool_in(FRIEND, GROUP, "reminder_set", json!({"text": "Pay the mooring", "in_seconds": 600})).await;
    bot.send(FRIEND, GROUP, json!({"migrate_to_chat_id": SUPERGROUP})).await;
    bot.send(FRIEND, SUPERGROUP, json!({"migrate_from_chat_id": GROUP})).await;

    bot.chat_in(FRIEND, SUPERGROUP, "Still here?").await;
    assert!(bot.model.last_request().text().contains("Errand 0"));
    assert_eq!(bot.read("memories/notes/groups/-100900.md").matches("- The club meets on Fridays").count(), 1);
    bot.pass(Duration::minutes(11)).await;
    assert_eq!(bot.count(SUPERGROUP, "Pay the mooring"), 1);
    bot.say("/undo 1").await;
    assert!(!bot.read("memories/notes/groups/-100900.md").contains("Fridays"));
    bot.telegram.also_sent(GROUP, &["Saved"]);
}

#[tokio::test]
async fn deny_as_a_reply_shuts_out_that_person_and_not_the_group() {
    let bot = Bot::start().await;
    let spam = bot.telegram.say_with(STRANGER, GROUP, json!({"text": "Buy coins"}));
    bot.settle().await;
    let said = bot.send(OWNER, GROUP, json!({"text": "/deny", "reply_to_message": spam})).await;
    assert_eq!(said, format!("Person {STRANGER} ({STRANGER}) is shut out."));
    assert_eq!(bot.say_in(STRANGER, GROUP, "Hello").await, "");
    bot.chat_in(FRIEND, GROUP, "Hello").await;
}

#[tokio::test]
async fn a_reply_that_meets_a_migration_arrives_once_in_the_new_chat() {
    let bot = Bot::start().await;
    bot.model.notes(&["Hello"]);
    bot.telegram.fail_next("sendMessage", [Fault::Migrated(SUPERGROUP)]);
    bot.say_in(FRIEND, GROUP, "Hello").await;
    assert_eq!((bot.count(GROUP, ""), bot.count(SUPERGROUP, "Noted.")), (0, 1));
}

#[tokio::test]
async fn a_supergroups_old_id_lets_it_in_and_shuts_it_out() {
    let bot = Bot::start().await;
    bot.model.notes(&["And now?"]);
    bot.send(FRIEND, GROUP, json!({"migrate_to_chat_id": SUPERGROUP})).await;
    let bot = bot.set("EXAMEN_ALLOWED_CHATS", "").run().await;
    assert_eq!(bot.say_in(FRIEND, SUPERGROUP, "Still here?").await, "");
    for (command, answer) in [("/allow", "Noted."), ("/deny", "")] {
        bot.say(&format!("{command} {GROUP}")).await;
        assert_eq!(bot.say_in(FRIEND, SUPERGROUP, "And now?").await, answer);
    }
}

#[tokio::test]
async fn in_a_small_window_the_oldest_talk_gives_way_to_the_question() {
    let bot = Bot::new().await.set("EXAMEN_CONTEXT_TOKENS", 4096).run().await;
    bot.model.notes(&["Who is right?"]);
    for nth in 1..=30 {
        bot.telegram.say_with(FRIEND, GROUP, json!({"text": format!("Point {nth}. {}", "And so on. ".repeat(50))}));
    }
    bot.say_in(FRIEND, GROUP, "Who is right?").await;
    let asked = bot.model.last_request().asked();
    assert_eq!(["Point 1.", "Point 30.", "Who is right?"].map(|it| asked.contains(it)), [false, true, true]);
}

#[tokio::test]
async fn a_retry_hears_what_the_first_try_heard() {
    let bot = Bot::start().await;
    bot.model.notes(&["When?", "Where?"]);
    for (talk, question) in [("We sail at six", "When?"), ("From the north pier", "Where?")] {
        bot.send(STRANGER, GROUP, json!({"text": talk})).await;
        bot.say_in(FRIEND, GROUP, question).await;
    }
    assert_eq!(bot.say_in(FRIEND, GROUP, "/retry").await, "Noted.");
    let request = bot.model.last_request().text();
    assert_eq!(["at six", "north pier"].map(|it| request.matches(it).count()), [1, 1]);
}
