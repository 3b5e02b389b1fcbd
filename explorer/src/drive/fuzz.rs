//! The body of a cargo-fuzz target: the explorer's checks, shrinker and store, driven by libFuzzer.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::{env, fs};

use anyhow::Result;

use super::examine::Examiner;
use super::triage::{Allowance, Disposition, Triage};
use super::worker::JobJournal;
use crate::Error;
use crate::checks::{Invariant, Violation};
use crate::engine::{Checks, Runner, Source, World};
use crate::report::{Command, finding_summary, printable};
use crate::scenario::{Action, Name, Scenario};
use crate::search::{Failure, Focus, SearchSpace, Strategy};
use crate::store::{Finding, Journal, Reports, file_stem};

/// The bytes through which margins guide libFuzzer.
#[doc(hidden)]
pub const COUNTERS: usize = 4096;

const MARGIN_LEVELS: f64 = 32.0;

// Variables of the environment: the reports folder, and whether to go on after a finding.
pub(crate) const REPORTS: &str = "JOSTLE_REPORTS";
pub(crate) const KEEP_GOING: &str = "JOSTLE_KEEP_GOING";

/// Leaves libFuzzer to code coverage alone, for comparison.
const UNGUIDED: &str = "JOSTLE_UNGUIDED";

/// A target prints this before the id of each finding that it meets.
pub(crate) const MET: &str = "jostle: finding ";

/// Makes this binary a cargo-fuzz target for a [`Source`], with a [`Focus`] if you give one. The crate
/// must depend on `libfuzzer-sys`.
///
/// Findings go to `reports/` beside the fuzz crate's folder, or to the folder `JOSTLE_REPORTS`.
#[macro_export]
macro_rules! fuzz_target {
    ($source:expr) => {
        $crate::fuzz_target!($source, $crate::Focus::All);
    };
    ($source:expr, $focus:expr) => {
        #[cfg_attr(target_os = "linux", unsafe(link_section = "__libfuzzer_extra_counters"))]
        static MARGINS: [::std::sync::atomic::AtomicU8; $crate::COUNTERS] =
            [const { ::std::sync::atomic::AtomicU8::new(0) }; $crate::COUNTERS];

        ::std::thread_local! {
            static TARGET: ::std::cell::RefCell<$crate::FuzzTarget> =
                $crate::FuzzTarget::start($source, $focus, env!("CARGO_MANIFEST_DIR")).into();
        }

        ::libfuzzer_sys::fuzz_target!(init: TARGET.with(|_| ()), |input: &[u8]| {
            TARGET.with_borrow_mut(|target| target.fuzz(input, &MARGINS))
        });
    };
}

/// Judges bytes from any fuzzer as scenarios on one engine. [`fuzz_target!`](crate::fuzz_target) uses it.
pub struct FuzzTarget {
    examiner: Examiner,
    runner: Runner,
    reports: Reports,
    /// Loaded at the first failure.
    triage: Option<Triage>,
    /// Made at the first input.
    journal: Option<JobJournal>,
    focus: Focus,
    is_guided: bool,
    /// The ticks of all inputs so far, and the ids of the findings that they met.
    ticks: u64,
    met: BTreeSet<String>,
}

impl FuzzTarget {
    /// Starts the engine.
    pub fn new(source: Source, focus: Focus, reports: impl Into<PathBuf>) -> crate::Result<Self> {
        let mut runner = source.start().map_err(Error::new)?;
        let space = SearchSpace::new(&mut runner, &Checks::new(), Strategy::Random).map_err(Error::new)?;
        Ok(Self {
            examiner: Examiner::new(source, Arc::new(space)),
            runner,
            reports: Reports::at(reports),
            triage: None,
            journal: None,
            focus,
            is_guided: env::var_os(UNGUIDED).is_none(),
            ticks: 0,
            met: BTreeSet::new(),
        })
    }

    /// The scenario that `input` stands for.
    pub fn scenario(&self, input: &[u8]) -> Scenario {
        self.examiner.space.decode(self.focus, input)
    }

    /// An input that stands for about `scenario`.
    pub fn input(&self, scenario: &Scenario) -> Vec<u8> {
        self.examiner.space.encode(self.focus, scenario)
    }

    /// What a scenario from any generator breaks, and with `across_runs` also in a second run. Nothing is saved.
    /// Its events may be in any order.
    pub fn judge(&mut self, scenario: &Scenario, across_runs: bool) -> crate::Result<Vec<Violation>> {
        let mut scenario = scenario.clone();
        self.examiner.space.world().admit_events(scenario.ticks, &mut scenario.events).map_err(Error::new)?;
        scenario.events.sort_by_key(|event| event.tick);
        let across_runs = if across_runs { &Invariant::ACROSS_RUNS[..] } else { &[] };
        let (failures, _) = self.examiner.check(&mut self.runner, &scenario, across_runs).map_err(Error::new)?;
        Ok(failures.into_iter().map(|failure| failure.violation).collect())
    }

    /// Whether the world line allows `action`. A spawn in a solid, say, breaks invariants through no fault of the engine's.
    pub fn allows(&self, action: &Action) -> bool {
        self.examiner.space.allows(action)
    }

