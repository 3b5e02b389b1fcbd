//! Options that several commands share.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::checks::Limits;
use crate::engine::{Catalog, Checks, Log, Options, Source};
use crate::frames::Trace;
use crate::scenario::{Name, json};
use crate::store::{Finding, Reports};

const MAX_LOG_BYTES: usize = 1 << 20;

/// How a built-in world is set up.
#[derive(Args, Clone, Debug, Default)]
pub(super) struct Setup {
    /// Switch on a planted fault; repeat it or use commas for several (see `jostle list faults`)
    #[arg(long = "fault", value_name = "NAME", value_delimiter = ',')]
    pub faults: Vec<Name>,
    /// A folder of unit tables and settings, in place of the built-in ones
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// A Bolo map file, for the world `tanks`
    #[arg(long, value_name = "FILE", conflicts_with = "data")]
    pub map: Option<PathBuf>,
}

/// Which engine a command runs.
#[derive(Args, Clone, Debug, Default)]
pub(super) struct EngineOptions {
    /// An outside engine: a program that speaks the protocol (split into words; no shell)
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["faults", "data", "map"])]
    pub exec: Option<String>,
    /// The outside engine connects to the loopback port in JOSTLE_PORT, in place of using standard input and output
    #[arg(long, requires = "exec")]
    pub listen: bool,
    #[command(flatten)]
    pub setup: Setup,
    /// How long an engine may stay silent before that is a hang [default: 3s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
}

#[derive(Args, Clone, Debug)]
pub(super) struct LimitsOption {
    /// A JSON file of limits, over the world's own (see `jostle list invariants`)
    #[arg(long, value_name = "FILE")]
    pub limits: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct WorldOption {
    /// The world of a table [default: NAME.world.json or world.json beside it]
    #[arg(long, value_name = "FILE")]
    world: Option<PathBuf>,
}

#[derive(Args, Clone)]
pub(super) struct ReportsOption {
    /// The folder of findings, run records and pages
    #[arg(long, value_name = "DIR", default_value = "reports")]
    reports: PathBuf,
}

/// A bare number is seconds.
pub(super) fn duration(text: &str) -> Result<Duration> {
    Ok(match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    })
}

impl Setup {
    pub fn is_default(&self) -> bool {
        self.faults.is_empty() && self.options().data.is_none()
    }

    pub fn options(&self) -> Options {
        Options { faults: self.faults.clone(), data: self.data.clone().or(self.map.clone()) }
    }
}

impl EngineOptions {
    /// The same engine, with each finding's own faults and data.
    pub fn for_replays(&self) -> Self {
        Self { setup: Setup::default(), ..self.clone() }
    }

    /// The options that `finding` recorded, under those of the command line.
    pub fn options_for(&self, finding: &Finding) -> Options {
        let Options { faults, data } = self.setup.options();
        let recorded_data = finding.engine.data.as_ref().map(|data| data.path.clone());
        Options {
            faults: if faults.is_empty() { finding.engine.faults.clone() } else { faults },
            data: data.or(recorded_data),
        }
    }

    /// The outside engine, or else the world called `name`.
    pub fn source(&self, catalog: &Catalog, name: &str) -> Result<Source> {
        self.source_with(catalog, name, &self.setup.options())
    }

    pub fn source_with(&self, catalog: &Catalog, name: &str, options: &Options) -> Result<Source> {
        let mut source = match &self.exec {
            Some(command) if self.listen => Source::program(command)?.listen(),
            Some(command) => Source::program(command)?,
            None => {
                let mut source = catalog.open(name, options)?;
                let program = std::env::current_exe().context("cannot find this program's own file")?;
                let words = [program.display().to_string(), "serve".into(), catalog.entry(name)?.name.to_string()];
                let faults = source.faults.iter().map(|fault| format!("--fault={fault}"));
                let data = options.data.iter().map(|path| format!("--data={}", path.display()));
                source.command = Some(words.into_iter().chain(faults).chain(data).collect());
                source
            }
        };
        source.timeout = self.timeout.unwrap_or(source.timeout);
        ensure!(!source.timeout.is_zero(), "--timeout must be above zero");
        Ok(source)
    }
}

impl LimitsOption {
    pub fn read(&self) -> Result<Option<Checks>> {
        let Some(path) = &self.limits else { return Ok(None) };
        let checks = json::read(path)?;
        Limits::default().change(&checks).with_context(|| path.display().to_string())?;
        Ok(Some(checks))
    }
}

impl WorldOption {
    pub fn open(&self, recording: &Path) -> Result<Trace> {
        Trace::open(recording, self.world.as_deref())
    }
}

impl ReportsOption {
    pub fn folder(&self) -> Reports {
        Reports::at(&self.reports)
    }
}

/// Keeps the start of an engine's chatter in the reports folder.
pub(super) fn log_to_file(reports: &Reports) -> Log {
    let (path, state) = (reports.root.join("engine.log"), Mutex::new((None::<File>, 0)));
    Arc::new(move |line| {
        let (file, written) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        if *written == 0 {
            *file = File::create(&path).ok();
        }
        *written += line.len() + 1;
        // A log that cannot be written must not stop the search.
        if let Some(file) = file.as_mut().filter(|_| *written <= MAX_LOG_BYTES) {
            file.write_all(format!("{line}\n").as_bytes()).ok();
        }
    })
}

pub(super) fn log_to_terminal() -> Log {
    Arc::new(|line| remark!("engine: {line}"))
}
