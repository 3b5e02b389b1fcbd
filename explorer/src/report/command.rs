//! The commands that outputs offer. Each works as it is pasted.

use std::fmt;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use crate::engine::shell::{join, quoted};
use crate::engine::{Invocation, Options, Subject};
use crate::store::Reports;

#[derive(Clone, Serialize)]
pub(crate) struct Command {
    /// Each is quoted. One that names a file of a reports folder comes with its path in there, so that a page can
    /// find it again after the folder has been moved.
    words: Vec<(String, Option<String>)>,
    /// No record says how its engine is started, so the user must fill that in.
    lacks_engine: bool,
}

impl Command {
    /// `verb` on the file at `path`, which may be in `reports`.
    pub fn new(
        verb: &str,
        (path, reports): (&Path, Option<&Reports>),
        engine: &Subject,
        how: Option<&Invocation>,
    ) -> Self {
        let Invocation { program, exec, listen, timeout } = how.cloned().unwrap_or_default();
        let mut command = Self { words: Vec::new(), lacks_engine: !engine.built_in && exec.is_empty() };
        command = command.with([program.as_deref().unwrap_or("jostle"), verb]).with_file(path, reports);
        if !engine.built_in {
            let exec = if exec.is_empty() { "YOUR ENGINE".into() } else { join(&exec) };
            command = command.with(["--exec", &exec]).with(listen.then_some("--listen"));
        }
        command.with(timeout.into_iter().flat_map(|seconds| ["--timeout".into(), seconds.to_string()]))
    }

    pub fn with(mut self, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.words.extend(words.into_iter().map(|word| (quoted(word.as_ref()), None)));
        self
    }

    pub fn with_file(mut self, path: &Path, reports: Option<&Reports>) -> Self {
        let inside = reports.and_then(|reports| path.strip_prefix(&reports.root).ok());
        let (text, inside) =
            (path.display().to_string(), inside.map(|path| path.iter().map(|part| part.display()).join("/")));
        self.words
            .push((quoted(&if text.starts_with('-') && text != "-" { format!("./{text}") } else { text }), inside));
        self
    }

    pub fn with_options(self, Options { faults, data }: &Options) -> Self {
        let command = self.with(faults.iter().flat_map(|fault| ["--fault", fault]));
        data.iter().fold(command, |command, path| command.with(["--data"]).with_file(path, None))
    }

    pub fn with_limits(self, path: Option<&Path>, reports: Option<&Reports>) -> Self {
        path.into_iter().fold(self, |command, path| command.with(["--limits"]).with_file(path, reports))
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.words.iter().map(|word| &word.0).format(" ").fmt(f)
    }
}
