//! Operations on single lanes, with the language reference's rules for poison.

use super::memory::Family;
use super::types::{LANE_BITS, Lane, Type, mask, signed};
use anyhow::{Context, Result, bail, ensure};
use std::cmp::Ordering;

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub no_unsigned_wrap: bool,
    pub no_signed_wrap: bool,
    pub in_bounds: bool,
    /// The one further flag that an instruction can have: `exact`, `disjoint`, `nneg` or `samesign`.
    pub strict: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Divide { is_signed: bool, remainder: bool },
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
}

impl Binary {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "add" => Self::Add,
            "sub" => Self::Sub,
            "mul" => Self::Mul,
            "udiv" | "sdiv" | "urem" | "srem" => {
                Self::Divide { is_signed: name.starts_with('s'), remainder: name.ends_with("rem") }
            }
            "shl" => Self::Shl,
            "lshr" => Self::LShr,
            "ashr" => Self::AShr,
            "and" => Self::And,
            "or" => Self::Or,
            "xor" => Self::Xor,
            "fadd" => Self::FAdd,
            "fsub" => Self::FSub,
            "fmul" => Self::FMul,
            "fdiv" => Self::FDiv,
            _ => return None,
        })
    }

    /// Applies the operation to whole values.
    pub fn apply(self, flags: Flags, bits: u32, left: &[Lane], right: &[Lane], result: &mut Vec<Lane>) -> Result<()> {
        if bits > LANE_BITS && !matches!(self, Self::And | Self::Or | Self::Xor) {
            return self.shift_wide(bits, left, right, result);
        }
        for (left, right) in left.iter().zip(right) {
            result.push(self.lane(flags, bits, *left, *right)?);
        }
        Ok(())
    }

    pub fn lane(self, flags: Flags, bits: u32, left: Lane, right: Lane) -> Result<Lane> {
        if let Self::Divide { .. } = self {
            ensure!(right.is_some_and(|divisor| divisor != 0), "a division by zero or poison");
        }
        let (Some(a), Some(b)) = (left, right) else { return Ok(None) };
        let all = mask(bits);
        let wrapping =
            |value: u128, unsigned: fn(u128, u128) -> Option<u128>, exact: fn(i128, i128) -> Option<i128>| {
                let value = value & all;
                let broken = flags.no_unsigned_wrap && unsigned(a, b) != Some(value)
                    || flags.no_signed_wrap && exact(signed(a, bits), signed(b, bits)) != Some(signed(value, bits));
                (!broken).then_some(value)
            };
        let real = |operation: fn(f64, f64) -> f64| from_float(operation(to_float(a, bits)?, to_float(b, bits)?), bits);
        Ok(match self {
            Self::Add => wrapping(a.wrapping_add(b), u128::checked_add, i128::checked_add),
            Self::Sub => wrapping(a.wrapping_sub(b), u128::checked_sub, i128::checked_sub),
            Self::Mul => wrapping(a.wrapping_mul(b), u128::checked_mul, i128::checked_mul),
            Self::Divide { is_signed, remainder } => {
                let (quotient, rest) = if is_signed {
                    let (a, b) = (signed(a, bits), signed(b, bits));
                    let quotient = a.checked_div(b).filter(|value| signed(*value as u128, bits) == *value);
                    (quotient.context("a signed division overflows")? as u128, (a % b) as u128)
                } else {
                    (a / b, a % b)
                };
                if remainder { Some(rest & all) } else { (!flags.strict || rest == 0).then_some(quotient & all) }
            }
            Self::Shl | Self::LShr | Self::AShr if b >= bits.into() => None,
            Self::Shl => Some((a << b) & all).filter(|value| {
                (!flags.no_unsigned_wrap || value >> b == a)
                    && (!flags.no_signed_wrap || signed(*value, bits) >> b == signed(a, bits))
            }),
            Self::LShr | Self::AShr if flags.strict && a & mask(b as u32) != 0 => None,
            Self::LShr => Some(a >> b),
            Self::AShr => Some((signed(a, bits) >> b) as u128 & all),
            Self::And => Some(a & b),
            Self::Or => (!flags.strict || a & b == 0).then_some(a | b),
            Self::Xor => Some(a ^ b),
            Self::FAdd => Some(real(|a, b| a + b)?),
            Self::FSub => Some(real(|a, b| a - b)?),
            Self::FMul => Some(real(|a, b| a * b)?),
            Self::FDiv => Some(real(|a, b| a / b)?),
        })
    }

    fn shift_wide(self, bits: u32, value: &[Lane], amount: &[Lane], result: &mut Vec<Lane>) -> Result<()> {
        ensure!(matches!(self, Self::Shl | Self::LShr), "arithmetic on i{bits} is not simulated");
        let amount = amount[0].filter(|amount| *amount < bits.into() && !value.contains(&None));
        let bit = |position: i64| {
            let inside = (0..i64::from(bits)).contains(&position);
            if inside { value[position as usize / 128].unwrap_or(0) >> (position % 128) & 1 } else { 0 }
        };
        result.extend((0..bits).step_by(LANE_BITS as usize).map(|low| {
            let from = i64::from(low) + if self == Self::Shl { -(amount? as i64) } else { amount? as i64 };
            Some((0..LANE_BITS.min(bits - low)).fold(0, |lane, at| lane | bit(from + i64::from(at)) << at))
        }));
        Ok(())
    }
}

