//! What a reports folder adds up to: the content of the dashboard, the XML and the summary.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::templates::render;
use super::trend::Trend;
use super::{counted, replay_command};
use crate::checks::{Invariant, Tallies, Tally, add_up};
use crate::engine::Subject;
use crate::scenario::Name;
use crate::store::{Canary, Finding, FuzzRun, Record, Reports, Status, TreeHead, VERSION, file_stem};

#[derive(Serialize)]
pub(crate) struct Overview {
    pub passes: bool,
    pub verdict: String,
    /// Why each file that could not be read could not.
    pub unread: Vec<String>,
    pub(super) worlds: Vec<WorldColumn>,
    /// The rig's invariants, which every world shares, each with what breaks it.
    shared_invariants: Vec<(&'static str, &'static str)>,
    pub(super) findings: Vec<Card>,
    pub(super) canary: Option<Canary>,
    pub(super) fuzz: Vec<FuzzRun>,
    left_out: Vec<String>,
    latest: Option<Latest>,
    trends: Vec<Trend>,
    runs: usize,
    version: &'static str,
}

#[derive(Serialize)]
struct Latest {
    command: String,
    started: String,
    seed: u64,
    commit: Option<String>,
    is_complete: bool,
}

/// One engine's latest search, with all its shards.
#[derive(Default, Serialize)]
pub(super) struct WorldColumn {
    pub label: String,
    pub seconds: f64,
    edges: u64,
    ticks: u64,
    pub invariants: indexmap::IndexMap<Name, Cell>,
    own_invariants: Vec<Name>,
    tree: Option<String>,
    /// The share of the walkable ground that was reached.
    reached_percent: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Cell {
    pub standing: Standing,
    #[serde(flatten)]
    pub tally: Tally,
    /// The places of its findings that are not fixed.
    pub findings: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Standing {
    Passed,
    Broken,
    /// Broken only in ways that are marked known.
    Known,
    /// It broke in that search, but no finding of it still fails.
    #[serde(rename = "fixed")]
    Mended,
    #[serde(rename = "not exercised")]
    NotExercised,
}

#[derive(Serialize)]
pub(super) struct Card {
    id: String,
    pub status: Status,
    /// It makes the results a failure.
    pub fails: bool,
    is_planted: bool,
    world: String,
    invariant: Name,
    pub message: String,
    events: usize,
    count: u64,
    pub replay: String,
    #[serde(skip)]
    engine: Subject,
}

/// The shards of one run have these in common.
fn family(record: &Record) -> (&str, u64, Option<&str>) {
    (&record.command, record.seed, (record.shard == Default::default()).then_some(&record.id))
}

impl Overview {
    pub(super) fn new(
        reports: &Reports,
        findings: Vec<Result<(PathBuf, Finding)>>,
        trees: &[(PathBuf, TreeHead)],
    ) -> Result<Self> {
        let (findings, unread_findings): (Vec<_>, Vec<_>) = findings.into_iter().partition_result();
        let (mut records, unread): (Vec<_>, Vec<_>) =
            Record::paths(reports)?.iter().map(Record::read).partition_result();
        records.sort_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
        let last_run = latest(&records, |_| true);
        let is_current = |engine: &Subject| {
            engine.faults.is_empty()
                || last_run.iter().flat_map(|record| &record.worlds).any(|world| world.engine == *engine)
        };
        let met: BTreeSet<_> = last_run.iter().flat_map(|record| record.findings()).collect();
        let cards = findings.into_iter().map(|(path, finding)| {
            let is_met = met.contains(&file_stem(&path));
            let fails = finding.status == Status::New && is_current(&finding.engine)
                || finding.status == Status::Flaky && is_met;
            Card::new(&path, finding, fails)
        });
        let rank = |card: &Card| (!card.fails, card.is_planted, card.status == Status::Fixed, card.events);
        let findings: Vec<_> = cards.sorted_by_key(rank).collect();
        let engines = records.iter().flat_map(|record| &record.worlds).map(|world| &world.engine);
        let engines: BTreeMap<_, _> =
            engines.chain(findings.iter().map(|card| &card.engine)).map(|engine| (engine.key(), engine)).collect();
        let column = |engine: &Subject| WorldColumn::new(engine, &records, &findings, trees);
        let campaign = latest(&records, |record| record.command == "campaign");
        let mut overview = Self {
            passes: false,
            verdict: String::new(),
            unread: unread_findings.iter().chain(&unread).map(|error| format!("{error:#}")).collect(),
            worlds: engines.into_values().filter(|engine| is_current(engine)).map(column).collect(),
            shared_invariants: Invariant::ALL.iter().map(|invariant| (invariant.name(), invariant.summary())).collect(),
            canary: campaign.iter().filter_map(|record| record.canary.clone()).min_by_key(|canary| canary.found),
            fuzz: campaign.iter().flat_map(|record| record.fuzz.clone()).collect(),
            left_out: campaign.iter().flat_map(|record| record.left_out.clone()).unique().collect(),
            latest: last_run.first().map(|record| Latest::of(record)),
            trends: Trend::all(&records),
            runs: records.len(),
            version: VERSION,
            findings,
        };
        (overview.passes, overview.verdict) = overview.judge();
        Ok(overview)
    }

    fn judge(&self) -> (bool, String) {
        let count = |wanted: &dyn Fn(&Card) -> bool| self.findings.iter().filter(|card| wanted(card)).count();
        let some = |count: usize, text: &dyn Fn(usize) -> String| (count > 0).then(|| text(count));
        let cells = || self.worlds.iter().flat_map(|world| world.invariants.values());
        let troubles = [
            some(count(&|card| card.fails && card.status == Status::New), &|count| counted(count, "new finding")),
            some(count(&|card| card.fails && card.status == Status::Flaky), &|count| counted(count, "flaky finding")),
            some(self.fuzz.iter().map(|target| target.artifacts.len()).sum(), &|count| {
                counted(count, "failing fuzz input")
            }),
            some(self.unread.len(), &|count| format!("{} that cannot be read", counted(count, "file"))),
            self.canary.as_ref().filter(|canary| !canary.found).map(|_| "the canary was not found".into()),
        ];
        let known = some(count(&|card| card.status == Status::Known), &|count| {
            format!(", apart from {}", counted(count, "known finding"))
        });
        match troubles.into_iter().flatten().join(", ") {
            troubles if !troubles.is_empty() => (false, format!("Failed: {troubles}")),
            _ if cells().all(|cell| cell.tally.exercised == 0) => (false, "Nothing has been checked yet".into()),
            _ => (true, format!("Passed: no invariant is broken{}", known.unwrap_or_default())),
        }
    }

    pub fn markdown(&self) -> Result<String> {
        render("summary.md", self)
    }
}

/// The latest of the runs that `suits`, with its other shards.
fn latest(records: &[Record], suits: impl Fn(&Record) -> bool) -> Vec<&Record> {
    let last = records.iter().rfind(|record| suits(record)).map(family);
    let shards = records.iter().rev().filter(|record| suits(record) && Some(family(record)) == last);
    shards.unique_by(|record| record.shard.stream(0)).collect()
}

impl Latest {
    fn of(record: &Record) -> Self {
        let started = record.started.strftime("%Y-%m-%d %H:%M UTC").to_string();
        Self {
            command: record.command.clone(),
            started,
            seed: record.seed,
            commit: record.commit.clone(),
            is_complete: record.complete,
        }
    }
}

impl Card {
    fn new(path: &std::path::Path, finding: Finding, fails: bool) -> Self {
        Self {
            id: file_stem(path),
            status: finding.status,
            fails,
            is_planted: finding.is_planted(),
            world: finding.engine.label(),
            replay: replay_command(path, &finding, None),
            events: finding.scenario.events.len(),
            count: finding.count,
            invariant: finding.violation.invariant,
            message: finding.violation.message,
            engine: finding.engine,
        }
    }
}

impl WorldColumn {
    fn new(engine: &Subject, records: &[Record], cards: &[Card], trees: &[(PathBuf, TreeHead)]) -> Self {
        let key = engine.key();
        let has = |record: &Record, least_edges| {
            record.worlds.iter().any(|world| world.edges >= least_edges && world.engine.key() == key)
        };
        // A replay says less than a search, so it shows only where there has been none.
        let shards = Some(latest(records, |record| has(record, 1))).filter(|shards| !shards.is_empty());
        let shards = shards.unwrap_or_else(|| latest(records, |record| has(record, 0)));
        let (mut column, mut tallies) = (Self { label: engine.label(), ..Self::default() }, Tallies::new());
        for world in shards.iter().flat_map(|record| &record.worlds).filter(|world| world.engine.key() == key) {
            (column.seconds, column.edges, column.ticks) =
                (column.seconds + world.seconds, column.edges + world.edges, column.ticks + world.ticks);
            add_up(&mut tallies, world.invariants.clone());
        }
        let open =
            cards.iter().enumerate().filter(|(_, card)| card.status != Status::Fixed && card.engine.key() == key);
        let mut open = open.map(|(place, card)| (card.invariant.clone(), place)).into_group_map();
        open.keys().sorted().for_each(|invariant| _ = tallies.entry(invariant.clone()).or_default());
        for (name, tally) in tallies {
            let findings = open.remove(&name).unwrap_or_default();
            let standing = match findings.iter().map(|&place| &cards[place]).collect_vec() {
                own if own.iter().any(|card| card.fails) => Standing::Broken,
                own if own.iter().any(|card| card.status == Status::Known) => Standing::Known,
                _ if tally.failures > 0 => Standing::Mended,
                _ if tally.exercised == 0 => Standing::NotExercised,
                _ => Standing::Passed,
            };
            column.own_invariants.extend(Invariant::named(&name).is_none().then(|| name.clone()));
            column.invariants.insert(name, Cell { standing, tally, findings });
        }
        if let Some((_, head)) = trees.iter().find(|(_, head)| head.engine.key() == key) {
            let count = |letter| head.coverage.rows.iter().map(|row| row.matches(letter).count()).sum::<usize>() as f64;
            (column.tree, column.reached_percent) =
                (Some(engine.file_name()), Some(100.0 * count('#') / (count('#') + count('.')).max(1.0)));
        }
        column
    }
}
