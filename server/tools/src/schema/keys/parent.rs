//! Finds the table that one column points at, by the conventions of the common frameworks.

use super::names::{Fit, Names, run_together};
use super::parts::{KEY_MARKS, Parts};
use super::roles::{FOREIGN, HOLDERS, MESSAGES, PEOPLE, ROLES, SAME_TABLE};
use crate::schema::tables::{Catalog, Column, Family, Link, Origin, TableId, TableInfo};
use crate::schema::words::{split, stem, trimmed};

/// The search for one column's parent.
#[derive(Clone, Copy)]
pub(super) struct Search<'s> {
    pub catalog: &'s Catalog,
    pub names: &'s Names,
    pub child: &'s TableInfo,
    pub column: &'s Column,
    pub parts: &'s Parts,
}

impl Search<'_> {
    /// The column that names this one's table, as `thing_type` does for `thing_id`.
    pub fn type_column(&self) -> Option<&Column> {
        self.beside("type").filter(|column| matches!(column.family, Family::Text | Family::Enum))
    }

    /// The column that has this ending in place of `id`.
    fn beside(&self, ending: &str) -> Option<&Column> {
        self.parts.mark.as_ref().filter(|mark| *mark == "id" && !self.parts.stem.is_empty())?;
        let front = self.column.name.trim_end_matches('"');
        let front = front.get(..front.len().checked_sub("id".len())?)?;
        self.child.columns.iter().find(|column| {
            let rest = column.name.strip_prefix(front).map(|rest| rest.trim_end_matches('"'));
            rest.is_some_and(|rest| rest.eq_ignore_ascii_case(ending))
        })
    }

    pub fn by_words(&self) -> Option<Link> {
        let stem = self.parts.stem.as_slice();
        if self.is_own_key() {
            return None;
        }
        if self.parts.mark.is_none() {
            return (self.by_bare_name().or_else(|| self.by_place()))
                .or_else(|| self.by_role().filter(|_| stem.len() > 1 || stem == ["parent"]));
        }
        let unnumbered = match stem {
            [rest @ .., last] if last.starts_with(char::is_numeric) || last.len() == 1 => rest,
            _ => stem,
        };
        let by_ending = |least: Fit| {
            (0..unnumbered.len()).map(|at| unnumbered.split_at(at)).find_map(|(context, named)| {
                let is_foreign = context.iter().any(|word| FOREIGN.has(word));
                self.by_name(context, named, least).filter(|_| !is_foreign)
            })
        };
        (self.by_name(&[], stem, Fit::Exact))
            .or_else(|| self.by_content_type())
            .or_else(|| self.by_name(&[], stem, Fit::Related).filter(|_| stem.len() > 1))
            .or_else(|| by_ending(Fit::Exact))
            .or_else(|| Some(self.link_to(self.names.glued(self.child, unnumbered)?, false)?.0))
            // A number beside it may say which table is meant.
            .or_else(|| {
                self.by_role().filter(|_| self.beside("type").or(self.beside("type_id")).is_none())
            })
            .or_else(|| by_ending(Fit::Longer))
            .or_else(|| self.by_holder())
            .or_else(|| {
                Some(self.link_to(self.names.abbreviated(self.child, stem.last()?)?, false)?.0)
            })
            .filter(|link| link.parent != link.child || link.columns != link.parent_columns)
    }

    /// Django's key to the table of tables: `object_type_id`, or `scope_type_id` beside `scope_id`.
    fn by_content_type(&self) -> Option<Link> {
        let whole = self.parts.stem.concat();
        let front = whole.strip_suffix("type")?;
        let is_pointer = |column: &Column| Parts::of(&column.name).stem.concat() == front;
        let is_generic = front.ends_with("object")
            || !front.is_empty() && self.child.columns.iter().any(is_pointer);
        is_generic.then(|| self.by_whole_name(&["djangocontenttype".to_owned()]))?
    }

    /// `gpx_id`, for `gpx_files`.
    fn by_holder(&self) -> Option<Link> {
        let stem = self.parts.stem.last().map(|_| &self.parts.stem)?;
        let named = |holder: &str| [&stem[..], &[holder.to_owned()]].concat();
        let link = HOLDERS.iter().find_map(|holder| self.by_whole_name(&named(holder)))?;
        self.catalog[link.parent].column(&self.column.name).is_none().then_some(link)
    }

    /// A column that is named just as its table: `flight`, or `flightid`.
    fn by_bare_name(&self) -> Option<Link> {
        let whole = self.parts.stem.concat();
        let glued = ["id", "key"].iter().find_map(|mark| whole.strip_suffix(mark));
        let is_key = matches!(self.column.family, Family::Text | Family::Integer | Family::Uuid);
        // A plural, such as `orders`, is a count.
        let is_key = is_key && !self.parts.is_plural;
        // Text such as `email` is a value more often than a key, unless a table has just that name.
        let link = match self.column.family {
            Family::Text => self.by_whole_name(&self.parts.stem),
            _ => self.by_name(&[], &self.parts.stem, Fit::Exact),
        };
        let link = link
            .or_else(|| self.by_name(&[], &[glued?.to_owned()], Fit::Exact))
            .filter(|link| is_key && link.parent != link.child)?;
        // `posts.comments` counts the rows that point at it.
        let points_back = |column: &Column| {
            run_together(&Parts::of(&column.name).stem)
                == run_together(self.names.words(link.child))
        };
        (glued.is_some() || !self.catalog[link.parent].columns.iter().any(points_back))
            .then_some(link)
    }

    /// In a schema whose keys have no mark, a column such as `begin_area`.
    pub fn by_bare_ending(&self) -> Option<Link> {
        let stem = self.parts.stem.as_slice();
        let is_key = matches!(self.column.family, Family::Integer | Family::Uuid);
        let splits = (1..stem.len()).filter(|_| is_key && !self.parts.is_plural);
        splits
            .map(|at| stem.split_at(at))
            .find_map(|(context, named)| self.by_name(context, named, Fit::Exact))
    }

    /// One of the two columns of a table that is named after the two that it joins: Prisma's `A` and
    /// `B` in `_PostToTag`, or `entity0` and `entity1` in `l_area_event`.
    fn by_place(&self) -> Option<Link> {
        let is_fellow = |column: &&Column| match self.parts.number {
            Some(_) => {
                let parts = Parts::of(&column.name);
                parts.number.is_some() && parts.stem == self.parts.stem
            }
            None => [r#""A""#, r#""B""#].contains(&column.name.as_str()),
        };
        is_fellow(&self.column).then_some(())?;
        let fellows: Vec<_> = self.child.columns.iter().filter(is_fellow).collect();
        let [first, _] = fellows.as_slice() else { return None };
        let own = self.names.words(self.child.id);
        let words: Vec<_> =
            own.iter().filter(|word| *word != "to" && word.len() > 1).cloned().collect();
        let mut links = (1..words.len()).map(|at| words.split_at(at)).filter_map(|(a, b)| {
            let (a, b) = self.by_whole_name(a).zip(self.by_whole_name(b))?;
            Some(if first.name == self.column.name { a } else { b })
        });
        links.next().filter(|_| links.next().is_none())
    }

    /// The link to the table that has just this name.
    pub fn by_whole_name(&self, named: &[String]) -> Option<Link> {
        let accept = |table, fit| self.link_to(table, true).filter(|_| fit == Fit::Exact);
        Some(self.names.best(self.child, (&[], named), accept)?.0)
    }

    pub fn by_name(&self, context: &[String], named: &[String], least: Fit) -> Option<Link> {
        let accept = |table: TableId, fit: Fit| {
            (fit >= least).then_some(())?;
            let (link, place) = self.link_to(table, context.is_empty() && fit >= Fit::Exact)?;
            // `project_users` is not where a `user_id` points, since it has one of its own.
            // That may be its own key, unless another table has the plain name.
            let has_one = || {
                self.catalog[table].columns.iter().any(|column| {
                    let parts = Parts::of(&column.name);
                    parts.stem == named
                        && parts.mark == self.parts.mark
                        && (!link.parent_columns.contains(&column.name)
                            || self.by_whole_name(named).is_some())
                })
            };
            let is_sound = || {
                fit == Fit::Exact
                    || table == self.child.id && !context.is_empty()
                    || !has_one() && (fit == Fit::Sibling || !is_junction(&self.catalog[table]))
            };
            is_sound().then_some((link, place))
        };
        let (link, _) = self.names.best(self.child, (context, named), accept)?;
        (link.parent != link.child || link.columns != link.parent_columns).then_some(link)
    }

    fn by_role(&self) -> Option<Link> {
        let stem = self.parts.stem.as_slice();
        let last = stem.last()?.as_str();
        let has = |word: &str| stem.iter().any(|own| own == word);
        let own = self.names.words(self.child.id);
        let is_person = own.last().is_some_and(|word| PEOPLE.has(word));
        let is_other_row = has("replaced") || has("superseded") || has("blocked") && !is_person;
        let person = || {
            // A manager is an employee before being a user.
            let first = usize::from(["manager", "supervisor", "rep"].contains(&last));
            PEOPLE.iter().skip(first).chain(PEOPLE.iter().take(first)).find_map(|name| {
                let named = [name.to_owned()];
                let least = if name == "user" { Fit::Longer } else { Fit::Exact };
                self.by_name(stem, &named, Fit::Exact).or_else(|| self.by_name(stem, &named, least))
            })
        };
        if self.parts.mark.is_none() && !["by", "to", "parent"].contains(&last) {
            return None;
        }
        if stem == ["from"] || stem == ["to"] {
            let is_message =
                own.last().is_some_and(|word| MESSAGES.iter().any(|it| word.ends_with(it)));
            return person().filter(|_| is_message);
        }
        if has("assigned")
            || self.is_doer(last)
            || ROLES.has(last) && !is_other_row && !(is_person && SAME_TABLE.has(last))
        {
            return person();
        }
        let is_child = |column: &Column| {
            let parts = Parts::of(&column.name);
            parts.stem == ["child"] && parts.mark == self.parts.mark
        };
        if ["parent", "child"].contains(&last) && self.child.columns.iter().any(is_child) {
            // A table of edges, such as `task_dependencies`.
            return self.by_name(stem, own.split_last()?.1, Fit::Exact);
        }
        let is_marked = self.parts.mark.is_some()
            || has("report")
            || stem == ["parent"] && self.column.family != Family::Text;
        (is_marked && (is_other_row || SAME_TABLE.has(last)))
            .then(|| Some(self.link_to(self.child.id, false)?.0))?
    }

    /// Whether the word is the one who does what the table records: the `banner` of `bans`, or the
    /// `redeemer` beside `redeemed_at`.
    fn is_doer(&self, word: &str) -> bool {
        let Some(verb) = ["er", "or", "ee"].iter().find_map(|ending| word.strip_suffix(ending))
        else {
            return false;
        };
        let times = self.child.columns.iter().filter(|column| column.family == Family::Time);
        let times = times.flat_map(|column| split(&column.name));
        let mut deeds = times.chain(self.names.words(self.child.id).last().cloned());
        deeds.any(|deed| stem(&deed) == trimmed(verb.to_owned()))
    }

    /// A column that is named as the primary key of just one other table.
    pub fn by_key(&self, owners: &[TableId]) -> Option<Link> {
        let schema = &self.child.about.schema;
        let mut near =
            owners.iter().map(|id| &self.catalog[*id]).filter(|t| t.about.schema == *schema);
        let parent =
            near.next().filter(|parent| parent.id != self.child.id && near.next().is_none())?;
        let key = parent.keys().next()?;
        let column = parent.column(key.first()?)?;
        self.column.compares_with(column).then(|| self.link(parent, key, column, true))
    }

    /// Whether the column is what tells its own table's rows apart.
    fn is_own_key(&self) -> bool {
        self.parts.stem == self.names.words(self.child.id)
            && (self.child.keys().next().is_none()
                || self.child.is_unique_by(std::slice::from_ref(&self.column.name)))
    }

    /// The link to a table's key of the same type, and that key's place among its columns.
    fn link_to(&self, table: TableId, plain: bool) -> Option<(Link, usize)> {
        let parent = &self.catalog[table];
        let mark = self.parts.mark.as_deref();
        let takes_any = mark.is_none_or(|mark| KEY_MARKS.contains(&mark));
        let is_namesake = |key: &Column| {
            let Parts { stem, mark: its_mark, .. } = Parts::of(&key.name);
            let is_its_own = || {
                let mut names = [&self.parts.stem[..], self.names.words(table)].into_iter();
                names.any(|name| name.last() == stem.last())
            };
            let is_glued = || {
                stem.concat().strip_suffix("id").is_some_and(|front| {
                    run_together(&[front.to_owned()]) == run_together(self.names.words(table))
                })
            };
            match its_mark {
                Some(its_mark) => {
                    its_mark == mark.unwrap_or("id") && (stem.is_empty() || is_its_own())
                }
                None => takes_any && is_glued(),
            }
        };
        // A key may start with columns that the child has too, such as the tenant's.
        let declared = |key: &Vec<String>| {
            let shared = |name: &&String| {
                **name != self.column.name && *name != "id" && self.child.column(name).is_some()
            };
            let mut own = key.iter().filter(|name| key.len() == 1 || !shared(name));
            parent.column(own.next().filter(|_| own.next().is_none())?)
        };
        let keys = || parent.keys().filter_map(|key| Some((key.as_slice(), declared(key)?)));
        let fits = |(_, key): &(&[String], &Column)| self.column.compares_with(key);
        let (key, column) = keys()
            .filter(fits)
            .find(|(_, key)| is_namesake(key))
            .or_else(|| {
                keys().take(1).filter(fits).find(|(key, _)| takes_any && *key == parent.primary_key)
            })
            .or_else(|| {
                // A warehouse declares no keys at all.
                let named = parent
                    .columns
                    .iter()
                    .filter(|key| parent.primary_key.is_empty() && is_namesake(key));
                let named = named.map(|key| (std::slice::from_ref(&key.name), key)).filter(fits);
                named.min_by_key(|(_, key)| key.name != self.column.name)
            })?;
        // `purchase_order_number` is a buyer's own, and not the `number` of a row of `orders`.
        let is_secondary = !parent.primary_key.is_empty() && key != parent.primary_key;
        (plain || !is_secondary || !matches!(mark, Some("number" | "no" | "num"))).then_some(())?;
        let place = parent.columns.iter().position(|other| other.name == column.name)?;
        Some((
            self.link(parent, key, column, plain),
            if parent.primary_key.is_empty() { place } else { 0 },
        ))
    }

    /// The column's own pair comes last.
    fn link(&self, parent: &TableInfo, key: &[String], column: &Column, plain: bool) -> Link {
        let with = |last: &Column| {
            key.iter().filter(|name| **name != column.name).chain([&last.name]).cloned().collect()
        };
        Link {
            child: self.child.id,
            parent: parent.id,
            columns: with(self.column),
            parent_columns: with(column),
            origin: Origin::Inferred { plain },
        }
    }
}

/// Whether a table holds nothing but two keys, as one that joins many to many does.
fn is_junction(table: &TableInfo) -> bool {
    let own = table.columns.iter().filter(|it| it.name != "id" && it.family != Family::Time);
    own.clone().count() == 2 && own.into_iter().all(|column| column.name.ends_with("_id"))
}
