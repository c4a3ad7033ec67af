//! `scratch compile` and `scratch explain` on what users hold: PTX, built code and compile commands.

use crate::sandbox::{BINS, Sandbox, assert_holds};
use serde_json::{Value, json};

const SPILLS: &str = "extern \"C\" __global__ void __launch_bounds__(1024, 2) spills(volatile unsigned *data) {
  unsigned kept[60];
  _Pragma(\"unroll\") for (int i = 0; i < 60; i++) kept[i] = data[i + threadIdx.x];
  _Pragma(\"unroll\") for (int i = 0; i < 60; i++) data[i] = kept[i];
}
";
const HIP: &str = "clang-22 -x hip --offload-arch=gfx942 -nogpuinc -nogpulib -O3";

fn explained(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.sh(&format!("scratch explain --format json {arguments}")).succeeds()).unwrap()
}

/// Each kernel's processor, source of figures, and scratch before and after.
fn summary(explanation: &Value) -> Value {
    let row = |it: &Value| {
        json!([it["processor"], it["figures_from"], it["before"]["scratch_bytes"], it["after"]["scratch_bytes"]])
    };
    explanation["kernels"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn ptx_is_compiled_and_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", BINS);
    sandbox.sh("nvcc -arch=sm_90 -lineinfo -ptx k.cu; scratch compile k.ptx -o out.ptx; scratch compile k.ptx -o out.cubin").succeeds();
    assert_eq!(summary(&explained(&sandbox, "k.ptx")), json!([["sm_90", "ptxas", 256, 0]]));
    assert_eq!(summary(&explained(&sandbox, "out.cubin --deny")), json!([["sm_90", "machine-code", null, 0]]));
    assert_eq!(sandbox.sh("scratch compile - < out.ptx").succeeds(), sandbox.text("out.ptx"));
    assert_holds(&sandbox.sh("scratch explain k.ptx").succeeds(), &["(256 B) is in shared memory", "k.cu:"]);
    sandbox.sh(r"(printf '\xef\xbb\xbf'; sed 's/$/\r/' k.ptx) | scratch compile - --deny -o saved.cubin").succeeds();
    sandbox.sh("scratch compile k.ptx --policy off | cmp - k.ptx").succeeds();
    sandbox.sh("scratch compile k.ptx --home memory --deny").fails(1, &["k.ptx: ", "bins"]);
    sandbox.sh("scratch compile k.ptx -o out.ll").fails(2, &["only PTX or a cubin"]);

    let earlier = sandbox.text("out.ptx");
    sandbox
        .sh("head -n 30 k.ptx > cut.ptx; scratch compile cut.ptx -o out.ptx")
        .fails(1, &["cut.ptx:", "the text ends"]);
    assert_eq!(sandbox.text("out.ptx"), earlier);
}

#[test]
fn built_cuda_code_is_explained_from_its_ptx_or_else_from_its_cubins() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", format!("{BINS}int main() {{}}\n"));
    sandbox
        .sh("nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90] -Xcompiler -fPIC -c k.cu
             ar rc libk.a k.o; objcopy -O binary -j .nv_fatbin k.o k.fatbin
             cc -shared k.o -o libk.so; cc k.o -o program -Wl,--unresolved-symbols=ignore-all")
        .succeeds();
    for file in ["k.o", "libk.a", "k.fatbin", "libk.so", "program", "- < k.o"] {
        let expected = json!([["sm_90", "ptxas", 256, 0], ["sm_80", "machine-code", null, 256]]);
        assert_eq!(summary(&explained(&sandbox, file)), expected, "{file}");
    }
    assert_holds(&sandbox.sh("scratch explain k.o").succeeds(), &["bins, for sm_80 in k.o", "-- COMPILER ARGS"]);

    let run = sandbox.sh("head -c 300 k.fatbin > cut.fatbin; scratch explain k.o /bin/sh cut.fatbin k.cu");
    run.fails(2, &["/bin/sh: it holds no GPU code", "cut.fatbin: ", "k.cu is source"]);
    assert_holds(&run.stdout, &["kernel bins"]);
}

#[test]
fn a_cubin_that_differs_from_its_embedded_ptx_is_what_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", BINS.replace("64", "400").replace("= best;", "= best; __syncthreads();"));
    sandbox.sh("scratch --policy eliminate --deny nvcc -arch=sm_90 -fatbin k.cu").succeeds();
    assert_holds(&sandbox.sh("cuobjdump -ptx k.fatbin").succeeds(), &[".local"]);
    assert_eq!(summary(&explained(&sandbox, "k.fatbin --deny")), json!([["sm_90a", "machine-code", null, 0]]));
}

#[test]
fn a_cubin_gives_the_figures_of_ptxas_and_deny_judges_the_code_as_built() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cu",
        format!(
            "{}{SPILLS}",
            BINS.replace("= best;", "= best; __shared__ int s[9]; s[*text] = 1; __syncthreads(); *out = s[1];")
        ),
    );
    sandbox.sh("nvcc -arch=sm_90 -ptx k.cu; ptxas -arch=sm_90 k.ptx -o k.cubin").succeeds();
    for name in ["bins", "spills"] {
        let [ptx, cubin] = ["k.ptx", "k.cubin"].map(|file| explained(&sandbox, &format!("{file} --kernel {name}")));
        let (stock, built) = (&ptx["kernels"][0]["before"], &cubin["kernels"][0]["after"]);
        for figure in ["scratch_bytes", "shared_bytes", "registers", "launch_bound"] {
            assert_eq!(stock[figure], built[figure], "{name} {figure}");
        }
        assert_eq!(built["spill_instructions"] != 0, name == "spills");
    }
    sandbox.write("k.cu", BINS);
    sandbox.sh("nvcc -arch=sm_90 -fatbin k.cu; scratch explain k.fatbin --deny").fails(1, &["remains in `bins`"]);
    sandbox.write("k.cu", BINS.replace("__global__ void __launch_bounds__(128)", "__device__ void"));
    sandbox
        .sh("nvcc -arch=sm_90 -rdc=true -cubin k.cu; scratch explain k.cubin --deny")
        .fails(1, &["`bins` has a frame"]);
}

