//! Scheduled tasks, and what can be done with a reminder that is due.

use chrono::Duration;
use serde_json::json;

use crate::support::{bot::*, learning::*, model::*};

fn finish(note: &str, message: &str) -> Step {
    Step::call("task_finish", json!({"note": note, "message": message}))
}

const WATCH: &str = "Look for frost; write only if there is some";

#[tokio::test]
async fn a_task_sees_only_its_note_and_sends_only_its_news() {
    let bot = Bot::start().await;
    bot.write(PROJECT, "- Answer in Dutch.\n");
    bot.tool("reminder_set", json!({"text": WATCH, "every": "1 hour", "in_seconds": 60, "task": true})).await;
    bot.model.on(
        WATCH,
        [Step::with(|it| {
            if it.text().contains("Mild, 9") { finish("Frost", "Cover the beans") } else { finish("Mild, 9", "") }
        })],
    );
    assert_eq!(bot.pass(Duration::minutes(2)).await, "");
    let request = bot.model.last_request();
    lacks(&request.text(), "Errand");
    has(&request.system(), "Answer in Dutch.");
    assert!(
        !request.tool_names().iter().any(|name| ["reminder_set", "telegram_send_message"].contains(&name.as_str()))
    );
    assert_eq!(bot.pass(Duration::hours(1)).await, "Cover the beans");

    bot.chat("Which beans?").await;
    let talk = bot.model.last_request().text();
    assert_eq!((talk.matches("Cover the beans").count(), talk.matches("Mild").count()), (1, 0));
    has(&bot.tap(&bot.see("Cover the beans").await, "⏹").await, "Cancelled");
    assert_eq!(bot.pass(Duration::hours(1)).await, "");
}

#[tokio::test]
async fn the_talk_goes_on_while_a_task_runs_and_a_restart_resumes_it() {
    let mut bot = Bot::start().await;
    bot.tool("reminder_set", json!({"text": WATCH, "in_seconds": 60, "task": true})).await;
    let (slow, gate) = finish("Done", "No frost tonight").held();
    bot.model.on(WATCH, [Step::call("todo_create", json!({"title": "Buy fleece"})), slow]);
    bot.clock.advance(Duration::minutes(2));
    gate.reached().await;
    bot.model.on("Still there?", ["Yes."]);
    bot.telegram.say(OWNER, "Still there?");
    bot.see("Yes.").await;
    bot.stop().await;
    gate.release();
    bot.restart().await;
    bot.settle().await;
    assert_eq!(bot.count(OWNER, "No frost tonight"), 1);
    assert_eq!(bot.column::<i64>("SELECT count(*) FROM tool_calls WHERE tool_name = 'todo_create'"), [1]);
}

#[tokio::test]
async fn a_task_that_only_talks_is_reminded_once_and_its_words_are_not_lost() {
    for (second, sent) in [(finish("Mild", ""), ""), ("As I said.".into(), "It is mild.")] {
        let bot = Bot::start().await;
        bot.tool("reminder_set", json!({"text": WATCH, "in_seconds": 60, "task": true})).await;
        bot.model.on(WATCH, ["It is mild."]);
        bot.model.on("Now call task_finish", [second]);
        assert_eq!(bot.pass(Duration::minutes(2)).await, sent);
    }
}

#[tokio::test]
async fn a_task_that_keeps_failing_tells_the_owner_once_and_pauses() {
    let bot = Bot::start().await;
    bot.tool_in(OWNER, GROUP, "reminder_set", json!({"text": WATCH, "cron": "0 * * * *", "task": true})).await;
    bot.model.on(WATCH, [Step::error(401, "invalid key")]);
    let mut told = Vec::new();
    for _ in 0..5 {
        told.push(bot.pass(Duration::hours(1)).await.contains("I paused the task"));
    }
    assert_eq!(told, [false, false, true, false, false]);
    has(&bot.say_in(FRIEND, GROUP, "/reminders").await, "paused");

    bot.tap(&bot.see("I paused").await, "▶️").await;
    bot.model.on(WATCH, [finish("Cold", "Frost tonight")]);
    assert_eq!(bot.after(GROUP, || bot.clock.advance(Duration::hours(1))).await, "Frost tonight");
    assert_eq!(bot.column::<i64>("SELECT user_id FROM usage WHERE user_id < 0"), [GROUP], "it is paid like a guest");
}

