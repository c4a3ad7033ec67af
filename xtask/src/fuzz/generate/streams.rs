//! Loops for a number of trips that the optimiser cannot bound, and plain tables of words for them to work on.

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

    /// Updates words of a table that has no other kind of access.
    pub(super) fn tally(&mut self) -> Option<()> {
        let (ty, count) = (self.layout.integer(32), self.random.u64(2..12));
        self.with_words(count, |g, table| {
            let anywhere = |g: &mut Self| {
                let index = g.number(0..=count as i64 - 1);
                g.element(table, &ty, &index, count)
            };
            for _ in 0..g.random.u32(1..4) {
                let [place, other] = [(); 2].map(|()| anywhere(g));
                g.update_at(&place, &ty, |g| g.store_to(&other, &ty));
            }
        })
    }

    /// A loop that outlasts its table. It leaves before the access on its last trip, or skips the access from there on.
    pub(super) fn overrun(&mut self) -> Option<()> {
        let (ty, count) = (self.layout.integer(32), self.random.u64(2..8));
        self.with_words(count, |g, table| {
            let length = g.hidden_trips(count);
            let visit = |g: &mut Self, counter: &str| {
                let place = g.element(table, &ty, counter, count);
                if g.chance(60) { drop(g.load_from(&place, &ty)) } else { g.store_to(&place, &ty) }
            };
            if g.chance(50) {
                let trips = g.hidden_trips(3 * count);
                return g.repeat(&trips, |g, counter| {
                    g.observe(&ty, counter);
                    let inside = define!(g, "icmp ult i32 {counter}, {length}");
                    g.when(&inside, |g| visit(g, counter));
                });
            }
            let ([rest, exit], mut hash) = ([(); 2].map(|()| g.code.label()), String::new());
            g.repeat("1000", |g, counter| {
                g.observe(&ty, counter);
                hash = g.code.hash.clone();
                let ends = define!(g, "icmp eq i32 {counter}, {length}");
                put!(g, "br i1 {ends}, label %{exit}, label %{rest}");
                g.code.open(&rest);
                visit(g, counter);
            });
            put!(g, "br label %{exit}");
            g.code.open(&exit);
            g.code.hash = hash;
        })
    }

    /// Each trip looks up a byte of global memory in a table, and writes the result where a later trip may read it.
    pub(super) fn feedback(&mut self) -> Option<()> {
        let (byte, word) = (self.layout.integer(8), self.layout.integer(32));
        let name = self.result(2 * MOST_TRIPS);
        let bytes = self.region(name, GLOBAL, 2 * MOST_TRIPS, BUFFER_ALIGN);
        let (trips, lead) = (self.hidden_trips(MOST_TRIPS), self.number(0..=3));
        let ahead = self.element(&bytes, &byte, &lead, 4);
        self.with_words(8, |g, table| {
            g.repeat(&trips, |g, counter| {
                let [from, to] = [&bytes, &ahead].map(|base| g.element(base, &byte, counter, MOST_TRIPS));
                let key = g.load_from(&from, &byte);
                let low = define!(g, "and i8 {key}, 7");
                let index = define!(g, "zext i8 {low} to i32");
                let place = g.element(table, &word, &index, 8);
                let found = g.load_from(&place, &word);
                let narrow = define!(g, "trunc i32 {found} to i8");
                put!(g, "store i8 {narrow}, {to}, align 1");
            });
        })
    }

    /// Runs `body` on a new object of so many words, and then reads them all.
    fn with_words(&mut self, count: u64, body: impl FnOnce(&mut Self, &Pointer)) -> Option<()> {
        let (table, source) =
            (self.plain_object(&format!("[{count} x i32]"), 4 * count, 4), self.input_region(4 * count));
        self.copy("memcpy", &table, &source, &format!("i64 {}", 4 * count));
        body(self, &table);
        self.read_out(&table)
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
