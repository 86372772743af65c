//! Who may use a tool, and what kind of tool it is.

use crate::{
    access::Caller,
    domain::{conversation::Scope, work::TurnOrigin},
    trust::ToolKind,
};

#[derive(Debug, Clone, Copy)]
pub struct Rights {
    origins: &'static [TurnOrigin],
    owner_speaks: bool,
    owner_scope: bool,
    pub(super) kind: ToolKind,
    /// Listed even in a small window.
    pub(super) essential: bool,
    /// Its result is outside content.
    pub(super) outside: bool,
    /// It takes effect and records its result in one transaction, so a call without a result has done nothing.
    pub(super) atomic: bool,
    /// Arguments that only a wrap-up or a reflection is shown, since every request of a chat would pay for them.
    pub(super) learning_arguments: &'static [&'static str],
}

impl Rights {
    pub const ALWAYS: Self = Self::during(&[
        TurnOrigin::Message,
        TurnOrigin::Reminder,
        TurnOrigin::Task,
        TurnOrigin::WrapUp,
        TurnOrigin::Reflection,
    ]);
    /// It has a chat to work for.
    pub const IN_CHAT: Self = Self::during(&[TurnOrigin::Message, TurnOrigin::Reminder, TurnOrigin::Task]);
    /// It takes part in the talk, which a task stays out of.
    pub const IN_TALK: Self = Self::during(&[TurnOrigin::Message, TurnOrigin::Reminder]);
    pub const IN_TASK: Self = Self::during(&[TurnOrigin::Task]);
    pub const WHEN_ASKED: Self = Self::during(&[TurnOrigin::Message]);
    pub const TO_PROPOSE: Self =
        Self { owner_speaks: true, ..Self::during(&[TurnOrigin::Message, TurnOrigin::Reflection]) };

    const fn during(origins: &'static [TurnOrigin]) -> Self {
        Self {
            origins,
            owner_speaks: false,
            owner_scope: false,
            kind: ToolKind::Harmless,
            essential: false,
            outside: false,
            atomic: false,
            learning_arguments: &[],
        }
    }

    pub const fn of_kind(self, kind: ToolKind) -> Self {
        Self { kind, ..self }
    }

    /// Only where no one but the owner reads along.
    pub const fn owner_alone(self) -> Self {
        Self { owner_scope: true, ..self }
    }

    pub const fn essential(self) -> Self {
        Self { essential: true, ..self }
    }

    pub const fn with_learning_arguments(self, learning_arguments: &'static [&'static str]) -> Self {
        Self { learning_arguments, ..self }
    }

    pub const fn outside(self) -> Self {
        Self { outside: true, ..self }
    }

    /// For a tool that takes effect through [`PendingCall::finish`] or [`PendingCall::change_note`].
    pub const fn atomic(self) -> Self {
        Self { atomic: true, ..self }
    }

    pub(super) fn admit(self, caller: &Caller) -> bool {
        self.origins.contains(&caller.turn.origin)
            && (caller.is_owner || !self.owner_speaks)
            && (caller.scope == Scope::Owner || !self.owner_scope)
    }
}
