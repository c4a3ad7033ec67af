//! An empty folder in which the product is installed.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};
use tempfile::TempDir;
use xtask::tools::{self, Product};

/// A CUDA and HIP kernel whose 256-byte array stock LLVM leaves in scratch.
pub const HISTOGRAM: &str = include_str!("../../examples/hosts/histogram.cu");

/// The like, for nvcc.
pub const BINS: &str =
    "extern \"C\" __global__ void __launch_bounds__(128) bins(const unsigned char *text, unsigned *out) {
  unsigned counts[64] = {}, best = 0, thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned i = 0; i < 1000; i++) {
    unsigned symbol = text[1000 * thread + i] % 64;
    if (++counts[symbol] > counts[best]) best = symbol;
  }
  out[thread] = best;
}
";

pub fn product() -> Product {
    Product::under_test(env!("CARGO_BIN_EXE_scratch"))
}

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Run {
    /// Absent after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Expects a short message that holds each of `causes`.
    #[track_caller]
    pub fn fails(&self, status: i32, causes: &[&str]) {
        assert_eq!(self.status, Some(status), "{self:?}");
        assert!(self.stderr.contains("error: ") && self.stderr.len() < 1500, "{self:?}");
        assert!(!self.stderr.contains('\u{1b}'), "{self:?}");
        assert_holds(&self.stderr, causes);
    }
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

impl Sandbox {
    pub fn new() -> Self {
        // On the build's file system, so that hard links work. A symbolic link would lead back to the build folder.
        let sandbox = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let (bin, Product { plugin, driver }) = (sandbox.path("bin"), product());
        fs::create_dir(&bin).unwrap();
        fs::hard_link(driver, bin.join("scratch")).unwrap();
        fs::hard_link(plugin, bin.join("libscratch.so")).unwrap();
        for name in ["opt", "llc", "clang", "clang++", "ld.lld"] {
            symlink(tools::llvm(name), bin.join(format!("{name}-22"))).unwrap();
        }
        symlink(tools::gpu_rustc(), bin.join("rustc")).unwrap();
        sandbox
    }

    /// With a copy of `examples/FOLDER`.
    pub fn with_example(folder: &str) -> Self {
        let sandbox = Self::new();
        for entry in fs::read_dir(tools::root().join("examples").join(folder)).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                fs::copy(entry.path(), sandbox.0.path().join(entry.file_name())).unwrap();
            }
        }
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.bytes(name)).into_owned()
    }

    /// Runs shell commands in the folder, stopping at the first that fails.
    pub fn sh(&self, script: &str) -> Run {
        self.sh_with(script, |_| true)
    }

    /// Clang takes a `ptxas` on `PATH` for a CUDA toolkit, and then needs fewer flags. It ignores `CUDA_HOME`.
    pub fn sh_without_cuda_on_path(&self, script: &str) -> Run {
        let script = format!("export CUDA_HOME={:?}\n{script}", tools::cuda_home());
        self.sh_with(&script, |folder| !folder.join("ptxas").exists() || folder.join("bash").exists())
    }

    fn sh_with(&self, script: &str, on_path: impl Fn(&PathBuf) -> bool) -> Run {
        let others = tools::search_path().unwrap();
        let path =
            env::join_paths([self.path("bin")].into_iter().chain(env::split_paths(&others).filter(on_path))).unwrap();
        let mut shell = Command::new("bash");
        shell.args(["-e", "-o", "pipefail", "-c", script]).current_dir(&self.0).stdin(Stdio::null());
        for variable in ["SCRATCH_OPTIONS", "SCRATCH_LOG", "CLICOLOR_FORCE", "CXX", "CXXFLAGS"] {
            shell.env_remove(variable);
        }
        let output = shell.env("PATH", path).env("XDG_CACHE_HOME", self.path("cache")).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Compiles `source`, which may include the examples' `kernel.h`, to unoptimised IR in `kernel.ll`.
    pub fn front_end(&self, source: &str, processor: &str, flags: &str) {
        self.write("kernel.h", include_str!("../../examples/hosts/kernel.h"));
        self.write("kernel.cu", source);
        let language = if processor.starts_with("sm_") { "cuda --cuda-feature=+ptx80" } else { "hip" };
        self.sh(&format!(
            "clang-22 -x {language} --offload-arch={processor} --offload-device-only -nogpuinc -nogpulib -w -O3 \
             -Xclang -disable-llvm-passes -emit-llvm -S {flags} kernel.cu -o kernel.ll"
        ))
        .succeeds();
    }
}

/// The `sh` blocks under one heading of a page in `docs/`.
pub fn documented(page: &str, heading: &str) -> String {
    let page = fs::read_to_string(tools::root().join("docs").join(page)).unwrap();
    let section = page.split("\n## ").find(|section| section.lines().next() == Some(heading)).expect(heading);
    let script: String = section.split("```sh\n").skip(1).filter_map(|block| block.split("```").next()).collect();
    assert!(!script.is_empty(), "no commands under {heading}");
    script
}
