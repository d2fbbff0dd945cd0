//! Adding, validating and dropping a constraint.

use std::collections::BTreeMap;

use pg_query::protobuf::Token;

use super::alteration::{Alteration, Safer};
use super::drop;
use crate::changes::catalog::{Address, Class, Constraint, Index, Kind, Oid, Relation};
use crate::changes::facts::{self, Test};
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::{Planner, Target};
use crate::changes::syntax::{self, Name, names, word};
use crate::changes::text::{Text, quoted, quoted_list};
use crate::tree::Node;

/// A constraint as a statement gives it.
#[derive(Clone, Copy)]
pub(super) struct Declared<'d> {
    pub constraint: &'d Node<'d>,
    /// The column in whose definition it stands.
    pub column: Option<&'d str>,
    /// Its words, from `CONSTRAINT` or its kind on, where they can be told apart.
    pub text: Option<Text<'d>>,
    /// Whether that column is new and holds only nulls.
    pub is_empty: bool,
}

impl Declared<'_> {
    fn columns(&self, key: &str) -> Vec<String> {
        self.column
            .map_or_else(|| names(self.constraint.get(key)), |column| vec![column.to_owned()])
    }

    fn name(&self, table: &Relation, columns: &[String], label: &str) -> String {
        let given = self.constraint.get("conname").text();
        given.map_or_else(|| table.choose_name(columns, label), str::to_owned)
    }

    /// Its words without `CONSTRAINT name`.
    fn definition(&self) -> Option<Text<'_>> {
        Some(self.text?.split_at(if self.constraint.has("conname") { 2 } else { 0 }).1)
    }
}

pub(super) fn add(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let constraint = alteration.command.get("def").get("Constraint");
    let text = Some(alteration.text.split_at(1).1);
    if planner.catalog.version >= 18 {
        planner.lock_all(&planner.members(alteration.target), alteration.target.lock);
    }
    declare(planner, alteration, Declared { constraint, column: None, text, is_empty: false })
}

pub(super) fn declare(
    planner: &mut Planner<'_>,
    alteration: Alteration<'_>,
    declared: Declared<'_>,
) -> Option<Safer> {
    match word(declared.constraint, "contype").trim_start_matches("CONSTR_") {
        "CHECK" => check(planner, alteration, declared),
        "FOREIGN" => foreign_key(planner, alteration, declared),
        "PRIMARY" => indexed(planner, alteration, declared, 'p'),
        "UNIQUE" => indexed(planner, alteration, declared, 'u'),
        "EXCLUSION" => indexed(planner, alteration, declared, 'x'),
        "NOTNULL" if declared.column.is_none() => not_null(planner, alteration, declared),
        _ => Some(Safer::AsItIs),
    }
}

/// Makes a column `NOT NULL`. Gives the work that this takes.
pub(super) fn require_values(planner: &mut Planner<'_>, target: Target, column: &str) -> Work {
    let is_done = planner
        .relation(target.oid)
        .and_then(|own| own.column(column))
        .is_some_and(|own| own.is_not_null);
    let stops =
        is_done && (planner.catalog.version >= 18 || planner.catalog.is_partitioned(target.oid));
    let members = if stops { vec![target.oid] } else { planner.members(target) };
    let work = planner
        .reach(&members, target.lock, |own| Work::scan_if(!own.proves(column, &Test::NotNull)));
    planner.change(&members, |own| {
        own.column_mut(column).into_iter().for_each(|column| column.is_not_null = true);
    });
    work
}

