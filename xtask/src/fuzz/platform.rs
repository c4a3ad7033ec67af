//! How a kernel is spelled in IR for each family of targets.

use crate::compile::target::Target;
use crate::simulate::{Family, Launch};

pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;

pub struct Platform {
    pub family: Family,
    triple: String,
    pub layout: &'static str,
    /// The address space of allocas.
    pub private: u32,
    pub generic: u32,
    pub constant: u32,
    pub kernel_convention: &'static str,
    pub function_convention: &'static str,
}

/// What a kernel says about the blocks that launch it.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    None,
    AtMost(u32),
    Exactly([u32; 3]),
}

const AMDGPU_LAYOUT: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
    p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";
const NVPTX_LAYOUT: &str = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
const SPIRV_LAYOUT: &str =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1";

/// The functions that a module may call without defining them; LLVM declares those intrinsics that it has not renamed.
const DECLARATIONS: [(&str, &str); 5] = [
    ("@llvm.nvvm.barrier0(", "declare void @llvm.nvvm.barrier0()"),
    ("@_Z12get_local_idj(", "declare spir_func i64 @_Z12get_local_idj(i32) nounwind willreturn memory(none)"),
    ("@_Z14get_local_sizej(", "declare spir_func i64 @_Z14get_local_sizej(i32) nounwind willreturn memory(none)"),
    ("@scratch.alloca(", "declare ptr @scratch.alloca(i64, i64)"),
    ("@julia.gpu.alloca(", "declare ptr @julia.gpu.alloca(i64, i64)"),
];

pub fn pointer_type(space: u32) -> String {
    if space == 0 { "ptr".into() } else { format!("ptr addrspace({space})") }
}

impl Platform {
    pub fn of(target: &Target) -> Self {
        let (triple, family) = (target.triple(), target.family);
        let (layout, private, generic, constant, kernel_convention, function_convention) = match family {
            Family::Amdgpu => (AMDGPU_LAYOUT, 5, 0, 4, "amdgpu_kernel", "ccc"),
            Family::Nvptx => (NVPTX_LAYOUT, 0, 0, 4, "ptx_kernel", "ccc"),
            Family::Spirv | Family::Host => (SPIRV_LAYOUT, 0, 4, 2, "spir_kernel", "spir_func"),
        };
        Self { family, triple, layout, private, generic, constant, kernel_convention, function_convention }
    }

    /// A whole module with these definitions.
    pub fn module(&self, definitions: &str) -> String {
        let mut text = format!("target datalayout = \"{}\"\ntarget triple = \"{}\"\n\n", self.layout, self.triple);
        for (_, declaration) in DECLARATIONS.iter().filter(|(call, _)| definitions.contains(call)) {
            text += &format!("{declaration}\n");
        }
        text + definitions
    }

    /// What follows a kernel's parameters.
    pub fn kernel_attributes(&self, bound: Bound) -> String {
        let required = |[x, y, z]: [u32; 3]| format!("!reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}");
        match (self.family, bound) {
            (Family::Amdgpu, Bound::AtMost(size)) => format!("\"amdgpu-flat-work-group-size\"=\"1,{size}\""),
            (Family::Amdgpu, Bound::Exactly(block)) => {
                let size: u32 = block.iter().product();
                format!("\"amdgpu-flat-work-group-size\"=\"{size},{size}\" {}", required(block))
            }
            (Family::Nvptx, Bound::AtMost(size)) => format!("\"nvvm.maxntid\"=\"{size}\""),
            (Family::Nvptx, Bound::Exactly([x, y, z])) => format!("\"nvvm.reqntid\"=\"{x},{y},{z}\""),
            (_, Bound::Exactly(block)) => required(block),
            _ => String::new(),
        }
    }

    /// Instructions that define `%thread`, the linear index in the block, and this thread's parts `%in` and `%out` of
    /// the buffers `%all.in` and `%all.out`.
    pub fn prologue(&self) -> String {
        let mut lines = Vec::new();
        if self.family == Family::Amdgpu {
            lines.push("%implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()".to_owned());
        }
        for (number, axis) in ["x", "y", "z"].into_iter().enumerate() {
            let (id, size) = match self.family {
                Family::Amdgpu => (
                    format!("%id.{axis} = call i32 @llvm.amdgcn.workitem.id.{axis}()"),
                    format!(
                        "%field.{axis} = getelementptr i8, ptr addrspace(4) %implicit, i64 {}\n  \
                         %short.{axis} = load i16, ptr addrspace(4) %field.{axis}, align 2\n  \
                         %size.{axis} = zext i16 %short.{axis} to i32",
                        12 + 2 * number
                    ),
                ),
                Family::Nvptx => (
                    format!("%id.{axis} = call i32 @llvm.nvvm.read.ptx.sreg.tid.{axis}()"),
                    format!("%size.{axis} = call i32 @llvm.nvvm.read.ptx.sreg.ntid.{axis}()"),
                ),
                Family::Spirv | Family::Host => {
                    let query = |name: &str, function: &str| {
                        format!(
                            "%long.{name}.{axis} = call spir_func i64 @{function}(i32 {number})\n  \
                             %{name}.{axis} = trunc i64 %long.{name}.{axis} to i32"
                        )
                    };
                    (query("id", "_Z12get_local_idj"), query("size", "_Z14get_local_sizej"))
                }
            };
            lines.push(id);
            lines.extend((axis != "z").then_some(size));
        }
        lines.extend([
            "%plane = mul i32 %id.z, %size.y".into(),
            "%rows = add i32 %plane, %id.y".into(),
            "%row = mul i32 %rows, %size.x".into(),
            "%thread = add i32 %row, %id.x".into(),
        ]);
        lines.extend(["in", "out"].map(|name| {
            let part = Launch::BYTES_PER_THREAD;
            format!("%{name} = getelementptr inbounds [{part} x i8], ptr addrspace(1) %all.{name}, i32 %thread")
        }));
        lines.iter().map(|line| format!("  {line}\n")).collect()
    }
}
