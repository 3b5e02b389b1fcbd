//! `jostle serve`

use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpStream};

use anyhow::{Context, Result};
use clap::Args;

use super::options::Setup;
use crate::engine::{Catalog, PORT_VARIABLE, Polled};
use crate::report::Grade;

const INPUT_BYTES: usize = 1 << 16;
/// Small, so that the rig checks one part of an answer while the next is played.
const OUTPUT_BYTES: usize = 1 << 11;

/// Speak the engine protocol for a built-in world, on standard input and output
#[derive(Args)]
#[command(after_help = "Example:\n  echo '{\"ticks\": 2, \"events\": []}' | jostle serve arena")]
pub(super) struct Serve {
    /// A built-in world (see `jostle list worlds`) [default: arena]
    #[arg(value_name = "ENGINE")]
    world: Option<String>,
    #[command(flatten)]
    setup: Setup,
    /// Connect to the loopback port in JOSTLE_PORT, as it does whenever that is set
    #[arg(long)]
    listen: bool,
}

impl Serve {
    pub fn run(self, catalog: &Catalog) -> Result<Grade> {
        let source = catalog.open(self.world.as_deref().unwrap_or_default(), &self.setup.options())?;
        let (input, output): (Box<dyn BufRead>, Box<dyn Write>) = match std::env::var(PORT_VARIABLE) {
            Err(_) if !self.listen => (
                Box::new(BufReader::with_capacity(INPUT_BYTES, Polled(io::stdin().lock()))),
                Box::new(io::stdout().lock()),
            ),
            port => {
                let port = port.ok().and_then(|port| port.parse().ok());
                let port: u16 =
                    port.with_context(|| format!("{PORT_VARIABLE} has no port; `--listen` beside `--exec` sets it"))?;
                let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))
                    .with_context(|| format!("cannot connect to port {port}"))?;
                stream.set_nodelay(true)?;
                (Box::new(BufReader::with_capacity(INPUT_BYTES, Polled(stream.try_clone()?))), Box::new(stream))
            }
        };
        let is_hangup = |error: &io::Error| matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset);
        match source.answer(input, BufWriter::with_capacity(OUTPUT_BYTES, output)) {
            Err(error) if !error.downcast_ref().is_some_and(is_hangup) => Err(error),
            _ => Ok(Grade::Passed),
        }
    }
}
