//! Who a host belongs to, by the public suffix list.

use std::collections::BTreeSet;
use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::flow::host_and_path;
use crate::package::Manifest;

/// A home page here says nothing of who runs the site's servers.
const SHARED_HOMES: &[&str] = &[
    "bitbucket.org",
    "codeberg.org",
    "github.com",
    "gitlab.com",
    "gmail.com",
    "google.com",
    "mozilla.org",
    "sourceforge.net",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Party {
    First,
    Third,
}

/// The sites that count as first parties.
#[derive(Clone, Debug, Default)]
pub(super) struct Parties(BTreeSet<String>);

impl Parties {
    /// The sites of the extension's maker.
    pub(super) fn of(manifest: &Manifest) -> Self {
        const ADDRESSES: [&str; 5] = [
            "/homepage_url",
            "/developer/url",
            "/update_url",
            "/browser_specific_settings/gecko/update_url",
            "/applications/gecko/update_url",
        ];
        let mailboxes =
            [manifest.gecko_id(), manifest.string("/author/email")].into_iter().flatten();
        let domains = mailboxes.filter_map(|it| Some(it.split_once('@')?.1));
        let mut parties = Self::default();
        parties.extend(ADDRESSES.iter().filter_map(|key| manifest.string(key)).chain(domains));
        parties.0.retain(|site| !SHARED_HOMES.contains(&site.as_str()));
        parties
    }

    /// Takes host names and addresses.
    pub(super) fn extend(&mut self, hosts: impl IntoIterator<Item = impl AsRef<str>>) {
        for host in hosts {
            let address = host.as_ref().split(['?', '#']).next().unwrap_or_default().to_lowercase();
            self.0.insert(site_of(host_and_path(&address).0).to_owned());
        }
    }

    pub(super) fn party(&self, site: &str) -> Party {
        let address = site.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_this_machine = site == "localhost" || address.is_ok_and(|it| it.is_loopback());
        if is_this_machine || self.0.contains(site) { Party::First } else { Party::Third }
    }
}

/// The registrable domain, or the host itself if it has none.
pub(super) fn site_of(host: &str) -> &str {
    let is_address = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    psl::domain_str(host).filter(|_| !is_address).unwrap_or(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_party_is_a_registrable_domain() {
        let mut parties = Parties::default();
        parties.extend(["https://www.Maker.co.uk/about?x", "maker.github.io", "10.0.0.1:80"]);
        let party = |host| parties.party(site_of(host));
        assert_eq!(
            ["api.maker.co.uk", "maker.github.io", "10.0.0.1", "[::1]"].map(party),
            [Party::First; 4]
        );
        assert_eq!(["other.co.uk", "other.github.io", "11.0.0.1"].map(party), [Party::Third; 3]);
    }
}
