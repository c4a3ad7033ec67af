//! Small kernels that `scratch target check` compiles, one for each pass.

use super::compile::compile;
use super::error::{Error, ErrorKind};
use super::settings::{Emit, Input, Level, Settings};
use crate::options::{Options, Policy, Wish};
use crate::target::Descriptor;

pub struct Probe {
    pub subject: &'static str,
    /// The kernel's first instructions, which define `%object`: some memory in `space`.
    start: String,
    space: String,
    declarations: String,
    home: Option<Wish>,
    /// What the passes must leave no trace of.
    gone: Option<&'static str>,
}

/// Those of the passes that `target` enables.
pub fn probes(target: &Descriptor) -> Vec<Probe> {
    let private = "addrspace(\"A\")";
    let array_in = |space: &str| Probe {
        subject: "an indexed array",
        start: format!("%object = alloca [16 x i32], {space}"),
        space: space.to_owned(),
        declarations: String::new(),
        home: None,
        gone: None,
    };
    let array = || array_in(private);
    let intrinsic = Probe {
        subject: "the alloca intrinsic",
        start: format!("%object = call ptr {private} @scratch.alloca(i64 64, i64 4)"),
        declarations: "declare ptr addrspace(\"A\") @scratch.alloca(i64, i64)".into(),
        gone: Some("@scratch.alloca"),
        ..array()
    };
    let byval = Probe {
        subject: "a byval argument in global memory",
        start: array().start
            + "\ncall void @copy(ptr addrspace(1) byval([4 x i32]) %data, ptr addrspace(1) %data, i32 %i)",
        declarations:
            "define internal void @copy(ptr addrspace(1) byval([4 x i32]) %own, ptr addrspace(1) %to, i32 %i) \
                       alwaysinline {
                         %element = getelementptr i32, ptr addrspace(1) %own, i32 %i
                         store i32 1, ptr addrspace(1) %element
                         %first = load i32, ptr addrspace(1) %own
                         store i32 %first, ptr addrspace(1) %to
                         ret void
                       }"
            .into(),
        ..array()
    };
    let shared = format!("addrspace({})", target.address_spaces.shared.unwrap_or_default());
    let shared_bytes = target.shared.as_ref().map_or(0, |shared| shared.per_block);
    let all_shared = Probe {
        subject: "a kernel with shared.per-block bytes of shared memory",
        start: format!("%object = getelementptr i8, ptr {shared} @all, i32 0"),
        declarations: format!("@all = internal {shared} global [{shared_bytes} x i8] poison, align 4"),
        ..array_in(&shared)
    };
    let wide = format!("%object = alloca [4 x i128], {private}");
    let generic = format!("addrspace({})", target.address_spaces.generic);
    let passes = &target.passes;
    let all = [
        (true, array()),
        (passes.lower_alloca, intrinsic),
        (passes.alloca_addrspace, Probe { subject: "an alloca in the generic address space", ..array_in(&generic) }),
        (passes.byval, byval),
        (shared_bytes > 0, all_shared),
        (passes.i128, Probe { subject: "an array of i128", start: wide, gone: Some("x i128]"), ..array() }),
        (passes.promote, Probe { subject: "an array sent to registers", home: Some(Wish::Registers), ..array() }),
        (passes.promote, Probe { subject: "an array sent to shared memory", home: Some(Wish::Shared), ..array() }),
    ];
    all.into_iter().filter_map(|(enabled, probe)| enabled.then_some(probe)).collect()
}

impl Probe {
    /// `name` is how `target` was loaded.
    pub fn run(&self, name: &str, target: &Descriptor, level: Level, has_back_end: bool) -> Result<(), Error> {
        let mut options = Options::default();
        options.target = Some(name.to_owned());
        options.policy = Some(if self.home.is_some() { Policy::Eliminate } else { target.policy });
        options.max_block_size = Some(target.max_block_size.unwrap_or(64));
        (options.home, options.deny) = (self.home, Some(false));
        let settings = Settings { options, level, ..Settings::default() };
        let (label, text) = (format!("the probe of {name} with {} at -{level:?}", self.subject), self.text(target));
        let input = Input { name: &label, bytes: text.as_bytes() };
        let ir = compile(input, Emit::Ir, &settings)?.bytes;
        if let Some(gone) = self.gone.filter(|gone| String::from_utf8_lossy(&ir).contains(gone)) {
            return Err(Error::new(ErrorKind::Compilation, format!("{label}: `{gone}` is still there")));
        }
        if has_back_end { compile(input, Emit::Assembly, &settings).map(drop) } else { Ok(()) }
    }

    fn text(&self, target: &Descriptor) -> String {
        let Self { start, space, declarations, .. } = self;
        let convention = match target.architecture() {
            "amdgcn" => "amdgpu_kernel",
            "nvptx" | "nvptx64" => "ptx_kernel",
            "spirv32" | "spirv64" => "spir_kernel",
            _ => "",
        };
        format!(
            "source_filename = \"probe\"
            define {convention} void @probe(ptr addrspace(1) %data, i32 %i, i32 %j) {{
              {start}
              %word = load i32, ptr addrspace(1) %data
              store i32 %i, ptr {space} %object
              %written = getelementptr i32, ptr {space} %object, i32 %i
              store i32 %word, ptr {space} %written
              %read = getelementptr i8, ptr {space} %object, i32 %j
              %byte = load i8, ptr {space} %read
              store i8 %byte, ptr addrspace(1) %data
              ret void
            }}
            {declarations}\n"
        )
    }
}
