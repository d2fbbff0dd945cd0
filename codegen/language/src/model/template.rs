//! A SQL template, lowered from minijinja's syntax tree.
//!
//! Invariant: expanding a template yields only the spec's own text and slots. No node can copy
//! an argument into the text, so only the engine decides what a slot becomes.

use serde::{Deserialize, Serialize};

/// The SQL of one section.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template {
    /// Its parts, in order, with those of its fragments in their places.
    pub nodes: Vec<Node>,
}

/// A part of a template. Each `offset` counts bytes from the start of the template's source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node {
    /// The spec's own SQL.
    Text {
        /// As it was written.
        text: String,
        /// Where it starts.
        offset: usize,
    },
    /// A `{{ … }}`.
    Slot {
        /// What fills it.
        slot: Slot,
        /// Where its first word starts.
        offset: usize,
    },
    /// An `{% if %}`. An `elif` is another of these, in `otherwise`.
    If {
        /// What chooses the arm.
        condition: Condition,
        /// The arm for a condition that holds.
        then: Vec<Node>,
        /// The other arm, which may be empty.
        otherwise: Vec<Node>,
    },
    /// Repeats `body` for each item of a list parameter. Loops do not nest.
    For {
        /// The parameter's name.
        list: String,
        /// What is repeated.
        body: Vec<Node>,
    },
}

/// What `{{ … }}` stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Slot {
    /// `{{ p }}`: a bind for a value; a quoted name for a name; a predicate in parentheses.
    ///
    /// A table is qualified by its schema, unless the text before it ends with a dot. A list of
    /// values is one array bind, and a list of names is joined with commas.
    Param(String),
    /// `{{ p.oid }}`, `{{ p.name }}` or `{{ p.schema }}` of a name parameter: a bind.
    Attribute(String, Attribute),
    /// The current item of the loop over this list.
    Item(String),
    /// `{{ p.field }}` of an object, or of the current item of a list of objects: a bind, which is
    /// null if the field is absent.
    Field(String, String),
    /// `{{ section.column }}`: a bind, from the one row of an earlier section.
    Result(String, String),
    /// `{{ allowed_schema("n.nspname") }}`: whether the schema policy allows that schema name.
    AllowedSchema(String),
    /// `{{ extension_schema("vector") }}`: the quoted schema of an extension that is known to be there.
    ExtensionSchema(String),
}

impl Slot {
    /// The parameter that fills it, if one does.
    pub fn param(&self) -> Option<&str> {
        match self {
            Self::Param(name)
            | Self::Attribute(name, _)
            | Self::Item(name)
            | Self::Field(name, _) => Some(name),
            Self::Result(..) | Self::AllowedSchema(_) | Self::ExtensionSchema(_) => None,
        }
    }
}

/// What the catalog says of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Attribute {
    /// Of a schema or table.
    Oid,
    /// Without quotes.
    Name,
    /// Of a table.
    Schema,
}

/// The test of an `{% if %}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    /// The parameter has a value. Of `section.column`: the cell is neither null nor false.
    Given(String),
    /// A boolean or enum parameter has this value; booleans are `true` and `false`.
    Is(String, String),
    /// `server.version >= 160000`, in the form of `server_version_num`.
    Version(Comparison, u32),
    /// `server.cloudberry`
    Cloudberry,
    /// `has_extension("citus")`
    HasExtension(String),
    /// `loop.first`
    LoopFirst,
    /// `loop.last`
    LoopLast,
    /// `not`
    Not(Box<Condition>),
    /// `and`
    All(Vec<Condition>),
    /// `or`, and `in […]`
    Any(Vec<Condition>),
}

/// How the server's version is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    /// `>=`
    AtLeast,
    /// `<`
    Below,
}

/// All that a template may learn about a call.
pub trait Facts {
    /// Whether a parameter has a value.
    fn given(&self, param: &str) -> bool;
    /// Whether a boolean or enum parameter has this value.
    fn is(&self, param: &str, value: &str) -> bool;
    /// The number of items in a list parameter.
    fn length(&self, list: &str) -> usize;
    /// The server that the call goes to.
    fn server(&self) -> &dyn Server;
}

/// All that a template may learn about a server.
pub trait Server {
    /// As `server_version_num`.
    fn version(&self) -> u32;
    /// Whether the server is Cloudberry.
    fn is_cloudberry(&self) -> bool;
    /// Whether an extension is installed.
    fn has_extension(&self, name: &str) -> bool;
}

/// One step of an expanded template.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece<'t> {
    /// The spec's own SQL.
    Text {
        /// As it was written.
        text: &'t str,
        /// Where it starts in the template's source.
        offset: usize,
    },
    /// `item` is the index within the enclosing loop, and 0 outside one.
    Slot {
        /// What fills it.
        slot: &'t Slot,
        /// Which item of the loop's list it is for.
        item: usize,
        /// Where it starts in the template's source.
        offset: usize,
    },
}

/// A loop's current index and its length.
#[derive(Clone, Copy, Default)]
struct Turn(usize, usize);

impl<'t> Piece<'t> {
    /// The slot that is all that some pieces hold, apart from blanks.
    pub fn lone_slot(pieces: &[Self]) -> Option<&'t Slot> {
        let is_blank =
            |piece: &&Self| matches!(piece, Self::Text { text, .. } if text.trim().is_empty());
        let mut rest = pieces.iter().filter(|piece| !is_blank(piece));
        match (rest.next(), rest.next()) {
            (Some(Self::Slot { slot, .. }), None) => Some(slot),
            _ => None,
        }
    }
}

impl Template {
    /// The pieces of the branch that `facts` choose. A section that expands to blanks is skipped.
    pub fn expand<'t>(&'t self, facts: &dyn Facts) -> Vec<Piece<'t>> {
        let mut pieces = Vec::with_capacity(self.nodes.len());
        expand(&self.nodes, facts, Turn::default(), &mut pieces);
        pieces
    }
}

fn expand<'t>(nodes: &'t [Node], facts: &dyn Facts, turn: Turn, pieces: &mut Vec<Piece<'t>>) {
    for node in nodes {
        match node {
            Node::Text { text, offset } => pieces.push(Piece::Text { text, offset: *offset }),
            Node::Slot { slot, offset } => {
                pieces.push(Piece::Slot { slot, item: turn.0, offset: *offset });
            }
            Node::If { condition, then, otherwise } => {
                let chosen = if condition.holds(facts, turn) { then } else { otherwise };
                expand(chosen, facts, turn, pieces);
            }
            Node::For { list, body } => {
                let length = facts.length(list);
                (0..length).for_each(|index| expand(body, facts, Turn(index, length), pieces));
            }
        }
    }
}

impl Condition {
    fn holds(&self, facts: &dyn Facts, turn: Turn) -> bool {
        match self {
            Self::Given(param) => facts.given(param),
            Self::Is(param, value) => facts.is(param, value),
            Self::Version(Comparison::AtLeast, version) => facts.server().version() >= *version,
            Self::Version(Comparison::Below, version) => facts.server().version() < *version,
            Self::Cloudberry => facts.server().is_cloudberry(),
            Self::HasExtension(name) => facts.server().has_extension(name),
            Self::LoopFirst => turn.0 == 0,
            Self::LoopLast => turn.0 + 1 == turn.1,
            Self::Not(inner) => !inner.holds(facts, turn),
            Self::All(all) => all.iter().all(|inner| inner.holds(facts, turn)),
            Self::Any(any) => any.iter().any(|inner| inner.holds(facts, turn)),
        }
    }
}
