//! Builds `client.c` against the library, and runs it.

use anyhow::Result;
use std::process::Command;
use xtask::tools;

#[test]
fn a_c_program_compiles_ir_and_ptx() -> Result<()> {
    let (folder, libraries) = (tempfile::tempdir()?, std::env::current_exe()?.with_file_name(""));
    let client = folder.path().join("client");
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-pedantic", "-Wall", "-Werror", "-pthread"])
        .arg(tools::root().join("src/capi/tests/client.c"));
    tools::run(cc.arg("-L").arg(&libraries).args(["-lscratch_c", "-o"]).arg(&client))?;
    let mut client = Command::new(client);
    client.args([tools::root().join("examples/hosts/spectrum.ll"), tools::libdevice(), tools::ptxas()]);
    tools::run(client.env("LD_LIBRARY_PATH", libraries).env_remove("SCRATCH_OPTIONS")).map(drop)
}
