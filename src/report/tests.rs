//! Both renderings, from no data to a year of it.

use std::io::Cursor;

use chrono::{Days, NaiveDate};
use proptest::{prelude::*, test_runner::RngSeed};

use super::{
    panel::{panels, short},
    *,
};
use crate::{
    domain::ids::LessonId,
    lessons::{Kind, Status, Verdict},
    store::DayFigures,
    wording::Words,
};

const MONDAY: NaiveDate = NaiveDate::from_ymd_opt(2026, 1, 5).unwrap();

fn english_labels() -> ChartLabels {
    ChartLabels::of(Words::of(None))
}

fn week(turns: u32, corrections: u32, repeated: u32) -> Week {
    Week { start: MONDAY, figures: DayFigures { turns, corrections, repeated, ..DayFigures::default() } }
}

/// A story with `words` in every place that holds somebody's text.
fn story(id: i64, status: Status, words: &str) -> Story {
    Story {
        id: LessonId(id),
        kind: Kind::Rule,
        status,
        topic: words.into(),
        text: words.into(),
        miss: words.into(),
        regression_of: None,
        evidence: vec![QuotedEvidence { date: MONDAY, speaker: words.into(), quote: words.into() }],
        verdict: Some(Verdict::Promote),
        fit: Some(0.875),
        replay: Some(Replayed {
            fixed: 2,
            cases: 3,
            broke: 0,
            controls: 4,
            example: Some((words.into(), words.into())),
        }),
        decisions: vec![Decided { date: MONDAY, what: words.into(), note: Some(words.into()) }],
        kept: 0,
        broken: 0,
        put_right: 0,
        check: None,
        last_occasion: None,
    }
}

fn report(weeks: Vec<Week>, stories: Vec<Story>) -> Report {
    Report { made: MONDAY, model: "a-model".into(), weeks, stories }
}

fn year() -> Report {
    let statuses = [Status::Watch, Status::Open, Status::Applied, Status::Rejected, Status::Retired, Status::Error];
    let weeks = (0..53).map(|n| Week {
        start: MONDAY + Days::new(7 * u64::from(n)),
        figures: DayFigures {
            kept: n,
            broken: n % 3,
            chat_tokens: 900_000,
            learning_tokens: 40_000,
            ..week(n * 5, n % 7, n % 7 / 2).figures
        },
    });
    report(weeks.collect(), (1..=150).zip(statuses.iter().cycle()).map(|(id, s)| story(id, *s, "Be brief")).collect())
}

fn decode(file: Vec<u8>) -> (png::OutputInfo, Vec<u8>) {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut rgb).unwrap(), rgb)
}

#[test]
fn an_empty_report_says_so() {
    let empty = report(vec![], vec![]);
    let html = page(&empty);
    assert!(html.contains("No conversations yet") && html.contains("No lessons yet"));
    let (_, rgb) = decode(chart(&empty, &english_labels()).unwrap());
    assert!(rgb.iter().any(|shade| *shade != 255));
}

#[test]
fn a_full_page_tells_every_story_and_needs_nothing_else() {
    let html = page(&year());
    for id in 1..=150 {
        assert_eq!(html.matches(&format!("id=\"lesson-{id}\"")).count(), 1);
    }
    assert!(html.contains("fixes <b>2 of 3</b> and breaks <b>0 of 4</b>") && html.contains("fits 88%"));
    for unwanted in ["<script", "<link", "src=", "url(", "@import", "://", "NaN"] {
        assert!(!html.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn the_chart_is_a_png_of_the_last_twelve_weeks() {
    let mut year = year();
    let draw = |report: &Report| chart(report, &english_labels()).unwrap();
    let file = draw(&year);
    year.weeks[40].figures.kept += 5;
    assert!(draw(&year) == file);
    year.weeks[41].figures.kept += 5;
    assert!(draw(&year) != file);
    let (info, _) = decode(file);
    assert_eq!((info.width, info.height), (1080, 1280));
}

#[test]
fn extreme_numbers_and_labels_are_drawn() {
    let figures = week(30, u32::MAX, u32::MAX).figures;
    let most = Week {
        start: MONDAY,
        figures: DayFigures { kept: u32::MAX, broken: u32::MAX, chat_tokens: u64::MAX, ..figures },
    };
    let lesson = Story { kept: u32::MAX, broken: u32::MAX, ..story(1, Status::Applied, "") };
    let extreme = report(vec![week(0, 0, 0), week(0, 1, 4), most.clone(), most], vec![lesson]);
    let labels = ChartLabels { title: "Неделя 週 ".repeat(40), months: String::new(), ..english_labels() };
    decode(chart(&extreme, &labels).unwrap());
    assert!(!page(&extreme).contains("NaN"));
}

#[test]
fn a_week_under_thirty_turns_has_counts_and_no_rate() {
    let labels = english_labels();
    let [mixed, ..] = panels(&[week(29, 3, 1), week(30, 3, 0)], &labels);
    assert_eq!((mixed.columns[0].bar, &mixed.columns[0].figures), (None, &["3/29".into(), "1/29".into()]));
    assert_eq!(mixed.columns[1].bar, Some([10.0, 0.0]));

    let [quiet, ..] = panels(&[week(29, 3, 1)], &labels);
    assert_eq!((quiet.title, quiet.columns[0].bar), ("Corrections", Some([2.0, 1.0])));
    assert!(!page(&report(vec![week(29, 3, 1)], vec![])).contains("per 100"));
}

#[test]
fn no_occasion_is_not_success() {
    let html = page(&report(vec![week(50, 0, 0)], vec![story(1, Status::Applied, "Be brief")]));
    assert!(html.contains("no occasion yet") && html.contains("no occasion arose"));
    assert!(!html.contains("badge green"));
}

#[test]
fn a_regression_links_only_to_a_lesson_on_the_page() {
    let again = Story { regression_of: Some(LessonId(1)), ..story(2, Status::Open, "Be brief") };
    assert!(!page(&report(vec![], vec![again.clone()])).contains("href"));
    assert!(page(&report(vec![], vec![again, story(1, Status::Applied, "Be brief")])).contains("href=\"#lesson-1\""));
}

#[test]
fn numbers_are_short() {
    let values = [0.0, 0.02, 0.44, 7.0, 9.96, 999.0, 999.6, 3_450_000.0];
    assert_eq!(values.map(short), ["0", "<0.1", "0.4", "7", "10", "999", "1k", "3.5M"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn text_never_changes_the_markup(words in "(<script>|</style>|<!--|&lt;|[<>&\"'\n]|\\PC){1,20}") {
        let render = |words: &str| {
            page(&Report { model: words.into(), ..report(vec![week(40, 2, 1)], vec![story(1, Status::Applied, words)]) })
        };
        let markup = |html: &str| html.matches(['<', '>', '"', '\'']).collect::<String>();
        let html = render(&words);
        prop_assert_eq!(markup(&html), markup(&render("plain")));

        let entities = [("&#60;", "<"), ("&#62;", ">"), ("&#34;", "\""), ("&#39;", "'"), ("&#38;", "&")];
        let unescaped = entities.iter().fold(html, |text, (entity, letter)| text.replace(entity, letter));
        prop_assert!(unescaped.contains(&["dir=\"auto\">", &words, "</span>"].concat()));
    }
}
