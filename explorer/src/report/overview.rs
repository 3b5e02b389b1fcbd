//! The content of the dashboard, the XML and the summary.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::command::Command;
use super::page::current_failure;
use super::standing::Standing;
use super::templates::render;
use super::trend::Trend;
use super::verdict::{Evidence, Grade, Verdict};
use super::words::coverage_lines;
use crate::checks::{Invariant, Tallies, Tally, add_up};
use crate::engine::Subject;
use crate::scenario::Name;
use crate::store::{
    Canary, Finding, FuzzRun, Record, Reports, RunResult, Status, StoredTree, VERSION, WorldRun, last_with_shards,
};

#[derive(Serialize)]
pub(crate) struct Overview {
    passes: bool,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub(super) worlds: Vec<WorldColumn>,
    /// The rig's invariants, which every world shares, each with what breaks it.
    shared_invariants: Vec<(&'static str, &'static str)>,
    pub(super) findings: Vec<Card>,
    pub(super) canary: Option<Canary>,
    fuzz: Vec<FuzzRun>,
    left_out: Vec<String>,
    latest: Option<LatestRun>,
    trends: Vec<Trend>,
    runs: usize,
    version: &'static str,
}

#[derive(Serialize)]
struct LatestRun {
    command: String,
    started: String,
    seed: u64,
    commit: Option<String>,
}

/// One engine's latest search, with all its shards.
#[derive(Default, Serialize)]
pub(super) struct WorldColumn {
    pub label: String,
    title: String,
    pub seconds: f64,
    edges: u64,
    ticks: u64,
    pub invariants: IndexMap<Name, Cell>,
    own_invariants: Vec<Name>,
    tree: Option<String>,
    /// The share of the walkable ground that was reached.
    reached_percent: Option<f64>,
    /// What was covered of a level, in words. Of several shards, the one that reached the most.
    coverage: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Cell {
    pub standing: Standing,
    /// All that break it are flaky.
    is_flaky: bool,
    #[serde(flatten)]
    tally: Tally,
    /// The readings that were not judged, in words.
    pub unjudged: String,
    /// The places of its findings that are not fixed.
    pub findings: Vec<usize>,
}

#[derive(Serialize)]
pub(super) struct Card {
    id: String,
    pub status: Status,
    /// It makes the verdict a failure.
    fails: bool,
    is_planted: bool,
    /// It is of planted faults that the latest run did not have, so the verdict leaves it out.
    is_left_out: bool,
    world: String,
    invariant: Name,
    rule: String,
    pub message: String,
    pub explanation: String,
    events: usize,
    count: u64,
    pub replay: String,
    command: Command,
    #[serde(skip)]
    engine: Subject,
    #[serde(skip)]
    invariants: Vec<Name>,
}

impl Overview {
    pub(super) fn new(reports: &Reports, evidence: &Evidence, trees: &[StoredTree]) -> Self {
        let (records, verdict) = (&evidence.records, evidence.verdict());
        let counts = records.iter().flat_map(|record| &record.worlds).flat_map(|world| &world.findings);
        let counts = counts.map(|(id, &count)| (id, count)).into_grouping_map().sum();
        let cards = evidence.findings.iter().map(|(path, finding)| {
            let count: u64 = finding.ids().filter_map(|id| counts.get(id)).sum();
            Card::new(reports, evidence, (path, finding), count.max(finding.stored_count()))
        });
        let rank =
            |card: &Card| (card.is_left_out, !card.fails, card.is_planted, card.status == Status::Fixed, card.events);
        let findings: Vec<_> = cards.sorted_by_key(rank).collect();

        let engines = records.iter().flat_map(|record| &record.worlds).map(|world| &world.engine);
        let engines: BTreeMap<_, _> =
            engines.chain(findings.iter().map(|card| &card.engine)).map(|engine| (engine.key(), engine)).collect();
        // Some readers of JUnit keep only the first case of a name, so no two engines may share a label.
        let labels = engines.values().map(|engine| engine.label()).chain(["rig".into()]).counts();
        let column = |engine: &Subject| WorldColumn {
            label: if labels[&engine.label()] > 1 { engine.key() } else { engine.label() },
            ..WorldColumn::new(engine, records, &findings, trees)
        };
        let runs = evidence.runs();
        Self {
            passes: verdict.grade == Grade::Passed,
            verdict,
            worlds: engines.into_values().filter(|engine| evidence.is_current(engine)).map(column).collect(),
            shared_invariants: Invariant::ALL.iter().map(|invariant| (invariant.name(), invariant.summary())).collect(),
            canary: runs.iter().filter_map(|record| record.canary.clone()).min_by_key(|canary| canary.found),
            fuzz: runs.iter().flat_map(|record| record.fuzz.clone()).collect(),
            left_out: runs.iter().flat_map(|record| record.left_out.clone()).unique().collect(),
            latest: runs.last().map(|record| LatestRun {
                command: record.command.clone(),
                started: record.started.strftime("%Y-%m-%d %H:%M UTC").to_string(),
                seed: record.seed,
                commit: record.commit.clone(),
            }),
            trends: Trend::all(records),
            runs: records.len(),
            version: VERSION,
            findings,
        }
    }

