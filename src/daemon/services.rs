//! Builds the parts that work on a home, for the daemon and for a single command alike.

use std::sync::Arc;

use anyhow::Result;

use crate::{
    agent::Agent,
    approval::Applier,
    config::{Settings, Sources},
    document::Reader,
    domain::clock::SharedClock,
    forget::take_back_again,
    home::Home,
    mcp::Mcp,
    reflection::Reflector,
    review::after_decision,
    sandbox::Sandbox,
    tools::toolbox,
    web::Web,
};

#[derive(Clone)]
pub struct Services {
    pub home: Home,
    pub applier: Applier,
    pub agent: Agent,
    pub reflector: Reflector,
    pub mcp: Mcp,
    pub(super) sources: Arc<Sources>,
    pub(super) reader: Reader,
}

impl Services {
    /// `reader` names the program that runs child tasks.
    pub async fn open(sources: Sources, clock: SharedClock, reader: Reader) -> Result<Self> {
        Self::with_settings(sources.load()?, sources, clock, reader).await
    }

    /// `sources` is what a reload reads.
    pub async fn with_settings(
        settings: Settings,
        sources: Sources,
        clock: SharedClock,
        reader: Reader,
    ) -> Result<Self> {
        let sandbox = Sandbox::new(reader.runner().program(), clock.clone());
        let (home, writer) = Home::open(settings, clock.clone()).await?;
        take_back_again(&home).await?;
        let (setup, applier) = (home.setup(), Applier::new(home.clone(), writer, after_decision));
        let web = Web::new(&setup.settings.web).with_reader(reader.clone());
        let mcp = Mcp::start(&setup.settings.mcp_servers, &sandbox, clock);
        let tools = toolbox(&home, Arc::new(applier.clone()), web, mcp.clone(), sandbox, reader.runner());
        let agent = Agent { home: home.clone(), tools: Arc::new(tools) };
        Ok(Self {
            reflector: Reflector::new(agent.clone()),
            home,
            applier,
            agent,
            mcp,
            sources: Arc::new(sources),
            reader,
        })
    }
}
