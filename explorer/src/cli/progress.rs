//! Shows a search as it goes: a bar on a terminal, plain lines elsewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::drive::Observer;
use crate::report::{counted, finding_summary, grouped, printable};
use crate::store::{Finding, Record};

const STEPS: f64 = 1000.0;
const MIN_PAUSE: Duration = Duration::from_secs(10);

pub(super) struct Progress {
    bar: ProgressBar,
    time: Option<Duration>,
    edges: Option<u64>,
    found: BTreeSet<String>,
    trees: BTreeSet<PathBuf>,
    last_line: Instant,
}

impl Progress {
    /// For a run with this budget.
    pub fn new(time: Option<Duration>, edges: Option<u64>) -> Self {
        let style =
            ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}").unwrap_or(ProgressStyle::default_bar());
        Self {
            bar: ProgressBar::new(STEPS as u64).with_style(style),
            time,
            edges,
            found: BTreeSet::new(),
            trees: BTreeSet::new(),
            last_line: Instant::now(),
        }
    }

    pub fn show(&mut self, seconds: f64, edges: u64, message: &str) {
        let shares =
            [self.time.map(|time| seconds / time.as_secs_f64()), self.edges.map(|most| edges as f64 / most as f64)];
        let message = printable(&format!("{message}, {}", counted(self.found.len(), "finding")));
        // A night's log should fit a page or two.
        if self.bar.is_hidden() && self.last_line.elapsed() >= MIN_PAUSE.max(Duration::from_secs_f64(seconds / 10.0)) {
            remark!("[{}] {message}", humantime::format_duration(Duration::from_secs(seconds as u64)));
            self.last_line = Instant::now();
        }
        self.bar.set_position((shares.into_iter().flatten().fold(0.0, f64::max).min(1.0) * STEPS) as u64);
        self.bar.set_message(message);
    }
}

impl Observer for Progress {
    fn started(&mut self, page: &Path) {
        if self.trees.insert(page.into()) {
            self.bar.suspend(|| remark!("watch it grow: {}", page.display()));
        }
    }

    fn progress(&mut self, record: &Record, world: usize, edges: u64) {
        let earlier: u64 = record.worlds.iter().map(|world| world.edges).sum::<u64>() - record.worlds[world].edges;
        self.show(
            record.seconds,
            earlier + edges,
            &format!("{}: {} edges", record.worlds[world].engine.label(), grouped(edges)),
        );
    }

    fn found(&mut self, finding: &Finding) {
        if self.found.insert(finding.id.clone()) {
            self.bar.suspend(|| remark!("found {}", finding_summary(finding)));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
