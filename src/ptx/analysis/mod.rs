//! Turns a function into the planner's facts, and keeps what the rewrite needs to carry a plan out.
//!
//! Legality rests on `cfg`, `ssa`, `pointers`, `ranges`, `objects`, `tables` and `surroundings`. The others estimate.

mod cfg;
mod conditions;
mod folding;
mod frequency;
mod indices;
mod interval;
mod objects;
pub mod opcodes;
mod pointers;
mod ranges;
mod ssa;
mod surroundings;
mod tables;
mod uniformity;
mod updates;
mod waits;
mod workload;

pub use interval::Interval;
pub use objects::{Access, Objects};
pub use pointers::Frame;
pub use surroundings::Summaries;
pub use tables::Table;
pub use updates::Update;

use crate::calls::CallGraph;
use crate::syntax::{Function, Module};
use opcodes::{Transfer, next_call};
use pointers::Pointers;
use ranges::Ranges;
use scratch_planner::facts::{self, Blocker, Facts, Origin, Traits, Uniformity, Variable};
use scratch_planner::{WIDEST, WORD};
use ssa::Ssa;
use uniformity::Uniformities;

#[derive(Default)]
pub struct Analysis {
    /// Its first objects are those of `objects`. Others stand for its print buffers, and for any `alloca`s.
    pub facts: Facts,
    pub frame: Frame,
    pub objects: Objects,
    /// For each object.
    pub tables: Vec<Option<Table>>,
    pub updates: Vec<Update>,
    /// The instructions that convert an address in the frame between local and generic.
    pub conversions: Vec<usize>,
    pub compares_addresses: bool,
    /// The calls that are passed an address in the frame.
    pub receiving_calls: Vec<usize>,
}

/// Leaves out the facts that depend on other functions.
pub fn analyse(module: &Module, graph: &CallGraph, function: &Function, in_bounds: bool) -> Analysis {
    let ssa = &Ssa::new(function);
    let dependents = ssa.dependents();
    let pointers = Pointers::new(ssa, &dependents);
    let ranges = Ranges::new(ssa, &pointers);
    let objects = Objects::new(ssa, &pointers, &ranges, in_bounds);
    let uniformities = &Uniformities::new(ssa, &dependents, &pointers);
    let address =
        |access: &Access| ssa.value(access.instruction, Transfer::of(&function.instructions[access.instruction])?.base);
    let walks = objects.accesses.iter().filter(|access| access.reach.stride != 0).filter_map(|access| {
        let own = access.reach_in(&objects.list.get(objects.overlapping(access.meant_for).start)?.bytes)?;
        Some((address(access)?, access.block, (own.high - own.low) as i64))
    });
    let frequencies = &frequency::estimate(ssa, &ranges, walks);
    let estimator = workload::Estimator { ssa, graph, uniformities, frequencies, accesses: &objects.accesses };
    let (workload, without_cold_region) = estimator.estimate();

    let mut described = describe(module, function, &pointers.frame, &objects, |access| {
        let uniformity = address(access).map_or(Uniformity::Uniform, |it| uniformities.at(it, access.block));
        let (frequency, in_divergent_loop) =
            (frequencies[access.block], uniformities.is_in_divergent_loop(access.block));
        facts::Access { frequency, uniformity, in_divergent_loop, ..facts::Access::default() }
    });
    let mut tables = Vec::new();
    for (object, described) in objects.list.iter().zip(&mut described) {
        let stores = objects.accesses.iter().filter(|it| it.writes && it.reach_in(&object.bytes).is_some());
        let is_indexed = object.blocker.is_none() && described.window().is_some();
        let table = is_indexed.then(|| tables::table((ssa, &pointers, &ranges), &object.bytes, stores)).flatten();
        described.traits.origin = table.as_ref().map(|_| Origin::Constant);
        described.traits.written_words = table.iter().flat_map(|it| &it.is_written).filter(|&&it| it).count() as u32;
        let folds = |table: &Table| folding::constants(ssa, &dependents, &objects.accesses, table, &object.bytes);
        tables.push(table.map(|table| Table { folds: folds(&table), ..table }));
    }
    let allocas =
        function.instructions.iter().position(|it| it.name == "alloca").map(|at| (None, Blocker::RunTimeSize, at));
    let buffers =
        objects.print_buffers.iter().map(|(bytes, at)| (Some((bytes.end - bytes.start) as u64), Blocker::Call, *at));
    described
        .extend(buffers.chain(allocas).map(|(bytes, blocker, at)| fixed_object(module, function, bytes, blocker, at)));

    let converts = |index: usize| ssa.results(index).next().is_some_and(|value| pointers.of(value).is_some());
    let receiving = pointers.blocked.iter().filter(|blocked| blocked.blocker == Blocker::Call);
    let mut receiving_calls: Vec<_> =
        receiving.filter_map(|blocked| next_call(function, blocked.instruction)).collect();
    receiving_calls.sort_unstable();
    Analysis {
        facts: Facts { workload, without_cold_region, objects: described, ..Facts::default() },
        updates: updates::updates(ssa, &objects.accesses),
        conversions: ssa.instructions().filter(|it| it.1.name == "cvta" && converts(it.0)).map(|it| it.0).collect(),
        compares_addresses: pointers.are_compared,
        receiving_calls,
        frame: pointers.frame,
        objects,
        tables,
    }
}

