//! Lowers a SQL template from minijinja's syntax tree.
//!
//! Whatever could compute text from an argument (filters, `set`, arithmetic) has no form in the
//! model, and is refused here.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use minijinja::machinery::ast::{CallArg, Expr, ForLoop, Stmt};
use minijinja::machinery::{Span, parse};
use minijinja::syntax::SyntaxConfig;

use super::declared::Declared;
use super::jinja::{self, check_size, syntax_mistake};
use super::quoting;
use super::report::Report;
use crate::model::{Condition, Node, Param, Spec, Template};
use crate::source::beside;
use crate::yaml::Document;
use crate::{Diagnostic, Mistake, Source};

/// With its fragments, each counted as often as it is included.
const MAX_TEMPLATE_BYTES: usize = 200_000;
const MAX_INCLUDE_DEPTH: usize = 8;

pub(super) type Fragments<'s> = HashMap<&'s Path, &'s Source>;

/// How much of a section's SQL survived the front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Soundness {
    /// It could not be read, or there is none.
    Broken,
    /// Its mistakes were replaced by stand-ins, so that it can be parsed but not prepared.
    Patched,
    /// It is what was written.
    Exact,
}

/// The text behind a template's offsets: its own, and then each included fragment's in turn.
#[derive(Debug)]
pub(super) struct SqlSource<'s> {
    path: Vec<String>,
    included: Vec<(usize, &'s Source)>,
}

impl SqlSource<'_> {
    pub fn new(path: &[&str]) -> Self {
        Self { path: path.iter().map(|step| (*step).to_owned()).collect(), included: Vec::new() }
    }

    pub fn place(&self, document: &Document, bytes: Range<usize>, mistake: Mistake) -> Diagnostic {
        match self.included.iter().rfind(|(base, _)| *base <= bytes.start) {
            Some((base, Source { path, text })) => {
                Diagnostic::in_text(path, text, 1, bytes.start - base..bytes.end - base, mistake)
            }
            None => {
                let path: Vec<_> = self.path.iter().map(String::as_str).collect();
                document.within(&path, bytes, mistake)
            }
        }
    }
}

pub(super) fn lower<'s>(
    text: &str,
    source: &mut SqlSource<'s>,
    declared: &mut Declared,
    spec: &Spec,
    fragments: &Fragments<'s>,
    report: &mut Report<'_, 's>,
) -> (Template, Soundness) {
    let mut lowering = Lowering {
        declared,
        spec,
        fragments,
        included: &mut source.included,
        files: vec![report.document.path()],
        base: 0,
        end: 0,
        given: Vec::new(),
        installed: spec.requires.clone(),
        each: None,
        soundness: Soundness::Exact,
        found: Vec::new(),
    };
    if text.trim().is_empty() {
        lowering
            .give_up(0..0, Mistake::new("missing_key", "the SQL is empty", "write a statement"));
    }
    let nodes = lowering.file(text);
    let Lowering { mut soundness, mut found, .. } = lowering;
    let quoted = quoting::check(&nodes);
    if !quoted.is_empty() {
        soundness = soundness.min(Soundness::Patched);
    }
    found.extend(quoted);
    let placed = found.into_iter().map(|(at, found)| source.place(report.document, at, found));
    report.mistakes.extend(placed);
    (Template { nodes }, soundness)
}

pub(super) struct Lowering<'a, 's> {
    pub declared: &'a mut Declared,
    pub spec: &'a Spec,
    fragments: &'a Fragments<'s>,
    included: &'a mut Vec<(usize, &'s Source)>,
    /// The files being read, the innermost last.
    files: Vec<&'s Path>,
    /// The offset at which the current file starts, and at which the next one will.
    base: usize,
    end: usize,
    /// The optional parameters that the enclosing conditions prove to be given.
    pub given: Vec<String>,
    /// The extensions that are required, or that an enclosing condition tests for.
    pub installed: Vec<String>,
    /// The variable and the list of the enclosing loop.
    pub each: Option<(String, String)>,
    pub soundness: Soundness,
    pub found: Vec<(Range<usize>, Mistake)>,
}

