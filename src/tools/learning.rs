//! Tools that feed the lesson pipeline.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{arguments::NoArguments, context::ToolContext, rights::Rights, toolbox::Toolbox};
use crate::{
    domain::{ids::LessonId, schedule::parse_day, tag::Tag},
    lessons::{Kind, Lesson, Proposal, Severity, Signal, Source},
};

pub fn add(tools: &mut Toolbox) {
    let rights =
        Rights::ALWAYS.essential().with_learning_arguments(&["trigger", "signal", "severity", "tag", "same_as"]);
    tools.add_transactional("lesson_record", rights, record);
    tools.add_transactional("lesson_list", Rights::ALWAYS.owner_alone(), |context, _: NoArguments| context.learned());

    tools.add_transactional("wrap_up", Rights::WHEN_ASKED, wrap_up);
}

#[derive(Deserialize, JsonSchema)]
struct RecordLessonArgs {
    kind: Kind,
    topic: String,
    /// What went wrong
    miss: String,
    /// What to do instead, as one general sentence
    fix: String,
    /// The person's exact words
    quote: String,
    /// When it applies
    trigger: Option<String>,
    signal: Option<Signal>,
    severity: Option<Severity>,
    tag: Option<Tag>,
    /// Id of the lesson it repeats
    same_as: Option<i64>,
    /// Words of an earlier reply
    about: Option<String>,
    /// YYYY-MM-DD, if any
    until: Option<String>,
}

fn record(context: &ToolContext, given: RecordLessonArgs) -> Result<String> {
    let mut draft = Lesson {
        miss: given.miss,
        trigger: given.trigger,
        signal: given.signal.unwrap_or_default(),
        severity: given.severity.unwrap_or_default(),
        tag: given.tag.unwrap_or_default(),
        ..Lesson::new(given.kind, &given.topic, &given.fix, Source::Talk, context.now())
    };
    draft.until = given.until.as_deref().map(parse_day).transpose()?;
    let same_as = given.same_as.filter(|id| *id > 0).map(LessonId);
    context.propose(Proposal { draft, quote: Some(&given.quote), same_as, about: given.about.as_deref() })
}

fn wrap_up(context: &ToolContext, _: NoArguments) -> Result<String> {
    context.queue_wrap_up()?;
    Ok("The wrap-up runs right after your reply and reports what it saves. Just say goodbye.".into())
}
