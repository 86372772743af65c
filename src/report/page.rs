//! The whole report as one HTML file that runs no script and requests nothing. The markup is in `templates/`.

use askama::Template;
use chrono::{Datelike, NaiveDate};

use super::{
    content::{Report, Story, Week},
    panel::{ChartLabels, MIN_TURNS_FOR_RATE, Panel, panels, per_hundred, short},
};
use crate::{
    domain::ids::LessonId,
    lessons::{Status, Verdict},
    wording::Words,
};

const RECENT_WEEKS: usize = 4;
/// Up to this many weeks, a phone has room for the figures under each bar.
const MAX_WEEKS_WITH_FIGURES: usize = 6;
const GROUPS: [(&str, &[Status]); 4] = [
    ("Waiting for you", &[Status::Open, Status::Error]),
    ("In force", &[Status::Applied]),
    ("Being watched", &[Status::Watch]),
    ("Closed", &[Status::Rejected, Status::Retired]),
];

#[derive(Template)]
#[template(path = "page.html", config = "src/report/askama.toml")]
struct ReportPage<'a> {
    report: &'a Report,
    recent: RecentTotals,
    panels: [Panel<'a>; 3],
    /// Whether figures stand under the bars.
    roomy: bool,
    /// Without the empty ones.
    groups: Vec<(&'a str, Vec<&'a Story>)>,
}

struct RecentTotals {
    weeks: usize,
    turns: u64,
    corrections: u64,
    repeated: u64,
    kept: u64,
    occasions: u64,
}

pub fn page(report: &Report) -> String {
    let roomy = report.weeks.len() <= MAX_WEEKS_WITH_FIGURES;
    let mut labels = ChartLabels::of(Words::of(None));
    if !roomy {
        labels.few_turns = format!("A week under {MIN_TURNS_FOR_RATE} turns gets no rate; its counts are in the table");
        labels.no_occasion = "A dot is a week in which no lesson had an occasion".into();
    }
    let with = |statuses: &[Status]| report.stories.iter().filter(|story| statuses.contains(&story.status)).collect();
    let mut groups: Vec<(_, Vec<_>)> = GROUPS.map(|(title, statuses)| (title, with(statuses))).into();
    groups.retain(|(_, stories)| !stories.is_empty());
    let recent = RecentTotals::of(report.last_weeks(RECENT_WEEKS));
    let html = ReportPage { report, recent, panels: panels(&report.weeks, &labels), roomy, groups }.to_string();
    // HTML allows no control characters, even escaped.
    html.replace(|c: char| c.is_control() && !c.is_ascii_whitespace(), "\u{fffd}")
}

impl ReportPage<'_> {
    fn count(&self, status: Status) -> usize {
        self.report.stories.iter().filter(|story| story.status == status).count()
    }

    fn shows(&self, id: &LessonId) -> bool {
        self.report.stories.iter().any(|story| story.id == *id)
    }
}

impl RecentTotals {
    fn of(weeks: &[Week]) -> Self {
        let total = |field: fn(&Week) -> u32| weeks.iter().map(|week| u64::from(field(week))).sum::<u64>();
        let kept = total(|week| week.figures.kept);
        Self {
            weeks: weeks.len(),
            turns: total(|week| week.figures.turns),
            corrections: total(|week| week.figures.corrections),
            repeated: total(|week| week.figures.repeated),
            kept,
            occasions: kept + total(|week| week.figures.broken),
        }
    }

    fn rate(&self, count: &u64) -> Option<String> {
        (self.turns >= MIN_TURNS_FOR_RATE.into()).then(|| short(per_hundred(*count, self.turns)))
    }
}

fn tokens(count: &u64) -> String {
    short(*count as f64)
}

fn day(date: &NaiveDate) -> String {
    date.format("%-d\u{a0}%b\u{a0}%Y").to_string()
}
