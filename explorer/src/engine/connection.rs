//! The lines to and from an engine's process: over its standard input and output, or over a loopback port.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use super::cancel::{CancelToken, Interrupted};
use super::child::{Child, ExitReport, Log, read_lines};
use super::line::{self, Line};
use super::polled::Polled;
use super::world::World;

/// The variable of the environment that tells an engine which port to connect to.
pub(crate) const PORT_VARIABLE: &str = "JOSTLE_PORT";
/// Starting may include loading assets, or `cargo run` building the engine.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);
const BUFFER_BYTES: usize = 1 << 16;

/// How to start an engine's process.
#[derive(Clone)]
pub(super) struct Launch {
    pub words: Arc<[String]>,
    pub listens: bool,
    pub timeout: Duration,
    pub log: Log,
    pub cancel: CancelToken,
}

pub(super) struct Connection {
    input: Box<dyn Write>,
    output: BufReader<TimedReader>,
}

/// Counts only the time that is spent waiting for the engine, and kills it when that passes the timeout.
struct TimedReader {
    reader: Box<dyn Read>,
    child: Child,
    timeout: Duration,
    waited: Duration,
}

impl TimedReader {
    fn timed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        self.child.set_timeout(Some(self.timeout.saturating_sub(self.waited)));
        let result = work(self);
        self.child.set_timeout(None);
        self.waited += start.elapsed();
        result
    }
}

impl Read for TimedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // An engine that floods its output never makes a read wait, so it is stopped here.
        if self.waited > self.timeout {
            return Ok(0);
        }
        match self.timed(|this| this.reader.read(buffer)) {
            Err(error) if error.kind() == ErrorKind::ConnectionReset => Ok(0),
            result => result,
        }
    }
}

impl Connection {
    /// Starts the program and reads its world line.
    pub fn open(launch: &Launch) -> Result<(Self, World)> {
        let (program, arguments) = launch.words.split_first().context("the engine's command is empty")?;
        let (mut command, timeout) = (Command::new(program), START_TIMEOUT.max(launch.timeout));
        command.args(arguments).env_remove(PORT_VARIABLE);
        let listener = launch.listens.then(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.transpose().context("cannot open a loopback port")?;
        if let Some(listener) = &listener {
            command.env(PORT_VARIABLE, listener.local_addr()?.port().to_string());
        }
        let (mut child, stdin, stdout) = Child::start(command, launch.log.clone(), launch.cancel.clone())?;
        let (input, reader): (Box<dyn Write>, Box<dyn Read>) = match listener {
            None => (Box::new(stdin), Box::new(Polled(stdout))),
            Some(listener) => {
                let log = launch.log.clone();
                // Its standard input stays open for as long as it prints.
                thread::spawn(move || (read_lines(stdout, &*log), stdin));
                let Some(stream) = accept(&listener, &child, timeout)? else {
                    let awaited = format!("connected to the port in {PORT_VARIABLE}");
                    return Err(start_failure(launch, child.wait(EXIT_TIMEOUT), &awaited, timeout));
                };
                (Box::new(stream.try_clone()?), Box::new(Polled(stream)))
            }
        };
        let reader = TimedReader { reader, child, timeout, waited: Duration::ZERO };
        let mut connection = Self { input, output: BufReader::with_capacity(BUFFER_BYTES, reader) };
        let mut bytes = Vec::new();
        while connection.read_line(&mut bytes)? {
            match Line::parse(&bytes).with_context(|| format!("the world line of `{program}`"))? {
                Line::World(mut world) => {
                    world.complete(Path::new("")).with_context(|| format!("the world line of `{program}`"))?;
                    return Ok((connection, *world));
                }
                Line::Log(_) if bytes.trim_ascii().is_empty() => {}
                Line::Log(_) => (launch.log)(&String::from_utf8_lossy(bytes.trim_ascii_end())),
                Line::Error(text) => bail!("`{program}` reported an error as it started: {text}"),
                Line::Frame(_) | Line::Delta(_) | Line::End => {
                    bail!("`{program}` must print {{\"world\": …}} before any frame")
                }
            }
        }
        Err(start_failure(launch, connection.close().0, "printed a world line and flushed it", timeout))
    }

    /// From now, the engine may keep the rig waiting for this long.
    #[inline]
    pub fn restart_timer(&mut self, timeout: Duration) {
        let reader = self.output.get_mut();
        reader.timeout = timeout;
        reader.waited = Duration::ZERO;
    }

    /// Since the timer was restarted.
    #[inline]
    pub fn waited(&self) -> Duration {
        self.output.get_ref().waited
    }

    /// False if the engine has gone.
    pub fn send(&mut self, line: &[u8]) -> bool {
        self.output.get_mut().timed(|_| self.input.write_all(line)).is_ok()
    }

    /// False if the engine has gone, or has been killed for its silence.
    #[inline]
    pub fn read_line(&mut self, bytes: &mut Vec<u8>) -> io::Result<bool> {
        Ok(line::read(&mut self.output, bytes)? && bytes.ends_with(b"\n"))
    }

    /// How the engine ended, and how long it had kept the rig waiting.
    pub fn close(self) -> (ExitReport, Duration) {
        let mut reader = self.output.into_inner();
        (reader.child.wait(EXIT_TIMEOUT), reader.waited)
    }
}

/// `None` if the child ends, or takes too long, before it connects.
fn accept(listener: &TcpListener, child: &Child, timeout: Duration) -> io::Result<Option<TcpStream>> {
    listener.set_nonblocking(true)?;
    child.set_timeout(Some(timeout));
    while !child.has_ended() {
        match listener.accept() {
            Ok((stream, _)) => {
                stream.set_nonblocking(false)?;
                stream.set_nodelay(true)?;
                return Ok(Some(stream));
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(Duration::from_millis(1)),
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

fn start_failure(launch: &Launch, exit: ExitReport, awaited: &str, timeout: Duration) -> anyhow::Error {
    let (program, tail) = (&launch.words[0], exit.stderr_tail.iter().map(|line| format!("\n  {line}")));
    let tail: String = tail.collect();
    match exit.status {
        // A signal to the whole job reaches an engine that is starting too.
        _ if launch.cancel.is_cancelled() => Interrupted.into(),
        Some(status) => anyhow!("`{program}` ended ({status}) before it {awaited}{tail}"),
        None => anyhow!("`{program}` had not {awaited} after {timeout:?}{tail}"),
    }
}
