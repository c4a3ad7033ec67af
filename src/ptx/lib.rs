//! PTX in, PTX out: gives the objects in each function's local depot the homes that pay. Needs no LLVM.

#![forbid(unsafe_code)]

pub mod calls;
pub mod ptxas;
pub mod syntax;

use std::fmt;

/// Why a module cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// From 1; absent if the cause is not in the text.
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let line = text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count() + 1;
        Self { line: Some(line), message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
