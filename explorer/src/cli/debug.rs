//! `--debug`: runs a scenario under gdb or lldb, and stops just before one of the engine's steps.

use std::io::ErrorKind;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;

use super::load::Loaded;
use super::signals::cancel_on_signals;
use crate::engine::shell::{quoted, split};
use crate::engine::{Advance, Catalog, RequestLine, line};
use crate::report::Grade;

#[derive(Args)]
pub(super) struct DebugOptions {
    /// Stop in gdb or lldb just before the step that fails, or else the last step
    #[arg(long)]
    pub debug: bool,
    /// The engine's function that plays one tick [default: a built-in world's own]
    #[arg(long = "break", value_name = "FUNCTION", requires = "debug")]
    function: Option<String>,
    /// The debugger, with any arguments of your own [default: gdb, or else lldb]
    #[arg(long, value_name = "COMMAND", requires = "debug")]
    debugger: Option<String>,
}

impl DebugOptions {
    /// The debugger runs the engine as a program that speaks the protocol, with the scenario as its input.
    pub fn run(
        &self,
        catalog: &Catalog,
        Loaded { scenario, source, runner, config, tick, .. }: Loaded,
    ) -> Result<Grade> {
        drop(runner);
        ensure!(!source.listens, "--debug gives the engine its scenario on standard input, so it cannot take --listen");
        ensure!(tick > 0, "there is no step to stop at, since frame 0 is the last");
        let own = catalog.entry(&config.world().name).ok().filter(|_| source.built_in);
        let function = self.function.as_deref().or(own.and_then(|entry| entry.step_symbol));
        let function = function.context("name the engine's function that plays one tick, with --break")?;
        let words = source.command.context("the engine has no command")?;
        let mut input = tempfile::Builder::new().prefix("jostle-").suffix(".json").tempfile()?;
        let mut request =
            RequestLine::new(config.world(), Advance { from: tick, ..Advance::new(&scenario.events, scenario.ticks) });
        request.deltas = false;
        line::write(&mut input, &request)?;
        let (input_path, skipped) = (quoted(&input.path().display().to_string()), tick - 1);
        // Ctrl-C is for the debugger.
        cancel_on_signals();
        for debugger in self.debugger.as_deref().map_or(vec!["gdb", "lldb"], |chosen| vec![chosen]) {
            let own_words = split(debugger).context("--debugger")?;
            let (program, own_arguments) = own_words.split_first().context("--debugger is empty")?;
            let mut command = Command::new(program);
            if program.contains("lldb") {
                command.args(["-o", &format!("breakpoint set --name {function} --ignore-count {skipped}")]);
                command.args(["-o", &format!("process launch --stdin {input_path}")]);
                command.args(own_arguments).arg("--").args(&*words);
            } else {
                let arguments = words[1..].iter().map(|word| quoted(word)).join(" ");
                command.args(["-q", "-ex", "set breakpoint pending on", "-ex", &format!("break {function}")]);
                command.args([
                    "-ex",
                    &format!("ignore 1 {skipped}"),
                    "-ex",
                    &format!("run {arguments} < {input_path}"),
                ]);
                command.args(own_arguments).arg("--args").arg(&words[0]);
            }
            match command.spawn() {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                child => {
                    remark!("running to `{function}`, in the step that makes frame {tick}");
                    let status = child.and_then(|mut child| child.wait()).with_context(|| program.clone())?;
                    ensure!(status.success(), "`{program}` failed ({status})");
                    return Ok(Grade::Passed);
                }
            }
        }
        bail!("no debugger was found; install gdb (`apt install gdb`) or lldb (`xcode-select --install` on macOS)")
    }
}
