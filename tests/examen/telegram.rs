//! The Telegram client against a server that misbehaves as the real one can.

use std::time::Duration;

use examen::{
    config::TelegramSettings,
    domain::{
        conversation::Conversation,
        event::Event,
        ids::{ChatId, MessageId, TopicId},
        outgoing::{Button, Keyboard, OutgoingFile},
    },
    telegram::{Failure, MAX_DOWNLOAD_BYTES, Me, Part, SendOptions, Telegram, render},
};
use serde_json::json;

use crate::support::telegram::{BOT_NAME, FakeTelegram, Fault, TOKEN};

const ADA: i64 = 7;
const DM: Conversation = Conversation::of(ChatId(ADA));
const FORUM: i64 = -100;

async fn connect() -> (FakeTelegram, Telegram, Me) {
    let fake = FakeTelegram::start().await;
    let telegram = Telegram::new(&fake.settings()).unwrap();
    let me = telegram.me().await.unwrap();
    (fake, telegram, me)
}

async fn send(telegram: &Telegram, to: Conversation, markdown: &str) -> Result<MessageId, Failure> {
    telegram.send(to, &render(markdown)[0], &SendOptions::default()).await
}

fn topic(id: i64) -> Conversation {
    Conversation { chat: ChatId(FORUM), topic: Some(TopicId(id)) }
}

fn keyboard() -> Keyboard {
    vec![vec![Button { label: "✅ 1".into(), data: "yes:1".into() }]]
}

#[tokio::test]
async fn updates_stay_until_they_are_acknowledged() {
    let (fake, telegram, me) = connect().await;
    assert_eq!(me.username, BOT_NAME);
    fake.number_updates_from(1 << 40);
    let update = fake.push("message", json!({}));
    telegram.delete_webhook().await.unwrap();
    let first = telegram.poll(&me, None, Duration::ZERO).await.unwrap();
    assert_eq!(telegram.poll(&me, None, Duration::ZERO).await.unwrap(), first);
    let offset = Some(first[0].id + 1);
    assert_eq!(telegram.poll(&me, offset, Duration::ZERO).await.unwrap(), []);
    assert_eq!(fake.pending(), 0);
    fake.redeliver(update);
    assert_eq!(telegram.poll(&me, offset, Duration::ZERO).await.unwrap(), first);

    let (woken, _) = tokio::join!(telegram.poll(&me, offset, Duration::from_secs(600)), async {
        fake.wait_for_calls("getUpdates", 5).await;
        fake.say(ADA, "Hello")
    });
    assert_eq!(woken.unwrap().len(), 1);
    assert!(fake.calls("getUpdates").iter().all(|call| call["allowed_updates"].is_array()));
}

#[tokio::test]
async fn an_unknown_or_unreadable_update_spares_its_neighbours() {
    let (fake, telegram, me) = connect().await;
    let too_deep = (0..150).fold(json!(0), |inner, _| json!([inner]));
    fake.say(ADA, "Before");
    fake.say_with(ADA, ADA, json!({"scent": {"of": "rain"}}));
    fake.push("message", json!({"chat": "nowhere", "maze": too_deep}));
    fake.say_with(ADA, ADA, json!({"text": "After", "entities": [{"type": "glitter", "offset": 0, "length": 5}]}));
    let updates = telegram.poll(&me, None, Duration::ZERO).await.unwrap();
    let heard: Vec<_> = updates.iter().map(|update| update.event.is_some()).collect();
    assert_eq!(heard, [true, false, false, true]);
}

#[tokio::test]
async fn taps_reactions_replies_and_edits_are_heard() {
    let (fake, telegram, me) = connect().await;
    let options = SendOptions { keyboard: keyboard(), silent: true, reply_to: None };
    telegram.send(topic(9), &render("Agreed?")[0], &options).await.unwrap();
    let question = fake.see(FORUM, "Agreed?").await;
    assert_eq!(question.params["disable_notification"], true);
    assert_eq!(question.params["link_preview_options"]["is_disabled"], true);
    fake.tap(ADA, &question, "✅");
    fake.react(ADA, &question, &["👎"]);
    fake.react(ADA, &question, &[]);
    fake.edit(&fake.reply(ADA, &question, "14"), "41");

    let updates = telegram.poll(&me, None, Duration::ZERO).await.unwrap();
    let events: Vec<_> = updates.into_iter().filter_map(|update| update.event).collect();
    let [Event::Tap(tap), Event::Reaction(given), Event::Reaction(taken), Event::Message(said), Event::Edit(edited)] =
        &events[..]
    else {
        panic!("{events:#?}");
    };
    assert_eq!((tap.conversation, tap.data.as_str()), (topic(9), "yes:1"));
    assert_eq!((given.emoji.concat().as_str(), taken.emoji.len()), ("👎", 0));
    assert_eq!((said.addressed, edited.id, edited.text.as_str()), (true, said.id, "41"));
}

