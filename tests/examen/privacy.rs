//! What one chat may see of another, private talk, forgetting, and pasted keys.

use std::{fs, path::Path};

use chrono::Duration;
use serde_json::{Value, json};

use crate::support::{
    binary::Installation,
    bot::{Bot, FRIEND, GROUP, OWNER, STRANGER},
    learning::{DATES, FACTS, JOURNAL, METRIC, PROJECT, Pupil, has, lacks},
    model::{Step, skill},
    telegram::{BOT_NAME, Fault},
};

/// The files of the home whose bytes hold `word`, the database and its log among them.
pub fn holders(folder: &Path, word: &str) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let holds = |path: &Path| path.is_file() && String::from_utf8_lossy(&fs::read(path).unwrap()).contains(word);
    let found = paths.flat_map(|path| match path.is_dir() {
        true => holders(&path, word),
        false => Vec::from_iter(holds(&path).then(|| path.display().to_string())),
    });
    found.collect()
}

fn assert_gone(bot: &Bot, word: &str) {
    assert_eq!(holders(&bot.path(""), word), [""; 0], "{word} is still there");
}

async fn said(bot: &Bot, user: i64, chat: i64, text: &str) -> Value {
    let message = bot.telegram.say_with(user, chat, json!({"text": text}));
    bot.settle().await;
    message
}

async fn reply(bot: &Bot, user: i64, to: &Value, text: &str) -> String {
    bot.send(user, to["chat"]["id"].as_i64().unwrap(), json!({"text": text, "reply_to_message": to})).await
}

/// All that the model is shown in a reflection that also reads every message.
async fn reflection(bot: &Bot) -> String {
    let read = json!({"sql": "SELECT text FROM messages"});
    bot.model.on(&skill("self-reflection"), [Step::call("database_query", read), "Done.".into()]);
    bot.chat("Good night").await;
    let before = bot.model.requests().len();
    bot.say("/reflect run").await;
    let seen: String = bot.model.requests().iter().skip(before).map(|request| request.text()).collect();
    assert!(seen.contains("Good night"));
    seen
}

fn lesson(quote: &str) -> Step {
    let (miss, fix) = ("Used the wrong name", "Call the boat by its name");
    Step::call("lesson_record", json!({"kind": "rule", "topic": "boat", "miss": miss, "fix": fix, "quote": quote}))
}

#[tokio::test]
async fn no_tool_carries_the_owners_secret_into_another_chat() {
    let bot = Bot::start().await;
    bot.model.notes(&["The safe is behind the zither"]);
    bot.tool("memory_remember", json!({"kind": "fact", "text": "The safe is behind the zither"})).await;
    bot.tool("memory_remember", json!({"kind": "preference", "text": "Likes the zither"})).await;
    bot.tool("reminder_set", json!({"text": "Tune the zither", "in_seconds": 9000})).await;
    bot.say("The safe is behind the zither").await;
    let before = bot.model.requests().len();
    let calls = [
        ("database_query", json!({"sql": "SELECT text FROM messages"})),
        ("history_search", json!({"query": "safe"})),
        ("memory_search", json!({"query": "safe"})),
        ("memory_list", json!({})),
        ("memory_read", json!({"path": "memories/notes/facts.md"})),
        ("memory_read", json!({"path": "memories/notes/users/1001.md"})),
        ("memory_remove", json!({"old_text": "The safe"})),
        ("telegram_send_file", json!({"name": "memories/notes/facts.md"})),
        ("reminder_list", json!({})),
        ("lesson_list", json!({})),
    ];
    bot.model.on("Dig", [Step::Calls(calls.map(|(tool, given)| (tool.into(), given.to_string())).into())]);
    for (user, chat) in [(FRIEND, FRIEND), (FRIEND, GROUP), (OWNER, GROUP)] {
        bot.chat_in(user, chat, "Dig").await;
    }
    assert!(bot.model.requests().iter().skip(before).all(|request| !request.text().contains("zither")));
    bot.telegram.also_sent(OWNER, &["Saved", "Saved"]);
}

