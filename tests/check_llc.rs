//! `cargo xtask check-llc` catches each kind of bad rewrite, and the cases leave scratch.

use anyhow::{Result, anyhow};
use xtask::check_llc::input::Input;
use xtask::check_llc::{Failure, check_module, check_rewrite};
use xtask::compile::Cache;
use xtask::compile::back_end::{self, Selector};
use xtask::compile::middle_end::{self, Optimised};
use xtask::compile::target::Target;
use xtask::process::Jobs;
use xtask::tools::{self, Product};

/// A kernel with this body, and these definitions beside it.
fn module(target: &Target, body: &str, beside: &str) -> String {
    let convention = match target.architecture() {
        "amdgcn" => "amdgpu_kernel",
        "nvptx64" => "ptx_kernel",
        _ => "spir_kernel",
    };
    let head = format!("define {convention} void @k(ptr addrspace(1) %out, i32 %n)");
    format!("target triple = \"{}\"\n{head} {{\n{body}\nret void\n}}\n{beside}\n", target.triple())
}

const GOOD_BODY: &str = "store i32 %n, ptr addrspace(1) %out";

/// The failures found when a rewrite turns a trivial kernel into `bad`, and claims that it has no scratch.
fn plant_module(target: &Target, options: &str, bad: String) -> Result<Vec<Failure>> {
    let stock = Optimised { ir: module(target, GOOD_BODY, ""), ..Optimised::default() };
    let planted = Optimised { ir: bad, scratch_free: vec!["k".to_owned()], ..Optimised::default() };
    Ok(check_rewrite(&Ok(stock), &Ok(planted), target, options, &Cache::temporary()?)?.failures)
}

fn plant(target: &str, options: &str, body: &str, beside: &str) -> Result<Vec<Failure>> {
    let target = Target::named(target)?;
    plant_module(&target, options, module(&target, body, beside))
}

/// The tools that newly reject the module, each with its selector.
fn rejections(failures: &[Failure]) -> Vec<(&str, Selector)> {
    let each = failures.iter().map(|failure| match failure {
        Failure::Rejected(selector, rejection) => (rejection.tool.as_str(), *selector),
        other => panic!("not a rejection: {other}"),
    });
    each.collect()
}

#[test]
fn a_harmless_rewrite_passes() -> Result<()> {
    for target in ["gfx942", "sm_90", "spirv64"] {
        let failures = plant(target, "", "store i32 0, ptr addrspace(1) %out", "")?;
        assert!(failures.is_empty(), "{target}: {failures:?}");
    }
    Ok(())
}

#[test]
fn a_failing_plugin_is_caught() -> Result<()> {
    let target = Target::named("sm_90")?;
    let plugin = Product::under_test(env!("CARGO_BIN_EXE_scratch")).plugin;
    let good = module(&target, GOOD_BODY, "");
    let report = check_module(good.as_bytes(), &target, &plugin, "policy=unknown", &Cache::temporary()?)?;
    assert_eq!(rejections(&report.failures), [("opt", Selector::Default)]);
    Ok(())
}

#[test]
fn invalid_ir_is_caught() -> Result<()> {
    let failures = plant("sm_90", "", "%a = add i32 %b, 1\n%b = add i32 %a, 1", "")?;
    assert_eq!(rejections(&failures), [("llc", Selector::Default)]);
    assert!(failures[0].to_string().contains("does not dominate"), "{}", failures[0]);
    Ok(())
}

#[test]
fn too_much_shared_memory_is_caught() -> Result<()> {
    let body = "%p = getelementptr i32, ptr addrspace(3) @slots, i32 %n\nstore volatile i32 %n, ptr addrspace(3) %p";
    let slots = "@slots = internal addrspace(3) global [100000 x i32] undef";
    let on_amdgpu = plant("gfx942", "", body, slots)?;
    assert_eq!(rejections(&on_amdgpu), [("llc", Selector::Default), ("llc", Selector::GlobalIsel)]);
    assert_eq!(rejections(&plant("sm_90", "", body, slots)?), [("ptxas", Selector::Default)]);
    Ok(())
}

#[test]
fn what_only_global_isel_rejects_is_caught() -> Result<()> {
    let body =
        "%v = load bfloat, ptr addrspace(1) %out\n%w = fadd bfloat %v, %v\nstore bfloat %w, ptr addrspace(1) %out";
    assert_eq!(rejections(&plant("gfx942", "", body, "")?), [("llc", Selector::GlobalIsel)]);
    Ok(())
}

