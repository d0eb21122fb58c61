//! The expressions at a place that tell a private tab from a normal one. Which tab each is about,
//! and whether it is there for every caller, is said here and judged where guards are proven.

use rustc_hash::FxHashSet;

use crate::flow::Spot;
use crate::flow::engine::{Activation, Engine, Entry, Inspection};
use crate::flow::heap::{ActivationId, Kind};
use crate::flow::ir::{Pattern, Variable};
use crate::flow::known::Subject;
use crate::flow::limits::MAX_SIBLINGS;
use crate::flow::names::Name;
use crate::flow::summary::Origin;
use crate::flow::trail::{Move, Site};
use crate::flow::value::{Fact, Thing, Value};
use crate::platform::{Browser, Content, Context, Shape};
use crate::script::Span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Witness {
    pub(crate) root: Root,
    /// The properties to read, each with whether the object that it is read from may be missing.
    pub(crate) path: Vec<(&'static str, bool)>,
    pub(crate) test: Test,
    /// The kind of object that has the last property.
    pub(crate) shape: Option<Shape>,
    /// `None` for the window that a popup is in.
    pub(crate) origin: Option<Origin<Spot>>,
    /// As [`Route::is_of_earlier_tab`](super::Route::is_of_earlier_tab).
    pub(crate) is_of_earlier_tab: bool,
    /// Whether some call of its function gives the variable another kind of value.
    pub(crate) may_be_other: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Root {
    Variable(String),
    /// An argument that the listener is given: its index, and a name for it in case it has none.
    Argument(usize, &'static str),
    /// `extension.inIncognitoContext`.
    Context,
}

/// In order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Test {
    IsPrivate,
    CookieStoreId,
    TabId,
    /// A window or channel of a legacy add-on, or something that leads to one.
    Legacy(Shape),
}

impl Witness {
    pub(crate) fn new(root: Root, test: Test) -> Self {
        Self {
            root,
            path: Vec::new(),
            test,
            shape: None,
            origin: None,
            is_of_earlier_tab: false,
            may_be_other: false,
        }
    }

    /// The best one in `content`, which is what `root` is.
    pub(crate) fn within(root: Root, content: Content, browser: Browser) -> Option<Self> {
        Self::new(root, Test::IsPrivate).deeper(content, false, browser)
    }

    /// `content` is what the path so far leads to.
    fn deeper(mut self, content: Content, is_optional: bool, browser: Browser) -> Option<Self> {
        self.test = match content {
            Content::Maybe(shape) => return self.deeper(Content::One(shape), true, browser),
            Content::One(shape) => {
                let (name, inner) = *shape.fields(browser).first()?;
                self.path.push((name, is_optional));
                self.shape = Some(shape);
                // A popup's message has no tab.
                return self.deeper(inner, name == "tab", browser);
            }
            Content::Incognito => Test::IsPrivate,
            Content::CookieStoreId => Test::CookieStoreId,
            Content::TabId => Test::TabId,
            _ => return None,
        };
        Some(self)
    }
}

impl Engine<'_> {
    pub(super) fn witnesses_at(&mut self, site: Site, subject: Subject) -> Vec<Witness> {
        let mut witnesses = Vec::new();
        let mut taken = FxHashSet::default();
        let mut scope = Some(site.activation);
        while let Some(owner) =
            scope.filter(|owner| !self.outlives_event(*owner) || *owner == site.activation)
        {
            let inspection = self.inspect(owner);
            for (name, slot, value) in self.visible_variables(owner, &inspection, site.span) {
                if taken.insert(name.clone())
                    && let Some(witness) = self.witness_in(Root::Variable(name), &value, subject)
                {
                    witnesses.push(self.for_every_call(witness, owner, slot));
                }
            }
            scope = self.activations[owner as usize].closure.scope;
        }
        witnesses.extend(self.unnamed_witnesses(site.activation, subject));
        let context = self.context_of(site);
        if subject == Subject::Event
            && context.follows_its_window(self.target.browser, self.target.is_split)
        {
            let origin = (context == Context::Content).then_some(Origin::Page);
            witnesses.push(Witness { origin, ..Witness::new(Root::Context, Test::IsPrivate) });
        }
        witnesses
    }

    /// Innermost first, each with its slot. One that has no value here still hides its namesakes.
    pub(super) fn visible_variables(
        &self,
        owner: ActivationId,
        inspection: &Inspection,
        at: Span,
    ) -> Vec<(String, usize, Value)> {
        let closure = self.activations[owner as usize].closure;
        let Some(program) = self.program(closure.script) else { return Vec::new() };
        let variables = self.function_of(closure).variables.iter();
        let mut variables: Vec<_> =
            variables.map(|index| &program.variables[*index as usize]).collect();
        variables.retain(|variable| variable.scope.contains(at));
        variables.sort_by_key(|variable| variable.scope.len());
        let entry = |variable: &&Variable| {
            let is_usable = variable.ready_at <= at.start && !variable.is_reassigned;
            let slot = variable.slot as usize;
            let value = inspection.variables[slot].clone().filter(|_| is_usable);
            (program.symbols[variable.name as usize].to_string(), slot, value.unwrap_or_default())
        };
        variables.iter().map(entry).collect()
    }

    /// `witness` as it must be written for all that its variable may hold, in any call.
    fn for_every_call(
        &mut self,
        mut witness: Witness,
        owner: ActivationId,
        slot: usize,
    ) -> Witness {
        let function = |it: &Activation| it.closure.function_key();
        let own = function(&self.activations[owner as usize]);
        let siblings = (0..).zip(&self.activations).filter(|(_, it)| function(it) == own);
        let siblings = Vec::from_iter(siblings.map(|(id, _)| id).take(MAX_SIBLINGS + 1));
        let mut may_be_missing = siblings.len() > MAX_SIBLINGS;
        witness.may_be_other = may_be_missing;
        for sibling in siblings {
            let value = self.inspect(sibling).variables[slot].clone().unwrap_or_default();
            may_be_missing |=
                value.facts().any(|it| it.thing <= Thing::Unknown || self.may_have_failed(it));
            let others = [Subject::Event, Subject::Listed, Subject::Kept].into_iter();
            let mut others =
                others.filter_map(|it| self.witness_in(witness.root.clone(), &value, it));
            let names = |it: &Witness| Vec::from_iter(it.path.iter().map(|(name, _)| *name));
            let is_alike =
                others.any(|it| it.test == witness.test && names(&it) == names(&witness));
            witness.may_be_other |= !is_alike && !value.is_empty();
        }
        for (index, (_, is_optional)) in witness.path.iter_mut().enumerate() {
            *is_optional |= if index == 0 { may_be_missing } else { witness.may_be_other };
        }
        witness
    }

    /// Whether it is what `tabs.get` or the like gives to a callback, which is nothing once the tab has closed.
    fn may_have_failed(&mut self, fact: Fact) -> bool {
        let Some((Move::Query(_), query)) = self.trails.first(fact.trail) else { return false };
        let inspection = self.inspect(query.activation);
        let is_get =
            |(span, name): &(Span, Name)| *span == query.span && self.names.text(*name) == "get";
        inspection.methods.iter().any(is_get)
            && inspection.calls.iter().any(|(span, _)| *span == query.span)
    }

    fn unnamed_witnesses(&mut self, listener: ActivationId, subject: Subject) -> Vec<Witness> {
        let activation = &self.activations[listener as usize];
        let function = self.function_of(activation.closure);
        let name = match activation.caller {
            Some((_, Entry::Message)) => "sender",
            Some((_, Entry::Event)) => "tab",
            _ => return Vec::new(),
        };
        let arguments = activation.arguments.positional.clone().into_iter().enumerate();
        let unnamed = arguments.filter(|(index, _)| {
            function.parameters.get(*index).is_none_or(|it| matches!(it, Pattern::Object(_)))
        });
        unnamed
            .filter_map(|(at, it)| self.witness_in(Root::Argument(at, name), &it, subject))
            .collect()
    }

    fn witness_in(&mut self, root: Root, value: &Value, subject: Subject) -> Option<Witness> {
        let mut witness = Witness::new(root, Test::IsPrivate);
        let (mut value, mut is_optional) =
            (value.clone(), value.things().any(|it| it == Thing::Nothing));
        if let Some(Thing::Object(object, _)) = value.only() {
            // A port, or the answer to a query for the active tab.
            let is_list = self.heap.kind(object) == Kind::Array;
            value = match is_list {
                true if subject == Subject::Event => self.elements(&value, Span::default()),
                _ => self.field(&value, "sender", Span::default()),
            };
            witness.path.push((if is_list { "0" } else { "sender" }, is_optional));
            is_optional = is_list;
        }
        // One query may be asked about the event's tab, and about an earlier one.
        let is_one_answer = |fact: Fact| {
            let query = |it: Fact| {
                self.trails
                    .first(it.trail)
                    .filter(|(kind, _)| matches!(kind, Move::Query(_)))
                    .map(|(_, site)| self.spot(site))
            };
            query(fact).is_some()
                && value.facts().all(|it| it.thing == Thing::Nothing || query(it) == query(fact))
        };
        let own =
            value.facts().find(|it| matches!(it.thing, Thing::Host(_, found) if found == subject));
        if let Some(own) = own.filter(|it| is_one_answer(*it)) {
            value = own.into();
        }
        let content = match value.only()? {
            Thing::Host(shape, found) if found == subject => Content::One(shape),
            Thing::TabId(found) if found == subject && witness.path.is_empty() => Content::TabId,
            _ => return None,
        };
        let trail = value.facts().find(|fact| fact.thing != Thing::Nothing)?.trail;
        witness.origin = Some(self.origin_at(trail)?);
        witness.is_of_earlier_tab = self.is_of_earlier_tab(trail);
        witness.deeper(content, is_optional, self.target.browser_for_witnesses)
    }
}
