//! An engine in any language, run as a program that speaks the protocol.

use std::io::Write;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::child::ExitReport;
use super::line::{self, Line};
use super::{Child, Crash, Ending, Engine, Interrupted, Log, Request, Watcher, World, is_cut_off};
use crate::scenario::leading_to;

/// Starting may include loading assets, or `cargo run` building the engine.
const STARTING: Duration = Duration::from_secs(60);

const MIN_TIMEOUT: Duration = Duration::from_millis(200);
const EXITING: Duration = Duration::from_millis(500);

pub(super) struct Subprocess {
    words: Arc<[String]>,
    log: Log,
    timeout: Duration,
    world: Arc<World>,
    /// `None` after a crash or hang, until the next run.
    child: Option<Child>,
    line: Vec<u8>,
    longest_answer: Duration,
    has_hung: bool,
}

impl Subprocess {
    pub fn start(words: Arc<[String]>, log: Log, timeout: Duration) -> Result<Self> {
        let (child, world) = greet(&words, &log, STARTING.max(timeout))?;
        let (world, child) = (Arc::new(world), Some(child));
        Ok(Self {
            words,
            log,
            timeout,
            world,
            child,
            line: Vec::new(),
            longest_answer: Duration::ZERO,
            has_hung: false,
        })
    }

    /// Once it has hung, it is judged by its own pace, so that each further hang costs little.
    fn timeout(&self, request: Request) -> Duration {
        let full = request.timeout(self.timeout);
        if self.has_hung { (10 * self.longest_answer).max(MIN_TIMEOUT).min(full) } else { full }
    }

    /// `None` if the program fell silent or went away.
    fn converse(&mut self, child: &mut Child, request: Request, watch: Watcher) -> Result<Option<Ending>> {
        let timeout = self.timeout(request);
        self.line.clear();
        line::write(&mut self.line, &request)?;
        child.allow(Some(timeout));
        if child.input.write_all(&self.line).is_err() {
            return Ok(None);
        }
        let (mut next_tick, mut is_watched) = (request.from, true);
        while line::read(&mut child.output, &mut self.line)? && self.line.ends_with(b"\n") {
            match Line::parse(&self.line).with_context(|| format!("where frame {next_tick} was due"))? {
                // An engine that ignores `from` is only slower.
                Line::Frame(frame) if frame.tick < request.from && next_tick == request.from => {}
                Line::Frame(mut frame) => {
                    ensure!(frame.tick == next_tick, "frame {} came where frame {next_tick} was due", frame.tick);
                    ensure!(next_tick <= request.ticks, "frame {next_tick} came after the last, {}", request.ticks);
                    if is_watched {
                        child.allow(None);
                        frame.set_events(leading_to(request.events, frame.tick));
                        is_watched = watch(&frame).is_continue();
                    }
                    child.allow(Some(timeout));
                    next_tick += 1;
                }
                Line::End if is_watched && next_tick <= request.ticks => return Ok(Some(Ending::Over)),
                Line::End => return Ok(Some(Ending::Finished)),
                Line::Error(text) => return Ok(Some(Ending::Crash(Crash { how: "reported an error", text }))),
                Line::World(_) => bail!("a second world line came where frame {next_tick} was due"),
                Line::Log => (self.log)(&String::from_utf8_lossy(self.line.trim_ascii_end())),
            }
        }
        Ok(None)
    }
}

impl Engine for Subprocess {
    fn world(&self) -> &Arc<World> {
        &self.world
    }

    fn play(&mut self, request: Request, watch: Watcher) -> Result<Ending> {
        let mut child = match self.child.take() {
            Some(child) => child,
            None => greet(&self.words, &self.log, STARTING.max(self.timeout))?.0,
        };
        let asked = Instant::now();
        let mut has_seen_enough = false;
        let answer = self.converse(&mut child, request, &mut |frame| {
            let flow = watch(frame);
            has_seen_enough = flow.is_break();
            flow
        });
        let ending = match answer {
            Ok(Some(ending)) => {
                child.allow(None);
                (self.child, self.longest_answer) = (Some(child), self.longest_answer.max(asked.elapsed()));
                ending
            }
            _ if is_cut_off() => bail!(Interrupted),
            Err(error) => Ending::Crash(Crash { how: "broke the protocol", text: format!("{error:#}") }),
            Ok(None) => match child.wait(EXITING) {
                ExitReport { status: Some(status), stderr_tail } => {
                    let stderr_tail =
                        stderr_tail.last().map_or(String::new(), |words| format!(", after printing: {words}"));
                    Ending::Crash(Crash { how: "exited", text: format!("{status}{stderr_tail}") })
                }
                ExitReport { status: None, .. } => {
                    self.has_hung = true;
                    Ending::Hang(self.timeout.as_secs_f64())
                }
            },
        };
        // An engine in this process would have stopped there, and never met what came after.
        Ok(if has_seen_enough { Ending::Finished } else { ending })
    }
}

/// Starts the program and reads its world line.
fn greet(words: &[String], log: &Log, timeout: Duration) -> Result<(Child, World)> {
    let (program, arguments) = words.split_first().context("the engine's command is empty")?;
    let mut command = Command::new(program);
    command.args(arguments);
    let (mut child, mut bytes) = (Child::start(command, log.clone())?, Vec::new());
    child.allow(Some(timeout));
    while line::read(&mut child.output, &mut bytes)? {
        match Line::parse(&bytes).with_context(|| format!("the world line of `{program}`"))? {
            Line::World(world) => {
                child.allow(None);
                return Ok((child, *world));
            }
            Line::Log => log(&String::from_utf8_lossy(bytes.trim_ascii_end())),
            Line::Error(text) => bail!("`{program}` reported an error as it started: {text}"),
            Line::Frame(_) | Line::End => bail!("`{program}` must print {{\"world\": …}} before any frame"),
        }
    }
    let ExitReport { status, stderr_tail } = child.wait(EXITING);
    ensure!(!is_cut_off(), Interrupted);
    let stderr_tail: String = stderr_tail.iter().map(|words| format!("\n  {words}")).collect();
    match status {
        Some(status) => bail!("`{program}` ended ({status}) before it printed a world line{stderr_tail}"),
        None => bail!("`{program}` printed no world line in {timeout:?}; is its output flushed?{stderr_tail}"),
    }
}
