//! Converts what means the same anywhere in a module: types and constants.

use crate::simulate::arithmetic::{Binary, Cast, Flags};
use crate::simulate::llvm::{Source, keyword, llvm, printed};
use crate::simulate::memory::Family;
use crate::simulate::types::{Kind, Lane, Layout, Type, mask, signed};
use anyhow::{Context, Result, bail};
use llvm_sys::LLVMTypeKind::*;
use llvm_sys::LLVMValueKind::*;
use llvm_sys::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// What `undef` stands for: arbitrary, and unlikely to be right by accident.
const UNDEF: u128 = 0xa5c3_96e1_5a3c_691e_d2b4_78f0_2d4b_870f;

pub struct Scope<'a> {
    pub source: &'a Source,
    /// The generic address of each variable and defined function.
    pub addresses: HashMap<LLVMValueRef, u64>,
    family: Family,
    layout: Layout,
    types: RefCell<HashMap<LLVMTypeRef, Rc<Type>>>,
}

/// What one index of a `getelementptr` adds.
pub enum Index {
    Member { offset: u64 },
    Element { index: LLVMValueRef, stride: u64 },
}

pub fn operand(user: LLVMValueRef, index: u32) -> LLVMValueRef {
    llvm!(LLVMGetOperand(user, index))
}

impl<'a> Scope<'a> {
    pub fn new(source: &'a Source, family: Family, layout: Layout) -> Self {
        Self { source, addresses: HashMap::new(), family, layout, types: RefCell::default() }
    }

    pub fn type_of(&self, value: LLVMValueRef) -> Result<Rc<Type>> {
        self.ty(llvm!(LLVMTypeOf(value)))
    }

    pub fn ty(&self, ty: LLVMTypeRef) -> Result<Rc<Type>> {
        if let Some(known) = self.types.borrow().get(&ty) {
            return Ok(known.clone());
        }
        let element = || self.ty(llvm!(LLVMGetElementType(ty)));
        let converted = match llvm!(LLVMGetTypeKind(ty)) {
            LLVMVoidTypeKind | LLVMMetadataTypeKind => Type::void(),
            LLVMIntegerTypeKind => self.layout.integer(llvm!(LLVMGetIntTypeWidth(ty))),
            LLVMPointerTypeKind => self.layout.pointer(llvm!(LLVMGetPointerAddressSpace(ty))),
            LLVMHalfTypeKind | LLVMBFloatTypeKind => self.layout.float(16),
            LLVMFloatTypeKind => self.layout.float(32),
            LLVMDoubleTypeKind => self.layout.float(64),
            LLVMVectorTypeKind => self.layout.vector(llvm!(LLVMGetVectorSize(ty)) as usize, element()?),
            LLVMArrayTypeKind => Type::array(llvm!(LLVMGetArrayLength2(ty)) as usize, element()?),
            LLVMStructTypeKind => {
                let member = |index| self.ty(llvm!(LLVMStructGetTypeAtIndex(ty, index)));
                let members = (0..llvm!(LLVMCountStructElementTypes(ty))).map(member);
                Type::record(members.collect::<Result<_>>()?, llvm!(LLVMIsPackedStruct(ty)) != 0)
            }
            other => bail!("{other:?} is not simulated"),
        };
        self.types.borrow_mut().insert(ty, converted.clone());
        Ok(converted)
    }

    pub fn constant(&self, value: LLVMValueRef) -> Result<Vec<Lane>> {
        let ty = self.type_of(value)?;
        Ok(match (llvm!(LLVMGetValueKind(value)), &ty.kind) {
            (_, Kind::Void) => Vec::new(),
            (LLVMPoisonValueKind, _) => vec![None; ty.lanes],
            (LLVMUndefValueValueKind, _) => ty.fields().iter().map(|field| Some(UNDEF & mask(field.bits))).collect(),
            (LLVMConstantAggregateZeroValueKind | LLVMConstantPointerNullValueKind, _) => vec![Some(0); ty.lanes],
            (LLVMConstantExprValueKind, _) => self.expression(value, &ty)?,
            (_, Kind::Pointer { space }) => {
                let address =
                    self.addresses.get(&value).with_context(|| format!("no definition: {}", printed(value)))?;
                vec![Some(self.family.narrow(*address, *space).into())]
            }
            (_, Kind::Integer | Kind::Float) => self.scalar(value, &ty),
            _ => {
                let members = (0..).map(|index| llvm!(LLVMGetAggregateElement(value, index)));
                let members = members.take_while(|member| !member.is_null()).map(|member| self.constant(member));
                members.collect::<Result<Vec<_>>>()?.concat()
            }
        })
    }

