//! Files are kept, found, read, sent back and deleted, each within its chat.

use serde_json::json;

use crate::support::{bot::*, learning::*, model::*};

const JPEG: &[u8] = b"\xFF\xD8\xFF\xE0 a small picture";

fn lease() -> String {
    "Rent is due monthly.\n".repeat(4000) + "Ferrets need the landlord's consent.\n"
}

/// Returns the message, and what the bot answered.
async fn send(bot: &Bot, user: i64, name: &str, bytes: impl Into<Vec<u8>>) -> (serde_json::Value, String) {
    bot.telegram.add_file(name, bytes);
    bot.model.notes(&["For you"]);
    let mut sent = json!(null);
    let fields = json!({"caption": "For you", "document": {"file_id": name, "file_name": name}});
    let answer = bot.after(user, || sent = bot.telegram.say_with(user, user, fields)).await;
    (sent, answer)
}

fn sees_picture(bot: &Bot) -> bool {
    bot.model.last_request().body.to_string().contains("data:image/jpeg")
}

#[tokio::test]
async fn a_file_is_found_read_and_sent_back_in_its_own_chat_alone() {
    let bot = Bot::start().await;
    send(&bot, OWNER, "Lease.txt", lease()).await;
    has(&bot.model.last_request().asked(), "file_read goes on at offset 60000");
    bot.chat("Thanks").await;
    let later = bot.model.last_request().text();
    assert!(later.contains("Attached: Lease.txt") && !later.contains("Rent is due"), "{later}");

    bot.say("/new").await;
    let found = bot.tool("history_search", json!({"query": "ferret"})).await;
    has(&found, "landlord's consent");
    let offset: usize = between(&found, "file Lease.txt, offset ", "\"").parse().unwrap();
    has(&bot.tool("file_read", json!({"name": "lease.txt", "offset": offset})).await, "Ferrets");
    bot.tool("telegram_send_file", json!({"name": "lease.txt"})).await;
    assert_eq!(bot.telegram.read(|it| it.file.is_some())[0].file, Some(("Lease.txt".into(), lease().into_bytes())));

    for (user, chat) in [(FRIEND, FRIEND), (OWNER, GROUP)] {
        has(&bot.tool_in(user, chat, "history_search", json!({"query": "ferret lease"})).await, "Nothing was found");
        for tool in ["file_read", "telegram_send_file"] {
            has(
                &bot.tool_in(user, chat, tool, json!({"name": "Lease.txt"})).await,
                "error: this chat has no kept files",
            );
        }
    }
}

#[tokio::test]
async fn a_file_that_is_deleted_or_forgotten_leaves_no_word_behind() {
    for forgets in [false, true] {
        let mut bot = Bot::start().await;
        let (message, _) = send(&bot, OWNER, "lease.txt", "Ferrets need the landlord's consent.").await;
        bot.say("/new").await;
        bot.tool("history_search", json!({"query": "landlord"})).await;
        bot.tool("file_read", json!({"name": "lease.txt"})).await;
        has(&bot.say("/files").await, "1 file · 1 KB of 500 MB\n1 · lease.txt · today · 1 KB");
        match forgets {
            true => bot.send(OWNER, OWNER, json!({"text": "/forget", "reply_to_message": message})).await,
            false => bot.tap(&bot.see("1 file").await, "🗑 1").await,
        };
        has(&bot.say("/files").await, "No files");
        for name in ["data/examen.db", "data/examen.db-wal"] {
            lacks(&String::from_utf8_lossy(&std::fs::read(bot.path(name)).unwrap()).to_lowercase(), "ferret");
        }
        bot.stop().await;
    }
}

