fn main() -> std::process::ExitCode {
    promptree::run()
}
