//! Telegram and the model misbehave, and each message is still answered once.

use chrono::Duration;
use serde_json::json;

use crate::support::{
    bot::{Bot, FRIEND, OWNER, WIRES},
    model::{FakeModel, MODEL_NAME, Step},
    telegram::Fault,
};

#[tokio::test]
async fn a_message_sent_while_down_and_delivered_twice_is_answered_once() {
    let mut bot = Bot::new().await;
    bot.model.notes(&["Hi"]);
    let (chat, from) = (json!({"id": OWNER, "type": "private"}), json!({"id": OWNER, "first_name": "Ada"}));
    let update =
        bot.telegram.push("message", json!({"message_id": 900, "date": 1, "chat": chat, "from": from, "text": "Hi"}));
    bot.restart().await;
    bot.settle().await;
    bot.restart().await;
    bot.telegram.redeliver(update);
    bot.say("/help").await;
    assert_eq!(bot.count(OWNER, "Noted."), 1);
}

#[tokio::test]
async fn a_resumed_turn_repeats_no_tool() {
    for wire in WIRES {
        let mut bot = Bot::new().await.wire(wire).run().await;
        let (slow, gate) = Step::text("Done.").held();
        bot.model.on("Work", [Step::call("telegram_send_message", json!({"text": "On it"})), slow]);
        bot.telegram.say(OWNER, "Work");
        gate.reached().await;
        bot.restart().await;
        gate.release();
        bot.settle().await;
        assert_eq!((bot.count(OWNER, "On it"), bot.count(OWNER, "Done.")), (1, 1));
    }
}

#[tokio::test]
async fn lower_update_ids_are_heard_and_so_are_the_same_ids_of_another_bot() {
    let mut bot = Bot::start().await;
    bot.model.finds_nothing(&["correction"]);
    bot.chat("Hello").await;
    bot.telegram.number_updates_from(5000);
    bot.chat("Hello again").await;
    bot.telegram.number_updates_from(7);
    bot.restart().await;
    bot.chat("Still there?").await;

    bot.stop().await;
    bot.telegram.become_another_bot();
    bot.restart().await;
    bot.chat("New token").await;
}

#[tokio::test]
async fn the_model_is_told_when_a_message_that_waited_at_telegram_was_sent() {
    let bot = Bot::new().await.at("2026-03-02T07:00:00Z").run().await;
    bot.model.notes(&["Remind me tomorrow"]);
    for (sent, told) in [("2026-03-02T06:59:30Z", false), ("2026-03-01T23:00:00Z", true)] {
        let date = sent.parse::<chrono::DateTime<chrono::Utc>>().unwrap().timestamp();
        bot.send(OWNER, OWNER, json!({"text": "Remind me tomorrow", "date": date})).await;
        assert_eq!(bot.model.last_request().text().contains("<sent_at>Sun 2026-03-01 23:00 UTC"), told);
    }
}

#[tokio::test]
async fn a_dropped_connection_costs_at_most_one_resend_and_an_outage_nothing() {
    let bot = Bot::start().await;
    bot.model.notes(&["Hello"]);
    for (faults, copies) in [(vec![Fault::DropAfterTaking; 5], 2), (vec![Fault::Error(502, "Bad Gateway"); 5], 3)] {
        bot.telegram.fail_next("sendMessage", faults);
        bot.telegram.say(OWNER, "Hello");
        bot.hurry(Duration::seconds(10)).await;
        assert_eq!(bot.count(OWNER, "Noted."), copies);
    }
}

#[tokio::test]
async fn a_rate_limit_resumes_at_its_part_while_other_chats_go_on() {
    let bot = Bot::start().await;
    bot.model.notes(&["Hello"]);
    let mut parts = 0;
    bot.telegram.fault(move |method, params| {
        let counts = method == "sendMessage" && params["chat_id"] == OWNER;
        parts += usize::from(counts);
        (counts && parts == 2).then_some(Fault::RetryAfter(600))
    });
    bot.model.on("Tell all", [["a", "b", "c"].map(|letter| letter.repeat(3000)).join("\n\n")]);
    bot.telegram.say(OWNER, "Tell all");
    bot.telegram.wait_for_calls("sendMessage", 2).await;
    bot.telegram.say(FRIEND, "Hello");
    bot.telegram.see(FRIEND, "Noted.").await;
    assert_eq!(bot.count(OWNER, ""), 1);
    bot.hurry(Duration::minutes(10)).await;
    assert_eq!(String::from_iter(bot.telegram.sent(OWNER).iter().filter_map(|it| it.text.chars().next())), "abc");
}

