//! `jostle list`

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::{Map, Value, json};

use crate::checks::{ALL, Invariant, LIMITS};
use crate::engine::Catalog;
use crate::report::Grade;
use crate::store::pretty;

/// List the worlds, their planted faults, and the invariants with their limits
#[derive(Args)]
#[command(after_help = "Example:\n  jostle list faults")]
pub(super) struct List {
    /// [default: all three]
    #[arg(value_enum, ignore_case = true)]
    what: Option<Topic>,
    /// Print the lists as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Topic {
    Worlds,
    Faults,
    Invariants,
}

impl List {
    pub fn run(self, catalog: &Catalog) -> Result<Grade> {
        let worlds = catalog.entries.iter().map(|world| json!({"name": world.name, "summary": world.summary}));
        let faults = catalog.entries.iter().flat_map(|world| {
            world.faults.iter().map(|(name, summary)| json!({"name": name, "world": world.name, "summary": summary}))
        });
        let headings = Invariant::ALL.map(|invariant| (invariant.name(), invariant.summary())).into_iter();
        let invariants = headings.chain([(ALL, "Limits that several invariants share")]).map(|(name, summary)| {
            let own = LIMITS.iter().filter(|limit| limit.invariant == name);
            let limits: Vec<_> = own
                .map(|limit| json!({"name": limit.name, "default": limit.default, "meaning": limit.meaning}))
                .collect();
            json!({"name": name, "summary": summary, "limits": limits})
        });
        let topics: [(_, _, Vec<_>); 3] = [
            (Topic::Worlds, "worlds", worlds.collect()),
            (Topic::Faults, "faults", faults.collect()),
            (Topic::Invariants, "invariants", invariants.collect()),
        ];
        let chosen = topics.into_iter().filter(|(topic, ..)| self.what.is_none_or(|what| what == *topic));
        if self.json {
            say!(
                "{}",
                pretty(&chosen.map(|(_, title, rows)| (title.into(), rows.into())).collect::<Map<_, _>>()).trim_end()
            );
        } else {
            for (_, title, rows) in chosen {
                print(title, &rows);
            }
        }
        Ok(Grade::Passed)
    }
}

fn print(title: &str, rows: &[Value]) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    say!("{title}");
    for row in rows {
        let world = row.get("world").map_or(String::new(), |world| format!("{:7}", text(world)));
        say!("  {:20} {world}{}", text(&row["name"]), text(&row["summary"]));
        for limit in row["limits"].as_array().into_iter().flatten() {
            let default = limit["default"].as_f64().map_or("the world's".into(), |default| default.to_string());
            say!("  {:20}   {} = {default}: {}", "", text(&limit["name"]), text(&limit["meaning"]));
        }
    }
}
