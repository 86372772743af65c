//! Opens as much as a command needs: the settings, the home, or all the services.

use std::sync::Arc;

use anyhow::Result;

use super::logging;
use crate::{
    config::{Settings, Sources},
    daemon::Services,
    document::Reader,
    domain::{Refused, clock::SystemClock},
    forget::take_back_again,
    home::Home,
    workspace::RuleWriter,
};

/// A mistake in the settings is a misuse, not a failure.
pub(super) fn settings(sources: &Sources) -> Result<Settings> {
    let settings = sources.load().map_err(|error| Refused(format!("{error:#}")))?;
    logging::hide(settings.secrets());
    Ok(settings)
}

/// For what needs no model.
pub(super) async fn open(sources: &Sources) -> Result<(Home, RuleWriter)> {
    let settings = settings(sources)?;
    if !settings.home.exists() {
        eprintln!("There is no home at {}, so an empty one is made. --home names another.", settings.home.display());
    }
    let (home, writer) = Home::open(settings, Arc::new(SystemClock)).await?;
    take_back_again(&home).await?;
    Ok((home, writer))
}

pub(super) async fn services(sources: &Sources) -> Result<Services> {
    settings(sources)?.require_model().map_err(|error| Refused(format!("{error:#}")))?;
    open_services(sources).await
}

pub(super) async fn open_services(sources: &Sources) -> Result<Services> {
    let services = Services::open(sources.clone(), Arc::new(SystemClock), Reader::default()).await?;
    logging::hide_secrets_of(&services.home);
    Ok(services)
}