#[tokio::test]
async fn a_reminder_repeats_every_fortnight_until_its_end() {
    let bot = Bot::start().await;
    bot.model.notes(&["This reminder is due now"]);
    bot.model.adds_nothing_in(&["self-reflection"]);
    bot.tool("reminder_set", json!({"text": "Glass", "at": "11:00", "every": "2 weeks", "until": "2026-03-22"})).await;
    has(&bot.say("/reminders").await, "every 2 weeks at 11:00, until Sun 22 Mar; next today 11:00");
    let mut came = Vec::new();
    for hours in [2, 168, 168, 336] {
        came.push(bot.pass(Duration::hours(hours)).await.contains("Glass"));
    }
    assert_eq!(came, [true, false, true, false]);
    has(&bot.say("/reminders").await, "No reminders");
}

#[tokio::test]
async fn schedules_are_listed_in_words() {
    let bot = Bot::start().await;
    for (cron, words) in [
        ("15 7 * * 1-5", "every Mon–Fri at 07:15; next tomorrow 07:15"),
        ("0 9,18 * * sat,0", "every Sat, Sun at 09:00, 18:00"),
        ("*/20 * * * *", "every 20 minutes"),
        ("0 12 1 * *", "on day 1 of each month at 12:00"),
        ("30 8 24 12 *", "every year on 24 Dec at 08:30; next 24 Dec 2026 08:30"),
        ("0 9-17/4 * * 6,0", "every Sat, Sun at 09:00, 13:00, 17:00"),
        ("*/45 * * * *", "every hour at :00, :45"),
    ] {
        bot.tool("reminder_set", json!({"text": "Up", "cron": cron})).await;
        let list = bot.say("/reminders").await;
        assert!(list.contains(words) && !list.contains('*'), "{list}");
    }
}

#[tokio::test]
async fn a_reminder_is_put_off_once_however_often_it_is_tapped() {
    let bot = Bot::start().await;
    bot.model.notes(&["This reminder is due now"]);
    bot.tool("reminder_set", json!({"text": "Ring the vet", "in_seconds": 60})).await;
    bot.pass(Duration::seconds(62)).await;
    let due = bot.see("Ring the vet").await;
    assert_eq!(bot.tap(&due, "💤").await, "💤 Again today 10:16.");
    assert_eq!(bot.tap(&due, "💤 1 hour").await, "💤 Again today 11:01.");
    assert_eq!(bot.pass(Duration::minutes(30)).await, "");
    has(&bot.pass(Duration::minutes(31)).await, "Ring the vet");
    assert_eq!(bot.tap(&bot.see("Ring the vet").await, "✅").await, "");
    assert_eq!(bot.see("✅ Done").await.buttons, []);
}

#[tokio::test]
async fn repeats_come_back_when_a_clock_that_ran_ahead_is_set_right() {
    let bot = Bot::start().await;
    bot.model.notes(&["This reminder is due now"]);
    bot.model.adds_nothing_in(&["self-reflection"]);
    bot.tool("reminder_set", json!({"text": "Pill", "cron": "0 12 * * *"})).await;
    bot.tool("reminder_set", json!({"text": "Drops", "at": "12:00", "every": "day", "until": "2026-03-09"})).await;
    bot.after(OWNER, || bot.clock.jump_wall_clock(Duration::days(30))).await;
    bot.clock.jump_wall_clock(Duration::days(-30));
    bot.clock.advance(Duration::minutes(6));
    let late = || bot.column::<String>("SELECT text FROM reminders WHERE state != 'active' OR due_at > '2026-03-04'");
    bot.telegram.wait_for("the schedule", |_| late().is_empty().then_some(())).await;
    let due = bot.pass(Duration::hours(2)).await;
    assert!(due.contains("Pill") && due.contains("Drops"), "{due}");
}

