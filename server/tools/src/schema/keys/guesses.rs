//! Infers from names and types the keys that a schema leaves undeclared.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::names::{Fit, Names, nouns, run_together};
use super::tenant::Tenancy;
use crate::schema::survey::{Column, Family, Link, Mapped, Origin, Survey, TableId};
use crate::schema::words::split;

/// Last words that make a column a key, whatever the parent calls its own.
const KEY_MARKS: [&str; 6] = ["id", "key", "fk", "sk", "pk", "ref"];
/// Last words that make it one only if the parent has a key that ends likewise.
const CODE_MARKS: [&str; 9] = ["uuid", "guid", "uid", "code", "cd", "no", "num", "number", "slug"];
/// A column with one of these words in front holds the key of another system.
const FOREIGN: [&str; 14] = [
    "external",
    "ext",
    "remote",
    "native",
    "foreign",
    "legacy",
    "upstream",
    "provider",
    "stripe",
    "github",
    "google",
    "slack",
    "facebook",
    "salesforce",
];
/// Last words that point at another row of the same table.
const SAME_TABLE: [&str; 16] = [
    "parent",
    "previous",
    "prev",
    "next",
    "root",
    "original",
    "ancestor",
    "successor",
    "predecessor",
    "reply",
    "of",
    "to",
    "into",
    "from",
    "manager",
    "supervisor",
];
/// Last words that point at a person.
const ROLES: [&str; 34] = [
    "by",
    "author",
    "owner",
    "creator",
    "updater",
    "updator",
    "modifier",
    "editor",
    "assignee",
    "reviewer",
    "approver",
    "sender",
    "recipient",
    "receiver",
    "actor",
    "moderator",
    "admin",
    "inviter",
    "invitee",
    "requester",
    "reporter",
    "resolver",
    "subscriber",
    "follower",
    "followee",
    "friend",
    "voter",
    "granter",
    "revoker",
    "uploader",
    "committer",
    "manager",
    "supervisor",
    "rep",
];
/// What the table of people is called, the likeliest first.
const PEOPLE: [&str; 6] = ["user", "employee", "person", "staff", "member", "profile"];

/// What names and types suggest, before any row is read.
pub(crate) struct Guesses {
    pub links: Vec<Arc<Link>>,
    pub(super) pairs: Vec<Pair>,
    pub(super) tenancy: Tenancy,
    names: Names,
}

/// Columns such as `thing_type` and `thing_id`, of which the first names the table of the second.
pub(super) struct Pair {
    pub table: TableId,
    pub type_column: String,
    pub id_column: String,
}

/// A column's name, taken apart.
struct Parts {
    /// What it points at.
    stem: Vec<String>,
    mark: Option<String>,
}

/// The search for one column's parent.
struct Search<'s> {
    survey: &'s Survey,
    names: &'s Names,
    child: &'s Mapped,
    column: &'s Column,
    parts: &'s Parts,
}

impl Guesses {
    pub fn new(survey: &Survey) -> Self {
        let names = Names::new(survey);
        let owners = key_owners(survey);
        let declared = survey.declared.iter();
        let taken: HashSet<_> =
            declared.flat_map(|link| link.columns.iter().map(|name| (link.child, name))).collect();
        let mut parsed = HashMap::new();
        let (mut links, mut pairs) = (Vec::new(), Vec::new());
        for child in survey.listed().filter(|table| !table.about.of_extension) {
            for column in child.columns.iter().filter(|c| !taken.contains(&(child.id, &c.name))) {
                if !column.compares_with(column) {
                    continue;
                }
                let (parts, key_name) = &*parsed
                    .entry(&column.name)
                    .or_insert_with(|| (Parts::of(&column.name), key_name(&column.name)));
                let search = Search { survey, names: &names, child, column, parts };
                let pair = search.pair();
                let link = match pair {
                    // Its rows say where it points. Until they do, only its own table will do.
                    Some(_) => search.by_name(&[], &parts.stem, Fit::Exact),
                    None => search.by_words().or_else(|| search.by_key(owners.get(key_name)?)),
                };
                links.extend(link.map(Arc::new));
                pairs.extend(pair);
            }
        }
        let tenancy = Tenancy::new(survey, survey.declared.iter().chain(&links));
        Self { links, pairs, tenancy, names }
    }

    /// The key of the rows in which a pair's first column holds `value`, such as `Billing::Invoice`.
    pub(super) fn polymorphic(&self, survey: &Survey, pair: &Pair, value: &str) -> Option<Link> {
        let child = &survey[pair.table];
        let (column, parts) = (child.column(&pair.id_column)?, &Parts::of(&pair.id_column));
        let search = Search { survey, names: &self.names, child, column, parts };
        let class = value.rsplit([':', '\\', '.']).next().unwrap_or(value);
        let named = |name: &str| {
            let accept = |table, fit| search.link_to(table, true).filter(|_| fit == Fit::Exact);
            self.names.best(child, (&[], &nouns(name)), accept)
        };
        let (link, _) = named(value).or_else(|| named(class))?;
        let origin =
            Origin::Polymorphic { column: pair.type_column.clone(), value: value.to_owned() };
        Some(Link { origin, ..link })
    }
}

