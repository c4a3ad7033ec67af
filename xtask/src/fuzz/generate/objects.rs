//! Private objects: how they are allocated, filled and read out.

use super::Generator;
use super::pointers::{Need, Pointer};
use super::values::{BUFFER_ALIGN, LARGEST_RESULT, is_dense};
use crate::simulate::Type;
use std::rc::Rc;

pub struct Object {
    /// The part of it that has been written.
    region: Pointer,
    /// The alloca, if it has lifetime markers.
    marked: Option<Pointer>,
}

/// An array that is yet to be allocated.
#[derive(Clone, Copy)]
struct Storage<'t> {
    element: &'t Rc<Type>,
    count: u64,
    align: u64,
}

impl Storage<'_> {
    fn bytes(self) -> u64 {
        self.count * self.element.stride()
    }

    fn ty(self) -> String {
        format!("[{} x {}]", self.count, self.element)
    }
}

type Allocate<'a> = fn(&mut Generator<'a>, Storage) -> Option<Object>;
type Fill<'a> = fn(&mut Generator<'a>, &Pointer, &Rc<Type>) -> Option<bool>;

impl<'a> Generator<'a> {
    /// A pointer to the start of some memory.
    pub(super) fn region(&mut self, name: String, space: u32, bytes: u64, align: u64) -> Pointer {
        let is_private = space == self.platform.private || space == self.platform.generic;
        let (segment, key) = (Some(if is_private { self.private_segment() } else { space }), self.random.u64(..));
        let objects = 1 << (key % 64);
        Pointer { name, space, segment, before: 0, after: bytes, align, writable: true, volatile: false, objects, key }
    }

    pub(super) fn plain_object(&mut self, ty: &str, bytes: u64, align: u64) -> Pointer {
        let space = self.platform.private;
        let name = self.code.define_in_entry(&format!("alloca {ty}, align {align}, addrspace({space})"));
        self.region(name, space, bytes, align)
    }

    /// Runs `body` with up to `count` new objects among the regions.
    pub(super) fn with_objects(&mut self, count: u32, body: impl FnOnce(&mut Self)) {
        let outer = self.code.regions.len();
        let mut objects = Vec::new();
        for _ in 0..count {
            let object = self.optional(|g| Some(g.object()));
            self.code.regions.extend(object.as_ref().map(|object| object.region.clone()));
            objects.push(object);
        }
        body(self);
        self.code.regions.truncate(outer);
        for object in objects {
            self.optional(|g| g.read_out(&object.as_ref()?.region));
            if let Some(alloca) = object.and_then(|object| object.marked) {
                put!(self, "call void @llvm.lifetime.end.p{}(i64 -1, {alloca})", alloca.space);
            }
        }
    }

