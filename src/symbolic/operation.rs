//! What instrumented code logs: the operations in its text, and their values in a run.

use serde_json::Value as Json;
use swc_ecma_ast::BinaryOp;

use super::Value;
use crate::script::Span;

/// Each site has so many codes: one for each operand, and the last for its result.
pub(super) const SLOTS: usize = 8;
pub(super) const RESULT: usize = SLOTS - 1;

/// A place in a script that reports each time it is evaluated.
#[derive(Debug)]
pub(crate) struct Site {
    pub(crate) file: usize,
    pub(crate) span: Span,
    /// The innermost function round it, or the whole file.
    pub(crate) function: Span,
    pub(crate) operation: Operation,
    pub(crate) operands: Vec<Operand>,
    /// The variable or property that gets the result.
    pub(crate) assigned_to: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Operation {
    /// The start of a script or function, or a statement that the caller asked about.
    Reach,
    /// A condition. The result is also the one operand.
    Test,
    /// The subject of a `switch`. The result is also the one operand.
    Switch,
    /// The result is the label. Its switch is this many sites earlier.
    Case(usize),
    Binary(BinaryOp),
    /// The first operand is the receiver, unless it is called as a global function.
    Method(&'static str),
    /// `Number`, `parseInt`, `parseFloat` or a unary plus.
    ToNumber,
    Length,
    Template,
    /// The one operand is an object, and the result is the key that is read from it.
    Lookup,
    /// Only where [all values](super::Detail::Values) are logged.
    Flow(Flow),
}

impl Operation {
    /// Whether code branches on the truth of its result.
    pub(crate) fn is_condition(&self) -> bool {
        use BinaryOp::{Add, Mod, Mul, Sub};
        match self {
            Self::Test => true,
            Self::Binary(operator) => !matches!(operator, Add | Mod | Mul | Sub),
            Self::Method(name) => {
                ["startsWith", "endsWith", "includes", "has", "hasOwnProperty", "test"]
                    .contains(name)
            }
            _ => false,
        }
    }
}

/// What it takes to follow a value that is too plain to be recognised, and to see where it goes.
#[derive(Debug, PartialEq)]
pub(crate) enum Flow {
    /// The result is also the one operand, and goes to a name or becomes that of the site's span.
    Move,
    /// As in `x += operand`.
    Update(BinaryOp),
    /// As in `++x`, which has the new value for its result, and `x++`.
    Count {
        by: i64,
        is_prefix: bool,
    },
    /// The result is a list whose first items go to these names.
    Unpack(Vec<Option<String>>),
    /// The result is the value of the parameter at this place.
    Parameter(usize),
    Return,
    /// The result is what a `for … of` goes through.
    Items,
    /// The result is the next of them. Their site is this many earlier.
    Item(usize),
    /// The operands are an object and a key.
    Index,
    /// `Math.floor` of one operand divided by the other.
    Quotient,
    /// Also `new`, and an operator that has no operation of its own. A method's first operand is its
    /// receiver.
    Call {
        name: String,
        is_method: bool,
    },
}

/// How an operand is written, which tells where to look for its term.
#[derive(Debug, PartialEq)]
pub(crate) enum Operand {
    Literal,
    /// A variable or a property.
    Named(String),
    /// Another operation.
    Computed(Span),
    Other,
}

/// One evaluation of a site.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) site: usize,
    pub(crate) result: Logged,
    pub(crate) operands: Vec<Logged>,
}

/// One operand or result, where all values are logged in the order of their evaluation.
#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) site: usize,
    pub(super) slot: usize,
    /// `None` says that the site is logged no more.
    pub(super) value: Option<Logged>,
}

/// As much of a JavaScript value as `rewrites/probe/recorder.js` tells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Logged {
    /// `null`, `undefined` or `NaN`.
    Nothing,
    Plain(Value),
    /// The first items of an array or set, or the first keys of a map or object.
    List(Vec<Self>),
    Expression {
        source: String,
        flags: String,
    },
    /// A `URLSearchParams`.
    Query(String),
    Promise,
    Other,
}

impl Entry {
    pub(crate) fn parse(entry: &[Json]) -> Option<Self> {
        let [site, result, operands @ ..] = entry else { return None };
        Some(Self {
            site: site.as_u64()?.try_into().ok()?,
            result: result.into(),
            operands: operands.iter().map(Logged::from).collect(),
        })
    }
}

impl Event {
    pub(crate) fn parse(entry: &[Json]) -> Option<Self> {
        let code = usize::try_from(entry.first()?.as_u64()?).ok()?;
        Some(Self { site: code / SLOTS, slot: code % SLOTS, value: entry.get(1).map(Logged::from) })
    }
}

impl Logged {
    pub(crate) fn of_text(text: &str) -> Self {
        Self::Plain(Value::Text(text.to_owned()))
    }

    pub(super) fn number(&self) -> Option<i64> {
        match self {
            Self::Plain(Value::Number(number)) => Some(*number),
            _ => None,
        }
    }

    pub(crate) fn value(&self) -> Option<&Value> {
        match self {
            Self::Plain(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        self.value()?.text()
    }

    pub(crate) fn is_truthy(&self) -> bool {
        match self {
            Self::Nothing | Self::Plain(Value::Bool(false) | Value::Number(0)) => false,
            _ => self.text() != Some(""),
        }
    }
}

impl From<&Json> for Logged {
    fn from(json: &Json) -> Self {
        let field = |name| json[name].as_str().map(str::to_owned);
        match json {
            Json::Null => Self::Nothing,
            Json::Bool(value) => Self::Plain(Value::Bool(*value)),
            Json::Number(number) => {
                number.as_i64().map(Value::Number).map_or(Self::Other, Self::Plain)
            }
            Json::String(text) => Self::Plain(Value::Text(text.clone())),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(fields) if fields.contains_key("promise") => Self::Promise,
            Json::Object(_) => match (field("source").zip(field("flags")), field("query")) {
                (Some((source, flags)), _) => Self::Expression { source, flags },
                (_, query) => query.map_or(Self::Other, Self::Query),
            },
        }
    }
}
