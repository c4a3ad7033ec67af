//! The placements that one object can have, and what each takes. A new home is a case of `Placement`, of
//! `Choice::new` and of the checker, and an entry in one of the two lists here.

mod private;
mod shared;

pub use private::private_placements;
pub use shared::{can_have_slab, row_threads, shared_placements};

use crate::facts::{Access, Object, Origin, Uniformity};
use crate::model::Cost;
use crate::{Interleaving, Machine, Placement, WIDEST, WORD};

/// One placement of one object, with its price.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub placement: Placement,
    pub cost: Cost,
    pub registers: u32,
    /// For the whole block.
    pub shared_bytes: u32,
    /// What stays in scratch.
    pub left_bytes: u32,
    /// The instructions that it adds to the function.
    pub growth: f64,
}

impl Choice {
    /// `threads` are those of a block that have shared memory.
    pub fn new(machine: &Machine, object: &Object, placement: Placement, threads: u32) -> Self {
        let (mut cost, mut growth) = (Cost::default(), 0.0);
        let strays = if placement.is_in_registers() { &object.strays[..] } else { &[] };
        for access in object.accesses.iter().chain(strays) {
            let once = cost_of(machine, object, placement, access);
            cost = cost + once * access.frequency;
            growth += once.instructions + once.selects;
        }
        let stays = (placement == Placement::Memory && !object.traits.is_promoted) || placement.is_split();
        Self {
            placement,
            cost: Cost { footprint: if stays { footprint(machine, object) } else { 0.0 }, ..cost },
            registers: registers_of(object, placement),
            shared_bytes: shared_bytes_of(object, placement, threads),
            left_bytes: if stays { object.size() } else { 0 },
            growth: if matches!(placement, Placement::Memory | Placement::Slab { .. }) { 0.0 } else { growth },
        }
    }

    /// Whether the back end may need more registers for it than for scratch.
    pub fn may_take_registers(&self) -> bool {
        self.registers > 0 || !matches!(self.placement, Placement::Memory | Placement::Origin)
    }
}

fn cost_of(machine: &Machine, object: &Object, placement: Placement, access: &Access) -> Cost {
    match placement {
        Placement::Memory if object.traits.is_promoted => machine.by_selects(&Access { writes: true, ..*access }),
        Placement::Memory => machine.in_scratch(access),
        Placement::Selects => machine.by_selects(access),
        Placement::Vector { words } => machine.by_lanes(access, words),
        Placement::VgprSpace { .. } => machine.by_lanes(access, object.words()),
        Placement::Interleaved(rows) => machine.in_rows(access, rows),
        Placement::Slab { .. } => machine.in_slab(access, object.traits.alignment),
        Placement::Origin if !access.is_dynamic() => Cost::default(),
        Placement::Origin if access.writes => machine.by_selects(access),
        Placement::Origin => {
            let is_table = object.traits.origin == Some(Origin::Constant);
            let read = if is_table { machine.in_table(access) } else { machine.in_argument(access) };
            Cost { selects: f64::from(2 * object.traits.written_words), ..read }
        }
    }
}

fn registers_of(object: &Object, placement: Placement) -> u32 {
    match placement {
        Placement::Memory | Placement::Slab { .. } => 0,
        // A vector value is in registers already, but choosing among them still needs one to spare.
        _ if placement.is_in_registers() && object.traits.is_vector_value => 1,
        Placement::Selects | Placement::VgprSpace { .. } => object.words(),
        Placement::Vector { words } => words,
        Placement::Interleaved(rows) => rows.begin / WORD + object.words().saturating_sub(rows.end / WORD),
        Placement::Origin => object.traits.written_words,
    }
}

fn shared_bytes_of(object: &Object, placement: Placement, threads: u32) -> u32 {
    match placement {
        Placement::Interleaved(Interleaving { begin, split, threads, .. }) => {
            ((split - begin) * threads).next_multiple_of(WIDEST)
        }
        // With the padding that its alignment may need before it.
        Placement::Slab { stride } => {
            (stride * threads).next_multiple_of(WIDEST) + object.traits.alignment.saturating_sub(WIDEST)
        }
        _ => 0,
    }
}

/// The bytes that compete for the cache while the object is in scratch.
fn footprint(machine: &Machine, object: &Object) -> f64 {
    let mut dynamic = object.accesses.iter().filter(|access| access.is_dynamic());
    let is_stack = dynamic.clone().next().is_some() && dynamic.all(|access| access.uniformity == Uniformity::Drifting);
    f64::from(object.traits.bytes) * if is_stack { machine.tuning.stack_footprint } else { 1.0 }
}

/// Whether it is filled at constant offsets about as often as it is read, as when it only serves to pick a value.
pub fn is_refilled(object: &Object) -> bool {
    let (writes, reads): (Vec<&Access>, Vec<_>) = object.accesses.iter().partition(|access| access.writes);
    let written: f64 = writes.iter().map(|access| access.frequency * f64::from(access.bytes)).sum();
    let read: f64 = reads.iter().map(|access| access.frequency).sum();
    writes.iter().all(|access| !access.is_dynamic() && access.is_whole_words())
        && 2.0 * written >= read * f64::from(object.traits.bytes)
}
