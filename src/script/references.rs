//! The other scripts that a script loads.

use swc_ecma_ast::{
    CallExpr, Callee, ExportAll, Expr, ImportDecl, KeyValueProp, NamedExport, NewExpr, OptCall,
    Program, PropName, Str, Tpl,
};
use swc_ecma_visit::{Visit, VisitWith};

use super::{Span, quoted};
use crate::package::path;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Loading {
    /// By a declaration. If the file is missing, the module that imports it does not run at all.
    Import,
    /// By `import()`.
    Module,
    /// By `importScripts`.
    Classic,
    /// By a `<script>` that the code makes.
    Element,
    Worker,
    /// Injected or registered as a content script.
    Content,
}

#[derive(Debug, Default)]
pub(super) struct References {
    /// Addresses as they are written.
    pub(super) named: Vec<(Loading, String)>,
    /// The ways in which it loads scripts whose names it computes.
    pub(super) computed: Vec<Loading>,
    injects: bool,
    /// The first literal that could leak if it were injected as code.
    quoted_code: Option<Span>,
    /// The loading call or property that the visitor is in.
    within: Option<Loading>,
}

const INJECTING_CALLS: [&str; 3] =
    ["executeScript", "registerContentScripts", "updateContentScripts"];

impl References {
    pub(super) fn of(program: &Program) -> Self {
        let mut references = Self::default();
        program.visit_with(&mut references);
        references
    }

    /// Where the script has such a literal, if it injects anything.
    pub(super) fn injected_text(&self) -> Option<Span> {
        self.quoted_code.filter(|_| self.injects)
    }

    fn note_text(&mut self, text: &str, span: Span) {
        if text == "script" || text.starts_with("<script") {
            self.computed.push(Loading::Element);
        }
        self.quoted_code = self.quoted_code.or_else(|| quoted::may_leak(text).then_some(span));
    }

    fn add(&mut self, loading: Loading, address: &Str) {
        self.named.push((loading, address.value.to_string_lossy().into_owned()));
    }

    fn add_if_script(&mut self, address: &str) {
        if let Some(loading) = self.within
            && path::has_extension(address, &["js", "mjs"])
        {
            self.named.push((loading, address.to_owned()));
        }
    }

    fn visit_loader(&mut self, loading: Loading, node: &impl VisitWith<Self>) {
        self.injects |= loading == Loading::Content;
        let (outer, found) = (self.within.replace(loading), self.named.len());
        node.visit_with(self);
        self.within = outer;
        if self.named.len() == found {
            self.computed.push(loading);
        }
    }
}

impl Visit for References {
    fn visit_import_decl(&mut self, import: &ImportDecl) {
        if import.with.is_none() {
            self.add(Loading::Import, &import.src);
        }
    }

    fn visit_export_all(&mut self, export: &ExportAll) {
        self.add(Loading::Import, &export.src);
    }

    fn visit_named_export(&mut self, export: &NamedExport) {
        if let Some(source) = &export.src {
            self.add(Loading::Import, source);
        }
    }

    fn visit_opt_call(&mut self, call: &OptCall) {
        match callee_name(&call.callee) {
            Some("importScripts") => self.visit_loader(Loading::Classic, &call.args),
            _ => call.visit_children_with(self),
        }
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        call.callee.visit_with(self);
        let loading = match &call.callee {
            Callee::Import(_) => Some(Loading::Module),
            Callee::Super(_) => None,
            Callee::Expr(callee) => match callee_name(callee) {
                Some("importScripts") => Some(Loading::Classic),
                Some(name) if INJECTING_CALLS.contains(&name) => Some(Loading::Content),
                _ => None,
            },
        };
        match loading {
            Some(loading) => self.visit_loader(loading, &call.args),
            None => call.args.visit_with(self),
        }
    }

    fn visit_new_expr(&mut self, new: &NewExpr) {
        match callee_name(&new.callee) {
            Some("Worker" | "SharedWorker") => self.visit_loader(Loading::Worker, &new.args),
            _ => new.visit_children_with(self),
        }
    }

    /// The details of an injection are often built apart from the call.
    fn visit_key_value_prop(&mut self, property: &KeyValueProp) {
        let outer = self.within;
        if matches!(&property.key, PropName::Ident(key) if matches!(&*key.sym, "file" | "files" | "js"))
        {
            self.within = Some(Loading::Content);
        }
        property.visit_children_with(self);
        self.within = outer;
    }

    fn visit_str(&mut self, literal: &Str) {
        self.note_text(literal.value.as_str().unwrap_or_default(), Span::of(literal));
        if self.within.is_some() {
            self.add_if_script(&literal.value.to_string_lossy());
        }
    }

    fn visit_tpl(&mut self, template: &Tpl) {
        template.quasis.iter().for_each(|it| self.note_text(&it.raw, Span::of(template)));
        match (&template.quasis[..], self.within) {
            ([whole], _) => self.add_if_script(&whole.raw),
            ([.., last], Some(loading)) if last.raw.ends_with("js") => self.computed.push(loading),
            _ => {}
        }
        template.exprs.visit_with(self);
    }
}

/// The last name in a callee, also in the `(0, module.name)` that bundlers write.
pub(crate) fn callee_name(callee: &Expr) -> Option<&str> {
    match callee.unwrap_seqs_and_parens() {
        Expr::Ident(name) => Some(&name.sym),
        Expr::Member(member) => member.prop.as_ident().map(|name| &*name.sym),
        _ => None,
    }
}
