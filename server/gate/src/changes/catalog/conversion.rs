//! What it takes to turn a column of one type into another, and what that can lose.

use super::objects::{Oid, Type, Typed};
use super::snapshot::Catalog;

/// The names of time zones that never differ from UTC.
const UTC: [&str; 13] = [
    "utc",
    "uct",
    "gmt",
    "gmt0",
    "gmt+0",
    "gmt-0",
    "utc0",
    "zulu",
    "universal",
    "greenwich",
    "0",
    "+00:00",
    "<+00>-00",
];
const TEXTS: [&str; 3] = ["text", "varchar", "bpchar"];
const INTEGERS: [&str; 3] = ["int2", "int4", "int8"];
const TIMES: [&str; 4] = ["timestamp", "timestamptz", "time", "timetz"];
/// Groups of types of which each has a cast to each other.
const MUTUAL: [&[&str]; 8] = [
    &["int2", "int4", "int8", "numeric", "float4", "float8"],
    &["date", "timestamp", "timestamptz"],
    &["time", "timetz"],
    &["int4", "bool"],
    &["numeric", "money"],
    &["int8", "bit"],
    &["bit", "varbit"],
    &["inet", "cidr"],
];
const AS_TEXT: &str = "::pg_catalog.text";
/// The most digits of a second that PostgreSQL keeps.
const FULL_PRECISION: i64 = 6;
/// The bit of each field in the first modifier of an `interval`, from its seconds to its years.
const INTERVAL_FIELDS: [u32; 6] = [12, 11, 10, 3, 1, 2];

/// A type with its domains taken off.
struct Base<'c> {
    typed: Typed,
    /// Empty unless PostgreSQL ships the type.
    name: &'c str,
}

impl Base<'_> {
    fn modifier(&self, index: usize) -> Option<i64> {
        self.typed.modifiers.get(index)?.parse().ok()
    }

    /// The digits after the point, where they are limited.
    fn scale(&self) -> Option<i64> {
        match self.name {
            "numeric" => self.modifier(0).map(|_| self.modifier(1).unwrap_or(0)),
            name => INTEGERS.contains(&name).then_some(0),
        }
    }

    /// The place in [`INTERVAL_FIELDS`] of the smallest unit that an `interval` keeps.
    fn finest_field(&self) -> usize {
        let has = |bit: &u32| self.modifier(0).is_none_or(|fields| fields >> bit & 1 == 1);
        INTERVAL_FIELDS.iter().position(has).unwrap_or(0)
    }

    /// Whether every value under the other's modifiers fits this one's as it is.
    fn holds_all_of(&self, old: &Self) -> bool {
        let is_no_less =
            |index| old.modifier(index).is_some() && self.modifier(index) >= old.modifier(index);
        let is_as_precise = |index| {
            self.modifier(index).is_none_or(|digits| digits >= FULL_PRECISION) || is_no_less(index)
        };
        self.typed.modifiers.is_empty()
            || self.typed.modifiers == old.typed.modifiers
            || match self.name {
                "varchar" | "varbit" => is_no_less(0),
                "numeric" => is_no_less(0) && self.scale() == old.scale(),
                "interval" => {
                    self.finest_field() <= old.finest_field()
                        && (old.finest_field() > 0 || is_as_precise(1))
                }
                name => TIMES.contains(&name) && is_as_precise(0),
            }
    }
}

impl Catalog {
    /// A type's domains, from the outermost. An array of a domain has none.
    pub fn domains(&self, typed: &Typed) -> impl Iterator<Item = (Oid, &Type)> {
        let domain = |typed: &Typed| {
            let found = self.types.get(&typed.oid).filter(|_| !typed.is_array);
            found.filter(|found| found.base.is_some()).map(|found| (typed.oid, found))
        };
        std::iter::successors(domain(typed), move |(_, outer)| domain(outer.base.as_ref()?))
    }

    /// Whether a value must be checked before it is of this type.
    pub fn is_checked(&self, typed: &Typed) -> bool {
        self.domains(typed).any(|(_, domain)| !domain.constraints.is_empty())
    }

