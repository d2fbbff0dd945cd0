//! The integration tests: the real binary against real PostgreSQL, a module for each area.

mod architecture;
mod bootstrap;
mod callers;
mod catalog;
mod changes;
mod client;
mod connections;
mod demo;
mod faults;
mod gate;
mod http;
mod insight;
mod limits;
mod manual;
mod operating;
mod protocol;
mod reads;
mod redirection;
mod replaced;
mod scale;
mod sdks;
mod search;
mod specs;
mod support;
mod values;
mod writes;
