//! The planner on facts that are written by hand.

mod doubts;
mod homes;
mod plans;

use super::facts::*;
use super::*;
use crate::options::Options;
use crate::report::Home;
use crate::target::{Descriptor, load};

const HOT: f64 = 1000.0;

/// An array whose elements are read and written at run-time indices, so many times.
fn updated(bytes: u32, element: u32, uniformity: Uniformity, frequency: f64) -> Object {
    let access = |writes| Access {
        frequency,
        bytes: element,
        first: 0,
        last: bytes - element,
        stride: element,
        uniformity,
        writes,
        in_divergent_loop: false,
    };
    Object {
        traits: Traits { bytes, alignment: element.max(WORD), can_change_space: true, ..Traits::default() },
        variables: vec![Variable { bytes: Some(bytes.into()), ..Variable::default() }],
        accesses: vec![access(false), access(true)],
        ..Object::default()
    }
}

fn histogram(bytes: u32) -> Object {
    updated(bytes, WORD, Uniformity::Scattered, HOT)
}

fn with(mut object: Object, change: impl FnOnce(&mut Traits)) -> Object {
    change(&mut object.traits);
    object
}

struct Case {
    target: Descriptor,
    facts: Facts,
    options: Options,
    role: Role,
}

impl Case {
    fn new(target: &str, block_size: Option<u32>, objects: impl IntoIterator<Item = Object>) -> Self {
        let workload =
            Workload { instructions: 10.0 * HOT, live_words: 12, other_live_words: 12, ..Workload::default() };
        let alone = |(object, stack_colour)| with(object, |traits| traits.stack_colour = stack_colour);
        Self {
            target: load(target).unwrap(),
            facts: Facts { workload, objects: objects.into_iter().zip(0..).map(alone).collect(), ..Facts::default() },
            options: Options::default(),
            role: Role::Kernel(Bounds { block_size, ..Bounds::default() }),
        }
    }

    fn with(self, options: &str) -> Self {
        Self { options: options.parse::<Options>().unwrap().or(self.options), ..self }
    }

    fn eliminating(self) -> Self {
        self.with("policy=eliminate")
    }

    fn without_shared(self) -> Self {
        self.with("shared-budget=0")
    }

    fn setting(&self) -> Setting<'_> {
        Setting::new(Machine::of(&self.target).unwrap(), &self.options, self.role)
    }

    fn run(&self) -> (Candidate, Vec<Explanation>) {
        let chosen = choose(&self.facts, &self.setting());
        assert_eq!(check(&self.facts, &self.setting(), &chosen.plan), Ok(()));
        let explanations = explain(&self.facts, &self.setting(), &chosen);
        (chosen, explanations)
    }

    fn homes(&self) -> Vec<Home> {
        self.run().1.iter().map(|why| why.home).collect()
    }

    fn placement(&self) -> Placement {
        self.run().0.plan.placements[0]
    }

    fn first(&self) -> Explanation {
        self.run().1.remove(0)
    }
}

fn rows(placement: Placement) -> Interleaving {
    let Placement::Interleaved(rows) = placement else { panic!("{placement:?} is not interleaved") };
    rows
}
