//! Runs a search in a child process, and starts that again if an engine hangs or aborts in it.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Exit;
use super::options::catch_signals;
use crate::engine::{abandon, interrupt, is_interrupted};
use crate::store::{Record, Reports};

/// The exit status of a child that lost a thread to a hang.
pub(super) const HUNG: u8 = 75;

/// What a child is told.
#[derive(Args)]
pub(super) struct Supervision {
    #[arg(long, hide = true)]
    pub supervised_run: Option<String>,
    #[arg(long, hide = true)]
    pub restarted: bool,
}

impl Supervision {
    /// In a child, the id of its run. A byte on its standard input tells it to wind up. If the input
    /// ends with none, the parent was killed, and the child goes the same way once its engines have.
    pub fn enter(&self) -> Option<String> {
        let id = self.supervised_run.clone()?;
        catch_signals();
        thread::spawn(|| {
            if io::stdin().read_exact(&mut [0]).is_err() {
                abandon();
                thread::sleep(Duration::from_millis(100));
                std::process::exit(Exit::Trouble as i32);
            }
            interrupt();
        });
        Some(id)
    }
}

/// Runs this same command line as a child, for run `id`.
pub(super) fn supervise(reports: &Reports, id: &str) -> Result<Exit> {
    catch_signals();
    let mut blamed = Vec::new();
    loop {
        let mut command = Command::new(env::current_exe()?);
        command.arg(format!("--supervised-run={id}")).args((!blamed.is_empty()).then_some("--restarted"));
        let mut child =
            command.args(env::args_os().skip(1)).stdin(Stdio::piped()).spawn().context("cannot start the search")?;
        let input = child.stdin.take();
        thread::spawn(move || {
            while !is_interrupted() {
                thread::sleep(Duration::from_millis(20));
            }
            input.map(|mut input| input.write_all(b"\n"))
        });
        let status = child.wait()?;
        let record = Record::read(Record::path(reports, id)).ok();
        let suspect = record
            .iter()
            .flat_map(|record| &record.worlds)
            .find(|world| world.in_process)
            .map(|world| world.engine.label());
        // An engine may call `exit` with any status, so only the record tells that apart from an end.
        match (status.code(), suspect.filter(|suspect| !blamed.contains(suspect))) {
            (_, Some(suspect)) if !is_interrupted() => {
                let how = if status.code() == Some(HUNG.into()) { "it hung".into() } else { status.to_string() };
                remark!("{suspect} took the search down ({how}); it goes on with that engine in processes of its own");
                blamed.push(suspect);
            }
            (Some(0), None) => return Ok(Exit::Clean),
            (Some(1), None) => return Ok(Exit::Violation),
            (code, _) => {
                ensure!(code == Some(2), "the search ended unexpectedly ({status})");
                return Ok(Exit::Trouble);
            }
        }
    }
}
