//! Adds up the work that a thread does besides using its objects, and the registers that it keeps live.

use super::objects::Access;
use super::opcodes::{Transfer, each_read, each_written};
use super::ssa::{Ssa, Value};
use super::uniformity::Uniformities;
use crate::calls::CallGraph;
use crate::syntax::{Instruction, Kind, Space, Term};
use rustc_hash::FxHashSet;
use scratch_planner::facts::{Uniformity, Workload};

/// So few bytes remain in any cache.
const SMALL_TABLE: u64 = 8192;

pub struct Estimator<'a> {
    pub ssa: &'a Ssa<'a>,
    pub graph: &'a CallGraph<'a>,
    pub uniformities: &'a Uniformities<'a>,
    pub frequencies: &'a [f64],
    pub accesses: &'a [Access],
}

/// Roughly the machine instructions that it becomes.
fn weight(instruction: &Instruction) -> f64 {
    const ITERATIVE: f64 = 12.0;
    const CALL: f64 = 30.0;
    match instruction.name {
        "mov" | "cvta" => 0.0,
        "cvt" if instruction.opcode.len() == "cvt.u32.u64".len() && !instruction.opcode.contains('f') => 0.0,
        "ld" | "st" if instruction.space() == Some(Space::Parameter) => 0.0,
        "bra" if instruction.guard.is_none() => 0.0,
        "div" | "rem" | "sqrt" | "rcp" if !instruction.has("approx") => {
            ITERATIVE * instruction.ty.map_or(1.0, |ty| f64::from(ty.bits.div_ceil(32)))
        }
        "call" => CALL,
        _ => 1.0,
    }
}