fn not_null(
    planner: &mut Planner<'_>,
    alteration: Alteration<'_>,
    declared: Declared<'_>,
) -> Option<Safer> {
    planner.needs_version(18, "NOT NULL as a constraint of the table");
    let (target, columns) = (alteration.target, declared.columns("keys"));
    let name = declared.name(planner.relation(target.oid)?, &columns, "not_null");
    let (members, is_valid) =
        (planner.members(target), !declared.constraint.has("skip_validation"));
    planner.lock_all(&members, target.lock);
    let work =
        if is_valid { require_values(planner, target, columns.first()?) } else { Work::None };
    let made = Constraint {
        name: name.clone(),
        kind: 'n',
        columns,
        is_valid,
        is_inheritable: true,
        ..Constraint::default()
    };
    planner.change(&members, |own| own.constraints.push(made.clone()));
    Some(if work == Work::None {
        Safer::AsItIs
    } else {
        Safer::By(alteration.validated(&name, declared.definition()?))
    })
}

fn check(
    planner: &mut Planner<'_>,
    alteration: Alteration<'_>,
    declared: Declared<'_>,
) -> Option<Safer> {
    let (target, node) = (alteration.target, declared.constraint);
    let columns = syntax::columns_in(node.get("raw_expr"));
    let named_by = if columns.len() == 1 { columns.as_slice() } else { &[] };
    let made = Constraint {
        name: declared.name(planner.relation(target.oid)?, named_by, "check"),
        kind: 'c',
        is_valid: !node.has("skip_validation"),
        is_inheritable: !node.has("is_no_inherit"),
        facts: facts::of_expression(node.get("raw_expr")),
        columns,
        ..Constraint::default()
    };
    let members =
        planner.members(Target { recurses: target.recurses && made.is_inheritable, ..target });
    let work = planner.reach(&members, target.lock, |_| Work::scan_if(made.is_valid));
    planner.change(&members, |own| own.constraints.push(made.clone()));
    Some(if work == Work::None {
        Safer::AsItIs
    } else {
        Safer::By(alteration.validated(&made.name, declared.definition()?))
    })
}

fn foreign_key(
    planner: &mut Planner<'_>,
    alteration: Alteration<'_>,
    declared: Declared<'_>,
) -> Option<Safer> {
    let (target, node) = (alteration.target, declared.constraint);
    let (columns, is_valid) = (declared.columns("fk_attrs"), !node.has("skip_validation"));
    let members = planner.catalog.with_partitions(target.oid);
    let work =
        planner.reach(&members, target.lock, |_| Work::scan_if(is_valid && !declared.is_empty));
    let referenced = planner.require(&Name::of_relation(node.get("pktable")), false)?;
    planner.lock_all(&planner.catalog.with_partitions(referenced), Lock::ShareRowExclusive);
    let primary = planner.relation(referenced)?.constraints.iter().find(|own| own.kind == 'p');
    let given = Some(names(node.get("pk_attrs"))).filter(|given| !given.is_empty());
    let made = Constraint {
        name: declared.name(planner.relation(target.oid)?, &columns, "fkey"),
        kind: 'f',
        is_valid,
        references: Some(referenced),
        referenced_columns: given.or(primary.map(|key| key.columns.clone())).unwrap_or_default(),
        columns,
        ..Constraint::default()
    };
    planner.change(&members, |own| own.constraints.push(made.clone()));
    let is_partitioned = planner.catalog.is_partitioned(target.oid);
    if is_partitioned && !is_valid {
        planner.needs_version(18, "a NOT VALID foreign key on a partitioned table");
    }
    if work == Work::None || is_partitioned && planner.catalog.version < 18 {
        return Some(Safer::unless(work != Work::None));
    }
    let key = declared.column.map(|column| format!("FOREIGN KEY ({}) ", quoted(column)));
    let definition = format!("{}{}", key.unwrap_or_default(), declared.definition()?);
    Some(Safer::By(alteration.validated(&made.name, definition)))
}

