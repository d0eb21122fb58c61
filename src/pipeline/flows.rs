//! From sinks, which runs and repairs work on, to the flows that a report lists.

use super::Examination;
use crate::browser::MarkerKind;
use crate::finding::{Accepted, Branch, Evidence, Finding, Reach, ReachKind, Status};
use crate::platform::Data;
use crate::script::Span;
use crate::trace::Coverage;

impl Examination {
    /// A run confirms a sink. Of several flows through it, only those are confirmed that it took.
    pub(super) fn confirm_flows(&mut self, coverage: &Coverage) {
        let mut findings = std::mem::take(&mut self.findings);
        for finding in findings.iter_mut().filter(|it| it.status == Status::Confirmed) {
            // Of `storage.sync || storage.local`, the run has shown which it is.
            let seen = Vec::from_iter(
                finding.branches.iter().filter(|it| it.is_store_seen).map(|it| it.flow.clone()),
            );
            finding.branches.retain(|it| it.is_store_seen || !seen.contains(&it.flow));
            let is_alone = finding.branches.len() == 1;
            for branch in
                finding.branches.iter_mut().filter(|it| it.is_store_seen || seen.is_empty())
            {
                let is_taken =
                    |way: &[_; 2]| way.iter().all(|it| self.ran_in_private(it, coverage));
                branch.is_confirmed |= is_alone || branch.ways.iter().any(is_taken);
            }
            if finding.branches.iter().all(|it| !it.is_confirmed) {
                finding
                    .branches
                    .push(Branch { is_confirmed: true, ..Branch::unforeseen(finding.store) });
            }
            let kinds = finding.evidence.iter().filter_map(kind_of);
            for branch in finding.branches.iter_mut().filter(|it| it.is_unforeseen()) {
                branch.flow.data = kinds.clone().collect();
                branch.flow.data.extend(branch.flow.data.is_empty().then_some(Data::Unknown));
            }
        }
        self.findings = findings;
    }

    fn ran_in_private(&self, (file, span): &(String, Span), coverage: &Coverage) -> bool {
        let passes = coverage.passes(file, span.start + self.shift(file));
        passes.is_none_or(|it| it.for_private || it.at_start)
    }

    /// `id` is that of a flow or the start of one. Any other is given back.
    pub(super) fn sink_id_for<'s>(&'s self, id: &'s str) -> &'s str {
        let has_it =
            |it: &&Finding| it.branches.iter().any(|it| !id.is_empty() && it.id.starts_with(id));
        let is_a_sinks = self.findings.iter().any(|it| it.sink_id.starts_with(id));
        self.findings.iter().find(has_it).filter(|_| !is_a_sinks).map_or(id, |it| &it.sink_id)
    }

    /// Replaces the id of a sink with the one that a report gives its finding.
    pub(super) fn name_by_flow(&self, id: &mut String) {
        let flows = self.findings.iter().filter(|it| it.sink_id == *id).flat_map(|it| &it.branches);
        if let Some(flow) = flows.min_by_key(|it| (!it.is_confirmed, it.flow.trigger)) {
            id.clone_from(&flow.id);
        }
    }

    /// A finding for each flow, and apart from them those that are accepted.
    pub(super) fn take_flows(&mut self) -> (Vec<Finding>, Vec<Accepted>) {
        let (mut findings, mut accepted) = (Vec::new(), Vec::new());
        for sink in self.findings.iter().chain(&self.accepted) {
            for branch in &sink.branches {
                let mut finding = sink.of_branch(branch);
                if finding.status != sink.status {
                    let message = "its line kept private data from another source, and no run took this way to it";
                    finding.reach = Some(Reach {
                        kind: ReachKind::NotReached,
                        at: None,
                        message: message.to_owned(),
                    });
                }
                match branch.reason.clone() {
                    Some(reason) => accepted.push(Accepted { finding, reason }),
                    None => findings.push(finding),
                }
            }
        }
        let all = || findings.iter().chain(accepted.iter().map(|it| &it.finding));
        for pattern in &mut self.patterns {
            let sites = std::mem::take(&mut pattern.sites).into_iter().map(|mut site| {
                let has_it = |it: &&Finding| {
                    site.finding.as_ref() == Some(&it.sink_id) && it.patterns.contains(&pattern.id)
                };
                site.finding = all().find(has_it).map(|it| it.id.clone());
                site
            });
            pattern.sites = sites.collect();
        }
        (findings, accepted)
    }
}

/// The kind of data that a marker stood in.
fn kind_of(evidence: &Evidence) -> Option<Data> {
    let kind = MarkerKind::ALL.iter().find(|it| it.description() == evidence.part)?;
    Some(match kind {
        MarkerKind::Host | MarkerKind::Path | MarkerKind::Query | MarkerKind::ThirdParty => {
            Data::Address
        }
        MarkerKind::Title => Data::Title,
        MarkerKind::Text => Data::PageContent,
        MarkerKind::Cookie => Data::Cookie,
        MarkerKind::Etag => Data::Headers,
        MarkerKind::Typed | MarkerKind::Name | MarkerKind::Email | MarkerKind::Password => {
            Data::TypedText
        }
    })
}
