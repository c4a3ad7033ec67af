//! Embeds the descriptors in `targets/`, which is a link to the repository's so that a package holds them too.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new("targets").canonicalize()?;
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let row = |path: &Path| format!("({:?}, include_str!({path:?})),", path.file_stem().unwrap_or_default());
    let rows: String = paths.iter().map(|path| row(path)).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("targets.rs"), format!("&[{rows}]"))?)
}
