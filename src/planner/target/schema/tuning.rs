//! The constants of the cost model and of the search that no hardware manual gives.

use super::Problem;
use super::machine::{positive, require, within};
use crate::options::LARGEST_BLOCK;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

section! {
    /// Guesses and margins. They change which legal plan is chosen, never a result.
    pub struct Tuning {
        /// How many times LLVM's guess a loop runs that counts up to a run-time number and walks no object.
        pub input_loop_factor: f64,
        /// The trips of an inner loop that ends on its data.
        pub search_trips: f64,
        /// The least chance that is given to a test of some bits or of a remainder.
        pub rarest_branch: f64,
        /// The machine instructions in a division or a square root.
        pub iterative_instructions: f64,
        /// The machine instructions in a call.
        pub call_instructions: f64,
        /// The largest global table that always hits in the cache.
        pub small_table_bytes: u32,
        /// How many different offsets the threads of a wave drift over.
        pub drift: u32,
        /// The share of reads that a wave waits for, rather than overlapping them with others.
        pub waited_reads: f64,
        /// The same for reads at constant offsets.
        pub waited_fixed_reads: f64,
        /// The passes that a wave's accesses to random banks take.
        pub random_conflicts: f64,
        /// The instructions that choose between the two parts of a split object.
        pub split_instructions: f64,
        /// The most accesses at run-time offsets that the code may have to an object that is split.
        pub most_split_accesses: u32,
        /// The time that is added, as a share, if every access must test whether it strays between scratch and another home.
        pub stray_penalty: f64,
        /// The share of a stack that competes for the cache.
        pub stack_footprint: f64,
        /// The share of a cache that data can fill before it starts to miss.
        pub usable_cache: f64,
        /// The share of streamed global accesses that hit in a cache, at each level.
        pub streamed_hits: f64,
        /// The share of scattered ones that hit in a first-level cache which they have to themselves.
        pub scattered_hits: f64,
        /// The sectors that a scattered access can miss, for each thread.
        pub scattered_sectors: f64,
        /// The block size assumed for a function that is not a kernel.
        pub usual_block_size: u32,
        /// The most groups of a block's threads that use the same shared memory one after another.
        pub most_turns: u32,
        /// The fewest threads of a grid whose blocks take turns, unless that was asked for or measured.
        pub turns_grid: u32,
        /// The most bytes by which the driver rounds up the shared memory that it takes from the cache.
        pub shared_step: u32,
        /// The predicted speed-up that the largest blocks need to take turns. Smaller ones need their share of it.
        pub turns_gain: f64,
        /// What the predicted time is multiplied by if all likely blocks take turns.
        pub turns_penalty: f64,
        /// What it is multiplied by for each doubling of the threads served, where that costs no occupancy.
        pub width_credit: f64,
        /// The chance that a region which threads enter by their own data is hardly ever entered.
        pub cold_chance: f64,
        /// A predicted slow-down that counts as one.
        pub clear_loss: f64,
        /// With fewer waves running on a multiprocessor, a plan must also win if its objects are seldom used.
        pub few_waves: u32,
        /// The share of the estimated accesses that a seldom used object gets.
        pub rare_share: f64,
        /// The predicted speed-up that a plan needs if it takes half the cache from scattered global accesses.
        pub displacing_gain: f64,
        /// A block's shared memory beyond which a plan needs `much-shared-gain`.
        pub much_shared_bytes: u32,
        /// The predicted speed-up that such a plan needs.
        /// If it is laid out for twice the threads of a likely block, it needs twice that.
        pub much_shared_gain: f64,
        /// The predicted speed-up that a plan needs if all threads use the same indices.
        /// So does one that only serves a cold region.
        pub uniform_gain: f64,
        /// The predicted speed-up that a plan needs if more than `partial-share` of the traffic stays in scratch.
        pub partial_gain: f64,
        /// See `partial-gain`.
        pub partial_share: f64,
        /// Under `speed`, the share of the register limit that stays unused.
        pub register_margin: f64,
        /// A plan that takes no more registers than this, and no occupancy, need not reach `costs.least-gain`.
        pub free_registers: u32,
        /// Under `eliminate`, a kernel with more words of objects than this in registers, or twice as many in all, asks
        /// the back end not to spill.
        pub many_registers: u32,
        /// The share of the time that is charged for each byte of shared memory, to prefer the plan that takes less.
        pub shared_byte_penalty: f64,
        /// The same where the kernel's bounds show that it costs no resident thread.
        pub spare_shared_byte_penalty: f64,
        /// The same for each register.
        pub register_penalty: f64,
        /// The instructions that each access may take without counting as growth.
        pub growth_per_access: f64,
        /// How much faster unrolled code must be predicted to be.
        pub unrolling_gain: f64,
        /// How many times `costs.speed-growth` unrolling may add to meet `eliminate` or an annotation.
        pub insisted_unrolling: u32,
        /// The most trips of a loop that is unrolled whole.
        pub most_unrolled_trips: u32,
        /// The most elements of a ring buffer whose loop is unrolled by its length.
        pub longest_ring: u32,
        /// The most trips of a loop of run-time length that is unrolled to the end of its array.
        pub longest_walk: u32,
        /// The trips in a batch of a loop that loads one stream of bytes, one of words, and anything else.
        pub batch_trips: [u32; 3],
    }
}