/// A primary key, or a unique or exclusion constraint.
fn indexed(
    planner: &mut Planner<'_>,
    alteration: Alteration<'_>,
    declared: Declared<'_>,
    kind: char,
) -> Option<Safer> {
    let (target, node) = (alteration.target, declared.constraint);
    let table = planner.relation(target.oid)?.clone();
    let built = node.get("indexname").text();
    let existing = table.indexes.iter().find(|index| Some(index.name.as_str()) == built);
    let excluded = syntax::all(node.get("exclusions"), "IndexElem").into_iter();
    let mut keys = existing.map_or_else(|| declared.columns("keys"), |index| index.keys.clone());
    keys.extend(excluded.map(|element| element.get("name").text().unwrap_or("expr").to_owned()));
    let included = names(node.get("including"));
    let columns = [keys.as_slice(), &included].concat();
    let name = match (kind, built.filter(|_| !node.has("conname"))) {
        (_, Some(index)) => index.to_owned(),
        ('p', _) => declared.name(&table, &[], "pkey"),
        _ => declared.name(&table, &columns, if kind == 'u' { "key" } else { "excl" }),
    };

    let mut statements = Vec::new();
    for key in keys.iter().filter(|_| kind == 'p') {
        if require_values(planner, target, key) != Work::None {
            statements.extend(alteration.not_null(&table, key));
        }
    }
    let index = Index {
        oid: planner.catalog.new_oid(),
        name: name.clone(),
        method: node.get("access_method").text().unwrap_or("btree").to_owned(),
        is_unique: kind != 'x',
        is_plain: !node.has("where_clause"),
        keys: keys.clone(),
        columns,
        ..Index::default()
    };
    let members = if target.recurses {
        planner.catalog.with_partitions(target.oid)
    } else {
        vec![target.oid]
    };
    let made = Constraint {
        name: name.clone(),
        kind,
        columns: keys.clone(),
        is_valid: true,
        ..Constraint::default()
    };
    planner.change(&members, |own| own.constraints.push(made.clone()));
    if let Some(built) = built {
        if existing.is_none() {
            planner.cannot_judge(format_args!(
                "{} has no index {}",
                planner.name_of(target.oid),
                quoted(built)
            ));
        }
        planner.change(&members, |own| {
            own.indexes
                .iter_mut()
                .filter(|own| own.name == built)
                .for_each(|own| own.name.clone_from(&name));
        });
        let is_long = !statements.is_empty();
        statements.push(alteration.alter(alteration.text));
        return Some(if is_long { Safer::By(statements) } else { Safer::AsItIs });
    }
    planner.reach(&members, Lock::Share, |_| Work::Scan);
    let attached = Index { is_attached: true, ..index.clone() };
    planner.change(&[target.oid], |own| own.indexes.push(index.clone()));
    planner.change(members.get(1..)?, |own| own.indexes.push(attached.clone()));
    let is_special = ["options", "indexspace", "without_overlaps"].iter().any(|key| node.has(key));
    if kind == 'x' || is_special || table.kind != Kind::Table {
        return Some(Safer::Impossible);
    }

    let name = quoted(&name);
    let mut create = format!(
        "CREATE UNIQUE INDEX CONCURRENTLY {name} ON {} ({})",
        planner.name_of(target.oid),
        quoted_list(&keys)
    );
    if !included.is_empty() {
        create += &format!(" INCLUDE ({})", quoted_list(&included));
    }
    if node.has("nulls_not_distinct") {
        create += " NULLS NOT DISTINCT";
    }
    statements.push(create + ";");
    let definition = declared.definition()?;
    let is_timing = |kind| matches!(kind, Token::Deferrable | Token::Initially);
    let is_deferrable =
        definition.tokens().iter().position(|token| is_timing(token.kind)).filter(|at| {
            definition
                .tokens()
                .get(at.saturating_sub(1))
                .is_none_or(|token| token.kind != Token::Not)
        });
    let timing =
        is_deferrable.map(|at| format!(" {}", definition.split_at(at).1)).unwrap_or_default();
    let kind = if kind == 'p' { "PRIMARY KEY" } else { "UNIQUE" };
    statements.push(
        alteration.alter(format_args!("ADD CONSTRAINT {name} {kind} USING INDEX {name}{timing}")),
    );
    Some(Safer::By(statements))
}

