//! The exports of Telegram Desktop, ChatGPT and Claude.

use std::io::{Cursor, Write};

use examen::domain::{conversation::Person, ids::UserId};
use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{key, lessons, run};
use crate::support::{
    bare_home::{BareHome, OWNER},
    learning::has,
};

fn chat() -> Value {
    let said = |id: i64, text: Value| json!({"id": id, "type": "message", "date": "2023-05-08T13:56:00", "from": "Zoë", "from_id": "user11", "text": text});
    let messages = [
        json!({"id": 1, "type": "service", "action": "create_group", "text": ""}),
        said(2, json!(["Le ", {"type": "bold", "text": "café"}, " est fermé"])),
        said(3, json!(format!("Use {} there", key()))),
    ];
    json!({"messages": messages, "name": "Hikers", "type": "private_supergroup", "id": 77})
}

#[tokio::test]
async fn an_export_is_searchable_redacted_and_imported_once() {
    let at = BareHome::open().await;
    let owner = Person { id: UserId(OWNER), name: "Live name".into(), username: None, language: None };
    at.home.store.write(move |db| db.save_person(&owner)).await.unwrap();
    at.write("one/result.json", chat().to_string());
    assert!(run(&at, "one").await.unwrap().starts_with("Messages: 2 brought, and searchable; 1 without words"));

    let saved = json!({"type": "saved_messages", "id": 11, "messages": [{"id": 2, "date_unixtime": "1683554160", "text": "Buy rope"}]});
    at.write("all.json", json!({"contacts": {"list": [1]}, "chats": {"list": [chat(), saved]}}).to_string());
    let again = run(&at, "all.json").await.unwrap();
    has(&again, "Messages: 1 brought, and searchable; 2 known already");

    let expected = json!([{
        "text": "Le café est fermé", "chat_id": -1_000_000_000_077_i64, "message_id": 2,
        "time": "2023-05-08T13:56:00Z", "speaker": "Zoë", "origin": "import",
    }]);
    assert_eq!(json!(at.hits("cafe").await), expected);
    assert!(!at.database_holds(&key()) && !at.database_holds("a1b2"));
    assert_eq!(at.home.store.read(|db| db.person(UserId(OWNER))).await.unwrap().unwrap().name, "Live name");
}

#[tokio::test]
async fn an_export_reads_the_same_however_it_was_saved() {
    let text = serde_json::to_string_pretty(&chat()).unwrap().replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    let forms: [Vec<u8>; 4] = [
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        encoding_rs::WINDOWS_1252.encode(&text).0.into(),
    ];
    for bytes in forms {
        let at = BareHome::open().await;
        at.write("result.json", bytes);
        run(&at, "result.json").await.unwrap();
        assert_eq!(at.found("cafe").await, ["Le café est fermé"]);
    }
}

#[tokio::test]
async fn a_broken_export_is_refused_with_the_place_and_changes_nothing() {
    let at = BareHome::open().await;
    let whole = serde_json::to_string_pretty(&chat()).unwrap();
    let cases = [
        (whole.trim_end_matches('}').to_owned(), "cut short"),
        (whole.replace("\"id\": 3,", "\"id\": 3"), " at line 2"),
        (whole.replace("2023-05-08T13:56:00", "soon"), "message 2 has no readable date at line"),
        (whole.replace("fermé", &"x".repeat(3 << 20)), "larger than 2 MiB"),
        ("<html>".into(), "at line 1 column 1"),
        ("[{\"uuid\": \"a\"}, {\"name\": 1}]".into(), "an entry is no conversation"),
        ("PK and no more".into(), "damaged zip"),
        ("{\"name\": \"a package\"}".into(), "holds no chat"),
    ];
    for (text, cause) in cases {
        at.write("result.json", text);
        let refusal = run(&at, "result.json").await.unwrap_err();
        assert!(refusal.contains(cause) && !refusal.contains('\n'), "{refusal}");
    }
    assert!(at.found("cafe").await.is_empty());
    at.write("pictures/cat.png", "");
    for (name, cause) in [("missing", "check the path"), ("pictures", "nothing to import"), ("home", "this home")] {
        assert!(run(&at, name).await.unwrap_err().contains(cause), "{name}");
    }
}

