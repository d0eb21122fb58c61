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
            let is_taken = |way: &[_; 2]| way.iter().all(|it| self.ran_in_private(it, coverage));
            let taken = finding.branches.iter_mut().filter(|it| {
                (it.is_store_seen || seen.is_empty()) && (is_alone || it.ways.iter().any(is_taken))
            });
            confirm_by_evidence(taken.collect(), &finding.evidence);
            if finding.branches.iter().all(|it| !it.is_confirmed) {
                finding
                    .branches
                    .push(Branch { is_confirmed: true, ..Branch::unforeseen(finding.store) });
            }
            if let Some(lead) = finding.branches.iter().find(|it| it.is_confirmed) {
                finding.message = finding.message.replacen(finding.subject, lead.subject, 1);
                finding.subject = lead.subject;
            }
            let kinds = finding.evidence.iter().filter_map(kind_of);
            for branch in finding.branches.iter_mut().filter(|it| it.is_unforeseen()) {
                branch.flow.data = kinds.clone().collect();
                branch.flow.data.extend(branch.flow.data.is_empty().then_some(Data::Unknown));
            }
        }
        self.findings = findings;
    }

    pub(super) fn ran_in_private(
        &self,
        (file, span): &(String, Span),
        coverage: &Coverage,
    ) -> bool {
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
                    let message =
                        "its line kept private data, and no run showed that any came this way";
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

/// Confirms those of the flows that a run has `taken` whose kind of data it found.
fn confirm_by_evidence(mut taken: Vec<&mut Branch>, evidence: &[Evidence]) {
    let found = Vec::from_iter(evidence.iter().filter_map(kind_of));
    let is_found = |branch: &Branch| branch.flow.data.iter().any(|&it| may_hold(it, &found));
    if evidence.iter().all(|it| it.form == Evidence::BY_TWIN) {
        // Twin runs vary every kind at once.
        let mut kinds = taken.iter().flat_map(|it| &it.flow.data);
        if !kinds.any(|kind| taken.iter().all(|it| it.flow.data.contains(kind))) {
            return;
        }
        for branch in taken.iter_mut().filter(|it| it.flow.data.len() > 1) {
            branch.subject = Branch::ANY_DATA;
        }
    } else if taken.iter().any(|it| is_found(it)) {
        taken.retain(|it| is_found(it));
    }
    for branch in taken {
        branch.is_confirmed = true;
    }
}

/// Whether data of this kind can have one of the markers that were `found`.
fn may_hold(data: Data, found: &[Data]) -> bool {
    match data {
        Data::Address | Data::TypedText | Data::Cookie => found.contains(&data),
        // A page's address is its title while it loads.
        Data::Title => found.contains(&data) || found.contains(&Data::Address),
        _ => true,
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
