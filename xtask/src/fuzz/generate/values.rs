//! Types, values of them, and indices.

use super::Generator;
use crate::fuzz::platform::{GLOBAL, SHARED};
use crate::simulate::{Kind, Launch, Type};
use std::ops::RangeInclusive;
use std::rc::Rc;

/// Results are stored from here on in `%out`; the hash and a region of global memory lie before.
pub const FIRST_RESULT: u64 = 256;
pub const LARGEST_RESULT: u64 = 512;
const BUFFER_BYTES: u64 = Launch::BYTES_PER_THREAD as u64;
/// The alignment of the places that are picked in the buffers.
pub const BUFFER_ALIGN: u64 = 16;

/// Whether every bit of the type's memory is part of its value.
pub fn is_dense(ty: &Type) -> bool {
    ty.fields().iter().map(|field| u64::from(field.bits)).sum::<u64>() == ty.size * 8
}

/// Whether the type can be loaded from bytes that were written as another.
pub fn is_whole_bytes(ty: &Type) -> bool {
    ty.fields().iter().all(|field| field.bits % 8 == 0)
}

pub fn member_count(ty: &Type) -> usize {
    match &ty.kind {
        Kind::Vector(element) | Kind::Array(element) => ty.lanes / element.lanes,
        Kind::Struct(members) => members.len(),
        _ => 0,
    }
}

pub fn member_type(ty: &Type, index: usize) -> Rc<Type> {
    ty.member(index).expect("the index is below the member count").1
}

type TypeMaker<'a> = fn(&mut Generator<'a>) -> Rc<Type>;