#[tokio::test]
async fn telegrams_own_escapes_are_read() {
    let at = BareHome::open().await;
    at.write("result.json", chat().to_string().replace(" est ", r"\x0Cest\\x41"));
    run(&at, "result.json").await.unwrap();
    assert_eq!(at.found("cafe").await, ["Le café\x0cest\\x41fermé"]);
}

fn zipped(files: &[(&str, Value)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.to_string().as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[tokio::test]
async fn chatgpts_export_is_read_from_its_zip_and_from_one_of_its_files_alike() {
    let node = |role: &str, second: u32, parts: Value| json!({"message": {"author": {"role": role}, "create_time": 1.7e9 + f64::from(second), "content": {"parts": parts}}});
    let instructions = |rule: &str| {
        let data = json!({"about_user_message": "I keep bees", "about_model_message": rule});
        json!({"message": {"author": {"role": "user"}, "metadata": {"user_context_message_data": data}}})
    };
    let first = json!([{"id": "a", "create_time": 1.7e9, "mapping": {
        "root": {"message": null}, "i": instructions("Always rhyme."),
        "z": node("user", 1, json!([{"asset_pointer": "file-1"}, "Which moth is this?"])),
        "y": node("tool", 2, json!(["moth catalogue"])),
        "x": node("assistant", 3, json!(["A hawk moth.\u{e200}cite\u{e202}turn0\u{e201}"])),
    }}]);
    let second = json!([{"id": "b", "create_time": 1.8e9, "mapping": {"i": instructions("Never rhyme.")}}]);
    let at = BareHome::open().await;
    let files =
        [("conversations-000.json", first.clone()), ("conversations-001.json", second), ("user.json", json!({}))];
    at.write("export.zip", zipped(&files));
    has(&run(&at, "export.zip").await.unwrap(), "Left behind: user.json");

    let mut found = at.found("moth").await;
    found.sort();
    assert_eq!(found, ["A hawk moth.", "Which moth is this?"]);
    assert_eq!(at.found("bees").await, ["I keep bees"]);
    assert_eq!(lessons(&at).await, ["Never rhyme."]);
    at.write("conversations.json", first.to_string());
    has(&run(&at, "conversations.json").await.unwrap(), "Messages: 2 known already");
}

#[tokio::test]
async fn claudes_export_brings_its_talk_its_memory_and_its_projects() {
    let blocks =
        json!([{"type": "thinking", "thinking": "ponder the quince"}, {"type": "text", "text": "Poach the quince."}]);
    let talk = json!([{"uuid": "c", "chat_messages": [
        {"sender": "human", "text": "See this", "content": [], "created_at": "2025-10-01T08:00:00.5Z",
         "attachments": [{"file_name": "a.txt", "extracted_content": "Medlar jelly"}]},
        {"sender": "assistant", "text": "ponder the quince", "content": blocks, "created_at": "2025-10-01T08:00:09Z"},
    ]}]);
    let project = json!([{"name": "Orchard", "prompt_template": "", "docs": [{"filename": "trees.md", "content": "Two damsons"}]}]);
    let memory = json!([{"conversations_memory": "Lives in Ghent"}]);
    let at = BareHome::open().await;
    let files = [("data/conversations.json", talk), ("data/projects.json", project), ("data/memories.json", memory)];
    at.write("export.zip", zipped(&files));
    run(&at, "export.zip").await.unwrap();

    assert_eq!(at.found("quince").await, ["Poach the quince."]);
    assert_eq!(at.found("medlar").await, ["See this\na.txt\nMedlar jelly"]);
    assert_eq!(at.read("home/memories/notes/imported/claude/orchard/trees.md"), "Two damsons\n");
    assert_eq!(at.found("Ghent").await, ["Lives in Ghent"]);
}
