//! `scratch COMPILER ARGS...`: runs a compiler with placement in it.

mod clang;
pub mod compiler;
pub mod dry_run;
pub mod jobs;
mod nvcc;
pub mod ptxas_flags;
pub mod stand_in;

use crate::failure::{Result, tell};
use crate::flags::Flags;
use crate::installation::Installation;
use crate::tools;
use compiler::{Compiler, Family};
use scratch_planner::measured;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Returns the compiler's exit status.
pub fn run(words: &[OsString], flags: &Flags, installation: &Installation) -> Result<u8> {
    let (compiler, options) = (Compiler::parse(words, Path::new("."))?, flags.options()?);
    let mut command = compiler.cached();
    // The plugin and our stand-ins read their options there. Of two values the later holds.
    let mut text = std::env::var_os("SCRATCH_OPTIONS").unwrap_or_default();
    text.extend(flags.given().map(|(key, value)| OsString::from(format!(";{key}={value}"))));
    command.env("SCRATCH_OPTIONS", &text);
    // The tuner learns of each kernel from its compilation.
    if std::env::var_os(measured::VARIABLE).is_some() {
        command.env("CCACHE_DISABLE", "1").env("BUILDCACHE_DISABLE", "true");
    }
    let status = match compiler.family {
        Some(Family::Nvcc) => nvcc::run(&compiler, command, &options, installation)?,
        Some(Family::Clang) => clang::run(&compiler, command, text, &options, installation)?,
        None if compiler.may_compile_gpu_code() => {
            let cause = format!("{} is neither nvcc nor clang", compiler::name(&compiler.program));
            stand_in::pass_over(&options, "note", &cause).map(|()| None)?
        }
        None => None,
    };
    let Some(status) = status else { return Err(tools::exec(Command::new(&words[0]).args(&words[1..]))) };
    for server in &compiler.servers {
        tell("scratch: note", &format!("{} was left out, since it would compile without scratch", server.display()));
    }
    Ok(status)
}
