//! Runs one block of a PTX kernel on the host.
//!
//! Registers and memory start as junk that differs between modules. A run stops at an access that is misaligned or out
//! of bounds, at two threads that write one byte of shared memory between barriers, at threads that wait at different
//! aligned barriers, and at a block or shared memory that a GPU would refuse.

use super::arithmetic::{Operation, number};
use super::memory::{Memory, resolve, window};
use super::programs::Run;
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use scratch_ptx::syntax::{Function, Instruction, Kind, Module, Operand, Space, Term, Type, Variable};
use std::collections::HashMap;

const MOST_STEPS: u64 = 20_000_000;
/// The address of the module's first function.
const FUNCTIONS: u64 = 0x100;
/// How far a thread can read past a local variable without a fault.
const STACK_SLACK: u64 = 64;

pub struct Program<'a> {
    module: Module<'a>,
    /// For each instruction of each function.
    operations: Vec<Vec<Operation<'a>>>,
}

struct Frame {
    function: usize,
    next: usize,
    registers: Vec<u64>,
    /// The address of each variable.
    variables: Vec<u64>,
    /// How many variables the stack held before.
    stack_depth: usize,
}

struct Thread {
    number: u32,
    frames: Vec<Frame>,
    stack: Memory,
    carry: bool,
}

struct Block<'a> {
    program: &'a Program<'a>,
    size: [u32; 3],
    global: Memory,
    shared: Memory,
    /// The addresses of the module's variables, and of each function's shared ones.
    symbols: HashMap<(Option<usize>, &'a str), u64>,
    /// The thread that has written each byte of shared memory since the last barrier.
    writers: HashMap<u64, u32>,
    junk: Rng,
    steps: u64,
    volatile_bytes: u64,
}

impl<'a> Program<'a> {
    pub fn new(module: Module<'a>) -> Self {
        let operation = |instruction: &Instruction<'a>| {
            let ty = instruction.ty.unwrap_or(Type { kind: Kind::Bits, bits: 64 });
            let result = instruction.modifiers().find_map(Type::named).unwrap_or(ty);
            Operation { name: instruction.name, modifiers: instruction.modifiers().collect(), result, ty }
        };
        let operations = module.functions.iter().map(|it| it.instructions.iter().map(operation).collect()).collect();
        Self { module, operations }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.module.functions.iter().position(|function| function.name == name && function.is_defined())
    }

    /// The output buffer, and then how many bytes were accessed as volatile. Of a large block, only the threads near
    /// each multiple of 32 that a layout could turn on are run.
    pub fn run(&self, run: &Run) -> Result<Vec<u8>> {
        let kernel = self.find(&run.kernel).context("there is no such kernel")?;
        let function = &self.module.functions[kernel];
        ensure!(function.launch_bound().is_none_or(|bound| bound >= run.threads().into()), "the block is too large");
        let mut block = Block {
            program: self,
            size: run.block,
            global: Memory::new(1 << 33, 0),
            shared: Memory::new(0, 0),
            symbols: HashMap::new(),
            writers: HashMap::new(),
            junk: Rng::with_seed(self.module.text.len() as u64),
            steps: 0,
            volatile_bytes: 0,
        };
        let buffers = [0, 1].map(|index| block.global.allocate(&run.buffer(index), 256));
        let arguments: Vec<_> = buffers.iter().map(|it| it.to_le_bytes().to_vec()).chain(run.values()).collect();
        let [x, y, _] = run.block;
        let is_run = |&it: &u32| {
            [1, 2, 33, x, x * y, run.threads() - 1].contains(&it) || it % if it <= 256 { 32 } else { 128 } == 0
        };
        let mut threads = Vec::new();
        for number in (0..run.threads()).filter(is_run) {
            let mut thread =
                Thread { number, frames: Vec::new(), stack: Memory::new(1 << 20, STACK_SLACK), carry: false };
            block.enter(&mut thread, kernel, &arguments)?;
            threads.push(thread);
        }
        while !threads.is_empty() {
            let mut barriers = Vec::new();
            for thread in &mut threads {
                barriers.extend(block.run_to_barrier(thread).with_context(|| format!("thread {}", thread.number))?);
            }
            ensure!(barriers.windows(2).all(|pair| pair[0] == pair[1]), "threads wait at different aligned barriers");
            threads.retain(|thread| !thread.frames.is_empty());
            block.writers.clear();
        }
        Ok([block.global.bytes(buffers[1], run.buffer(1).len())?, &block.volatile_bytes.to_le_bytes()[..]].concat())
    }
}

