//! The tokens that were spent: by day, purpose, person and model.

use anyhow::Result;
use chrono::NaiveDate;

use super::transaction::Db;
use crate::domain::ids::UserId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Chat,
    Learning,
    /// `examen eval`, which the owner starts and no daily budget limits.
    Eval,
}

/// `cached` and `output` are parts of `tokens`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spending {
    pub tokens: u64,
    pub cached: u64,
    pub output: u64,
    /// In millionths of a dollar; zero unless the server reported it.
    pub cost: u64,
}

super::sql::as_words!(Purpose);

impl Db {
    pub fn add_spending(
        &self,
        day: NaiveDate,
        purpose: Purpose,
        user: UserId,
        model: &str,
        spent: Spending,
    ) -> Result<()> {
        let [tokens, cached, output, cost] = [spent.tokens, spent.cached, spent.output, spent.cost]
            .map(|count| u32::try_from(count).unwrap_or(u32::MAX));
        self.run(
            "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE
             SET tokens = tokens + ?5, cached = cached + ?6, output = output + ?7, cost = cost + ?8",
            (day.to_string(), purpose, user, model, tokens, cached, output, cost),
        )
        .map(drop)
    }

    /// Spent that day by one person, or by all.
    pub fn tokens(&self, day: NaiveDate, purpose: Purpose, user: Option<UserId>) -> Result<u64> {
        let tokens: Option<i64> = self.value(
            "SELECT sum(tokens) FROM usage WHERE day = ?1 AND purpose = ?2 AND (?3 IS NULL OR user_id = ?3)",
            (day.to_string(), purpose, user),
        )?;
        Ok(tokens.unwrap_or(0).unsigned_abs())
    }

    /// Spent that day by all but the owner.
    pub fn guests_tokens(&self, day: NaiveDate, owner: UserId) -> Result<u64> {
        let tokens: Option<i64> = self
            .value("SELECT sum(tokens) FROM usage WHERE day = ? AND user_id NOT IN (0, ?)", (day.to_string(), owner))?;
        Ok(tokens.unwrap_or(0).unsigned_abs())
    }

    /// From one day to another, both included, for each purpose and model.
    pub fn spending(&self, from: NaiveDate, to: NaiveDate) -> Result<Vec<(Purpose, String, Spending)>> {
        self.all(
            "SELECT purpose, model, sum(tokens), sum(cached), sum(output), sum(cost) FROM usage
             WHERE day BETWEEN ? AND ? GROUP BY purpose, model",
            (from.to_string(), to.to_string()),
            |row| {
                let sum = |column| row.get(column).map(i64::unsigned_abs);
                Ok((
                    row.get(0)?,
                    row.get(1)?,
                    Spending { tokens: sum(2)?, cached: sum(3)?, output: sum(4)?, cost: sum(5)? },
                ))
            },
        )
    }

    /// The days after `day` on which anyone talked to the assistant.
    pub fn active_days_after(&self, day: NaiveDate) -> Result<u32> {
        self.count("SELECT count(DISTINCT day) FROM usage WHERE day > ? AND purpose = 'chat'", [day.to_string()])
    }
}
