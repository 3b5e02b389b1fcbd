//! A search of one engine on many jobs: it starts them, keeps their time, and writes down how they do.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::examine::Examiner;
use super::replay::Replayer;
use super::run::Run;
use super::scheduler::Scheduler;
use super::settings::Settings;
use super::triage::Triage;
use super::worker::{Message, Shared};
use crate::checks::Invariant;
use crate::engine::{CancelToken, Expectation, HangDetector, Interrupted};
use crate::report::publish_tree;
use crate::scenario::Scenario;
use crate::search::SearchSpace;
use crate::store::{Finding, Growth, Record, Status, TreeLog};

const POLL: Duration = Duration::from_millis(25);
/// When the time is up, a failure in hand gets a twentieth as long again, within these bounds: half to shrink it, and
/// half to confirm it.
const OVERTIME_SHARE: f64 = 0.05;
const MIN_OVERTIME: Duration = Duration::from_secs(4);
const MAX_OVERTIME: Duration = Duration::from_secs(30);
/// The share of the time that one explanation may take.
const EXPLAIN_SHARE: f64 = 0.2;
const MIN_EXPLAIN_TIME: Duration = Duration::from_secs(1);
/// Once the engines have been killed, the jobs have this long to save what they hold.
const SAVING_TIME: Duration = Duration::from_millis(400);
const STACK_BYTES: usize = 8 << 20;

/// Hears how a search goes.
pub(crate) trait Observer {
    /// `page` draws its tree as that grows.
    fn started(&mut self, _page: &Path) {}

    /// `edges` counts from the start of the run.
    fn progress(&mut self, _record: &Record, _world: usize, _edges: u64) {}

    fn found(&mut self, _finding: &Finding) {}
}

impl Observer for () {}

/// The error of a search that lost a thread. Its scenario stays in the journal.
#[derive(Debug, thiserror::Error)]
#[error("the engine hung on the scenario in {}", .0.display())]
pub(crate) struct Hung(pub PathBuf);

/// The thread that keeps the time and writes the files.
struct Coordinator<'a> {
    run: &'a mut Run,
    shared: Arc<Shared>,
    messages: Receiver<Message>,
    observer: &'a mut dyn Observer,
    tree: TreeLog,
    /// The engine's place in the record.
    world: usize,
    /// What is left of the time once the first job is ready.
    time: Option<Duration>,
    /// Aborting it kills the engines.
    engines: CancelToken,
    detectors: Vec<(HangDetector, PathBuf)>,
}

