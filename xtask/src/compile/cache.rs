//! Remembers what the stock tools made of an input, by its content.

use super::Verdict;
use crate::tools;
use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

pub struct Cache {
    folder: PathBuf,
    /// Keeps a temporary folder alive.
    _temporary: Option<tempfile::TempDir>,
}

impl Cache {
    /// The cache that lasts between runs.
    pub fn lasting() -> Self {
        Self { folder: tools::cache_dir().join("results"), _temporary: None }
    }

    /// An empty cache that goes away with this value.
    pub fn temporary() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self { folder: folder.path().to_owned(), _temporary: Some(folder) })
    }

    /// The stored result for this input and these settings, else what `compute` gives.
    pub(super) fn get_or<T: Serialize + DeserializeOwned>(
        &self,
        input: &[u8],
        settings: &str,
        compute: impl FnOnce() -> Result<Verdict<T>>,
    ) -> Result<Verdict<T>> {
        let path = self.folder.join(key(input, settings));
        if let Some(stored) = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(stored);
        }
        let result = compute()?;
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(&result)?)?;
        file.persist(path)?;
        Ok(result)
    }
}

/// Raise when a stored result would be computed or read differently.
const FORMAT: u32 = 3;

fn key(input: &[u8], settings: &str) -> String {
    let stamp = |tool: &Path| fs::metadata(tool).ok().map(|file| (file.len(), file.modified().ok()));
    let tools = [tools::llvm("opt"), tools::llvm("llc"), tools::ptxas(), tools::spirv_val()].map(|tool| stamp(&tool));
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{FORMAT} {tools:?} {settings}\0").as_bytes()).update(input);
    hasher.finalize().to_string()
}
