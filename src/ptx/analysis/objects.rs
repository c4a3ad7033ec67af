//! Cuts the frame into objects, and says which bytes each access can reach.
//!
//! An object is a run of pieces whose addresses meet. An access is *meant for* the object that its address is derived
//! from, and costs are counted there. But what it can *reach* is only what the ranges prove, which may be the whole
//! variable. So to any other object in its reach it is a *stray*, which the planner and the rewrite both allow for: a
//! program that indexes past one array into the next gets the same bytes as before.
//!
//! Only an address that goes where it cannot be followed, such as to another module, is trusted to stay in its object.

use super::indices::{Index, index};
use super::interval::Interval;
use super::opcodes::{Transfer, next_call};
use super::pointers::{Blocked, Hull, Pointer, Pointers, hull};
use super::ranges::Ranges;
use super::ssa::Ssa;
use scratch_planner::WORD;
use scratch_planner::facts::{Blocker, LARGEST_OBJECT};
use std::ops::Range;

/// Each access may reach each object, so neighbours are joined until there are no more than this.
const MOST_OBJECTS: usize = 48;

pub struct Access {
    pub instruction: usize,
    pub block: usize,
    pub is_generic: bool,
    pub bytes: u32,
    pub writes: bool,
    /// The offsets in the frame at which it can start.
    pub reach: Interval,
    /// Whether it may also fall outside its variable.
    pub may_leave: bool,
    pub index: Option<Index>,
    /// The bytes that it is meant for.
    pub meant_for: Hull,
}

impl Access {
    /// Its offsets in some bytes of the frame, if it can touch them.
    pub fn reach_in(&self, bytes: &Range<i64>) -> Option<Interval> {
        self.reach.within((bytes.start + 1 - i64::from(self.bytes)).into(), (bytes.end - 1).into())
    }

    /// Takes it to stay in some bytes, if it has a run-time offset that can.
    fn within(self, bytes: Range<i64>) -> Self {
        let own = self.reach.within(bytes.start.into(), (bytes.end - i64::from(self.bytes)).into());
        let reach = own.filter(|own| own.stride != 0).unwrap_or(self.reach);
        Self { reach, may_leave: self.may_leave || reach != self.reach, ..self }
    }

    pub fn reached_bytes(&self) -> Hull {
        (self.reach.low as i64, self.reach.high as i64 + i64::from(self.bytes) - 1)
    }
}

pub struct Object {
    /// In the frame; whole words.
    pub bytes: Range<i64>,
    pub variable: usize,
    /// What keeps it in memory, with the instruction.
    pub blocker: Option<(Blocker, Option<usize>)>,
}

#[derive(Default)]
pub struct Objects {
    /// In the frame's order.
    pub list: Vec<Object>,
    pub accesses: Vec<Access>,
    /// Loads and stores that can only fall outside their variable.
    pub outside: Vec<usize>,
    /// The bytes that hold arguments of `printf`, each with an instruction that passes them. They stay in local memory
    /// with the stores that fill them. No load is meant for them, so strays can use the same bytes of another home.
    pub print_buffers: Vec<(Range<i64>, usize)>,
}

