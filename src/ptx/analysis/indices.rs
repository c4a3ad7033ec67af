//! Takes an offset apart into an index, a scale and a constant. ptxas does not fold a chain of multiplications and
//! sums, so a rewrite that starts from the index has shorter addresses, and shares them between objects.
//!
//! ```text
//! mul.wide.s32 %rd2, %r1, 4;
//! add.s64 %rd3, %rd1, %rd2;           // %rd1 is 64 bytes into the frame
//! ld.local.u32 %r2, [%rd3+8];         // at 4 * %r1 + 72
//! ```

use super::opcodes::{Transfer, is_plain_integer};
use super::pointers::Pointers;
use super::ranges::Ranges;
use super::ssa::Ssa;

/// The most instructions that are looked through.
const LONGEST: usize = 8;

/// An offset is `scale` times the index, plus `constant`, modulo two to the 32.
#[derive(Clone, Copy)]
pub struct Index {
    /// The index is this operand of this instruction, as it was when that last ran.
    pub instruction: usize,
    pub operand: usize,
    pub scale: i32,
    pub constant: i32,
}

pub fn index(ssa: &Ssa, pointers: &Pointers, ranges: &Ranges, access: usize) -> Option<Index> {
    let transfer = Transfer::of(&ssa.function.instructions[access])?;
    let (mut value, mut found) = (ssa.value(access, transfer.base)?, None);
    let (mut scale, mut constant) = (1_i32, transfer.offset as i32);
    for _ in 0..LONGEST {
        let Some((at, instruction)) = ssa.instruction(value).filter(|it| is_plain_integer(it.1)) else { break };
        let known = |operand: usize| {
            let operand = instruction.operands.get(operand)?;
            let is_null = pointers.operand(ssa, at, operand).is_some_and(|pointer| pointer.may_be_null);
            ranges.operand(at, operand)?.constant().filter(|_| !is_null).map(|number| number as i32)
        };
        let (operand, factor, addend) = match (instruction.name, known(1), known(2)) {
            ("add", _, Some(addend)) => (1, 1, addend),
            ("add", Some(addend), _) => (2, 1, addend),
            ("mul", _, Some(factor)) if !instruction.has("hi") => (1, factor, 0),
            ("shl", _, Some(by @ 0..32)) => (1, 1 << by, 0),
            ("cvt", ..) if matches!(instruction.opcode, "cvt.s64.s32" | "cvt.u64.u32") => (1, 1, 0),
            _ => break,
        };
        let Some(input) = ssa.value(at, &instruction.operands[operand]).filter(|&it| ssa.bits(it) >= 32) else { break };
        // An address that is left would still hold the frame's start.
        if pointers.of(input).is_some() && instruction.name != "add" {
            break;
        }
        (value, constant, scale) =
            (input, constant.wrapping_add(scale.wrapping_mul(addend)), scale.wrapping_mul(factor));
        found = pointers.of(value).is_none().then_some(Index { instruction: at, operand, scale, constant });
    }
    found
}
