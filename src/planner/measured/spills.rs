//! Which register caps and spill homes keep every launch that the kernel had, also those that nobody measured.

use crate::facts::Facts;
use crate::search::Budget;
use crate::{Role, Setting};
use std::ops::RangeInclusive;

/// ptxas raises a lower cap to this, with a warning.
const FEWEST_REGISTERS: u32 = 24;

/// A cap within the budget's limit lets the largest block launch. It cannot bind callees in other modules, and a kernel
/// that waits for other blocks must keep its very occupancy.
pub fn legal_caps(facts: &Facts, setting: &Setting) -> Option<RangeInclusive<u32>> {
    let around = &facts.surroundings;
    let can_cap = matches!(setting.role, Role::Kernel(_))
        && setting.machine.launch.register_cap_attribute.is_some()
        && setting.machine.launch.registers_limit_blocks
        && !(around.unknown_registers || around.waits_for_blocks || around.is_ray_program);
    can_cap.then(|| FEWEST_REGISTERS..=Budget::new(facts, setting).register_limit)
}

/// The legal caps at which one register more would cost a resident block, and the highest.
pub fn useful_caps(facts: &Facts, setting: &Setting, shared_bytes: u32) -> Vec<u32> {
    let (Some(legal), Some(block)) = (legal_caps(facts, setting), setting.block_size) else { return Vec::new() };
    let (waves, shared_bytes) =
        (block.div_ceil(setting.machine.launch.wave_size), shared_bytes + facts.surroundings.shared_bytes);
    let blocks = |registers| setting.machine.unit.resident_blocks(registers, shared_bytes, waves);
    legal.clone().filter(|&cap| cap == *legal.end() || blocks(cap + 1) < blocks(cap)).collect()
}

/// ptxas sizes the spill area for the largest block. But it decides that size itself, so no budget can hold it.
pub fn may_share_spills(facts: &Facts, setting: &Setting) -> bool {
    legal_caps(facts, setting).is_some()
        && setting.shared_budget.is_none()
        && Budget::new(facts, setting).shared.is_ok()
}
