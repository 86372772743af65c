//! The hidden subcommand by which Examen runs a task in a capped child process.

use std::process::ExitCode;

use crate::{
    child::{ChildTask, serve_task},
    document::ReadDocument,
    store::RunQuery,
    web::ReadPage,
};

pub fn serve(name: &str) -> ExitCode {
    let served = match name {
        ReadDocument::NAME => serve_task::<ReadDocument>(),
        ReadPage::NAME => serve_task::<ReadPage>(),
        RunQuery::NAME => serve_task::<RunQuery>(),
        _ => return ExitCode::FAILURE,
    };
    if served.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
