//! Tells caches when our output may differ.

use crate::failure::{Failure, Result};
use scratch_planner::measured::PlanFile;
use scratch_planner::options::Options;
use scratch_planner::target;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// Changes with the options, the files that they name, and the build of scratch that is in the file `code`. Fails
/// if those files are not valid.
pub fn fingerprint(options: &Options, code: &Path) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    let build = fs::metadata(code)?;
    (format!("{options:?}"), build.len(), build.modified()?).hash(&mut hasher);
    if let Some(name) = &options.target {
        target::load(name)?.to_toml()?.hash(&mut hasher);
    }
    if let Some(plan) = &options.plan {
        PlanFile::read(plan.as_ref()).map_err(Failure::usage)?;
        fs::read(plan)?.hash(&mut hasher);
    }
    Ok(hasher.finish())
}
