//! Replays a stored finding as part of a run, and brings its status up to date.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::examine::Examiner;
use super::replay::{Outcome, Replay, Replayer};
use super::run::Run;
use super::triage::{Allowance, Disposition, Triage};
use crate::checks::add_up;
use crate::engine::{Checks, Interrupted, Subject};
use crate::report::finding_summary;
use crate::search::Failure;
use crate::shrink::Example;
use crate::store::{Finding, Status};

#[derive(Clone, Default)]
pub(crate) struct RecheckOptions {
    /// In place of the finding's own.
    pub limits: Option<Checks>,
    /// Passing is enough for it to be fixed.
    pub waives: bool,
    /// Its explanation is worked out again, and saved.
    pub explains: bool,
    /// Its file is in no reports folder.
    pub is_loose: bool,
}

/// How one finding stands, in a word or two and in full.
pub(crate) struct Recheck {
    pub word: &'static str,
    pub details: Vec<String>,
    pub fails: bool,
}

impl Run {
    /// A finding that cannot be replayed is an error of the run, which goes on.
    pub fn recheck(
        &mut self,
        replayer: &mut Replayer,
        stored: (&Path, &Finding),
        options: &RecheckOptions,
    ) -> Result<Recheck> {
        match self.try_recheck(replayer, stored, options) {
            Err(error) if !error.is::<Interrupted>() => {
                Ok(self.not_replayed(&error.context(stored.0.display().to_string())))
            }
            result => result,
        }
    }

    pub fn not_replayed(&mut self, error: &anyhow::Error) -> Recheck {
        self.record.add_error(format!("{error:#}"));
        Recheck { word: "not replayed", details: vec![format!("{error:#}")], fails: true }
    }

    fn try_recheck(
        &mut self,
        replayer: &mut Replayer,
        (path, finding): (&Path, &Finding),
        options: &RecheckOptions,
    ) -> Result<Recheck> {
        let (subject, limits) = (replayer.subject(), options.limits.as_ref().unwrap_or(&finding.limits));
        let is_own = subject.key() == finding.engine.key() && *limits == finding.limits;
        replayer.use_routes(self.reports.routes(&subject)?, Vec::new());
        let mut waived = finding.clone();
        waived.waived |= options.waives || !is_own;
        let Replay { outcome, others, recording, tallies, ticks } = replayer.replay(&waived, limits)?;
        let world = self.record.world(&subject);
        self.record.worlds[world].invocation = replayer.source.invocation();
        if self.record.command == "replay" {
            self.record.worlds[world].ticks += ticks;
            add_up(&mut self.record.worlds[world].invariants, tallies);
        }

        let mut details = Vec::from_iter(difference(&finding.engine, &subject));
        let (word, fails) = match outcome {
            Outcome::Fails(example) => {
                let has_changed = !finding.trace_hash.is_empty() && recording.hash() != finding.trace_hash;
                let (seen, fails) = (&example.violation, finding.status != Status::Known);
                details.push(format!(
                    "{}: {}{}",
                    seen.invariant,
                    seen.message,
                    if has_changed { " Its trace has changed." } else { "" }
                ));
                if fails && (!is_own || options.is_loose) {
                    self.record.failures.push(format!("{}: {}", path.display(), seen.message));
                }
                if is_own {
                    self.record.worlds[world].findings.entry(finding.id.clone()).or_insert(0);
                    self.note_failing(replayer, (path, finding), *example, options.explains)?;
                }
                let word = match finding.status {
                    Status::Fixed => "came back",
                    Status::Known => "still fails (known)",
                    Status::New | Status::Flaky => "still fails",
                };
                (word, fails)
            }
            _ if !is_own => ("passes", false),
            Outcome::Passes | Outcome::Inconclusive(_) if finding.is_flaky() && !waived.waived => {
                if finding.status.is_open() && options.is_loose {
                    self.record.failures.push(format!("{}: it is flaky", path.display()));
                }
                details.push("A flaky finding may pass by luck. Once it is mended, replay it with --waive.".into());
                ("did not come back", finding.status.is_open())
            }
            // What else failed says more than that this could not be tested.
            Outcome::Inconclusive(_) if others.iter().any(|other| !other.violation.has_exact_tick()) => {
                ("not tested", false)
            }
            Outcome::Inconclusive(why) => {
                let advice = "if that is how it was mended, replay it with --waive";
                bail!("it passes, but it was not tested, since {why}; {advice}")
            }
            Outcome::Passes => {
                Finding::amend(path, |stored| {
                    stored.set_status(Status::Fixed);
                    stored.waived = waived.waived;
                })?;
                ("fixed", false)
            }
        };
        if is_own && !options.is_loose {
            recording.save(&self.reports, &finding.id)?;
        }
        let mut recheck = Recheck { word, details, fails };
        self.file_others(replayer, (others, limits), is_own && !options.is_loose, &mut recheck)?;
        Ok(recheck)
    }

