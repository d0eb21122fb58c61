use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::*;

/// A run that saves a language, which another script's write may then overwrite.
fn sample(variant: Variant, is_overwritten: bool) -> Sample {
    let (saved, mut experience) =
        (json!({ "settings": { "language": "en" } }), Experience::default());
    let mut add = |channel, value| {
        experience.normal.add(&(Period::Normal(0), channel), &value, &|_| false);
    };
    add(Channel::Effect("storage.local.set".into()), json!({ "first": saved }));
    let state = if is_overwritten { json!({ "settings": {} }) } else { saved };
    add(Channel::State("storage.local".into()), state);
    Sample { variant, experience, log: Log::default() }
}

/// The patch always loses the race, and the original does after so many further runs.
fn regressions(lucky_runs: usize) -> Vec<String> {
    let runs = AtomicUsize::new(0);
    let original = |it| Ok(sample(it, runs.fetch_add(1, Ordering::Relaxed) >= lucky_runs));
    let patched = |it| Ok(sample(it, true));
    let [before, after] = [false, true].map(|it| [sample(Variant::AS_GIVEN, it)]);
    compare((&before, &original), (&after, &patched), &Markers::new(0, [])).unwrap().regressions
}

#[test]
fn an_icon_that_the_original_sees_in_time_too_is_no_harm() {
    let with = |variant, icon: &str| {
        let (mut experience, key) =
            (Experience::default(), (Period::Normal(0), Channel::Page("", 0)));
        experience.normal.add(&key, &json!(["page", icon]), &|_| false);
        Sample { variant, experience, log: Log::default() }
    };
    let harms = |icon| {
        let runs = AtomicUsize::new(0);
        let is_lucky = || runs.fetch_add(1, Ordering::Relaxed) >= 5;
        let original = |it| Ok(with(it, if is_lucky() { icon } else { "page" }));
        let [before, after] = ["page", icon].map(|it| [with(Variant::AS_GIVEN, it)]);
        let patched = |it| Ok(with(it, icon));
        let markers = Markers::new(0, []);
        compare((&before, &original), (&after, &patched), &markers).unwrap().regressions.len()
    };
    assert_eq!((harms("/favicon.ico"), harms("/other")), (0, 1));
}

#[test]
fn a_call_that_takes_private_data_or_a_slow_user_is_not_lost() {
    let with = |variant: Variant, has_private_entry: bool| {
        let mut run = sample(variant, false);
        if has_private_entry || variant.is_slow {
            let key = (Period::Normal(0), Channel::Effect("alarms.clear".into()));
            run.experience.normal.add(&key, &json!({ "first": "stale" }), &|_| false);
        }
        Ok(run)
    };
    let original = |it: Variant| with(it, !it.leaves_private_out);
    let patched = |it| with(it, false);
    let [before, after] = [true, false].map(|it| [with(Variant::AS_GIVEN, it).unwrap()]);
    let comparison = compare((&before, &original), (&after, &patched), &Markers::new(0, []));
    assert_eq!(comparison.unwrap().regressions, [""; 0]);
}

#[test]
fn a_count_of_changes_of_focus_is_judged_without_private_phases() {
    let harms = |hears_focus, left_out: u8| {
        let counting = |counts: [u8; 2]| {
            move |variant: Variant| {
                let mut run = sample(variant, false);
                let key = (Period::Normal(0), Channel::Page("", 0));
                let count = counts[usize::from(variant.leaves_private_out)];
                run.experience.normal.add(&key, &count.into(), &|_| false);
                run.experience.hears_focus = hears_focus;
                Ok(run)
            }
        };
        let (original, patched) = (counting([25, 13]), counting([12, left_out]));
        let [before, after] = [original, patched].map(|it| [it(Variant::AS_GIVEN).unwrap()]);
        let markers = Markers::new(0, []);
        compare((&before, &original), (&after, &patched), &markers).unwrap().regressions.len()
    };
    assert_eq!([harms(true, 13), harms(true, 12), harms(false, 13)], [0, 1, 1]);
}

#[test]
fn what_flickers_on_one_page_gets_more_runs_on_another() {
    let showing = |variant, pages: &[usize]| {
        let mut run = sample(variant, false);
        for &page in pages {
            let key = (Period::Normal(0), Channel::Page("", page));
            run.experience.normal.add(&key, &json!({ "icon": true }), &|_| false);
        }
        Ok(run)
    };
    let runs = AtomicUsize::new(0);
    let lucky_at_first = || if runs.fetch_add(1, Ordering::Relaxed) < 3 { &[1][..] } else { &[] };
    let (original, patched) = (|it| showing(it, lucky_at_first()), |it| showing(it, &[]));
    let [before, after] = [&[1, 2][..], &[]].map(|it| [showing(Variant::AS_GIVEN, it).unwrap()]);
    let comparison = compare((&before, &original), (&after, &patched), &Markers::new(0, []));
    assert_eq!(comparison.unwrap().regressions, [""; 0]);
}

#[test]
fn a_race_that_the_original_loses_too_is_no_harm() {
    assert_eq!(regressions(7), [""; 0]);
    assert!(regressions(usize::MAX)[0].starts_with(r#"storage.local no longer has "en""#));
}
