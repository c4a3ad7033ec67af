//! How many waves a multiprocessor holds at once.

use super::{Descriptor, Multiprocessor};

impl Descriptor {
    /// The same processor as code with these target features finds it.
    pub fn in_modes(mut self, features: &str) -> Self {
        let (Some(launch), Some(unit)) = (&mut self.launch, &mut self.multiprocessor) else { return self };
        let has = |feature: &Option<String>| features.split(',').any(|own| Some(own) == feature.as_deref());
        let halve = |figure: &mut u32| *figure = figure.div_ceil(2);
        if has(&launch.half_unit_feature) {
            [&mut unit.schedulers, &mut unit.blocks, &mut unit.shared_bytes, &mut unit.cache_bytes]
                .into_iter()
                .for_each(halve);
        }
        if has(&launch.wide_wave_feature) {
            launch.wave_size *= 2;
            [&mut unit.registers_per_lane, &mut unit.register_granule].into_iter().for_each(halve);
        }
        self
    }

    /// The most waves that one multiprocessor holds; zero if the descriptor does not say.
    pub fn max_waves(&self) -> u32 {
        self.multiprocessor.as_ref().map_or(0, |unit| unit.schedulers * unit.waves_per_scheduler)
    }

    /// The waves that one multiprocessor holds of a kernel with so many registers a thread and shared bytes a block.
    pub fn resident_waves(&self, registers: u32, shared_bytes: u32, block_size: u32) -> Option<u32> {
        let waves = block_size.max(1).div_ceil(self.launch.as_ref()?.wave_size);
        Some(self.multiprocessor.as_ref()?.resident_blocks(registers, shared_bytes, waves) * waves)
    }
}

impl Multiprocessor {
    pub(crate) fn resident_blocks(&self, registers: u32, shared_bytes: u32, waves_per_block: u32) -> u32 {
        let by_waves = self.waves_with(registers) / waves_per_block;
        let by_shared = self.shared_bytes.checked_div(self.shared_taken(shared_bytes)).unwrap_or(u32::MAX);
        by_waves.min(by_shared).min(self.blocks)
    }

    /// The most resident waves whose threads have so many registers.
    pub(crate) fn waves_with(&self, registers: u32) -> u32 {
        let granules = registers.div_ceil(self.register_granule).max(1);
        self.schedulers * (self.registers_per_lane / self.register_granule / granules).min(self.waves_per_scheduler)
    }

    /// What a block with that much static shared memory really takes.
    pub(crate) fn shared_taken(&self, bytes: u32) -> u32 {
        bytes.saturating_add(self.shared_reserved).checked_next_multiple_of(self.shared_granule).unwrap_or(u32::MAX)
    }

    /// The most registers a thread can have if that many waves are to be resident.
    pub(crate) fn registers_for(&self, waves: u32) -> u32 {
        self.registers_per_lane / waves.div_ceil(self.schedulers).max(1) / self.register_granule * self.register_granule
    }
}

#[cfg(test)]
mod tests {
    use crate::target::load;

    #[test]
    fn registers_shared_memory_and_block_slots_each_limit_residency() {
        let hopper = load("sm_90").unwrap();
        assert_eq!(hopper.max_waves(), 64);
        assert_eq!(hopper.resident_waves(32, 0, 128), Some(64));
        assert_eq!(hopper.resident_waves(33, 0, 128), Some(48));
        assert_eq!(hopper.resident_waves(32, 32 << 10, 128), Some(24));
        assert_eq!(hopper.resident_waves(32, 0, 32), Some(32));
        assert_eq!(hopper.resident_waves(65, 0, 1024), Some(0));
        assert_eq!(load("gfx942").unwrap().resident_waves(128, 0, 256), Some(16));
        assert_eq!(load("host").unwrap().resident_waves(32, 0, 128), None);
    }
}
