//! A child process that is killed, with all that it started, when it falls silent or is dropped.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use process_wrap::std::{ChildWrapper, CommandWrap};

use super::{is_cut_off, line};

const POLL: Duration = Duration::from_millis(25);
const LAST_LINES: usize = 8;
const MAX_KEPT_CHARS: usize = 300;

/// Takes each line of an engine's own chatter.
pub(crate) type Log = Arc<dyn Fn(&str) + Send + Sync>;

pub(crate) struct Child {
    pub input: ChildStdin,
    pub output: BufReader<ChildStdout>,
    shared: Arc<(Mutex<Watch>, Condvar)>,
    monitor: Option<JoinHandle<ExitReport>>,
}

#[derive(Default)]
struct Watch {
    deadline: Option<Instant>,
    stderr_tail: VecDeque<String>,
}

/// How a child ended.
#[derive(Default)]
pub(crate) struct ExitReport {
    /// `None` if it had to be killed.
    pub status: Option<std::process::ExitStatus>,
    /// The last lines of its standard error.
    pub stderr_tail: Vec<String>,
}

fn lock(shared: &(Mutex<Watch>, Condvar)) -> MutexGuard<'_, Watch> {
    shared.0.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Child {
    pub fn start(mut command: Command, log: Log) -> Result<Self> {
        let program = command.get_program().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut process = command.spawn().with_context(|| format!("cannot start `{program}`"))?;
        let pipes = (process.stdin().take(), process.stdout().take(), process.stderr().take());
        let (input, (output, errors)) = pipes.0.zip(pipes.1.zip(pipes.2)).context("the child has no pipes")?;
        let shared = Arc::<(Mutex<Watch>, Condvar)>::default();
        let (for_listener, for_monitor) = (shared.clone(), shared.clone());
        let listener = thread::spawn(move || listen(errors, &for_listener, &log));
        let monitor = Some(thread::spawn(move || guard(process, &for_monitor, &listener)));
        Ok(Self { input, output: BufReader::with_capacity(1 << 16, output), shared, monitor })
    }

    /// Kills it after `timeout` unless this is called again, which ends any read or write.
    pub fn allow(&self, timeout: Option<Duration>) {
        lock(&self.shared).deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    }

    /// Gives it `timeout` to exit by itself.
    pub fn wait(&mut self, timeout: Duration) -> ExitReport {
        self.allow(Some(timeout));
        self.shared.1.notify_all();
        self.monitor.take().and_then(|monitor| monitor.join().ok()).unwrap_or_default()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.wait(Duration::ZERO);
    }
}

fn listen(errors: impl Read, shared: &(Mutex<Watch>, Condvar), log: &Log) {
    let (mut errors, mut bytes) = (BufReader::new(errors), Vec::new());
    while line::read(&mut errors, &mut bytes).unwrap_or(true) && !bytes.is_empty() {
        let text = String::from_utf8_lossy(bytes.trim_ascii_end());
        log(&text);
        let stderr_tail = &mut lock(shared).stderr_tail;
        stderr_tail.extend((!text.is_empty()).then(|| text.chars().take(MAX_KEPT_CHARS).collect()));
        stderr_tail.drain(..stderr_tail.len().saturating_sub(LAST_LINES));
    }
    shared.1.notify_all();
}

fn guard(
    mut process: Box<dyn ChildWrapper>,
    shared: &(Mutex<Watch>, Condvar),
    listener: &JoinHandle<()>,
) -> ExitReport {
    let mut watch = lock(shared);
    let status = loop {
        let status = process.try_wait().ok().flatten();
        if status.is_some() || is_cut_off() || watch.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            break status;
        }
        let pause = if listener.is_finished() { POLL / 10 } else { POLL };
        watch = shared.1.wait_timeout(watch, pause).unwrap_or_else(PoisonError::into_inner).0;
    };
    drop(watch);
    // Either fails only when nothing is left to kill.
    let _ = (process.start_kill(), process.wait());
    // A process that left the group may hold the pipe open for ever.
    let killed = Instant::now();
    while !listener.is_finished() && killed.elapsed() < 8 * POLL {
        thread::sleep(POLL / 50);
    }
    ExitReport { status, stderr_tail: lock(shared).stderr_tail.drain(..).collect() }
}
