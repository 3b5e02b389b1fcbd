//! Where engines come from: each job starts its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cancel::CancelToken;
use super::child::Log;
use super::connection::Launch;
use super::in_process::{InProcess, Simulation};
use super::live::{Engine, EngineFactory};
use super::runner::Runner;
use super::shell;
use super::subprocess::Subprocess;
use super::threaded::Threaded;
use crate::scenario::Name;

/// How long an engine may stay silent before that is a hang, unless the user says otherwise.
const TIMEOUT: Duration = Duration::from_secs(3);

/// An engine to test.
#[derive(Clone)]
pub struct Source {
    in_process: Option<EngineFactory>,
    is_threaded: bool,
    /// Runs it as a program of its own.
    pub(crate) command: Option<Arc<[String]>>,
    /// That program connects to a port, and does not read its standard input.
    pub(crate) listens: bool,
    pub(crate) faults: Vec<Name>,
    pub(crate) data: Option<Data>,
    /// It is one of the catalog's worlds, so a replay needs no `--exec`.
    pub(crate) built_in: bool,
    /// What its data held that it left out.
    pub(crate) notes: Vec<String>,
    pub(crate) log: Log,
    pub(crate) timeout: Duration,
    pub(crate) cancel: CancelToken,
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

/// How the command line names an engine. It is only ever shown, since Jostle runs no command that it read from a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Invocation {
    /// The command that has the engine built in, if that is not `jostle`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// The words of `--exec`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exec: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub listen: bool,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
}

impl Source {
    /// An engine in this process. `start` makes frame 0 of a new run.
    pub fn simulation<S: Simulation>(start: impl Fn() -> S + Send + Sync + 'static) -> Self {
        let start: Arc<dyn Fn() -> S + Send + Sync> = Arc::new(start);
        let factory: EngineFactory = Arc::new(move || Ok(Box::new(InProcess::new(start.clone())?)));
        Self { in_process: Some(factory), ..Self::empty() }
    }

    /// A program that speaks the protocol. `command` is split into words, and no shell sees it.
    pub fn program(command: &str) -> crate::Result<Self> {
        Ok(Self { command: Some(shell::split(command).map_err(crate::Error::new)?.into()), ..Self::empty() })
    }

    /// Makes a program connect to the loopback port in `JOSTLE_PORT`, in place of using its standard input and output.
    #[must_use]
    pub fn listen(self) -> Self {
        Self { listens: true, ..self }
    }

    fn empty() -> Self {
        Self {
            in_process: None,
            is_threaded: false,
            command: None,
            listens: false,
            faults: Vec::new(),
            data: None,
            built_in: false,
            notes: Vec::new(),
            log: Arc::new(|_| {}),
            timeout: TIMEOUT,
            cancel: CancelToken::default(),
        }
    }

    pub(crate) fn start(&self) -> Result<Runner> {
        Ok(Runner::new(self.start_engine()?, self.cancel.clone()))
    }

    pub(super) fn start_engine(&self) -> Result<Box<dyn Engine>> {
        Ok(match &self.in_process {
            Some(factory) if self.is_threaded => Box::new(Threaded::start(factory.clone(), self.timeout)?),
            Some(factory) => factory()?,
            None => Box::new(Subprocess::start(Launch {
                words: self.command.clone().context("the engine has no command")?,
                listens: self.listens,
                timeout: self.timeout,
                log: self.log.clone(),
                cancel: self.cancel.clone(),
            })?),
        })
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

    /// `None` if there is nothing to say: it is built into `jostle`, or only a test of the user's can start it.
    pub(crate) fn invocation(&self) -> Option<Invocation> {
        let (words, timeout) =
            (self.command.as_ref()?, (self.timeout != TIMEOUT).then_some(self.timeout.as_secs_f64()));
        let is_ours = Path::new(words.first()?).file_stem().is_some_and(|name| name == "jostle");
        let invocation = match self.built_in {
            true => {
                Invocation { program: words.first().filter(|_| !is_ours).cloned(), timeout, ..Invocation::default() }
            }
            false => Invocation { program: None, exec: words.to_vec(), listen: self.listens, timeout },
        };
        Some(invocation).filter(|own| *own != Invocation::default())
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

    /// The same for a page, which names the data by its file.
    pub(crate) fn title(&self) -> String {
        let data =
            self.data.as_ref().and_then(|data| data.path.file_name()).map(|name| format!(" on {}", name.display()));
        data.map_or_else(|| self.label(), |data| Self { data: None, ..self.clone() }.label() + &data)
    }

    /// Like the label, but it also tells an outside engine from a built-in world of the same name.
    pub(crate) fn key(&self) -> String {
        format!("{}{}", self.label(), if self.built_in { "" } else { " (outside)" })
    }
}
