//! Shows what is in the store: as text, as pages and for CI. Pages are drawn from the world line
//! and frames alone, and need no server.

mod junit;
mod overview;
mod page;
mod picture;
mod templates;
mod text;
mod trend;
mod viewer_trace;

use std::path::Path;

use anyhow::Result;
use minijinja::context;
pub(crate) use overview::Overview;
pub(crate) use page::ViewerPage;
use rayon::prelude::*;
use templates::render;
pub(crate) use text::*;
pub(crate) use viewer_trace::TraceRecorder;

use crate::engine::Subject;
use crate::store::{Finding, Recording, Reports, TreeHead, file_stem, write_atomically};

/// Which of the findings' pages to write.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rebuild {
    All,
    /// Those that are older than their finding or its trace.
    Changed,
}

/// Writes every page and summary of a reports folder.
pub(crate) fn publish(reports: &Reports, rebuild: Rebuild) -> Result<Overview> {
    let paths = reports.finding_paths()?;
    let read = |path: &std::path::PathBuf| {
        let finding = Finding::read(path);
        finding.iter().try_for_each(|finding| publish_finding(reports, path, finding, rebuild))?;
        Ok(finding.map(|finding| (path.clone(), finding)))
    };
    let findings = paths.par_iter().map(read).collect::<Result<Vec<_>>>()?;
    let trees = TreeHead::all(reports);
    trees.iter().try_for_each(|(folder, head)| publish_tree(folder, &head.engine))?;
    let overview = Overview::new(reports, findings, &trees)?;
    write_atomically(&reports.root.join("index.html"), render("dashboard.html", &overview)?.as_bytes())?;
    write_atomically(&reports.root.join("junit.xml"), overview.junit()?.as_bytes())?;
    write_atomically(&reports.root.join("summary.md"), overview.markdown()?.as_bytes())?;
    Ok(overview)
}

/// The page reads its folder's scripts for itself, so it can be written before the tree has grown.
pub(crate) fn publish_tree(folder: &Path, engine: &Subject) -> Result<()> {
    let faults = engine.faults.iter().map(|fault| format!(" --fault {}", quoted(fault)));
    let data = engine.data.iter().map(|data| format!(" --data {}", quoted(&data.path.display().to_string())));
    let outside = (!engine.built_in).then(|| " --exec 'YOUR ENGINE' --break YOUR_STEP".to_owned());
    let options: String = faults.chain(data).chain(outside).collect();
    let page = templates::render_value("tree.html", context! { label => engine.label(), options })?;
    write_atomically(&folder.join("index.html"), page.as_bytes())
}

fn publish_finding(reports: &Reports, path: &Path, finding: &Finding, rebuild: Rebuild) -> Result<()> {
    let (id, modified) = (file_stem(path), |path: &Path| path.metadata().and_then(|file| file.modified()).ok());
    let [html, picture] = ["html", "svg"].map(|extension| reports.root.join("pages").join(format!("{id}.{extension}")));
    if rebuild == Rebuild::Changed && modified(&html) > modified(path).max(modified(&Recording::paths(reports, &id)[0]))
    {
        return Ok(());
    }
    // A damaged trace costs the page its trace, and nothing more.
    let page = ViewerPage::of_finding(path, finding, Recording::load(reports, &id));
    let page = page.or_else(|_| ViewerPage::of_finding(path, finding, Recording::default()))?;
    write_atomically(&picture, page.picture()?.as_bytes())?;
    write_atomically(&html, page.html(true)?.as_bytes())
}
