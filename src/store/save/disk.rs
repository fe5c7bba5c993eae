//! The ways in which one file is written, and the facts about files that differ between systems.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::store::files::{self, folder_of, link_target};

const TEMPORARY_PREFIX: &str = ".promptree-";
const TEMPORARY_SUFFIX: &str = ".tmp";
/// The mode of a new file, before the user's umask takes its share.
const USUAL_MODE: u32 = 0o666;
pub const PRIVATE_MODE: u32 = 0o600;

/// Writes the file that `path` leads to. It keeps its owner, its mode and all its names.
/// A new file gets `mode`, or else the user's usual one.
pub fn write(path: &Path, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    let path = link_target(path);
    let replaced = writable(&path)?;
    if replaced.as_ref().is_some_and(has_hard_links) {
        return overwrite(&path, bytes);
    }

    let first_mode = if replaced.is_none() && mode.is_none() {
        USUAL_MODE
    } else {
        PRIVATE_MODE
    };
    let temporary = temporary_beside(&path, bytes, first_mode)?;
    if let Some(replaced) = &replaced {
        system::take_owner(temporary.as_file(), replaced);
        temporary
            .as_file()
            .set_permissions(replaced.permissions())?;
    } else if let Some(mode) = mode {
        system::set_mode(temporary.as_file(), mode)?;
    }

    put_in_place(temporary, &path)
}

pub fn create_folder(path: &Path, mode: Option<u32>) -> io::Result<()> {
    fs::create_dir(path)?;
    match mode {
        Some(mode) => system::set_mode(&File::open(path)?, mode),
        None => Ok(()),
    }
}

/// Replaces `path` by a file that only the user can read.
pub fn write_privately(path: &Path, bytes: &[u8]) -> io::Result<()> {
    writable(path)?;
    put_in_place(temporary_beside(path, bytes, PRIVATE_MODE)?, path)
}

/// The metadata of the file that would be replaced, if there is one.
fn writable(path: &Path) -> io::Result<Option<Metadata>> {
    if files::is_standard_input(path) {
        return Err(io::Error::other("it is no file; give a path"));
    }
    match fs::metadata(path) {
        Ok(file) if file.permissions().readonly() => Err(io::Error::other("the file is read-only")),
        found => Ok(found.ok()),
    }
}

/// A rename would part a file from its other names, so such a file is written where it lies.
/// It is emptied first, so that a write that is cut short leaves a beginning of the new text, which can be recognised.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).truncate(true).open(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

fn temporary_beside(path: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;

    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX).suffix(TEMPORARY_SUFFIX);
    system::create_with_mode(&mut builder, mode);
    let mut temporary = builder.tempfile_in(folder)?;

    // The lock tells `sweep` that the file is still being written.
    _ = temporary.as_file().try_lock();
    temporary.as_file_mut().write_all(bytes)?;
    Ok(temporary)
}

fn put_in_place(temporary: NamedTempFile, path: &Path) -> io::Result<()> {
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    Ok(())
}

/// Removes the temporary files that a killed promptree has left in a folder.
pub fn sweep(folder: &Path) {
    for path in files::entries(folder) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_temporary = name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX);
        if is_temporary && path.is_file() && !is_locked(&path) {
            _ = fs::remove_file(&path);
        }
    }
}

/// Whether a running program holds a lock on the file.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)))
}

pub use system::{create_private_folder, has_hard_links, identity, mode_of, symlink};

#[cfg(unix)]
mod system {
    use std::fs::{DirBuilder, File, Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
    use std::path::Path;

    pub fn has_hard_links(file: &Metadata) -> bool {
        file.is_file() && file.nlink() > 1
    }

    pub fn mode_of(path: &Path) -> Option<u32> {
        Some(path.metadata().ok()?.mode() & 0o7777)
    }

    /// It is the same for every name of one file.
    pub fn identity(path: &Path) -> Option<impl Ord + use<>> {
        let file = path.metadata().ok()?;
        Some((file.dev(), file.ino()))
    }

    pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)
    }

    pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
        file.set_permissions(Permissions::from_mode(mode))
    }

    pub fn create_with_mode(builder: &mut tempfile::Builder, mode: u32) {
        builder.permissions(Permissions::from_mode(mode));
    }

    /// Only root may give a file away, and only root is likely to need to.
    pub fn take_owner(file: &File, model: &Metadata) {
        _ = fchown(file, Some(model.uid()), Some(model.gid()));
    }
}

/// Windows has no modes, and stable Rust cannot count a file's names there.
#[cfg(windows)]
mod system {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::path::Path;

    pub fn has_hard_links(_: &Metadata) -> bool {
        false
    }

    pub fn mode_of(_: &Path) -> Option<u32> {
        None
    }

    pub fn identity(path: &Path) -> Option<impl Ord + use<>> {
        path.canonicalize().ok()
    }

    pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
        std::os::windows::fs::symlink_file(target, link)
    }

    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    pub fn set_mode(_: &File, _: u32) -> io::Result<()> {
        Ok(())
    }

    pub fn create_with_mode(_: &mut tempfile::Builder, _: u32) {}

    pub fn take_owner(_: &File, _: &Metadata) {}
}
