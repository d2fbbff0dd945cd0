//! Adding, dropping and changing a column.

use std::collections::BTreeMap;

use super::alteration::{Alteration, Safer};
use super::constraints::{self, Declared};
use super::{drop, types};
use crate::changes::catalog::{Address, Class, Column, Fix, Kind, Oid, Relation, Typed};
use crate::changes::plan::Work;
use crate::changes::planner::{Lost, Planner};
use crate::changes::syntax::{self, Name, of_kind, word};
use crate::changes::text::{Text, quoted};
use crate::tree::Node;

/// The types that stand for an integer with a sequence.
const SERIALS: [(&str, &str); 6] = [
    ("smallserial", "int2"),
    ("serial2", "int2"),
    ("serial", "int4"),
    ("serial4", "int4"),
    ("bigserial", "int8"),
    ("serial8", "int8"),
];

/// A `ColumnDef`.
#[derive(Clone, Copy)]
pub(super) struct Definition<'d>(pub &'d Node<'d>);

impl<'d> Definition<'d> {
    pub fn constraints(self) -> impl Iterator<Item = &'d Node<'d>> + Clone {
        of_kind(self.0.get("constraints"), "Constraint")
    }

    fn constraint(self, kind: &str) -> Option<&'d Node<'d>> {
        self.constraints().find(|own| word(own, "contype").strip_prefix("CONSTR_") == Some(kind))
    }

    fn serial(self) -> Option<&'static str> {
        let names = self.0.get("typeName").get("names").strings();
        SERIALS.iter().find(|(serial, _)| names == [*serial]).map(|(_, integer)| *integer)
    }

    fn collation(self) -> Option<String> {
        let name = self.0.get("collClause").get("collname").strings().pop();
        name.filter(|name| *name != "default").map(str::to_owned)
    }

    /// The column that it makes. One of an unknown type has the OID 0.
    pub fn column(self, planner: &mut Planner<'_>) -> Column {
        let typed = match self.serial() {
            Some(integer) => {
                planner.wants.words.insert(integer.to_owned());
                let oid = planner.catalog.find_type(&Name::of_parts(&["pg_catalog", integer]));
                oid.map(|oid| Typed { oid, ..Typed::default() })
            }
            None => planner.catalog.typed(self.0.get("typeName")),
        };
        let mut is_not_null = ["NOTNULL", "IDENTITY"].into_iter().map(|kind| self.constraint(kind));
        Column {
            name: word(self.0, "colname").to_owned(),
            stored: None,
            typed: typed.unwrap_or_default(),
            collation: self.collation(),
            is_not_null: self.serial().is_some() || is_not_null.any(|found| found.is_some()),
            is_composite: false,
            is_local: false,
            is_virtual: self
                .constraint("GENERATED")
                .is_some_and(|own| word(own, "generated_kind") == "v"),
        }
    }

    /// Adds the sequence of a serial or identity column, which later statements may name.
    pub fn create_sequence(self, planner: &mut Planner<'_>, table: Oid) -> Option<()> {
        let has_one = self.serial().is_some() || self.constraint("IDENTITY").is_some();
        let table = planner.relation(table).filter(|_| has_one)?;
        let name = table.choose_name(&[word(self.0, "colname").to_owned()], "seq");
        let sequence = Relation {
            schema: table.schema.clone(),
            name,
            kind: Kind::Other,
            ..Relation::default()
        };
        let oid = planner.catalog.new_oid();
        planner.catalog.relations.insert(oid, sequence);
        Some(())
    }

    /// The text before the constraints, and each constraint with its own text.
    fn pieces(self, text: Text<'d>) -> Option<(Text<'d>, Vec<(&'d Node<'d>, Text<'d>)>)> {
        let start = |node: &Node<'_>| node.get("location").size();
        // `DEFERRABLE` and the like are nodes of their own, and stay with what they follow.
        let own = self.constraints().filter(|own| !word(own, "contype").starts_with("CONSTR_ATTR"));
        let (mut rest, mut pieces) = (text, Vec::new());
        for constraint in own.collect::<Vec<_>>().into_iter().rev() {
            if start(self.0.get("collClause")) > start(constraint) {
                return None;
            }
            let (before, piece) = rest.split_at_byte(start(constraint));
            pieces.insert(0, (constraint, piece));
            rest = before;
        }
        Some((rest, pieces))
    }
}

