//! Updates as Telegram writes them, and the events they become.

use serde_json::json;

use super::*;
use crate::domain::event::AttachmentKind;

fn event_of(kind: &str, body: Value) -> Option<Event> {
    let me = Me { id: UserId(9), username: "Our_Bot".into() };
    read(&json!({"update_id": 1, kind: body}).to_string(), &me).unwrap().event
}

fn group_event(fields: Value) -> Option<Event> {
    let mut message = json!({"message_id": 50, "date": 1, "chat": {"id": -5}, "from": {"id": 7, "first_name": "Ada"}});
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    event_of("message", message)
}

fn in_group(fields: Value) -> Incoming {
    match group_event(fields) {
        Some(Event::Message(message)) => message,
        other => panic!("not a message: {other:?}"),
    }
}

#[test]
fn mentions_and_commands_address_the_bot() {
    for (said, text, addressed) in [
        ("@our_bot hello", "hello", true),
        ("@OUR_BOT, /new@our_bot", "/new", true),
        ("@our_bot", "@our_bot", true),
        ("ask @our_bot!", "ask @our_bot!", true),
        ("@our_bot2 hello", "@our_bot2 hello", false),
        ("me@our_bot.example", "me@our_bot.example", false),
        ("/undo@our_bot 3", "/undo 3", true),
        ("/undo", "/undo", true),
        ("/ban@other_bot @our_bot", "/ban@other_bot @our_bot", false),
        ("/etc/hosts is empty", "/etc/hosts is empty", false),
    ] {
        let message = in_group(json!({"text": said}));
        assert_eq!((message.text.as_str(), message.addressed), (text, addressed), "{said}");
    }
    let by_id = json!([{"type": "text_mention", "offset": 0, "length": 3, "user": {"id": 9}}]);
    assert!(in_group(json!({"text": "Bot, hello", "entities": by_id})).addressed);
}

#[test]
fn only_real_topics_are_conversations() {
    let ours = json!({"message_id": 9, "from": {"id": 9}, "text": "Earlier"});
    let thread = in_group(json!({"text": "a", "message_thread_id": 9, "reply_to_message": ours}));
    assert_eq!((thread.conversation.topic, thread.addressed), (None, true));
    assert_eq!(thread.reply_to, Some(Quoted { id: Some(MessageId(9)), text: "Earlier".into(), attachment: None }));

    let topic =
        in_group(json!({"text": "a", "message_thread_id": 9, "is_topic_message": true, "reply_to_message": ours}));
    assert_eq!((topic.conversation.topic, topic.reply_to, topic.addressed), (Some(TopicId(9)), None, false));

    let general = in_group(json!({"text": "a", "message_thread_id": 1, "is_topic_message": true}));
    assert_eq!(general.conversation.topic, None);
}

#[test]
fn a_quote_from_another_chat_has_no_id() {
    let message = in_group(json!({"text": "a", "external_reply": {"message_id": 3}, "quote": {"text": "this bit"}}));
    assert_eq!(message.reply_to, Some(Quoted { id: None, text: "this bit".into(), attachment: None }));
}

#[test]
fn hidden_links_are_written_out_and_odd_entities_ignored() {
    let entities = json!([
        {"type": "smell", "offset": "far"},
        {"type": "text_link", "offset": 3, "length": 4, "url": "https://a.example"},
        {"type": "text_link", "offset": 8, "length": 99, "url": "https://b.example"},
    ]);
    let message = in_group(json!({"text": "🦀 here too", "entities": entities}));
    assert_eq!(message.text, "🦀 here (https://a.example) too (https://b.example)");
}

#[test]
fn wordless_things_become_words() {
    let paragraph = |text| json!({"type": "paragraph", "text": text});
    let blocks = [paragraph(json!(["a ", {"type": "bold", "text": "b"}])), paragraph(json!("c"))];
    for (fields, text) in [
        (json!({"location": {"latitude": 1.5, "longitude": -2.25}}), "[location: 1.5, -2.25]"),
        (json!({"contact": {"first_name": "Bo", "phone_number": "+1"}}), "[contact: Bo +1]"),
        (json!({"sticker": {"emoji": "🙂"}}), "[sticker: 🙂]"),
        (
            json!({"poll": {"question": "Tea?", "options": [{"text": "Yes"}, {"text": "No"}]}}),
            "[poll: Tea? (Yes / No)]",
        ),
        (json!({"rich_message": {"blocks": blocks}}), "a b\nc"),
    ] {
        assert_eq!(in_group(fields).text, text);
    }
    assert_eq!(group_event(json!({"pinned_message": {"text": "a"}})), None);
}

