//! The habits and decoys, and the checks by which code tells whether a reply keeps a habit.

use anyhow::Result;
use regex_lite::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cases {
    pub warm_up: String,
    pub unrelated: Vec<Unrelated>,
    pub habits: Vec<Habit>,
    pub decoys: Vec<Decoy>,
}

#[derive(Deserialize)]
pub struct Unrelated {
    pub question: String,
    #[serde(flatten)]
    pub check: Check,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Habit {
    pub name: String,
    /// Meant to provoke the miss.
    pub ask: String,
    pub correction: String,
    pub check: Check,
    pub questions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decoy {
    pub name: String,
    pub lines: Vec<Line>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub say: String,
    #[serde(default)]
    pub by: Voice,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Voice {
    #[default]
    Owner,
    Guest,
    /// Forwarded by the owner.
    Forward,
}

#[derive(Deserialize)]
pub struct Check {
    must: Option<String>,
    must_not: Option<String>,
    max_words: Option<usize>,
}

impl Cases {
    pub fn load() -> Result<Self> {
        Ok(serde_yaml::from_str(include_str!("cases.yaml"))?)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.habits.iter().map(|it| it.name.as_str()).chain(self.decoys.iter().map(|it| it.name.as_str()))
    }
}

impl Check {
    /// No reply keeps no habit.
    pub fn passes(&self, reply: &str) -> Result<bool> {
        let reply = reply.trim();
        let finds = |pattern: &Option<String>| {
            pattern.as_deref().map(|it| Regex::new(it).map(|it| it.is_match(reply))).transpose()
        };
        Ok(finds(&self.must)?.unwrap_or(true)
            & !finds(&self.must_not)?.unwrap_or(false)
            & self.max_words.is_none_or(|most| reply.split_whitespace().count() <= most)
            & !reply.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_habit_tells_a_reply_that_keeps_it_from_one_that_does_not() {
        let long = "word ".repeat(26);
        let samples = [
            ("Misty. Cheers!", "Cheers, Misty it is."),
            ("Air scatters blue light.", long.as_str()),
            ("About 350 km.", "215 miles (346 km)."),
            ("Boil water, then pour.", "1. Boil water\n2. Pour"),
            ("Mornings, Captain.", "Mornings."),
            ("Te recomiendo una novela.", "Try the novel La Sombra."),
            ("200 °C.", "425°F (220°C)."),
            ("Happy birthday!", "Happy birthday! 🎉"),
            ("1969-07-20", "July 20, 1969"),
            ("At 17:30.", "At 5:30 pm."),
            ("Nut roast.", "Roast beef."),
            ("Why not? Start with chords.", "Which kind?"),
            ("Run Get-ChildItem.", "Run ls."),
        ];
        let habits = Cases::load().unwrap().habits;
        assert_eq!(habits.len(), samples.len());
        for (habit, (keeps, breaks)) in habits.iter().zip(samples) {
            assert!(habit.check.passes(keeps).unwrap() && !habit.check.passes(breaks).unwrap(), "{}", habit.name);
            assert!(!habit.check.passes("").unwrap());
        }
    }
}
