//! Strided intervals, and arithmetic on them.

/// The numbers `low`, `low + stride` and so on to `high`. A register in this interval equals one of them modulo two to
/// its width, so sums and products need no care for signs or overflow until a [`view`](Self::view) is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
    /// Zero for a single number.
    pub stride: u64,
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// A divisor of `number` that is small enough to be a stride.
fn divisor(number: i128) -> u64 {
    u64::try_from(number.unsigned_abs()).unwrap_or_else(|_| 1 << number.trailing_zeros().min(63))
}

impl Interval {
    pub fn exactly(number: impl Into<i128>) -> Self {
        let number = number.into();
        Self { low: number, high: number, stride: 0 }
    }

    pub fn between(low: i128, high: i128) -> Self {
        Self::strided(low, high, 1)
    }

    fn strided(low: i128, high: i128, stride: u64) -> Self {
        let high = if stride > 1 { high - (high - low) % i128::from(stride) } else { high };
        Self { low, high, stride: if low == high { 0 } else { stride.max(1) } }
    }

    /// All numbers of that width.
    pub fn all(bits: u32, signed: bool) -> Self {
        let low = if signed { -1 << (bits - 1) } else { 0 };
        Self::between(low, low + (1 << bits) - 1)
    }

    pub fn constant(self) -> Option<i128> {
        (self.stride == 0).then_some(self.low)
    }

    /// How many of the lowest bits all the numbers share.
    pub fn known_bits(self) -> u32 {
        self.stride.trailing_zeros()
    }

    /// All numbers of that width whose `known` lowest bits are those of `like`.
    fn ending_like(like: i128, known: u32, bits: u32, signed: bool) -> Self {
        let (all, stride) = (Self::all(bits, signed), 1_u64 << known.min(bits - 1));
        Self::strided(all.low + (like & i128::from(stride - 1)), all.high, stride)
    }

    /// The numbers that a register of that width can be read as.
    pub fn view(self, bits: u32, signed: bool) -> Self {
        let all = Self::all(bits, signed);
        let shift = (self.low - all.low) >> bits << bits;
        if self.high - shift <= all.high {
            return Self { low: self.low - shift, high: self.high - shift, ..self };
        }
        Self::ending_like(self.low, self.known_bits(), bits, signed)
    }

    /// The same registers, by numbers that are as near to zero as they can be.
    pub fn wrapped(self, bits: u32) -> Self {
        if self.high - self.low >= 1 << bits {
            return self.view(bits, true);
        }
        let shift = (self.low + (1 << (bits - 1))) >> bits << bits;
        Self { low: self.low - shift, high: self.high - shift, ..self }
    }

    pub fn join(self, other: Self) -> Self {
        let stride = gcd(gcd(self.stride, other.stride), divisor(self.low - other.low));
        Self::strided(self.low.min(other.low), self.high.max(other.high), stride)
    }

    /// The part from `low` to `high`, if there is one.
    pub fn within(self, low: i128, high: i128) -> Option<Self> {
        let skipped = (low - self.low).max(0).unsigned_abs().next_multiple_of(self.stride.max(1).into());
        let (low, high) = (self.low + skipped.cast_signed(), self.high.min(high));
        (low <= high).then(|| Self::strided(low, high, self.stride))
    }

    /// The same stride, reaching at least from `low` to `high`, or nearly.
    pub fn stretched(self, low: i128, high: i128) -> Self {
        let stride = i128::from(self.stride.max(1));
        Self::strided(self.low - (self.low - low).max(0) / stride * stride, self.high.max(high), self.stride)
    }

