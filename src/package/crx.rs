//! The header that Chromium puts in front of a ZIP. Its key decides the extension's id.

use sha2::{Digest, Sha256};

use super::invalid;
use crate::Error;

// Field numbers in the version 3 header, a protocol buffer.
const RSA_PROOF: u64 = 2;
const ECDSA_PROOF: u64 = 3;
const SIGNED_DATA: u64 = 10_000;
const KEY_OR_ID: u64 = 1;

#[derive(Debug)]
pub(super) struct Header {
    /// Where the ZIP starts.
    pub(super) length: usize,
    /// The developer's public key.
    pub(super) key: Option<Vec<u8>>,
}

impl Header {
    /// `None` if the file is not a CRX.
    pub(super) fn read(bytes: &[u8]) -> Result<Option<Self>, Error> {
        if !bytes.starts_with(b"Cr24") {
            return Ok(None);
        }
        let header = match word(bytes, 4) {
            Some(2) => Self::version_2(bytes),
            Some(3) => Self::version_3(bytes),
            Some(other) => return Err(invalid(format!("CRX version {other} is not 2 or 3"))),
            None => None,
        };
        header.map(Some).ok_or_else(|| {
            invalid("the CRX header is longer than the file: it is truncated or damaged")
        })
    }

    fn version_2(bytes: &[u8]) -> Option<Self> {
        let key = bytes.get(16..)?.get(..word(bytes, 8)?)?;
        let length = (16 + key.len()).checked_add(word(bytes, 12)?)?;
        (length <= bytes.len()).then(|| Self { length, key: Some(key.to_vec()) })
    }

    /// A store adds proofs of its own. The developer's is the one whose key hashes to the id.
    fn version_3(bytes: &[u8]) -> Option<Self> {
        let header = bytes.get(12..)?.get(..word(bytes, 8)?)?;
        let inner = |outer| fields(header, outer).flat_map(|message| fields(message, KEY_OR_ID));
        let id = inner(SIGNED_DATA).next();
        let mut keys = inner(RSA_PROOF).chain(inner(ECDSA_PROOF));
        let key = keys.find(|key| Some(&Sha256::digest(key)[..16]) == id);
        Some(Self { length: 12 + header.len(), key: key.map(<[u8]>::to_vec) })
    }
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    usize::try_from(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?)).ok()
}

/// The values of field `number`. Every field of these messages is length-delimited.
fn fields(mut message: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    let next = move || {
        let tag = varint(&mut message)?;
        let length = usize::try_from(varint(&mut message)?).ok()?;
        Some((tag >> 3, message.split_off(..length)?))
    };
    std::iter::from_fn(next).filter(move |(found, _)| *found == number).map(|(_, value)| value)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(9).position(|byte| byte & 0x80 == 0)?;
    let digits = bytes.split_off(..=last)?;
    Some(digits.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7F)))
}