#[tokio::test]
async fn a_watch_that_cannot_reach_its_page_is_tried_again_the_same_day_and_then_paused() {
    let bot = Bot::start().await;
    bot.tool("reminder_set", json!({"text": WATCH, "every": "month", "in_seconds": 60, "task": true})).await;
    bot.model.on(WATCH, [Step::call("file_read", json!({"name": "forecast"})), finish("It failed", "")]);
    assert_eq!(bot.pass(Duration::minutes(2)).await + &bot.pass(Duration::minutes(16)).await, "");
    has(&bot.pass(Duration::minutes(121)).await, "because it failed: this chat has no kept files");
}

#[tokio::test]
async fn a_guests_failing_task_is_no_message_to_the_owner_and_a_spent_budget_only_puts_a_task_off() {
    let bot = Bot::start().await;
    bot.tool_in(FRIEND, FRIEND, "reminder_set", json!({"text": WATCH, "in_seconds": 60, "task": true})).await;
    bot.model.on(WATCH, [Step::error(401, "invalid key")]);
    for _ in 0..3 {
        assert_eq!(bot.pass(Duration::minutes(121)).await, "");
    }
    lacks(&bot.telegram.see(FRIEND, "I paused").await.text, "key");

    let bot = Bot::new().await.yaml("limits: {all_guests_daily_tokens: 100}").run().await;
    bot.model.adds_nothing_in(&["self-reflection"]);
    bot.chat_in(FRIEND, GROUP, "Hello").await;
    bot.tool_in(OWNER, GROUP, "reminder_set", json!({"text": WATCH, "in_seconds": 60, "task": true})).await;
    bot.model.on(WATCH, [finish("Cold", "Frost tonight")]);
    for _ in 0..4 {
        assert_eq!(bot.pass(Duration::hours(3)).await, "");
    }
    assert_eq!(bot.after(GROUP, || bot.clock.advance(Duration::hours(3))).await, "Frost tonight");
}

#[tokio::test]
async fn a_task_at_its_limit_still_leaves_its_note_and_numbers_lose_no_news() {
    let bot = Bot::new().await.yaml("limits: {turn_steps: 3}").run().await;
    bot.tool("reminder_set", json!({"text": WATCH, "every": "day", "in_seconds": 60, "task": true})).await;
    bot.model.on(WATCH, vec![Step::call("todo_list", json!({})); 3]);
    bot.model.on("Now call task_finish", [Step::call("task_finish", json!({"note": 79.5, "message": "It fell"}))]);
    assert_eq!(bot.pass(Duration::minutes(2)).await, "It fell");
    assert_eq!(bot.model.last_request().tool_names(), ["task_finish"]);
    assert_eq!(bot.column::<String>("SELECT note FROM reminders WHERE note NOTNULL"), ["79.5"]);
}

#[tokio::test]
async fn stop_ends_a_running_task() {
    let bot = Bot::start().await;
    bot.tool("reminder_set", json!({"text": WATCH, "in_seconds": 60, "task": true})).await;
    let (slow, gate) = finish("Done", "No frost tonight").held();
    bot.model.on(WATCH, [slow]);
    bot.clock.advance(Duration::minutes(2));
    gate.reached().await;
    assert_eq!(bot.say("/stop").await, "Stopped.");
}

#[tokio::test]
async fn a_move_skips_no_day_and_doubles_none() {
    for (from, to, next) in [("Asia/Tokyo", "Los Angeles", "today 19:30"), ("UTC", "UTC-2", "tomorrow 10:30")] {
        let bot = Bot::new().await.set("EXAMEN_TIMEZONE", from).run().await;
        bot.model.notes(&["This reminder is due now"]);
        let cron = if from == "UTC" { "30 10 * * *" } else { "30 19 * * *" };
        bot.tool("reminder_set", json!({"text": "Pill", "cron": cron})).await;
        has(&bot.pass(Duration::minutes(31)).await, "Pill");
        bot.say(&format!("/timezone {to}")).await;
        has(&bot.say("/reminders").await, next);
    }
}

#[tokio::test]
async fn a_long_list_of_reminders_comes_in_pages() {
    let bot = Bot::start().await;
    for nth in 1..=21 {
        bot.tool("reminder_set", json!({"text": format!("Call {nth}"), "in_seconds": 9000})).await;
    }
    lacks(&bot.say("/reminders").await, "Call 21");
    has(&bot.tap(&bot.see("Call 20").await, "More").await, "Call 21");
}
