//! The compressed containers that browsers put files and values in.

use std::io::Read;

/// Bounds what a damaged or hostile length field can make us allocate.
const MAX_SIZE: usize = 1 << 30;

const MOZILLA_LZ4: &[u8] = b"mozLz40\0";
const FRAMED_SNAPPY: &[u8] = b"\xff\x06\0\0sNaPpY";
const CHROMIUM_WRAPPED_SNAPPY: &[u8] = b"\xff\x11\x02";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

/// The content of `bytes`, if they are compressed.
pub(super) fn unpack(bytes: &[u8]) -> Option<Vec<u8>> {
    if let Some(rest) = bytes.strip_prefix(MOZILLA_LZ4) {
        let (size, block) = rest.split_first_chunk()?;
        let size = u32::from_le_bytes(*size) as usize;
        return lz4_flex::block::decompress(block, size.min(MAX_SIZE)).ok();
    }
    if bytes.starts_with(FRAMED_SNAPPY) {
        return Some(framed_snappy(bytes));
    }
    if bytes.starts_with(ZSTD) {
        let mut content = Vec::new();
        let decoder = ruzstd::decoding::StreamingDecoder::new(bytes).ok()?;
        // What was read before an error is still worth searching.
        let _ = decoder.take(MAX_SIZE as u64).read_to_end(&mut content);
        return Some(content);
    }
    // Raw snappy has no signature, but hardly anything else decodes as it.
    bytes.strip_prefix(CHROMIUM_WRAPPED_SNAPPY).and_then(raw_snappy).or_else(|| raw_snappy(bytes))
}

pub(super) fn raw_snappy(bytes: &[u8]) -> Option<Vec<u8>> {
    /// At best, three bytes stand for a copy of 64.
    const MAX_RATIO: usize = 22;
    let size = snap::raw::decompress_len(bytes).ok()?;
    if size > MAX_SIZE.min(bytes.len().saturating_mul(MAX_RATIO)) {
        return None;
    }
    snap::raw::Decoder::new().decompress_vec(bytes).ok()
}

/// Not `snap`'s own reader, which insists on checksums that Firefox computes differently.
fn framed_snappy(mut bytes: &[u8]) -> Vec<u8> {
    const CHECKSUM: usize = 4;
    let mut content = Vec::new();
    while let Some((&[kind, low, middle, high], rest)) = bytes.split_first_chunk()
        && content.len() < MAX_SIZE
    {
        let length = u32::from_le_bytes([low, middle, high, 0]) as usize;
        let (chunk, rest) = rest.split_at(length.min(rest.len()));
        let data = chunk.get(CHECKSUM..).unwrap_or_default();
        match kind {
            0 => content.extend(raw_snappy(data).unwrap_or_default()),
            1 => content.extend(data),
            _ => {}
        }
        bytes = rest;
    }
    content
}