    fn base(&self, typed: &Typed) -> Base<'_> {
        let inner = self.domains(typed).last().and_then(|(_, domain)| domain.base.as_ref());
        let typed = inner.unwrap_or(typed).clone();
        let shipped = self.types.get(&typed.oid).filter(|found| found.schema == "pg_catalog");
        Base { name: shipped.map_or("", |found| &found.name), typed }
    }

    /// Whether the stored values must be written anew.
    pub fn rewrites(&self, from: &Typed, to: &Typed) -> bool {
        if from == to {
            return false;
        }
        let (mut old, new) = (self.base(from), self.base(to));
        let is_same = (old.typed.oid, old.typed.is_array) == (new.typed.oid, new.typed.is_array);
        if self.is_checked(to) {
            return true;
        }
        if old.typed.is_array || new.typed.is_array {
            return !is_same || !new.typed.modifiers.is_empty() && old.typed != new.typed;
        }
        // PostgreSQL forgets a value's modifiers when it changes its type, that of a domain included.
        if !is_same || old.typed.oid != from.oid {
            old.typed.modifiers.clear();
        }
        let zone = self.time_zone.to_lowercase();
        let is_same_instant = UTC.contains(&zone.trim_start_matches("etc/"))
            && [old.name, new.name].iter().all(|name| name.starts_with("timestamp"));
        let is_binary = self.binary_casts.contains(&(old.typed.oid, new.typed.oid));
        !((is_same || is_binary || is_same_instant) && new.holds_all_of(&old))
    }

    /// Whether an index on the column still serves, where the values stay as they are.
    pub fn sorts_alike(&self, from: &Typed, to: &Typed) -> bool {
        let (old, new) = (self.base(from), self.base(to));
        let share = |names: [&str; 2]| names.contains(&old.name) && names.contains(&new.name);
        old.typed.oid == new.typed.oid || share(["text", "varchar"]) || share(["inet", "cidr"])
    }

    /// Whether the conversion can round or cut a value. One that does not fit is otherwise an error.
    pub fn can_lose(&self, from: &Typed, to: &Typed, is_explicit: bool) -> bool {
        let (old, new) = (self.base(from), self.base(to));
        if old.typed.oid == new.typed.oid && new.holds_all_of(&old) {
            return false;
        }
        let is_text = TEXTS.contains(&old.name);
        match new.name {
            "varchar" | "bpchar" | "bit" | "varbit" => {
                let fits = old.modifier(0).is_some() && old.modifier(0) <= new.modifier(0);
                is_explicit
                    && new.modifier(0).is_some()
                    && !(fits && (is_text || old.name.contains("bit")))
            }
            // Only 15 digits are kept.
            "numeric" if old.name == "float8" => true,
            "numeric" | "int2" | "int4" | "int8" => {
                new.scale().is_some_and(|kept| match old.scale() {
                    Some(scale) => scale > kept,
                    None => {
                        new.name == "numeric"
                            || ["numeric", "float4", "float8", "jsonb"].contains(&old.name)
                    }
                })
            }
            "float4" => old.name != "int2",
            "float8" => !["int2", "int4", "float4"].contains(&old.name),
            "bool" => old.name == "int4",
            "date" | "time" | "money" | "char" | "name" | "cidr" => true,
            "timetz" if old.name == "timestamptz" => true,
            "interval" | "timestamp" | "timestamptz" | "timetz" => {
                old.name != "date" && !new.holds_all_of(&old)
            }
            // An extension's cast may do anything, as that from `vector` to `halfvec` rounds.
            "" => ["", "float8", "numeric"].contains(&old.name) && old.typed.oid != new.typed.oid,
            _ => false,
        }
    }

    /// The SQL of the casts that take a value along a chain of types and back to the first, and of
    /// those that make the original comparable with the outcome. `None` if there is no way back.
    pub fn round_trip(&self, chain: &[Typed]) -> Option<(String, &'static str)> {
        let (_, later) = chain.split_first()?;
        let sql = |typed: &Typed| Some(format!("::{}", self.shipped_sql(typed)?));
        let there: String = later.iter().map(sql).collect::<Option<_>>()?;
        let names: Vec<_> = chain.iter().map(|typed| self.base(typed).name).collect();
        let is_text = |name: &&str| TEXTS.contains(name);
        if !names.first().is_some_and(is_text) && names.last().is_some_and(is_text) {
            return Some((there + AS_TEXT, AS_TEXT));
        }
        let mut back = String::new();
        for (typed, [name, next]) in chain.iter().zip(names.array_windows()).rev() {
            let is_mutual = |group: &&[&str]| group.contains(name) && group.contains(next);
            match name == next || is_text(name) || is_text(next) || MUTUAL.iter().any(is_mutual) {
                true => {}
                false if *name == "jsonb" => back += AS_TEXT,
                false => return None,
            }
            back += &sql(typed)?;
        }
        Some((there + &back, ""))
    }

    /// A type in SQL, if PostgreSQL ships it and it can be written with its modifiers.
    fn shipped_sql(&self, typed: &Typed) -> Option<String> {
        let base = self.base(typed);
        let numbers: Option<Vec<_>> = (0..base.typed.modifiers.len())
            .map(|at| Some(base.modifier(at)?.to_string()))
            .collect();
        let modifiers = Some(numbers?.join(",")).filter(|list| !list.is_empty());
        (!["", "interval", "char"].contains(&base.name)).then(|| {
            let modifiers = modifiers.map(|list| format!("({list})")).unwrap_or_default();
            let array = if base.typed.is_array { "[]" } else { "" };
            format!("pg_catalog.\"{}\"{modifiers}{array}", base.name)
        })
    }
}
