//! Estimates how often each block runs for one run of the function. Only costs depend on it.

use super::conditions::{self, Bound, Condition, Relation};
use super::ranges::Ranges;
use super::ssa::{Ssa, Value};
use crate::syntax::{Instruction, Term};

/// The trips of a loop of which nothing is known.
const USUAL_TRIPS: f64 = 32.0;
/// A loop that counts up to a run-time number, and walks no object, is usually over the kernel's input.
const INPUT_TRIPS: f64 = 128.0;
/// An inner loop that ends on its data is usually a short search, such as for a place in a heap.
const SEARCH_TRIPS: f64 = 4.0;
/// The most copies of a loop's body that compilers make for one trip.
const MOST_UNROLLED: f64 = 8.0;
/// Data is less even than tests of its bits take it to be.
const RAREST_BITS: f64 = 1.0 / 64.0;
/// The chance of a failed assertion, or of a huge or infinite number.
const EXCEPTIONAL: f64 = 1.0 / 4096.0;
/// The chance that the test before a loop enters it.
const ENTERS_LOOP: f64 = 0.8;

/// `walks` are the addresses of accesses, each with the bytes that it can range over.
pub fn estimate(ssa: &Ssa, ranges: &Ranges, walks: impl Iterator<Item = (Value, usize, i64)>) -> Vec<f64> {
    let cfg = &ssa.cfg;
    let mut walked = vec![f64::INFINITY; cfg.loops.len()];
    for (address, block, bytes) in walks {
        for the_loop in cfg.loops_around(block).take(4) {
            if let Some(step) = step(ssa, address, the_loop, 6).filter(|&step| step != 0.0) {
                walked[the_loop] = walked[the_loop].min((bytes as f64 / step.abs()).floor() + 1.0);
            }
        }
    }
    let (mut frequencies, mut entries) = (vec![0.0; cfg.blocks.len()], vec![0.0; cfg.loops.len()]);
    frequencies[0] = 1.0;
    for (index, block) in cfg.blocks.iter().enumerate() {
        if let Some(own) = cfg.loop_headed_by(index) {
            entries[own] = frequencies[index];
            frequencies[index] = (entries[own] * trips(ssa, ranges, own, walked[own])).min(1e30);
        }
        let staying = block.successors.iter().filter(|&&next| cfg.loop_left(index, next).is_none()).count();
        let taken = if staying == 2 { chance_taken(ssa, index) } else { None };
        for (way, &next) in block.successors.iter().enumerate().filter(|&(_, &next)| next > index) {
            frequencies[next] += match (cfg.loop_left(index, next), taken) {
                (Some(_), _) if is_failure(ssa, next) => frequencies[index] * EXCEPTIONAL * EXCEPTIONAL,
                (Some(left), _) => entries[left] / cfg.loops[left].exits.len() as f64,
                (None, Some(taken)) => frequencies[index] * if way == 0 { taken } else { 1.0 - taken },
                (None, None) => frequencies[index] / staying as f64,
            };
        }
    }
    frequencies
}

fn trips(ssa: &Ssa, ranges: &Ranges, the_loop: usize, walked: f64) -> f64 {
    let repeats = ranges.repeats(the_loop);
    let own = &ssa.cfg.loops[the_loop];
    // With a second way out, the counter is only a limit.
    let is_counted = own.exits.iter().filter(|exit| !is_failure(ssa, exit.1)).count() == 1;
    if let Some(repeats) = repeats.and_then(|repeats| repeats.constant()).filter(|_| is_counted) {
        return walked.min(repeats as f64 + 1.0);
    }
    let usual = match ranges.counters[the_loop] {
        Some(counter) if is_counted => INPUT_TRIPS / (counter.induction.step.abs() as f64).min(MOST_UNROLLED),
        _ if own.parent.is_some() && !own.has_inner => SEARCH_TRIPS,
        _ => USUAL_TRIPS,
    };
    let most = repeats.map_or(walked, |repeats| walked.min(repeats.high as f64 + 1.0));
    usual.min((most + 1.0) / 2.0)
}

