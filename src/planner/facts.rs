//! What a front end's analysis tells the planner about one function.
//!
//! A plan's legality rests on each object's size, traits and offset ranges, and on the function's surroundings.
//! Frequencies, uniformity and the workload are estimates: they change which plan is chosen, never a result.

use crate::report::Location;
use crate::{WIDEST, WORD};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The most bytes of an object that can move.
pub const LARGEST_OBJECT: u32 = 1 << 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub workload: Workload,
    /// The same without a cold region: code that threads enter by their own data, and that holds all the accesses.
    pub without_cold_region: Option<Workload>,
    pub surroundings: Surroundings,
    pub objects: Vec<Object>,
    /// Variables that became plain values when the function was inlined into or simplified.
    pub dissolved: Vec<Variable>,
    /// The registers that the back end gives the unchanged function, where the front end can ask it.
    pub measured_registers: Option<u32>,
    /// The back end was seen to spill with objects in registers.
    pub is_out_of_registers: bool,
}

/// Variables whose pointers meet, and so share a home.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    pub traits: Traits,
    pub variables: Vec<Variable>,
    pub accesses: Vec<Access>,
    /// Accesses that are meant for a neighbour in one frame, and are not proved to stay out of this object. They
    /// cost nothing in memory, but registers must be ready for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strays: Vec<Access>,
    /// How often its own accesses run that may stray. Unless the neighbours share a home, each must test where it is.
    pub straying: f64,
    /// The opcode of the instruction behind `traits.blocker`, and a call's callee.
    pub blocking_instruction: String,
    pub blocking_location: Option<Location>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Variable {
    /// Empty if it has none.
    pub name: String,
    pub location: Option<Location>,
    /// Absent if only known at run time.
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Traits {
    pub bytes: u32,
    /// A power of two, and at least a word.
    pub alignment: u32,
    pub blocker: Option<Blocker>,
    pub annotation: Option<Annotation>,
    pub origin: Option<Origin>,
    pub unrolling: Unrolling,
    /// The words that differ from the origin.
    pub written_words: u32,
    /// Objects of one colour are never live together.
    pub stack_colour: u32,
    /// The one granule that it may have in shared memory, where it should match its neighbours'.
    pub granule: Option<u32>,
    pub live_across_call: bool,
    pub has_volatile: bool,
    /// Whether code that the analysis cannot follow may hold its address.
    pub escapes: bool,
    /// Whether its pointers could be in another address space, as a slab needs.
    pub can_change_space: bool,
    pub fits_vgpr_space: bool,
    pub in_vgpr_space: bool,
    /// It stands for a vector value that is indexed at run time, and so is in registers already.
    pub is_vector_value: bool,
    /// The back end is seen to keep it in registers by itself, comparing each run-time offset with every word.
    pub is_promoted: bool,
    /// It belongs to the vendor's device library.
    pub is_library: bool,
    /// Only a path that is almost never taken uses it: one that ends in a trap, or a library's slow path.
    pub is_cold: bool,
}

/// One read or write. It starts at `first`, or a multiple of `stride` further on, up to `last`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    /// Times for each run of the function.
    pub frequency: f64,
    pub bytes: u32,
    pub first: u32,
    pub last: u32,
    /// Zero if the offset is constant.
    pub stride: u32,
    pub uniformity: Uniformity,
    pub writes: bool,
    /// Whether threads leave the loop around it on different trips, so that few of a wave may make it together.
    pub in_divergent_loop: bool,
}

/// How a value differs between the threads of a wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Uniformity {
    #[default]
    Uniform,
    /// Only by the paths that the threads took, like the depth of a stack.
    Drifting,
    /// By the thread's index.
    Strided,
    /// By the thread's own data.
    Scattered,
}

/// Why an object's accesses cannot all be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blocker {
    Volatile,
    Call,
    Escape,
    Integer,
    /// Its address is chosen against, or compared with, one of other memory.
    Foreign,
    Unsupported,
    RunTimeSize,
    Scalable,
    Empty,
    Huge,
    BigEndian,
    /// An earlier run left it as the part in scratch of a split.
    Remainder,
}

/// The home that the source asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Annotation {
    Registers,
    Shared,
    Leave,
    Conflicting,
}

/// What the unwritten part of an object is a copy of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Constant,
    Argument,
}

/// Which run-time offsets would become constants if loops were unrolled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unrolling {
    #[default]
    None,
    Some,
    All,
}

