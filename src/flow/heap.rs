//! Abstract memory. Cells only ever grow, and one that grows wakes the activations that read it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ir::FunctionIndex;
use super::known::Known;
use super::names::Name;
use super::value::{Thing, Value};
use super::worklist::Worklist;

pub(super) type ActivationId = u32;
pub(super) type CellId = u32;
pub(super) type ObjectId = u32;

/// Stands for every object and function that a value had no room for. It has whatever is asked of
/// it, and private data that is given to it, or saved with it, is not analysed.
pub(super) const LOST: ObjectId = 0;

/// Up to this many properties, a search is quicker than a hash.
const FEW_PROPERTIES: usize = 8;

#[derive(Default)]
pub(super) struct Heap {
    cells: Vec<Cell>,
    objects: Vec<Object>,
    /// The properties of objects that have more than a few.
    index: FxHashMap<(ObjectId, Name), CellId>,
    /// The activation that depends on whatever is read.
    pub(super) reader: ActivationId,
    pub(super) worklist: Worklist,
    reads: u64,
}

#[derive(Default)]
struct Cell {
    value: Value,
    readers: SmallVec<[ActivationId; 4]>,
    /// Whether it was ever written while its object was new, and not by way of long-lived state.
    is_early: bool,
    /// What holds for all that is read from it.
    assumed: Known,
}

