//! Follows the addresses of a function's local variables to their loads and stores.
//!
//! The variables are laid end to end in one *frame*. LLVM has already put all of a function's objects in one variable,
//! the depot, and takes the address of each as `add.u64 %rd1, %SPL, 64`; those offsets cut the frame into *pieces*.
//!
//! An address is the frame's start, times a small factor, plus an offset. Only operations that keep that form are
//! followed, so the function computes the same offsets, and the same numbers, wherever the frame starts. Any other use
//! blocks the pieces that the address was derived from.

use super::opcodes::{Class, Transfer, class, is_plain_integer, is_volatile, roles};
use super::ssa::{Dependents, Source, Ssa, UNDEFINED, Value};
use crate::syntax::{Function, Instruction, Kind, Operand, Space, Term, Type};
use scratch_planner::facts::Blocker;
use std::ops::Range;

/// More than the 512 KiB that a thread can have. Bounding sizes keeps all sums of them in range.
const LARGEST_VARIABLE: u64 = 1 << 20;

#[derive(Default)]
pub struct Frame {
    /// Where each of the function's variables lies, if it is local.
    pub variables: Vec<Option<Range<i64>>>,
    pub bytes: i64,
    pub alignment: i64,
}

impl Frame {
    pub fn new(function: &Function) -> Self {
        let (mut bytes, mut alignment, mut variables) = (0_u64, 4, Vec::new());
        for variable in &function.variables {
            variables.push((variable.space == Space::Local).then(|| {
                let own = variable.alignment.clamp(4, LARGEST_VARIABLE).next_power_of_two();
                let start = bytes.next_multiple_of(own);
                (bytes, alignment) =
                    (start + variable.bytes.unwrap_or(0).clamp(1, LARGEST_VARIABLE), alignment.max(own));
                start.cast_signed()..bytes.cast_signed()
            }));
        }
        Self { variables, bytes: bytes.cast_signed(), alignment: alignment.cast_signed() }
    }

    /// The local variable that an operand names, and the offset in the frame that it stands for.
    pub fn named(&self, operand: &Operand) -> Option<(usize, i64)> {
        match &operand.term {
            &Term::Variable(variable) => Some((variable, self.variables[variable].as_ref()?.start)),
            Term::Sum(name, more) => self.named(name).map(|(variable, start)| (variable, start.wrapping_add(*more))),
            _ => None,
        }
    }
}

/// The first and the last of some bytes of the frame.
pub type Hull = (i64, i64);

pub fn hull(first: Hull, second: Hull) -> Hull {
    (first.0.min(second.0), first.1.max(second.1))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The bytes of the variables that it is derived from.
    pub variables: Hull,
    /// Bytes of the first and last piece that it is derived from. Absent for the start of a depot.
    pub pieces: Option<Hull>,
    pub is_generic: bool,
    /// How many times it holds the frame's start.
    factor: i8,
    pub may_be_null: bool,
}

impl Pointer {
    pub fn origin(self) -> Hull {
        self.pieces.unwrap_or(self.variables)
    }

    fn moved(self) -> Self {
        Self { pieces: Some(self.origin()), ..self }
    }

    fn with(self, other: Self) -> Self {
        let (variables, pieces) = (hull(self.variables, other.variables), Some(hull(self.origin(), other.origin())));
        Self { variables, pieces, may_be_null: self.may_be_null || other.may_be_null, ..self }
    }

    fn is_like(self, other: Self) -> bool {
        (self.is_generic, self.factor) == (other.is_generic, other.factor)
    }
}

/// What a value is. Each case gives way to the later ones where values meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    Unset,
    Zero,
    Pointer(Pointer),
    Number,
}

