//! Pointers, and the ways of deriving one from another.

use super::values::{member_count, member_type};
use super::{Generator, scramble};
use crate::fuzz::platform::pointer_type;
use crate::simulate::{Family, Kind};
use std::fmt;
use std::ops::RangeInclusive;

/// A pointer, and what holds of it on every path.
#[derive(Clone)]
pub struct Pointer {
    pub name: String,
    pub space: u32,
    /// The address space of the memory behind it, if that is always the same.
    pub segment: Option<u32>,
    /// Written bytes that lie before it and from it on.
    pub before: u64,
    pub after: u64,
    pub align: u64,
    pub writable: bool,
    /// Whether some accesses through it are volatile.
    pub volatile: bool,
    /// Pointers that share no bit of this cannot overlap.
    pub objects: u64,
    /// Tells regions apart, whichever others a shrunk program has.
    pub key: u64,
}

/// What an access asks of its pointer.
#[derive(Clone, Copy)]
pub struct Need {
    pub bytes: u64,
    pub align: u64,
    pub writes: bool,
}

impl Need {
    pub fn reading(bytes: u64) -> Self {
        Self { bytes, align: 1, writes: false }
    }

    pub fn writing(bytes: u64) -> Self {
        Self { bytes, align: 1, writes: true }
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty(), self.name)
    }
}

impl Pointer {
    pub fn ty(&self) -> String {
        pointer_type(self.space)
    }

    pub fn named(&self, name: String) -> Self {
        Self { name, ..self.clone() }
    }

    pub fn meets(&self, need: Need) -> bool {
        self.after >= need.bytes && self.align >= need.align && (self.writable || !need.writes)
    }

    /// The multiples of `stride` that it can move by and keep `bytes` after it.
    pub fn room(&self, stride: u64, bytes: u64) -> RangeInclusive<i64> {
        -((self.before / stride) as i64)..=(self.after as i64 - bytes as i64).div_euclid(stride as i64)
    }

    /// What holds after a move by one of these multiples of `stride`.
    pub fn moved(&self, range: &RangeInclusive<i64>, stride: u64) -> Self {
        let [low, high] = [range.start(), range.end()].map(|steps| steps * stride as i64);
        let grain = if low == high { low.unsigned_abs() } else { stride };
        Self {
            before: self.before.saturating_add_signed(low),
            after: self.after.saturating_add_signed(-high),
            align: 1 << (grain | self.align).trailing_zeros(),
            ..self.clone()
        }
    }

    /// What holds of a pointer that may be either.
    pub fn or(&self, other: &Self) -> Self {
        Self {
            segment: if self.segment == other.segment { self.segment } else { None },
            before: self.before.min(other.before),
            after: self.after.min(other.after),
            align: self.align.min(other.align),
            writable: self.writable && other.writable,
            volatile: self.volatile || other.volatile,
            objects: self.objects | other.objects,
            ..self.clone()
        }
    }
}

type Step<'a> = fn(&mut Generator<'a>, &Pointer, Need) -> Option<Pointer>;

impl<'a> Generator<'a> {
    /// Some place in some region.
    pub(super) fn pointer(&mut self, need: Need) -> Option<Pointer> {
        let draw = self.random.u64(..);
        let regions = self.code.regions.iter().filter(|region| region.meets(need));
        let region = regions.max_by_key(|region| scramble(region.key, draw))?.clone();
        Some(self.within(region, need))
    }