pub(super) struct Object {
    pub(super) kind: Kind,
    /// In order of first use. A property that was only read has an empty cell.
    properties: SmallVec<[(Name, CellId); 4]>,
    pub(super) maker: ActivationId,
    /// An offset in its maker's script.
    pub(super) made_at: u32,
    /// Made while a shared context started, so every event sees the same one.
    pub(super) is_lasting: bool,
    /// Private data was put in it. A hint for spending the budget, and no more.
    pub(super) held_data: bool,
    /// One of its own properties or elements may be a function.
    pub(super) holds_function: bool,
    /// Some code takes entries out of it again.
    pub(super) is_pruned: bool,
    /// It is a window's `tabs`, which are all of one mode.
    pub(super) is_of_one_window: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// Also a set or an iterator.
    Array,
    Map,
    Promise,
    /// Its elements are what it yields, and it resolves to what it returns.
    Generator,
    /// Data of unknown shape, whose properties appear as they are read.
    Open {
        parent: Option<(ObjectId, Name)>,
        is_stored: bool,
    },
    Closure(Closure),
    Bound,
    /// A function that resolves this promise.
    Resolver(ObjectId),
    Proxy,
    /// The global object of this realm.
    Global(u32),
    /// An event for messages, whose elements are its listeners.
    Channel,
    /// A port's `postMessage`, which delivers to this channel.
    Post(ObjectId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Closure {
    pub(super) script: u32,
    pub(super) function: FunctionIndex,
    pub(super) realm: u32,
    /// The activation whose variables it sees. `None` for a script's top level.
    pub(super) scope: Option<ActivationId>,
    /// What was known where it was made.
    pub(super) known: Known,
}

impl Closure {
    /// The same for all closures of one function.
    pub(super) fn function_key(self) -> (u32, FunctionIndex) {
        (self.script, self.function)
    }
}

impl Kind {
    pub(super) fn is_function(self) -> bool {
        matches!(self, Self::Closure(_) | Self::Bound | Self::Resolver(_) | Self::Post(_))
    }

    pub(super) fn is_stored(self) -> bool {
        matches!(self, Self::Open { is_stored: true, .. })
    }

    pub(super) fn is_open(self) -> bool {
        matches!(self, Self::Open { .. })
    }
}

impl Heap {
    pub(super) fn new() -> Self {
        let mut heap = Self::default();
        heap.new_object(Kind::Open { parent: None, is_stored: false }, false);
        heap
    }

    pub(super) fn new_cell(&mut self) -> CellId {
        self.cells.push(Cell::default());
        self.cells.len() as CellId - 1
    }

    pub(super) fn reads(&self) -> u64 {
        self.reads
    }

    /// Its cells and objects.
    pub(super) fn size(&self) -> usize {
        self.cells.len() + self.objects.len()
    }

    pub(super) fn read(&mut self, cell: CellId) -> Value {
        self.reads += 1;
        let cell = &mut self.cells[cell as usize];
        if cell.readers.last() != Some(&self.reader) {
            if cell.readers.len() >= 16 && cell.readers.len() == cell.readers.capacity() {
                cell.readers.sort_unstable();
                cell.readers.dedup();
                cell.readers.reserve(cell.readers.len());
            }
            cell.readers.push(self.reader);
        }
        cell.value.clone().given(cell.assumed)
    }

    /// Reads without depending on the cell.
    pub(super) fn peek(&self, cell: CellId) -> &Value {
        &self.cells[cell as usize].value
    }

    /// Returns whether the cell grew.
    pub(super) fn write(&mut self, cell: CellId, value: &Value) -> bool {
        let grew = self.cells[cell as usize].value.add_all(value);
        if grew {
            self.wake_readers(cell);
        }
        grew
    }

    pub(super) fn new_object(&mut self, kind: Kind, is_lasting: bool) -> ObjectId {
        let properties = SmallVec::new();
        self.objects.push(Object {
            kind,
            properties,
            maker: self.reader,
            made_at: 0,
            is_lasting,
            held_data: false,
            holds_function: false,
            is_of_one_window: false,
            is_pruned: false,
        });
        self.objects.len() as ObjectId - 1
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = ObjectId> + use<> {
        0..self.objects.len() as ObjectId
    }

    pub(super) fn object(&self, object: ObjectId) -> &Object {
        &self.objects[object as usize]
    }

    pub(super) fn object_mut(&mut self, object: ObjectId) -> &mut Object {
        &mut self.objects[object as usize]
    }

    pub(super) fn kind(&self, object: ObjectId) -> Kind {
        self.object(object).kind
    }

    /// Whether it is data that was read from storage.
    pub(super) fn is_stored(&self, thing: Thing) -> bool {
        thing.object().is_some_and(|object| self.kind(object).is_stored())
    }

    pub(super) fn get(&mut self, object: ObjectId, name: Name) -> Value {
        let cell = self.property(object, name);
        self.read(cell)
    }

    pub(super) fn set(&mut self, object: ObjectId, name: Name, value: &Value) {
        let cell = self.set_cell(object, name, value);
        self.cells[cell as usize].is_early |= !value.is_empty();
    }

    /// For an object that was reached through long-lived state.
    pub(super) fn set_later(&mut self, object: ObjectId, name: Name, value: &Value) {
        self.set_cell(object, name, value);
    }

    pub(super) fn assume(&mut self, object: ObjectId, name: Name, known: Known) {
        let cell = self.property(object, name);
        self.cells[cell as usize].assumed |= known;
    }

    pub(super) fn was_set_early(&self, object: ObjectId, name: Name) -> bool {
        self.find(object, name).is_some_and(|cell| self.cells[cell as usize].is_early)
    }

    pub(super) fn has(&self, object: ObjectId, name: Name) -> bool {
        self.peek_property(object, name).is_some_and(|value| !value.is_empty())
    }

    pub(super) fn peek_property(&self, object: ObjectId, name: Name) -> Option<&Value> {
        self.find(object, name).map(|cell| self.peek(cell))
    }

    pub(super) fn peek_all(&self, object: ObjectId) -> impl Iterator<Item = (Name, &Value)> {
        let properties = self.object(object).properties.iter();
        properties.map(|(name, cell)| (*name, self.peek(*cell))).filter(|(_, it)| !it.is_empty())
    }

    /// The properties that have a value. The reader depends on there being no others.
    pub(super) fn names(&mut self, object: ObjectId) -> Vec<Name> {
        self.get(object, Name::KEYS);
        self.reads += self.object(object).properties.len() as u64 / 8;
        let properties = self.object(object).properties.iter();
        properties.filter(|(_, cell)| !self.peek(*cell).is_empty()).map(|(name, _)| *name).collect()
    }

    fn set_cell(&mut self, object: ObjectId, name: Name, value: &Value) -> CellId {
        let cell = self.property(object, name);
        if self.peek(cell).is_empty() && !value.is_empty() {
            self.wake_enumerators(object);
        }
        if self.write(cell, value) && name.is_enumerable() && !self.object(object).holds_function {
            let mut objects = value.things().filter_map(Thing::object);
            self.object_mut(object).holds_function = objects.any(|it| self.kind(it).is_function());
        }
        cell
    }

    fn property(&mut self, object: ObjectId, name: Name) -> CellId {
        if let Some(cell) = self.find(object, name) {
            return cell;
        }
        let cell = self.new_cell();
        let properties = &mut self.objects[object as usize].properties;
        properties.push((name, cell));
        if properties.len() > FEW_PROPERTIES {
            self.index.insert((object, name), cell);
        }
        cell
    }

    fn find(&self, object: ObjectId, name: Name) -> Option<CellId> {
        let properties = &self.object(object).properties;
        let first = properties.iter().take(FEW_PROPERTIES).find(|(found, _)| *found == name);
        match first {
            Some((_, cell)) => Some(*cell),
            None if properties.len() > FEW_PROPERTIES => self.index.get(&(object, name)).copied(),
            None => None,
        }
    }

    fn wake_enumerators(&mut self, object: ObjectId) {
        if let Some(keys) = self.find(object, Name::KEYS) {
            self.wake_readers(keys);
        }
    }

    /// They subscribe again when they run.
    fn wake_readers(&mut self, cell: CellId) {
        for reader in self.cells[cell as usize].readers.drain(..) {
            self.worklist.wake(reader);
        }
    }
}
