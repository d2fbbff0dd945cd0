//! What people install pgwright from, and the programs of others that take its tools.

mod frameworks;
mod inspector;
mod model;
mod packages;
mod programs;