/// The constraint of this name, and the tables that have it. That there is none goes into the plan.
fn existing(
    planner: &mut Planner<'_>,
    alteration: Alteration<'_>,
    name: &str,
) -> Option<(Constraint, Vec<Oid>)> {
    let target = alteration.target;
    let Some(found) = planner.relation(target.oid)?.constraint(name).cloned() else {
        if !alteration.command.has("missing_ok") {
            planner.cannot_judge(format_args!(
                "{} has no constraint {}",
                planner.name_of(target.oid),
                quoted(name)
            ));
            planner.touch(target.oid, target.lock, Work::Unknown);
        }
        return None;
    };
    let members = match found.kind {
        'c' | 'n' if found.is_inheritable => planner.members(target),
        _ => planner.catalog.with_partitions(target.oid),
    };
    Some((found, members))
}

pub(super) fn validate(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let (found, members) = existing(planner, alteration, word(alteration.command, "name"))?;
    if found.is_valid {
        return Some(Safer::AsItIs);
    }
    let lock = alteration.target.lock;
    planner.reach(&members, lock, |own| {
        Work::scan_if(own.constraint(&found.name).is_none_or(|own| !own.is_valid))
    });
    if let Some(referenced) = found.references {
        planner.lock(referenced, Lock::RowShare);
        planner.lock_all(&planner.catalog.with_partitions(referenced), Lock::AccessShare);
    }
    planner.change(&members, |own| {
        own.constraints
            .iter_mut()
            .filter(|own| own.name == found.name)
            .for_each(|own| own.is_valid = true);
        let required = own
            .columns
            .iter_mut()
            .filter(|own| found.kind == 'n' && found.columns.contains(&own.name));
        required.for_each(|column| column.is_not_null = true);
    });
    // On its own it takes a lock that blocks nobody.
    Some(if lock.blocks_writes() {
        Safer::By(vec![alteration.alter(alteration.text)])
    } else {
        Safer::AsItIs
    })
}

pub(super) fn alter(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let change = alteration.command.get("def").get("ATAlterConstraint");
    let (found, members) = existing(planner, alteration, word(change, "conname"))?;
    planner.lock_all(&members, alteration.target.lock);
    if !change.has("alterEnforceability") {
        return Some(Safer::AsItIs);
    }
    planner.needs_version(18, "ENFORCED");
    let scans = change.has("is_enforced") && !found.is_valid;
    planner.reach(&members, alteration.target.lock, |_| Work::scan_if(scans));
    let lock =
        if change.has("is_enforced") { Lock::ShareRowExclusive } else { Lock::AccessExclusive };
    planner.lock_all(&planner.catalog.with_partitions(found.references?), lock);
    planner.change(&members, |own| {
        let changed = own.constraints.iter_mut().filter(|own| own.name == found.name);
        changed.for_each(|own| own.is_valid = change.has("is_enforced"));
    });
    Some(Safer::unless(scans))
}

pub(super) fn drop(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let name = word(alteration.command, "name");
    let Some((found, members)) = existing(planner, alteration, name) else {
        return Some(Safer::AsItIs);
    };
    planner.lock_all(&members, alteration.target.lock);
    if matches!(found.kind, 'c' | 'n') && found.is_inheritable {
        planner.pass_down(alteration.target, |_| false);
    }
    let seeds =
        Vec::from_iter((found.oid != 0).then(|| Address::whole(Class::Constraint, found.oid)));
    drop::dependents(planner, &seeds, syntax::cascades(alteration.command), &mut BTreeMap::new());
    for oid in &members {
        drop::constraints(planner, *oid, |own| own.name == name);
    }
    planner.change(&members, |own| {
        own.indexes.retain(|index| index.name != name);
        let required = own
            .columns
            .iter_mut()
            .filter(|own| found.kind == 'n' && found.columns.contains(&own.name));
        required.for_each(|column| column.is_not_null = false);
    });
    Some(Safer::AsItIs)
}
