//! How a command fails, and how it tells the user.

use scratch_planner::options::OptionError;
use scratch_planner::target::TargetError;
use scratch_planner::text::printable;
use std::io::Write;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub message: String,
    /// The exit status.
    pub status: u8,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: 1 }
    }

    /// The command itself was wrong, as with clap's own errors.
    pub fn usage(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: 2 }
    }
}

impl From<TargetError> for Failure {
    fn from(error: TargetError) -> Self {
        Self::usage(error.to_string())
    }
}

impl From<OptionError> for Failure {
    fn from(error: OptionError) -> Self {
        Self::usage(error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// Writes a line to standard error in one piece, since parallel builds share it. If that fails there is nowhere left
/// to say so.
pub fn tell(severity: &str, message: &str) {
    let _ = std::io::stderr().write_all(format!("{severity}: {}\n", printable(message)).as_bytes());
}

impl From<scratch_tune::Error> for Failure {
    fn from(error: scratch_tune::Error) -> Self {
        Self::new(error.to_string())
    }
}