    /// The engine's world, and the names of the bodies of frame 0.
    pub fn world(&self) -> (&World, &[Name]) {
        (self.examiner.space.world(), &self.examiner.space.initial_names)
    }

    /// Holds `input` to every check, and saves what it breaks as findings.
    pub fn examine(&mut self, input: &[u8]) -> crate::Result<Vec<(PathBuf, Finding)>> {
        self.met.clear();
        let scenario = self.scenario(input);
        let checked = self.examiner.check(&mut self.runner, &scenario, &Invariant::ACROSS_RUNS);
        checked.and_then(|(failures, _)| self.file(failures, input, Allowance::Unlimited)).map_err(Error::new)
    }

    /// Gives the findings that it had not met before.
    fn file(&mut self, failures: Vec<Failure>, input: &[u8], allowance: Allowance) -> Result<Vec<(PathBuf, Finding)>> {
        let mut findings = Vec::new();
        for failure in failures {
            let triage = match &mut self.triage {
                Some(triage) => triage,
                None => {
                    self.reports.prepare()?;
                    self.triage.insert(Triage::load(self.examiner.clone(), &self.reports, &mut self.runner)?)
                }
            };
            let disposition = triage.consider(&mut self.runner, failure, allowance, &|id| self.met.contains(id))?;
            if let Disposition::Met { path, mut finding, is_opened } = disposition
                && self.met.insert(finding.id.clone())
            {
                if is_opened {
                    *finding = Finding::amend(&path, |finding| finding.fuzz_input = Some(hex::encode(input)))?;
                }
                findings.push((path, *finding));
            }
        }
        Ok(findings)
    }

    /// Also seeds the corpus, which libFuzzer reads next.
    #[doc(hidden)]
    pub fn start(source: Source, focus: Focus, fuzz_crate: &str) -> Self {
        let beside = || Path::new(fuzz_crate).with_file_name("reports");
        let target = Self::new(source, focus, env::var_os(REPORTS).map_or_else(beside, Into::into));
        let target = target.unwrap_or_else(|error| give_up(&error.into()));
        if let Some(corpus) = env::args_os().skip(1).map(PathBuf::from).find(|path| path.is_dir()) {
            target.seed(&corpus);
        }
        target
    }

    /// A fuzzer can do without seeds, so this reports no error.
    fn seed(&self, corpus: &Path) {
        for path in self.reports.finding_paths().unwrap_or_default() {
            let own = Finding::read(&path).ok().filter(|finding| finding.engine.name == self.examiner.subject.name);
            let raw = own.iter().filter_map(|finding| hex::decode(finding.fuzz_input.as_ref()?).ok());
            let inputs = own.iter().flat_map(Finding::examples).map(|example| self.input(&example.scenario)).chain(raw);
            for (number, input) in inputs.enumerate() {
                fs::write(corpus.join(format!("{}-{number}", file_stem(&path))), input).ok();
            }
        }
    }

    /// Panics on a finding that is not known, which makes libFuzzer stop and keep the input.
    #[doc(hidden)]
    pub fn fuzz(&mut self, input: &[u8], counters: &[AtomicU8; COUNTERS]) {
        let must_stop = self.try_input(input, counters).unwrap_or_else(|error| give_up(&error));
        assert!(!must_stop, "an invariant broke; the finding is named above");
    }

    fn try_input(&mut self, input: &[u8], counters: &[AtomicU8; COUNTERS]) -> Result<bool> {
        let scenario = self.scenario(input);
        // If the engine hangs or aborts, the next search finds this and makes a finding of it.
        let JobJournal(journal) = match &mut self.journal {
            Some(journal) => journal,
            None => self.journal.insert(JobJournal(Journal::create(&self.reports, &self.examiner.subject)?)),
        };
        journal.write(&scenario.events, scenario.ticks)?;
        let (failures, results) = self.examiner.check(&mut self.runner, &scenario, self.focus.across_runs(input))?;
        self.ticks += u64::from(scenario.ticks);
        for (name, margin) in results.lowest().filter(|_| self.is_guided) {
            let level = (margin.max(0.0) * MARGIN_LEVELS) as u64;
            counters[rustc_hash::FxBuildHasher.hash_one((name, level)) as usize % COUNTERS].store(1, Relaxed);
        }
        if let Some(first) = failures.first().filter(|_| self.triage.is_none()) {
            eprintln!("jostle: broke {}", printable(&first.violation.invariant));
        }
        let mut must_stop = false;
        for (path, finding) in self.file(failures, input, Allowance::ShareOf(self.ticks))? {
            let (summary, command) =
                (finding_summary(&finding), Command::new("replay", (&path, None), &finding.engine, None));
            eprintln!("{MET}{}", printable(&format!("{}\n{summary}\n  {command}", finding.id)));
            must_stop |= finding.status.is_open() && env::var_os(KEEP_GOING).is_none();
        }
        // The panic that stops libFuzzer drops nothing.
        self.journal.take_if(|_| must_stop);
        Ok(must_stop)
    }
}

fn give_up(error: &anyhow::Error) -> ! {
    eprintln!("error: {}", printable(&format!("{error:#}")));
    std::process::exit(2)
}
