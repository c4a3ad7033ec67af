//! A quick, seeded part of what `cargo xtask fuzz` does, and proof that its checks can fail.

use anyhow::Result;
use clap::{Parser, ValueEnum};
use xtask::compile::target::Target;
use xtask::fuzz::platform::{Bound, Platform};
use xtask::fuzz::{self, Args, Hazard, Tally, second_run};
use xtask::simulate::{self, Launch, Module};
use xtask::tools::Product;

fn campaign(arguments: &str) -> Result<Tally> {
    let args = Args::try_parse_from(arguments.split(' '))?;
    let tally = fuzz::campaign(&Product::under_test(env!("CARGO_BIN_EXE_scratch")), &args)?;
    tally.conclude()?;
    Ok(tally)
}

#[test]
fn random_programs_keep_their_results() -> Result<()> {
    let tally = campaign("fuzz --programs 1000 --llc-every 100")?;
    assert!(tally.passed >= 990 && tally.compiled >= 5, "{tally}");
    for home in ["registers", "shared", "slab", "split", "constant", "argument", "memory"] {
        assert!(tally.homes.contains_key(home), "no object has the home {home}\n{tally}");
    }
    Ok(())
}

#[test]
fn programs_amid_each_hazard_still_build_link_and_launch() -> Result<()> {
    for hazard in Hazard::value_variants().iter().filter_map(Hazard::to_possible_value) {
        let name = hazard.get_name();
        let args = Args::try_parse_from(["fuzz", "--hazard", name, "--batch=2", "--programs=8", "--llc-every=1"])?;
        let tally = fuzz::campaign(&Product::under_test(env!("CARGO_BIN_EXE_scratch")), &args)?;
        // Amid some hazards it is right that nothing moves. ptxas takes no OptiX calls.
        assert!(tally.failures == 0 && tally.passed >= 7 && tally.compiled > 0, "{name}: {tally}");
    }
    Ok(())
}

#[test]
fn programs_from_llvm_stress_compile() -> Result<()> {
    assert_eq!(campaign("fuzz --stress --programs 100 --llc-every 0")?.passed, 100);
    Ok(())
}

#[test]
fn a_run_that_promotes_nothing_fails() {
    let tally = Tally { passed: 1000, homes: [("memory".to_owned(), 2000)].into(), ..Tally::default() };
    assert!(tally.conclude().is_err());
}

/// What the interpreter says when a kernel that stores its thread's number is rewritten to `body`.
fn verdict(body: &str) -> Result<String> {
    let platform = Platform::of(&Target::named("sm_90")?);
    let kernel = |body: &str| {
        Module::parse(&platform.module(&format!(
            "@slots = internal addrspace(3) global [64 x i32] undef, align 4\n\
             define ptx_kernel void @k(ptr addrspace(1) %all.in, ptr addrspace(1) %all.out) {} {{\n{}{body}\n\
             store i32 %v, ptr addrspace(1) %out, align 4\nret void\n}}\n",
            platform.kernel_attributes(Bound::None),
            platform.prologue(),
        )))
    };
    let (before, after) = (kernel("%v = add i32 %thread, 0")?, kernel(body)?);
    let outcome = simulate::compare(&before, &after, "k", &Launch::sampled([4, 4, 4], 1));
    Ok(outcome.map_or_else(|error| error.to_string(), |_| "the same".into()))
}

#[test]
fn each_kind_of_wrong_rewrite_is_caught() -> Result<()> {
    let through_slot = |index: &str| {
        format!(
            "%p = getelementptr i32, ptr addrspace(3) @slots, i32 {index}\n\
             store i32 %thread, ptr addrspace(3) %p, align 4\n%v = load i32, ptr addrspace(3) %p, align 4"
        )
    };
    for (body, expected) in [
        (through_slot("%thread"), "the same"),
        (through_slot("%id.x"), "two threads overlap in shared memory"),
        (through_slot("64"), "an access is out of bounds"),
        ("%v = load i32, ptr addrspace(3) @slots, align 4".into(), "the results differ"),
        ("%v = and i32 %thread, 31".into(), "the results differ"),
        ("%z = and i32 poison, 0\n%v = or i32 %z, %thread".into(), "a result is poison"),
        ("%p = getelementptr i8, ptr addrspace(1) %in, i32 2\n%v = load i32, ptr addrspace(1) %p".into(), "misaligned"),
    ] {
        let found = verdict(&body)?;
        assert!(found.contains(expected), "{body}\ngives: {found}");
    }
    Ok(())
}

#[test]
fn a_change_by_a_second_run_is_caught() {
    let module = |value: u32, group: u32, bound: u32| {
        format!(
            "define i32 @f() #{group} {{\n  ret i32 {value}\n}}\nattributes #{group} = {{ \"bound\"=\"{bound}\" }}\n"
        )
    };
    assert!(second_run::unchanged(&module(1, 0, 64), &module(1, 5, 64)).is_ok());
    assert!(second_run::unchanged(&module(1, 0, 64), &module(2, 0, 64)).is_err());
    assert!(second_run::unchanged(&module(1, 0, 64), &module(1, 0, 32)).is_err());
}
