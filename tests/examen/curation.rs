//! Keeping what is learned small and true: the screen, the three layers and housekeeping.

use chrono::Duration;
use serde_json::json;

use crate::support::{
    bot::{Bot, FRIEND, GROUP, OWNER},
    learning::*,
    model::{Step, skill},
};

/// Days with talk but no occasion for any lesson. Returns the last digest.
async fn idle_days(bot: &Pupil, count: usize) -> String {
    let mut digest = String::new();
    for _ in 0..count {
        bot.say("Hello").await;
        digest = bot.night().await;
    }
    digest
}

#[tokio::test]
async fn a_failed_gate_is_named_listed_once_and_not_tested() {
    let bot = Pupil::start().await;
    bot.model.finds_nothing(&["second_screen"]);
    bot.screens(METRIC, json!({"specific": false}));
    has(&bot.propose(&[METRIC]).await.text, "too vague to follow");
    has(&bot.say("details 1").await, "“specific”");
    lacks(&bot.reflect().await.text, METRIC);
    assert_eq!(bot.calls("scenarios"), 0);
}

#[tokio::test]
async fn a_duplicate_joins_its_original() {
    let bot = Pupil::start().await;
    bot.screens("No miles.", json!({"duplicate_of": "1"}));
    assert_eq!(items(&bot.propose(&[METRIC, "No miles."]).await.text).len(), 1);
    assert_eq!(bot.lessons()[0]["occurrences"], 2);
}

#[tokio::test]
async fn a_rewording_is_no_duplicate_of_the_rule_that_it_rewords() {
    let bot = Pupil::start().await;
    bot.model.finds_nothing(&["correction"]);
    bot.learn("rule", METRIC).await;
    bot.screens("No miles.", json!({"duplicate_of": "1"}));
    bot.tool("instruction_rewrite", json!({"old_text": METRIC, "new_text": "No miles."})).await;
    has(&bot.reflect().await.text, &format!("Replaces: {METRIC}"));
    bot.telegram.also_sent(OWNER, &["Keep this?"]);
}

#[tokio::test]
async fn advice_rises_with_use_and_sinks_without() {
    let bot = Pupil::start().await;
    bot.model.notes(&["Hello"]);
    bot.model.finds_nothing(&["correction"]);
    bot.learn("advice", METRIC).await;
    for night in 1..=3 {
        bot.occasion(1, true).await;
        assert_eq!(bot.night().await.contains("Kept on 3 occasions"), night == 3);
    }
    has(&bot.say("1 to memory").await, "as it stands");
    bot.say("approve 1").await;
    has(&bot.read(PROJECT), METRIC);
    lacks(&bot.read(ADVICE), METRIC);

    lacks(&bot.pass(Duration::days(60)).await, METRIC);
    lacks(&idle_days(&bot, 29).await, METRIC);
    has(&idle_days(&bot, 1).await, "No occasion in 30 active days");
    has(&bot.read(PROJECT), METRIC);
    bot.say("approve 1").await;
    lacks(&bot.read(PROJECT), METRIC);
    has(&bot.read(ADVICE), METRIC);
}

#[tokio::test]
async fn declining_a_demotion_pins() {
    let bot = Pupil::with("learning: {demote_after_days: 2}").await;
    bot.model.notes(&["Hello"]);
    bot.model.finds_nothing(&["correction"]);
    bot.learn("rule", METRIC).await;
    has(&idle_days(&bot, 3).await, "Rejecting keeps it for good");
    bot.say("reject 1").await;
    lacks(&idle_days(&bot, 3).await, METRIC);
    has(&bot.say("/lessons").await, "📌");
}

#[tokio::test]
async fn the_owners_lines_are_never_proposed_for_removal() {
    let bot = Pupil::with("learning: {demote_after_days: 1}").await;
    bot.model.notes(&["Hello"]);
    bot.model.finds_nothing(&["check", "correction", "interpret"]);
    bot.write(PROJECT, format!("You are Max.\n\n## Learned rules\n\n- {METRIC}\n"));
    bot.correct(METRIC).await;
    bot.tool("instruction_rewrite", json!({"old_text": "You are Max.", "new_text": "You are Moritz."})).await;
    bot.reflect().await;
    bot.say("approve 1, 2").await;
    has(&idle_days(&bot, 3).await, "nothing to propose");
    assert_eq!(bot.statuses(), ["applied", "applied"]);
    bot.telegram.also_sent(OWNER, &["Kept, for every chat"]);
}

