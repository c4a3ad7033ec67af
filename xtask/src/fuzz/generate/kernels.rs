//! A program's kernels: their arguments, their launch bounds and the blocks that launch them.

use super::calls::CONTEXT;
use super::code::Code;
use super::pointers::Pointer;
use super::values::{BUFFER_ALIGN, FIRST_RESULT};
use super::{Generator, Kernel, scramble};
use crate::fuzz::hazard::Hazard;
use crate::fuzz::platform::{Bound, GLOBAL, SHARED};
use crate::simulate::{Family, Type};

/// What every kernel takes.
pub const PARAMETERS: &str = "ptr addrspace(1) %all.in, ptr addrspace(1) %all.out, i32 %uniform";
/// Bytes of the kernel's own shared memory for each thread, if it has any.
const SHARED_BYTES: u64 = 12;
/// CUDA's limit on a block's third dimension.
const DEEPEST_BLOCK: u32 = 64;

/// A kernel's fourth parameter.
struct Aggregate {
    ty: String,
    declaration: String,
    bytes: u64,
    /// Where the kernel can read it.
    region: Pointer,
}

impl Generator<'_> {
    pub(super) fn kernels(&mut self) {
        let Some(function) = self.optional(|g| g.chance(10).then(|| g.device_function())) else {
            return self.kernel(|g| g.work());
        };
        let call = |g: &mut Self| {
            g.code.hash = define!(g, "call {} i32 @{function}({CONTEXT})", g.platform.function_convention);
        };
        self.kernel(call);
        self.optional(|g| g.chance(70).then(|| g.kernel(call)));
    }

    /// The objects belong to a function that kernels with different bounds call.
    fn device_function(&mut self) -> String {
        let symbol = self.symbol("work");
        self.function("i32", &format!("@{symbol}({CONTEXT})"), "%uniform", |g| {
            g.work();
            put!(g, "ret i32 {}", g.code.hash);
        });
        symbol
    }

    pub(super) fn work(&mut self) {
        let global = self.optional(|g| g.chance(12).then(|| g.global_region()));
        self.code.regions.extend(global);
        let objects = self.one_of(&[1, 1, 1, 2, 2, 3]);
        self.with_objects(objects, |g| {
            g.statements(1..=3);
            g.optional(Self::barrier);
            g.statements(1..=3);
        });
    }

    /// Only in a kernel's own outermost statements, which all threads reach.
    fn barrier(&mut self) -> Option<()> {
        (self.depth == 0 && !self.is_spirv() && self.chance(15)).then(|| self.meet())
    }

    pub(super) fn meet(&mut self) {
        match self.platform.family {
            Family::Amdgpu => put!(self, "call void @llvm.amdgcn.s.barrier()"),
            _ => put!(self, "call void @llvm.nvvm.barrier0()"),
        }
    }

    fn global_region(&mut self) -> Pointer {
        let name = define!(self, "getelementptr inbounds i8, ptr addrspace(1) %out, i64 {BUFFER_ALIGN}");
        self.region(name, GLOBAL, FIRST_RESULT - BUFFER_ALIGN, BUFFER_ALIGN)
    }

    pub(super) fn kernel(&mut self, body: impl FnOnce(&mut Self)) {
        let (name, launch) = (self.symbol("kernel"), self.launch());
        self.kernel_as(&name, launch, body);
    }

    /// Gives the type of the kernel's aggregate, if it takes one.
    pub(super) fn kernel_as(
        &mut self,
        name: &str,
        (bound, block): (Bound, [u32; 3]),
        body: impl FnOnce(&mut Self),
    ) -> Option<String> {
        self.code = Code::starting_with("%thread");
        let aggregate = match self.rules.hazard {
            // An aggregate passed as a value is what has the passes replace a kernel.
            Some(Hazard::CalledKernel) => Some(self.aggregate(100)),
            _ => self.optional(|g| g.chance(12).then(|| g.aggregate(35))),
        };
        let shared = self.optional(|g| g.chance(4).then(|| g.shared_region(block)));
        self.code.regions.extend(shared.into_iter().chain(aggregate.as_ref().map(|it| it.region.clone())));
        body(self);
        put!(self, "store i32 {}, ptr addrspace(1) %out, align 4", self.code.hash);
        put!(self, "ret void");
        let threads = match bound {
            Bound::None => 1024,
            Bound::AtMost(threads) => threads,
            Bound::Exactly(block) => block.iter().product(),
        };
        let attributes = match (self.platform.family, self.rules.hazard) {
            (Family::Nvptx, _) => {
                self.annotate(name, bound);
                String::new()
            }
            (_, Some(Hazard::CuMode)) => {
                format!("\"target-features\"=\"+cumode\" {}", self.platform.kernel_attributes(bound))
            }
            _ => self.platform.kernel_attributes(bound),
        };
        let header = format!(
            "{} void @{name}({PARAMETERS}{}) {attributes}",
            self.platform.kernel_convention,
            aggregate.as_ref().map_or(String::new(), |it| format!(", {}", it.declaration)),
        );
        self.program.definitions += &std::mem::take(&mut self.code).finish(&header, &self.platform.prologue());
        let aggregate_bytes = aggregate.as_ref().map(|it| it.bytes as usize);
        self.program.kernels.push(Kernel { name: name.into(), block, bound: threads, aggregate_bytes });
        aggregate.map(|it| it.ty)
    }

    /// NVPTX's bounds, in the one form that every LLVM reads.
    fn annotate(&mut self, kernel: &str, bound: Bound) {
        let mut pairs = match bound {
            Bound::None => return,
            Bound::AtMost(threads) => vec![("maxntidx", threads)],
            Bound::Exactly([x, y, z]) => vec![("reqntidx", x), ("reqntidy", y), ("reqntidz", z)],
        };
        // Resident blocks limit the registers of all that the kernel calls.
        if let (Some(Hazard::Linked), Bound::AtMost(threads)) = (self.rules.hazard, bound) {
            pairs.extend(self.chance(50).then(|| ("minctasm", (1024 / threads.next_multiple_of(32)).min(16))));
        }
        let pairs: String = pairs.iter().map(|(key, number)| format!(", !\"{key}\", i32 {number}")).collect();
        let node = scramble(self.program.recipe.seed, self.symbols.into()) >> 34;
        self.program.definitions +=
            &format!("\n!nvvm.annotations = !{{!{node}}}\n!{node} = !{{ptr @{kernel}{pairs}}}\n");
    }

    pub(super) fn launch(&mut self) -> (Bound, [u32; 3]) {
        let limit = self.one_of(&[1, 24, 32, 64, 64, 96, 100, 128, 128, 256, 256, 512, 1024]);
        let most = limit.min(self.rules.largest_block);
        let size = if self.chance(60) { most } else { self.random.u32(1..=most) };
        // The OpenCL runner launches in one dimension.
        let dimensions = if self.is_on_pocl() { 1 } else { self.random.u32(1..=3) };
        let mut divisor = |of: u32, wanted: bool| {
            let divisors: Vec<_> = (1..=of.min(DEEPEST_BLOCK)).filter(|it| of.is_multiple_of(*it)).collect();
            if wanted { self.one_of(&divisors) } else { 1 }
        };
        let z = divisor(size, dimensions == 3);
        let y = divisor(size / z, dimensions >= 2);
        let block = [size / z / y, y, z];
        (
            self.one_of(&[Bound::None, Bound::None, Bound::AtMost(limit), Bound::AtMost(limit), Bound::Exactly(block)]),
            block,
        )
    }

    fn aggregate(&mut self, percent_as_value: u32) -> Aggregate {
        let ty = Type::array(self.random.usize(1..=12), self.integer_of(&[8, 16, 32, 32, 64]));
        let (bytes, align, constant) = (ty.size, ty.align, self.platform.constant);
        let (declaration, mut region) = match (self.platform.family, self.chance(percent_as_value)) {
            (Family::Amdgpu | Family::Nvptx, true) => {
                let copy = self.plain_object(&ty.to_string(), bytes, align);
                put!(self, "store {ty} %argument, {copy}, align {align}");
                (format!("{ty} %argument"), copy)
            }
            (Family::Amdgpu, _) => {
                let argument = self.region("%argument".into(), constant, bytes, align);
                let copy = self.plain_object(&ty.to_string(), bytes, align);
                self.copy("memcpy", &copy, &argument, &format!("i64 {bytes}"));
                (format!("{} byref({ty}) align {align} %argument", argument.ty()), copy)
            }
            _ => {
                let mut region = self.region("%argument".into(), 0, bytes, align);
                if self.chance(40) {
                    let copy = self.plain_object(&ty.to_string(), bytes, align);
                    self.copy("memcpy", &copy, &region, &format!("i64 {bytes}"));
                    region = copy;
                } else {
                    region.segment = None;
                    // PoCL lets a group's work-items share one copy.
                    region.writable = !self.is_on_pocl();
                }
                (format!("ptr byval({{ {ty} }}) align {align} %argument"), region)
            }
        };
        region.writable &= self.chance(50);
        Aggregate { ty: ty.to_string(), declaration, bytes, region }
    }

    fn shared_region(&mut self, block: [u32; 3]) -> Pointer {
        let (symbol, part) = (self.symbol("shared"), format!("[{} x i32]", SHARED_BYTES / 4));
        let threads: u32 = block.iter().product();
        self.program.definitions +=
            &format!("\n@{symbol} = internal addrspace(3) global [{threads} x {part}] undef, align 4\n");
        let name = define!(self, "getelementptr inbounds {part}, ptr addrspace(3) @{symbol}, i32 %thread");
        let region = self.region(name, SHARED, SHARED_BYTES, 4);
        self.set(&region, &format!("i32 {SHARED_BYTES}"));
        region
    }
}