impl Run {
    /// Searches one engine for the time in `settings`, or until the record has its number of edges. `has_died` says that
    /// the last process of this run did.
    pub fn search(&mut self, settings: &Settings, has_died: bool, observer: &mut dyn Observer) -> Result<()> {
        let engines = self.cancel.child();
        let mut source = settings.source.clone();
        source.cancel = engines.clone();
        let mut replayer = self.uncounted(|| Replayer::start(&source))?;
        replayer.use_routes(self.reports.routes(&replayer.subject())?, settings.playthroughs.clone());
        let space =
            self.uncounted(|| replayer.new_space(&settings.limits, settings.strategy).inspect(SearchSpace::survey))?;
        let space = Arc::new(space);
        if settings.rechecks && !has_died {
            self.recheck_own(&mut replayer, |finding| finding.status != Status::Fixed)?;
        }

        let world = self.record.world(&replayer.subject());
        let run = &mut self.record.worlds[world];
        run.invocation = source.invocation();
        let was_to_blame = has_died && run.in_process;
        run.isolated |= was_to_blame;
        if run.moves.is_none() && space.config.applies(Invariant::Unreached) {
            run.not_yet_reached =
                space.world().regions_that(Expectation::Reached).map(|(name, _)| name.clone()).collect();
        }
        run.moves.get_or_insert(0);
        let source = if run.isolated { source.isolated() } else { source };
        let examiner = Examiner {
            seed: self.record.seed,
            stop: engines.child(),
            interrupt: self.cancel.clone(),
            explain_time: settings.time_limit().map(|time| time.mul_f64(EXPLAIN_SHARE).max(MIN_EXPLAIN_TIME)),
            ..Examiner::new(source, space)
        };
        let triage = Triage::load(examiner.clone(), &self.reports, &mut replayer.runner)?;
        let tree =
            TreeLog::open(&self.reports, &self.record, &examiner.subject, &examiner.space, settings.drawn_edges)?;
        observer.started(&publish_tree(&self.reports, &tree.tree, examiner.source.invocation().as_ref(), &[])?);

        // Replaying may have used up a short run's time, and it must still check something.
        let replaying = Duration::from_secs_f64(self.count_time());
        let time = settings.time_limit().map(|time| time.saturating_sub(replaying).max(time / 10));
        let run = &mut self.record.worlds[world];
        run.in_process = examiner.source.is_unguarded();
        let (sender, messages) = channel();
        let shared = Arc::new(Shared {
            examiner,
            reports: self.reports.clone(),
            shard: self.record.shard,
            has_time_limit: time.is_some(),
            stops_at_first: settings.stops_at_first,
            growing: engines.child(),
            scheduler: Mutex::new(Scheduler::new(run.clone(), settings.edges)),
            triage: Mutex::new(triage),
            messages: sender,
            start: OnceLock::new(),
            earlier_seconds: run.seconds,
            edges: run.edges.into(),
        });
        self.checkpoint()?;
        let adopted = shared.adopt_orphans(&mut replayer.runner, was_to_blame);
        drop(replayer);
        let mut coordinator =
            Coordinator { run: self, shared, messages, observer, tree, world, time, engines, detectors: Vec::new() };
        let result = adopted.and_then(|()| coordinator.run_jobs(settings.jobs));
        coordinator.finish(result)
    }
}

