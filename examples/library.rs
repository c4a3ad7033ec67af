//! A front end's use of the library: compiles IR to PTX in process, and lists where each private object went.
//!
//! `cargo run --example library -- kernel.ll`

use scratch::driver::{self, Compiled, Emit, Input, Settings};
use scratch::options::Options;
use std::error::Error;

scratch::link_llvm!();

pub fn to_ptx(name: &str, bytes: &[u8]) -> Result<Compiled, Box<dyn Error>> {
    let options: Options = "target=sm_90;block-size=128".parse()?;
    Ok(driver::compile(Input { name, bytes }, Emit::Assembly, &Settings::from(options))?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: library FILE")?;
    let compiled = to_ptx(&path, &std::fs::read(&path)?)?;
    for object in compiled.report.functions.iter().flat_map(|function| &function.objects) {
        eprintln!("{}: {}, {}", object.name, object.home.name(), object.reason);
    }
    print!("{}", String::from_utf8(compiled.bytes)?);
    Ok(())
}
