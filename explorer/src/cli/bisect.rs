//! `jostle replay --bisect`

use anyhow::{Result, bail};

use super::replay::Replay;
use super::replays::Replays;
use super::signals::cancel_on_signals;
use crate::drive::ReplayOutcome;
use crate::engine::{Catalog, Interrupted};
use crate::report::Grade;
use crate::store::{Finding, Status};

/// The exit statuses of `git bisect run`. It takes our usual 2 for a bad commit.
pub(super) enum Commit {
    Good = 0,
    Bad = 1,
    Untestable = 125,
    Abort = 128,
}

impl Replay {
    pub fn bisect(&self, catalog: &Catalog) -> Commit {
        self.try_bisect(catalog).unwrap_or_else(|error| {
            Grade::of_error(&error);
            Commit::Abort
        })
    }

    fn try_bisect(&self, catalog: &Catalog) -> Result<Commit> {
        let [path] = &self.paths[..] else { bail!("--bisect takes one finding, not {}", self.paths.len()) };
        let mut finding = Finding::read(path)?;
        if self.engine.exec.is_none() && !finding.engine.built_in {
            bail!("{}: it was found in an outside engine; give that with --exec", path.display());
        }
        finding.status = Status::New;
        let limits = self.limits.read()?.unwrap_or(finding.limits.clone());
        let mut replays = Replays::new(catalog, &self.engine, cancel_on_signals());
        let replay = replays.replayer((path, &finding), true).and_then(|replayer| replayer.replay(&finding, &limits));
        let (commit, words) = match replay.map(|replay| replay.outcome) {
            Ok(ReplayOutcome::Fails(example)) => (Commit::Bad, format!("bad: {}", example.violation.message)),
            Ok(ReplayOutcome::Passes) => (Commit::Good, "good: it passes".into()),
            Ok(ReplayOutcome::Inconclusive(why)) => (Commit::Untestable, format!("skipped: {why}")),
            Err(error) if error.is::<Interrupted>() => return Err(error),
            Err(error) => (Commit::Untestable, format!("skipped: {error:#}")),
        };
        say!("{words}");
        Ok(commit)
    }
}
