//! Modules that grow in one respect.

use crate::compile::target::{Family, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    /// One kernel whose arrays live one after another
    Objects,
    /// One array, updated again and again in one block
    Accesses,
    /// One array, updated in a chain of loops and branches
    Blocks,
    /// One array, filled by a chain of loops of run-time length
    Loops,
    /// One array, filled again and again in one block by copies of run-time length
    Copies,
    /// Many kernels that all call one chain of as many functions
    Calls,
    /// Many kernels, each passing its array to a function of its own
    Functions,
}

impl Shape {
    pub fn all() -> &'static [Self] {
        clap::ValueEnum::value_variants()
    }

    /// Ten times this takes about a second, and is within the descriptors' limit on growth.
    pub fn usual_count(self) -> usize {
        if matches!(self, Self::Copies | Self::Calls | Self::Functions) { 300 } else { 1000 }
    }

    /// Text IR with `count` of this shape's kind.
    pub fn module(self, count: usize, target: &Target) -> String {
        let writer = Writer::new(target);
        let each = |piece: &dyn Fn(usize) -> String| (0..count).map(piece).collect::<String>();
        let with_array = |body: &str| writer.declare("a") + &writer.begin("a") + body;
        let functions = match self {
            Self::Objects => {
                let lives = each(&|i| {
                    let name = format!("a{i}");
                    writer.begin(&name) + &writer.update(&name, i) + &writer.end(&name)
                });
                writer.kernel("k", &(each(&|i| writer.declare(&format!("a{i}"))) + &lives))
            }
            Self::Accesses => writer.kernel("k", &with_array(&each(&|i| writer.update("a", i)))),
            Self::Blocks => writer.kernel("k", &with_array(&each(&|i| in_loop(&writer.update("a", i), i)))),
            Self::Loops => writer.kernel("k", &with_array(&each(&|i| writer.fill("a", i)))),
            Self::Copies => writer.kernel("k", &with_array(&each(&|i| writer.copy("a", i) + &writer.update("a", i)))),
            Self::Calls => each(&|i| {
                let call = |callee: usize| format!("call void @f{callee}(ptr addrspace(1) %mine)\n");
                let body = "store volatile i32 0, ptr addrspace(1) %mine\n".to_owned()
                    + &if i + 1 < count { call(i + 1) } else { String::new() };
                let helper =
                    format!("define internal void @f{i}(ptr addrspace(1) %mine) noinline {{\n{body}ret void\n}}\n");
                helper + &writer.kernel(&format!("k{i}"), &with_array(&(writer.update("a", 0) + &call(0))))
            }),
            Self::Functions => each(&|i| {
                let arguments = format!("({} %a, ptr addrspace(1) %mine)", writer.pointer());
                let body = in_loop(&writer.update("a", 0), 0);
                let helper = format!("define internal void @f{i}{arguments} noinline {{\n{body}ret void\n}}\n");
                helper + &writer.kernel(&format!("k{i}"), &with_array(&format!("call void @f{i}{arguments}\n")))
            }),
        };
        format!("target triple = \"{}\"\n{functions}", target.triple())
    }
}

/// A loop that runs `body` on some of its trips. It counts them, or it would look like a wait for other blocks.
fn in_loop(body: &str, i: usize) -> String {
    format!(
        "%start{i} = load volatile i32, ptr addrspace(1) %mine
        br label %before{i}
        before{i}:
        br label %head{i}
        head{i}:
        %flags{i} = phi i32 [ %start{i}, %before{i} ], [ %rest{i}, %latch{i} ]
        %wanted{i} = trunc i32 %flags{i} to i1
        br i1 %wanted{i}, label %body{i}, label %latch{i}
        body{i}:
        {body}br label %latch{i}
        latch{i}:
        %rest{i} = lshr i32 %flags{i}, 1
        %again{i} = icmp ugt i32 %flags{i}, 1
        br i1 %again{i}, label %head{i}, label %exit{i}
        exit{i}:\n"
    )
}

struct Writer {
    private_space: u32,
    convention: &'static str,
    launch_bound: &'static str,
    thread: &'static str,
}

impl Writer {
    const ARRAY_BYTES: usize = 32;

