//! Writes every page and summary of a reports folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use minijinja::context;
use minijinja::value::{Serde, Value};
use rayon::prelude::*;

use super::command::Command;
use super::overview::Overview;
use super::page::ViewerPage;
use super::templates::{render, render_value, script_json};
use super::verdict::Evidence;
use crate::engine::{Invocation, Options};
use crate::store::{Finding, Latest, Recording, Reports, StoredTree, invocation_of, pretty, write_atomically};

/// Which of the findings' pages to write.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rebuild {
    All,
    /// Those that are older than their finding or its trace.
    Changed,
}

/// What was shown, and what it was worked out from.
pub(crate) struct Published {
    pub evidence: Evidence,
    pub overview: Overview,
}

/// `latest` becomes the folder's. An output that cannot be written is part of the verdict that the others show.
pub(crate) fn publish(reports: &Reports, latest: Option<Latest>, rebuild: Rebuild) -> Result<Published> {
    let _lock = reports.lock()?;
    let saved = latest.as_ref().map_or(Ok(()), |latest| latest.save(reports));
    let (mut evidence, trees) = (Evidence::read(reports, latest)?, StoredTree::all(reports));
    let pages = evidence
        .findings
        .par_iter()
        .map(|(path, finding)| publish_finding(reports, &evidence, (path, finding), rebuild));
    let pages = pages.collect::<Result<()>>();
    let tree_pages = trees.iter().try_for_each(|tree| {
        let invocation = invocation_of(&evidence.records, &tree.parts[0].engine);
        publish_tree(reports, tree, invocation, &evidence.findings).map(drop)
    });
    let mut errors: Vec<_> = [saved, pages, tree_pages].into_iter().filter_map(Result::err).collect();
    let mut outputs = vec!["index.html", "junit.xml", "summary.md"];
    loop {
        evidence.unwritten.extend(errors.drain(..).map(|error| format!("{error:#}")));
        let overview = Overview::new(reports, &evidence, &trees);
        outputs.retain(|&name| {
            let text = match name {
                "index.html" => render("dashboard.html", &overview),
                "junit.xml" => overview.junit(),
                _ => overview.markdown(),
            };
            let Err(error) = text.and_then(|text| write_atomically(&reports.root.join(name), text.as_bytes())) else {
                return true;
            };
            // On a full disk, the old one would go on showing an old verdict.
            fs::remove_file(reports.root.join(name)).ok();
            errors.push(error);
            false
        });
        if errors.is_empty() {
            return Ok(Published { evidence, overview });
        }
    }
}

/// The page reads its folder's scripts for itself, so it can be written before the tree has grown. Gives its path.
pub(crate) fn publish_tree(
    reports: &Reports,
    tree: &StoredTree,
    invocation: Option<&Invocation>,
    findings: &[(PathBuf, Finding)],
) -> Result<PathBuf> {
    let (part, path) = (&tree.parts[0], tree.folder.join("index.html"));
    let (engine, limits) = (&part.engine, (!part.limits.is_empty()).then(|| tree.folder.join("limits.json")));
    if let Some(limits) = &limits {
        write_atomically(limits, pretty(&part.limits).as_bytes())?;
    }
    let options = Options { faults: engine.faults.clone(), data: engine.data.as_ref().map(|data| data.path.clone()) };
    let command = Command::new("run", (Path::new("edge.json"), None), engine, invocation);
    let command = command.with_options(&options).with_limits(limits.as_deref(), Some(reports));
    let own = findings.iter().map(|(_, finding)| finding).filter(|finding| finding.engine.key() == engine.key());
    let own = own.flat_map(|finding| finding.ids().map(move |id| (id, (&finding.id, &finding.violation.invariant))));
    let content = context! {
        title => engine.title(),
        command => Value::from(Serde(&command)),
        can_debug => engine.built_in,
        findings => script_json(&own.collect::<Vec<_>>())?,
    };
    write_atomically(&path, render_value("tree.html", content)?.as_bytes())?;
    Ok(path)
}

fn publish_finding(
    reports: &Reports,
    evidence: &Evidence,
    (path, finding): (&Path, &Finding),
    rebuild: Rebuild,
) -> Result<()> {
    let (id, modified) = (&finding.id, |path: &Path| path.metadata().and_then(|file| file.modified()).ok());
    let [html, picture] = ["html", "svg"].map(|extension| reports.root.join("pages").join(format!("{id}.{extension}")));
    // Renaming a file changes the time of its folder, and its page shows its path.
    let sources = [path, path.parent().unwrap_or(path), &Recording::paths(reports, id)[0]].map(modified);
    let is_renamed = *path != reports.finding_path(id);
    let newest = sources[0].max(sources[1].filter(|_| is_renamed)).max(sources[2]);
    if rebuild == Rebuild::Changed && modified(&html) > newest {
        return Ok(());
    }
    // A damaged trace costs the page its frames, and nothing more.
    let page = |recording| {
        ViewerPage::of_finding(finding, &finding.limits, recording, evidence.replay_command(reports, path, finding))
    };
    let page = page(Recording::load(reports, id)).or_else(|_| page(Recording::default()))?;
    write_atomically(&picture, page.picture()?.as_bytes())?;
    write_atomically(&html, page.html(true)?.as_bytes())
}
