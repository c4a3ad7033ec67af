//! Bounds the offsets of a function's accesses, by abstract interpretation over strided intervals.
//!
//! Only the values that offsets, stored constants and loop tests depend on are visited. An address counts as its offset
//! in the frame. A value is narrowed where it is read by the branches that lead there, and an induction variable by its
//! loop's trip count. Phis that keep growing are widened, and two more passes then take back what was too much.
//!
//! Each step gives an interval that holds all that its inputs' intervals can produce, so the fixed point holds every
//! value that any run computes. Nothing is assumed from the size of an object.

use super::conditions::{self, Bound, Condition, Counter, Induction, Relation};
use super::interval::Interval;
use super::opcodes::is_plain_integer;
use super::pointers::Pointers;
use super::ssa::{Dependents, Source, Ssa, UNDEFINED, Value};
use crate::syntax::{Instruction, Kind, Operand, Term, Type};
use rustc_hash::FxHashMap;

/// The most conditions that are kept for one value.
const MOST_CONDITIONS: usize = 12;
/// How often a phi may grow before it is widened.
const GROWTHS: u8 = 3;
/// Where a widened bound stops next. The gaps below powers of two leave room for a step that does not overflow.
const STOPS: [i128; 4] = [0, 255, (1 << 15) - 256, (1 << 31) - (1 << 16)];

pub struct Ranges<'a> {
    ssa: &'a Ssa<'a>,
    pointers: &'a Pointers,
    /// Absent for a value that is never computed, or was not asked for.
    intervals: Vec<Option<Interval>>,
    /// For a value, conditions with the edges on which they hold.
    conditions: FxHashMap<Value, Vec<(usize, usize, Condition)>>,
    pub counters: Vec<Option<Counter>>,
}

impl<'a> Ranges<'a> {
    pub fn new(ssa: &'a Ssa<'a>, pointers: &'a Pointers) -> Self {
        let counters = (0..ssa.cfg.loops.len()).map(|the_loop| conditions::counter(ssa, the_loop)).collect();
        let intervals = vec![None; ssa.values.len()];
        let mut ranges = Self { ssa, pointers, intervals, conditions: FxHashMap::default(), counters };
        ranges.gather_conditions();
        let (wanted, dependents) = ranges.slice();
        let mut growths = vec![0; ssa.values.len()];
        dependents.solve(wanted.iter().copied(), |value| {
            let (old, mut new) = (ranges.intervals[value], ranges.evaluate(value));
            if let (Source::Phi(_), Some(old)) = (&ssa.values[value].source, old) {
                new = Some(widened(old, new.map_or(old, |new| old.join(new)), &mut growths[value], ranges.bits(value)));
            }
            ranges.intervals[value] = new;
            new != old
        });
        for &value in wanted.iter().chain(&wanted) {
            ranges.intervals[value] = ranges.evaluate(value);
        }
        ranges
    }

    fn bits(&self, value: Value) -> u32 {
        self.ssa.bits(value).min(64)
    }

    fn gather_conditions(&mut self) {
        for (from, block) in self.ssa.cfg.blocks.iter().enumerate() {
            for (way, &to) in block.successors.iter().enumerate() {
                for condition in conditions::on_edge(self.ssa, from, way) {
                    // The order of addresses is not that of offsets which may wrap around.
                    let is_address = |value| self.pointers.of(value).is_some();
                    if is_address(condition.value) || matches!(condition.bound, Bound::Value(it) if is_address(it)) {
                        continue;
                    }
                    let known = self.conditions.entry(condition.value).or_default();
                    known.extend((known.len() < MOST_CONDITIONS).then_some((from, to, condition)));
                }
            }
        }
    }

