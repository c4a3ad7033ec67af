//! Finds words that are loaded, combined with a value and stored again, as by `counts[i]++`. Shared memory can do that
//! in one instruction, which the thread does not wait for.

use super::objects::Access;
use super::opcodes::{Transfer, is_plain_integer};
use super::ssa::Ssa;
use scratch_planner::WORD;

/// The most accesses between the load and the store.
const FARTHEST: usize = 8;

/// Instructions of one block, by their indices. Only the operation reads the load, and only the store the operation.
#[derive(Clone, Copy)]
pub struct Update {
    pub load: usize,
    pub operation: usize,
    /// Which operand of the operation is not the loaded one.
    pub operand: usize,
    pub store: usize,
}

pub fn updates(ssa: &Ssa, accesses: &[Access]) -> Vec<Update> {
    (0..accesses.len()).filter_map(|last| update(ssa, &accesses[..last], &accesses[last])).collect()
}

fn update(ssa: &Ssa, earlier: &[Access], store: &Access) -> Option<Update> {
    let instructions = &ssa.function.instructions;
    let word_at = |index: usize| {
        let transfer = Transfer::of(&instructions[index]).filter(|it| it.lane_bytes == WORD && it.data.len() == 1)?;
        Some((ssa.value(index, transfer.base)?, transfer.offset))
    };
    let only_source = |index: usize, operand: usize| {
        let operand = instructions[index].operands.get(operand)?.elements().first()?;
        let value = ssa.value(index, operand).filter(|&it| ssa.values[it].uses == 1 && ssa.bits(it) == 32)?;
        ssa.instruction(value).filter(|_| ssa.values[value].block == store.block)
    };
    if !store.writes || instructions[store.instruction].guard.is_some() {
        return None;
    }
    let (address, (operation, combining)) = (word_at(store.instruction)?, only_source(store.instruction, 1)?);
    let sides: &[usize] = match combining.name {
        _ if !is_plain_integer(combining) || combining.operands.len() != 3 => return None,
        "add" | "and" | "or" | "xor" | "min" | "max" => &[1, 2],
        "sub" => &[1],
        _ => return None,
    };
    let unchanged = earlier.iter().rev().take(FARTHEST).take_while(|access| !access.writes);
    sides.iter().find_map(|&side| {
        let (load, _) = only_source(operation, side)?;
        let is_same_word = unchanged.clone().any(|access| access.instruction == load) && word_at(load)? == address;
        is_same_word.then_some(Update { load, operation, operand: 3 - side, store: store.instruction })
    })
}