/// The objects as the planner sees them. `estimate` gives what is only estimated of an access.
fn describe(
    module: &Module,
    function: &Function,
    frame: &Frame,
    objects: &Objects,
    estimate: impl Fn(&Access) -> facts::Access,
) -> Vec<facts::Object> {
    let describe = |object: &objects::Object| {
        let (bytes, variable) = (&object.bytes, &function.variables[object.variable]);
        let whole = frame.variables[object.variable].clone().unwrap_or_default();
        let (start, length) = (bytes.start - whole.start, (bytes.end - bytes.start) as u32);
        let is_whole = start == 0 && bytes.end >= whole.end;
        let name = if is_whole { variable.name.to_owned() } else { format!("{}+{start}", variable.name) };
        let is_last = (bytes.end - i64::from(WORD)..bytes.end).contains(&(whole.end - 1));
        let declared = if is_last { variable.bytes.map(|all| all.saturating_sub(start as u64)) } else { None };
        let buffers = objects.print_buffers.iter().filter(|buffer| bytes.contains(&buffer.0.start));
        let lent = buffers.map(|(buffer, _)| (buffer.end - buffer.start) as u64).sum();
        let blocking = object.blocker.and_then(|(_, index)| index);
        let blocker = object.blocker.map(|(blocker, _)| blocker);
        let alignment = 1 << (bytes.start as u32 | WIDEST).trailing_zeros();
        facts::Object {
            traits: Traits { bytes: length, alignment, blocker, stack_colour: bytes.start as u32, ..Traits::default() },
            variables: vec![Variable {
                name,
                location: None,
                bytes: Some(declared.unwrap_or(length.into()).saturating_sub(lent)),
            }],
            blocking_instruction: blocking.map(|index| blocking_name(function, index, blocker)).unwrap_or_default(),
            blocking_location: blocking.and_then(|index| module.location(function.instructions.get(index)?.loc)),
            ..facts::Object::default()
        }
    };
    let mut described: Vec<_> = objects.list.iter().map(describe).collect();
    // For each object, whether some access reaches both it and the next.
    let mut is_tangled = vec![false; described.len()];
    for access in &objects.accesses {
        let (estimated, reached) = (estimate(access), objects.overlapping(access.reached_bytes()));
        let owner =
            objects.overlapping(access.meant_for).start.clamp(reached.start, reached.end.max(reached.start + 1) - 1);
        for index in reached.clone() {
            let (bytes, object) = (&objects.list[index].bytes, &mut described[index]);
            let Some(reach) = access.reach_in(bytes) else { continue };
            let size = access.bytes.min(object.traits.bytes);
            let relative =
                |offset: i128| (offset as i64 - bytes.start).clamp(0, (object.traits.bytes - size).into()) as u32;
            let (first, last) = (relative(reach.low), relative(reach.high));
            let stride = if first == last { 0 } else { (reach.stride as u32).min(last - first) };
            let list = if index == owner { &mut object.accesses } else { &mut object.strays };
            list.push(facts::Access { bytes: size, first, last, stride, writes: access.writes, ..estimated });
            object.straying += if index == owner && reached.len() > 1 { estimated.frequency } else { 0.0 };
            is_tangled[index] |= index + 1 < reached.end;
            if index == owner && object.variables[0].location.is_none() {
                object.variables[0].location = module.location(function.instructions[access.instruction].loc);
            }
        }
    }
    let mut rest = &mut described[..];
    for tangle in is_tangled.split_inclusive(|&tangled| !tangled) {
        let members = rest.split_off_mut(..tangle.len()).unwrap_or_default();
        let granule = (members.len() > 1).then(|| common_granule(members));
        members.iter_mut().for_each(|object| object.traits.granule = granule);
    }
    described
}

/// Neighbours in shared memory with one granule form one set of rows, so that a stray needs no test of where it lands.
fn common_granule(objects: &[facts::Object]) -> u32 {
    const UNALIGNED_INSTRUCTIONS: u32 = 3;
    let cost = |granule: u32| -> f64 {
        let once = |access: &facts::Access| {
            let addressing = if access.is_dynamic() && access.bytes < granule { UNALIGNED_INSTRUCTIONS } else { 0 };
            access.bytes.div_ceil(granule) * (1 + granule.div_ceil(WORD)) + addressing
        };
        objects.iter().flat_map(|it| &it.accesses).map(|access| access.frequency * f64::from(once(access))).sum()
    };
    [WORD, 1, 2, 8, WIDEST].into_iter().min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(WORD)
}

/// An object that stays whatever the plan, because of the instruction at `index`.
fn fixed_object(
    module: &Module,
    function: &Function,
    bytes: Option<u64>,
    blocker: Blocker,
    index: usize,
) -> facts::Object {
    let location = module.location(function.instructions[index].loc);
    facts::Object {
        traits: Traits { alignment: WORD, blocker: Some(blocker), ..Traits::default() },
        variables: vec![Variable { name: String::new(), location: location.clone(), bytes }],
        blocking_instruction: blocking_name(function, index, Some(blocker)),
        blocking_location: location,
        ..facts::Object::default()
    }
}

fn blocking_name(function: &Function, index: usize, blocker: Option<Blocker>) -> String {
    let call = if blocker == Some(Blocker::Call) { next_call(function, index) } else { None };
    let Some(instruction) = function.instructions.get(call.unwrap_or(index)) else { return String::new() };
    instruction.call().map_or_else(|| instruction.opcode.to_owned(), |(_, callee, _)| format!("call {}", callee.text))
}
