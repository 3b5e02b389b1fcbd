//! `jostle replay`

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};

use super::Exit;
use super::debug::DebugOptions;
use super::options::{EngineOptions, LimitsOption, ReportsOption, catch_signals, log_to_terminal};
use super::report::publish;
use crate::checks::add_up;
use crate::drive::{FuzzTarget, Replayed, Replayer};
use crate::engine::{Catalog, Checks, Interrupted, Source, Subject, is_interrupted};
use crate::report::{Rebuild, counted};
use crate::scenario::json;
use crate::search::Focus;
use crate::store::{Finding, Record, Recording, Reports, Status, file_stem, json_files, pretty};

/// Run saved findings again, and say which still fail
#[derive(Args)]
#[command(after_help = "\
Examples:
  jostle replay
  jostle replay reports/findings --fault none")]
pub(super) struct Replay {
    /// Finding files, folders of them, or raw libFuzzer artifacts [default: all in the reports folder, but no planted ones]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    limits: LimitsOption,
    #[command(flatten)]
    reports: ReportsOption,
    #[command(flatten)]
    debug: DebugOptions,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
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

/// Whether it is named as libFuzzer names the inputs that it keeps: a SHA-1, perhaps after a cause.
fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named = ["crash-", "timeout-", "oom-", "leak-", "slow-unit-", "minimized-from-"]
        .iter()
        .any(|cause| name.starts_with(cause));
    path.extension().is_none() && (is_named || name.len() == 40 && hex::decode(&*name).is_ok())
}

/// Replays findings on whichever engines they need, starting each engine once.
pub(super) struct Replays<'a> {
    catalog: &'a Catalog,
    options: &'a EngineOptions,
    limits: Option<Checks>,
    replayers: BTreeMap<String, (Source, Replayer)>,
}

/// How one finding stands.
pub(super) struct Standing {
    pub exit: Exit,
    pub word: &'static str,
    pub detail: String,
}

impl<'a> Replays<'a> {
    pub fn new(catalog: &'a Catalog, options: &'a EngineOptions, limits: Option<Checks>) -> Self {
        Self { catalog, options, limits, replayers: BTreeMap::new() }
    }

    fn engine(&mut self, options: &EngineOptions, finding: &Finding) -> Result<&mut (Source, Replayer)> {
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
                let replayer = Replayer::start(&source)?;
                entry.insert((source, replayer))
            }
        })
    }

    /// The options to replay `finding` with. `None` if it is another engine's and was not asked for.
    fn options_for(&mut self, finding: &Finding, is_named: bool) -> Result<Option<EngineOptions>> {
        let given = self.options;
        if given.exec.is_none() {
            let name = &finding.engine.name;
            ensure!(
                finding.engine.built_in || !given.setup.faults.is_empty(),
                "it was found in the outside engine `{name}`; give that with --exec"
            );
            return Ok(Some(given.clone()));
        }
        if is_named || *self.engine(given, finding)?.1.name() == finding.engine.name {
            return Ok(Some(given.clone()));
        }
        Ok(finding.engine.built_in.then(|| EngineOptions { exec: None, ..given.clone() }))
    }

    /// The frames of `finding`, on the engine that the options give.
    pub fn record(&mut self, finding: &Finding) -> Result<Recording> {
        let options = self.options_for(finding, true)?.context("the finding is another engine's")?;
        Ok(self.engine(&options, finding)?.1.replay(finding, None)?.recording)
    }

    /// Adds what it checked to `record`, and updates the file if the engine was the finding's own.
    pub fn replay(
        &mut self,
        path: &Path,
        finding: &Finding,
        is_named: bool,
        record: &mut Record,
    ) -> Result<Option<Standing>> {
        ensure!(!is_interrupted(), Interrupted);
        let Some(options) = self.options_for(finding, is_named)? else { return Ok(None) };
        let limits = self.limits.clone();
        let (source, replayer) = self.engine(&options, finding)?;
        let (subject, replay) = (source.subject(replayer.name()), replayer.replay(finding, limits.as_ref())?);
        let is_own = subject.key() == finding.engine.key() && limits.is_none_or(|limits| limits == finding.limits);
        let status = replay.result.status_after(finding.status);
        if is_own && status != finding.status {
            Reports::amend(path, |stored| stored.status = status)
                .err()
                .inspect(|error| remark!("note: it is now {}, but {error:#}", status.name()));
        }
        let is_same_trace = replay.recording.hash() == finding.trace_hash;
        if let Some(reports) = Reports::holding(path).filter(|_| is_own) {
            // A page can do without it.
            replay.recording.save(&reports, &file_stem(path)).ok();
        }
        let world = record.world(&subject);
        let world = &mut record.worlds[world];
        world.ticks += replay.ticks;
        add_up(&mut world.invariants, replay.tallies);
        if !matches!(replay.result, Replayed::Passes) && is_own {
            world.findings.entry(file_stem(path)).or_insert(0);
        }
        let (word, detail) = match (&replay.result, finding.status) {
            (Replayed::Passes, Status::Flaky) => ("did not come back", String::new()),
            (Replayed::Passes, _) if !is_own => ("passes", String::new()),
            (Replayed::Passes, _) => ("fixed", String::new()),
            (Replayed::FailsOtherwise(now), _) => {
                ("fails in another way", format!("{}: {}", now.invariant, now.message))
            }
            (Replayed::Fails(now), status) => {
                let word = ["fails", "came back", "still fails", "still fails (known)"][status as usize];
                let change =
                    if is_same_trace || finding.trace_hash.is_empty() { "" } else { " Its trace has changed." };
                (word, format!("{}: {}{change}", now.invariant, now.message))
            }
        };
        let detail =
            [difference(&finding.engine, &subject), detail].into_iter().filter(|part| !part.is_empty()).join("\n  ");
        Ok(Some(Standing { exit: Exit::violation_if(replay.result.fails_a_run(finding.status)), word, detail }))
    }
}