#[tokio::test]
async fn a_blocked_message_is_given_up_and_the_next_goes_out() {
    let bot = Bot::start().await;
    bot.model.notes(&["One", "Two"]);
    bot.telegram.fail_next("sendMessage", [Fault::Error(403, "Forbidden: bot was blocked by the user")]);
    assert_eq!((bot.say("One").await, bot.say("Two").await), (String::new(), "Noted.".into()));
}

#[tokio::test]
async fn the_daemon_polls_on_through_conflicts_and_a_hang() {
    let bot = Bot::new().await;
    bot.model.notes(&["Hello"]);
    let conflicts = vec![Fault::Error(409, "Conflict: terminated by other getUpdates"); 20];
    bot.telegram.fail_next("getUpdates", conflicts.into_iter().chain([Fault::Hang]));
    let bot = bot.run().await;
    assert_eq!(bot.cli(&["health"]).await.status, 1);
    bot.telegram.say(OWNER, "Hello");
    bot.hurry(Duration::seconds(10)).await;
    assert_eq!(bot.count(OWNER, "Noted."), 1);
    // The pulse is written in the background.
    let written = async {
        while !bot.path("data/last_poll").exists() {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(30), written).await.unwrap();
    assert_eq!(bot.cli(&["health"]).await.status, 0);

    let pulse = std::fs::File::options().write(true).open(bot.path("data/last_poll")).unwrap();
    pulse.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(300)).unwrap();
    assert_eq!(bot.cli(&["health"]).await.status, 1);
}

#[tokio::test]
async fn a_reaction_that_the_server_never_takes_holds_up_no_reply() {
    let bot = Bot::start().await;
    bot.telegram.fault(|method, _| (method == "setMessageReaction").then_some(Fault::Error(404, "Not Found")));
    bot.model.on("Good news", [Step::call("telegram_add_reaction", json!({"emoji": "👍"})), "Well done.".into()]);
    bot.telegram.say(OWNER, "Good news");
    bot.hurry(Duration::seconds(10)).await;
    assert!(bot.telegram.calls("setMessageReaction").len() > 1);
    assert_eq!(bot.count(OWNER, "Well done."), 1);
}

#[tokio::test]
async fn a_turn_and_a_day_stop_at_their_tokens_and_blank_replies_count() {
    let bot = Bot::new().await.yaml("limits: {turn_tokens: 1000}").run().await;
    bot.model.adds_nothing_in(&["self-reflection"]);
    bot.model.finds_nothing(&["correction"]);
    assert!(bot.turn("Go", vec![Step::call("reminder_list", json!({})); 20]).await.contains("round in circles"));
    assert_eq!(bot.model.requests().len(), 11, "each call costs 110 tokens, and the last has no tools");

    let bot = Bot::new().await.yaml("limits: {daily_tokens: 1000}").run().await;
    bot.model.adds_nothing_in(&["self-reflection"]);
    bot.model.finds_nothing(&["correction"]);
    for _ in 0..4 {
        bot.turn("Speak", [" "]).await;
    }
    bot.model.take_requests();
    assert!(bot.say("Hello").await.contains("limits.daily_tokens"));
    assert!(bot.model.requests().is_empty());
    bot.pass(Duration::days(1)).await;
    bot.chat("Hello").await;
}

#[tokio::test]
async fn a_fallback_with_a_smaller_window_gets_the_latest_turns() {
    let spare = FakeModel::start().await;
    let bot = Bot::new().await.set("EXAMEN_FALLBACK_MODEL", MODEL_NAME).set("EXAMEN_FALLBACK_BASE_URL", spare.url());
    spare.notes(&["And now?"]);
    let bot = bot.set("EXAMEN_FALLBACK_CONTEXT_TOKENS", 8192).run().await;
    for word in ["first ", "second ", "third ", "fourth ", "fifth "] {
        bot.chat(word.repeat(1000).trim()).await;
    }
    bot.turn("And now?", [Step::error(401, "invalid key")]).await;
    let heard = spare.last_request().text();
    assert!(heard.contains("fifth fifth") && !heard.contains("first first"));
}

#[tokio::test]
async fn a_blank_reply_is_never_speech() {
    for wire in WIRES {
        let bot = Bot::new().await.wire(wire).run().await;
        assert!(bot.turn("Speak", [" \n"]).await.contains("couldn't answer"));
        assert!(bot.column::<i64>("SELECT id FROM messages WHERE origin = 'reply'").is_empty());
        bot.chat("Hello").await;
    }
}