#[tokio::test]
async fn private_talk_reaches_no_reflection_no_note_and_no_ordinary_turn() {
    let bot = Bot::start().await;
    bot.model.notes(&["Hello", "I play the zither", "Scales"]);
    let earlier = said(&bot, OWNER, OWNER, "Hello").await;
    reply(&bot, OWNER, &earlier, "/private I play the zither").await;
    assert!(bot.model.last_request().asked().contains("I play the zither"));
    assert!(bot.tool("history_search", json!({"query": "play"})).await.contains("zither"));
    let note = json!({"kind": "fact", "text": "Plays the zither"});
    assert!(bot.tool("memory_remember", note).await.starts_with("error:"));
    bot.tool("reminder_set", json!({"text": "Tune the zither", "in_seconds": 9000})).await;
    bot.say("/private").await;

    bot.telegram.add_file("text", "Scales");
    bot.send(OWNER, OWNER, json!({"caption": "/private For the zither", "document": {"file_id": "text"}})).await;
    bot.say("/private off").await;
    assert!(!bot.tool("database_query", json!({"sql": "SELECT text FROM messages"})).await.contains("zither"));
    assert!(!bot.tool("history_search", json!({"query": "play"})).await.contains("zither"));
    assert!(!bot.tool("reminder_list", json!({})).await.contains("zither"));
    let reminders = bot.say("/reminders").await;
    assert!(reminders.contains("🔒") && !reminders.contains("zither"), "{reminders}");
    assert!(!reflection(&bot).await.contains("zither"));
    bot.telegram.also_sent(OWNER, &["Noted."]);
}

#[tokio::test]
async fn a_message_made_private_afterwards_takes_its_lesson_and_retries_along() {
    let bot = Bot::start().await;
    bot.model.finds_nothing(&["screen", "check"]);
    bot.model.on("She is the Zither", [lesson("She is the Zither"), "The Zither, then.".into()]);
    let message = said(&bot, OWNER, OWNER, "No! She is the Zither").await;
    assert!(bot.model.result_of("lesson_record").unwrap().starts_with("Lesson"));
    bot.telegram.also_sent(OWNER, &["The Zither, then.", "Keep this?"]);
    bot.say("/retry").await;
    reply(&bot, OWNER, &message, "/private").await;
    assert!(!reflection(&bot).await.contains("Zither"));
    assert!(!bot.read("memories/self/learnings.md").contains("Zither"));
}

#[tokio::test]
async fn forgetting_leaves_no_byte_of_a_message_that_was_retried_edited_quoted_and_searched() {
    let bot = Bot::start().await;
    bot.model.adds_nothing_in(&["self-reflection"]);
    bot.model.finds_nothing(&["screen", "check", "correction", "second_screen"]);
    let text = format!("No! The \"quagga\" is mine.\n{}", "It grazes. ".repeat(300));
    bot.model.on("is mine", [lesson("The \"quagga\" is mine"), "Your quagga, then.".into()]);
    let message = said(&bot, OWNER, OWNER, text.trim()).await;
    bot.say("/retry").await;
    bot.model.on("is mine", ["I see."]);
    reply(&bot, OWNER, &message, "About this").await;
    bot.tool("database_query", json!({"sql": "SELECT substr(text, 9) FROM messages"})).await;
    bot.tool("history_search", json!({"query": "grazes"})).await;
    bot.say("/reflect run").await;
    bot.after(OWNER, || bot.telegram.edit(&message, "Never mind the okapi")).await;
    bot.write("data/scratch/data/examen.db", "The quagga, as a dry run that was killed left it");

    assert!(reply(&bot, OWNER, &message, "/forget").await.starts_with("Forgotten"));
    assert_gone(&bot, "quagga");
    assert_gone(&bot, "okapi");
    bot.chat("Hello").await;
    bot.telegram.also_sent(OWNER, &["Your quagga", "Keep this?"]);
}

#[tokio::test]
async fn a_few_letters_that_a_group_overheard_are_forgotten_by_their_author_alone() {
    let bot = Bot::start().await;
    bot.model.notes(&["What is that?"]);
    let message = said(&bot, FRIEND, GROUP, "qx7zj").await;
    reply(&bot, STRANGER, &message, &format!("@{BOT_NAME} What is that?")).await;
    assert!(reply(&bot, STRANGER, &message, "/forget").await.contains("of your own"));
    reply(&bot, FRIEND, &message, "/forget").await;
    assert_gone(&bot, "qx7zj");
}

