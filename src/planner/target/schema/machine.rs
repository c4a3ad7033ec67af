//! The sections that describe the hardware to `scratch-promote`.

use super::{Descriptor, Problem};
use crate::options::LARGEST_BLOCK;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

section! {
    /// How blocks are launched, and the function attributes that bound them.
    pub struct Launch {
        /// Threads in a warp or wavefront.
        pub wave_size: u32,
        /// The attribute that bounds a kernel's block size.
        pub bound_attribute: Option<String>,
        /// Whether that attribute is `least,most`, rather than dimensions to multiply.
        #[serde(default)]
        pub bound_is_range: bool,
        /// The attribute that fixes a block's dimensions.
        pub exact_attribute: Option<String>,
        /// The attribute that asks for so many resident blocks.
        pub resident_blocks_attribute: Option<String>,
        /// The attribute that asks for so many waves on each scheduler.
        pub resident_waves_attribute: Option<String>,
        /// The attribute that caps a thread's registers.
        pub register_cap_attribute: Option<String>,
        /// Whether a kernel with no bound may take so many registers that large blocks no longer launch.
        #[serde(default)]
        pub registers_limit_blocks: bool,
        /// The block sizes, all equally likely, that a kernel with no bound is planned for. It may get shared memory
        /// for one of them, and keep its original code for larger blocks. If empty, it is planned for the largest.
        #[serde(default)]
        pub likely_block_sizes: Vec<u32>,
        /// The target feature under which a block runs on half of a multiprocessor.
        pub half_unit_feature: Option<String>,
        /// The target feature under which a wave has twice the threads, and each lane half the registers.
        pub wide_wave_feature: Option<String>,
    }
}

section! {
    /// A thread's 32-bit registers.
    pub struct Registers {
        /// The most that a thread can have.
        pub per_thread: u32,
        /// The most that a function which is not a kernel may be brought to.
        pub per_function: u32,
        /// What the back end needs beside the values live in the IR.
        pub overhead: u32,
        /// Registers that the back end takes for each word live in the IR.
        pub per_live_word: f64,
        /// Whether values that are the same in all threads have registers of their own.
        #[serde(default)]
        pub scalar_file: bool,
        /// The sizes, in words, of the vectors whose lanes the back end indexes at run time without memory.
        #[serde(default)]
        pub vector_words: Vec<u32>,
        /// The words up to which it does so for vectors of any size.
        #[serde(default)]
        pub any_vector_up_to: u32,
        /// The widest vector that stays in registers across a call.
        pub widest_across_calls: Option<u32>,
        /// Whether the back end sends run-time lanes of other vectors through scratch.
        #[serde(default)]
        pub other_vectors_use_scratch: bool,
        /// The words up to which the back end may keep an object in registers by itself. `speed` gives such an object no
        /// shared memory, and leaves it if it is a vector already.
        #[serde(default)]
        pub back_end_promotes: u32,
        /// Emit objects in the VGPR address space. No released LLVM generates code for it.
        #[serde(default)]
        pub vgpr_space: bool,
        /// The most words that a function which is not a kernel may then keep in registers.
        pub vgpr_space_per_function: Option<u32>,
    }
}

section! {
    /// Shared memory (LDS), and how a thread finds its part.
    pub struct Shared {
        /// The most static bytes that a block can have.
        pub per_block: u32,
        /// How many 4-byte banks it has.
        pub banks: u32,
        /// The intrinsics that give a thread's x, y and z within its block.
        pub thread_index: [String; 3],
        /// The intrinsics that give a block's x, y and z sizes; or one that points to a packet holding them.
        pub block_size: Vec<String>,
        /// Where the packet has those sizes, as 16-bit numbers.
        pub packet_offsets: Option<[u32; 3]>,
        /// An intrinsic that takes a barrier's number and waits for the block, at whichever call each thread is. With
        /// it, the parts of a large block can use the same shared memory in turn.
        pub barrier: Option<String>,
        /// The intrinsics that give the grid's x, y and z sizes, in blocks. With them, only large grids take turns.
        pub grid_size: Option<[String; 3]>,
        /// The operating system that the triple must name for these intrinsics to work.
        pub operating_system: Option<String>,
        /// Function attributes that say these intrinsics are unused.
        #[serde(default)]
        pub stale_attributes: Vec<String>,
        /// The attribute that holds a kernel's bytes of shared memory, once a link has given its variables addresses.
        pub frame_attribute: Option<String>,
        /// Whether an object may keep its start in shared memory and its rest in scratch.
        #[serde(default)]
        pub split_objects: bool,
        /// Whether one atomic instruction updates a word faster than a load and a store do.
        #[serde(default)]
        pub atomic_updates: bool,
    }
}

