//! One thread's call stack and control flow.

use super::ir::{Argument, Callee, Function, Instruction, Module, Operation, Value};
use super::llvm;
use super::memory::{Memory, Request, Segment};
use super::types::Lane;
use anyhow::{Context, Result, bail, ensure};

/// Far more than any test runs, so that a loop that a pass made endless is reported.
const INSTRUCTION_LIMIT: u64 = 20_000_000;
const CALL_DEPTH_LIMIT: usize = 256;

pub struct Frame<'a> {
    pub function: &'a Function,
    pub registers: Vec<Lane>,
    /// The addresses of the objects that die when the function returns.
    pub objects: Vec<u64>,
    block: usize,
    next: usize,
}

impl<'a> Frame<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, registers: function.registers.clone(), objects: Vec::new(), block: 0, next: 0 }
    }

    /// Identifies the next instruction.
    pub fn place(&self) -> (&str, usize, usize) {
        (&self.function.name, self.block, self.next)
    }

    pub fn get(&self, value: &Value) -> &[Lane] {
        &self.registers[value.range()]
    }

    /// A scalar that must not be poison.
    pub fn known(&self, value: &Value, role: &str) -> Result<u64> {
        Ok(self.registers[value.first].with_context(|| format!("{role} is poison"))? as u64)
    }

    pub fn set(&mut self, value: &Value, lanes: &[Lane]) -> Result<()> {
        let lanes = lanes.get(..value.ty.lanes).context("a value does not have the type that its user expects")?;
        self.registers[value.range()].copy_from_slice(lanes);
        Ok(())
    }

    fn jump(&mut self, target: usize, lanes: &mut Vec<Lane>) -> Result<()> {
        let phis = &self.function.blocks[target].phis;
        for phi in phis {
            let incoming = phi.incoming.iter().find(|(block, _)| *block == self.block);
            lanes.extend_from_slice(self.get(&incoming.context("a phi lacks this edge")?.1));
        }
        let mut first = 0;
        for phi in phis {
            self.set(&phi.result, &lanes[first..])?;
            first += phi.result.ty.lanes;
        }
        (self.block, self.next) = (target, 0);
        Ok(())
    }
}

/// What a thread can learn about its launch.
#[derive(Clone, Copy)]
pub struct Position {
    pub id: [u32; 3],
    pub block: [u32; 3],
    pub dispatch_packet: u64,
    pub implicit_arguments: u64,
}

pub struct Thread<'a> {
    pub module: &'a Module,
    pub position: Position,
    pub frame: Frame<'a>,
    pub callers: Vec<Frame<'a>>,
    pub at_barrier: bool,
    /// Whether the others may wait at another instruction.
    pub meets_any_barrier: bool,
    pub finished: bool,
    executed: u64,
}

impl<'a> Thread<'a> {
    pub fn new(module: &'a Module, position: Position, frame: Frame<'a>) -> Self {
        Self {
            module,
            position,
            frame,
            callers: Vec::new(),
            at_barrier: false,
            meets_any_barrier: false,
            finished: false,
            executed: 0,
        }
    }

    /// Runs up to and including the next access to shared memory, barrier, or the kernel's end.
    pub fn take_turn(&mut self, memory: &mut Memory) -> Result<()> {
        let (accesses, mut lanes) = (memory.shared_accesses, Vec::new());
        while memory.shared_accesses == accesses && !self.at_barrier && !self.finished {
            let block = &self.frame.function.blocks[self.frame.block];
            let instruction = block.instructions.get(self.frame.next).context("a block has no terminator")?;
            self.frame.next += 1;
            self.executed += 1;
            lanes.clear();
            if let Err(error) = self.step(instruction, memory, &mut lanes) {
                let text = llvm::printed(instruction.source);
                bail!("{error:#}\n  in thread {:?} of {:?} at `{text}`", self.position.id, self.position.block);
            }
        }
        Ok(())
    }

    fn step(&mut self, instruction: &'a Instruction, memory: &mut Memory, lanes: &mut Vec<Lane>) -> Result<()> {
        ensure!(self.executed < INSTRUCTION_LIMIT, "the kernel does not finish");
        match &instruction.operation {
            Operation::Jump(target) => self.frame.jump(*target, lanes),
            Operation::Switch { value, cases, default } => {
                self.frame.known(value, "a branch condition")?;
                let case = cases.iter().find(|(case, _)| *case == self.frame.registers[value.first]);
                self.frame.jump(case.map_or(*default, |(_, target)| *target), lanes)
            }
            Operation::Call(Callee::Pointer(callee), arguments) => self.call(callee, arguments, memory),
            Operation::Call(Callee::Builtin(name), arguments) => {
                self.builtin(name, arguments, &instruction.result.ty, memory, lanes)?;
                self.frame.set(&instruction.result, lanes)
            }
            Operation::Call(Callee::Assembly(text), arguments) => {
                self.assembly(text, arguments, memory, lanes)?;
                self.frame.set(&instruction.result, lanes)
            }
            Operation::Return(value) => self.leave(value.as_ref(), memory),
            Operation::Unreachable => bail!("unreachable code is reached"),
            _ => {
                self.frame.execute(instruction, memory, lanes)?;
                self.frame.set(&instruction.result, lanes)
            }
        }
    }

    fn call(&mut self, callee: &Value, arguments: &[Argument], memory: &mut Memory) -> Result<()> {
        ensure!(self.callers.len() < CALL_DEPTH_LIMIT, "calls nest too deeply");
        let function = match Segment::locate(self.frame.known(callee, "a callee")?) {
            Some((Segment::Code, index, 0)) => self.module.functions.get(index),
            _ => None,
        };
        let mut frame = Frame::new(function.context("the callee is not a function")?);
        ensure!(arguments.len() == frame.function.parameters.len(), "a call has the wrong number of arguments");
        for (argument, parameter) in arguments.iter().zip(&frame.function.parameters) {
            let space = argument.value.ty.space();
            ensure!(space == parameter.value.ty.space(), "an argument is in the wrong address space");
            let Some(ty) = &parameter.attributes.byval else {
                frame.set(&parameter.value, self.frame.get(&argument.value))?;
                continue;
            };
            let align = parameter.attributes.align.unwrap_or(ty.align);
            let pointer = self.frame.known(&argument.value, "a byval argument")?;
            let mut image = vec![None; ty.stride() as usize];
            memory.read(Request { pointer, space, align, volatile: false, atomic: false }, &mut image)?;
            let copy = memory.copy_for_callee(&image, align, space)?;
            frame.objects.push(copy);
            frame.set(&parameter.value, &[Some(memory.family.narrow(copy, space).into())])?;
        }
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    fn leave(&mut self, value: Option<&Value>, memory: &mut Memory) -> Result<()> {
        let Some(caller) = self.callers.pop() else {
            self.finished = true;
            return Ok(());
        };
        let callee = std::mem::replace(&mut self.frame, caller);
        for address in &callee.objects {
            memory.set_live(*address, false);
        }
        let call = &self.frame.function.blocks[self.frame.block].instructions[self.frame.next - 1];
        self.frame.set(&call.result, value.map_or(&[], |value| callee.get(value)))
    }
}
