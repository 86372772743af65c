//! The commands and flags.

use std::{collections::BTreeMap, path::PathBuf};

use clap::{Parser, Subcommand};

use super::init;
use crate::{child, commands::LessonsCommand, domain::ids::DecisionId};

/// A Telegram assistant that learns from your corrections, with your approval.
#[derive(Parser)]
#[command(name = "examen", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The folder that holds everything [default: this checkout, else ~/.examen]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<String>,
    /// The model's name on its server
    #[arg(long, global = true, value_name = "NAME")]
    pub model: Option<String>,
    /// The model's server
    #[arg(long, global = true, value_name = "URL")]
    pub base_url: Option<String>,
    /// anthropic, or openai for any compatible server
    #[arg(long, global = true, value_name = "NAME")]
    pub provider: Option<String>,
    /// Print a list as one JSON array
    #[arg(long, global = true)]
    pub json: bool,
}

impl Arguments {
    /// The flags that stand for a variable, by its name.
    pub fn flags(&self) -> BTreeMap<String, String> {
        let flags =
            [("HOME", &self.home), ("MODEL", &self.model), ("BASE_URL", &self.base_url), ("PROVIDER", &self.provider)];
        flags.into_iter().filter_map(|(name, value)| Some((format!("EXAMEN_{name}"), value.clone()?))).collect()
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the assistant (the default); without a bot token, in the terminal
    Run,
    /// Talk to the assistant here; also reads piped lines
    Chat,
    /// Look for lessons in recent conversations
    #[command(subcommand)]
    Reflect(Reflect),
    /// Decide the open lessons, one at a time
    Review,
    /// Read and move what has been learned
    #[command(subcommand)]
    Lessons(LessonsCommand),
    /// The latest decisions, with their diffs
    History {
        #[arg(default_value_t = 20)]
        count: usize,
    },
    /// Reverse a decision, by default your last
    Undo { id: Option<DecisionId> },
    /// List the open todos
    Todos {
        #[command(subcommand)]
        command: Option<Todos>,
    },
    /// Replay the cases of all applied lessons, on this model or on --model; exits 1 if one is broken
    Eval,
    /// Measure how well this model learns, with a scripted owner in a throwaway home
    Benchmark(super::benchmark::BenchmarkOptions),
    /// Write one self-contained page on what has been learned
    Report {
        #[arg(long, default_value = "examen-report.html", value_name = "FILE")]
        out: PathBuf,
    },
    /// The installed skills
    #[command(subcommand)]
    Skills(Skills),
    /// Find old messages and notes, the best first
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        /// How many to show
        #[arg(long, default_value_t = 10, value_name = "N")]
        limit: usize,
    },
    /// Bring in another assistant's home, or an export of ChatGPT, Claude or Telegram Desktop
    Import { path: PathBuf },
    /// Set up the model, the bot, the time zone, web search and voice notes, trying each answer
    Init(init::InitOptions),
    /// Check the settings, the home, the bot, the models and the clock; exits 1 if one fails
    Doctor,
    /// Write the whole home but .env to one file, also while Examen runs
    Backup { file: PathBuf },
    /// Bring back a backup or a snapshot; what the home holds now is kept aside
    Restore { file: PathBuf },
    /// Exit 0 if the daemon has heard from Telegram lately
    Health,
    #[command(name = crate::sandbox::SUPERVISE, hide = true)]
    Supervise,
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
    #[command(name = child::SUBCOMMAND, hide = true)]
    ChildTask { name: String },
}

#[derive(Subcommand)]
pub enum Reflect {
    /// Reflect now, and propose what it finds
    Run,
    /// Show what a run would propose, changing and sending nothing
    DryRun,
    /// The last runs
    Status,
}

#[derive(Subcommand)]
pub enum Todos {
    /// Close one
    Done { id: i64 },
}

#[derive(Subcommand)]
pub enum Skills {
    /// Each skill, and what is wrong with a broken one
    List,
}
