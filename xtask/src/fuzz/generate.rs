//! Writes random, well-defined kernels over private objects.
//!
//! Every pointer carries the room that is certain to lie before and after it, so any access made through it is in
//! bounds and reads written bytes. Whatever is loaded goes into a running hash, which the kernel stores at its end.
//! Intrinsics are spelled as the oldest LLVM spells them, which the later ones read too.
//! Each part of a program draws from its own seed, so leaving one out disturbs no other: that is how failures shrink.

/// Appends an instruction that has a result, and gives the result's name.
macro_rules! define {
    ($generator:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $generator.code.define(&text)
    }};
}

/// Appends an instruction that has no result.
macro_rules! put {
    ($generator:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $generator.code.put(&text)
    }};
}

mod accesses;
mod calls;
mod code;
mod control;
mod hazards;
mod kernels;
mod objects;
mod pointers;
mod streams;
mod values;

use super::hazard::Hazard;
use super::platform::Platform;
use crate::simulate::{Family, Layout};
use code::Code;
use fastrand::Rng;
use std::collections::BTreeSet;

/// What a program must allow for.
pub struct Rules {
    pub platform: Platform,
    /// No block is larger.
    pub largest_block: u32,
    /// The program will run on a real device, where private atomics are undefined.
    pub on_device: bool,
    /// Most accesses should be of the few kinds that the VGPR address space takes.
    pub simple_accesses: bool,
    pub hazard: Option<Hazard>,
}

/// All that decides a program.
#[derive(Clone, Default)]
pub struct Recipe {
    pub seed: u64,
    pub left_out: BTreeSet<u64>,
}

#[derive(Default)]
pub struct Program {
    pub recipe: Recipe,
    /// Its symbols begin with its seed, so programs can share a module.
    pub definitions: String,
    /// Definitions that can be compiled apart, and the declarations that the others then need.
    pub library: String,
    pub imports: String,
    pub kernels: Vec<Kernel>,
    /// The parts that could be left out, each before those within it.
    pub parts: Vec<u64>,
}

impl Program {
    pub fn size(&self) -> usize {
        self.definitions.len() + self.library.len()
    }
}

/// A kernel takes two buffers, a word and perhaps an aggregate.
pub struct Kernel {
    pub name: String,
    pub block: [u32; 3],
    /// The most threads that its attributes allow.
    pub bound: u32,
    pub aggregate_bytes: Option<usize>,
}

struct Generator<'a> {
    rules: &'a Rules,
    platform: &'a Platform,
    layout: Layout,
    random: Rng,
    program: Program,
    /// The function being written.
    code: Code,
    symbols: u32,
    /// How deep the current statement or pointer lies within others.
    depth: u32,
}

pub fn generate(rules: &Rules, recipe: Recipe) -> Program {
    let mut generator = Generator {
        rules,
        platform: &rules.platform,
        layout: Layout::parse(rules.platform.layout),
        random: Rng::with_seed(scramble(recipe.seed, 0)),
        program: Program { recipe, ..Program::default() },
        code: Code::default(),
        symbols: 0,
        depth: 0,
    };
    match rules.hazard {
        Some(hazard) => generator.amid(hazard),
        None => generator.kernels(),
    }
    generator.program
}

fn scramble(first: u64, second: u64) -> u64 {
    Rng::with_seed(Rng::with_seed(first).u64(..) ^ second).u64(..)
}

impl Generator<'_> {
    /// Writes a part that shrinking may leave out.
    fn optional<T>(&mut self, write: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let part = self.random.u64(..);
        if self.program.recipe.left_out.contains(&part) {
            return None;
        }
        self.program.parts.push(part);
        self.apart(part, write)
    }

    /// Writes something whose draws do not shift those that follow it.
    fn apart<T>(&mut self, seed: u64, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.random, Rng::with_seed(seed));
        let result = write(self);
        self.random = outer;
        result
    }

    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let seed = self.random.u64(..);
        let result = self.apart(seed, write);
        self.depth -= 1;
        result
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(0..100) < percent
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Picks among the entries that this program uses; each says in what percentage of programs it is on offer.
    /// Were all on offer at once, nearly every object would escape.
    fn pick<T: Copy>(&mut self, menu: &[(u64, T)]) -> T {
        let salt = menu.iter().fold(self.program.recipe.seed, |salt, (percent, _)| salt.rotate_left(7) ^ percent);
        let offered = (0..).zip(menu).filter(|(index, (percent, _))| scramble(salt, *index) % 100 < *percent);
        let offered: Vec<T> = offered.map(|(_, (_, entry))| *entry).collect();
        self.one_of(&offered)
    }

    /// OpenCL's SPIR-V has no recursion, function pointers, irreducible loops or odd types.
    fn is_spirv(&self) -> bool {
        self.platform.family == Family::Spirv
    }

    /// Whether this choice should keep to what the VGPR address space takes.
    fn keeps_simple(&mut self) -> bool {
        self.rules.simple_accesses && self.chance(92)
    }

    fn is_on_pocl(&self) -> bool {
        self.is_spirv() && self.rules.on_device
    }

    fn symbol(&mut self, role: &str) -> String {
        self.symbols += 1;
        format!("p{}_{role}{}", self.program.recipe.seed, self.symbols)
    }
}
