//! `jostle explore`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::progress::Progress;
use super::search_options::SearchOptions;
use super::signals::cancel_on_signals;
use super::supervise::{Supervision, supervise};
use crate::drive::{Run, Settings};
use crate::engine::Catalog;
use crate::report::Grade;
use crate::scenario::json;

/// Search an engine for bugs, shrink them and save them
#[derive(Args)]
#[command(after_help = "\
Examples:
  jostle explore arena --for 10m
  jostle explore --exec 'python3 adapter.py' --seed 1 --edges 20000")]
pub(super) struct Explore {
    /// A built-in world (see `jostle list worlds`) [default: arena]
    #[arg(value_name = "ENGINE", conflicts_with = "exec")]
    world: Option<String>,
    #[command(flatten)]
    search: SearchOptions,
    /// Also branch from a recorded playthrough; repeat it for several
    #[arg(long, value_name = "SCENARIO")]
    from: Vec<PathBuf>,
    /// Stop at the first finding that is not known
    #[arg(long)]
    first: bool,
}

impl Explore {
    pub fn run(self, catalog: &Catalog, supervision: &Supervision) -> Result<Grade> {
        let reports = self.search.reports.folder();
        let Some(mut run) = supervision.join(&reports)? else {
            let cancel = cancel_on_signals();
            return supervise(Run::start(reports, self.search.new_record("explore"), cancel)?, self.search.json);
        };
        let result = self.explore(catalog, &mut run, supervision.restarted);
        self.search.conclude(run, result)
    }

    fn explore(&self, catalog: &Catalog, run: &mut Run, is_restart: bool) -> Result<()> {
        let source = self.search.engine.source(catalog, self.world.as_deref().unwrap_or_default())?;
        for note in source.notes.iter().filter(|_| !is_restart) {
            remark!("note: {note}");
        }
        let playthroughs =
            self.from.iter().map(|path| Ok((path.display().to_string(), json::read(path)?))).collect::<Result<_>>()?;
        let settings = Settings { stops_at_first: self.first, playthroughs, ..self.search.settings(source)? };
        let time = settings.time_limit().map(|time| time.saturating_sub(Duration::from_secs_f64(run.record.seconds)));
        let mut progress = Progress::new(settings.time_limit(), settings.edges);
        run.search(&Settings { time, ..settings }, is_restart, &mut progress)
    }
}