impl Objects {
    /// `in_bounds` is the user's promise that no access strays.
    pub fn new(ssa: &Ssa, pointers: &Pointers, ranges: &Ranges, in_bounds: bool) -> Self {
        let mut objects = Self::default();
        let mut blocked: Vec<_> =
            pointers.blocked.iter().map(|it| (trusted_bytes(ssa, pointers, ranges, it), *it)).collect();
        for &(instruction, operand, pointer) in &pointers.low_bits {
            let bits = ranges.operand(instruction, &ssa.function.instructions[instruction].operands[operand]);
            if bits.is_some_and(|bits| bits.low < 0 || bits.high >= pointers.frame.alignment.into()) {
                blocked.push((pointer.origin(), Blocked { pointer, blocker: Blocker::Integer, instruction }));
            }
        }
        for &(instruction, pointer) in &pointers.accesses {
            let access = access(ssa, pointers, ranges, instruction, pointer);
            match if in_bounds {
                access.map(|access| access.within(pointers.pieces_around(pointer.origin())))
            } else {
                access
            } {
                Some(access) if access.reach.low % i128::from(access.bytes) == 0 => objects.accesses.push(access),
                Some(_) => {
                    blocked.push((pointer.variables, Blocked { pointer, blocker: Blocker::Unsupported, instruction }))
                }
                None => objects.outside.push(instruction),
            }
        }
        let mut buffers = print_buffers(ssa, pointers, &objects.accesses, &blocked);
        let in_buffer = |byte: i64| buffers.iter().any(|buffer| buffer.0.contains(&byte));
        if !objects.accesses.iter().any(|it| !in_buffer(it.meant_for.0)) {
            buffers.clear();
        }
        let in_buffer = |byte: i64| buffers.iter().any(|buffer| buffer.0.contains(&byte));
        objects.accesses.retain(|access| !in_buffer(access.meant_for.0));
        blocked.retain(|(bytes, _)| !in_buffer(bytes.0));
        // A buffer's bytes go to the object before it, or else after it.
        let absorbed = buffers
            .iter()
            .map(|(bytes, _)| if bytes.start > 0 { (bytes.start - 1, bytes.start) } else { (0, bytes.end) });
        let joined = objects.accesses.iter().map(|it| it.meant_for).chain(blocked.iter().map(|it| it.0));
        objects.list = cut(pointers, joined.chain(pointers.ties.iter().copied()).chain(absorbed).collect());
        objects.print_buffers = buffers;
        for (bytes, Blocked { blocker, instruction, .. }) in blocked {
            let touched = objects.overlapping(bytes);
            objects.list[touched]
                .iter_mut()
                .for_each(|it| it.blocker = it.blocker.or(Some((blocker, Some(instruction)))));
        }
        objects
    }

    /// The objects that hold some of the bytes.
    pub fn overlapping(&self, (first, last): Hull) -> Range<usize> {
        self.list.partition_point(|it| it.bytes.end <= first)..self.list.partition_point(|it| it.bytes.start <= last)
    }
}

/// The pieces that a blocked address is derived from, and any others that it is seen to point into.
fn trusted_bytes(ssa: &Ssa, pointers: &Pointers, ranges: &Ranges, blocked: &Blocked) -> Hull {
    let (index, pointer) = (blocked.instruction, blocked.pointer);
    let instruction = &ssa.function.instructions[index];
    let offsets = match Transfer::of(instruction) {
        Some(it) if pointers.operand(ssa, index, it.base).is_some() => {
            ranges.operand(index, it.base).map(|base| base.plus(Interval::exactly(it.offset)))
        }
        _ => {
            let mut operands =
                instruction.operands.iter().filter(|it| pointers.operand(ssa, index, it) == Some(pointer));
            operands.next_back().and_then(|operand| ranges.operand(index, operand))
        }
    };
    let is_inside = |it: &Interval| it.low >= pointer.variables.0.into() && it.high <= pointer.variables.1.into();
    let seen = offsets.filter(|offsets| is_inside(offsets) && !pointer.may_be_null);
    seen.map_or(pointer.origin(), |it| hull(pointer.origin(), (it.low as i64, it.high as i64)))
}

