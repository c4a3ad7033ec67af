//! Reads and writes each kind of home.
//!
//! ```text
//! ld.local.u32 %r1, [%rd1+8];     // shared memory, for 128 threads:      registers, for two words:
//!                                 cvt.u32.u64 low, %rd1;                  and.b32 bit, offset, 4;
//!                                 mad.lo.s32 at, low, 128, column;        setp.ne.u32 p, bit, 0;
//!                                 ld.shared.b32 %r1, [at+1024];           selp.b32 %r1, word3, word2, p;
//! ```

use super::code::{Code, compute, put};
use super::layout::Rows;
use crate::analysis::{Interval, Table};
use scratch_planner::WORD;
use std::collections::BTreeMap;

/// The part of an offset that is only known at run time. Its registers have 32 bits.
#[derive(Clone, Copy)]
pub enum Varying<'a> {
    /// The low word of an address, less that of the frame's start.
    Pointer(&'a str, &'a str),
    /// An index, times a scale.
    Index(&'a str, i32),
}

/// Where an access is in the frame: at `varying + constant`, which is one of `offsets`.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub varying: Option<Varying<'a>>,
    pub constant: i64,
    pub offsets: Interval,
    pub bytes: u32,
}

impl Place<'_> {
    /// The `bytes` that lie `skip` further on.
    pub fn part(self, skip: u32, bytes: u32) -> Self {
        Self {
            constant: self.constant + i64::from(skip),
            offsets: self.offsets.plus(Interval::exactly(skip)),
            bytes,
            ..self
        }
    }

    /// A register with its distance from an offset in the frame.
    pub fn distance_from(self, code: &mut Code, origin: i64) -> String {
        let constant = (self.constant - origin) as i32;
        match self.varying {
            None => compute!(code, "mov.b32", "{constant}"),
            Some(Varying::Index(index, scale)) => compute!(code, "mad.lo.s32", "{index}, {scale}, {constant}"),
            Some(Varying::Pointer(pointer, start)) => {
                let offset = compute!(code, "sub.s32", "{pointer}, {start}");
                compute!(code, "add.s32", "{offset}, {constant}")
            }
        }
    }

    /// The words in which it can start.
    fn words(self) -> Vec<i64> {
        let word = i64::from(WORD);
        let (low, high, stride) = (self.offsets.low as i64, self.offsets.high as i64, self.offsets.stride as i64);
        if stride < word {
            return (low / word..=high / word).collect();
        }
        (low..=high).step_by(stride as usize).map(|offset| offset / word).collect()
    }

    /// How many bits into its first word it starts.
    fn shift(self, code: &mut Code) -> String {
        if self.offsets.known_bits() >= WORD.ilog2() {
            return (8 * (self.offsets.low % i128::from(WORD))).to_string();
        }
        let offset = self.distance_from(code, 0);
        let byte = compute!(code, "and.b32", "{offset}, {}", WORD - 1);
        compute!(code, "shl.b32", "{byte}, 3")
    }
}

/// One load or store of `words`, or of less than one.
#[derive(Clone, Copy)]
pub struct Move<'a> {
    pub writes: bool,
    pub words: &'a [String],
    /// If present, `words` are lanes of this type instead.
    pub ty: Option<&'a str>,
    /// Such as `@%p1 `, or empty.
    pub guard: &'a str,
    /// For a store to shared memory, the operation that combines the word with what is there, such as `add.u32`.
    pub reduction: Option<&'a str>,
}

impl Move<'_> {
    /// `space` is such as `.shared`, or empty for a generic address.
    pub fn put(self, code: &mut Code, space: &str, address: &str, offset: i64, bytes: u32) {
        let (guard, list) = (self.guard, self.words.join(", "));
        let ty = self.ty.map_or_else(|| format!("u{}", 8 * bytes.min(WORD)), String::from);
        let (shape, data) = match self.words.len() {
            1 => (ty, list),
            count => (format!("v{count}.{ty}"), format!("{{{list}}}")),
        };
        match self.reduction {
            Some(operation) => put!(code, "{guard}red{space}.{operation} [{address}+{offset}], {data}"),
            None if self.writes => put!(code, "{guard}st{space}.{shape} [{address}+{offset}], {data}"),
            None => put!(code, "{guard}ld{space}.{shape} {data}, [{address}+{offset}]"),
        }
    }
}

