//! What decides the order of a query's rows, and the same query in an order that has no ties.

use std::ops::Range;

use pg_query::protobuf::Token;
use pgwright_postgres::result::Column;
use pgwright_postgres::sql::trusted;
use tokio_postgres::types::Type;

use crate::analysis::Bound;
use crate::gated::Gated;
use crate::statements::Command;
use crate::tokens::{self, Lexeme};
use crate::tree::{self, Node};

/// Functions whose value differs from call to call. A `*` at the end stands for any ending.
const RANDOM: [&str; 9] = [
    "random*",
    "gen_random_*",
    "uuid_generate_v1*",
    "uuid_generate_v4",
    "uuidv*",
    "array_shuffle",
    "array_sample",
    "clock_timestamp",
    "timeofday",
];

/// Types that certainly have an order. The first columns of these break ties, where an index can help.
const SORTABLE: [Type; 12] = [
    Type::INT2,
    Type::INT4,
    Type::INT8,
    Type::OID,
    Type::NUMERIC,
    Type::BOOL,
    Type::UUID,
    Type::DATE,
    Type::TIMESTAMP,
    Type::TIMESTAMPTZ,
    Type::TEXT,
    Type::VARCHAR,
];
const SORTED_COLUMNS: usize = 4;

/// Whether a query gives the same rows each time, on the same data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Repeatability {
    /// It does.
    #[default]
    Always,
    /// Only if its tables are read in the same order, as with a `LIMIT` in a subquery.
    IfReadAlike,
    /// It does not, because of this.
    Never(String),
}

/// The `ORDER BY` of a `SELECT`, with what else bears on paging it.
#[derive(Clone, Debug, Default)]
pub struct Order {
    /// Whether its rows are the same each time.
    pub repeatability: Repeatability,
    /// Whether the query has an `OFFSET` of its own.
    pub skips_rows: bool,
    /// Whether a condition reads the time of day, which has moved on by the next page.
    pub filters_by_time: bool,
    /// `None` where the clauses stand in parentheses that cannot be edited.
    clauses: Option<Clauses>,
}

#[derive(Clone, Debug)]
struct Clauses {
    keys: Vec<Key>,
    /// The bytes of `ORDER BY …`, if it can be left out.
    order_by: Option<Range<usize>>,
    /// The bytes of `LIMIT`, `OFFSET` and `FETCH`, if they can be applied later.
    limit: Option<Range<usize>>,
    /// Where output columns can be added, if anywhere, and what goes before and after them.
    targets: Option<(Range<usize>, &'static str, &'static str)>,
}

#[derive(Clone, Debug)]
struct Key {
    expression: Range<usize>,
    /// `DESC`, `NULLS FIRST` and the like.
    direction: Range<usize>,
    /// The output column that it stands for, if the text tells.
    position: Option<usize>,
    /// Its name, if it is only that. An output column of that name beats a table's.
    name: Option<String>,
}

impl Key {
    fn column(&self, columns: &[Column]) -> Option<usize> {
        let named = columns.iter().position(|column| Some(&column.name) == self.name.as_ref());
        named.or(self.position)
    }
}

impl Order {
    /// The output column behind each sort key, if there are keys and each has one.
    pub fn key_columns(&self, columns: &[Column]) -> Option<Vec<usize>> {
        let keys = &self.clauses.as_ref().filter(|clauses| !clauses.keys.is_empty())?.keys;
        keys.iter().map(|key| key.column(columns)).collect()
    }
}

impl Gated {
    /// `None` unless it is a `SELECT`.
    pub fn order(&self) -> Option<Order> {
        let sql = Some(self.statement.text()).filter(|_| self.command == Command::Select)?;
        let lexemes = tokens::significant(sql).ok()?;
        let read = tree::with_statements(sql, |all| {
            Ok(all.first().map(|raw| read(raw.get("stmt").get("SelectStmt"), &lexemes)))
        });
        read.ok().flatten()
    }