section! {
    /// What one SM, compute unit or workgroup processor holds.
    pub struct Multiprocessor {
        /// Warp schedulers or SIMDs, each with a register file.
        pub schedulers: u32,
        /// The most waves resident on one scheduler.
        pub waves_per_scheduler: u32,
        /// Registers for each lane in one scheduler's file.
        pub registers_per_lane: u32,
        /// A wave gets registers in multiples of this.
        pub register_granule: u32,
        /// The most resident blocks.
        pub blocks: u32,
        /// Bytes of shared memory.
        pub shared_bytes: u32,
        /// A block gets shared memory in multiples of this many bytes.
        pub shared_granule: u32,
        /// Bytes of shared memory that the system takes for each block.
        #[serde(default)]
        pub shared_reserved: u32,
        /// Bytes of first-level cache.
        pub cache_bytes: u32,
        /// Whether the shared memory in use comes out of that cache.
        #[serde(default)]
        pub shared_takes_cache: bool,
        /// This multiprocessor's share of the second-level cache, in bytes.
        pub l2_bytes: u32,
        /// Bytes in a line of the first-level cache.
        pub line_bytes: u32,
        /// Bytes that move between the caches at a time.
        pub sector_bytes: u32,
    }
}

section! {
    /// Cycles. A cost is how long one wave's operation occupies the multiprocessor; a latency is how long the wave
    /// waits for it.
    pub struct Costs {
        /// An average instruction.
        pub instruction: f64,
        /// A compare, select or bit operation.
        pub select: f64,
        /// Reading or writing a vector's lane at an index that all threads share.
        pub vector_lane: f64,
        /// One pass over the banks of shared memory.
        pub shared_pass: f64,
        /// One access to scratch, apart from its lines.
        pub scratch_access: f64,
        /// Looking up one line in the first-level cache.
        pub cache_line: f64,
        /// Moving one sector to or from the second-level cache.
        pub l2_sector: f64,
        /// Moving one sector to or from device memory.
        pub memory_sector: f64,
        /// Reading one distinct address of a kernel argument.
        pub argument_read: f64,
        /// Between one instruction of a wave and its next.
        pub instruction_latency: f64,
        /// Of shared memory or the first-level cache.
        pub cache_latency: f64,
        /// Of the second-level cache.
        pub l2_latency: f64,
        /// Of device memory.
        pub memory_latency: f64,
        /// Under `speed`, the least predicted speed-up for which a kernel is changed.
        pub least_gain: f64,
        /// Under `speed`, how many times the instructions a changed function may execute. For costs that were not timed.
        pub most_instructions: Option<f64>,
        /// Under `speed`, the most instructions that inlining, or unrolling, may add to a function.
        pub speed_growth: u32,
        /// The most instructions that any one step may add to a function. The back end's time grows faster than they do.
        pub most_growth: u32,
        /// The most instructions to which the body of a loop of run-time length is unrolled. With 0, LLVM decides.
        #[serde(default)]
        pub batch_size: u32,
    }
}

section! {
    /// Functions with a meaning on this target, each by the start of its name.
    #[derive(Default)]
    #[serde(default)]
    pub struct Functions {
        /// Intrinsics whose result differs between threads.
        pub varying: Vec<String>,
        /// Intrinsics that tell which address space a pointer is in.
        pub space_queries: Vec<String>,
        /// Intrinsics that call other code.
        pub calling: Vec<String>,
        /// Library functions that use no shared memory.
        pub library: Vec<String>,
        /// Functions and intrinsics with which a kernel waits for its whole grid.
        pub grid_barriers: Vec<String>,
        /// Kernels that a ray-tracing run time schedules, and that may have no shared memory.
        pub ray_programs: Vec<String>,
    }
}

section! {
    /// Words by which inline assembly shows what it may do, wherever they stand in its text.
    pub struct Assembly {
        /// It may declare or use shared memory.
        pub shared: Vec<String>,
        /// It may call.
        pub calls: Vec<String>,
        /// Its kernel is a ray-tracing program.
        pub ray_tracing: Vec<String>,
    }
}

impl Default for Assembly {
    fn default() -> Self {
        crate::target::load::default_section("assembly")
    }
}

/// No count, size or cost comes near this, and products of two stay far from overflow.
const LARGEST_FIGURE: u32 = 1 << 24;

