//! The demo, the release archive and the scaling benchmark, on the product just built.

use anyhow::Result;
use std::fs;
use std::num::NonZeroUsize;
use std::process::Command;
use xtask::compile::target::Target;
use xtask::scaling::{self, Shape};
use xtask::tools::{self, Product};
use xtask::{demo, dist};

fn product() -> Product {
    Product::under_test(env!("CARGO_BIN_EXE_scratch"))
}

fn printed(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(tools::run(command)?.stdout)?)
}

#[test]
fn the_demo_kernel_leaves_scratch() -> Result<()> {
    for demo::Comparison { target, stock, with_plugin, transcript } in demo::compare(&product().plugin)? {
        assert!(stock.has_scratch() && !with_plugin.has_scratch(), "{target}: {stock} before, {with_plugin} after");
        assert!(transcript.contains("remark: "), "{transcript}");
    }
    Ok(())
}

#[test]
fn the_unpacked_archive_works() -> Result<()> {
    const KERNEL: &str = "#include <scratch.h>
        kernel void pick(global int *data) {
          SCRATCH_PAD(int, pad, 2);
          pad[0] = data[0], pad[1] = data[1];
          data[0] = pad[data[2]];
        }";
    let folder = tempfile::tempdir()?;
    let archive = dist::pack(&product(), &folder.path().join("out"))?;
    let in_folder = |program| {
        let mut command = Command::new(program);
        command.current_dir(&folder).env_clear().env("HOME", folder.path());
        command
    };
    tools::run(Command::new("tar").arg("--strip-components=1").arg("-xf").arg(archive).current_dir(&folder))?;
    fs::write(folder.path().join("pick.cl"), KERNEL)?;
    let clang = |flags: &[&str]| {
        let target = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib"];
        printed(in_folder(tools::llvm("clang")).args(target).args(["-O2", "-Iinclude", "-S", "pick.cl"]).args(flags))
    };
    let driver = || in_folder(folder.path().join("bin/scratch"));
    let is_lowered = |code: &str| code.contains("pick") && !code.contains("scratch.alloca");

    clang(&["-emit-llvm", "-o", "pick.ll"])?;
    assert!(!is_lowered(&fs::read_to_string(folder.path().join("pick.ll"))?));
    assert!(is_lowered(&clang(&["-fpass-plugin=lib/libscratch.so", "-o-"])?));
    assert!(is_lowered(&printed(driver().args(["compile", "pick.ll"]))?));

    let plugin = printed(driver().arg("plugin-path"))?;
    assert!(plugin.starts_with(&*folder.path().canonicalize()?.to_string_lossy()), "{plugin}");
    let opt = ["-load-pass-plugin", plugin.trim_end(), "-passes=scratch", "-S", "pick.ll"];
    assert!(is_lowered(&printed(in_folder(tools::llvm("opt")).args(opt))?));

    for file in ["share/doc/scratch/LICENSE", "share/bash-completion/completions/scratch"] {
        assert!(fs::metadata(folder.path().join(file))?.len() > 0, "{file}");
    }
    Ok(())
}

#[test]
fn each_scaling_shape_gives_the_passes_work() -> Result<()> {
    for shape in Shape::all() {
        for name in ["gfx942", "sm_90"] {
            let target = Target::named(name)?;
            let modules = [shape.module(3, &target)];
            let [cost] = scaling::measure(&modules, &target, &product().plugin, "policy=eliminate", NonZeroUsize::MIN)?;
            assert!(cost.placed > 0 && cost.seconds > 0.0 && cost.bytes > 0.0, "{shape:?} on {name}");
        }
    }
    Ok(())
}
