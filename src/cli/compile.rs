//! `scratch compile`.

use super::files::{self, Source};
use super::flags::Flags;
use super::{Failure, Result, tell};
use clap::ValueEnum;
use scratch::driver::{self, Emit};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// LLVM IR text or bitcode; - is standard input
    input: PathBuf,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// What to write [default: by the output's extension, else asm]
    #[arg(long, value_name = "KIND")]
    emit: Option<Kind>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Ll,
    Bc,
    Asm,
    Obj,
}

pub fn run(arguments: &Arguments) -> Result {
    let settings = arguments.flags.settings()?;
    let emit = match arguments.emit.unwrap_or_else(|| kind_of(&arguments.output)) {
        Kind::Ll => Emit::Ir,
        Kind::Bc => Emit::Bitcode,
        Kind::Asm => Emit::Assembly,
        Kind::Obj => Emit::Object,
    };
    let is_binary = matches!(emit, Emit::Bitcode | Emit::Object);
    if is_binary && files::is_standard_stream(&arguments.output) && std::io::stdout().is_terminal() {
        return Err(Failure::usage("binary output would go to the terminal; name a file with -o"));
    }
    let source = Source::read(&arguments.input)?;
    let compiled = driver::compile(source.input(), emit, &settings)?;
    for warning in &compiled.warnings {
        tell("warning", warning);
    }
    files::write(&arguments.output, &compiled.bytes)
}

fn kind_of(output: &Path) -> Kind {
    match output.extension().and_then(|extension| extension.to_str()) {
        Some("ll") => Kind::Ll,
        Some("bc") => Kind::Bc,
        Some("o" | "obj" | "spv") => Kind::Obj,
        _ => Kind::Asm,
    }
}
