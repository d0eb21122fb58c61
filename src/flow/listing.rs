//! A function of the [IR](super::ir) as text, for someone who wants to see what the analysis sees.

use super::ir::{
    Argument, Expression, FunctionIndex, Member, Pattern, Program, Property, Statement, Symbol,
    VariableIndex,
};

impl Program {
    /// One statement on each line. A function inside it is only named, by its index.
    pub(super) fn listing(&self, index: FunctionIndex) -> String {
        let function = &self.functions[index as usize];
        let rest = function.rest.iter().map(|it| format!("...{}", self.pattern(it)));
        let parameters = function.parameters.iter().map(|it| self.pattern(it)).chain(rest);
        format!("function #{index}({}){}", list(parameters), self.block(&function.body))
    }

    fn block(&self, statements: &[Statement]) -> String {
        let lines = statements.iter().map(|it| format!("\n{}", self.statement(it)));
        String::from_iter(lines).replace('\n', "\n  ")
    }

    fn statement(&self, statement: &Statement) -> String {
        let show = |expression| self.expression(expression);
        let part = |name, body: Option<&[Statement]>| match body {
            None | Some([]) => String::new(),
            Some(body) => format!("\n{name}{}", self.block(body)),
        };
        match statement {
            Statement::Expression(it) => show(it),
            Statement::If(it) => {
                format!(
                    "if {}{}{}",
                    show(&it.test),
                    self.block(&it.then),
                    part("else", Some(&it.otherwise))
                )
            }
            Statement::Return(it) => format!("return {}", show(it)),
            Statement::Throw(it) => format!("throw {}", show(it)),
            Statement::Leave => "leave".into(),
            Statement::Region(body, _) => format!("repeat{}", self.block(body)),
            Statement::Each(it) => {
                let (target, collection) = (self.pattern(&it.target), show(&it.collection));
                format!("for {target} in {:?}({collection}){}", it.over, self.block(&it.body))
            }
            Statement::Switch(it) => {
                let cases = it.cases.iter().map(|(label, body)| {
                    format!(
                        "\ncase {}{}",
                        label.as_ref().map_or("default".into(), show),
                        self.block(body)
                    )
                });
                format!("switch {}{}", show(&it.subject), String::from_iter(cases))
            }
            Statement::Try(it) => {
                let rest =
                    part("catch", it.handler.as_deref()) + &part("finally", Some(&it.finalizer));
                format!("try{}{rest}", self.block(&it.body))
            }
            Statement::Machine(states) => {
                let states =
                    states.iter().map(|it| format!("\nstate {}{}", it.label, self.block(&it.body)));
                format!("machine{}", String::from_iter(states))
            }
            Statement::Goto(label) => format!("goto {label}"),
        }
    }

    fn expression(&self, expression: &Expression) -> String {
        let show = |expression| self.expression(expression);
        let all = |parts: &[Expression]| list(parts.iter().map(|it| self.expression(it)));
        match expression {
            Expression::Bool(it) => it.to_string(),
            Expression::Number(it) => it.to_string(),
            Expression::Text(it) => format!("{:?}", self.symbol(*it)),
            Expression::Variable(it, _) => self.variable(*it),
            Expression::Global(it, _) => format!("Global({})", self.symbol(*it)),
            Expression::Modelled(it) => format!("Model({})", self.symbol(*it)),
            Expression::Function(index) => format!("#{index}"),
            Expression::Array(_, items) => format!("[{}]", self.arguments(items)),
            Expression::Object(_, properties) => format!("{{{}}}", self.properties(properties)),
            Expression::Class(it) => {
                let (own, statics) =
                    (self.properties(&it.methods), self.properties(&it.static_methods));
                format!("Class(#{}, {{{own}}}, {{{statics}}})", it.constructor)
            }
            Expression::Member(it) => self.member(it),
            Expression::Call(it) => {
                let keyword = if it.is_new { "new " } else { "" };
                format!("{keyword}{}({})", show(&it.callee), self.arguments(&it.arguments))
            }
            Expression::Assign(it) => {
                format!("{:?}({}, {})", it.operator, self.pattern(&it.target), show(&it.value))
            }
            Expression::Delete(it) => format!("Delete({})", self.member(it)),
            Expression::Has(it) => format!("Has({})", self.member(it)),
            Expression::Not(it) => format!("Not({})", show(it)),
            Expression::TypeOf(it) => format!("TypeOf({})", show(it)),
            Expression::Compare(comparison, operands) => {
                format!("{comparison:?}({})", all(&**operands))
            }
            Expression::Concatenate(parts) => format!("Concatenate({})", all(parts)),
            Expression::Compute(parts) => format!("Compute({})", all(parts)),
            Expression::Sequence(parts) => format!("Sequence({})", all(parts)),
            Expression::Logical(it) => {
                format!("{:?}({}, {})", it.operator, show(&it.left), show(&it.right))
            }
            Expression::Conditional(it) => {
                format!("If({})", list([&it.test, &it.then, &it.otherwise].map(show)))
            }
            Expression::Await(it) => format!("Await({})", show(it)),
            Expression::Yield(it, _) => format!("Yield({})", show(it)),
            Expression::Import(_, it) => format!("Import({})", show(it)),
            Expression::Nothing
            | Expression::Plain
            | Expression::Unknown
            | Expression::Caught
            | Expression::GlobalObject => {
                format!("{expression:?}")
            }
        }
    }

    fn pattern(&self, pattern: &Pattern) -> String {
        let rest =
            |rest: &Option<Pattern>| rest.as_ref().map(|it| format!("...{}", self.pattern(it)));
        match pattern {
            Pattern::Ignore => "_".into(),
            Pattern::Variable(it) => self.variable(*it),
            Pattern::Global(it) => format!("Global({})", self.symbol(*it)),
            Pattern::Member(it) => self.member(it),
            Pattern::Default(it) => format!("{} = {}", self.pattern(&it.0), self.expression(&it.1)),
            Pattern::Array(it) => format!(
                "[{}]",
                list(it.parts.iter().map(|it| self.pattern(it)).chain(rest(&it.rest)))
            ),
            Pattern::Object(it) => {
                let part = |(key, part): &(_, _)| {
                    format!("{}: {}", self.expression(key), self.pattern(part))
                };
                format!("{{{}}}", list(it.parts.iter().map(part).chain(rest(&it.rest))))
            }
        }
    }

    fn properties(&self, properties: &[Property]) -> String {
        list(properties.iter().map(|property| match property {
            Property::Field(key, value) => {
                format!("{}: {}", self.expression(key), self.expression(value))
            }
            Property::Getter(key, function) => format!("get {}: #{function}", self.expression(key)),
            Property::Setter(key, function) => format!("set {}: #{function}", self.expression(key)),
            Property::Spread(source) => format!("...{}", self.expression(source)),
        }))
    }

    fn arguments(&self, arguments: &[Argument]) -> String {
        list(arguments.iter().map(|it| {
            format!("{}{}", if it.is_spread { "..." } else { "" }, self.expression(&it.value))
        }))
    }

    fn member(&self, member: &Member) -> String {
        match member.key {
            Expression::Text(name) => {
                format!("{}.{}", self.expression(&member.object), self.symbol(name))
            }
            _ => format!("{}[{}]", self.expression(&member.object), self.expression(&member.key)),
        }
    }

    /// With its index, since names repeat, and some variables have none.
    fn variable(&self, index: VariableIndex) -> String {
        let name = self.symbols.get(self.variables[index as usize].name as usize);
        format!("{}%{index}", name.map_or("", |it| it))
    }

    fn symbol(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol as usize]
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