impl<'a> Block<'a> {
    fn junk(&mut self, variable: &Variable) -> Vec<u8> {
        let mut bytes = vec![0; variable.bytes.unwrap_or(0) as usize];
        self.junk.fill(&mut bytes);
        bytes
    }

    /// Allocates a variable that all threads see, on its first use.
    fn common(&mut self, owner: Option<usize>, variable: &'a Variable<'a>) -> Result<u64> {
        if let Some(&address) = self.symbols.get(&(owner, variable.name)) {
            return Ok(address);
        }
        let address = if variable.space == Space::Shared {
            let junk = self.junk(variable);
            let limit = if self.program.module.target.ends_with('a') { 227 << 10 } else { 48 << 10 };
            ensure!(junk.len() <= limit, "there is too much shared memory");
            self.shared.allocate(&junk, variable.alignment)
        } else {
            let contents = self.contents(variable)?;
            self.global.allocate(&contents, variable.alignment)
        };
        self.symbols.insert((owner, variable.name), address);
        Ok(address)
    }

    fn contents(&mut self, variable: &Variable) -> Result<Vec<u8>> {
        let (head, values) = variable.declaration.and_then(|text| text.split_once('=')).unwrap_or_default();
        let width = head.split([' ', '.']).find_map(Type::named).map_or(1, |ty| ty.bytes() as usize);
        let mut bytes = Vec::new();
        for value in values.split([',', '{', '}', ';']).map(str::trim).filter(|value| !value.is_empty()) {
            let value = match (value.parse::<i128>(), value.strip_prefix("0f").or(value.strip_prefix("0d"))) {
                (Ok(number), _) => number as u64,
                (_, Some(bits)) => u64::from_str_radix(bits, 16)?,
                _ => self.symbol(value.trim_start_matches("generic(").trim_end_matches(')'), 0)?,
            };
            bytes.extend(&value.to_le_bytes()[..width]);
        }
        bytes.resize(variable.bytes.map_or(bytes.len(), |bytes| bytes as usize), 0);
        Ok(bytes)
    }

    fn symbol(&mut self, name: &str, thread: u32) -> Result<u64> {
        let ([x, y, z], program) = (self.size, self.program);
        Ok(u64::from(match name {
            "%tid.x" => thread % x,
            "%tid.y" => thread / x % y,
            "%tid.z" => thread / x / y,
            "%ntid.x" => x,
            "%ntid.y" => y,
            "%ntid.z" => z,
            "%ctaid.x" | "%ctaid.y" | "%ctaid.z" => 0,
            "%nctaid.x" | "%nctaid.y" | "%nctaid.z" => 1,
            _ => {
                if let Some(variable) = program.module.variables.iter().find(|variable| variable.name == name) {
                    return self.common(None, variable);
                }
                return Ok(FUNCTIONS + program.find(name).with_context(|| format!("{name} is not known"))? as u64);
            }
        }))
    }

    fn enter(&mut self, thread: &mut Thread, index: usize, arguments: &[Vec<u8>]) -> Result<()> {
        let (function, stack_depth) = (&self.program.module.functions[index], thread.stack.count());
        let mut variables = Vec::new();
        for (at, variable) in function.variables.iter().enumerate() {
            variables.push(match variable.space {
                Space::Local | Space::Parameter => {
                    let given =
                        function.parameters.contains(&at).then(|| arguments.get(at - function.parameters.start));
                    let contents = given.flatten().cloned().unwrap_or_else(|| self.junk(variable));
                    thread.stack.allocate(&contents, variable.alignment)
                }
                _ => self.common(Some(index), variable)?,
            });
        }
        let registers = function.registers.iter().map(|_| self.junk.u64(..)).collect();
        thread.frames.push(Frame { function: index, next: 0, registers, variables, stack_depth });
        Ok(())
    }

