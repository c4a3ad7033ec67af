//! Intrinsics, and the few functions that a kernel may call without defining them.

use super::arithmetic::{Binary, Flags, from_float, to_float};
use super::ir::Argument;
use super::memory::{Memory, Request, Segment};
use super::thread::Thread;
use super::types::{Lane, Type, mask, signed};
use anyhow::{Context, Result, bail, ensure};

/// More than any object holds; a longer copy is reported before it is attempted.
const LENGTH_LIMIT: u64 = 1 << 24;

impl Thread<'_> {
    pub fn builtin(
        &mut self,
        name: &str,
        arguments: &[Argument],
        ty: &Type,
        memory: &mut Memory,
        lanes: &mut Vec<Lane>,
    ) -> Result<()> {
        let path: Vec<&str> = name.trim_start_matches("llvm.").split('.').collect();
        let (frame, family) = (&self.frame, memory.family);
        let argument = |index: usize| arguments.get(index).map(|it| &it.value).context("an argument is missing");
        let known = |index| frame.known(argument(index)?, "an argument");
        let address = |index| anyhow::Ok(family.widen(known(index)?, argument(index)?.ty.space()));
        let lies_in =
            |wanted| anyhow::Ok(Segment::locate(address(0)?).is_some_and(|(found, ..)| found == wanted).into());
        let scalar: u64 = match path[..] {
            ["memset" | "memcpy" | "memmove", ..] => return self.transfer(path[0], arguments, memory),
            ["lifetime", edge, ..] | ["amdgcn", "vgpr", "lifetime", edge, ..] => {
                if let Ok(address) = address(0) {
                    memory.set_live(address, edge == "start");
                }
                return Ok(());
            }
            ["assume"] => {
                ensure!(known(0)? == 1, "an assumption is false");
                return Ok(());
            }
            ["launder" | "strip" | "expect" | "annotation", ..]
            | ["ptr", "annotation", ..]
            | ["nvvm", "internal", "addrspace", "wrap", ..]
            | ["amdgcn", "readfirstlane", ..] => {
                lanes.extend(arguments.iter().flat_map(|argument| frame.get(&argument.value)));
                return Ok(());
            }
            ["amdgcn", "s", "barrier"] | ["nvvm", "barrier" | "barrier0", ..] => {
                self.at_barrier = true;
                self.meets_any_barrier = matches!(path[..], ["nvvm", "barrier", "cta", "sync", "all"]);
                return Ok(());
            }
            ["vector", "reduce", operation, ..] => {
                let (vector, bits) = (frame.get(argument(0)?), ty.bits);
                let combine = |left, right: &Lane| match Binary::named(operation) {
                    Some(binary) => binary.lane(Flags::default(), bits, left, *right),
                    None => elementwise(&[operation], bits, &[left, *right]),
                };
                lanes.push(vector[1..].iter().try_fold(vector[0], combine)?);
                return Ok(());
            }
            ["var" | "invariant" | "dbg" | "donothing" | "sideeffect" | "stacksave" | "stackrestore" | "fake", ..]
            | ["experimental", "noalias", ..]
            | ["is", "constant", ..] => 0,
            ["objectsize", ..] => known(1)?.wrapping_sub(1),
            ["amdgcn", "is", "private"] | ["nvvm", "isspacep", "local"] => lies_in(Segment::Private)?,
            ["amdgcn", "is", "shared"] | ["nvvm", "isspacep", "shared"] => lies_in(Segment::Shared)?,
            ["nvvm", "isspacep", "global"] => lies_in(Segment::Global)?,
            ["julia", "gpu", "alloca", size, align] => slot(size.parse()?, align.parse()?, ty, memory)?,
            ["julia", "gpu", "alloca"] | ["scratch", "alloca"] => slot(known(0)?, known(1)?, ty, memory)?,
            ["_Z12get_local_idj" | "_Z13get_global_idj"] => self.position.id[known(0)? as usize % 3].into(),
            ["_Z14get_local_sizej"] => self.position.block[known(0)? as usize % 3].into(),
            _ => match self.launch_query(&path)? {
                Some(answer) => answer,
                None => {
                    let bits = argument(0).with_context(|| format!("{name} is not simulated"))?.ty.bits;
                    for lane in 0..ty.lanes {
                        let of = |it: &Argument| frame.get(&it.value)[lane.min(it.value.ty.lanes - 1)];
                        let operands: Vec<Lane> = arguments.iter().map(of).collect();
                        lanes.push(elementwise(&path, bits, &operands)?.map(|value| value & mask(ty.bits)));
                    }
                    return Ok(());
                }
            },
        };
        lanes.push(Some(u128::from(scalar) & mask(ty.bits)));
        Ok(())
    }

    /// The few pieces of inline assembly that the tests and the fuzzer write. Empty text hands its operands back.
    pub fn assembly(
        &mut self,
        text: &str,
        arguments: &[Argument],
        memory: &mut Memory,
        lanes: &mut Vec<Lane>,
    ) -> Result<()> {
        if text.is_empty() {
            lanes.extend(arguments.iter().flat_map(|argument| self.frame.get(&argument.value)));
        } else if text.starts_with("bar.sync") {
            (self.at_barrier, self.meets_any_barrier) = (true, false);
        } else if let [address] = arguments
            && (text.contains("ld.local.u32") || text.starts_with("flat_load_dword"))
        {
            let pointer = self.frame.known(&address.value, "an address")?;
            let is_private = matches!(Segment::locate(pointer), Some((Segment::Private, ..)));
            ensure!(is_private || !text.contains("ld.local"), "assembly takes an address for private that is not");
            let mut image = [None; 4];
            memory.read(Request { pointer, space: 0, align: 4, volatile: false, atomic: false }, &mut image)?;
            lanes.push(image.iter().rev().try_fold(0, |word, byte| Some(word << 8 | u128::from((*byte)?))));
        } else {
            // These touch nothing that the IR can see.
            let is_inert = ["s_nop", "{ .shared", "call"].iter().any(|start| text.starts_with(start));
            ensure!(is_inert, "this inline assembly is not simulated");
            lanes.push(Some(0));
        }
        Ok(())
    }

    fn launch_query(&self, path: &[&str]) -> Result<Option<u64>> {
        let position = self.position;
        let along = |values: [u32; 3], axis| u64::from(values[usize::from(axis == "y") + 2 * usize::from(axis == "z")]);
        let answer = match *path {
            ["nvvm", "read", "ptx", "sreg", "tid", axis] | ["amdgcn", "workitem", "id", axis] => {
                along(position.id, axis)
            }
            ["nvvm", "read", "ptx", "sreg", "ntid", axis] => along(position.block, axis),
            ["nvvm", "read", "ptx", "sreg", "ctaid", _] | ["amdgcn", "workgroup", "id", _] => 0,
            ["nvvm", "read", "ptx", "sreg", "nctaid", _] => 1,
            ["amdgcn", "dispatch", "ptr"] => position.dispatch_packet,
            ["amdgcn", "implicitarg", "ptr"] => position.implicit_arguments,
            _ => return Ok(None),
        };
        if path[0] == "amdgcn" {
            // The back end does not pass a value to a function that is marked as not needing it.
            let denial = format!("amdgpu-no-{}", path[1..].join("-"));
            // A kernel always gets its thread's x.
            let always_passed = usize::from(path.ends_with(&["workitem", "id", "x"]));
            let mut stack = self.callers.iter().chain([&self.frame]).skip(always_passed);
            let denied = stack.any(|frame| frame.function.attributes.contains_key(&denial));
            ensure!(!denied, "the function or a caller is marked {denial}");
        }
        Ok(Some(answer))
    }

    fn transfer(&self, name: &str, arguments: &[Argument], memory: &mut Memory) -> Result<()> {
        let [target, source, length, volatile] = arguments else { bail!("{name} takes four arguments") };
        let length = self.frame.known(&length.value, "a length")?;
        ensure!(length < LENGTH_LIMIT, "an access is out of bounds: {length} bytes");
        if length == 0 {
            return Ok(());
        }
        let volatile = self.frame.known(&volatile.value, "a flag")? == 1;
        let request = |Argument { value, attributes }: &Argument| {
            let (pointer, align) = (self.frame.known(value, "an address")?, attributes.align.unwrap_or(1));
            anyhow::Ok(Request { pointer, space: value.ty.space(), align, volatile, atomic: false })
        };
        let to = request(target)?;
        let mut image = vec![self.frame.get(&source.value)[0].map(|byte| byte as u8); length as usize];
        if name != "memset" {
            let from = request(source)?;
            let [start, end] = [from, to].map(|side| memory.family.widen(side.pointer, side.space));
            ensure!(name == "memmove" || !(1..length).contains(&start.abs_diff(end)), "the sides of a memcpy overlap");
            memory.read(from, &mut image)?;
        }
        memory.write(to, &image)
    }
}

