//! What PTX's arithmetic computes. Values are bits, with no more than their type's.

use anyhow::{Result, bail};
use scratch_ptx::syntax::{Kind, Type};
use std::cmp::Ordering;

/// An instruction without its operands.
pub struct Operation<'a> {
    pub name: &'a str,
    pub modifiers: Vec<&'a str>,
    /// The first and the last type among the modifiers.
    pub result: Type,
    pub ty: Type,
}

/// The number that the low bits stand for.
pub fn number(value: u64, ty: Type) -> i128 {
    let spare = 64 - ty.bits.min(64);
    if ty.kind == Kind::Signed {
        ((value << spare).cast_signed() >> spare).into()
    } else {
        (value << spare >> spare).into()
    }
}

fn float(value: u64, ty: Type) -> f64 {
    if ty.bits == 32 { f32::from_bits(value as u32).into() } else { f64::from_bits(value) }
}

fn float_bits(value: f64, ty: Type) -> u64 {
    if ty.bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

impl Operation<'_> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// `carry` is the flag that `.cc` sets.
    pub fn compute(&self, [a, b, c, d]: [u64; 4], carry: &mut bool) -> Result<u64> {
        match self.name {
            "mov" => Ok(a),
            "selp" => Ok(if c & 1 == 1 { a } else { b }),
            "setp" => self.compare(a, b).map(u64::from),
            "cvt" => self.convert(a),
            name if self.ty.kind == Kind::Float => self.of_floats(name, [a, b, c].map(|it| float(it, self.ty))),
            name => self.of_integers(name, [a, b, c, d], carry).map(|result| result as u64),
        }
    }

    fn compare(&self, a: u64, b: u64) -> Result<bool> {
        let (ty, test) = (self.ty, self.modifiers[0]);
        let order = if ty.kind == Kind::Float {
            float(a, ty).partial_cmp(&float(b, ty))
        } else {
            Some(number(a, ty).cmp(&number(b, ty)))
        };
        let holds: fn(Ordering) -> bool = match &test[..2] {
            _ if self.modifiers.iter().any(|it| matches!(*it, "and" | "or" | "xor")) => bail!("cannot combine tests"),
            "eq" => Ordering::is_eq,
            "ne" => Ordering::is_ne,
            "lt" | "lo" => Ordering::is_lt,
            "le" | "ls" => Ordering::is_le,
            "gt" | "hi" => Ordering::is_gt,
            "ge" | "hs" => Ordering::is_ge,
            _ => return Ok(order.is_none() == (test == "nan")),
        };
        Ok(order.map_or(test.ends_with('u'), holds))
    }

    fn convert(&self, a: u64) -> Result<u64> {
        let (to, from) = (self.result, self.ty);
        if self.has("sat") || [to, from].iter().any(|ty| ty.kind == Kind::Float && ty.bits < 32) {
            bail!("unknown conversion");
        }
        Ok(match (to.kind == Kind::Float, from.kind == Kind::Float) {
            (false, false) => number(number(a, from) as u64, to) as u64,
            (true, false) if to.bits == 32 => (number(a, from) as f32).to_bits().into(),
            (true, false) => (number(a, from) as f64).to_bits(),
            (true, true) if !self.has("rzi") => float_bits(float(a, from), to),
            (true, true) => float_bits(float(a, from).trunc(), to),
            (false, true) => {
                let low = if to.kind == Kind::Signed { -1 << (to.bits - 1) } else { 0 };
                (float(a, from) as i128).clamp(low, low + (1 << to.bits) - 1) as u64
            }
        })
    }

    fn of_floats(&self, name: &str, [a, b, c]: [f64; 3]) -> Result<u64> {
        let result = match name {
            _ if self.ty.bits < 32 => bail!("unknown type"),
            "add" => a + b,
            "sub" => a - b,
            "mul" => a * b,
            "div" => a / b,
            "fma" => a.mul_add(b, c),
            "neg" => -a,
            "abs" => a.abs(),
            "min" => a.min(b),
            "max" => a.max(b),
            "sqrt" => a.sqrt(),
            _ => bail!("unknown instruction"),
        };
        Ok(float_bits(result, self.ty))
    }

    /// Also serves atomics, whose `name` is a modifier.
    pub fn of_integers(&self, name: &str, raw: [u64; 4], carry: &mut bool) -> Result<i128> {
        let (ty, bits) = (self.ty, self.ty.bits);
        let ([a, b, c, _], unsigned) =
            (raw.map(|it| number(it, ty)), |it| number(it, Type { kind: Kind::Unsigned, bits }));
        let field = |position: u64, length: u64| (position as u8 as u32, (length as u8 as u32).min(bits));
        Ok(match name {
            "add" | "addc" | "sub" | "subc" => {
                let other = unsigned(raw[1]) + i128::from(name.ends_with('c') && *carry);
                let sum = unsigned(raw[0]) + if name.starts_with("add") { other } else { -other };
                *carry = if self.has("cc") { sum >> bits != 0 } else { *carry };
                sum
            }
            "mul" | "mad" if !self.has("cc") => {
                let product = a.wrapping_mul(b);
                let addend = if name == "mad" { raw[2].into() } else { 0 };
                (if self.has("hi") { product >> bits } else { product }).wrapping_add(addend)
            }
            "div" => a.checked_div(b).unwrap_or(-1),
            "rem" => a.checked_rem(b).unwrap_or(-1),
            "neg" => -a,
            "abs" => a.abs(),
            "min" => a.min(b),
            "max" => a.max(b),
            "and" => a & b,
            "or" => a | b,
            "xor" => a ^ b,
            "not" => !a,
            "exch" => b,
            "cas" if a == b => c,
            "cas" => a,
            "shl" => a << (raw[1] as u32).min(bits),
            "shr" => a >> (raw[1] as u32).min(bits),
            "popc" => a.count_ones().into(),
            "clz" => (a.leading_zeros() - (128 - bits)).into(),
            "shf" => {
                let by = if self.has("clamp") { c.min(32) } else { c & 31 };
                if self.has("l") { (b << 32 | a) << by >> 32 } else { (b << 32 | a) >> by }
            }
            "bfe" => match field(raw[1], raw[2]) {
                (_, 0) => 0,
                (position, length) => number((a >> position.min(bits)) as u64, Type { bits: length, ..ty }),
            },
            "bfi" => {
                let (position, length) = field(raw[2], raw[3]);
                let mask = ((1 << length) - 1) << position.min(bits);
                b & !mask | a << position.min(bits) & mask
            }
            "prmt" if self.modifiers.len() == 1 => (0..4).fold(0, |word, at| {
                let (choice, both) = (c >> (4 * at), b << 32 | a);
                let byte = both >> (8 * (choice & 7)) & 255;
                word | if choice & 8 == 0 { byte } else { byte / 128 * 255 } << (8 * at)
            }),
            _ => bail!("unknown instruction"),
        })
    }
}
