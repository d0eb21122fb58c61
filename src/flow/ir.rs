//! JavaScript reduced to what moves data. It is a fraction of the size of a syntax tree, its
//! variables are resolved, and its many operators are a few.

use swc_atoms::Atom;

use super::telltale::Telltales;
use crate::script::Span;

/// One script. Its top level is function 0.
#[derive(Debug, Default)]
pub(super) struct Program {
    pub(super) functions: Vec<Function>,
    pub(super) variables: Vec<Variable>,
    pub(super) symbols: Vec<Atom>,
    /// The addresses of the modules that it imports.
    pub(super) imports: Vec<Symbol>,
    pub(super) exports: Vec<Export>,
    /// The names of the properties and globals that it assigns to.
    pub(super) assigned_names: Vec<Symbol>,
    /// The globals that it declares.
    pub(super) globals: Vec<Symbol>,
    /// The globals that it calls, or calls a method of.
    pub(super) called_globals: Vec<Symbol>,
    /// Whether it calls a method of `chrome.storage`, `browser.tabs` or the like, by those names.
    pub(super) uses_api_by_name: bool,
    /// Whether it reads the global `chrome` or `browser`.
    pub(super) reads_api_root: bool,
    pub(super) presets: Vec<Preset>,
    /// The loops that have a `--` or a `-=` in them.
    pub(super) countdowns: Vec<Span>,
}

/// `name: true` in an object literal, or `object.name = true`.
#[derive(Debug)]
pub(super) struct Preset {
    pub(super) name: Symbol,
    pub(super) value: bool,
    pub(super) is_assigned: bool,
    /// Whether a function stores it, other than when the extension is installed.
    pub(super) is_change: bool,
}

/// The slot of a variable that has no declaration.
pub(super) const UNDECLARED: u32 = u32::MAX;

/// Indices into a [`Program`].
pub(super) type Symbol = u32;
pub(super) type VariableIndex = u32;
pub(super) type FunctionIndex = u32;

#[derive(Debug, Default)]
pub(super) struct Function {
    pub(super) span: Span,
    pub(super) parameters: Vec<Pattern>,
    pub(super) rest: Option<Pattern>,
    pub(super) body: Vec<Statement>,
    /// Its variables, by slot.
    pub(super) variables: Vec<VariableIndex>,
    /// Each assignment to a variable, in source order. An [`Assigned`] is a run of these.
    pub(super) assignments: Vec<VariableIndex>,
    pub(super) this: Option<VariableIndex>,
    pub(super) arguments: Option<VariableIndex>,
    pub(super) is_async: bool,
    pub(super) is_generator: bool,
    /// How many expressions it has, which is what one evaluation costs.
    pub(super) size: u32,
    /// Those of its names and strings by which a library is recognised.
    pub(super) telltales: Telltales,
    /// The same, with those of the functions inside it.
    pub(super) inner_telltales: Telltales,
    /// The outermost function whose variables it uses, or one inside it does.
    pub(super) outermost_owner: FunctionIndex,
    /// It is a library's module in a bundle, and is never entered.
    pub(super) is_black_box: bool,
}

#[derive(Debug, Default)]
pub(super) struct Variable {
    pub(super) name: Symbol,
    pub(super) owner: FunctionIndex,
    pub(super) slot: u32,
    /// Where it is visible, and from which offset it has its value.
    pub(super) scope: Span,
    pub(super) ready_at: u32,
    /// Whether another function uses it.
    pub(super) is_captured: bool,
    pub(super) is_reassigned: bool,
    /// The index of its module in [`Program::imports`] and its name there, or `None` for all of it.
    pub(super) import: Option<(u32, Option<Symbol>)>,
}

#[derive(Debug)]
pub(super) enum Export {
    Variable {
        name: Symbol,
        variable: VariableIndex,
    },
    /// `export * from`, with an index into [`Program::imports`].
    All(u32),
}

/// The variables that a construct assigns to, as a run of [`Function::assignments`].
pub(super) type Assigned = std::ops::Range<u32>;

#[derive(Debug)]
pub(super) enum Statement {
    Expression(Expression),
    If(Box<Branch<Vec<Self>>>),
    Return(Expression),
    Throw(Expression),
    /// `break` or `continue`.
    Leave,
    /// Statements that may repeat or be left midway: a loop, or a labelled block.
    Region(Vec<Self>, Assigned),
    Each(Box<Each>),
    Switch(Box<Switch>),
    Try(Box<Try>),
    /// The body of an async function that a compiler turned into a state machine.
    Machine(Vec<State>),
    /// Names the state that the machine goes to next.
    Goto(i32),
}

#[derive(Debug)]
pub(super) struct Branch<T> {
    pub(super) test: Expression,
    pub(super) then: T,
    pub(super) otherwise: T,
    pub(super) assigned: Assigned,
}

/// What `for…in`, `for…of` and `for await` go over.
#[derive(Debug, Clone, Copy)]
pub(super) enum Over {
    Keys,
    Elements,
    Resolved,
}

#[derive(Debug)]
pub(super) struct Each {
    pub(super) span: Span,
    pub(super) over: Over,
    /// How many expressions its body has.
    pub(super) size: u32,
    pub(super) target: Pattern,
    pub(super) collection: Expression,
    pub(super) body: Vec<Statement>,
    pub(super) assigned: Assigned,
}

