//! What the checks of ten rules add to a reply that passes them.

use crate::{
    measure::{exchange, median, row, stop, table},
    support::binary::Installation,
};

const REPLIES: usize = 200;
const REPLY: &str = "The ferry leaves the north pier at 07:40 and takes about an hour. It covers 32 km, and in summer \
    there is a second crossing at noon. Tickets are sold on board, but a seat on the upper deck must be booked a day \
    ahead. If the wind is strong, the bus around the bay is the safer choice.";
const RULES: [(&str, &[&str]); 10] = [
    ("Give distances in kilometres.", &["avoid", "mile", "yard"]),
    ("Skip the greeting.", &["avoid-opening", "Sure", "Certainly"]),
    ("Leave out emoji.", &["no-emoji"]),
    ("Never exclaim.", &["no-exclamation"]),
    ("Write prose.", &["no-format", "lists", "tables"]),
    ("Stay under eighty words.", &["max-words", "80"]),
    ("Use five sentences at most.", &["max-sentences", "5"]),
    ("One paragraph is enough.", &["max-paragraphs", "1"]),
    ("End without asking anything.", &["no-closing-question"]),
    ("Answer in English.", &["language", "en"]),
];

/// Both homes get the rules, and the second their checks too.
pub async fn ten_rules(homes: [Installation; 2]) {
    let mut daemons = Vec::new();
    for (at, is_checked) in homes.iter().zip([false, true]) {
        let run = async |words: &[&str]| assert!(at.run(&[&["lessons"], words].concat()).await.status.success());
        for (rule, check) in RULES {
            run(&["log", "format", "It did otherwise.", rule]).await;
            run(&["promote", rule]).await;
            run(&["promote", rule]).await;
            if is_checked {
                run(&[&["enforce", rule], check].concat()).await;
            }
        }
        at.model.otherwise(REPLY);
        daemons.push(at.start().await);
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..REPLIES {
        for (at, times) in homes.iter().zip(&mut times) {
            exchange(at, "/new").await;
            times.push(exchange(at, "When does the ferry leave?").await);
        }
    }
    table("A reply of 60 words, median", &["Ten rules", "With their checks"]);
    row(&times.map(|times| format!("{:.2} ms", median(times))));
    for (at, daemon) in homes.iter().zip(daemons) {
        stop(at, daemon).await;
    }
}
