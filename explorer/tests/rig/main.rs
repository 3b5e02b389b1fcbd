//! The rig, through its command and its library.

mod campaign;
mod checks;
mod docs;
mod explore;
mod input;
mod library;
mod outside;
mod pages;
mod stored;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jostle::Finding;
use tempfile::TempDir;

const JOSTLE: &str = env!("CARGO_BIN_EXE_jostle");
/// Finds one `stacking`.
const PLANTED: &str = "explore --fault no-separation --seed 1 --edges 300 --first -j1";

/// An empty folder to work in.
struct Desk(TempDir);

struct Said {
    status: i32,
    out: String,
    err: String,
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// `cargo test` builds the examples beside the command.
fn example(name: &str) -> String {
    quoted(&Path::new(JOSTLE).with_file_name("examples").join(name).display().to_string())
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap().into()
}

fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect();
    paths.sort();
    paths
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("jostle café ").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&self.0).env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    fn run(&self, line: &str) -> Said {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Said { status: output.status.code().unwrap(), out, err }
    }

    fn jostle(&self, arguments: &str) -> Said {
        self.run(&format!("{} {arguments}", quoted(JOSTLE)))
    }

    fn findings(&self, reports: &str) -> Vec<Finding> {
        files_in(self.path(reports).join("findings")).iter().map(|path| Finding::read(path).unwrap()).collect()
    }
}

impl Said {
    #[track_caller]
    fn is(self, status: i32, text: &str) -> Self {
        let all = format!("{}{}", self.out, self.err);
        assert!(
            self.status == status && all.contains(text),
            "wanted {status} and `{text}`, got {}:\n{all:.3000}",
            self.status
        );
        self
    }
}
