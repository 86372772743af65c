//! The record of lessons: how one is noticed, where it would land, and its entry in the journal.
//!
//! Nothing here writes a rule, advice or a skill. It only works out what would change.

mod evidence;
pub mod journal;
mod landing;
mod notice;

use anyhow::Result;

pub use self::{
    evidence::{Evidence, LONG_REPLY_WORDS, verify},
    landing::{CapExceeded, Landing, home_of, notes_of},
    notice::{Noted, check_wording, is_regression, note, open, sight},
};
use crate::{
    domain::{
        lesson::{Lesson, Status},
        lines,
    },
    home::Desk,
};

/// Whether an applied lesson's line still stands in its file.
pub fn is_in_force(desk: &Desk, lesson: &Lesson) -> Result<bool> {
    Ok(lesson.status == Status::Applied
        && match &lesson.place {
            Some(place) => lines::has(&desk.text(&place.path)?, &place.line),
            None => true,
        })
}

/// The applied rules, advice and preferences whose lines stand.
pub fn in_force(desk: &Desk) -> Result<Vec<Lesson>> {
    let mut standing = Vec::new();
    for lesson in desk.db.lessons(&[Status::Applied])? {
        if lesson.shapes_replies() && lesson.place.is_some() && is_in_force(desk, &lesson)? {
            standing.push(lesson);
        }
    }
    Ok(standing)
}

/// The lessons that wait for a decision.
pub fn awaiting(desk: &Desk) -> Result<Vec<Lesson>> {
    desk.db.lessons(&[Status::Open, Status::Error])
}
