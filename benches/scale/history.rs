//! The same work on homes with ever longer histories.

use std::time::Instant;

use crate::{
    measure::{against, exchange, mebibytes, median, millis, row, stop, table},
    past::{sentence, word},
    support::binary::Installation,
};

const STARTS: usize = 9;
const REPLIES_AFTER_A_START: usize = 20;
const TURNS_IN_A_DAY: usize = 60;
const SEARCHES: usize = 5;

/// Each home with the number of its messages.
type Homes = [(usize, Installation)];

pub async fn replies(homes: &Homes) {
    let mut samples = vec![[const { Vec::new() }; 3]; homes.len()];
    // The homes take turns, so that a busy moment of the machine falls on all alike.
    for _ in 0..STARTS {
        for ((_, at), [starts, replies, memory]) in homes.iter().zip(&mut samples) {
            let began = Instant::now();
            let daemon = at.start().await;
            exchange(at, "/new").await;
            starts.push(millis(began.elapsed()));
            let mut random = fastrand::Rng::with_seed(2);
            for _ in 0..REPLIES_AFTER_A_START {
                replies.push(exchange(at, &sentence(&mut random, 10)).await);
            }
            memory.push(mebibytes(&daemon, "VmRSS"));
            stop(at, daemon).await;
            at.model.take_requests();
        }
    }
    let medians: Vec<_> = samples.into_iter().map(|figures| figures.map(median)).collect();
    table("Medians, against the empty home", &["Messages", "Start to first answer", "Reply", "Memory"]);
    for ((messages, _), figures) in homes.iter().zip(&medians) {
        let cell = |nth: usize, unit| against(figures[nth], medians[0][nth], unit);
        row(&[messages.to_string(), cell(0, "ms"), cell(1, "ms"), cell(2, "MiB")]);
    }
}

pub async fn reflection(homes: &Homes) {
    let title = format!("`examen reflect run` on the same day of {TURNS_IN_A_DAY} turns and a correction");
    table(&title, &["Messages", "Time", "Model calls", "Tokens sent, estimated"]);
    let mut first = None;
    for (messages, at) in homes {
        let (daemon, mut random) = (at.start().await, fastrand::Rng::with_seed(3));
        for _ in 0..TURNS_IN_A_DAY {
            exchange(at, &sentence(&mut random, 10)).await;
        }
        at.learn_from("No, I think in kilometres", "Give distances in kilometres.", "Kilometres, then.");
        exchange(at, "No, I think in kilometres").await;
        stop(at, daemon).await;
        at.model.take_requests();

        let began = Instant::now();
        let output = at.run(&["reflect", "run"]).await;
        let time = millis(began.elapsed());
        assert!(String::from_utf8_lossy(&output.stdout).contains("in kilometres"), "{output:?}");
        let requests = at.model.take_requests();
        let tokens: usize = requests.iter().map(|it| examen::llm::estimate_tokens(&it.body.to_string())).sum();
        let time = against(time, *first.get_or_insert(time), "ms");
        row(&[messages.to_string(), time, requests.len().to_string(), tokens.to_string()]);

        // Whatever the reflection left for the owner is delivered now, and not during the next measurement.
        stop(at, at.start().await).await;
        at.telegram.take_sent();
    }
}

pub async fn search(homes: &Homes) {
    let queries = [vec![9000], vec![40, 700, 5000], vec![1, 2, 3]];
    let queries = queries.map(|ranks| ranks.into_iter().map(word).collect::<Vec<_>>().join(" "));
    table(
        "`examen search`, the whole command, against the first row",
        &["Messages", "Indexing, once", "A rare word", "Three mixed words", "The three commonest words"],
    );
    let mut first = [None; 3];
    for (messages, at) in homes {
        let time = async |query: &str| {
            let began = Instant::now();
            at.list(&["search", query]).await;
            millis(began.elapsed())
        };
        let mut cells = vec![messages.to_string(), format!("{:.1} s", time(&queries[0]).await / 1000.0)];
        for (query, first) in queries.iter().zip(&mut first) {
            let mut times = Vec::new();
            for _ in 0..SEARCHES {
                times.push(time(query).await);
            }
            let time = median(times);
            cells.push(against(time, *first.get_or_insert(time), "ms"));
        }
        row(&cells);
    }
}
