//! Estimates how values differ between the threads of a warp. Only costs depend on it.

use super::opcodes::{Class, Transfer, class};
use super::pointers::Pointers;
use super::ssa::{Dependents, Source, Ssa, Value};
use crate::syntax::{Instruction, Operand, Space, Term};
use scratch_planner::facts::Uniformity;

/// Each round carries what is known through one more level of branches.
const MOST_ROUNDS: usize = 3;

pub struct Uniformities<'a> {
    ssa: &'a Ssa<'a>,
    values: Vec<Uniformity>,
    /// The blocks where threads that went different ways may meet.
    rejoins: Vec<bool>,
    /// The loops that threads leave on different trips.
    left_apart: Vec<bool>,
}

impl<'a> Uniformities<'a> {
    pub fn new(ssa: &'a Ssa<'a>, dependents: &Dependents, pointers: &Pointers) -> Self {
        let mut known = Self {
            ssa,
            values: vec![Uniformity::Uniform; ssa.values.len()],
            rejoins: vec![false; ssa.cfg.blocks.len()],
            left_apart: vec![false; ssa.cfg.loops.len()],
        };
        for _ in 0..MOST_ROUNDS {
            dependents.solve(1..ssa.values.len(), |value| {
                let old = known.values[value];
                if old != Uniformity::Scattered {
                    known.values[value] = known.evaluate(value, pointers).max(old);
                }
                known.values[value] != old
            });
            if !known.follow_branches() {
                break;
            }
        }
        known
    }

    /// A value as it is read in a block.
    pub fn at(&self, value: Value, block: usize) -> Uniformity {
        let (own, cfg) = (self.values[value], &self.ssa.cfg);
        let its_loop = cfg.blocks[self.ssa.values[value].block].innermost_loop;
        let differs_by_trip = |it: usize| self.left_apart[it] && !cfg.is_in_loop(block, it);
        if own == Uniformity::Uniform && its_loop.is_some_and(differs_by_trip) { Uniformity::Drifting } else { own }
    }

    pub fn is_in_divergent_loop(&self, block: usize) -> bool {
        self.ssa.cfg.blocks[block].innermost_loop.is_some_and(|it| self.left_apart[it])
    }

    /// Returns whether anything new was found.
    fn follow_branches(&mut self) -> bool {
        let (ssa, cfg) = (self.ssa, &self.ssa.cfg);
        let splits = |block: usize| {
            let last = cfg.blocks[block].instructions.clone().next_back();
            cfg.blocks[block].successors.len() > 1
                && last.is_some_and(|last| ssa.reads(last).any(|value| self.at(value, block) != Uniformity::Uniform))
        };
        let splits: Vec<_> = (0..cfg.blocks.len()).map(splits).collect();
        let before = (self.rejoins.clone(), self.left_apart.clone());
        for (index, block) in cfg.blocks.iter().enumerate() {
            let follows_split = block.predecessors.iter().any(|&from| splits[from]);
            // Threads in a loop's header are on the same trip.
            self.rejoins[index] = match cfg.loop_headed_by(index) {
                Some(_) => follows_split && block.predecessors.iter().filter(|&&from| from >= index).count() > 1,
                None => follows_split || splits[block.dominator],
            };
            for &next in block.successors.iter().filter(|_| splits[index]) {
                for left in cfg.loops_around(index).take_while(|&around| !cfg.is_in_loop(next, around)) {
                    self.left_apart[left] = true;
                }
            }
        }
        before.0 != self.rejoins || before.1 != self.left_apart
    }

    fn evaluate(&self, value: Value, pointers: &Pointers) -> Uniformity {
        let (ssa, definition) = (self.ssa, &self.ssa.values[value]);
        let mut most = Uniformity::Uniform;
        ssa.each_input(value, |input| most = most.max(self.at(input, definition.block)));
        let (index, instruction) = match definition.source {
            Source::Outside => return Uniformity::Scattered,
            Source::Phi(_) if self.rejoins[definition.block] => return most.max(Uniformity::Drifting),
            Source::Phi(_) => return most,
            Source::Instruction(index) => (index, &ssa.function.instructions[index]),
        };
        if let Some(load) = Transfer::of(instruction) {
            let is_argument = matches!(load.base.term, Term::Variable(it) if ssa.function.parameters.contains(&it));
            let is_own = match load.space {
                Some(Space::Parameter) => !ssa.function.is_kernel || (!is_argument && load.base.register().is_none()),
                space => space == Some(Space::Local) || pointers.operand(ssa, index, load.base).is_some(),
            };
            return if is_own || most != Uniformity::Uniform { Uniformity::Scattered } else { most };
        }
        match (instruction.name, instruction.operands.get(1).map(|operand| &operand.term)) {
            ("setp", _) => most.min(Uniformity::Drifting),
            (_, Some(Term::Symbol(name))) if ["%tid", "%lane", "%warpid"].iter().any(|it| name.starts_with(it)) => {
                Uniformity::Strided
            }
            // The indices of a ring buffer never come back together, as the depths of a stack do.
            _ if most == Uniformity::Drifting && self.wraps_around(index, instruction) => Uniformity::Scattered,
            ("mul" | "mad", _) if most == Uniformity::Strided && self.picks_a_row(index) => Uniformity::Scattered,
            _ if class(instruction) == Class::Arithmetic => most,
            _ => Uniformity::Scattered,
        }
    }

    /// Whether it multiplies the thread's number by a length, which sets neighbours far apart.
    fn picks_a_row(&self, index: usize) -> bool {
        let ssa = self.ssa;
        let [_, left, right, ..] = &ssa.function.instructions[index].operands[..] else { return false };
        let is_row = |thread, length| {
            ssa.literal(index, length).is_none()
                && ssa.value(index, length).is_some_and(|it| self.values[it] == Uniformity::Uniform)
                && ssa.value(index, thread).is_some_and(|it| self.counts_threads(it, 4))
        };
        is_row(left, right) || is_row(right, left)
    }

    /// Whether the value rises by one from each thread to the next.
    fn counts_threads(&self, value: Value, depth: u32) -> bool {
        let Some((index, instruction)) = self.ssa.instruction(value) else { return false };
        let counts =
            |operand| depth > 0 && self.ssa.value(index, operand).is_some_and(|it| self.counts_threads(it, depth - 1));
        match (instruction.name, &instruction.operands[..]) {
            ("mov", [_, Operand { term: Term::Symbol(name), .. }]) => *name == "%tid.x",
            ("mov" | "cvt" | "add", [_, terms @ ..]) | ("mad", [_, _, _, terms @ ..]) => terms.iter().any(counts),
            _ => false,
        }
    }

    /// Shorter masks only test a few bits, and longer ones widen a narrow number.
    fn wraps_around(&self, index: usize, instruction: &Instruction) -> bool {
        let Some(literal) = instruction.operands.get(2).and_then(|it| self.ssa.literal(index, it)) else {
            return false;
        };
        // The mask may have been scaled by the size of an element.
        let mask = literal.checked_shr(literal.trailing_zeros()).unwrap_or(0);
        instruction.name == "rem"
            || (instruction.name == "and" && (7..1 << 15).contains(&mask) && mask & (mask + 1) == 0)
    }
}