    /// The same rows, with every tie broken by their text. `columns` are those that it gives.
    ///
    /// Sort keys that are no output column become further ones. Also gives the keys' columns.
    pub fn in_total_order(mut self, order: &Order, columns: &[Column]) -> (Self, Vec<usize>) {
        let sql = self.statement.text();
        let rewritten = order.clauses.as_ref().and_then(|clauses| clauses.rewrite(sql, columns));
        // `OFFSET 0` keeps the plan, and so the order, the same for every page.
        let fenced = || (format!("SELECT * FROM ({sql}\n) AS page OFFSET 0"), Vec::new());
        let is_open = rewritten.is_some() && order.clauses.iter().all(|it| it.limit.is_none());
        let (text, keys) = rewritten.unwrap_or_else(fenced);
        *trusted::text_of(&mut self.statement) = text;
        self.statement.prefix_chars += "SELECT * FROM (".len();
        self.bound = if is_open { Bound::NoLimit } else { Bound::Unknown };
        (self, keys)
    }
}

impl Clauses {
    fn rewrite(&self, sql: &str, columns: &[Column]) -> Option<(String, Vec<usize>)> {
        let (mut added, mut keys, mut sorting) = (String::new(), Vec::new(), Vec::new());
        let mut width = columns.len();
        for key in &self.keys {
            let (expression, direction) =
                (sql.get(key.expression.clone())?, sql.get(key.direction.clone())?);
            let column = key.column(columns).or_else(|| {
                self.targets.as_ref()?;
                added += &format!(", {expression} AS pgwright_key_{width}");
                width += 1;
                Some(width - 1)
            })?;
            keys.push(column);
            sorting.push(format!("{} {direction}", column + 1));
        }
        let is_sortable = |column: &&Column| SORTABLE.iter().any(|ty| ty.oid() == column.type_oid);
        let leading = columns.iter().take(SORTED_COLUMNS).take_while(is_sortable).count();
        sorting.extend((1..=leading).map(|position| position.to_string()));

        let removed = [&self.order_by, &self.limit].into_iter().flatten();
        let mut edits: Vec<_> = removed.map(|span| (span.clone(), String::new())).collect();
        if let Some((span, before, after)) = self.targets.as_ref().filter(|_| !added.is_empty()) {
            edits.insert(0, (span.clone(), format!("{before}{added}{after}")));
        }
        let limit = self.limit.clone().and_then(|span| sql.get(span)).unwrap_or_default();
        sorting.push("ROW(page.*)::pg_catalog.text COLLATE pg_catalog.\"C\"".to_owned());
        let (inner, sorting) = (tokens::edited(sql, edits)?, sorting.join(", "));
        Some((format!("SELECT * FROM ({inner}\n) AS page ORDER BY {sorting} {limit}"), keys))
    }
}

fn read(select: &Node<'_>, lexemes: &[Lexeme]) -> Order {
    let mut repeatability = Repeatability::default();
    select.fields().iter().for_each(|(key, child)| judge(key, child, true, &mut repeatability));
    let clauses = clauses(select, &outermost(lexemes), lexemes);
    let keeps_limit = |clauses: &Clauses| select.has("limitOffset") && clauses.limit.is_none();
    if repeatability == Repeatability::Always && clauses.as_ref().is_none_or(keeps_limit) {
        repeatability = Repeatability::IfReadAlike;
    }
    let (skips_rows, filters_by_time) = (select.has("limitOffset"), filters_by_time(select, false));
    Order { repeatability, skips_rows, filters_by_time, clauses }
}

/// What makes a view's rows differ in each call, if anything does.
pub(crate) fn chance_in(view: &str) -> Option<String> {
    let verdict = tree::with_statements(view, |all| {
        let mut verdict = Repeatability::Always;
        all.iter().for_each(|raw| judge("", raw, false, &mut verdict));
        Ok(verdict)
    });
    match verdict {
        Ok(Repeatability::Never(cause)) => Some(cause),
        _ => None,
    }
}

