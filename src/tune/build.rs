//! Compiles the collector, a shared library that the command carries inside itself. It uses no crate, so rustc suffices.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=collector");
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(["collector/mod.rs", "--edition=2024", "--crate-name=scratch_collector", "--crate-type=cdylib"]);
    rustc.args(["-Copt-level=2", "-Clto", "-Cstrip=symbols", "--target", &env::var("TARGET")?, "-o"]);
    rustc.arg(Path::new(&env::var("OUT_DIR")?).join("collector.so"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if rustc.status()?.success() { Ok(()) } else { Err("the collector did not compile".into()) }
}
