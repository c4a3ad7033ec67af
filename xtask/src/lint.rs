//! Runs the formatters and linters over every file that git does not ignore.

mod tidy;

use crate::process::Jobs;
use crate::setup::{self, Need};
use crate::tools::{self, run_in_view};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use std::path::PathBuf;
use std::process::Command;

const C_FAMILY: [&str; 6] = ["cpp", "h", "c", "cl", "cu", "hip"];

#[derive(clap::Args)]
pub struct Args {
    /// Which to run [default: all]
    linters: Vec<Linter>,
    /// Let the formatters rewrite files
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Linter {
    Rustfmt,
    ClangFormat,
    Ruff,
    Mypy,
    ClangTidy,
    Clippy,
}

pub fn run(args: Args) -> Result<()> {
    setup::install(&[Need::Build, Need::Cuda, Need::Lint])?;
    let mut failed = Vec::new();
    for linter in if args.linters.is_empty() { Linter::value_variants() } else { &args.linters } {
        let name = linter.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        eprintln!("Running {name}");
        if let Err(error) = linter.run(&args) {
            eprintln!("{error:#}");
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these found faults: {}", failed.join(", "));
    println!("No linter found a fault.");
    Ok(())
}

impl Linter {
    fn run(self, args: &Args) -> Result<()> {
        let on_files = |mut command: Command, flags: &[&str], extensions: &[&str]| {
            run_in_view(command.args(flags).args(sources(extensions)?).current_dir(tools::root()))
        };
        let check: &[&str] = if args.fix { &[] } else { &["--check"] };
        match self {
            Self::Rustfmt => on_files(Command::new("rustfmt"), &[&["--edition=2024"], check].concat(), &["rs"]),
            Self::ClangFormat => {
                let flags: &[&str] = if args.fix { &["-i"] } else { &["--dry-run", "--Werror"] };
                on_files(Command::new(tools::usual_llvm_prefix().join("bin/clang-format")), flags, &C_FAMILY)
            }
            Self::Ruff => {
                on_files(tools::RUFF.command(), &[&["format", "--no-cache"], check].concat(), &["py"])?;
                on_files(tools::RUFF.command(), &["check", "--no-cache"], &["py"])
            }
            Self::Mypy => on_files(tools::MYPY.command(), &[], &["py"]),
            Self::ClangTidy => tidy::check(&sources(&C_FAMILY)?, args.jobs),
            Self::Clippy => {
                run_in_view(tools::cargo()?.args(["clippy", "--workspace", "--all-targets", "--", "--deny=warnings"]))
            }
        }
    }
}

/// The checkout's files with one of these extensions, relative to its root.
fn sources(extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut git = Command::new("git");
    git.args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).current_dir(tools::root());
    let listing = tools::run(git.args(extensions.iter().map(|extension| format!("*.{extension}"))))?.stdout;
    let listing = String::from_utf8(listing)?;
    Ok(listing.split_terminator('\0').map(PathBuf::from).filter(|file| tools::root().join(file).exists()).collect())
}
