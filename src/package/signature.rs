//! Signatures cover every file, so an edit voids them, and browsers refuse a void one.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Origin, Package, path};
use crate::Error;

impl Package {
    /// Removes the store's signature. Returns what to tell the user, if there was one.
    pub(crate) fn drop_signature(&mut self) -> Result<Option<&'static str>, Error> {
        let mozilla = self.remove_all(is_mozilla_signature);
        let hashes = self.remove_all(|path| path.starts_with("_metadata/"));
        let crx = match &self.origin {
            Origin::Archive(original) => original.crx.as_ref(),
            Origin::Folder => None,
        };
        let chromium = hashes || crx.is_some();
        let key = crx.and_then(|header| header.key.as_ref()).map(|k| BASE64_STANDARD.encode(k));
        // With the key in its manifest, an unpacked extension keeps its id, and so its storage.
        if let Some(key) = key.filter(|_| self.manifest.get("/key").is_none()) {
            self.edit_manifest(|manifest| drop(manifest.append("key", key.into())))?;
        }
        Ok(if mozilla {
            Some(
                "the edit voided Mozilla's signature, so it was removed; sign again with \
                 `web-ext sign`, or load the package from about:debugging",
            )
        } else if chromium {
            Some(
                "the edit voided the CRX signature, so the result is a plain ZIP; upload it to the \
                 store, or sign again with `chromium --pack-extension`",
            )
        } else {
            None
        })
    }

    fn remove_all(&mut self, is_signature: impl Fn(&str) -> bool) -> bool {
        let count = self.files.len();
        self.files.retain(|path, _| !is_signature(path));
        self.files.len() < count
    }
}

/// `META-INF` can also hold licences, which stay.
fn is_mozilla_signature(path: &str) -> bool {
    match path.to_ascii_lowercase().strip_prefix("meta-inf/") {
        Some("manifest.mf" | "cose.manifest" | "cose.sig") => true,
        Some(name) => path::has_extension(name, &["sf", "rsa"]),
        None => path == "mozilla-recommendation.json",
    }
}
