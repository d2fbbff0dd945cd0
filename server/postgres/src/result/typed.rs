//! Reads PostgreSQL's text into Rust values, for hooks and typed rows.

use super::array::{self, Part};
use crate::sql::Ident;

/// A value that can be read from a cell.
pub trait FromCell: Sized {
    /// `None` if the text, or a null, is not such a value.
    fn from_cell(text: Option<&str>) -> Option<Self>;
}

macro_rules! from_str_cells {
    ($($ty:ty),*) => {$(
        impl FromCell for $ty {
            fn from_cell(text: Option<&str>) -> Option<Self> {
                text?.parse().ok()
            }
        }
    )*};
}

from_str_cells!(String, i16, i32, i64, u32, u64, usize, f32, f64, serde_json::Value);

impl FromCell for Ident {
    fn from_cell(text: Option<&str>) -> Option<Self> {
        Ident::new(text?).ok()
    }
}

impl FromCell for bool {
    fn from_cell(text: Option<&str>) -> Option<Self> {
        match text? {
            "t" => Some(true),
            "f" => Some(false),
            _ => None,
        }
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(text: Option<&str>) -> Option<Self> {
        if text.is_some() { T::from_cell(text).map(Some) } else { Some(None) }
    }
}

/// An array, flattened.
impl<T: FromCell> FromCell for Vec<T> {
    fn from_cell(text: Option<&str>) -> Option<Self> {
        let elements = array::parts(text?, b',')?.filter_map(|part| match part {
            Part::Element(element) => Some(T::from_cell(element.as_deref())),
            Part::Open | Part::Close | Part::Delimiter => None,
        });
        elements.collect()
    }
}
