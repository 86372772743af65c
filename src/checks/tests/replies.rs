use super::{assert_rows, check};
use crate::checks::{
    Claim::{NoteSaved, ReminderSet},
    claims::{Claim, claims},
    draft::draft_to_show,
    edit_note::without_edit_note,
};

#[test]
fn only_an_action_of_this_turn_is_a_claim() {
    let (remind, remember) = ("Remind me in two hours to move the car", "Remember that her shoe size is 37");
    let rows: &[(&str, &str, &[Claim])] = &[
        (remind, "Sure, I'll remind you in two hours to move the car.", &[ReminderSet]),
        (remind, "No problem I’ll remind you at 5 so you don't forget.", &[ReminderSet]),
        (remind, "**Reminder set** for 5 pm.", &[ReminderSet]),
        (remind, "I've set a reminder, anything else?", &[ReminderSet]),
        (remind, "Your reminder is set for 5.", &[ReminderSet]),
        ("at five", "I have set a reminder for five. Let me know if you want another.", &[ReminderSet]),
        ("Напомни про машину", "Хорошо, напомню через два часа.", &[ReminderSet]),
        ("两小时后提醒我", "好的，我会提醒你。", &[ReminderSet]),
        (remember, "I've saved that to my memory.", &[NoteSaved]),
        (remember, "Saved!", &[NoteSaved]),
        (remember, "Got it, I'll remember that.", &[NoteSaved]),
        ("Her size is 37", "I've made a note of it.", &[NoteSaved]),
        ("Запомни размер", "Запомнил.", &[NoteSaved]),
        (remember, "Noted.", &[]),
        (remember, "I haven't saved that to my memory.", &[]),
        ("Not miles", "Sorry, I'll remember that.", &[]),
        ("Shorten it", "I've saved you some reading.", &[]),
        (remind, "Shall I set a reminder?", &[]),
        (remind, "Shall I set a reminder for May, so that you have time, and one for June?", &[]),
        (remind, "Tell me the time, and I'll remind you.", &[]),
        (remind, "I'll remind you, if you like.", &[]),
        (remind, "I couldn't set the reminder. No reminder is set.", &[]),
        (remind, "I've already set a reminder for that.", &[]),
        (remind, "Не могу: напоминание не создано.", &[]),
        ("Did you set the reminder?", "Yes, I've set the reminder for 5.", &[]),
        ("When will you remind me?", "I'll remind you at 5.", &[]),
        ("Thanks!", "Welcome. I'll remind you at 5.", &[]),
        ("Сколько ехать", "Напомню, что дорога закрыта.", &[]),
        ("How do I do it", "Open the app and set a time. It shows \"Reminder set\" and `I'll remind you`.", &[]),
        ("How do I do it", "Set a reminder in the calendar.", &[]),
        ("Fix the code", "I've added a timer to the loop.", &[]),
    ];
    assert_rows(rows.iter().map(|(request, reply, wanted)| {
        let found = claims(reply, request);
        (found != *wanted).then(|| format!("{reply}: {found:?}"))
    }));
}

#[test]
fn a_note_about_the_edit_is_taken_off() {
    for rewritten in [
        "It is 310 km.",
        "Here is the revised reply:\n\n\"It is 310 km.\"",
        "Sure! Here's the corrected version: It is 310 km.",
        "**Revised answer:** It is 310 km.",
        "<reply>\nIt is 310 km.\n</reply>\nDone as asked.",
        "It is 310 km.\n\n---\nNote: I replaced miles with kilometres.",
        "It is 310 km. (I removed the miles.)",
        "It is 310 km.\n\nChanges made:\n- units",
        "Вот исправленный ответ:\n«It is 310 km.»\n\nЯ заменил мили.",
        "```\nIt is 310 km.\n```",
    ] {
        assert_eq!(without_edit_note(rewritten, "It is 195 miles."), "It is 310 km.", "{rewritten}");
    }
    for reply in ["Here is the revised text:\n\nDear Ann\n\nI removed the date.", "\"Hi\"", "Note: it rains."] {
        assert_eq!(without_edit_note(reply, &format!("{reply} 🎉")), reply);
    }
    for reply in ["Here is the route:\n\nGo north.", "\"Yes\" or \"no\"", "Revised answer:"] {
        assert_eq!(without_edit_note(reply, "Go"), reply);
    }
}

#[test]
fn a_draft_is_mended_and_stops_before_a_breach() {
    for (line, so_far, shown) in [
        ("avoid mile", "It is 195 mil", "It is 195"),
        ("avoid mile", "It is 195 **miles** away, ", "It is 195"),
        ("avoid mile", "A milestone is ", "A milestone is"),
        ("no-emoji", "Hi 🎉 there, ", "Hi there,"),
        ("max-words 2", "One two three four ", "One two"),
        ("ends-with Cheers", "It is fa", "It is fa"),
        ("starts-with Good day!", "Good ", ""),
        ("starts-with Good day!", "It is ", "Good day! It is"),
        ("no-closing-question", "It is far. Would you ", "It is far."),
        ("no-closing-question", "It is far. Would you go?", "It is far."),
    ] {
        assert_eq!(draft_to_show(&[&check(line)], so_far, ""), shown, "{line}: {so_far}");
    }
}
