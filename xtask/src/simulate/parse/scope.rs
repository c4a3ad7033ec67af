//! Parses what means the same anywhere in a module: types, attributes and constants.

use super::tokens::Tokens;
use crate::simulate::arithmetic::{Binary, Cast, Flags, from_float};
use crate::simulate::ir::Attributes;
use crate::simulate::memory::Family;
use crate::simulate::types::{Kind, Lane, Layout, Type, mask, signed};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::rc::Rc;

pub struct Scope<'a> {
    pub family: Family,
    pub layout: Layout,
    /// The text that defines each named type.
    pub named_types: HashMap<&'a str, Tokens<'a>>,
    /// The generic address of each variable and defined function.
    pub addresses: HashMap<&'a str, u64>,
}

/// What `undef` stands for: arbitrary, and unlikely to be right by accident.
const UNDEF: u128 = 0xa5c3_96e1_5a3c_691e_d2b4_78f0_2d4b_870f;

fn integer_width(token: &str) -> Option<u32> {
    token.strip_prefix('i')?.parse().ok()
}

fn starts_type(token: &str) -> bool {
    matches!(token, "void" | "ptr" | "half" | "bfloat" | "float" | "double" | "<" | "[" | "{" | "")
        || token.starts_with('%')
        || integer_width(token).is_some()
}

fn starts_value(token: &str) -> bool {
    matches!(token, "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer" | "splat" | "getelementptr")
        || !token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '"')
        || token.starts_with("c\"")
        || Cast::named(token).is_some()
        || Binary::named(token).is_some()
}

pub fn flags(tokens: &mut Tokens) -> Flags {
    let mut flags = Flags::default();
    loop {
        match tokens.peek() {
            "nuw" => flags.no_unsigned_wrap = true,
            "nsw" | "nusw" => flags.no_signed_wrap = true,
            "inbounds" => flags.in_bounds = true,
            "exact" | "disjoint" | "nneg" | "samesign" => flags.strict = true,
            "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc" => {}
            _ => return flags,
        }
        tokens.take();
    }
}

/// Parses items separated by commas, up to and including `close`.
pub fn list<'a, T>(
    tokens: &mut Tokens<'a>,
    close: &str,
    mut item: impl FnMut(&mut Tokens<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !tokens.eat(close) {
        if !items.is_empty() {
            tokens.expect(",")?;
        }
        items.push(item(tokens)?);
    }
    Ok(items)
}

