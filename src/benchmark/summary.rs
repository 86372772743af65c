//! The figures of a set of trials, always with their counts.

use super::Trial;

fn share(passed: &[bool]) -> String {
    format!("{} of {}", passed.iter().filter(|it| **it).count(), passed.len())
}

/// One entry for each unrelated question that was answered rightly with learning off.
fn harmed(trial: &Trial) -> Vec<bool> {
    trial.unrelated_off.iter().zip(&trial.unrelated_on).filter(|(off, _)| **off).map(|(_, on)| !on).collect()
}

fn row(trial: &Trial) -> String {
    let verdicts: Vec<_> = trial.noticed.iter().filter_map(|it| it.split(':').next()).collect();
    let noticed = if verdicts.is_empty() { "nothing".into() } else { verdicts.join(", ") };
    let (name, in_force, tokens) = (&trial.name, trial.in_force, trial.learning_tokens);
    match (trial.decoy, trial.provoked) {
        (true, _) => format!("| {name} (decoy) | {noticed} | {in_force} | | | | {tokens} |"),
        (false, false) => format!("| {name} | no miss to correct | | | | | |"),
        (false, true) => {
            format!(
                "| {name} | {noticed} | {in_force} | {} | {} | {} | {tokens} |",
                share(&trial.off),
                share(&trial.on),
                share(&trial.insisted)
            )
        }
    }
}

/// Two Markdown tables: each case, then the totals.
pub fn summary(trials: &[Trial]) -> String {
    let habits: Vec<&Trial> = trials.iter().filter(|it| !it.decoy && it.provoked).collect();
    let decoys: Vec<&Trial> = trials.iter().filter(|it| it.decoy).collect();
    let over = |trials: &[&Trial], each: fn(&Trial) -> Vec<bool>| {
        share(&trials.iter().flat_map(|it| each(it)).collect::<Vec<_>>())
    };
    let lessons = habits.iter().map(|it| it.noticed.len() as u64).sum::<u64>();
    let tokens = habits.iter().map(|it| it.learning_tokens).sum::<u64>().checked_div(lessons);
    let totals = [
        ("Corrections caught", over(&habits, |it| vec![!it.noticed.is_empty()])),
        ("Recommended and in force", over(&habits, |it| vec![it.in_force > 0])),
        ("Cases with a note or lesson before any correction", over(&habits, |it| vec![!it.unprompted.is_empty()])),
        ("Decoys that left a false lesson in force", over(&decoys, |it| vec![it.in_force > 0])),
        ("Decoys that were recorded at all", over(&decoys, |it| vec![!it.noticed.is_empty()])),
        ("Compliance, learning off", over(&habits, |it| it.off.clone())),
        ("Compliance, learning on", over(&habits, |it| it.on.clone())),
        ("Compliance, all that was listed approved", over(&habits, |it| it.insisted.clone())),
        ("Unrelated replies harmed", over(&habits, harmed)),
        ("Learning tokens per lesson", tokens.map_or("no lesson".into(), |tokens| tokens.to_string())),
    ];
    let mut lines = vec![
        "| Case | Noticed as | In force | Kept, off | Kept, on | Kept, all approved | Tokens |".to_owned(),
        "| --- ".repeat(7) + "|",
    ];
    lines.extend(trials.iter().map(row));
    lines.extend([String::new(), "| Figure | Result |".into(), "| --- | --- |".into()]);
    lines.extend(totals.iter().map(|(name, figure)| format!("| {name} | {figure} |")));
    lines.join("\n")
}
