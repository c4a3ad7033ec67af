//! Types, their layout in memory, and their values as flat lists of lanes.

use anyhow::{Result, bail};
use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;

/// The bits of one scalar, or `None` for poison. An integer wider than a lane takes several, lowest first.
pub type Lane = Option<u128>;
pub const LANE_BITS: u32 = u128::BITS;

pub fn mask(bits: u32) -> u128 {
    if bits >= LANE_BITS { u128::MAX } else { (1 << bits) - 1 }
}

pub fn signed(value: u128, bits: u32) -> i128 {
    ((value << (LANE_BITS - bits)) as i128) >> (LANE_BITS - bits)
}

pub enum Kind {
    Void,
    Integer,
    Float,
    Pointer { space: u32 },
    Vector(Rc<Type>),
    Array(Rc<Type>),
    Struct(Vec<(u64, Rc<Type>)>),
}

pub struct Type {
    pub kind: Kind,
    /// The width of a scalar, or of a vector's element.
    pub bits: u32,
    pub lanes: usize,
    /// The bytes that a store writes.
    pub size: u64,
    pub align: u64,
    fields: OnceCell<Vec<Field>>,
}

/// Where a lane lies in the memory image of its value.
#[derive(Clone, Copy)]
pub struct Field {
    pub first_bit: usize,
    pub bits: u32,
}

impl Type {
    fn new(kind: Kind, bits: u32, lanes: usize, size: u64, align: u64) -> Rc<Self> {
        Rc::new(Self { kind, bits, lanes, size, align, fields: OnceCell::new() })
    }

    pub fn void() -> Rc<Self> {
        Self::new(Kind::Void, 0, 0, 0, 1)
    }

    pub fn array(count: usize, element: Rc<Self>) -> Rc<Self> {
        let (lanes, size, align) = (count * element.lanes, count as u64 * element.stride(), element.align);
        Self::new(Kind::Array(element), 0, lanes, size, align)
    }

    pub fn record(members: Vec<Rc<Self>>, packed: bool) -> Rc<Self> {
        let (mut size, mut align, mut lanes, mut placed) = (0u64, 1, 0, Vec::new());
        for member in members {
            let member_align = if packed { 1 } else { member.align };
            let offset = size.next_multiple_of(member_align);
            (size, align, lanes) = (offset + member.stride(), align.max(member_align), lanes + member.lanes);
            placed.push((offset, member));
        }
        Self::new(Kind::Struct(placed), 0, lanes, size.next_multiple_of(align), align)
    }

    pub fn stride(&self) -> u64 {
        self.size.next_multiple_of(self.align)
    }

    /// The address space of a pointer, or of a vector of pointers.
    pub fn space(&self) -> u32 {
        match &self.kind {
            Kind::Pointer { space } => *space,
            Kind::Vector(element) => element.space(),
            _ => 0,
        }
    }

    /// The first lane and the type of an aggregate's member.
    pub fn member(&self, index: usize) -> Result<(usize, Rc<Self>)> {
        match &self.kind {
            Kind::Array(element) | Kind::Vector(element) => Ok((index * element.lanes, element.clone())),
            Kind::Struct(members) if index < members.len() => {
                Ok((members[..index].iter().map(|(_, member)| member.lanes).sum(), members[index].1.clone()))
            }
            _ => bail!("the type has no member {index}"),
        }
    }

    pub fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| {
            let mut fields = Vec::with_capacity(self.lanes);
            self.collect_fields(0, &mut fields);
            fields
        })
    }

    fn collect_fields(&self, first_bit: usize, fields: &mut Vec<Field>) {
        match &self.kind {
            Kind::Vector(element) | Kind::Array(element) => {
                let packed = matches!(self.kind, Kind::Vector(_));
                let step = if packed { element.bits as usize } else { element.stride() as usize * 8 };
                for index in 0..self.lanes / element.lanes.max(1) {
                    element.collect_fields(first_bit + index * step, fields);
                }
            }
            Kind::Struct(members) => {
                for (offset, member) in members {
                    member.collect_fields(first_bit + *offset as usize * 8, fields);
                }
            }
            _ => fields.extend(
                (0..self.bits)
                    .step_by(LANE_BITS as usize)
                    .map(|low| Field { first_bit: first_bit + low as usize, bits: LANE_BITS.min(self.bits - low) }),
            ),
        }
    }

    /// Writes a value over `image`, leaving padding bytes as they are. `None` is a poison byte.
    pub fn encode(&self, lanes: &[Lane], image: &mut [Option<u8>]) {
        for (field, lane) in self.fields().iter().zip(lanes) {
            let mut done = 0;
            while done < field.bits {
                let position = field.first_bit + done as usize;
                let (byte, shift) = (&mut image[position / 8], position as u32 % 8);
                let count = (8 - shift).min(field.bits - done);
                let below = if shift == 0 { Some(0) } else { *byte };
                *byte = match (below, lane) {
                    (Some(below), Some(value)) => Some(below | ((value >> done) as u8) << shift),
                    _ => None,
                };
                done += count;
            }
        }
    }

    pub fn decode(&self, image: &[Option<u8>], lanes: &mut Vec<Lane>) {
        lanes.extend(self.fields().iter().map(|field| {
            let (mut value, mut done) = (0, 0);
            while done < field.bits {
                let position = field.first_bit + done as usize;
                let shift = position as u32 % 8;
                value |= u128::from(image[position / 8]? >> shift) << done;
                done += 8 - shift;
            }
            Some(value & mask(field.bits))
        }));
    }
}

