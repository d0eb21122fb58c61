//! Imports and exports. Both are variables, since a module's bindings are live.

use swc_atoms::Atom;
use swc_ecma_ast::{self as ast, ModuleDecl, ModuleItem};

use super::{Lowerer, assign};
use crate::flow::ir::{Export, Pattern, Statement, VariableIndex};
use crate::script::Span;

impl Lowerer<'_> {
    pub(super) fn module(&mut self, module: &ast::Module) -> Vec<Statement> {
        let mut out = Vec::new();
        let (functions, others): (Vec<_>, Vec<_>) =
            module.body.iter().partition(|it| is_hoisted(it));
        for item in functions.into_iter().chain(others) {
            match item {
                ModuleItem::Stmt(statement) => self.statement(statement, &mut out),
                ModuleItem::ModuleDecl(declaration) => {
                    self.module_declaration(declaration, &mut out)
                }
            }
        }
        out
    }

    fn module_declaration(&mut self, declaration: &ModuleDecl, out: &mut Vec<Statement>) {
        let value = match declaration {
            ModuleDecl::Import(import) => return self.import(import),
            ModuleDecl::ExportNamed(export) => return self.export_named(export),
            ModuleDecl::ExportAll(export) => {
                let module = self.imported_module(&export.src);
                return self.program.exports.push(Export::All(module));
            }
            ModuleDecl::ExportDecl(export) => {
                let first = self.current().variables.len();
                self.declaration(&export.decl, out);
                for variable in self.current().variables.split_at(first).1.to_owned() {
                    let name = self.program.variables[variable as usize].name;
                    self.export(&self.program.symbols[name as usize].clone(), variable);
                }
                return;
            }
            ModuleDecl::ExportDefaultExpr(export) => self.expression(&export.expr),
            ModuleDecl::ExportDefaultDecl(export) => match &export.decl {
                ast::DefaultDecl::Fn(function) => self.function_expression(function),
                ast::DefaultDecl::Class(class) => self.expression(&class.clone().into()),
                ast::DefaultDecl::TsInterfaceDecl(_) => return,
            },
            _ => return,
        };
        let variable = self.hidden_variable(0);
        self.export(&"default".into(), variable);
        let span = Span::of(declaration);
        out.push(Statement::Expression(assign(span, Pattern::Variable(variable), value)));
    }

    fn import(&mut self, import: &ast::ImportDecl) {
        let module = self.imported_module(&import.src);
        for specifier in &import.specifiers {
            let name = match specifier {
                ast::ImportSpecifier::Named(it) => {
                    Some(it.imported.as_ref().map_or(it.local.sym.clone(), export_name))
                }
                ast::ImportSpecifier::Default(_) => Some("default".into()),
                ast::ImportSpecifier::Namespace(_) => None,
            };
            let variable = self.variable(specifier.local());
            self.declare_in(0, variable, u32::MAX);
            self.link(variable, module, name);
        }
    }

    fn export_named(&mut self, export: &ast::NamedExport) {
        let module = export.src.as_ref().map(|source| self.imported_module(source));
        for specifier in &export.specifiers {
            let (original, exported) = match specifier {
                ast::ExportSpecifier::Named(it) => {
                    (Some(&it.orig), it.exported.as_ref().unwrap_or(&it.orig))
                }
                ast::ExportSpecifier::Namespace(it) => (None, &it.name),
                ast::ExportSpecifier::Default(_) => continue,
            };
            let variable = match (module, original) {
                (Some(module), _) => {
                    let variable = self.hidden_variable(0);
                    self.link(variable, module, original.map(export_name));
                    variable
                }
                (None, Some(ast::ModuleExportName::Ident(name))) => self.variable(name),
                (None, _) => continue,
            };
            self.export(&export_name(exported), variable);
        }
    }

    fn imported_module(&mut self, address: &ast::Str) -> u32 {
        let symbol = self.symbol(&address.value.to_atom_lossy());
        self.program.imports.push(symbol);
        self.program.imports.len() as u32 - 1
    }

    fn link(&mut self, variable: VariableIndex, module: u32, name: Option<Atom>) {
        let name = name.map(|name| self.symbol(&name));
        self.program.variables[variable as usize].import = Some((module, name));
    }

    fn export(&mut self, name: &Atom, variable: VariableIndex) {
        let name = self.symbol(name);
        self.program.variables[variable as usize].is_captured = true;
        self.program.exports.push(Export::Variable { name, variable });
    }
}

fn is_hoisted(item: &ModuleItem) -> bool {
    match item {
        ModuleItem::Stmt(ast::Stmt::Decl(declaration)) => declaration.is_fn_decl(),
        ModuleItem::ModuleDecl(ModuleDecl::ExportDecl(export)) => export.decl.is_fn_decl(),
        ModuleItem::ModuleDecl(ModuleDecl::ExportDefaultDecl(export)) => export.decl.is_fn_expr(),
        _ => false,
    }
}

fn export_name(name: &ast::ModuleExportName) -> Atom {
    name.atom().into_owned()
}
