//! A walk: one control after another in the same page, with no new start in between.
//!
//! That takes a tenth of the time of an episode for each, and gets to what only several controls
//! together bring up, such as the Save button behind the Edit button of a new item. The walk keeps
//! track of which move brought up which control, so that the way to a leak can be cut short.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::controls::{Control, Likeness};
use crate::browser::Step;

/// What a move has brought up goes away with the next, as a dialog or a menu does.
const JUST_BROUGHT_UP: i32 = 100;

/// A control that undoes or hides things waits until the others have had their turn.
const SPOILS: i32 = 70;

#[derive(Default)]
pub(super) struct Walk {
    moves: Vec<Move>,
    /// The move that brought each control up, unless it was there from the start.
    origins: HashMap<Likeness, Option<usize>>,
    used: HashSet<Likeness>,
    /// Those that have been shown, and that the walk has not yet gone back for.
    passed: Vec<Control>,
    /// The fields that were empty at first, or that a move brought up to be edited.
    fields_to_fill: HashSet<Likeness>,
    filled: HashSet<Likeness>,
}

struct Move {
    played: Vec<Step>,
    /// The same, with the typing that an earlier move had done for it.
    alone: Vec<Step>,
    /// The earlier moves that it cannot do without.
    needs: Vec<usize>,
    has_effects: bool,
}

impl Walk {
    /// Makes the best move among the controls that are `shown`, unless all have been used.
    pub(super) fn next(
        &mut self,
        shown: &[Control],
        mut rank: impl FnMut(&Control) -> i32,
    ) -> Option<Vec<Step>> {
        let last = self.last();
        for control in shown {
            let origin = *self.origins.entry(control.likeness()).or_insert_with(|| {
                self.passed.push(control.clone());
                last
            });
            if control.is_form_field() && (control.is_empty_field() || origin.is_some()) {
                self.fields_to_fill.insert(control.likeness());
            }
        }
        let unused = shown.iter().filter(|it| !self.used.contains(&it.likeness()));
        let score = |it: &&Control| {
            let is_new = last.is_some() && self.origins[&it.likeness()] == last;
            rank(it) + JUST_BROUGHT_UP * i32::from(is_new) - SPOILS * i32::from(it.may_spoil())
        };
        let control = unused.rev().max_by_key(score)?;
        self.used.insert(control.likeness());

        let is_wanted = |it: &&Control| self.fields_to_fill.contains(&it.likeness());
        let fields = Vec::from_iter(control.fields_among(shown.iter().filter(is_wanted)));
        let lacks_text =
            |it: &&&Control| it.is_empty_field() || !self.filled.contains(&it.likeness());
        let own = control.first_use(shown);
        let played = fields.iter().filter(lacks_text).map(|it| it.fill()).chain(own.clone());
        let played = Vec::from_iter(played);
        let alone = fields.iter().map(|it| it.fill()).chain(own).collect();
        let worked = Vec::from_iter(fields.into_iter().chain([control]).map(Control::likeness));
        let needs = worked.iter().filter_map(|it| self.origins[it]).collect();
        self.filled.extend(worked);
        self.moves.push(Move { played: played.clone(), alone, needs, has_effects: false });
        Some(played)
    }

    /// The steps that first brought up the best control which went away unused.
    pub(super) fn way_back(&mut self, rank: impl Fn(&Control) -> i32) -> Option<Vec<Step>> {
        self.passed.retain(|it| !self.used.contains(&it.likeness()));
        let best = (0..self.passed.len()).rev().max_by_key(|&at| rank(&self.passed[at]))?;
        let origin = self.origins[&self.passed.remove(best).likeness()];
        Some(self.short_way(origin))
    }

    /// These steps show another page, or the same one anew, on which earlier moves may have left something.
    pub(super) fn turn_to(&mut self, steps: Vec<Step>) -> Vec<Step> {
        let needs = (0..self.moves.len()).filter(|&at| self.moves[at].has_effects).collect();
        self.filled.clear();
        let (played, alone) = (steps.clone(), steps.clone());
        self.moves.push(Move { played, alone, needs, has_effects: false });
        steps
    }