impl Scope<'_> {
    pub fn ty(&self, tokens: &mut Tokens) -> Result<Rc<Type>> {
        let token = tokens.take();
        if let Some(bits) = integer_width(token) {
            return Ok(self.layout.integer(bits));
        }
        Ok(match token {
            "void" => Type::void(),
            "ptr" => self.layout.pointer(tokens.address_space()?),
            "half" | "bfloat" => self.layout.float(16),
            "float" => self.layout.float(32),
            "double" => self.layout.float(64),
            "{" => Type::record(list(tokens, "}", |tokens| self.ty(tokens))?, false),
            "<" if tokens.eat("{") => {
                let members = list(tokens, "}", |tokens| self.ty(tokens))?;
                tokens.expect(">")?;
                Type::record(members, true)
            }
            "<" | "[" => {
                let count = tokens.number()?;
                tokens.expect("x")?;
                let element = self.ty(tokens)?;
                tokens.take();
                if token == "<" { self.layout.vector(count, element) } else { Type::array(count, element) }
            }
            _ => {
                self.ty(&mut self.named_types.get(token).with_context(|| format!("unknown type `{token}`"))?.clone())?
            }
        })
    }

    /// Skips linkage, calling convention and return attributes.
    pub fn type_after_keywords(&self, tokens: &mut Tokens) -> Result<Rc<Type>> {
        while !starts_type(tokens.peek()) {
            tokens.skip_word();
        }
        self.ty(tokens)
    }

    pub fn attributes(&self, tokens: &mut Tokens) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        while !starts_value(tokens.peek()) {
            match tokens.peek() {
                "align" => {
                    tokens.take();
                    attributes.align = Some(tokens.number()?);
                }
                word @ ("byval" | "byref") => {
                    tokens.take();
                    tokens.expect("(")?;
                    *if word == "byval" { &mut attributes.byval } else { &mut attributes.byref } =
                        Some(self.ty(tokens)?);
                    tokens.expect(")")?;
                }
                word => {
                    attributes.grid_constant |= word == "\"nvvm.grid_constant\"";
                    tokens.skip_word();
                    if tokens.eat("=") {
                        tokens.take();
                    }
                }
            }
        }
        Ok(attributes)
    }

    fn typed_constant(&self, tokens: &mut Tokens) -> Result<(Rc<Type>, Vec<Lane>)> {
        let (ty, mut lanes) = (self.ty(tokens)?, Vec::new());
        self.constant(tokens, &ty, &mut lanes)?;
        Ok((ty, lanes))
    }

    /// Appends the lanes of a constant of a known type.
    pub fn constant(&self, tokens: &mut Tokens, ty: &Type, lanes: &mut Vec<Lane>) -> Result<()> {
        let end = lanes.len() + ty.lanes;
        match tokens.take() {
            "poison" => lanes.resize(end, None),
            "zeroinitializer" | "null" | "false" => lanes.resize(end, Some(0)),
            "true" => lanes.push(Some(1)),
            "undef" => lanes.extend(ty.fields().iter().map(|field| Some(UNDEF & mask(field.bits)))),
            "splat" => {
                tokens.expect("(")?;
                lanes.extend(self.typed_constant(tokens)?.1.iter().cycle().take(ty.lanes));
                tokens.expect(")")?;
            }
            open @ ("<" | "[" | "{") => {
                let packed = open == "<" && tokens.eat("{");
                let close = if packed || open == "{" {
                    "}"
                } else if open == "<" {
                    ">"
                } else {
                    "]"
                };
                list(tokens, close, |tokens| self.ty(tokens).and_then(|ty| self.constant(tokens, &ty, lanes)))?;
                if packed {
                    tokens.expect(">")?;
                }
            }
            token if token.starts_with("c\"") => string_bytes(&token[2..token.len() - 1], lanes)?,
            token if token.starts_with('@') => {
                let address = self.addresses.get(token).with_context(|| format!("{token} is not defined"))?;
                lanes.push(Some(self.family.narrow(*address, ty.space()).into()));
            }
            token if token.starts_with(char::is_alphabetic) => self.expression(token, tokens, ty, lanes)?,
            token if matches!(ty.kind, Kind::Float) => lanes.push(Some(float_bits(token, ty.bits)?)),
            token => integer_lanes(token, ty, lanes)?,
        }
        ensure!(lanes.len() == end, "a constant does not fit its type");
        Ok(())
    }

    fn expression(&self, opcode: &str, tokens: &mut Tokens, ty: &Type, lanes: &mut Vec<Lane>) -> Result<()> {
        let flags = flags(tokens);
        tokens.expect("(")?;
        if let Some(cast) = Cast::named(opcode) {
            let (from, value) = self.typed_constant(tokens)?;
            tokens.expect("to")?;
            self.ty(tokens)?;
            tokens.expect(")")?;
            return cast.apply(flags, self.family, (&from, ty), &value, lanes);
        }
        if let Some(binary) = Binary::named(opcode) {
            let operands = list(tokens, ")", |tokens| self.typed_constant(tokens))?;
            let [(_, left), (_, right)] = &operands[..] else { bail!("{opcode} takes two operands") };
            return binary.apply(flags, ty.bits, left, right, lanes);
        }
        if opcode == "extractelement" {
            let operands = list(tokens, ")", |tokens| self.typed_constant(tokens))?;
            let [(_, vector), (_, index)] = &operands[..] else { bail!("{opcode} takes two operands") };
            lanes.push(index[0].and_then(|index| *vector.get(usize::try_from(index).ok()?)?));
            return Ok(());
        }
        ensure!(opcode == "getelementptr", "the constant expression {opcode} is not simulated");
        let mut indexed = Type::array(0, self.ty(tokens)?);
        tokens.expect(",")?;
        let operands = list(tokens, ")", |tokens| self.typed_constant(tokens))?;
        let mut address = operands.first().and_then(|(_, base)| base[0]);
        for (index_type, index) in operands.iter().skip(1) {
            let index = signed(index[0].context("a poison index")?, index_type.bits);
            let member = indexed.member(if let Kind::Struct(_) = indexed.kind { index as usize } else { 0 })?.1;
            let offset = match &indexed.kind {
                Kind::Struct(members) => members[index as usize].0.into(),
                _ => index * i128::from(member.stride()),
            };
            address = address.map(|address| address.wrapping_add_signed(offset) & mask(ty.bits));
            indexed = member;
        }
        lanes.push(address);
        Ok(())
    }
}

fn string_bytes(text: &str, lanes: &mut Vec<Lane>) -> Result<()> {
    let mut rest = text.as_bytes();
    while let [first, tail @ ..] = rest {
        let (byte, after) = match (first, tail) {
            (b'\\', [b'\\', after @ ..]) => (b'\\', after),
            (b'\\', [high, low, after @ ..]) => (u8::from_str_radix(str::from_utf8(&[*high, *low])?, 16)?, after),
            _ => (*first, tail),
        };
        lanes.push(Some(byte.into()));
        rest = after;
    }
    Ok(())
}

fn float_bits(token: &str, bits: u32) -> Result<u128> {
    let Some(digits) = token.strip_prefix("0x") else { return from_float(token.parse()?, bits) };
    let written = u64::from_str_radix(digits.trim_start_matches(['H', 'R']), 16)?;
    let double = f64::from_bits(written);
    match bits {
        // A conversion would quieten a signalling NaN.
        32 if double.is_nan() => Ok((written >> 63 << 31 | 0xff << 23 | written >> 29 & 0x7f_ffff).into()),
        32 => from_float(double, bits),
        _ => Ok(written.into()),
    }
}

/// Reads a decimal integer of any width.
fn integer_lanes(token: &str, ty: &Type, lanes: &mut Vec<Lane>) -> Result<()> {
    if let (1, Ok(value)) = (ty.lanes, token.parse::<i128>()) {
        lanes.push(Some(value as u128 & mask(ty.bits)));
        return Ok(());
    }
    let mut bytes = vec![0u8; ty.size as usize];
    let sign = if token.starts_with('-') { -1 } else { 1 };
    for digit in token.trim_start_matches('-').chars() {
        let mut carry = sign * digit.to_digit(10).with_context(|| format!("`{token}` is not a constant"))? as i32;
        for byte in &mut bytes {
            carry += i32::from(*byte) * 10;
            (*byte, carry) = (carry as u8, carry >> 8);
        }
    }
    ty.decode(&bytes.into_iter().map(Some).collect::<Vec<_>>(), lanes);
    Ok(())
}
