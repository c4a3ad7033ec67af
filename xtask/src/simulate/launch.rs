//! Launches one block of a kernel on random arguments, and compares what two launches did.

use super::ir::{Argument, Function, Module};
use super::memory::{Family, Memory, Object, noise};
use super::thread::{Frame, Position, Thread};
use super::types::{Kind, Lane};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;

/// The most threads that a block has on any target.
const LARGEST_BLOCK: u32 = 1024;
const BUFFER_ALIGN: u64 = 256;
/// Where the three 16-bit block sizes lie in AMDGPU's dispatch packet and in its implicit arguments.
const BLOCK_SIZE_OFFSETS: [usize; 2] = [4, 12];

#[derive(Clone, Debug)]
pub struct Launch {
    pub block: [u32; 3],
    /// The linear indices of the threads that run.
    pub threads: Vec<u32>,
    /// Decides the arguments and the contents of the buffers.
    pub seed: u64,
    /// Decides what unwritten memory and frozen poison hold.
    junk: u64,
}

impl Launch {
    /// Each pointer argument is a buffer with this many bytes for every thread.
    pub const BYTES_PER_THREAD: usize = 1024;

    pub fn new(block: [u32; 3], seed: u64) -> Self {
        Self { block, threads: (0..block.iter().product()).collect(), seed, junk: !seed }
    }

    /// Runs only some threads of a large block: the first, the last, and those whose slots a wrong stride or a
    /// forgotten dimension would lay over the first's.
    pub fn sampled(block: [u32; 3], seed: u64) -> Self {
        let (mut launch, [x, y, z]) = (Self::new(block, seed), block);
        let mut random = fastrand::Rng::with_seed(seed);
        let picks = [0, 1, x, x * y, x * y * z - 1, 32 << random.u32(0..5), random.u32(0..x * y * z), y];
        launch.threads.retain(|thread| picks.contains(thread) || x * y * z <= picks.len() as u32);
        launch
    }

    pub fn with_other_junk(&self) -> Self {
        Self { junk: fastrand::Rng::with_seed(self.junk).u64(..), ..self.clone() }
    }

    pub fn size(&self) -> u32 {
        self.block.iter().product()
    }
}

fn argument_seed(seed: u64, index: usize) -> u64 {
    fastrand::Rng::with_seed(seed.wrapping_add((index as u64) << 32)).u64(..)
}

/// The first bytes of an argument's value, or of the buffer that it points to, so that a device can be given the same.
pub fn argument_bytes(seed: u64, index: usize, length: usize) -> Vec<u8> {
    (0..).flat_map(|page| noise(argument_seed(seed, index), page)).take(length).collect()
}

/// What a launch did.
#[derive(Default)]
pub struct Outcome {
    /// The bytes that changed, by argument and offset; `None` is poison.
    pub changes: BTreeMap<(usize, usize), Option<u8>>,
    pub shared_accesses: u64,
    pub volatile_bytes: u64,
}

impl Outcome {
    pub fn check_against(&self, expected: &Self) -> Result<()> {
        let show = |change: Option<&Option<u8>>| match change {
            Some(Some(byte)) => format!("{byte:#04x}"),
            Some(None) => "poison".into(),
            None => "unchanged".into(),
        };
        for place @ (argument, offset) in expected.changes.keys().chain(self.changes.keys()) {
            let (wanted, found) = (expected.changes.get(place), self.changes.get(place));
            if wanted != found && wanted != Some(&None) {
                let kind = if found == Some(&None) { "a result is poison" } else { "the results differ" };
                bail!("{kind}: byte {offset} of argument {argument} is {}, not {}", show(found), show(wanted));
            }
        }
        let (kept, wanted) = (self.volatile_bytes, expected.volatile_bytes);
        ensure!(kept >= wanted, "volatile accesses are lost: {kept} bytes of {wanted} remain");
        Ok(())
    }
}

