//! Turns as the reflection reads them: people's typed words, the replies, and what code saw happen to them.

use std::{collections::HashMap, sync::LazyLock};

use anyhow::Result;

use crate::{
    agent::{calls_with_results, steps_of},
    domain::{
        conversation::Scope,
        ids::TurnId,
        work::{MessageOrigin, TurnOrigin},
    },
    home::HomeTx,
    lessons::LONG_REPLY_WORDS,
    llm::estimate_tokens,
    prompts,
    prompts::tagged,
    store::{StoredMessage, Turn},
    text::{FoldedQuote, clip, clip_middle, contains_any_quote, one_line},
};

const SHOWN_SAID: usize = 1200;
const SHOWN_REPLY: usize = 900;

/// Such words find only a small share of corrections, so they decide only what is asked about at once, or read first.
pub fn sounds_like_correction(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    has_cue(text, "cues") || has_cue(first_word, "first-words")
}

pub(super) fn has_cue(text: &str, list: &str) -> bool {
    // Every message of the owner's is compared with them before its reply is sent.
    static LISTS: LazyLock<HashMap<&str, Vec<FoldedQuote>>> = LazyLock::new(|| {
        prompts::pieces("reflection-parts")
            .map(|(name, cues)| (name, cues.split(',').map(FoldedQuote::of).collect()))
            .collect()
    });
    contains_any_quote(text, &LISTS[list])
}

#[derive(Clone)]
pub struct Episode {
    pub turn: Turn,
    pub scope: Scope,
    pub typed: Vec<StoredMessage>,
    /// The turn that this one follows in its conversation.
    pub previous: Option<Turn>,
    /// It sounds like a correction, or its reply drew a mark.
    pub suspect: bool,
    /// What the model reads.
    pub text: String,
}

impl Episode {
    pub fn of(tx: &HomeTx, turn: Turn) -> Result<Self> {
        let (said, replies): (Vec<_>, Vec<_>) =
            tx.db.messages_of_turn(turn.id)?.into_iter().partition(|it| it.user.is_some());
        let replied = said
            .iter()
            .find_map(|it| it.reply_to)
            .map(|number| tx.db.message_numbered(turn.conversation.chat, number))
            .transpose()?
            .flatten();
        let mut previous = match replied.filter(|it| it.origin == MessageOrigin::Reply).and_then(|it| it.turn) {
            Some(answered) => Some(tx.db.turn(answered)?),
            None => tx.db.history(turn.conversation, turn.session, (TurnId(0), turn.id), 1)?.pop(),
        };
        previous.take_if(|it| it.private || it.origin != TurnOrigin::Message);
        let (scope, name) = (tx.scope(turn.conversation.chat)?, tx.name_of(turn.user)?);

        let mut lines = Vec::new();
        for message in &said {
            let noted =
                tx.db.lessons_quoting(message.row)?.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            let edits = message.edits.to_string();
            let attributes = [
                Some(("name", name.as_str())),
                (message.edits > 0).then_some(("edits", &edits)),
                (!noted.is_empty()).then_some(("recorded_as_lesson", &noted)),
            ];
            lines.push(match message.origin {
                MessageOrigin::Typed => tagged(
                    "person",
                    &attributes.into_iter().flatten().collect::<Vec<_>>(),
                    &clip_middle(&message.text, SHOWN_SAID),
                ),
                _ => prompts::piece("reflection-parts", "forward", &[]),
            });
        }
        lines.extend(failures(&turn));
        let marks = marks(&turn, &replies);
        let attributes = Vec::from_iter((!marks.is_empty()).then_some(("marks", marks.as_str())));
        lines.extend(turn.reply.iter().map(|reply| tagged("assistant", &attributes, &clip_middle(reply, SHOWN_REPLY))));

        let chat = if turn.conversation.chat.is_group() {
            format!("group {}", turn.conversation.chat)
        } else {
            format!("DM {}", turn.conversation.chat)
        };
        let text = format!("<turn id=\"{}\" chat=\"{chat}\">\n{}\n</turn>", turn.id, lines.join("\n"));
        let typed: Vec<_> = said.into_iter().filter(|message| message.origin == MessageOrigin::Typed).collect();
        let suspect = !marks.is_empty() || typed.iter().any(|message| sounds_like_correction(&message.text));
        Ok(Self { turn, scope, typed, previous, suspect, text })
    }
}

fn failures(turn: &Turn) -> Vec<String> {
    let steps = steps_of(turn).unwrap_or_default();
    let failed =
        calls_with_results(&steps).into_iter().filter_map(|(call, result)| Some((call, result.err()?))).take(6);
    failed
        .map(|(call, error)| format!("({}: error: {})", prompts::as_text(&call.name), clip(&one_line(error), 200)))
        .collect()
}

fn marks(turn: &Turn, replies: &[StoredMessage]) -> String {
    let mut marks: Vec<String> = replies.iter().flat_map(|part| part.reactions.clone()).collect();
    let edits: u32 = replies.iter().filter(|part| part.origin == MessageOrigin::Reply).map(|part| part.edits).sum();
    let words = turn.reply.as_deref().map_or(0, |reply| reply.split_whitespace().count());
    marks.extend((edits >= 2).then(|| format!("edited {edits} times")));
    marks.extend((words > LONG_REPLY_WORDS).then(|| format!("{words} words")));
    marks.join(", ")
}

/// As many of `turns`, in their order, as fit in `tokens`; always at least one.
pub fn slice(tx: &HomeTx, turns: impl IntoIterator<Item = Turn>, tokens: usize) -> Result<Vec<Episode>> {
    let (mut episodes, mut total) = (Vec::new(), 0);
    for turn in turns {
        let episode = Episode::of(tx, turn)?;
        total += estimate_tokens(&episode.text);
        if total > tokens && !episodes.is_empty() {
            break;
        }
        episodes.push(episode);
    }
    Ok(episodes)
}

/// Each conversation's turns together, those with a suspect turn first, each led by the reply that it follows.
pub fn transcript(episodes: &[Episode]) -> String {
    let mut ordered: Vec<&Episode> = episodes.iter().collect();
    let calm = |of: &Episode| !episodes.iter().any(|it| it.suspect && it.turn.conversation == of.turn.conversation);
    ordered.sort_by_cached_key(|it| (calm(it), it.turn.conversation, it.turn.id));
    let mut blocks = Vec::new();
    for episode in ordered {
        let unseen = episode.previous.as_ref().filter(|previous| episodes.iter().all(|it| it.turn.id != previous.id));
        blocks.extend(
            unseen
                .and_then(|it| it.reply.as_deref())
                .map(|reply| tagged("assistant", &[("earlier", "true")], &clip(reply, 300))),
        );
        blocks.push(episode.text.clone());
    }
    blocks.join("\n")
}