/// The alloca intrinsic's slot outlives the function that asked for it, which may be a wrapper.
fn slot(size: u64, align: u64, ty: &Type, memory: &mut Memory) -> Result<u64> {
    let address = if size == 0 { 0 } else { memory.allocate(size, align)? };
    Ok(memory.family.narrow(address, ty.space()))
}

/// One lane of an intrinsic that is a pure function of its operands.
fn elementwise(path: &[&str], bits: u32, operands: &[Lane]) -> Result<Lane> {
    let Some(values) = operands.iter().copied().collect::<Option<Vec<u128>>>() else { return Ok(None) };
    let (sign, real) = (|value| signed(value, bits), |value| to_float(value, bits));
    let unused = u128::BITS - bits;
    let byte = |low: u128, high: u128, index: u128| (high << 32 | low) >> (8 * index) & 0xff;
    let sign_fill = |byte: u128| (byte >> 7) * 0xff;
    let bytes = |pick: &dyn Fn(u32) -> u128| (0..4).fold(0, |word, index| word | pick(index) << (8 * index));
    let value = match (path, &values[..]) {
        (["umin", ..], &[a, b]) => a.min(b),
        (["umax", ..], &[a, b]) => a.max(b),
        (["smin", ..], &[a, b]) => sign(a).min(sign(b)) as u128,
        (["smax", ..], &[a, b]) => sign(a).max(sign(b)) as u128,
        (["ucmp", ..], &[a, b]) => return Ok(Some(a.cmp(&b) as i128 as u128)),
        (["scmp", ..], &[a, b]) => return Ok(Some(sign(a).cmp(&sign(b)) as i128 as u128)),
        (["uadd", "sat", ..], &[a, b]) => a.saturating_add(b).min(mask(bits)),
        (["usub", "sat", ..], &[a, b]) => a.saturating_sub(b),
        (["abs", ..], &[a, 1]) if a == 1 << (bits - 1) => return Ok(None),
        (["abs", ..], &[a, _]) => sign(a).unsigned_abs(),
        (["ctlz" | "cttz", ..], &[0, 1]) => return Ok(None),
        (["ctlz", ..], &[a, _]) => (a.leading_zeros() - unused).into(),
        (["cttz", ..], &[a, _]) => a.trailing_zeros().min(bits).into(),
        (["ctpop", ..], &[a]) => a.count_ones().into(),
        (["bswap", ..], &[a]) => a.swap_bytes() >> unused,
        (["bitreverse", ..], &[a]) => a.reverse_bits() >> unused,
        (["ptrmask", ..], &[a, b]) => a & b,
        ([direction @ ("fshl" | "fshr"), ..], &[high, low, amount]) => match (amount % u128::from(bits)) as u32 {
            0 if *direction == "fshl" => high,
            0 => low,
            amount if *direction == "fshl" => high << amount | low >> (bits - amount),
            amount => high << (bits - amount) | low >> amount,
        },
        (["fabs", ..], &[a]) => a & mask(bits - 1),
        (["fmuladd", ..], &[a, b, c]) => from_float(real(from_float(real(a)? * real(b)?, bits)?)? + real(c)?, bits)?,
        (["amdgcn", "alignbyte"], &[high, low, amount]) => (high << 32 | low) >> (8 * (amount & 3)),
        (["nvvm", "prmt"], &[low, high, selectors]) => bytes(&|index| {
            let selector = selectors >> (4 * index);
            let picked = byte(low, high, selector & 7);
            if selector & 8 == 0 { picked } else { sign_fill(picked) }
        }),
        (["amdgcn", "perm"], &[high, low, selectors]) => bytes(&|index| match selectors >> (8 * index) & 0xff {
            selector @ 0..8 => byte(low, high, selector),
            selector @ 8..12 => sign_fill(byte(low, high, 2 * (selector - 8) + 1)),
            12 => 0,
            _ => 0xff,
        }),
        _ => bail!("{} is not simulated", path.join(".")),
    };
    Ok(Some(value & mask(bits)))
}
