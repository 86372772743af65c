//! A correction holds: its card, its check on every reply, and the help that a broken rule gets.

use chrono::Duration;
use serde_json::{Value, json};

use crate::support::{
    bot::{Bot, FRIEND, GROUP, OWNER},
    learning::{BRIEF, DATES, METRIC, PROJECT, Pupil, has, lacks},
    merged,
    model::{ModelRequest, Step},
    telegram::Sent,
};

const IN_MILES: &str = "It is 195 miles.";
const IN_KILOMETRES: &str = "It is 314 km.";
const REWRITE: &str = "The assistant's draft";

async fn start() -> Pupil {
    let bot = Pupil::start().await;
    bot.model.structured("exception", |_| json!({"asked_for": false}));
    bot
}

fn last(bot: &Pupil) -> Sent {
    let id = bot.telegram.last_id();
    bot.telegram.read(|it| it.chat == OWNER && it.id == id).pop().expect("the last message went to another chat")
}

/// The owner gets `bad`, and complains. Returns the card.
async fn complain(bot: &Pupil, bad: &str, complaint: &str, fix: &str, fields: Value) -> Sent {
    bot.turn("How far is Porto?", [bad]).await;
    let record = json!({"kind": "rule", "topic": "habit", "miss": "It was wrong.", "fix": fix, "quote": complaint});
    bot.turn(complaint, [Step::call("lesson_record", merged(record, fields)), IN_KILOMETRES.into()]).await;
    last(bot)
}

/// Puts a rule in force, with a check that is set by hand.
async fn enforce(bot: &Pupil, rule: &str, check: &str) {
    bot.correct(rule).await;
    bot.tap(&last(bot), "✅ For me").await;
    has(&bot.say(&format!("/lessons enforce #{} {check}", bot.lessons().len())).await, rule);
    bot.say("/new").await;
    bot.model.take_requests();
}

fn is_rewrite(request: &ModelRequest) -> bool {
    request.asked().contains(REWRITE)
}

/// The model drafts `draft`, and answers a call to rewrite it with `rewritten`. Returns what the owner gets.
async fn answer(bot: &Pupil, question: &str, draft: &'static str, rewritten: &'static str) -> String {
    bot.model.take_requests();
    bot.turn(question, [Step::with(move |request| if is_rewrite(request) { rewritten } else { draft })]).await
}

async fn system_in(bot: &Pupil, user: i64, chat: i64) -> String {
    bot.say_in(user, chat, "@examen_test_bot Hello").await;
    bot.model.last_request().system()
}

#[tokio::test]
async fn one_correction_and_one_tap_change_the_next_answer_in_three_languages() {
    for (bad, complaint, rule, checked, again, right) in [
        (IN_MILES, "Not miles, please", METRIC, "mile", "Braga is 30 Miles on.", "Braga is 48 km on."),
        (
            "До Порту 195 миль.",
            "Не надо миль, пиши в километрах",
            "Пиши в километрах.",
            "мил",
            "Ещё 32 мили.",
            "Ещё 51 км.",
        ),
        ("到波尔图有195英里。", "不要用英里", "用公里。", "英里", "还有30英里。", "还有48公里。"),
    ] {
        let mut bot = start().await;
        bot.model.notes(&["Thanks"]);
        let card = complain(&bot, bad, complaint, rule, json!({})).await;
        ["Keep this?", rule, complaint].iter().for_each(|words| has(&card.text, words));
        has(card.text.lines().last().unwrap(), checked);
        assert_eq!(bot.calls("scenarios"), 0, "the tests wait for the night");
        lacks(&bot.read(PROJECT), rule);

        bot.say("/new").await;
        bot.restart().await;
        has(&bot.tap(&card, "✅ For me").await, "Now in force, for you");
        assert_eq!(answer(&bot, "And Braga?", again, right).await, right);
        has(&bot.say("/why 1").await, "1 put right");
        bot.say("Thanks").await;
        lacks(&bot.model.last_request().text(), again);
    }
}

