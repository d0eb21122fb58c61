//! The test of an extension's traffic: which runs are made, and what follows from them.
//!
//! | Run | Input | Tells |
//! |---|---|---|
//! | 1 | The first | What is sent in a form that has a name |
//! | 2 | Everything changed | What may depend on the input |
//! | 3 | The first again | What varies anyway, and identifiers |
//! | 4 | Everything changed again | That an opaque change is no accident |
//! | more | Groups, halved | Which parameters it depends on |
//!
//! The inputs alternate, so a clock that differs between the first two runs also differs between
//! those that should agree. A run is made only while there is something left to explain.

use std::collections::BTreeSet;

use super::compare::{Change, Comparison};
use super::identifier::identifiers;
use super::laboratory::{Laboratory, Run};
use super::parameter::Parameter;
use super::recording::Recording;
use super::sighting::{Sighting, coverage};
use super::{inputs, known, own};
use crate::Error;
use crate::browser::Mode;

pub(super) struct Results {
    pub(super) first: Run,
    /// With everything changed. `None` if the first run sent nothing.
    pub(super) second: Option<Recording>,
    pub(super) sightings: Vec<Sighting>,
}

pub(super) fn conduct(laboratory: &mut Laboratory) -> Result<Results, Error> {
    let same = laboratory.inputs.clone();
    let first = laboratory.run(&same, "with the first input")?;
    if first.recording.flows.is_empty() {
        return Ok(Results { first, second: None, sightings: Vec::new() });
    }
    let parameters = inputs::parameters(laboratory.scenario);
    let user_agent = own::user_agent(&first.watched);
    let changed = same.changing(&parameters, user_agent);
    let second = laboratory.run(&changed, "with everything changed")?.recording;
    let third = laboratory.run(&same, "with the first input again")?.recording;
    let with_same = [&first.recording, &third];

    let markers = laboratory.markers_in(&first).into_iter();
    let mut sightings: Vec<_> =
        markers.map(|(marker, hit)| Sighting::of_marker(marker, hit)).collect();
    sightings.extend(system_values(&with_same, &second, user_agent));
    let private: BTreeSet<_> =
        sightings.iter().filter(|it| it.is_private).map(|it| it.flow).collect();
    let found = identifiers(&first.recording, &third, &first.watched.written, |flow| {
        private.contains(&flow)
    });
    sightings.extend(found.into_iter().map(|it| Sighting {
        links_private: it.links_private,
        ..Sighting::new(Parameter::Install, it.flow, it.range, None)
    }));

    let is_explained = coverage(sightings.iter().map(|it| (it.flow, &it.range)));
    let unexplained = |laboratory: &Laboratory, changed: &[&Recording]| {
        let is_constant = &|word: &[u8]| laboratory.is_constant(word);
        Comparison { same: &with_same, changed, is_constant }.changes(&is_explained)
    };
    if !unexplained(laboratory, &[&second]).is_empty() {
        let fourth = laboratory.run(&changed, "with everything changed again")?;
        let changes = unexplained(laboratory, &[&second, &fourth.recording]);
        let mut search = Search { laboratory, first: &first.recording, parameters, user_agent };
        sightings.extend(search.attribute(&changes)?);
    }
    Ok(Results { first, second: Some(second), sightings })
}

/// The system's values are short and common, so each counts only where the other takes its place.
fn system_values(same: &[&Recording], changed: &Recording, user_agent: &str) -> Vec<Sighting> {
    let (parameters, [first, second]) = inputs::known_system(user_agent);
    let replacements = known::dependent(&second, &[changed], same);
    let replacements: BTreeSet<_> = replacements.iter().map(|hit| hit.place(changed)).collect();
    let hits = known::dependent(&first, same, &[changed]).into_iter();
    let replaced = hits.filter(|hit| replacements.contains(&hit.place(same[0])));
    replaced.map(|hit| Sighting::of_hit(parameters[hit.value].clone(), hit)).collect()
}

/// Finds the parameters that opaque values depend on.
///
/// Think of a row of runs, in which the nth has the first n parameters changed. Its ends have been
/// made. A value that differs between two of them depends on a parameter between them, so the row
/// is bisected, down to neighbours that differ in one parameter. All values share the runs.
struct Search<'a, 'l> {
    laboratory: &'a mut Laboratory<'l>,
    first: &'a Recording,
    parameters: Vec<Parameter>,
    user_agent: &'a str,
}

/// A change, by its index, and its values at the ends of a part of the row.
type Suspect = (usize, [Vec<u8>; 2]);

impl Search<'_, '_> {
    fn attribute(&mut self, changes: &[Change]) -> Result<Vec<Sighting>, Error> {
        let suspects = changes.iter().map(|change| change.values.clone()).enumerate().collect();
        let mut causes = Vec::new();
        self.bisect(changes, 0, self.parameters.len(), suspects, &mut causes)?;

        let is_planted = |parameter: &Parameter| matches!(parameter, Parameter::Planted(_));
        let mut private = None;
        if causes.iter().any(|(_, parameter)| is_planted(parameter)) {
            let inputs = self.laboratory.inputs.changing_markers(|it| it.mode == Mode::Private);
            private = Some(self.laboratory.run(&inputs, "with private data changed")?);
        }
        let sighting = |(index, parameter): (usize, Parameter)| {
            let change = &changes[index];
            let differs = |run: &Run| !change.is_in(&change.values[0], &run.recording);
            let is_private = is_planted(&parameter) && private.as_ref().is_some_and(differs);
            Sighting { is_private, ..Sighting::of_change(parameter, change) }
        };
        Ok(causes.into_iter().map(sighting).collect())
    }

    fn bisect(
        &mut self,
        changes: &[Change],
        low: usize,
        high: usize,
        suspects: Vec<Suspect>,
        causes: &mut Vec<(usize, Parameter)>,
    ) -> Result<(), Error> {
        if suspects.is_empty() || high - low == 1 {
            causes.extend(suspects.iter().map(|(index, _)| (*index, self.parameters[low].clone())));
            return Ok(());
        }
        let middle = self.middle(low, high);
        let inputs = self.laboratory.inputs.changing(&self.parameters[..middle], self.user_agent);
        let run = self.laboratory.run(&inputs, "to narrow an opaque value down")?.recording;
        let (mut below, mut above) = (Vec::new(), Vec::new());
        for (index, [start, end]) in suspects {
            let change = &changes[index];
            if change.is_in(&start, &run) {
                above.push((index, [start, end]));
            } else if change.is_in(&end, &run) {
                below.push((index, [start, end]));
            } else if let Some(value) = change.value_in(self.first, &run) {
                below.push((index, [start, value.clone()]));
                above.push((index, [value, end]));
            } else {
                // The message was not sent this time, so the run says nothing about it.
                causes.push((index, Parameter::Unknown));
            }
        }
        self.bisect(changes, low, middle, below, causes)?;
        self.bisect(changes, middle, high, above, causes)
    }

    /// Parts groups before it parts their members.
    fn middle(&self, low: usize, high: usize) -> usize {
        let is_edge = |&at: &usize| self.parameters[at - 1].group() != self.parameters[at].group();
        let edges: Vec<_> = (low + 1..high).filter(is_edge).collect();
        edges.get(edges.len() / 2).copied().unwrap_or(low.midpoint(high))
    }
}
