//! A child process that is killed, with all that it started, when it falls silent, is dropped, or loses this process.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use process_wrap::std::{ChildWrapper, CommandWrap};

use super::cancel::CancelToken;
use super::line;

const POLL: Duration = Duration::from_millis(25);
const TAIL_LINES: usize = 8;
const MAX_KEPT_CHARS: usize = 300;

/// Takes each line that an engine prints outside the protocol.
pub(crate) type Log = Arc<dyn Fn(&str) + Send + Sync>;

pub(crate) struct Child {
    shared: Arc<Shared>,
    monitor: Option<JoinHandle<ExitReport>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    deadline: Option<Instant>,
    stderr_tail: VecDeque<String>,
}

/// How a child ended.
#[derive(Default)]
pub(crate) struct ExitReport {
    /// `None` if it had to be killed.
    pub status: Option<ExitStatus>,
    /// The last lines of its standard error.
    pub stderr_tail: Vec<String>,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Child {
    /// Its standard error goes to `log`. It is killed once `cancel` is aborted.
    pub fn start(mut command: Command, log: Log, cancel: CancelToken) -> Result<(Self, ChildStdin, ChildStdout)> {
        let program = command.get_program().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        {
            use process_wrap::std::{CreationFlags, JobObject, KillOnDrop};
            // Ctrl-C does not reach a group of its own. The job ends when its handle closes, however this process ends.
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            command.wrap(CreationFlags(CREATE_NEW_PROCESS_GROUP)).wrap(KillOnDrop).wrap(JobObject);
        }
        let mut process = command.spawn().with_context(|| format!("cannot start `{program}`"))?;
        let pipes = (process.stdin().take(), process.stdout().take(), process.stderr().take());
        let (input, (output, errors)) = pipes.0.zip(pipes.1.zip(pipes.2)).context("the child has no pipes")?;

        let shared = Arc::<Shared>::default();
        let (for_reader, for_monitor) = (shared.clone(), shared.clone());
        let reaper = start_reaper(process.id());
        let reader = thread::spawn(move || read_errors(errors, &for_reader, &log));
        let monitor = thread::spawn(move || monitor(process, reaper, &for_monitor, &reader, &cancel));
        Ok((Self { shared, monitor: Some(monitor) }, input, output))
    }

    /// Kills it after `timeout` unless this is called again. That ends any read or write.
    pub fn set_timeout(&self, timeout: Option<Duration>) {
        self.shared.lock().deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    }

    pub fn has_ended(&self) -> bool {
        self.monitor.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Gives it `timeout` to exit by itself.
    pub fn wait(&mut self, timeout: Duration) -> ExitReport {
        self.set_timeout(Some(timeout));
        self.shared.changed.notify_all();
        self.monitor.take().and_then(|monitor| monitor.join().ok()).unwrap_or_default()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.wait(Duration::ZERO);
    }
}

/// A process that kills the child's group when its input closes, as it does even if this process gets SIGKILL.
#[cfg(unix)]
fn start_reaper(group: u32) -> Option<std::process::Child> {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "trap '' HUP INT TERM; read -r _; kill -s KILL -- \"-$0\"", &group.to_string()]);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().ok()
}

#[cfg(not(unix))]
fn start_reaper(_: u32) -> Option<std::process::Child> {
    None
}

/// Gives each line of `output` to `take`, until it ends.
pub(super) fn read_lines(output: impl Read, mut take: impl FnMut(&str)) {
    let (mut output, mut bytes) = (BufReader::new(output), Vec::new());
    while line::read(&mut output, &mut bytes).unwrap_or(true) && !bytes.is_empty() {
        take(&String::from_utf8_lossy(bytes.trim_ascii_end()));
    }
}

fn read_errors(errors: impl Read, shared: &Shared, log: &Log) {
    read_lines(errors, |text| {
        log(text);
        let tail = &mut shared.lock().stderr_tail;
        tail.extend((!text.is_empty()).then(|| text.chars().take(MAX_KEPT_CHARS).collect()));
        tail.drain(..tail.len().saturating_sub(TAIL_LINES));
    });
    shared.changed.notify_all();
}

fn monitor(
    mut process: Box<dyn ChildWrapper>,
    reaper: Option<std::process::Child>,
    shared: &Shared,
    reader: &JoinHandle<()>,
    cancel: &CancelToken,
) -> ExitReport {
    let mut state = shared.lock();
    let status = loop {
        let status = process.try_wait().ok().flatten();
        if status.is_some() || cancel.is_aborted() || state.deadline.is_some_and(|deadline| deadline <= Instant::now())
        {
            break status;
        }
        let pause = if reader.is_finished() { POLL / 10 } else { POLL };
        state = shared.changed.wait_timeout(state, pause).unwrap_or_else(PoisonError::into_inner).0;
    };
    drop(state);
    // Each of these fails only when nothing is left to kill.
    let _ = process.start_kill();
    if let Some(mut reaper) = reaper {
        let _ = (reaper.kill(), reaper.wait());
    }
    let _ = process.wait();
    // A process that left the group may hold the pipe open for ever.
    let killed = Instant::now();
    while !reader.is_finished() && killed.elapsed() < 8 * POLL {
        thread::sleep(POLL / 50);
    }
    ExitReport { status, stderr_tail: shared.lock().stderr_tail.drain(..).collect() }
}
