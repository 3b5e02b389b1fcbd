//! `jostle view`

use std::io::BufRead;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::options::{EngineOptions, LimitsOption};
use super::replays::Replays;
use crate::checks::CheckedRun;
use crate::engine::line::{self, Line};
use crate::engine::{CancelToken, Catalog, Request};
use crate::frames::Trace;
use crate::report::Grade;
use crate::report::{TraceRecorder, ViewerPage, quoted};
use crate::store::{Finding, Recording, Reports, file_stem, write_atomically};

/// Write the viewer's page for a scenario, a trace or a finding, or a picture of it
#[derive(Args)]
#[command(after_help = "\
Examples:
  jostle view scenario.json
  jostle view reports/findings/arena-stuck-1a2b3c4d.json --output stuck.svg")]
pub(super) struct View {
    /// A scenario, a trace or a finding
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// The file to write; one that ends in .svg is a picture [default: FILE's name with .html, in this folder]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    limits: LimitsOption,
}

/// Whether one of its first lines is meant as a world line.
fn is_trace(path: &Path) -> bool {
    let Ok(mut reader) = std::fs::File::open(path).map(std::io::BufReader::new) else { return path == Path::new("-") };
    let mut bytes = Vec::new();
    let mut is_world = |reader: &mut dyn BufRead| {
        line::read(&mut { reader }, &mut bytes).is_ok()
            && matches!(Line::parse(&bytes), Ok(Line::World(_) | Line::Frame(_)) | Err(_))
    };
    (0..1000).any(|_| is_world(&mut reader))
}

impl View {
    pub fn run(self, catalog: &Catalog) -> Result<Grade> {
        let output = self.output.clone().unwrap_or_else(|| format!("{}.html", file_stem(&self.path)).into());
        ensure!(!same_file(&output, &self.path), "{} would be overwritten; give another --output", output.display());
        let page = match Finding::read(&self.path) {
            _ if is_trace(&self.path) => {
                let recorder =
                    TraceRecorder::of_trace(Trace::open(&self.path)?, &self.limits.read()?.unwrap_or_default(), None)?;
                ViewerPage::of_run(&self.path, recorder, None)
            }
            Ok(finding) => self.finding(catalog, &finding)?,
            Err(_) => self.scenario(catalog)?,
        };
        let is_picture = output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
        write_atomically(&output, if is_picture { page.picture()? } else { page.html(false)? }.as_bytes())?;
        for violation in &page.violations {
            remark!("{}: {}", violation.invariant, violation.message);
        }
        say!("{}", output.display());
        Ok(Grade::failed_if(!page.violations.is_empty() && page.finding.is_none()))
    }

    /// An outside engine's finding is drawn from its stored trace, unless the engine is given.
    fn finding(&self, catalog: &Catalog, finding: &Finding) -> Result<ViewerPage> {
        let is_as_found = self.engine.exec.is_none() && self.engine.setup.is_default();
        let reports = Reports::holding(&self.path).filter(|_| is_as_found);
        let recording = match reports.filter(|reports| Recording::paths(reports, &finding.id)[0].exists()) {
            Some(reports) => Recording::load(&reports, &finding.id),
            None => Replays::new(catalog, &self.engine, CancelToken::default()).record(&self.path, finding)?,
        };
        ViewerPage::of_finding(&self.path, finding, recording)
    }

    fn scenario(&self, catalog: &Catalog) -> Result<ViewerPage> {
        let mut loaded = self.engine.load(catalog, &self.path, &self.limits)?;
        let (config, scenario) = (&loaded.config, &loaded.scenario);
        let (mut recorder, mut run) =
            (TraceRecorder::new(config.world().clone(), &config.overrides, None)?, CheckedRun::default());
        let request = Request::new(&scenario.events, scenario.ticks);
        run.play(&mut loaded.runner, config, request, |frame, _| {
            recorder.add_frame(frame);
            ControlFlow::Continue(())
        })?;
        recorder.violations = run.results.first_violations();
        let command = format!("jostle run {} --debug", quoted(&self.path.display().to_string()));
        Ok(ViewerPage::of_run(&self.path, recorder, Some(command)))
    }
}

fn same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