    /// The multiples of `alignment`, a power of two, among the numbers. May hold some more.
    pub fn aligned(self, alignment: u32) -> Option<Self> {
        if self.stride.is_multiple_of(alignment.into()) {
            return Some(self);
        }
        Self::strided(self.low & -i128::from(alignment), self.high, alignment.into()).within(self.low, self.high)
    }

    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high, stride: gcd(self.stride, other.stride) }
    }

    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    /// Right modulo two to the 64.
    pub fn times(self, other: Self) -> Self {
        let steps = [(self.low, other.stride), (other.low, self.stride), (self.stride.into(), other.stride)];
        let step = |(number, stride): (i128, u64)| divisor(i128::from(divisor(number)).saturating_mul(stride.into()));
        if [self.low, self.high, other.low, other.high].iter().any(|end| end.unsigned_abs() > 1 << 62) {
            let known = steps.iter().map(|(number, stride)| number.trailing_zeros() + stride.trailing_zeros()).min();
            return Self::ending_like(self.low.wrapping_mul(other.low), known.unwrap_or(0), 64, true);
        }
        let ends = [self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high];
        let (low, high) = ends.into_iter().fold((ends[0], ends[0]), |(low, high), end| (low.min(end), high.max(end)));
        Self::strided(low, high, steps.into_iter().map(step).fold(0, gcd))
    }

    pub fn shifted_right(self, by: u32) -> Self {
        let stride = if by < 64 && self.known_bits() >= by { self.stride >> by } else { 1 };
        Self::strided(self.low >> by, self.high >> by, stride)
    }

    /// `operation` is `and`, `or` or `xor`.
    pub fn bitwise(self, other: Self, operation: &str, bits: u32) -> Self {
        let (a, b) = (self.view(bits, false), other.view(bits, false));
        let apply = |a: i128, b: i128| match operation {
            "and" => a & b,
            "or" => a | b,
            _ => a ^ b,
        };
        if a.stride == 0 && b.stride == 0 {
            return Self::exactly(apply(a.low, b.low));
        }
        let zeros = |it: Self| it.known_bits().min(it.low.trailing_zeros());
        // Compilers write `or` for a sum of numbers that share no bits.
        if operation != "and" && (b.high >> zeros(a) == 0 || a.high >> zeros(b) == 0) {
            return a.plus(b);
        }
        let shared = a.known_bits().min(b.known_bits());
        let (known, high) = match operation {
            "and" => (shared.max(zeros(a)).max(zeros(b)), a.high.min(b.high)),
            _ => (shared, (a.high.max(b.high).unsigned_abs() + 1).next_power_of_two().cast_signed() - 1),
        };
        let ending = Self::ending_like(apply(a.low, b.low), known, bits, false);
        ending.within(0, high).unwrap_or(ending)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An interval around a random number, and that number.
    fn sample(random: &mut fastrand::Rng, bits: u32) -> (Interval, i128) {
        let mut small = |most: u32| i128::from(random.u64(..) >> random.u32(64 - most..64));
        let (stride, low) = (small(bits / 2) << small(2), small(bits) - small(bits));
        let (before, after) = (small(bits / 2) * small(1), small(bits / 2) * small(1));
        (Interval::strided(low, low + (before + after) * stride, stride as u64).wrapped(bits), low + before * stride)
    }

    fn holds(interval: Interval, number: i128, bits: u32) -> bool {
        let interval = interval.wrapped(bits);
        let number = interval.low + (number.wrapping_sub(interval.low) & ((1 << bits) - 1));
        interval.within(number, number).is_some()
    }

    #[test]
    fn every_result_lies_in_its_interval() {
        let random = &mut fastrand::Rng::with_seed(1);
        for round in 0..200_000 {
            let bits = [8, 16, 32, 64][round % 4];
            let ((a, x), (b, y), by) = (sample(random, bits), sample(random, bits), random.u32(0..bits));
            let unsigned = x & ((1 << bits) - 1);
            let signed = (unsigned ^ (1 << (bits - 1))) - (1 << (bits - 1));
            for (name, interval, number) in [
                ("plus", a.plus(b.negated()), x - y),
                ("times", a.times(b), x.wrapping_mul(y)),
                ("join", b.join(a), x),
                ("stretched", a.stretched(b.low, b.high), x),
                ("and", a.bitwise(b, "and", bits), x & y),
                ("or", a.bitwise(b, "or", bits), x | y),
                ("xor", a.bitwise(b, "xor", bits), x ^ y),
                ("shr.u", a.view(bits, false).shifted_right(by), unsigned >> by),
                ("shr.s", a.view(bits, true).shifted_right(by), signed >> by),
            ] {
                assert!(holds(interval, number, bits), "{name}{bits} of {x} in {a:?} and {y} in {b:?}: {interval:?}");
            }
        }
    }
}
