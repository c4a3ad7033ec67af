//! What one access costs in each kind of home, for one wave.

use super::time::Usage;
use super::{Machine, WIDEST, WORD};
use crate::llvm::placement::{Access, Variation};

/// How many different offsets the threads of a wave drift over.
const DRIFT: u32 = 3;
/// The share of reads that a wave waits for, rather than overlapping them with others.
const WAITED: f64 = 0.5;
/// The passes that a wave's accesses to random banks take.
const RANDOM_CONFLICTS: f64 = 3.5;

impl Access {
    pub(super) fn is_dynamic(&self) -> bool {
        self.first != self.last
    }

    pub(super) fn end(&self) -> u32 {
        self.last + self.bytes
    }

    pub(super) fn alignment(&self) -> u32 {
        1 << (self.first | self.stride | WIDEST).trailing_zeros()
    }

    pub(super) fn is_whole_words(&self) -> bool {
        self.alignment() >= WORD && self.bytes.is_multiple_of(WORD)
    }

    /// The units of that size in which it may start.
    fn starts(&self, unit: u32) -> u32 {
        ((self.last - self.first) / self.stride.max(1)).min(self.last / unit - self.first / unit) + 1
    }

    /// The most words that it touches.
    fn words(&self) -> u32 {
        let latest = if self.stride.is_multiple_of(WORD) { self.first % WORD } else { WORD - self.alignment() };
        (latest + self.bytes).div_ceil(WORD)
    }

    /// The expected number of different units in which so many threads start.
    fn distinct(&self, unit: u32, threads: u32) -> f64 {
        let choices = f64::from(match self.variation {
            Variation::Same => 1,
            Variation::Drifting => self.starts(unit).min(DRIFT),
            Variation::Strided | Variation::Scattered => self.starts(unit),
        });
        choices * (1.0 - (1.0 - 1.0 / choices).powf(threads.into()))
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

    fn waits(&self) -> f64 {
        if self.writes { 0.0 } else { WAITED }
    }
}

impl Machine<'_> {
    /// Scratch is interleaved by words, so threads at different words touch different lines. Writes go through to L2.
    pub(super) fn in_scratch(&self, access: &Access) -> Usage {
        let (wave, words) = (self.launch.wave_size, f64::from(access.words()));
        let touched = |bytes: u32| {
            let threads = (bytes / WORD).clamp(1, wave);
            words * access.distinct(WORD, threads) * f64::from(wave / threads)
        };
        let sectors = touched(self.unit.sector_bytes);
        Usage {
            instructions: access.instructions(WIDEST, 1),
            memory_cycles: words * self.costs.scratch_access + touched(self.unit.line_bytes) * self.costs.cache_line,
            sectors_read: if access.writes { 0.0 } else { sectors },
            sectors_written: if access.writes { sectors } else { 0.0 },
            scratch_waits: access.waits(),
            ..Usage::default()
        }
    }

    fn passes(&self, bytes_a_thread: u32) -> f64 {
        let pass = self.shared.map_or(1, |shared| shared.banks) * WORD;
        f64::from((self.launch.wave_size * bytes_a_thread.max(WORD)).div_ceil(pass)) * self.costs.shared_pass
    }

    pub(super) fn interleaved(&self, access: &Access, granule: u32) -> Usage {
        Usage {
            instructions: access.instructions(granule, if access.stride.is_multiple_of(granule) { 1 } else { 4 }),
            memory_cycles: f64::from(access.bytes.div_ceil(access.piece(granule))) * self.passes(granule),
            near_waits: access.waits(),
            ..Usage::default()
        }
    }

    pub(super) fn in_slab(&self, access: &Access, alignment: u32) -> Usage {
        let conflicts = access.distinct(WORD, self.launch.wave_size).min(RANDOM_CONFLICTS);
        let pieces = f64::from(access.bytes.div_ceil(access.piece(WIDEST)));
        Usage {
            instructions: access.instructions(WIDEST, 2),
            memory_cycles: pieces * self.passes(alignment.min(WIDEST)) * conflicts,
            near_waits: access.waits(),
            ..Usage::default()
        }
    }

    pub(super) fn by_selects(&self, access: &Access) -> Usage {
        let (starts, words) = (access.starts(WORD), access.words());
        let shifting = if access.is_whole_words() { 0 } else { words + 2 * u32::from(access.is_dynamic()) };
        let choosing = match (access.writes, access.is_whole_words()) {
            _ if starts == 1 => 0,
            (false, _) => words * (starts - 1) + starts.ilog2() + 1,
            (true, true) => starts * (words + 1),
            (true, false) => starts * (2 * words + 1),
        };
        Usage { selects: f64::from(shifting + choosing), ..Usage::default() }
    }

    /// With an index that differs between threads, the back end compares it with every lane.
    pub(super) fn by_lanes(&self, access: &Access, lanes: u32) -> Usage {
        if access.starts(WORD) == 1 {
            return self.by_selects(access);
        }
        let one_lane = match access.variation {
            Variation::Same => self.costs.vector_lane / self.costs.select,
            _ => f64::from(2 * lanes),
        };
        let (visits, shifting) = if access.is_whole_words() { (1, 0) } else { (1 + u32::from(access.writes), 3) };
        Usage {
            selects: f64::from(access.words()) * (f64::from(visits) * one_lane + f64::from(shifting)),
            ..Usage::default()
        }
    }

    pub(super) fn in_table(&self, access: &Access) -> Usage {
        let lines = access.distinct(self.unit.line_bytes, self.launch.wave_size);
        self.read_only(access, self.costs.shared_pass + lines * self.costs.cache_line)
    }

    pub(super) fn in_argument(&self, access: &Access) -> Usage {
        self.read_only(access, access.distinct(WORD, self.launch.wave_size) * self.costs.argument_read)
    }

    fn read_only(&self, access: &Access, cycles_a_piece: f64) -> Usage {
        if !access.is_dynamic() {
            return Usage::default();
        }
        Usage {
            instructions: access.instructions(WIDEST, 1),
            memory_cycles: f64::from(access.bytes.div_ceil(access.piece(WIDEST))) * cycles_a_piece,
            near_waits: access.waits(),
            ..Usage::default()
        }
    }
}
