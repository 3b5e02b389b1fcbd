//! `jostle replay`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};

use super::debug::DebugOptions;
use super::options::{EngineOptions, LimitsOption, ReportsOption};
use super::replays::{Replays, findings_in};
use super::signals::cancel_on_signals;
use super::verdict::{show, with_step_summary};
use crate::drive::{FuzzTarget, RecheckOptions, Run};
use crate::engine::Catalog;
use crate::report::{Grade, counted};
use crate::scenario::json;
use crate::search::Focus;
use crate::store::{Finding, Record, Reports, Shard, WorldRun, file_stem, pretty};

/// Run saved findings again, and say which still fail
#[derive(Args)]
#[command(after_help = "\
Examples:
  jostle replay
  jostle replay reports/findings --fault none")]
pub(super) struct Replay {
    /// Finding files, folders of them, or raw libFuzzer artifacts [default: all in the reports folder, but no planted ones]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub engine: EngineOptions,
    #[command(flatten)]
    pub limits: LimitsOption,
    #[command(flatten)]
    reports: ReportsOption,
    #[command(flatten)]
    debug: DebugOptions,
    /// Count a finding as fixed if it passes, though it is flaky or its scenario no longer runs as it did
    #[arg(long, requires = "paths")]
    waive: bool,
    /// Work out again what each finding that still fails needs, and save that
    #[arg(long)]
    explain: bool,
    /// For `git bisect run`: change no file, and exit 1 only if this finding fails, or 125 if it cannot be tested
    #[arg(long, requires = "paths", conflicts_with_all = ["waive", "explain", "debug", "json"])]
    pub bisect: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

/// Whether it is named as libFuzzer names the inputs that it keeps: a SHA-1, perhaps after a cause.
fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named = ["crash-", "timeout-", "oom-", "leak-", "slow-unit-", "minimized-from-"]
        .iter()
        .any(|cause| name.starts_with(cause));
    path.extension().is_none() && (is_named || name.len() == 40 && hex::decode(&*name).is_ok())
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

    pub fn run(self, catalog: &Catalog) -> Result<Grade> {
        let (reports, cancel) = (self.reports.folder(), cancel_on_signals());
        let paths = if self.paths.is_empty() { reports.finding_paths()? } else { findings_in(&self.paths)? };
        let paths: Vec<_> =
            paths.into_iter().map(|path| self.findings_of(catalog, path)).flatten_ok().collect::<Result<_>>()?;
        if self.debug.debug {
            let [path] = &paths[..] else { bail!("--debug takes one finding, not {}", paths.len()) };
            return self.debug.run(catalog, self.engine.load(catalog, path, &self.limits)?);
        }
        let folder_of =
            |path: &Path| if self.paths.is_empty() { Some(reports.clone()) } else { Reports::holding(path) };
        let mut by_folder: BTreeMap<_, Vec<_>> = paths
            .into_iter()
            .into_group_map_by(|path| folder_of(path).map(|reports| reports.root))
            .into_iter()
            .collect();
        if by_folder.is_empty() {
            let folder = folder_of(&self.paths.first().map(|path| path.join("findings")).unwrap_or_default());
            by_folder.insert(folder.filter(|folder| folder.must_exist().is_ok()).map(|folder| folder.root), Vec::new());
        }
        let (mut grade, mut results, mut verdicts) = (Grade::Passed, Vec::new(), Vec::new());
        let mut replays = Replays::new(catalog, &self.engine, cancel.clone());
        for (folder, paths) in by_folder {
            // Files that are in no reports folder get a verdict of their own.
            let scratch = tempfile::tempdir()?;
            let reports = Reports::at(folder.as_deref().unwrap_or(scratch.path()));
            let mut run = Run::start(reports.clone(), Record::new("replay", 0, Shard::default()), cancel.clone())?;
            let result = self.replay(&mut replays, &mut run, (paths, folder.is_none()), &mut results);
            let mut published = run.finish(result)?;
            if folder.is_some() {
                published = with_step_summary(&reports, published)?;
            }
            grade = grade.max(show(&published, folder.and(Some(&reports)), self.json));
            verdicts.push(published.overview.verdict.headline);
        }
        if self.json {
            say!("{}", pretty(&json!({"verdict": verdicts.join("\n"), "findings": results})).trim_end());
        }
        Ok(grade)
    }

    fn replay(
        &self,
        replays: &mut Replays,
        run: &mut Run,
        (paths, is_loose): (Vec<PathBuf>, bool),
        results: &mut Vec<Value>,
    ) -> Result<()> {
        let options =
            RecheckOptions { limits: self.limits.read()?, waives: self.waive, explains: self.explain, is_loose };
        let (passing, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_artifact(path));
        let mut words = Vec::new();
        let mut print = |path: &Path, word: &'static str, fails: bool, details: &[String]| {
            if !self.json && word != "not replayed" {
                say!("{word}: {}{}", path.display(), details.iter().map(|detail| format!("\n  {detail}")).join(""));
            }
            results.push(json!({"path": path, "result": word, "fails": fails, "detail": details.join("\n  ")}));
            words.push(word);
        };
        for path in &passing {
            run.record.worlds.push(WorldRun::default());
            print(path, "passes", false, &[]);
        }
        let planted = replays.recheck_all(run, (&paths, &self.paths), &options, &mut |path, recheck| {
            print(path, recheck.word, recheck.fails, &recheck.details)
        })?;
        let planted =
            (planted > 0).then(|| format!("; {planted} left out as planted (name a file or folder to replay it)"));
        let places =
            if self.paths.is_empty() { &[self.reports.folder().root.join("findings")][..] } else { &self.paths };
        let places = places.iter().map(|place| place.display()).join(", ");
        ensure!(!words.is_empty(), "there is no finding to replay in {places}{}", planted.unwrap_or_default());
        if !self.json {
            let counts =
                words.iter().sorted().dedup_with_count().map(|(count, word)| format!("{count} {word}")).join(", ");
            say!("\n{}: {counts}{}", counted(words.len(), "finding"), planted.unwrap_or_default());
        }
        Ok(())
    }
}