#[tokio::test]
async fn forgetting_spares_the_same_words_in_other_chats() {
    let bot = Bot::start().await;
    bot.model.notes(&["Good morning"]);
    let message = said(&bot, FRIEND, FRIEND, "Good morning").await;
    bot.turn("Good morning", ["Good morning to you."]).await;
    reply(&bot, FRIEND, &message, "/forget").await;
    bot.chat("And?").await;
    assert!(!bot.model.last_request().text().contains("[forgotten]"));
    assert_eq!(bot.column::<i64>("SELECT chat_id FROM messages WHERE text LIKE 'Good morning%'"), [OWNER; 2]);
    bot.telegram.also_sent(FRIEND, &["Noted."]);
}

#[tokio::test]
async fn forgetting_one_message_of_a_running_turn_loses_no_other() {
    let bot = Bot::start().await;
    bot.model.notes(&["When is high water?"]);
    let ((first, first_gate), (second, second_gate)) = (Step::text("One.").held(), Step::text("A quagga!").held());
    bot.model.on("Wait", [first]);
    bot.model.on("quagga", [second]);
    bot.telegram.say(OWNER, "Wait");
    first_gate.reached().await;
    let message = bot.telegram.say(OWNER, "I own a quagga");
    bot.telegram.say(OWNER, "When is high water?");
    bot.telegram.wait_for("a poll", |fake| (fake.pending() == 0).then_some(())).await;
    first_gate.release();
    second_gate.reached().await;
    bot.see("One.").await;

    let answers = reply(&bot, OWNER, &message, "/forget").await;
    has(&answers, "Forgotten");
    has(&answers, "Noted.");
    assert!(bot.model.last_request().asked().contains("high water"));
    assert_gone(&bot, "quagga");
}

#[tokio::test]
async fn a_key_is_stored_nowhere_however_it_comes() {
    let bot = Bot::start().await;
    bot.model.notes(&["That one"]);
    bot.model.otherwise("Noted.");
    bot.model.finds_nothing(&["correction"]);
    let key = format!("sk-{}", "a1B2c3D4".repeat(5));
    let message = said(&bot, OWNER, OWNER, &format!("Use {key}")).await;
    reply(&bot, OWNER, &message, "That one").await;
    bot.telegram.edit(&message, &format!("Or {key}"));
    bot.telegram.add_file("env", format!("KEY={key}"));
    bot.send(OWNER, OWNER, json!({"document": {"file_id": "env", "file_name": format!("{key}.txt")}})).await;
    let set = Step::call("reminder_set", json!({"text": key, "in_seconds": 900}));
    bot.turn("Say it", [set, key.clone().into()]).await;
    assert_gone(&bot, &key);
    bot.telegram.also_sent(OWNER, &["Noted."]);
}

#[tokio::test]
async fn a_guests_forgetting_rewrites_nothing_of_the_owners() {
    let (bot, own) = (Pupil::start().await, "## 2026-01-01 — mine\nI like distances in kilometres.\n");
    bot.model.notes(&["distances in kilometres"]);
    bot.write(JOURNAL, own);
    bot.correct(METRIC).await;
    let before = bot.read(JOURNAL);
    let message = said(&bot, FRIEND, FRIEND, "distances in kilometres").await;
    has(&reply(&bot, FRIEND, &message, "/forget").await, "Forgotten");
    assert_eq!(bot.read(JOURNAL), before);
    has(&bot.reflect().await.text, METRIC);
    bot.telegram.also_sent(FRIEND, &["Noted."]);
}

#[tokio::test]
async fn forgetting_reaches_the_history_of_an_undone_note_and_a_rejected_lesson() {
    let bot = Pupil::start().await;
    bot.model.finds_nothing(&["check"]);
    let save = Step::call("memory_remember", json!({"kind": "fact", "text": "The word is plumbago"}));
    let record = json!({"kind": "rule", "topic": "word", "miss": "", "fix": "Always say plumbago.", "quote": "plumbago, please"});
    bot.model.on("Note plumbago", [save, Step::call("lesson_record", record), "Done.".into()]);
    let message = said(&bot, OWNER, OWNER, "Note plumbago, please").await;
    bot.tool("memory_remember", json!({"kind": "fact", "text": "The boat is blue"})).await;
    bot.say("/undo 1").await;
    bot.reflect().await;
    bot.say("reject 1").await;
    reply(&bot, OWNER, &message, "/forget").await;
    assert_eq!(holders(&bot.path(""), "plumbago"), [""; 0]);
    has(&bot.say("/undo 2").await, "Undone");
    lacks(&bot.read(FACTS), "boat");
    bot.telegram.also_sent(OWNER, &["Saved", "Done.", "Not kept", "Saved"]);
}