    fn object(&mut self) -> Object {
        let element = self.any_type();
        let bytes = match self.random.u32(0..100) {
            0..60 => self.random.u64(2..=24),
            60..92 => self.random.u64(24..=64),
            92..99 => self.random.u64(64..=200),
            _ => self.random.u64(200..=1500),
        };
        let align = self.one_of(&[element.align, element.align, element.align.max(4), 16, 1]);
        let align = if self.keeps_simple() { 8 } else { align };
        let storage = Storage { element: &element, count: bytes.div_ceil(element.stride()), align };
        let menu: [(u64, Allocate<'a>); 5] = [
            (100, |g, storage| Some(g.in_entry(storage))),
            (100, |g, storage| Some(g.in_entry(storage))),
            (10, Self::in_place),
            (10, Self::in_the_wrong_space),
            (12, Self::by_intrinsic),
        ];
        let allocate = self.pick(&menu);
        let mut object = self.optional(|g| allocate(g, storage)).unwrap_or_else(|| self.in_entry(storage));
        if let Some(alloca) = &object.marked {
            put!(self, "call void @llvm.lifetime.start.p{}(i64 -1, {alloca})", alloca.space);
        }
        object.region = self.optional(|g| g.only_a_part(&object.region)).unwrap_or(object.region);
        object.region.writable = self.fill(&object.region, &element);
        object.region.volatile = self.chance(4);
        object
    }

    fn in_entry(&mut self, storage: Storage) -> Object {
        let counted = !self.is_spirv() && self.chance(8);
        let ty = if counted { format!("{}, i32 {}", storage.element, storage.count) } else { storage.ty() };
        let region = self.plain_object(&ty, storage.bytes(), storage.align);
        Object { marked: self.chance(50).then(|| region.clone()), region }
    }

    /// An alloca outside the entry block, or of a size known only at run time.
    fn in_place(&mut self, storage: Storage) -> Option<Object> {
        let (Storage { element, count, align }, space) = (storage, self.platform.private);
        let ty = match !self.is_spirv() && self.chance(25) {
            true => format!("{element}, i32 {}", self.number(count as i64..=count as i64 + 3)),
            false => storage.ty(),
        };
        let name = define!(self, "alloca {ty}, align {align}, addrspace({space})");
        Some(Object { region: self.region(name, space, storage.bytes(), align), marked: None })
    }

    fn in_the_wrong_space(&mut self, storage: Storage) -> Option<Object> {
        let space = self.platform.generic;
        let name =
            self.code.define_in_entry(&format!("alloca {}, align {}, addrspace({space})", storage.ty(), storage.align));
        let region = self.region(name, space, storage.bytes(), storage.align);
        Some(Object { marked: self.chance(50).then(|| region.clone()), region })
    }

    fn by_intrinsic(&mut self, storage: Storage) -> Option<Object> {
        let intrinsic = self.one_of(&["scratch.alloca", "julia.gpu.alloca"]);
        let mut call = format!("call ptr @{intrinsic}(i64 {}, i64 {})", storage.bytes(), storage.align);
        if self.chance(30) {
            let (wrapper, convention) = (self.symbol("pad"), self.platform.function_convention);
            self.program.definitions += &format!(
                "\ndefine internal {convention} ptr @{wrapper}() alwaysinline {{\n  %slot = {call}\n  ret ptr %slot\n}}\n"
            );
            call = format!("call {convention} ptr @{wrapper}()");
        }
        let name = self.code.define(&call);
        Some(Object { region: self.region(name, 0, storage.bytes(), storage.align), marked: None })
    }

    /// Leaves bytes at either end unwritten, in the same words as written ones.
    fn only_a_part(&mut self, whole: &Pointer) -> Option<Pointer> {
        let (first, last) = (self.random.u64(0..6), self.random.u64(0..6));
        let after = whole.after.checked_sub(first + last).filter(|after| *after > 0 && self.chance(15))?;
        Some(Pointer { before: 0, after, ..self.at(whole, first as i64) })
    }

    /// Writes every byte of a region. Returns whether later statements may write it too.
    fn fill(&mut self, region: &Pointer, element: &Rc<Type>) -> bool {
        let menu: [(u64, Fill<'a>); 6] = [
            (100, |_, _, _| None),
            (40, |g, region, _| Some(g.fill_with_one_byte(region))),
            (60, Self::fill_by_stores),
            (30, Self::fill_in_a_loop),
            (20, Self::fill_from_a_table),
            (20, Self::fill_from_a_region),
        ];
        let fill = if self.keeps_simple() { self.one_of(&menu[1..4]).1 } else { self.pick(&menu) };
        self.optional(|g| fill(g, region, element)).unwrap_or_else(|| self.fill_from_input(region))
    }

    fn fill_from_input(&mut self, region: &Pointer) -> bool {
        if region.after > LARGEST_RESULT {
            return self.fill_with_one_byte(region);
        }
        let name = self.input(region.after);
        let source = self.region(name, 1, region.after, BUFFER_ALIGN);
        self.copy("memcpy", region, &source, &format!("i64 {}", region.after));
        true
    }

    fn fill_with_one_byte(&mut self, region: &Pointer) -> bool {
        self.set(region, &format!("i64 {}", region.after));
        true
    }

    fn fill_by_stores(&mut self, region: &Pointer, element: &Rc<Type>) -> Option<bool> {
        let (constant, mut offset) = (self.chance(40), 0);
        if region.after > 12 * element.size.max(4) {
            return None;
        }
        while offset < region.after {
            let types = [element.clone(), self.layout.integer(32), self.layout.integer(8)];
            let ty = types.into_iter().find(|ty| is_dense(ty) && offset + ty.size <= region.after)?;
            let value = if constant { self.constant(&ty) } else { self.value(&ty) };
            let place = self.at(region, offset as i64);
            put!(self, "store {ty} {value}, {place}, align {}", place.align);
            offset += ty.size;
        }
        Some(!constant || self.chance(40))
    }

    fn fill_in_a_loop(&mut self, region: &Pointer, _: &Rc<Type>) -> Option<bool> {
        let size = 1 << region.after.trailing_zeros().min(2);
        let (ty, trips) = (self.layout.integer(size * 8), region.after / u64::from(size));
        (trips <= 32).then(|| {
            self.repeat(&trips.to_string(), |g, counter| {
                let value = g.value(&ty);
                let place = define!(g, "getelementptr inbounds {ty}, {region}, i32 {counter}");
                put!(g, "store {ty} {value}, {} {place}, align {}", region.ty(), region.align.min(size.into()));
            });
            true
        })
    }

    fn fill_from_a_table(&mut self, region: &Pointer, _: &Rc<Type>) -> Option<bool> {
        let (table, space, bytes) = (self.symbol("table"), self.platform.constant, region.after);
        let ty = Type::array(bytes as usize, self.layout.integer(8));
        let contents = self.constant(&ty);
        self.program.definitions +=
            &format!("\n@{table} = private unnamed_addr addrspace({space}) constant {ty} {contents}, align 4\n");
        let source = self.region(format!("@{table}"), space, bytes, 4);
        self.copy("memcpy", region, &source, &format!("i64 {bytes}"));
        Some(self.chance(40))
    }

    fn fill_from_a_region(&mut self, region: &Pointer, _: &Rc<Type>) -> Option<bool> {
        let source = self.pointer(Need::reading(region.after))?;
        self.copy("memcpy", region, &source, &format!("i64 {}", region.after));
        Some(self.chance(60))
    }

    /// Copies a region to the results, so that a stray write shows.
    pub(super) fn read_out(&mut self, region: &Pointer) -> Option<()> {
        let bytes = region.after.min(LARGEST_RESULT);
        if self.keeps_simple() {
            let words = (bytes >= 4).then(|| self.layout.vector(bytes as usize / 4, self.layout.integer(32)))?;
            self.load_from(region, &words);
            return Some(());
        }
        self.chance(60).then(|| {
            let name = self.result(bytes);
            let target = self.region(name, 1, bytes, BUFFER_ALIGN);
            self.copy("memcpy", &target, region, &format!("i64 {bytes}"));
        })
    }
}
