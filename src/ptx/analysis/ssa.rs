//! Static single assignment, beside the text: says which value each register holds wherever it is read.
//!
//! PTX registers can be assigned many times. Each assignment defines a value, and a phi defines one where different
//! ones meet: on the iterated dominance frontier of the assignments, after Cytron and others. A copy defines none.
//! Values are numbered in reverse post-order, so only a phi can depend on a later one.

use super::cfg::Cfg;
use super::opcodes::{each_read, each_written};
use crate::syntax::{Function, Instruction, Operand, Term};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

pub type Value = usize;

/// What a register holds before it is assigned.
pub const UNDEFINED: Value = 0;

pub enum Source {
    /// Before the function starts: nothing, or a parameter that is passed in a register.
    Outside,
    Instruction(usize),
    /// Each input with the block that it comes from. A guarded assignment has one too, of its own and the old value.
    Phi(Vec<(Value, usize)>),
}

pub struct Definition {
    pub source: Source,
    pub block: usize,
    pub register: usize,
    /// How many operands and live phis read it.
    pub uses: u32,
}

pub struct Ssa<'a> {
    pub function: &'a Function<'a>,
    pub cfg: Cfg,
    pub values: Vec<Definition>,
    /// The registers that instructions read, with their values.
    reads: Vec<(usize, Value)>,
    reads_of: Vec<Range<usize>>,
    results_of: Vec<Range<Value>>,
    phis_of: Vec<Range<Value>>,
}

impl<'a> Ssa<'a> {
    pub fn new(function: &'a Function<'a>) -> Self {
        let (cfg, count) = (Cfg::new(function), function.instructions.len());
        let undefined = Definition { source: Source::Outside, block: 0, register: 0, uses: 0 };
        let mut ssa = Self {
            function,
            values: vec![undefined],
            reads: Vec::new(),
            reads_of: vec![0..0; count],
            results_of: vec![0..0; count],
            phis_of: vec![0..0; cfg.blocks.len()],
            cfg,
        };
        let initial = ssa.define();
        ssa.rename(initial);
        ssa.prune();
        ssa
    }

    /// The value that `register` holds as the instruction reads it.
    pub fn read(&self, instruction: usize, register: usize) -> Value {
        let reads = &self.reads[self.reads_of[instruction].clone()];
        reads.iter().find(|read| read.0 == register).map_or(UNDEFINED, |read| read.1)
    }

    pub fn value(&self, instruction: usize, operand: &Operand) -> Option<Value> {
        operand.register().map(|register| self.read(instruction, register))
    }

    pub fn reads(&self, instruction: usize) -> impl Iterator<Item = Value> {
        self.reads[self.reads_of[instruction].clone()].iter().map(|read| read.1)
    }

    pub fn results(&self, instruction: usize) -> Range<Value> {
        self.results_of[instruction].clone()
    }

    /// The instruction that computes a value, and its index.
    pub fn instruction(&self, value: Value) -> Option<(usize, &'a Instruction<'a>)> {
        let Source::Instruction(index) = self.values[value].source else { return None };
        Some((index, &self.function.instructions[index]))
    }

