//! The interpreter's memory. Every access must be aligned and lie within one variable.

use anyhow::{Context, Result, ensure};
use scratch_ptx::syntax::Space;

/// Where each space starts among generic addresses. Their low words differ, as on a GPU they may.
const LOCAL_WINDOW: u64 = 0x7f00_1200_0000;
const SHARED_WINDOW: u64 = 0x7f00_3400_0000;
const WINDOW_BYTES: u64 = 1 << 24;
/// The room between variables.
const GAP: u64 = 1 << 12;

pub fn window(space: Space) -> u64 {
    match space {
        Space::Local | Space::Parameter => LOCAL_WINDOW,
        Space::Shared => SHARED_WINDOW,
        _ => 0,
    }
}

/// The space of a generic address, and the address within it.
pub fn resolve(address: u64) -> (Space, u64) {
    let within = |space| address.checked_sub(window(space)).filter(|&at| at < WINDOW_BYTES).map(|at| (space, at));
    within(Space::Local).or(within(Space::Shared)).unwrap_or((Space::Global, address))
}

#[derive(Default)]
pub struct Memory {
    /// By ascending addresses.
    variables: Vec<(u64, Vec<u8>)>,
    start: u64,
    /// The bytes on each side of a variable that can be touched too, as they can on a stack.
    slack: u64,
}

impl Memory {
    pub fn new(start: u64, slack: u64) -> Self {
        Self { variables: Vec::new(), start, slack }
    }

    /// The address is aligned as asked and no further.
    pub fn allocate(&mut self, contents: &[u8], alignment: u64) -> u64 {
        let free = self.variables.last().map_or(self.start, |(start, bytes)| start + bytes.len() as u64);
        let (address, slack) =
            ((free + GAP).next_multiple_of(2 * alignment) + alignment, vec![0xa5; self.slack as usize]);
        self.variables.push((address - self.slack, [&slack, contents, &slack].concat()));
        address
    }

    pub fn count(&self) -> usize {
        self.variables.len()
    }

    pub fn keep_first(&mut self, count: usize) {
        self.variables.truncate(count);
    }

    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        let before = self.variables.partition_point(|variable| variable.0 <= address).checked_sub(1);
        let found = before.and_then(|index| {
            let (start, bytes) = &mut self.variables[index];
            bytes.get_mut(usize::try_from(address - *start).ok()?..)?.get_mut(..length)
        });
        found.with_context(|| format!("an access at {address:#x} is out of bounds"))
    }

    pub fn aligned(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        ensure!(address.is_multiple_of(length as u64), "an access at {address:#x} is misaligned");
        self.bytes(address, length)
    }
}
