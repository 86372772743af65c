//! What an owner does from day to day without a shell.

use serde_json::json;

use crate::support::{bot::*, learning::*, model::*};

fn remember(text: &str) -> Step {
    Step::call("memory_remember", json!({"kind": "fact", "text": text}))
}

#[tokio::test]
async fn a_chosen_model_outlasts_a_restart_until_the_setting_is_changed() {
    let mut bot = Bot::start().await;
    bot.model.page("/v1/models", json!({"data": [{"id": MODEL_NAME}, {"id": "other-large"}, {"id": "other-small"}]}));
    bot.model.on("Say OK.", ["OK"]);
    let used = async |bot: &Bot| {
        bot.chat("Which?").await;
        bot.model.last_request().body["model"].as_str().unwrap().to_owned()
    };
    has(&bot.say_in(FRIEND, FRIEND, "/model large").await, "Only my owner");
    has(&bot.say("/model missing").await, "no model “missing”");
    has(&bot.say("/model other").await, "Which one?");
    assert_eq!(bot.tap(&bot.see("Which one?").await, "other-small").await, "✅ Now using other-small.");
    bot.restart().await;
    bot.say("/reload").await;
    assert_eq!(used(&bot).await, "other-small");

    bot.model.on("Say OK.", [Step::error(401, "invalid key")]);
    has(&bot.say("/model large").await, "didn't work");
    assert_eq!(used(&bot).await, "other-small");
    for name in ["other-large", MODEL_NAME] {
        bot = bot.set("EXAMEN_MODEL", name).run().await;
        assert_eq!(used(&bot).await, name);
    }
}

#[tokio::test]
async fn a_new_model_can_be_tried_on_the_lessons() {
    let bot = Pupil::start().await;
    bot.learn("rule", METRIC).await;
    bot.model.page("/v1/models", json!({"data": [{"id": "other"}]}));
    bot.model.on("Say OK.", ["OK"]);
    has(&bot.say("/model other").await, "keeps your 1 lesson?");
    has(&bot.tap(&bot.see("Now using").await, "🧪").await, "other keeps 1 of 1 lesson.");
}

#[tokio::test]
async fn abroad_the_owners_repeats_keep_their_clock_time_and_single_moments_stay() {
    let mut bot = Bot::start().await;
    bot.tool("reminder_set", json!({"text": "Briefing", "cron": "30 7 * * *"})).await;
    bot.tool("reminder_set", json!({"text": "Glass", "at": "2026-03-04 08:00", "every": "2 weeks"})).await;
    bot.tool("reminder_set", json!({"text": "Call", "at": "2026-03-05 12:00"})).await;
    bot.tool_in(FRIEND, FRIEND, "reminder_set", json!({"text": "Theirs", "cron": "0 8 * * *"})).await;
    let steps = [Step::call("timezone_set", json!({"zone": "Tokyo"})), "Welcome.".into()];
    assert_eq!(bot.turn("I'm in Tokyo", steps).await, "🕰 Time zone: Asia/Tokyo\nWelcome.");
    bot.restart().await;
    let list = bot.say("/reminders").await;
    for words in
        ["every day at 07:30; next tomorrow 07:30", "every 2 weeks at 08:00; next Wed 4 Mar 08:00", "Thu 5 Mar 21:00"]
    {
        has(&list, words);
    }
    has(&bot.say_in(FRIEND, FRIEND, "/reminders").await, "every day at 08:00 (UTC)");
    has(&bot.say("/status").await, "03:00 (Asia/Tokyo)");

    has(&bot.tap(&bot.see("Time zone: Asia").await, "↩️").await, "now UTC");
    has(&bot.say("/timezone Narnia").await, "don't know that zone");
    has(&bot.say("/timezone new york").await, "America/New_York, where it is 05:00");
}

