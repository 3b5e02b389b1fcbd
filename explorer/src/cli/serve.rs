//! `jostle serve`

use std::io::{self, BufWriter, ErrorKind};

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::options::Setup;
use crate::engine::Catalog;

/// Speak the engine protocol for a built-in world, on standard input and output
#[derive(Args)]
#[command(after_help = "Example:\n  echo '{\"ticks\": 2, \"events\": []}' | jostle serve arena")]
pub(super) struct Serve {
    /// A built-in world (see `jostle list worlds`) [default: arena]
    #[arg(value_name = "ENGINE")]
    world: Option<String>,
    #[command(flatten)]
    setup: Setup,
}

impl Serve {
    pub fn run(self, catalog: &Catalog) -> Result<Exit> {
        let source = catalog.open(self.world.as_deref().unwrap_or_default(), &self.setup.options())?;
        match source.serve(io::stdin().lock(), BufWriter::with_capacity(1 << 16, io::stdout().lock())) {
            Err(error)
                if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) =>
            {
                Err(error)
            }
            _ => Ok(Exit::Clean),
        }
    }
}