#[tokio::test]
async fn a_rule_for_me_reaches_no_other_chat_and_its_quote_never_does() {
    let bot = start().await;
    bot.model.notes(&["Hello"]);
    let card = complain(&bot, IN_MILES, "Not miles, my knee hurts", METRIC, json!({})).await;
    bot.tap(&card, "✅ For me").await;
    has(&system_in(&bot, OWNER, OWNER).await, "my knee hurts");
    for (user, chat) in [(FRIEND, FRIEND), (OWNER, GROUP)] {
        lacks(&system_in(&bot, user, chat).await, METRIC);
    }
    bot.model.on("How far", [IN_MILES]);
    assert_eq!(bot.say_in(FRIEND, FRIEND, "How far is it?").await, IN_MILES);

    has(&bot.say("/lessons widen #1").await, "every chat");
    for (user, chat) in [(FRIEND, FRIEND), (OWNER, GROUP)] {
        let system = system_in(&bot, user, chat).await;
        has(&system, METRIC);
        lacks(&system, "knee");
    }
    bot.model.take_requests();
    bot.say_in(FRIEND, FRIEND, "How far is it now?").await;
    assert!(bot.model.requests().iter().any(is_rewrite));
    bot.model.requests().iter().for_each(|request| lacks(&request.text(), "knee"));
    lacks(&bot.read(PROJECT), "knee");

    bot.say("/undo").await;
    lacks(&system_in(&bot, FRIEND, FRIEND).await, METRIC);
}

#[tokio::test]
async fn a_correction_that_the_model_lets_pass_gets_its_card_and_a_guests_gets_none() {
    let bot = start().await;
    bot.model.structured("correction", |_| json!({"rule": METRIC, "corrects_the_assistant": true}));
    bot.model.on("How far", [IN_MILES]);
    bot.say_in(FRIEND, FRIEND, "How far is Porto?").await;
    bot.correct_in(FRIEND, FRIEND, DATES, json!({})).await;
    assert_eq!(bot.count(OWNER, "Keep this?"), 0);

    bot.say("How far is Porto?").await;
    let said = bot.turn("No, never use miles", ["Noted."]).await;
    assert!(said.starts_with("Noted.") && said.contains(METRIC), "{said}");
    bot.tap(&last(&bot), "✅ Everywhere").await;
    has(&bot.read(PROJECT), &format!("## Learned rules\n\n- {METRIC}"));
}

#[tokio::test]
async fn words_that_name_a_fault_of_the_reply_are_asked_about_and_a_next_request_is_not() {
    for (words, asked) in [("Not miles, please", 1), ("Twenty words at most will do", 1), ("Add Braga to the trip", 0)]
    {
        let bot = start().await;
        bot.turn("How far is Porto?", [IN_MILES.repeat(10)]).await;
        bot.model.finds_nothing(&["correction"]);
        bot.turn(words, ["Noted."]).await;
        assert_eq!(bot.calls("correction").min(1), asked, "{words}");
    }
}

#[tokio::test]
async fn listening_always_catches_a_correction_without_a_cue() {
    for (settings, cards) in [("", 0), ("learning: {listen: always}", 1)] {
        let bot = Pupil::with(settings).await;
        bot.model.structured(
            "correction",
            |request| json!({"rule": METRIC, "corrects_the_assistant": request.asked().contains("head is metric")}),
        );
        bot.turn("How far is Porto?", [IN_MILES]).await;
        bot.turn("My head is metric.", ["Noted."]).await;
        assert_eq!(bot.count(OWNER, "Keep this?"), cards);
    }
}

