//! The command line: one file a command, and what they share.

mod compile;
mod files;
mod flags;

use clap::{Parser, Subcommand};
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
}

pub fn main() -> ExitCode {
    driver::exit_cleanly_on_crash();
    let result = match Arguments::parse().command {
        Command::Compile(arguments) => compile::run(&arguments),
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
