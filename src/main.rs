use clap::Parser;

fn main() -> std::process::ExitCode {
    rockfield::app::Cli::parse().execute()
}