    /// Derives a pointer from one that already meets the need.
    pub(super) fn within(&mut self, mut pointer: Pointer, need: Need) -> Pointer {
        let menu: [(u64, Step<'a>); 15] = [
            (100, Self::indexed),
            (90, Self::indexed),
            (60, Self::displaced),
            (40, Self::member_of),
            (30, Self::back_from_the_end),
            (10, Self::detour),
            (30, Self::cast),
            (35, Self::chosen),
            (10, Self::marked),
            (8, Self::through_integer),
            (4, Self::masked),
            (4, Self::through_memory),
            (2, Self::through_vector),
            (2, Self::through_lanes),
            (5, Self::through_call),
        ];
        for _ in 0..self.one_of(&[0, 1, 1, 1, 1, 2, 2, 3]) {
            let step = self.pick(&menu);
            pointer = self.optional(|g| step(g, &pointer, need)).filter(|next| next.meets(need)).unwrap_or(pointer);
        }
        pointer
    }

    /// All of a range, or a part of it.
    fn part_of(&mut self, range: RangeInclusive<i64>) -> Option<RangeInclusive<i64>> {
        if range.is_empty() || self.chance(60) {
            return Some(range).filter(|range| !range.is_empty());
        }
        let [first, second] = [(); 2].map(|()| self.random.i64(range.clone()));
        Some(first.min(second)..=first.max(second))
    }

    fn stride_for(&mut self, need: Need) -> u64 {
        let natural = need.bytes.max(1);
        if self.keeps_simple() {
            return natural.next_power_of_two();
        }
        self.one_of(&[natural, natural, natural, natural.next_power_of_two(), 1, 1, 2, 4, 4, 3, 6, 12])
    }

    /// Moves by a multiple of `stride`, which must be within the pointer's room.
    pub(super) fn advance(&mut self, pointer: &Pointer, range: RangeInclusive<i64>, stride: u64) -> Pointer {
        let flags = self.one_of(&["", "inbounds ", "inbounds ", if *range.start() < 0 { "" } else { "inbounds nuw " }]);
        let moved = pointer.moved(&range, stride);
        let (element, index) = match stride {
            1 | 2 | 4 | 8 if self.chance(60) => (format!("i{}", stride * 8), self.index(range)),
            _ if self.chance(50) => (format!("[{stride} x i8]"), self.index(range)),
            _ => {
                let steps = self.number(range);
                ("i8".into(), format!("i32 {}", define!(self, "mul i32 {steps}, {stride}")))
            }
        };
        moved.named(define!(self, "getelementptr {flags}{element}, {pointer}, {index}"))
    }

    pub(super) fn at(&mut self, pointer: &Pointer, offset: i64) -> Pointer {
        let moved = pointer.moved(&(offset..=offset), 1);
        if offset == 0 {
            moved
        } else {
            moved.named(define!(self, "getelementptr inbounds i8, {pointer}, i64 {offset}"))
        }
    }

    fn indexed(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let stride = self.stride_for(need);
        let range = self.part_of(pointer.room(stride, need.bytes))?;
        Some(self.advance(pointer, range, stride))
    }

    fn displaced(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let stride = self.stride_for(need);
        let steps = self.random.i64(pointer.room(stride, need.bytes));
        Some(self.advance(pointer, steps..=steps, stride))
    }

    /// Goes as far as one past the end, and back by a negative index.
    fn back_from_the_end(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let stride = self.stride_for(need);
        let steps = (pointer.after / stride) as i64;
        let end = self.advance(pointer, steps..=steps, stride);
        let range = self.part_of(end.room(stride, need.bytes))?;
        Some(self.advance(&end, range, stride))
    }

    /// Leaves the object and returns, as a pointer without `inbounds` may.
    fn detour(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let distance = self.one_of(&[-4, -3, 1001, 65536, -1 << 20]);
        let away = define!(self, "getelementptr i8, {pointer}, i64 {distance}");
        let range = self.part_of(pointer.room(1, need.bytes))?;
        let back = self.index(range.start() - distance..=range.end() - distance);
        Some(pointer.moved(&range, 1).named(define!(self, "getelementptr i8, {} {away}, {back}", pointer.ty())))
    }

    /// One `getelementptr` through nested arrays and structs.
    fn member_of(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let outer = self.any_type();
        let range = self.part_of(pointer.room(outer.stride(), need.bytes))?;
        let (mut moved, mut ty, mut indices) =
            (pointer.moved(&range, outer.stride()), outer.clone(), self.index(range));
        while matches!(ty.kind, Kind::Array(_) | Kind::Struct(_)) {
            let (count, spare) = (member_count(&ty), moved.after - need.bytes);
            let (member, index) = if let Kind::Struct(members) = &ty.kind {
                let member = self.random.usize(..members.iter().filter(|(offset, _)| *offset <= spare).count());
                moved = moved.moved(&(1..=1), members[member].0);
                (member, format!("i32 {member}"))
            } else {
                let stride = member_type(&ty, 0).stride();
                let range = 0..=(spare / stride).min(count as u64 - 1) as i64;
                moved = moved.moved(&range, stride);
                (0, self.index(range))
            };
            indices += &format!(", {index}");
            ty = member_type(&ty, member);
        }
        Some(moved.named(define!(self, "getelementptr inbounds {outer}, {pointer}, {indices}")))
    }

    pub(super) fn in_space(&mut self, pointer: &Pointer, space: u32) -> Pointer {
        if pointer.space == space {
            return pointer.clone();
        }
        Pointer { space, ..pointer.named(define!(self, "addrspacecast {pointer} to {}", pointer_type(space))) }
    }

    fn cast(&mut self, pointer: &Pointer, _: Need) -> Option<Pointer> {
        let generic = self.platform.generic;
        Some(self.in_space(pointer, if pointer.space == generic { pointer.segment? } else { generic }))
    }

    /// Both pointers, with one type.
    pub(super) fn alike(&mut self, first: &Pointer, second: &Pointer) -> [Pointer; 2] {
        let space = if first.space == second.space { first.space } else { self.platform.generic };
        [self.in_space(first, space), self.in_space(second, space)]
    }

    /// This pointer or another, often into another object.
    fn chosen(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let other = (self.depth < 4).then(|| self.nested(|g| g.pointer(need)))??;
        let [first, second] = self.alike(pointer, &other);
        Some(first.or(&second).named(self.either(&first.ty(), &first.name, &second.name)))
    }

    fn marked(&mut self, pointer: &Pointer, _: Need) -> Option<Pointer> {
        let (ty, space) = (pointer.ty(), pointer.space);
        Some(pointer.named(match self.one_of(&["launder", "strip", ""]) {
            _ if self.is_spirv() => return None,
            "" => define!(self, "freeze {pointer}"),
            verb => define!(self, "call {ty} @llvm.{verb}.invariant.group.p{space}({pointer})"),
        }))
    }

    fn through_integer(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let (stride, bits) = (self.stride_for(need), self.layout.pointer(pointer.space).bits);
        let range = self.part_of(pointer.room(stride, need.bytes))?;
        let address = define!(self, "ptrtoint {pointer} to i{bits}");
        let (moved, steps) = (pointer.moved(&range, stride), self.number(range));
        let (operation, factor) = self.one_of(&[("add", stride as i64), ("sub", -(stride as i64))]);
        let offset = define!(self, "mul i32 {steps}, {factor}");
        let offset = if bits == 32 { offset } else { define!(self, "sext i32 {offset} to i{bits}") };
        let sum = define!(self, "{operation} i{bits} {address}, {offset}");
        Some(moved.named(define!(self, "inttoptr i{bits} {sum} to {}", pointer.ty())))
    }

    /// Sets low bits of the address and clears them again.
    fn masked(&mut self, pointer: &Pointer, _: Need) -> Option<Pointer> {
        let (ty, space, bits) = (pointer.ty(), pointer.space, self.layout.pointer(pointer.space).bits);
        let (low, mask) = (self.index(0..=pointer.align as i64 - 1), -(pointer.align as i64));
        let tagged = define!(self, "getelementptr i8, {pointer}, {low}");
        Some(pointer.named(if self.is_spirv() || self.chance(50) {
            let address = define!(self, "ptrtoint {ty} {tagged} to i{bits}");
            let cleared = define!(self, "and i{bits} {address}, {mask}");
            define!(self, "inttoptr i{bits} {cleared} to {ty}")
        } else {
            define!(self, "call {ty} @llvm.ptrmask.p{space}.i{bits}({ty} {tagged}, i{bits} {mask})")
        }))
    }

    /// Keeps two pointers in a private array, and takes one back.
    fn through_memory(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let other = if self.chance(50) { self.displaced(pointer, need)? } else { self.pointer(need)? };
        let [pointer, other] = self.alike(pointer, &other);
        let (ty, size) = (pointer.ty(), self.layout.pointer(pointer.space).size);
        let slots = self.plain_object(&format!("[2 x {ty}]"), 2 * size, size);
        let second = self.at(&slots, size as i64);
        put!(self, "store {pointer}, {slots}, align {size}");
        put!(self, "store {other}, {second}, align {size}");
        let slot = self.advance(&slots, 0..=1, size);
        Some(pointer.or(&other).named(define!(self, "load {ty}, {slot}, align {size}")))
    }

    fn through_lanes(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let other = self.pointer(need)?;
        let [first, second] = self.alike(pointer, &other);
        (!self.is_spirv()).then(|| {
            let (lanes, lane) = (format!("<2 x {}>", first.ty()), self.number(0..=1));
            let one = define!(self, "insertelement {lanes} poison, {first}, i32 0");
            let both = define!(self, "insertelement {lanes} {one}, {second}, i32 1");
            first.or(&second).named(define!(self, "extractelement {lanes} {both}, i32 {lane}"))
        })
    }

    fn through_vector(&mut self, pointer: &Pointer, need: Need) -> Option<Pointer> {
        let last = *pointer.room(1, need.bytes).end();
        (!self.is_spirv()).then(|| {
            let both = define!(self, "getelementptr i8, {pointer}, <2 x i32> <i32 0, i32 {last}>");
            let lane = self.number(0..=1);
            let name = define!(self, "extractelement <2 x {}> {both}, i32 {lane}", pointer.ty());
            pointer.moved(&(0..=last), 1).named(name)
        })
    }

    /// The address space that private memory has when a pointer names it outright.
    pub(super) fn private_segment(&self) -> u32 {
        if self.platform.family == Family::Nvptx { 5 } else { self.platform.private }
    }
}