fn filters_by_time(node: &Node<'_>, is_condition: bool) -> bool {
    let name = node.get("funcname").items().last().and_then(Node::string);
    let keyword = node.get("SQLValueFunction").get("op").text();
    let is_time = matches!(name, Some("now" | "statement_timestamp" | "transaction_timestamp"))
        || keyword.is_some_and(|keyword| keyword.contains("TIME"));
    let within = |(key, child): &(&str, Node<'_>)| {
        filters_by_time(
            child,
            is_condition || ["whereClause", "havingClause", "quals"].contains(key),
        )
    };
    is_time && is_condition
        || node.items().iter().any(|item| filters_by_time(item, is_condition))
        || node.fields().iter().any(within)
}

fn judge(key: &str, node: &Node<'_>, is_outermost: bool, verdict: &mut Repeatability) {
    let name = node.get("funcname").items().last().and_then(Node::string).unwrap_or_default();
    let matches = |pattern: &&str| {
        pattern.strip_suffix('*').map_or(name == *pattern, |start| name.starts_with(start))
    };
    let follows_reading = match key {
        "limitCount" | "limitOffset" => !is_outermost,
        "distinctClause" => node.items().iter().any(|item| !item.fields().is_empty()),
        "over" | "JsonArrayAgg" | "JsonObjectAgg" => true,
        "SubLink" => node.get("subLinkType").text() == Some("ARRAY_SUBLINK"),
        _ => name.ends_with("agg") || name == "any_value",
    };
    if key == "RangeTableSample" && !node.has("repeatable") {
        *verdict = Repeatability::Never("TABLESAMPLE".to_owned());
    } else if RANDOM.iter().any(matches) {
        *verdict = Repeatability::Never(format!("{name}()"));
    } else if follows_reading && *verdict == Repeatability::Always {
        *verdict = Repeatability::IfReadAlike;
    }
    node.items().iter().for_each(|item| judge("", item, false, verdict));
    node.fields().iter().for_each(|(key, child)| judge(key, child, false, verdict));
}

/// The tokens that stand in no parentheses or brackets. A keyword that is used as a name is left out.
fn outermost(lexemes: &[Lexeme]) -> Vec<&Lexeme> {
    let (mut depth, mut previous) = (0_usize, Token::Nul);
    let is_outermost = |lexeme: &&Lexeme| {
        let is_name = matches!(
            (std::mem::replace(&mut previous, lexeme.kind), lexeme.kind),
            (Token::As | Token::Ascii46, _) | (Token::Distinct, Token::From) | (Token::Within, _)
        );
        match lexeme.kind {
            Token::Ascii40 | Token::Ascii91 => depth += 1,
            Token::Ascii41 | Token::Ascii93 => depth = depth.saturating_sub(1),
            _ => return depth == 0 && !is_name,
        }
        false
    };
    lexemes.iter().filter(is_outermost).collect()
}

