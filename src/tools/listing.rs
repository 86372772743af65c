//! A list for the model, which says how much it leaves out.

use crate::text::allowance;

const MAX_BYTES: usize = 30_000;

/// `rest` tells how to find what is left out.
pub(super) fn listing(lines: Vec<String>, rest: &str) -> String {
    let mut fits = allowance(MAX_BYTES);
    let (total, mut shown) = (lines.len(), lines.into_iter().take_while(|line| fits(line.len())).collect::<Vec<_>>());
    if shown.len() < total {
        shown.push(format!("({} more; {rest})", total - shown.len()));
    }
    shown.join("\n")
}
