//! What a session repair takes from one extension.

use super::Examination;
use crate::finding::{Note, Store};
use crate::flow::summary::Deed;
use crate::flow::{Crossing, Spot};
use crate::platform::table::{self, InPrivate};
use crate::platform::{Browser, Context};
use crate::repair::session;

pub(super) fn of(original: &Examination) -> Vec<Note> {
    let Examination { browser, analysis, .. } = original;
    let at = |spot: &Spot, message| Note { location: Some(original.locate(spot)), message };
    let skipped = session::held_back(analysis, *browser, InPrivate::Skipped).map(|(api, spot)| {
        let result = match table::row(api).is_some_and(|it| it.has_effect()) {
            true => "does nothing, since it would change the normal profile",
            false => "gives an empty list, since the browser has no answer there",
        };
        at(spot, format!("for private windows {api} now {result}"))
    });
    let unasked = analysis.api_use.unasked_change.iter().map(|(api, spot)| {
        let message = format!(
            "for private windows the background now changes nothing by {api} and the like, \
             since it also does so unasked"
        );
        at(spot, message)
    });
    let mut choices = analysis.api_use.choices.iter();
    let lost_choice = choices.find(|it| session::carries(*browser, it).is_none()).map(|it| {
        let message = "only a variable holds what is chosen here, so each private session starts \
                       without the choice that was made in normal windows";
        at(&it.write, message.to_owned())
    });
    let empty_store = first_web_write(original).map(|(store, spot)| {
        let message = format!(
            "in Chromium each private session starts with an empty {store}, so it lacks what is \
             stored here for normal windows, be that settings or a list to block"
        );
        at(&spot, message)
    });
    let crossings = analysis.api_use.crossings.iter();
    let crossings =
        crossings.filter_map(|(it, spot)| Some(at(spot, what_is_lost(*it, original)?.to_owned())));
    let others = browser.others_served_by(original.authors.manifest()).map(|other| {
        let flag = other.to_string().to_lowercase();
        format!(
            "this package is for {browser} only, though the manifest serves {other} too; \
             make the one for {other} from the original, with `--browser {flag}`"
        )
    });
    let placed = skipped.chain(unasked).chain(lost_choice).chain(empty_store).chain(crossings);
    placed.chain(others.map(Note::from)).collect()
}

fn what_is_lost(crossing: Crossing, original: &Examination) -> Option<&'static str> {
    let is_chromium = original.browser == Browser::Chromium;
    Some(match crossing {
        _ if is_chromium && was_split(original) && crossing != Crossing::RegistersScript => {
            return None;
        }
        Crossing::AlarmFromStart if !original.analysis.api_use.starts_by_event => {
            "this alarm now fires for normal windows only, so its listener no longer reaches private tabs; \
             an alarm that the top level creates serves both"
        }
        Crossing::RegistersScript => {
            "a script that a private window registers here no longer runs, in that window either"
        }
        Crossing::OpensPrivateWindow if is_chromium => {
            "from a normal window this call now opens the private one and gives `null`, so code \
             that uses its result throws"
        }
        Crossing::HandsToOptions if is_chromium => {
            "the options page opens in a normal window, and no longer sees what a private one stores for it"
        }
        Crossing::OptionsTellBackground => {
            "a setting that is sent here may not apply to private windows until the next session, \
             since the background does not listen to storage.onChanged"
        }
        _ => return None,
    })
}

fn was_split(original: &Examination) -> bool {
    original.authors.manifest().string("/incognito") == Some("split")
}

/// To a store that Chromium's split mode will part, and that was not parted before.
fn first_web_write(original: &Examination) -> Option<(Store, Spot)> {
    if original.browser != Browser::Chromium || was_split(original) {
        return None;
    }
    let summary = &original.analysis.summary;
    let runs = summary.runs.iter().filter(|it| it.context != Context::Content);
    let mut acts = runs.flat_map(|run| run.acts.iter().map(move |act| (run, act)));
    acts.find_map(|(run, act)| match act.deed {
        Deed::Stores(store @ (Store::IndexedDb | Store::LocalStorage), _) => {
            Some((store, Spot { file: summary.files[run.file as usize].clone(), span: act.span }))
        }
        _ => None,
    })
}