/// The register that holds a word of the frame.
fn word_register(word: i64) -> String {
    format!("%scratch_w{word}")
}

/// `keeps` says which words of the frame are in registers. A read of any other leaves its result as it is.
pub fn in_registers(code: &mut Code, place: Place, access: Move, keeps: Option<&dyn Fn(i64) -> bool>) {
    let (starts, guard, count) = (place.words(), access.guard, access.words.len() as i64);
    let is_kept = |word: i64| keeps.is_none_or(|keeps| keeps(word));
    if !starts.iter().any(|&start| (start..start + count).any(is_kept)) {
        return;
    }
    let (word, is_narrow) = (i64::from(WORD), place.bytes < WORD);
    let shift = if is_narrow { place.shift(code) } else { String::new() };
    let mut distance = place.distance_from(code, starts[0] * word);
    if !access.writes && keeps.is_none() {
        let mut tests = BTreeMap::new();
        for (next, result) in (0..).zip(access.words) {
            let chosen = choose(code, &starts, (starts[0], next), &distance, &mut tests);
            if is_narrow {
                put!(code, "{guard}shr.u32 {result}, {chosen}, {shift}")
            } else {
                put!(code, "{guard}mov.b32 {result}, {chosen}")
            }
        }
        return;
    }
    let mut narrow = None;
    if is_narrow {
        distance = compute!(code, "and.b32", "{distance}, {}", -word);
        let mask = compute!(code, "shl.b32", "{}, {shift}", (1 << (8 * place.bytes)) - 1);
        let moved =
            if access.writes { compute!(code, "shl.b32", "{}, {shift}", access.words[0]) } else { mask.clone() };
        narrow = Some((compute!(code, "not.b32", "{mask}"), compute!(code, "and.b32", "{moved}, {mask}")));
    }
    for &start in starts.iter().filter(|&&start| (start..start + count).any(is_kept)) {
        // The test says by itself whether the access is to these registers, so it needs no other guard.
        let test = place.varying.map(|_| code.test("eq.u32", &distance, (start - starts[0]) * word));
        for (number, data) in (start..).zip(access.words).filter(|&(number, _)| is_kept(number)) {
            let held = word_register(number);
            let (target, new) = match (access.writes, &narrow) {
                (true, Some((others, own))) => {
                    let rest = compute!(code, "and.b32", "{held}, {others}");
                    (&held, compute!(code, "or.b32", "{rest}, {own}"))
                }
                (true, None) => (&held, data.clone()),
                (false, Some(_)) => (data, compute!(code, "shr.u32", "{held}, {shift}")),
                (false, None) => (data, held.clone()),
            };
            match &test {
                Some(test) => put!(code, "selp.b32 {target}, {new}, {target}, {test}"),
                None => put!(code, "mov.b32 {target}, {new}"),
            }
        }
    }
}

/// A tree of selects, by the bits of `distance` from word `first`, for the word that lies `next` after one of `starts`.
fn choose(
    code: &mut Code,
    starts: &[i64],
    (first, next): (i64, i64),
    distance: &str,
    tests: &mut BTreeMap<u32, String>,
) -> String {
    let [lowest, .., highest] = *starts else { return word_register(starts[0] + next) };
    let bit = ((lowest - first) ^ (highest - first)).ilog2();
    let (clear, set) = starts.split_at(starts.partition_point(|start| (start - first) >> bit & 1 == 0));
    let [clear, set] = [clear, set].map(|half| choose(code, half, (first, next), distance, tests));
    let test = tests.entry(bit).or_insert_with(|| {
        let masked = compute!(code, "and.b32", "{distance}, {}", WORD << bit);
        code.test("ne.u32", &masked, 0)
    });
    compute!(code, "selp.b32", "{set}, {clear}, {test}")
}

