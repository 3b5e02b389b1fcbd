//! Replays findings on whichever engines they need, starting each engine once.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::options::{EngineOptions, log_to_terminal};
use crate::drive::{Recheck, RecheckOptions, Replayer, Run};
use crate::engine::{CancelToken, Catalog, Interrupted};
use crate::report::counted;
use crate::store::{Finding, json_files};

pub(super) struct Replays<'a> {
    catalog: &'a Catalog,
    options: &'a EngineOptions,
    cancel: CancelToken,
    replayers: BTreeMap<String, Replayer>,
}

/// The files that `paths` name. A folder is one of findings, or a reports folder.
pub(super) fn findings_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let expand = |path: &PathBuf| match path.join("findings") {
        findings if findings.is_dir() => json_files(&findings),
        _ if path.is_dir() => json_files(path),
        _ => Ok(vec![path.clone()]),
    };
    paths.iter().map(expand).flatten_ok().process_results(|paths| paths.unique().collect())
}

impl<'a> Replays<'a> {
    pub fn new(catalog: &'a Catalog, options: &'a EngineOptions, cancel: CancelToken) -> Self {
        Self { catalog, options, cancel, replayers: BTreeMap::new() }
    }

    fn start(&mut self, options: &EngineOptions, finding: &Finding) -> Result<&mut Replayer> {
        let setup = options.options_for(finding);
        let key = options.exec.clone().unwrap_or_else(|| format!("{} {setup:?}", finding.engine.name));
        Ok(match self.replayers.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let source = options.source_with(self.catalog, &finding.engine.name, &setup);
                let needs_data = finding.engine.data.as_ref().filter(|data| setup.data.as_ref() == Some(&data.path));
                let mut source = match needs_data {
                    Some(data) => source.with_context(|| {
                        format!("it needs the data {:.8}; give that with --data or --map", data.fingerprint)
                    })?,
                    None => source?,
                };
                source.log = log_to_terminal();
                source.cancel = self.cancel.clone();
                entry.insert(Replayer::start(&source)?)
            }
        })
    }

    /// The engine for `finding`. One that `is_named` is played on the given engine, whatever it was found in.
    pub fn replayer(&mut self, (path, finding): (&Path, &Finding), is_named: bool) -> Result<&mut Replayer> {
        let (given, engine) = (self.options, &finding.engine);
        if given.exec.is_none() {
            let is_at_hand = engine.built_in || !given.setup.faults.is_empty();
            ensure!(
                is_at_hand,
                "{}: it was found in the outside engine `{}`; give that with --exec",
                path.display(),
                engine.name
            );
            return self.start(given, finding).with_context(|| path.display().to_string());
        }
        match self.start(given, finding)?.subject().name {
            name if is_named || name == engine.name => self.start(given, finding),
            _ if engine.built_in => self.start(&EngineOptions { exec: None, ..given.clone() }, finding),
            name => bail!(finding.skipped_error(path, &name)),
        }
    }

    /// Rechecks the findings in `paths`, which came from those that the user `typed`. Where they typed none, it leaves
    /// out the planted findings, and gives their number.
    pub fn recheck_all(
        &mut self,
        run: &mut Run,
        (paths, typed): (&[PathBuf], &[PathBuf]),
        options: &RecheckOptions,
        show: &mut dyn FnMut(&Path, &Recheck),
    ) -> Result<usize> {
        let mut planted = 0;
        for (done, path) in paths.iter().enumerate() {
            let recheck = match Finding::read(path) {
                _ if self.cancel.is_cancelled() => Err(Interrupted.into()),
                Ok(finding) if finding.is_planted() && typed.is_empty() => {
                    planted += 1;
                    continue;
                }
                Ok(finding) => run
                    .uncounted(|| self.replayer((path, &finding), typed.contains(path)))
                    .and_then(|replayer| run.recheck(replayer, (path, &finding), options)),
                // An earlier one's replay may have folded it into another.
                Err(_) if !path.exists() && !typed.contains(path) => continue,
                Err(error) => Err(error.into()),
            };
            match recheck {
                Ok(recheck) => show(path, &recheck),
                Err(error) if error.is::<Interrupted>() => {
                    bail!("{} skipped, since the run was interrupted", counted(paths.len() - done, "finding"))
                }
                Err(error) => show(path, &run.not_replayed(&error)),
            }
        }
        Ok(planted)
    }
}