/// What a thread does besides using its objects, for each run of the function.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Workload {
    pub instructions: f64,
    pub shared_accesses: f64,
    /// Scattered accesses to global tables so small that they always hit in the cache.
    pub table_accesses: f64,
    /// Bytes of global memory that neighbouring threads move together.
    pub streamed_bytes: f64,
    /// Accesses to global memory at which neighbouring threads are far apart.
    pub scattered_accesses: f64,
    /// Loads from global memory that are waited for one after another, by their addresses' uniformity.
    pub uniform_waits: f64,
    pub streamed_waits: f64,
    pub scattered_waits: f64,
    /// The most words live at once.
    pub live_words: u32,
    /// The same without those loaded from objects at constant offsets.
    pub other_live_words: u32,
    /// The most words live at once if each block's global loads start together, and no word is loaded twice.
    pub eager_live_words: u32,
}

/// What a function and all that it calls do.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Surroundings {
    /// Static shared memory.
    pub shared_bytes: u32,
    pub callee_object_bytes: u64,
    /// It takes dynamic shared memory.
    pub dynamic_shared: bool,
    /// Its module declares dynamic shared memory, so that a launcher may pass it some that it does not use.
    pub dynamic_shared_nearby: bool,
    /// It runs code, or assembly, whose shared memory is not known.
    pub unknown_shared: bool,
    /// It makes calls whose registers count towards its own, and which a register limit on it would not bind.
    pub unknown_registers: bool,
    /// It may ask or assume which address space a pointer is in.
    pub tests_spaces: bool,
    pub has_calls: bool,
    /// Threads may wait for each other at one instruction, so that a block must run one copy of the code.
    pub convergent: bool,
    pub cannot_duplicate: bool,
    /// A thread can see what another does while both run, so they cannot take turns.
    pub may_poll: bool,
    /// It may wait for other blocks, which must then be resident together.
    pub waits_for_blocks: bool,
    /// A run time schedules it and allows no shared memory, as OptiX does.
    pub is_ray_program: bool,
    /// It has vector operations that a back end may do on the stack.
    pub vectors_use_stack: bool,
    /// LLVM's unroller was kept off some of its loops.
    pub has_deferred_loops: bool,
}

impl Facts {
    /// With the symbol, a function's identity. It depends on the objects, their accesses and the size of the code, and
    /// not on names, lines, paths or other functions.
    pub fn digest(&self) -> String {
        let range = |access: &Access| (access.bytes, access.first, access.last, access.stride, access.writes);
        let shape = |object: &Object| (object.traits.bytes, object.accesses.iter().map(range).collect::<Vec<_>>());
        let shapes: Vec<_> = self.objects.iter().map(shape).collect();
        let text = serde_json::json!([shapes, self.workload.instructions as f32]).to_string();
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
    }

    /// Each object's identity within its function: its size, and its number among the objects of that size, as in
    /// `256B.1`. Names are left out, since they come and go with debug info.
    pub fn object_ids(&self) -> Vec<String> {
        let mut counts = HashMap::new();
        let id = |object: &Object| {
            let count = counts.entry(object.size()).and_modify(|count| *count += 1).or_insert(1);
            format!("{}B.{count}", object.size())
        };
        self.objects.iter().map(id).collect()
    }
}

impl Object {
    pub fn words(&self) -> u32 {
        self.traits.bytes.div_ceil(WORD)
    }

    /// The bytes of all its variables, with those of unknown size as one each.
    pub fn size(&self) -> u32 {
        let total = self.variables.iter().map(|variable| variable.bytes.unwrap_or(1).min(1 << 24)).sum::<u64>();
        total.min(1 << 24) as u32
    }

    /// The bytes that run-time offsets can reach.
    pub fn window(&self) -> Option<(u32, u32)> {
        let dynamic = self.accesses.iter().filter(|access| access.is_dynamic()).chain(&self.strays);
        dynamic.map(|access| (access.first, access.end())).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}

impl Access {
    pub fn is_dynamic(&self) -> bool {
        self.first != self.last
    }

    pub fn end(&self) -> u32 {
        self.last + self.bytes
    }

    /// The largest power of two, up to the widest access, that divides all its offsets.
    pub fn alignment(&self) -> u32 {
        1 << (self.first | self.stride | WIDEST).trailing_zeros()
    }

    pub fn is_whole_words(&self) -> bool {
        self.alignment() >= WORD && self.bytes.is_multiple_of(WORD)
    }
}
