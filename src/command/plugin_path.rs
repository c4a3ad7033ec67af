//! `scratch plugin-path`.

use crate::failure::{Failure, Result};
use crate::files;
use crate::hosts::Host;
use crate::installation::Installation;
use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const PLUGIN: &str = "libscratch.so";

pub fn run(compiler: Option<&OsStr>, installation: &Installation) -> Result {
    let plugin = match compiler {
        None => find(installation)?,
        Some(name) => {
            let refuse = |problem| Failure::usage(format!("{} {problem}", name.display()));
            let program = which::which(name).map_err(|_| refuse("is not a program"))?;
            let host = Host::at(&program).ok_or_else(|| refuse("is not a compiler that is built on LLVM"))?;
            find_for(&host, installation).map_err(|problem| Failure::new(format!("{}: {problem}", name.display())))?
        }
    };
    files::print([plugin.as_os_str().as_bytes(), b"\n"].concat())
}

/// A plugin that the host loads: this program's, or one that was built for the host. Else the cause and the remedy.
pub fn find_for(host: &Host, installation: &Installation) -> std::result::Result<PathBuf, String> {
    let cache = cache().map_err(|failure| failure.message)?;
    let fits = installation.llvm.is_some_and(|llvm| host.has_llvm_like(&llvm.version()));
    let (ours, own) = (if fits { find(installation).ok() } else { None }, host.own_plugin(&cache));
    let mut problem = "and no plugin is built for that".to_owned();
    for plugin in ours.into_iter().chain(own.is_file().then_some(own)) {
        match host.load(&plugin) {
            Ok(()) => return Ok(plugin),
            Err(cause) => problem = format!("but does not load the plugin: {cause}"),
        }
    }
    Err(format!("{} has LLVM {}, {problem}; {}", host.program.display(), host.version, host.remedy(&cache)))
}

fn cache() -> Result<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let cache = configured.or_else(|| Some(env::home_dir()?.join(".cache")));
    cache.ok_or_else(|| Failure::new("there is no home folder for plugins; set XDG_CACHE_HOME to a folder"))
}

/// The plugin beside this program, as in a build folder or an archive; else the embedded one, written out.
pub fn find(installation: &Installation) -> Result<PathBuf> {
    let (program, embedded) = (&installation.program, installation.llvm_for("the plugin")?.embedded_plugin());
    let folders = [program.parent().map(Path::to_owned), program.ancestors().nth(2).map(|prefix| prefix.join("lib"))];
    if let Some(plugin) = folders.into_iter().flatten().map(|folder| folder.join(PLUGIN)).find(|path| path.is_file()) {
        return Ok(plugin);
    }
    if embedded.is_empty() {
        return Err(Failure::new(format!(
            "{PLUGIN} is not beside {}, and a debug build holds no copy",
            program.display()
        )));
    }
    let cache = cache()?;
    write_out(embedded, &cache).map_err(|error| {
        Failure::new(format!(
            "cannot write out the plugin: {}: {error}; set XDG_CACHE_HOME to a folder",
            cache.display()
        ))
    })
}

/// Each build has its own folder, and the file appears whole, so callers at the same moment cannot disturb each other.
fn write_out(plugin: &[u8], cache: &Path) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(plugin);
    let folder = cache.join(format!("gpu-scratch/plugins/{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish()));
    let path = folder.join(PLUGIN);
    if !fs::read(&path).is_ok_and(|found| found == plugin) {
        fs::create_dir_all(folder)?;
        files::replace(&path, plugin)?;
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    #[test]
    fn first_calls_at_the_same_moment_all_get_the_whole_plugin() {
        const CALLERS: usize = 16;
        let (cache, start) = (tempfile::tempdir().unwrap(), Barrier::new(CALLERS));
        let plugin = vec![7; 1 << 20];
        std::thread::scope(|scope| {
            for _ in 0..CALLERS {
                scope.spawn(|| {
                    start.wait();
                    assert!(fs::read(write_out(&plugin, cache.path()).unwrap()).unwrap() == plugin);
                });
            }
        });
        let path = write_out(&plugin, cache.path()).unwrap();
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }

    #[test]
    fn a_damaged_copy_is_replaced_and_another_build_is_kept() {
        let cache = tempfile::tempdir().unwrap();
        let (old, new) = (write_out(b"old", cache.path()).unwrap(), write_out(b"new", cache.path()).unwrap());
        fs::write(&new, b"ne").unwrap();
        assert_eq!(write_out(b"new", cache.path()).unwrap(), new);
        assert_eq!([fs::read(old).unwrap(), fs::read(new).unwrap()], [b"old", b"new"]);
    }
}