    /// The instructions that can run, each with its index and block, in reverse post-order.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &'a Instruction<'a>, usize)> {
        let of_block = |block: usize| self.cfg.blocks[block].instructions.clone().map(move |index| (index, block));
        (0..self.cfg.blocks.len())
            .flat_map(of_block)
            .map(|(index, block)| (index, &self.function.instructions[index], block))
    }

    pub fn bits(&self, value: Value) -> u32 {
        self.function.registers.get(self.values[value].register).and_then(|it| it.ty).map_or(64, |ty| ty.bits)
    }

    pub fn each_input(&self, value: Value, visit: impl FnMut(Value)) {
        match &self.values[value].source {
            Source::Outside => {}
            Source::Instruction(index) => self.reads(*index).for_each(visit),
            Source::Phi(inputs) => inputs.iter().map(|input| input.0).for_each(visit),
        }
    }

    /// The bits of a literal, or of a register that one was moved into.
    pub fn literal(&self, instruction: usize, operand: &Operand) -> Option<i64> {
        let moved = self.value(instruction, operand).and_then(|value| self.instruction(value));
        let (instruction, operand) = match moved.map(|(_, it)| (it, &it.operands[..])) {
            Some((moving, [to, from])) if moving.name == "mov" && to.register().is_some() => (moving, from),
            _ => (&self.function.instructions[instruction], operand),
        };
        let ty = instruction.ty?;
        match operand.term {
            Term::Integer(number) if ty.is_integer() => Some(number),
            Term::Float(bits, width) if width == ty.bits => Some(bits.cast_signed()),
            _ => None,
        }
    }

    /// For each value, those that are computed from it.
    pub fn dependents(&self) -> Dependents {
        let mut edges = Vec::with_capacity(self.reads.len());
        (0..self.values.len()).for_each(|value| self.each_input(value, |input| edges.push((input, value))));
        Dependents::new(self.values.len(), &edges)
    }

    fn is_copy(&self, instruction: &Instruction) -> bool {
        let bits = |operand: &Operand| self.function.registers[operand.register()?].ty.map(|ty| ty.bits);
        instruction.name == "mov"
            && instruction.guard.is_none()
            && matches!(&instruction.operands[..], [to, from] if bits(to).is_some() && bits(to) == bits(from))
    }

    /// For each block, the registers that need a phi there.
    fn place_phis(&self) -> Vec<Vec<usize>> {
        let (blocks, registers) = (&self.cfg.blocks, self.function.registers.len());
        // Most registers are assigned once, before all their reads.
        let (mut first, mut is_simple, mut assigned) = (vec![None; registers], vec![true; registers], Vec::new());
        for (_, instruction, block) in self.instructions() {
            each_read(instruction, |read| {
                is_simple[read] &= first[read].is_some_and(|at| self.cfg.dominates(at, block))
            });
            each_written(instruction, |written| {
                is_simple[written] &= first[written].replace(block).is_none() && instruction.guard.is_none();
                assigned.push((written, block));
            });
        }
        assigned.retain(|&(register, _)| !is_simple[register]);
        assigned.sort_unstable();

        let mut frontiers = vec![Vec::new(); blocks.len()];
        for (join, block) in blocks.iter().enumerate() {
            for mut runner in block.predecessors.iter().copied() {
                while runner != block.dominator && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = blocks[runner].dominator;
                }
            }
        }
        let mut phis = vec![Vec::new(); blocks.len()];
        for assignments in assigned.chunk_by(|a, b| a.0 == b.0) {
            let (register, mut pending) = (assignments[0].0, Vec::from_iter(assignments.iter().map(|it| it.1)));
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block] {
                    if phis[join].last() != Some(&register) {
                        phis[join].push(register);
                        pending.push(join);
                    }
                }
            }
        }
        phis
    }

    /// Numbers the values, and returns what each register holds at first.
    fn define(&mut self) -> Vec<Value> {
        let (function, mut initial) = (self.function, vec![UNDEFINED; self.function.registers.len()]);
        let parameters = &function.variables[function.parameters.clone()];
        if parameters.iter().any(|parameter| parameter.space == crate::syntax::Space::Register) {
            for (register, value) in initial.iter_mut().enumerate() {
                *value = self.values.len();
                self.values.push(Definition { source: Source::Outside, block: 0, register, uses: 0 });
            }
        }
        for (block, phis) in self.place_phis().into_iter().enumerate() {
            let phi = |register| Definition { source: Source::Phi(Vec::new()), block, register, uses: 0 };
            self.phis_of[block] = self.values.len()..self.values.len() + phis.len();
            self.values.extend(phis.into_iter().map(phi));
            for index in self.cfg.blocks[block].instructions.clone() {
                let (instruction, start) = (&function.instructions[index], self.values.len());
                if !self.is_copy(instruction) {
                    each_written(instruction, |register| {
                        self.values.push(Definition { source: Source::Instruction(index), block, register, uses: 0 });
                        self.values.extend(instruction.guard.map(|_| phi(register)));
                    });
                }
                self.results_of[index] = start..self.values.len();
            }
        }
        initial
    }

    fn rename(&mut self, mut current: Vec<Value>) {
        // Each block to visit, with how long the log was at the end of its dominator.
        let (mut pending, mut log) = (vec![(0, 0)], Vec::new());
        while let Some((block, kept)) = pending.pop() {
            log.drain(kept..).rev().for_each(|(register, value)| current[register] = value);
            let mut assign = |current: &mut [Value], register: usize, value| {
                log.push((register, std::mem::replace(&mut current[register], value)));
            };
            self.phis_of[block].clone().for_each(|phi| assign(&mut current, self.values[phi].register, phi));
            for index in self.cfg.blocks[block].instructions.clone() {
                let (instruction, start) = (&self.function.instructions[index], self.reads.len());
                each_read(instruction, |register| self.reads.push((register, current[register])));
                self.reads_of[index] = start..self.reads.len();
                if self.results_of[index].is_empty() {
                    each_written(instruction, |copy| assign(&mut current, copy, self.reads[start].1));
                }
                for value in self.results(index) {
                    let Definition { register, source, .. } = &mut self.values[value];
                    if let Source::Phi(inputs) = source {
                        inputs.extend([(value - 1, block), (current[*register], block)]);
                    } else if instruction.guard.is_some() {
                        continue;
                    }
                    assign(&mut current, *register, value);
                }
            }
            for phi in self.cfg.blocks[block].successors.iter().flat_map(|&next| self.phis_of[next].clone()) {
                if let Definition { register, source: Source::Phi(inputs), .. } = &mut self.values[phi] {
                    inputs.push((current[*register], block));
                }
            }
            pending.extend(self.cfg.blocks[block].children.iter().map(|&child| (child, log.len())));
        }
    }

    /// Counts uses, and empties the phis that have none.
    fn prune(&mut self) {
        let mut pending: Vec<_> = self.reads.iter().map(|read| read.1).collect();
        while let Some(value) = pending.pop() {
            let definition = &mut self.values[value];
            definition.uses += 1;
            if let (1, Source::Phi(inputs)) = (definition.uses, &definition.source) {
                pending.extend(inputs.iter().map(|input| input.0));
            }
        }
        for definition in &mut self.values {
            if let (0, Source::Phi(inputs)) = (definition.uses, &mut definition.source) {
                inputs.clear();
            }
        }
    }

    /// Whether the value is a phi at the start of its block, and not that of a guarded assignment.
    pub fn is_join(&self, value: Value) -> bool {
        self.phis_of[self.values[value].block].contains(&value)
    }
}

