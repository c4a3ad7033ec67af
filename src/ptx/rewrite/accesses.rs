//! Sends each load and store to the homes that it can reach.
//!
//! Most reach one. Otherwise each home gets the access under a test of the offset:
//!
//! ```text
//! ld.local.u32 %r1, [%rd1];       setp.lt.u32 p, offset, 256;
//!                                 @p ld.shared.u32 %r1, [at];
//!                                 @!p ld.local.u32 %r1, [%rd1];
//! ```
//!
//! An access that may miss the frame altogether is tested too, unless its rows are padded. It then reads zero and
//! writes nothing, so a program that looks past the end of its frame does not fault in shared or global memory.

use super::code::{Code, compute, put};
use super::homes::{Move, Place, Varying, in_registers, in_rows, in_table};
use super::layout::{Home, Layout, Segment};
use super::words::{pack, unpack, width};
use crate::analysis::opcodes::Transfer;
use crate::analysis::{Access, Analysis};
use crate::syntax::{Function, Kind};
use scratch_planner::WORD;

/// The register in which an instruction leaves a copy of the index that it reads.
pub fn index_register(instruction: usize) -> String {
    format!("%scratch_i{instruction}")
}

/// Registers that are set on entry. Each pair is for local and for generic addresses.
pub struct Entry {
    /// The low word of the frame's start.
    pub starts: [String; 2],
    /// For each segment in shared memory, the `column` and the `shifted` ones of [`in_rows`].
    pub columns: Vec<Option<(String, [String; 2])>>,
}

pub struct Accesses<'a> {
    pub function: &'a Function<'a>,
    pub analysis: &'a Analysis,
    pub layout: &'a Layout,
    pub entry: &'a Entry,
    /// The name of each object's table.
    pub tables: &'a [String],
}

impl Accesses<'_> {
    pub fn stays(&self, access: &Access) -> bool {
        self.layout.segments[self.layout.reached(access)].iter().all(|segment| segment.home == Home::Local)
    }

    pub fn is_to_whole_rows(&self, access: &Access) -> bool {
        let reached = &self.layout.segments[self.layout.reached(access)];
        matches!(reached, [Segment { home: Home::Rows(rows), .. }] if rows.granule >= WORD)
    }

    /// `base` is a register with the access's base address.
    pub fn rewrite(&self, code: &mut Code, access: &Access, transfer: &Transfer, base: &str, reduction: Option<&str>) {
        let low = match access.index {
            Some(index) => index_register(index.instruction),
            None if access.reach.stride == 0 => String::new(),
            None if width(self.function, transfer.base) == 32 => compute!(code, "mov.b32", "{base}"),
            None => compute!(code, "cvt.u32.u64", "{base}"),
        };
        let (varying, constant) = match access.index {
            Some(index) => (Some(Varying::Index(&low, index.scale)), index.constant.into()),
            None if access.reach.stride == 0 => (None, access.reach.low as i64),
            None => (Some(Varying::Pointer(&low, &self.entry.starts[usize::from(access.is_generic)])), transfer.offset),
        };
        let place = Place { varying, constant, offsets: access.reach, bytes: access.bytes };
        let reached = &self.layout.segments[self.layout.reached(access)];
        // Lanes that fit in a granule keep their own registers. ptxas would not fold away the shifts of narrow ones.
        if let ([Segment { home: Home::Rows(rows), bytes }], None) = (reached, reduction)
            && let unit = access.bytes.min(rows.granule)
            && unit >= transfer.lane_bytes
            && bytes.start % i64::from(unit) == 0
            && (rows.is_padded || !access.may_leave)
        {
            let ty = self.function.instructions[access.instruction].modifiers().next_back();
            for (skip, lanes) in
                (0..).step_by(unit as usize).zip(transfer.data.chunks((unit / transfer.lane_bytes) as usize))
            {
                let words = &Vec::from_iter(lanes.iter().map(|lane| lane.text.to_owned()));
                let part = Move { writes: access.writes, words, ty, guard: "", reduction };
                self.dispatch(code, access, place.part(skip, unit), part, (base, 0));
            }
            return;
        }
        let words = if access.writes {
            pack(code, self.function, transfer)
        } else {
            (0..access.bytes.div_ceil(WORD)).map(|_| code.register("r")).collect()
        };
        // Segments meet at whole words, so a wider access that could straddle two goes word by word.
        let straddles = reached.iter().any(|it| (it.bytes.start | it.bytes.end) % i64::from(access.bytes) != 0);
        let unit = if straddles && (reached.len() > 1 || access.may_leave) { WORD } else { access.bytes };
        for (skip, words) in (0..).step_by(unit as usize).zip(words.chunks(unit.div_ceil(WORD) as usize)) {
            let part = Move { writes: access.writes, words, ty: None, guard: "", reduction };
            self.dispatch(code, access, place.part(skip, unit), part, (base, transfer.offset + i64::from(skip)));
        }
        if !access.writes {
            let is_signed = self.function.instructions[access.instruction].ty.is_some_and(|ty| ty.kind == Kind::Signed);
            unpack(code, self.function, transfer, is_signed, &words);
        }
    }

    /// `original` is the address in local memory.
    fn dispatch(&self, code: &mut Code, access: &Access, place: Place, part: Move, original: (&str, i64)) {
        let within = |index: usize| {
            let bytes = &self.layout.segments[index].bytes;
            Some((index, place.offsets.within(bytes.start.into(), (bytes.end - i64::from(place.bytes)).into())?))
        };
        let targets: Vec<_> = self.layout.reached(access).filter_map(within).collect();
        let may_miss = access.may_leave && place.varying.is_some();
        let is_sure = match targets[..] {
            [(only, _)] if may_miss && self.layout.reached(access).len() == 1 => {
                match self.layout.segments[only].home {
                    Home::Rows(rows) => rows.is_padded,
                    Home::Table(_) => false,
                    Home::Registers | Home::Local => true,
                }
            }
            [_] => !may_miss,
            _ => false,
        };
        let is_either = targets.len() == 2 && !may_miss;
        if !part.writes && !is_sure && !is_either {
            part.words.iter().for_each(|word| put!(code, "mov.b32 {word}, 0"));
        }
        let mut guard = String::new();
        for (index, offsets) in targets {
            let Segment { bytes, home } = &self.layout.segments[index];
            if is_either && !guard.is_empty() {
                guard.insert(1, '!');
            } else if !is_sure {
                let distance = place.distance_from(code, bytes.start);
                guard = format!("@{} ", code.test("lt.u32", &distance, bytes.end - bytes.start));
            }
            let (place, part, space) =
                (Place { offsets, ..place }, Move { guard: &guard, ..part }, usize::from(access.is_generic));
            match (*home, &self.entry.columns[index]) {
                (Home::Rows(rows), Some((column, shifted))) => {
                    in_rows(code, place, part, rows, bytes.start, [column, &shifted[space]])
                }
                (Home::Registers, _) => in_registers(code, place, part, None),
                (Home::Table(object), _) => {
                    let table = self.analysis.tables[object].as_ref().expect("the plan is checked against the facts");
                    in_table(code, place, part, (&self.tables[object], table), bytes.start);
                }
                _ => part.put(code, [".local", ""][space], original.0, original.1, place.bytes),
            }
        }
    }
}
