//! An abstract interpreter for a whole extension.
//!
//! It runs every realm's scripts, then every listener, on [abstract values](super::value), and runs
//! a function again whenever something that it read has grown, until nothing grows.
//!
//! The children of this module are JavaScript's semantics. Built-ins and the browser's APIs are in
//! [`super::model`].

mod activation;
mod acts;
mod arguments;
mod blanking;
mod budget;
mod call;
mod computed_key;
mod condition;
mod copying;
mod expression;
mod id_map;
mod lifetime;
mod literal;
mod matching;
mod module;
mod open;
mod picking;
mod property;
mod removal;
mod schedule;
mod setting;
mod sharing;
mod statement;
mod store;
mod summarize;
mod text;
mod variable;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::activation::Entry;
pub(super) use self::activation::{Activation, Inspection};
pub(super) use self::arguments::Arguments;
pub(super) use self::budget::Effort;
pub(crate) use self::budget::STACK_FOR_CALLS;
pub(super) use self::property::Key;
use super::heap::{ActivationId, CellId, Heap, Kind, ObjectId};
use super::ir::{Function, Program};
use super::known::{Known, Subject};
use super::names::{Name, Names};
use super::record::Record;
use super::trail::{Site, Trails};
use super::value::{Fact, Thing, Value};
use super::{Target, model};
use crate::package::Limits;
use crate::platform::Context;
use crate::script::{Body, Field, Scripts, Span};

pub(super) struct Engine<'p> {
    pub(super) scripts: &'p Scripts<'p, Program>,
    pub(super) target: Target,
    pub(super) names: Names,
    pub(super) heap: Heap,
    pub(super) trails: Trails,
    pub(super) activations: Vec<Activation>,
    pub(super) realms: Vec<RealmState>,
    pub(super) frame: Frame<'p>,
    pub(super) record: Record,
    pub(super) model: model::State,
    /// The name of each symbol of each script.
    symbols: Vec<Vec<Name>>,
    vocabulary: Vocabulary,
    contexts: sharing::Contexts,
    /// The object made at each place, by activation, offset and purpose.
    allocations: FxHashMap<(ActivationId, u32, u32), ObjectId>,
    /// The namespace of each import, by realm, script and index.
    imports: FxHashMap<(u32, u32, u32), Value>,
    /// The properties that data of unknown shape has been given.
    opened: FxHashMap<(ObjectId, Name), ObjectId>,
    /// For each script and function, what holds the private data that it compares.
    matches: FxHashMap<(u32, u32), ObjectId>,
    picks: picking::Picks,
    inspections: FxHashMap<ActivationId, Rc<Inspection>>,
    /// Activations that met an empty value, and wait for it.
    waiting: Vec<ActivationId>,
    /// Not empty if it does.
    start_up_meets_events: CellId,
    steps: u64,
    /// How many of the current evaluation's steps were spent in the functions that it called.
    callee_steps: u64,
    budget: u64,
    effort: Effort,
    cost_by_script: Vec<u64>,
    /// How much of the cost is in those.
    charged: u64,
    stack_start: usize,
    is_noting: bool,
}

pub(super) struct RealmState {
    pub(super) context: Context,
    pub(super) global: ObjectId,
    /// The form controls of its page, with those that a popup's scripts write.
    pub(super) fields: Vec<Field>,
    /// The namespace object of each script that has started.
    loaded: FxHashMap<u32, ObjectId>,
    spent: u64,
}

/// What the package's code says of names, wherever it says it.
#[derive(Default)]
struct Vocabulary {
    assigned: FxHashSet<Name>,
    globals: FxHashSet<Name>,
    setters: FxHashSet<Name>,
    defaults: setting::Defaults,
    /// The names up to this one stand in some script.
    last_written: Option<Name>,
}

/// The state of one evaluation of an activation.
pub(super) struct Frame<'p> {
    pub(super) activation: ActivationId,
    pub(super) script: u32,
    pub(super) realm: u32,
    /// What holds on the path so far.
    pub(super) known: Known,
    /// False while a shared context starts.
    pub(super) is_event: bool,
    /// True while a shared context starts, and for nothing that may run later.
    pub(super) is_first: bool,
    /// Tells apart the rounds of a loop that is evaluated once for each key.
    pub(super) round: u32,
    pub(super) inspection: Option<Inspection>,
    program: &'p Program,
    function: &'p Function,
    /// The variables that only this function uses, by slot. `None` means "any value it ever had".
    registers: Vec<Option<Value>>,
    result: Value,
    /// The states of its machine that have been jumped to.
    states: Vec<(i32, Known)>,
    /// How many evaluations this one is inside, and how many models are running in it.
    depth: u32,
    nesting: u32,
    /// The step from which it cuts large values down, not counting its callees' steps.
    deadline: u64,
    /// The bound functions that the current call has gone through.
    unwrapped: Vec<ObjectId>,
    /// The fields that were blanked since the last test.
    blanked: blanking::Blanked,
    /// Whether the code may never run, as when it waits for a collection to grow too large.
    is_capping: bool,
    /// Whether what is being assigned is a longer copy of what it replaces.
    is_extending: bool,
    /// The constants that private data has been compared with, each with that data.
    matched: Vec<(Thing, Fact)>,
}

