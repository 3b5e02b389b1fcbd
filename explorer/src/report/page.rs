//! One thing to look at: a finding, a scenario or a trace.

use std::path::Path;

use anyhow::Result;
use minijinja::context;
use minijinja::value::{Serde, Value};
use serde::Serialize;

use super::command::Command;
use super::illustration::Illustration;
use super::templates::{render_value, script_json};
use super::viewer_trace::{TraceRecorder, ViewerTrace};
use crate::checks::{Invariant, Violation};
use crate::engine::Checks;
use crate::scenario::Scenario;
use crate::store::{Finding, Recording, RunResult, Status, file_stem, pretty};

pub(crate) struct ViewerPage {
    pub(super) title: String,
    /// A second is the other run of a failure across runs. A finding whose trace is gone has none.
    pub(super) traces: Vec<ViewerTrace>,
    pub(super) failures: Vec<Illustration>,
    /// What it says in place of them.
    pub(super) note: String,
    pub(super) explanation: Option<String>,
    status: Option<Status>,
    scenario: Option<Scenario>,
    /// It plays the same run again.
    command: Option<Command>,
    /// Jostle knows the function that plays one tick.
    can_debug: bool,
}

#[derive(Serialize)]
struct ViewerData<'a> {
    traces: &'a [ViewerTrace],
    failures: &'a [Illustration],
}

/// How `finding` failed in its latest run, which had this `result`. Otherwise a note that says that it did not.
pub(super) fn current_failure(finding: &Finding, result: Option<&RunResult>) -> Result<Violation, String> {
    let stored = &finding.violation;
    match result.map(|result| result.violation.clone()) {
        Some(Some(violation)) => Ok(violation),
        _ if finding.status == Status::Fixed => Err(format!("It is fixed. Before that: {}", stored.message)),
        Some(None) => Err(format!("This run does not show it. When it was seen: {}", stored.message)),
        None => Ok(stored.clone()),
    }
}

impl ViewerPage {
    /// `recording` was made under `limits`.
    pub fn of_finding(finding: &Finding, limits: &Checks, recording: Recording, command: Command) -> Result<Self> {
        let failure = current_failure(finding, recording.result.as_ref());
        let scenario = recording.result.as_ref().map_or(&finding.scenario, |result| &result.scenario).clone();
        let (subject, mut recorders) = (failure.as_ref().unwrap_or(&finding.violation), Vec::new());
        for trace in recording.traces()?.into_iter().flatten() {
            let mut recorder = TraceRecorder::new(trace.world.clone(), limits, Some(subject))?;
            recorder.is_mirrored = !recorders.is_empty() && subject.is(Invariant::Mirror);
            recorders.push(recorder.with_frames_of(trace)?);
        }
        Ok(Self {
            title: format!("{} in {}", finding.violation.invariant, finding.engine.title()),
            note: failure.as_ref().err().cloned().unwrap_or_default(),
            explanation: finding.explanation.as_ref().filter(|_| failure.is_ok()).map(ToString::to_string),
            status: Some(finding.status),
            command: Some(command),
            can_debug: finding.engine.built_in,
            ..Self::new(recorders, Vec::from_iter(failure.ok()), Some(scenario))
        })
    }

    pub fn of_trace(path: &Path, recorder: TraceRecorder) -> Self {
        let violations = recorder.violations.clone();
        Self { title: file_stem(path), ..Self::new(vec![recorder], violations, None) }
    }

    /// `can_debug` says that the command needs no `--break`.
    pub fn of_scenario(
        (path, scenario): (&Path, Scenario),
        (recorders, violations): (Vec<TraceRecorder>, Vec<Violation>),
        command: Command,
        can_debug: bool,
    ) -> Self {
        let page = Self::new(recorders, violations, Some(scenario));
        Self { title: file_stem(path), command: Some(command), can_debug, ..page }
    }

    fn new(recorders: Vec<TraceRecorder>, violations: Vec<Violation>, scenario: Option<Scenario>) -> Self {
        let traces: Vec<_> = recorders.into_iter().enumerate().map(|(run, own)| own.finish(run == 0)).collect();
        let events = scenario.as_ref().map_or(&[][..], |scenario| &scenario.events);
        Self {
            title: String::new(),
            failures: violations.into_iter().map(|violation| Illustration::new(violation, &traces, events)).collect(),
            traces,
            note: "No invariant broke.".into(),
            explanation: None,
            status: None,
            scenario,
            command: None,
            can_debug: false,
        }
    }

    pub fn violations(&self) -> impl Iterator<Item = &Violation> {
        self.failures.iter().map(|failure| &failure.violation)
    }

    /// The viewer, with all that it needs inside it. In a reports folder it links to its neighbours.
    pub fn html(&self, is_in_reports: bool) -> Result<String> {
        let content = context! {
            title => self.title.as_str(),
            has_trace => self.traces.first().is_some_and(|trace| !trace.frames.is_empty()),
            data => script_json(&ViewerData { traces: &self.traces, failures: &self.failures })?,
            failures => Value::from(Serde(self.failures.iter().map(|own| (&own.violation, &own.rule)).collect::<Vec<_>>())),
            note => self.note.as_str(),
            command => Value::from(Serde(&self.command)),
            can_debug => self.can_debug,
            status => self.status.map(Status::name),
            explanation => self.explanation.as_deref(),
            scenario => self.scenario.as_ref().map(pretty),
            is_in_reports,
        };
        render_value("viewer.html", content)
    }
}
