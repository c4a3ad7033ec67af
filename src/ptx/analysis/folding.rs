//! Finds results that are constant given the entries of a small table. ptxas knows nothing of a loaded value, but once
//! these are constants it can drop the work that hangs on them.
//!
//! ```text
//! ld.local.u8 %rs1, [%rd1];           // 1, 2 or 3
//! shr.u16 %rs2, %rs1, 2;              // 0
//! ```

use super::conditions::{Bound, Condition, when};
use super::interval::Interval;
use super::objects::Access;
use super::opcodes::{Transfer, is_plain_integer};
use super::ranges::{compute, narrowed};
use super::ssa::{Dependents, Ssa};
use super::tables::Table;
use crate::syntax::{Kind, Operand};
use scratch_planner::WORD;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Larger tables seldom have bits in common.
const MOST_ENTRIES: usize = 64;

/// Instructions with their results, if the table holds the frame's `bytes`.
pub fn constants(
    ssa: &Ssa,
    dependents: &Dependents,
    accesses: &[Access],
    table: &Table,
    bytes: &Range<i64>,
) -> Vec<(usize, i64)> {
    let loaded = |load: &Access| Some((ssa.results(load.instruction).next()?, entries(ssa, load, table, bytes)?));
    let mut known: BTreeMap<_, _> = accesses.iter().filter_map(loaded).collect();
    let mut pending: BTreeSet<_> = known.keys().flat_map(|&value| dependents.of(value)).copied().collect();
    let mut constants = Vec::new();
    while let Some(value) = pending.pop_first() {
        let Some((index, instruction)) =
            ssa.instruction(value).filter(|it| it.1.name != "ld" && is_plain_integer(it.1))
        else {
            continue;
        };
        let is_false = |it: Condition| match (known.get(&it.value), it.bound) {
            (Some(&interval), Bound::Literal(bound)) => narrowed(interval, it, Interval::exactly(bound)).is_none(),
            _ => false,
        };
        let impossible = [false, true].into_iter().find(|&holds| when(ssa, value, holds).into_iter().any(is_false));
        constants.extend(impossible.map(|holds| (index, i64::from(!holds))));
        let mut input = |operand: &Operand| {
            let derived = ssa.value(index, operand).and_then(|value| known.get(&value).copied());
            derived.or(ssa.literal(index, operand).map(Interval::exactly)).or(Some(Interval::all(64, true)))
        };
        let bits = ssa.bits(value).min(64);
        let Some(result) = compute(instruction, false, &mut input).map(|result| result.wrapped(bits)) else { continue };
        if bits >= 16 && result.high - result.low < 1 << (bits - 1) {
            constants.extend(result.constant().map(|constant| (index, constant as i64)));
            known.insert(value, result);
            pending.extend(dependents.of(value));
        }
    }
    constants
}

/// What a load can give, if it reads nothing but constant entries.
fn entries(ssa: &Ssa, load: &Access, table: &Table, bytes: &Range<i64>) -> Option<Interval> {
    let (instruction, (first, last)) = (&ssa.function.instructions[load.instruction], load.reached_bytes());
    let (ty, lanes) = (instruction.ty?, Transfer::of(instruction)?.data.len());
    let offsets = (load.reach.low as i64..=load.reach.high as i64).step_by(load.reach.stride.max(1) as usize);
    let is_simple = !load.writes && lanes == 1 && ty.is_integer() && load.bytes <= WORD;
    if !is_simple || !bytes.contains(&first) || !bytes.contains(&last) || offsets.size_hint().0 > MOST_ENTRIES {
        return None;
    }
    let entry = |offset: i64| {
        let at = (offset - bytes.start) as usize;
        let entry = Interval::exactly(table.number(at, load.bytes as usize)).view(ty.bits, ty.kind == Kind::Signed);
        (!table.is_written[at / WORD as usize]).then_some(entry)
    };
    // The rewrite reads zero outside the table.
    let outside = load.may_leave.then_some(Some(Interval::exactly(0)));
    offsets.map(entry).chain(outside).reduce(|all, entry| Some(all?.join(entry?)))?
}