#[tokio::test]
async fn a_reply_that_passes_or_that_code_mends_is_not_rewritten() {
    let bot = start().await;
    enforce(&bot, "Use no emoji.", "no-emoji").await;
    assert_eq!(answer(&bot, "Weather?", "Sunny.", "").await, "Sunny.");
    assert_eq!(bot.model.requests().len(), 1);
    assert_eq!(answer(&bot, "And tomorrow?", "Rain 🌧️ all day.", "").await, "Rain all day.");
    assert!(!bot.model.requests().iter().any(is_rewrite));
}

#[tokio::test]
async fn the_request_outranks_only_the_rule_that_it_sets_aside() {
    let bot = start().await;
    enforce(&bot, METRIC, "avoid mile").await;
    enforce(&bot, "Use no emoji.", "no-emoji").await;
    bot.model.structured("exception", |request| {
        let number = if request.asked().contains(&format!("1. {METRIC}")) { 1 } else { 2 };
        json!({"asked_for": true, "rules": [number]})
    });
    assert_eq!(answer(&bot, "And in miles?", "It is 195 miles 🚗", "").await, "It is 195 miles");
    has(&bot.say("/why 1").await, "broken 0; 0 put right");
}

#[tokio::test]
async fn a_rewrite_runs_no_tool_again() {
    let bot = start().await;
    enforce(&bot, METRIC, "avoid mile").await;
    let reminder = Step::call("reminder_set", json!({"text": "Leave", "in_seconds": 600}));
    let step = Step::with(move |request| match request.tool_results().len() {
        _ if is_rewrite(request) => IN_KILOMETRES.into(),
        0 => reminder.clone(),
        _ => IN_MILES.into(),
    });
    has(&bot.turn("Remind me to leave, and how far is it?", [step.clone(), step]).await, IN_KILOMETRES);
    assert_eq!(bot.column::<i64>("SELECT id FROM reminders WHERE text = 'Leave'").len(), 1);
}

#[tokio::test]
async fn a_stubborn_model_answers_within_four_calls_and_the_night_says_so() {
    let bot = start().await;
    enforce(&bot, METRIC, "avoid mile").await;
    for town in ["Porto?", "Braga?"] {
        assert_eq!(answer(&bot, town, IN_MILES, IN_MILES).await, IN_MILES);
        assert_eq!(bot.model.requests().len(), 4);
    }
    has(&bot.reflect().await.text, "This model can't keep");
    has(&bot.read(PROJECT), METRIC);
}

#[tokio::test]
async fn a_model_that_fails_during_a_rewrite_costs_no_answer() {
    let bot = start().await;
    enforce(&bot, METRIC, "avoid mile").await;
    let step = Step::with(|request| if is_rewrite(request) { Step::error(400, "No") } else { IN_MILES.into() });
    assert_eq!(bot.turn("Porto?", [step]).await, IN_MILES);
}

#[tokio::test]
async fn a_message_sent_by_tool_and_a_reminder_are_held_too() {
    let bot = start().await;
    enforce(&bot, "Use no emoji.", "no-emoji").await;
    bot.tool("telegram_send_message", json!({"text": "On my way 🚗"})).await;
    bot.tool("reminder_set", json!({"text": "Stretch", "in_seconds": 60})).await;
    bot.model.on("due now", ["Time to stretch 🧘"]);
    has(&bot.pass(Duration::minutes(2)).await, "Time to stretch");
    assert_eq!([bot.count(OWNER, "On my way"), bot.count(OWNER, "🚗"), bot.count(OWNER, "🧘")], [1, 0, 0]);
}

