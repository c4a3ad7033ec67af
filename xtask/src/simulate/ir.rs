//! A parsed module, in the form that the interpreter runs.

use super::arithmetic::{Binary, Cast, Flags, Predicate};
use super::llvm::Source;
use super::memory::{Family, Segment};
use super::types::{Lane, Type};
use llvm_sys::prelude::LLVMValueRef;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

pub struct Module {
    pub(super) family: Family,
    pub(super) functions: Vec<Function>,
    pub(super) variables: Vec<Variable>,
    /// Keeps LLVM's instructions alive, for quoting one that fails.
    pub(super) _source: Source,
}

pub struct Variable {
    pub name: String,
    pub segment: Segment,
    pub size: u64,
    pub align: u64,
    pub constant: bool,
    /// Empty when the variable starts as junk.
    pub image: Vec<Option<u8>>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    /// Those that are strings.
    pub attributes: HashMap<String, String>,
    pub parameters: Vec<Argument>,
    pub blocks: Vec<Block>,
    /// A new frame's registers: the constants in place, the rest poison.
    pub registers: Vec<Lane>,
    /// The registers of the allocas that are dead until a lifetime marker starts them.
    pub marked_allocas: Vec<usize>,
}

/// A run of registers.
#[derive(Clone)]
pub struct Value {
    pub first: usize,
    pub ty: Rc<Type>,
}

impl Value {
    pub fn range(&self) -> Range<usize> {
        self.first..self.first + self.ty.lanes
    }
}

#[derive(Default)]
pub struct Attributes {
    pub align: Option<u64>,
    pub byval: Option<Rc<Type>>,
    pub byref: Option<Rc<Type>>,
    pub grid_constant: bool,
}

pub struct Argument {
    pub value: Value,
    pub attributes: Attributes,
}

#[derive(Default)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub instructions: Vec<Instruction>,
}

pub struct Phi {
    pub result: Value,
    pub incoming: Vec<(usize, Value)>,
}

pub struct Instruction {
    pub operation: Operation,
    pub result: Value,
    pub source: LLVMValueRef,
}

pub struct Access {
    pub pointer: Value,
    pub align: u64,
    pub volatile: bool,
    pub atomic: bool,
}

/// One index of a `getelementptr`.
pub enum Step {
    Bytes(u64),
    Scaled(Value, u64),
}

pub enum Callee {
    Pointer(Value),
    /// An intrinsic, or a function that the module only declares.
    Builtin(String),
    Assembly(String),
}

pub enum Operation {
    Binary(Binary, Flags, Value, Value),
    Compare(Predicate, Flags, Value, Value),
    Cast(Cast, Flags, Value),
    Negate(Value),
    Freeze(Value),
    Copy(Value),
    Select(Value, Value, Value),
    InsertValue { aggregate: Value, member: Value, lane: usize },
    ExtractElement { vector: Value, index: Value },
    InsertElement { vector: Value, element: Value, index: Value },
    Shuffle(Value, Value, Vec<Option<usize>>),
    Offset { base: Value, flags: Flags, steps: Vec<Step> },
    Alloca { stride: u64, count: Value, align: u64 },
    Load(Access),
    Store(Access, Value),
    Update(Access, String, Value),
    CompareExchange { access: Access, expected: Value, new: Value },
    Call(Callee, Vec<Argument>),
    Jump(usize),
    Switch { value: Value, cases: Vec<(Lane, usize)>, default: usize },
    Return(Option<Value>),
    Unreachable,
    Fence,
}
