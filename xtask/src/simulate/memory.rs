//! Address spaces and the objects in them.
//!
//! A generic address is a segment's window plus an offset. Each object has a slot of the segment to itself, so a
//! stray address lands in no object, and starts at an address with exactly the alignment that it asked for.

use super::ir::Variable;
pub use crate::compile::target::Family;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Segment {
    Private = 1,
    Shared,
    Global,
    Code,
}

const WINDOW_BITS: u32 = 44;
const AMDGPU_SEGMENT_NULL: u64 = u32::MAX as u64;
const PAGE: usize = 64;

impl Segment {
    fn slot_bits(self) -> u32 {
        if self == Self::Global { 28 } else { 18 }
    }

    fn window(self) -> u64 {
        (self as u64) << WINDOW_BITS
    }

    /// The generic address of the object in a slot.
    pub fn address(self, slot: usize, align: u64) -> u64 {
        self.window() + ((slot as u64) << self.slot_bits()) + self.skew(slot, align)
    }

    /// Hardware puts the first shared variable at offset zero, where it compares equal to a careless null.
    fn skew(self, slot: usize, align: u64) -> u64 {
        if self == Self::Shared && slot == 0 { 0 } else { align }
    }

    /// The segment, slot and offset within the slot of a generic address.
    pub fn locate(address: u64) -> Option<(Self, usize, u64)> {
        let index = (address >> WINDOW_BITS).checked_sub(1)?;
        let segment = *[Self::Private, Self::Shared, Self::Global, Self::Code].get(index as usize)?;
        let offset = address - segment.window();
        Some((segment, (offset >> segment.slot_bits()) as usize, offset & ((1 << segment.slot_bits()) - 1)))
    }
}

impl Family {
    /// The segment that an address space's pointers are offsets into; other spaces hold generic addresses.
    pub(super) fn segment(self, space: u32) -> Option<Segment> {
        match (self, space) {
            (Self::Amdgpu, 5 | 13) | (Self::Nvptx, 5) => Some(Segment::Private),
            (Self::Amdgpu | Self::Nvptx, 3) => Some(Segment::Shared),
            _ => None,
        }
    }

    pub(super) fn widen(self, pointer: u64, space: u32) -> u64 {
        match self.segment(space) {
            Some(_) if self == Self::Amdgpu && pointer == AMDGPU_SEGMENT_NULL => 0,
            Some(segment) => pointer.wrapping_add(segment.window()),
            None => pointer,
        }
    }

    pub(super) fn narrow(self, address: u64, space: u32) -> u64 {
        match self.segment(space) {
            Some(_) if self == Self::Amdgpu && address == 0 => AMDGPU_SEGMENT_NULL,
            Some(_) if self == Self::Amdgpu => address & u64::from(u32::MAX),
            Some(segment) => address.wrapping_sub(segment.window()),
            None => address,
        }
    }

    /// Whether a pointer of this address space can reach the segment.
    pub(super) fn reaches(self, space: u32, segment: Segment) -> bool {
        match (self, space) {
            (Self::Host, _) | (Self::Spirv, 4) | (Self::Amdgpu | Self::Nvptx, 0) | (Self::Nvptx, 101) => true,
            (Self::Spirv, 0) | (_, 5 | 13) => segment == Segment::Private,
            (_, 3) => segment == Segment::Shared,
            _ => segment == Segment::Global,
        }
    }
}

/// One page of an endless, reproducible run of random bytes.
pub fn noise(seed: u64, page: usize) -> [u8; PAGE] {
    let mut bytes = [0; PAGE];
    fastrand::Rng::with_seed(seed ^ (page as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)).fill(&mut bytes);
    bytes
}

#[derive(Clone, Copy)]
struct Cell {
    byte: Option<u8>,
    /// The thread that wrote this byte of shared memory, and after how many barriers.
    writer: Option<(u16, u16)>,
}