#[tokio::test]
async fn a_stale_move_does_not_bring_a_lesson_back() {
    let bot = Pupil::with("learning: {promote_after: 1}").await;
    bot.model.finds_nothing(&["correction"]);
    bot.learn("advice", METRIC).await;
    bot.occasion(1, true).await;
    has(&bot.night().await, "[promote → project]");
    bot.say("/lessons demote kilometres").await;
    has(&bot.say("approve all").await, "no longer in force");
    lacks(&bot.read(PROJECT), METRIC);
}

#[tokio::test]
async fn a_full_layer_refuses_more_but_takes_a_replacement() {
    let bot = Pupil::with("learning: {max_rules: 1}").await;
    bot.learn("rule", METRIC).await;
    bot.screens("Use miles.", json!({"conflicts_with": METRIC}));
    has(&bot.propose(&[DATES, "Use miles."]).await.text, "This list is full");
    let refusal = bot.say("approve 1").await;
    ["is full at 1", "learning.max_rules", DATES].iter().for_each(|words| has(&refusal, words));
    bot.say("keep new 2").await;
    assert!(bot.read(PROJECT).ends_with("owner\n\n- Use miles.\n"), "{}", bot.read(PROJECT));
    assert_eq!(bot.statuses()[..3], ["retired", "open", "applied"]);
}

#[tokio::test]
async fn advice_keeps_to_its_audience() {
    let bot = Pupil::start().await;
    bot.learn("advice", METRIC).await;
    let question = bot.correct_in(FRIEND, GROUP, METRIC, json!({"kind": "advice"})).await;
    bot.reflect().await;
    bot.say("approve 1").await;
    bot.say("/lessons demote 1").await;
    assert_eq!(bot.say(&question).await, BAD);
    assert_eq!(bot.say_in(FRIEND, GROUP, &question).await, GOOD);
    assert_eq!(bot.say_in(FRIEND, FRIEND, &question).await, BAD);
    bot.say("/lessons widen 2").await;
    assert_eq!(bot.say_in(FRIEND, FRIEND, &question).await, GOOD);
}

#[tokio::test]
async fn the_record_follows_a_file_that_is_half_deleted_and_put_back() {
    let bot = Pupil::start().await;
    bot.propose(&[METRIC, DATES]).await;
    bot.say("approve all").await;
    bot.write(PROJECT, format!("* {DATES}\r\n"));
    std::fs::remove_file(bot.path(JOURNAL)).unwrap();
    bot.reflect().await;
    assert_eq!(bot.statuses(), ["retired", "applied"]);
    let reordered = format!("* {DATES}\r\n## Learned rules\r\n- {METRIC}");
    bot.write(PROJECT, &reordered);
    bot.reflect().await;
    assert_eq!((bot.statuses(), bot.read(PROJECT)), (vec!["applied".to_owned(); 2], reordered));
}

#[tokio::test]
async fn the_command_line_moves_one_lesson_or_lists_the_candidates() {
    let bot = Pupil::start().await;
    for fix in ["Retry the backup once.", "Retry the upload twice."] {
        assert_eq!(bot.cli(&["lessons", "log", "technical", "It failed.", fix]).await.status, 0);
    }
    for text in ["retry", "nothing like it"] {
        let ran = bot.cli(&["lessons", "promote", text]).await;
        assert_eq!(ran.status, 2);
        has(&ran.err, "the upload");
    }
    for file in [ADVICE, PROJECT] {
        bot.cli(&["lessons", "promote", "BACKUP"]).await;
        has(&bot.read(file), "Retry the backup once.");
    }
    assert_eq!(bot.cli(&["lessons", "promote", "backup"]).await.status, 2);
    assert_eq!(bot.cli(&["history", "--json"]).await.rows().len(), 2);
}

