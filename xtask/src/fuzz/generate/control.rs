//! Sequences of statements, branches and loops.

use super::Generator;
use super::pointers::{Need, Pointer};
use crate::simulate::Family;
use std::ops::RangeInclusive;

/// Statements this deep hold no others.
const DEEPEST: u32 = 2;

type Statement<'a> = fn(&mut Generator<'a>) -> Option<()>;

/// A value that a loop carries: its type, its name in the body, and what it is on entry and on the way round.
struct Carried {
    ty: String,
    name: String,
    first: String,
    next: String,
}

impl<'a> Generator<'a> {
    pub(super) fn statements(&mut self, count: RangeInclusive<u32>) {
        let simple: [(u64, Statement<'a>); 17] = [
            (100, Self::load),
            (100, Self::store),
            (50, Self::load),
            (50, Self::store),
            (50, Self::update),
            (20, Self::whole),
            (30, Self::memset),
            (40, Self::memcpy_or_memmove),
            (20, Self::compare),
            (10, Self::atomic),
            (8, Self::inspect),
            (8, Self::odd_elements),
            (8, Self::barely_written),
            (6, Self::chase),
            (8, Self::lanes),
            (12, Self::guarded),
            (10, Self::passing_poison),
        ];
        let compound: [(u64, Statement<'a>); 13] = [
            (100, Self::branch),
            (70, Self::counted_loop),
            (40, Self::walk),
            (45, Self::stream),
            (15, Self::tally),
            (15, Self::overrun),
            (10, Self::feedback),
            (20, Self::ping_pong),
            (20, Self::irreducible),
            (40, Self::scope),
            (45, Self::call),
            (15, Self::maybe_null),
            (5, Self::never_reached),
        ];
        for _ in 0..self.random.u32(count) {
            self.optional(|g| {
                let statement = if g.depth < DEEPEST && g.chance(28) { g.pick(&compound) } else { g.pick(&simple) };
                statement(g)
            });
        }
    }

    pub(super) fn body(&mut self) {
        self.nested(|g| g.statements(1..=3));
    }

    fn body_with(&mut self, regions: &[Pointer]) {
        let outer = self.code.regions.len();
        for region in regions {
            self.code.regions.push(Pointer { key: self.random.u64(..), ..region.clone() });
        }
        self.body();
        self.code.regions.truncate(outer);
    }

    /// One of two values, by a select, a branch, or a switch that reaches the phi twice from one block.
    pub(super) fn either(&mut self, ty: &str, first: &str, second: &str) -> String {
        let (form, word) = (self.random.u32(0..10), self.word());
        let condition = define!(self, "trunc i32 {word} to i1");
        if form < 6 {
            return define!(self, "select i1 {condition}, {ty} {first}, {ty} {second}");
        }
        let (from, side, join) = (self.code.block.clone(), self.code.label(), self.code.label());
        let mut incoming = vec![(first, side.as_str()), (second, &from)];
        if form == 9 {
            let key = define!(self, "and i32 {word}, 3");
            put!(self, "switch i32 {key}, label %{side} [\n    i32 0, label %{join}\n    i32 2, label %{join}\n  ]");
            incoming.push((second, &from));
        } else {
            put!(self, "br i1 {condition}, label %{side}, label %{join}");
        }
        self.code.open(&side);
        put!(self, "br label %{join}");
        let (place, name) = (self.code.open(&join), self.code.name());
        self.code.phi(place, &name, ty, &incoming);
        name
    }

    pub(super) fn when(&mut self, condition: &str, then: impl FnOnce(&mut Self)) {
        self.fork(condition, then, |_| {});
    }

    fn fork(&mut self, condition: &str, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let ([yes, no, join], hash) = ([(); 3].map(|()| self.code.label()), self.code.hash.clone());
        put!(self, "br i1 {condition}, label %{yes}, label %{no}");
        self.code.open(&yes);
        then(self);
        put!(self, "br label %{join}");
        let (then_hash, then_block) = (std::mem::replace(&mut self.code.hash, hash), self.code.block.clone());
        self.code.open(&no);
        otherwise(self);
        put!(self, "br label %{join}");
        let (other_hash, other_block) = (self.code.hash.clone(), self.code.block.clone());
        let (place, name) = (self.code.open(&join), self.code.name());
        self.code.phi(place, &name, "i32", &[(&then_hash, &then_block), (&other_hash, &other_block)]);
        self.code.hash = name;
    }

    fn branch(&mut self) -> Option<()> {
        let (condition, has_else) = (self.condition(), self.chance(40));
        self.fork(&condition, Self::body, |g| {
            if has_else {
                g.body();
            }
        });
        Some(())
    }

    /// A loop that runs at least once. `body` gets the counter, and gives what it carries and whether to go on.
    fn cycle(&mut self, body: impl FnOnce(&mut Self, &str, &str) -> (Vec<Carried>, String)) {
        let (from, head, exit) = (self.code.block.clone(), self.code.label(), self.code.label());
        put!(self, "br label %{head}");
        let (place, counter, hash) = (self.code.open(&head), self.code.name(), self.code.name());
        let first_hash = std::mem::replace(&mut self.code.hash, hash.clone());
        let done = define!(self, "add nuw nsw i32 {counter}, 1");
        self.code.counters.push(counter.clone());
        let (mut carried, again) = body(self, &counter, &done);
        self.code.counters.pop();
        put!(self, "br i1 {again}, label %{head}, label %{exit}");
        carried.push(Carried { ty: "i32".into(), name: counter, first: "0".into(), next: done });
        carried.push(Carried { ty: "i32".into(), name: hash, first: first_hash, next: self.code.hash.clone() });
        let latch = self.code.block.clone();
        for Carried { ty, name, first, next } in carried {
            self.code.phi(place, &name, &ty, &[(&first, &from), (&next, &latch)]);
        }
        self.code.open(&exit);
    }

    pub(super) fn repeat(&mut self, trips: &str, body: impl FnOnce(&mut Self, &str)) {
        self.cycle(|g, counter, done| {
            body(g, counter);
            (Vec::new(), define!(g, "icmp ult i32 {done}, {trips}"))
        });
    }

    /// Repeats `test` until what it gives holds.
    pub(super) fn until(&mut self, test: impl FnOnce(&mut Self) -> String) {
        self.cycle(|g, _, _| {
            let holds = test(g);
            (Vec::new(), define!(g, "xor i1 {holds}, true"))
        });
    }

    fn trips(&mut self, most: i64) -> String {
        if self.chance(50) { most.to_string() } else { self.number(1..=most) }
    }

    fn counted_loop(&mut self) -> Option<()> {
        let most = self.random.i64(2..5);
        let trips = self.trips(most);
        self.repeat(&trips, |g, _| g.body());
        Some(())
    }

    /// A pointer steps up or down through a region until a counter, or a comparison with its end, stops it.
    fn walk(&mut self) -> Option<()> {
        let (ty, trips) = (self.integer_of(&[8, 16, 32, 32, 64]), self.random.i64(2..6));
        let stride = ty.size + self.one_of(&[0, 0, 0, 1, 4]);
        let need = Need { writes: self.chance(50), ..Need::reading(trips as u64 * stride) };
        let low = self.pointer(need)?;
        let (high, upwards) = (self.at(&low, need.bytes as i64), self.chance(60));
        let (start, end, step) = if upwards { (&low, &high, stride as i64) } else { (&high, &low, -(stride as i64)) };
        self.cycle(|g, _, done| {
            let name = g.code.name();
            let next = define!(g, "getelementptr inbounds i8, {} {name}, i64 {step}", low.ty());
            let current = low.moved(&(0..=trips - 1), stride).named(if upwards { name.clone() } else { next.clone() });
            if need.writes {
                g.store_to(&current, &ty)
            } else {
                drop(g.load_from(&current, &ty))
            }
            g.optional(|g| g.chance(40).then(|| g.body_with(&[current])));
            let again = match g.one_of(&["", "ne", if upwards { "ugt" } else { "ult" }]) {
                "" => define!(g, "icmp ult i32 {done}, {trips}"),
                predicate => define!(g, "icmp {predicate} {end}, {next}"),
            };
            (vec![Carried { ty: low.ty(), name, first: start.name.clone(), next }], again)
        });
        Some(())
    }

    /// Two pointers swap on every trip.
    fn ping_pong(&mut self) -> Option<()> {
        let need = Need::writing(self.random.u64(2..12));
        let (first, second, trips) = (self.pointer(need)?, self.pointer(need)?, self.trips(4));
        let starts = self.alike(&first, &second);
        self.cycle(|g, _, done| {
            let pair = [(); 2].map(|()| starts[0].or(&starts[1]).named(g.code.name()));
            g.load_from(&pair[0], &g.layout.integer(8));
            g.store_to(&pair[1], &g.layout.integer(16));
            g.body_with(&pair);
            let carried = (0..2).map(|side| Carried {
                ty: pair[side].ty(),
                name: pair[side].name.clone(),
                first: starts[side].name.clone(),
                next: pair[1 - side].name.clone(),
            });
            (carried.collect(), define!(g, "icmp ult i32 {done}, {trips}"))
        });
        Some(())
    }

    /// A loop of two halves that can be entered at either.
    fn irreducible(&mut self) -> Option<()> {
        if self.is_spirv() {
            return None;
        }
        let (condition, trips) = (self.condition(), self.trips(3));
        let ([top, bottom, exit], from) = ([(); 3].map(|()| self.code.label()), self.code.block.clone());
        let first_hash = self.code.hash.clone();
        put!(self, "br i1 {condition}, label %{top}, label %{bottom}");
        let halves = [&top, &bottom].map(|label| {
            let (place, counter, hash) = (self.code.open(label), self.code.name(), self.code.name());
            self.code.hash = hash.clone();
            self.body();
            let done = define!(self, "add i32 {counter}, 1");
            if *label == top {
                put!(self, "br label %{bottom}");
            } else {
                let again = define!(self, "icmp ule i32 {done}, {trips}");
                put!(self, "br i1 {again}, label %{top}, label %{exit}");
            }
            ((place, counter, hash), (done, self.code.hash.clone(), self.code.block.clone()))
        });
        for side in [1, 0] {
            let ((place, counter, hash), (done, last_hash, latch)) = (&halves[side].0, &halves[1 - side].1);
            self.code.phi(*place, counter, "i32", &[("0", &from), (done, latch)]);
            self.code.phi(*place, hash, "i32", &[(&first_hash, &from), (last_hash, latch)]);
        }
        self.code.open(&exit);
        Some(())
    }

    fn scope(&mut self) -> Option<()> {
        self.with_objects(1, Self::body);
        Some(())
    }

    fn maybe_null(&mut self) -> Option<()> {
        let pointer = self.pointer(Need::reading(2))?;
        let (ty, is_generic) = (pointer.ty(), pointer.space == self.platform.generic);
        let null = match self.platform.family {
            _ if is_generic => "null".to_owned(),
            // AMDGPU's null pointers to private and shared memory are not zero.
            Family::Amdgpu => format!("addrspacecast (ptr null to {ty})"),
            Family::Nvptx => return None,
            _ => "null".to_owned(),
        };
        let mut maybe = pointer.named(self.either(&ty, &pointer.name, &null));
        let present = if self.platform.family == Family::Amdgpu && !is_generic && self.chance(40) {
            maybe = self.in_space(&maybe, self.platform.generic);
            define!(self, "icmp ne {maybe}, null")
        } else {
            define!(self, "icmp ne {maybe}, {null}")
        };
        self.when(&present, |g| {
            g.load_from(&maybe, &g.layout.integer(16));
            g.body_with(&[maybe]);
        });
        Some(())
    }

    /// An access whose index is often, or always, out of range, behind a test that keeps it from running then.
    fn guarded(&mut self) -> Option<()> {
        let ty = self.integer_of(&[8, 16, 32, 64]);
        let base = self.pointer(Need::writing(ty.size))?;
        let last = *base.room(ty.size, ty.size).end();
        let (index, safe) = if self.chance(60) {
            let index = self.number(-last - 3..=2 * last + 3);
            let safe = define!(self, "icmp ule i32 {index}, {last}");
            (index, safe)
        } else {
            (self.one_of(&[last + 1, 4096, -1000, 1 << 29]).to_string(), self.never())
        };
        let place = base.moved(&(0..=1), ty.size).named(define!(self, "getelementptr {ty}, {base}, i32 {index}"));
        self.when(&safe, |g| if g.chance(50) { g.store_to(&place, &ty) } else { drop(g.load_from(&place, &ty)) });
        Some(())
    }

    /// Blocks that nothing reaches, which lead back into the live code.
    fn never_reached(&mut self) -> Option<()> {
        let (dead, live, hash) = (self.code.label(), self.code.label(), self.code.hash.clone());
        put!(self, "br label %{live}");
        self.code.open(&dead);
        self.body();
        put!(self, "br label %{live}");
        self.code.open(&live);
        self.code.hash = hash;
        Some(())
    }
}
