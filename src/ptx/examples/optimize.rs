//! Prints a module with its objects placed: `optimize IN.ptx [OPTIONS [PTXAS]]`.

use scratch_ptx::ptxas::{Assembler, Ptxas};
use scratch_ptx::{Settings, optimize};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let ptx = std::fs::read_to_string(arguments.next().ok_or("usage: optimize IN.ptx [OPTIONS [PTXAS]]")?)?;
    let (options, ptxas) = (arguments.next().unwrap_or_default().parse()?, arguments.next().map(Ptxas::new));
    let assembler = ptxas.as_ref().map(|ptxas| ptxas as &dyn Assembler);
    let optimized = optimize(&ptx, &Settings { options, assembler, ..Settings::default() })?;
    for function in &optimized.report.functions {
        for object in &function.objects {
            let (bytes, home) = (object.bytes.unwrap_or(0), object.home.name());
            eprintln!("{}: {} ({bytes} B): {home}: {}", function.name, object.name, object.reason);
        }
    }
    optimized.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    print!("{}", optimized.ptx);
    Ok(())
}