#[tokio::test]
async fn polling_outlives_conflicts_and_a_hang() {
    let (fake, telegram, me) = connect().await;
    fake.say(ADA, "Still there?");
    fake.fail_next("getUpdates", [Fault::Error(409, "Conflict"), Fault::Hang]);
    let poll = || telegram.poll(&me, None, Duration::ZERO);
    assert!(matches!(poll().await, Err(Failure::Conflict(_))));
    assert!(matches!(poll().await, Err(Failure::Uncertain(_))));
    assert_eq!(poll().await.unwrap().len(), 1);
}

#[tokio::test]
async fn awkward_and_long_replies_arrive_whole() {
    let (fake, telegram, _) = connect().await;
    let code = format!("```\n{}```", "ж < b && c\n".repeat(900));
    let markdown = format!("**a _b** c_ <div>\n\n|x|y|\n|-|-|\n|1|2|\n\n{}\n\n{code}", "🦀".repeat(3000));
    for part in render(&markdown) {
        telegram.send(DM, &part, &SendOptions::default()).await.unwrap();
    }
    let shown: String = fake.sent(ADA).into_iter().map(|message| message.text).collect();
    assert_eq!(["<div>", "🦀", "ж < b && c"].map(|words| shown.matches(words).count()), [1, 3000, 900]);
    assert!(fake.refusals().is_empty());
}

#[tokio::test]
async fn refused_markup_goes_once_more_as_plain_text() {
    let (fake, telegram, _) = connect().await;
    let refusal = Fault::Error(400, "Bad Request: can't parse entities");
    fake.fail_next("sendMessage", [refusal.clone()]);
    send(&telegram, DM, "[a < b](https://a.example)").await.unwrap();
    assert_eq!(fake.sent(ADA)[0].text, "a < b (https://a.example)");

    fake.fail_next("sendMessage", vec![refusal; 9]);
    assert!(matches!(send(&telegram, DM, "Never").await, Err(Failure::Refused(_))));
    assert_eq!(fake.calls("sendMessage").len(), 4);
}

#[tokio::test]
async fn general_has_no_thread_and_a_lost_topic_or_reply_costs_no_message() {
    let (fake, telegram, _) = connect().await;
    send(&telegram, topic(1), "General").await.unwrap();
    send(&telegram, topic(9), "Nine").await.unwrap();
    let reasons = ["Bad Request: message to be replied not found", "Bad Request: TOPIC_DELETED"];
    fake.fail_next("sendMessage", reasons.map(|reason| Fault::Error(400, reason)));
    let options = SendOptions { reply_to: Some(MessageId(3)), ..SendOptions::default() };
    telegram.send(topic(9), &render("Orphan")[0], &options).await.unwrap();
    assert_eq!(fake.sent(FORUM).iter().map(|message| message.topic).collect::<Vec<_>>(), [None, Some(9), None]);
    assert!(fake.refusals().is_empty());
}

#[tokio::test]
async fn each_failure_is_named_after_one_attempt() {
    let (fake, telegram, _) = connect().await;
    let cases = [
        (Fault::RetryAfter(17), Failure::RetryAfter(Duration::from_secs(17))),
        (Fault::Migrated(FORUM), Failure::Migrated(ChatId(FORUM))),
        (Fault::Error(502, "Bad Gateway"), Failure::ServerError("Bad Gateway".into())),
        (Fault::Error(403, "bot was blocked"), Failure::Refused("bot was blocked".into())),
        (Fault::Error(404, "Not Found"), Failure::Unauthorized),
        (Fault::Error(504, "Gateway Timeout"), Failure::Uncertain("Gateway Timeout".into())),
        (Fault::Page(404), Failure::Unreachable("HTTP status 404".into())),
        (Fault::Page(413), Failure::Refused("HTTP status 413".into())),
    ];
    for (fault, failure) in cases.clone() {
        fake.fail_next("sendMessage", [fault]);
        assert_eq!(send(&telegram, DM, "Hello").await, Err(failure));
    }
    assert_eq!(fake.calls("sendMessage").len(), cases.len());
}

