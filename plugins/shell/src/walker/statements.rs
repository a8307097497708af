//! Lists, pipelines, compound commands and redirections.

use shuck_ast::{
    ArrayElem, Assignment, AssignmentValue, BinaryOp, Command as Syntax, CompoundCommand, ConditionalExpr,
    DeclClause, DeclOperand, Redirect, RedirectKind, RedirectTarget, SimpleCommand, Stmt, StmtSeq,
};

use super::{Texts, Walker};
use crate::programs::Role;
use crate::script::{Access, Command, Operand};
use crate::word::Word;

impl Walker {
    /// Like every method that walks syntax, takes the `source` that was parsed and the standard `input`, and returns
    /// what is printed.
    pub(super) fn sequence(&mut self, sequence: &StmtSeq, source: &str, input: &[Word]) -> Texts {
        sequence.stmts.iter().flat_map(|statement| self.chain(statement, source, input)).collect()
    }

    /// A chain such as `a | b && c` nests to the left, and may be too long to follow by recursion.
    fn chain(&mut self, mut first: &Stmt, source: &str, input: &[Word]) -> Texts {
        let mut links = Vec::new();
        while let (Syntax::Binary(link), []) = (&first.command, &*first.redirects) {
            links.push(link);
            first = &link.left;
        }
        let mut output = self.statement(first, source, input);
        for link in links.into_iter().rev() {
            if matches!(link.op, BinaryOp::Pipe | BinaryOp::PipeAll) {
                output = self.nested(|walker| walker.chain(&link.right, source, &output));
            } else {
                output.extend(self.nested(|walker| walker.chain(&link.right, source, input)));
            }
        }
        output
    }

    fn statement(&mut self, statement: &Stmt, source: &str, input: &[Word]) -> Texts {
        let (mut input, mut files) = (self.copy(input), Vec::new());
        for redirect in &statement.redirects {
            self.redirect(redirect, source, &mut input, &mut files);
        }
        let mut first = self.found.commands.len();
        let output = match &statement.command {
            Syntax::Simple(command) => self.simple(command, source, &input, &mut first),
            Syntax::Compound(command) => self.nested(|walker| walker.compound(command, source, &input)),
            Syntax::Decl(declaration) => self.declaration(declaration, source),
            Syntax::Function(function) => {
                let names = function.header.entries.iter().filter_map(|entry| entry.static_name.as_ref());
                self.functions.extend(names.map(|name| name.as_str().to_owned()));
                self.found.is_dynamic = true;
                self.subshell(|walker| walker.chain(&function.body, source, &[]))
            }
            Syntax::Binary(link) => self.nested(|walker| {
                let left = walker.chain(&link.left, source, &input);
                walker.chain(&link.right, source, &left)
            }),
            Syntax::Builtin(_) | Syntax::AnonymousFunction(_) => {
                self.skip(statement.span.slice(source));
                Texts::new()
            }
        };
        self.attach(&files, first, &output);
        output
    }

