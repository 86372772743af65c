//! The slash commands: who may give each, and what it leads to.

use std::sync::LazyLock;

use anyhow::Result;
use clap::Parser;
use regex_lite::{Captures, Regex};
use strum::IntoEnumIterator;

use super::{
    admin, conversation, history,
    lessons::{self, LessonsCommand},
    response::{Response, View, refusal},
    share, status, todos, why,
};
use crate::{
    approval::Asker,
    domain::{
        authority::Authority,
        conversation::Scope,
        event::Incoming,
        work::{Job, RunTrigger},
    },
    home::HomeTx,
    review::{begin_review, end_review},
    text::clip,
    wording::{Markdown, Words, say},
};

const HISTORY_IN_CHAT: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Slash {
    Start,
    New,
    Stop,
    Retry,
    Done,
    Private,
    Forget,
    Reminders,
    Files,
    Help,
    Memory,
    Todos,
    Skills,
    Reflect,
    Lessons,
    Why,
    History,
    Undo,
    Report,
    Model,
    Timezone,
    Usage,
    Status,
    Reload,
    Pause,
    Resume,
    Allow,
    Deny,
    Policy,
    Share,
    Unshare,
}

impl Slash {
    /// The command that `text` begins with, and the rest. A path or an unknown word is ordinary talk.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        let text = text.trim().strip_prefix('/')?;
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        Some((name.parse().ok()?, rest.trim()))
    }

    /// It begins a conversation, whose first message may come with it.
    pub fn opens_talk(self) -> bool {
        matches!(self, Self::New | Self::Private)
    }

    fn is_for_anyone(self) -> bool {
        self as u8 <= Self::Help as u8
    }
}

/// Each command with its description, for Telegram's menu and for /help.
pub fn menu(words: Words, owner: bool) -> Vec<(String, String)> {
    let listed = Slash::iter().filter(|command| *command != Slash::Start && (owner || command.is_for_anyone()));
    listed.map(|command| (command.to_string(), say!(words, format!("menu.{command}")))).collect()
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, disable_help_subcommand = true)]
struct LessonsInChat {
    #[command(subcommand)]
    command: Option<LessonsCommand>,
}

/// Words, with what stands in double quotes as one. Phones curl the quotes and turn two hyphens into a dash.
fn arguments(text: &str) -> Vec<String> {
    static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"«([^»]*)»?|["“”„]([^"“”]*)["“”]?|([^\s"“”„«]+)"#).expect("the pattern is valid")
    });
    let argument = |found: Captures| match (found.get(1).or(found.get(2)), found[0].strip_prefix('—')) {
        (Some(quoted), _) => quoted.as_str().to_owned(),
        (None, Some(flag)) => format!("--{flag}"),
        (None, None) => found[0].to_owned(),
    };
    ARGUMENT.captures_iter(text).map(argument).collect()
}

pub fn run(tx: &HomeTx, message: &Incoming, command: Slash, rest: &str) -> Result<()> {
    let (here, user) = (message.conversation, message.from.id);
    let owner_alone = tx.scope(here.chat)? == Scope::Owner && tx.is_owner(user)?;
    // The id of a group is known nowhere but in the group.
    let about_this_group = tx.is_owner(user)?
        && (matches!(command, Slash::Allow | Slash::Deny) && rest.is_empty()
            || matches!(command, Slash::Share | Slash::Unshare));
    if !(command.is_for_anyone() || owner_alone || about_this_group) {
        return tx.tell(here, say!(tx, "command.owner_only"));
    }
    match respond(tx, message, command, rest, owner_alone)? {
        Some(Response::Show(view)) => view.send(tx, here),
        Some(Response::Decide(request)) => {
            tx.db.add_decision(&request, Asker::new(user, Authority::Owner).with_receipt(here)).map(drop)
        }
        Some(Response::Test(lesson)) => tx.db.add_job(here.chat, &Job::Test(lesson)).map(drop),
        None => Ok(()),
    }
}