#[tokio::test]
async fn a_call_under_a_confirm_check_waits_for_the_tap() {
    let bot = start().await;
    enforce(&bot, "Ask before you set a reminder.", "confirm reminder_set").await;
    let reminders = || bot.column::<i64>("SELECT id FROM reminders WHERE text = 'Stretch'").len();
    for (button, set) in [("❌", 0), ("✅", 1)] {
        let call = Step::call("reminder_set", json!({"text": "Stretch", "in_seconds": 600}));
        bot.model.on("Stretching", [call, "All right.".into()]);
        let before = bot.telegram.last_id();
        bot.telegram.say(OWNER, "Stretching is due soon");
        let asks = |sent: &Sent| !sent.buttons.is_empty();
        let question =
            bot.telegram.wait_for("the question", |it| it.sent_after(OWNER, before).into_iter().find(asks)).await;
        assert_eq!(reminders(), 0);
        bot.tap(&question, button).await;
        assert_eq!(reminders(), set);
    }
}

#[tokio::test]
async fn a_claim_gets_one_more_step_and_then_a_line_that_says_it_is_untrue() {
    const CLAIM: &str = "I've set a reminder for five.";
    let bot = start().await;
    bot.model.otherwise(CLAIM);
    has(&bot.say("Remind me at five to call Ana").await, "No reminder was set");
    assert_eq!(bot.model.take_requests().len(), 2);

    bot.model.otherwise(Step::with(|request| {
        if request.asked().contains("note from the program") && request.tool_results().is_empty() {
            Step::call("reminder_set", json!({"text": "Call Ana", "in_seconds": 600}))
        } else {
            CLAIM.into()
        }
    }));
    let said = bot.say("Remind me at five to call Ana").await;
    assert_eq!(said.matches(CLAIM).count(), 1, "{said}");
    lacks(&said, "No reminder was set");
    has(&bot.say("/reminders").await, "Call Ana");
}

#[tokio::test]
async fn a_thumbs_down_asks_once_and_its_answer_is_a_correction() {
    let bot = start().await;
    bot.model.notes(&["That was too long."]);
    bot.model.structured("correction", |_| json!({"rule": "Keep it short.", "corrects_the_assistant": true}));
    bot.turn("Tell me of Porto", ["Porto lies on the Douro and is known for its bridges. ".repeat(12)]).await;
    let reply = last(&bot);
    has(&bot.after(OWNER, || bot.telegram.react(OWNER, &reply, &["👎"])).await, "What was wrong?");
    let question = last(&bot);
    assert_eq!(bot.after(OWNER, || bot.telegram.react(OWNER, &reply, &["👎", "🤔"])).await, "");
    has(&bot.tap(&question, "Too long").await, "Keep this?");
    bot.tap(&last(&bot), "✅ For me").await;
    has(&bot.say("/lessons").await, "max-words");
}

#[tokio::test]
async fn a_rule_ends_on_its_date_and_undo_brings_it_back_for_good() {
    let bot = start().await;
    let card = complain(&bot, IN_MILES, "No miles while I'm in Spain", METRIC, json!({"until": "2026-03-05"})).await;
    has(&card.text, "Ends by itself on 2026-03-05");
    bot.tap(&card, "✅ For me").await;
    bot.pass(Duration::days(2)).await;
    has(&bot.read(PROJECT), METRIC);
    has(&bot.pass(Duration::days(1)).await, "reached its end date");
    lacks(&bot.read(PROJECT), METRIC);
    assert_eq!(answer(&bot, "Porto?", IN_MILES, IN_KILOMETRES).await, IN_MILES);

    bot.tap(&bot.see("reached its end date").await, "↩️").await;
    bot.pass(Duration::days(2)).await;
    assert_eq!(answer(&bot, "Braga?", IN_MILES, IN_KILOMETRES).await, IN_KILOMETRES);
}

#[tokio::test]
async fn the_owner_may_ask_for_what_they_rejected_and_drop_it_again() {
    let bot = start().await;
    bot.correct(METRIC).await;
    bot.tap(&last(&bot), "❌").await;
    bot.correct(METRIC).await;
    bot.tap(&last(&bot), "✅ For me").await;
    has(&bot.read(PROJECT), METRIC);

    let drop = json!({"old_text": METRIC, "new_text": "", "quote": "Drop that rule"});
    let said = bot.turn("Drop that rule", [Step::call("instruction_rewrite", drop), "All right.".into()]).await;
    has(&said, &format!("Remove this rule?\n{METRIC}"));
    let card = last(&bot);
    bot.say("approve all").await;
    has(&bot.read(PROJECT), METRIC);
    bot.tap(&card, "✅ Remove it").await;
    lacks(&bot.read(PROJECT), METRIC);
}

