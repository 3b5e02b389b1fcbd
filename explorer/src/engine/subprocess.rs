//! An engine in any language, run as a program that speaks the protocol.

use std::ops::ControlFlow;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::cancel::Interrupted;
use super::child::ExitReport;
use super::connection::{Connection, Launch};
use super::frame::Frame;
use super::line::{self, Line};
use super::live::{Advance, Crash, Ending, Engine, Start, Watcher};
use super::request_line::RequestLine;
use super::world::World;
use crate::scenario::leading_to;

/// An engine may play every tick before it shows any, so each adds this to the timeout, or more if it is slow.
const MIN_TICK_ALLOWANCE: Duration = Duration::from_millis(1);
/// A slow engine gets this many times the slowest pace that it has shown.
const PACE_FACTOR: u32 = 5;
/// The length of a run that is played only to learn the pace.
const PACING_TICKS: u32 = 16;
const MIN_TIMEOUT: Duration = Duration::from_millis(200);

pub(super) struct Subprocess {
    launch: Launch,
    world: Arc<World>,
    /// `None` after a crash or hang, until the next run.
    connection: Option<Connection>,
    line: Vec<u8>,
    /// The last that the process printed, if it has printed one.
    frame: Frame,
    has_frame: bool,
    live_tick: Option<u32>,
    slowest_tick: Duration,
    longest_answer: Duration,
    has_hung: bool,
}

impl Subprocess {
    pub fn start(launch: Launch) -> Result<Self> {
        let (connection, world) = Connection::open(&launch)?;
        Ok(Self {
            launch,
            world: Arc::new(world),
            connection: Some(connection),
            line: Vec::new(),
            frame: Frame::default(),
            has_frame: false,
            live_tick: None,
            slowest_tick: Duration::ZERO,
            longest_answer: Duration::ZERO,
            has_hung: false,
        })
    }

    /// Once it has hung, it is judged by its own pace alone, so that each further hang costs little.
    fn timeout(&self, advance: Advance) -> Duration {
        let ticks = advance.ticks.saturating_sub(advance.start_tick);
        let at_its_pace = self.slowest_tick.saturating_mul(PACE_FACTOR).saturating_mul(ticks);
        let full = self.launch.timeout.saturating_add(at_its_pace.max(MIN_TICK_ALLOWANCE * ticks));
        if self.has_hung { (10 * self.longest_answer).max(at_its_pace).max(MIN_TIMEOUT).min(full) } else { full }
    }

    /// `None` if the program fell silent or went away.
    fn exchange(&mut self, connection: &mut Connection, advance: Advance, watch: Watcher) -> Result<Option<Ending>> {
        let (request, timeout) = (RequestLine::new(&self.world, advance), self.timeout(advance));
        self.line.clear();
        line::write(&mut self.line, &request)?;
        connection.restart_timer(timeout);
        if !connection.send(&self.line) {
            return Ok(None);
        }
        let (mut next_tick, mut is_watched) = (request.from, true);
        let (mut hidden_tick, mut waited) = (None, Duration::ZERO);
        while connection.read_line(&mut self.line)? {
            let place = || format!("where frame {next_tick} was due");
            match Line::parse(&self.line).with_context(place)? {
                Line::Frame(frame) => (self.frame, self.has_frame) = (frame, true),
                Line::Delta(mut delta) if request.deltas => {
                    ensure!(self.has_frame, "the first frame that a process prints must be whole, not a delta");
                    delta.apply(&mut self.frame).with_context(place)?;
                }
                Line::Delta(_) => bail!("a delta frame came {}, and the request did not ask for `deltas`", place()),
                Line::Log(_) if self.line.trim_ascii().is_empty() => continue,
                Line::Log(tick) => {
                    (self.launch.log)(&String::from_utf8_lossy(self.line.trim_ascii_end()));
                    hidden_tick = tick.filter(|&tick| tick == next_tick).or(hidden_tick);
                    continue;
                }
                Line::End => {
                    ensure!(hidden_tick != Some(next_tick), line::hidden_frame(next_tick));
                    self.note_pace(advance, waited + connection.waited());
                    self.live_tick = (next_tick > advance.ticks).then_some(advance.ticks);
                    let ending = if self.live_tick.is_some() { Ending::Finished } else { Ending::Over };
                    return Ok(Some(ending.seen_by(is_watched)));
                }
                Line::Error(text) => return Ok(Some(Ending::Crash(Crash { how: "reported an error", text }))),
                Line::World(_) => bail!("a second world line came {}", place()),
            }
            waited += connection.waited();
            connection.restart_timer(timeout);
            let tick = self.frame.tick;
            // An engine that ignores `from` is only slower.
            if tick < request.from && next_tick == request.from && advance.start == Start::Reset {
                continue;
            }
            ensure!(tick == next_tick || hidden_tick != Some(next_tick), line::hidden_frame(next_tick));
            ensure!(tick == next_tick, "frame {tick} came {}", place());
            ensure!(tick <= advance.ticks, "frame {tick} came after the last, {}", advance.ticks);
            if is_watched && tick >= advance.from {
                self.frame.set_events(leading_to(advance.events, tick));
                is_watched = watch(&self.frame).is_continue();
            }
            next_tick += 1;
        }
        Ok(None)
    }