    /// The values that matter, in order, and how they depend on each other.
    fn slice(&self) -> (Vec<Value>, Dependents) {
        let ssa = self.ssa;
        let mut pending = Vec::new();
        let users = self.pointers.accesses.iter().map(|it| it.0).chain(self.pointers.low_bits.iter().map(|it| it.0));
        let users = users.chain(self.pointers.blocked.iter().map(|it| it.instruction));
        for value in users.flat_map(|index| ssa.reads(index)) {
            self.with_bounds(value, &mut |needed| pending.push(needed));
        }
        self.counters.iter().flatten().for_each(|counter| self.counted_by(counter, &mut |needed| pending.push(needed)));
        let (mut is_wanted, mut edges) = (vec![false; ssa.values.len()], Vec::new());
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut is_wanted[value], true) {
                continue;
            }
            let mut need = |input| {
                edges.push((input, value));
                pending.push(input);
            };
            let is_opaque = |it: &Instruction| it.name == "ld" || !(it.name == "mov" || is_plain_integer(it));
            if !ssa.instruction(value).is_some_and(|it| is_opaque(it.1)) {
                ssa.each_input(value, |input| self.with_bounds(input, &mut need));
            }
            if let Some(counter) = conditions::induction(ssa, value).and_then(|it| self.counters[it.the_loop]) {
                self.counted_by(&counter, &mut need);
            }
        }
        ((0..is_wanted.len()).filter(|&value| is_wanted[value]).collect(), Dependents::new(is_wanted.len(), &edges))
    }

    /// Visits a value and those that it is compared with.
    fn with_bounds(&self, value: Value, visit: &mut impl FnMut(Value)) {
        visit(value);
        for (_, _, condition) in self.conditions.get(&value).into_iter().flatten() {
            if let Bound::Value(bound) = condition.bound {
                visit(bound);
            }
        }
    }

    fn counted_by(&self, counter: &Counter, visit: &mut impl FnMut(Value)) {
        self.with_bounds(counter.induction.start.0, visit);
        if let Bound::Value(bound) = counter.condition.bound {
            self.with_bounds(bound, visit);
        }
    }

    /// A value as it is read in `block`, or on the way from there to `next`.
    fn at(&self, value: Value, block: usize, next: Option<usize>) -> Option<Interval> {
        let (cfg, mut interval) = (&self.ssa.cfg, self.intervals[value]?);
        for &(from, to, condition) in self.conditions.get(&value).into_iter().flatten() {
            let leads_here = cfg.blocks[to].predecessors.len() == 1 && cfg.dominates(to, block);
            if leads_here || (from, Some(to)) == (block, next) {
                let bound = match condition.bound {
                    Bound::Literal(number) => Interval::exactly(number),
                    Bound::Value(bound) => self.intervals[bound]?,
                };
                interval = narrowed(interval, condition, bound)?;
            }
        }
        Some(interval)
    }

    /// Absent if the instruction never runs.
    pub fn operand(&self, index: usize, operand: &Operand) -> Option<Interval> {
        if let Some((_, offset)) = self.pointers.frame.named(operand) {
            return Some(Interval::exactly(offset));
        }
        let unknown = Interval::all(64, true);
        Some(match operand.term {
            Term::Register(register) => self.at(self.ssa.read(index, register), self.ssa.cfg.block_of[index]?, None)?,
            Term::Integer(number) if self.ssa.function.instructions[index].ty?.is_integer() => {
                Interval::exactly(number)
            }
            Term::Float(..) => self.ssa.literal(index, operand).map_or(unknown, Interval::exactly),
            Term::Symbol("%tid.x" | "%tid.y" | "%tid.z") => Interval::between(0, 1023),
            Term::Symbol("%ntid.x" | "%ntid.y" | "%ntid.z") => Interval::between(1, 1024),
            Term::Symbol("%laneid") => Interval::between(0, 31),
            _ => unknown,
        })
    }

    /// How often a loop can go back to its header, if its counter says.
    pub fn repeats(&self, the_loop: usize) -> Option<Interval> {
        let Counter { induction: Induction { start, step, .. }, addend, condition } = self.counters[the_loop]?;
        let (header, Condition { bits, signed, .. }) = (self.ssa.cfg.loops[the_loop].header, condition);
        let first = self.at(start.0, start.1, Some(header))?.plus(Interval::exactly(addend));
        let (bound, its_pointer) = match condition.bound {
            Bound::Literal(number) => (Interval::exactly(number), None),
            Bound::Value(bound) => (self.at(bound, start.1, Some(header))?, self.pointers.of(bound)),
        };
        let pointers =
            [self.pointers.of(condition.value), its_pointer].map(|it| it.map(|it| (it.is_generic, it.may_be_null)));
        let sign = Interval::exactly(step.signum());
        let distance = match (condition.relation, step > 0, pointers) {
            (Relation::Unequal, _, [None, None] | [Some((_, false)), Some((_, false))])
                if pointers[0] == pointers[1] =>
            {
                let distance = bound.plus(first.negated()).times(sign).view(bits, false);
                let is_hit = distance.low % step == 0 && i128::from(distance.stride) % step == 0;
                is_hit.then_some(distance)?
            }
            (Relation::Less | Relation::AtMost, true, [None, None])
            | (Relation::Greater | Relation::AtLeast, false, [None, None]) => {
                let (first, bound, all) =
                    (first.view(bits, signed), bound.view(bits, signed), Interval::all(bits, signed));
                let overflows = bound.high + step > all.high || bound.low + step < all.low;
                let reach = step.abs() - i128::from(matches!(condition.relation, Relation::Less | Relation::Greater));
                let gaps = if step > 0 { bound.plus(first.negated()) } else { first.plus(bound.negated()) };
                (!overflows).then_some(gaps.plus(Interval::exactly(reach)))?
            }
            _ => return None,
        };
        Some(Interval::between(distance.low.max(0) / step.abs(), distance.high.max(0) / step.abs()))
    }

    fn evaluate(&self, value: Value) -> Option<Interval> {
        let (definition, bits) = (&self.ssa.values[value], self.bits(value));
        let unknown = Interval::all(if value == UNDEFINED { 64 } else { bits }, true);
        let interval = match &definition.source {
            Source::Outside => return Some(unknown),
            Source::Instruction(index) => {
                let instruction = &self.ssa.function.instructions[*index];
                let mut is_reached = true;
                let mut input = |operand: &Operand| {
                    self.operand(*index, operand).or_else(|| {
                        is_reached = false;
                        None
                    })
                };
                let result = compute(instruction, self.pointers.of(value).is_some(), &mut input);
                is_reached.then_some(result.unwrap_or(unknown))?
            }
            Source::Phi(inputs) => {
                let next = self.ssa.is_join(value).then_some(definition.block);
                if let Some(Induction { the_loop, start, step }) = conditions::induction(self.ssa, value)
                    && let Some(repeats) = self.repeats(the_loop).filter(|repeats| repeats.high < 1 << 16)
                {
                    let steps = Interval::between(0, repeats.high).times(Interval::exactly(step));
                    return Some(self.at(start.0, start.1, next)?.plus(steps).wrapped(bits));
                }
                // An undefined input may be taken for any other, unless all the others may be made from it.
                let has_start = inputs.iter().any(|input| (1..value).contains(&input.0));
                let counted = inputs.iter().filter(|input| input.0 != UNDEFINED || !has_start);
                counted.filter_map(|&(input, from)| self.at(input, from, next)).reduce(Interval::join)?
            }
        };
        Some(interval.wrapped(bits))
    }
}

