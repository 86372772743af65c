//! `/usage`: the tokens and the money of today and of this month.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::Datelike;

use crate::{
    config::Price,
    home::HomeTx,
    store::{Purpose, Spending},
    wording::say,
};

#[derive(Default)]
struct UsageTotal {
    tokens: u64,
    cached: u64,
    dollars: f64,
    /// Of models whose cost the server didn't report and that have no price.
    unpriced: u64,
}

impl UsageTotal {
    fn add(&mut self, spent: Spending, price: Option<&Price>) {
        self.tokens += spent.tokens;
        self.cached += spent.cached;
        let fresh = spent.tokens.saturating_sub(spent.cached + spent.output);
        let millionths = match price {
            _ if spent.cost > 0 => spent.cost as f64,
            Some(price) => {
                fresh as f64 * price.input
                    + spent.cached as f64 * price.cached.unwrap_or(price.input)
                    + spent.output as f64 * price.output
            }
            None => {
                self.unpriced += spent.tokens;
                0.0
            }
        };
        self.dollars += millionths / 1e6;
    }

    fn line(&self, tx: &HomeTx, key: &str) -> String {
        let mut parts = vec![say!(tx, key, tokens = short(self.tokens))];
        parts.extend((self.cached > 0).then(|| say!(tx, "spent.cached", tokens = short(self.cached))));
        if self.unpriced < self.tokens {
            let dollars =
                if self.dollars < 0.1 { format!("${:.3}", self.dollars) } else { format!("${:.2}", self.dollars) };
            parts.push(if self.unpriced > 0 { say!(tx, "spent.at_least", money = dollars) } else { dollars });
        }
        parts.join(" · ")
    }
}

/// Such as 950, 12.4k or 3.1M.
fn short(count: u64) -> String {
    match count {
        0..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.2}M", count as f64 / 1e6),
    }
}

pub fn usage(tx: &HomeTx) -> Result<String> {
    let (today, mut blocks, mut unpriced) = (tx.today(), Vec::new(), BTreeSet::new());
    for (key, from) in [("spent.today", today), ("spent.month", today.with_day(1).unwrap_or(today))] {
        let (mut chat, mut learning) = (UsageTotal::default(), UsageTotal::default());
        for (purpose, model, spent) in tx.db.spending(from, today)? {
            let price = tx.settings.prices.get(&model);
            if purpose == Purpose::Chat { &mut chat } else { &mut learning }.add(spent, price);
            unpriced.extend((spent.cost == 0 && price.is_none() && !model.is_empty()).then_some(model));
        }
        blocks.push([say!(tx, key), chat.line(tx, "spent.chat"), learning.line(tx, "spent.learning")].join("\n"));
    }
    let by_guests = tx.db.guests_tokens(today, tx.shell_user()?)?;
    blocks.extend((by_guests > 0).then(|| say!(tx, "spent.guests", tokens = short(by_guests))));
    blocks.extend(
        (!unpriced.is_empty()).then(|| say!(tx, "spent.no_price", names = Vec::from_iter(unpriced).join(", "))),
    );
    Ok(blocks.join("\n\n"))
}