pub(super) fn within(least: u32, most: u32, figures: &[(&'static str, u32)]) -> Result<(), Problem> {
    match figures.iter().find(|(_, figure)| !(least..=most).contains(figure)) {
        Some((key, _)) => Err((key, format!("must be from {least} to {most}"))),
        None => Ok(()),
    }
}

pub(super) fn positive(figures: &[(&'static str, f64)]) -> Result<(), Problem> {
    match figures.iter().find(|(_, figure)| !(*figure > 0.0 && *figure <= LARGEST_FIGURE.into())) {
        Some((key, _)) => Err((key, format!("must be above 0 and at most {LARGEST_FIGURE}"))),
        None => Ok(()),
    }
}

pub(super) fn require(key: &'static str, holds: bool, problem: &str) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err((key, problem.to_owned())) }
}

impl Descriptor {
    pub(super) fn validate_machine(&self) -> Result<(), Problem> {
        let complete =
            self.launch.is_some() && self.registers.is_some() && self.multiprocessor.is_some() && self.costs.is_some();
        let sections = "needs the sections [launch], [registers], [multiprocessor] and [costs]";
        require("passes.promote", complete || !self.passes.promote, sections)?;
        let spaces = &self.address_spaces;
        require("shared", self.shared.is_none() || spaces.shared.is_some(), "needs address-spaces.shared")?;
        let emits_vgpr = self.registers.as_ref().is_some_and(|registers| registers.vgpr_space);
        require("registers.vgpr-space", !emits_vgpr || spaces.vgpr.is_some(), "needs address-spaces.vgpr")?;
        for (key, space) in [
            ("address-spaces.alloca", spaces.alloca),
            ("address-spaces.generic", Some(spaces.generic)),
            ("address-spaces.shared", spaces.shared),
            ("address-spaces.constant", spaces.constant),
            ("address-spaces.argument", spaces.argument),
            ("address-spaces.vgpr", spaces.vgpr),
        ] {
            within(0, LARGEST_FIGURE - 1, &[(key, space.unwrap_or(0))])?;
        }
        self.launch.iter().try_for_each(Launch::validate)?;
        self.registers.iter().try_for_each(Registers::validate)?;
        self.shared.iter().try_for_each(Shared::validate)?;
        self.multiprocessor.iter().try_for_each(Multiprocessor::validate)?;
        self.costs.iter().try_for_each(Costs::validate)
    }
}

impl Launch {
    fn validate(&self) -> Result<(), Problem> {
        within(1, LARGEST_BLOCK, &[("launch.wave-size", self.wave_size)])?;
        let mut sizes = self.likely_block_sizes.iter();
        sizes.try_for_each(|&size| within(1, LARGEST_BLOCK, &[("launch.likely-block-sizes", size)]))?;
        let can_cap = !self.registers_limit_blocks || self.register_cap_attribute.is_some();
        require("launch.registers-limit-blocks", can_cap, "needs launch.register-cap-attribute")
    }
}

impl Registers {
    fn validate(&self) -> Result<(), Problem> {
        let counts = [
            ("registers.per-thread", self.per_thread),
            ("registers.per-function", self.per_function),
            ("registers.overhead", self.overhead),
        ];
        within(0, 4096, &counts)?;
        positive(&[("registers.per-live-word", self.per_live_word)])?;
        let plain = self.vector_words.iter().all(|&words| words.is_power_of_two() && (2..=1024).contains(&words));
        require("registers.vector-words", plain, "must be powers of two from 2 to 1024")
    }
}

impl Shared {
    fn validate(&self) -> Result<(), Problem> {
        within(0, LARGEST_FIGURE, &[("shared.per-block", self.per_block)])?;
        require("shared.banks", self.banks.is_power_of_two() && self.banks <= 256, "must be a power of two up to 256")?;
        let sources = if self.packet_offsets.is_some() { 1 } else { 3 };
        require("shared.block-size", self.block_size.len() == sources, "needs three names, or one with packet-offsets")
    }
}

impl Multiprocessor {
    fn validate(&self) -> Result<(), Problem> {
        let counts = [
            ("multiprocessor.schedulers", self.schedulers),
            ("multiprocessor.waves-per-scheduler", self.waves_per_scheduler),
            ("multiprocessor.registers-per-lane", self.registers_per_lane),
            ("multiprocessor.register-granule", self.register_granule),
            ("multiprocessor.blocks", self.blocks),
            ("multiprocessor.shared-granule", self.shared_granule),
            ("multiprocessor.line-bytes", self.line_bytes),
            ("multiprocessor.sector-bytes", self.sector_bytes),
        ];
        within(1, 4096, &counts)?;
        let sizes = [
            ("multiprocessor.shared-bytes", self.shared_bytes),
            ("multiprocessor.shared-reserved", self.shared_reserved),
            ("multiprocessor.cache-bytes", self.cache_bytes),
            ("multiprocessor.l2-bytes", self.l2_bytes),
        ];
        within(0, LARGEST_FIGURE, &sizes)
    }
}

impl Costs {
    fn validate(&self) -> Result<(), Problem> {
        positive(&[
            ("costs.instruction", self.instruction),
            ("costs.select", self.select),
            ("costs.vector-lane", self.vector_lane),
            ("costs.shared-pass", self.shared_pass),
            ("costs.scratch-access", self.scratch_access),
            ("costs.cache-line", self.cache_line),
            ("costs.l2-sector", self.l2_sector),
            ("costs.memory-sector", self.memory_sector),
            ("costs.argument-read", self.argument_read),
            ("costs.instruction-latency", self.instruction_latency),
            ("costs.cache-latency", self.cache_latency),
            ("costs.l2-latency", self.l2_latency),
            ("costs.memory-latency", self.memory_latency),
            ("costs.least-gain", self.least_gain),
            ("costs.most-instructions", self.most_instructions.unwrap_or(1.0)),
        ])?;
        let growth = [
            ("costs.speed-growth", self.speed_growth),
            ("costs.most-growth", self.most_growth),
            ("costs.batch-size", self.batch_size),
        ];
        within(0, LARGEST_FIGURE, &growth)
    }
}
