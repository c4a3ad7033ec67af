//! The collector under NVIDIA's own driver. `tests/command/tune` runs it under a stand-in.

use super::{Collection, Profile};
use crate::process::shell;

#[test]
#[ignore = "needs an NVIDIA GPU, and nvcc on PATH"]
fn the_collector_sees_every_way_to_launch() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("launches.cu"), include_str!("launches.cu")).unwrap();
    let build =
        "nvcc -arch=native launches.cu -o static & nvcc -arch=native -cudart shared launches.cu -o dynamic; wait";
    assert!(shell(build).current_dir(&folder).status().unwrap().success());
    let collection = Collection::new(None).unwrap();
    let profile = |line: &str| {
        assert!(collection.attach(shell(line).current_dir(&folder)).unwrap().status().unwrap().success());
        collection.read().unwrap()
    };
    let launches = |profile: &Profile, symbol| profile.kernel(symbol).map_or(0, |kernel| kernel.launches);

    let children = profile("./static graph && ./dynamic graph");
    assert_eq!((launches(&children, "framed"), launches(&children, "empty")), (2, 20), "{children:?}");
    assert_eq!((children.gpus.len(), children.warnings()), (1, vec![]));
    let framed = children.kernel("framed").unwrap();
    let shape = &framed.blocks[0];
    assert_eq!((shape.block, shape.grid, shape.dynamic_shared_bytes), ([16, 4, 1], [6, 6], [512, 512]));
    assert_eq!((framed.stack_bytes, children.kernel("empty").unwrap().stack_bytes), (Some(256), Some(0)));
    assert!((8..=255).contains(&framed.registers) && (1_000..10_000_000).contains(&framed.nanoseconds));

    let killed = profile("./static killed");
    assert_eq!((launches(&killed, "framed"), killed.unfinished_processes), (1, 1));
    assert_eq!(Vec::from_iter(profile("./static fault").errors), [700]);
    assert!(!profile("./static refused").errors.is_empty());
    let many = profile("./static many");
    assert_eq!((launches(&many, "empty"), many.lost_launches), (1_000_000, 0));
    assert_eq!(many.kernel("empty").unwrap().blocks[0].grid, [1, 1000]);
}
