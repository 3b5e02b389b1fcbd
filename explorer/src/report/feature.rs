//! One thing to look at: a finding, a scenario or a trace.

use std::path::Path;

use anyhow::Result;
use minijinja::context;
use minijinja::value::{Serde, Value};
use serde::Serialize;

use super::film::{Camera, Film};
use super::replay_command;
use super::templates::{render_value, script_json};
use crate::checks::{Invariant, Violation};
use crate::store::{Finding, Recording, file_stem, pretty};

pub(crate) struct Feature {
    pub(super) title: String,
    /// A second is the other run of a failure across runs. A finding whose trace is gone has none.
    pub(super) films: Vec<Film>,
    pub violations: Vec<Violation>,
    pub finding: Option<Finding>,
    /// Each with what it is for.
    commands: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
struct Reel<'a> {
    films: &'a [Film],
    /// Each with the ids of its bodies as text.
    violations: Vec<(&'a Violation, Vec<String>)>,
}

impl Feature {
    pub fn of_finding(path: &Path, finding: &Finding, recording: Recording) -> Result<Self> {
        let subject = Some(&finding.violation.invariant);
        let cameras =
            recording.traces()?.into_iter().flatten().map(|trace| Camera::of_trace(trace, &finding.limits, subject));
        let mut films: Vec<_> = cameras.map(|camera| Ok(camera?.film)).collect::<Result<_>>()?;
        films.iter_mut().skip(1).filter(|_| finding.violation.is(Invariant::Mirror)).for_each(Film::mirror);
        let (replay, step) =
            (replay_command(path, finding, None), if finding.engine.built_in { "" } else { " --break YOUR_STEP" });
        Ok(Self {
            title: format!("{} in {}", finding.violation.invariant, finding.engine.label()),
            films,
            violations: vec![finding.violation.clone()],
            finding: Some(finding.clone()),
            commands: vec![
                ("Replay it", replay.clone()),
                ("Stop in the debugger, just before the failing step", format!("{replay} --debug{step}")),
            ],
        })
    }

    pub fn of_run(path: &Path, camera: Camera, debug_command: Option<String>) -> Self {
        let commands = debug_command
            .into_iter()
            .map(|command| ("Stop in the debugger, just before the last step", command))
            .collect();
        Self {
            title: file_stem(path),
            films: vec![camera.film],
            violations: camera.violations,
            finding: None,
            commands,
        }
    }

    /// The viewer, with all that it needs inside it. In a reports folder it links to its neighbours.
    pub fn page(&self, is_in_reports: bool) -> Result<String> {
        let ids = |violation: &Violation| violation.bodies.iter().map(i64::to_string).collect();
        let reel = Reel {
            films: &self.films,
            violations: self.violations.iter().map(|violation| (violation, ids(violation))).collect(),
        };
        let finding = self.finding.as_ref();
        let content = context! {
            title => self.title.as_str(),
            has_film => self.films.first().is_some_and(|film| !film.shots.is_empty()),
            reel => script_json(&reel)?,
            violations => Value::from(Serde(&self.violations)),
            commands => Value::from(Serde(&self.commands)),
            status => finding.map(|finding| finding.status.name()),
            scenario => finding.map(|finding| pretty(&finding.scenario)),
            is_in_reports,
        };
        render_value("viewer.html", content)
    }
}
