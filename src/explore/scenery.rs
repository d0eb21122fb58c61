//! The things that a page can have besides text and a form. Each takes time to load and to try, so
//! a page gets those that the extension's code speaks of.

use super::events::{Event, click, first_menu_item, type_into};
use crate::browser::{Page, Step};
use crate::explore::agenda::Kind;
use crate::package::{MANIFEST, Package};
use crate::script::author_mentions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feature {
    Media,
    Article,
    SignIn,
    Frame,
    ShadowTree,
    Download,
    Feed,
    /// One with a campaign's parameter, and with another address inside it.
    TrackingLink,
    /// The browser's reports on how the page loaded.
    Timing,
    /// The one with this selector, which gets somewhere in a way of its own.
    Link(&'static str),
}

const REDIRECTING: &str = "#redirecting";
const FAILING: &str = "#failing";

/// Each with the words by which code shows that it waits for it, and its markup.
const FEATURES: [(Feature, &[&str], &str); 14] = [
    (
        Feature::Media,
        &[
            "timeupdate",
            ".currentTime",
            "playbackRate",
            "\"video",
            "'video",
            "\"audio\"",
            "'audio'",
        ],
        include_str!("page/media.html"),
    ),
    (
        Feature::Article,
        &["article", "Readability", "og:title", "innerText", "description\"]"],
        include_str!("page/article.html"),
    ),
    (Feature::SignIn, &["password"], include_str!("page/sign-in.html")),
    (
        Feature::Frame,
        &["all_frames", "allFrames", "sub_frame", "frameId"],
        include_str!("page/frame.html"),
    ),
    (Feature::ShadowTree, &["shadowRoot", "composedPath"], include_str!("page/shadow.html")),
    (Feature::Download, &["downloads.", "\"downloads\""], include_str!("page/download.html")),
    (Feature::Feed, &["rss+xml", "atom+xml"], include_str!("page/feed.html")),
    (Feature::TrackingLink, &["utm_", "redirectUrl"], include_str!("page/tracking-link.html")),
    (Feature::Timing, &["PerformanceObserver", "getEntriesBy"], ""),
    (
        Feature::Link("#routing"),
        &["onHistoryStateUpdated", "popstate"],
        include_str!("page/routing-link.html"),
    ),
    (
        Feature::Link("#jumping"),
        &["hashchange", "onReferenceFragmentUpdated"],
        include_str!("page/jumping-link.html"),
    ),
    (
        Feature::Link("#opening"),
        &["onCreatedNavigationTarget", "openerTabId"],
        include_str!("page/opening-link.html"),
    ),
    (
        Feature::Link(REDIRECTING),
        &["onBeforeRedirect", "server_redirect"],
        include_str!("page/redirecting-link.html"),
    ),
    (Feature::Link(FAILING), &["onErrorOccurred"], include_str!("page/failing-link.html")),
];

#[derive(Clone, Default)]
pub(super) struct Scenery(Vec<(Feature, &'static str)>);

impl Scenery {
    pub(super) fn for_package(package: &Package) -> Self {
        let is_named =
            |word: &&str| package.mentions(MANIFEST, word) || author_mentions(package, word);
        let wanted = FEATURES.into_iter().filter(|(_, words, _)| words.iter().any(is_named));
        Self(wanted.map(|(feature, _, markup)| (feature, markup)).collect())
    }

    /// Those by which code shows that it waits for a click on this link.
    pub(super) fn words_for_link(selector: &str) -> &'static [&'static str] {
        let link = FEATURES.iter().find(|it| matches!(it.0, Feature::Link(it) if it == selector));
        link.map_or(&[], |(_, words, _)| words)
    }

    pub(super) fn markup(&self) -> String {
        let parts = self.0.iter().map(|(_, markup)| *markup);
        [include_str!("page/usual.html")].into_iter().chain(parts).collect()
    }

    /// What the markup of pages at these origins refers to.
    pub(super) fn files(&self, origins: &[String]) -> Vec<Page> {
        let file = |(feature, _): &(Feature, &str)| {
            let beside = |name: &str| vec![format!("https://www.{{host}}.example/{{path}}/{name}")];
            let (urls, kind, body) = match feature {
                Feature::Frame => {
                    let urls = origins.iter().map(|origin| format!("{origin}/frame")).collect();
                    (urls, "text/html", include_str!("page/framed.html"))
                }
                Feature::Download => (beside("{query}.zip"), "application/zip", "{text}"),
                Feature::Feed => {
                    (beside("feed.xml"), "application/xml", include_str!("page/feed.xml"))
                }
                Feature::Link(REDIRECTING) => return Some(redirect(beside("moved"), "more")),
                Feature::Link(FAILING) => return Some(redirect(beside("loop"), "loop")),
                _ => return None,
            };
            Some(Page { content_type: kind.to_owned(), ..Page::html(urls, body.to_owned()) })
        };
        self.0.iter().filter_map(file).filter(|page| !page.urls.is_empty()).collect()
    }

    /// Media begin to play a moment after their page has loaded. Every later run would wait for
    /// that, so the `code` on the way to a leak must speak of them, if it is known.
    pub(super) fn after_loading(&self, code: Option<&str>) -> Option<Step> {
        const WORDS: [&str; 8] =
            ["video", "audio", "media", "playb", "playe", "pause", "currenttime", "timeupdate"];
        let speaks_of_media = |code: String| WORDS.iter().any(|word| code.contains(word));
        let may_matter = code.map(str::to_lowercase).is_none_or(speaks_of_media);
        let has_media = self.0.iter().any(|(it, _)| *it == Feature::Media);
        (has_media && may_matter).then_some(Step::Watch { seconds: 1 })
    }

    /// What a user would do with each.
    pub(super) fn events(&self, has_menus: bool) -> Vec<Event> {
        let steps = |(feature, _): &(Feature, &str)| match feature {
            Feature::Media => vec![Step::Watch { seconds: 2 }, click("#video")],
            Feature::Timing => {
                vec![Step::Watch { seconds: 1 }, click("#text"), Step::Watch { seconds: 1 }]
            }
            Feature::SignIn => vec![
                type_into("#user", "{email}@example.org"),
                type_into("#password", "{password}"),
                click("#enter"),
            ],
            Feature::Frame => vec![type_into("#frame >>> #message", "{typed}")],
            Feature::ShadowTree => vec![type_into("#shadow >>> #message", "{typed}")],
            Feature::Download => vec![click("#download"), Step::Watch { seconds: 1 }],
            Feature::TrackingLink => vec![click("#outbound")],
            Feature::Link(on) => vec![click(on)],
            Feature::Article | Feature::Feed => Vec::new(),
        };
        let all = self.0.iter().map(steps).filter(|steps| !steps.is_empty());
        let has_media = self.0.iter().any(|(it, _)| *it == Feature::Media);
        let menus = ["#video", "#audio"].into_iter().filter(|_| has_media && has_menus);
        let menus = menus.map(|on| (Kind::Menu, -20, first_menu_item(on)));
        all.map(|steps| (Kind::Scenery, 0, steps)).chain(menus).collect()
    }
}

/// To the page of this name beside it.
fn redirect(urls: Vec<String>, name: &str) -> Page {
    let headers = [("Location".to_owned(), format!("{name}?q={{query}}"))].into();
    Page { status: 302, headers, ..Page::html(urls, String::new()) }
}