/// Which values must be looked at again when one changes.
pub struct Dependents {
    starts: Vec<usize>,
    values: Vec<Value>,
}

impl Dependents {
    /// Each edge goes from a value to one that depends on it.
    pub fn new(count: usize, edges: &[(Value, Value)]) -> Self {
        let (mut starts, mut values) = (vec![0; count + 1], vec![0; edges.len()]);
        edges.iter().for_each(|edge| starts[edge.0] += 1);
        (0..count).for_each(|value| starts[value + 1] += starts[value]);
        for &(input, dependent) in edges {
            starts[input] -= 1;
            values[starts[input]] = dependent;
        }
        Self { starts, values }
    }

    pub fn of(&self, value: Value) -> &[Value] {
        &self.values[self.starts[value]..self.starts[value + 1]]
    }

    /// Runs `update` on each of `all`, which ascend. Then it goes round again for the dependents of those that it says
    /// have changed, until none does.
    pub fn solve(&self, all: impl Iterator<Item = Value> + Clone, mut update: impl FnMut(Value) -> bool) {
        // Values by the round in which they are due.
        let (mut due, mut is_due) = (BinaryHeap::new(), vec![false; self.starts.len()]);
        all.clone().for_each(|value| is_due[value] = true);
        let mut first_round = all.map(|value| (0_u32, value));
        while let Some((round, value)) = first_round.next().or_else(|| due.pop().map(|Reverse(next)| next)) {
            is_due[value] = false;
            if update(value) {
                for &dependent in self.of(value) {
                    if !std::mem::replace(&mut is_due[dependent], true) {
                        due.push(Reverse((round + u32::from(dependent <= value), dependent)));
                    }
                }
            }
        }
    }
}
