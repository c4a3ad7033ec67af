//! Shows an example kernel before and after the plugin.

use crate::compile::target::{Family, Target};
use crate::compile::{Usage, back_end};
use crate::setup::{self, Need};
use crate::table;
use crate::tools;
use anyhow::{Context, Result, anyhow};
use std::fs;
use std::path::Path;

const SOURCE: &str = "examples/demo/commonest.cu";
const TARGETS: [&str; 2] = ["sm_90", "gfx942"];

#[derive(clap::Args)]
pub struct Args {}

/// The example's compiles for one target.
pub struct Comparison {
    pub target: &'static str,
    pub stock: Usage,
    pub with_plugin: Usage,
    /// The command that uses the plugin, and its remarks.
    pub transcript: String,
}

pub fn run(_: Args) -> Result<()> {
    setup::install(&[Need::Build, Need::Cuda])?;
    let product = setup::product()?;
    println!("\n{SOURCE}:\n\n{}", fs::read_to_string(tools::root().join(SOURCE))?);
    let header = ["target", "compiler", "scratch B/thread", "shared B/block", "registers"];
    let mut rows = vec![header.map(str::to_owned).to_vec()];
    for Comparison { target, stock, with_plugin, transcript } in compare(&product.plugin)? {
        println!("{transcript}");
        for (compiler, usage) in [("clang", stock), ("clang with the plugin", with_plugin)] {
            let figures = [usage.scratch, usage.shared, usage.registers].map(|figure| figure.to_string());
            rows.push([target, compiler].map(str::to_owned).into_iter().chain(figures).collect());
        }
    }
    println!("{}\nThe figures are the back ends' own, NVIDIA's after ptxas.", table::render(&rows));
    println!("The plugin is {}\nThe driver is {}", product.plugin.display(), product.driver.display());
    Ok(())
}

pub fn compare(plugin: &Path) -> Result<Vec<Comparison>> {
    let plugin = plugin.strip_prefix(tools::root()).unwrap_or(plugin);
    let load = format!("-fpass-plugin={}", plugin.display());
    let comparisons = TARGETS.into_iter().map(|name| {
        let target = Target::named(name)?;
        let (stock, _) = compile(&target, &[])?;
        let (with_plugin, transcript) = compile(&target, &[&load, "-Rpass=scratch", "-Rpass-missed=scratch"])?;
        Ok(Comparison { target: name, stock, with_plugin, transcript })
    });
    comparisons.collect()
}

fn compile(target: &Target, extra: &[&str]) -> Result<(Usage, String)> {
    let language: &[&str] =
        if target.family == Family::Amdgpu { &["-xhip"] } else { &["-xcuda", "--cuda-feature=+ptx80"] };
    let processor = format!("--offload-arch={}", target.name);
    let common = [&processor, "--offload-device-only", "-nogpuinc", "-nogpulib", "-O3", "-S", "-o-", SOURCE];
    let arguments = [language, &common, extra].concat();
    let mut clang = tools::clang();
    let output = tools::run(clang.args(&arguments).current_dir(tools::root()).env_remove("SCRATCH_OPTIONS"))?;
    let compiled = back_end::finish(&output.stdout, 0.0, target)?.map_err(|rejection| anyhow!("{rejection}"))?;
    let usage = compiled.kernels.into_values().next().context("the example has no kernel")?;
    Ok((usage, format!("$ clang {}\n{}", arguments.join(" "), String::from_utf8_lossy(&output.stderr))))
}
