//! The differential test on captures that the user recorded, of any program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::compare::{Change, Comparison};
use super::flow::Flow;
use super::known::{self, Known};
use super::leak::{Leak, leaks};
use super::parameter::Parameter;
use super::party::Parties;
use super::recording::Recording;
use super::sighting::{Sighting, coverage};
use super::{Traffic, har};
use crate::browser::Form;
use crate::package::disk;
use crate::{Error, ErrorKind};

const NO_COOKIES: &str = "the captures have no cookies, so a leak in one is not seen; Chrome strips them \
                          unless it is told to export the HAR with sensitive data";

/// HAR files of one task, done several times. Start from [`Captures::default`], and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Captures {
    /// At least two with the same input, which tell what varies anyway.
    pub same: Vec<PathBuf>,
    /// For each parameter, by any name, those that were made with it changed.
    pub changed: BTreeMap<String, Vec<PathBuf>>,
    /// What a parameter was in the unchanged captures. With it, hashes are named.
    pub values: BTreeMap<String, String>,
    /// The hosts of the program's maker. By default, that of the first request.
    pub first_party: Vec<String>,
}

pub(crate) fn compare(captures: &Captures) -> Result<Traffic, Error> {
    captures.check()?;
    let read_all =
        |paths: &[PathBuf]| paths.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>();
    let same = read_all(&captures.same)?;
    let mut traffic = Traffic::new(same[0].flows.iter().map(|flow| flow.site.clone()));
    traffic.input.clone_from(&captures.same[0]);
    traffic.runs = same.len() + captures.changed.values().map(Vec::len).sum::<usize>();
    if !same.iter().flat_map(|it| &it.flows).any(Flow::has_cookies) {
        traffic.notes.push(NO_COOKIES.to_owned());
    }
    let mut parties = Parties::default();
    parties.extend(&captures.first_party);
    if captures.first_party.is_empty() {
        parties.extend(same[0].flows.first().map(Flow::destination));
    }
    for (name, paths) in &captures.changed {
        let value = captures.values.get(name).map(String::as_str);
        traffic.leaks.extend(leaks_of(name, value, &same, &read_all(paths)?, &parties));
        if paths.len() == 1 {
            traffic.notes.push(format!(
                "there is one capture with `{name}` changed; a second would rule out what changed by chance"
            ));
        }
    }
    Ok(traffic)
}

impl Captures {
    fn check(&self) -> Result<(), Error> {
        let cause = if self.same.len() < 2 {
            "two captures with the same input are needed, to learn what varies anyway".to_owned()
        } else if self.changed.is_empty() || self.changed.values().any(Vec::is_empty) {
            "a capture with a changed input is needed".to_owned()
        } else if let Some(name) = self.values.keys().find(|it| !self.changed.contains_key(*it)) {
            format!("there is a value for `{name}`, but no capture with it changed")
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Settings, cause)
            .help("for example: incognify network --har first.har second.har email=changed.har"))
    }
}

fn read(path: &Path) -> Result<Recording, Error> {
    let sent = har::parse(&disk::read_text(path)?).map_err(|error| error.in_file(path))?;
    if sent.is_empty() {
        let error = Error::new(ErrorKind::Settings, "the capture has no request").in_file(path);
        return Err(error.help("start recording before the program is used"));
    }
    Ok(Recording::new(sent.iter().map(|sent| Flow::of_sent(sent, None, None)).collect()))
}

fn leaks_of(
    name: &str,
    value: Option<&str>,
    same: &[Recording],
    changed: &[Recording],
    parties: &Parties,
) -> Vec<Leak> {
    let (same, changed) = (&Vec::from_iter(same), &Vec::from_iter(changed));
    let parameter = Parameter::Named(name.to_owned());
    let known = Known::new(&Vec::from_iter(value.map(str::to_owned)), BTreeMap::new());
    let hits = known::dependent(&known, same, changed);
    let is_explained = coverage(hits.iter().map(|hit| (hit.flow, &hit.range)));
    let is_constant = &|word: &[u8]| matches!(word, b"true" | b"false" | b"null");
    let changes = Comparison { same, changed, is_constant }.changes(is_explained);

    let mut sightings: Vec<_> =
        hits.into_iter().map(|hit| Sighting::of_hit(parameter.clone(), hit)).collect();
    sightings.extend(changes.iter().map(|change| {
        let is_plain = match value {
            Some(value) => memchr::memmem::find(value.as_bytes(), &change.values[0]).is_some(),
            None => reads_as_words(change),
        };
        Sighting {
            form: is_plain.then_some(Form::Plain),
            ..Sighting::of_change(parameter.clone(), change)
        }
    }));
    leaks(&sightings, same[0], changed[0], parties)
}

/// Without the input, all that can be told is whether the values are words, or anagrams of each other.
fn reads_as_words(change: &Change) -> bool {
    let is_word = |value: &Vec<u8>| {
        let is_spelled = |text: &str| {
            text.chars().all(char::is_alphabetic) && !text.chars().skip(1).any(char::is_uppercase)
        };
        str::from_utf8(value).is_ok_and(is_spelled)
    };
    let [first, second] = change.values.clone().map(|mut value| {
        value.sort_unstable();
        value
    });
    change.values.iter().all(is_word) || first == second
}
