//! `jostle doctor`

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::Exit;
use super::options::{EngineOptions, catch_signals, log_to_terminal};
use crate::drive::diagnose;
use crate::engine::Catalog;
use crate::report::counted;
use crate::store::pretty;

/// Check an adapter against the engine protocol, and say what is wrong with it
#[derive(Args)]
#[command(after_help = "Example:\n  jostle doctor --exec 'python3 adapter.py'")]
pub(super) struct Doctor {
    /// A built-in world, in place of --exec
    #[arg(value_name = "ENGINE", conflicts_with = "exec", required_unless_present = "exec")]
    world: Option<String>,
    #[command(flatten)]
    engine: EngineOptions,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self, catalog: &Catalog) -> Result<Exit> {
        catch_signals();
        let mut source = self.engine.source(catalog, self.world.as_deref().unwrap_or_default())?;
        source.log = log_to_terminal();
        let diagnoses = diagnose(&source)?;
        ensure!(!crate::engine::is_interrupted(), crate::engine::Interrupted);
        let faults = diagnoses.iter().filter(|diagnosis| diagnosis.fault.is_some()).count();
        if self.json {
            say!("{}", pretty(&json!({"promises": diagnoses})).trim_end());
        } else {
            for diagnosis in &diagnoses {
                match &diagnosis.fault {
                    Some(fault) => say!("WRONG  {}\n       {fault}", diagnosis.promise),
                    None => say!("ok     {}", diagnosis.promise),
                }
            }
            say!("\n{} in {}", counted(faults, "fault"), counted(diagnoses.len(), "check"));
        }
        Ok(Exit::violation_if(faults > 0))
    }
}