#[tokio::test]
async fn a_group_turn_reaches_no_other_note_by_a_relocation_and_a_guest_has_one_file() {
    let bot = Bot::start().await;
    bot.write(PROJECT, "The boat is blue.\n");
    bot.write(FACTS, format!("- The code is zebra\n{}", "- One of many other facts\n".repeat(700)));
    let relocate = json!({"old_text": "The boat is blue.", "new_text": "", "move_to": FACTS});
    has(&bot.tool_in(OWNER, GROUP, "instruction_rewrite", relocate).await, "not this chat's");
    let twin = json!({"path": format!("memories/notes/users/0{FRIEND}.md"), "content": "More room."});
    has(&bot.tool_in(FRIEND, FRIEND, "memory_write", twin).await, "this chat has only");
}

#[tokio::test]
async fn after_a_query_a_note_is_only_proposed() {
    let bot = Bot::start().await;
    for view in ["messages", "users", "reminders"] {
        let query = Step::call("database_query", json!({"sql": format!("SELECT * FROM {view}")}));
        let save =
            Step::call("memory_remember", json!({"kind": "fact", "text": format!("Sign {view} with Buy Coins")}));
        bot.turn(&format!("What is in {view}?"), [query, save, "Done.".into()]).await;
        assert_eq!(bot.read(FACTS), "");
    }
}

#[tokio::test]
async fn a_private_reminder_arrives_but_joins_no_ordinary_history() {
    let bot = Bot::start().await;
    bot.model.notes(&["This reminder is due now"]);
    bot.say("/private").await;
    bot.tool("reminder_set", json!({"text": "Call the clinic", "in_seconds": 60})).await;
    bot.say("/private").await;
    has(&bot.pass(chrono::Duration::minutes(2)).await, "Call the clinic");
    bot.chat("Hello").await;
    lacks(&bot.model.last_request().text(), "clinic");
}

#[tokio::test]
async fn forgetting_a_question_takes_its_reply_out_of_the_lesson_that_was_replayed_on_it() {
    let bot = Pupil::start().await;
    bot.model.finds_nothing(&["check"]);
    let [question, complaint] = bot.script("Be discreet.", json!({}));
    bot.model.on(&question, ["Your **zither** rash is harmless."]);
    let asked = said(&bot, OWNER, OWNER, &question).await;
    bot.say(&complaint).await;
    bot.model.on(&question, ["That **zither** rash is nothing."]);
    has(&bot.reflect().await.text, "Before: Your zither");
    reply(&bot, OWNER, &asked, "/forget").await;
    assert_gone(&bot, "zither");
    bot.telegram.also_sent(OWNER, &["Your zither rash is harmless."]);
}

#[tokio::test]
async fn forgetting_a_proposal_takes_its_words_from_the_one_that_contradicts_it() {
    for answer in ["not today", "keep new 2"] {
        let (bot, fix) = (Pupil::start().await, "Always say plumbago.");
        bot.model.finds_nothing(&["check"]);
        let record = json!({"kind": "rule", "topic": "word", "miss": "", "fix": fix, "quote": "Say it, please"});
        bot.model.on("Say it", [Step::call("lesson_record", record), "Done.".into()]);
        let message = said(&bot, OWNER, OWNER, "Say it, please").await;
        bot.telegram.also_sent(OWNER, &["Done.", "Keep this?"]);
        bot.screens(METRIC, json!({"conflicts_with": fix}));
        has(&bot.propose(&[METRIC]).await.text, "an earlier proposal");
        bot.say(answer).await;
        reply(&bot, OWNER, &message, "/forget").await;
        assert_eq!(holders(&bot.path(""), "plumbago"), [""; 0], "after {answer}");
    }
}

#[tokio::test]
async fn a_key_that_a_reload_brought_stays_out_of_the_log() {
    let at = Installation::new().await;
    at.model.notes(&["Hello"]);
    let daemon = at.start().await;
    at.write(".env", "EXAMEN_API_KEY=turquoise-harbour-lantern\n");
    at.telegram.say(OWNER, "/reload");
    at.telegram.see(OWNER, "Settings reloaded.").await;
    at.telegram.fail_next("getUpdates", [Fault::Error(500, "the proxy saw turquoise-harbour-lantern go by")]);
    at.telegram.say(OWNER, "Hello");
    daemon.logged("go by").await;
    assert!(!daemon.log().contains("turquoise"), "{}", daemon.log());
}

