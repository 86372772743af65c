//! Photos, albums, documents and voice notes.

use axum::{Json, Router, routing::post};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{
    bot::{Bot, FRIEND, GROUP, OWNER, STRANGER, WIRES},
    model::Step,
    site::Site,
    telegram::{BOT_NAME, Fault},
};

const JPEG: &[u8] = b"\xFF\xD8\xFF\xE0 a small picture";

fn photo(bot: &Bot, album: &str, caption: Option<&str>) -> Value {
    bot.telegram.add_file("photo", JPEG);
    json!({"photo": [{"file_id": "photo", "width": 90}], "media_group_id": album, "caption": caption})
}

fn pictures_seen(bot: &Bot) -> Vec<usize> {
    let picture = BASE64_STANDARD.encode(JPEG);
    bot.model.requests().iter().map(|request| request.body.to_string().matches(&picture).count()).collect()
}

/// Each photo comes in a poll of its own, and all within the album's pause. Returns what the chat was sent.
async fn send_album(bot: &Bot, chat: i64, photos: &[(i64, &str, Option<&str>)]) -> Vec<String> {
    let last = bot.telegram.last_id();
    let sending = async {
        for &(user, album, caption) in photos {
            bot.telegram.say_with(user, chat, photo(bot, album, caption));
            bot.telegram.wait_for("a poll", |fake| (fake.pending() == 0).then_some(())).await;
        }
    };
    bot.clock.held_during(sending).await;
    bot.settle().await;
    bot.telegram.sent_after(chat, last).into_iter().map(|sent| sent.text).collect()
}

#[tokio::test]
async fn an_album_over_several_polls_is_one_turn() {
    for wire in WIRES {
        let bot = Bot::new().await.wire(wire).run().await;
        bot.model.otherwise("Noted.");
        let photos = [(OWNER, "a", Some("Which is best?")), (OWNER, "a", None), (OWNER, "a", None)];
        assert_eq!(send_album(&bot, OWNER, &photos).await, ["Noted."]);
        assert_eq!(pictures_seen(&bot), [3]);
    }
}

#[tokio::test]
async fn in_a_group_any_part_of_an_album_may_ask_and_no_other_album_comes_along() {
    let bot = Bot::start().await;
    bot.model.otherwise("Noted.");
    let question = format!("@{BOT_NAME} Which?");
    let photos = [
        (FRIEND, "unasked", None),
        (FRIEND, "a", None),
        (STRANGER, "theirs", Some("Look")),
        (FRIEND, "a", Some(question.as_str())),
        (FRIEND, "a", None),
    ];
    assert_eq!(send_album(&bot, GROUP, &photos).await, ["Noted."]);
    assert_eq!(pictures_seen(&bot), [3]);
}

#[tokio::test]
async fn a_document_is_outside_content_and_what_cannot_be_read_is_named() {
    let bot = Bot::start().await;
    bot.model.notes(&["High water at noon"]);
    bot.telegram.add_file("text", "High water at noon");
    bot.send(OWNER, OWNER, json!({"document": {"file_id": "text", "file_name": "tides.txt"}})).await;
    assert!(bot.model.last_request().asked().contains("<outside source=\"tides.txt\">High water at noon"));

    bot.telegram.add_file("pdf", "%PDF-1.4 and no more");
    for (fields, why) in [
        (json!({"document": {"file_id": "pdf", "file_name": "a.pdf"}}), "damaged"),
        (json!({"document": {"file_id": "big", "file_size": 30_000_000}}), "20 MB"),
        (json!({"video": {"file_id": "film"}}), "not this kind"),
        (json!({"voice": {"file_id": "voice"}}), "EXAMEN_TRANSCRIPTION_MODEL"),
    ] {
        assert!(bot.send(OWNER, OWNER, fields).await.contains(why), "{why}");
    }
    assert_eq!(bot.model.requests().len(), 1);
}

#[tokio::test]
async fn a_voice_note_counts_as_the_speakers_words() {
    let hear = post(async |_: axum::body::Bytes| Json(json!({"text": "Book the slipway"})));
    let ears = Site::serve(Router::new().route("/v1/audio/transcriptions", hear)).await;
    let bot = Bot::new().await.set("EXAMEN_TRANSCRIPTION_MODEL", "ears");
    let bot = bot.set("EXAMEN_TRANSCRIPTION_BASE_URL", ears.url("/v1")).run().await;
    bot.telegram.add_file("voice", "la la");
    bot.model.on("Book the slipway", ["Booked."]);
    assert_eq!(bot.send(OWNER, OWNER, json!({"voice": {"file_id": "voice"}})).await, "Booked.");
    assert_eq!(bot.column::<String>("SELECT text FROM messages WHERE origin = 'typed'"), ["Book the slipway"]);

    bot.send(OWNER, OWNER, json!({"caption": "Sum up", "audio": {"file_id": "voice", "file_name": "talk.mp3"}})).await;
    assert!(bot.model.last_request().asked().contains("<outside"), "a recording may be anyone's words");
    assert_eq!(bot.column::<String>("SELECT text FROM messages WHERE origin = 'typed'")[1], "Sum up");

    let overheard = bot.telegram.say_with(FRIEND, GROUP, json!({"voice": {"file_id": "voice"}}));
    bot.send(OWNER, GROUP, json!({"text": format!("@{BOT_NAME} What does she say?"), "reply_to_message": overheard}))
        .await;
    assert!(bot.model.last_request().asked().contains("<outside source=\"voice\">Book the slipway"));
}

#[tokio::test]
async fn a_download_outlasts_a_passing_failure() {
    let bot = Bot::start().await;
    bot.model.otherwise("Noted.");
    bot.telegram.fail_next("getFile", [Fault::RetryAfter(30), Fault::Page(502)]);
    bot.telegram.say_with(OWNER, OWNER, photo(&bot, "a", None));
    bot.hurry(chrono::Duration::seconds(10)).await;
    assert_eq!(pictures_seen(&bot), [1]);
    bot.telegram.also_sent(OWNER, &["Noted."]);
}

#[tokio::test]
async fn a_resumed_turn_fetches_no_file_again() {
    for fields in [
        json!({"document": {"file_id": "text", "mime_type": "text/plain"}}),
        json!({"document": {"file_id": "photo"}}),
        json!({"photo": [{"file_id": "photo", "width": 90}]}),
    ] {
        let mut bot = Bot::start().await;
        bot.telegram.add_file("text", "High water at noon");
        bot.telegram.add_file("photo", JPEG);
        let (slow, gate) = Step::text("Read.").held();
        bot.model.otherwise(slow);
        bot.telegram.say_with(OWNER, OWNER, fields);
        gate.reached().await;
        bot.stop().await;
        gate.release();
        bot.restart().await;
        bot.settle().await;
        assert_eq!((bot.count(OWNER, "Read."), bot.count(OWNER, ""), bot.telegram.calls("getFile").len()), (1, 1, 1));
    }
}