impl Lowering<'_, '_> {
    fn file(&mut self, text: &str) -> Vec<Node> {
        let outer = std::mem::replace(&mut self.base, self.end);
        self.end += text.len() + 1;
        let mut nodes = Vec::new();
        if self.end > MAX_TEMPLATE_BYTES {
            let message = "the SQL, with all that it includes, is over 200 KB";
            let mistake = Mistake::new("too_large", message, "move part of it into a view");
            self.give_up(0..0, mistake);
        } else {
            // Without its last line break, a fragment's closing comment would swallow what follows.
            let syntax = SyntaxConfig::builder().keep_trailing_newline(true).build();
            let parse = |()| {
                let parsed = syntax.and_then(|syntax| parse(text, "sql", syntax));
                parsed.map_err(|error| syntax_mistake(&error, text))
            };
            match check_size(text).and_then(parse) {
                Ok(statement) => self.statement(&statement, &mut nodes),
                Err((at, mistake)) => {
                    self.give_up(self.base + at.start..self.base + at.end, mistake);
                }
            }
        }
        self.base = outer;
        nodes
    }

    fn block(&mut self, statements: &[Stmt<'_>]) -> Vec<Node> {
        let mut nodes = Vec::new();
        statements.iter().for_each(|statement| self.statement(statement, &mut nodes));
        nodes
    }

    fn statement(&mut self, statement: &Stmt<'_>, nodes: &mut Vec<Node>) {
        let span = match statement {
            Stmt::Template(template) => return nodes.extend(self.block(&template.children)),
            Stmt::EmitRaw(raw) => {
                let offset = self.bytes(raw.span()).start;
                return nodes.push(Node::Text { text: raw.raw.to_owned(), offset });
            }
            Stmt::EmitExpr(emit) => return nodes.push(self.output(&emit.expr)),
            Stmt::IfCond(branch) => {
                let arms = [&branch.true_body, &branch.false_body];
                return nodes.push(self.branch(&branch.expr, arms, |this, arm| this.block(arm)));
            }
            Stmt::ForLoop(each) => return nodes.extend(self.repeat(each)),
            Stmt::Include(include) => return nodes.extend(self.include(&include.name)),
            Stmt::WithBlock(other) => other.span(),
            Stmt::Set(other) => other.span(),
            Stmt::SetBlock(other) => other.span(),
            Stmt::AutoEscape(other) => other.span(),
            Stmt::FilterBlock(other) => other.span(),
            Stmt::Block(other) => other.span(),
            Stmt::Import(other) => other.span(),
            Stmt::FromImport(other) => other.span(),
            Stmt::Extends(other) => other.span(),
            Stmt::Macro(other) => other.span(),
            Stmt::CallBlock(other) => other.span(),
            Stmt::Continue(other) => other.span(),
            Stmt::Break(other) => other.span(),
            Stmt::Do(other) => other.span(),
        };
        let help = "SQL takes `if`, `for` and `include`; compute values in the SQL itself";
        self.unsupported(span, "this tag cannot be used in SQL", help);
    }

    /// An `if` whose arms know what its condition proves.
    pub fn branch<A>(
        &mut self,
        test: &Expr<'_>,
        [then, otherwise]: [A; 2],
        lower: impl Fn(&mut Self, A) -> Vec<Node>,
    ) -> Node {
        let condition = self.condition(test);
        let mut arm = |arm, holds| {
            let (known, installed) = (self.given.len(), self.installed.len());
            if let (Condition::HasExtension(name), true) = (&condition, holds) {
                self.installed.push(name.clone());
            }
            self.given.extend(condition.proves_given(holds).into_iter().map(str::to_owned));
            let nodes = lower(self, arm);
            self.given.truncate(known);
            self.installed.truncate(installed);
            nodes
        };
        let (then, otherwise) = (arm(then, true), arm(otherwise, false));
        Node::If { condition, then, otherwise }
    }

    fn repeat(&mut self, each: &ForLoop<'_>) -> Option<Node> {
        let plain = each.filter_expr.is_none() && !each.recursive && each.else_body.is_empty();
        let (Expr::Var(variable), Expr::Var(list), true) = (&each.target, &each.iter, plain) else {
            let help =
                "write `{% for item in p %}` over a `list` parameter, or use `generate_series`";
            self.unsupported(each.iter.span(), "this loop cannot be used in SQL", help);
            return None;
        };
        if self.each.is_some() {
            self.unsupported(list.span(), "loops do not nest", "use `unnest` for the inner list");
            return None;
        }
        let param = self.param(list.id, list.span());
        if !param.as_ref().is_some_and(|param| param.rules.is_list()) {
            self.soundness = Soundness::Broken;
            let message = format!("`{}` is not a list", param?.name);
            self.unsupported(list.span(), &message, "declare it with `type: list`");
            return None;
        }
        self.each = Some((variable.id.to_owned(), list.id.to_owned()));
        self.given.push(list.id.to_owned());
        let body = self.block(&each.body);
        self.given.pop();
        self.each = None;
        Some(Node::For { list: list.id.to_owned(), body })
    }

    fn include(&mut self, name: &Expr<'_>) -> Vec<Node> {
        let path = constant(name).zip(self.files.last()).map(|(name, file)| beside(file, &name));
        let at = self.bytes(name.span());
        match path.and_then(|path| self.fragments.get(path.as_path()).copied()) {
            None => {
                let help = "name a `.sql` file in quotes, by its path from this file";
                self.give_up(
                    at,
                    Mistake::new("unknown_fragment", "there is no such fragment", help),
                );
            }
            Some(Source { path, .. })
                if self.files.contains(&path.as_path()) || self.files.len() > MAX_INCLUDE_DEPTH =>
            {
                let message = "the fragments include each other, or nest too deeply";
                self.give_up(at, Mistake::new("too_large", message, "remove this `include`"));
            }
            Some(_) if self.end > MAX_TEMPLATE_BYTES => {}
            Some(fragment) => {
                self.included.push((self.end, fragment));
                self.files.push(&fragment.path);
                let nodes = self.file(&fragment.text);
                self.files.pop();
                return nodes;
            }
        }
        Vec::new()
    }

    pub fn param(&mut self, name: &str, span: Span) -> Option<Param> {
        self.declared.mark_used(name);
        let param = self.declared.get(name).cloned();
        if param.is_none() && self.declared.was_refused(name) {
            self.soundness = self.soundness.min(Soundness::Patched);
        } else if param.is_none() {
            let message = format!("`{name}` is not a parameter of `{}`", self.spec.name);
            let help = self.declared.repair(name);
            self.patch(span, "unknown_parameter", message, help);
        }
        param
    }

    /// Notes that the SQL reads the cell of a section. `None` if it cannot.
    pub fn cell(&mut self, title: &str, column: &str, span: Span) -> Option<()> {
        let Some(Mistake { code, message, help }) = self.declared.use_cell(title, column) else {
            return Some(());
        };
        self.patch(span, code, message, help);
        None
    }

    pub fn is_item(&self, name: &str) -> bool {
        self.each.as_ref().is_some_and(|(variable, _)| variable == name)
    }

    /// Reports a mistake that leaves the shape of the SQL intact.
    pub fn patch(&mut self, span: Span, code: &'static str, message: String, help: String) {
        self.soundness = self.soundness.min(Soundness::Patched);
        self.found.push((self.bytes(span), Mistake::new(code, message, help)));
    }

    pub fn unsupported(&mut self, span: Span, message: &str, help: &str) {
        self.give_up(self.bytes(span), Mistake::new("unsupported_template", message, help));
    }

    fn give_up(&mut self, at: Range<usize>, mistake: Mistake) {
        self.soundness = Soundness::Broken;
        self.found.push((at, mistake));
    }

    pub fn bytes(&self, span: Span) -> Range<usize> {
        let own = jinja::bytes(span);
        self.base + own.start..self.base + own.end
    }
}

/// The text of a string literal.
pub(super) fn constant(expr: &Expr<'_>) -> Option<String> {
    let Expr::Const(constant) = expr else { return None };
    constant.value.as_str().map(str::to_owned)
}

/// The name and the argument of `name("text")`.
pub(super) fn call<'e>(expr: &Expr<'e>) -> Option<(&'e str, String)> {
    let Expr::Call(call) = expr else { return None };
    match (&call.expr, call.args.as_slice()) {
        (Expr::Var(name), [CallArg::Pos(text)]) => Some((name.id, constant(text)?)),
        _ => None,
    }
}

/// The first word of an expression, since the span of a compound one may start elsewhere.
pub(super) fn leftmost(mut expr: &Expr<'_>) -> Span {
    loop {
        expr = match expr {
            Expr::BinOp(inner) => &inner.left,
            Expr::Compare(inner) => &inner.expr,
            Expr::GetAttr(inner) => &inner.expr,
            Expr::GetItem(inner) => &inner.expr,
            Expr::Call(inner) => &inner.expr,
            Expr::Test(inner) => &inner.expr,
            Expr::UnaryOp(inner) => &inner.expr,
            _ => return expr.span(),
        };
    }
}
