//! The numeric limits of the analysis, by what happens past each.

// Limits past which a flow may be lost. A thorough pass has no shares and no late rounds.

/// How many objects a value takes in a quick pass, and in a thorough one.
pub(super) const OBJECTS_WHEN_QUICK: usize = 32;
pub(super) const OBJECTS_WHEN_THOROUGH: usize = 1024;
/// The steps after which a function is evaluated only in late rounds, and its values are cut down.
pub(super) const SHARE: u64 = 300;
pub(super) const SHARE_PER_EXPRESSION: u64 = 8;
/// How many private things, and how many others, such a value keeps.
pub(super) const FACTS_WHEN_CUT_DOWN: usize = 4;
/// How far past its deadline an evaluation still follows calls that built-ins make.
pub(super) const GRACE: u64 = 4_000;
/// How often tired activations are evaluated again.
pub(super) const LATE_ROUNDS: u32 = 6;
/// Those rounds are only for an analysis that has been quick so far.
pub(super) const STEPS_FOR_ONE_LATE_ROUND: u64 = 3_000_000;
pub(super) const STEPS_FOR_ALL_LATE_ROUNDS: u64 = 1_200_000;
/// How deeply models may call each other, since bound functions and proxies can wrap themselves.
pub(super) const MAX_NESTING: u32 = 6;
/// In a script of this size, a function that is handed away is started only if it names an API.
pub(super) const LARGE_BUNDLE_BYTES: usize = 120_000;
/// A smaller library's file is quick to analyse, whoever wrote it.
pub(super) const MIN_LIBRARY_FILE_BYTES: usize = 16_000;
/// Wrappers of `localStorage` are small. A large library uses it for state of its own.
pub(super) const MAX_WRAPPER_BYTES: usize = 50_000;
/// A smaller module of a bundle may be the author's, or hold state, as a store or an emitter does.
pub(super) const MIN_LIBRARY_MODULE_BYTES: u32 = 16_000;

// The budget of a whole analysis. Past it, the package is not analysed.

/// The budget is this many steps, plus this many for each expression in the package.
pub(super) const BASE_BUDGET: u64 = 20_000_000;
pub(super) const BUDGET_PER_EXPRESSION: u64 = 50;
/// What a cell or an object of the heap counts as, so that a budget stays within 1 GB.
pub(super) const STEPS_PER_THING: u64 = 17;
/// When it has run out, the scripts that have spent little go on for this part of it more. So the
/// script that used it up cannot hide a leak in another.
pub(super) const RESERVE_PART: u64 = 8;
pub(super) const LITTLE_PART: u64 = 64;
/// A thorough analysis is tried after a quick one of up to this many steps, and has this many.
pub(super) const MOST_STEPS_FOR_RETRY: u64 = 1_000_000;
pub(super) const THOROUGH_BUDGET: u64 = 3_000_000;
/// For each further pass that is made where a package would pass, but for what was cut short.
pub(super) const BUDGET_TO_EARN_CLEAN: u64 = 15_000_000;
/// Once the budget has run out, only this many properties of a value are looked at.
pub(super) const GLANCE: usize = 32;
/// Each write that private data reaches takes a search to explain.
pub(super) const MAX_ARRIVALS_IN_SCRIPT: usize = 4000;
pub(super) const MAX_ARRIVALS: usize = 8000;
/// How many places of one file a report lists, and how many bytes may be passed to find them.
pub(super) const MAX_PLACES_FOR_FILE: usize = 500;
pub(super) const MAX_BYTES_PASSED: usize = 1 << 30;

// Limits past which things are merged. That adds false alarms, and loses no flow.

