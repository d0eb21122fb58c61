//! A certificate authority that lives for one run, so that the test web can be any HTTPS site.

use std::io;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, PublicKeyData,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use sha2::{Digest, Sha256};

/// Its keys are never written anywhere.
pub(crate) struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    /// Shared by all sites, since Chromium can be told to trust a key but not an authority.
    site_key: KeyPair,
}

impl Authority {
    pub(crate) fn new() -> io::Result<Self> {
        let key =
            || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map_err(io::Error::other);
        let mut parameters = parameters("incognify test web", Vec::new())?;
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let issuer = CertifiedIssuer::self_signed(parameters, key()?).map_err(io::Error::other)?;
        Ok(Self { issuer, site_key: key()? })
    }

    pub(crate) fn certificate_base64(&self) -> String {
        STANDARD.encode(self.issuer.der())
    }

    pub(crate) fn site_key_fingerprint(&self) -> String {
        STANDARD.encode(Sha256::digest(self.site_key.subject_public_key_info()))
    }

    #[expect(
        deprecated,
        reason = "ring lacks post-quantum algorithms, which loopback can do without"
    )]
    pub(super) fn server_for(&self, host: &str) -> io::Result<Arc<ServerConfig>> {
        let certificate = parameters("site", vec![host.to_owned()])?
            .signed_by(&self.site_key, &self.issuer)
            .map_err(io::Error::other)?;
        let key = PrivatePkcs8KeyDer::from(self.site_key.serialize_der());
        ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key.into())
            .map(Arc::new)
            .map_err(io::Error::other)
    }
}

fn parameters(name: &str, hosts: Vec<String>) -> io::Result<CertificateParams> {
    let mut parameters = CertificateParams::new(hosts).map_err(io::Error::other)?;
    parameters.distinguished_name.push(DnType::CommonName, name);
    // The default comes from the key, and Firefox rejects two certificates with one serial number.
    parameters.serial_number = Some(fastrand::u64(1..u64::MAX >> 1).into());
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_err(io::Error::other)?;
    let day = std::time::Duration::from_hours(24);
    parameters.not_before = rcgen::date_time_ymd(1970, 1, 1) + now - day;
    parameters.not_after = parameters.not_before + 30 * day;
    Ok(parameters)
}