impl Default for Tuning {
    fn default() -> Self {
        crate::target::load::default_section("tuning")
    }
}

impl Tuning {
    pub(super) fn validate(&self) -> Result<(), Problem> {
        positive(&[
            ("tuning.input-loop-factor", self.input_loop_factor),
            ("tuning.search-trips", self.search_trips),
            ("tuning.iterative-instructions", self.iterative_instructions),
            ("tuning.call-instructions", self.call_instructions),
            ("tuning.random-conflicts", self.random_conflicts),
            ("tuning.split-instructions", self.split_instructions),
            ("tuning.stray-penalty", self.stray_penalty),
            ("tuning.displacing-gain", self.displacing_gain),
            ("tuning.much-shared-gain", self.much_shared_gain),
            ("tuning.uniform-gain", self.uniform_gain),
            ("tuning.partial-gain", self.partial_gain),
            ("tuning.turns-gain", self.turns_gain),
            ("tuning.turns-penalty", self.turns_penalty),
            ("tuning.width-credit", self.width_credit),
            ("tuning.clear-loss", self.clear_loss),
            ("tuning.growth-per-access", self.growth_per_access),
            ("tuning.unrolling-gain", self.unrolling_gain),
        ])?;
        for (key, share) in [
            ("tuning.waited-reads", self.waited_reads),
            ("tuning.waited-fixed-reads", self.waited_fixed_reads),
            ("tuning.rare-share", self.rare_share),
            ("tuning.stack-footprint", self.stack_footprint),
            ("tuning.usable-cache", self.usable_cache),
            ("tuning.streamed-hits", self.streamed_hits),
            ("tuning.scattered-hits", self.scattered_hits),
            ("tuning.scattered-sectors", self.scattered_sectors),
            ("tuning.partial-share", self.partial_share),
            ("tuning.cold-chance", self.cold_chance),
            ("tuning.register-margin", self.register_margin),
            ("tuning.shared-byte-penalty", self.shared_byte_penalty),
            ("tuning.spare-shared-byte-penalty", self.spare_shared_byte_penalty),
            ("tuning.register-penalty", self.register_penalty),
        ] {
            require(key, (0.0..=1.0).contains(&share), "must be from 0 to 1")?;
        }
        require("tuning.rarest-branch", (0.0..=0.5).contains(&self.rarest_branch), "must be from 0 to 0.5")?;
        require("tuning.clear-loss", self.clear_loss > 1.0, "must be above 1")?;
        require("tuning.few-waves", self.few_waves <= 1024, "must be at most 1024")?;
        within(
            1,
            32,
            &[("tuning.most-turns", self.most_turns), ("tuning.insisted-unrolling", self.insisted_unrolling)],
        )?;
        self.batch_trips.iter().try_for_each(|&trips| within(1, 64, &[("tuning.batch-trips", trips)]))?;
        let counts = [
            ("tuning.drift", self.drift),
            ("tuning.usual-block-size", self.usual_block_size),
            ("tuning.most-unrolled-trips", self.most_unrolled_trips),
            ("tuning.longest-ring", self.longest_ring),
            ("tuning.longest-walk", self.longest_walk),
        ];
        within(1, LARGEST_BLOCK, &counts)
    }
}
