//! Where engines come from: each job starts its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::in_process::InProcess;
use super::subprocess::Subprocess;
use super::threaded::Threaded;
use super::{Engine, Log, Simulation};
use crate::scenario::Name;

/// How long an engine may stay silent before that is a hang, unless the user says otherwise.
const TIMEOUT: Duration = Duration::from_secs(3);

pub(super) type Start = Arc<dyn Fn() -> Result<Box<dyn Engine>> + Send + Sync>;

/// An engine to test.
#[derive(Clone)]
pub struct Source {
    in_process: Option<Start>,
    is_threaded: bool,
    /// Runs it as a program of its own.
    pub(crate) command: Option<Arc<[String]>>,
    pub(crate) faults: Vec<Name>,
    pub(crate) data: Option<Data>,
    /// It is one of the catalog's worlds, so a replay needs no `--exec`.
    pub(crate) built_in: bool,
    /// What its data held that it left out.
    pub(crate) notes: Vec<String>,
    pub(crate) log: Log,
    pub(crate) timeout: Duration,
}

/// The engine that a finding or a run belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Subject {
    /// The name in its world line.
    pub name: Name,
    /// It is built into the command. Any other engine must be given again for a replay.
    #[serde(default)]
    pub built_in: bool,
    /// The planted faults that were on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Name>,
    /// The data that it ran on, if not its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Data>,
}

/// Unit tables or a map that a built-in world was given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Data {
    /// As the user typed it.
    pub path: PathBuf,
    /// SHA-256 of the content.
    pub fingerprint: String,
}

impl Source {
    /// An engine in this process. `start` makes frame 0 of a new run.
    pub fn simulation<S: Simulation>(start: impl Fn() -> S + Send + Sync + 'static) -> Self {
        let start: Arc<dyn Fn() -> S + Send + Sync> = Arc::new(start);
        let in_process: Start = Arc::new(move || Ok(Box::new(InProcess::new(start.clone())?)));
        Self { in_process: Some(in_process), ..Self::empty() }
    }

    /// A program that speaks the protocol. `command` is split into words, and no shell sees it.
    pub fn program(command: &str) -> Result<Self> {
        let words = shlex::split(command).with_context(|| format!("the command `{command}` has an unclosed quote"))?;
        Ok(Self { command: Some(words.into()), ..Self::empty() })
    }

    fn empty() -> Self {
        let (in_process, is_threaded, command, faults, data, built_in, notes) = Default::default();
        Self {
            in_process,
            is_threaded,
            command,
            faults,
            data,
            built_in,
            notes,
            log: Arc::new(|_| {}),
            timeout: TIMEOUT,
        }
    }

    pub(crate) fn start(&self) -> Result<Box<dyn Engine>> {
        match &self.in_process {
            Some(start) if self.is_threaded => Ok(Box::new(Threaded::start(start.clone(), self.timeout)?)),
            Some(start) => start(),
            None => {
                let words = self.command.clone().context("the engine has no command")?;
                Ok(Box::new(Subprocess::start(words, self.log.clone(), self.timeout)?))
            }
        }
    }

    /// Whether a hang would take the caller's thread with it.
    pub(crate) fn is_unguarded(&self) -> bool {
        self.in_process.is_some() && !self.is_threaded
    }

    /// The same engine in a process of its own, where it may hang or abort. Failing that, on a
    /// thread of its own, where it may hang.
    pub(crate) fn isolated(&self) -> Self {
        Self {
            in_process: self.in_process.clone().filter(|_| self.command.is_none()),
            is_threaded: true,
            ..self.clone()
        }
    }

    pub(crate) fn subject(&self, name: &Name) -> Subject {
        Subject { name: name.clone(), built_in: self.built_in, faults: self.faults.clone(), data: self.data.clone() }
    }
}

impl Subject {
    /// Its name and options, wherever its data is kept.
    pub(crate) fn label(&self) -> String {
        let faults = self.faults.iter().map(|fault| format!(" +{fault}"));
        let data = self.data.iter().map(|data| format!(" on data {:.8}", data.fingerprint));
        [self.name.to_string()].into_iter().chain(faults).chain(data).collect()
    }

    /// Like the label, but it also tells an outside engine from a built-in world of the same name.
    pub(crate) fn key(&self) -> String {
        format!("{}{}", self.label(), if self.built_in { "" } else { " (outside)" })
    }
}
