//! `jostle completions`

use clap::{Args, Command};
use clap_complete::Shell;

use crate::report::Grade;

/// Print a shell's completions for this command
#[derive(Args)]
#[command(after_help = "Example:\n  jostle completions bash > ~/.local/share/bash-completion/completions/jostle")]
pub(super) struct Completions {
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Grade {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "jostle", &mut script);
        // A closed pipe is no error.
        let _ = std::io::Write::write_all(&mut std::io::stdout(), &script);
        Grade::Passed
    }
}
