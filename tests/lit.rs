//! Runs LLVM's lit over `tests/lit`. `LIT_FILTER=REGEX` picks tests by path.

use anyhow::{Context, Result, ensure};
use std::path::Path;
use xtask::tools::{self, Product};

#[test]
fn lit() -> Result<()> {
    let product = Product::under_test(env!("CARGO_BIN_EXE_scratch"));
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lit");
    let mut lit = tools::lit()?;
    for (name, path) in [
        ("plugin", product.plugin),
        ("driver", product.driver),
        ("output", output),
        ("root", tools::root()),
        ("libdevice", tools::libdevice()),
    ] {
        lit.arg(format!("--param={name}={}", path.display()));
    }
    lit.arg(format!("--param=llvm={}", tools::llvm_major()?));
    lit.args(["--succinct", "--verbose", "--no-progress-bar", "--show-unsupported"]);
    let run = lit.arg(tools::root().join("tests/lit")).env("PATH", tools::search_path()?).output();
    let run = run.context("cannot run lit")?;
    let report = String::from_utf8_lossy(&run.stdout);
    println!("{report}{}", String::from_utf8_lossy(&run.stderr));
    ensure!(run.status.success(), "lit failed");
    ensure!(!report.contains("Unsupported Tests"), "lit skipped tests");
    Ok(())
}
