//! The command line: one file a command, and what they share. It needs no LLVM: the full program plugs that in through
//! [`Llvm`], and the Python wheel goes without.

#![forbid(unsafe_code)]

mod compile;
mod doctor;
mod explain;
mod failure;
mod files;
mod fingerprint;
mod flags;
mod format;
mod hosts;
mod installation;
mod launcher;
mod llc;
mod plugin_path;
mod ptx;
mod target;
mod tools;

pub use failure::{Failure, Result};
pub use files::Source;
pub use fingerprint::fingerprint;
pub use installation::{Emit, Installation, Llvm};
pub use llc::{BackEnd, libdevice_beside};
pub use tools::cuda as find_cuda_tool;

use clap::{CommandFactory, Parser, Subcommand};
use scratch_planner::text::suggestion;
use std::ffi::OsString;

const LAUNCHER_HELP: &str = "Given nvcc, clang++ or hipcc, scratch runs it with placement. For CMake:
  cmake -DCMAKE_CUDA_COMPILER_LAUNCHER=scratch ...";

/// Makes GPU private memory legal, gives each object its fastest home, and says why when it cannot.
#[derive(Parser)]
#[command(name = "scratch", version, after_help = LAUNCHER_HELP, arg_required_else_help = true)]
#[command(override_usage = "scratch <COMMAND>\n       scratch [OPTIONS] <COMPILER> [ARGS]...")]
struct Arguments {
    #[command(flatten)]
    flags: flags::Flags,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Place the private objects of PTX or LLVM IR, and write PTX, IR, assembly or machine code
    Compile(compile::Arguments),
    /// Show what each kernel costs before and after, and where each private object lives and why
    Explain(explain::Arguments),
    /// Run a CUDA program, and show where the GPU's time goes and how each kernel is launched
    Profile(scratch_tune::profile::Arguments),
    /// Build and time each kernel's candidates, and write the fastest to scratch-plan.toml
    Tune(scratch_tune::tune::Arguments),
    /// List, show, write and check target descriptors
    #[command(subcommand)]
    Target(target::Command),
    /// Print the path of libscratch.so, for opt, clang and rustc
    PluginPath {
        /// The compiler that is to load it, which may have another LLVM [default: one with this program's]
        compiler: Option<OsString>,
    },
    /// Print scratch.h, the header of scratchpads and placement hints
    Header,
    /// Check which compilers here can load the plugin, and which tools are missing
    Doctor,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(external_subcommand)]
    Compiler(Vec<OsString>),
}

/// Runs the command line `arguments`, of which the first is the program. Returns the exit status.
pub fn run(arguments: Vec<OsString>, installation: &Installation) -> u8 {
    dispatch(arguments, installation).unwrap_or_else(|Failure { message, status }| {
        failure::tell("error", &message);
        status
    })
}

fn dispatch(mut arguments: Vec<OsString>, installation: &Installation) -> Result<u8> {
    if let Some(status) = launcher::stand_in::run(&arguments) {
        return status;
    }
    llc::respell(&mut arguments);
    let Arguments { flags, command } = Arguments::parse_from(arguments);
    if let (Some((name, _)), false) = (flags.given().next(), matches!(command, Command::Compiler(_))) {
        return Err(Failure::usage(format!("--{name} goes after the command; only a compiler has it before")));
    }
    match command {
        Command::Compiler(words) if which::which(&words[0]).is_err() => {
            return Err(unknown(&words[0].to_string_lossy()));
        }
        Command::Compiler(words) => return launcher::run(&words, &flags, installation),
        Command::Compile(arguments) => compile::run(&arguments, installation)?,
        Command::Explain(arguments) => explain::run(&arguments, installation)?,
        Command::Profile(arguments) => return Ok(scratch_tune::profile::run(&arguments)?),
        Command::Tune(arguments) => scratch_tune::tune::run(&arguments, files::replace)?,
        Command::Target(command) => target::run(&command, installation)?,
        Command::PluginPath { compiler } => plugin_path::run(compiler.as_deref(), installation)?,
        Command::Header => files::print(installation.llvm_for("the plugin's header")?.header())?,
        Command::Doctor => doctor::run(installation)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "scratch", &mut script);
            files::print(script)?;
        }
    }
    Ok(0)
}

fn unknown(word: &str) -> Failure {
    let hint = suggestion(word, Arguments::command().get_subcommands().map(clap::Command::get_name));
    Failure::usage(format!("{word:?} is neither a command of scratch nor a compiler that can be found{hint}"))
}
