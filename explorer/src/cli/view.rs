//! `jostle view`

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::options::{EngineOptions, LimitsOption, WorldOption};
use super::replays::Replays;
use crate::checks::{CheckedRun, Comparison, Invariant};
use crate::engine::{CancelToken, Catalog, Invocation, Request, Subject};
use crate::frames::Trace;
use crate::report::{Command, Grade, TraceRecorder, ViewerPage};
use crate::store::{Finding, Record, Recording, Reports, file_stem, invocation_of, write_atomically};

/// Write the viewer's page for a scenario, a trace or a finding, or a picture of it
#[derive(Args)]
#[command(after_help = "\
Examples:
  jostle view scenario.json
  jostle view reports/findings/arena-stuck-1a2b3c4d.json --output stuck.svg")]
pub(super) struct View {
    /// A scenario, a trace, a table or a finding
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// The file to write: a page (.html) or a picture (.svg) [default: FILE's name with .html, in this folder]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    limits: LimitsOption,
    #[command(flatten)]
    world: WorldOption,
}

impl View {
    pub fn run(self, catalog: &Catalog) -> Result<Grade> {
        let output = self.output.clone().unwrap_or_else(|| format!("{}.html", file_stem(&self.path)).into());
        ensure!(!same_file(&output, &self.path), "{} would be overwritten; give another --output", output.display());
        let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
        ensure!(
            ["html", "htm", "svg"].iter().any(|known| extension == *known),
            "{}: view writes a page (.html) or a picture (.svg); a converter such as rsvg-convert makes other formats of that",
            output.display()
        );
        let (page, is_finding) = match Finding::read(&self.path) {
            _ if Trace::is_recording(&self.path) => {
                let (trace, limits) = (self.world.open(&self.path)?, self.limits.read()?.unwrap_or_default());
                let recorder = TraceRecorder::new(trace.world.clone(), &limits, None)?.with_frames_of(trace)?;
                (ViewerPage::of_trace(&self.path, recorder), false)
            }
            Ok(finding) => (self.finding(catalog, &finding)?, true),
            Err(_) => (self.scenario(catalog)?, false),
        };
        write_atomically(&output, if extension == "svg" { page.picture()? } else { page.html(false)? }.as_bytes())?;
        for violation in page.violations() {
            remark!("{}: {}", violation.invariant, violation.message);
        }
        say!("{}", output.display());
        Ok(Grade::failed_if(page.violations().next().is_some() && !is_finding))
    }

    /// With the options that were typed.
    fn command(&self, verb: &str, engine: &Subject, invocation: Option<&Invocation>) -> Command {
        let command =
            Command::new(verb, (&self.path, None), engine, invocation).with_options(&self.engine.setup.options());
        command.with_limits(self.limits.limits.as_deref(), None)
    }

    /// A finding is drawn from its stored trace, unless there is none or the options differ.
    fn finding(&self, catalog: &Catalog, finding: &Finding) -> Result<ViewerPage> {
        let limits = self.limits.read()?;
        let is_as_found = self.engine.exec.is_none() && self.engine.setup.is_default() && limits.is_none();
        let (reports, limits) =
            (Reports::holding(&self.path).filter(|_| is_as_found), limits.as_ref().unwrap_or(&finding.limits));
        let (recording, command) = match reports.filter(|reports| Recording::paths(reports, &finding.id)[0].exists()) {
            Some(reports) => {
                let (records, _) = Record::read_all(&reports)?;
                let command = self.command("replay", &finding.engine, invocation_of(&records, &finding.engine));
                (Recording::load(&reports, &finding.id), command)
            }
            None => {
                let mut replays = Replays::new(catalog, &self.engine, CancelToken::default());
                let replayer = replays.replayer((&self.path, finding), true)?;
                let command = self.command("replay", &replayer.subject(), replayer.source.invocation().as_ref());
                (replayer.replay(finding, limits)?.recording, command)
            }
        };
        ViewerPage::of_finding(finding, limits, recording, command)
    }

    fn scenario(&self, catalog: &Catalog) -> Result<ViewerPage> {
        let mut loaded = self.engine.load(catalog, &self.path, &self.limits)?;
        let (world, limits, scenario) =
            (loaded.config.world().clone(), loaded.config.overrides.clone(), loaded.scenario.clone());
        let (mut recorders, mut run) = (vec![TraceRecorder::new(world.clone(), &limits, None)?], CheckedRun::default());
        run.play(&mut loaded.runner, &loaded.config, Request::new(&scenario.events, scenario.ticks), |frame, _| {
            recorders[0].add_frame(frame);
            ControlFlow::Continue(())
        })?;
        loaded.compare(&mut run)?;
        let violations = run.results.first_violations();
        if let Some((invariant, point)) = violations.iter().find_map(|own| Some((own.across_runs()?, own.restore))) {
            let mut second = TraceRecorder::new(world.clone(), &limits, None)?;
            second.is_mirrored = invariant == Invariant::Mirror;
            let first = Comparison::record(&mut loaded.runner, &loaded.config, &scenario.events, scenario.ticks)?;
            first.compare(&mut loaded.runner, invariant, point, &mut |frame| second.add_frame(frame))?;
            recorders.push(second);
        }
        let command = self.command("run", &loaded.source.subject(&world.name), loaded.source.invocation().as_ref());
        Ok(ViewerPage::of_scenario((&self.path, scenario), (recorders, violations), command, loaded.source.built_in))
    }
}

fn same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
