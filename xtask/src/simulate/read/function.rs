//! Converts a function's attributes, blocks and instructions.

use super::scope::{Index, Scope, operand};
use crate::simulate::arithmetic::{Binary, Cast, Flags, Predicate};
use crate::simulate::ir::*;
use crate::simulate::llvm::{chain, counted, keyword, llvm, name, printed};
use anyhow::{Context, Result, bail};
use llvm_sys::LLVMCallConv::{LLVMAMDGPUKERNELCallConv, LLVMPTXKernelCallConv, LLVMSPIRKERNELCallConv};
use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMGEPFlagInBounds, LLVMGEPFlagNUW, LLVMValueKind};
use std::collections::HashMap;
use std::ptr;

struct Reader<'a> {
    scope: &'a Scope<'a>,
    function: Function,
    /// Assigned at a value's first mention.
    values: HashMap<LLVMValueRef, Value>,
    blocks: HashMap<LLVMBasicBlockRef, usize>,
}

pub fn read(scope: &Scope, source: LLVMValueRef) -> Result<Function> {
    let blocks = chain(llvm!(LLVMGetFirstBasicBlock(source)), |block| llvm!(LLVMGetNextBasicBlock(block)));
    let kernels = [LLVMAMDGPUKERNELCallConv, LLVMPTXKernelCallConv, LLVMSPIRKERNELCallConv].map(|it| it as u32);
    let function = Function {
        name: name(source),
        is_kernel: kernels.contains(&llvm!(LLVMGetFunctionCallConv(source))),
        attributes: attributes(source, LLVMAttributeFunctionIndex).into_iter().filter_map(as_text).collect(),
        ..Function::default()
    };
    let mut reader =
        Reader { scope, function, values: HashMap::new(), blocks: blocks.iter().copied().zip(0..).collect() };
    for index in 0..llvm!(LLVMCountParams(source)) {
        let parameter = reader.argument(llvm!(LLVMGetParam(source, index)), &attributes(source, index + 1))?;
        reader.function.parameters.push(parameter);
    }
    for source in blocks {
        let mut block = Block::default();
        for source in chain(llvm!(LLVMGetFirstInstruction(source)), |it| llvm!(LLVMGetNextInstruction(it))) {
            reader.append(source, &mut block).with_context(|| format!("cannot read `{}`", printed(source)))?;
        }
        reader.function.blocks.push(block);
    }
    Ok(reader.function)
}

/// Those of a function or a call, at one of LLVM's attribute indices.
fn attributes(owner: LLVMValueRef, index: u32) -> Vec<LLVMAttributeRef> {
    let mut list;
    if llvm!(LLVMIsAFunction(owner)).is_null() {
        list = vec![ptr::null_mut(); llvm!(LLVMGetCallSiteAttributeCount(owner, index)) as usize];
        llvm!(LLVMGetCallSiteAttributes(owner, index, list.as_mut_ptr()));
    } else {
        list = vec![ptr::null_mut(); llvm!(LLVMGetAttributeCountAtIndex(owner, index)) as usize];
        llvm!(LLVMGetAttributesAtIndex(owner, index, list.as_mut_ptr()));
    }
    list
}

fn as_text(attribute: LLVMAttributeRef) -> Option<(String, String)> {
    (llvm!(LLVMIsStringAttribute(attribute)) != 0).then(|| {
        let key = counted(|length| llvm!(LLVMGetStringAttributeKind(attribute, length)));
        (key, counted(|length| llvm!(LLVMGetStringAttributeValue(attribute, length))))
    })
}

fn flags(source: LLVMValueRef, opcode: LLVMOpcode) -> Flags {
    let mut flags = Flags::default();
    match opcode {
        LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc => {
            flags.no_unsigned_wrap = llvm!(LLVMGetNUW(source)) != 0;
            flags.no_signed_wrap = llvm!(LLVMGetNSW(source)) != 0;
        }
        LLVMGetElementPtr => {
            let stated = llvm!(LLVMGEPGetNoWrapFlags(source));
            flags.no_unsigned_wrap = stated & LLVMGEPFlagNUW != 0;
            flags.in_bounds = stated & LLVMGEPFlagInBounds != 0;
        }
        LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr => flags.strict = llvm!(LLVMGetExact(source)) != 0,
        LLVMOr => flags.strict = llvm!(LLVMGetIsDisjoint(source)) != 0,
        LLVMZExt | LLVMUIToFP => flags.strict = llvm!(LLVMGetNNeg(source)) != 0,
        LLVMICmp => flags.strict = llvm!(LLVMGetICmpSameSign(source)) != 0,
        _ => {}
    }
    flags
}

