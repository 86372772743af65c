//! Who is answered, who may command, and how much a guest may ask.

use chrono::Duration;

use crate::support::bot::{Bot, FRIEND, GROUP, OWNER, STRANGER};

#[tokio::test]
async fn a_stranger_learns_only_their_id_until_they_are_allowed() {
    let bot = Bot::start().await;
    assert_eq!(bot.say_in(STRANGER, STRANGER, "Hello").await, "");
    assert!(bot.say_in(STRANGER, STRANGER, "/start").await.contains("3003"));
    assert!(bot.model.requests().is_empty() && bot.column::<i64>("SELECT id FROM messages WHERE user_id").is_empty());

    bot.say("/allow 3003").await;
    assert_eq!(bot.say_in(STRANGER, STRANGER, "Hello").await, "Noted.");
    bot.say("/deny 3003").await;
    assert_eq!(bot.say_in(STRANGER, GROUP, "Hello").await, "");
    assert!(bot.say("/deny 1001").await.contains("That is you"));
}

#[tokio::test]
async fn the_policy_is_the_owners_to_set_and_outlives_a_restart() {
    let mut bot = Bot::start().await;
    for (user, chat) in [(FRIEND, FRIEND), (FRIEND, GROUP), (OWNER, GROUP)] {
        assert!(bot.say_in(user, chat, "/policy open").await.starts_with("Only my owner"));
    }
    bot.say("/policy owner_only").await;
    bot.restart().await;
    assert_eq!(bot.say_in(FRIEND, FRIEND, "Hello").await, "");
    bot.say("/policy open").await;
    assert_eq!(bot.say_in(STRANGER, STRANGER, "Hello").await, "Noted.");
}

#[tokio::test]
async fn without_the_code_no_one_becomes_the_owner() {
    let bot = Bot::new().await.set("EXAMEN_OWNER_ID", "").set("EXAMEN_ACCESS", "open").run().await;
    for text in ["/start", "/start 0123456789abcdef01234567", "Hello", "/policy"] {
        bot.say_in(STRANGER, STRANGER, text).await;
    }
    assert_eq!((bot.count(STRANGER, ""), bot.count(STRANGER, "is private")), (2, 2));
}

#[tokio::test]
async fn what_is_said_during_a_pause_is_answered_after_it() {
    let bot = Bot::start().await;
    bot.say("/pause").await;
    bot.telegram.say(FRIEND, "Anyone there?");
    bot.telegram.say(OWNER, "I am");
    bot.see("Noted.").await;
    assert_eq!(bot.count(FRIEND, ""), 0);
    bot.say("/resume").await;
    assert_eq!(bot.count(FRIEND, "Noted."), 1);
}

#[tokio::test]
async fn a_guest_over_the_rate_waits_and_loses_nothing() {
    let bot = Bot::new().await.yaml("limits:\n  guest_messages_per_minute: 1\n").run().await;
    bot.say_in(FRIEND, FRIEND, "First").await;
    bot.telegram.say(FRIEND, "Second");
    bot.telegram.see(FRIEND, "a lot at once").await;
    bot.hurry(Duration::seconds(62)).await;
    assert_eq!(bot.count(FRIEND, "Noted."), 2);
}

#[tokio::test]
async fn a_guests_tokens_run_out_until_tomorrow_and_the_owners_do_not() {
    let bot = Bot::new().await.yaml("limits:\n  guest_daily_tokens: 1\n").run().await;
    bot.say_in(FRIEND, FRIEND, "First").await;
    assert!(bot.say_in(FRIEND, FRIEND, "Second").await.contains("today's limit"));
    assert_eq!((bot.say("First").await, bot.say("Second").await), ("Noted.".into(), "Noted.".into()));
    bot.pass(Duration::hours(15)).await;
    assert_eq!(bot.say_in(FRIEND, FRIEND, "Third").await, "Noted.");
}
