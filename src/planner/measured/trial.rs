//! How `scratch tune` and a compiler talk: through the folder that `SCRATCH_TUNE` names.
//!
//! The tuner posts a trial there before each build. Each compilation leaves a receipt there for each kernel, which says
//! what it could try and what it did. So a build that missed the trial shows by its missing receipts.

use super::{Entry, PlanFile};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

pub const VARIABLE: &str = "SCRATCH_TUNE";
const TRIAL: &str = "trial";
const RECEIPTS: &str = "receipts";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Trial {
    /// By symbol. Every other function is left alone.
    Candidates(BTreeMap<String, Request>),
    /// As with `plan=FILE`.
    Plan(PlanFile),
}

/// Stock.
impl Default for Trial {
    fn default() -> Self {
        Self::Candidates(BTreeMap::new())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub block_size: Option<u32>,
    /// A place in the kernel's shortlist for that block size. Without one, no object moves.
    pub candidate: Option<usize>,
    pub max_registers: Option<u32>,
    pub shared_spills: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// What was done, as a plan would ask for it.
    pub entry: Entry,
    /// Absent unless the trial named the kernel.
    pub request: Option<Request>,
    /// The length of its shortlist.
    pub candidates: usize,
    /// The caps that keep every launch, rising. Each is the most that lets some number of blocks be resident.
    pub register_caps: Vec<u32>,
    /// The same for the kernel with nothing moved, at this request's block size.
    pub stock_register_caps: Vec<u32>,
    pub may_share_spills: bool,
    /// For a request, the facts and the predicted gain, so that a recording can test the cost model.
    #[serde(default)]
    pub model: serde_json::Value,
}

fn at(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("{VARIABLE}: {}: {error}", path.display())
}

impl Trial {
    /// Removes the receipts of the last one.
    pub fn post(&self, folder: &Path) -> Result<(), String> {
        let _ = fs::remove_dir_all(folder.join(RECEIPTS));
        let post = || {
            fs::create_dir_all(folder.join(RECEIPTS))?;
            fs::write(folder.join(TRIAL), serde_json::to_vec(self)?)
        };
        post().map_err(at(folder))
    }

    pub(super) fn read(folder: &Path) -> Result<Self, String> {
        let read = || Ok(serde_json::from_slice(&fs::read(folder.join(TRIAL))?)?);
        read().map_err(at(folder))
    }
}

impl Receipt {
    /// Several compilations may write the same kernel's at once, so it appears whole.
    pub(super) fn leave_in(&self, folder: &Path) -> Result<(), String> {
        let name = format!("{:x}", xxhash_rust::xxh3::xxh3_128(format!("{:?}", self.entry.identity()).as_bytes()));
        let leave = || {
            let file = tempfile::NamedTempFile::new_in(folder)?;
            fs::write(&file, serde_json::to_vec(self)?)?;
            file.into_temp_path().persist(folder.join(RECEIPTS).join(name)).map_err(io::Error::from)
        };
        leave().map_err(at(folder))
    }
}

/// In the order of their identities.
pub fn receipts(folder: &Path) -> Result<Vec<Receipt>, String> {
    let read = |file: io::Result<fs::DirEntry>| Ok(serde_json::from_slice(&fs::read(file?.path())?)?);
    let receipts = fs::read_dir(folder.join(RECEIPTS)).and_then(|files| files.map(read).collect());
    let mut receipts: Vec<Receipt> = receipts.map_err(at(folder))?;
    receipts.sort_by(|a, b| a.entry.identity().cmp(&b.entry.identity()));
    Ok(receipts)
}
