//! Wide integers as storage, in signatures and in control flow, on PoCL.

use crate::harness::{Target, back_end, check_body, compile, run_on_pocl, words};
use anyhow::Result;
use xtask::opencl::Argument;

fn number(words: &[u32]) -> u128 {
    words[..4].iter().rev().fold(0, |number, &word| number << 32 | u128::from(word))
}

fn image(numbers: &[u128]) -> Vec<u32> {
    numbers.iter().flat_map(|number| words(&number.to_le_bytes())).collect()
}

#[test]
fn fields_keep_their_offsets() -> Result<()> {
    check_body("wide_record.ir", &[Target::Spirv], |input| {
        // The tag, padding, two numbers, 96 bits with padding, and the end.
        let mut record = input[..16].to_vec();
        let slot = 2 + 4 * (input[16] as usize & 1);
        record[slot..slot + 4].copy_from_slice(&input[20..24]);
        record[10..13].copy_from_slice(&input[24..27]);
        record[14] = input[0];
        record
    })
}

#[test]
fn tables_calls_loops_and_switches_carry_them() -> Result<()> {
    check_body("wide_flow.ir", &[Target::Spirv], |input| {
        const TABLE: [u128; 4] = [1 << 100 | 7, u128::MAX, 1 << 64, 1];
        let step = TABLE[input[8] as usize % 4];
        let (mut sum, mut carries) = (number(input), 0);
        for _ in 0..=input[9] % 4 {
            let (next, carry) = sum.overflowing_add(step);
            (sum, carries) = (next, carries + u32::from(carry));
        }
        let kind = [0, 10, 20, 0][input[8] as usize % 4];
        [image(&[sum]), vec![carries, kind]].concat()
    })
}

#[test]
fn vectors_of_them_work_lane_by_lane() -> Result<()> {
    check_body("wide_vectors.ir", &[Target::Spirv], |input| {
        let mut lanes = [0, 1].map(|lane| number(&input[4 * lane..]).max(number(&input[12 - 4 * lane..])));
        let picked = lanes[input[16] as usize & 1];
        lanes[input[17] as usize & 1] = picked >> 72;
        image(&lanes)
    })
}

#[test]
fn a_kernel_takes_one_as_sixteen_bytes() -> Result<()> {
    let kernel = "define spir_kernel void @kernel(ptr addrspace(1) %out, i128 %number) {
          %box = alloca i128, align 16
          store i128 %number, ptr %box
          %held = load i128, ptr %box
          %next = add i128 %held, 1
          store i128 %next, ptr addrspace(1) %out
          ret void
        }";
    for level in ["-O0", "-O3"] {
        let spirv = back_end(&compile(kernel, Target::Spirv, &[level])?, Target::Spirv, level)?;
        let (mut output, number) = ([0; 4], (7u128 << 64) - 1);
        run_on_pocl(&spirv, 4, &mut [Argument::Buffer(&mut output), Argument::Value(&number.to_le_bytes())])?;
        assert_eq!(output, [0, 0, 7, 0]);
    }
    Ok(())
}