fn difference(recorded: &Subject, used: &Subject) -> String {
    let fingerprint = |subject: &Subject| subject.data.as_ref().map(|data| data.fingerprint.clone());
    let what = if fingerprint(recorded) == fingerprint(used) { "options" } else { "data" };
    let text = format!("replayed with other {what}: found on {}, run on {}", recorded.key(), used.key());
    if recorded.key() == used.key() { String::new() } else { text }
}

impl Replay {
    /// The path itself, unless it is a raw fuzzer input that fails. That is shrunk and saved first.
    fn findings_of(&self, catalog: &Catalog, path: PathBuf) -> Result<Vec<PathBuf>> {
        if !is_artifact(&path) {
            return Ok(vec![path]);
        }
        let (input, reports) = (json::read_bytes(&path)?, self.reports.folder());
        let is_its_own =
            |path: &PathBuf| Finding::read(path).is_ok_and(|finding| finding.fuzz_input == Some(hex::encode(&input)));
        let mut paths: Vec<_> = reports.finding_paths()?.into_iter().filter(is_its_own).collect();
        // cargo-fuzz names the folder after the target, and a target's name begins with its world's.
        let target = path.parent().map(file_stem).unwrap_or_default();
        let names =
            catalog.entries.iter().map(|entry| entry.name.as_str()).sorted_by_key(|name| !target.starts_with(name));
        let source = names.chain([""]).map(|name| self.engine.source(catalog, name)).find_or_first(Result::is_ok);
        let source = source.context("there is no engine")??.isolated();
        for focus in Focus::READINGS {
            if paths.is_empty() {
                let findings = FuzzTarget::new(source.clone(), focus, &reports.root)?.examine(&input)?;
                paths.extend(findings.into_iter().map(|(path, _)| path));
            }
        }
        Ok(if paths.is_empty() { vec![path] } else { paths })
    }

    pub fn run(self, catalog: &Catalog) -> Result<Exit> {
        catch_signals();
        let (reports, start) = (self.reports.folder(), std::time::Instant::now());
        let paths = if self.paths.is_empty() { reports.finding_paths()? } else { findings_in(&self.paths)? };
        let paths: Vec<_> =
            paths.into_iter().map(|path| self.findings_of(catalog, path)).flatten_ok().collect::<Result<_>>()?;
        if self.debug.debug {
            let [path] = &paths[..] else { bail!("--debug takes one finding, not {}", paths.len()) };
            return self.debug.run(catalog, self.engine.stage(catalog, path, &self.limits)?);
        }
        let mut replays = Replays::new(catalog, &self.engine, self.limits.read()?);
        let mut record = Record::new(Record::new_id(), "replay", 0, Default::default());
        let (mut exit, mut results, mut left_out) = (Exit::Clean, Vec::<Value>::new(), 0);
        for path in paths.iter().take_while(|_| !is_interrupted()) {
            let standing = match Finding::read(path) {
                _ if is_artifact(path) => {
                    Ok(Some(Standing { exit: Exit::Clean, word: "passes", detail: String::new() }))
                }
                Ok(finding) if finding.is_planted() && self.paths.is_empty() => Ok(None),
                finding => finding.and_then(|finding| {
                    let standing = replays.replay(path, &finding, self.paths.contains(path), &mut record);
                    standing.with_context(|| path.display().to_string())
                }),
            };
            let Standing { exit: own, word, detail } = match standing {
                Ok(Some(standing)) => standing,
                Ok(None) => {
                    left_out += 1;
                    continue;
                }
                Err(error) => {
                    Standing { exit: Exit::trouble(&error), word: "not replayed", detail: format!("{error:#}") }
                }
            };
            if !self.json && own != Exit::Trouble {
                say!("{word}: {}{}{detail}", path.display(), if detail.is_empty() { "" } else { "\n  " });
            }
            exit = exit.max(own);
            results.push(json!({"path": path, "result": word, "fails": own != Exit::Clean, "detail": detail}));
        }
        ensure!(!is_interrupted(), Interrupted);
        let left_out = (left_out > 0).then(|| {
            format!("; {left_out} left out as planted or another engine's (name a file or folder to replay it)")
        });
        if self.paths.is_empty() && !results.is_empty() {
            (record.complete, record.seconds) = (true, start.elapsed().as_secs_f64());
            let published = record.save(&reports).and_then(|()| publish(&reports, Rebuild::Changed));
            published.err().inspect(|error| remark!("note: the pages were not written: {error:#}"));
        }
        let places = if self.paths.is_empty() { vec![reports.root.join("findings")] } else { self.paths };
        let places = places.iter().map(|place| place.display()).join(", ");
        ensure!(!results.is_empty(), "there is no finding to replay in {places}{}", left_out.unwrap_or_default());
        if self.json {
            say!("{}", pretty(&json!({"findings": results})).trim_end());
        } else {
            let words = results.iter().filter_map(|result| result["result"].as_str()).sorted().dedup_with_count();
            let words = words.map(|(count, word)| format!("{count} {word}")).join(", ");
            say!("\n{}: {words}{}", counted(results.len(), "finding"), left_out.unwrap_or_default());
        }
        Ok(exit)
    }
}
