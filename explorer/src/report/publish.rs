//! Writes every page and summary of a reports folder.

use std::fs;
use std::path::Path;

use anyhow::Result;
use minijinja::context;
use rayon::prelude::*;

use super::overview::Overview;
use super::page::ViewerPage;
use super::templates::{render, render_value};
use super::verdict::Evidence;
use super::words::quoted;
use crate::engine::Subject;
use crate::store::{Finding, Latest, Recording, Reports, TreeHead, write_atomically};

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
    let (mut evidence, trees) = (Evidence::read(reports, latest)?, TreeHead::all(reports));
    let pages = evidence.findings.par_iter().map(|(path, finding)| publish_finding(reports, path, finding, rebuild));
    let pages = pages.collect::<Result<()>>();
    let tree_pages = trees.iter().try_for_each(|(folder, head)| publish_tree(folder, &head.engine));
    let mut errors: Vec<_> = [saved, pages, tree_pages].into_iter().filter_map(Result::err).collect();
    let mut outputs = vec!["index.html", "junit.xml", "summary.md"];
    loop {
        evidence.unwritten.extend(errors.drain(..).map(|error| format!("{error:#}")));
        let overview = Overview::new(&evidence, &trees);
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

/// The page reads its folder's scripts for itself, so it can be written before the tree has grown.
pub(crate) fn publish_tree(folder: &Path, engine: &Subject) -> Result<()> {
    let faults = engine.faults.iter().map(|fault| format!(" --fault {}", quoted(fault)));
    let data = engine.data.iter().map(|data| format!(" --data {}", quoted(&data.path.display().to_string())));
    let outside = (!engine.built_in).then(|| " --exec 'YOUR ENGINE' --break YOUR_STEP".to_owned());
    let options: String = faults.chain(data).chain(outside).collect();
    let page = render_value("tree.html", context! { label => engine.label(), options })?;
    write_atomically(&folder.join("index.html"), page.as_bytes())
}

fn publish_finding(reports: &Reports, path: &Path, finding: &Finding, rebuild: Rebuild) -> Result<()> {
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
    let page = ViewerPage::of_finding(path, finding, Recording::load(reports, id));
    let page = page.or_else(|_| ViewerPage::of_finding(path, finding, Recording::default()))?;
    write_atomically(&picture, page.picture()?.as_bytes())?;
    write_atomically(&html, page.html(true)?.as_bytes())
}
