//! The way of a leak, as the author's text has it, whichever guards were in place when it was found.

use crate::flow::route::{Hop, Route};
use crate::flow::summary::Origin;
use crate::flow::{Leak, Spot};
use crate::repair::Plan;
use crate::script::{Span, offset_before};

/// What tells one path from another: its sink, where the data is from, and the calls on the way.
pub(super) type Path = (Spot, Option<Origin<Spot>>, Vec<Spot>);

pub(super) fn path_of(leak: &Leak) -> Path {
    let calls = leak.route.hops.iter().map(|hop| hop.spot.clone());
    (leak.sink.clone(), leak.route.origin.clone(), calls.collect())
}

/// A leak that was found with `plan` applied, with its places as they are without it.
pub(super) fn in_authors_text(leak: &Leak, plan: &Plan) -> Leak {
    let mut leak = leak.clone();
    restore(&mut leak.sink, plan);
    leak.steps.iter_mut().for_each(|(_, spot)| restore(spot, plan));
    let mut route = Some(&mut leak.route);
    while let Some(Route { hops, list, origin, savers, next, .. }) = route {
        restore_origin(origin, plan);
        for Hop { spot, function, witnesses, .. } in hops.iter_mut().chain(list).chain(savers) {
            *function = function.map(|span| before(&spot.file, span, plan));
            restore(spot, plan);
            witnesses.iter_mut().for_each(|it| restore_origin(&mut it.origin, plan));
        }
        route = next.as_deref_mut();
    }
    leak
}

fn restore_origin(origin: &mut Option<Origin<Spot>>, plan: &Plan) {
    if let Some(Origin::Call(call)) = origin {
        restore(call, plan);
    }
}

fn restore(spot: &mut Spot, plan: &Plan) {
    spot.span = before(&spot.file, spot.span, plan);
}

pub(super) fn before(file: &str, span: Span, plan: &Plan) -> Span {
    let [start, end] = [span.start, span.end].map(|it| offset_before(plan.insertions(file), it));
    Span { start, end }
}
