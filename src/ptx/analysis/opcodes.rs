//! What is known of each instruction by its name. Anything that is not listed may do anything to what it names.

use crate::syntax::{Function, Instruction, Operand, Space, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Computes its first operand from the others, or from memory that no thread writes.
    Arithmetic,
    Memory,
    Control,
    /// Computes its first operand together with other threads of the warp.
    Collective,
    Call,
    Unknown,
}

pub fn class(instruction: &Instruction) -> Class {
    match instruction.name {
        "mov" | "add" | "sub" | "mul" | "mad" | "fma" | "setp" | "selp" | "cvt" | "cvta" | "shl" | "shr" | "and"
        | "or" | "xor" | "not" | "cnot" | "neg" | "abs" | "min" | "max" | "div" | "rem" | "set" | "slct" | "addc"
        | "subc" | "madc" | "mul24" | "mad24" | "sad" | "popc" | "clz" | "bfind" | "fns" | "brev" | "bfe" | "bfi"
        | "bmsk" | "szext" | "dp4a" | "dp2a" | "lop3" | "shf" | "prmt" | "testp" | "copysign" | "rcp" | "sqrt"
        | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" | "isspacep" | "tex" | "tld4" | "txq" | "ldu" | "alloca"
        | "stacksave" => Class::Arithmetic,
        "ld" | "st" | "atom" | "red" | "prefetch" | "prefetchu" => Class::Memory,
        "bra" | "brx" | "ret" | "exit" | "trap" => Class::Control,
        "shfl" | "vote" | "match" | "redux" | "activemask" | "mma" | "ldmatrix" => Class::Collective,
        "call" => Class::Call,
        _ => Class::Unknown,
    }
}

/// The operands that it writes, and those that it reads.
pub fn roles<'a, 'b>(instruction: &'b Instruction<'a>) -> (&'b [Operand<'a>], &'b [Operand<'a>]) {
    let operands = &instruction.operands[..];
    match (class(instruction), operands.first().map(|first| &first.term)) {
        (Class::Control, _) | (_, None) => (&[], operands),
        (Class::Unknown, _) => (operands, operands),
        (Class::Call, Some(Term::List(_))) => operands.split_at(1),
        (Class::Call, _) => (&[], operands),
        (Class::Memory, _) if !matches!(instruction.name, "ld" | "atom") => (&[], operands),
        // It writes a part of a register, and keeps the rest.
        (_, Some(Term::Other(_))) => (&operands[..1], operands),
        _ => operands.split_at(1),
    }
}

/// Calls `visit` on each register that the instruction may write.
pub fn each_written(instruction: &Instruction, mut visit: impl FnMut(usize)) {
    for operand in roles(instruction).0.iter().filter(|operand| !matches!(operand.term, Term::Address(..))) {
        operand.each_leaf(&mut |leaf| leaf.register().into_iter().for_each(&mut visit));
    }
}

/// Calls `visit` on each register that the instruction reads, its guard included.
pub fn each_read(instruction: &Instruction, mut visit: impl FnMut(usize)) {
    instruction.guard.into_iter().for_each(|(register, _)| visit(register));
    for operand in roles(instruction).1 {
        operand.each_leaf(&mut |leaf| leaf.register().into_iter().for_each(&mut visit));
    }
}

/// A load or a store.
pub struct Transfer<'a, 'b> {
    pub writes: bool,
    pub base: &'b Operand<'a>,
    pub offset: i64,
    /// One for each lane.
    pub data: &'b [Operand<'a>],
    pub lane_bytes: u32,
    pub space: Option<Space>,
}

impl<'a, 'b> Transfer<'a, 'b> {
    pub fn of(instruction: &'b Instruction<'a>) -> Option<Self> {
        let (writes, address, data) = match (instruction.name, &instruction.operands[..]) {
            ("ld", [data, address, ..]) => (false, address, data),
            ("st", [address, data, ..]) => (true, address, data),
            _ => return None,
        };
        let Term::Address(base, offset) = &address.term else { return None };
        let (lane_bytes, space) = (instruction.ty?.bytes(), instruction.space());
        Some(Self { writes, base, offset: *offset, data: data.elements(), lane_bytes, space })
    }

    pub fn bytes(&self) -> u32 {
        self.lane_bytes.saturating_mul(self.data.len() as u32)
    }
}

/// Whether it is an access that other threads' accesses are ordered with.
pub fn is_volatile(instruction: &Instruction) -> bool {
    instruction.modifiers().any(|it| matches!(it, "volatile" | "relaxed" | "acquire" | "release" | "mmio" | "cv"))
}

/// Whether it is integer arithmetic that wraps around and has no other effect.
pub fn is_plain_integer(instruction: &Instruction) -> bool {
    instruction.ty.is_some_and(|ty| ty.is_integer() && ty.bits <= 64)
        && !instruction.modifiers().any(|it| matches!(it, "sat" | "cc" | "relu" | "pack"))
}

/// The call that an instruction is, or stores an argument for.
pub fn next_call(function: &Function, index: usize) -> Option<usize> {
    /// More stores than any call's arguments take.
    const FARTHEST: usize = 4096;
    (index..function.instructions.len()).take(FARTHEST).find(|&later| function.instructions[later].name == "call")
}
