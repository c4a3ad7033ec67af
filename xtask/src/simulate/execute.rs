//! The instructions that neither branch nor call.

use super::arithmetic::{Binary, Flags, from_float, to_float};
use super::ir::{Access, Instruction, Operation, Step, Value};
use super::memory::{Memory, Request};
use super::thread::Frame;
use super::types::{LANE_BITS, Lane, Type, mask, signed};
use anyhow::{Context, Result, bail};
use std::ops::Range;

impl Frame<'_> {
    /// Computes an instruction's result into `lanes`.
    pub fn execute(&mut self, instruction: &Instruction, memory: &mut Memory, lanes: &mut Vec<Lane>) -> Result<()> {
        let ty = &*instruction.result.ty;
        match &instruction.operation {
            Operation::Binary(binary, flags, left, right) => {
                binary.apply(*flags, left.ty.bits, self.get(left), self.get(right), lanes)?;
            }
            Operation::Compare(predicate, flags, left, right) => {
                for (a, b) in self.get(left).iter().zip(self.get(right)) {
                    lanes.push(predicate.lane(*flags, left.ty.bits, *a, *b)?);
                }
            }
            Operation::Cast(cast, flags, value) => {
                cast.apply(*flags, memory.family, (&value.ty, ty), self.get(value), lanes)?;
            }
            Operation::Negate(value) => {
                lanes.extend(self.get(value).iter().map(|lane| Some((*lane)? ^ 1 << (value.ty.bits - 1))));
            }
            Operation::Freeze(value) => {
                let frozen = self.get(value).iter().zip(value.ty.fields());
                lanes
                    .extend(frozen.map(|(lane, field)| lane.or_else(|| Some(memory.junk.u128(..) & mask(field.bits)))));
            }
            Operation::Copy(value) => lanes.extend_from_slice(self.get(value)),
            Operation::Select(condition, yes, no) => lanes.extend((0..yes.ty.lanes).map(|lane| {
                let chosen = if self.broadcast(condition, lane)? == 1 { yes } else { no };
                self.registers[chosen.first + lane]
            })),
            Operation::InsertValue { aggregate, member, lane } => {
                lanes.extend_from_slice(self.get(aggregate));
                lanes[*lane..*lane + member.ty.lanes].copy_from_slice(self.get(member));
            }
            Operation::ExtractElement { vector, index } => match self.element(vector, index) {
                Some(element) => lanes.extend_from_slice(&self.get(vector)[element]),
                None => lanes.resize(ty.lanes, None),
            },
            Operation::InsertElement { vector, element, index } => match self.element(vector, index) {
                Some(place) => {
                    lanes.extend_from_slice(self.get(vector));
                    lanes[place].copy_from_slice(self.get(element));
                }
                None => lanes.resize(vector.ty.lanes, None),
            },
            Operation::Shuffle(left, right, picks) => lanes.extend(picks.iter().map(|pick| {
                let (pick, count) = ((*pick)?, left.ty.lanes);
                *self.get(if pick < count { left } else { right }).get(pick % count)?
            })),
            Operation::Offset { base, flags, steps } => {
                lanes.extend((0..ty.lanes).map(|lane| self.offset(base, *flags, steps, lane, memory)));
            }
            Operation::Alloca { stride, count, align } => {
                let count = self.known(count, "an alloca's size")?;
                let address = memory.allocate(stride.saturating_mul(count), *align)?;
                memory.set_live(address, !self.function.marked_allocas.contains(&instruction.result.first));
                self.objects.push(address);
                lanes.push(Some(memory.family.narrow(address, ty.space()).into()));
            }
            Operation::Load(access) => self.load(access, ty, memory, lanes)?,
            Operation::Store(access, value) => self.store(access, &value.ty, self.get(value), memory)?,
            Operation::Update(access, name, value) => {
                self.load(access, &value.ty, memory, lanes)?;
                let pairs = lanes.iter().zip(self.get(value));
                let new: Result<Vec<_>> = pairs.map(|(old, new)| update(name, value.ty.bits, *old, *new)).collect();
                self.store(access, &value.ty, &new?, memory)?;
            }
            Operation::CompareExchange { access, expected, new } => {
                self.load(access, &new.ty, memory, lanes)?;
                let equal = lanes[0].context("an exchange compares poison")? as u64 == self.known(expected, "a key")?;
                self.store(access, &new.ty, if equal { self.get(new) } else { lanes }, memory)?;
                lanes.push(Some(equal.into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// A lane of a vector, or a scalar that stands for every lane.
    fn broadcast(&self, value: &Value, lane: usize) -> Lane {
        self.registers[value.first + if value.ty.lanes == 1 { 0 } else { lane }]
    }

    /// The lanes of a vector's element, unless the index is poison or out of range.
    fn element(&self, vector: &Value, index: &Value) -> Option<Range<usize>> {
        let width = vector.ty.bits.div_ceil(LANE_BITS) as usize;
        let index = self.registers[index.first].filter(|index| *index < (vector.ty.lanes / width) as u128)? as usize;
        Some(index * width..(index + 1) * width)
    }

    fn offset(&self, base: &Value, flags: Flags, steps: &[Step], lane: usize, memory: &mut Memory) -> Lane {
        let (start, bits) = (self.broadcast(base, lane)?, base.ty.bits);
        let generic = memory.family.widen(start as u64, base.ty.space());
        let bounds = flags.in_bounds.then(|| memory.find(generic)).flatten();
        let bounds = bounds.map(|(_, object, offset)| -i128::from(offset)..=i128::from(object.size as i64 - offset));
        let mut total = 0i128;
        for step in steps {
            let bytes = match step {
                Step::Bytes(bytes) => i128::from(*bytes),
                Step::Scaled(index, stride) => {
                    signed(self.broadcast(index, lane)?, index.ty.bits.min(bits)) * i128::from(*stride)
                }
            };
            total += bytes;
            let strays = bounds.as_ref().is_some_and(|bounds| !bounds.contains(&total) || !bounds.contains(&0));
            if bytes != 0 && strays || flags.no_unsigned_wrap && bytes < 0 {
                return None;
            }
        }
        Some(start.wrapping_add_signed(total) & mask(bits))
    }

    fn request(&self, access: &Access) -> Result<Request> {
        let Access { pointer, align, volatile, atomic } = access;
        let (space, pointer) = (pointer.ty.space(), self.known(pointer, "an address")?);
        Ok(Request { pointer, space, align: *align, volatile: *volatile, atomic: *atomic })
    }

    fn load(&self, access: &Access, ty: &Type, memory: &mut Memory, lanes: &mut Vec<Lane>) -> Result<()> {
        let mut image = vec![None; ty.size as usize];
        memory.read(self.request(access)?, &mut image)?;
        ty.decode(&image, lanes);
        Ok(())
    }

    /// The padding of an aggregate becomes junk.
    fn store(&self, access: &Access, ty: &Type, lanes: &[Lane], memory: &mut Memory) -> Result<()> {
        let mut image = vec![Some(memory.junk.u8(..)); ty.size as usize];
        ty.encode(lanes, &mut image);
        memory.write(self.request(access)?, &image)
    }
}

/// The value that an `atomicrmw` leaves in memory.
fn update(name: &str, bits: u32, old: Lane, operand: Lane) -> Result<Lane> {
    if let Some(binary) = Binary::named(name) {
        return binary.lane(Flags::default(), bits, old, operand);
    }
    let (Some(old), Some(operand)) = (old, operand) else { return Ok(if name == "xchg" { operand } else { None }) };
    let new = match name {
        "xchg" => operand,
        "nand" => !(old & operand),
        "umax" => old.max(operand),
        "umin" => old.min(operand),
        "max" => signed(old, bits).max(signed(operand, bits)) as u128,
        "min" => signed(old, bits).min(signed(operand, bits)) as u128,
        "uincwrap" if old >= operand => 0,
        "uincwrap" => old + 1,
        "udecwrap" if old == 0 || old > operand => operand,
        "udecwrap" => old - 1,
        "fmax" => from_float(to_float(old, bits)?.max(to_float(operand, bits)?), bits)?,
        "fmin" => from_float(to_float(old, bits)?.min(to_float(operand, bits)?), bits)?,
        _ => bail!("atomicrmw {name} is not simulated"),
    };
    Ok(Some(new & mask(bits)))
}