impl Reader<'_> {
    fn value(&mut self, source: LLVMValueRef) -> Result<Value> {
        if let Some(known) = self.values.get(&source) {
            return Ok(known.clone());
        }
        let ty = self.scope.type_of(source)?;
        let is_constant = llvm!(LLVMIsConstant(source)) != 0;
        let lanes = if is_constant { self.scope.constant(source)? } else { vec![None; ty.lanes] };
        let value = Value { first: self.function.registers.len(), ty };
        self.function.registers.extend(lanes);
        self.values.insert(source, value.clone());
        Ok(value)
    }

    fn argument(&mut self, source: LLVMValueRef, list: &[LLVMAttributeRef]) -> Result<Argument> {
        let named = |name: &str| {
            let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
            let is_named = |it| llvm!(LLVMIsStringAttribute(it)) == 0 && llvm!(LLVMGetEnumAttributeKind(it)) == kind;
            list.iter().copied().find(|attribute| is_named(*attribute))
        };
        let ty = |name| named(name).map(|it| self.scope.ty(llvm!(LLVMGetTypeAttributeValue(it)))).transpose();
        let attributes = Attributes {
            align: named("align").map(|attribute| llvm!(LLVMGetEnumAttributeValue(attribute))),
            byval: ty("byval")?,
            byref: ty("byref")?,
            grid_constant: list.iter().copied().filter_map(as_text).any(|(key, _)| key == "nvvm.grid_constant"),
        };
        Ok(Argument { value: self.value(source)?, attributes })
    }

    fn append(&mut self, source: LLVMValueRef, block: &mut Block) -> Result<()> {
        let (opcode, result) = (llvm!(LLVMGetInstructionOpcode(source)), self.value(source)?);
        if opcode == LLVMPHI {
            let edge = |index| {
                let from = self.blocks[&llvm!(LLVMGetIncomingBlock(source, index))];
                Ok((from, self.value(llvm!(LLVMGetIncomingValue(source, index)))?))
            };
            let incoming = (0..llvm!(LLVMCountIncoming(source))).map(edge).collect::<Result<_>>()?;
            block.phis.push(Phi { result, incoming });
        } else {
            block.instructions.push(Instruction { operation: self.operation(source, opcode)?, result, source });
        }
        Ok(())
    }

    fn operation(&mut self, source: LLVMValueRef, opcode: LLVMOpcode) -> Result<Operation> {
        let (scope, flags) = (self.scope, flags(source, opcode));
        let align = || u64::from(llvm!(LLVMGetAlignment(source)));
        let access = |pointer| {
            let atomic = opcode == LLVMAtomicCmpXchg
                || llvm!(LLVMGetOrdering(source)) != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic;
            Access { pointer, align: align(), volatile: llvm!(LLVMGetVolatile(source)) != 0, atomic }
        };
        let mut at = |index| self.value(operand(source, index));
        Ok(match opcode {
            LLVMICmp | LLVMFCmp => {
                let predicate = match opcode {
                    LLVMICmp => keyword(llvm!(LLVMGetICmpPredicate(source)), "LLVMInt"),
                    _ => keyword(llvm!(LLVMGetFCmpPredicate(source)), "LLVMReal"),
                };
                Operation::Compare(Predicate::named(&predicate, opcode == LLVMFCmp)?, flags, at(0)?, at(1)?)
            }
            LLVMFNeg => Operation::Negate(at(0)?),
            LLVMFreeze => Operation::Freeze(at(0)?),
            LLVMSelect => Operation::Select(at(0)?, at(1)?, at(2)?),
            LLVMExtractValue => Operation::Copy(member(source, &at(0)?)?),
            LLVMInsertValue => {
                let aggregate = at(0)?;
                let lane = member(source, &aggregate)?.first - aggregate.first;
                Operation::InsertValue { aggregate, member: at(1)?, lane }
            }
            LLVMExtractElement => Operation::ExtractElement { vector: at(0)?, index: at(1)? },
            LLVMInsertElement => Operation::InsertElement { vector: at(0)?, element: at(1)?, index: at(2)? },
            LLVMShuffleVector => {
                let pick = |index| usize::try_from(llvm!(LLVMGetMaskValue(source, index))).ok();
                Operation::Shuffle(at(0)?, at(1)?, (0..llvm!(LLVMGetNumMaskElements(source))).map(pick).collect())
            }
            LLVMGetElementPtr => {
                let base = at(0)?;
                let steps = scope.indices(source)?.into_iter().map(|index| match index {
                    Index::Member { offset } => Ok(Step::Bytes(offset)),
                    Index::Element { index, stride } => Ok(Step::Scaled(self.value(index)?, stride)),
                });
                Operation::Offset { base, flags, steps: steps.collect::<Result<_>>()? }
            }
            LLVMAlloca => {
                let stride = scope.ty(llvm!(LLVMGetAllocatedType(source)))?.stride();
                Operation::Alloca { stride, count: at(0)?, align: align() }
            }
            LLVMLoad => Operation::Load(access(at(0)?)),
            LLVMStore => Operation::Store(access(at(1)?), at(0)?),
            LLVMAtomicRMW => {
                let name = keyword(llvm!(LLVMGetAtomicRMWBinOp(source)), "LLVMAtomicRMWBinOp");
                Operation::Update(access(at(0)?), name, at(1)?)
            }
            LLVMAtomicCmpXchg => Operation::CompareExchange { access: access(at(0)?), expected: at(1)?, new: at(2)? },
            LLVMCall => self.call(source)?,
            LLVMBr | LLVMSwitch => self.branch(source, opcode)?,
            LLVMRet => Operation::Return((llvm!(LLVMGetNumOperands(source)) > 0).then(|| at(0)).transpose()?),
            LLVMUnreachable => Operation::Unreachable,
            LLVMFence => Operation::Fence,
            _ => {
                let name = keyword(opcode, "LLVM");
                match (Binary::named(&name), Cast::named(&name)) {
                    (Some(binary), _) => Operation::Binary(binary, flags, at(0)?, at(1)?),
                    (_, Some(cast)) => Operation::Cast(cast, flags, at(0)?),
                    _ => bail!("the instruction {name} is not simulated"),
                }
            }
        })
    }

    fn branch(&mut self, source: LLVMValueRef, opcode: LLVMOpcode) -> Result<Operation> {
        let successor = |index| self.blocks[&llvm!(LLVMGetSuccessor(source, index))];
        let (cases, default) = match (opcode, llvm!(LLVMGetNumSuccessors(source))) {
            (LLVMBr, 1) => return Ok(Operation::Jump(successor(0))),
            (LLVMBr, _) => (vec![(Some(1), successor(0))], successor(1)),
            (_, count) => {
                let label = |index| self.scope.constant(llvm!(LLVMGetSwitchCaseValue(source, index)));
                ((1..count).map(|index| Ok((label(index)?[0], successor(index)))).collect::<Result<_>>()?, successor(0))
            }
        };
        Ok(Operation::Switch { value: self.value(operand(source, 0))?, cases, default })
    }

    fn call(&mut self, source: LLVMValueRef) -> Result<Operation> {
        let called = llvm!(LLVMGetCalledValue(source));
        let callee = match llvm!(LLVMGetValueKind(called)) {
            LLVMValueKind::LLVMInlineAsmValueKind => {
                Callee::Assembly(counted(|length| llvm!(LLVMGetInlineAsmAsmString(called, length))))
            }
            LLVMValueKind::LLVMFunctionValueKind if llvm!(LLVMIsDeclaration(called)) != 0 => {
                Callee::Builtin(name(called))
            }
            _ => Callee::Pointer(self.value(called)?),
        };
        let argument = |index| self.argument(operand(source, index), &attributes(source, index + 1));
        let arguments: Vec<_> = (0..llvm!(LLVMGetNumArgOperands(source))).map(argument).collect::<Result<_>>()?;
        if matches!(&callee, Callee::Builtin(name) if name.contains(".lifetime.start")) {
            self.function.marked_allocas.extend(arguments.last().map(|object| object.value.first));
        }
        Ok(Operation::Call(callee, arguments))
    }
}

/// The part of `aggregate` that an `extractvalue` or `insertvalue` names.
fn member(source: LLVMValueRef, aggregate: &Value) -> Result<Value> {
    let path =
        unsafe { std::slice::from_raw_parts(llvm!(LLVMGetIndices(source)), llvm!(LLVMGetNumIndices(source)) as _) };
    path.iter().try_fold(aggregate.clone(), |outer, index| {
        let (lane, ty) = outer.ty.member(*index as usize)?;
        Ok(Value { first: outer.first + lane, ty })
    })
}