fn widened(old: Interval, new: Interval, growths: &mut u8, bits: u32) -> Interval {
    if new == old {
        return old;
    }
    *growths = growths.saturating_add(1);
    let stop = |beyond: i128| STOPS.into_iter().find(|&stop| stop >= beyond).unwrap_or(1 << 66);
    let low = if new.low < old.low { -stop(-new.low) } else { new.low };
    let high = if new.high > old.high { stop(new.high) } else { new.high };
    let new = if *growths > GROWTHS { new.stretched(low, high) } else { new };
    // Once it holds numbers of either sign at both ends, only its known bits can still change.
    if *growths > 8 * GROWTHS { new.stretched(-1 << 66, 1 << 66).wrapped(bits) } else { new.wrapped(bits) }
}

/// Absent if no number of the interval meets the condition.
pub fn narrowed(
    interval: Interval,
    Condition { relation, bits, signed, .. }: Condition,
    bound: Interval,
) -> Option<Interval> {
    let (own, bound) = (interval.view(bits, signed), bound.view(bits, signed));
    let (low, high) = match relation {
        Relation::Equal => (bound.low, bound.high),
        Relation::Unequal if bound.constant() == Some(own.low) => (own.low + 1, own.high),
        Relation::Unequal if bound.constant() == Some(own.high) => (own.low, own.high - 1),
        Relation::Unequal => return Some(interval),
        Relation::Less => (own.low, bound.high - 1),
        Relation::AtMost => (own.low, bound.high),
        Relation::Greater => (bound.low + 1, own.high),
        Relation::AtLeast => (bound.low, own.high),
    };
    // A view can lose more than the condition gains.
    own.within(low, high).map(|new| if new.high - new.low <= interval.high - interval.low { new } else { interval })
}

