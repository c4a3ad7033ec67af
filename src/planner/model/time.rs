//! Predicts the cycles that a multiprocessor spends on each wave of a kernel.
//!
//! The wave needs the issue slots, the load-store path, the second-level cache and device memory for some time each,
//! and it waits for results, which other resident waves hide. The prediction is a soft maximum of these five.

use crate::Machine;
use crate::facts::Workload;
use std::ops::{Add, Mul};

/// What the accesses to objects take, for one wave in one run of the kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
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

impl Cost {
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

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b)
    }
}

impl Mul<f64> for Cost {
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
    /// Those of its threads that run at a time.
    pub running: u32,
    /// The most such blocks that the grid gives each multiprocessor.
    pub most_blocks: u32,
}

/// The size of the data behind scattered global accesses is not known, so there are two predictions.
#[derive(Clone, Copy)]
pub struct Prediction {
    /// If that data always hits in the first-level cache.
    pub cached: f64,
    /// If it just fits there, so that any cache given up for shared memory is missed.
    pub crowded: f64,
}

impl Prediction {
    /// This time as a share of `baseline`. A change that may lose counts as losing.
    pub fn over(self, baseline: Self) -> f64 {
        let (cached, crowded) = (self.cached / baseline.cached, self.crowded / baseline.crowded);
        if crowded > 1.0 { crowded.max(cached) } else { (cached * crowded).sqrt() }
    }
}

/// `stock` is the same with every object in scratch.
pub fn predict(
    machine: &Machine,
    work: &Workload,
    (cost, block): (Cost, Residence),
    stock: (Cost, Residence),
) -> Prediction {
    let Machine { unit, costs, tuning, .. } = machine;
    let wave = f64::from(machine.launch.wave_size);
    let waves_per_block = block.threads.div_ceil(machine.launch.wave_size);
    let residents = |block: Residence| {
        unit.resident_blocks(block.registers, block.shared_bytes, waves_per_block).clamp(1, block.most_blocks)
    };
    let blocks = f64::from(residents(block));
    let waves = blocks * f64::from(block.running.div_ceil(machine.launch.wave_size));

    let whole_cache = f64::from(unit.cache_bytes.max(1));
    let taken = if unit.shared_takes_cache { blocks * f64::from(unit.shared_taken(block.shared_bytes)) } else { 0.0 };
    let cache = (whole_cache - taken).max(1.0);
    // No plan is credited with the misses that fewer resident waves would save, nor with the cache that it frees for
    // global data, which may have no use for it.
    let stock_blocks = residents(stock.1);
    let stock_threads = f64::from(stock_blocks * waves_per_block) * wave;
    let footprint = (cost.footprint * stock_threads).max(1.0);
    let misses = |bytes: f64| 1.0 - (tuning.usable_cache * bytes / footprint).min(1.0);
    let (near_misses, far_misses) = (misses(cache), misses(cache + f64::from(unit.l2_bytes)));
    let beside = |cache: f64, footprint: f64| (cache - footprint).max(cache / 8.0) / whole_cache;
    let for_globals = beside(cache, footprint).min(beside(whole_cache, stock.0.footprint * stock_threads));

    let streamed_misses = 1.0 - tuning.streamed_hits * for_globals.sqrt();
    let streamed_sectors = work.streamed_bytes * wave / f64::from(unit.sector_bytes) * streamed_misses;
    let passes = work.shared_accesses + work.streamed_bytes * wave / f64::from(unit.line_bytes);
    let lookups = (work.scattered_accesses + work.table_accesses / 2.0) * wave;

    let issue = (work.instructions + cost.instructions) * costs.instruction + cost.selects * costs.select;
    let path = cost.memory_cycles + lookups * costs.cache_line + passes * costs.shared_pass;
    let l2_sectors = cost.sectors_written + cost.sectors_read * near_misses + streamed_sectors;
    let memory_sectors =
        (cost.sectors_written + cost.sectors_read) * far_misses + streamed_sectors * (1.0 - tuning.streamed_hits);

    let beyond_l2 = costs.memory_latency - costs.l2_latency;
    let global_latency =
        |misses: f64| costs.cache_latency + misses * (costs.l2_latency + (1.0 - tuning.streamed_hits) * beyond_l2);
    // A wave also waits for its own passes through the load-store path.
    let latency = (work.instructions + cost.instructions + cost.selects) * costs.instruction_latency
        + cost.memory_cycles
        + (work.uniform_waits + cost.near_waits) * costs.cache_latency
        + work.streamed_waits * global_latency(streamed_misses)
        + cost.scratch_waits * (costs.cache_latency + near_misses * costs.l2_latency + far_misses * beyond_l2);

    let cycles = |scattered_misses: f64| {
        let l2 = (l2_sectors + work.scattered_accesses * wave * tuning.scattered_sectors * scattered_misses)
            * costs.l2_sector;
        let waiting = (latency + work.scattered_waits * global_latency(scattered_misses)) / waves;
        let parts = [issue, path, l2, memory_sectors * costs.memory_sector, waiting];
        parts.iter().map(|cycles| cycles * cycles * cycles).sum::<f64>().cbrt().max(1e-9)
    };
    Prediction { cached: cycles(0.0), crowded: cycles(1.0 - tuning.scattered_hits * for_globals) }
}
