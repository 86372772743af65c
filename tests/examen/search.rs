//! Searching messages and notes: what is found, and by whom.

use std::sync::Arc;

use examen::{
    access::Caller,
    approval::Applier,
    budget::BudgetedModel,
    config::Provider,
    domain::{
        conversation::Conversation,
        ids::{ChatId, MessageId, UserId},
        work::{MessageOrigin, TurnOrigin},
    },
    lessons::Rulebook,
    llm::{Model, ToolCall},
    review::after_decision,
    search::catch_up,
    speech::Speaker,
    store::{ImportedMessage, NewMessage, NewTurn, Purpose},
    tools::{RunningTurn, local_toolbox},
};
use serde_json::json;

use crate::support::{
    bare_home::{BareHome, OWNER},
    model::FakeModel,
};

const GUEST: i64 = 22;
const GROUP: i64 = -33;

fn message(chat: i64, origin: MessageOrigin, text: &str) -> NewMessage<'_> {
    NewMessage {
        conversation: Conversation::of(ChatId(chat)),
        number: MessageId(1),
        user: Some(UserId(chat.abs())),
        origin,
        text,
        reply_to: None,
        overheard: false,
        turn: None,
        post: None,
        approval_request: None,
    }
}

async fn say(at: &BareHome, chat: i64, text: &'static str) -> i64 {
    at.home.store.write(move |db| db.add_message(&message(chat, MessageOrigin::Typed, text))).await.unwrap()
}

async fn call(at: &BareHome, chat: i64, origin: TurnOrigin, tool: &str, query: &str) -> String {
    let caller = at.home.write(move |tx| {
        let turn = NewTurn {
            conversation: Conversation::of(ChatId(chat)),
            session: 1,
            user: UserId(if chat == GUEST { GUEST } else { OWNER }),
            origin,
            said: "",
            request: "",
            outside: false,
            private: false,
            work: &[],
        };
        let caller = Caller::of(tx, tx.db.begin_turn(&turn)?)?;
        Ok((Speaker::new(tx, &caller.turn, &Rulebook::in_force(tx).for_chat(caller.scope)?), caller))
    });
    let (speaker, caller) = caller.await.unwrap();
    let model = Model::new(&FakeModel::start().await.settings(Provider::OpenAi), None, at.home.clock.clone()).unwrap();
    let model = BudgetedModel::new(&at.home, model, Purpose::Chat, caller.turn.user);
    let tools = local_toolbox(&at.home, Arc::new(Applier::new(at.home.clone(), at.gate.clone(), after_decision)));
    let call = ToolCall { id: "1".into(), name: tool.into(), arguments: json!({ "query": query }).to_string() };
    tools
        .dispatch(&Arc::new(RunningTurn::new(caller, Arc::new(speaker), model, Default::default())), 0, &call)
        .await
        .unwrap()
        .unwrap()
}

#[tokio::test]
async fn any_script_is_found_and_a_query_is_only_text() {
    let at = BareHome::open().await;
    let texts = ["我的猫住在東京", "Вчера были в МОСКВЕ", "Un café près du lac", "NEAR or far"];
    for text in texts {
        say(&at, OWNER, text).await;
    }
    for (query, n) in [("猫", 0), ("東京", 0), ("москва", 1), ("CAFE", 2), ("\"pres* -(", 2), ("NEAR(words:", 3)]
    {
        assert_eq!(at.found(query).await, [texts[n]], "{query}");
    }
    for query in ["", "\"", "*", "_c11", "\0"] {
        assert!(at.found(query).await.is_empty(), "{query}");
    }
}

#[tokio::test]
async fn an_answer_is_found_by_its_question_and_the_products_words_are_not() {
    let at = BareHome::open().await;
    say(&at, OWNER, "Which locker is ours?").await;
    say(&at, GROUP, "Lunch at noon").await;
    say(&at, OWNER, "Number 41").await;
    for origin in [MessageOrigin::Notice, MessageOrigin::Command] {
        at.home.store.write(move |db| db.add_message(&message(OWNER, origin, "locker"))).await.unwrap();
    }
    assert_eq!(at.found("locker").await, ["Which locker is ours?", "Number 41"]);
}

