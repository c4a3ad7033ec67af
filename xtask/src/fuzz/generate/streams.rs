//! Loops that step through regions for a number of trips that the optimiser cannot bound.

use super::Generator;
use super::pointers::{Need, Pointer};
use super::values::BUFFER_ALIGN;
use crate::fuzz::platform::GLOBAL;
use crate::simulate::Type;

/// Past two of the longest batches.
const MOST_TRIPS: u64 = 40;

impl Generator<'_> {
    /// Copies, sums or updates elements. The two sides may overlap, and either may be outside the objects.
    pub(super) fn stream(&mut self) -> Option<()> {
        let ty = self.integer_of(&[8, 8, 16, 32, 32, 64]);
        let target = self.pointer(Need::writing(2 * ty.size))?;
        let most = (target.after / ty.size).min(MOST_TRIPS);
        let need = Need::reading(most * ty.size);
        let source = if self.chance(70) { self.input_region(need.bytes) } else { self.pointer(need)? };
        let (trips, backwards, form) = (self.hidden_trips(most), self.chance(20), self.random.u32(0..4));
        let mut last = String::new();
        self.repeat(&trips, |g, counter| {
            let index = if backwards { define!(g, "sub nuw nsw i32 {}, {counter}", most - 1) } else { counter.into() };
            let (from, to) = (g.element(&source, &ty, counter, most), g.element(&target, &ty, &index, most));
            let mut value = g.load_from(&from, &ty);
            if form < 2 {
                let old = g.load_from(&to, &ty);
                value = define!(g, "add {ty} {old}, {value}");
            }
            if form > 0 {
                put!(g, "store {ty} {value}, {to}, align {}", to.align);
            }
            g.optional(|g| g.chance(25).then(|| g.body()));
            last = index;
        });
        let after = self.element(&target, &ty, &last, most);
        self.optional(|g| g.chance(30).then(|| g.load_from(&after, &ty)));
        Some(())
    }

    fn input_region(&mut self, bytes: u64) -> Pointer {
        let name = self.input(bytes);
        Pointer { writable: false, ..self.region(name, GLOBAL, bytes, BUFFER_ALIGN) }
    }

    fn element(&mut self, base: &Pointer, ty: &Type, index: &str, count: u64) -> Pointer {
        let name = define!(self, "getelementptr inbounds {ty}, {base}, i32 {index}");
        base.moved(&(0..=count as i64 - 1), ty.size).named(name)
    }

    /// From 1 to `most`, and often `most`.
    fn hidden_trips(&mut self, most: u64) -> String {
        let trips = if self.chance(30) { most.to_string() } else { self.number(1..=most as i64) };
        let never = self.never();
        define!(self, "select i1 {never}, i32 %uniform, i32 {trips}")
    }
}