/// Single precision is computed in double, which rounds the four basic operations the same way.
pub fn to_float(value: u128, bits: u32) -> Result<f64> {
    match bits {
        32 => Ok(f32::from_bits(value as u32).into()),
        64 => Ok(f64::from_bits(value as u64)),
        _ => bail!("arithmetic on {bits}-bit floats is not simulated"),
    }
}

pub fn from_float(value: f64, bits: u32) -> Result<u128> {
    match bits {
        32 => Ok((value as f32).to_bits().into()),
        64 => Ok(value.to_bits().into()),
        _ => bail!("arithmetic on {bits}-bit floats is not simulated"),
    }
}

/// The orderings for which a comparison holds.
#[derive(Clone, Copy)]
pub struct Predicate {
    is_float: bool,
    is_signed: bool,
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Predicate {
    pub fn named(name: &str, is_float: bool) -> Result<Self> {
        let (less, equal, greater) = match &name[name.len().saturating_sub(2)..] {
            "eq" => (false, true, false),
            "ne" => (true, false, true),
            "lt" => (true, false, false),
            "le" => (true, true, false),
            "gt" => (false, false, true),
            "ge" => (false, true, true),
            "rd" => (true, true, true),
            "no" => (false, false, false),
            _ => bail!("unknown predicate {name}"),
        };
        Ok(Self { is_float, is_signed: name.starts_with('s'), less, equal, greater, unordered: name.starts_with('u') })
    }

    pub fn lane(self, flags: Flags, bits: u32, left: Lane, right: Lane) -> Result<Lane> {
        ensure!(bits <= LANE_BITS, "comparison of i{bits} is not simulated");
        let (Some(a), Some(b)) = (left, right) else { return Ok(None) };
        let ordering = match (self.is_float, self.is_signed) {
            (true, _) => to_float(a, bits)?.partial_cmp(&to_float(b, bits)?),
            _ if flags.strict && (a ^ b) >> (bits - 1) != 0 => return Ok(None),
            (_, true) => Some(signed(a, bits).cmp(&signed(b, bits))),
            (_, false) => Some(a.cmp(&b)),
        };
        Ok(Some(u128::from(match ordering {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        })))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cast {
    /// Truncation or zero extension, of integers and pointers.
    Resize,
    SignExtend,
    Bits,
    Space,
    FloatResize,
    ToFloat {
        is_signed: bool,
    },
    FromFloat {
        is_signed: bool,
    },
}

impl Cast {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "trunc" | "zext" | "ptrtoint" | "ptrtoaddr" | "inttoptr" => Self::Resize,
            "sext" => Self::SignExtend,
            "bitcast" => Self::Bits,
            "addrspacecast" => Self::Space,
            "fpext" | "fptrunc" => Self::FloatResize,
            "uitofp" | "sitofp" => Self::ToFloat { is_signed: name == "sitofp" },
            "fptoui" | "fptosi" => Self::FromFloat { is_signed: name == "fptosi" },
            _ => return None,
        })
    }

    pub fn apply(
        self,
        flags: Flags,
        family: Family,
        (from, to): (&Type, &Type),
        value: &[Lane],
        result: &mut Vec<Lane>,
    ) -> Result<()> {
        if self == Self::Bits || from.bits.max(to.bits) > LANE_BITS {
            ensure!(matches!(self, Self::Bits | Self::Resize), "this cast of a wide integer is not simulated");
            let mut image = vec![Some(0); from.size.max(to.size) as usize];
            from.encode(value, &mut image);
            to.decode(&image, result);
            return Ok(());
        }
        for lane in value {
            result.push(match lane {
                Some(value) => self.lane(flags, family, from, to, *value)?,
                None => None,
            });
        }
        Ok(())
    }

    fn lane(self, flags: Flags, family: Family, from: &Type, to: &Type, value: u128) -> Result<Lane> {
        let (as_signed, kept) = (signed(value, from.bits), value & mask(to.bits));
        let broken = flags.strict && as_signed < 0
            || flags.no_unsigned_wrap && kept != value
            || flags.no_signed_wrap && signed(kept, to.bits) != as_signed;
        Ok(match self {
            _ if broken => None,
            Self::Resize | Self::Bits => Some(kept),
            Self::SignExtend => Some(as_signed as u128 & mask(to.bits)),
            Self::Space => Some(family.narrow(family.widen(value as u64, from.space()), to.space()).into()),
            Self::FloatResize => Some(from_float(to_float(value, from.bits)?, to.bits)?),
            Self::ToFloat { is_signed } => {
                Some(from_float(if is_signed { as_signed as f64 } else { value as f64 }, to.bits)?)
            }
            Self::FromFloat { is_signed } => {
                let real = to_float(value, from.bits)?;
                let (whole, kept) = (real as i128, real as i128 as u128 & mask(to.bits));
                let fits = if is_signed { signed(kept, to.bits) == whole } else { kept as i128 == whole };
                (fits && real.is_finite()).then_some(kept)
            }
        })
    }
}
