//! `scratch target`.

use crate::failure::{Failure, Result};
use crate::files;
use crate::installation::Installation;
use scratch_planner::target;
use scratch_planner::text::printable;
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in descriptors
    List,
    /// Print a descriptor in full, with all that it inherits
    Show {
        #[arg(value_name = "NAME|FILE.toml")]
        target: String,
    },
    /// Write a commented descriptor that extends another
    New {
        /// The new target's name
        #[arg(default_value = "my-target")]
        name: String,
        /// The built-in descriptor to start from
        #[arg(long, value_name = "NAME", default_value = "sm_90")]
        extends: String,
        /// Where to write, unless it exists; - is standard output
        #[arg(short, long, value_name = "FILE", default_value = "-")]
        output: PathBuf,
    },
    /// Hold a descriptor against LLVM's triple, processor and data layout, and compile probes through it
    Check {
        #[arg(value_name = "FILE.toml|NAME")]
        target: String,
    },
    /// Print the JSON Schema of descriptors, for editors
    Schema,
}

pub fn run(command: &Command, installation: &Installation) -> Result {
    match command {
        Command::List => list(),
        Command::Show { target } => files::print(target::load(target)?.to_toml()?),
        Command::New { name, extends, output } => new(name, extends, output),
        Command::Check { target } => {
            let held = installation.llvm_for("checking a descriptor")?.check_target(target)?;
            files::print(held.iter().map(|line| format!("ok: {}\n", printable(line))).collect::<String>())
        }
        Command::Schema => files::print(target::json_schema()),
    }
}

fn list() -> Result {
    let mut table = String::new();
    for name in target::builtin_names() {
        let found = target::load(name)?;
        table += &format!("{name:<9} {:<24} {}\n", found.triple, found.description);
    }
    files::print(table)
}

fn new(name: &str, extends: &str, output: &Path) -> Result {
    if !files::is_standard_stream(output) && output.is_file() {
        return Err(Failure::new(format!("{} already exists", output.display())));
    }
    // A path would mean another file when read from the new descriptor's folder.
    let is_builtin = target::builtin_names().any(|name| name == extends);
    let absolute = if is_builtin { None } else { Path::new(extends).canonicalize().ok() };
    let base = absolute.as_deref().and_then(Path::to_str).unwrap_or(extends);
    files::write(output, target::template(name, base)?.as_bytes())
}