impl Module {
    pub fn family(&self) -> Family {
        self.family
    }

    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().filter(|function| function.is_kernel).map(|function| function.name.as_str())
    }

    /// The most threads that the kernel's attributes let a block have.
    pub fn launch_bound(&self, kernel: &str) -> Result<u32> {
        let function = self.function(kernel)?;
        let numbers = |key: &str| {
            Some(function.attributes.get(key)?.split(',').filter_map(|number| number.trim().parse::<u32>().ok()))
        };
        let amdgpu = numbers("amdgpu-flat-work-group-size").and_then(Iterator::last);
        let nvptx = numbers("nvvm.reqntid").or_else(|| numbers("nvvm.maxntid")).map(Iterator::product);
        Ok(amdgpu.or(nvptx).unwrap_or(LARGEST_BLOCK))
    }

    pub fn run(&self, kernel: &str, launch: &Launch) -> Result<Outcome> {
        let (function, bound) = (self.function(kernel)?, self.launch_bound(kernel)?);
        ensure!(launch.size() <= bound, "the launch is refused: {:?} exceeds the bound of {bound}", launch.block);
        let mut memory = Memory::new(self.family, &self.variables, launch.threads.len(), launch.junk);
        let buffers: Vec<Option<u64>> = (function.parameters.iter().enumerate())
            .map(|(index, parameter)| Some(memory.add_buffer(buffer(parameter, index, launch)?)))
            .collect();
        let [dispatch_packet, implicit_arguments] =
            BLOCK_SIZE_OFFSETS.map(|offset| memory.add_buffer(block_size_record(launch.block, offset)));
        let mut threads = Vec::new();
        for (number, linear) in launch.threads.iter().enumerate() {
            memory.thread = number;
            let mut frame = Frame::new(function);
            for (index, (parameter, buffer)) in function.parameters.iter().zip(&buffers).enumerate() {
                let lanes = match buffer {
                    Some(address) => vec![Some((*address).into())],
                    None => value(parameter, index, launch.seed, &mut memory)?,
                };
                frame.set(&parameter.value, &lanes)?;
            }
            let (block @ [x, y, _], linear) = (launch.block, *linear);
            let id = [linear % x, linear / x % y, linear / (x * y)];
            threads.push(Thread::new(self, Position { id, block, dispatch_packet, implicit_arguments }, frame));
        }
        interleave(&mut threads, &mut memory)?;
        let (shared_accesses, volatile_bytes) = (memory.shared_accesses, memory.volatile_bytes);
        let mut changes = BTreeMap::new();
        for (index, address) in buffers.into_iter().enumerate() {
            if let Some((_, object, _)) = address.and_then(|address| memory.find(address)) {
                changes.extend(object.changes().map(|(offset, byte)| ((index, offset), byte)));
            }
        }
        Ok(Outcome { changes, shared_accesses, volatile_bytes })
    }

    fn function(&self, name: &str) -> Result<&Function> {
        self.functions
            .iter()
            .find(|function| function.name == name)
            .with_context(|| format!("no kernel is named {name}"))
    }
}

fn interleave(threads: &mut [Thread], memory: &mut Memory) -> Result<()> {
    while threads.iter().any(|thread| !thread.finished) {
        if threads.iter().all(|thread| thread.finished || thread.at_barrier) {
            let waiting = || threads.iter().filter(|thread| thread.at_barrier);
            if let Some(aligned) = waiting().find(|thread| !thread.meets_any_barrier) {
                let place = aligned.frame.place();
                ensure!(
                    waiting().all(|thread| thread.frame.place() == place),
                    "the threads wait at different barriers"
                );
            }
            threads.iter_mut().for_each(|thread| thread.at_barrier = false);
            memory.barriers = memory.barriers.wrapping_add(1);
        }
        for (number, thread) in threads.iter_mut().enumerate() {
            memory.thread = number;
            thread.take_turn(memory)?;
        }
    }
    Ok(())
}

/// The memory behind a pointer parameter that all threads share.
fn buffer(parameter: &Argument, index: usize, launch: &Launch) -> Option<Object> {
    let Argument { value, attributes } = parameter;
    if !matches!(value.ty.kind, Kind::Pointer { .. }) || attributes.byval.is_some() {
        return None;
    }
    let (size, align) = match &attributes.byref {
        Some(ty) => (ty.stride(), attributes.align.unwrap_or(ty.align)),
        None => (u64::from(launch.size()) * Launch::BYTES_PER_THREAD as u64, BUFFER_ALIGN),
    };
    let mut object = Object::new(format!("argument {index}"), size, align, argument_seed(launch.seed, index));
    object.writable = attributes.byref.is_none();
    Some(object)
}

/// A parameter that each thread has its own copy of.
fn value(parameter: &Argument, index: usize, seed: u64, memory: &mut Memory) -> Result<Vec<Lane>> {
    let Argument { value, attributes } = parameter;
    let ty = attributes.byval.as_ref().unwrap_or(&value.ty);
    let image: Vec<_> = argument_bytes(seed, index, ty.stride() as usize).into_iter().map(Some).collect();
    let mut lanes = Vec::new();
    if attributes.byval.is_some() {
        let copy = memory.copy_for_callee(&image, attributes.align.unwrap_or(ty.align), value.ty.space())?;
        memory.find(copy).context("the copy is lost")?.1.writable = !attributes.grid_constant;
        lanes.push(Some(memory.family.narrow(copy, value.ty.space()).into()));
    } else {
        ty.decode(&image, &mut lanes);
    }
    Ok(lanes)
}

/// A constant record that holds the block's size at `offset`; its other bytes are junk.
fn block_size_record(block: [u32; 3], offset: usize) -> Object {
    let mut image = vec![Some(0xa5); offset];
    image.extend(block.iter().flat_map(|size| (*size as u16).to_le_bytes()).map(Some));
    let mut object = Object::new("the launch's description".into(), 256, BUFFER_ALIGN, 0);
    object.initialise(&image);
    object.writable = false;
    object
}
