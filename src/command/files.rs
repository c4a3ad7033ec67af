//! Reads inputs within the size limit, and writes outputs whole or not at all.

use crate::failure::{Failure, Result};
use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

const MAX_INPUT_BYTES: usize = 1 << 30;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether writing `output` would destroy `input`, under any name.
pub fn are_the_same(input: &Path, output: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()));
    let input = identity(if is_standard_stream(input) { Path::new("/dev/stdin") } else { input });
    !is_standard_stream(output) && input.is_some() && input == identity(output)
}

pub struct Source {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let name = if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = read_within_limit(path).map_err(|error| Failure::new(format!("cannot read {name}: {error}")))?;
        Ok(Self { name, bytes })
    }
}

fn read_within_limit(path: &Path) -> io::Result<Vec<u8>> {
    let limit = MAX_INPUT_BYTES as u64;
    let too_large = || io::Error::other(format!("it is larger than the limit of {} GiB", limit >> 30));
    let stream: Box<dyn Read> = if is_standard_stream(path) {
        Box::new(io::stdin())
    } else if fs::metadata(path)?.len() > limit {
        return Err(too_large());
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_INPUT_BYTES { Err(too_large()) } else { Ok(bytes) }
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result {
    let mut output = io::stdout().lock();
    match output.write_all(bytes.as_ref()).and_then(|()| output.flush()) {
        // A reader such as `head` may stop early.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes to `path`, or to standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    // Replacing the file behind `/dev/stdout` would cut off whoever has it open.
    if is_standard_stream(path) || are_the_same(Path::new("/dev/stdout"), path) {
        return print(bytes);
    }
    replace(path, bytes).map_err(|error| Failure::new(format!("cannot write {}: {error}", path.display())))
}

/// Readers of `path` see either its old contents or all of `bytes`.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening it shows whether we may write it, which a rename would not ask.
    let permissions = match OpenOptions::new().write(true).open(path) {
        Ok(mut device) if !device.metadata()?.is_file() => return device.write_all(bytes),
        Ok(existing) => Some(existing.metadata()?.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = behind_links(path);
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    // These errors would name the temporary file, which means nothing to the user.
    let made = builder.prefix(".scratch-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    let mut temporary = made.map_err(|error| io::Error::from(error.kind()))?;
    temporary.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.persist(&path).map(drop).map_err(|failure| failure.error)
}

/// The file that `path` leads to, which need not exist. Opening `path` has already ruled out a loop.
fn behind_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(link) = fs::read_link(&path) {
        path.pop();
        path.push(link);
    }
    path
}