/// None when the answer comes later, from a turn or a job.
fn respond(tx: &HomeTx, message: &Incoming, command: Slash, rest: &str, owner_alone: bool) -> Result<Option<Response>> {
    let here = message.conversation;
    let text = |markdown| Some(Response::Show(View::of(markdown)));
    let job = |job| -> Result<_> {
        Ok(if tx.db.add_job(here.chat, &job)? { None } else { text(say!(tx, "command.running")) })
    };
    let misused = || refusal(&say!(tx, format!("usage.{command}")));
    Ok(match command {
        Slash::Start => text(if owner_alone { say!(tx, "start.owner") } else { say!(tx, "start.guest") }),
        Slash::Help => {
            let opens_group =
                |name: &str| matches!(name.parse(), Ok(Slash::Memory | Slash::Reflect | Slash::Model | Slash::Pause));
            let line = |(name, about): (String, String)| {
                format!("{}/{name} — {about}", if opens_group(&name) { "\n" } else { "" })
            };
            let lines: Vec<_> = menu(tx.words(), owner_alone).into_iter().map(line).collect();
            text(say!(tx, "help", commands = Markdown(lines.join("\n"))))
        }
        Slash::New => text(conversation::start_afresh(tx, here)?),
        Slash::Stop if tx.db.inbox(here)?.is_empty() && end_review(tx, here)? => None,
        Slash::Stop => text(conversation::stop(tx, message)?),
        Slash::Retry => conversation::retry(tx, message)?.and_then(text),
        Slash::Done => conversation::done(tx, message).map(|()| None)?,
        Slash::Private => text(conversation::private(tx, message, rest)?),
        Slash::Forget => conversation::forget(tx, message).map(|()| None)?,
        Slash::Reminders => Some(Response::Show(super::reminders::reminders(tx, here, 0)?)),
        Slash::Reflect => match rest.to_lowercase().as_str() {
            "" | "review" => begin_review(tx, here).map(|()| None)?,
            "run" | "now" => job(Job::Reflect(RunTrigger::Asked))?,
            "dry-run" | "dry run" | "dryrun" => job(Job::DryRun)?,
            "status" => Some(Response::Show(status::runs(tx)?)),
            _ => return Err(misused()),
        },
        Slash::Lessons => {
            let parsed = LessonsInChat::try_parse_from(arguments(rest)).map_err(|_| misused())?;
            Some(lessons::lessons(tx, parsed.command.unwrap_or_else(LessonsCommand::overview))?)
        }
        Slash::Why => text(why::why(tx, message, rest)?),
        Slash::History if rest.is_empty() => Some(Response::Show(history::history(tx, HISTORY_IN_CHAT, false)?)),
        Slash::History => text(history::one_decision(tx, rest.parse().map_err(|_| misused())?)?),
        Slash::Undo => {
            let id = match (rest, &message.reply_to) {
                ("", None) => None,
                ("", Some(_)) => {
                    let receipt = tx.db.answered_by(message)?.and_then(|it| it.post).ok_or_else(misused)?;
                    Some(tx.db.decision_behind(receipt)?.ok_or_else(misused)?)
                }
                _ => Some(rest.parse().map_err(|_| misused())?),
            };
            Some(history::undo(tx, id)?)
        }
        Slash::Todos => {
            let id = || rest.strip_prefix("done")?.trim().trim_start_matches('#').parse().ok();
            let done = (!rest.is_empty()).then(|| id().ok_or_else(misused)).transpose()?;
            Some(Response::Show(todos(tx, done, tx.db.conversation(here)?.private)?))
        }
        Slash::Files => Some(Response::Show(super::files::files(tx, here, rest)?)),
        Slash::Memory => Some(Response::Show(super::memory::memory(tx, rest, 0)?)),
        Slash::Skills => Some(Response::Show(super::skills::skills(tx, rest, false)?)),
        Slash::Timezone => Some(Response::Show(super::timezone::timezone(tx, rest)?)),
        Slash::Usage => text(super::usage::usage(tx)?),
        Slash::Share => text(share::share(tx, here.chat, rest)?),
        Slash::Unshare => text(share::unshare(tx, here.chat, rest)?),
        Slash::Model if rest.is_empty() => job(Job::ListModels)?,
        Slash::Model => job(Job::ChooseModel(clip(rest, 200)))?,
        Slash::Report => job(Job::Report)?,
        Slash::Status => job(Job::Status)?,
        Slash::Reload => job(Job::Reload)?,
        Slash::Pause | Slash::Resume => text(admin::pause(tx, command == Slash::Pause)?),
        Slash::Allow | Slash::Deny => {
            let id = match (rest, &message.reply_to) {
                ("", Some(_)) => tx.db.answered_by(message)?.and_then(|it| it.user).ok_or_else(misused)?.0,
                ("", None) if here.chat.is_group() => here.chat.0,
                _ => rest.parse().map_err(|_| misused())?,
            };
            text(admin::set_access(tx, here.chat, id, command == Slash::Allow)?)
        }
        Slash::Policy => {
            text(admin::policy(tx, (!rest.is_empty()).then(|| rest.parse()).transpose().map_err(|_| misused())?)?)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_is_told_of_every_command() {
        let told =
            ["commands", "owners-commands"].map(|heading| crate::prompts::piece("system-parts", heading, &[])).concat();
        for command in Slash::iter().filter(|command| *command != Slash::Start) {
            assert!(told.contains(&format!("/{command}")), "{command}");
        }
    }

    #[test]
    fn arguments_are_read_as_a_phone_types_them() {
        assert_eq!(super::arguments("pin #7"), ["pin", "#7"]);
        assert_eq!(super::arguments("log format “don't guess” —all"), ["log", "format", "don't guess", "--all"]);
    }
}