#[tokio::test]
async fn a_private_file_is_seen_only_from_private_talk() {
    let bot = Bot::start().await;
    let (message, _) = send(&bot, OWNER, "scan.txt", "Ferrets are fine.").await;
    bot.send(OWNER, OWNER, json!({"text": "/private", "reply_to_message": message})).await;
    bot.say("/new").await;
    has(&bot.tool("history_search", json!({"query": "ferrets"})).await, "Nothing was found");
    has(&bot.tool("file_read", json!({"name": "scan.txt"})).await, "error:");
    bot.say("/private").await;
    has(&bot.tool("file_read", json!({"name": "scan.txt"})).await, "Ferrets");
}

#[tokio::test]
async fn a_second_file_of_one_name_is_kept_too_and_a_key_in_one_is_not() {
    let bot = Bot::start().await;
    send(&bot, OWNER, "notes.txt", "The first.").await;
    has(&send(&bot, OWNER, "notes.txt", format!("The second: {MODEL_KEY}")).await.1, "holds a password or a key");
    has(
        &bot.tool("file_read", json!({"name": "notes.txt"})).await,
        "The first.</outside>\n(notes.txt has a newer version, notes-2.txt.)",
    );
    bot.tool("telegram_send_file", json!({"name": "notes-2.txt"})).await;
    assert_eq!(bot.telegram.calls("sendDocument")[0]["document"], "notes.txt", "the original goes by Telegram's id");
    bot.telegram.also_sent(OWNER, &[""]);
    assert_eq!(bot.column::<Vec<u8>>("SELECT bytes FROM file_contents")[1], b"The second: [redacted]");
    has(&bot.say("/files").await, "notes-2.txt");
}

#[tokio::test]
async fn past_the_quota_a_file_is_read_once_and_its_sender_is_told() {
    let bot = Bot::new().await.yaml("limits: {guest_files_mb: 0}").run().await;
    has(&send(&bot, FRIEND, "menu.txt", "Soup of the day").await.1, "no room to keep menu.txt");
    has(&bot.model.last_request().asked(), "Soup of the day");
    assert_eq!(send(&bot, OWNER, "menu.txt", "Soup of the day").await.1, NOTED);
}

#[tokio::test]
async fn a_photo_stays_in_view_for_three_turns_and_for_a_reply_to_it() {
    let bot = Bot::start().await;
    bot.model.otherwise(NOTED);
    bot.telegram.add_file("photo", JPEG);
    let mut photo = json!(null);
    bot.after(OWNER, || {
        photo = bot.telegram.say_with(OWNER, OWNER, json!({"photo": [{"file_id": "photo", "width": 90}]}))
    })
    .await;
    let mut seen = Vec::new();
    for _ in 0..4 {
        bot.chat("Is it safe?").await;
        seen.push(sees_picture(&bot));
    }
    assert_eq!(seen, [true, true, true, false]);
    bot.say("/new").await;
    bot.send(OWNER, OWNER, json!({"text": "And this?", "reply_to_message": photo})).await;
    assert!(sees_picture(&bot));
    assert_eq!(bot.telegram.calls("getFile").len(), 1);

    // After a switch to a model that can't see, the talk goes on without it.
    let blind = |it: &ModelRequest| {
        if it.body.to_string().contains("data:image") {
            Step::error(400, "this model does not support image input")
        } else {
            NOTED.into()
        }
    };
    bot.model.on("And now?", [Step::with(blind)]);
    assert_eq!(bot.say("And now?").await, NOTED);
}

