//! Assembles SQL from parts that cannot carry a caller's text into it.

use std::fmt::{self, Write};

use super::{Bind, Ident, Predicate, Statement};

/// A statement under construction.
#[derive(Clone, Debug)]
pub struct Builder(Statement);

/// A bind's `$n`, which may be written any number of times.
#[derive(Clone, Copy, Debug)]
pub struct Placeholder(usize);

impl Default for Builder {
    fn default() -> Self {
        Self(Statement { reusable: true, ..Statement::default() })
    }
}

impl Builder {
    /// Writes fixed text.
    pub fn text(&mut self, text: &'static str) -> &mut Self {
        self.push(text)
    }

    /// Writes a quoted name.
    pub fn ident(&mut self, ident: &Ident) -> &mut Self {
        self.display(ident)
    }

    /// Writes `"schema"."name"`.
    pub fn qualified(&mut self, schema: &Ident, name: &Ident) -> &mut Self {
        self.ident(schema).text(".").ident(name)
    }

    /// Writes a number as a constant, where the planner must see it.
    pub fn number(&mut self, number: u64) -> &mut Self {
        self.display(number)
    }

    /// Writes text as a quoted constant, where the planner must see it.
    pub fn literal(&mut self, text: &str) -> &mut Self {
        self.push(&postgres_protocol::escape::escape_literal(text))
    }

    /// Adds a bind and writes its `$n`.
    pub fn bind(&mut self, bind: Bind) -> &mut Self {
        let placeholder = self.declare(bind);
        self.placeholder(placeholder)
    }

    /// Adds a bind without writing it.
    pub fn declare(&mut self, bind: Bind) -> Placeholder {
        self.0.binds.push(bind);
        Placeholder(self.0.binds.len())
    }

    /// Writes the `$n` of an earlier bind.
    pub fn placeholder(&mut self, placeholder: Placeholder) -> &mut Self {
        self.text("$").display(placeholder.0)
    }

    /// Writes a gated expression in parentheses. Its checks go with the statement.
    pub fn predicate(&mut self, predicate: &Predicate) -> &mut Self {
        self.0.checks.extend(&predicate.checks);
        self.0.reusable = false;
        // The line break ends a trailing comment.
        self.text("(").push(&predicate.text).text("\n)")
    }

    /// The statement. Its whole result is kept, unless [`Statement::within`] limits it.
    pub fn finish(self) -> Statement {
        self.0
    }

    pub(super) fn push(&mut self, text: &str) -> &mut Self {
        self.0.text.push_str(text);
        self
    }

    /// The text so far.
    pub fn written(&self) -> &str {
        &self.0.text
    }

    fn display(&mut self, part: impl fmt::Display) -> &mut Self {
        write!(self.0.text, "{part}").expect("writing to a String cannot fail");
        self
    }
}
