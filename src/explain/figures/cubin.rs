//! Reads what `cuobjdump -elf -res-usage` prints of one cubin.

use super::{Figures, MachineCode};
use std::collections::HashMap;

/// From compute capability 9.0, a linked kernel's shared memory includes what the driver keeps for itself.
const RESERVED_SHARED_BYTES: u64 = 1024;
/// The first toolkit that is known to mark every spill.
const MARKS_SPILLS: u64 = 13;

/// Nothing if the dump is not of a cubin.
pub fn read(dump: &str) -> Option<MachineCode> {
    // CUDA 12 writes `64bit elf: type=1, abi=7, sm=90a, toolkit=122`, and CUDA 13 has `ET_REL` and `13.0` there.
    let header = dump.lines().find(|line| line.contains("bit ELF:") || line.contains("bit elf:"))?;
    let stated = |key| header.split([' ', ',']).find_map(|part| part.strip_prefix(key));
    let is_linked = !matches!(stated("type="), Some("ET_REL" | "1"));
    let toolkit = stated("toolkit=").and_then(|version| version.get(..2)?.parse::<u64>().ok());
    let capability: u64 = stated("sm=")?.trim_end_matches(char::is_alphabetic).parse().ok()?;
    let reserved = if is_linked && capability >= 90 { RESERVED_SHARED_BYTES } else { 0 };
    let frames: HashMap<_, _> = dump.lines().filter_map(frame).collect();
    let sections = dump.split("\n.nv.info.").skip(1).filter_map(|section| section.split_once('\n'));
    let attributes: HashMap<_, _> = sections.map(|(name, rest)| (name.trim(), rest.split("\n.").next())).collect();

    let mut code = MachineCode { processor: format!("sm_{}", stated("sm=")?), ..MachineCode::default() };
    for (symbol, usage) in dump.split("\n Function ").skip(1).filter_map(|entry| entry.split_once(":\n")) {
        let field = |key| usage.lines().next()?.split_whitespace().find_map(|part| part.strip_prefix(key));
        let number = |key| field(key)?.parse::<u64>().ok();
        let frame = frames.get(symbol).copied().unwrap_or(0);
        // Only a kernel has a bank of parameters.
        if field("CONSTANT[0]:").is_none() {
            if !is_linked && frame > 0 {
                code.unlinked_frames.push((symbol.to_owned(), frame));
            }
            continue;
        }
        let attributes = attributes.get(symbol).copied().flatten().unwrap_or_default();
        let stack = number("STACK:").unwrap_or(0).max(frame) + number("LOCAL:").unwrap_or(0);
        let spills = attributes.matches("SpillRefill").count() as u64;
        let figures = Figures {
            scratch_bytes: Some(stack),
            dynamic_stack: field("STACK:") == Some("UNKNOWN"),
            shared_bytes: number("SHARED:").map(|bytes| bytes.saturating_sub(reserved)),
            registers: number("REG:"),
            spill_instructions: (spills > 0 || stack == 0 || toolkit >= Some(MARKS_SPILLS)).then_some(spills),
            launch_bound: launch_bound(attributes),
            ..Figures::default()
        };
        code.kernels.insert(symbol.to_owned(), figures);
    }
    Some(code)
}

/// From `Value: function: name(0xe) frame size: 0x190`.
fn frame(line: &str) -> Option<(&str, u64)> {
    let (function, bytes) = line.split_once("function: ")?.1.split_once("frame size: ")?;
    Some((function.rsplit_once('(')?.0, hexadecimal(bytes)?))
}

fn launch_bound(attributes: &str) -> Option<u64> {
    let (_, rest) = attributes.split_once("EIATTR_MAX_THREADS").or_else(|| attributes.split_once("EIATTR_REQNTID"))?;
    let mut sizes = rest.split_once("Value:")?.1.lines().next()?.split_whitespace();
    sizes.try_fold(1, |product: u64, size| product.checked_mul(hexadecimal(size)?))
}

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_dump_of_cuda_12_is_read() {
        let dump = "64bit elf: type=2, abi=7, sm=90, toolkit=122, flags = 0x5a055a\n\nResource usage:\n \
                    Function k:\n  REG:14 STACK:400 SHARED:1424 LOCAL:0 CONSTANT[0]:536\n \
                    Function deep:\n  REG:24 STACK:UNKNOWN SHARED:0 LOCAL:0 CONSTANT[0]:536\n";
        let code = super::read(dump).unwrap();
        let (k, deep) = (code.kernels["k"], code.kernels["deep"]);
        assert_eq!((k.scratch_bytes, k.shared_bytes, k.spill_instructions), (Some(400), Some(400), None));
        assert!(deep.has_scratch() && code.processor == "sm_90");
    }
}