    fn new(target: &Target) -> Self {
        let (private_space, convention, launch_bound, thread) = match target.family {
            Family::Amdgpu => (
                5,
                "amdgpu_kernel",
                r#""amdgpu-flat-work-group-size"="1,128""#,
                "call i32 @llvm.amdgcn.workitem.id.x()",
            ),
            Family::Nvptx => (0, "ptx_kernel", r#""nvvm.maxntid"="128""#, "call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"),
            Family::Spirv => (0, "spir_kernel", "", "load i32, ptr addrspace(1) %data"),
            Family::Host => (0, "", "", "load i32, ptr addrspace(1) %data"),
        };
        Self { private_space, convention, launch_bound, thread }
    }

    fn pointer(&self) -> String {
        format!("ptr addrspace({})", self.private_space)
    }

    fn kernel(&self, name: &str, body: &str) -> String {
        let Self { convention, launch_bound, thread, .. } = self;
        format!(
            "define {convention} void @{name}(ptr addrspace(1) %data) {launch_bound} {{
            %thread = {thread}
            %mine = getelementptr i32, ptr addrspace(1) %data, i32 %thread
            {body}ret void\n}}\n"
        )
    }

    fn declare(&self, array: &str) -> String {
        format!("%{array} = alloca [{} x i8], align 4, addrspace({})\n", Self::ARRAY_BYTES, self.private_space)
    }

    fn begin(&self, array: &str) -> String {
        let (pointer, bytes) = (self.pointer(), Self::ARRAY_BYTES);
        format!(
            "call void @llvm.lifetime.start({pointer} %{array})
            call void @llvm.memset({pointer} align 4 %{array}, i8 0, i32 {bytes}, i1 false)\n"
        )
    }

    fn end(&self, array: &str) -> String {
        format!("call void @llvm.lifetime.end({} %{array})\n", self.pointer())
    }

    fn copy(&self, array: &str, i: usize) -> String {
        format!(
            "%length{i} = load volatile i32, ptr addrspace(1) %mine
            call void @llvm.memcpy({} %{array}, ptr addrspace(1) %mine, i32 %length{i}, i1 false)\n",
            self.pointer()
        )
    }

    /// Copies bytes in from global memory, and updates the array after each.
    fn fill(&self, array: &str, i: usize) -> String {
        let (pointer, update) = (self.pointer(), self.update(array, i));
        format!(
            "%length{i} = load volatile i32, ptr addrspace(1) %mine
            br label %before{i}
            before{i}:
            br label %fill{i}
            fill{i}:
            %k{i} = phi i32 [ 0, %before{i} ], [ %next{i}, %fill{i} ]
            %source{i} = getelementptr inbounds i8, ptr addrspace(1) %mine, i32 %k{i}
            %target{i} = getelementptr inbounds i8, {pointer} %{array}, i32 %k{i}
            %copied{i} = load i8, ptr addrspace(1) %source{i}
            store i8 %copied{i}, {pointer} %target{i}
            {update}%next{i} = add nuw nsw i32 %k{i}, 1
            %more{i} = icmp ult i32 %next{i}, %length{i}
            br i1 %more{i}, label %fill{i}, label %filled{i}
            filled{i}:\n"
        )
    }

    /// Writes a byte and reads a word, both at offsets that differ among threads.
    fn update(&self, array: &str, i: usize) -> String {
        let (pointer, last_byte, last_word) = (self.pointer(), Self::ARRAY_BYTES - 1, Self::ARRAY_BYTES - 4);
        format!(
            "%in{i} = load volatile i32, ptr addrspace(1) %mine
            %to{i} = and i32 %in{i}, {last_byte}
            %byte{i} = trunc i32 %in{i} to i8
            %write{i} = getelementptr inbounds i8, {pointer} %{array}, i32 %to{i}
            store i8 %byte{i}, {pointer} %write{i}
            %high{i} = lshr i32 %in{i}, 8
            %from{i} = and i32 %high{i}, {last_word}
            %read{i} = getelementptr inbounds i8, {pointer} %{array}, i32 %from{i}
            %out{i} = load i32, {pointer} %read{i}
            store volatile i32 %out{i}, ptr addrspace(1) %mine\n"
        )
    }
}
