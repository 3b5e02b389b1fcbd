//! Runs a search in a child process, and starts that again if an engine hangs or aborts in it.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use clap::Args;

use super::signals::cancel_on_signals;
use super::verdict::{show, with_step_summary};
use crate::drive::Run;
use crate::engine::CancelToken;
use crate::report::Grade;
use crate::store::{Record, Reports};

/// The exit status of a child that lost a thread to a hang.
pub(super) const HUNG: u8 = 75;
const POLL: Duration = Duration::from_millis(10);

/// What a child is told.
#[derive(Args)]
pub(super) struct Supervision {
    #[arg(long, hide = true)]
    pub supervised_run: Option<String>,
    #[arg(long, hide = true)]
    pub restarted: bool,
}

impl Supervision {
    /// In a child, its run. A byte on its standard input cancels that. If the input ends with none, the parent was
    /// killed, and the child goes the same way.
    pub fn join(&self, reports: &Reports) -> Result<Option<Run>> {
        let Some(id) = &self.supervised_run else { return Ok(None) };
        let cancel = cancel_on_signals();
        let mut run = Run::join(reports.clone(), Record::read(&Record::path(reports, id))?, cancel.clone());
        run.is_supervised = true;
        thread::spawn(move || match io::stdin().read_exact(&mut [0]) {
            Ok(()) => cancel.cancel(),
            Err(_) => std::process::exit(Grade::Incomplete as i32),
        });
        Ok(Some(run))
    }
}

/// Runs this same command line as a child, for `run`.
pub(super) fn supervise(mut run: Run, is_json: bool) -> Result<Grade> {
    let mut blamed = Vec::new();
    let error = loop {
        let status = match run_child(&run.record.id, !blamed.is_empty(), &run.cancel) {
            Ok(status) => status,
            Err(error) => break error,
        };
        run.record = Record::read(&Record::path(&run.reports, &run.record.id)).unwrap_or(run.record);
        let suspect = run.record.worlds.iter().find(|world| world.in_process).map(|world| world.engine.label());
        // An engine may call `exit` with any status, so only the record tells that apart from an end.
        match (status.code(), suspect.filter(|suspect| !blamed.contains(suspect))) {
            (Some(0), _) if run.record.complete => return Ok(Grade::Passed),
            (Some(1), _) if run.record.complete => return Ok(Grade::Failed),
            (Some(2), _) if run.record.complete => return Ok(Grade::Incomplete),
            (code, Some(suspect)) if !run.cancel.is_cancelled() => {
                let how = if code == Some(HUNG.into()) { "it hung".into() } else { status.to_string() };
                remark!("{suspect} took the search down ({how}); it goes on with that engine in processes of its own");
                blamed.push(suspect);
            }
            _ => break anyhow!("the search ended unexpectedly ({status})"),
        }
    };
    let reports = run.reports.clone();
    let run = Run::join(reports.clone(), run.record.clone(), run.cancel.clone());
    Ok(show(&with_step_summary(&reports, run.finish(Err(error))?)?, Some(&reports), is_json))
}

fn run_child(id: &str, is_restart: bool, cancel: &CancelToken) -> Result<ExitStatus> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(format!("--supervised-run={id}")).args(is_restart.then_some("--restarted"));
    let mut child =
        command.args(env::args_os().skip(1)).stdin(Stdio::piped()).spawn().context("cannot start the search")?;
    let (input, cancel) = (child.stdin.take(), cancel.clone());
    thread::spawn(move || {
        while !cancel.is_cancelled() {
            thread::sleep(POLL);
        }
        input.map(|mut input| input.write_all(b"\n"))
    });
    Ok(child.wait()?)
}