impl Sort {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, any) | (any, Self::Unset) => any,
            _ if self == other => self,
            (Self::Zero, Self::Pointer(it)) | (Self::Pointer(it), Self::Zero) => {
                Self::Pointer(Pointer { may_be_null: true, ..it.moved() })
            }
            (Self::Pointer(first), Self::Pointer(second)) if first.is_like(second) => Self::Pointer(first.with(second)),
            _ => Self::Number,
        }
    }

    fn pointer(self) -> Option<Pointer> {
        if let Self::Pointer(pointer) = self { Some(pointer) } else { None }
    }

    fn negated(self) -> Self {
        self.pointer().map_or(Self::Number, |it| Self::Pointer(Pointer { factor: -it.factor, ..it.moved() }))
    }

    /// Absent if the sum is no number and no address.
    fn plus(self, other: Self) -> Option<Self> {
        match (self.pointer(), other.pointer()) {
            (None, None) => Some(Self::Number),
            (Some(only), None) | (None, Some(only)) => Some(Self::Pointer(only.moved())),
            (Some(a), Some(b)) => (a.is_generic == b.is_generic && a.factor == -b.factor).then_some(Self::Number),
        }
    }
}

/// A use that keeps some pieces in memory.
#[derive(Clone, Copy)]
pub struct Blocked {
    pub pointer: Pointer,
    pub blocker: Blocker,
    pub instruction: usize,
}

pub struct Pointers {
    pub frame: Frame,
    sorts: Vec<Sort>,
    /// Ascending, with those of the variables.
    pub piece_starts: Vec<i64>,
    /// The loads and stores that can be rewritten.
    pub accesses: Vec<(usize, Pointer)>,
    pub blocked: Vec<Blocked>,
    /// Bit operations on an address, with the operand that must be less than the frame's alignment.
    pub low_bits: Vec<(usize, usize, Pointer)>,
    /// Pieces whose distance is taken, so that an address in one may be derived from the other.
    pub ties: Vec<Hull>,
    /// Whether addresses are compared, so that the frame cannot start at zero.
    pub are_compared: bool,
}

impl Pointers {
    pub fn new(ssa: &Ssa, dependents: &Dependents) -> Self {
        let mut pointers = Self {
            frame: Frame::new(ssa.function),
            sorts: vec![Sort::Unset; ssa.values.len()],
            piece_starts: Vec::new(),
            accesses: Vec::new(),
            blocked: Vec::new(),
            low_bits: Vec::new(),
            ties: Vec::new(),
            are_compared: false,
        };
        dependents.solve(1..ssa.values.len(), |value| {
            let old = pointers.sorts[value];
            pointers.sorts[value] = match &ssa.values[value].source {
                Source::Outside => Sort::Number,
                Source::Instruction(index) => pointers.evaluate(ssa, *index).unwrap_or(Sort::Number),
                Source::Phi(inputs) => inputs.iter().fold(old, |sort, input| sort.join(pointers.sorts[input.0])),
            };
            pointers.sorts[value] != old
        });
        ssa.instructions().for_each(|(index, instruction, _)| pointers.note_uses(ssa, index, instruction));
        pointers.note_phis(ssa);
        pointers.piece_starts.extend(pointers.frame.variables.iter().flatten().map(|bytes| bytes.start));
        pointers.piece_starts.sort_unstable();
        pointers.piece_starts.dedup();
        pointers
    }

    /// The whole pieces that hold some bytes.
    pub fn pieces_around(&self, (first, last): Hull) -> Range<i64> {
        let after = |byte: i64| self.piece_starts.partition_point(|&start| start <= byte);
        self.piece_starts[after(first) - 1]..self.piece_starts.get(after(last)).copied().unwrap_or(self.frame.bytes)
    }

    pub fn of(&self, value: Value) -> Option<Pointer> {
        self.sorts[value].pointer()
    }

    pub fn operand(&self, ssa: &Ssa, instruction: usize, operand: &Operand) -> Option<Pointer> {
        self.sort(ssa, instruction, operand).pointer()
    }

    fn sort(&self, ssa: &Ssa, instruction: usize, operand: &Operand) -> Sort {
        if let Some((variable, offset)) = self.frame.named(operand) {
            let bytes = self.frame.variables[variable].clone().unwrap_or_default();
            let is_depot = ssa.function.variables[variable].name.starts_with("__local_depot") && offset == bytes.start;
            let variables = (bytes.start, bytes.end - 1);
            let start = Pointer { variables, pieces: None, is_generic: false, factor: 1, may_be_null: false };
            return Sort::Pointer(if is_depot { start } else { start.moved() });
        }
        match operand.term {
            Term::Register(register) => self.sorts[ssa.read(instruction, register)],
            Term::Integer(0) => Sort::Zero,
            _ => Sort::Number,
        }
    }

