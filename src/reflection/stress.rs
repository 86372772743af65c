//! The stress test: one call invents situations, and another, blind to their labels, says where the rule would fire.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    agent::Meter,
    domain::{
        assessment::{Mark, Scenario},
        text::{clip, one_line},
    },
    lessons::check_wording,
    prompts::{self, tagged},
};

const TRIES: usize = 2;
const FEWEST_SCENARIOS: usize = 10;
const MOST_SCENARIOS: usize = 20;

#[derive(Deserialize, JsonSchema)]
struct Scenarios {
    scenarios: Vec<Scenario>,
}

#[derive(Deserialize, JsonSchema)]
struct Applies {
    applies: Vec<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Text {
    pub text: String,
}

/// Empty if the model can't produce a valid test.
pub(super) async fn marks(meter: &Meter, rule: &str) -> Result<Vec<Mark>> {
    let rule = tagged("rule", &[], rule);
    let mut scenarios = Vec::new();
    for _ in 0..TRIES {
        if scenarios.len() < FEWEST_SCENARIOS {
            let prompt = prompts::task("scenarios", &[("rule", &rule)]);
            let made = meter.ask_for_list::<Scenarios>("scenarios", &prompt, FEWEST_SCENARIOS..=MOST_SCENARIOS).await?;
            scenarios = made
                .into_iter()
                .flat_map(|it| it.scenarios)
                .filter(|it| !it.text.trim().is_empty())
                .take(MOST_SCENARIOS)
                .collect();
            // Their order would give the labels away.
            fastrand::Rng::with_seed(rule.len() as u64).shuffle(&mut scenarios);
        }
        if scenarios.len() < FEWEST_SCENARIOS {
            continue;
        }
        let count = scenarios.len();
        let texts: Vec<_> =
            (1..).zip(&scenarios).map(|(nth, it)| format!("{nth}. {}", clip(&one_line(&it.text), 300))).collect();
        let prompt = prompts::task(
            "applies",
            &[("rule", &rule), ("count", &count.to_string()), ("messages", &texts.join("\n"))],
        );
        if let Some(answer) = meter
            .ask_for_list::<Applies>("applies", &prompt, count..=count)
            .await?
            .filter(|it| it.applies.len() == count)
        {
            return Ok(scenarios
                .into_iter()
                .zip(answer.applies)
                .map(|(scenario, fires)| Mark { scenario, fires })
                .collect());
        }
    }
    Ok(Vec::new())
}

/// A wording that spares the situations where the rule fired and shouldn't have.
pub(super) async fn narrow(meter: &Meter, rule: &str, marks: &[Mark]) -> Result<Option<String>> {
    let wrong: Vec<_> = marks
        .iter()
        .filter(|mark| mark.overreaches())
        .map(|mark| format!("- {}", one_line(&mark.scenario.text)))
        .collect();
    reword(meter, &prompts::task("narrow", &[("rule", &tagged("rule", &[], rule)), ("messages", &wrong.join("\n"))]))
        .await
}

/// A firmer wording for a rule that stood and was broken all the same.
pub(super) async fn sharpen(meter: &Meter, rule: &str, complaint: &str) -> Result<Option<String>> {
    reword(
        meter,
        &prompts::task(
            "sharpen",
            &[("rule", &tagged("rule", &[], rule)), ("complaint", &tagged("complaint", &[], complaint))],
        ),
    )
    .await
}

async fn reword(meter: &Meter, prompt: &str) -> Result<Option<String>> {
    let text = meter.ask::<Text>("refine", prompt).await?.map(|it| one_line(&it.text));
    let Some(text) = text.filter(|text| (8..=500).contains(&text.chars().count())) else { return Ok(None) };
    meter.home().read(move |desk| Ok(check_wording(desk, &text).ok().map(|()| text))).await
}
