//! The `why` command.

use std::path::PathBuf;

use clap::Args;

use super::flags::{self, Common};
use super::{Failure, console};

#[derive(Debug, Args)]
#[command(mut_args = flags::hiding(&[flags::RUNS, flags::EXPLORING]))]
#[command(mut_arg("format", |it| it.hide(true)))]
pub(super) struct Why {
    /// An XPI, ZIP or CRX file, or a folder
    input: PathBuf,
    /// A line of a script in it, as in background.js:12
    #[arg(value_name = "FILE:LINE", value_parser = place)]
    place: (String, u32),
    /// Also print the functions on that line as the analysis sees them
    #[arg(long)]
    ir: bool,
    #[command(flatten)]
    common: Common,
}

impl Why {
    pub(super) fn run(&self) -> Result<u8, Failure> {
        let (file, line) = &self.place;
        let text = incognify::why(&self.input, (file, *line), self.ir, &self.common.options())?;
        console::print(&text).map(|()| 0)
    }
}

fn place(text: &str) -> Result<(String, u32), &'static str> {
    let parts =
        text.rsplit_once(':').and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
    parts.ok_or("expected a file and a line, as in background.js:12")
}