fn clauses(select: &Node<'_>, outermost: &[&Lexeme], lexemes: &[Lexeme]) -> Option<Clauses> {
    let end = lexemes.last()?.span.end;
    let first = |kinds: &[Token], from: usize| {
        let mut found = outermost.iter().filter(|lexeme| kinds.contains(&lexeme.kind));
        found.find(|lexeme| lexeme.span.start >= from).map(|lexeme| lexeme.span.clone())
    };
    let limit = first(&[Token::Limit, Token::Offset, Token::Fetch], 0).map(|span| span.start..end);
    let order_end = limit.as_ref().map_or(end, |limit| limit.start);
    let order_by = first(&[Token::Order], 0).map(|span| span.start..order_end);
    let has = |kind| first(&[kind], 0).is_some();
    if select.has("sortClause") != order_by.is_some()
        || select.has("limitCount") != (has(Token::Limit) || has(Token::Fetch))
        || select.has("limitOffset") != has(Token::Offset)
    {
        return None;
    }

    let mut keys = Vec::new();
    if let Some(order_by) = &order_by {
        let mut start = first(&[Token::By], order_by.start)?.end;
        for sort in select.get("sortClause").items() {
            let comma = first(&[Token::Ascii44], start).filter(|comma| comma.start < order_end);
            let end = comma.as_ref().map_or(order_end, |comma| comma.start);
            let own: Vec<_> =
                lexemes.iter().filter(|own| (start..end).contains(&own.span.start)).collect();
            keys.push(key(sort.get("SortBy"), &own, select.get("targetList").items())?);
            start = comma.map_or(end, |comma| comma.end);
        }
    }
    let is_plain = select.get("op").text() == Some("SETOP_NONE");
    let after_targets =
        [Token::From, Token::Where, Token::GroupP, Token::Having, Token::Window, Token::Order];
    let targets = match (first(&[Token::Select], 0), first(&[Token::Table], 0)) {
        (Some(word), _) if is_plain && select.has("targetList") => {
            first(&after_targets, word.end).map(|next| (next.start..next.start, "\n", " "))
        }
        (None, Some(word)) if is_plain => Some((word, "SELECT *", " FROM ")),
        _ => None,
    };
    let with_ties = select.get("limitOption").text() == Some("LIMIT_OPTION_WITH_TIES");
    let picks_first = select.get("distinctClause").items().iter().any(|on| !on.fields().is_empty());
    Some(Clauses {
        keys,
        order_by: order_by.filter(|_| !with_ties && !picks_first),
        limit: limit.filter(|_| !with_ties),
        targets,
    })
}

fn key(sort: &Node<'_>, lexemes: &[&Lexeme], targets: &[Node<'_>]) -> Option<Key> {
    let nulls = if sort.get("sortby_nulls").text() == Some("SORTBY_NULLS_DEFAULT") { 0 } else { 2 };
    let words = match sort.get("sortby_dir").text()? {
        "SORTBY_DEFAULT" => lexemes.len().checked_sub(nulls)?,
        "SORTBY_USING" => lexemes.iter().rposition(|lexeme| lexeme.kind == Token::Using)?,
        _ => lexemes.len().checked_sub(nulls + 1)?,
    };
    let end = lexemes.get(words.checked_sub(1)?)?.span.end;
    let node = sort.get("node");
    let name = match node.get("ColumnRef").get("fields").items() {
        [only] => only.string().map(str::to_owned),
        _ => None,
    };
    // A `*` stands for a number of columns that the text does not tell.
    let values = targets.iter().map(|target| target.get("ResTarget").get("val"));
    let mut counted = values.take_while(|value| {
        let steps =
            [value.get("ColumnRef").get("fields"), value.get("A_Indirection").get("indirection")];
        !steps.iter().any(|steps| steps.items().last().is_some_and(|last| last.has("A_Star")))
    });
    let position = match node.get("A_Const").get("ival").get("ival").size() {
        0 => counted.position(|value| is_same(value, node)),
        number => Some(number - 1),
    };
    Some(Key {
        expression: lexemes.first()?.span.start..end,
        direction: end..lexemes.last()?.span.end,
        position,
        name,
    })
}

/// Whether two expressions are written alike, wherever they stand.
fn is_same(one: &Node<'_>, other: &Node<'_>) -> bool {
    match (one, other) {
        (Node::Fields(these), Node::Fields(those)) => {
            these.len() == those.len()
                && these.iter().zip(those).all(|((key, this), (other_key, that))| {
                    key == other_key && (*key == "location" || is_same(this, that))
                })
        }
        (Node::List(these), Node::List(those)) => {
            these.len() == those.len() && these.iter().zip(those).all(|(a, b)| is_same(a, b))
        }
        (Node::Text(this), Node::Text(that)) => this == that,
        (Node::Integer(this), Node::Integer(that)) => this == that,
        _ => matches!((one, other), (Node::True, Node::True) | (Node::Absent, Node::Absent)),
    }
}