    pub fn markdown(&self) -> Result<String> {
        render("summary.md", self)
    }
}

impl Card {
    fn new(reports: &Reports, evidence: &Evidence, (path, finding): (&Path, &Finding), count: u64) -> Self {
        let command = evidence.replay_command(reports, path, finding);
        let failure = current_failure(finding, RunResult::load(reports, &finding.id).as_ref());
        Self {
            id: finding.id.clone(),
            status: finding.status,
            fails: evidence.fails(finding),
            is_left_out: !evidence.is_current(&finding.engine),
            rule: finding.violation.rule(),
            is_planted: finding.is_planted(),
            world: finding.engine.title(),
            replay: command.to_string(),
            command,
            events: finding.scenario.events.len(),
            count,
            invariant: finding.violation.invariant.clone(),
            message: failure.map_or_else(|note| note, |violation| violation.message),
            explanation: finding.explanation.iter().join(""),
            engine: finding.engine.clone(),
            invariants: finding.invariants().map(Name::from).collect(),
        }
    }
}

impl WorldColumn {
    fn new(engine: &Subject, records: &[Record], cards: &[Card], trees: &[StoredTree]) -> Self {
        let key = engine.key();
        let has = |record: &Record, min_edges| {
            record.worlds.iter().any(|world| world.edges >= min_edges && world.engine.key() == key)
        };
        // A replay says less than a search, so it shows only where there has been none.
        let shards = Some(last_with_shards(records, |record| has(record, 1))).filter(|shards| !shards.is_empty());
        let shards = shards.unwrap_or_else(|| last_with_shards(records, |record| has(record, 0)));
        let (mut column, mut tallies) = (Self { title: engine.title(), ..Self::default() }, Tallies::new());
        for world in shards.iter().flat_map(|record| &record.worlds).filter(|world| world.engine.key() == key) {
            column.seconds += world.seconds;
            column.edges += world.edges;
            column.ticks += world.ticks;
            add_up(&mut tallies, world.invariants.clone());
        }
        let worlds = shards.iter().flat_map(|record| &record.worlds).filter(|world| world.engine.key() == key);
        let share = |world: &WorldRun| world.ground.as_ref().map_or(0.0, |ground| ground.reached_share());
        column.coverage = worlds.max_by(|a, b| share(a).total_cmp(&share(b))).map(coverage_lines).unwrap_or_default();
        let own = cards.iter().enumerate().filter(|(_, card)| card.engine.key() == key);
        let own = own.flat_map(|(place, card)| card.invariants.iter().map(move |name| (name.clone(), place)));
        let (mut own, is_live) = (own.into_group_map(), |place: &usize| cards[*place].status != Status::Fixed);
        let broken = own.iter().filter(|(_, places)| places.iter().any(is_live)).map(|(name, _)| name);
        add_up(&mut tallies, broken.sorted().map(|name| (name.clone(), Tally::default())));
        for (name, tally) in tallies {
            let mut findings = own.remove(&name).unwrap_or_default();
            let statuses = findings.iter().map(|&place| cards[place].status).collect_vec();
            let (standing, is_flaky) = (
                Standing::of(&tally, &statuses),
                statuses.contains(&Status::Flaky) && !statuses.contains(&Status::New),
            );
            findings.retain(is_live);
            column.own_invariants.extend(Invariant::named(&name).is_none().then(|| name.clone()));
            let unjudged = standing.unjudged(&tally);
            column.invariants.insert(name, Cell { standing, is_flaky, unjudged, tally, findings });
        }
        if let Some(tree) = trees.iter().find(|tree| tree.parts[0].engine.key() == key) {
            column.tree = Some(engine.file_name());
            column.reached_percent = Some(100.0 * tree.reached_share());
        }
        column
    }
}