    /// The number of the last move.
    pub(super) fn last(&self) -> Option<usize> {
        self.moves.len().checked_sub(1)
    }

    /// Of the last move's steps. An episode ends at one that finds nothing, where the walk goes on.
    pub(super) fn note_taken(&mut self, count: usize) {
        self.moves.last_mut().into_iter().for_each(|it| it.played.truncate(count));
    }

    pub(super) fn note_effects(&mut self) {
        self.moves.last_mut().into_iter().for_each(|it| it.has_effects = true);
    }

    /// These moves, and only those that they need.
    pub(super) fn short_way(&self, goals: impl IntoIterator<Item = usize>) -> Vec<Step> {
        let mut wanted = BTreeSet::from_iter(goals);
        for (at, each) in self.moves.iter().enumerate().rev() {
            if wanted.contains(&at) {
                wanted.extend(&each.needs);
            }
        }
        wanted.into_iter().flat_map(|at| self.moves[at].alone.clone()).collect()
    }

    /// All that was played, up to this move and with it.
    pub(super) fn whole_way(&self, goal: usize) -> Vec<Step> {
        self.moves[..=goal].iter().flat_map(|it| it.played.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::explore::events::{click, type_into};

    /// `name=text` is a field, and any other word a button.
    fn page(words: &str) -> Vec<Control> {
        let control = |word: &str| {
            let (name, text) = word.split_once('=').map_or((word, None), |it| (it.0, Some(it.1)));
            serde_json::from_value(json!({
                "selector": name, "label": name, "names": [], "listeners": [],
                "kind": if text.is_some() { "field" } else { "button" },
                "twice": false, "type": "text", "empty": text == Some(""),
            }))
        };
        words.split(' ').map(|word| control(word).unwrap()).collect()
    }

    #[test]
    fn the_short_way_has_only_the_moves_that_brought_the_goal_up() {
        let mut walk = Walk::default();
        let mut next = |words| walk.next(&page(words), |it| -i32::from(it.is_field()));
        let start = "clear theme new filter=";
        assert_eq!(next(start).unwrap(), [click("theme")]);
        assert_eq!(next(start).unwrap(), [click("new")]);
        assert_eq!(next("clear theme new filter= edit1 edit2").unwrap(), [click("edit1")]);
        let rename = [type_into("name", "{typed}"), click("ok")];
        assert_eq!(next("clear theme new filter= cancel name=old ok edit2").unwrap(), rename);
        assert_eq!(next("edit1 edit2 theme"), None, "the items of a list are alike");

        assert_eq!(walk.short_way([3]), [&[click("new"), click("edit1")][..], &rename].concat());
        let best = |it: &Control| i32::from(it.selector == "cancel");
        assert_eq!(walk.way_back(best).unwrap(), [click("new"), click("edit1")]);
        assert_eq!(walk.whole_way(1), [click("theme"), click("new")]);
    }

    #[test]
    fn the_whole_way_leaves_out_what_the_walk_did_not_find() {
        let mut walk = Walk::default();
        for taken in [0, 1] {
            walk.next(&page("hidden save"), |_| 0);
            walk.note_taken(taken);
        }
        assert_eq!(walk.whole_way(1), [click("save")]);
    }

    #[test]
    fn a_page_that_is_opened_again_needs_the_moves_with_effects() {
        let mut walk = Walk::default();
        walk.next(&page("help save"), |_| 0);
        walk.next(&page("help save"), |_| 0);
        walk.note_effects();
        walk.turn_to(vec![Step::OpenPopup {}]);
        walk.next(&page("help save pin"), |_| 0);
        assert_eq!(walk.short_way([3]), [click("save"), Step::OpenPopup {}, click("pin")]);
    }
}
