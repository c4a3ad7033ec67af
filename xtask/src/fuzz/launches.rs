//! Checks that a program amid its hazard still builds, links and launches.

use super::generate::Program;
use super::hazard::Hazard;
use super::trial::{Finding, Trial, same_results, sound};
use crate::check_llc::Report;
use crate::compile::middle_end::{self, Optimised};
use crate::compile::{Verdict, nvptx};
use crate::tools;
use anyhow::{Result, ensure};
use std::fs;
use std::process::Command;

impl Trial<'_> {
    /// What check-llc cannot know to ask of a module.
    pub(super) fn keeps_its_launch(&self, before: &Optimised, after: &Optimised, report: &Report) -> Result<()> {
        let (hazard, options) = (self.setting.rules.hazard, &self.setting.options);
        let variables = |module: &Optimised| module.ir.matches(" addrspace(3) global ").count();
        let has_budget = options.contains("shared-budget=");
        if hazard == Some(Hazard::Optix) || hazard == Some(Hazard::DynamicShared) && !has_budget {
            ensure!(variables(after) <= variables(before), "shared memory is added where none may be");
        }
        let comparison = &report.comparisons[0];
        let (Ok(before), Ok(after)) = (&comparison.before, &comparison.after) else { return Ok(()) };
        let (seconds, stock) = (after.llc_seconds + after.vendor_seconds, before.llc_seconds + before.vendor_seconds);
        ensure!(
            self.campaign.args.most_extra_seconds.is_none_or(|extra| seconds <= stock + extra),
            "the back end is slow: {seconds:.1} s, up from {stock:.1} s"
        );
        for (kernel, before) in &before.kernels {
            let Some(after) = after.kernels.get(kernel) else { continue };
            if hazard == Some(Hazard::GridBarrier) && !has_budget {
                ensure!(after.occupancy >= before.occupancy, "fewer blocks stay resident: {after}, from {before}");
            }
            if hazard == Some(Hazard::CuMode) && !options.contains("home=") {
                ensure!(after.scratch <= before.scratch, "there is more scratch: {after}, from {before}");
            }
        }
        Ok(())
    }

    /// Compiles a program's two modules apart. With the passes on either or both, they must link where stock's do,
    /// take blocks as large, and give the same results. Tells whether stock's link.
    pub(super) fn links(&self, program: &Program) -> Result<Finding<bool>> {
        let (target, platform) = (&self.setting.target, &self.setting.rules.platform);
        let modules = [format!("{}{}", program.imports, program.definitions), program.library.clone()];
        let compile = |options: &str| -> Result<Verdict<Vec<String>>> {
            let plugin = &self.campaign.product.plugin;
            let each = modules.iter().map(|module| {
                let optimised = middle_end::with_plugin(platform.module(module).as_bytes(), target, plugin, options)?;
                Ok(optimised.map(|optimised| optimised.ir))
            });
            Ok(each.collect::<Result<Vec<_>>>()?.into_iter().collect())
        };
        // The repairs alone stand for stock LLVM, which rejects what needs them.
        let Ok(stock) = compile("policy=off")? else { return Ok(Ok(false)) };
        let Ok(before) = nvptx::link(&[&stock[0], &stock[1]], target)? else { return Ok(Ok(false)) };
        let (ours, programs) = (sound!(compile(&self.setting.options)?), std::slice::from_ref(program));
        let whole = self.module(programs);
        let stock_is_right = same_results(programs, &whole, &joined(&[&stock[0], &stock[1]])?).is_ok();
        for (which, pair) in [
            ("both", [&ours[0], &ours[1]]),
            ("the caller", [&ours[0], &stock[1]]),
            ("the callee", [&stock[0], &ours[1]]),
        ] {
            let (pair, with) = (pair.map(String::as_str), |fault| format!("{fault:#}\nwith the passes on {which}"));
            let after = sound!(nvptx::link(&pair, target)?.map_err(|rejection| with(anyhow::anyhow!("{rejection}"))));
            for kernel in &program.kernels {
                let [before, after] = [&before, &after].map(|usage| nvptx::largest_block(usage[&kernel.name]));
                if after < before.min(kernel.bound.min(self.setting.rules.largest_block).into()) {
                    return Ok(Err(with(anyhow::anyhow!("linked blocks shrink to {after} threads, from {before}"))));
                }
            }
            if stock_is_right {
                sound!(same_results(programs, &whole, &joined(&pair)?).map_err(with));
            }
        }
        Ok(Ok(true))
    }
}

fn joined(modules: &[&str; 2]) -> Result<String> {
    let (folder, names) = (tempfile::tempdir()?, ["caller.ll", "callee.ll"]);
    names.iter().zip(modules).try_for_each(|(name, ir)| fs::write(folder.path().join(name), ir))?;
    let linked = tools::run(Command::new(tools::llvm("llvm-link")).arg("-S").args(names).current_dir(&folder))?;
    Ok(String::from_utf8(linked.stdout)?)
}