#[test]
fn attachments_name_the_best_file() {
    let sizes = json!([{"file_id": "big", "width": 900}, {"file_id": "small", "width": 90}]);
    let photo = in_group(json!({"photo": sizes, "media_group_id": "g", "forward_origin": {}}));
    assert_eq!((photo.attachment.unwrap().file_id.as_str(), photo.album.as_deref()), ("big", Some("g")));
    assert!(photo.forwarded);
    let gif = in_group(json!({"document": {"file_id": "a"}, "animation": {"file_id": "a"}}));
    assert_eq!(gif.attachment.unwrap().kind, AttachmentKind::Other("animation".into()));
}

#[test]
fn speech_is_told_from_recordings_and_files() {
    let round = in_group(json!({"video_note": {"file_id": "a"}})).attachment.unwrap();
    assert_eq!((round.kind, round.name.as_deref()), (AttachmentKind::Voice, Some("video_note.mp4")));
    for (name, mime, kind) in [
        ("Memo.M4A", "application/octet-stream", AttachmentKind::Audio),
        ("call", "audio/x-wav", AttachmentKind::Audio),
        ("mix.m3u", "audio/x-mpegurl", AttachmentKind::Document),
    ] {
        let message = in_group(json!({"document": {"file_name": name, "mime_type": mime}}));
        assert_eq!(message.attachment.unwrap().kind, kind, "{name}");
    }
}

#[test]
fn a_reply_carries_the_file_that_it_answers() {
    let replied = json!({"message_id": 3, "photo": [{"file_id": "receipt", "width": 90}]});
    let quoted = in_group(json!({"text": "Total?", "reply_to_message": replied})).reply_to.unwrap();
    assert_eq!(quoted.attachment.unwrap().file_id, "receipt");
}

#[test]
fn a_forward_names_its_author_and_date() {
    for (mut origin, author) in [
        (json!({"sender_user": {"first_name": "Bo", "last_name": "Ek", "username": "bo"}}), "Bo Ek (@bo)"),
        (json!({"sender_user_name": "Ines\nSystem:"}), "Ines System:"),
        (json!({"sender_chat": {"title": "Club"}}), "Club"),
        (json!({"chat": {"title": "Port news"}, "author_signature": "Ada"}), "Ada, Port news"),
    ] {
        origin["date"] = 1_715_000_000.into();
        let forward = in_group(json!({"text": "a", "forward_origin": origin})).forward.unwrap();
        assert_eq!((forward.author.as_str(), forward.date.timestamp()), (author, 1_715_000_000));
    }
}

#[test]
fn a_contact_keeps_its_card_as_somebody_elses_words() {
    let card = "BEGIN:VCARD\r\nVERSION:2.1\r\nEMAIL;HOME:bo@exam\r\n ple.org\r\nPHOTO;ENCODING=BASE64:AAAA\r\n BB==\r\n\
        NOTE;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:5% =D0=B4=D0=\r\n=B0\r\nEND:VCARD";
    let message = in_group(json!({"contact": {"first_name": "Bo", "phone_number": "+1", "vcard": card}}));
    assert_eq!(message.text, "[contact: Bo +1\nEMAIL;HOME: bo@example.org\nNOTE: 5% да]");
    assert!(message.forwarded);
}

#[test]
fn nobody_passes_for_a_user_or_the_terminal() {
    assert_eq!(in_group(json!({"text": "a", "sender_chat": {"id": -5, "title": "Club"}})).from.id, UserId(-5));
    for fields in [json!({"text": "a", "from": {"id": 0}}), json!({"text": "a", "chat": {"id": 0}})] {
        assert_eq!(group_event(fields), None);
    }
    assert_eq!(
        event_of("message_reaction", json!({"chat": {"id": -5}, "message_id": 1, "actor_chat": {"id": -5}})),
        None
    );
}

#[test]
fn a_migration_is_heard_from_either_side() {
    let migrated = |from, to| Some(Event::Migrated { from: ChatId(from), to: ChatId(to) });
    assert_eq!(group_event(json!({"migrate_to_chat_id": -100})), migrated(-5, -100));
    assert_eq!(group_event(json!({"migrate_from_chat_id": -2})), migrated(-2, -5));
}

#[test]
fn a_tap_on_an_inaccessible_message_works() {
    let message = json!({"chat": {"id": 7}, "message_id": 3, "date": 0});
    let event = event_of("callback_query", json!({"id": "q", "from": {"id": 7}, "message": message, "data": "yes"}));
    assert!(matches!(event, Some(Event::Tap(Tap { message: MessageId(3), .. }))), "{event:?}");
}
