//! One run: its record, from the moment that it starts to its verdict.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::engine::{CancelToken, Interrupted};
use crate::report::{Published, Rebuild, publish};
use crate::store::{Claim, Latest, Record, Reports};

const CHECKPOINT: Duration = Duration::from_secs(1);

pub(crate) struct Run {
    pub reports: Reports,
    pub record: Record,
    pub cancel: CancelToken,
    /// A hang in this process ends it, and something else starts it again.
    pub is_supervised: bool,
    /// The pages do not yet show a finding that it has met.
    pub(super) has_news: bool,
    last_tally: Instant,
    last_checkpoint: Instant,
    _claim: Option<Claim>,
}

impl Run {
    /// Saves `record`, which is new or one to go on from. From now until it ends, no output says that all is well.
    pub fn start(reports: Reports, mut record: Record, cancel: CancelToken) -> Result<Self> {
        reports.prepare()?;
        let claim = record.claim(&reports)?;
        record.complete = false;
        record.cut_short = false;
        let run = Self { _claim: Some(claim), ..Self::join(reports, record, cancel) };
        run.record.save(&run.reports)?;
        run.publish()?;
        Ok(run)
    }

    /// Takes part in a run that another process has started.
    pub fn join(reports: Reports, record: Record, cancel: CancelToken) -> Self {
        let now = Instant::now();
        Self {
            reports,
            record,
            cancel,
            is_supervised: false,
            has_news: false,
            last_tally: now,
            last_checkpoint: now,
            _claim: None,
        }
    }

    pub fn publish(&self) -> Result<Published> {
        publish(&self.reports, Some(Latest::of(&self.record)), Rebuild::Changed)
    }

    pub fn checkpoint(&mut self) -> Result<()> {
        self.count_time();
        self.last_checkpoint = self.last_tally;
        self.record.save(&self.reports)
    }

    /// Says whether it was due.
    pub fn checkpoint_if_due(&mut self) -> Result<bool> {
        let is_due = self.last_checkpoint.elapsed() > CHECKPOINT;
        if is_due {
            self.checkpoint()?;
            if std::mem::take(&mut self.has_news) {
                self.publish()?;
            }
        }
        Ok(is_due)
    }

    /// Adds the seconds since the last call to the record, and gives them.
    pub(super) fn count_time(&mut self) -> f64 {
        let seconds = self.skip_time();
        self.record.seconds += seconds;
        seconds
    }

    /// Does `work`, such as starting an engine, off the run's clock.
    pub fn uncounted<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.count_time();
        let result = work();
        self.skip_time();
        result
    }

    /// Leaves the seconds since the last call out of the record.
    pub(super) fn skip_time(&mut self) -> f64 {
        std::mem::replace(&mut self.last_tally, Instant::now()).elapsed().as_secs_f64()
    }

    /// Ends the record with the `result` of the work, and writes the verdict. An error here means that there is none.
    pub fn finish(mut self, result: Result<()>) -> Result<Published> {
        if let Some(error) = result.as_ref().err().filter(|error| !error.is::<Interrupted>()) {
            self.record.add_error(format!("{error:#}"));
        }
        self.record.cut_short = self.cancel.is_cancelled();
        self.record.complete = true;
        let saved = self.checkpoint();
        let published = self.publish();
        if saved.is_err() || published.is_err() {
            result?;
        }
        saved.and(published)
    }
}
