fn main() -> std::process::ExitCode {
    oslimits_cli::main()
}
