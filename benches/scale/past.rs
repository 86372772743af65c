//! Fills a home with three years of talk, in the rows that real use leaves.

use chrono::{Duration, Utc};
use rusqlite::params;
use serde_json::json;

use crate::support::binary::{Installation, OWNER};

const NOTES: usize = 1000;
const YEARS: Duration = Duration::days(3 * 365);
const RECORDINGS_KEPT: Duration = Duration::days(30);
const TURNS_IN_A_SESSION: i64 = 40;
const VOCABULARY: f64 = 30_000.0;

/// The word of that rank in frequency.
pub fn word(rank: usize) -> String {
    const SYLLABLES: [&str; 14] = ["ba", "ko", "mi", "tu", "ra", "lo", "ni", "vo", "du", "ka", "po", "zu", "fi", "go"];
    let digits = std::iter::successors(Some(rank + SYLLABLES.len()), |rest| Some(rest / SYLLABLES.len()));
    digits.take_while(|rest| *rest > 0).map(|rest| SYLLABLES[rest % SYLLABLES.len()]).collect()
}

/// Words are as unevenly frequent as in a language: the nth comes 1/n as often as the first.
pub fn sentence(random: &mut fastrand::Rng, words: usize) -> String {
    (0..words).map(|_| word(VOCABULARY.powf(random.f64()) as usize)).collect::<Vec<_>>().join(" ")
}

/// The talk ends two days ago. A home without messages gets no notes either.
pub async fn fill(at: &Installation, messages: usize) {
    at.list(&["lessons", "list"]).await;
    if messages == 0 {
        return;
    }
    let mut random = fastrand::Rng::with_seed(1);
    for n in 0..NOTES {
        let (description, fact) = (sentence(&mut random, 6), sentence(&mut random, 40));
        let note = format!("---\nname: topic-{n}\ndescription: {description}\n---\n\n- {fact}\n");
        at.write(&format!("memories/notes/topic-{n}.md"), &note);
    }
    add_turns(at, i64::try_from(messages / 2).unwrap(), &mut random).unwrap();
}

fn add_turns(at: &Installation, turns: i64, random: &mut fastrand::Rng) -> rusqlite::Result<()> {
    let database = at.database();
    database.execute_batch("PRAGMA cache_size = -200000; BEGIN")?;
    let mut add_turn = database.prepare(
        "INSERT INTO turns (id, chat_id, topic_id, session, user_id, origin, state, said, request, steps, reply, started_at)
         VALUES (?1, ?2, 0, ?3, ?2, 'message', 'done', ?4, '<now>' || ?7 || '</now>' || char(10) || ?4, ?5, ?6, ?7)",
    )?;
    let mut add_messages = database.prepare(
        "INSERT INTO messages (chat_id, topic_id, session, message_id, user_id, direction, origin, text, timestamp, turn_id, post_id)
         VALUES (?2, 0, ?3, 1000000 + 2 * ?1, ?2, 'in', 'typed', ?4, ?6, ?1, NULL),
                (?2, 0, ?3, 1000001 + 2 * ?1, NULL, 'out', 'reply', ?5, ?6, ?1, -?1)",
    )?;
    let end = Utc::now() - Duration::days(2);
    for turn in 1..=turns {
        let age = Duration::seconds(YEARS.num_seconds() * (turns - turn) / turns);
        let (time, session) = ((end - age).format("%F %T").to_string(), 1 + turn / TURNS_IN_A_SESSION);
        // Four sessions in five are the owner's.
        let chat = if session % 5 == 0 { 2000 + session % 7 } else { OWNER };
        let (said, reply) = (sentence(random, 10), sentence(random, 25));
        let steps = (age < RECORDINGS_KEPT).then(|| json!([{"role": "assistant", "text": reply}]));
        add_turn.execute(params![turn, chat, session, said, steps, reply, time])?;
        add_messages.execute(params![turn, chat, session, said, reply, time])?;
    }
    database.execute_batch(
        "INSERT INTO tool_calls (turn_id, position, tool_name, args_json, result, error, created_at)
         SELECT id, 0, 'memory_list', '{}', iif(id % 200, '', NULL), iif(id % 200, NULL, 'it failed'), started_at
         FROM turns WHERE id % 5 = 0;
         INSERT INTO usage (day, purpose, user_id, tokens)
             SELECT date(started_at), 'chat', user_id, 2000 * count(*) FROM turns GROUP BY 1, 3;
         INSERT INTO conversations (chat_id, topic_id, session) SELECT chat_id, 0, max(session) + 1 FROM turns GROUP BY 1;
         COMMIT",
    )
}