impl<'a> Generator<'a> {
    pub(super) fn scalar_type(&mut self) -> Rc<Type> {
        let menu: [(u64, TypeMaker<'a>); 7] = [
            (100, |g| g.integer_of(&[8, 16, 32, 32])),
            (60, |g| g.integer_of(&[32, 64])),
            (40, |g| g.layout.float(g.random.choice([32, 64]).unwrap_or(32))),
            (15, |g| g.layout.float(if g.is_spirv() { 32 } else { 16 })),
            (15, |g| g.integer_of(&[128, 128, 96])),
            (20, |g| if g.is_spirv() { g.integer_of(&[16]) } else { g.integer_of(&[24, 40, 48, 56]) }),
            (20, |g| match g.one_of(&[GLOBAL, SHARED, 0]) {
                _ if g.is_spirv() => g.layout.integer(64),
                space => g.layout.pointer(space),
            }),
        ];
        self.pick(&menu)(self)
    }

    pub(super) fn integer_of(&mut self, widths: &[u32]) -> Rc<Type> {
        let bits = self.one_of(widths);
        self.layout.integer(bits)
    }

    pub(super) fn vector_type(&mut self, counts: &[usize]) -> Rc<Type> {
        let element = Some(self.scalar_type()).filter(|ty| matches!(ty.bits, 8 | 16 | 32 | 64));
        let count = Some(self.one_of(counts)).filter(|count| !self.is_spirv() || matches!(count, 2 | 3 | 4 | 8 | 16));
        self.layout.vector(count.unwrap_or(4), element.unwrap_or_else(|| self.layout.integer(32)))
    }

    /// A type of whole bytes, perhaps with padding.
    pub(super) fn any_type(&mut self) -> Rc<Type> {
        if self.keeps_simple() {
            return self.integer_of(&[8, 16, 32, 32, 64]);
        }
        let menu: [(u64, TypeMaker<'a>); 5] = [
            (100, Self::scalar_type),
            (70, Self::scalar_type),
            (50, |g| g.vector_type(&[1, 2, 2, 3, 4, 4, 5, 8])),
            (25, |g| Type::array(g.random.usize(1..4), g.member())),
            (30, |g| Type::record((0..g.random.u32(1..4)).map(|_| g.member()).collect(), g.chance(25))),
        ];
        // PoCL crashes on the aggregate values that LLVM's SPIR-V back end emits.
        self.pick(&menu[..if self.is_on_pocl() { 3 } else { menu.len() }])(self)
    }

    fn member(&mut self) -> Rc<Type> {
        if self.chance(25) { self.any_type() } else { self.scalar_type() }
    }

    /// A place in `%in` with room for `bytes`.
    pub(super) fn input(&mut self, bytes: u64) -> String {
        let offset = self.random.u64(0..=(BUFFER_BYTES - bytes) / BUFFER_ALIGN) * BUFFER_ALIGN;
        define!(self, "getelementptr inbounds i8, ptr addrspace(1) %in, i64 {offset}")
    }

    /// A place in `%out` with room for `bytes`.
    pub(super) fn result(&mut self, bytes: u64) -> String {
        let slots = (BUFFER_BYTES - FIRST_RESULT - bytes) / BUFFER_ALIGN;
        let offset = FIRST_RESULT + self.random.u64(0..=slots) * BUFFER_ALIGN;
        define!(self, "getelementptr inbounds i8, ptr addrspace(1) %out, i64 {offset}")
    }

    /// An `i32` known only at run time: the same in all threads, or not, or made of what was loaded.
    pub(super) fn word(&mut self) -> String {
        let (source, shift) = (self.random.u32(0..10), self.random.u32(1..16));
        match (source, self.code.counters.last().cloned()) {
            (0..3, Some(counter)) => counter,
            (0..5, _) => define!(self, "lshr i32 {}, {shift}", self.code.hash),
            (5..7, _) => define!(self, "lshr i32 %uniform, {shift}"),
            _ => {
                let place = self.input(4);
                define!(self, "load i32, ptr addrspace(1) {place}, align 4")
            }
        }
    }

    pub(super) fn condition(&mut self) -> String {
        let word = self.word();
        define!(self, "trunc i32 {word} to i1")
    }

    /// False, since no square is 2 modulo 4, and the optimiser does not see this one.
    pub(super) fn never(&mut self) -> String {
        let word = self.word();
        let twin = define!(self, "call i32 @llvm.abs.i32(i32 {word}, i1 false)");
        let square = define!(self, "mul i32 {word}, {twin}");
        define!(self, "icmp eq i32 {square}, 2")
    }

    /// An `i32` in the range.
    pub(super) fn number(&mut self, range: RangeInclusive<i64>) -> String {
        let (low, high) = range.into_inner();
        let (count, form) = ((high - low + 1) as u64, self.random.u32(0..10));
        if count == 1 {
            return low.to_string();
        }
        if form == 0 {
            let condition = self.condition();
            return define!(self, "select i1 {condition}, i32 {low}, i32 {high}");
        }
        let word = self.word();
        let above = match form {
            1 => {
                let wider = define!(self, "and i32 {word}, {}", count.next_power_of_two() * 2 - 1);
                define!(self, "call i32 @llvm.umin.i32(i32 {wider}, i32 {})", count - 1)
            }
            // Any mask up to the largest value will do, and one with gaps gives known bits.
            _ if form == 2 || count.is_power_of_two() => define!(self, "and i32 {word}, {}", count - 1),
            _ => define!(self, "urem i32 {word}, {count}"),
        };
        if low == 0 { above } else { define!(self, "add nsw i32 {above}, {low}") }
    }

    /// A typed index in the range, of any width that holds it.
    pub(super) fn index(&mut self, range: RangeInclusive<i64>) -> String {
        let (low, high, bits) = (*range.start(), *range.end(), self.one_of(&[8, 16, 32, 32, 64, 64]));
        let fits = |bits: u32| bits >= 32 || low >= -(1 << (bits - 1)) && high < 1 << (bits - 1);
        let (bits, number) = (if fits(bits) { bits } else { 32 }, self.number(range));
        let value = match bits {
            _ if low == high => number,
            32 => number,
            64 => define!(self, "{} i32 {number} to i64", if low >= 0 && self.chance(60) { "zext" } else { "sext" }),
            _ if self.chance(30) => {
                // The sum is right only because it wraps.
                let bias = self.random.i64(1..1 << (bits - 1));
                let biased = define!(self, "sub i32 {number}, {bias}");
                let narrow = define!(self, "trunc i32 {biased} to i{bits}");
                define!(self, "add i{bits} {narrow}, {bias}")
            }
            _ => define!(self, "trunc i32 {number} to i{bits}"),
        };
        format!("i{bits} {value}")
    }

    pub(super) fn constant(&mut self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Integer => (self.random.i64(..) >> (64 - ty.bits.min(64))).to_string(),
            Kind::Float if ty.bits == 16 => format!("0xH{:04X}", self.random.u16(..0x7c00)),
            Kind::Float => format!("{}.5", self.random.i32(-99..99)),
            Kind::Pointer { .. } | Kind::Void => "null".into(),
            _ => {
                let members = (0..member_count(ty)).map(|index| member_type(ty, index));
                let members: Vec<_> = members.map(|member| format!("{member} {}", self.constant(&member))).collect();
                let (open, close) = ty.brackets();
                format!("{open}{}{close}", members.join(", "))
            }
        }
    }

    pub(super) fn value(&mut self, ty: &Type) -> String {
        match ty.kind {
            _ if self.chance(15) => self.constant(ty),
            Kind::Integer if ty.bits == 32 => self.word(),
            Kind::Integer if ty.bits < 32 => {
                let word = self.word();
                define!(self, "trunc i32 {word} to {ty}")
            }
            _ if is_whole_bytes(ty) && ty.size <= LARGEST_RESULT => {
                let place = self.input(ty.size);
                define!(self, "load {ty}, ptr addrspace(1) {place}, align {BUFFER_ALIGN}")
            }
            _ => self.constant(ty),
        }
    }

    /// Makes a value part of the kernel's results.
    pub(super) fn observe(&mut self, ty: &Type, value: &str) {
        let bits = ty.bits;
        match &ty.kind {
            Kind::Integer => {
                for shift in (0..bits).step_by(32) {
                    let piece = if shift == 0 { value.into() } else { define!(self, "lshr {ty} {value}, {shift}") };
                    let word = match bits {
                        32 => piece,
                        _ => define!(self, "{} {ty} {piece} to i32", if bits < 32 { "zext" } else { "trunc" }),
                    };
                    let spread = define!(self, "mul i32 {}, 16777619", self.code.hash);
                    self.code.hash = define!(self, "add i32 {spread}, {word}");
                }
            }
            Kind::Float | Kind::Pointer { .. } => {
                let cast = if matches!(ty.kind, Kind::Float) { "bitcast" } else { "ptrtoint" };
                let integer = define!(self, "{cast} {ty} {value} to i{bits}");
                self.observe(&self.layout.integer(bits), &integer);
            }
            _ => {
                if is_dense(ty) && ty.size <= LARGEST_RESULT && self.chance(70) {
                    let place = self.result(ty.size);
                    put!(self, "store {ty} {value}, ptr addrspace(1) {place}, align {BUFFER_ALIGN}");
                }
                // Given one lone use of a loaded aggregate, LLVM 22 narrows the load and claims too much alignment.
                let is_vector = matches!(ty.kind, Kind::Vector(_));
                let (first, count) = (self.random.usize(..member_count(ty)), member_count(ty));
                for index in (first..first + if is_vector { 1 } else { count.min(2) }).map(|index| index % count) {
                    let member = match is_vector {
                        true => define!(self, "extractelement {ty} {value}, i32 {index}"),
                        false => define!(self, "extractvalue {ty} {value}, {index}"),
                    };
                    self.observe(&member_type(ty, index), &member);
                }
            }
        }
    }

    pub(super) fn observe_integer(&mut self, bits: u32, value: &str) {
        self.observe(&self.layout.integer(bits), value);
    }
}