    fn redirect(&mut self, redirect: &Redirect, source: &str, input: &mut Texts, files: &mut Vec<Operand>) {
        let targets = match &redirect.target {
            RedirectTarget::Heredoc(document) => {
                return input.extend(self.here_document(&document.body, source));
            }
            RedirectTarget::Word(word) => self.values(word, source),
        };
        let access = match redirect.kind {
            RedirectKind::HereString => return input.extend(targets),
            RedirectKind::Input | RedirectKind::DupInput => Access::Read,
            RedirectKind::ReadWrite => Access::ReadWrite,
            _ => Access::Write,
        };
        let may_be_descriptor = matches!(redirect.kind, RedirectKind::DupInput | RedirectKind::DupOutput);
        for target in targets {
            if may_be_descriptor && target.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
                continue;
            }
            if access.reads() {
                input.extend(self.contents(&target));
            }
            files.extend(self.operand(&target, access).map(|file| Operand { is_redirection: true, ..file }));
        }
    }

    /// Gives the redirections of a statement to each command in it, which are those from `first` on.
    fn attach(&mut self, files: &[Operand], first: usize, output: &[Word]) {
        if !files.is_empty() && first == self.found.commands.len() {
            self.found.commands.push(Command::default());
        }
        for file in files {
            if file.access.writes() && !output.is_empty() {
                let output = self.copy(output);
                self.written.entry(file.path.trim_start_matches("./").to_owned()).or_default().extend(output);
            }
            for index in first..self.found.commands.len() {
                if !self.spend(file.path.len()) {
                    return;
                }
                self.found.commands[index].paths.push(file.clone());
            }
        }
    }

    /// Moves `first` past the commands that are substituted in its words.
    fn simple(&mut self, command: &SimpleCommand, source: &str, input: &[Word], first: &mut usize) -> Texts {
        let settings = Vec::from_iter(command.assignments.iter().flat_map(|it| self.assignment(it, source)));
        // Assignments and redirections that stand alone have an empty name.
        let has_name = !command.args.is_empty()
            || command.name.try_static_text(source).is_none_or(|name| !name.is_empty());
        let words = has_name.then_some(&command.name).into_iter().chain(&command.args);
        let words = Vec::from_iter(words.map(|word| self.alternatives(word, source)));
        *first = self.found.commands.len();

        // One run for each value of the word that has the most shows every value at its place.
        let (folders, mut output) = (self.folders.clone(), Texts::new());
        for round in 0..words.iter().map(Vec::len).max().unwrap_or(0) {
            let fields = words.iter().filter_map(|choices| choices.get(round).or(choices.last()));
            let fields = Vec::from_iter(fields.flatten().cloned());
            self.folders = folders.clone();
            output.extend(self.run(&fields, input));
            if self.budget == 0 {
                break;
            }
        }
        // A variable that is set for a program is given to it. One that stands alone is only a name.
        let runs = self.found.commands.len() > *first;
        for setting in settings.iter().filter(|_| runs) {
            self.add_word(*first, setting, Role::Setting(Access::Read));
        }
        output
    }

    /// Returns the settings that it makes, as `NAME=value`.
    fn assignment(&mut self, assignment: &Assignment, source: &str) -> Texts {
        let values = match &assignment.value {
            AssignmentValue::Scalar(word) => self.values(word, source),
            AssignmentValue::Compound(array) => Vec::from_iter(array.elements.iter().flat_map(|element| {
                let (ArrayElem::Sequential(value)
                | ArrayElem::Keyed { value, .. }
                | ArrayElem::KeyedAppend { value, .. }) = element;
                self.values(&value.word, source)
            })),
        };
        if let Some(subscript) = &assignment.target.subscript {
            self.skip(subscript.text.slice(source));
        }
        let name = assignment.target.name.as_str();
        self.assign(name, &values);
        let setting =
            |value: &Word| self.spend(name.len()).then(|| value.with_text(&format!("{name}={}", value.text)));
        values.iter().map_while(setting).collect()
    }

    /// `export`, `local` and the like. What is exported is given to every later program.
    fn declaration(&mut self, declaration: &DeclClause, source: &str) -> Texts {
        let mut words =
            Vec::from_iter(declaration.assignments.iter().flat_map(|it| self.assignment(it, source)));
        for operand in &declaration.operands {
            words.extend(match operand {
                DeclOperand::Assignment(assignment) => self.assignment(assignment, source),
                DeclOperand::Flag(word) | DeclOperand::Dynamic(word) => self.values(word, source),
                DeclOperand::Name(variable) => self.variable(variable.name.as_str()),
            });
        }
        let program = declaration.variant.as_str();
        let index = self.add_command(program, &words);
        let access = if program == "export" { Access::Read } else { Access::None };
        words.iter().for_each(|word| self.add_word(index, word, Role::Setting(access)));
        Texts::new()
    }

    fn compound(&mut self, command: &CompoundCommand, source: &str, input: &[Word]) -> Texts {
        let bodies = match command {
            CompoundCommand::Subshell(body) => return self.subshell(|it| it.sequence(body, source, input)),
            CompoundCommand::BraceGroup(body) => vec![body],
            CompoundCommand::If(it) => {
                let others = it.elif_branches.iter().flat_map(|(condition, body)| [condition, body]);
                [&it.condition, &it.then_branch].into_iter().chain(others).chain(&it.else_branch).collect()
            }
            CompoundCommand::While(it) => vec![&it.condition, &it.body],
            CompoundCommand::Until(it) => vec![&it.condition, &it.body],
            CompoundCommand::For(it) => {
                let name = it.targets.first().and_then(|target| target.name.as_ref());
                self.loop_variable(name.map_or("", |name| name.as_str()), it.words.as_deref(), source);
                vec![&it.body]
            }
            CompoundCommand::Select(it) => {
                self.loop_variable(it.variable.as_str(), Some(&it.words), source);
                vec![&it.body]
            }
            CompoundCommand::ArithmeticFor(it) => {
                self.skip(it.left_paren_span.merge(it.right_paren_span).slice(source));
                vec![&it.body]
            }
            CompoundCommand::Case(it) => {
                self.values(&it.word, source);
                let patterns = it.cases.iter().flat_map(|case| &case.patterns);
                patterns.for_each(|pattern| self.skip(pattern.span.slice(source)));
                it.cases.iter().map(|case| &case.body).collect()
            }
            CompoundCommand::Conditional(it) => {
                self.condition(&it.expression, source);
                Vec::new()
            }
            CompoundCommand::Arithmetic(it) => {
                self.skip(it.span.slice(source));
                Vec::new()
            }
            CompoundCommand::Time(it) => {
                return it.command.iter().flat_map(|it| self.chain(it, source, input)).collect();
            }
            CompoundCommand::Coproc(it) => return self.chain(&it.body, source, input),
            // Only zsh has these.
            CompoundCommand::Repeat(it) => vec![&it.body],
            CompoundCommand::Foreach(it) => vec![&it.body],
            CompoundCommand::Always(it) => vec![&it.body, &it.always_body],
        };
        bodies.into_iter().flat_map(|body| self.sequence(body, source, input)).collect()
    }

    fn loop_variable(&mut self, name: &str, words: Option<&[shuck_ast::Word]>, source: &str) {
        let values = match words {
            Some(words) => words.iter().flat_map(|word| self.alternatives(word, source)).flatten().collect(),
            None => self.variable("@"),
        };
        self.assign(name, &values);
    }

    /// `[[ … ]]` opens no file, but runs what is substituted in it.
    fn condition(&mut self, whole: &ConditionalExpr, source: &str) {
        let mut pending = vec![whole];
        while let Some(expression) = pending.pop() {
            match expression {
                ConditionalExpr::Binary(it) => pending.extend([&*it.right, &*it.left]),
                ConditionalExpr::Unary(it) => pending.push(&it.expr),
                ConditionalExpr::Parenthesized(it) => pending.push(&it.expr),
                ConditionalExpr::Word(word) | ConditionalExpr::Regex(word) => drop(self.values(word, source)),
                ConditionalExpr::Pattern(pattern) => self.skip(pattern.span.slice(source)),
                ConditionalExpr::VarRef(variable) => self.skip(variable.span.slice(source)),
            }
        }
    }
}