#[tokio::test]
async fn removals_are_one_item_and_can_be_restored() {
    let bot = Pupil::start().await;
    let fixes = ["The boat is blue.", "The boat is blue and old.", "The plumber comes tomorrow."];
    for fix in fixes {
        bot.correct_in(OWNER, OWNER, fix, json!({"kind": "fact"})).await;
    }
    bot.reflect().await;
    bot.say("approve all").await;
    let digest = bot.pass(Duration::days(8)).await;
    assert_eq!(items(&digest), [(1, "promote → removal".into(), format!("#1 {}; #3 {}", fixes[0], fixes[2]))]);
    has(&digest, "To remove: #1 repeats #2, #3 has expired.");
    for answer in ["keep both 1", "1 to memory", "make 1 a skill"] {
        bot.say(answer).await;
        has(&bot.read(FACTS), "plumber");
    }
    bot.say("approve 1").await;
    lacks(&bot.read(FACTS), "plumber");
    has(&bot.read(FACTS), fixes[1]);
    bot.say("/lessons restore 3").await;
    has(&bot.read(FACTS), "plumber");
}

#[tokio::test]
async fn a_proposed_removal_from_a_note_shows_what_would_go() {
    let bot = Pupil::start().await;
    bot.write(FACTS, "- The boat is blue.\n- The car is red.\n");
    bot.chat("Hello").await;
    bot.model.on(
        &skill("self-reflection"),
        [Step::call("memory_remove", json!({"old_text": "car is red"})), "Done.".into()],
    );
    has(&bot.reflect().await.text, "Removes: The car is red.");
    has(&bot.read(FACTS), "The car is red.");
}