/// The result of an instruction, if anything is known of it.
pub fn compute(
    instruction: &Instruction,
    is_address: bool,
    input: &mut impl FnMut(&Operand) -> Option<Interval>,
) -> Option<Interval> {
    let ((result, operands), ty) = (instruction.operands.split_first()?, instruction.ty?);
    let (bits, signed) = (ty.bits, ty.kind == Kind::Signed);
    if instruction.name == "ld" {
        return (ty.is_integer() && bits < 64).then(|| Interval::all(bits, signed));
    }
    result.register()?;
    if let ("mov", [source], ..=64) = (instruction.name, operands, bits) {
        let lane_bits = bits.checked_div(source.elements().len() as u32).filter(|&bits| bits > 0)?;
        let mut lanes = source.elements().iter().rev();
        let highest = input(lanes.next()?)?;
        let shifted = |sum: Interval| sum.times(Interval::exactly(1_i128 << lane_bits));
        return lanes.try_fold(highest, |sum, lane| Some(shifted(sum).plus(input(lane)?.view(lane_bits, false))));
    }
    if !is_plain_integer(instruction) || !operands.iter().all(|operand| operand.elements().len() == 1) {
        return None;
    }
    let mut raw = |at: usize| input(operands.get(at)?);
    let read = |interval: Interval| interval.view(bits, signed);
    let amount = |interval: Interval| interval.view(32, false).constant().map(|by| by.min(bits.into()) as u32);
    Some(match instruction.name {
        "cvta" if is_address => raw(0)?,
        "cvt" if is_address => raw(0)?.view(32, true),
        "cvt" => {
            let to = instruction.modifiers().find_map(Type::named).filter(|to| to.is_integer() && to.bits <= 64)?;
            read(raw(0)?).view(to.bits, to.kind == Kind::Signed)
        }
        "add" => raw(0)?.plus(raw(1)?),
        "sub" => raw(0)?.plus(raw(1)?.negated()),
        "neg" => raw(0)?.negated(),
        "not" => raw(0)?.negated().plus(Interval::exactly(-1)),
        "selp" => raw(0)?.wrapped(bits).join(raw(1)?.wrapped(bits)),
        "mul" | "mad" => {
            let product = match instruction.modifiers().next()? {
                "lo" => raw(0)?.times(raw(1)?),
                "wide" if bits <= 32 => read(raw(0)?).times(read(raw(1)?)),
                "hi" if bits <= 32 => read(raw(0)?).times(read(raw(1)?)).shifted_right(bits),
                _ => return None,
            };
            if instruction.name == "mad" { product.plus(raw(2)?) } else { product }
        }
        "shl" => raw(0)?.times(Interval::exactly(1_i128 << amount(raw(1)?)?)),
        "shr" => {
            let value = read(raw(0)?);
            amount(raw(1)?).map_or(Interval::between(value.low.min(0), value.high.max(0)), |by| value.shifted_right(by))
        }
        "and" | "or" | "xor" => raw(0)?.bitwise(raw(1)?, instruction.name, bits),
        "min" | "max" if operands.len() == 2 => {
            let (a, b) = (read(raw(0)?), read(raw(1)?));
            let pick = if instruction.name == "min" { i128::min } else { i128::max };
            a.join(b).within(pick(a.low, b.low), pick(a.high, b.high))?
        }
        "div" | "rem" => {
            let (a, b) = (read(raw(0)?), read(raw(1)?));
            let (lowest, highest) = (a.low.min(0), a.high.max(0));
            match instruction.name {
                _ if b.low <= 0 => return None,
                "div" => Interval::between(lowest / b.low, highest / b.low),
                _ => Interval::between(lowest.max(1 - b.high), highest.min(b.high - 1)),
            }
        }
        "bfe" if !signed => {
            let length = raw(2)?.constant().filter(|length| (0..64).contains(length))?;
            Interval::between(0, (1 << length) - 1)
        }
        "popc" | "clz" => Interval::between(0, bits.into()),
        _ => return None,
    })
}
