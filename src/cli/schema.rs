//! The `schema` command.

use clap::{Args, ValueEnum};
use incognify::schema::{Report, Traffic};
use schemars::generate::SchemaSettings;

use super::{Failure, console};
use crate::{batch, portal};

#[derive(Debug, Args)]
pub(super) struct Schema {
    /// The format to describe
    #[arg(value_enum)]
    format: Described,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Described {
    /// What `check`, `trace`, `fix` and `verify` print with --format json
    Report,
    /// What `network` prints with --format json
    Traffic,
    /// A line of a batch's results.jsonl
    Batch,
    /// The portal's API, in OpenAPI 3.1
    Openapi,
}

impl Schema {
    pub(super) fn run(&self) -> Result<u8, Failure> {
        let generator = SchemaSettings::draft07().for_serialize().into_generator();
        let document = match self.format {
            Described::Report => generator.into_root_schema_for::<Report>().into(),
            Described::Traffic => generator.into_root_schema_for::<Traffic>().into(),
            Described::Batch => generator.into_root_schema_for::<batch::Record>().into(),
            Described::Openapi => portal::description(),
        };
        console::print_json(&format!("{document:#}\n")).map(|()| 0)
    }
}