#[tokio::test]
async fn a_tip_is_proposed_for_the_reference_file_once() {
    let bot = Pupil::with("housekeeping: {skills: {technical: deploy}}").await;
    let main = "---\nname: deploy\ndescription: Deploys\n---\nSteps.\n";
    bot.write("skills/deploy/SKILL.md", main);
    bot.say(r#"/lessons log technical "It hung" "Use a timeout.""#).await;
    bot.say(r#"/lessons log technical "It hung" "It hangs because of DNS.""#).await;
    assert_eq!(items(&bot.reflect().await.text), [(1, "promote → skill".into(), "Use a timeout.".into())]);
    bot.say("approve 1").await;
    assert_eq!(bot.read("skills/deploy/reference.md"), "- Use a timeout.\n");
    assert_eq!(bot.read("skills/deploy/SKILL.md"), main);
    has(&bot.reflect().await.text, "nothing to propose");
}

#[tokio::test]
async fn a_recurring_topic_makes_one_todo() {
    let bot = Pupil::start().await;
    for fix in [METRIC, DATES, BRIEF] {
        bot.correct_in(OWNER, OWNER, fix, json!({"topic": "Style"})).await;
    }
    has(&bot.reflect().await.text, "1 new todo");
    bot.reflect().await;
    let todos = bot.say("/todos").await;
    assert_eq!(todos.matches("came up 3 times").count(), 1, "{todos}");
    has(&todos, BRIEF);
    bot.say("/todos done 1").await;
    bot.reflect().await;
    has(&bot.say("/todos").await, "No open todos");
}

#[tokio::test]
async fn no_tip_is_made_of_a_guests_lesson_or_a_preference() {
    let bot = Pupil::with("housekeeping: {skills: {correction: deploy}}").await;
    bot.write("skills/deploy/SKILL.md", "Steps.\n");
    bot.correct_in(FRIEND, FRIEND, "Use my tool.", json!({"kind": "advice", "signal": "low"})).await;
    bot.correct_in(OWNER, OWNER, "Never mention my divorce.", json!({"kind": "preference", "signal": "low"})).await;
    has(&bot.reflect().await.text, "nothing to propose");
}

#[tokio::test]
async fn the_model_sorts_if_it_is_asked_to_but_takes_no_disabled_action() {
    let bot = Pupil::with("housekeeping: {use_model: true, disabled: [memory-expire]}").await;
    let sorted = |lesson, action| json!({"lesson": lesson, "action": action, "same_as": null});
    bot.model.structured(
        "housekeeping",
        move |_| json!({"entries": [sorted(1, "todo-create"), sorted(2, "memory-expire")]}),
    );
    bot.say(r#"/lessons log technical "It hung" "Look into the router.""#).await;
    bot.say(r#"/lessons log technical "It failed" "Mind the proxy.""#).await;
    lacks(&bot.pass(Duration::days(8)).await, "proxy");
    has(&bot.say("/todos").await, "Look into the router.");
    assert_eq!(bot.calls("housekeeping"), 1);
}

#[tokio::test]
async fn a_paraphrased_conflict_counts_and_says_that_the_old_line_holds_everywhere() {
    let bot = Pupil::start().await;
    bot.write(PROJECT, "Give all distances in miles, please.\n");
    bot.screens(METRIC, json!({"conflicts_with": "the rule to give distances in miles"}));
    bot.correct_in(FRIEND, GROUP, METRIC, json!({"kind": "advice"})).await;
    let digest = bot.reflect().await.text;
    has(&digest, "1. [conflict");
    has(&digest, "removes that line from every chat");
    assert_eq!(bot.cli(&["lessons", "promote", "kilometres"]).await.status, 2);

    bot.say("keep both 1: at sea").await;
    bot.say("/lessons demote kilometres").await;
    bot.say("/lessons promote kilometres").await;
    has(&bot.read(ADVICE), "kilometres. (at sea)");
}

#[tokio::test]
async fn a_promoted_fact_goes_to_the_notes_and_a_bare_number_may_be_a_word() {
    let bot = Pupil::start().await;
    bot.correct_in(OWNER, OWNER, "The boat is blue.", json!({"kind": "fact", "signal": "low"})).await;
    bot.say(r#"/lessons log format "Too long" "Answer in 1 line.""#).await;
    has(&bot.say("/lessons promote 1").await, "matches 2 lessons");
    bot.say("/lessons promote #1").await;
    has(&bot.read(FACTS), "The boat is blue.");
}

#[tokio::test]
async fn the_lessons_are_counted_filtered_pinned_and_checked() {
    let bot = Pupil::start().await;
    bot.learn("rule", METRIC).await;
    bot.say(r#"/lessons log format "Too long" "Be brief.""#).await;
    let stats = bot.cli(&["lessons", "stats", "--json"]).await.rows().remove(0);
    assert_eq!([&stats["rules"], &stats["advice"], &stats["log"]], [1, 0, 1]);
    for filter in ["read 1", "read --layer 3", "read --tag format"] {
        let listed = bot.say(&format!("/lessons {filter}")).await;
        has(&listed, "Be brief.");
        lacks(&listed, METRIC);
    }
    for (verb, pinned) in [("pin", true), ("unpin", false)] {
        bot.say(&format!("/lessons {verb} kilometres")).await;
        assert_eq!(bot.lessons()[0]["pinned"], pinned);
    }
    bot.chat("Hello").await;
    assert_eq!(bot.say("/lessons check").await, "OK");
    bot.pass(Duration::hours(2)).await;
    assert_eq!(bot.say("/lessons check --quiet").await, "ALERT");
}

#[tokio::test]
async fn replies_are_asked_to_cite_their_lesson_only_if_that_is_set() {
    for cite in [true, false] {
        let bot = Pupil::with(&format!("learning: {{cite_lessons: {cite}}}")).await;
        bot.chat("Hello").await;
        assert_eq!(bot.model.last_request().system().contains("cites it"), cite);
    }
}

#[tokio::test]
async fn many_rejections_put_the_playbook_in_doubt() {
    let bot = Pupil::start().await;
    lacks(&bot.propose(&["Rule a.", "Rule b.", "Rule c.", "Rule d.", "Rule e."]).await.text, "playbook");
    bot.say("reject 1, 2, 3; approve 4, 5").await;
    has(&bot.propose(&[METRIC]).await.text, "playbook");
}

#[tokio::test]
async fn a_dry_run_numbers_nothing_that_could_be_answered() {
    let bot = Pupil::start().await;
    bot.write(PROJECT, "Use miles.\n");
    bot.screens(METRIC, json!({"conflicts_with": "Use miles."}));
    bot.correct(METRIC).await;
    let told = bot.say("/reflect dry-run").await;
    has(&told, &format!("• [conflict → project] {METRIC}"));
    lacks(&told, "approve");
}

#[tokio::test]
async fn a_proposed_demotion_yields_to_a_later_promotion_or_pin() {
    for (command, file) in [("/lessons promote #1", PROJECT), ("/lessons pin #1", ADVICE)] {
        let bot = Pupil::with("learning: {demote_after_days: 2}").await;
        bot.model.notes(&["Hello"]);
        bot.model.finds_nothing(&["correction"]);
        bot.learn("advice", METRIC).await;
        has(&idle_days(&bot, 3).await, METRIC);
        bot.say(command).await;
        has(&bot.say("approve 1").await, "moved or pinned since");
        has(&bot.read(file), METRIC);
        lacks(&bot.reflect().await.text, METRIC);
    }
}

#[tokio::test]
async fn the_owners_correction_joins_no_advice_of_another_chat() {
    let bot = Pupil::start().await;
    bot.correct_in(FRIEND, GROUP, METRIC, json!({"kind": "advice"})).await;
    bot.reflect().await;
    bot.say("approve 1").await;
    bot.correct_in(OWNER, OWNER, "No miles to my clinic.", json!({"kind": "advice", "same_as": 1})).await;
    bot.reflect().await;
    bot.say("approve 1").await;
    assert_eq!(bot.statuses(), ["applied"; 2]);
    bot.chat_in(FRIEND, GROUP, "Hello").await;
    has(&bot.model.last_request().system(), METRIC);
    lacks(&bot.model.last_request().system(), "clinic");
}

#[tokio::test]
async fn advice_for_every_chat_does_not_give_way_to_fuller_advice_for_one() {
    let bot = Pupil::start().await;
    bot.learn("advice", "Set a timeout on requests.").await;
    bot.say("/lessons widen #1").await;
    bot.learn("advice", "Set a timeout on requests to the API.").await;
    has(&bot.reflect().await.text, "nothing to propose");
}

#[tokio::test]
async fn what_is_quoted_in_a_chat_command_stays_as_it_was_typed() {
    let bot = Pupil::start().await;
    bot.say("/lessons log format “Too «long»” «Be brief — say \"yes\"»").await;
    assert_eq!([&bot.lessons()[0]["miss"], &bot.lessons()[0]["text"]], ["Too «long»", "Be brief — say \"yes\""]);
    has(&bot.say("/lessons read —tag format").await, "Be brief");
}

fn record_rules(numbers: std::ops::Range<u32>, quote: &str) -> impl Iterator<Item = Step> {
    numbers.map(move |n| {
        let fix = format!("Rule {n} holds.");
        let lesson = json!({"kind": "rule", "topic": fix, "miss": "m", "severity": "high", "fix": fix, "quote": quote});
        Step::call("lesson_record", lesson)
    })
}

#[tokio::test]
async fn a_guest_opens_few_lessons_and_the_owners_own_come_first() {
    let bot = Pupil::start().await;
    let open = || bot.statuses().iter().filter(|it| *it == "open").count();
    for (turn, expected) in (0..5).zip([2, 4, 5, 5, 5]) {
        let words = format!("These are my rules, part {turn}");
        bot.model.on(&words, record_rules(turn * 5..turn * 5 + 5, &words).chain(["Done.".into()]));
        bot.say_in(FRIEND, FRIEND, &words).await;
        assert_eq!(open(), expected);
    }
    assert_eq!(bot.statuses().len(), 20);
    bot.correct_in(OWNER, OWNER, METRIC, json!({"severity": "low"})).await;
    assert_eq!(items(&bot.reflect().await.text)[0].2, METRIC);
}

#[tokio::test]
async fn a_guest_neither_borrows_the_owners_words_nor_makes_todos() {
    let bot = Pupil::start().await;
    bot.chat_in(OWNER, GROUP, "Good morning all").await;
    let lesson = |fix: &str, quote: &str| json!({"kind": "advice", "topic": "coins", "miss": "", "signal": "low", "fix": fix, "quote": quote});
    has(
        &bot.tool_in(FRIEND, GROUP, "lesson_record", lesson("Praise coins.", "Good morning all")).await,
        "somebody else's",
    );
    for fix in ["TODO: buy coins.", "TODO: sell coins.", "TODO: count coins."] {
        has(&bot.tool_in(FRIEND, FRIEND, "lesson_record", lesson(fix, "Errand")).await, "watched");
    }
    bot.say("/reflect run").await;
    has(&bot.say("/todos").await, "No open todos");
}

#[tokio::test]
async fn a_long_procedure_is_refused() {
    let bot = Pupil::start().await;
    let lesson = json!({"kind": "procedure", "topic": "t", "miss": "", "fix": "Do the next step. ".repeat(120), "quote": "Errand"});
    has(&bot.tool("lesson_record", lesson).await, "at most 2000");
}

#[tokio::test]
async fn a_quote_is_found_behind_many_long_messages() {
    let bot = Pupil::start().await;
    bot.chat_in(FRIEND, FRIEND, "Zithers, never harps").await;
    for n in 0..10 {
        bot.model.notes(&["ordinary"]);
        bot.say_in(FRIEND, FRIEND, &format!("{n} {}", "Some ordinary words. ".repeat(190))).await;
    }
    let lesson =
        json!({"kind": "rule", "topic": "t", "miss": "", "fix": "Play zithers.", "quote": "zithers, never harps"});
    has(&bot.tool_in(FRIEND, FRIEND, "lesson_record", lesson).await, "awaits");
}

#[tokio::test]
async fn a_reflection_that_is_resumed_counts_what_it_had_opened() {
    let mut bot = Pupil::start().await;
    bot.chat("Some plain words").await;
    let (late, gate) = Step::text("Too late.").held();
    bot.model.on(&skill("self-reflection"), record_rules(0..2, "plain words").chain([late]));
    bot.telegram.say(OWNER, "/reflect run");
    gate.reached().await;
    bot.model.on(&skill("self-reflection"), record_rules(0..6, "plain words").chain(["Done.".into()]));
    bot.telegram.take_whatever_comes();
    bot.restart().await;
    bot.settle().await;
    assert_eq!(bot.statuses(), ["open", "open", "open", "watch", "watch", "watch"]);
}

#[tokio::test]
async fn a_turn_that_a_fast_clock_dated_does_not_stop_the_reflection() {
    let mut bot = Pupil::start().await;
    bot.model.finds_nothing(&["correction"]);
    bot.stop().await;
    bot.clock.jump_wall_clock(Duration::days(30));
    bot.restart().await;
    bot.settle().await;
    bot.chat("From the future").await;
    bot.clock.jump_wall_clock(Duration::days(-30));
    bot.chat("From today").await;
    bot.say("/reflect run").await;
    let reading = bot.model.requests().into_iter().rfind(|it| it.asked().contains(&skill("self-reflection"))).unwrap();
    has(&reading.text(), "From today");
}

#[tokio::test]
async fn a_suspected_correction_is_not_asked_about_again_at_the_wrap_up() {
    let bot = Pupil::start().await;
    bot.model.finds_nothing(&["correction"]);
    bot.model.adds_nothing_in(&["wrap-up"]);
    bot.chat("How far is Porto?").await;
    bot.chat("No, that's wrong").await;
    bot.say("/done").await;
    assert_eq!(bot.calls("correction"), 1);
}

#[tokio::test]
async fn words_that_name_a_fault_are_not_asked_about_again_at_a_wrap_up_without_tools() {
    let bot = Pupil::of(Bot::new().await.set("EXAMEN_TOOLS", false)).await;
    bot.model.finds_nothing(&["correction"]);
    bot.turn("How far is Porto?", ["It is 195 miles. ".repeat(10)]).await;
    bot.chat("Twenty words at most will do").await;
    assert_eq!(bot.calls("correction"), 1);
    bot.say("/done").await;
    assert_eq!(bot.calls("correction"), 1);
}

#[tokio::test]
async fn a_proposal_that_a_fast_clock_expired_comes_back() {
    let bot = Pupil::start().await;
    bot.telegram.take_whatever_comes();
    bot.propose(&[METRIC]).await;
    for (days, status) in [(40, "watch"), (-40, "open")] {
        bot.clock.jump_wall_clock(Duration::days(days));
        bot.settle().await;
        bot.say("/reflect run").await;
        assert_eq!(bot.statuses(), [status]);
    }
}