#[test]
fn built_amd_code_is_explained() {
    let sandbox = Sandbox::with_example("hosts");
    sandbox
        .sh(&format!(
            "{HIP} -c histogram.cu -o k.o; {HIP} --offload-compress -c histogram.cu -o small.o; ar rc libk.a k.o
             {HIP} --offload-device-only -c histogram.cu -o k.co
             {HIP} --offload-device-only --no-gpu-bundle-output -c histogram.cu -o k.hsaco"
        ))
        .succeeds();
    let stock = explained(&sandbox, &format!("-- {HIP} -c histogram.cu"))["kernels"][0]["before"].take();
    for file in ["k.o", "small.o", "libk.a", "k.co", "k.hsaco"] {
        let explanation = explained(&sandbox, file);
        assert_eq!(summary(&explanation), json!([["gfx942", "machine-code", null, stock["scratch_bytes"]]]), "{file}");
        assert_eq!(explanation["kernels"][0]["after"]["spilled_bytes"], 0);
    }
    sandbox.sh("scratch explain k.hsaco --deny").fails(1, &["commonest"]);
    sandbox
        .sh(&format!("{HIP} -fgpu-rdc -c histogram.cu -o rdc.o; ld.lld -r k.o small.o -z muldefs -o both.o"))
        .succeeds();
    assert_eq!(explained(&sandbox, "rdc.o")["figures_from"], "back-end");
    assert_eq!(explained(&sandbox, "both.o")["kernels"].as_array().unwrap().len(), 2);
}

#[test]
fn compile_commands_are_explained_and_their_outputs_left_alone() {
    let sandbox = Sandbox::with_example("hosts");
    sandbox.write("my src/k.cu", BINS);
    sandbox.write("k.ptx", "earlier");
    let folder = sandbox.path("");
    let database = json!([
        {"directory": folder, "file": "my src/k.cu", "command": "scratch nvcc -arch=sm_90 -MD -MF k.d -ptx 'my src/k.cu' -o k.ptx"},
        {"directory": folder, "file": "histogram.c", "arguments": ["cc", "-c", "histogram.c"]},
        {"directory": folder, "file": "histogram.cu", "command": format!("{HIP} --offload-arch=gfx1100 -MD -MF k.d -c histogram.cu -o k.ptx")},
    ]);
    sandbox.write("build/compile_commands.json", format!("\u{feff}{database}"));
    let listing = sandbox.sh("ls").succeeds();
    let all = explained(&sandbox, "-p build");
    let processors: Vec<_> = all["kernels"].as_array().unwrap().iter().map(|kernel| &kernel["processor"]).collect();
    assert_eq!(processors, ["sm_90", "gfx1100", "gfx942"]);
    assert_eq!(all["kernels"][0]["input"], "my src/k.cu");
    assert_eq!(all["kernels"][2]["objects"][0]["name"], "counts");
    assert_eq!(summary(&explained(&sandbox, "-p build 'my src/k.cu'")), json!([["sm_90", "ptxas", 256, 0]]));
    assert_eq!((sandbox.text("k.ptx").as_str(), sandbox.sh("ls").succeeds()), ("earlier", listing));

    sandbox.sh("scratch explain --deny -p build histogram.c").fails(1, &["no command compiles for a GPU"]);
    sandbox.sh("scratch explain -p build bins.rs").fails(2, &["no command for bins.rs"]);
    sandbox.sh("scratch explain -p .").fails(1, &["compile_commands.json"]);
    sandbox.sh("echo wrong > bad.cu; scratch explain -- nvcc -c bad.cu").fails(1, &["bad.cu"]);
}

#[test]
fn many_kernels_come_out_as_a_ranked_table() {
    let sandbox = Sandbox::new();
    let kernel = |words: u32| BINS.replace("bins", &format!("bins{words}")).replace("64", &words.to_string());
    sandbox.write("k.cu", (40..64).map(|words| kernel(4 * words)).collect::<String>() + "__global__ void plain() {}\n");
    let text = sandbox.sh("nvcc -arch=sm_90 -cubin k.cu; scratch explain k.cubin").succeeds();
    let rows: Vec<_> = text.lines().filter_map(|line| line.split_once(" bins")?.1.parse::<u32>().ok()).collect();
    assert_eq!(rows, (44..64).rev().map(|words| 4 * words).collect::<Vec<_>>());
    assert_holds(&text, &["and 4 more", "never had scratch: 1;", "kernels with scratch: 24 of 25"]);
    assert_eq!(sandbox.sh("scratch explain k.cubin --all").succeeds().matches("\nkernel ").count(), 25);
    sandbox.sh("scratch explain k.cubin --kernel plain --deny").fails(1, &["and 23 more"]);
    sandbox.sh("scratch explain k.cubin --kernel absent").fails(2, &["--kernel"]);
}
