//! `/timezone`: shows or changes the owner's zone.

use anyhow::Result;
use chrono_tz::Tz;

use super::response::{View, refusal};
use crate::{
    domain::{buttons::ButtonAction, schedule::find_zone},
    home::HomeTx,
    reminders::change_zone,
    wording::say,
};

pub fn timezone(tx: &HomeTx, name: &str) -> Result<View> {
    let now_in = |zone: Tz| tx.now.with_timezone(&zone).format("%H:%M");
    let before = tx.settings.timezone;
    if name.is_empty() {
        return Ok(View::of(say!(tx, "timezone.is", zone = before, time = now_in(before))));
    }
    let zone = find_zone(name).ok_or_else(|| refusal(&say!(tx, "usage.timezone")))?;
    let (moved, mut text) = (change_zone(tx, zone)?, say!(tx, "timezone.changed", zone = zone, time = now_in(zone)));
    if moved > 0 {
        text = format!("{text}\n{}", say!(tx, "timezone.moved", count = moved));
    }
    let undo = (zone != before).then(|| ButtonAction::Timezone(before).button(say!(tx, "button.undo")));
    Ok(View::of(text).with_buttons(undo.as_slice()))
}