impl Parts {
    fn of(name: &str) -> Self {
        let mut stem = nouns(name);
        let is_plural = split(name).last() != stem.last();
        let is_mark = |word: &mut String| {
            !is_plural
                && (KEY_MARKS.contains(&word.as_str()) || CODE_MARKS.contains(&word.as_str()))
        };
        // `user1_id` and `user_id_2` point where `user_id` does, unless a table is so numbered.
        stem.pop_if(|word| word.starts_with(|first: char| first.is_numeric()));
        let mut mark = stem.pop_if(is_mark);
        if mark.is_none() && stem.len() > 1 && ["id", "fk"].contains(&stem[0].as_str()) {
            mark = Some(stem.remove(0));
        }
        Self { stem, mark }
    }
}

impl Search<'_> {
    fn pair(&self) -> Option<Pair> {
        self.parts.mark.as_ref().filter(|mark| *mark == "id" && !self.parts.stem.is_empty())?;
        let front = self.column.name.trim_end_matches('"');
        let front = front.get(..front.len().checked_sub("id".len())?)?;
        let is_type = |column: &&Column| {
            let rest = column.name.strip_prefix(front).map(|rest| rest.trim_end_matches('"'));
            matches!(column.family, Family::Text | Family::Enum)
                && rest.is_some_and(|rest| rest.eq_ignore_ascii_case("type"))
        };
        let type_column = self.child.columns.iter().find(is_type)?.name.clone();
        Some(Pair { table: self.child.id, type_column, id_column: self.column.name.clone() })
    }

    fn by_words(&self) -> Option<Link> {
        let stem = self.parts.stem.as_slice();
        if self.parts.mark.is_none() {
            return self.by_bare_name().or_else(|| self.by_role().filter(|_| stem.len() > 1));
        }
        let unnumbered = match stem {
            [rest @ .., last] if last.starts_with(|first: char| first.is_numeric()) => rest,
            _ => stem,
        };
        let by_ending = |least: Fit| {
            (0..unnumbered.len()).map(|at| unnumbered.split_at(at)).find_map(|(context, named)| {
                let is_foreign = context.iter().any(|word| FOREIGN.contains(&word.as_str()));
                self.by_name(context, named, least).filter(|_| !is_foreign)
            })
        };
        (self.by_name(&[], stem, Fit::Exact))
            .or_else(|| self.by_name(&[], stem, Fit::Related).filter(|_| stem.len() > 1))
            .or_else(|| by_ending(Fit::Exact))
            .or_else(|| self.by_role())
            .or_else(|| by_ending(Fit::Longer))
            .or_else(|| {
                Some(self.link_to(self.names.abbreviated(self.child, stem.last()?)?, false)?.0)
            })
            .filter(|link| link.parent != link.child || !self.is_own_key())
    }

    /// A column that is named just as its table: `flight`, or `flightid`.
    fn by_bare_name(&self) -> Option<Link> {
        let whole = self.parts.stem.concat();
        let glued = ["id", "key"].iter().find_map(|mark| whole.strip_suffix(mark));
        let is_key = matches!(self.column.family, Family::Text | Family::Integer | Family::Uuid);
        // A plural, such as `orders`, is a count.
        let is_key = is_key && split(&self.column.name).last() == self.parts.stem.last();
        let link = (self.by_name(&[], &self.parts.stem, Fit::Exact))
            .or_else(|| self.by_name(&[], &[glued?.to_owned()], Fit::Exact))
            .filter(|link| is_key && link.parent != link.child)?;
        // `posts.comments` counts the rows that point at it.
        let points_back = |column: &Column| {
            run_together(&Parts::of(&column.name).stem)
                == run_together(self.names.words(link.child))
        };
        (glued.is_some() || !self.survey[link.parent].columns.iter().any(points_back))
            .then_some(link)
    }

    fn by_name(&self, context: &[String], named: &[String], least: Fit) -> Option<Link> {
        let accept = |table: TableId, fit: Fit| {
            let (link, place) = self.link_to(table, context.is_empty() && fit >= Fit::Exact)?;
            // `project_users` is not where a `user_id` points, since it has one of its own.
            let has_one = self.survey[table].columns.iter().any(|column| {
                !link.parent_columns.contains(&column.name) && {
                    let parts = Parts::of(&column.name);
                    parts.mark.is_some() && parts.stem == named
                }
            });
            let is_sound =
                fit == Fit::Exact || !has_one || table == self.child.id && !context.is_empty();
            (fit >= least && is_sound).then_some((link, place))
        };
        let (link, _) = self.names.best(self.child, (context, named), accept)?;
        (link.parent != link.child || link.columns != link.parent_columns).then_some(link)
    }

    fn by_role(&self) -> Option<Link> {
        let stem = self.parts.stem.as_slice();
        let last = stem.last()?.as_str();
        let has = |word: &str| stem.iter().any(|own| own == word);
        let own = self.names.words(self.child.id);
        let is_person = own.last().is_some_and(|word| PEOPLE.contains(&word.as_str()));
        let is_other_row = has("replaced") || has("superseded") || has("blocked") && !is_person;
        let person = || {
            let first =
                if last == "by" || last == "to" || !SAME_TABLE.contains(&last) && last != "rep" {
                    0
                } else {
                    1
                };
            let people = PEOPLE.iter().cycle().skip(first).take(PEOPLE.len());
            people.into_iter().find_map(|name| {
                let named = [(*name).to_owned()];
                let least = if *name == "user" { Fit::Longer } else { Fit::Exact };
                self.by_name(stem, &named, Fit::Exact).or_else(|| self.by_name(stem, &named, least))
            })
        };
        if self.parts.mark.is_none() && !["by", "to"].contains(&last) {
            return None;
        }
        if has("assigned")
            || ROLES.contains(&last) && !is_other_row && !(is_person && SAME_TABLE.contains(&last))
        {
            return person();
        }
        let is_child = |column: &Column| {
            Parts::of(&column.name).stem.first().is_some_and(|word| word == "child")
        };
        if ["parent", "child"].contains(&last) && self.child.columns.iter().any(is_child) {
            // A table of edges, such as `task_dependencies`.
            return self.by_name(stem, own.split_last()?.1, Fit::Exact);
        }
        let is_marked = self.parts.mark.is_some() || has("report");
        (is_marked && (is_other_row || SAME_TABLE.contains(&last)))
            .then(|| Some(self.link_to(self.child.id, false)?.0))?
    }

    /// A column that is named as the primary key of just one other table.
    fn by_key(&self, owners: &[TableId]) -> Option<Link> {
        let schema = &self.child.about.schema;
        let mut near =
            owners.iter().map(|id| &self.survey[*id]).filter(|t| t.about.schema == *schema);
        let parent =
            near.next().filter(|parent| parent.id != self.child.id && near.next().is_none())?;
        let key = parent.column(parent.primary_key.first()?)?;
        self.column.compares_with(key).then(|| self.link(parent, &parent.primary_key, key, true))
    }

    /// Whether the column is what tells its own table's rows apart.
    fn is_own_key(&self) -> bool {
        self.child.is_unique_by(std::slice::from_ref(&self.column.name))
            && self.parts.stem == self.names.words(self.child.id)
    }

    /// The link to a table's key of the same type, and that key's place among its columns.
    fn link_to(&self, table: TableId, plain: bool) -> Option<(Link, usize)> {
        let parent = &self.survey[table];
        let mark = self.parts.mark.as_deref();
        let takes_any = mark.is_none_or(|mark| KEY_MARKS.contains(&mark));
        let is_namesake = |key: &Column| {
            let Parts { stem, mark: its_mark } = Parts::of(&key.name);
            let is_its_own = || {
                let mut names = [&self.parts.stem[..], self.names.words(table)].into_iter();
                names.any(|name| name.last() == stem.last())
            };
            its_mark.as_deref() == Some(mark.unwrap_or("id")) && (stem.is_empty() || is_its_own())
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
        let place = parent.columns.iter().position(|other| other.name == column.name)?;
        Some((
            self.link(parent, key, column, plain),
            if parent.primary_key.is_empty() { place } else { 0 },
        ))
    }

    /// The column's own pair comes last.
    fn link(&self, parent: &Mapped, key: &[String], column: &Column, plain: bool) -> Link {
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

/// The tables by the name of their primary key, where that is more than a mark.
fn key_owners(survey: &Survey) -> HashMap<String, Vec<TableId>> {
    const COMMON: [&str; 8] = ["name", "version", "date", "day", "token", "email", "type", "value"];
    let mut owners = HashMap::<_, Vec<_>>::new();
    for table in survey.listed() {
        if let [key] = table.primary_key.as_slice() {
            let name = key_name(key);
            if !KEY_MARKS.iter().chain(&CODE_MARKS).chain(&COMMON).any(|word| *word == name) {
                owners.entry(name).or_default().push(table.id);
            }
        }
    }
    owners
}

/// A column's name without the letters that stand for its table, as in `o_custkey`.
fn key_name(name: &str) -> String {
    match split(name).as_slice() {
        [first, rest @ ..] if first.len() <= 2 && rest.concat().len() > 4 => rest.concat(),
        words => words.concat(),
    }
}