pub struct Object {
    pub name: String,
    pub size: u64,
    pub align: u64,
    live: bool,
    pub writable: bool,
    seed: u64,
    /// Filled on first use, so a large buffer costs only what is touched.
    pages: BTreeMap<usize, Box<[Cell; PAGE]>>,
}

impl Object {
    pub fn new(name: String, size: u64, align: u64, seed: u64) -> Self {
        Self { name, size, align, live: true, writable: true, seed, pages: BTreeMap::new() }
    }

    pub fn initialise(&mut self, image: &[Option<u8>]) {
        self.visit(0, image.len(), |index, cell| cell.byte = image[index]);
    }

    fn visit(&mut self, start: usize, length: usize, mut visitor: impl FnMut(usize, &mut Cell)) {
        let mut done = 0;
        while done < length {
            let (number, first) = ((start + done) / PAGE, (start + done) % PAGE);
            let fresh = || Box::new(noise(self.seed, number).map(|byte| Cell { byte: Some(byte), writer: None }));
            let page = self.pages.entry(number).or_insert_with(fresh);
            for cell in &mut page[first..PAGE.min(first + length - done)] {
                visitor(done, cell);
                done += 1;
            }
        }
    }

    /// The bytes that differ from the noise that the object started as.
    pub fn changes(&self) -> impl Iterator<Item = (usize, Option<u8>)> {
        self.pages.iter().flat_map(|(number, page)| {
            let cells = page.iter().zip(noise(self.seed, *number)).enumerate();
            cells
                .filter(|(_, (cell, old))| cell.byte != Some(*old))
                .map(move |(at, (cell, _))| (number * PAGE + at, cell.byte))
        })
    }
}

/// One access to memory.
#[derive(Clone, Copy)]
pub struct Request {
    pub pointer: u64,
    pub space: u32,
    pub align: u64,
    pub volatile: bool,
    pub atomic: bool,
}

/// The memory of one block.
pub struct Memory<'a> {
    pub family: Family,
    pub junk: fastrand::Rng,
    /// The thread that is running, as an index among those simulated.
    pub thread: usize,
    pub barriers: u16,
    pub shared_accesses: u64,
    pub volatile_bytes: u64,
    variables: &'a [Variable],
    /// The module's variables, made on first use, then the launch's buffers.
    statics: Vec<Option<Object>>,
    stacks: Vec<Vec<Object>>,
}

/// Private slots start here, so that no private offset is also a valid shared one.
const FIRST_PRIVATE_SLOT: usize = 1 << 12;
const PRIVATE_SLOTS: usize = 1 << 13;

impl<'a> Memory<'a> {
    pub fn new(family: Family, variables: &'a [Variable], threads: usize, junk: u64) -> Self {
        Self {
            family,
            junk: fastrand::Rng::with_seed(junk),
            thread: 0,
            barriers: 0,
            shared_accesses: 0,
            volatile_bytes: 0,
            variables,
            statics: variables.iter().map(|_| None).collect(),
            stacks: (0..threads).map(|_| Vec::new()).collect(),
        }
    }

    pub fn add_buffer(&mut self, object: Object) -> u64 {
        let address = Segment::Global.address(self.statics.len(), object.align);
        self.statics.push(Some(object));
        address
    }

    pub fn allocate(&mut self, size: u64, align: u64) -> Result<u64> {
        let stack = &mut self.stacks[self.thread];
        ensure!(stack.len() < PRIVATE_SLOTS, "too many private objects");
        ensure!(size + align < 1 << Segment::Private.slot_bits(), "a private object of {size} bytes is too large");
        stack.push(Object::new("a private object".into(), size, align, self.junk.u64(..)));
        Ok(Segment::Private.address(FIRST_PRIVATE_SLOT + stack.len() - 1, align))
    }