impl Coordinator<'_> {
    fn run_jobs(&mut self, jobs: usize) -> Result<()> {
        self.run.count_time();
        for _ in 0..jobs {
            let shared = self.shared.clone();
            // An engine's own parallel work must not queue behind our jobs, so they are not in rayon's pool.
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
                let result = catch_unwind(AssertUnwindSafe(|| shared.work()));
                let result = result.unwrap_or_else(|_| Err(anyhow!("Jostle itself panicked")));
                shared.messages.send(Message::Done(result)).ok();
            })?;
        }
        let (mut working, mut result, mut aborted, mut last_poll) = (jobs, Ok(()), None, Instant::now());
        while working > 0 && aborted.is_none_or(|aborted: Instant| aborted.elapsed() < SAVING_TIME) {
            if let Ok(message) = self.messages.recv_timeout(POLL)
                && let Some(done) = self.receive(message)
            {
                working -= 1;
                result = result.and(done.or_else(|error| if error.is::<Interrupted>() { Ok(()) } else { Err(error) }));
            }
            if last_poll.elapsed() >= POLL {
                last_poll = Instant::now();
                self.check_for_hangs()?;
                // After an error the jobs still save, or print, what they have in hand.
                result = result.and(self.write_progress());
            }
            if result.is_err() {
                self.shared.growing.cancel();
            }
            self.keep_time();
            aborted = aborted.or(self.engines.is_aborted().then(Instant::now));
        }
        result
    }

    /// Gives the result of a job that is done.
    fn receive(&mut self, message: Message) -> Option<Result<()>> {
        match message {
            Message::Ready(detector) => self.detectors.extend(detector),
            Message::Found(finding, is_opened) => {
                self.run.record.opened.extend(is_opened.then(|| finding.id.clone()));
                self.run.has_news = true;
                self.observer.found(&finding);
            }
            Message::Grown(tree, edges, is_last) => self.tree.add(tree, edges, is_last),
            Message::Attributed(failure, finding) => self.tree.attribute(&failure, finding),
            Message::Done(result) => return Some(result),
        }
        None
    }

    fn check_for_hangs(&mut self) -> Result<(), Hung> {
        let hung =
            self.detectors.iter_mut().find_map(|(detector, journal)| detector.check(POLL).map(|_| journal.clone()));
        hung.map_or(Ok(()), |journal| Err(Hung(journal)))
    }

    fn keep_time(&self) {
        let Some((time, start)) = self.time.zip(self.shared.start.get()) else { return };
        let Some(late) = start.elapsed().checked_sub(time) else { return };
        let overtime = time.mul_f64(OVERTIME_SHARE).clamp(MIN_OVERTIME, MAX_OVERTIME);
        self.shared.growing.cancel();
        if late >= overtime / 2 {
            self.shared.examiner.stop.cancel();
        }
        if late >= overtime {
            self.engines.abort();
        }
    }

    fn write_progress(&mut self) -> Result<()> {
        self.copy_results()?;
        self.observer.progress(&self.run.record, self.world, self.shared.edges.load(Relaxed));
        if !self.run.checkpoint_if_due()? {
            return Ok(());
        }
        self.note_coverage();
        self.tree.flush(&self.shared.examiner.space, self.shared.edges.load(Relaxed), Growth::Running)
    }

    /// A run that goes on after a break has lost its marks, so it keeps the better figure.
    fn note_coverage(&self) {
        let new = self.shared.examiner.space.ground_coverage();
        let old = &mut self.shared.scheduler().run.ground;
        *old = old.take().into_iter().chain(new).max_by(|a, b| a.reached_share().total_cmp(&b.reached_share()));
    }

    /// Brings the record up to date. The time before the first engine is ready does not count.
    fn copy_results(&mut self) -> Result<()> {
        let seconds = self.shared.start.get().map_or(0.0, |start| start.elapsed().as_secs_f64());
        let mut scheduler = self.shared.scheduler();
        self.run.skip_time();
        self.run.record.seconds += self.shared.earlier_seconds + seconds - scheduler.run.seconds;
        scheduler.run.seconds = self.shared.earlier_seconds + seconds;
        self.run.record.worlds[self.world] = scheduler.run.clone();
        let routes = std::mem::take(&mut scheduler.routes);
        drop(scheduler);
        for (region, route) in &routes {
            self.run.reports.keep_route(&self.shared.examiner.subject, region, route)?;
        }
        Ok(())
    }

    fn finish(mut self, mut result: Result<()>) -> Result<()> {
        self.shared.growing.cancel();
        if let Some(Hung(journal)) = result.as_ref().err().and_then(|error| error.downcast_ref()) {
            if self.run.is_supervised {
                return self.run.checkpoint().and(result);
            }
            result = self.examine_hang(journal.clone());
        }
        self.shared.scheduler().close_trees(&self.shared.examiner.space.config, true);
        while let Ok(message) = self.messages.try_recv() {
            self.receive(message);
        }
        self.note_coverage();
        result = result.and(self.copy_results());
        // Only a job that never came back leaves failures in the queue.
        let unseen = self.shared.scheduler().queue.len();
        if unseen > 0 && !self.shared.scheduler().has_open_finding && result.is_ok() {
            result = Err(anyhow!("the search ended before it could look at {unseen} of its failures"));
        }
        self.run.record.worlds[self.world].in_process = false;
        let growth = match &result {
            _ if self.run.cancel.is_cancelled() => Growth::Interrupted,
            Ok(()) => Growth::Finished,
            Err(_) => Growth::Failed,
        };
        let flushed = self.tree.flush(&self.shared.examiner.space, self.run.record.worlds[self.world].edges, growth);
        result.and(flushed).and(self.run.checkpoint())
    }

    /// With no other process to go on in, the hang ends the search.
    fn examine_hang(&self, journal: PathBuf) -> Result<()> {
        let (scenario, examiner) = (Scenario::read(&journal)?, &self.shared.examiner);
        let mut runner = examiner.source.isolated().start()?;
        // The thread that hung may hold the shared one.
        let mut triage = Triage::load(examiner.clone(), &self.run.reports, &mut runner)?;
        self.shared.adopt(&mut runner, &mut triage, &[scenario], true)?;
        Ok(std::fs::remove_file(journal)?)
    }
}
