//! The homes that need no shared memory: registers, and the table or argument that an object copies.

use crate::facts::{Access, Object};
use crate::{Placement, Role, Setting};

pub fn private_placements(setting: &Setting, object: &Object) -> Vec<Placement> {
    let (registers, traits, words) = (setting.machine.registers, &object.traits, object.words());
    if traits.blocker.is_some() {
        return Vec::new();
    }
    let mut placements = Vec::from_iter(traits.origin.map(|_| Placement::Origin));
    let widest = if traits.live_across_call { registers.widest_across_calls } else { None };
    let sizes = registers.vector_words.iter().filter(|lanes| (words..=widest.unwrap_or(u32::MAX)).contains(lanes));
    let is_indexed = words > 1 && object.window().is_some();
    let vector = if is_indexed { sizes.min().map(|&words| Placement::Vector { words }) } else { None };

    let emits_vgpr_space = registers.vgpr_space && setting.role != Role::VgprLowering;
    if emits_vgpr_space && traits.fits_vgpr_space && !traits.is_vector_value {
        placements.push(match vector {
            Some(plain) if object.accesses.iter().all(Access::is_whole_words) => plain,
            _ => Placement::VgprSpace { offset: 0 },
        });
    } else {
        placements.extend(vector);
        placements.push(Placement::Selects);
    }
    placements
}
