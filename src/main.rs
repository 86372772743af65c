fn main() -> std::process::ExitCode {
    examen::cli::main()
}