/// Absent if it can only fall outside its variable.
fn access(ssa: &Ssa, pointers: &Pointers, ranges: &Ranges, instruction: usize, pointer: Pointer) -> Option<Access> {
    let transfer = Transfer::of(&ssa.function.instructions[instruction])?;
    let (bytes, bits) = (transfer.bytes(), ssa.value(instruction, transfer.base).map_or(64, |it| ssa.bits(it)));
    let base = ranges.operand(instruction, transfer.base).unwrap_or(Interval::all(64, true));
    // PTX requires an access to be aligned to its size.
    let offsets = base.plus(Interval::exactly(transfer.offset)).view(bits.min(64), true).aligned(bytes)?;
    let end = (pointer.variables.1 + 1).cast_unsigned().next_multiple_of(WORD.into());
    let reach = offsets.within(pointer.variables.0.into(), i128::from(end) - i128::from(bytes))?;
    let mut access = Access {
        instruction,
        block: ssa.cfg.block_of[instruction]?,
        is_generic: pointer.is_generic,
        bytes,
        writes: transfer.writes,
        reach,
        may_leave: reach != offsets,
        index: if reach.stride == 0 { None } else { index(ssa, pointers, ranges, instruction) },
        meant_for: pointer.origin(),
    };
    if reach.stride == 0 {
        access.meant_for = access.reached_bytes();
    }
    Some(access)
}

/// The pieces that are only filled at constant offsets and passed to `vprintf`, as the arguments of `printf` are.
fn print_buffers(
    ssa: &Ssa,
    pointers: &Pointers,
    accesses: &[Access],
    blocked: &[(Hull, Blocked)],
) -> Vec<(Range<i64>, usize)> {
    let prints = |it: &Blocked| {
        let call = next_call(ssa.function, it.instruction).and_then(|call| ssa.function.instructions[call].call());
        it.blocker == Blocker::Call && call.is_some_and(|(_, callee, _)| callee.text == "vprintf")
    };
    let passed = blocked.iter().filter(|it| prints(&it.1));
    let mut buffers: Vec<_> = passed.map(|(bytes, it)| (pointers.pieces_around(*bytes), it.instruction)).collect();
    buffers.sort_by_key(|buffer| buffer.0.start);
    buffers.dedup_by(|next, last| next.0.start < last.0.end);
    buffers.truncate(MOST_OBJECTS);
    buffers.retain(|(bytes, _)| {
        let touches = |(first, last): Hull| first < bytes.end && last >= bytes.start;
        let is_inside = |(first, last): Hull| bytes.contains(&first) && bytes.contains(&last);
        let fills = |it: &Access| it.writes && it.reach.stride == 0 && is_inside(it.meant_for);
        accesses.iter().all(|it| !touches(it.meant_for) || fills(it))
            && blocked.iter().all(|(bytes, it)| !touches(*bytes) || (is_inside(*bytes) && prints(it)))
    });
    buffers
}

/// Cuts at the start of each variable and piece, unless that is within a word or within some `joined` bytes.
fn cut(pointers: &Pointers, mut joined: Vec<Hull>) -> Vec<Object> {
    let variables =
        pointers.frame.variables.iter().enumerate().filter_map(|(index, bytes)| Some((index, bytes.clone()?)));
    let variables: Vec<_> = variables.collect();
    let mut starts = pointers.piece_starts.clone();
    joined.sort_unstable();
    let (mut joined, mut joined_to) = (joined.into_iter().peekable(), -1);
    starts.retain(|&start| {
        while let Some((_, last)) = joined.next_if(|bytes| bytes.0 < start) {
            joined_to = last.max(joined_to);
        }
        start > joined_to && start % i64::from(WORD) == 0
    });
    let starts: Vec<_> = starts.iter().copied().step_by(starts.len().div_ceil(MOST_OBJECTS).max(1)).collect();
    let holder = |byte: i64| &variables[variables.partition_point(|it| it.1.start <= byte) - 1];
    let object = |(index, &start): (usize, &i64)| {
        let next = starts.get(index + 1).copied().unwrap_or(pointers.frame.bytes);
        let end = next.min(holder(next - 1).1.end).cast_unsigned().next_multiple_of(WORD.into()).cast_signed();
        let blocker = (end - start > LARGEST_OBJECT.into()).then_some((Blocker::Huge, None));
        Object { bytes: start..end, variable: holder(start).0, blocker }
    };
    starts.iter().enumerate().map(object).collect()
}
