//! One file inside a zip archive. No other file in it is ever unpacked.

use std::io::{Cursor, Read, Write};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::formats::Fault;

/// The most that an archive may unpack to, in bytes.
const MAX_UNPACKED: u64 = 256 << 20;

/// RisuAI also saves cards as a JPEG with the archive after it.
pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK") || (bytes.starts_with(b"\xff\xd8\xff") && open(bytes).is_ok())
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!(
        "this archive is damaged ({cause}); export it again"
    ))
}

fn open(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, Fault> {
    ZipArchive::new(Cursor::new(bytes)).map_err(damaged)
}

fn too_large() -> Fault {
    Fault::new(format!(
        "this archive unpacks to more than {} MB, the most that is read",
        MAX_UNPACKED >> 20
    ))
}

/// The path of the file called `name` that is nearest the top. Zipping a folder puts every file inside that.
pub fn find(bytes: &[u8], name: &str) -> Result<Option<String>, Fault> {
    let archive = open(bytes)?;
    let paths = archive.file_names().flatten();
    let nearest = paths
        .filter(|path| path.rsplit('/').next() == Some(name) && !path.starts_with("__MACOSX/"))
        .min_by_key(|path| path.matches('/').count());
    Ok(nearest.map(|path| path.to_string()))
}

/// The content of the file `name`, if the archive has one.
pub fn read(bytes: &[u8], name: &str) -> Result<Option<Vec<u8>>, Fault> {
    let mut archive = open(bytes)?;
    let stated_size = archive.decompressed_size();
    if stated_size.is_some_and(|size| size > MAX_UNPACKED.into()) {
        return Err(too_large());
    }

    let file = match archive.by_name(name) {
        Ok(file) => file,
        Err(ZipError::FileNotFound) => return Ok(None),
        Err(error) => return Err(damaged(error)),
    };

    // The sizes that an archive states may be untrue.
    let mut content = Vec::new();
    let size = file
        .take(MAX_UNPACKED + 1)
        .read_to_end(&mut content)
        .map_err(damaged)?;
    if size as u64 > MAX_UNPACKED {
        return Err(too_large());
    }
    Ok(Some(content))
}

/// The archive with `content` in the file `name`. The others keep their packed bytes and their order.
pub fn write(bytes: &[u8], name: &str, content: &[u8]) -> Result<Vec<u8>, Fault> {
    let mut archive = open(bytes)?;
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer
        .set_raw_comment(archive.comment().into())
        .map_err(damaged)?;

    let replaced = archive.index_for_name(name);
    let mut start = bytes.len() as u64;
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(damaged)?;
        start = start.min(file.header_start());
        if Some(index) == replaced {
            writer
                .start_file(name, SimpleFileOptions::default())
                .map_err(damaged)?;
            writer.write_all(content).map_err(damaged)?;
        } else {
            writer.raw_copy_file(file).map_err(damaged)?;
        }
    }

    // What precedes the archive, such as a JPEG, is kept.
    let mut written = bytes[..start as usize].to_vec();
    written.extend(writer.finish().map_err(damaged)?.into_inner());
    Ok(written)
}
