//! The worlds that the command knows by name.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::source::Source;
use crate::scenario::Name;
use crate::scenario::name::resolve;

/// How a world of the catalog is to be set up.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The planted faults to switch on.
    pub faults: Vec<Name>,
    /// The folder of `--data`, or the file of `--map`.
    pub data: Option<PathBuf>,
}

type Open = Box<dyn Fn(&Options) -> Result<Source> + Send + Sync>;

pub(crate) struct Entry {
    pub name: Name,
    pub summary: &'static str,
    /// Each with what it does. The first is the campaign's canary.
    pub faults: Vec<(&'static str, &'static str)>,
    /// The function that plays a tick, for the debugger.
    pub step_symbol: Option<&'static str>,
    pub open: Open,
}

/// The worlds that a command offers. The first is its default.
#[derive(Default)]
pub struct Catalog {
    pub(crate) entries: Vec<Entry>,
}

impl Catalog {
    /// Adds a world. `name` is the one in its world line.
    pub fn with(mut self, name: &str, source: Source) -> Self {
        let open = Box::new(move |_: &Options| Ok(source.clone()));
        self.entries.push(Entry { name: name.into(), summary: "", faults: Vec::new(), step_symbol: None, open });
        self
    }

    /// The world called `name`, in this process, with these planted faults and this data.
    pub fn open(&self, name: &str, options: &Options) -> crate::Result<Source> {
        self.entry(name).and_then(|entry| entry.source(options)).map_err(crate::Error::new)
    }

    /// The empty name is the default world's.
    pub(crate) fn entry(&self, name: &str) -> Result<&Entry> {
        let names = self.entries.iter().map(|entry| entry.name.as_str());
        let name = if name.is_empty() { names.clone().next() } else { Some(resolve("world", name, names)?) };
        let entry = self.entries.iter().find(|entry| Some(entry.name.as_str()) == name);
        entry.context("this build has no worlds of its own; give an engine with --exec")
    }
}

impl Entry {
    fn source(&self, options: &Options) -> Result<Source> {
        let known = |typed: &Name| resolve("fault", typed, self.faults.iter().map(|fault| fault.0)).map(Name::from);
        let faults = options.faults.iter().filter(|fault| !fault.eq_ignore_ascii_case("none")).map(known);
        let faults: Vec<_> =
            faults.process_results(|faults| faults.sorted().dedup().collect()).context(self.name.clone())?;
        let mut source = (self.open)(&Options { faults: faults.clone(), data: options.data.clone() })?;
        source.faults = faults;
        source.built_in = true;
        Ok(source)
    }
}
