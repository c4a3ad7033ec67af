//! Finds other programs.

use std::env;
use std::path::PathBuf;

/// NVIDIA's assembler: the one on `PATH`, else the CUDA toolkit's, else the one that the project's set-up installs.
pub fn ptxas() -> Option<PathBuf> {
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let own = env::home_dir().map(|home| home.join(".cache/gpu-scratch/tools/cuda/nvidia/cu13"));
    let mut toolkits = toolkits.chain(["/usr/local/cuda".into()]).chain(own);
    which::which("ptxas").ok().or_else(|| toolkits.find_map(|toolkit| which::which(toolkit.join("bin/ptxas")).ok()))
}
