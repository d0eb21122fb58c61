//! Joins what the probe saw being written with what was found on disk and in memory.

use std::collections::{BTreeMap, BTreeSet};

use super::Breach;
use super::observe::{Area, Holder, Write};
use super::run::Record;
use crate::browser::{Form, Liveness, Marker, Markers, Match, Mode};
use crate::finding::{Evidence, Place, Store};

pub(super) fn breaches(record: &Record, markers: &Markers) -> Vec<Breach> {
    let mut breaches = Breaches { markers, found: BTreeMap::new() };
    let on_disk = private_markers_on_disk(record);
    add_disk(record, &on_disk, &mut breaches);
    add_memory(record, &on_disk, &mut breaches);

    let found = breaches.found.into_iter();
    let mut breaches: Vec<_> = found
        .map(|((site, store, _), (names, evidence))| {
            let is_own = |it: &&Write| it.site() == site.as_ref() && it.store == store;
            let keys =
                record.calls.writes().filter(is_own).flat_map(|it| it.keys.clone()).collect();
            Breach { names, keys, ..Breach::new(site, store, Vec::from_iter(evidence)) }
        })
        .collect();
    breaches.sort_by_key(|breach| breach.site.is_none());
    breaches
}

/// What the toolbar button still shows. If that is on the disk too, it may have come from there.
pub(super) fn on_button(record: &Record, markers: &Markers) -> Option<Breach> {
    let breaches = Breaches { markers, found: BTreeMap::new() };
    let shown = record.memory.remembered.iter().filter(|(.., it)| *it == Holder::Button);
    let evidence =
        |&(marker, form, _): &_| breaches.evidence((marker, form, BUTTON), Liveness::Live);
    let evidence = Vec::from_iter(shown.map(evidence));
    (!evidence.is_empty()).then(|| Breach::new(None, Store::Memory, evidence))
}

pub(super) const BUTTON: &str = "the toolbar button of a normal window";

/// A marker, its form, and the file or whatever else holds it.
type Found<'a> = (Marker, Form, &'a str);

/// For each, the most alive that it was ever seen.
type OnDisk<'a> = BTreeMap<Found<'a>, Liveness>;

struct Breaches<'a> {
    markers: &'a Markers,
    found: BTreeMap<Cause, (Vec<String>, BTreeSet<Evidence>)>,
}

/// A call and its store; or for a script's memory, a variable.
type Cause = (Option<Place>, Store, Option<String>);

impl Breaches<'_> {
    fn add(&mut self, site: Option<&Place>, store: Store, found: Found, liveness: Liveness) {
        let evidence = self.evidence(found, liveness);
        self.found.entry((site.cloned(), store, None)).or_default().1.insert(evidence);
    }

    fn add_variable(&mut self, variable: &str, through: &[String], marker: Marker, form: Form) {
        let holder = format!("the variable `{}`", variable.escape_debug());
        let found = self.evidence((marker, form, &holder), Liveness::Live);
        let cause = (None, Store::Memory, Some(variable.to_owned()));
        let new = || (vec![variable.to_owned()], BTreeSet::new());
        let (names, evidence) = self.found.entry(cause).or_insert_with(new);
        names.extend_from_slice(through);
        evidence.insert(found);
    }

    fn evidence(&self, (marker, form, found_in): Found, liveness: Liveness) -> Evidence {
        Evidence {
            part: marker.kind.description().to_owned(),
            marker: self.markers.word(marker).to_owned(),
            found_in: found_in.to_owned(),
            form: form.name().to_owned(),
            residue: liveness == Liveness::Residue,
        }
    }
}

fn private_markers_on_disk(record: &Record) -> OnDisk<'_> {
    let mut on_disk = OnDisk::new();
    for sighting in &record.disk.sightings {
        if let Match::Marker(marker @ Marker { mode: Mode::Private, .. }, form) = sighting.found {
            let best = on_disk.entry((marker, form, &sighting.file)).or_insert(sighting.liveness);
            *best = sighting.liveness.max(*best);
        }
    }
    on_disk
}

