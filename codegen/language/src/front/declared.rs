//! The names that a spec's templates may use.

use std::collections::HashSet;

use crate::model::{ERROR_FIELDS, Param, Type};
use crate::{Mistake, nearest, suggest};

/// A spec's parameters, and what its templates have made of them so far.
#[derive(Default)]
pub(super) struct Declared {
    pub params: Vec<Param>,
    /// For each parameter, the step from `params` to it.
    pub steps: Vec<String>,
    /// The names whose declarations were refused; `None` when all of `params` was.
    pub refused: Option<HashSet<String>>,
    used: HashSet<String>,
    /// A template could not be read, so that any parameter may be used there.
    pub all_used: bool,
    /// The SQL of each `values_from`, after the index of its parameter, until it is lowered.
    pub values_from: Vec<(usize, String)>,
    /// Every section of the spec.
    pub sections: Vec<Source>,
    /// The index of the section that is being lowered.
    pub current: usize,
}

/// A section, as those after it see it.
#[derive(Default)]
pub(super) struct Source {
    pub title: Option<String>,
    /// Empty if it declares none.
    pub columns: Vec<String>,
    pub may_fail: bool,
    /// The sections that read its row, by index.
    pub readers: Vec<usize>,
    /// The columns that they read.
    pub read_columns: Vec<String>,
    /// The sections that read its error.
    pub error_readers: Vec<usize>,
}

impl Declared {
    pub fn get(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| param.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.params.iter().map(|param| param.name.as_str())
    }

    pub fn was_refused(&self, name: &str) -> bool {
        self.refused.as_ref().is_none_or(|refused| refused.contains(name))
    }

    pub fn is_whole(&self) -> bool {
        self.refused.as_ref().is_some_and(HashSet::is_empty)
    }

    pub fn mark_used(&mut self, name: &str) {
        self.used.insert(name.to_owned());
    }

    pub fn is_used(&self, name: &str) -> bool {
        let owns = |param: &Param| match param.rules.item_type() {
            Type::Statement { binds, .. } => binds.as_deref() == Some(name),
            ty => ty.owner().or(param.text_of.as_deref()) == Some(name),
        };
        self.all_used || self.used.contains(name) || self.params.iter().any(owns)
    }

    /// Whether `name.part` means a section's cell. A parameter's own parts come first.
    pub fn is_cell(&self, name: &str, part: &str) -> bool {
        let has_part = |param: &Param| match param.rules.item_type() {
            ty if ty.is_name() => ["oid", "name", "schema"].contains(&part),
            ty => ty.field(part).is_some(),
        };
        self.sections.iter().any(|section| section.title.as_deref() == Some(name))
            && !self.get(name).is_some_and(has_part)
    }

    /// Notes that the current section reads a cell, and gives the mistake if it cannot.
    pub fn use_cell(&mut self, title: &str, column: &str) -> Option<Mistake> {
        let current = self.current;
        let mut all = self.sections.iter_mut().enumerate();
        let (index, section) = all.find(|(_, found)| found.title.as_deref() == Some(title))?;
        if section.may_fail && ERROR_FIELDS.contains(&column) && index <= current {
            section.error_readers.push(current);
            return None;
        }
        if index >= current {
            let message = format!("the section `{title}` has not run by then");
            let help = "read only the sections above this place";
            return Some(Mistake::new("later_section", message, help));
        }
        section.readers.push(current);
        section.read_columns.push(column.to_owned());
        let columns = || section.columns.iter().map(String::as_str);
        (!section.columns.is_empty() && columns().all(|name| name != column)).then(|| {
            let message = format!("the section `{title}` has no column `{column}`");
            Mistake::new("unknown_column", message, suggest(column, columns()))
        })
    }

    /// Notes the use of `name` or `name.field` outside SQL, and gives the mistake if there is none.
    pub fn use_value(&mut self, name: &str, field: Option<&str>) -> Option<Mistake> {
        if let Some(column) = field.filter(|field| self.is_cell(name, field)) {
            return self.use_cell(name, column);
        }
        self.mark_used(name);
        let Some(param) = self.get(name) else {
            let message = format!("`{name}` is not a parameter");
            let is_unknown = !self.was_refused(name);
            return is_unknown
                .then(|| Mistake::new("unknown_parameter", message, self.repair(name)));
        };
        let field = field?;
        let help = match &param.rules.ty {
            ty if ty.field(field).is_some() => return None,
            Type::Object { fields } if !fields.is_empty() => {
                suggest(field, fields.iter().map(|field| field.name.as_str()))
            }
            _ => format!("write `{{{{ {name} }}}}`"),
        };
        Some(Mistake::new("unknown_attribute", format!("`{name}` has no `{field}`"), help))
    }

    /// The repair for a name that is not declared. The parameter it resembles counts as used.
    pub fn repair(&mut self, name: &str) -> String {
        let aliased = self.params.iter().find(|param| param.aliases.iter().any(|a| a == name));
        let meant = aliased.map(|param| param.name.as_str());
        let titles = || self.sections.iter().filter_map(|section| section.title.as_deref());
        if titles().any(|title| title == name) {
            return format!("name a column of that section, as in `{{{{ {name}.id }}}}`");
        }
        let known = self.names().chain(titles().take(self.current));
        let Some(meant) = meant.or_else(|| nearest(name, known).first().copied()) else {
            return format!("declare it under `params`, as in `{name}: {{ type: string }}`");
        };
        let meant = meant.to_owned();
        self.mark_used(&meant);
        format!("did you mean `{meant}`?")
    }
}

/// The mistake of using an optional parameter, written as `variable`, where it may be absent.
pub(super) fn unguarded(variable: &str) -> Mistake {
    let message = format!("`{variable}` is optional, so it may have no value here");
    let help = format!("put it inside `{{% if {variable} %}}`, or give it a `default`");
    Mistake::new("unguarded_optional", message, help)
}