pub(super) fn add(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let (target, definition) =
        (alteration.target, Definition(alteration.command.get("def").get("ColumnDef")));
    let column = definition.column(planner);
    let name = quoted(&column.name);
    if planner.relation(target.oid)?.column(&column.name).is_some() {
        let outcome =
            if alteration.command.has("missing_ok") { "Nothing is added" } else { "It will fail" };
        planner.note(format!("{outcome}: the column {name} exists."));
        return Some(Safer::AsItIs);
    }
    if column.is_virtual {
        planner.needs_version(18, "a generated column that is not STORED");
    }
    let default = definition.constraint("DEFAULT").map(|default| default.get("raw_expr"));
    let domain_default = planner.catalog.domains(&column.typed).find(|(_, own)| own.has_default);
    let domain_default = domain_default
        .map(|(_, domain)| domain.has_volatile_default && planner.catalog.has(Fix::DomainDefaults));
    let is_volatile = match default {
        Some(default) => planner.catalog.is_volatile(default),
        None => Ok(domain_default == Some(true)),
    };
    let is_computed = definition.serial().is_some()
        || definition.constraint("IDENTITY").is_some()
        || definition.constraint("GENERATED").is_some() && !column.is_virtual;
    let is_null = !is_computed
        && !column.is_virtual
        && default.map_or(domain_default.is_none(), |own| {
            syntax::uncast(own).get("A_Const").has("isnull")
        });
    let must_rewrite = is_computed || planner.catalog.is_checked(&column.typed);
    let work = match &is_volatile {
        _ if must_rewrite => Work::Rewrite,
        Ok(true) => Work::Rewrite,
        Err(function) => {
            planner.cannot_judge(format_args!(
                "the table is rewritten if {function}() is volatile, which is not known"
            ));
            Work::Unknown
        }
        Ok(false) if column.typed.oid == 0 => {
            types::unknown(planner, definition.0.get("typeName"));
            Work::Unknown
        }
        Ok(false) => Work::scan_if(column.is_not_null && (is_null || column.is_virtual)),
    };
    // A child that has the column already keeps its own.
    let members = planner.pass_down(target, |child| child.column(&column.name).is_some());
    let is_merged = members.len() < planner.members(target).len();
    let needs_values = column.is_not_null || definition.constraint("PRIMARY").is_some();
    if needs_values && is_null && members.iter().any(|oid| planner.catalog.rows(*oid) > Some(0)) {
        planner.note(format!(
            "It will fail: the table has rows, and {name} is NOT NULL with no default."
        ));
    }
    planner.reach(&members, target.lock, |_| work);
    planner.change(&members, |own| own.columns.push(column.clone()));
    definition.create_sequence(planner, target.oid);

    // The safer way adds the column bare, and then each thing that would take long.
    let is_filled_later = is_volatile == Ok(true) && default.is_some();
    let pieces = definition.pieces(alteration.text);
    let (mut kept, mut later, mut checks) = (Vec::new(), Vec::new(), Some(Vec::new()));
    let texts = pieces.as_ref().map(|(_, pieces)| pieces.as_slice()).unwrap_or_default();
    for constraint in definition.constraints() {
        let text =
            texts.iter().find(|(own, _)| std::ptr::eq(*own, constraint)).map(|(_, text)| *text);
        let declared = Declared {
            constraint,
            column: Some(&column.name),
            text,
            is_empty: default.is_none() && is_null,
        };
        match (
            word(constraint, "contype"),
            constraints::declare(planner, alteration, declared),
            text,
        ) {
            (_, Some(Safer::By(statements)), _) => {
                checks.iter_mut().for_each(|own| own.extend(statements.clone()))
            }
            (_, None | Some(Safer::Impossible), _) => checks = None,
            ("CONSTR_DEFAULT", _, Some(text)) if is_filled_later => {
                let table = planner.name_of(target.oid);
                later.insert(0, alteration.alter(format_args!("ALTER COLUMN {name} SET {text}")));
                later.insert(1, format!("UPDATE {table} SET {name} = DEFAULT WHERE {name} IS NULL /* best in batches */;"));
            }
            ("CONSTR_NOTNULL", ..) if is_filled_later => {
                later.extend(alteration.not_null(planner.relation(target.oid)?, &column.name));
            }
            (.., text) => kept.extend(text),
        }
    }
    let is_spared = work == Work::None || is_filled_later && !must_rewrite && !is_merged;
    let (Some(checks), true) = (checks, is_spared) else { return Some(Safer::Impossible) };
    if later.is_empty() && checks.is_empty() {
        return Some(Safer::unless(work != Work::None));
    }
    let bare = std::iter::once(pieces?.0).chain(kept).map(|text| text.to_string());
    let bare = alteration.alter(bare.collect::<Vec<_>>().join(" "));
    Some(Safer::By([vec![bare], later, checks].concat()))
}

/// The column that an alteration names. That there is none goes into the plan.
pub(super) fn existing(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Column> {
    let (name, target) = (word(alteration.command, "name"), alteration.target);
    let found = planner.relation(target.oid)?.column(name).cloned();
    if found.is_none() && !alteration.command.has("missing_ok") {
        let table = planner.name_of(target.oid);
        planner.cannot_judge(format_args!("{table} has no column {}", quoted(name)));
        planner.touch(target.oid, target.lock, Work::Unknown);
    }
    found
}

pub(super) fn set_not_null(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let (target, column) = (alteration.target, existing(planner, alteration)?);
    let work = constraints::require_values(planner, target, &column.name);
    let table = planner.relation(target.oid)?;
    Some(if work == Work::None {
        Safer::AsItIs
    } else {
        Safer::By(alteration.not_null(table, &column.name))
    })
}

pub(super) fn drop(
    planner: &mut Planner<'_>,
    alteration: Alteration<'_>,
    lost: &mut BTreeMap<Oid, Lost>,
) -> Option<Safer> {
    let Some(column) = existing(planner, alteration) else { return Some(Safer::AsItIs) };
    let has_its_own = |child: &Relation| child.column(&column.name).is_some_and(|own| own.is_local);
    let members = planner.pass_down(alteration.target, has_its_own);
    if planner.relation(alteration.target.oid)?.kind == Kind::Composite {
        types::lose_values_of(planner, alteration.target.oid, lost);
    }
    let mut seeds = Vec::new();
    for oid in members {
        let number =
            planner.relation(oid)?.column(&column.name).and_then(|own| own.stored.as_ref());
        seeds.extend(number.map(|(part, ..)| Address { class: Class::Relation, oid, part: *part }));
        drop::column(planner, oid, &column.name, lost);
    }
    drop::dependents(planner, &seeds, syntax::cascades(alteration.command), lost);
    Some(Safer::AsItIs)
}
