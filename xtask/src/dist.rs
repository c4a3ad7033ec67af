//! Packs the driver, the plugin and the header into an archive.

use crate::tools::{self, Product};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/scratch"),
    ("zsh", "share/zsh/site-functions/_scratch"),
    ("fish", "share/fish/vendor_completions.d/scratch.fish"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Where to put the archive
    #[arg(long, value_name = "FOLDER", default_value_os_t = tools::target_dir().join("dist"))]
    out: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    println!("{}", pack(&crate::setup::product()?, &args.out)?.display());
    Ok(())
}

/// Writes `scratch-VERSION-ARCH-OS.tar.gz`, which holds one folder of that name, laid out as an install prefix.
pub fn pack(product: &Product, out: &Path) -> Result<PathBuf> {
    let version = String::from_utf8(tools::run(Command::new(&product.driver).arg("--version"))?.stdout)?;
    let version = version.split_whitespace().nth(1).context("the driver prints no version")?;
    let name = format!("scratch-{version}-{}-{}", env::consts::ARCH, env::consts::OS);

    let cannot_write = || format!("cannot write in {}", out.display());
    fs::create_dir_all(out).with_context(cannot_write)?;
    let staging = tempfile::tempdir_in(out).with_context(cannot_write)?;
    lay_out(product, &staging.path().join(&name))?;

    let archive = format!("{name}.tar.gz");
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mode=go=rX"]);
    tools::run(tar.args(["--file", &archive, &name]).current_dir(&staging))?;
    fs::rename(staging.path().join(&archive), out.join(&archive)).with_context(cannot_write)?;
    Ok(out.join(archive))
}

fn lay_out(product: &Product, prefix: &Path) -> Result<()> {
    let place = |relative: &Path| {
        let path = prefix.join(relative);
        fs::create_dir_all(path.parent().unwrap_or(prefix)).map(|()| path)
    };
    let root = tools::root();
    let mut copies = vec![
        (product.driver.clone(), PathBuf::from("bin/scratch")),
        (product.plugin.clone(), "lib/libscratch.so".into()),
        (root.join("cpp/include/scratch.h"), "include/scratch.h".into()),
    ];
    let docs = tools::files_under(&root.join("docs"), &["md", "svg", "json"])?;
    for file in docs.into_iter().chain(["README.md", "LICENSE"].map(|name| root.join(name))) {
        let relative = Path::new("share/doc/scratch").join(file.strip_prefix(&root)?);
        copies.push((file, relative));
    }
    for (file, relative) in copies {
        fs::copy(&file, place(&relative)?).with_context(|| format!("cannot copy {}", file.display()))?;
    }
    for (shell, relative) in COMPLETIONS {
        let script = tools::run(Command::new(&product.driver).args(["completions", shell]))?.stdout;
        fs::write(place(Path::new(relative))?, script)?;
    }
    Ok(())
}
