//! Turns a word's syntax into the fields that a program may be given.
//!
//! A variable that the command line has not set stays `$NAME`, and output that is not known becomes `$`.

use shuck_ast::{
    BourneParameterExpansion as Bourne, HeredocBody, HeredocBodyPart, LiteralText, ParameterExpansion,
    ParameterExpansionSyntax, ParameterOp, Span, StmtSeq, VarRef, Word as Syntax, WordPart, WordPartNode,
};

use super::{Texts, Walker};
use crate::here_documents;
use crate::word::{Word, expand_braces};

/// Stands between two fields in a word that is being put together. No argument can have this character.
const FIELD_BREAK: char = '\0';

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    Double,
    HereDocument,
}

/// One value that a word may have, so far.
#[derive(Clone, Default)]
struct Draft {
    text: String,
    is_glob: bool,
}

impl Walker {
    /// Each list of fields that `word` may become as a program's argument.
    pub(super) fn alternatives(&mut self, word: &Syntax, source: &str) -> Vec<Vec<Word>> {
        let mut alternatives = Vec::new();
        for Draft { text, is_glob } in self.drafts(word, source) {
            let expanded = match word.has_active_brace_expansion().then(|| expand_braces(&text)) {
                None => vec![text],
                Some(Some(expanded)) => expanded,
                Some(None) => {
                    self.budget = 0;
                    return Vec::new();
                }
            };
            let fields = expanded.iter().flat_map(|text| {
                text.split(FIELD_BREAK).filter(|field| !field.is_empty() || text.is_empty())
            });
            let fields = fields.take_while(|field| self.spend(field.len()));
            alternatives.push(fields.map(|field| Word { text: field.into(), is_glob }).collect());
        }
        alternatives
    }

    /// Each value that `word` may have where it is not split into fields.
    pub(super) fn values(&mut self, word: &Syntax, source: &str) -> Texts {
        if word.has_active_brace_expansion() {
            return self.alternatives(word, source).concat();
        }
        self.drafts(word, source).into_iter().map(Draft::into_word).collect()
    }

    pub(super) fn here_document(&mut self, body: &HeredocBody, source: &str) -> Texts {
        let mut drafts = vec![Draft::default()];
        for (part, span) in body.parts_with_spans() {
            let values = match part {
                HeredocBodyPart::Literal(text) if body.mode == shuck_ast::HeredocBodyMode::Literal => {
                    let text = text.as_str(source, span);
                    let body =
                        here_documents::number(text).and_then(|number| self.bodies.get_mut(number)?.take());
                    vec![Word::literal(body.as_deref().unwrap_or(text))]
                }
                HeredocBodyPart::Literal(text) => vec![literal(text, span, source, Quoting::HereDocument)],
                HeredocBodyPart::Variable(name) => self.variable(name.as_str()),
                HeredocBodyPart::CommandSubstitution { body, .. } => {
                    self.command_substitution(body, span, source)
                }
                HeredocBodyPart::ArithmeticExpansion { expression_word_ast, .. } => {
                    self.arithmetic(expression_word_ast, source)
                }
                HeredocBodyPart::Parameter(parameter) => self.parameter(parameter, source),
            };
            self.append(&mut drafts, &values, false);
        }
        drafts.into_iter().map(Draft::into_word).collect()
    }

    /// For syntax that is not followed, such as a subscript. If a command is substituted in it, it counts as unparsed.
    pub(super) fn skip(&mut self, text: &str) {
        if ["$(", "`", "<(", ">("].iter().any(|start| text.contains(start)) && self.spend(text.len()) {
            self.keep_unparsed(text);
        }
    }

    pub(super) fn variable(&mut self, name: &str) -> Texts {
        self.found.is_dynamic = true;
        match self.variables.get(name).filter(|values| !values.is_empty()).cloned() {
            Some(values) => self.copy(&values),
            None => vec![Word::literal(&format!("${name}"))],
        }
    }

    fn drafts(&mut self, word: &Syntax, source: &str) -> Vec<Draft> {
        let mut drafts = vec![Draft::default()];
        self.parts(&word.parts, source, Quoting::None, &mut drafts);
        drafts
    }

    fn parts(&mut self, parts: &[WordPartNode], source: &str, quoting: Quoting, drafts: &mut Vec<Draft>) {
        for WordPartNode { kind, span } in parts {
            let values = match kind {
                _ if self.budget == 0 => return,
                WordPart::DoubleQuoted { parts, .. } => {
                    self.parts(parts, source, Quoting::Double, drafts);
                    continue;
                }
                WordPart::Literal(text) => vec![literal(text, *span, source, quoting)],
                WordPart::SingleQuoted { value, .. } => vec![Word::literal(value.slice(source))],
                WordPart::Variable(name) => self.variable(name.as_str()),
                WordPart::ArrayAccess(variable) => self.reference(variable, source),
                WordPart::Parameter(parameter) => self.parameter(parameter, source),
                WordPart::ParameterExpansion { reference, operator, operand_word_ast, .. } => {
                    self.operation(reference, operator, operand_word_ast.as_deref(), *span, source)
                }
                WordPart::CommandSubstitution { body, .. } => self.command_substitution(body, *span, source),
                WordPart::ArithmeticExpansion { expression_word_ast, .. } => {
                    self.arithmetic(expression_word_ast, source)
                }
                WordPart::ProcessSubstitution { body, .. } => {
                    let output = self.substitution(body, source);
                    let path = format!("/dev/fd/{}", self.written.len());
                    self.written.insert(path.clone(), output);
                    vec![Word::literal(&path)]
                }
                _ => self.unknown(span.slice(source)),
            };
            let is_expansion = !matches!(kind, WordPart::Literal(_) | WordPart::SingleQuoted { .. });
            self.append(drafts, &values, is_expansion && quoting == Quoting::None);
        }
    }

