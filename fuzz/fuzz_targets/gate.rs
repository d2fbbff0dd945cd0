//! What the gate accepts is still one read after it is numbered, masked, paged or embedded.
#![no_main]

use libfuzzer_sys::fuzz_target;
use pgwright_runtime::config::{Limits, Permission, Policy};
use pgwright_runtime::gate::{self, Command};
use pgwright_runtime::sql::Builder;

fuzz_target!(|sql: &str| {
    let policy = Policy::default();
    if let Ok(gated) = gate::statement(sql, true, Permission::Read, &policy) {
        for offset in [0, 7] {
            let paged = gated.clone().page(Limits::default(), offset);
            assert_one_read(paged.text(), gated.command(), gated.parameters());
        }
    }
    if let Ok(predicate) = gate::predicate(sql, &policy) {
        let mut builder = Builder::default();
        builder.text("SELECT 1 FROM t WHERE ").predicate(&predicate).text(" AND a = $1");
        assert_one_read(builder.finish().text(), Command::Select, 1);
    }
});

fn assert_one_read(sql: &str, command: Command, parameters: usize) {
    let survey = gate::analyse(sql, Permission::Read).unwrap_or_else(|e| panic!("{sql:?}: {e}"));
    assert_eq!((survey.command, survey.parameters), (command, parameters), "{sql:?}");
}
