//! The statements that touch memory, and those that do without it what would otherwise need it.

use super::Generator;
use super::pointers::{Need, Pointer};
use super::values::{is_dense, member_count, member_type};
use crate::simulate::{Family, Type};

impl Generator<'_> {
    /// The alignment that an access claims: all that is known, or less.
    fn claimed_align(&mut self, pointer: &Pointer) -> u64 {
        if self.chance(15) && !self.keeps_simple() { 1 } else { pointer.align }
    }

    fn volatility(&mut self, pointer: &Pointer) -> &'static str {
        if self.chance(50) && pointer.volatile { "volatile " } else { "" }
    }

    pub(super) fn load_from(&mut self, pointer: &Pointer, ty: &Type) -> String {
        let (volatile, align) = (self.volatility(pointer), self.claimed_align(pointer));
        // The bytes of volatile accesses are counted, and a load that is split need not read padding.
        let volatile = if is_dense(ty) { volatile } else { "" };
        let value = define!(self, "load {volatile}{ty}, {pointer}, align {align}");
        self.observe(ty, &value);
        value
    }

    pub(super) fn store_to(&mut self, pointer: &Pointer, ty: &Type) {
        let (value, volatile, align) = (self.value(ty), self.volatility(pointer), self.claimed_align(pointer));
        let volatile = if is_dense(ty) { volatile } else { "" };
        put!(self, "store {volatile}{ty} {value}, {pointer}, align {align}");
    }

    pub(super) fn load(&mut self) -> Option<()> {
        let ty = self.any_type();
        let pointer = self.pointer(Need::reading(ty.size))?;
        self.load_from(&pointer, &ty);
        Some(())
    }

    pub(super) fn store(&mut self) -> Option<()> {
        let ty = Some(self.any_type()).filter(|ty| is_dense(ty))?;
        let pointer = self.pointer(Need::writing(ty.size))?;
        self.store_to(&pointer, &ty);
        Some(())
    }

    pub(super) fn update(&mut self) -> Option<()> {
        let ty = self.integer_of(&[8, 16, 32, 32, 64]);
        let pointer = self.pointer(Need::writing(ty.size))?;
        self.update_at(&pointer, &ty, |g| _ = g.store());
        Some(())
    }

    /// `between` may come between the load and the store.
    pub(super) fn update_at(&mut self, pointer: &Pointer, ty: &Type, between: impl FnOnce(&mut Self)) {
        let operand = self.value(ty);
        let old = match self.chance(30) {
            true => self.load_from(pointer, ty),
            false => define!(self, "load {ty}, {pointer}, align {}", pointer.align),
        };
        self.optional(|g| g.chance(15).then(|| between(g)));
        let (left, right) = if self.chance(70) { (&old, &operand) } else { (&operand, &old) };
        let new = match self.one_of(&["add", "add", "sub", "and", "or", "xor", "smin", "smax", "umin", "umax"]) {
            choice if choice.len() == 4 => define!(self, "call {ty} @llvm.{choice}.{ty}({ty} {left}, {ty} {right})"),
            operation => define!(self, "{operation} {ty} {left}, {right}"),
        };
        put!(self, "store {ty} {new}, {pointer}, align {}", pointer.align);
    }

    /// Stores what is often poison and writes over it, so that none may be left in these bytes or beside them.
    pub(super) fn passing_poison(&mut self) -> Option<()> {
        let ty = self.integer_of(&[8, 16, 32, 32, 64]);
        let pointer = self.pointer(Need::writing(ty.size))?;
        let value = self.value(&ty);
        let doubled = define!(self, "shl nuw {ty} {value}, 1");
        put!(self, "store {ty} {doubled}, {pointer}, align {}", pointer.align);
        if self.chance(50) {
            self.store_to(&pointer, &ty);
        } else {
            self.set(&pointer, &format!("i64 {}", ty.size));
        }
        Some(())
    }

    /// One access as wide as a whole region.
    pub(super) fn whole(&mut self) -> Option<()> {
        let region = self.code.regions.last().filter(|region| region.after <= 64 && !self.is_spirv())?.clone();
        let bytes = region.after as usize;
        let ty = match self.random.u32(0..3) {
            0 if bytes <= 16 => self.layout.integer(bytes as u32 * 8),
            1 if bytes.is_multiple_of(4) => self.layout.vector(bytes / 4, self.layout.integer(32)),
            _ => self.layout.vector(bytes, self.layout.integer(8)),
        };
        if region.writable && self.chance(50) {
            self.store_to(&region, &ty);
        } else {
            self.load_from(&region, &ty);
        }
        Some(())
    }

    pub(super) fn atomic(&mut self) -> Option<()> {
        if self.rules.on_device || self.is_spirv() {
            return None;
        }
        let ty = self.integer_of(&[32, 32, 64, 8, 16]);
        let pointer = self.pointer(Need { align: ty.size, ..Need::writing(ty.size) })?;
        let (value, align, volatile) = (self.value(&ty), ty.size, self.volatility(&pointer));
        match self.one_of(&["add", "sub", "xor", "nand", "xchg", "max", "umin", "uinc_wrap", "compare", "plain"]) {
            "compare" => {
                let current = define!(self, "load atomic {ty}, {pointer} monotonic, align {align}");
                let expected = self.either(&ty.to_string(), &current, "1");
                let operands = format!("{pointer}, {ty} {expected}, {ty} {value}");
                let pair = define!(self, "cmpxchg {volatile}{operands} monotonic monotonic, align {align}");
                for (index, bits) in [ty.bits, 1].into_iter().enumerate() {
                    let member = define!(self, "extractvalue {{ {ty}, i1 }} {pair}, {index}");
                    self.observe_integer(bits, &member);
                }
            }
            "plain" => put!(self, "store atomic {volatile}{ty} {value}, {pointer} monotonic, align {align}"),
            operation => {
                let old =
                    define!(self, "atomicrmw {volatile}{operation} {pointer}, {ty} {value} monotonic, align {align}");
                self.observe(&ty, &old);
            }
        }
        Some(())
    }

    /// `length` is typed.
    pub(super) fn set(&mut self, target: &Pointer, length: &str) {
        let (byte, volatile) = (self.value(&self.layout.integer(8)), !self.volatility(target).is_empty());
        let Pointer { name, space, align, .. } = target;
        let (ty, width) = (target.ty(), &length[..3]);
        put!(
            self,
            "call void @llvm.memset.p{space}.{width}({ty} align {align} {name}, i8 {byte}, {length}, i1 {volatile})"
        );
    }

    /// `length` is typed.
    pub(super) fn copy(&mut self, intrinsic: &str, target: &Pointer, source: &Pointer, length: &str) {
        let volatile = !self.volatility(&target.or(source)).is_empty();
        let [to, from] = [target, source].map(|side| format!("{} align {} {}", side.ty(), side.align, side.name));
        let suffix = format!("p{}.p{}.{}", target.space, source.space, &length[..3]);
        put!(self, "call void @llvm.{intrinsic}.{suffix}({to}, {from}, {length}, i1 {volatile})");
    }

    /// The most bytes that a transfer has, and its length: that, or anything up to it.
    fn length(&mut self) -> (u64, String) {
        let unit = self.one_of(&[1, 1, 4]);
        let units = self.random.u64(0..=if unit == 1 { 20 } else { 8 });
        if self.chance(65) {
            return (units * unit, format!("i{} {}", self.one_of(&[32, 64]), units * unit));
        }
        let count = self.number(0..=units as i64);
        (units * unit, format!("i32 {}", define!(self, "mul i32 {count}, {unit}")))
    }

    pub(super) fn memset(&mut self) -> Option<()> {
        let (bytes, length) = self.length();
        let target = self.pointer(Need::writing(bytes))?;
        self.set(&target, &length);
        Some(())
    }

    pub(super) fn memcpy_or_memmove(&mut self) -> Option<()> {
        let (bytes, length) = self.length();
        if self.chance(15) {
            let first = self.pointer(Need::writing(2 * bytes))?;
            let mut halves = [self.at(&first, bytes as i64), first];
            self.random.shuffle(&mut halves);
            self.copy("memcpy", &halves[0], &halves[1], &length);
            return Some(());
        }
        let (target, source) = (self.pointer(Need::writing(bytes))?, self.pointer(Need::reading(bytes))?);
        let apart = target.objects & source.objects == 0 && self.chance(80);
        self.copy(if apart { "memcpy" } else { "memmove" }, &target, &source, &length);
        Some(())
    }

    /// Compares pointers in ways that do not depend on where objects lie.
    pub(super) fn compare(&mut self) -> Option<()> {
        let first = self.pointer(Need::reading(1))?;
        if self.chance(40) {
            let other = self.pointer(Need::reading(1))?;
            let ([first, other], predicate) = (self.alike(&first, &other), self.one_of(&["eq", "ne"]));
            let same = define!(self, "icmp {predicate} {first}, {}", other.name);
            self.observe_integer(1, &same);
            return Some(());
        }
        let second = self.advance(&first, first.room(1, 0), 1);
        if self.chance(30) {
            let bits = self.layout.pointer(first.space).bits;
            let [from, to] = [first, second].map(|pointer| define!(self, "ptrtoint {pointer} to i{bits}"));
            let distance = define!(self, "sub i{bits} {to}, {from}");
            self.observe_integer(bits, &distance);
        } else {
            let holds = define!(self, "icmp {} {first}, {}", self.one_of(&["eq", "ult", "ule", "ugt"]), second.name);
            self.observe_integer(1, &holds);
        }
        Some(())
    }

    /// Intrinsics that ask or assert something of a pointer.
    pub(super) fn inspect(&mut self) -> Option<()> {
        let pointer = self.pointer(Need::reading(1))?;
        if self.is_spirv() {
            return None;
        }
        let Pointer { space, align, after, .. } = pointer;
        match self.random.u32(0..4) {
            0 => put!(self, "call void @llvm.assume(i1 true) [ \"align\"({pointer}, i64 {align}) ]"),
            1 => {
                let size =
                    define!(self, "call i64 @llvm.objectsize.i64.p{space}({pointer}, i1 false, i1 true, i1 false)");
                let enough = define!(self, "icmp uge i64 {size}, {after}");
                self.observe_integer(1, &enough);
            }
            2 => {
                let start = define!(self, "call ptr @llvm.invariant.start.p{space}(i64 1, {pointer})");
                self.load_from(&pointer, &self.layout.integer(8));
                put!(self, "call void @llvm.invariant.end.p{space}(ptr {start}, i64 1, {pointer})");
            }
            _ => {
                let generic = self.in_space(&pointer, self.platform.generic);
                let is_amdgpu = self.platform.family == Family::Amdgpu;
                let query = if is_amdgpu { "amdgcn.is.shared" } else { "nvvm.isspacep.shared" };
                let answer = define!(self, "call i1 @llvm.{query}({generic})");
                self.observe_integer(1, &answer);
            }
        }
        Some(())
    }

    /// An array whose elements are only ever accessed as what they are: they have padding, or are not whole bytes.
    pub(super) fn odd_elements(&mut self) -> Option<()> {
        let element = match self.random.u32(0..4) {
            _ if self.is_on_pocl() => return None,
            _ if self.is_spirv() => self.any_type(),
            0 => self.any_type(),
            1 => self.layout.vector(self.random.usize(1..20), self.layout.integer(self.random.choice([1, 4])?)),
            2 => Type::record(vec![self.integer_of(&[1, 8]), self.scalar_type(), self.integer_of(&[1, 12])], false),
            _ => self.integer_of(&[1, 1, 3, 7, 12, 20, 24, 33]),
        };
        let (count, stride) = (self.random.usize(2..6), element.stride());
        let ty = Type::array(count, element.clone());
        let (array, contents) = (self.plain_object(&ty.to_string(), ty.size, ty.align), self.value(&ty));
        put!(self, "store {ty} {contents}, {array}, align {}", ty.align);
        for writes in [true, self.chance(50), false] {
            let range = 0..=count as i64 - 1;
            let (moved, index) = (array.moved(&range, stride), self.index(range));
            let place = moved.named(define!(self, "getelementptr inbounds {element}, {array}, {index}"));
            if writes { self.store_to(&place, &element) } else { drop(self.load_from(&place, &element)) }
        }
        Some(())
    }

    /// Writes a few bytes of a fresh object, perhaps copies all of it, and reads those bytes back.
    pub(super) fn barely_written(&mut self) -> Option<()> {
        let (ty, bytes) = (self.integer_of(&[8, 8, 16, 32]), self.random.u64(5..24));
        let mut object = self.plain_object(&format!("[{bytes} x i8]"), bytes, 4);
        let index = self.index(object.room(1, ty.size));
        let place = |g: &mut Self, object: &Pointer| Pointer {
            align: 1,
            ..object.named(define!(g, "getelementptr inbounds i8, {object}, {index}"))
        };
        let written = place(self, &object);
        self.store_to(&written, &ty);
        if self.chance(40) {
            let copy = self.plain_object(&format!("[{bytes} x i8]"), bytes, 4);
            self.copy("memcpy", &copy, &object, &format!("i64 {bytes}"));
            object = copy;
        }
        let read = place(self, &object);
        self.load_from(&read, &ty);
        Some(())
    }

    /// Loaded values serve as indices, with nothing between, into the same table and another.
    pub(super) fn chase(&mut self) -> Option<()> {
        let (ty, count) = (self.integer_of(&[8, 16, 32, 64]), self.random.u64(2..7));
        // As byte offsets they need no scaling either.
        let (unit, scale) = if self.chance(50) { (self.layout.integer(8), ty.size) } else { (ty.clone(), 1) };
        let tables = [(); 2].map(|()| {
            // As a bare array it would go to AMDGPU's own promotion, which uses such an index after freeing it.
            let table = self.plain_object(&format!("{{ [{count} x {ty}], i1 }}"), count * ty.size, ty.size);
            for entry in 0..count {
                let place = self.at(&table, (entry * ty.size) as i64);
                put!(self, "store {ty} {}, {place}, align {}", self.random.u64(..count) * scale, ty.size);
            }
            table
        });
        let first = self.number(0..=count as i64 - 1);
        let (mut index, mut previous) = (format!("i32 {}", define!(self, "mul i32 {first}, {scale}")), "0".to_owned());
        for _ in 0..self.random.u32(2..5) {
            let table = self.one_of(&tables);
            let place = table.named(define!(self, "getelementptr inbounds {unit}, {table}, {index}"));
            let next = define!(self, "load {ty}, {place}, align {}", ty.size);
            if self.chance(40) {
                put!(self, "store {ty} {previous}, {place}, align {}", ty.size);
            }
            (index, previous) = (format!("{ty} {next}"), next);
        }
        self.observe(&ty, &previous);
        Some(())
    }

    /// Run-time lanes of a vector value.
    pub(super) fn lanes(&mut self) -> Option<()> {
        let ty = self.vector_type(&[2, 3, 4, 5, 8, 16, 16, 33, 40]);
        let (element, last) = (member_type(&ty, 0), member_count(&ty) as i64 - 1);
        let mut vector = self.value(&ty);
        for _ in 0..self.random.u32(0..3) {
            let (value, lane) = (self.value(&element), self.index(0..=last));
            let changed = define!(self, "insertelement {ty} {vector}, {element} {value}, {lane}");
            vector = if self.chance(30) { self.either(&ty.to_string(), &changed, &vector) } else { changed };
        }
        let lane = self.index(0..=last);
        let picked = define!(self, "extractelement {ty} {vector}, {lane}");
        self.observe(&element, &picked);
        self.chance(40).then(|| self.observe(&ty, &vector))
    }
}
