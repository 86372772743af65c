//! Tools as the model meets them: bad calls, limits, messages, and those that ask first.

use chrono::Duration;
use serde_json::json;

use crate::support::{
    bot::{Bot, FRIEND, OWNER, WIRES},
    mcp::{FakeMcp, KEY},
    model::Step,
    telegram::Fault,
};

#[tokio::test]
async fn a_bad_call_is_not_run_and_tries_are_bounded() {
    for wire in WIRES {
        let bot = Bot::new().await.wire(wire).yaml("limits:\n  turn_steps: 8\n").run().await;
        assert!(bot.tool("launch", json!({})).await.starts_with("error:"));
        let cut = Step::Calls(vec![("reminder_set".into(), r#"{"in_seconds": 60, "text": "Te"#.into())]);
        for (text, step) in [("Cut", cut), ("Loop", Step::call("memory_list", json!({})))] {
            let before = bot.model.requests().len();
            assert!(bot.turn(text, vec![step; 30]).await.contains("in circles"));
            assert!(bot.model.requests().len() - before <= 9);
        }
        assert!(bot.say("/reminders").await.starts_with("No reminders"));
        bot.chat("Hello").await;
    }
}

#[tokio::test]
async fn an_overwrite_waits_until_the_owners_edit_is_read() {
    let (bot, path) = (Bot::start().await, "memories/notes/boat.md");
    let write = || bot.tool("memory_write", json!({"path": path, "content": "Red hull"}));
    bot.write(path, "Blue hull\n");
    bot.tool("memory_read", json!({"path": path})).await;
    bot.write(path, "Green hull\n");
    assert!(write().await.contains("changed since"));
    bot.tool("memory_read", json!({"path": path})).await;
    assert!(write().await.starts_with("Changed"));
    bot.telegram.also_sent(OWNER, &["Saved"]);
}

#[tokio::test]
async fn an_edit_finds_the_message_that_is_still_on_its_way() {
    let bot = Bot::start().await;
    bot.model.notes(&["Hello"]);
    bot.say("Hello").await;
    bot.telegram.fail_next("sendMessage", [Fault::RetryAfter(60)]);
    let (last, gate) = Step::text("Done.").held();
    let call = |tool, text| Step::call(tool, json!({"text": text}));
    bot.model.on("Work", [call("telegram_send_message", "Working"), call("telegram_edit_message", "Finished"), last]);
    bot.telegram.say(OWNER, "Work");
    gate.reached().await;
    gate.release();
    bot.hurry(Duration::seconds(61)).await;
    assert_eq!(Vec::from_iter(bot.telegram.sent(OWNER).into_iter().map(|it| it.text)), ["Noted.", "Finished", "Done."]);
}

#[tokio::test]
async fn a_tool_that_asks_runs_only_after_the_owners_yes() {
    let server = FakeMcp::start().await;
    let (url, headers) = (server.url(), format!("{{Authorization: Bearer {KEY}}}"));
    let yaml =
        format!("mcpServers:\n  lab:\n    url: {url}\n    headers: {headers}\n    everyone: true\n    ask: true\n");
    let bot = Bot::new().await.yaml(&yaml).run().await;
    let echo = loop {
        bot.chat("Ready?").await;
        if let Some(name) = bot.model.last_request().tool_names().into_iter().find(|name| name.contains("echo")) {
            break name;
        }
    };
    for (word, label, calls) in [("alpha", Some("❌"), 0), ("beta", None, 0), ("gamma", Some("✅"), 1)] {
        bot.model.on(word, [Step::call(&echo, json!({"text": word})), "Noted.".into()]);
        bot.telegram.say(FRIEND, word);
        let question = bot.see(word).await;
        bot.telegram.tap(FRIEND, &question, "✅");
        match label {
            Some(label) => drop(bot.tap(&question, label).await),
            None => bot.hurry(Duration::minutes(11)).await,
        }
        bot.tap(&question, "✅").await;
        assert_eq!(server.calls().len(), calls, "{word}");
    }
    assert_eq!(bot.count(FRIEND, "Noted."), 3);
}
