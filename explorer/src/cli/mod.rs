//! The `jostle` command. Call [`main`] with your own [`Catalog`] to get it for your own engines.

/// Prints a line of a report. A closed pipe changes neither the work nor the exit status.
macro_rules! say {
    ($($argument:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stdout(), "{}", crate::report::printable(&format!($($argument)*)));
    }};
}

/// The same, on standard error.
macro_rules! remark {
    ($($argument:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), "{}", crate::report::printable(&format!($($argument)*)));
    }};
}

mod bisect;
mod campaign;
mod check;
mod completions;
mod debug;
mod doctor;
mod explore;
mod fuzzing;
mod init;
mod limits;
mod list;
mod load;
mod mark;
mod merge;
mod options;
mod progress;
mod replay;
mod replays;
mod report;
mod run;
mod schema;
mod search_options;
mod serve;
mod signals;
mod supervise;
mod verdict;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::engine::Catalog;
use crate::report::Grade;

/// Finds collision and pathing bugs in game and crowd simulators, shrinks them and replays them.
#[derive(Parser)]
#[command(
    name = "jostle",
    version,
    after_help = "\
Example:
  jostle explore --fault no-separation --for 5s

Exit status: 0 nothing is wrong, 1 a violation, 2 Jostle could not do its job."
)]
struct Cli {
    #[command(flatten)]
    supervision: supervise::Supervision,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Explore(explore::Explore),
    Campaign(campaign::Campaign),
    Replay(replay::Replay),
    Run(run::Run),
    Check(check::Check),
    Serve(serve::Serve),
    Doctor(doctor::Doctor),
    Limits(limits::Limits),
    View(view::View),
    Report(report::Report),
    Merge(merge::Merge),
    Mark(mark::Mark),
    List(list::List),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

/// Runs the command line of this process. It may start this program again, to keep an engine that
/// hangs or aborts from taking the search with it.
pub fn main(catalog: &Catalog) -> ExitCode {
    let cli = Cli::parse();
    if let Command::Replay(replay) = &cli.command
        && replay.bisect
    {
        return ExitCode::from(replay.bisect(catalog) as u8);
    }
    match dispatch(cli, catalog) {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) if error.is::<crate::drive::Hung>() => ExitCode::from(supervise::HUNG),
        Err(error) => ExitCode::from(Grade::of_error(&error) as u8),
    }
}

fn dispatch(Cli { supervision, command }: Cli, catalog: &Catalog) -> Result<Grade> {
    match command {
        Command::Init(init) => init.run(),
        Command::Explore(explore) => explore.run(catalog, &supervision),
        Command::Replay(replay) => replay.run(catalog),
        Command::Run(run) => run.run(catalog),
        Command::Check(check) => check.run(),
        Command::Serve(serve) => serve.run(catalog),
        Command::Campaign(campaign) => campaign.run(catalog, &supervision),
        Command::Doctor(doctor) => doctor.run(catalog),
        Command::Limits(limits) => limits.run(),
        Command::View(view) => view.run(catalog),
        Command::Report(report) => report.run(catalog),
        Command::Schema(schema) => Ok(schema.run()),
        Command::Completions(completions) => Ok(completions.run(Cli::command())),
        Command::Merge(merge) => merge.run(),
        Command::Mark(mark) => mark.run(),
        Command::List(list) => list.run(catalog),
    }
}