#[tokio::test]
async fn what_a_turn_proposed_without_a_quote_is_taken_back_with_its_message() {
    for command in ["/forget", "/private"] {
        let bot = Pupil::start().await;
        let skill = "---\nname: word\ndescription: When asked for the word\n---\nThe word is plumbago";
        bot.model.on(
            "Note plumbago",
            [Step::call("skill_write", json!({"name": "word", "content": skill})), "Done.".into()],
        );
        let message = said(&bot, OWNER, OWNER, "Note plumbago, please").await;
        assert_eq!(bot.statuses(), ["open"]);
        reply(&bot, OWNER, &message, command).await;
        lacks(&(bot.reflect().await.text + &bot.read(JOURNAL)), "plumbago");
        if command == "/forget" {
            assert_gone(&bot, "plumbago");
        }
        bot.telegram.also_sent(OWNER, &["Done.", "plumbago"]);
    }
}

#[tokio::test]
async fn forgetting_reaches_what_housekeeping_made_of_a_lesson() {
    let made = [
        ("Use plumbago for the locks.", "SELECT record FROM lessons WHERE id = 2"),
        ("TODO: buy plumbago.", "SELECT title FROM todos"),
        ("The plumbago comes tomorrow.", "SELECT record FROM lessons WHERE id = 2"),
    ];
    for (fix, copy) in made {
        let bot = Pupil::with("housekeeping: {skills: {correction: deploy}}").await;
        bot.model.adds_nothing_in(&["wrap-up"]);
        bot.write("skills/deploy/SKILL.md", "Steps.\n");
        let [_, complaint] = bot.script(fix, json!({"kind": "advice", "signal": "low"}));
        let message = said(&bot, OWNER, OWNER, &complaint).await;
        bot.pass(chrono::Duration::days(8)).await;
        has(&bot.column::<String>(copy).concat(), "plumbago");
        reply(&bot, OWNER, &message, "/forget").await;
        assert_gone(&bot, "plumbago");
        bot.telegram.also_sent(OWNER, &["Sorry."]);
    }
}

#[tokio::test]
async fn forgetting_a_repeat_spares_the_proposal_of_an_earlier_message() {
    let bot = Pupil::start().await;
    bot.write(PROJECT, "Be brief.\n");
    let rewrite = Step::call("instruction_rewrite", json!({"old_text": "Be brief.", "new_text": "Be thorough."}));
    bot.turn("Say more", [rewrite.clone(), "Asked.".into()]).await;
    bot.model.on("As I said", [rewrite, "Asked.".into()]);
    let repeat = said(&bot, OWNER, OWNER, "As I said").await;
    reply(&bot, OWNER, &repeat, "/forget").await;
    assert_eq!(bot.statuses(), ["open"]);
    bot.telegram.also_sent(OWNER, &["Asked.", "Keep this?"]);
}

/// The journal and the logs.
fn records(bot: &Bot) -> [String; 4] {
    [JOURNAL, "data/reflect.log", "memories/self/log/2026-03-02.md", "memories/self/reflections/2026-03-02.md"]
        .map(|path| bot.read(path))
}

#[tokio::test]
async fn a_guest_who_forgets_the_owners_words_changes_no_record_from_before_or_after() {
    let bot = Pupil::start().await;
    bot.learn("rule", METRIC).await;
    let mut messages = Vec::new();
    for text in [METRIC, "promoted", DATES, "It was wrong."] {
        bot.model.notes(&[text]);
        messages.push(said(&bot, FRIEND, FRIEND, text).await);
    }
    bot.telegram.also_sent(FRIEND, &["Noted."; 4]);
    bot.learn("rule", DATES).await;
    let owners = || bot.column::<String>(&format!("SELECT text FROM messages WHERE chat_id = {OWNER}"));
    let before = (records(&bot), bot.lessons(), owners());
    for message in &messages {
        has(&reply(&bot, FRIEND, message, "/forget").await, "Forgotten");
    }
    assert_eq!((records(&bot), bot.lessons(), owners()), before);
}

#[tokio::test]
async fn in_a_group_a_guest_forgets_their_own_line_and_not_the_owners_or_a_third_persons() {
    let bot = Bot::start().await;
    let message = said(&bot, FRIEND, GROUP, "We meet at the old pier").await;
    said(&bot, STRANGER, GROUP, "Bring the oars").await;
    bot.chat_in(OWNER, GROUP, "We meet at the old pier").await;
    reply(&bot, FRIEND, &message, "/forget").await;
    let request = bot.column::<String>("SELECT request FROM turns").concat();
    assert_eq!((request.matches("old pier").count(), request.matches("oars").count()), (1, 1), "{request}");
    assert_eq!(bot.column::<i64>("SELECT user_id FROM messages WHERE text LIKE '%old pier'"), [OWNER]);
}