#[tokio::test]
async fn a_check_is_changed_and_removed_by_hand_with_undo() {
    let bot = start().await;
    enforce(&bot, METRIC, "avoid mile").await;
    has(&bot.say("/lessons enforce #1 shout").await, "max-words");
    has(&bot.say("/lessons enforce #1 off").await, "no longer checked");
    assert_eq!(answer(&bot, "Porto?", IN_MILES, IN_KILOMETRES).await, IN_MILES);
    bot.say("/undo").await;
    assert_eq!(answer(&bot, "Braga?", IN_MILES, IN_KILOMETRES).await, IN_KILOMETRES);

    bot.write(PROJECT, "");
    assert_eq!(answer(&bot, "Faro?", IN_MILES, IN_KILOMETRES).await, IN_MILES, "the check goes with its line");
}

#[tokio::test]
async fn a_broken_rule_gets_firmer_words_and_then_a_second_look() {
    const FIRMER: &str = "Always give every distance in kilometres.";
    let bot = start().await;
    bot.model.finds_nothing(&["check", "correction"]);
    bot.model.structured("refine", |_| json!({"text": FIRMER}));
    bot.correct(METRIC).await;
    bot.tap(&last(&bot), "✅ For me").await;
    bot.pass(Duration::minutes(1)).await;
    bot.correct(METRIC).await;
    has(&last(&bot).text, &format!("Make it firmer?\n{FIRMER}"));
    bot.tap(&last(&bot), "✅").await;
    assert_eq!(bot.read(PROJECT).matches("kilometres").count(), 1);

    bot.pass(Duration::minutes(1)).await;
    bot.occasion(2, false).await;
    has(&bot.night().await, "one more model call");
    bot.say("approve all").await;
    bot.model.structured(
        "second_look",
        |request| json!({"broken": Vec::from_iter(request.asked().contains(IN_MILES).then_some(1))}),
    );
    assert_eq!(answer(&bot, "Braga?", IN_MILES, IN_KILOMETRES).await, IN_KILOMETRES);
}

#[tokio::test]
async fn a_removal_spares_what_was_approved_after_it_was_proposed() {
    let bot = start().await;
    bot.learn("rule", METRIC).await;
    bot.correct_in(OWNER, OWNER, "Use km.", json!({"signal": "medium"})).await;
    bot.model.structured(
        "housekeeping",
        |_| json!({"entries": [{"lesson": 2, "action": "memory-consolidate", "same_as": 1}]}),
    );
    bot.write("examen.yaml", "housekeeping: {use_model: true}");
    bot.say("/reload").await;
    let digest = bot.reflect().await;
    has(&digest.text, "removal");
    bot.model.finds_nothing(&["interpret"]);

    bot.pass(Duration::minutes(1)).await;
    bot.correct("Use km.").await;
    bot.tap(&last(&bot), "✅ For me").await;
    bot.tap(&digest, "✅ 1").await;
    has(&bot.read(PROJECT), "Use km.");
}

#[tokio::test]
async fn a_nights_lessons_share_their_controls_and_a_kept_card_is_not_mentioned_again() {
    let bot = start().await;
    bot.turn("A poem?", ["Roses are red."]).await;
    // A turn from the very second of an approval may have had the rule, and is also replayed without it.
    bot.clock.advance(Duration::seconds(2));
    let replays_of_poem =
        || bot.model.requests().iter().filter(|it| it.schema().is_none() && it.asked().ends_with("A poem?")).count();
    for rule in [METRIC, DATES, BRIEF, "Be kind."] {
        bot.correct(rule).await;
    }
    bot.tap(&last(&bot), "✅ For me").await;
    bot.model.take_requests();
    let digest = bot.reflect().await.text;
    has(&digest, "3 proposals");
    lacks(&digest, "Be kind.");
    assert_eq!((bot.calls("scenarios"), replays_of_poem()), (3, 1));
}

