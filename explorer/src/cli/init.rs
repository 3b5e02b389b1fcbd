//! `jostle init`

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use serde_json::json;

use crate::report::Grade;

/// Write a starter adapter with a toy engine, its language's kit, and a GitHub workflow
#[derive(Args)]
#[command(after_help = "Example:\n  jostle init python")]
pub(super) struct Init {
    #[arg(value_enum, ignore_case = true)]
    language: Language,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    #[value(alias = "py")]
    Python,
    /// Or C++
    #[value(aliases = ["cpp", "c++"])]
    C,
    #[value(aliases = ["c#", "cs"])]
    Csharp,
    #[value(aliases = ["javascript", "node"])]
    Js,
    Rust,
}

macro_rules! kit {
    ($folder:literal: $($name:literal),*) => {
        vec![$(($name, include_str!(concat!("../../kits/", $folder, "/", $name)))),*]
    };
}

impl Language {
    fn files(self) -> Vec<(&'static str, &'static str)> {
        match self {
            Self::Python => [
                kit!("python": "jostle_adapter.py"),
                vec![("jostle.py", include_str!("../../kits/python/jostle/__init__.py"))],
            ]
            .concat(),
            Self::C => kit!("c": "jostle_adapter.c", "jostle.h"),
            Self::Csharp => kit!("csharp": "jostle_adapter.cs", "Jostle.cs", "jostle_adapter.csproj"),
            Self::Js => kit!("js": "jostle_adapter.mjs", "jostle.mjs"),
            Self::Rust => kit!("rust": "jostle_adapter.rs", "jostle.rs"),
        }
    }

    /// The commands that build the adapter and run `verb` on it.
    fn commands(self, verb: &str, is_windows: bool) -> Vec<String> {
        let program = if is_windows { r".\jostle_adapter.exe" } else { "./jostle_adapter" };
        let (build, exec) = match self {
            Self::Python if is_windows => (None, r#""python jostle_adapter.py""#),
            Self::Python => (None, r#""python3 jostle_adapter.py""#),
            Self::C if is_windows => (Some("cl /O2 jostle_adapter.c"), program),
            Self::C => (Some("cc -O2 jostle_adapter.c -o jostle_adapter -lm"), program),
            Self::Csharp => (
                Some("dotnet build jostle_adapter.csproj -c Release -o bin/jostle"),
                r#""dotnet bin/jostle/jostle_adapter.dll""#,
            ),
            Self::Js => (None, r#""node jostle_adapter.mjs""#),
            Self::Rust => (Some("rustc -O --edition 2021 jostle_adapter.rs"), program),
        };
        build.map(String::from).into_iter().chain([format!("jostle {verb} --exec {exec}")]).collect()
    }

    /// GitHub reads workflows only at the root of the repository, which may be above this folder.
    fn workflow(self) -> Result<(PathBuf, String)> {
        let here = std::env::current_dir()?;
        let depth = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let below_root = here.iter().tail(depth).map(|part| part.display());
        let folder = [".".into()].into_iter().chain(below_root.map(|part| part.to_string())).join("/");
        ensure!(!folder.contains("${{"), "a workflow cannot name the folder {folder}");
        let text = include_str!("../../kits/workflow.yml")
            .replace("@COMMANDS@", &self.commands(r#"campaign --for "$BUDGET""#, false).join("\n          "))
            .replace("@REPORTS@", &json!(Path::new(&format!("{folder}/reports")).strip_prefix(".")?).to_string())
            .replace("@FOLDER@", &json!(folder).to_string());
        Ok((PathBuf::from_iter([".."].repeat(depth)).join(".github/workflows/jostle.yml"), text))
    }
}

impl Init {
    pub fn run(self) -> Result<Grade> {
        let files = self.language.files().into_iter().map(|(name, text)| (PathBuf::from(name), text.to_owned()));
        for (path, text) in files.chain([self.language.workflow()?]) {
            if path.symlink_metadata().is_ok() {
                say!("kept {}, which was there already", path.display());
                continue;
            }
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(&path))?;
                File::create_new(&path)?.write_all(text.as_bytes())
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
            say!("wrote {}", path.display());
        }
        // Windows PowerShell has no `&&`.
        let commands = self.language.commands("explore --first", cfg!(windows));
        say!(
            "\nThe toy engine has a bug. To find it, run:\n  {}",
            commands.join(if cfg!(windows) { "\n  " } else { " && " })
        );
        Ok(Grade::Passed)
    }
}