#[tokio::test]
async fn a_dropped_connection_is_uncertain_and_a_refused_one_is_not() {
    let (fake, telegram, _) = connect().await;
    fake.fail_next("sendMessage", [Fault::Drop, Fault::DropAfterTaking]);
    for delivered in [0, 1] {
        assert!(matches!(send(&telegram, DM, "Hello").await, Err(Failure::Uncertain(_))));
        assert_eq!(fake.sent(ADA).len(), delivered);
    }

    let not_listening = tokio::net::TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let api_url = format!("http://{}", not_listening.local_addr().unwrap()).parse().unwrap();
    let telegram = Telegram::new(&TelegramSettings { api_url, ..fake.settings() }).unwrap();
    let failure = send(&telegram, DM, "Hello").await.unwrap_err();
    assert!(matches!(failure, Failure::Unreachable(_)), "{failure}");
    assert!(!format!("{failure} {failure:?} {telegram:?}").contains(TOKEN));
}

#[tokio::test]
async fn a_wrong_token_is_named_and_an_echoed_one_is_hidden() {
    let (fake, telegram, _) = connect().await;
    let stranger = Telegram::new(&TelegramSettings { token: "1:wrong".into(), ..fake.settings() }).unwrap();
    assert_eq!(stranger.me().await, Err(Failure::Unauthorized));
    fake.fail_next("getMe", [Fault::Error(500, TOKEN)]);
    assert_eq!(telegram.me().await, Err(Failure::ServerError("4242:[token]".into())));
}

#[tokio::test]
async fn edits_change_text_and_buttons_and_may_change_nothing() {
    let (fake, telegram, _) = connect().await;
    let id = send(&telegram, DM, "Old").await.unwrap();
    let broken = Part { html: "<b>New".into(), plain: "New".into() };
    for _ in 0..2 {
        telegram.edit(DM.chat, id, &broken, &keyboard()).await.unwrap();
    }
    assert_eq!(fake.see(ADA, "New").await.buttons.len(), 1);
    telegram.set_keyboard(DM.chat, id, &Keyboard::new()).await.unwrap();
    assert_eq!(fake.sent(ADA)[0].buttons, []);
}

#[tokio::test]
async fn small_calls_have_the_documented_shape() {
    let (fake, telegram, _) = connect().await;
    telegram.react(DM.chat, MessageId(3), "❤\u{fe0f}").await.unwrap();
    telegram.typing(topic(9)).await.unwrap();
    telegram.answer_tap("q", Some(&"a".repeat(300))).await.unwrap();
    telegram.draft(DM, 5, "**So** far").await.unwrap();
    telegram.set_menu(Some(DM.chat), &[("new".into(), "Start afresh".into())]).await.unwrap();
    let menu = json!([{"command": "new", "description": "Start afresh"}]);
    for (method, params) in [
        ("setMessageReaction", json!({"chat_id": ADA, "message_id": 3, "reaction": [{"type": "emoji", "emoji": "❤"}]})),
        ("sendChatAction", json!({"chat_id": FORUM, "message_thread_id": 9, "action": "typing"})),
        ("answerCallbackQuery", json!({"callback_query_id": "q", "text": "a".repeat(199) + "…"})),
        (
            "sendMessageDraft",
            json!({"chat_id": ADA, "draft_id": 5, "text": "<b>So</b> far", "parse_mode": "HTML", "can_stop": true}),
        ),
        ("setMyCommands", json!({"commands": menu, "scope": {"type": "chat", "chat_id": ADA}})),
    ] {
        assert_eq!(fake.calls(method), [params]);
    }
}

#[tokio::test]
async fn a_file_arrives_with_its_whole_caption() {
    let (fake, telegram, _) = connect().await;
    let chart = OutgoingFile { name: "chart.png".into(), bytes: vec![1, 2, 3], picture: true, original: None };
    telegram.send_file(topic(9), &chart, "**Week** 1").await.unwrap();
    let photo = fake.see(FORUM, "Week 1").await;
    assert_eq!((photo.topic, photo.file), (Some(9), Some((chart.name.clone(), chart.bytes.clone()))));

    fake.fail_next("sendPhoto", [Fault::Error(400, "Bad Request: PHOTO_INVALID_DIMENSIONS")]);
    telegram.send_file(DM, &chart, &"word ".repeat(300)).await.unwrap();
    let sent = fake.sent(ADA);
    assert_eq!(sent[0].params["document"], "chart.png");
    assert_eq!(sent[1].text.matches("word").count(), 300);
}

#[tokio::test]
async fn downloads_stop_at_the_limit() {
    let (fake, telegram, _) = connect().await;
    fake.add_file("small", "hello");
    fake.add_file("huge", vec![0; MAX_DOWNLOAD_BYTES as usize + 1]);
    assert_eq!(telegram.download("small").await.unwrap(), b"hello");
    assert!(telegram.download("huge").await.unwrap_err().to_string().contains("20 MB"));
    assert!(matches!(telegram.download("gone").await, Err(Failure::Refused(_))));
}