fn add_disk(record: &Record, on_disk: &OnDisk, breaches: &mut Breaches) {
    let is_breach = |write: &&Write| !write.is_excused();
    for (&found, &liveness) in on_disk {
        let (marker, _, file) = found;
        let stores = Store::in_file(file);
        let mut causes: Vec<_> =
            record.calls.writes().filter(|write| may_cause(write, marker, file)).collect();
        let likelihood = |write: &&Write| {
            let is_its_entry = write.address().is_some_and(|address| {
                let is_to_private_site = breaches.markers.first_in(address.authority()).is_some();
                record.disk.caches(file, address.as_str())
                    || (is_to_private_site && stores == [Store::Cookies])
            });
            (write.is_sure, !write.is_fleeting, is_its_entry)
        };
        let likeliest = causes.iter().map(likelihood).max();
        causes.retain(|write| Some(likelihood(write)) == likeliest);
        if causes.is_empty() && !record.calls.has_bookmarked(marker, &stores) {
            breaches.add(None, stores[0], found, liveness);
        }
        for write in causes.into_iter().filter(is_breach) {
            breaches.add(write.site(), write.store, found, liveness);
        }
    }

    // A sure write counts even if the next one replaced it before we looked.
    for write in record.calls.writes().filter(|write| write.is_sure).filter(is_breach) {
        for &(marker, form) in
            write.markers.iter().filter(|(marker, _)| marker.mode == Mode::Private)
        {
            if !on_disk
                .keys()
                .any(|&(found, _, file)| found == marker && may_cause(write, marker, file))
            {
                let found = (marker, form, &*write.store.to_string());
                breaches.add(write.site(), write.store, found, Liveness::Live);
            }
        }
    }
}

fn add_memory(record: &Record, on_disk: &OnDisk, breaches: &mut Breaches) {
    for &(marker, form, ref holder) in &record.memory.remembered {
        let mut sites = Vec::new();
        let holder = match holder {
            // What the extension read back from the disk is the breach that put it there.
            Holder::Message | Holder::Page | Holder::Button
                if on_disk.keys().any(|found| found.0 == marker) =>
            {
                continue;
            }
            Holder::Message => "a message to a normal page",
            Holder::Page => "a page in a normal window",
            Holder::Button => BUTTON,
            Holder::Variable(name, through) => {
                breaches.add_variable(name, through, marker, form);
                continue;
            }
            Holder::Area(area, key) => {
                let (store, name) = match area {
                    Area::Storage => (Store::Memory, "storage.session"),
                    Area::Rules => (Store::Memory, "the session's rules"),
                    Area::Web => (Store::Memory, "sessionStorage"),
                    Area::Menus => (Store::Menus, "a menu item"),
                    Area::Alarms => (Store::Alarms, "the name of an alarm"),
                };
                let writes = record
                    .calls
                    .writes()
                    .filter(|write| write.store == store && carries(write, marker));
                // The same marker may have been put under another key, and removed in time.
                let end = if store == Store::Memory { ":" } else { "" };
                let quoted = format!("{}{end}", serde_json::Value::from(&**key));
                let (under_key, others): (Vec<_>, Vec<_>) =
                    writes.partition(|it| it.value.contains(&quoted));
                let writes = if under_key.is_empty() { others } else { under_key };
                sites.extend(writes.into_iter().map(Write::site));
                name
            }
        };
        if sites.is_empty() {
            sites.push(None);
        }
        for site in sites {
            breaches.add(site, Store::Memory, (marker, form, holder), Liveness::Live);
        }
    }
}

fn may_cause(write: &Write, marker: Marker, file: &str) -> bool {
    let stores = Store::in_file(file);
    // A page that is loaded brings its other markers with it, and reaches more than one store.
    let also_reached: &[Store] = match write.store {
        Store::CacheApi | Store::NetworkCache | Store::Downloads => {
            &[Store::NetworkCache, Store::Cookies]
        }
        Store::SessionFile => {
            &[Store::NetworkCache, Store::Cookies, Store::History, Store::Profile]
        }
        // Firefox gives a bookmarked page its title and icon, even from a private window.
        Store::Bookmarks => &[],
        _ => return stores.contains(&write.store) && carries(write, marker),
    };
    stores.iter().any(|store| *store == write.store || also_reached.contains(store))
        && write.markers.iter().any(|(carried, _)| carried.phase == marker.phase)
}

fn carries(write: &Write, marker: Marker) -> bool {
    write.markers.iter().any(|(carried, _)| *carried == marker)
}
