//! What the weekly charts show, decided once for the picture and the page.

use super::content::Week;
use crate::wording::{Words, say};

/// Under this many turns a rate would mislead, so counts are shown.
pub const MIN_TURNS_FOR_RATE: u32 = 30;

/// Every word that the chart draws. The font has Latin and Cyrillic.
#[derive(Debug, Clone)]
pub struct ChartLabels {
    pub title: String,
    /// Twelve short names, separated by spaces. They stand alone, so in Russian they differ from those in a date.
    pub months: String,
    pub corrections_rate: String,
    /// Replaces `corrections_rate` when no week has enough turns for a rate.
    pub corrections_count: String,
    pub all: String,
    pub repeated: String,
    pub lessons: String,
    pub kept: String,
    pub broken: String,
    pub tokens: String,
    pub chat: String,
    pub learning: String,
    pub few_turns: String,
    pub no_occasion: String,
    pub empty: String,
}

impl ChartLabels {
    pub fn of(words: Words) -> Self {
        Self {
            title: say!(words, "chart.title"),
            months: say!(words, "chart.months"),
            corrections_rate: say!(words, "chart.corrections_rate"),
            corrections_count: say!(words, "chart.corrections_count"),
            all: say!(words, "chart.all"),
            repeated: say!(words, "chart.repeated"),
            lessons: say!(words, "chart.lessons"),
            kept: say!(words, "chart.kept"),
            broken: say!(words, "chart.broken"),
            tokens: say!(words, "chart.tokens"),
            chat: say!(words, "chart.chat"),
            learning: say!(words, "chart.learning"),
            few_turns: say!(words, "chart.few_turns"),
            no_occasion: say!(words, "chart.no_occasion"),
            empty: say!(words, "chart.empty"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Hue {
    Blue,
    Orange,
    Green,
    Red,
    Grey,
    Violet,
}

/// Stacked bars of two series: the upper part, then the lower one, in every pair.
pub struct Panel<'a> {
    pub title: &'a str,
    pub series: [(&'a str, Hue); 2],
    pub columns: Vec<Column>,
    /// Explains figures that some column needs.
    pub note: Option<&'a str>,
}

pub struct Column {
    /// Absent when the week has nothing to measure on this panel's scale, which is not zero.
    pub bar: Option<[f64; 2]>,
    pub figures: [String; 2],
}

impl Column {
    fn blank() -> Self {
        Self { bar: None, figures: ["–".into(), "–".into()] }
    }
}

impl Panel<'_> {
    /// The height of the tallest bar, and at least 1.
    pub fn peak(&self) -> f64 {
        self.columns.iter().filter_map(|column| column.bar).map(|[upper, lower]| upper + lower).fold(1.0, f64::max)
    }

    /// The parts of a column's bar that aren't zero, each with its height in percent of the scale.
    pub fn bar_parts(&self, column: &Column) -> Vec<(Hue, f64)> {
        let parts = self.series.iter().zip(column.bar.unwrap_or_default()).filter(|(_, value)| *value > 0.0);
        parts.map(|((_, hue), value)| (*hue, value / self.scale_top() * 100.0)).collect()
    }

    /// The peak, raised to the next round number whose half is round too.
    pub fn scale_top(&self) -> f64 {
        let peak = self.peak();
        let power = 10_f64.powf(peak.log10().floor());
        let steps: &[f64] = if peak < 10.0 { &[2.0, 4.0, 6.0, 8.0] } else { &[1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 6.0, 8.0] };
        steps.iter().map(|step| step * power).find(|top| *top >= peak).unwrap_or(10.0 * power)
    }
}

pub fn panels<'a>(weeks: &[Week], labels: &'a ChartLabels) -> [Panel<'a>; 3] {
    [corrections(weeks, labels), occasions(weeks, labels), tokens(weeks, labels)]
}

fn corrections<'a>(weeks: &[Week], labels: &'a ChartLabels) -> Panel<'a> {
    let rates = weeks.iter().any(|week| week.figures.turns >= MIN_TURNS_FOR_RATE);
    let column = |week: &Week| {
        let counts = [week.figures.corrections, week.figures.repeated];
        let stacked = |[all, repeated]: [f64; 2]| [(all - repeated).max(0.0), repeated];
        if week.figures.turns >= MIN_TURNS_FOR_RATE {
            let rates = counts.map(|count| per_hundred(count.into(), week.figures.turns.into()));
            Column { bar: Some(stacked(rates)), figures: rates.map(short) }
        } else if week.figures.turns == 0 && week.figures.corrections == 0 {
            Column::blank()
        } else {
            let bar = (!rates).then(|| stacked(counts.map(f64::from)));
            Column { bar, figures: counts.map(|count| format!("{count}/{}", week.figures.turns)) }
        }
    };
    Panel {
        title: if rates { &labels.corrections_rate } else { &labels.corrections_count },
        series: [(&labels.all, Hue::Blue), (&labels.repeated, Hue::Orange)],
        columns: weeks.iter().map(column).collect(),
        note: weeks
            .iter()
            .any(|week| (1..MIN_TURNS_FOR_RATE).contains(&week.figures.turns))
            .then_some(&labels.few_turns),
    }
}

fn occasions<'a>(weeks: &[Week], labels: &'a ChartLabels) -> Panel<'a> {
    let columns: Vec<_> = weeks
        .iter()
        .map(|week| match [week.figures.kept, week.figures.broken].map(f64::from) {
            [0.0, 0.0] => Column::blank(),
            counts => Column { bar: Some(counts), figures: counts.map(short) },
        })
        .collect();
    Panel {
        title: &labels.lessons,
        series: [(&labels.kept, Hue::Green), (&labels.broken, Hue::Red)],
        note: columns.iter().any(|column| column.bar.is_none()).then_some(&labels.no_occasion),
        columns,
    }
}

fn tokens<'a>(weeks: &[Week], labels: &'a ChartLabels) -> Panel<'a> {
    let column = |week: &Week| {
        let counts = [week.figures.chat_tokens as f64, week.figures.learning_tokens as f64];
        Column { bar: Some(counts), figures: counts.map(short) }
    };
    Panel {
        title: &labels.tokens,
        series: [(&labels.chat, Hue::Grey), (&labels.learning, Hue::Violet)],
        columns: weeks.iter().map(column).collect(),
        note: None,
    }
}

pub fn per_hundred(count: u64, turns: u64) -> f64 {
    count as f64 * 100.0 / turns as f64
}

/// A number in about four characters: 0.4, 12, 3.5k, 120M. Only zero is written as 0.
pub fn short(value: f64) -> String {
    let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|(size, _)| value / size >= 0.9995).unwrap_or((1.0, ""));
    match value / size {
        0.0 => "0".into(),
        ..0.05 => "<0.1".into(),
        value @ ..9.95 => format!("{}{unit}", (value * 10.0).round() / 10.0),
        value => format!("{value:.0}{unit}"),
    }
}
