//! `jostle doctor`

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::options::{EngineOptions, log_to_terminal};
use super::signals::cancel_on_signals;
use crate::drive::diagnose;
use crate::engine::{Catalog, Interrupted};
use crate::report::Grade;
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
    pub fn run(self, catalog: &Catalog) -> Result<Grade> {
        let mut source = self.engine.source(catalog, self.world.as_deref().unwrap_or_default())?;
        source.log = log_to_terminal();
        source.cancel = cancel_on_signals();
        let diagnoses = diagnose(&source)?;
        ensure!(!source.cancel.is_cancelled(), Interrupted);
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
        Ok(Grade::failed_if(faults > 0))
    }
}