    /// Makes the copy that a `byval` parameter points to, somewhere that its address space reaches.
    pub fn copy_for_callee(&mut self, image: &[Option<u8>], align: u64, space: u32) -> Result<u64> {
        let address = if self.family.reaches(space, Segment::Private) {
            self.allocate(image.len() as u64, align)?
        } else {
            self.add_buffer(Object::new("a byval copy".into(), image.len() as u64, align, 0))
        };
        self.find(address).context("the copy is lost")?.1.initialise(image);
        Ok(address)
    }

    /// Starts or ends an object's lifetime; either way its contents are gone.
    pub fn set_live(&mut self, address: u64, live: bool) {
        let seed = self.junk.u64(..);
        if let Some((_, object, _)) = self.find(address) {
            object.live = live;
            object.seed = seed;
            object.pages.clear();
        }
    }

    /// The object whose slot holds a generic address, and the address's offset from its start.
    pub fn find(&mut self, address: u64) -> Option<(Segment, &mut Object, i64)> {
        let (segment, slot, offset) = Segment::locate(address)?;
        let object = match (segment, self.variables.get(slot)) {
            (Segment::Private, _) => self.stacks[self.thread].get_mut(slot.checked_sub(FIRST_PRIVATE_SLOT)?)?,
            (_, Some(variable)) if variable.segment == segment => self.statics[slot].get_or_insert_with(|| {
                let mut object = Object::new(variable.name.clone(), variable.size, variable.align, self.junk.u64(..));
                object.initialise(&variable.image);
                object.writable = !variable.constant;
                object
            }),
            (Segment::Global, None) => self.statics.get_mut(slot)?.as_mut()?,
            _ => return None,
        };
        let offset = offset as i64 - segment.skew(slot, object.align) as i64;
        Some((segment, object, offset))
    }

    pub fn read(&mut self, request: Request, image: &mut [Option<u8>]) -> Result<()> {
        self.access(request, image.len(), false, |index, byte| image[index] = *byte)
    }

    pub fn write(&mut self, request: Request, image: &[Option<u8>]) -> Result<()> {
        self.access(request, image.len(), true, |index, byte| *byte = image[index])
    }

    fn access(
        &mut self,
        request: Request,
        length: usize,
        writes: bool,
        mut transfer: impl FnMut(usize, &mut Option<u8>),
    ) -> Result<()> {
        if length == 0 {
            return Ok(());
        }
        let Request { pointer, space, align, volatile, atomic } = request;
        let (family, me) = (self.family, (self.thread as u16, self.barriers));
        let address = family.widen(pointer, space);
        let found = self.find(address).filter(|(segment, ..)| family.reaches(space, *segment));
        let (segment, object, offset) =
            found.with_context(|| format!("address {pointer:#x} in address space {space} is out of bounds"))?;
        let (name, size) = (&object.name, object.size);
        if offset < 0 || offset as u64 + length as u64 > size {
            bail!("an access is out of bounds: {length} bytes at offset {offset} of {name}, which has {size}");
        }
        ensure!(
            address % align == 0,
            "an access is misaligned: offset {offset} of {name}, aligned to {}",
            object.align
        );
        ensure!(object.writable || !writes, "a write to constant memory: {name}");
        ensure!(object.live || !writes, "a write outside the lifetime of {name}");
        if !object.live {
            (0..length).for_each(|index| transfer(index, &mut None));
            return Ok(());
        }
        let (watched, mut raced) = (segment == Segment::Shared && !atomic, false);
        object.visit(offset as usize, length, |index, cell| {
            if watched {
                raced |= cell.writer.is_some_and(|writer| writer.0 != me.0 && writer.1 == me.1);
                cell.writer = if writes { Some(me) } else { cell.writer };
            }
            transfer(index, &mut cell.byte);
        });
        ensure!(!raced, "two threads overlap in shared memory: offset {offset} of {}", object.name);
        self.shared_accesses += u64::from(segment == Segment::Shared);
        self.volatile_bytes += if volatile { length as u64 } else { 0 };
        Ok(())
    }
}
