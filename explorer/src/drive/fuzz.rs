//! The body of a cargo-fuzz target: the explorer's checks, shrinker and store, driven by libFuzzer.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::{env, fs};

use anyhow::Result;

use super::examine::Examiner;
use super::ledger::FailureClass;
use crate::checks::{Invariant, Violation};
use crate::engine::{Checks, Engine, Request, Source, World};
use crate::report::{finding_summary, printable, replay_command};
use crate::scenario::{Name, Scenario};
use crate::search::{Failure, Focus, Strategy};
use crate::store::{Finding, Journal, Reports, Status, file_stem};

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
    engine: Box<dyn Engine>,
    focus: Focus,
    is_guided: bool,
    /// The failures that have been shrunk, and need not stop the fuzzer.
    passed_over: BTreeSet<(FailureClass, u64)>,
}

impl FuzzTarget {
    /// Starts the engine.
    pub fn new(source: Source, focus: Focus, reports: impl Into<PathBuf>) -> Result<Self> {
        let mut engine = source.start()?;
        let mut examiner = Examiner::new(source, &mut *engine, &Checks::new(), Strategy::Random, Reports::at(reports))?;
        examiner.count_key = "fuzz".into();
        Ok(Self { examiner, engine, focus, is_guided: env::var_os(UNGUIDED).is_none(), passed_over: BTreeSet::new() })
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
    pub fn judge(&mut self, scenario: &Scenario, across_runs: bool) -> Result<Vec<Violation>> {
        let across_runs = if across_runs { &Invariant::ACROSS_RUNS[..] } else { &[] };
        let (failures, _) = self.examiner.judge(&mut *self.engine, scenario, across_runs)?;
        Ok(failures.into_iter().map(|failure| failure.violation).collect())
    }

    /// The engine's world, and the names of the bodies of frame 0.
    pub fn world(&self) -> (&World, &[Name]) {
        (self.examiner.space.world(), &self.examiner.space.initial_names)
    }

    /// Holds `input` to every check, and saves what it breaks as findings.
    pub fn examine(&mut self, input: &[u8]) -> Result<Vec<(PathBuf, Finding)>> {
        let scenario = self.scenario(input);
        let (failures, _) = self.examiner.judge(&mut *self.engine, &scenario, &Invariant::ACROSS_RUNS)?;
        failures.into_iter().map(|failure| self.save(failure, input)).collect()
    }

    fn save(&mut self, failure: Failure, input: &[u8]) -> Result<(PathBuf, Finding)> {
        self.examiner.reports.prepare()?;
        let path = self.examiner.reports.finding_path(&self.examiner.examine(&mut *self.engine, failure, &|| false)?.0);
        let finding =
            Reports::amend(&path, |finding| _ = finding.fuzz_input.get_or_insert_with(|| hex::encode(input)))?;
        Ok((path, finding))
    }

    /// Also seeds the corpus, which libFuzzer reads next.
    #[doc(hidden)]
    pub fn start(source: Source, focus: Focus, fuzz_crate: &str) -> Self {
        let beside = || Path::new(fuzz_crate).with_file_name("reports");
        let target = Self::new(source, focus, env::var_os(REPORTS).map_or_else(beside, Into::into));
        let target = target.unwrap_or_else(|error| give_up(&error));
        if let Some(corpus) = env::args_os().skip(1).map(PathBuf::from).find(|path| path.is_dir()) {
            target.seed(&corpus);
        }
        target
    }

    /// A fuzzer can do without seeds, so this reports no error.
    fn seed(&self, corpus: &Path) {
        for path in self.examiner.reports.finding_paths().unwrap_or_default() {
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
        let mut journal = Journal::create(&self.examiner.reports, &self.examiner.subject)?;
        journal.write(Request::new(&scenario.engine, &scenario.events, scenario.ticks))?;
        let (failures, results) = self.examiner.judge(&mut *self.engine, &scenario, self.focus.across_runs(input))?;
        for (name, margin) in results.lowest().filter(|_| self.is_guided) {
            let level = (margin.max(0.0) * MARGIN_LEVELS) as u64;
            counters[rustc_hash::FxBuildHasher.hash_one((name, level)) as usize % COUNTERS].store(1, Relaxed);
        }
        let mut must_stop = false;
        for failure in failures {
            if self.passed_over.insert(failure.key()) {
                eprintln!("jostle: broke {}", printable(&failure.violation.invariant));
                let (path, finding) = self.save(failure, input)?;
                let (summary, command) = (finding_summary(&finding), replay_command(&path, &finding, None));
                eprintln!("{MET}{}", printable(&format!("{}\n{summary}\n  {command}", file_stem(&path))));
                must_stop |= finding.status != Status::Known && env::var_os(KEEP_GOING).is_none();
            }
        }
        journal.finish();
        Ok(must_stop)
    }
}

fn give_up(error: &anyhow::Error) -> ! {
    eprintln!("error: {}", printable(&format!("{error:#}")));
    std::process::exit(2)
}
