//! What branches say about values, and how loops step them.

use super::opcodes::is_plain_integer;
use super::ssa::{Source, Ssa, Value};
use crate::syntax::{Kind, Operand, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Relation {
    fn negated(self) -> Self {
        match self {
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Greater => Self::AtMost,
            Self::AtLeast => Self::Less,
        }
    }

    fn swapped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            symmetric => symmetric,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Literal(i64),
    Value(Value),
}

/// `value` stands in `relation` to `bound`.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub value: Value,
    pub relation: Relation,
    pub bound: Bound,
    pub bits: u32,
    pub signed: bool,
}

/// What holds when a block's branch goes to its successor number `way`.
pub fn on_edge(ssa: &Ssa, block: usize, way: usize) -> Vec<Condition> {
    let Some(branch) = ssa.cfg.branch(ssa.function, block) else { return Vec::new() };
    let guard = ssa.function.instructions[branch].guard;
    guard.map_or_else(Vec::new, |(register, taken_if)| when(ssa, ssa.read(branch, register), taken_if == (way == 0)))
}

/// What holds when a predicate has that value.
pub fn when(ssa: &Ssa, predicate: Value, holds: bool) -> Vec<Condition> {
    const DEEPEST: u32 = 3;
    let mut conditions = Vec::new();
    implied(ssa, predicate, holds, DEEPEST, &mut conditions);
    conditions
}

fn implied(ssa: &Ssa, predicate: Value, holds: bool, depth: u32, into: &mut Vec<Condition>) -> Option<()> {
    let (index, instruction) = ssa.instruction(predicate)?;
    let (result, inputs) = instruction.operands.split_first()?;
    result.register()?;
    let mut follow = |holds| {
        for input in inputs.iter().filter_map(|input| ssa.value(index, input)) {
            implied(ssa, input, holds, depth.checked_sub(1)?, into);
        }
        Some(())
    };
    match (instruction.name, inputs) {
        ("not", _) => follow(!holds),
        ("and", _) if holds => follow(true),
        ("or", _) if !holds => follow(false),
        ("setp", [left, right]) if is_plain_integer(instruction) => {
            let relation = match instruction.modifiers().next()? {
                "eq" => Relation::Equal,
                "ne" => Relation::Unequal,
                "lt" | "lo" => Relation::Less,
                "le" | "ls" => Relation::AtMost,
                "gt" | "hi" => Relation::Greater,
                "ge" | "hs" => Relation::AtLeast,
                _ => return None,
            };
            let (relation, ty) = (if holds { relation } else { relation.negated() }, instruction.ty?);
            let bound = |operand: &Operand| {
                ssa.literal(index, operand).map(Bound::Literal).or_else(|| ssa.value(index, operand).map(Bound::Value))
            };
            let signed = ty.kind == Kind::Signed || matches!(relation, Relation::Equal | Relation::Unequal);
            let (left, right) = (bound(left)?, bound(right)?);
            for (subject, relation, bound) in [(left, relation, right), (right, relation.swapped(), left)] {
                if let Bound::Value(value) = subject {
                    into.push(Condition { value, relation, bound, bits: ty.bits, signed });
                }
            }
            Some(())
        }
        _ => None,
    }
}

/// A value as another plus a constant.
pub fn without_constants(ssa: &Ssa, mut value: Value) -> (Value, i128) {
    const LONGEST: usize = 32;
    let mut sum = 0;
    for _ in 0..LONGEST {
        let Some((index, instruction)) = ssa.instruction(value).filter(|it| it.1.name == "add") else { break };
        let [_, Operand { term: Term::Register(register), .. }, addend] = &instruction.operands[..] else { break };
        let Some(addend) = ssa.literal(index, addend).filter(|_| is_plain_integer(instruction)) else { break };
        (value, sum) = (ssa.read(index, *register), sum + i128::from(addend));
    }
    (value, sum)
}

/// A phi of a loop's header that every trip changes by the same constant.
#[derive(Clone, Copy)]
pub struct Induction {
    pub the_loop: usize,
    /// Its first value, and the block that brings it.
    pub start: (Value, usize),
    pub step: i128,
}

pub fn induction(ssa: &Ssa, phi: Value) -> Option<Induction> {
    let (Source::Phi(inputs), true) = (&ssa.values[phi].source, ssa.is_join(phi)) else { return None };
    let header = ssa.values[phi].block;
    let (the_loop, mut start, mut step) = (ssa.cfg.loop_headed_by(header)?, None, None);
    for &(input, from) in inputs {
        if ssa.cfg.dominates(header, from) {
            let (base, own) = without_constants(ssa, input);
            if base != phi || step.replace(own).is_some_and(|other| other != own) {
                return None;
            }
        } else if start.replace((input, from)).is_some() {
            return None;
        }
    }
    Some(Induction { the_loop, start: start?, step: step.filter(|step| (1..1 << 31).contains(&step.abs()))? })
}

/// A test of an induction variable against a fixed bound, which must hold for a loop to go round again.
#[derive(Clone, Copy)]
pub struct Counter {
    pub induction: Induction,
    /// What is added to the variable before the test.
    pub addend: i128,
    pub condition: Condition,
}

pub fn counter(ssa: &Ssa, the_loop: usize) -> Option<Counter> {
    let (cfg, header) = (&ssa.cfg, ssa.cfg.loops[the_loop].header);
    let latches = cfg.blocks[header].predecessors.iter().rev().copied().filter(|&from| cfg.dominates(header, from));
    let last = latches.reduce(|a, b| cfg.common_dominator(a, b))?;
    let on_every_trip =
        std::iter::successors(Some(last), |&block| (block != header).then(|| cfg.blocks[block].dominator));
    on_every_trip.filter(|&block| cfg.blocks[block].innermost_loop == Some(the_loop)).find_map(|block| {
        let leaving = cfg.blocks[block].successors.iter().position(|&next| !cfg.is_in_loop(next, the_loop))?;
        on_edge(ssa, block, usize::from(leaving == 0)).into_iter().find_map(|condition| {
            let (phi, addend) = without_constants(ssa, condition.value);
            let induction = induction(ssa, phi).filter(|induction| induction.the_loop == the_loop)?;
            let varies =
                matches!(condition.bound, Bound::Value(bound) if cfg.is_in_loop(ssa.values[bound].block, the_loop));
            (!varies).then_some(Counter { induction, addend, condition })
        })
    })
}
