//! Draws a result as a PNG, with a font that is part of the program.
//!
//! Invariant: a chart shows every row, or says which it leaves out, or is refused.

mod axis;
mod bars;
mod calendar;
mod canvas;
mod data;
mod font;
mod frame;
mod histogram;
mod points;
mod summary;
mod tool;