async fn small() -> Pupil {
    Pupil::of(Bot::new().await.set("EXAMEN_CONTEXT_TOKENS", 8192)).await
}

#[tokio::test]
async fn a_small_models_rule_gives_way_to_the_owners_words_unless_it_is_about_them() {
    const SAID: &str = "Stop giving me miles.";
    for (rule, corrects, shown) in
        [("Use no miles.", true, "Use no miles."), ("Never apologise.", true, SAID), ("None.", false, SAID)]
    {
        let bot = small().await;
        bot.model.structured("correction", move |_| json!({"rule": rule, "corrects_the_assistant": corrects}));
        bot.turn("How far is Porto?", [IN_MILES]).await;
        has(&bot.turn(SAID, [IN_KILOMETRES]).await, &format!("Keep this?\n{shown}"));
    }
}

#[tokio::test]
async fn a_small_model_is_asked_for_an_exception_only_if_the_request_speaks_of_the_rule() {
    let bot = small().await;
    bot.model.structured("exception", |_| json!({"asked_for": true}));
    enforce(&bot, METRIC, "avoid mile").await;
    assert_eq!(answer(&bot, "How far is Braga?", IN_MILES, IN_KILOMETRES).await, IN_KILOMETRES);
    assert_eq!(answer(&bot, "And in miles?", IN_MILES, IN_KILOMETRES).await, IN_MILES);
}

#[tokio::test]
async fn dropping_a_rule_gets_its_card_even_if_the_model_only_says_that_it_is_done() {
    let bot = start().await;
    enforce(&bot, METRIC, "avoid mile").await;
    enforce(&bot, DATES, "avoid July").await;
    for (words, meant) in [("Forget the rule about kilometres", METRIC), ("Drop that rule.", DATES)] {
        has(&bot.turn(words, ["It is gone."]).await, &format!("Remove this rule?\n{meant}"));
        bot.tap(&last(&bot), "✅ Remove it").await;
        lacks(&bot.read(PROJECT), meant);
    }
    has(&bot.say("/lessons").await, "No lessons");
}

#[tokio::test]
async fn a_reworded_rule_keeps_its_check_unless_the_new_words_are_about_it() {
    for (new, sent) in [("Please give distances in kilometres.", IN_KILOMETRES), ("Give distances in miles.", IN_MILES)]
    {
        let bot = start().await;
        enforce(&bot, METRIC, "avoid mile").await;
        let call = Step::call("instruction_rewrite", json!({"old_text": METRIC, "new_text": new}));
        let said = bot.turn("Reword it", [call, "All right.".into()]).await;
        assert_eq!(said.contains("no longer be checked"), sent == IN_MILES, "{said}");
        bot.tap(&last(&bot), "✅").await;
        assert_eq!(answer(&bot, "Braga?", IN_MILES, IN_KILOMETRES).await, sent);
    }
}

#[tokio::test]
async fn a_check_for_me_stays_in_my_chat_when_its_line_is_shared_already() {
    let bot = start().await;
    bot.write(PROJECT, format!("{METRIC}\n"));
    let card = complain(&bot, IN_MILES, "Not miles, please", METRIC, json!({"until": "2026-03-03"})).await;
    bot.tap(&card, "✅ For me").await;
    assert_eq!(answer(&bot, "Braga?", IN_MILES, IN_KILOMETRES).await, IN_KILOMETRES);
    bot.model.take_requests();
    bot.model.on("Faro", [IN_MILES]);
    assert_eq!(bot.say_in(FRIEND, FRIEND, "Faro?").await, IN_MILES);
    assert_eq!(bot.model.requests().len(), 1);
    bot.pass(Duration::days(2)).await;
    assert_eq!(bot.read(PROJECT), format!("{METRIC}\n"));
}

