//! Byval arguments in the generic and the global address space. Every callee writes to its copy.

use crate::harness::{Target, around_body, check, fixture};
use anyhow::Result;
use std::fs;

/// Runs a body with `$space` as each wrong address space and `$inlining` as each of `attributes`.
fn check_in_each_space(
    name: &str,
    targets: &[Target],
    attributes: &[&str],
    model: fn(&[u32]) -> Vec<u32>,
) -> Result<()> {
    let body = fs::read_to_string(fixture("kernels").join(name))?;
    for inlining in attributes {
        for (space, cast) in [("$generic", "addrspacecast"), ("1", "bitcast")] {
            let body = body.replace("$space", space).replace("$cast", cast).replace("$inlining", inlining);
            check(targets, |target| Ok(around_body(&body, target)), model)?;
        }
    }
    Ok(())
}

#[test]
fn the_callee_has_a_copy_of_its_own() -> Result<()> {
    check_in_each_space("byval_call.ir", &Target::ALL, &["alwaysinline", "noinline"], |input| {
        let (written, read) = (input[8] as usize % 8, (input[8] >> 3) as usize % 8);
        vec![if written == read { !input[read] } else { input[read] }, input[written]]
    })
}

// OpenCL has neither recursion nor function pointers.

#[test]
fn each_level_of_a_recursion_has_a_copy() -> Result<()> {
    check_in_each_space("byval_recursion.ir", &[Target::Amdgpu, Target::Nvptx], &[""], |input| {
        vec![(1..=input[1] % 4 + 1).fold(0, |sum, level| sum ^ input[0].wrapping_add(level))]
    })
}

#[test]
fn an_indirect_callee_has_a_copy() -> Result<()> {
    check_in_each_space("byval_indirect.ir", &[Target::Amdgpu, Target::Nvptx], &[""], |input| {
        vec![if input[2] & 1 == 1 { input[0].wrapping_add(input[1]) } else { input[0] ^ input[1] }, input[0]]
    })
}