impl Type {
    /// What encloses the members of a vector or an aggregate. Any struct that is aligned to one byte may as well be packed.
    pub fn brackets(&self) -> (&'static str, &'static str) {
        match self.kind {
            Kind::Vector(_) => ("<", ">"),
            Kind::Array(_) => ("[", "]"),
            _ if self.align == 1 => ("<{ ", " }>"),
            _ => ("{ ", " }"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (open, close) = self.brackets();
        match &self.kind {
            Kind::Void => f.write_str("void"),
            Kind::Integer => write!(f, "i{}", self.bits),
            Kind::Float if self.bits == 16 => f.write_str("half"),
            Kind::Float => f.write_str(if self.bits == 32 { "float" } else { "double" }),
            Kind::Pointer { space: 0 } => f.write_str("ptr"),
            Kind::Pointer { space } => write!(f, "ptr addrspace({space})"),
            Kind::Vector(element) | Kind::Array(element) => {
                write!(f, "{open}{} x {element}{close}", self.lanes / element.lanes.max(1))
            }
            Kind::Struct(members) => {
                let members: Vec<_> = members.iter().map(|(_, member)| member.to_string()).collect();
                write!(f, "{open}{}{close}", members.join(", "))
            }
        }
    }
}

/// The parts of a data layout string that decide sizes and alignments.
pub struct Layout {
    pointer_bits: Vec<(u32, u32)>,
    integer_align: Vec<(u32, u64)>,
    vector_align: Vec<(u32, u64)>,
}

impl Layout {
    pub fn parse(text: &str) -> Self {
        let mut layout = Self {
            pointer_bits: Vec::new(),
            integer_align: vec![(8, 1), (16, 2), (32, 4), (64, 4)],
            vector_align: Vec::new(),
        };
        for item in text.split('-') {
            let Some((letter, numbers)) = item.split_at_checked(1) else { continue };
            let mut numbers = numbers.split(':').map(|number| number.parse::<u32>().unwrap_or(0));
            let (Some(key), Some(bits)) = (numbers.next(), numbers.next()) else { continue };
            match letter {
                "p" => layout.pointer_bits.push((key, bits)),
                "v" => layout.vector_align.push((key, u64::from(bits / 8))),
                "i" => {
                    layout.integer_align.retain(|(width, _)| *width != key);
                    layout.integer_align.push((key, u64::from(bits / 8)));
                }
                _ => {}
            }
        }
        layout.integer_align.sort_unstable();
        layout
    }

    pub fn integer(&self, bits: u32) -> Rc<Type> {
        let listed = self.integer_align.iter().find(|(width, _)| *width >= bits).or(self.integer_align.last());
        let align = listed.map_or(1, |(_, align)| *align);
        Type::new(Kind::Integer, bits, bits.div_ceil(LANE_BITS) as usize, bits.div_ceil(8).into(), align)
    }

    pub fn float(&self, bits: u32) -> Rc<Type> {
        Type::new(Kind::Float, bits, 1, (bits / 8).into(), (bits / 8).into())
    }

    pub fn pointer(&self, space: u32) -> Rc<Type> {
        let bits = self.pointer_bits.iter().find(|(listed, _)| *listed == space).map_or(64, |(_, bits)| *bits);
        Type::new(Kind::Pointer { space }, bits, 1, (bits / 8).into(), (bits / 8).into())
    }

    pub fn vector(&self, count: usize, element: Rc<Type>) -> Rc<Type> {
        let (bits, lanes, total) = (element.bits, count * element.lanes, count as u32 * element.bits);
        let size = u64::from(total.div_ceil(8));
        let listed = self.vector_align.iter().find(|(width, _)| *width == total);
        Type::new(Kind::Vector(element), bits, lanes, size, listed.map_or(size.next_power_of_two(), |entry| entry.1))
    }
}