impl Estimator<'_> {
    /// The whole workload; and that without the cold region, if there is one.
    pub fn estimate(&self) -> (Workload, Option<Workload>) {
        let (live_words, other_live_words) = self.live_words();
        let sum = |skipped| Workload { live_words, other_live_words, ..self.sum(skipped) };
        (sum(None), self.cold_region().map(|start| sum(Some(start))))
    }

    /// Leaves out the blocks that `skipped` dominates.
    fn sum(&self, skipped: Option<usize>) -> Workload {
        let (ssa, mut work) = (self.ssa, Workload::default());
        let mut is_private = vec![false; ssa.function.instructions.len()];
        self.accesses.iter().for_each(|access| is_private[access.instruction] = true);
        // How many global loads of its block each value waits for in turn. Independent loads overlap.
        let mut waits = vec![0; ssa.values.len()];
        for (block, &frequency) in self.frequencies.iter().enumerate() {
            if skipped.is_some_and(|start| ssa.cfg.dominates(start, block)) {
                continue;
            }
            let (mut slowest, mut pieces) = (Vec::new(), FxHashSet::default());
            for index in ssa.cfg.blocks[block].instructions.clone() {
                let instruction = &ssa.function.instructions[index];
                let in_block = ssa.reads(index).filter(|&value| ssa.values[value].block == block);
                let mut before = in_block.map(|value| waits[value]).max().unwrap_or(0);
                work.instructions += if is_private[index] { 0.0 } else { frequency * weight(instruction) };
                if let Some(transfer) = Transfer::of(instruction).filter(|_| !is_private[index]) {
                    let address = ssa.value(index, transfer.base);
                    let uniformity = address.map_or(Uniformity::Uniform, |it| self.uniformities.at(it, block));
                    let is_scattered = uniformity == Uniformity::Scattered;
                    match transfer.space {
                        Some(Space::Parameter | Space::Local) => {}
                        Some(Space::Constant) if uniformity == Uniformity::Uniform => {}
                        Some(Space::Shared) => work.shared_accesses += frequency,
                        space if is_scattered && (space == Some(Space::Constant) || self.is_in_table(address, 4)) => {
                            work.table_accesses += frequency;
                        }
                        _ => {
                            // Accesses to one piece of a record miss the cache only once.
                            if is_scattered && pieces.insert((address, transfer.offset >> 4)) {
                                work.scattered_accesses += frequency;
                            } else if !is_scattered && uniformity != Uniformity::Uniform {
                                work.streamed_bytes += frequency * f64::from(transfer.bytes());
                            }
                            if !transfer.writes {
                                slowest.resize(slowest.len().max(before + 1), Uniformity::Uniform);
                                slowest[before] = uniformity.max(slowest[before]);
                                before += 1;
                            }
                        }
                    }
                }
                waits[ssa.results(index)].fill(before);
            }
            for uniformity in slowest {
                *match uniformity {
                    Uniformity::Uniform => &mut work.uniform_waits,
                    Uniformity::Scattered => &mut work.scattered_waits,
                    _ => &mut work.streamed_waits,
                } += frequency;
            }
        }
        work
    }

    /// Whether the address is in a small variable, or a narrow index away from one that all threads share.
    fn is_in_table(&self, address: Option<Value>, depth: u32) -> bool {
        let ssa = self.ssa;
        let Some((index, instruction)) = address.and_then(|address| ssa.instruction(address)) else { return false };
        match (instruction.name, instruction.operands.get(1).map(|it| &it.term)) {
            ("mov" | "cvta", Some(Term::Symbol(name))) => {
                self.graph.variable(name).and_then(|it| it.bytes).is_some_and(|bytes| bytes <= SMALL_TABLE)
            }
            ("add" | "cvta", _) if depth > 0 => {
                let is_shared =
                    |value: Value| self.uniformities.at(value, ssa.values[value].block) == Uniformity::Uniform;
                // A sum of uniform values is only a base, which says nothing of the index that is added to it.
                let is_table = |value| {
                    (!is_shared(value) || self.is_variable(value, depth)) && self.is_in_table(Some(value), depth - 1)
                };
                ssa.reads(index).any(is_table)
                    || ssa.reads(index).all(|value| is_shared(value) || self.is_narrow(value, depth))
            }
            _ => false,
        }
    }

    fn is_variable(&self, value: Value, depth: u32) -> bool {
        self.ssa.instruction(value).is_some_and(|(index, instruction)| {
            matches!(instruction.operands.get(1).map(|it| &it.term), Some(Term::Symbol(name)) if self.graph.variable(name).is_some())
                || (depth > 0 && self.ssa.reads(index).any(|input| self.is_variable(input, depth - 1)))
        })
    }

    fn is_narrow(&self, value: Value, depth: u32) -> bool {
        let Some((index, instruction)) = self.ssa.instruction(value) else { return false };
        let literal = instruction.operands.get(2).and_then(|operand| self.ssa.literal(index, operand));
        match (instruction.name, literal) {
            ("ld" | "cvt", _) if instruction.ty.is_some_and(|ty| ty.bits == 8) => true,
            ("and", Some(mask)) => mask.cast_unsigned() < SMALL_TABLE / 4,
            ("shr", Some(24..)) if instruction.ty.is_some_and(|ty| ty.bits == 32) => true,
            ("cvt", _) | ("mul", Some(..=16)) | ("shl", Some(..=4)) if depth > 0 => {
                self.ssa.reads(index).next().is_some_and(|input| self.is_narrow(input, depth - 1))
            }
            _ => false,
        }
    }

    /// The start of code that holds all the accesses, and that threads enter by their own data, outside all loops.
    fn cold_region(&self) -> Option<usize> {
        let (ssa, cfg) = (self.ssa, &self.ssa.cfg);
        let common = self.accesses.iter().rev().map(|it| it.block).reduce(|a, b| cfg.common_dominator(a, b))?;
        let tests_data = |block: usize| {
            let (index, test) = ssa.instruction(ssa.reads(cfg.branch(ssa.function, block)?).next()?)?;
            let is_own = ssa.reads(index).any(|value| self.uniformities.at(value, block) == Uniformity::Scattered);
            // A test of an integer more often says whether a loop has any trips.
            Some(is_own && cfg.blocks[block].innermost_loop.is_none() && test.ty?.kind == Kind::Float)
        };
        let above = std::iter::successors(Some(common), |&block| (block > 0).then(|| cfg.blocks[block].dominator));
        let is_start =
            |&block: &usize| matches!(cfg.blocks[block].predecessors[..], [it] if tests_data(it) == Some(true));
        let start = above.filter(is_start).last()?;
        // Threads that only leave have no work that could get slower.
        let mut others = ssa.instructions().filter(|&(_, _, block)| !cfg.dominates(start, block));
        others.any(|(_, it, _)| matches!(it.name, "st" | "atom" | "red")).then_some(start)
    }

    /// The most words live at once, with and without those loaded from constant offsets. A register lives from its
    /// first mention in the text to its last, or to the end of a loop that reads it and that it is set before.
    fn live_words(&self) -> (u32, u32) {
        let (function, cfg) = (self.ssa.function, &self.ssa.cfg);
        let mut extents = vec![(usize::MAX, 0); cfg.loops.len()];
        for (index, block) in cfg.blocks.iter().enumerate() {
            for around in cfg.loops_around(index) {
                let (start, end) = extents[around];
                extents[around] = (start.min(block.instructions.start), end.max(block.instructions.end));
            }
        }
        let mut lives = vec![(usize::MAX, 0); function.registers.len()];
        for (index, instruction, block) in self.ssa.instructions() {
            each_read(instruction, |register| {
                let (start, end) = lives[register];
                let outermost = cfg.loops_around(block).take_while(|&around| start < extents[around].0).last();
                lives[register].1 = end.max(outermost.map_or(index, |around| extents[around].1));
            });
            // ptxas takes constants and a kernel's arguments from where they are.
            let is_free = match (instruction.name, instruction.operands.get(1)) {
                ("mov", Some(source)) => !matches!(source.term, Term::Register(_) | Term::List(_)),
                ("ld", _) => function.is_kernel && instruction.space() == Some(Space::Parameter),
                _ => false,
            };
            if !is_free {
                each_written(instruction, |register| lives[register].0 = lives[register].0.min(index));
            }
        }
        let mut is_fixed_load = vec![false; lives.len()];
        for access in self.accesses.iter().filter(|access| access.reach.stride == 0) {
            each_written(&function.instructions[access.instruction], |register| is_fixed_load[register] = true);
        }
        let peak = |counts_fixed_loads: bool| {
            let mut changes = vec![0_i64; function.instructions.len() + 1];
            for (register, &(start, end)) in lives.iter().enumerate() {
                if start < end && (counts_fixed_loads || !is_fixed_load[register]) {
                    let words = i64::from(function.registers[register].ty.map_or(2, |ty| (ty.bits + 16) / 32));
                    changes[start] += words;
                    changes[end] -= words;
                }
            }
            changes.iter().fold((0, 0), |(live, most), change| (live + change, most.max(live + change))).1 as u32
        };
        (peak(true), peak(false))
    }
}