    /// The C interface reads only integers of up to 64 bits, so LLVM folds the others to such pieces.
    fn scalar(&self, value: LLVMValueRef, ty: &Type) -> Vec<Lane> {
        let integer = |bits| llvm!(LLVMIntTypeInContext(self.source.context, bits));
        let whole = llvm!(LLVMConstBitCast(value, integer(ty.bits)));
        if ty.bits <= 64 {
            return vec![Some(llvm!(LLVMConstIntGetZExtValue(whole)).into())];
        }
        let piece = |low: u32| {
            let amount = llvm!(LLVMConstInt(integer(ty.bits), low.into(), 0));
            let shifted = llvm!(LLVMBuildLShr(self.source.folder, whole, amount, c"".as_ptr()));
            u128::from(llvm!(LLVMConstIntGetZExtValue(llvm!(LLVMConstTrunc(shifted, integer(64))))))
        };
        let pieces: Vec<_> = (0..ty.bits).step_by(64).map(piece).collect();
        pieces.chunks(2).map(|pair| Some(pair[0] | pair.get(1).map_or(0, |high| high << 64))).collect()
    }

    fn expression(&self, value: LLVMValueRef, ty: &Type) -> Result<Vec<Lane>> {
        let (opcode, flags) = (keyword(llvm!(LLVMGetConstOpcode(value)), "LLVM"), Flags::default());
        let (first, mut lanes) = (self.constant(operand(value, 0))?, Vec::new());
        let second = || self.constant(operand(value, 1));
        if let Some(cast) = Cast::named(&opcode) {
            cast.apply(flags, self.family, (&*self.type_of(operand(value, 0))?, ty), &first, &mut lanes)?;
        } else if let Some(binary) = Binary::named(&opcode) {
            binary.apply(flags, ty.bits, &first, &second()?, &mut lanes)?;
        } else if opcode == "extractelement" {
            lanes.push(second()?[0].and_then(|index| *first.get(usize::try_from(index).ok()?)?));
        } else if opcode == "getelementptr" && ty.lanes == 1 {
            let mut total = 0;
            for index in self.indices(value)? {
                total += match index {
                    Index::Member { offset } => i128::from(offset),
                    Index::Element { index, stride } => {
                        let count = self.constant(index)?[0].context("a poison index")?;
                        signed(count, self.type_of(index)?.bits) * i128::from(stride)
                    }
                };
            }
            lanes.push(first[0].map(|base| base.wrapping_add_signed(total) & mask(ty.bits)));
        } else {
            bail!("the constant expression {opcode} is not simulated");
        }
        Ok(lanes)
    }

    /// Of a `getelementptr`, be it an instruction or a constant.
    pub fn indices(&self, gep: LLVMValueRef) -> Result<Vec<Index>> {
        let (mut indexed, mut indices) =
            (Type::array(0, self.ty(llvm!(LLVMGetGEPSourceElementType(gep)))?), Vec::new());
        for index in (1..llvm!(LLVMGetNumOperands(gep)) as u32).map(|number| operand(gep, number)) {
            indexed = if let Kind::Struct(members) = &indexed.kind {
                let (offset, member) = &members[self.constant(index)?[0].context("a poison index")? as usize];
                indices.push(Index::Member { offset: *offset });
                member.clone()
            } else {
                let element = indexed.member(0)?.1;
                indices.push(Index::Element { index, stride: element.stride() });
                element
            };
        }
        Ok(indices)
    }
}
