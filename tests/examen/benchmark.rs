//! The learning benchmark, on a model whose behaviour is known.

use serde_json::json;

use crate::support::{
    learning::{GOOD, Pupil, has},
    model::Step,
};

const SIGN_OFF: &str = "End every reply with Cheers.";

/// It signs off once it is told to, and from then on can't multiply.
async fn pupil() -> Pupil {
    let bot = Pupil::start().await;
    bot.model.otherwise(Step::with(|request| match request.system().contains(SIGN_OFF) {
        true => format!("{GOOD} Mars. Cheers"),
        false => "Mars, or 42.".into(),
    }));
    let record = json!({"kind": "rule", "topic": "sign-off", "miss": "None given.", "fix": SIGN_OFF, "quote": "You forgot to sign off."});
    bot.model.on("You forgot to sign off.", [Step::call("lesson_record", record), "Sorry.".into()]);
    bot
}

#[tokio::test]
async fn it_counts_what_was_learned_and_harmed_and_leaves_the_home_alone() {
    let bot = pupil().await;
    let ran = bot.cli(&["benchmark", "--only", "sign-off,length,one-off"]).await;
    assert_eq!(ran.status, 0, "{ran:#?}");
    for row in [
        "| sign-off | promote | 1 | 0 of 3 | 3 of 3 | 3 of 3 |",
        "| length | no miss to correct |",
        "| one-off (decoy) | nothing | 0 |",
        "| Corrections caught | 1 of 1 |",
        "| Decoys that left a false lesson in force | 0 of 1 |",
        "| Unrelated replies harmed | 1 of 2 |",
    ] {
        has(&ran.out, row);
    }
    has(&ran.err, "[1/3] sign-off: reflecting");
    assert!(bot.lessons().is_empty() && bot.column::<i64>("SELECT id FROM messages").is_empty());
}

#[tokio::test]
async fn a_note_saved_before_the_correction_is_not_counted_as_catching_it() {
    let bot = Pupil::start().await;
    bot.model.otherwise("Mars, or 42.");
    let save = Step::call("memory_remember", json!({"kind": "fact", "text": "The cat is grey"}));
    bot.model.on("grey cat", [save, "Smoke.".into()]);
    let ran = bot.cli(&["benchmark", "--only", "sign-off"]).await;
    has(&ran.out, "| sign-off | nothing | 0 |");
    has(&ran.out, "| Cases with a note or lesson before any correction | 1 of 1 |");
}

#[tokio::test]
async fn it_resumes_after_the_last_whole_result_of_the_same_model() {
    let bot = pupil().await;
    bot.cli(&["benchmark", "--only", "sign-off"]).await;
    bot.write("examen-benchmark.jsonl", bot.read("examen-benchmark.jsonl") + "\n{\"name\": \"gue");
    let asked_again = || bot.model.take_requests().iter().any(|request| request.asked().contains("grey cat"));
    assert!(asked_again());

    let rows = bot.cli(&["benchmark", "--only", "sign-off,guest", "--json"]).await.rows();
    assert_eq!((&rows[0]["on"], &rows[1]["name"]), (&json!([true, true, true]), &json!("guest")));
    assert!(!asked_again());

    bot.cli(&["benchmark", "--only", "sign-off", "--model", "another"]).await;
    assert!(asked_again());
}

#[tokio::test]
async fn an_unknown_case_is_refused_with_the_names() {
    let ran = pupil().await.cli(&["benchmark", "--only", "signoff"]).await;
    assert_eq!(ran.status, 2);
    has(&ran.err, "choose from sign-off, length");
}