    /// Continues each draft with each of `values`. An expansion outside quotes `splits` at white space, and its
    /// wildcards count.
    fn append(&mut self, drafts: &mut Vec<Draft>, values: &[Word], splits: bool) {
        let Some((last, others)) = values.split_last() else { return };
        let mut longer = Vec::new();
        for mut draft in drafts.drain(..) {
            for value in others {
                if !self.spend(draft.text.len() + value.text.len()) {
                    break;
                }
                let mut copy = draft.clone();
                copy.push(value, splits);
                longer.push(copy);
            }
            if !self.spend(last.text.len()) {
                break;
            }
            draft.push(last, splits);
            longer.push(draft);
        }
        *drafts = longer;
    }

    /// Between backticks an escape can start another substitution, which the parser takes for text.
    fn command_substitution(&mut self, body: &StmtSeq, span: Span, source: &str) -> Texts {
        let text = span.slice(source);
        if text.starts_with('`') && (text.contains("\\`") || text.contains("\\$")) {
            self.skip(text);
        }
        self.substitution(body, source)
    }

    fn substitution(&mut self, body: &StmtSeq, source: &str) -> Texts {
        self.found.is_dynamic = true;
        let output = self.subshell(|walker| walker.sequence(body, source, &[]));
        let trimmed = output.iter().take_while(|it| self.spend(it.text.len()));
        let trimmed = Vec::from_iter(trimmed.map(|it| it.with_text(it.text.trim_end_matches('\n'))));
        if trimmed.is_empty() { vec![Word::literal("$")] } else { trimmed }
    }

    fn arithmetic(&mut self, expression: &Syntax, source: &str) -> Texts {
        self.nested(|walker| walker.values(expression, source));
        self.unknown("")
    }

    fn parameter(&mut self, parameter: &ParameterExpansion, source: &str) -> Texts {
        match &parameter.syntax {
            ParameterExpansionSyntax::Bourne(Bourne::Access { reference }) => {
                self.reference(reference, source)
            }
            ParameterExpansionSyntax::Bourne(Bourne::Operation {
                reference,
                operator,
                operand_word_ast,
                ..
            }) => self.operation(reference, operator, operand_word_ast.as_deref(), parameter.span, source),
            _ => self.unknown(parameter.raw_body.slice(source)),
        }
    }

    fn reference(&mut self, variable: &VarRef, source: &str) -> Texts {
        if let Some(subscript) = &variable.subscript {
            self.skip(subscript.text.slice(source));
        }
        self.variable(variable.name.as_str())
    }

    /// `${NAME:-default}` may be either. One such as `${NAME%.txt}` is taken for the variable's whole value.
    fn operation(
        &mut self,
        variable: &VarRef,
        operator: &ParameterOp,
        operand: Option<&Syntax>,
        span: Span,
        source: &str,
    ) -> Texts {
        let mut values = self.reference(variable, source);
        match (operator, operand) {
            (
                ParameterOp::UseDefault | ParameterOp::AssignDefault | ParameterOp::UseReplacement,
                Some(operand),
            ) => {
                let others = self.nested(|walker| walker.values(operand, source));
                if matches!(operator, ParameterOp::AssignDefault) {
                    self.assign(variable.name.as_str(), &others);
                }
                values.extend(others);
            }
            _ => self.skip(span.slice(source)),
        }
        values
    }

    /// The value of an expansion whose `text` is not followed.
    fn unknown(&mut self, text: &str) -> Texts {
        self.found.is_dynamic = true;
        self.skip(text);
        vec![Word::literal("$")]
    }
}

impl Draft {
    fn push(&mut self, value: &Word, splits: bool) {
        self.is_glob |= value.is_glob || (splits && has_wildcard(&value.text));
        match splits {
            true => self
                .text
                .extend(value.text.chars().map(|it| if it.is_whitespace() { FIELD_BREAK } else { it })),
            false => self.text.push_str(&value.text),
        }
    }

    fn into_word(self) -> Word {
        Word { text: self.text.replace(FIELD_BREAK, " ").into(), is_glob: self.is_glob }
    }
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// The text without its escapes. The parser has already removed them from any text that is no longer the source's.
fn literal(text: &LiteralText, span: Span, source: &str, quoting: Quoting) -> Word {
    let written = text.as_str(source, span);
    let is_glob = quoting == Quoting::None && has_wildcard(written);
    if !matches!(text, LiteralText::Source) || !written.contains('\\') {
        return Word { text: written.into(), is_glob };
    }
    let is_escapable = |next: &char| {
        quoting == Quoting::None || "$`\\\n".contains(*next) || (quoting == Quoting::Double && *next == '"')
    };
    let (mut plain, mut rest) = (String::new(), written.chars().peekable());
    while let Some(character) = rest.next() {
        match rest.next_if(|next| character == '\\' && is_escapable(next)) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(character)),
        }
    }
    Word { text: plain.into(), is_glob }
}
