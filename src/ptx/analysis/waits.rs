//! Finds loops in which a thread may wait for another block.
//!
//! ```text
//! wait: ld.volatile.global.u32 %r1, [%rd1];
//!       setp.lt.u32 %p1, %r1, %r2;
//!       @%p1 bra wait;
//! ```
//!
//! Such a kernel only ends if the blocks that it waits for are resident too, so nothing may lower its occupancy. A wait
//! reads global memory in a way that sees other blocks' writes, and gets no work done by it. A doubtful loop counts as one.

use super::opcodes::{Class, class, each_read, each_written, is_volatile};
use crate::syntax::{Function, Instruction, Operand, Space, Term};

/// The numbers of its instructions.
type Loop = std::ops::RangeInclusive<usize>;

/// Whether a memory instruction can see what another thread does while both run.
pub fn polls(instruction: &Instruction) -> bool {
    instruction.name == "atom"
        || (instruction.name == "ld" && is_volatile(instruction) && instruction.space() != Some(Space::Local))
}

/// Whether it makes the next plain load see newer data.
fn refreshes(instruction: &Instruction) -> bool {
    matches!(instruction.name, "membar" | "fence" | "nanosleep")
}

pub fn spins(function: &Function) -> bool {
    let instructions = &function.instructions;
    if !instructions.iter().any(|it| polls(it) || refreshes(it) || (it.name == "ld" && it.has("cg"))) {
        return false;
    }
    let (mut writes, mut fences) = (vec![Vec::new(); function.registers.len()], Vec::new());
    for (index, instruction) in instructions.iter().enumerate() {
        each_written(instruction, |register| writes[register].push(index));
        fences.extend(refreshes(instruction).then_some(index));
    }
    instructions.iter().zip(innermost_loops(function)).any(|(it, around)| {
        let changes = |operand: &Operand| {
            let mut found = false;
            operand.each_leaf(&mut |leaf| {
                found |= leaf
                    .register()
                    .zip(around.as_ref())
                    .is_some_and(|(it, around)| varies(function, &writes, around, it, 4));
            });
            found
        };
        // A function may be called in a loop.
        let repeats = around.is_some() || !function.is_kernel;
        match (it.name, &it.operands[..]) {
            _ if !repeats || it.space().is_some_and(|space| space != Space::Global) => false,
            ("ld", _) if polls(it) => true,
            ("ld", [_, address, ..]) => {
                let is_fresh = |around| it.has("cg") || has_any(around, &fences);
                around.as_ref().is_some_and(is_fresh) && !it.has("nc") && !changes(address)
            }
            ("atom", [_, address, value, ..]) => {
                // Counting, or retrying with a newer value, waits for nobody.
                let moves_on = around.is_none() || changes(address);
                let counts = ["add", "inc", "dec"].iter().any(|name| it.has(name));
                let is_lock = it.has("cas") || it.has("exch");
                let works = match value.term {
                    Term::Integer(number) => number != 0 && !is_lock && (counts || moves_on),
                    _ => changes(value) || (changes(address) && !is_lock) || it.ty.is_some_and(|ty| !ty.is_integer()),
                };
                !works
            }
            _ => false,
        }
    })
}

/// `places` are in order.
fn has_any(around: &Loop, places: &[usize]) -> bool {
    places.get(places.partition_point(|at| at < around.start())).is_some_and(|at| around.contains(at))
}

/// Whether the register differs from trip to trip, and is not just computed again on each.
fn varies(function: &Function, writes: &[Vec<usize>], around: &Loop, register: usize, depth: u32) -> bool {
    match writes[register][..] {
        ref places if !has_any(around, places) => false,
        [at] if depth > 0 && is_recomputed(&function.instructions[at]) => {
            let mut found = false;
            each_read(&function.instructions[at], |input| found |= varies(function, writes, around, input, depth - 1));
            found
        }
        _ => true,
    }
}

fn is_recomputed(instruction: &Instruction) -> bool {
    class(instruction) == Class::Arithmetic || instruction.space() == Some(Space::Parameter)
}

/// For each instruction, the text from a target to the nearest later branch that goes back to it.
fn innermost_loops(function: &Function) -> Vec<Option<Loop>> {
    let (mut loops, mut open) = (vec![None; function.instructions.len()], Vec::new());
    for (index, instruction) in function.instructions.iter().enumerate().rev() {
        if let Some(&Term::Label(label)) = instruction.operands.last().map(|operand| &operand.term) {
            let targets = function.labels[label].targets.iter().chain([&label]);
            open.extend(targets.map(|&target| function.labels[target].position..=index));
        }
        while open.pop_if(|around| !around.contains(&index)).is_some() {}
        loops[index] = open.last().cloned();
    }
    loops
}