    /// The piece whose address the instruction takes.
    fn piece_taken(&self, ssa: &Ssa, index: usize) -> Option<Pointer> {
        let instruction = &ssa.function.instructions[index];
        let [_, depot, Operand { term: Term::Integer(offset), .. }] = &instruction.operands[..] else { return None };
        let depot = self.operand(ssa, index, depot).filter(|depot| depot.pieces.is_none())?;
        let start = depot.variables.0.checked_add(*offset)?;
        let is_taken = instruction.name == "add" && instruction.ty?.kind == Kind::Unsigned;
        (is_taken && *offset >= 0 && start <= depot.variables.1)
            .then_some(Pointer { pieces: Some((start, start)), ..depot })
    }

    /// What the instruction computes; absent if it does not keep the form of the addresses that it is given.
    fn evaluate(&self, ssa: &Ssa, index: usize) -> Option<Sort> {
        let instruction = &ssa.function.instructions[index];
        let (result, inputs) = instruction.operands.split_first()?;
        let bits = ssa.function.registers[result.register()?].ty?.bits;
        let is_whole = |operand: &Operand| !matches!(operand.term, Term::List(_) | Term::Other(_) | Term::Address(..));
        if bits < 32 || !is_plain_integer(instruction) || !inputs.iter().all(is_whole) {
            return None;
        }
        let sort = |at: usize| inputs.get(at).map_or(Sort::Number, |operand| self.sort(ssa, index, operand));
        let (first, second) = (sort(0), sort(1));
        let plain = first.pointer().filter(|pointer| pointer.factor == 1);
        match instruction.name {
            "mov" => Some(first),
            "selp" => Some(first.join(second)).filter(|joined| joined.pointer().is_some()),
            "add" => self.piece_taken(ssa, index).map(Sort::Pointer).or_else(|| first.plus(second)),
            "sub" => first.plus(second.negated()),
            "neg" | "not" => Some(first.negated()),
            "mad" if first.pointer().or(second.pointer()).is_none() => sort(2).plus(Sort::Number),
            "cvta" if instruction.space() == Some(Space::Local) => {
                let pointer = plain.filter(|pointer| pointer.is_generic == instruction.has("to"))?;
                Some(Sort::Pointer(Pointer { is_generic: !pointer.is_generic, ..pointer }))
            }
            // Local addresses fit in 32 bits. The low half of a generic one still serves for distances.
            "cvt" => match instruction.opcode {
                "cvt.u32.u64" if bits == 32 => first.pointer().map(|pointer| Sort::Pointer(pointer.moved())),
                "cvt.u64.u32" => plain.filter(|pointer| !pointer.is_generic).map(|it| Sort::Pointer(it.moved())),
                _ => None,
            },
            "or" | "xor" if first.pointer().is_none() || second.pointer().is_none() => first.plus(second),
            "and" if plain.is_some() => {
                let (mask, alignment) = (ssa.literal(index, inputs.get(1)?)?, self.frame.alignment);
                let keeps_start = (mask | (alignment - 1)) << (64 - bits.min(64)) == -1 << (64 - bits.min(64));
                if keeps_start {
                    first.plus(Sort::Number)
                } else {
                    (0..alignment).contains(&mask).then_some(Sort::Number)
                }
            }
            _ => None,
        }
    }

