//! Compiles and explains modules in process, for the `scratch` command and for front ends.
//!
//! A program that uses this module calls [`link_llvm!`](crate::link_llvm) once. Any number of threads may compile at
//! the same time. Bad input is an [`Error`], but LLVM itself ends the process on some corrupt bitcode and on some IR
//! that a back end cannot select; [`exit_cleanly_on_crash`] makes that a message and exit status 1.

mod check;
mod compile;
mod explain;
mod figures;
mod probe;
mod read;

pub use crate::llvm::exit_cleanly_on_crash;
pub use check::check_target;
pub use compile::{Compiled, Emit, compile};
pub use explain::{Explanation, Function, JSON_VERSION, Kernel, explain};
pub use figures::{Figures, FiguresFrom};
pub use read::{MAX_INPUT_BYTES, MAX_TYPE_NESTING};

use crate::options::{OptionError, Options};
use crate::target::TargetError;

/// A module, as IR text or bitcode.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What messages call it.
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// How to compile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What is unset here comes from `SCRATCH_OPTIONS`, then from the descriptor.
    pub options: Options,
    pub level: Level,
}

impl From<Options> for Settings {
    fn from(options: Options) -> Self {
        Self { options, level: Level::default() }
    }
}

/// LLVM's optimisation level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    O0,
    O1,
    O2,
    #[default]
    O3,
}

/// Why a compilation failed. Its text is fit for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad option or descriptor, or one that does not suit the module.
    Settings,
    /// The input is not a valid module, or is beyond a limit.
    Input,
    /// A pass or the back end reported an error, as `deny` does.
    Compilation,
}

impl Error {
    fn new(kind: ErrorKind, message: impl AsRef<str>) -> Self {
        Self { kind, message: crate::text::printable(message.as_ref()) }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<OptionError> for Error {
    fn from(error: OptionError) -> Self {
        Self::new(ErrorKind::Settings, error.to_string())
    }
}

impl From<TargetError> for Error {
    fn from(error: TargetError) -> Self {
        Self::new(ErrorKind::Settings, error.to_string())
    }
}

/// The version of the LLVM that the program is linked with, such as `22.1.8`.
pub fn llvm_version() -> String {
    crate::llvm::version().map_or_else(|| "unknown".into(), |[major, minor, patch]| format!("{major}.{minor}.{patch}"))
}

/// Runs `work` on a stack that is deep enough for LLVM's recursion, whatever the caller's thread has.
fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    const STACK_BYTES: usize = 64 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Error::new(ErrorKind::Compilation, format!("no thread: {error}")))?;
        let panicked = |_| Err(Error::new(ErrorKind::Compilation, "internal error; please report it with this input"));
        thread.join().unwrap_or_else(panicked)
    })
}