    fn note_failing(
        &mut self,
        replayer: &mut Replayer,
        (path, finding): (&Path, &Finding),
        example: Example,
        explains: bool,
    ) -> Result<()> {
        if finding.status == Status::Fixed {
            self.record.opened.insert(finding.id.clone());
        }
        let finding = Finding::amend(path, |stored| {
            if stored.status != Status::Known {
                stored.set_status(Status::New);
                if example.scenario != stored.scenario {
                    stored.show(example);
                }
            }
        })?;
        if explains && !finding.is_flaky() {
            let examiner = Examiner::new(replayer.source.clone(), replayer.space(&finding.limits)?);
            let explanation =
                examiner.explain_again(&mut replayer.runner, &finding)?.context("it no longer fails as it did")?;
            Finding::amend(path, |stored| stored.explanation = Some(explanation))?;
        }
        Ok(())
    }

    /// Makes findings of whatever else a replay broke, where it can have findings.
    fn file_others(
        &mut self,
        replayer: &mut Replayer,
        (others, limits): (Vec<Failure>, &Checks),
        may_save: bool,
        recheck: &mut Recheck,
    ) -> Result<()> {
        let mut triage = None;
        for failure in others {
            let message = format!("{}: {}", failure.violation.invariant, failure.violation.message);
            if may_save && triage.is_none() {
                let examiner = Examiner::new(replayer.source.clone(), replayer.space(limits)?);
                triage = Some(Triage::load(examiner, &self.reports, &mut replayer.runner)?);
            }
            let detail = match &mut triage {
                None => {
                    self.record.failures.push(message.clone());
                    message
                }
                Some(triage) => {
                    match triage.consider(&mut replayer.runner, failure, Allowance::Unlimited, &|_| false)? {
                        Disposition::Met { path, finding, is_opened } => {
                            let world = self.record.world(&finding.engine);
                            *self.record.worlds[world].findings.entry(finding.id.clone()).or_default() += 1;
                            self.record.opened.extend(is_opened.then(|| finding.id.clone()));
                            if !finding.status.is_open() {
                                continue;
                            }
                            format!("{}\n  saved as {}", finding_summary(&finding), path.display())
                        }
                        _ => continue,
                    }
                }
            };
            recheck.word = "fails in another way";
            recheck.fails = true;
            if !recheck.details.contains(&detail) {
                recheck.details.push(detail);
            }
        }
        Ok(())
    }

    /// Rechecks the stored findings of the replayer's engine that `is_wanted`.
    pub(super) fn recheck_own(&mut self, replayer: &mut Replayer, is_wanted: impl Fn(&Finding) -> bool) -> Result<()> {
        for path in self.reports.finding_paths()? {
            // The verdict names the files that cannot be read.
            let Ok(finding) = Finding::read(&path) else { continue };
            if finding.engine.key() == replayer.subject().key() && is_wanted(&finding) {
                ensure!(!self.cancel.is_cancelled(), Interrupted);
                self.recheck(replayer, (&path, &finding), &RecheckOptions::default())?;
            }
        }
        Ok(())
    }
}

impl Finding {
    /// The error of a run on the world `name` that could not replay it.
    pub(crate) fn skipped_error(&self, path: &Path, name: &str) -> String {
        format!(
            "{} was skipped, since it is of the world `{}` and the engine is `{name}`; if the world was renamed, \
             change `engine.name` in the file, and otherwise give each engine its own reports folder",
            path.display(),
            self.engine.name
        )
    }
}

fn difference(recorded: &Subject, used: &Subject) -> Option<String> {
    let fingerprint = |subject: &Subject| subject.data.as_ref().map(|data| data.fingerprint.clone());
    let what = if fingerprint(recorded) == fingerprint(used) { "options" } else { "data" };
    let (recorded, used) = (recorded.key(), used.key());
    (recorded != used).then(|| format!("replayed with other {what}: found on {recorded}, run on {used}"))
}
