use crate::{llvm::Unit, options::Options, report::Report, target::Descriptor};

pub fn run(_: &Unit, _: &Descriptor, _: &Options, _: bool, _: &mut Report) -> bool {
    false
}
