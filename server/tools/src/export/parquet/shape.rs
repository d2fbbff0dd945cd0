//! Finds, from a column's values, the Parquet type that holds them all exactly.

use pgwright_runtime::result::array::{self, Part};
use pgwright_runtime::result::{Column, Scalar};

use super::kind::{self, Kind, MAX_PRECISION};

/// What is known of a column after the values seen so far.
pub(super) struct Shape {
    pub column: Column,
    pub kind: Kind,
    /// How the text of one value is read.
    pub scalar: Scalar,
    /// For a column that is written as lists, the byte between its elements.
    pub delimiter: Option<u8>,
    /// What made it fall back to text.
    pub misfit: Option<String>,
    /// The dimensions of its arrays, once one with an element has been seen.
    dimensions: Option<usize>,
    /// The most digits before a decimal's point.
    whole_digits: usize,
}

impl Shape {
    pub fn new(column: Column) -> Self {
        Self {
            kind: Kind::of(&column),
            scalar: column.ty.scalar,
            delimiter: column.ty.array_delimiter,
            misfit: None,
            dimensions: None,
            whole_digits: 0,
            column,
        }
    }

    /// How many lists lie around a value.
    pub fn depth(&self) -> i16 {
        self.delimiter.map_or(0, |_| self.dimensions.unwrap_or(1) as i16)
    }

    pub fn observe(&mut self, text: &str) {
        let Some(delimiter) = self.delimiter else { return self.observe_value(text) };
        let Some(parts) = array::parts(text, delimiter) else {
            return self.give_up_lists("an array that does not start at 1");
        };
        let dimensions = text.bytes().take_while(|byte| *byte == b'{').count();
        if text != "{}" && *self.dimensions.get_or_insert(dimensions) != dimensions {
            return self.give_up_lists("arrays of different dimensions");
        }
        for part in parts {
            if let Part::Element(Some(element)) = part {
                self.observe_value(&element);
            }
        }
    }

    fn observe_value(&mut self, text: &str) {
        let fits = match &mut self.kind {
            Kind::Date | Kind::Timestamp { .. } => kind::microseconds(text).is_some(),
            Kind::Time => kind::microseconds_of_day(text).is_some(),
            Kind::Decimal { scale, .. } => match kind::digits(text) {
                Some((whole, fraction)) => {
                    *scale = fraction.len().max(*scale);
                    self.whole_digits = whole.len().max(self.whole_digits);
                    if self.whole_digits + *scale > MAX_PRECISION {
                        let why = format!("numbers that need over {MAX_PRECISION} digits");
                        return self.give_up_type(why);
                    }
                    true
                }
                None => false,
            },
            _ => true,
        };
        if !fits {
            self.give_up_type(format!("its value {text}"));
        }
    }

    fn give_up_type(&mut self, why: String) {
        (self.kind, self.misfit) = (Kind::Text, Some(why));
    }

    fn give_up_lists(&mut self, why: &str) {
        (self.delimiter, self.scalar) = (None, Scalar::Text);
        self.give_up_type(why.to_owned());
    }
}
