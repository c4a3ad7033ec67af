//! Hosts that run the passes on several threads get what one thread gives.

use crate::sandbox::{HISTOGRAM, Sandbox, assert_holds};
use scratch::driver::{self, Emit, Input, Settings};
use scratch::options::Options;

const MODULES: usize = 6;

#[test]
fn parallel_thin_lto() {
    let sandbox = Sandbox::new();
    sandbox.front_end(HISTOGRAM, "gfx942", "");
    for module in 0..MODULES {
        sandbox.write("renamed.ll", sandbox.text("kernel.ll").replace("commonest", &format!("common{module:03}")));
        sandbox.sh(&format!("opt -passes='thinlto-pre-link<O3>' -thinlto-bc renamed.ll -o {module}.bc")).succeeds();
    }
    let link = |jobs| {
        let plugin = "--load-pass-plugin=bin/libscratch.so";
        let link = format!("ld.lld -shared -z muldefs {plugin} --lto-O3 --thinlto-jobs={jobs} ?.bc -o linked");
        sandbox.sh(&format!("SCRATCH_OPTIONS=policy=eliminate {link}")).succeeds();
        sandbox.bytes("linked")
    };
    assert!(link(1) == link(MODULES));
    let notes = sandbox.sh("llvm-readelf --notes linked").succeeds();
    assert_eq!(notes.matches(".private_segment_fixed_size: 0\n").count(), MODULES, "{notes}");
}

#[test]
fn rustcs_code_generation_threads() {
    let sandbox = Sandbox::with_example("hosts");
    let example = sandbox.text("bins.rs");
    let (head, kernel) = example.split_once("/// # Safety").unwrap();
    let modules =
        (0..MODULES).map(|n| format!("pub mod m{n} {{ //{} }}", kernel.replace("fullest_bin", &format!("k{n}"))));
    sandbox.write("many.rs", head.to_owned() + &modules.collect::<String>());
    let compile = |flag| {
        let script = format!(
            "SCRATCH_OPTIONS='policy=eliminate;max-block-size=128' rustc --target nvptx64-nvidia-cuda -Ctarget-cpu=sm_90 \
             -O --edition 2024 --crate-type=lib --emit=asm -Ccodegen-units={MODULES} -Zllvm-plugins=bin/libscratch.so \
             {flag} many.rs; ls many*.s | wc -l; cat many*.s; rm many*.s"
        );
        sandbox.sh(&script).succeeds()
    };
    let code = compile("");
    assert!(code.starts_with(&format!("{MODULES}\n")) && !code.contains("__local_depot"), "{code}");
    assert_holds(&code, &[".entry k0(", ".entry k5("]);
    assert_eq!(compile("-Zno-parallel-backend"), code);
}

#[test]
fn the_library_on_many_threads() {
    let sandbox = Sandbox::new();
    let modules = ["sm_90", "gfx942"].map(|processor| {
        sandbox.front_end(HISTOGRAM, processor, "-g");
        sandbox.bytes("kernel.ll")
    });
    let settings = Settings::from("policy=eliminate".parse::<Options>().unwrap());
    let compile = |index: usize| {
        let compiled = driver::compile(Input { name: "kernel", bytes: &modules[index % 2] }, Emit::Assembly, &settings);
        compiled.map(|compiled| (compiled.bytes, compiled.report)).unwrap()
    };
    let together: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|index| scope.spawn(move || compile(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let alone = [compile(0), compile(1)];
    assert!(together.chunks(2).all(|pair| pair == alone));
}
