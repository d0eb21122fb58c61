//! Guards that join a test of the author's, so that a private tab goes the way of a page that is not
//! recorded. That way already ends a visit, frees a lock and gives the result that callers expect.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use swc_ecma_ast::BinaryOp;

use super::{Family, Placer};
use crate::flow::Spot;
use crate::flow::route::{Gives, Hop, Root, Route, Test, Witness};
use crate::flow::summary::{Deed, Origin};
use crate::platform::{Context, Shape};
use crate::repair::guard::code::Code;
use crate::repair::guard::page_tests::{PageTest, page_tests};
use crate::repair::guard::{Guard, Skips};
use crate::script::Span;

/// Each is proven by an analysis of its own.
const MAX_TESTS: usize = 4;

/// For each place that reads a tab's address, the calls that such a tab may come from.
type Reads = BTreeMap<Span, BTreeSet<(u32, u32)>>;

impl Placer<'_> {
    /// A test that serves more events comes first, and one of the address before one for presence.
    pub(super) fn own_tests(&self, route: &Route) -> Vec<Family> {
        let Some(Origin::Call(call)) = &route.origin else { return Vec::new() };
        let files = &self.graph.summary.files;
        let is_the_source =
            |(file, end): &(u32, u32)| files[*file as usize] == call.file && *end == call.span.end;
        let mut tests = Vec::new();
        for (path, reads) in self.reads_of_addresses() {
            let own = reads.iter().filter(|(_, calls)| calls.iter().any(is_the_source));
            let own = Vec::from_iter(own.map(|(span, _)| *span));
            let Some(file) = (!own.is_empty()).then(|| self.sources.file(path)).flatten() else {
                continue;
            };
            for test in page_tests(&file.parsed.program, &own) {
                let rank = (test.is_for_presence, Reverse(reads[&test.address.read].len()));
                tests.push((rank, path, test));
            }
        }
        tests.sort_by_key(|(rank, ..)| *rank);
        let guards = tests.iter().take(MAX_TESTS).flat_map(|(_, path, test)| {
            let other = (!test.is_for_presence).then_some(!test.when_left_out);
            let outcomes = [test.when_left_out].into_iter().chain(other);
            outcomes.filter_map(|outcome| self.join(path, test, outcome, route))
        });
        guards.map(|guard| vec![guard]).collect()
    }

    fn reads_of_addresses(&self) -> BTreeMap<&str, Reads> {
        let (summary, mut all) = (self.graph.summary, BTreeMap::<_, Reads>::new());
        for run in &summary.runs {
            for act in run.acts.iter().filter(|it| !it.is_guarded) {
                if let Deed::Locates(Origin::Call(call), _) = act.deed {
                    let reads = all.entry(&*summary.files[run.file as usize]).or_default();
                    reads.entry(act.span).or_default().insert(call);
                }
            }
        }
        all
    }

    /// Makes `test` give `outcome` for every private tab.
    fn join(&self, path: &str, test: &PageTest, outcome: bool, route: &Route) -> Option<Guard> {
        let file = self.sources.file(path)?;
        let (outline, address) = (file.outline(), test.address);
        let function = outline.function_at(test.operand);
        let tab = &file.text[address.tab.range()];
        if !test.operand.contains(address.tab) {
            // The address is in a variable, so the tab's name must still mean the same.
            let is_bound_here = |it: &Span| outline.function_at(*it) == function;
            let namesakes = outline.names.iter().filter(|(id, _)| id.0 == tab);
            let bindings =
                namesakes.flat_map(|(_, it)| &it.bindings).filter(|it| is_bound_here(it));
            let is_name = outline.name_at(address.tab).is_some();
            (is_name && is_bound_here(&address.tab) && bindings.count() <= 1).then_some(())?;
        }
        // Where the test finds no tab, the flag is read only if it is looked for in this way.
        let is_optional = address.is_optional;
        let flag = Code::name(tab).member("incognito", is_optional);
        let needs_brackets = outcome && test.under == Some(BinaryOp::LogicalAnd);
        let insertions = Code::beside(test.operand, needs_brackets, |it| match outcome {
            true => it.or(flag),
            false => it.and(flag.negated()),
        });
        let witness = Witness {
            path: vec![("incognito", is_optional)],
            shape: Some(Shape::Tab),
            origin: route.origin.clone(),
            is_of_earlier_tab: route.is_of_earlier_tab,
            ..Witness::new(Root::Variable(tab.to_owned()), Test::IsPrivate)
        };
        let hop = Hop {
            spot: Spot { file: path.to_owned(), span: test.operand },
            context: Context::Background,
            function,
            witnesses: Vec::new(),
            gives: Gives::Anything,
        };
        let guard =
            Guard::new(&hop, Skips::Branch, test.operand, vec![(path.to_owned(), insertions)]);
        Some(guard.testing(&witness, &hop))
    }
}