    fn note_pace(&mut self, advance: Advance, waited: Duration) {
        // In a shorter run, what a request costs in itself would pass for the pace.
        let ticks = advance.ticks.saturating_sub(advance.start_tick).max(PACING_TICKS);
        self.slowest_tick = self.slowest_tick.max(waited / ticks);
        self.longest_answer = self.longest_answer.max(waited);
    }

    fn attempt(&mut self, advance: Advance, watch: Watcher) -> Result<Ending> {
        self.has_frame &= self.connection.is_some();
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(&self.launch)?.0,
        };
        self.live_tick = None;
        Ok(match self.exchange(&mut connection, advance, watch) {
            Ok(Some(ending)) => {
                self.connection = Some(connection);
                ending
            }
            _ if self.launch.cancel.is_aborted() => bail!(Interrupted),
            Err(error) => Ending::Crash(Crash { how: "broke the protocol", text: format!("{error:#}") }),
            Ok(None) => match connection.close() {
                (ExitReport { status: Some(status), stderr_tail }, _) => {
                    let tail = stderr_tail.last().map_or(String::new(), |line| format!(", after printing: {line}"));
                    let crash = Crash { how: "exited", text: format!("{status}{tail}") };
                    if was_told_to_stop(status) { Ending::Lost(crash) } else { Ending::Crash(crash) }
                }
                (_, waited) => Ending::Hang(waited),
            },
        })
    }

    /// Whether a short run of the same events shows that the engine is slow, and needed longer than it was given.
    fn is_only_slow(&mut self, advance: Advance, waited: Duration) -> Result<bool> {
        if self.has_hung || advance.start != Start::Reset || advance.ticks <= PACING_TICKS {
            return Ok(false);
        }
        let short = Advance::new(
            &advance.events[..advance.events.partition_point(|event| event.tick < PACING_TICKS)],
            PACING_TICKS,
        );
        self.attempt(short, &mut |_| ControlFlow::Continue(()))?;
        self.live_tick = None;
        Ok(self.timeout(advance) > 2 * waited)
    }
}

impl Engine for Subprocess {
    fn world(&self) -> &Arc<World> {
        &self.world
    }

    fn advance(&mut self, advance: Advance, watch: Watcher) -> Result<Ending> {
        Ok(match self.attempt(advance, watch)? {
            Ending::Hang(waited) if self.is_only_slow(advance, waited)? => {
                Ending::Lost(Crash { how: "was too slow", text: format!("no frame came in {waited:.1?}") })
            }
            ending => {
                self.has_hung |= matches!(ending, Ending::Hang(_));
                ending
            }
        })
    }

    fn live_tick(&self) -> Option<u32> {
        self.live_tick
    }
}

/// Whether it ended by a signal that comes from outside: SIGHUP, SIGINT, SIGKILL or SIGTERM, or on Windows Ctrl-Break.
/// A shell that wraps the
/// engine reports one as 128 plus its number.
fn was_told_to_stop(status: ExitStatus) -> bool {
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    let signal = None;
    const CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();
    status.code() == Some(CONTROL_C_EXIT)
        || matches!(signal.or(status.code().map(|code| code.wrapping_sub(128))), Some(1 | 2 | 9 | 15))
}
