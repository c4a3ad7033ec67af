//! The wheel: built from its sdist, installed outside the checkout, and put through `tests/python`.

use crate::sandbox::Sandbox;
use xtask::tools;

#[test]
fn the_wheel_installs_and_passes_its_tests() {
    let sandbox = Sandbox::new();
    let [root, frameworks, cuda, target] =
        [tools::root(), tools::frameworks(), tools::cuda_home(), tools::target_dir()]
            .map(|path| path.display().to_string());
    // Dependencies are built once, in a folder that the running cargo does not use.
    sandbox
        .sh(&format!(
            "here=$PWD; (cd '{root}'; '{frameworks}/bin/maturin' sdist --out \"$here\")
             tar -xmf gpu_scratch-*.tar.gz; cd gpu_scratch-*/
             '{frameworks}/bin/maturin' build --target-dir '{target}/wheel' --out \"$here\"; cd ..
             rm -r gpu_scratch-*/ bin/scratch bin/libscratch.so
             python3 -m venv --without-pip venv
             python3 -m pip --python venv/bin/python install --no-index gpu_scratch-*-abi3-*.whl
             echo 'import site; site.addsitedir(\"{frameworks}\")' > \"$(echo venv/lib/*/site-packages)/frameworks.pth\"
             . venv/bin/activate
             export CUDA_HOME='{cuda}' CUDA_PATH='{cuda}' LD_LIBRARY_PATH='{cuda}/lib'
             python -m pytest -q -p no:cacheprovider '{root}/tests/python'"
        ))
        .succeeds();
}
