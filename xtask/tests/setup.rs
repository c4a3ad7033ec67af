//! What set-up says where it cannot install. `PATH` is empty, so nothing can be installed by mistake.

use anyhow::Result;
use std::path::Path;
use std::process::Command;
use xtask::tools::LLVM_PREFIX_VARIABLE;

fn refusal(arguments: &[&str], llvm: Option<&Path>) -> Result<String> {
    let empty = tempfile::tempdir()?;
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.args(arguments).env_clear().env("PATH", empty.path()).env("SCRATCH_TOOLS", empty.path());
    let output = xtask.envs(llvm.map(|prefix| (LLVM_PREFIX_VARIABLE, prefix))).output()?;
    assert_eq!(output.status.code(), Some(1));
    Ok(String::from_utf8(output.stderr)?)
}

#[test]
fn without_apt_it_names_what_to_install() -> Result<()> {
    let message = refusal(&["test"], Some(&xtask::tools::llvm_prefix()))?;
    assert_eq!(message, "error: install a C++ compiler, Python 3 with pip, CMake, ccache, make\n");
    Ok(())
}

#[test]
fn a_named_llvm_is_never_replaced_by_another() -> Result<()> {
    let message = refusal(&["demo"], Some(Path::new("/no/llvm/here")))?;
    assert!(message.contains("/no/llvm/here, which lacks opt and llc 22, LLVM 22's headers"), "{message}");
    Ok(())
}

#[test]
fn without_conda_it_names_the_installers() -> Result<()> {
    let message = refusal(&["setup", "spirv"], None)?;
    assert!(message.contains("install micromamba, mamba or conda"), "{message}");
    Ok(())
}
