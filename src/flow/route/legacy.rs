//! The routes of legacy add-ons, whose witnesses are windows and channels.

use super::{Hop, MAX_HOPS, Root, Route, Test, Witness};
use crate::flow::engine::{Engine, Entry};
use crate::flow::known::Subject;
use crate::flow::trail::{Move, Site};
use crate::flow::value::{Thing, Value};
use crate::platform::Shape;
use crate::script::legacy::Scope;

/// The best first.
const WITNESSES: [Shape; 9] = [
    Shape::Channel,
    Shape::SdkTab,
    Shape::ChromeWindow,
    Shape::ContentWindow,
    Shape::Tabbrowser,
    Shape::Progress,
    Shape::ContentNode,
    Shape::TabEvent,
    Shape::PageEvent,
];

impl Engine<'_> {
    pub(super) fn legacy_route(&mut self, moves: &[(Move, Site)], sink: Site) -> Route {
        // What came before the add-on's own notification is its feature, not its record.
        let event = moves.iter().rposition(|(kind, _)| *kind == Move::Event).unwrap_or(0);
        let keep = |moves: &[(Move, Site)]| {
            moves.iter().find(|(kind, _)| *kind == Move::Keep).map(|it| it.1)
        };
        let kept = keep(&moves[event..]);
        let mut route = Route { is_kept: kept.is_some(), ..Route::default() };
        let sites: Vec<_> = self.callers(kept.unwrap_or(sink)).take(MAX_HOPS).collect();
        // Data that has been put by is no longer about the window of whoever passes it on.
        let mut is_traceable = true;
        for site in sites {
            let witness = self.legacy_witness(site).filter(|_| is_traceable);
            route.hops.push(Hop { witnesses: Vec::from_iter(witness), ..self.hop(site) });
            match self.activations[site.activation as usize].caller {
                Some((_, Entry::Event)) | None => break,
                Some((_, Entry::Message)) => is_traceable = keep(&moves[..event]).is_none(),
                _ => {}
            }
        }
        if kept.is_some_and(|site| site != sink) {
            route.savers = self.savers(sink);
        }
        route
    }

    /// The calls from the sink outwards, up to that in the function which reads long-lived state.
    fn savers(&mut self, sink: Site) -> Vec<Hop> {
        let mut savers = Vec::new();
        let sites: Vec<_> = self.callers(sink).take(MAX_HOPS).collect();
        for site in sites {
            savers.push(self.hop(site));
            let activation = &self.activations[site.activation as usize];
            let is_callback =
                matches!(activation.caller, Some((_, Entry::Later | Entry::Callback)));
            let given = activation.arguments.all();
            if !is_callback && self.private_in(&given).is_none() {
                break;
            }
        }
        savers
    }

    fn legacy_witness(&mut self, site: Site) -> Option<Witness> {
        let mut variables: Vec<(String, Value)> = Vec::new();
        let mut scope = Some(site.activation);
        while let Some(owner) = scope {
            let inspection = self.inspect(owner);
            let visible = self.visible_variables(owner, &inspection, site.span);
            variables.extend(visible.into_iter().map(|(name, _, value)| (name, value)));
            scope = self.activations[owner as usize].closure.scope;
        }
        let mut candidates = Vec::new();
        for (index, (name, value)) in variables.iter().enumerate() {
            let is_hidden = variables[..index].iter().any(|(inner, _)| inner == name);
            candidates.extend(self.legacy_witness_in(name, value).filter(|_| !is_hidden));
        }
        // A window's observer hears of other windows too.
        let listed = candidates.iter().position(|(_, subject)| *subject == Subject::Listed);
        let realm = self.activations[site.activation as usize].closure.realm;
        let own = match self.scope_of(realm)? {
            Scope::BrowserWindow | Scope::Window => Some(("window", Shape::ChromeWindow)),
            Scope::FrameScript => Some(("content", Shape::ContentWindow)),
            Scope::ContentScript => return None,
            Scope::Module => None,
        };
        match (listed, own) {
            (Some(index), _) => Some(candidates.swap_remove(index).0),
            (None, Some((name, shape))) => Some(witness(name, &[], shape)),
            (None, None) => {
                let rank = |it: &Witness| {
                    WITNESSES.iter().position(|shape| it.test == Test::Legacy(*shape))
                };
                candidates.into_iter().map(|(witness, _)| witness).min_by_key(rank)
            }
        }
    }

    /// One that may be missing would make the guard throw.
    fn legacy_witness_in(&mut self, name: &str, value: &Value) -> Option<(Witness, Subject)> {
        let only = |value: &Value| value.only().filter(|_| value.len() == 1);
        let (thing, path): (_, &[_]) = match only(value)? {
            // A frame script's message.
            Thing::Object(..) => {
                (only(&self.field(value, "target", Default::default()))?, &[("target", false)])
            }
            thing => (thing, &[]),
        };
        let Thing::Host(shape, subject) = thing else { return None };
        let is_current = subject != Subject::Kept || shape.is_of_a_browser_window();
        (is_current && WITNESSES.contains(&shape)).then(|| (witness(name, path, shape), subject))
    }
}

fn witness(name: &str, path: &[(&'static str, bool)], shape: Shape) -> Witness {
    let witness = Witness::new(Root::Variable(name.to_owned()), Test::Legacy(shape));
    Witness { path: path.to_vec(), ..witness }
}
