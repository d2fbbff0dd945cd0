//! Every way in which a statement could refer to a column, found with no regard to scope.
//!
//! Invariant: a column that is neither spelt nor read with all the others cannot be read by the statement.

use pgwright_postgres::sql::checks::Mention;

use crate::tree::Node;

pub(super) const SYSTEM_COLUMNS: [&str; 7] =
    ["ctid", "tableoid", "xmin", "xmax", "cmin", "cmax", "gp_segment_id"];

/// `a`, `t.a`, `s.t.*` and the like.
pub(super) struct Reference<'n> {
    pub qualifiers: Vec<&'n str>,
    /// `None` is a star.
    pub last: Option<&'n str>,
    pub offset: usize,
    /// Whether it is the whole operand of `IS NULL` or `IS NOT NULL`.
    pub is_tested: bool,
}

impl<'n> Reference<'n> {
    pub fn new(node: &'n Node<'_>) -> Self {
        let fields = node.get("fields");
        let mut qualifiers = fields.strings();
        let last =
            qualifiers.pop_if(|_| !fields.items().last().is_some_and(|last| last.has("A_Star")));
        Self { qualifiers, last, offset: node.get("location").size(), is_tested: false }
    }

    /// Whether it may stand for the whole row of a relation that goes by one of `aliases`.
    pub fn is_row_of(&self, aliases: &[&str], is_column: &dyn Fn(&str) -> bool) -> bool {
        let is_column = |name| SYSTEM_COLUMNS.contains(&name) || is_column(name);
        match (self.qualifiers.last(), self.last) {
            (None, None) => true,
            (None, Some(name)) => aliases.contains(&name),
            // `t.f` is `f(t)` where there is no such column.
            (Some(table), last) => aliases.contains(table) && !last.is_some_and(is_column),
        }
    }
}

#[derive(Default)]
pub(super) struct Names<'n> {
    pub references: Vec<Reference<'n>>,
    /// The columns in any `USING`.
    joined: Vec<&'n str>,
    /// Whether a join is natural or has an alias, so that columns are reached under no name of theirs.
    has_opaque_join: bool,
    /// Each relation in the statement, with its `TABLESAMPLE` if it has one.
    ranges: Vec<(&'n Node<'n>, bool)>,
    /// Each `INSERT`, `UPDATE`, `DELETE` and `MERGE`.
    pub writes: Vec<&'n Node<'n>>,
}

impl<'n> Names<'n> {
    pub fn new(root: &'n Node<'_>) -> Self {
        let mut names = Self::default();
        names.visit("", "", root);
        names
    }

    fn visit(&mut self, outer: &str, key: &str, node: &'n Node<'_>) {
        match key {
            "ColumnRef" => {
                return self
                    .references
                    .push(Reference { is_tested: outer == "NullTest", ..Reference::new(node) });
            }
            "JoinExpr" => {
                self.joined.extend(node.get("usingClause").strings());
                self.has_opaque_join |= node.has("isNatural") || node.has("alias");
            }
            "InsertStmt" | "UpdateStmt" | "DeleteStmt" | "MergeStmt" => self.writes.push(node),
            _ if node.has("relname") => self.ranges.push((node, outer == "RangeTableSample")),
            _ => {}
        }
        // The kind of the nearest node above, which is capitalised unlike a field.
        let kind = if key.starts_with(char::is_uppercase) { key } else { outer };
        node.items().iter().for_each(|item| self.visit("", "", item));
        node.fields().iter().for_each(|(key, child)| self.visit(kind, key, child));
    }

    /// The node of a mention, and whether it is sampled.
    pub fn range(&self, mention: &Mention) -> Option<(&'n Node<'n>, bool)> {
        self.ranges.iter().copied().find(|(node, _)| node.get("location").size() == mention.offset)
    }

    /// What the rest of the statement calls a mention.
    pub fn alias<'m>(&self, mention: &'m Mention) -> &'m str
    where
        'n: 'm,
    {
        let alias =
            self.range(mention).and_then(|(node, _)| node.get("alias").get("aliasname").text());
        alias.unwrap_or(&mention.name)
    }

    /// Whether some column of any relation is called this.
    pub fn spells(&self, column: &str) -> bool {
        self.joined.contains(&column)
            || self.references.iter().any(|reference| reference.last == Some(column))
    }

    /// Whether the statement may read a mention's columns without naming them.
    pub fn reads_all(&self, mention: &Mention, is_column: &dyn Fn(&str) -> bool) -> bool {
        let aliases = [self.alias(mention)];
        self.has_opaque_join
            || self.range(mention).is_some_and(|(node, _)| node.get("alias").has("colnames"))
            || self.references.iter().any(|reference| reference.is_row_of(&aliases, is_column))
    }
}