#[test]
fn invalid_spirv_is_caught() -> Result<()> {
    let body = "%g = alloca i32, addrspace(4)\nstore volatile i32 %n, ptr addrspace(4) %g";
    assert_eq!(rejections(&plant("spirv64", "", body, "")?), [("spirv-val", Selector::Default)]);
    Ok(())
}

#[test]
fn a_lost_kernel_is_caught() -> Result<()> {
    let target = Target::named("sm_90")?;
    let failures = plant_module(&target, "", module(&target, GOOD_BODY, "").replace("@k(", "@clone("))?;
    assert!(matches!(failures[..], [Failure::KernelLost { .. }]), "{failures:?}");
    Ok(())
}

#[test]
fn a_false_claim_is_caught() -> Result<()> {
    for (target, space) in [("gfx942", 5), ("sm_90", 0)] {
        let body = format!(
            "%a = alloca [256 x i32], addrspace({space})
            %p = getelementptr i32, ptr addrspace({space}) %a, i32 %n
            store volatile i32 %n, ptr addrspace({space}) %p"
        );
        let failures = plant(target, "policy=eliminate", &body, "")?;
        assert!(
            matches!(failures[..], [Failure::FalseClaim { usage, .. }, ..] if usage.scratch >= 1024),
            "{failures:?}"
        );
    }
    Ok(())
}

/// Keeps so many words in registers at once.
fn holding(words: u32) -> String {
    let loads = (0..words).map(|i| format!("%v{i} = load volatile i32, ptr addrspace(1) %out\n"));
    let stores = (0..words).map(|i| format!("store volatile i32 %v{i}, ptr addrspace(1) %out\n"));
    loads.chain(stores).collect()
}

#[test]
fn a_refused_launch_is_caught_unless_the_user_gave_it_up() -> Result<()> {
    let failures = plant("sm_90", "block-size=128", &holding(100), "")?;
    assert!(matches!(failures[..], [Failure::SmallerBlocks { before: 1024, .. }]), "{failures:?}");
    assert!(plant("sm_90", "max-block-size=128", &holding(100), "")?.is_empty());
    Ok(())
}

#[test]
fn a_cap_above_the_users_limit_is_caught() -> Result<()> {
    let target = Target::named("sm_90")?;
    let capped = module(&target, &holding(50), "").replace("%n) {", "%n) \"nvvm.maxnreg\"=\"64\" {");
    let failures = plant_module(&target, "max-registers=32", capped)?;
    assert!(matches!(failures[..], [Failure::TooManyRegisters { .. }]), "{failures:?}");
    Ok(())
}

#[test]
fn spills_are_caught_under_speed_only() -> Result<()> {
    let body = holding(300);
    for target in ["gfx1100", "sm_90"] {
        let failures = plant(target, "policy=speed", &body, "")?;
        assert!(matches!(failures[..], [Failure::AddedSpills { before: 0, .. }, ..]), "{target}: {failures:?}");
        let failures = plant(target, "policy=eliminate;max-block-size=128", &body, "")?;
        assert!(failures.is_empty(), "{target}: {failures:?}");
    }
    Ok(())
}

#[test]
fn the_cases_leave_scratch() -> Result<()> {
    // No block can give each of 128 threads 1 KiB at once, and only sm_90's take turns.
    const TOO_LARGE: &str = "big_beside_small.c";
    let plugin = Product::under_test(env!("CARGO_BIN_EXE_scratch")).plugin;
    let cases = tools::files_under(&tools::root().join("tests/cases"), &["c"])?;
    let runs = cases.iter().flat_map(|case| ["gfx942", "gfx1100", "sm_90"].map(|target| (case, target)));
    let cache = Cache::lasting();
    let wrong = Jobs::default().map("cases", &runs.collect::<Vec<_>>(), |&(case, target)| {
        let (input, target) = (Input::read(case)?, Target::named(target)?);
        let rejected = |rejection| anyhow!("{} on {}: {rejection}", input.name, target.name);
        let options = "policy=eliminate;max-block-size=128";
        let ir = middle_end::with_plugin(&input.module_for(&target)?, &target, &plugin, options)?.map_err(rejected)?.ir;
        let usage =
            back_end::compile(&ir, &target, Selector::Default, &[], &cache)?.map_err(rejected)?.kernels["entry"];
        let is_wrong = usage.has_scratch() != (case.ends_with(TOO_LARGE) && target.name != "sm_90");
        Ok(is_wrong.then(|| format!("{} has {} B of scratch on {}", input.name, usage.scratch, target.name)))
    })?;
    let wrong: Vec<_> = wrong.into_iter().flatten().collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}
