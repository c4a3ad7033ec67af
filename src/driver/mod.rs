//! Compiles and explains modules in process, for the `scratch` command and for front ends.
//!
//! A program that uses this module calls [`link_llvm!`](crate::link_llvm) once. Any number of threads may compile at
//! the same time. Bad input is an [`Error`], but LLVM itself ends the process on some corrupt bitcode and on some IR
//! that a back end cannot select; [`exit_cleanly_on_crash`] makes that a message and exit status 1.

mod back_end;
mod check;
mod compile;
mod descriptor;
mod error;
mod explain;
mod features;
mod job;
mod probe;
mod read;
mod settings;

pub use crate::llvm::exit_cleanly_on_crash;
pub use back_end::{BackEnd, set_llvm_option};
pub use check::check_target;
pub use compile::{Compiled, compile};
pub use error::{Error, ErrorKind};
pub use explain::explain;
pub use read::{MAX_INPUT_BYTES, MAX_TYPE_NESTING};
pub use scratch_explain::figures::{Figures, FiguresFrom};
pub use scratch_explain::{Explanation, Function, JSON_VERSION, Kernel};
pub use settings::{Emit, Input, Level, Settings};

/// The version of the LLVM that the program is linked with, such as `22.1.8`.
pub fn llvm_version() -> String {
    crate::llvm::version().map_or_else(|| "unknown".into(), |[major, minor, patch]| format!("{major}.{minor}.{patch}"))
}
