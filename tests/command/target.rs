//! `scratch target`, and the loading of descriptors.

use crate::sandbox::{Sandbox, assert_holds, documented};
use scratch::target::{self, Descriptor, MAX_DESCRIPTOR_BYTES, MAX_EXTENDS_DEPTH};
use serde_json::Value;
use std::fs;
use xtask::tools;

fn load(sandbox: &Sandbox, name: &str) -> Descriptor {
    target::load(sandbox.path(name).to_str().unwrap()).unwrap()
}

#[track_caller]
fn refused(text: &str, status: i32, causes: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("my.toml", text);
    sandbox.sh("scratch target check my.toml").fails(status, causes);
}

#[test]
fn every_builtin_is_listed_and_passes_its_check() {
    let sandbox = Sandbox::new();
    let list = sandbox.sh("scratch target list").succeeds();
    let listed: Vec<_> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(listed, target::builtin_names().collect::<Vec<_>>());
    for name in listed {
        assert_holds(&sandbox.sh(&format!("scratch target check {name}")).succeeds(), &["an indexed array compiles"]);
    }
}

#[test]
fn what_show_prints_is_complete_and_loads_again() {
    let sandbox = Sandbox::new();
    for name in target::builtin_names() {
        sandbox.sh(&format!("scratch target show {name} > shown.toml")).succeeds();
        assert!(!sandbox.text("shown.toml").contains("extends"));
        assert_eq!(load(&sandbox, "shown.toml"), target::load(name).unwrap());
    }
    sandbox.sh("scratch target check <(scratch target show host)").succeeds();
}

#[test]
fn a_descriptor_without_the_optional_keys_loads_and_leaves_their_features_off() {
    let sandbox = Sandbox::new();
    sandbox.write("whole.toml", include_str!("../descriptors/format-1-without-optional-keys.toml"));
    sandbox.sh("scratch target check whole.toml").succeeds();
    let loaded = load(&sandbox, "whole.toml");
    let (shared, costs) = (loaded.shared.unwrap(), loaded.costs.unwrap());
    assert_eq!((shared.barrier, shared.atomic_updates, costs.batch_size), (None, false, 0));
}

#[test]
fn a_new_descriptor_is_its_base_with_and_without_the_comment_signs() {
    let sandbox = Sandbox::new();
    for base in target::builtin_names() {
        let text = sandbox.sh(&format!("scratch target new 'my \"gpu\"' --extends {base}")).succeeds();
        let mut expected = target::load(base).unwrap();
        expected.name = "my \"gpu\"".into();
        let (introduction, keys) = text.split_once("\n\n").unwrap();
        assert_holds(keys, &["## `scratch-byval`", "\n# byval = "]);
        for text in [text.clone(), format!("{introduction}\n{}", keys.replace("\n# ", "\n"))] {
            sandbox.write("new.toml", text);
            assert_eq!(load(&sandbox, "new.toml"), expected);
        }
    }
    sandbox.sh("scratch target new -o new.toml").fails(1, &["new.toml already exists"]);
    sandbox
        .sh("mkdir below; scratch target new --extends new.toml -o below/a.toml; scratch target show below/a.toml")
        .succeeds();
}