#[derive(Debug)]
pub(super) struct Switch {
    pub(super) subject: Expression,
    pub(super) cases: Vec<(Option<Expression>, Vec<Statement>)>,
    pub(super) assigned: Assigned,
}

#[derive(Debug)]
pub(super) struct Try {
    pub(super) body: Vec<Statement>,
    pub(super) handler: Option<Vec<Statement>>,
    pub(super) finalizer: Vec<Statement>,
    pub(super) assigned: Assigned,
}

#[derive(Debug)]
pub(super) struct State {
    pub(super) label: i32,
    /// Nothing jumps to the first state, nor to one that catches an exception.
    pub(super) is_entry: bool,
    pub(super) body: Vec<Statement>,
}

#[derive(Debug)]
pub(super) enum Expression {
    /// `undefined` or `null`.
    Nothing,
    Bool(bool),
    Number(i32),
    Text(Symbol),
    /// Any other literal.
    Plain,
    /// Something from outside the analysis.
    Unknown,
    /// An exception that has been caught.
    Caught,
    Variable(VariableIndex, Span),
    Global(Symbol, Span),
    GlobalObject,
    /// A function that has a model, by the model's path.
    Modelled(Symbol),
    Function(FunctionIndex),
    Array(u32, Box<[Argument]>),
    Object(u32, Box<[Property]>),
    Class(Box<Class>),
    Member(Box<Member>),
    Call(Box<Call>),
    Assign(Box<Assign>),
    Delete(Box<Member>),
    /// `key in object`.
    Has(Box<Member>),
    Not(Box<Self>),
    TypeOf(Box<Self>),
    Compare(Comparison, Box<[Self; 2]>),
    /// `+` or a template.
    Concatenate(Box<[Self]>),
    /// Any other operator whose result is made from its operands.
    Compute(Box<[Self]>),
    Logical(Box<Logical>),
    Conditional(Box<Branch<Self>>),
    /// Its value is the last one's.
    Sequence(Box<[Self]>),
    Await(Box<Self>),
    /// With whether it is `yield*`.
    Yield(Box<Self>, bool),
    Import(u32, Box<Self>),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Comparison {
    Equal,
    Less,
    Greater,
    /// `instanceof`.
    Other,
}

#[derive(Debug)]
pub(super) struct Logical {
    pub(super) operator: LogicalOperator,
    pub(super) left: Expression,
    pub(super) right: Expression,
    pub(super) assigned: Assigned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LogicalOperator {
    And,
    Or,
    IfNothing,
}

#[derive(Debug)]
pub(super) struct Member {
    pub(super) span: Span,
    pub(super) object: Expression,
    pub(super) key: Expression,
    /// Whether it is part of a `?.` chain.
    pub(super) is_optional: bool,
}

#[derive(Debug)]
pub(super) struct Call {
    pub(super) span: Span,
    pub(super) callee: Expression,
    /// An explicit receiver, for calls on `super`.
    pub(super) this: Option<Expression>,
    pub(super) arguments: Box<[Argument]>,
    pub(super) is_new: bool,
    /// A `shift()` or `pop()` whose result is dropped caps a list, and does not work a queue off.
    pub(super) is_capping: bool,
    pub(super) is_optional: bool,
}

#[derive(Debug)]
pub(super) struct Argument {
    pub(super) value: Expression,
    pub(super) is_spread: bool,
}

#[derive(Debug)]
pub(super) struct Assign {
    pub(super) span: Span,
    pub(super) target: Pattern,
    pub(super) value: Expression,
    pub(super) operator: AssignOperator,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum AssignOperator {
    Replace,
    /// Gives a new instance a field, which nothing has read yet.
    Initialize,
    /// The old value goes into the new one, as with `+=`.
    Combine,
    /// The old value may stay, as with `??=`.
    Default,
}

#[derive(Debug)]
pub(super) enum Property {
    Field(Expression, Expression),
    Getter(Expression, FunctionIndex),
    Setter(Expression, FunctionIndex),
    Spread(Expression),
}

/// Instance fields are part of the constructor, and static ones of `initializer`.
#[derive(Debug)]
pub(super) struct Class {
    pub(super) constructor: FunctionIndex,
    /// Where the class's own name is bound.
    pub(super) name: Option<Pattern>,
    /// The variable that `super` reads, and its value.
    pub(super) parent: Option<(VariableIndex, Expression)>,
    pub(super) methods: Vec<Property>,
    pub(super) static_methods: Vec<Property>,
    pub(super) initializer: Option<FunctionIndex>,
}

#[derive(Debug)]
pub(super) enum Pattern {
    Ignore,
    Variable(VariableIndex),
    Global(Symbol),
    Member(Box<Member>),
    Default(Box<(Self, Expression)>),
    Array(Box<Destructuring<Self>>),
    Object(Box<Destructuring<(Expression, Self)>>),
}

#[derive(Debug)]
pub(super) struct Destructuring<T> {
    pub(super) at: u32,
    pub(super) parts: Vec<T>,
    pub(super) rest: Option<Pattern>,
}
