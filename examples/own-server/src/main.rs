//! An MCP server with two tools over the demo's database: one is only a spec, and one has a hook.

use std::process::ExitCode;

use pgwright_runtime::config::Overrides;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::{Result, standalone};

include!(concat!(env!("OUT_DIR"), "/specs.rs"));

/// The carrier's prices, which the database does not hold.
struct Tariff {
    standard_cents: i64,
    express_cents: i64,
    home_country: &'static str,
    abroad_cents: i64,
}

const TARIFF: Tariff = Tariff {
    standard_cents: 500,
    express_cents: 1_200,
    home_country: "Netherlands",
    abroad_cents: 400,
};

impl shipping_quote::Hook for Tariff {
    async fn call(&self, call: &Call, args: shipping_quote::Args) -> Result<Output> {
        let order = args.order;
        let about = order_facts::show(call, &order_facts::Args { order }).await?;
        let places = destination::run(call, &destination::Args { order }).await?;
        let is_abroad = places.iter().any(|place| place.country != self.home_country);
        let each = match args.speed {
            shipping_quote::Speed::Standard => self.standard_cents,
            shipping_quote::Speed::Express => self.express_cents,
        } + if is_abroad { self.abroad_cents } else { 0 };
        let mut quote = Table::new([("item", ColumnType::TEXT), ("cents", ColumnType::BIGINT)]);
        for item in shipping_quote::rows(call).await? {
            let cents = (each * i64::from(item.quantity)).to_string();
            quote.push([Some(item.name.as_str()), Some(cents.as_str())]);
        }
        Ok(Output { facts: about.facts, ..quote.into() })
    }
}

fn main() -> ExitCode {
    let overrides = Overrides { url: std::env::args().nth(1), ..Overrides::default() };
    standalone::serve(&overrides, tools(TARIFF))
}

#[cfg(test)]
mod examples {
    use super::*;

    fn run(name: &str, index: usize) {
        standalone::test_example(&Overrides::default(), tools(TARIFF), name, index);
    }

    example_tests!(run);
}
