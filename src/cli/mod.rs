//! The command line: one file a command, and what they share.

mod compile;
mod doctor;
mod explain;
mod files;
mod flags;
mod plugin_path;
mod target;
mod tools;

use clap::{CommandFactory, Parser, Subcommand};
use scratch::driver::{self, ErrorKind};
use scratch::text::printable;
use std::io::Write;
use std::process::ExitCode;

/// Makes GPU private memory legal, gives each object its fastest home, and says why when it cannot.
#[derive(Parser)]
#[command(name = "scratch", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Optimise an LLVM module, with placement, and write IR, bitcode, assembly or an object
    Compile(compile::Arguments),
    /// Show what each kernel costs before and after, and where each private object lives and why
    Explain(explain::Arguments),
    /// List, show, write and check target descriptors
    #[command(subcommand)]
    Target(target::Command),
    /// Print the path of libscratch.so, for opt, clang and rustc
    PluginPath,
    /// Print scratch.h, the header of scratchpads and placement hints
    Header,
    /// Check which compilers here can load the plugin, and which tools are missing
    Doctor,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    driver::exit_cleanly_on_crash();
    let result = match Arguments::parse().command {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Target(command) => target::run(&command),
        Command::PluginPath => plugin_path::run(),
        Command::Header => files::print(include_str!("../../cpp/include/scratch.h")),
        Command::Doctor => doctor::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "scratch", &mut script);
            files::print(script)
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { message, status }) => {
            tell("error", &message);
            ExitCode::from(status)
        }
    }
}

/// Writes to standard error. If that fails there is nowhere left to say so.
fn tell(severity: &str, message: &str) {
    let _ = writeln!(std::io::stderr(), "{severity}: {}", printable(message));
}

type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
struct Failure {
    message: String,
    status: u8,
}

impl Failure {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: 1 }
    }

    /// The command itself was wrong, as with clap's own errors.
    fn usage(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: 2 }
    }
}

impl From<driver::Error> for Failure {
    fn from(error: driver::Error) -> Self {
        if error.kind() == ErrorKind::Settings { Self::usage(error.to_string()) } else { Self::new(error.to_string()) }
    }
}

impl From<scratch::target::TargetError> for Failure {
    fn from(error: scratch::target::TargetError) -> Self {
        Self::usage(error.to_string())
    }
}
