//! The errors that the extension raises.

use std::collections::BTreeSet;

use crate::Error;
use crate::trace::Exception;
use crate::trace::event::ProbeEvent;
use crate::trace::play::{Cue, Observer, Scene};

const MOST_EXCEPTIONS: usize = 10;

#[derive(Clone, Debug, Default)]
pub(in crate::trace) struct Log {
    /// The first line of each, without its markers.
    pub(in crate::trace) errors: BTreeSet<String>,
    /// The first few that were not caught, during or after private browsing.
    pub(in crate::trace) exceptions: Vec<Exception>,
}

impl Observer for Log {
    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error> {
        let (message, stack) = match cue {
            Cue::Error { text, stack } => {
                self.errors.insert((*text).to_owned());
                (*text, stack.unwrap_or_default())
            }
            Cue::Event(ProbeEvent::Threw { kind, stack }) => (&**kind, &**stack),
            _ => return Ok(()),
        };
        let Some(site) = scene.build.site(stack).filter(|_| scene.has_been_private) else {
            return Ok(());
        };
        let exception = Exception::new(message, site);
        if self.exceptions.len() < MOST_EXCEPTIONS && !self.exceptions.contains(&exception) {
            self.exceptions.push(exception);
        }
        Ok(())
    }
}
