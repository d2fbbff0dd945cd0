//! What the command line says after a slip.

use crate::support::*;

#[test]
fn each_slip_is_told_its_repair() {
    for (args, code, repair) in [
        (&["chek"][..], 2, "did you mean `check`?"),
        (&["sepc", "check"], 2, "did you mean `spec`?"),
        (&["call", "find_orders"], 1, "`pgwright tools` lists the tools"),
        (&["spec", "new"], 2, "--table NAME, --query SQL"),
        (&["tools", "--config", "absent.yaml"], 2, "config_error: cannot use the config"),
    ] {
        let output = pgwright(args).run();
        output.exits(code);
        assert_contains(&output.stderr, repair);
    }
}