#[tokio::test]
async fn a_context_that_is_too_long_is_tried_once_with_less_history() {
    let bot = Bot::start().await;
    bot.model.otherwise("Noted.");
    bot.say(&"calm sea, ".repeat(300)).await;
    let refusal = Step::error(400, "This model's maximum context length is 900 tokens");
    assert_eq!(bot.turn("And now?", [Step::attempts([refusal, "Shorter.".into()])]).await, "Shorter.");
    assert!(!bot.model.last_request().text().contains("calm sea"));
}

#[tokio::test]
async fn the_owner_hears_once_why_guests_get_no_answer_or_the_fallbacks() {
    let spare = FakeModel::start().await;
    spare.notes(&["Hello"]);
    for (fallback, answer) in [(false, "Sorry"), (true, "Noted.")] {
        let mut bot = Bot::new().await;
        if fallback {
            bot = bot.set("EXAMEN_FALLBACK_MODEL", MODEL_NAME).set("EXAMEN_FALLBACK_BASE_URL", spare.url());
        }
        bot.restart().await;
        bot.model.otherwise(Step::error(401, "invalid key"));
        for _ in 0..2 {
            assert!(bot.say_in(FRIEND, FRIEND, "Hello").await.starts_with(answer));
        }
        assert_eq!((bot.count(OWNER, "EXAMEN_API_KEY"), bot.count(FRIEND, "EXAMEN_API_KEY")), (1, 0));
    }
}

#[tokio::test]
async fn the_one_resend_waits_until_telegram_answers_again() {
    for fault in [Fault::Drop, Fault::Page(504), Fault::Page(403)] {
        let bot = Bot::start().await;
        bot.model.notes(&["Hello"]);
        let mut outage = std::iter::repeat_n(fault, 6);
        bot.telegram.fault(move |method, _| ["sendMessage", "getMe"].contains(&method).then(|| outage.next())?);
        bot.telegram.say(OWNER, "Hello");
        bot.hurry(Duration::seconds(10)).await;
        assert_eq!((bot.count(OWNER, "Noted."), bot.telegram.calls("sendMessage").len()), (1, 2));
    }
}

#[tokio::test]
async fn a_decision_that_was_cut_off_is_finished_when_its_update_comes_again() {
    let bot = Bot::start().await;
    bot.tool("memory_remember", json!({"kind": "fact", "text": "The boat is called Petrel"})).await;
    let (chat, from) = (json!({"id": OWNER, "type": "private"}), json!({"id": OWNER, "first_name": "Ada"}));
    let undo = json!({"message_id": 900, "date": 1, "chat": chat, "from": from, "text": "/undo 1"});
    let database = rusqlite::Connection::open(bot.path("data/examen.db")).unwrap();
    database
        .execute_batch("CREATE TRIGGER outage BEFORE UPDATE ON decisions BEGIN SELECT raise(FAIL, 'full'); END")
        .unwrap();
    let polls = bot.telegram.calls("getUpdates").len();
    bot.telegram.push("message", undo);
    while bot.column::<i64>("SELECT id FROM decisions").len() < 2 || bot.telegram.calls("getUpdates").len() == polls {
        bot.clock.advance(Duration::seconds(10));
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    database.execute_batch("DROP TRIGGER outage").unwrap();
    bot.hurry(Duration::seconds(10)).await;
    assert_eq!(bot.column::<String>("SELECT state FROM decisions ORDER BY id"), ["undone", "done"]);
    bot.telegram.also_sent(OWNER, &["Saved", "Undone"]);
}

#[tokio::test]
async fn a_wait_is_neither_cut_short_nor_drawn_out_when_the_date_is_set() {
    let bot = Bot::start().await;
    bot.telegram.fail_next("sendMessage", [Fault::RetryAfter(600)]);
    bot.model.on("Hello", ["Good morning."]);
    bot.telegram.say(OWNER, "Hello");
    bot.telegram.wait_for_calls("sendMessage", 1).await;
    for hours in [1, 1, -26] {
        bot.clock.jump_wall_clock(Duration::hours(hours));
        bot.model.on("Anyone there?", ["Yes."]);
        let before = bot.telegram.last_id();
        bot.telegram.say(FRIEND, "Anyone there?");
        bot.telegram.wait_for("an answer", |fake| fake.sent_after(FRIEND, before).pop()).await;
        assert_eq!(bot.count(OWNER, ""), 0);
    }
    assert_eq!(bot.pass(Duration::minutes(10)).await, "Good morning.");
}