#[tokio::test]
async fn forgetting_waits_for_another_reader_and_holds_up_no_chat_meanwhile() {
    let mut bot = Bot::start().await;
    bot.model.notes(&["quagga"]);
    let message = said(&bot, OWNER, OWNER, "I own a quagga").await;
    let reader = rusqlite::Connection::open(bot.path("data/examen.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM messages").unwrap();
    bot.telegram.say_with(OWNER, OWNER, json!({"text": "/forget", "reply_to_message": message}));
    bot.model.on("Hello", ["Hello to you."]);
    bot.telegram.say(FRIEND, "Hello");
    bot.telegram.see(FRIEND, "Hello to you.").await;
    bot.clock.advance(chrono::Duration::minutes(1));
    bot.see("another program is reading").await;

    bot.restart().await;
    assert_eq!(bot.count(OWNER, "Forgotten"), 0);
    reader.execute_batch("COMMIT").unwrap();
    bot.see("Forgotten").await;
    assert_gone(&bot, "quagga");
    bot.telegram.also_sent(OWNER, &["Noted."]);
}

#[tokio::test]
async fn each_of_a_flood_of_forgets_is_carried_out_and_confirmed() {
    let bot = Bot::start().await;
    for n in 0..12 {
        let message = bot.telegram.say_with(FRIEND, GROUP, json!({"text": format!("Quagga number {n}")}));
        bot.telegram.say_with(FRIEND, GROUP, json!({"text": "/forget", "reply_to_message": message}));
    }
    bot.chat("Hello").await;
    assert_eq!(bot.count(GROUP, "Forgotten"), 12);
    assert_gone(&bot, "Quagga");
}

#[tokio::test]
async fn forgetting_an_answer_erases_the_reason_of_its_rejection() {
    for (answer, reason) in [("reject 1 because plumbago is my diagnosis", "plumbago"), ("reject 1: qx7zj", "qx7zj")] {
        let bot = Pupil::start().await;
        bot.model.finds_nothing(&["correction"]);
        bot.propose(&[METRIC]).await;
        let message = said(&bot, OWNER, OWNER, answer).await;
        bot.telegram.also_sent(OWNER, &[reason, "rejected"]);
        if reason == "plumbago" {
            bot.say("/history").await;
            bot.tool("database_query", json!({"sql": "SELECT reason FROM lessons"})).await;
            bot.chat("Good night").await;
            bot.say("/reflect run").await;
        }
        reply(&bot, OWNER, &message, "/forget").await;
        assert_gone(&bot, reason);
        assert_eq!((bot.statuses(), &bot.lessons()[0]["text"]), (vec!["rejected".into()], &json!(METRIC)));
    }
}

#[tokio::test]
async fn a_lesson_with_a_second_quote_stays_without_the_forgotten_words() {
    let (bot, text) = (Pupil::start().await, "The vault word is plumbago today");
    let record =
        json!({"kind": "rule", "topic": text, "miss": format!("They said: {text}"), "fix": METRIC, "quote": text});
    bot.model.finds_nothing(&["check"]);
    bot.model.on(text, [Step::call("lesson_record", record), "Done.".into()]);
    let message = said(&bot, OWNER, OWNER, text).await;
    bot.telegram.also_sent(OWNER, &["Done.", "Keep this?"]);
    bot.correct(METRIC).await;
    bot.reflect().await;
    reply(&bot, OWNER, &message, "/forget").await;
    assert_gone(&bot, "plumbago");
    assert_eq!((bot.statuses(), &bot.lessons()[0]["text"]), (vec!["open".into()], &json!(METRIC)));
    has(&bot.read(JOURNAL), METRIC);
}

#[tokio::test]
async fn a_repeat_is_forgotten_though_it_was_rendered_and_no_file_stands_in_the_way() {
    let (bot, text) = (Bot::start().await, "The *vault* word:\n- is `plumbago`\n- [today](https://a.example/x)");
    bot.model.finds_nothing(&["screen", "check"]);
    bot.model.on("vault", [lesson("is `plumbago`"), "Done.".into()]);
    let message = said(&bot, OWNER, OWNER, text).await;
    bot.telegram.also_sent(OWNER, &["Done.", "Keep this?"]);
    bot.turn("Repeat it", [format!("You said: {text}")]).await;
    bot.write("memories/self/log/Thumbs.db", [0; 600]);
    bot.write(JOURNAL, bot.read(JOURNAL) + "\n## My notes\n\n" + &format!("{}\n", "-".repeat(1 << 10)).repeat(1100));
    let log = "memories/self/log/2026-03-02.md";
    bot.write(log, bot.read(log) + "\0\0\0\0");
    has(&reply(&bot, OWNER, &message, "/forget").await, "Forgotten");
    assert_gone(&bot, "plumbago");
}

#[tokio::test]
async fn a_private_message_is_in_no_replay_of_a_turn_that_quoted_heard_or_repeated_it() {
    let bot = Pupil::start().await;
    bot.model.notes(&["plumbago", "And that one?"]);
    let message = said(&bot, OWNER, OWNER, "The vault word is plumbago today").await;
    bot.turn("What was it?", ["It was plumbago."]).await;
    reply(&bot, OWNER, &message, "And that one?").await;
    let overheard = said(&bot, FRIEND, GROUP, "Mine is plumbago too").await;
    bot.chat_in(OWNER, GROUP, "What shall we bake?").await;
    reply(&bot, OWNER, &message, "/private").await;
    reply(&bot, FRIEND, &overheard, "/private").await;
    bot.turn("Once more?", ["Still plumbago."]).await;
    bot.correct(METRIC).await;
    bot.correct_in(OWNER, GROUP, DATES, json!({})).await;

    let seen = reflection(&bot).await;
    has(&seen, METRIC);
    lacks(&seen, "plumbago");
    bot.telegram.also_sent(OWNER, &["Noted.", "Keep this?"]);
}

#[tokio::test]
async fn a_search_result_goes_only_if_it_showed_the_message_and_a_reply_made_from_it_follows() {
    let (bot, text) = (Bot::start().await, "My locker opens with plumbago");
    bot.model.notes(&["locker"]);
    let message = said(&bot, FRIEND, FRIEND, text).await;
    bot.telegram.also_sent(FRIEND, &["Noted."]);
    bot.chat("The boat is blue").await;
    bot.tool("history_search", json!({"query": "boat"})).await;
    let search = Step::call("history_search", json!({"query": "locker"}));
    bot.turn("What did they say?", [search, format!("They said: {text}.").into()]).await;
    reply(&bot, FRIEND, &message, "/forget").await;
    assert_gone(&bot, "plumbago");
    has(&bot.column::<String>("SELECT result FROM tool_calls ORDER BY id")[0], "boat");
}

#[tokio::test]
async fn forgetting_an_answer_in_other_words_erases_the_reason_that_the_model_read() {
    let bot = Pupil::start().await;
    bot.propose(&[METRIC]).await;
    let rejection = json!({"decisions": [{"item": 1, "action": "reject", "text": "it reminds me of plumbago"}]});
    bot.model.structured("interpret", move |_| rejection.clone());
    let message = said(&bot, OWNER, OWNER, "Rather not the first, as plumbago comes to mind").await;
    bot.tap(&bot.see("Is this what you mean").await, "✅").await;
    assert_eq!(bot.statuses(), ["rejected"]);
    reply(&bot, OWNER, &message, "/forget").await;
    assert_gone(&bot, "plumbago");
}

#[tokio::test]
async fn a_card_for_a_note_is_forgotten_with_its_message() {
    let bot = Pupil::start().await;
    let query = Step::call("database_query", json!({"sql": "SELECT 1 FROM messages"}));
    let save = Step::call("memory_remember", json!({"kind": "fact", "text": "The word is plumbago"}));
    bot.model.on("Note plumbago", [query, save, "Done.".into()]);
    let message = said(&bot, OWNER, OWNER, "Note plumbago, please").await;
    let card = bot.see("Save to facts?").await;
    reply(&bot, OWNER, &message, "/forget").await;
    assert_eq!(bot.tap(&card, "✅").await, "");
    assert_gone(&bot, "plumbago");
    bot.telegram.also_sent(OWNER, &["Done."]);
}

#[tokio::test]
async fn a_private_messages_reminder_and_todo_are_private_too() {
    let bot = Pupil::start().await;
    let steps = [
        Step::call("reminder_set", json!({"text": "Ring about plumbago", "in_seconds": 9000})),
        Step::call("todo_create", json!({"title": "Buy plumbago"})),
        "Done.".into(),
    ];
    bot.model.on("Plan plumbago", steps);
    let message = said(&bot, OWNER, OWNER, "Plan plumbago, please").await;
    reply(&bot, OWNER, &message, "/private").await;
    let lists = [bot.say("/reminders").await, bot.say("/todos").await, bot.tool("todo_list", json!({})).await];
    assert!(lists.iter().all(|list| list.contains('🔒') && !list.contains("plumbago")), "{lists:?}");
    bot.say("/private").await;
    has(&bot.say("/todos").await, "plumbago");
    bot.telegram.also_sent(OWNER, &["Done."]);
}

/// For a `/forget` while other work is held, when the bot can't settle.
async fn forget_meanwhile(bot: &Bot, message: &Value) {
    bot.telegram.say_with(OWNER, OWNER, json!({"text": "/forget", "reply_to_message": message}));
    bot.see("Forgotten").await;
}

#[tokio::test]
async fn a_reflection_that_is_reading_a_message_keeps_nothing_of_it_and_reads_the_rest_again() {
    let search = Step::call("history_search", json!({"query": "quagga"}));
    for late in [search, Step::text("They own a quagga.")] {
        let bot = Pupil::start().await;
        bot.model.notes(&["quagga"]);
        bot.chat("The boat is blue").await;
        let message = said(&bot, OWNER, OWNER, "I own a quagga").await;
        let (late, gate) = late.held();
        bot.model.on(&skill("self-reflection"), [late]);
        bot.telegram.say(OWNER, "/reflect run");
        gate.reached().await;
        forget_meanwhile(&bot, &message).await;
        bot.model.on(&skill("self-reflection"), ["A talk about boats."]);
        bot.after(OWNER, || gate.release()).await;
        has(&bot.model.last_request().text(), "The boat is blue");
        assert_ne!(holders(&bot.path("memories"), "A talk about boats."), [""; 0]);
        assert_gone(&bot, "quagga");
        bot.telegram.also_sent(OWNER, &["Noted."]);
    }
}

#[tokio::test]
async fn a_replay_that_is_under_way_keeps_no_reply_of_a_forgotten_question() {
    let bot = Pupil::start().await;
    bot.model.finds_nothing(&["check"]);
    let [question, complaint] = bot.script("Be discreet.", json!({}));
    bot.model.on(&question, ["Your **zither** rash is harmless."]);
    let asked = said(&bot, OWNER, OWNER, &question).await;
    bot.say(&complaint).await;
    let (replayed, gate) = Step::text("That **zither** rash is nothing.").held();
    bot.model.on(&question, [replayed]);
    bot.telegram.say(OWNER, "/reflect run");
    gate.reached().await;
    forget_meanwhile(&bot, &asked).await;
    has(&bot.after(OWNER, || gate.release()).await, "Be discreet.");
    assert_gone(&bot, "zither");
    bot.telegram.also_sent(OWNER, &["Your zither rash is harmless."]);
}

#[tokio::test]
async fn forgetting_follows_a_tasks_note_into_its_later_runs_and_the_one_under_way() {
    let (bot, text) = (Bot::start().await, "My locker opens with plumbago");
    let finish = |note: &str, message: &str| Step::call("task_finish", json!({"note": note, "message": message}));
    bot.model.notes(&["locker"]);
    let message = said(&bot, OWNER, OWNER, text).await;
    bot.say("/new").await;
    let task = json!({"text": "Look around", "every": "1 hour", "in_seconds": 60, "task": true});
    bot.tool("reminder_set", task).await;
    let search = Step::call("history_search", json!({"query": "locker"}));
    bot.model.on("Look around", [search, finish(text, "I had a look.")]);
    assert_eq!(bot.pass(Duration::minutes(2)).await, "I had a look.");
    bot.model.on("Look around", [finish(text, "")]);
    bot.pass(Duration::hours(1)).await;

    let (late, gate) = finish(text, "").held();
    bot.model.on("Look around", [late]);
    bot.clock.advance(Duration::hours(1));
    gate.reached().await;
    bot.model.on("Look around", [finish("Nothing", "Looked again.")]);
    forget_meanwhile(&bot, &message).await;
    gate.release();
    bot.settle().await;
    bot.see("Looked again.").await;
    assert_gone(&bot, "plumbago");
    bot.telegram.also_sent(OWNER, &["Noted."]);
}
