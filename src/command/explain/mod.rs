//! `scratch explain`.

mod snippet;
mod text;

use crate::failure::{Failure, Result, tell};
use crate::files::{self, Source};
use crate::flags::{Flags, Level};
use crate::installation::Installation;
use crate::tools;
use anstream::{AutoStream, ColorChoice};
use clap::ValueEnum;
use scratch_explain::Explanation;
use scratch_planner::text::shortened;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// LLVM IR text or bitcode, best unoptimised and with debug info; - is standard input
    input: PathBuf,
    #[arg(long, default_value = "text")]
    format: Format,
    /// The ptxas that gives NVPTX figures [default: from PATH, else the CUDA toolkit's]
    #[arg(long, value_name = "FILE")]
    ptxas: Option<PathBuf>,
    #[command(flatten)]
    level: Level,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(arguments: &Arguments, installation: &Installation) -> Result {
    let options = arguments.flags.options()?;
    let deny = options.deny == Some(true);
    let ptxas = tools::ptxas(arguments.ptxas.as_deref(), installation)?;
    let source = Source::read(&arguments.input)?;
    let explanation =
        installation.llvm_for("LLVM IR")?.explain(&source, &options, arguments.level.level, ptxas.as_deref())?;
    for warning in &explanation.warnings {
        tell("warning", warning);
    }
    files::print(match arguments.format {
        Format::Text => text::render(&explanation, AutoStream::choice(&std::io::stdout()) != ColorChoice::Never),
        Format::Json => {
            serde_json::to_string_pretty(&explanation).map_err(|error| Failure::new(error.to_string()))? + "\n"
        }
    })?;
    if deny && explanation.scratch_remains { Err(denial(&explanation)) } else { Ok(()) }
}

fn denial(explanation: &Explanation) -> Failure {
    let mut kernels = explanation.kernels.iter().filter(|kernel| kernel.after.has_scratch());
    let place = match (kernels.next().map(|kernel| shortened(&kernel.function.name, 200)), kernels.count()) {
        (None, _) => "a function that no kernel calls".to_owned(),
        (Some(first), 0) => format!("`{first}`"),
        (Some(first), more) => format!("`{first}` and {more} more"),
    };
    Failure::new(format!("scratch remains in {place}, and is denied"))
}