/// The table `name` stands for the bytes from `origin` on.
pub fn in_table(code: &mut Code, place: Place, access: Move, (name, table): (&str, &Table), origin: i64) {
    let first = origin / i64::from(WORD);
    let is_written = |word: i64| table.is_written[(word - first) as usize];
    if !access.writes && place.varying.is_none() {
        for (result, at) in access.words.iter().zip((place.constant - origin..).step_by(WORD as usize)) {
            put!(code, "mov.b32 {result}, {}", table.number(at as usize, place.bytes.min(WORD) as usize));
        }
    } else if !access.writes {
        // The table starts as far past a multiple of 16 as the object does, so that accesses keep their alignment.
        let (distance, start, address) =
            (place.distance_from(code, origin & !15), code.register("d"), code.register("d"));
        put!(code, "mov.u64 {start}, {name}");
        put!(code, "mad.wide.u32 {address}, {distance}, 1, {start}");
        access.put(code, ".global.nc", &address, 0, place.bytes);
    }
    in_registers(code, place, access, Some(&is_written));
}

/// The rows hold the bytes from `origin` on. `column` is the address of the thread's first granule, and `shifted` is
/// that less `threads` times the address of `origin`, so that a scaled pointer can be added to it as it is.
pub fn in_rows(code: &mut Code, place: Place, access: Move, rows: Rows, origin: i64, [column, shifted]: [&str; 2]) {
    let (granule, threads) = (i64::from(rows.granule), i64::from(rows.threads));
    let unit = place.bytes.min(rows.granule).min(1 << (origin | 16).trailing_zeros());
    let is_regular = place.offsets.known_bits() >= rows.granule.ilog2();
    // The offset in the frame that `scaled` stands for, but for the varying part.
    let (scaled, base) = match place.varying.filter(|_| is_regular) {
        Some(Varying::Pointer(pointer, _)) => (compute!(code, "mad.lo.s32", "{pointer}, {threads}, {shifted}"), 0),
        Some(Varying::Index(index, scale)) => {
            (compute!(code, "mad.lo.s32", "{index}, {}, {column}", scale.wrapping_mul(threads as i32)), origin)
        }
        None => (column.to_owned(), origin),
    };
    for skip in (0..place.bytes).step_by(unit as usize) {
        let part = place.part(skip, unit);
        let (address, offset) = if is_regular {
            let within = (part.offsets.low as i64 - origin).rem_euclid(granule);
            let row = part.constant - within - base;
            (scaled.clone(), i64::from((row * threads + within) as i32))
        } else {
            let distance = part.distance_from(code, origin);
            let row = compute!(code, "and.b32", "{distance}, {}", -granule);
            let near = compute!(code, "add.s32", "{distance}, {column}");
            (compute!(code, "mad.lo.s32", "{row}, {}, {near}", threads - 1), 0)
        };
        let own = (skip / WORD) as usize..(skip + unit).div_ceil(WORD) as usize;
        let words = if unit == place.bytes { access.words } else { &access.words[own] };
        let (word, shift, guard) = (&words[0], 8 * (skip % WORD), access.guard);
        if shift == 0 {
            Move { words, ..access }.put(code, ".shared", &address, offset, unit);
        } else {
            let piece = if access.writes {
                compute!(code, "shr.u32", "{word}, {shift}")
            } else {
                compute!(code, "mov.b32", "0")
            };
            Move { words: std::slice::from_ref(&piece), ..access }.put(code, ".shared", &address, offset, unit);
            if !access.writes {
                put!(code, "{guard}mad.lo.u32 {word}, {piece}, {}, {word}", 1_u32 << shift);
            }
        }
    }
}

/// Where a thread's granule lies in each row.
pub fn position_in_row(code: &mut Code, thread: &str, granule: u32, banks: u32) -> String {
    if granule >= WORD {
        return compute!(code, "mul.lo.u32", "{thread}, {granule}");
    }
    // Threads that share a word are a whole number of banks apart, so that no two of a warp meet in one bank.
    let sharers = WORD / granule;
    let (bank, group) =
        (compute!(code, "rem.u32", "{thread}, {banks}"), compute!(code, "div.u32", "{thread}, {banks}"));
    let (sharer, pass) =
        (compute!(code, "rem.u32", "{group}, {sharers}"), compute!(code, "div.u32", "{group}, {sharers}"));
    let word = compute!(code, "mad.lo.u32", "{pass}, {banks}, {bank}");
    let position = compute!(code, "mad.lo.u32", "{word}, {sharers}, {sharer}");
    compute!(code, "mul.lo.u32", "{position}, {granule}")
}
