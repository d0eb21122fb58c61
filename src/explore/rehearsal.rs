//! Finds the steps that work the controls of an extension's own pages, so that a patch can be held
//! to what they do.

use std::time::Duration;

use super::controls;
use super::events::has_menus;
use super::walk::Walk;
use crate::Error;
use crate::browser::{Mode, Scenario, Step};
use crate::package::{Manifest, Package, path};
use crate::trace::{Session, Settings, Subject, own_pages};

/// On each page. Every run that is compared takes them all again.
const MOST_MOVES: usize = 8;

const LONGEST_MOVE: Duration = Duration::from_secs(15);

/// Whether it has a button, a menu item or a shortcut.
pub(crate) fn has_own_controls(manifest: &Manifest) -> bool {
    let keys = ["/action", "/browser_action", "/page_action", "/commands"];
    has_menus(manifest) || keys.iter().any(|key| manifest.get(key).is_some())
}

/// Steps for a normal window that shows a page. Each has been taken once in the original. If a
/// control hangs the browser, they end before it, and come with the error.
pub(crate) fn rehearse(
    original: &Package,
    patched: &Package,
    settings: &Settings,
) -> (Vec<Step>, Option<Error>) {
    let pages = Vec::from_iter(own_pages(original.manifest()));
    if pages.is_empty() {
        return (Vec::new(), None);
    }
    let changes = patched.changes_since(original);
    let has_moved = changes.iter().any(|file| path::has_extension(file, &["html", "htm"]));
    let (subject, mut steps) = (Subject::new(original), Vec::new());
    let rehearsed = Session::with(&subject, settings, |session| {
        session.take(Mode::Normal, &Scenario::first_visit())?;
        pages.iter().try_for_each(|opening| walk(session, opening, has_moved, &mut steps))
    });
    (steps, rehearsed.err())
}

/// If elements may have moved, a control that is known only by its place is left alone.
fn walk(
    session: &mut Session,
    opening: &Step,
    has_moved: bool,
    steps: &mut Vec<Step>,
) -> Result<(), Error> {
    let mut walk = Walk::default();
    for _ in 0..MOST_MOVES {
        session.allow(LONGEST_MOVE);
        // A control may have closed its page, or opened another.
        let is_shown = walk.last().is_some() && shows_own_page(session)?;
        let is_open =
            is_shown || (session.take(Mode::Normal, opening)? && shows_own_page(session)?);
        if !is_open {
            break;
        }
        let mut shown = controls::list(session)?;
        shown.retain(|it| !(has_moved && it.selector.contains(":nth-of-type")));
        let Some(next) = walk.next(&shown, controls::Control::seems_to_keep) else { break };
        next.iter().try_for_each(|step| session.take(Mode::Normal, step).map(drop))?;
        steps.extend((!is_shown).then(|| opening.clone()).into_iter().chain(next));
    }
    Ok(())
}

fn shows_own_page(session: &mut Session) -> Result<bool, Error> {
    Ok(session.evaluate_in_page("location.protocol.endsWith('-extension:')")? == true)
}
