//! The alloca intrinsic, and allocas in the wrong address space or block.

use crate::harness::{Target, check_body};
use anyhow::Result;

fn pick(words: &[u32], index: u32) -> u32 {
    words[index as usize % words.len()]
}

#[test]
fn each_call_of_a_wrapper_gets_a_slot_that_outlives_it() -> Result<()> {
    check_body("wrapped_slots.ir", &Target::ALL, |input| {
        vec![pick(&input[..4], input[12]), pick(&input[4..8], input[13]), pick(&input[8..12], input[14]), 0, 1]
    })
}

#[test]
fn allocas_in_other_spaces_still_hold_their_values() -> Result<()> {
    check_body("misplaced_allocas.ir", &Target::ALL, |input| {
        let chosen = if input[9] & 1 == 0 { &input[..4] } else { &input[4..8] };
        vec![pick(&input[..4], input[8]), pick(chosen, input[8]), chosen.iter().fold(0, |sum, word| sum ^ word)]
    })
}

#[test]
fn an_alloca_in_a_loop_is_hoisted() -> Result<()> {
    check_body("alloca_in_loop.ir", &Target::ALL, |input| {
        vec![(0..3).map(|round| pick(&input[4 * round..][..4], input[12])).fold(0, u32::wrapping_add)]
    })
}

#[test]
fn objects_of_two_iterations_stay_apart() -> Result<()> {
    // SPIR-V has no stack that can grow.
    check_body("allocas_in_a_chain.ir", &[Target::Amdgpu], |input| vec![input[2], input[1]])
}