    fn note_uses(&mut self, ssa: &Ssa, index: usize, instruction: &Instruction) {
        let mut used = Vec::new();
        for operand in roles(instruction).1 {
            operand.each_leaf(&mut |leaf| used.extend(self.operand(ssa, index, leaf)));
        }
        let Some(&first) = used.first() else { return };
        let blocker = if let Some(transfer) = Transfer::of(instruction) {
            let base = self.operand(ssa, index, transfer.base);
            // An access straight off the depot is to the piece that lies there.
            let at = |base: Pointer| {
                base.variables.0.saturating_add(transfer.offset).clamp(base.variables.0, base.variables.1)
            };
            let placed = base.map(|base| Pointer { pieces: base.pieces.or(Some((at(base), at(base)))), ..base });
            if let (Some(base), Some(placed)) = (base, placed) {
                used.iter().position(|&pointer| pointer == base).map(|at| used.remove(at));
                match self.obstacle(ssa.function, instruction, &transfer, placed) {
                    Some(blocker) => self.blocked.push(Blocked { pointer: placed, blocker, instruction: index }),
                    None => self.accesses.push((index, placed)),
                }
            }
            let is_result = matches!(transfer.base.term, Term::Variable(it) if ssa.function.results.contains(&it));
            if transfer.space == Some(Space::Parameter) && !is_result { Blocker::Call } else { Blocker::Escape }
        } else if self.is_followed(ssa, index, instruction, &used) {
            self.piece_starts.extend(self.piece_taken(ssa, index).map(|piece| piece.origin().0));
            if matches!(instruction.name, "or" | "xor") {
                let other = if self.operand(ssa, index, &instruction.operands[1]).is_some() { 2 } else { 1 };
                self.low_bits.push((index, other, first));
            }
            return;
        } else {
            match instruction.name {
                "call" => Blocker::Call,
                "selp" | "setp" => Blocker::Foreign,
                "cvta" | "isspacep" => Blocker::Unsupported,
                _ if class(instruction) == Class::Arithmetic => Blocker::Integer,
                _ => Blocker::Unsupported,
            }
        };
        self.blocked.extend(used.into_iter().map(|pointer| Blocked { pointer, blocker, instruction: index }));
    }

    fn is_followed(&mut self, ssa: &Ssa, index: usize, instruction: &Instruction, used: &[Pointer]) -> bool {
        if let ("setp", [_, left, right, ..]) = (instruction.name, &instruction.operands[..]) {
            self.are_compared = true;
            let joined = self.sort(ssa, index, left).join(self.sort(ssa, index, right));
            return is_plain_integer(instruction) && joined.pointer().is_some();
        }
        if let ("add" | "sub", [first, second]) = (instruction.name, used) {
            self.ties.push(hull(first.origin(), second.origin()));
        }
        self.evaluate(ssa, index).is_some()
    }

    /// Why a load or store through the pointer cannot be rewritten.
    fn obstacle(
        &self,
        function: &Function,
        it: &Instruction,
        transfer: &Transfer,
        pointer: Pointer,
    ) -> Option<Blocker> {
        let ty = it.ty?;
        let is_lane = |lane: &Operand| match lane.term {
            Term::Register(register) => function.registers[register].ty.is_some_and(|own| {
                let extends = own.is_integer() && ty.is_integer() && (ty.bits.max(16)..=64).contains(&own.bits);
                extends || (own.bits == ty.bits && own.bits >= 32)
            }),
            Term::Integer(_) => transfer.writes && ty.is_integer(),
            Term::Float(_, bits) => transfer.writes && bits == ty.bits,
            _ => false,
        };
        let is_rewritable = pointer.factor == 1
            && transfer.space == (!pointer.is_generic).then_some(Space::Local)
            && (8..=64).contains(&ty.bits)
            && it.operands.len() == 2
            && it.modifiers().next_back().and_then(Type::named).is_some()
            && transfer.bytes().is_power_of_two()
            && i64::from(transfer.bytes()) <= self.frame.alignment.min(16)
            && i32::try_from(transfer.offset).is_ok()
            && transfer.data.iter().all(is_lane);
        if is_volatile(it) { Some(Blocker::Volatile) } else { (!is_rewritable).then_some(Blocker::Unsupported) }
    }

    fn note_phis(&mut self, ssa: &Ssa) {
        for (value, definition) in ssa.values.iter().enumerate() {
            let (Source::Phi(inputs), Sort::Number) = (&definition.source, self.sorts[value]) else { continue };
            for &(input, from) in inputs.iter().filter(|input| input.0 != UNDEFINED) {
                // The assignment that leads to the phi says more than the branch does.
                let mut code = ssa.cfg.blocks[from].instructions.clone().rev();
                let assigns = |&index: &usize| {
                    ssa.function.instructions[index].operands.first().and_then(Operand::register)
                        == Some(definition.register)
                };
                if let Some(pointer) = self.of(input) {
                    let instruction = code.find(assigns).or(ssa.instruction(input).map(|it| it.0)).unwrap_or(0);
                    self.blocked.push(Blocked { pointer, blocker: Blocker::Foreign, instruction });
                }
            }
        }
    }
}
