//! Whether Examen stays as fast and as small after years of use. Drives the real binary against the fake servers,
//! and prints Markdown tables. Linux only, because memory and CPU time are read from /proc.
//!
//! `cargo bench --bench scale [-- SECTION…]`, where a section is checks, replies, reflection, search, crowd, marathon or idle.
//! `EXAMEN_BIN` names another binary, and `EXAMEN_BENCH_SHRINK=10` makes all sizes a tenth.

#[path = "../tests/examen/support"]
pub mod support {
    pub mod binary;
    pub mod model;
    pub mod telegram;
}

#[path = "scale/checks.rs"]
mod checks;
#[path = "scale/history.rs"]
mod history;
#[path = "scale/load.rs"]
mod load;
#[path = "scale/measure.rs"]
mod measure;
#[path = "scale/past.rs"]
mod past;

use std::env;

use self::support::binary::Installation;

const SECTIONS: [&str; 7] = ["checks", "replies", "reflection", "search", "crowd", "marathon", "idle"];
const HISTORIES: [usize; 4] = [0, 10_000, 100_000, 1_000_000];

async fn installation() -> Installation {
    let mut at = Installation::new().await;
    at.telegram.take_whatever_comes();
    at.model.take_whatever_comes();
    if let Some(program) = env::var_os("EXAMEN_BIN") {
        at.program = std::fs::canonicalize(program).expect("EXAMEN_BIN names no file");
    }
    at
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    let named: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    assert!(named.iter().all(|name| SECTIONS.contains(&name.as_str())), "the sections are {SECTIONS:?}");
    let wanted = |section: &str| named.is_empty() || named.iter().any(|name| name == section);
    let shrink: usize = env::var("EXAMEN_BENCH_SHRINK").map_or(1, |it| it.parse().expect("EXAMEN_BENCH_SHRINK"));

    let mut homes = Vec::new();
    if ["replies", "reflection", "search"].into_iter().any(wanted) {
        for messages in HISTORIES.map(|messages| messages / shrink) {
            eprintln!("Filling a home with {messages} messages");
            let at = installation().await;
            past::fill(&at, messages).await;
            homes.push((messages, at));
        }
    }
    if wanted("search") {
        history::search(&homes[1..]).await;
    }
    if wanted("reflection") {
        history::reflection(&homes).await;
    }
    if wanted("replies") {
        history::replies(&homes).await;
    }
    drop(homes);
    if wanted("checks") {
        checks::ten_rules([installation().await, installation().await]).await;
    }
    if wanted("crowd") {
        load::crowd(&installation().await, 500 / shrink).await;
    }
    if wanted("marathon") {
        load::marathon(&installation().await, 50_000 / shrink).await;
    }
    if wanted("idle") {
        load::idle(&installation().await).await;
    }
}
