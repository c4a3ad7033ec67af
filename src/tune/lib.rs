//! `scratch profile` and `scratch tune`: measure the user's own program on its GPU, and keep only what is faster.

// build.rs compiles the collector on its own. It is a module here only to be linted.
#[cfg(clippy)]
mod collector;
mod process;
pub mod profile;
mod show;
pub mod tune;

use std::fmt;
use std::path::Path;

/// A message for the user.
#[derive(Debug, PartialEq, Eq)]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// For `map_err`: names the file that an error is about.
fn at<E: fmt::Display>(path: &Path) -> impl FnOnce(E) -> Error {
    move |error| Error(format!("{}: {error}", path.display()))
}

fn temporary_folder() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("scratch-").tempdir().map_err(at(&std::env::temp_dir()))
}

/// The files in a folder that have this extension, in order.
fn files_in(folder: &Path, extension: &str) -> Result<Vec<std::path::PathBuf>> {
    let entries = std::fs::read_dir(folder).map_err(at(folder))?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    files.sort();
    Ok(files)
}