#[tokio::test]
async fn code_works_on_copies_and_what_it_makes_can_be_sent() {
    let bot = Bot::start().await;
    if !examen::sandbox::is_available() {
        return has(&bot.tool("run_command", json!({"command": "true"})).await, "there is no tool");
    }
    send(&bot, OWNER, "costs.csv", "tea,3\nfigs,4\n").await;
    bot.say("/new").await;
    bot.write("skills/sums/SKILL.md", "---\ndescription: Add up\n---\nRun scripts/sum.sh\n");
    bot.write("skills/sums/scripts/sum.sh", "awk -F, '{ sum += $2 } END { print sum }' \"$1\"\n");
    assert_eq!(bot.tool("run_command", json!({"command": "echo $((6 * 7))"})).await, "Exit status 0.\n42");
    let run = json!({"command": "sh skills/sums/scripts/sum.sh costs.csv | tee total.txt", "files": ["costs.csv", "skills/sums"]});
    for made in ["Made total.txt", "Made total-2.txt"] {
        let result = bot.tool("run_command", run.clone()).await;
        assert!(
            result.starts_with("<outside source=\"run_command\">Exit status 0.\n7") && result.contains(made),
            "{result}"
        );
    }
    bot.tool("telegram_send_file", json!({"name": "total.txt"})).await;
    assert_eq!(bot.telegram.read(|it| it.file.is_some())[0].file, Some(("total.txt".into(), b"7\n".to_vec())));
    for (user, chat) in [(FRIEND, FRIEND), (OWNER, GROUP)] {
        has(&bot.tool_in(user, chat, "run_command", json!({"command": "true"})).await, "there is no tool");
    }
}

#[tokio::test]
async fn each_file_is_reached_by_its_own_name_and_none_crowds_a_search() {
    let bot = Bot::start().await;
    bot.chat("The rent goes to Olga").await;
    send(&bot, OWNER, "bán.txt", lease()).await;
    send(&bot, OWNER, "bàn.txt", "A table").await;
    send(&bot, FRIEND, "bàn.txt", "A walrus").await;
    has(&bot.tool("file_read", json!({"name": "bán.txt"})).await, "Rent is due");
    has(&bot.tool("history_search", json!({"query": "rent"})).await, "Olga");
    let found = bot.tool("history_search", json!({"query": "walrus"})).await;
    has(&bot.tool("file_read", json!({"name": between(&found, "\"file ", ",")})).await, "A walrus");
}

#[tokio::test]
async fn what_a_command_made_of_a_file_is_taken_back_with_it() {
    for command in ["/forget", "/private"].into_iter().filter(|_| examen::sandbox::is_available()) {
        let bot = Bot::start().await;
        let (message, _) = send(&bot, OWNER, "lease.txt", "Ferrets need consent.").await;
        bot.say("/new").await;
        bot.tool("run_command", json!({"command": "tr a-z A-Z < lease.txt > loud.txt", "files": ["lease.txt"]})).await;
        bot.tool("run_command", json!({"command": "cp loud.txt copy.txt", "files": ["loud.txt"]})).await;
        bot.tool("run_command", json!({"command": "echo Walrus > other.txt"})).await;
        bot.send(OWNER, OWNER, json!({"text": command, "reply_to_message": message})).await;
        assert_eq!(
            bot.column::<String>("SELECT DISTINCT speaker FROM messages WHERE file_id AND NOT private"),
            ["other.txt"]
        );
    }
}

#[tokio::test]
async fn a_restore_brings_back_no_file_and_no_share_that_was_taken_away() {
    let mut bot = Bot::start().await;
    bot.write("memories/notes/trip.md", "- Porto\n");
    bot.write("memories/notes/shopping.md", "- Milk\n");
    for command in ["/share trip", "/share shopping"] {
        bot.say_in(OWNER, GROUP, command).await;
    }
    send(&bot, OWNER, "lease.txt", "Ferrets need consent.").await;
    let folder = tempfile::tempdir().unwrap();
    let backup = folder.path().join("home.tar.gz").display().to_string();
    assert_eq!(bot.cli(&["backup", &backup]).await.status, 0);
    bot.say_in(OWNER, GROUP, "/unshare trip").await;
    bot.say("/files").await;
    bot.tap(&bot.see("1 file").await, "🗑 1").await;
    bot.stop().await;
    assert_eq!(bot.cli(&["restore", &backup]).await.status, 0);
    assert_eq!(bot.column::<String>("SELECT path FROM shared_notes"), ["memories/notes/shopping.md"]);
    assert_eq!(bot.column::<i64>("SELECT id FROM file_contents UNION SELECT id FROM messages WHERE file_id"), [0; 0]);
}
