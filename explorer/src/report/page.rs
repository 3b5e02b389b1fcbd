//! One thing to look at: a finding, a scenario or a trace.

use std::path::Path;

use anyhow::Result;
use minijinja::context;
use minijinja::value::{Serde, Value};
use serde::Serialize;

use super::templates::{render_value, script_json};
use super::viewer_trace::{TraceRecorder, ViewerTrace};
use super::words::replay_command;
use crate::checks::{Invariant, Violation};
use crate::store::{Finding, Recording, file_stem, pretty};

pub(crate) struct ViewerPage {
    pub(super) title: String,
    /// A second is the other run of a failure across runs. A finding whose trace is gone has none.
    pub(super) traces: Vec<ViewerTrace>,
    pub violations: Vec<Violation>,
    pub finding: Option<Finding>,
    /// Each with what it is for.
    commands: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
struct ViewerData<'a> {
    traces: &'a [ViewerTrace],
    /// Each with the ids of its bodies as text.
    violations: Vec<(&'a Violation, Vec<String>)>,
}

impl ViewerPage {
    pub fn of_finding(path: &Path, finding: &Finding, recording: Recording) -> Result<Self> {
        let subject = Some(&finding.violation.invariant);
        let recorders = recording
            .traces()?
            .into_iter()
            .flatten()
            .map(|trace| TraceRecorder::of_trace(trace, &finding.limits, subject));
        let mut traces: Vec<_> = recorders.map(|recorder| Ok(recorder?.finish())).collect::<Result<_>>()?;
        if let Some(second) = traces.get_mut(1).filter(|_| finding.violation.is(Invariant::Mirror)) {
            second.mirror();
        }
        let (replay, step) =
            (replay_command(path, finding, None), if finding.engine.built_in { "" } else { " --break YOUR_STEP" });
        Ok(Self {
            title: format!("{} in {}", finding.violation.invariant, finding.engine.label()),
            traces,
            violations: vec![finding.violation.clone()],
            finding: Some(finding.clone()),
            commands: vec![
                ("Replay it", replay.clone()),
                ("Stop in the debugger, just before the failing step", format!("{replay} --debug{step}")),
            ],
        })
    }

    pub fn of_run(path: &Path, recorder: TraceRecorder, debug_command: Option<String>) -> Self {
        let commands = debug_command
            .into_iter()
            .map(|command| ("Stop in the debugger, just before the last step", command))
            .collect();
        Self {
            title: file_stem(path),
            violations: recorder.violations.clone(),
            traces: vec![recorder.finish()],
            finding: None,
            commands,
        }
    }

    /// The viewer, with all that it needs inside it. In a reports folder it links to its neighbours.
    pub fn html(&self, is_in_reports: bool) -> Result<String> {
        let ids = |violation: &Violation| violation.bodies.iter().map(i64::to_string).collect();
        let data = ViewerData {
            traces: &self.traces,
            violations: self.violations.iter().map(|violation| (violation, ids(violation))).collect(),
        };
        let finding = self.finding.as_ref();
        let content = context! {
            title => self.title.as_str(),
            has_trace => self.traces.first().is_some_and(|trace| !trace.frames.is_empty()),
            data => script_json(&data)?,
            violations => Value::from(Serde(&self.violations)),
            commands => Value::from(Serde(&self.commands)),
            status => finding.map(|finding| finding.status.name()),
            explanation => finding.and_then(|finding| finding.explanation.as_ref()).map(ToString::to_string),
            scenario => finding.map(|finding| pretty(&finding.scenario)),
            is_in_reports,
        };
        render_value("viewer.html", content)
    }
}
