//! Predicts the cycles that a multiprocessor spends on each wave of a kernel.
//!
//! The wave needs the issue slots, the load-store path, the second-level cache and device memory for some time each,
//! and it waits for results, which other resident waves hide. The prediction is a soft maximum of these five.

use super::{Facts, Machine};
use std::ops::{Add, Mul};

/// The share of a cache that data can fill before it starts to miss.
const USABLE_CACHE: f64 = 0.75;
/// The share of global accesses taken to hit in a cache that they have to themselves.
const GLOBAL_HITS: f64 = 0.5;
/// The share of a wave's threads whose scattered global accesses land in different sectors.
const SCATTER: f64 = 0.25;

/// What the accesses to objects take, for one wave in one run of the kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub instructions: f64,
    pub selects: f64,
    /// Of the path to shared memory and the first-level cache.
    pub memory_cycles: f64,
    /// Of scratch.
    pub sectors_read: f64,
    pub sectors_written: f64,
    /// Reads waited for that never miss, and reads of scratch waited for.
    pub near_waits: f64,
    pub scratch_waits: f64,
    /// Bytes of scratch that a thread keeps using.
    pub footprint: f64,
}

impl Usage {
    fn combine(self, other: Self, with: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            instructions: with(self.instructions, other.instructions),
            selects: with(self.selects, other.selects),
            memory_cycles: with(self.memory_cycles, other.memory_cycles),
            sectors_read: with(self.sectors_read, other.sectors_read),
            sectors_written: with(self.sectors_written, other.sectors_written),
            near_waits: with(self.near_waits, other.near_waits),
            scratch_waits: with(self.scratch_waits, other.scratch_waits),
            footprint: with(self.footprint, other.footprint),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b)
    }
}

impl Mul<f64> for Usage {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.combine(self, |a, _| a * factor)
    }
}

/// What one block holds while it is resident.
#[derive(Clone, Copy)]
pub struct Residence {
    pub threads: u32,
    pub registers: u32,
    pub shared_bytes: u32,
}

pub fn predict(machine: &Machine, facts: &Facts, usage: Usage, block: Residence) -> f64 {
    let (unit, costs, work) = (machine.unit, machine.costs, &facts.workload);
    let wave = f64::from(machine.launch.wave_size);
    let waves_per_block = block.threads.div_ceil(machine.launch.wave_size);
    let blocks = f64::from(unit.resident_blocks(block.registers, block.shared_bytes, waves_per_block).max(1));
    let waves = blocks * f64::from(waves_per_block);

    let taken = if unit.shared_takes_cache { blocks * f64::from(unit.shared_taken(block.shared_bytes)) } else { 0.0 };
    let cache = (f64::from(unit.cache_bytes) - taken).max(1.0);
    let footprint = (usage.footprint * waves * wave).max(1.0);
    let misses = |bytes: f64| 1.0 - (USABLE_CACHE * bytes / footprint).min(1.0);
    let (near_misses, far_misses) = (misses(cache), misses(cache + f64::from(unit.l2_bytes)));
    // Hit rates grow roughly with the square root of a cache's size.
    let for_globals = (cache - footprint).max(cache / 4.0) / f64::from(unit.cache_bytes.max(1));
    let global_misses = 1.0 - GLOBAL_HITS * for_globals.min(1.0).sqrt();

    let streamed_sectors = work.streamed_bytes * wave / f64::from(unit.sector_bytes);
    let scattered_sectors = work.scattered_accesses * wave * SCATTER;
    let global_lines = work.streamed_bytes * wave / f64::from(unit.line_bytes) + scattered_sectors;
    let global_sectors = (streamed_sectors + scattered_sectors) * global_misses;

    let issue = (work.instructions + usage.instructions) * costs.instruction + usage.selects * costs.select;
    let path = usage.memory_cycles + global_lines * costs.cache_line + work.shared_accesses * costs.shared_pass;
    let l2 = (usage.sectors_written + usage.sectors_read * near_misses + global_sectors) * costs.l2_sector;
    let memory = ((usage.sectors_written + usage.sectors_read) * far_misses + global_sectors * (1.0 - GLOBAL_HITS))
        * costs.memory_sector;

    let beyond_l2 = costs.memory_latency - costs.l2_latency;
    let global_latency = costs.cache_latency + global_misses * (costs.l2_latency + (1.0 - GLOBAL_HITS) * beyond_l2);
    let scratch_latency = costs.cache_latency + near_misses * costs.l2_latency + far_misses * beyond_l2;
    let latency = (work.instructions + usage.instructions + usage.selects) * costs.instruction_latency
        + (work.same_waits + usage.near_waits) * costs.cache_latency
        + (work.streamed_waits + work.scattered_waits) * global_latency
        + usage.scratch_waits * scratch_latency;

    [issue, path, l2, memory, latency / waves].iter().map(|cycles| cycles.powi(3)).sum::<f64>().cbrt().max(1e-9)
}