/// The steps that a function may spend on telling its calls apart.
pub(super) const ALLOWANCE: u64 = 400;
/// For calls that pass private data, or name a key.
pub(super) const DATA_ALLOWANCE: u64 = 5_000;
/// For calls that pass a message, or nothing but constants, and so pick their own branch.
pub(super) const DISPATCH_ALLOWANCE: u64 = 30_000;
/// Past its allowance, a function up to this size still gets an activation for each call site.
pub(super) const SMALL_FUNCTION: u32 = 40;
/// How many functions of up to this size may call each other while a script loads, and not be merged.
pub(super) const MAX_HELPER_SIZE: u32 = 64;
pub(super) const MAX_HELPER_DEPTH: u8 = 3;
/// A larger value is a merged one, and likely to grow further, so it does not tell calls apart.
pub(super) const MAX_DISTINCT_FACTS: usize = 4;
/// A realm's allowances are halved each time it has spent this much, up to `MAX_PRESSURE` times.
pub(super) const STEPS_PER_HALVING: u64 = 100_000;
pub(super) const MAX_PRESSURE: u64 = 16;
/// Each realm of a legacy add-on counts as having spent at least this part of the whole.
pub(super) const REALMS_PER_ADD_ON: u64 = 6;
/// Past this many facts, a further constant counts as any harmless primitive.
pub(super) const MAX_WITH_CONSTANTS: usize = 64;
/// Up to this length, a list keeps each element under its index.
pub(super) const MAX_TUPLE: usize = 12;
/// Up to this many entries, each keeps its key and value together.
pub(super) const MAX_PAIRS: usize = 24;
/// A larger message is too vague for a copy to gain anything.
pub(super) const MAX_CLONED: usize = 8;
pub(super) const CLONED_LEVELS: usize = 3;
/// No API has a longer path. The limit ends loops that walk from one part of an API to the next.
pub(super) const MAX_API_DEPTH: usize = 6;
/// An instance with more classes above it is taken for no custom element.
pub(super) const MAX_CLASS_DEPTH: usize = 8;
/// Parts of stored data are told apart to this depth. Anything deeper is the deepest part again.
pub(super) const MAX_STORED_DEPTH: usize = 2;
/// Keys and addresses are shorter. The limit stops a loop from building ever longer constants.
pub(super) const MAX_BUILT_TEXT: usize = 96;
pub(super) const MAX_PATTERN: usize = 40;
/// A loop up to this size is evaluated for each key by itself. Those that copy properties are short.
pub(super) const MAX_SIZE_FOR_ROUNDS: u32 = 48;
/// In a literal up to this size, a later property replaces an earlier one.
pub(super) const MAX_SIZE_FOR_OVERRIDES: usize = 24;

// Limits that change only the order of the work, or how a finding is shown and guarded.

/// Deeper calls are queued, so that the native stack stays shallow.
pub(super) const MAX_CALL_DEPTH: u32 = 48;
/// After this many evaluations, a callee waits its turn rather than running for each caller.
pub(super) const EAGER_EVALUATIONS: u16 = 2;
/// A function with more activations than this is taken to be called with anything.
pub(super) const MAX_SIBLINGS: usize = 24;
/// How many calls lead from a sink to its event, at most, for a guard to be placed.
pub(super) const MAX_HOPS: usize = 16;
/// How many queries may lie between a tab's id and the event that gave it.
pub(super) const MAX_QUERIES: usize = 8;
/// Trails through loops can be very long, and their beginnings say the most.
pub(super) const MAX_LINKS: usize = 400;
/// A path shows at most this many calls between two of its other steps.
pub(super) const MAX_CALLS_SHOWN: usize = 3;
/// How many calls a generic wrapper may have between the method's name and the API.
pub(super) const MAX_FORWARDS: usize = 4;
/// A key names at most this many nested properties.
pub(super) const MAX_KEY_PARTS: usize = 3;
/// A source that reaches more keys through one call has one flow for several of them.
pub(super) const MAX_KEYS_FOR_SOURCE: usize = 7;
/// Where a call has more flows than the first of these, the second holds in place of that.
pub(super) const MAX_FLOWS_WITH_KEYS: usize = 40;
pub(super) const MAX_KEYS_IN_A_CROWD: usize = 2;
/// One object is given at most this many names below one key.
pub(super) const MAX_PATHS_TO_OBJECT: usize = 2;
/// How many parts of what one call stores are searched for its flows.
pub(super) const MAX_PARTS_SEARCHED: usize = 50_000;
/// The same for an entry of a collection in memory, which may refer to all other state.
pub(super) const MAX_PARTS_OF_ENTRY: usize = 100;
/// After this many pieces of data, the further calls of a sink are not searched for flows.
pub(super) const MAX_PARTS_FOLLOWED: usize = 5_000;
/// How many of the costliest functions the log names.
pub(super) const FUNCTIONS_LOGGED: usize = 12;
