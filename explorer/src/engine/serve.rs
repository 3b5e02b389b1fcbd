//! The engine's end of the protocol.

use std::io::{BufRead, Write};
use std::ops::ControlFlow;

use anyhow::Result;
use serde_json::json;

use super::delta::DeltaWriter;
use super::line;
use super::live::{Ending, Engine};
use super::request_line::RequestLine;
use super::source::Source;
use super::world::World;

impl Source {
    /// Speaks the engine protocol: answers each line of `input` until it ends. A bad line gets an error line.
    pub fn serve(&self, input: impl BufRead, output: impl Write) -> crate::Result<()> {
        self.answer(input, output).map_err(crate::Error::new)
    }

    pub(crate) fn answer(&self, input: impl BufRead, output: impl Write) -> Result<()> {
        serve(&mut *self.start_engine()?, input, output)
    }
}

fn serve(engine: &mut dyn Engine, mut input: impl BufRead, mut output: impl Write) -> Result<()> {
    let world = World { deltas: true, ..World::clone(engine.world()) };
    let (mut bytes, mut deltas) = (Vec::new(), DeltaWriter::default());
    line::write_world(&mut output, &world)?;
    output.flush()?;
    while line::read(&mut input, &mut bytes)? {
        if bytes.trim_ascii().is_empty() {
            continue;
        }
        let mut written = Ok(());
        let ending = RequestLine::parse(&bytes, &world).and_then(|request| {
            engine.advance(request.advance()?, &mut |frame| {
                written = deltas.write(&mut output, frame, request.deltas);
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        written?;
        match ending {
            Ok(Ending::Finished | Ending::Over) => output.write_all(b"{\"end\":true}\n")?,
            Ok(Ending::Crash(crash) | Ending::Lost(crash)) => line::write(&mut output, &json!({"error": crash.text}))?,
            Ok(Ending::Hang(_)) => line::write(&mut output, &json!({"error": "the engine hung"}))?,
            Err(error) => line::write(&mut output, &json!({"error": format!("{error:#}")}))?,
        }
        output.flush()?;
    }
    Ok(())
}
