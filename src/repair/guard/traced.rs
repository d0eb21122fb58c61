//! Routes for leaks that only a browser run found. The run gives the stack of the call and the text
//! of each listener, which together name a witness however the code reaches its APIs. Where the
//! analysis has been through that code, it knows the listeners further out too.

use std::collections::BTreeSet;

use swc_ecma_ast::{self as ast, Expr};
use swc_ecma_visit::{Visit, VisitWith};

use super::graph::Graph;
use super::sources::{File, Sources};
use crate::finding::Place;
use crate::flow::route::{Gives, Hop, Root, Route, Test, Witness};
use crate::flow::summary::RunId;
use crate::flow::{Analysis, Leak, Spot};
use crate::package::Package;
use crate::platform::{Browser, Context, Data, Store, listener};
use crate::script::{Span, offset_of};

/// What a run showed of the code that kept private data.
#[derive(Debug, Clone, Default)]
pub(crate) struct Traced {
    pub(crate) calls: BTreeSet<TracedCall>,
    pub(crate) listeners: BTreeSet<Listener>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TracedCall {
    pub(crate) store: Store,
    /// The call site comes first, then its callers.
    pub(crate) stack: Vec<Place>,
    /// Whether `extension.inIncognitoContext` was true there.
    pub(crate) is_in_private_context: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Listener {
    /// Such as `tabs.onUpdated`.
    pub(crate) event: String,
    pub(crate) source: String,
}

impl Traced {
    /// The `calls` as the analysis would have described them: once for each listener that leads there.
    pub(crate) fn leaks<'c>(
        &self,
        calls: impl Iterator<Item = &'c TracedCall>,
        (package, browser): (&Package, Browser),
        analysis: &Analysis,
    ) -> Vec<Leak> {
        let (sources, graph) = (Sources::new(package), Graph::new(&analysis.summary));
        let mut leaks = Vec::new();
        for call in calls {
            let hops =
                call.stack.iter().map_while(|place| self.hop(place, call, &sources, browser));
            let hops = Vec::from_iter(hops);
            let Some(write) = hops.first() else { continue };
            let runs = graph.runs_of(&write.spot.file, write.function);
            let doors = graph.handlers(&runs).into_iter().filter_map(|it| door(&graph, it));
            let mut routes = Vec::from_iter(doors.map(|door| vec![write.clone(), door]));
            if routes.is_empty() {
                routes.push(hops.clone());
            }
            leaks.extend(routes.into_iter().map(|hops| Leak {
                sink: write.spot.clone(),
                context: write.context,
                store: call.store,
                data: Data::PageContent,
                steps: Vec::new(),
                is_opt_in: false,
                is_indirect: false,
                is_polled: false,
                futile_guard: None,
                route: Route { hops, is_traced: true, ..Route::default() },
                flows: Vec::new(),
            }));
        }
        leaks
    }

    fn hop(
        &self,
        place: &Place,
        call: &TracedCall,
        sources: &Sources<'_>,
        browser: Browser,
    ) -> Option<Hop> {
        let file = sources.file(&place.file)?;
        let span = call_at(&file.parsed.program, offset_of(&file.text, place.line, place.column))?;
        let (context, witness) = match call.is_in_private_context {
            true => (Context::Content, Some(Witness::new(Root::Context, Test::IsPrivate))),
            false => (
                Context::Background,
                self.witness(&file, span, browser.for_witnesses(sources.package.manifest())),
            ),
        };
        Some(Hop {
            spot: Spot { file: place.file.clone(), span },
            context,
            function: file.outline().function_at(span),
            witnesses: Vec::from_iter(witness),
            gives: Gives::Anything,
        })
    }

    /// The best witness among the arguments of the innermost listener round `call`.
    fn witness(&self, file: &File<'_>, call: Span, browser: Browser) -> Option<Witness> {
        let enclosing = self.listeners.iter().flat_map(|listener| {
            let found = file.text.match_indices(&listener.source);
            let spans =
                found.map(|(at, code)| Span { start: at as u32, end: (at + code.len()) as u32 });
            spans.filter(|span| span.contains(call)).map(move |span| (span, listener))
        });
        let (span, listener) = enclosing.min_by_key(|(span, _)| span.len())?;
        let parameters = file.signature(span)?.parameters;
        // A parameter can be added where the function is written into its one registration.
        let is_only_a_listener = file.outline().function_at(call) == Some(span)
            && file.outline().listenings.iter().any(|it| it.adds && it.listener == span)
            && self.listeners.iter().filter(|it| it.source == listener.source).count() == 1;
        let arguments = listener::arguments(&listener.event)?.into_iter().enumerate();
        let witnesses = arguments.filter_map(|(index, (usual_name, content))| {
            let Some(parameter) = parameters.get(index) else {
                return Witness::within(Root::Argument(index, usual_name), content, browser)
                    .filter(|_| is_only_a_listener);
            };
            let name = &file.text[parameter.span.range()];
            let namesakes = file.outline().names.iter().filter(|(id, _)| id.0 == name);
            let bindings =
                namesakes.flat_map(|(_, it)| &it.bindings).filter(|it| span.contains(**it));
            (parameter.is_name && bindings.count() == 1)
                .then(|| Witness::within(Root::Variable(name.to_owned()), content, browser))?
        });
        witnesses.min_by_key(|witness| witness.test)
    }
}

/// The end of a listener, as the last hop of a route.
fn door(graph: &Graph<'_>, handler: RunId) -> Option<Hop> {
    let function =
        graph.function(handler).filter(|it| !graph.summary.registrations_of(it).is_empty())?;
    Some(Hop {
        spot: graph.spot(handler, Span { start: function.span.end, ..function.span }),
        context: graph.summary.run(handler).context,
        function: Some(function.span),
        witnesses: Vec::new(),
        gives: Gives::Anything,
    })
}

/// The smallest call or assignment round an offset. Browsers point at different parts of one.
fn call_at(program: &ast::Program, offset: u32) -> Option<Span> {
    struct Finder(u32, Option<Span>);
    impl Visit for Finder {
        fn visit_expr(&mut self, expression: &Expr) {
            let span = Span::of(expression);
            if span.range().contains(&(self.0 as usize)) {
                let is_optional_call =
                    expression.as_opt_chain().is_some_and(|it| it.base.is_call());
                if is_optional_call || expression.is_call() || expression.is_assign() {
                    self.1 = Some(span);
                }
                expression.visit_children_with(self);
            }
        }
    }
    let mut finder = Finder(offset, None);
    program.visit_with(&mut finder);
    finder.1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flow::{Sinks, analyse};
    use crate::repair::guard::Planner;
    use crate::script::line_and_column;

    /// The listener is between `‹` and `›`, the stack's frames are at `①` and `②`, and what the
    /// repair inserts is between `«` and `»`.
    #[track_caller]
    fn check(event: &str, fixture: &str) {
        let without = |text: &str, marks: &str| text.replace(|it| marks.contains(it), "");
        let marked: String = fixture.split(['«', '»']).step_by(2).collect();
        let package = Package::fixture(&without(&marked, "‹›①②"));
        let frame = |mark| {
            let before = without(marked.split_once(mark)?.0, "‹›①②");
            let (line, column) = line_and_column(&before, before.len() as u32);
            Some(Place { file: "background.js".to_owned(), line, column })
        };
        let source = without(marked.split(['‹', '›']).nth(1).unwrap(), "①②");
        let listeners = [Listener { event: event.to_owned(), source }].into();
        let call = TracedCall {
            store: Store::StorageLocal,
            stack: ['①', '②'].into_iter().filter_map(frame).collect(),
            is_in_private_context: false,
        };
        let analysis = analyse(&package, Browser::Firefox, Sinks::Local);
        assert!(analysis.leaks.is_empty());
        let traced = Traced { listeners, ..Traced::default() };
        let mut planner = Planner::new(&package, Browser::Firefox, &analysis);
        planner.traced = traced.leaks([&call].into_iter(), (&package, Browser::Firefox), &analysis);
        let plan = planner.plan(|_| true).unwrap().plan;
        let repaired = plan.apply(&package).unwrap();
        assert_eq!(repaired.text("background.js").unwrap(), without(fixture, "‹›①②«»"));
    }

    #[test]
    fn the_witness_is_an_argument_of_the_listener_on_the_stack() {
        check(
            "tabs.onUpdated",
            "o[a].addListener(‹(e,t«, tab»)=>{«if (!tab.incognito) »o[b][d]①({u:t[c]})}›)",
        );
        check("tabs.onUpdated", "o[a](‹(e,t,r)=>{«if (r.incognito) return; »o[b][d]①({u:r[c]})}›)");
        check(
            "runtime.onMessage",
            "function save(u) { o[b].①set({ u }); }
             o[a](‹function (m, from) { «if (!from.tab?.incognito) »②save(m); reply(); }›);",
        );
    }

    #[test]
    fn a_listener_that_only_records_is_guarded_though_it_is_not_on_the_stack() {
        check(
            "tabs.onUpdated",
            "const mark = () => browser.storage.local.get().then(() => browser.storage.local.①set({ mail: 1 }));
             browser.tabs.onUpdated.addListener(‹(id, change«, tab») => { «if (tab.incognito) return; »if (/mail/.test(change.url)) mark(); }›);",
        );
    }

    #[test]
    fn a_name_that_is_hidden_is_no_witness() {
        check("tabs.onCreated", "o[a](‹(t)=>{t[c].forEach((t)=>{o[b].①set({t})})}›)");
    }
}
