//! JSON that travels inside a PNG, as base64 in a text chunk.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};

use crate::formats::Fault;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The most that a compressed chunk may unpack to, in bytes.
const MAX_UNPACKED: usize = 256 << 20;

pub fn is_png(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!("this PNG is damaged ({cause}); export it again"))
}

/// The content under the first of `keywords` that the picture has. The image itself is not decoded.
pub fn read(bytes: &[u8], keywords: &[&str]) -> Result<Option<Vec<u8>>, Fault> {
    let limits = png::Limits {
        bytes: MAX_UNPACKED,
    };
    let mut picture = png::Decoder::new_with_limits(Cursor::new(bytes), limits)
        .read_info()
        .map_err(damaged)?;
    // Text usually comes after the image data.
    picture.finish().map_err(damaged)?;

    for keyword in keywords {
        if let Some(mut digits) = text_chunk(picture.info(), keyword).map_err(damaged)? {
            digits.retain(|c| !c.is_whitespace() && c != '=');
            // Some programs write the alphabet that is safe in a URL.
            let digits = digits.replace('-', "+").replace('_', "/");
            return match BASE64_STANDARD_NO_PAD.decode(digits) {
                Ok(content) => Ok(Some(content)),
                Err(_) => Err(damaged("its text is not valid base64")),
            };
        }
    }
    Ok(None)
}

/// The text under `keyword`. A plain chunk wins over a compressed one, and that over an international one.
fn text_chunk(info: &png::Info, keyword: &str) -> Result<Option<String>, png::DecodingError> {
    for chunk in &info.uncompressed_latin1_text {
        if chunk.keyword.eq_ignore_ascii_case(keyword) {
            return Ok(Some(chunk.text.clone()));
        }
    }
    for chunk in &info.compressed_latin1_text {
        if chunk.keyword.eq_ignore_ascii_case(keyword) {
            let mut chunk = chunk.clone();
            chunk.decompress_text_with_limit(MAX_UNPACKED)?;
            return chunk.get_text().map(Some);
        }
    }
    for chunk in &info.utf8_text {
        if chunk.keyword.eq_ignore_ascii_case(keyword) {
            let mut chunk = chunk.clone();
            chunk.decompress_text_with_limit(MAX_UNPACKED)?;
            return chunk.get_text().map(Some);
        }
    }
    Ok(None)
}

/// The picture with `content` under `keyword`, in place of what was there. Every other chunk keeps its bytes.
pub fn write(bytes: &[u8], keyword: &str, content: &[u8]) -> Result<Vec<u8>, Fault> {
    let mut unwritten = Some(new_text_chunk(keyword, content)?);
    let mut written = SIGNATURE.to_vec();
    let mut rest = bytes.strip_prefix(SIGNATURE).unwrap_or_default();

    loop {
        let Some((chunk, after)) = split_chunk(rest) else {
            return Err(damaged("it is cut short"));
        };
        let kind = &chunk[4..8];
        let label = chunk[8..]
            .split(|&byte| byte == 0)
            .next()
            .unwrap_or_default();
        let is_replaced = matches!(kind, b"tEXt" | b"zTXt" | b"iTXt")
            && label.eq_ignore_ascii_case(keyword.as_bytes());
        let is_end = kind == b"IEND";

        if (is_replaced || is_end)
            && let Some(new_chunk) = unwritten.take()
        {
            written.extend(new_chunk);
        }
        if is_end {
            written.extend(rest);
            return Ok(written);
        }
        if !is_replaced {
            written.extend(chunk);
        }
        rest = after;
    }
}

/// The first chunk, and the bytes after it.
fn split_chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    /// A chunk's length, type and checksum take four bytes each.
    const FRAMING: usize = 12;

    let length = u32::from_be_bytes(*bytes.first_chunk()?) as usize;
    bytes.split_at_checked(length + FRAMING)
}

fn new_text_chunk(keyword: &str, content: &[u8]) -> Result<Vec<u8>, Fault> {
    let digits = BASE64_STANDARD.encode(content);
    let body = [b"tEXt", keyword.as_bytes(), b"\0", digits.as_bytes()].concat();
    let Ok(length) = u32::try_from(body.len() - 4) else {
        return Err(Fault::new("this is too much for a PNG to hold"));
    };

    let checksum = crc32fast::hash(&body);
    Ok([&length.to_be_bytes(), &body[..], &checksum.to_be_bytes()].concat())
}
