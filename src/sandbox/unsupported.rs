//! What a system without Landlock and seccomp answers.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::job::SupervisorJob;

const OBSTACLE: &str = "confinement needs Linux on x86-64 or ARM64";

pub fn obstacle() -> Option<&'static str> {
    Some(OBSTACLE)
}

pub fn supervise(_: SupervisorJob) -> Result<ExitCode> {
    bail!(OBSTACLE)
}