#[test]
fn errors_give_the_file_the_line_the_key_and_the_nearest_spelling() {
    for (lines, message) in [
        ("procesor = \"sm_80\"", "my.toml:2: procesor: unknown key; did you mean \"processor\"?"),
        (
            "[passes]\nlower_alloca = true",
            "my.toml:3: passes.lower_alloca: unknown key; did you mean \"lower-alloca\"?",
        ),
        ("[pases]\nbyval = true", "my.toml:2: pases: unknown key; did you mean \"passes\"?"),
        ("passes.Byval = true", "my.toml:2: passes.Byval: unknown key; did you mean \"byval\"?"),
        ("i128 = true", "my.toml:2: i128: unknown key; it belongs under [passes]"),
        ("[passes]\npolicy = \"off\"", "my.toml:3: passes.policy: unknown key; it belongs above the first section"),
        (
            "policy = \"sped\"",
            "my.toml:2: policy: must be one of speed, eliminate, off, not \"sped\"; did you mean \"speed\"?",
        ),
        ("[passes]\n\nbyval = \"yes\"", "my.toml:4: passes.byval: must be true or false, not string \"yes\""),
        ("[registers]\nper-thread = -1", "my.toml:3: registers.per-thread: must be a whole number"),
        ("[registers]\nvector-words = [2, \"4\"]", "my.toml:3: registers.vector-words[1]: must be a whole number"),
        ("\nmax-block-size = 0", "my.toml:3: max-block-size: must be from 1 to 1024"),
        ("format = 2\nnew-key = 1", "my.toml:2: format: is 2, but this release reads format 1"),
        ("name = unquoted", "my.toml:2: not TOML"),
    ] {
        refused(&format!("extends = \"sm_90\"\n{lines}\n"), 2, &[message]);
    }
    refused("\nextends = \"gfx924\"", 2, &["my.toml:2: extends: ", "did you mean \"gfx942\"?"]);
    refused("extends = 3", 2, &["my.toml:1: extends: must be"]);
    refused("extends = \"host\"\n[launch]\n", 2, &["my.toml:2: launch.wave-size: is missing"]);
    refused("format = 1\n", 2, &["my.toml: triple: is missing"]);
}

#[test]
fn check_holds_a_descriptor_against_llvm() {
    for (lines, causes) in [
        ("processor = \"gfx924\"", &["my.toml:2: processor: ", "did you mean"][..]),
        ("features = \"+xnak\"", &["my.toml:2: features: ", "did you mean \"xnack\"?"]),
        ("triple = \"amdgnc-amd-amdhsa\"", &["my.toml:2: triple: ", "did you mean \"amdgcn-amd-amdhsa\"?"]),
        ("triple = \"amdgcn-amd-amdhas\"", &["my.toml:2: triple: ", "\"amdhas\""]),
        ("data-layout = \"e-p:32:32\"", &["my.toml:2: data-layout: differs", "-A5"]),
        ("address-spaces.alloca = 0", &["my.toml:2: address-spaces.alloca: is 0", "address space 5"]),
        ("address-spaces.shared = 2", &["my.toml:2: address-spaces.shared: is 2", "it is 3"]),
        ("shared.block-size = [\"llvm.amdgcn.dispatch\"]", &["my.toml:2: shared.block-size: ", "no intrinsic"]),
    ] {
        refused(&format!("extends = \"gfx942\"\n{lines}\n"), 2, causes);
    }
    refused("extends = \"gfx942\"\nshared.per-block = 131072\n", 1, &["probe", "shared.per-block", "exceeds limit"]);
}