    /// Returns where the thread waits, if that is at a barrier that all must wait at.
    fn run_to_barrier(&mut self, thread: &mut Thread) -> Result<Option<(usize, usize)>> {
        while let Some(frame) = thread.frames.last_mut() {
            let (at, function) = ((frame.function, frame.next), &self.program.module.functions[frame.function]);
            (frame.next, self.steps) = (frame.next + 1, self.steps + 1);
            ensure!(self.steps < MOST_STEPS, "the kernel does not finish");
            let Some(instruction) = function.instructions.get(at.1) else {
                self.leave(thread)?;
                continue;
            };
            if instruction.guard.is_some_and(|(register, runs_if)| (frame.registers[register] & 1 == 1) != runs_if) {
                continue;
            }
            let operation = &self.program.operations[at.0][at.1];
            if matches!(operation.name, "bar" | "barrier") {
                return Ok((operation.name == "bar" || operation.has("aligned")).then_some(at));
            }
            self.execute(thread, function, instruction, operation).with_context(|| instruction.text.to_owned())?;
        }
        Ok(None)
    }

    fn leave(&mut self, thread: &mut Thread) -> Result<()> {
        let functions = &self.program.module.functions;
        let callee = thread.frames.pop().context("there is no frame")?;
        if let Some(caller) = thread.frames.last() {
            let call = functions[caller.function].instructions[caller.next - 1].call().context("this is no call")?;
            for (formal, result) in call.0.iter().enumerate() {
                let length = functions[callee.function].variables[formal].bytes.unwrap_or(0) as usize;
                let (bytes, to) =
                    (thread.stack.bytes(callee.variables[formal], length)?.to_vec(), self.read(thread, result)?);
                thread.stack.bytes(to, length)?.copy_from_slice(&bytes);
            }
        }
        thread.stack.keep_first(callee.stack_depth);
        Ok(())
    }

    fn read(&mut self, thread: &Thread, operand: &Operand) -> Result<u64> {
        let frame = &thread.frames[thread.frames.len() - 1];
        Ok(match &operand.term {
            &Term::Register(register) => frame.registers[register],
            &Term::Variable(variable) => frame.variables[variable],
            &Term::Integer(number) => number.cast_unsigned(),
            &Term::Float(bits, _) => bits,
            Term::Symbol(name) => self.symbol(name, thread.number)?,
            Term::Address(base, offset) | Term::Sum(base, offset) => {
                let is_narrow = base
                    .register()
                    .and_then(|it| self.function(thread).registers[it].ty)
                    .is_some_and(|it| it.bits == 32);
                self.read(thread, base)?.wrapping_add_signed(*offset)
                    & if is_narrow { u32::MAX.into() } else { u64::MAX }
            }
            _ => bail!("unknown operand"),
        })
    }

    fn function(&self, thread: &Thread) -> &'a Function<'a> {
        &self.program.module.functions[thread.frames[thread.frames.len() - 1].function]
    }

    fn write(&self, thread: &mut Thread, operand: &Operand, value: u64) -> Result<()> {
        if operand.text != "_" {
            let register = operand.register().context("the result is no register")?;
            let bits = self.function(thread).registers[register].ty.context("unknown register")?.bits;
            ensure!(bits <= 64, "the register is too wide");
            thread.frames.last_mut().context("there is no frame")?.registers[register] =
                value & u64::MAX >> (64 - bits);
        }
        Ok(())
    }

