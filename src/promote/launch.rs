//! Reads and sets the attributes that bound a kernel's launches.

use crate::llvm::placement::Function;
use crate::options::LARGEST_BLOCK;
use crate::target::Launch;
use scratch_planner::{Bounds, Candidate};

/// A kernel's launches, by its own attributes and the user's promise.
pub struct Launches {
    pub bounds: Bounds,
    /// The bound's attribute as the promise would make it, if the promise says more than the kernel does.
    promised: Option<String>,
}

impl Launches {
    pub fn of(kernel: Function, launch: &Launch, promise: Option<u32>) -> Self {
        let numbers = |key: &Option<String>| -> Option<Vec<u32>> {
            kernel
                .attribute(key.as_deref()?)?
                .split(',')
                .map(|number| number.trim().parse().ok().filter(|&n| n > 0))
                .collect()
        };
        let first = |key| numbers(key).map(|numbers| numbers[0]);
        let product = |sizes: Vec<u32>| sizes.into_iter().fold(1, u32::saturating_mul);
        let (least, most) = match (numbers(&launch.exact_attribute).map(product), numbers(&launch.bound_attribute)) {
            (Some(exact), _) => (exact, Some(exact)),
            // The back end ignores a range that it cannot honour.
            (None, Some(range)) if launch.bound_is_range => match range[..] {
                [least, most] if least <= most && most <= LARGEST_BLOCK => (least, Some(most)),
                _ => (1, None),
            },
            (None, sizes) => (1, sizes.map(product)),
        };
        let most = most.map(|most| most.min(LARGEST_BLOCK));
        // A promise is only used if it can be enforced, and does not contradict the kernel.
        let usable = |&promise: &u32| {
            launch.bound_attribute.is_some() && promise >= least && most.is_none_or(|most| promise < most)
        };
        let promise = promise.filter(usable);
        Self {
            bounds: Bounds {
                block_size: promise.or(most),
                is_promised: promise.is_some(),
                resident_blocks: first(&launch.resident_blocks_attribute),
                waves_per_scheduler: first(&launch.resident_waves_attribute),
                registers: first(&launch.register_cap_attribute),
            },
            promised: promise
                .map(|most| if launch.bound_is_range { format!("{least},{most}") } else { most.to_string() }),
        }
    }

    /// Unless asked for a number of resident blocks, ptxas may spill to fit one more. Asking for one stops that.
    pub fn forbid_spilling_for_occupancy(&self, kernel: Function, launch: &Launch) {
        let is_unasked = self.bounds.block_size.is_some() && self.bounds.resident_blocks.is_none();
        if is_unasked && let Some(key) = &launch.resident_blocks_attribute {
            kernel.set_attribute(key, "1");
        }
    }

    /// Keeps what launched launching, once the plan may have changed the kernel's registers.
    pub fn protect(&self, kernel: Function, launch: &Launch, candidate: &Candidate) {
        if candidate.takes_registers {
            self.rely_on_promise(kernel, launch);
        }
        if let (Some(key), Some(cap)) = (&launch.register_cap_attribute, candidate.register_cap()) {
            kernel.set_attribute(key, &cap.to_string());
        }
    }

    /// Makes the promise the kernel's bound, so that the driver refuses a launch that breaks it.
    pub fn rely_on_promise(&self, kernel: Function, launch: &Launch) {
        if let (Some(key), Some(bound)) = (&launch.bound_attribute, &self.promised) {
            kernel.set_attribute(key, bound);
        }
    }
}
