//! What leaves the browser, and what the extension stores, each with its moment.

use std::thread;
use std::time::{Duration, Instant};

use crate::Error;
use crate::browser::{Action, Answers, Channel, Sent};
use crate::finding::{Place, Store};
use crate::trace::event::ProbeEvent;
use crate::trace::play::{Cue, Moment, Observer, Scene};

/// How long a request that the probe saw may take to arrive. Some never do: a policy blocks them.
const PATIENCE: Duration = Duration::from_secs(2);

/// How long the test web must have heard nothing for a phase to end.
const QUIET: Duration = Duration::from_millis(100);

pub(in crate::trace) struct Traffic<'a> {
    pub(in crate::trace) watched: Watched,
    answers: &'a Answers,
    /// How many of the calls have been waited for.
    awaited: usize,
}

/// All that one run sent and wrote, the browser's and the pages' own requests included.
#[derive(Debug, Default)]
pub(crate) struct Watched {
    /// What the browser sent with no extension in it.
    pub(crate) before_install: Vec<Sent>,
    pub(crate) sent: Vec<(Moment, Sent)>,
    pub(crate) calls: Vec<Call>,
    pub(crate) written: Vec<Written>,
    /// Whether more was sent than could be kept.
    pub(crate) is_incomplete: bool,
    pub(crate) notes: Vec<String>,
    pub(crate) browser_version: String,
}

/// A call with which the extension sends something.
#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) url: String,
    is_message: bool,
    /// The first characters of the body, if that is text.
    pub(crate) start: String,
    pub(crate) site: Option<Place>,
}

/// A write that is on its way to the disk.
#[derive(Debug)]
pub(crate) struct Written {
    pub(crate) moment: Moment,
    pub(crate) store: Store,
    /// The call's arguments, as JSON. A long text is cut short.
    pub(crate) text: String,
    pub(crate) site: Option<Place>,
}

impl<'a> Traffic<'a> {
    pub(in crate::trace) fn new(answers: &'a Answers) -> Self {
        Self { watched: Watched::default(), answers, awaited: 0 }
    }

    /// Files all that has arrived since the last call under the present moment.
    fn collect(&mut self, scene: &Scene, quiet: Duration) {
        let Watched { calls, sent: all, is_incomplete, .. } = &mut self.watched;
        let mut awaited = Vec::from_iter(&calls[self.awaited..]);
        self.awaited = calls.len();
        let (started, mut last_heard) = (Instant::now(), Instant::now());
        loop {
            for sent in scene.browser.web().take_sent() {
                if let Some(index) = awaited.iter().position(|call| call.may_have_sent(&sent)) {
                    awaited.swap_remove(index);
                }
                all.push((scene.moment, sent));
                last_heard = Instant::now();
            }
            if (awaited.is_empty() && last_heard.elapsed() >= quiet) || started.elapsed() > PATIENCE
            {
                *is_incomplete = scene.browser.web().has_overflowed();
                return;
            }
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Observer for Traffic<'_> {
    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error> {
        match cue {
            Cue::Started => scene.browser.web().capture(self.answers),
            Cue::Ready => self.watched.before_install = scene.browser.web().take_sent(),
            Cue::Acted(Action::Step(..)) => self.collect(scene, Duration::ZERO),
            Cue::Installed | Cue::Acted(Action::Leave | Action::EndPrivateSession) => {
                self.collect(scene, QUIET);
            }
            Cue::Event(ProbeEvent::Send { url, message, start, stack }) => {
                let (url, start, site) = (url.0.clone(), start.0.clone(), scene.build.site(stack));
                self.watched.calls.push(Call { url, is_message: *message, start, site });
            }
            Cue::Event(ProbeEvent::Write { sure: true, store, value, stack, .. }) => {
                let (moment, site) = (scene.moment, scene.build.site(stack));
                let written = |store| Written { moment, store, text: value.0.clone(), site };
                self.watched.written.extend(Store::with_id(store).map(written));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Call {
    pub(crate) fn may_have_sent(&self, sent: &Sent) -> bool {
        let channel = if self.is_message { Channel::Websocket } else { Channel::Request };
        // A browser may upgrade a request to TLS.
        let without_scheme = |url: &'_ str| url.find("://").unwrap_or(0);
        sent.channel == channel
            && self.url[without_scheme(&self.url)..] == sent.url[without_scheme(&sent.url)..]
    }
}