    fn execute(
        &mut self,
        thread: &mut Thread,
        function: &Function,
        instruction: &Instruction,
        operation: &Operation,
    ) -> Result<()> {
        let (operands, depth) = (&instruction.operands[..], thread.frames.len() - 1);
        match (operation.name, operands) {
            ("bra", &[Operand { term: Term::Label(label), .. }]) => {
                thread.frames[depth].next = function.labels[label].position
            }
            ("brx", [index, Operand { term: Term::Label(list), .. }]) => {
                let target = function.labels[*list].targets.get(self.read(thread, index)? as usize);
                thread.frames[depth].next = function.labels[*target.context("there is no such target")?].position;
            }
            ("ret", _) => self.leave(thread)?,
            ("exit", _) => thread.frames.clear(),
            ("call", _) => {
                let (_, callee, passed) = instruction.call().context("unknown call")?;
                let mut arguments = Vec::new();
                for argument in passed {
                    let Term::Variable(variable) = argument.term else { bail!("unknown argument") };
                    let length = function.variables[variable].bytes.unwrap_or(0) as usize;
                    arguments.push(thread.stack.bytes(thread.frames[depth].variables[variable], length)?.to_vec());
                }
                let callee = self.read(thread, callee)? - FUNCTIONS;
                self.enter(thread, callee as usize, &arguments)?;
            }
            ("ld" | "ldu" | "atom", [data, address, rest @ ..]) => {
                self.access(thread, operation, address, data.elements(), rest)?
            }
            ("st", [address, data]) => self.access(thread, operation, address, data.elements(), &[])?,
            ("red", [address, rest @ ..]) => self.access(thread, operation, address, &[], rest)?,
            ("alloca", [result, bytes, alignment @ ..]) => {
                let alignment = alignment.first().map_or(Ok(8), |it| self.read(thread, it))?.max(8);
                let address = thread.stack.allocate(&vec![0xa5; self.read(thread, bytes)? as usize], alignment);
                self.write(thread, result, address)?;
            }
            ("stacksave" | "stackrestore" | "membar" | "fence", _) => {}
            ("cvta" | "isspacep", [result, source]) => {
                let (space, address) = (instruction.space().context("unknown space")?, self.read(thread, source)?);
                let converted = if operation.has("to") {
                    address.wrapping_sub(window(space))
                } else {
                    address.wrapping_add(window(space))
                };
                self.write(
                    thread,
                    result,
                    if operation.name == "cvta" { converted } else { (resolve(address).0 == space).into() },
                )?;
            }
            ("mov", [result, source]) if result.elements().len() + source.elements().len() > 2 => {
                let (lanes, mut value) = (result.elements().len().max(source.elements().len()) as u32, 0);
                let bits = operation.ty.bits / lanes;
                for (at, lane) in (0..).zip(source.elements()) {
                    value |= (self.read(thread, lane)?
                        & u64::MAX >> (64 - operation.ty.bits / source.elements().len() as u32))
                        << (at * bits);
                }
                (0..)
                    .zip(result.elements())
                    .try_for_each(|(at, lane)| self.write(thread, lane, value >> (at * bits)))?;
            }
            (_, [result, sources @ ..]) if sources.len() <= 4 => {
                let mut inputs = [0; 4];
                for (input, source) in inputs.iter_mut().zip(sources) {
                    *input = self.read(thread, source)?;
                }
                let value = operation.compute(inputs, &mut thread.carry)?;
                self.write(thread, result, value)?;
            }
            _ => bail!("unknown instruction"),
        }
        Ok(())
    }

    /// `others` are an atomic's operands.
    fn access(
        &mut self,
        thread: &mut Thread,
        operation: &Operation,
        address: &Operand,
        lanes: &[Operand],
        others: &[Operand],
    ) -> Result<()> {
        let (address, ty, width) = (self.read(thread, address)?, operation.ty, operation.ty.bytes() as usize);
        let (space, address) =
            operation.modifiers.iter().find_map(|it| Space::named(it)).map_or(resolve(address), |it| (it, address));
        let length = width * lanes.len().max(1);
        ensure!(width <= 8, "the access is too wide");
        let is_store = operation.name == "st";
        let mut inputs =
            if is_store { lanes } else { others }.iter().map(|it| self.read(thread, it)).collect::<Result<Vec<_>>>()?;
        if space == Space::Shared && !inputs.is_empty() && operation.name != "atom" {
            for byte in address..address + length as u64 {
                let other = self.writers.insert(byte, thread.number);
                ensure!(other.is_none_or(|other| other == thread.number), "two threads overlap in shared memory");
            }
        }
        self.volatile_bytes += if operation.has("volatile") { length as u64 } else { 0 };
        let bytes = match space {
            Space::Parameter => thread.stack.bytes(address, length),
            Space::Local => thread.stack.aligned(address, length),
            Space::Shared => self.shared.aligned(address, length),
            _ => self.global.aligned(address, length),
        }?;
        let old: Vec<_> =
            bytes.chunks(width).map(|lane| lane.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))).collect();
        if let (false, &[operand, ..]) = (is_store, &inputs[..]) {
            let name = operation.modifiers[operation.modifiers.len() - 2];
            ensure!(ty.is_integer(), "unknown atomic");
            inputs =
                vec![operation.of_integers(name, [old[0], operand, inputs[inputs.len() - 1], 0], &mut false)? as u64];
        }
        bytes
            .chunks_mut(width)
            .zip(inputs)
            .for_each(|(lane, value)| lane.copy_from_slice(&value.to_le_bytes()[..width]));
        let loaded = if is_store { &[] } else { lanes };
        loaded.iter().zip(old).try_for_each(|(lane, value)| self.write(thread, lane, number(value, ty) as u64))
    }
}
