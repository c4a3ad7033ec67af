//! Reads each kernel's stack size and machine code from a cubin.

use object::{Object, ObjectSection, ObjectSymbol, SymbolIndex};
use std::collections::BTreeMap;

/// `EIFMT_SVAL`: a 16-bit size and then that many bytes. The other formats hold their value in those 16 bits.
const SIZED: u8 = 4;
/// `EIATTR_FRAME_SIZE` and `EIATTR_MIN_STACK_SIZE`, which includes callees. Each holds a symbol's index and a size.
const STACK_SIZES: [u8; 2] = [0x11, 0x12];

#[derive(Default)]
pub struct Function<'a> {
    pub stack_bytes: u32,
    pub code: &'a [u8],
}

/// By symbol. Absent if this is no cubin.
pub fn functions(cubin: &[u8]) -> Option<BTreeMap<&str, Function<'_>>> {
    let file = object::File::parse(cubin).ok()?;
    let mut functions = BTreeMap::new();
    for section in file.sections() {
        if let Some(symbol) = section.name().ok()?.strip_prefix(".text.") {
            functions.insert(symbol, Function { stack_bytes: 0, code: section.data().ok()? });
        }
    }
    let mut attributes = file.section_by_name(".nv.info")?.data().ok()?;
    while let [format, attribute, low, high, ref rest @ ..] = *attributes {
        let size = if format == SIZED { u16::from_le_bytes([low, high]) } else { 0 };
        let (value, rest) = rest.split_at_checked(size.into())?;
        attributes = rest;
        if let (true, &[symbol, bytes]) = (STACK_SIZES.contains(&attribute), value.as_chunks().0) {
            let symbol = file.symbol_by_index(SymbolIndex(u32::from_le_bytes(symbol) as usize)).ok()?;
            // Recursion makes the size of the whole stack -1.
            if let (Some(function), Ok(bytes)) =
                (functions.get_mut(symbol.name().ok()?), i32::from_le_bytes(bytes).try_into())
            {
                function.stack_bytes = function.stack_bytes.max(bytes);
            }
        }
    }
    Some(functions)
}