#[tokio::test]
async fn undoing_a_widening_keeps_a_later_check_and_a_confirm_needs_a_real_tool() {
    let bot = start().await;
    enforce(&bot, METRIC, "no-emoji").await;
    bot.say("/lessons widen #1").await;
    bot.say("/lessons enforce #1 avoid mile, yard").await;
    has(&bot.say("/lessons enforce #1 confirm remindr_set").await, "no tool called");
    has(&bot.say("/undo 3").await, "only where it did before");
    assert_eq!(answer(&bot, "Braga?", IN_MILES, IN_KILOMETRES).await, IN_KILOMETRES);
    has(&bot.say("/why").await, "It was put right");
}

#[tokio::test]
async fn the_card_tells_the_truth_once_a_check_has_failed_twice_in_any_wording() {
    let bot = start().await;
    bot.model.structured("refine", |_| json!({"text": "Always give distances in kilometres."}));
    enforce(&bot, METRIC, "avoid mile").await;
    for beyond_it in [false, true] {
        bot.pass(Duration::minutes(1)).await;
        let same_as = bot.lessons().len();
        let card = complain(&bot, IN_MILES, "Not miles, I said", METRIC, json!({"same_as": same_as})).await;
        has(&card.text, "Always give");
        assert_eq!(card.text.contains("This model can't keep"), beyond_it, "{}", card.text);
        bot.tap(&card, "✅").await;
    }
}

#[tokio::test]
async fn forgetting_a_question_takes_its_answer_out_of_a_firmer_rule_for_good() {
    const SECRET: &str = "Your clinic is 195 miles away.";
    let bot = start().await;
    bot.model.structured("refine", |_| json!({"text": "Always give distances in kilometres."}));
    bot.learn("rule", METRIC).await;
    bot.pass(Duration::minutes(1)).await;
    bot.model.on("the clinic", [SECRET]);
    let mut question = Value::Null;
    bot.after(OWNER, || question = bot.telegram.say(OWNER, "How far is the clinic?")).await;
    let record = json!({"kind": "rule", "topic": "t", "miss": "m", "fix": METRIC, "quote": "Not miles"});
    has(&bot.turn("Not miles", [Step::call("lesson_record", record), IN_KILOMETRES.into()]).await, SECRET);
    bot.tap(&last(&bot), "✅").await;

    bot.send(OWNER, OWNER, json!({"text": "/forget", "reply_to_message": question})).await;
    bot.say("/undo").await;
    for stored in
        ["SELECT record FROM lessons", "SELECT coalesce(outcome, '') FROM decisions", "SELECT text FROM messages"]
    {
        lacks(&bot.column::<String>(stored).concat(), "clinic");
    }
}

#[tokio::test]
async fn a_rule_for_one_occasion_gets_a_check_only_if_the_model_agrees() {
    let bot = start().await;
    bot.model.structured("check", |_| json!({"check": "none", "words": []}));
    let card =
        complain(&bot, IN_MILES, "No miles for walks", "When I ask about walks, use kilometres.", json!({})).await;
    lacks(&card.text, "Each reply");
    assert_eq!(bot.calls("check"), 1);
}

#[tokio::test]
async fn a_banned_word_in_another_sense_can_be_excused() {
    const DRAFT: &str = "It is a Welsh name, and miles is Latin for soldier.";
    let bot = start().await;
    enforce(&bot, METRIC, "avoid mile").await;
    bot.model.structured("exception", |request| json!({"asked_for": request.asked().contains(DRAFT)}));
    assert_eq!(answer(&bot, "Where is that name from?", DRAFT, "").await, DRAFT);
}
