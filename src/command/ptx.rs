//! The PTX front end, as the commands use it.

use crate::failure::{Failure, Result};
use crate::files::Source;
use scratch_planner::options::Options;
use scratch_ptx::ptxas::Ptxas;
use scratch_ptx::{Optimized, Settings};
use std::path::Path;

/// `ptxas`, with the user's limit on registers.
pub fn assembler(ptxas: &Path, options: &Options) -> Ptxas {
    let limit = options.max_registers.map(|limit| format!("--maxrregcount={limit}").into());
    Ptxas { program: ptxas.to_owned(), arguments: limit.into_iter().collect() }
}

pub fn text(source: &Source) -> Result<&str> {
    str::from_utf8(&source.bytes).map_err(|error| {
        let line = 1 + source.bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        Failure::new(format!("{}:{line}: PTX must be ASCII or UTF-8", source.name))
    })
}

pub fn optimize(source: &Source, settings: &Settings) -> Result<Optimized> {
    scratch_ptx::optimize(text(source)?, settings).map_err(|error| failure(source, error))
}

pub fn failure(source: &Source, error: scratch_ptx::Error) -> Failure {
    match error.line {
        Some(line) => Failure::new(format!("{}:{line}: {}", source.name, error.message)),
        None => Failure::usage(format!("{}: {}", source.name, error.message)),
    }
}

/// Fails if `deny` found an object in memory.
pub fn enforce_deny(source: &Source, optimized: &Optimized) -> Result {
    if optimized.denied.is_empty() {
        return Ok(());
    }
    Err(Failure::new(format!("{}: {}", source.name, optimized.denied.join("\n  "))))
}
