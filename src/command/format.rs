//! Tells what a file holds from its first bytes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ptx,
    Cubin,
    Fatbin,
    /// AMDGPU machine code, linked or not.
    CodeObject,
    /// Code objects, as clang packs them.
    Bundle,
    /// A CPU's object, library or program, which may hold any of the above.
    Host,
    SpirV,
    /// LLVM IR, or nothing that we know.
    Other,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Self {
        const EM_CUDA: u8 = 190;
        const EM_AMDGPU: u8 = 224;
        let starts = |magic: &[u8]| bytes.starts_with(magic);
        match bytes.get(18..20) {
            Some([EM_CUDA, 0]) if starts(b"\x7fELF") => Self::Cubin,
            Some([EM_AMDGPU, 0]) if starts(b"\x7fELF") => Self::CodeObject,
            _ if starts(b"\x7fELF") || starts(b"!<arch>\n") => Self::Host,
            _ if starts(b"\x50\xed\x55\xba") => Self::Fatbin,
            _ if starts(b"__CLANG_OFFLOAD_BUNDLE__") || starts(b"CCOB") => Self::Bundle,
            _ if starts(b"\x03\x02\x23\x07") => Self::SpirV,
            _ if is_ptx(bytes) => Self::Ptx,
            _ => Self::Other,
        }
    }
}

/// PTX starts with a comment or with `.version`. LLVM IR has neither, but for the rare `/* */`.
fn is_ptx(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    text.starts_with(b".version")
        || text.starts_with(b"//")
        || (text.starts_with(b"/*") && text.windows(8).any(|window| window == b".version"))
}