#[test]
fn a_file_extends_from_its_own_folder_and_errors_name_the_right_file() {
    let sandbox = Sandbox::new();
    sandbox.write("gpus/base.toml", "extends = \"sm_80\"\npolicy = \"off\"\npasses.i128 = true\n");
    sandbox.write("gpus/mine.toml", "extends = \"base.toml\"\npolicy = \"eliminate\"\npasses.byval = false\n");
    let mine = load(&sandbox, "gpus/mine.toml");
    assert_eq!((mine.name.as_str(), mine.processor.as_str()), ("mine", "sm_80"));
    assert_eq!((mine.policy.to_string().as_str(), mine.passes.i128, mine.passes.byval), ("eliminate", true, false));

    sandbox.write("gpus/base.toml", "extends = \"sm_80\"\n\npasses.i182 = true\n");
    sandbox.sh("scratch target show gpus/mine.toml").fails(2, &["gpus/base.toml:3: passes.i182"]);
    sandbox.write("gpus/base.toml", "extends = \"../gpus/mine.toml\"\n");
    sandbox.sh("scratch target show gpus/mine.toml").fails(2, &["gpus/base.toml:1: extends", "extend itself"]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let sandbox = Sandbox::new();
    let clean = fs::read_to_string(tools::root().join("targets/amdgcn.toml")).unwrap();
    sandbox.write("saved.toml", format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_eq!(load(&sandbox, "saved.toml"), target::load("amdgcn").unwrap());
    refused("\u{feff}extends = \"sm_90\"\r\n\r\nnmae = \"x\"\r\n", 2, &["my.toml:3: nmae"]);
}

#[test]
fn the_limits_on_size_nesting_and_depth() {
    let sandbox = Sandbox::new();
    let padded = |size: usize| format!("extends = \"host\"\n#{}", "x".repeat(size - 18));
    sandbox.write("largest.toml", padded(MAX_DESCRIPTOR_BYTES));
    load(&sandbox, "largest.toml");
    refused(&padded(MAX_DESCRIPTOR_BYTES + 1), 2, &["limit of 1 MiB"]);
    sandbox.sh("scratch target show /dev/zero").fails(2, &["limit of 1 MiB"]);
    refused(&format!("name = {}", "[".repeat(100_000)), 2, &["my.toml:1: not TOML"]);

    sandbox.write("1.toml", "extends = \"host\"");
    for depth in 2..=MAX_EXTENDS_DEPTH + 1 {
        sandbox.write(&format!("{depth}.toml"), format!("extends = \"{}.toml\"", depth - 1));
    }
    load(&sandbox, &format!("{MAX_EXTENDS_DEPTH}.toml"));
    sandbox.sh(&format!("scratch target show {}.toml", MAX_EXTENDS_DEPTH + 1)).fails(2, &["limit of 16"]);
}

#[test]
fn the_air64_walk_through() {
    let sandbox = Sandbox::with_example("air64");
    let page = fs::read_to_string(tools::root().join("docs/descriptors.md")).unwrap();
    assert_holds(&page, &[&sandbox.text("air64.toml")]);
    let printed = sandbox.sh(&documented("descriptors.md", "A new target: Apple's air64")).succeeds();
    assert_holds(&printed, &["IR and bitcode only", "an array of i128 compiles"]);
    let output = sandbox.text("box.air.ll");
    assert_holds(&output, &["target triple = \"air64-apple-macosx14.0.0\"", "-n8:16:32\"", "<2 x i64>"]);
    assert!(!output.contains("i128") && !output.contains("julia.gpu.alloca"), "{output}");
}

/// A table of the keys in `section`, then one for each section in it.
fn key_reference(title: &str, section: &Value) -> String {
    let describe = |schema: &Value| schema["description"].as_str().unwrap_or_default().replace('\n', " ");
    let keys = section["properties"].as_object().unwrap();
    let (sections, keys): (Vec<_>, Vec<_>) = keys.iter().partition(|(_, schema)| schema["properties"].is_object());
    let mut text = format!("\n### {title}\n\n{}\n\n| Key | Type | Meaning |\n|---|---|---|\n", describe(section));
    for (name, schema) in keys {
        let kind = match (schema["oneOf"].as_array(), schema["items"]["type"].as_str()) {
            (Some(words), _) => words.iter().map(|word| word["const"].to_string()).collect::<Vec<_>>().join(", "),
            (_, Some(item)) => format!("{item}s"),
            _ => schema["type"].as_str().unwrap().to_owned(),
        };
        text += &format!("| `{name}` | {kind} | {} |\n", describe(schema));
    }
    text + &sections.iter().map(|(name, schema)| key_reference(&format!("`[{name}]`"), schema)).collect::<String>()
}

#[test]
fn the_published_schema_and_key_reference_are_current() {
    const MARK: &str = "<!-- The rest is generated from src/planner/target/schema.rs. -->\n";
    let schema = Sandbox::new().sh("scratch target schema").succeeds();
    let docs = tools::root().join("docs");
    let page = fs::read_to_string(docs.join("descriptors.md")).unwrap();
    let reference = key_reference("Top level", &serde_json::from_str(&schema).unwrap());
    let page = format!("{}{MARK}{reference}", page.split_once(MARK).unwrap().0);
    for (name, current) in [("descriptor.schema.json", schema), ("descriptors.md", page)] {
        if std::env::var_os("SCRATCH_BLESS").is_some() {
            fs::write(docs.join(name), &current).unwrap();
        }
        let is_current = fs::read_to_string(docs.join(name)).unwrap() == current;
        assert!(is_current, "docs/{name} is stale: run `SCRATCH_BLESS=1 cargo test --test command published`");
    }
}
