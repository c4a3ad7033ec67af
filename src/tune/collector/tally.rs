//! What one process has launched. Its size does not depend on the number of launches.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};
use std::fmt;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub device: u32,
    pub block: [u32; 3],
    pub registers: u16,
    pub static_shared: u32,
}

/// Grids and dynamic bytes may differ in each launch, so only the least and the most are kept.
struct Sum {
    launches: u64,
    nanoseconds: u64,
    blocks: [u64; 2],
    dynamic_shared: [u32; 2],
}

pub struct Tally {
    kernels: BTreeMap<CString, BTreeMap<Shape, Sum>>,
    /// Each one's compute capability and name.
    pub devices: BTreeMap<u32, ([u32; 2], CString)>,
    /// CUDA's codes for launches that were refused or faulted.
    pub errors: BTreeSet<u32>,
    /// Launches that have no time.
    pub lost: u64,
}

impl Tally {
    pub const fn new() -> Self {
        Self { kernels: BTreeMap::new(), devices: BTreeMap::new(), errors: BTreeSet::new(), lost: 0 }
    }

    pub fn add(&mut self, name: &CStr, shape: Shape, nanoseconds: u64, blocks: u64, dynamic: u32) {
        let first = Sum { launches: 0, nanoseconds: 0, blocks: [blocks; 2], dynamic_shared: [dynamic; 2] };
        let sum = self.kernels.entry(name.into()).or_default().entry(shape).or_insert(first);
        sum.launches += 1;
        sum.nanoseconds += nanoseconds;
        sum.blocks = [sum.blocks[0].min(blocks), sum.blocks[1].max(blocks)];
        sum.dynamic_shared = [sum.dynamic_shared[0].min(dynamic), sum.dynamic_shared[1].max(dynamic)];
    }
}

/// A line holds a word, a tab, numbers, and perhaps another tab and a name.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (id, ([major, minor], name)) in &self.devices {
            writeln!(f, "device\t{id} {major} {minor}\t{}", name.to_string_lossy())?;
        }
        for (name, shapes) in &self.kernels {
            for (Shape { device, block: [x, y, z], registers, static_shared }, sum) in shapes {
                let Sum { launches, nanoseconds, blocks: [fewest, most], dynamic_shared: [least, largest] } = sum;
                write!(f, "kernel\t{device} {x} {y} {z} {registers} {static_shared} {launches} {nanoseconds} ")?;
                writeln!(f, "{fewest} {most} {least} {largest}\t{}", name.to_string_lossy())?;
            }
        }
        self.errors.iter().try_for_each(|code| writeln!(f, "error\t{code}"))?;
        writeln!(f, "lost\t{}", self.lost)
    }
}
