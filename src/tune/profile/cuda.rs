//! Finds NVIDIA's driver and CUPTI, or says what is missing.

use crate::{Error, Result, at};
use libloading::Library;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const NAMES: [&str; 4] = ["libcupti.so.13", "libcupti.so.12", "libcupti.so.11", "libcupti.so"];
const NO_GPU: &str = "on other GPUs, `scratch tune --time COMMAND` tunes by a figure that the command prints";
pub const NO_CUPTI: &str = "CUPTI was not found: install it with the CUDA toolkit or with `pip install nvidia-cuda-cupti`, \
                            or name libcupti.so with --cupti";

pub fn driver() -> Result<Library> {
    // SAFETY: loading the driver starts nothing.
    unsafe { Library::new("libcuda.so.1") }
        .map_err(|error| Error(format!("NVIDIA's driver is missing ({error}); {NO_GPU}")))
}

/// Why no process loaded the collector.
pub fn silence() -> Error {
    // SAFETY: this is cuInit's type in cuda.h.
    let start = |driver: Library| unsafe {
        let result = driver.get::<unsafe extern "C" fn(u32) -> u32>(b"cuInit").map_or(0, |start| start(0));
        // The driver has threads now, so it must stay loaded.
        std::mem::forget(driver);
        result
    };
    match driver().map(start) {
        Err(missing) => missing,
        Ok(0) => Error("the run made no CUDA call here, or a wrapper cleared its environment".into()),
        Ok(code) => Error(format!("NVIDIA's driver has no usable GPU (cuInit gives error {code}); {NO_GPU}")),
    }
}

/// The libraries for the collector to try, in order. Bare names come last, for the loader's own search.
pub fn cupti(named: Option<&Path>) -> Result<Vec<PathBuf>> {
    if let Some(path) = named {
        return Ok(vec![path.canonicalize().map_err(at(path))?]);
    }
    let nvcc =
        which::which("nvcc").ok().and_then(|nvcc| Some(nvcc.canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
    let configured = ["CUDA_HOME", "CUDA_PATH"].into_iter().flat_map(env::var_os).map(PathBuf::from);
    let toolkits = configured.chain(nvcc).chain(["/usr/local/cuda".into()]);
    let mut found = within(toolkits, &["extras/CUPTI/lib64", "lib64", "lib"]);
    if found.is_empty() {
        let python = Command::new("python3").args(["-c", "import sys; print(*sys.path, sep='\\n')"]).output();
        let folders = String::from_utf8_lossy(&python.map(|python| python.stdout).unwrap_or_default()).into_owned();
        found = within(folders.lines().map(PathBuf::from), &["nvidia/cu13/lib", "nvidia/cuda_cupti/lib"]);
    }
    found.extend(NAMES.map(PathBuf::from));
    Ok(found)
}

fn within(roots: impl Iterator<Item = PathBuf>, folders: &[&str]) -> Vec<PathBuf> {
    let folders = roots.flat_map(|root| folders.iter().map(move |folder| root.join(folder)));
    folders.flat_map(|folder| NAMES.map(|name| folder.join(name))).flat_map(|path| path.canonicalize()).collect()
}
