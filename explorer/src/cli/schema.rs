//! `jostle schema`

use clap::{Args, ValueEnum};
use schemars::schema_for;

use crate::engine::{Checks, Frame, World};
use crate::report::Grade;
use crate::scenario::Scenario;
use crate::store::{Finding, Record, pretty};

/// Print the JSON Schema of a file format
#[derive(Args)]
#[command(after_help = "Example:\n  jostle schema scenario > scenario.schema.json")]
pub(super) struct Schema {
    #[arg(value_enum, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Scenario,
    /// What a world line holds under `world`
    World,
    Frame,
    Limits,
    Finding,
    /// A run record
    Run,
}

impl Schema {
    pub fn run(self) -> Grade {
        let schema = match self.format {
            Format::Scenario => schema_for!(Scenario),
            Format::World => schema_for!(World),
            Format::Frame => schema_for!(Frame),
            Format::Limits => schema_for!(Checks),
            Format::Finding => schema_for!(Finding),
            Format::Run => schema_for!(Record),
        };
        say!("{}", pretty(&schema).trim_end());
        Grade::Passed
    }
}
