//! The `incognify` command: a thin front end to the library.

mod cli;

fn main() -> std::process::ExitCode {
    cli::run().into()
}
