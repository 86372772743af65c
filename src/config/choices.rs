//! The model and the time zone that the owner chose in chat. Each outranks its setting until that setting is changed.

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::settings::Settings;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    model: Option<Chosen<String>>,
    timezone: Option<Chosen<Tz>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Chosen<T> {
    value: T,
    /// What the settings said when it was chosen.
    over: T,
}

/// A name means something only on its server.
fn model_in(configured: &Settings) -> String {
    let named =
        configured.model.as_ref().map(|it| format!("{} at {}", it.name, it.base_url.origin().ascii_serialization()));
    named.unwrap_or_default()
}

impl Choices {
    pub fn with_model(self, configured: &Settings, name: &str) -> Self {
        Self { model: Some(Chosen { value: name.into(), over: model_in(configured) }), ..self }
    }

    pub fn with_timezone(self, configured: &Settings, zone: Tz) -> Self {
        Self { timezone: Some(Chosen { value: zone, over: configured.timezone }), ..self }
    }

    /// Without those whose setting has changed. A flag hides a choice only for its own run.
    pub fn still_standing(self, configured: &Settings) -> Self {
        Self {
            model: self.model.filter(|it| configured.model_is_flagged || it.over == model_in(configured)),
            timezone: self.timezone.filter(|it| it.over == configured.timezone),
        }
    }

    pub fn applied_to(&self, configured: &Settings) -> Settings {
        let (Self { model, timezone }, mut settings) = (self.clone().still_standing(configured), configured.clone());
        if let (Some(chosen), Some(main), false) = (model, &mut settings.model, configured.model_is_flagged) {
            main.name = chosen.value;
        }
        settings.timezone = timezone.map_or(settings.timezone, |chosen| chosen.value);
        settings
    }
}