#[tokio::test]
async fn usage_shows_tokens_and_money_where_it_is_known() {
    let bot = Bot::new().await.yaml("prices: {scripted: {input: 10, cached: 1, output: 50}}").run().await;
    let usage =
        json!({"prompt_tokens": 30_000, "completion_tokens": 2000, "prompt_tokens_details": {"cached_tokens": 20_000}});
    let answer = |usage| {
        Step::json(200, json!({"choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}], "usage": usage}))
    };
    bot.turn("One", [answer(usage)]).await;
    has(&bot.say("/usage").await, "Today\nChat: 32.0k tokens · 20.0k cached · $0.22\nLearning: 0 tokens");

    let bot = Bot::start().await;
    bot.chat("One").await;
    has(&bot.say("/usage").await, "To see money for scripted");
    let bot = Bot::start().await;
    bot.turn("One", [answer(json!({"prompt_tokens": 90, "completion_tokens": 10, "cost": 0.0421}))]).await;
    has(&bot.say("/usage").await, "This month\nChat: 100 tokens · $0.042");
}

#[tokio::test]
async fn a_few_notes_are_in_view_dated_and_a_changed_fact_points_to_the_old_one() {
    let bot = Bot::start().await;
    let receipt = bot
        .turn(
            "Note these",
            ["My home address is 4 Alder Road.", "Out of milk."].map(remember).into_iter().chain(["Done.".into()]),
        )
        .await;
    assert_eq!(receipt, "📝 Saved: My home address is 4 Alder Road. · Out of milk.\nDone.");
    let moved =
        bot.tool("memory_remember", json!({"kind": "fact", "text": "My home address is 19 Quay Street."})).await;
    has(&moved, "\n- My home address is 4 Alder Road. (noted 2026-03-02)");
    lacks(&moved, "milk");
    has(&bot.tool("memory_remove", json!({"old_text": "Alder"})).await, "error: that is only part");
    bot.tool("memory_remove", json!({"old_text": "My home address is 4 Alder Road. (noted 2026-03-02)"})).await;
    bot.say("/new").await;
    bot.chat("Where do I live?").await;
    let prompt = bot.model.last_request().system();
    has(&prompt, "- My home address is 19 Quay Street. (noted 2026-03-02)");
    lacks(&prompt, "Alder");
    bot.chat_in(FRIEND, FRIEND, "Hello").await;
    lacks(&bot.model.last_request().text(), "Quay");
    bot.telegram.also_sent(OWNER, &["Saved", "Removed"]);
}

#[tokio::test]
async fn a_diary_leaves_the_main_notes_in_view_and_its_latest_day_wins_a_tie() {
    let bot = Bot::start().await;
    for day in chrono::NaiveDate::from_ymd_opt(2025, 1, 1).unwrap().iter_days().take(200) {
        bot.write(&format!("memories/notes/daily/{day}.md"), "- Gas meter read.\n");
    }
    bot.write(
        "memories/notes/memory.md",
        "---\ndescription: Plans with Lorcan\n---\n- Engaged to Lorcan.\n- Wanda’s lesson is on Tuesday.\n",
    );
    let found = bot.tool("memory_search", json!({"query": "gas meter"})).await;
    assert!(found.starts_with("- memories/notes/daily/2025-07-19.md"), "{found}");
    has(&bot.model.last_request().system(), "Engaged to Lorcan.");

    bot.tool(
        "memory_replace",
        json!({"old_text": "Wanda's lesson is on Tuesday.", "new_text": "Wanda's lesson is on Friday."}),
    )
    .await;
    bot.tool("memory_remove", json!({"old_text": "Engaged to Lorcan."})).await;
    let note = bot.read("memories/notes/memory.md");
    assert!(note.contains("Friday") && !note.contains("Tuesday") && !note.contains("Lorcan"), "{note}");
    bot.telegram.also_sent(OWNER, &["Saved", "Removed"]);
}

#[tokio::test]
async fn what_was_undone_stays_out_unless_it_is_asked_for_again() {
    let bot = Bot::start().await;
    bot.turn("I still owe him", [remember("Owes Bertil 400 euros."), "Done.".into()]).await;
    assert_eq!(bot.tap(&bot.see("Saved").await, "↩️").await, "↩️ Undone: no longer saved\n\nOwes Bertil 400 euros.");
    bot.model.on(&skill("wrap-up"), [remember("The owner owes Bertil 400 euros"), "Done".into()]);
    assert_eq!(bot.say("/done").await, "Nothing needed saving.");
    has(&bot.turn("Anyway", [remember("Owes Bertil 400 euros."), "So.".into()]).await, "Save to facts?");
    assert_eq!(bot.read(FACTS), "");
    has(
        &bot.turn("Do note that I owe Bertil 400 euros", [remember("Owes Bertil 400 euros."), "So.".into()]).await,
        "📝 Saved",
    );
}

#[tokio::test]
async fn memory_lists_entries_in_pages_and_a_tap_removes_one() {
    let bot = Bot::start().await;
    has(&bot.say("/memory").await, "nothing about you yet");
    bot.write(FACTS, String::from_iter((1..=20).map(|n| format!("- Fact {n}\n"))));
    bot.write("memories/notes/shopping.md", "milk\noat milk\n");
    has(&bot.say("/memory").await, "facts\n1 · Fact 1\n");
    has(&bot.tap(&bot.see("There is more").await, "More").await, "shopping\n21 · milk");
    let page = bot.see("21 · milk").await;
    assert_eq!(bot.tap(&page, "🗑 21").await, "🗑 Removed\n\nmilk");
    assert_eq!(
        (bot.tap(&page, "🗑 21").await, bot.read("memories/notes/shopping.md")),
        (String::new(), "oat milk\n".into())
    );
    bot.tap(&bot.see("Removed").await, "↩️").await;
    assert_eq!(bot.say("/memory MILK").await, "shopping\n1 · milk\n2 · oat milk");
}

#[tokio::test]
async fn a_summary_that_fails_loses_no_talk() {
    let bot = Bot::new().await.set("EXAMEN_CONTEXT_TOKENS", 16_000).run().await;
    let faithful =
        Step::with(|it| json!({"text": if it.text().contains("Ottokar") { "The hero is Ottokar." } else { "Talk." }}));
    let answers = Step::attempts([json!({"text": " "}).into(), "no JSON".into(), faithful]);
    bot.model.structured("summary", move |_| answers.clone());
    bot.chat("Call the hero Ottokar").await;
    for part in 0..18 {
        bot.chat(format!("Part {part}. {}", "The road went on past the fields. ".repeat(85)).trim()).await;
    }
    has(&bot.model.last_request().text(), "<summary>The hero is Ottokar.");
}

#[tokio::test]
async fn todos_are_listed_by_date_changed_and_closed() {
    let bot = Bot::start().await;
    bot.tool("todo_create", json!({"title": "Paint the shed"})).await;
    bot.tool("todo_create", json!({"title": "Renew the passport", "due": "2026-03-06"})).await;
    has(&bot.tool("todo_create", json!({"title": "paint the shed."})).await, "todo 1 already");
    assert_eq!(bot.tool("todo_list", json!({})).await, "2. Renew the passport (due 2026-03-06)\n1. Paint the shed");
    bot.tool("todo_update", json!({"id": 1, "due": "2026-03-01"})).await;
    assert_eq!(
        bot.say("/todos").await,
        "1 · Paint the shed · ⚠️ was due Sun 1 Mar\n2 · Renew the passport · due Fri 6 Mar"
    );
    bot.tool("todo_update", json!({"id": "2", "done": "true"})).await;
    lacks(&bot.say("/todos").await, "passport");
}

#[tokio::test]
async fn a_shared_list_is_read_and_changed_by_both_chats_and_no_other() {
    let (bot, path) = (Bot::start().await, "memories/notes/shopping.md");
    bot.write(path, "- lentils\n");
    bot.write(FACTS, "- The vault word is quokka\n");
    let read_in = async |chat| bot.tool_in(FRIEND, chat, "memory_read", json!({"path": path})).await;
    has(&bot.say_in(FRIEND, GROUP, "/share shopping").await, "Only my owner");
    has(&read_in(GROUP).await, "error:");
    has(&bot.say_in(OWNER, GROUP, "/share facts").await, "don't share it");
    has(&bot.say_in(OWNER, GROUP, "/share Shopping").await, "is shared");
    has(&read_in(FRIEND).await, "error:");

    bot.tool_in(FRIEND, GROUP, "memory_append", json!({"path": path, "text": "- soap"})).await;
    bot.tool_in(FRIEND, GROUP, "memory_remove", json!({"old_text": "lentils"})).await;
    let prompt = bot.model.last_request().text();
    assert!(prompt.contains("shopping.md:\n- lentils\n- soap") && !prompt.contains("quokka"), "{prompt}");
    bot.telegram.also_sent(GROUP, &["Saved", "Removed"]);
    let add = Step::call("memory_append", json!({"path": path, "text": "- rice"}));
    let told = bot.turn("Add rice", [Step::call("memory_read", json!({"path": path})), add, "Done.".into()]).await;
    assert_eq!(told, "📝 Saved in “shopping”, which is shared: rice\nDone.");
    lacks(&bot.model.last_request().system(), "soap");

    bot.say("/unshare shopping").await;
    has(&read_in(GROUP).await, "error:");
}

#[tokio::test]
async fn allow_lets_someone_in_at_once() {
    let bot = Bot::new().await.set("EXAMEN_ACCESS", "").set("EXAMEN_ALLOWED_USERS", "").run().await;
    has(&bot.say(&format!("/allow {STRANGER}")).await, "is allowed");
    bot.chat_in(STRANGER, STRANGER, "Hello").await;
    assert_eq!(bot.say_in(FRIEND, FRIEND, "Hello").await, "");
}
