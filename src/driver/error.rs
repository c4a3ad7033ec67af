//! Why a compilation failed.

use crate::options::OptionError;
use crate::target::TargetError;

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
    pub(super) fn new(kind: ErrorKind, message: impl AsRef<str>) -> Self {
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
