use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == examen::document::READ_PDF) {
        return examen::document::read_pdf_from_stdin();
    }
    ExitCode::SUCCESS
}
