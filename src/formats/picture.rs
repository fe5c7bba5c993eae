//! JSON that travels inside a PNG, as base64 in a text chunk.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};

use super::Fault;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The most that a compressed chunk may unpack to, in bytes.
const MAX_UNPACKED: usize = 256 << 20;

pub fn is_png(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!("this PNG is damaged ({cause}); export it again"))
}

/// What the first of `keywords` that the picture has holds. The image itself is not decoded.
pub fn read(bytes: &[u8], keywords: &[&str]) -> Result<Option<Vec<u8>>, Fault> {
    let limits = png::Limits {
        bytes: MAX_UNPACKED,
    };
    let mut picture = png::Decoder::new_with_limits(Cursor::new(bytes), limits)
        .read_info()
        .map_err(damaged)?;
    // Text usually comes after the image data.
    picture.finish().map_err(damaged)?;
    let info = picture.info();
    let text_of = |keyword: &&str| {
        let plain = info
            .uncompressed_latin1_text
            .iter()
            .find(|chunk| chunk.keyword.eq_ignore_ascii_case(keyword));
        let packed = info
            .compressed_latin1_text
            .iter()
            .find(|chunk| chunk.keyword.eq_ignore_ascii_case(keyword));
        plain
            .map(|chunk| Ok(chunk.text.clone()))
            .or(packed.cloned().map(|mut chunk| {
                chunk
                    .decompress_text_with_limit(MAX_UNPACKED)
                    .and_then(|()| chunk.get_text())
            }))
    };
    let Some(mut digits) = keywords
        .iter()
        .find_map(text_of)
        .transpose()
        .map_err(damaged)?
    else {
        return Ok(None);
    };
    digits.retain(|c| !c.is_whitespace() && c != '=');
    BASE64_STANDARD_NO_PAD
        .decode(digits)
        .map(Some)
        .map_err(|_| damaged("its text is not valid base64"))
}

/// The picture with `content` under `keyword`, in place of what was there. Every other chunk keeps its bytes.
pub fn write(bytes: &[u8], keyword: &str, content: &[u8]) -> Result<Vec<u8>, Fault> {
    let body = [
        b"tEXt",
        keyword.as_bytes(),
        b"\0",
        BASE64_STANDARD.encode(content).as_bytes(),
    ]
    .concat();
    let length = u32::try_from(body.len() - 4)
        .map_err(|_| Fault::new("this is too much for a PNG to hold"))?;
    let mut fresh = Some(
        [
            &length.to_be_bytes(),
            &body[..],
            &crc32fast::hash(&body).to_be_bytes(),
        ]
        .concat(),
    );
    let (mut written, mut rest) = (
        SIGNATURE.to_vec(),
        bytes.strip_prefix(SIGNATURE).unwrap_or_default(),
    );
    loop {
        let length = rest
            .first_chunk()
            .map(|length| u32::from_be_bytes(*length) as usize);
        let (chunk, after) = length
            .and_then(|length| rest.split_at_checked(length + 12))
            .ok_or(damaged("it is cut short"))?;
        let (kind, label) = (
            &chunk[4..8],
            chunk[8..]
                .split(|&byte| byte == 0)
                .next()
                .unwrap_or_default(),
        );
        let is_replaced =
            matches!(kind, b"tEXt" | b"zTXt") && label.eq_ignore_ascii_case(keyword.as_bytes());
        if is_replaced || kind == b"IEND" {
            written.extend(fresh.take().unwrap_or_default());
        }
        if kind == b"IEND" {
            return Ok([&written, rest].concat());
        }
        written.extend(if is_replaced { &[] } else { chunk });
        rest = after;
    }
}
