//! What one access costs in each kind of home, for one wave.

use super::Cost;
use crate::facts::{Access, Uniformity};
use crate::{Interleaving, Machine, WIDEST, WORD};

impl Access {
    /// The units of that size in which it may start.
    fn starts(&self, unit: u32) -> u32 {
        ((self.last - self.first) / self.stride.max(1)).min(self.last / unit - self.first / unit) + 1
    }

    /// The most words that it touches.
    fn words(&self) -> u32 {
        let latest = if self.stride.is_multiple_of(WORD) { self.first % WORD } else { WORD - self.alignment() };
        (latest + self.bytes).div_ceil(WORD)
    }

    fn piece(&self, widest: u32) -> u32 {
        self.alignment().min(widest).min(1 << self.bytes.max(1).ilog2())
    }

    /// The instructions that it takes in pieces no wider than `widest`, if each address takes `addressing`.
    fn instructions(&self, widest: u32, addressing: u32) -> f64 {
        let pieces = self.bytes.div_ceil(self.piece(widest));
        let joining = if self.piece(widest) < WORD { pieces - 1 } else { 0 };
        let addresses = if self.stride.is_multiple_of(widest) || widest == WIDEST { 1 } else { pieces };
        f64::from(pieces + joining + if self.is_dynamic() { addresses * addressing } else { 0 })
    }
}

impl Machine<'_> {
    /// The expected number of different units in which so many threads start.
    fn distinct(&self, access: &Access, unit: u32, threads: u32) -> f64 {
        let choices = f64::from(match access.uniformity {
            Uniformity::Uniform => 1,
            Uniformity::Drifting => access.starts(unit).min(self.tuning.drift),
            Uniformity::Strided | Uniformity::Scattered => access.starts(unit),
        });
        choices * (1.0 - (1.0 - 1.0 / choices).powf(threads.into()))
    }

    fn waits(&self, access: &Access) -> f64 {
        match access.writes {
            true => 0.0,
            false if access.is_dynamic() => self.tuning.waited_reads,
            false => self.tuning.waited_fixed_reads,
        }
    }

    /// Scratch is interleaved by words, so threads at different words touch different lines. Writes go through to L2.
    pub(crate) fn in_scratch(&self, access: &Access) -> Cost {
        let (wave, words) = (self.launch.wave_size, f64::from(access.words()));
        let touched = |bytes: u32| {
            let threads = (bytes / WORD).clamp(1, wave);
            words * self.distinct(access, WORD, threads) * f64::from(wave / threads)
        };
        let sectors = touched(self.unit.sector_bytes);
        Cost {
            instructions: access.instructions(WIDEST, 1),
            memory_cycles: words * self.costs.scratch_access + touched(self.unit.line_bytes) * self.costs.cache_line,
            sectors_read: if access.writes { 0.0 } else { sectors },
            sectors_written: if access.writes { sectors } else { 0.0 },
            scratch_waits: self.waits(access),
            ..Cost::default()
        }
    }

    fn passes(&self, bytes_a_thread: u32) -> f64 {
        let pass = self.shared.map_or(1, |shared| shared.banks) * WORD;
        f64::from((self.launch.wave_size * bytes_a_thread.max(WORD)).div_ceil(pass)) * self.costs.shared_pass
    }

    pub(crate) fn in_rows(&self, access: &Access, rows: Interleaving) -> Cost {
        let Interleaving { granule, begin, split, end, .. } = rows;
        if access.first >= end || access.end() <= begin {
            return self.by_selects(access);
        }
        let near = (f64::from(split.saturating_sub(access.first)) / f64::from(access.end() - access.first)).min(1.0);
        if near == 1.0 {
            return self.interleaved(access, granule);
        }
        // A stack stays near its start. Other accesses gain less than their share, as the rest has little cache left, and
        // those that a wave makes together gain nothing.
        let near = match access.uniformity {
            Uniformity::Uniform => 0.0,
            Uniformity::Drifting => near,
            Uniformity::Strided | Uniformity::Scattered => near * near,
        };
        let chooses = access.is_dynamic() && access.first < split;
        let extra =
            Cost { instructions: if chooses { self.tuning.split_instructions } else { 0.0 }, ..Cost::default() };
        let far = self.in_scratch(access);
        Cost {
            scratch_waits: far.scratch_waits,
            ..self.interleaved(access, granule) * near + far * (1.0 - near) + extra
        }
    }

    fn interleaved(&self, access: &Access, granule: u32) -> Cost {
        Cost {
            instructions: access.instructions(granule, if access.stride.is_multiple_of(granule) { 1 } else { 4 }),
            memory_cycles: f64::from(access.bytes.div_ceil(access.piece(granule))) * self.passes(granule),
            near_waits: self.waits(access),
            ..Cost::default()
        }
    }

    pub(crate) fn in_slab(&self, access: &Access, alignment: u32) -> Cost {
        let conflicts = self.distinct(access, WORD, self.launch.wave_size).min(self.tuning.random_conflicts);
        let pieces = f64::from(access.bytes.div_ceil(access.piece(WIDEST)));
        Cost {
            instructions: access.instructions(WIDEST, 2),
            memory_cycles: pieces * self.passes(alignment.min(WIDEST)) * conflicts,
            near_waits: self.waits(access),
            ..Cost::default()
        }
    }

    pub(crate) fn by_selects(&self, access: &Access) -> Cost {
        let (starts, words) = (access.starts(WORD), access.words());
        let shifting = if access.is_whole_words() { 0 } else { words + 2 * u32::from(access.is_dynamic()) };
        let choosing = match (access.writes, access.is_whole_words()) {
            _ if starts == 1 => 0,
            (false, _) => words * (starts - 1) + starts.ilog2() + 1,
            (true, true) => starts * (words + 1),
            (true, false) => starts * (2 * words + 1),
        };
        Cost { selects: f64::from(shifting + choosing), ..Cost::default() }
    }

    /// With an index that differs between threads, the back end compares it with every lane.
    pub(crate) fn by_lanes(&self, access: &Access, lanes: u32) -> Cost {
        if access.starts(WORD) == 1 {
            return self.by_selects(access);
        }
        let one_lane = match access.uniformity {
            Uniformity::Uniform => self.costs.vector_lane / self.costs.select,
            _ => f64::from(2 * lanes),
        };
        let (visits, shifting) = if access.is_whole_words() { (1, 0) } else { (1 + u32::from(access.writes), 3) };
        Cost {
            selects: f64::from(access.words()) * (f64::from(visits) * one_lane + f64::from(shifting)),
            ..Cost::default()
        }
    }

    pub(crate) fn in_table(&self, access: &Access) -> Cost {
        let lines = self.distinct(access, self.unit.line_bytes, self.launch.wave_size);
        self.read_only(access, self.costs.shared_pass + lines * self.costs.cache_line)
    }

    pub(crate) fn in_argument(&self, access: &Access) -> Cost {
        self.read_only(access, self.distinct(access, WORD, self.launch.wave_size) * self.costs.argument_read)
    }

    fn read_only(&self, access: &Access, cycles_a_piece: f64) -> Cost {
        Cost {
            instructions: access.instructions(WIDEST, 1),
            memory_cycles: f64::from(access.bytes.div_ceil(access.piece(WIDEST))) * cycles_a_piece,
            near_waits: self.waits(access),
            ..Cost::default()
        }
    }
}