impl<'p> Engine<'p> {
    pub(super) fn new(
        scripts: &'p Scripts<'p, Program>,
        target: Target,
        idle: &'p Program,
        limits: &Limits,
        effort: Effort,
    ) -> Self {
        let mut heap = Heap::new();
        let mut engine = Self {
            scripts,
            target,
            names: Names::new(),
            start_up_meets_events: heap.new_cell(),
            heap,
            trails: Trails::default(),
            activations: Vec::new(),
            realms: Vec::new(),
            frame: Frame::idle(idle),
            record: Record::default(),
            model: model::State::default(),
            symbols: Vec::new(),
            vocabulary: Vocabulary::default(),
            contexts: sharing::Contexts::default(),
            allocations: FxHashMap::default(),
            imports: FxHashMap::default(),
            opened: FxHashMap::default(),
            matches: FxHashMap::default(),
            picks: picking::Picks::default(),
            inspections: FxHashMap::default(),
            waiting: Vec::new(),
            steps: 0,
            callee_steps: 0,
            budget: budget::of(scripts, limits, effort),
            effort,
            charged: 0,
            cost_by_script: vec![0; scripts.scripts.len()],
            stack_start: budget::stack_position(),
            is_noting: true,
        };
        for script in &scripts.scripts {
            engine.learn(if let Body::Read(program) = &script.body { program } else { idle });
        }
        for (index, realm) in scripts.realms.iter().enumerate() {
            let global =
                engine.heap.new_object(Kind::Global(index as u32), realm.context.is_shared());
            let (context, loaded) = (realm.context, FxHashMap::default());
            // Those of a legacy add-on's windows have a model of their own.
            let mut fields = if context.is_shared() { Vec::new() } else { realm.fields.clone() };
            if context == Context::Popup {
                fields.extend(realm.scripts.iter().flat_map(|it| engine.fields_written_by(*it)));
            }
            engine.realms.push(RealmState { context, global, fields, loaded, spent: 0 });
        }
        engine
    }

    pub(super) fn program(&self, script: u32) -> Option<&'p Program> {
        match &self.scripts.scripts[script as usize].body {
            Body::Read(program) => Some(program),
            Body::Broken(_) | Body::Skipped => None,
        }
    }

    pub(super) fn context(&self) -> Context {
        self.realms[self.frame.realm as usize].context
    }

    pub(super) fn site(&self, span: Span) -> Site {
        Site { activation: self.frame.activation, span }
    }

    /// `thing`, on the current path.
    pub(super) fn value(&self, thing: Thing) -> Value {
        Value::of(thing, self.frame.known)
    }

    pub(super) fn text(&mut self, text: &str) -> Value {
        let name = self.names.of(text);
        self.value(Thing::Text(name))
    }

    pub(super) fn reference(&self, object: ObjectId) -> Fact {
        Fact::new(Thing::Object(object, Subject::Event), self.frame.known)
    }

    /// The object that this activation makes at offset `at`. `purpose` tells several apart.
    pub(super) fn allocate(&mut self, kind: Kind, at: u32, purpose: u32) -> ObjectId {
        let key = (self.frame.activation, at, purpose ^ self.frame.round.rotate_left(8));
        let is_lasting = !self.frame.is_event;
        *self.allocations.entry(key).or_insert_with(|| {
            let object = self.heap.new_object(kind, is_lasting);
            self.heap.object_mut(object).made_at = at;
            object
        })
    }

    /// Whether some script assigns to a property by this name.
    pub(super) fn assigns(&self, name: Name) -> bool {
        self.vocabulary.assigned.contains(&name)
    }

    /// Whether the name stands in some script, rather than being put together at run time.
    pub(super) fn is_written(&self, name: Name) -> bool {
        Some(name) <= self.vocabulary.last_written
    }

    /// Whether some script declares a global of this name.
    pub(super) fn declares(&self, name: Name) -> bool {
        self.vocabulary.globals.contains(&name)
    }

    fn learn(&mut self, program: &Program) {
        let names: Vec<_> =
            program.symbols.iter().map(|text| self.names.of(text.clone())).collect();
        let name = |symbol: &u32| names[*symbol as usize];
        self.vocabulary.assigned.extend(program.assigned_names.iter().map(name));
        self.vocabulary.globals.extend(program.globals.iter().map(name));
        for preset in &program.presets {
            self.vocabulary.defaults.add(name(&preset.name), preset);
        }
        self.vocabulary.last_written =
            self.vocabulary.last_written.max(names.iter().copied().max());
        self.symbols.push(names);
    }

    fn name(&self, symbol: u32) -> Name {
        self.symbols[self.frame.script as usize][symbol as usize]
    }
}

impl<'p> Frame<'p> {
    /// The frame between evaluations. `program` has one empty function.
    fn idle(program: &'p Program) -> Self {
        Self {
            activation: 0,
            script: 0,
            realm: 0,
            known: Known::NOTHING,
            is_event: false,
            is_first: false,
            round: 0,
            inspection: None,
            program,
            function: &program.functions[0],
            registers: Vec::new(),
            result: Value::default(),
            states: Vec::new(),
            depth: 0,
            nesting: 0,
            deadline: u64::MAX,
            unwrapped: Vec::new(),
            blanked: Vec::new(),
            is_capping: false,
            is_extending: false,
            matched: Vec::new(),
        }
    }
}
