//! The rig, through its command and its library.

mod campaign;
mod checks;
mod docs;
mod explore;
mod geometry;
mod height;
mod input;
mod levels;
mod library;
mod lifecycle;
mod live;
mod meshes;
mod outside;
mod pages;
mod player;
mod rearranged;
mod search;
mod statuses;
mod stored;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jostle::Finding;
use serde_json::Value;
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

/// The options that run the engine `ghosts` with these arguments.
fn ghosts(arguments: &str) -> String {
    format!("--exec {}", quoted(&format!("{} {arguments}", example("ghosts"))))
}

#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if is_so() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never happened");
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

    /// The run records of `reports`, from the oldest.
    fn records(&self, reports: &str) -> Vec<Value> {
        let read = |path: &PathBuf| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
        let mut records: Vec<_> = files_in(self.path(reports).join("runs")).iter().map(read).collect();
        records.sort_by_key(|record| record["started"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
        records
    }

    /// A short search of `ghosts`, with seed 1 unless `more` gives another.
    fn explore(&self, arguments: &str, more: &str) -> Said {
        let seed = if more.contains("--seed") { "" } else { "--seed 1" };
        self.jostle(&format!("explore -j1 --edges 300 {seed} {more} {}", ghosts(arguments)))
    }

    fn replay(&self, arguments: &str) -> Said {
        self.jostle(&format!("replay {}", ghosts(arguments)))
    }

    /// Holds the terminal, the dashboard, the summary and JUnit to the exit status.
    #[track_caller]
    fn assert_outputs_agree(&self, said: &Said) {
        let is_headline = |line: &&str| ["Passed: ", "Failed: "].iter().any(|word| line.starts_with(word));
        let headline = said.out.lines().rfind(is_headline).unwrap_or_else(|| panic!("{}{}", said.out, said.err));
        assert_eq!(headline.starts_with("Passed"), said.status == 0, "{headline}");
        let plain =
            headline.split(|letter: char| !letter.is_alphanumeric() && !" :;,".contains(letter)).next().unwrap();
        for page in ["reports/index.html", "reports/summary.md"] {
            assert!(self.read(page).replace('\\', "").contains(plain), "{page} lacks `{plain}`");
        }
        let junit = self.read("reports/junit.xml");
        assert_eq!(junit.contains("<failure") || junit.contains("<error"), said.status != 0, "{headline}");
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
