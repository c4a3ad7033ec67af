//! Compares narrow elements in whole registers, once they come from shared memory.
//!
//! PTX has 16-bit registers and the hardware has not, so ptxas extends such a value again before each comparison. But a
//! load from shared memory extends for free. So the elements, and all that they are compared with, also get a 32-bit
//! register with their sign extended, which keeps both the signed and the unsigned order. Comparisons use those. The
//! narrow registers keep their values for all other instructions, and ptxas drops the copies that nothing reads.
//!
//! ```text
//! ld.shared.u16 %rs1, [%r1];          ld.shared.s16 x1, [%r1];     cvt.u16.u32 %rs1, x1;
//! add.s16 %rs2, %rs9, 1;              add.s16 %rs2, %rs9, 1;       cvt.s32.s16 x2, %rs2;
//! max.u16 %rs3, %rs1, %rs2;           max.u32 x3, x1, x2;          cvt.u16.u32 %rs3, x3;
//! setp.lt.u16 %p1, %rs3, 0x8000;      setp.lt.u32 %p1, x3, -32768;
//! ```

use super::code::Edits;
use crate::analysis::opcodes::{Transfer, each_written, is_plain_integer, is_volatile};
use crate::syntax::{BARE_HEADER, Function, Instruction, Module, Operand, Space, Term, span};

const WIDE: &str = "%scratch_x";

/// The new text of a kernel, if it changes.
pub fn widen(text: &str) -> Option<String> {
    let text = &format!("{BARE_HEADER}{text}");
    let module = Module::parse(text).ok()?;
    let (kernel, mut edits) = (module.functions.first()?, Edits::new(&text[BARE_HEADER.len()..]));
    let is_wide = Some(wide_registers(kernel)).filter(|is_wide| is_wide.contains(&true))?;
    let has_wide = |operand: &Operand| operand.register().is_some_and(|register| is_wide[register]);
    for instruction in &kernel.instructions {
        let guard = &instruction.text[..span(instruction.text, instruction.opcode).start];
        let mut results = Vec::new();
        each_written(instruction, |register| results.extend(is_wide[register].then_some(register)));
        let operands = narrow_operands(kernel, instruction).filter(|operands| {
            let mut registers = operands.iter().filter(|it| it.register().is_some()).peekable();
            registers.peek().is_some() && registers.all(has_wide)
        });
        let load = narrow_load(kernel, instruction).filter(|_| !results.is_empty());
        if let Some(operands) = operands {
            edits.replace(instruction.opcode, instruction.opcode.replace("16", "32"));
            operands.iter().for_each(|operand| edits.replace(operand.text, wide(operand)));
        } else if let Some(load) = &load {
            // Lane by lane, since taking a word apart costs more than another load.
            let ty = if load.lane_bytes == 2 { "s16" } else { instruction.modifiers().next_back().unwrap_or_default() };
            let lane = |(offset, lane)| format!("{guard}ld.shared.{ty} {}, [{}+{offset}];", wide(lane), load.base.text);
            let lanes = (load.offset..).step_by(load.lane_bytes as usize).zip(load.data);
            edits.replace(instruction.text, lanes.map(lane).collect::<String>());
            results = load.data.iter().filter_map(Operand::register).collect();
        }
        for register in results {
            let name = kernel.registers[register].name;
            let copy = if operands.is_some() || load.is_some() {
                format!("\n\t{guard}cvt.u16.u32 {name}, {WIDE}{register};")
            } else {
                format!("\n\tcvt.s32.s16 {WIDE}{register}, {name};")
            };
            edits.insert_after(instruction.text, copy);
        }
    }
    edits.insert_foremost(kernel.code, format!("\n\t.reg .b32 {WIDE}<{}>;", is_wide.len()));
    Some(edits.apply())
}

fn wide(operand: &Operand) -> String {
    match operand.term {
        Term::Register(register) => format!("{WIDE}{register}"),
        Term::Integer(number) => (number as i16).to_string(),
        _ => unreachable!("only registers and numbers are widened"),
    }
}

/// The registers that copies, choices and comparisons join to both a loaded element and a comparison of order.
fn wide_registers(kernel: &Function) -> Vec<bool> {
    let mut webs = petgraph::unionfind::UnionFind::new(kernel.registers.len());
    let (mut loaded, mut ordered) = (Vec::new(), Vec::new());
    for instruction in &kernel.instructions {
        let operands = narrow_operands(kernel, instruction).unwrap_or_default();
        let registers = Vec::from_iter(operands.iter().filter_map(Operand::register));
        registers.windows(2).for_each(|pair| _ = webs.union(pair[0], pair[1]));
        let is_ordering = instruction.name == "setp" && !instruction.has("eq") && !instruction.has("ne");
        ordered.extend(registers.first().filter(|_| is_ordering || matches!(instruction.name, "min" | "max")));
        loaded.extend(narrow_load(kernel, instruction).iter().flat_map(|load| load.data).filter_map(Operand::register));
    }
    let [loaded, ordered] =
        [loaded, ordered].map(|registers| rustc_hash::FxHashSet::from_iter(registers.iter().map(|&it| webs.find(it))));
    webs.into_labeling().iter().map(|web| loaded.contains(web) && ordered.contains(web)).collect()
}

/// The 16-bit operands, if the instruction does the same on them with their signs extended.
fn narrow_operands<'a, 'b>(kernel: &Function, instruction: &'b Instruction<'a>) -> Option<&'b [Operand<'a>]> {
    let places = match instruction.name {
        "mov" | "not" => 0..2,
        "min" | "max" | "and" | "or" | "xor" | "selp" => 0..3,
        "setp" => 1..3,
        _ => return None,
    };
    let operands = instruction.operands.get(places)?;
    let fits = |it: &Operand| is_narrow(kernel, it) || matches!(it.term, Term::Integer(_));
    (is_plain_integer(instruction) && instruction.ty?.bits == 16 && operands.iter().all(fits)).then_some(operands)
}

fn narrow_load<'a, 'b>(kernel: &Function, instruction: &'b Instruction<'a>) -> Option<Transfer<'a, 'b>> {
    let load = Transfer::of(instruction).filter(|it| !it.writes && it.space == Some(Space::Shared))?;
    let is_plain = is_plain_integer(instruction) && !is_volatile(instruction) && !instruction.has("shared::cluster");
    (is_plain && load.data.iter().all(|lane| is_narrow(kernel, lane))).then_some(load)
}

fn is_narrow(kernel: &Function, operand: &Operand) -> bool {
    operand.register().and_then(|it| kernel.registers[it].ty).is_some_and(|ty| ty.is_integer() && ty.bits == 16)
}
