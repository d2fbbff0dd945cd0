//! A short way to write SQL from the parts that [`Builder`] accepts.

use pgwright_runtime::sql::{Bind, Builder, Ident, Placeholder};

/// Something that may be written into a statement.
pub(super) trait Part {
    fn write_to(&self, sql: &mut Builder);
}

/// Writes each part in turn to a `&mut Builder`.
macro_rules! emit {
    ($sql:expr, $($part:expr),+ $(,)?) => {{
        $($crate::search::compose::Part::write_to(&$part, $sql);)+
    }};
}

/// A whole statement from its parts.
macro_rules! statement {
    ($($part:expr),+ $(,)?) => {{
        let mut sql = pgwright_runtime::sql::Builder::default();
        $crate::search::compose::emit!(&mut sql, $($part),+);
        sql.finish()
    }};
}

pub(super) use {emit, statement};

/// A part that a closure writes.
pub(super) fn part(write: impl Fn(&mut Builder)) -> impl Part {
    struct Closure<F>(F);
    impl<F: Fn(&mut Builder)> Part for Closure<F> {
        fn write_to(&self, sql: &mut Builder) {
            (self.0)(sql);
        }
    }
    Closure(write)
}

/// The items, with a separator between them.
pub(super) fn joined<P: Part>(
    items: impl IntoIterator<Item = P>,
    separator: &'static str,
) -> impl Part {
    let items: Vec<P> = items.into_iter().collect();
    part(move |sql| {
        for (index, item) in items.iter().enumerate() {
            emit!(sql, (index > 0).then_some(separator), item);
        }
    })
}

/// A `FROM` item that works a value out once for each row, and calls it `name`.
///
/// Behind the quicker `OFFSET 0`, Citus would bring every row to its coordinator.
pub(super) fn once(value: impl Part, alias: &'static str, name: &Ident) -> impl Part {
    ("unnest(ARRAY[", value, "]) pgwright_", (alias, " (", name, ")"))
}

impl Part for &'static str {
    fn write_to(&self, sql: &mut Builder) {
        sql.text(self);
    }
}

impl Part for Ident {
    fn write_to(&self, sql: &mut Builder) {
        sql.ident(self);
    }
}

impl Part for Bind {
    fn write_to(&self, sql: &mut Builder) {
        sql.bind(self.clone());
    }
}

impl Part for Placeholder {
    fn write_to(&self, sql: &mut Builder) {
        sql.placeholder(*self);
    }
}

impl Part for usize {
    fn write_to(&self, sql: &mut Builder) {
        sql.number(*self as u64);
    }
}

impl<P: Part> Part for Option<P> {
    fn write_to(&self, sql: &mut Builder) {
        self.iter().for_each(|part| part.write_to(sql));
    }
}

impl<P: Part> Part for &P {
    fn write_to(&self, sql: &mut Builder) {
        P::write_to(self, sql);
    }
}

macro_rules! tuple_parts {
    ($(($($part:ident $index:tt),+))+) => {$(
        impl<$($part: Part),+> Part for ($($part,)+) {
            fn write_to(&self, sql: &mut Builder) {
                emit!(sql, $(self.$index),+);
            }
        }
    )+};
}

tuple_parts!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