#[tokio::test]
async fn a_guest_and_a_group_find_only_their_own() {
    let at = BareHome::open().await;
    say(&at, OWNER, "The gift is a kayak").await;
    say(&at, GUEST, "The gift is a scarf").await;
    say(&at, GROUP, "The gift is a cake").await;
    for chat in [GUEST, GROUP] {
        let (speaker, text, now) = ("Ada".into(), "The gift is a piano".into(), at.home.clock.now());
        let old = ImportedMessage {
            identity: examen::store::MessageIdentity::NumberAndTime,
            chat: ChatId(chat),
            number: MessageId(9),
            user: None,
            speaker,
            text,
            at: now,
            reply_to: None,
        };
        at.home.store.write(move |db| db.import_message(&old)).await.unwrap();
    }
    at.write("home/memories/notes/plans.md", "The gift is a kayak or a piano");
    at.write("home/memories/notes/users/22.md", "The gift is a scarf");
    at.write("home/memories/notes/groups/-33.md", "The gift is a cake");

    let all = ["kayak", "scarf", "cake", "piano"];
    for tool in ["history_search", "memory_search"] {
        for (chat, expected) in [(OWNER, &all[..]), (GUEST, &["scarf"]), (GROUP, &["cake"])] {
            let answer = call(&at, chat, TurnOrigin::Message, tool, "gift").await;
            assert_eq!(all.into_iter().filter(|it| answer.contains(it)).collect::<Vec<_>>(), expected, "{tool}");
        }
    }
    assert!(call(&at, OWNER, TurnOrigin::Message, "history_search", "piano").await.contains("<outside"));
    assert!(!call(&at, OWNER, TurnOrigin::Message, "history_search", "kayak").await.contains("<outside"));
}

#[tokio::test]
async fn nothing_that_learning_reads_finds_what_was_private() {
    let at = BareHome::open().await;
    let dm = Conversation::of(ChatId(OWNER));
    at.home.store.write(move |db| db.update_conversation(dm, |state| state.private = true)).await.unwrap();
    say(&at, OWNER, "The diagnosis was mild").await;
    for origin in [TurnOrigin::Message, TurnOrigin::WrapUp, TurnOrigin::Reflection] {
        assert!(!call(&at, OWNER, origin, "history_search", "diagnosis").await.contains("mild"));
    }
}

#[tokio::test]
async fn the_index_follows_edits_and_a_group_that_moves() {
    let at = BareHome::open().await;
    let row = say(&at, GROUP, "Meet at the mill").await;
    catch_up(&at.home).await.unwrap();
    at.home.store.write(move |db| db.edit_message(row, "Meet at the pier")).await.unwrap();
    assert!(at.found("mill").await.is_empty());
    assert_eq!(at.found("pier").await, ["Meet at the pier"]);

    at.home.store.write(|db| db.migrate_chat(ChatId(GROUP), ChatId(-44))).await.unwrap();
    assert!(call(&at, -44, TurnOrigin::Message, "history_search", "meet").await.contains("pier"));
    assert!(!call(&at, GROUP, TurnOrigin::Message, "history_search", "meet").await.contains("pier"));

    for text in ["Oolong on Sundays", "Sencha on Sundays"] {
        at.write("home/memories/notes/tea.md", format!("# Tea\n\n{text}\n"));
        assert_eq!(at.found("sunday").await, [text]);
    }
}

#[tokio::test]
async fn forgotten_words_leave_the_database_file() {
    let at = BareHome::open().await;
    say(&at, OWNER, "What was the word?").await;
    let row = say(&at, OWNER, "It is Qzvrkxwpt").await;
    catch_up(&at.home).await.unwrap();
    say(&at, OWNER, "Someone wrote: It is Qzvrkxwpt").await;
    assert_eq!(at.found("qzvrkxwpt").await.len(), 2);
    assert!(at.database_holds("qzvrk"));

    at.home.write(move |tx| examen::forget::forget_message(tx, &tx.db.message(row)?.unwrap())).await.unwrap();
    assert!(at.home.store.empty_log().await.unwrap());
    assert!(!at.database_holds("zvrk") && !at.database_holds("xwpt"));
    assert!(at.found("qzvrkxwpt").await.is_empty());
    assert_eq!(at.found("someone").await, ["Someone wrote: [forgotten]"]);
}

#[tokio::test]
async fn an_old_message_is_found_by_two_words_that_are_each_frequent() {
    let at = BareHome::open().await;
    say(&at, OWNER, "red door").await;
    let fill = at.home.store.write(|db| {
        let texts = std::iter::repeat_n("red car", 2100).chain(std::iter::repeat_n("blue door", 2100));
        texts.map(|text| db.add_message(&message(OWNER, MessageOrigin::Typed, text))).collect::<Result<Vec<_>, _>>()
    });
    fill.await.unwrap();
    assert!(at.found("red door").await.contains(&"red door".to_owned()));
}