/// How much a value changes with each trip of a loop, if that is constant.
fn step(ssa: &Ssa, value: Value, the_loop: usize, depth: u32) -> Option<f64> {
    if !ssa.cfg.is_in_loop(ssa.values[value].block, the_loop) {
        return Some(0.0);
    }
    let depth = depth.checked_sub(1)?;
    if let Some(induction) = conditions::induction(ssa, value) {
        let is_own = induction.the_loop == the_loop;
        return if is_own { Some(induction.step as f64) } else { step(ssa, induction.start.0, the_loop, depth) };
    }
    let (index, instruction) = ssa.instruction(value)?;
    let of =
        |at| ssa.value(index, instruction.operands.get(at)?).map_or(Some(0.0), |it| step(ssa, it, the_loop, depth));
    let literal = |at| ssa.literal(index, instruction.operands.get(at)?).map(|number| number as f64);
    match instruction.name {
        "mov" | "cvt" | "cvta" => of(1),
        "add" => Some(of(1)? + of(2)?),
        "sub" => Some(of(1)? - of(2)?),
        "mul" => Some(of(1)? * literal(2)?),
        "mad" => Some(of(1)? * literal(2)? + of(3)?),
        "shl" => Some(of(1)? * literal(2)?.min(64.0).exp2()),
        _ => None,
    }
}

fn is_failure(ssa: &Ssa, block: usize) -> bool {
    let (block, instructions) = (&ssa.cfg.blocks[block], &ssa.function.instructions);
    let fails = |it: &Instruction| it.name == "trap" || it.call().is_some_and(|call| call.1.text == "__assertfail");
    instructions[block.instructions.clone()].iter().rev().take(4).any(fails)
}

fn chance_taken(ssa: &Ssa, block: usize) -> Option<f64> {
    let (cfg, branch) = (&ssa.cfg, ssa.cfg.branch(ssa.function, block)?);
    let either =
        |holds: &dyn Fn(usize) -> bool, chance: f64| match [0, 1].map(|way| holds(cfg.blocks[block].successors[way])) {
            [true, false] => Some(chance),
            [false, true] => Some(1.0 - chance),
            _ => None,
        };
    let is_entry = |from: usize, to: usize| to > from && cfg.loop_headed_by(to).is_some();
    let enters_loop = |next: usize| match (&cfg.blocks[next].predecessors[..], &cfg.blocks[next].successors[..]) {
        ([_], &[after]) => is_entry(next, after),
        _ => is_entry(block, next),
    };
    either(&|next| is_failure(ssa, next), EXCEPTIONAL)
        .or_else(|| chance_of_size(ssa, branch))
        .or_else(|| conditions::on_edge(ssa, block, 0).into_iter().find_map(|it| chance_of_bits(ssa, it)))
        .or_else(|| either(&enters_loop, ENTERS_LOOP))
}

/// For a branch on whether a number's magnitude is huge, as before the slow path of `sin`.
fn chance_of_size(ssa: &Ssa, branch: usize) -> Option<f64> {
    const HUGE: f64 = 1e5;
    let (register, taken_if) = ssa.function.instructions[branch].guard?;
    let (index, test) = ssa.instruction(ssa.read(branch, register))?;
    let [_, tested, bound] = &test.operands[..] else { return None };
    let bound = match bound.term {
        Term::Float(bits, 32) => f32::from_bits(bits as u32).into(),
        Term::Float(bits, _) => f64::from_bits(bits),
        _ => return None,
    };
    let is_magnitude = ssa.instruction(ssa.value(index, tested)?)?.1.name == "abs";
    let is_usual = matches!(test.modifiers().next()?.get(..2)?, "lt" | "le" | "ne");
    (is_magnitude && bound >= HUGE).then_some(if is_usual == taken_if { 1.0 - EXCEPTIONAL } else { EXCEPTIONAL })
}

/// For a test of some bits, if all their values are equally likely.
fn chance_of_bits(ssa: &Ssa, Condition { value, relation, bound, .. }: Condition) -> Option<f64> {
    let (Bound::Literal(bound), Some((index, masking))) = (bound, ssa.instruction(value)) else { return None };
    let mask = ssa.literal(index, masking.operands.get(2)?).filter(|&mask| masking.name == "and" && mask > 0)?;
    let below = bound as f64 / f64::from(mask.trailing_zeros()).exp2();
    let share = |count: f64| (count / f64::from(mask.count_ones()).exp2()).clamp(RAREST_BITS, 1.0 - RAREST_BITS);
    Some(match relation {
        Relation::Equal => share(1.0),
        Relation::Unequal => 1.0 - share(1.0),
        Relation::Less | Relation::AtMost => share(below),
        Relation::Greater | Relation::AtLeast => 1.0 - share(below),
    })
}
