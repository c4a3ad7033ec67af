//! Turns untrusted bytes into a module, within limits.

use super::error::{Error, ErrorKind};
use super::settings::Input;
use crate::LLVM_MAJOR;
use crate::llvm::{self, Context, Module};
use crate::target::Descriptor;
use crate::text::shortened;
use std::collections::HashMap;

/// The largest input.
pub const MAX_INPUT_BYTES: usize = 1 << 30;
/// How deep arrays, structs, vectors and function types may nest.
pub const MAX_TYPE_NESTING: u32 = 256;
/// LLVM's text parser recurses at each bracket. A level of a type or constant takes at most two.
const MAX_BRACKET_NESTING: u32 = 4 * MAX_TYPE_NESTING;

/// Reads `input` without verifying it. If the module has no triple or data layout, `triple` and `named` give them.
pub fn read<'c>(
    context: &'c Context,
    input: Input,
    triple: Option<String>,
    named: Option<&Descriptor>,
) -> Result<Module<'c>, Error> {
    let Input { name, bytes } = input;
    let refuse = |cause: &str| Error::new(ErrorKind::Input, format!("{name}: {cause}"));
    let too_deep = || refuse(&format!("types or constants nest deeper than the limit of {MAX_TYPE_NESTING}"));
    let is_bitcode = bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b");
    if bytes.is_empty() {
        return Err(refuse("the input is empty"));
    }
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(refuse(&format!("the input is larger than the limit of {} GiB", MAX_INPUT_BYTES >> 30)));
    }
    if !is_bitcode && bytes.contains(&0) {
        return Err(refuse("neither LLVM IR text nor bitcode"));
    }
    if !is_bitcode && (bracket_depth(bytes) > MAX_BRACKET_NESTING || named_type_depth(bytes) > MAX_TYPE_NESTING) {
        return Err(too_deep());
    }

    let triple = triple.or(named.map(|target| target.triple.clone())).filter(|triple| !triple.is_empty());
    let layout = named.and_then(|target| target.data_layout.as_deref()).unwrap_or_default();
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    llvm::now_doing(&format!("while reading {name}, which may be corrupt"));
    let module = Module::read(context, name, bytes, &triple.unwrap_or_else(llvm::host_triple), layout);
    let module = module.map_err(|cause| {
        let cause = shortened(&cause, 300);
        if is_bitcode {
            refuse(&format!("the bitcode is cut short, corrupt or newer than LLVM {LLVM_MAJOR}: {cause}"))
        } else {
            Error::new(ErrorKind::Input, format!("{name}:{cause} (not valid as LLVM {LLVM_MAJOR} IR text)"))
        }
    })?;
    if module.types_nest_beyond(MAX_TYPE_NESTING) {
        return Err(too_deep());
    }
    // LLVM would print these as they are when it warns of a name that it does not know.
    for key in ["target-cpu", "target-features"] {
        if let Some(value) = module.function_attributes(key).find(|value| value.contains(char::is_control)) {
            return Err(refuse(&format!("invalid IR: a control character in {key} {:?}", shortened(&value, 100))));
        }
    }
    Ok(module)
}

/// The deepest nesting of brackets outside strings and comments.
fn bracket_depth(text: &[u8]) -> u32 {
    let (mut depth, mut deepest) = (0u32, 0);
    let mut rest = text.iter();
    while let Some(byte) = rest.next() {
        match byte {
            b'"' => _ = rest.find(|&&byte| byte == b'"'),
            b';' => _ = rest.find(|&&byte| byte == b'\n'),
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// The longest chain of named types that each hold an earlier one, which takes LLVM's parser quadratic time.
fn named_type_depth(text: &[u8]) -> u32 {
    let mut depths = HashMap::new();
    let lines = text.split(|&byte| byte == b'\n').filter(|line| line.trim_ascii_start().starts_with(b"%"));
    for (name, body) in lines.filter_map(|line| str::from_utf8(line).ok()?.split_once("= type")) {
        // In older IR, `%name*` only points to a type.
        let body = if body.contains('*') { "" } else { body };
        let held =
            body.split([',', '{', '}', '[', ']', ';']).filter_map(|part| Some(part[part.find('%')?..].trim_end()));
        let depth = 1 + held.filter_map(|name| depths.get(name)).max().unwrap_or(&0);
        depths.insert(name.trim(), depth);
    }
    depths.into_values().max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_and_comments_do_not_nest() {
        assert_eq!(bracket_depth(b"@s = constant [4 x i8] c\"[[;[\" ; {{{\n%t = type <{ [1 x i8] }>"), 3);
    }

    #[test]
    fn named_types_nest_by_value_only() {
        let text = b"%a = type { i8 }\n%\"b c\" = type { i8, [2 x %a] }\n%d = type <{ %\"b c\" }>\n%e = type { %d* }\n";
        assert_eq!(named_type_depth(text), 3);
    }
}
