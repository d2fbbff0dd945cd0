//! Approval through the official SDKs, on both transports and in both forms.

use super::shop::{DELETE, Shop, answering};
use crate::support::*;

/// A script of `fixtures/sdk` that takes orders.
struct Sdk(Process);

impl Sdk {
    fn order(&mut self, order: Value) -> Value {
        self.0.write(format!("{order}\n"));
        parse_json(&self.0.read_line())
    }

    /// Has the SDK put the question, and gives the call's reply.
    fn answer(&mut self, action: &str, meanwhile: impl FnOnce()) -> Reply {
        let asked = self.order(json!({"call": deletion(), "manual": false}));
        assert_contains(asked["asked"].as_str().unwrap(), "2 rows deleted in public.orders");
        meanwhile();
        Reply(self.order(json!(action)))
    }

    /// One round of the stateless form.
    fn round(&mut self, params: Value) -> Reply {
        Reply(self.order(json!({"call": params, "manual": true})))
    }
}

fn deletion() -> Value {
    json!({"name": "execute", "arguments": {"sql": DELETE}})
}

fn approve_through(interpreter: &str, script: &str, modes: &[&str]) {
    let (shop, home) = (Shop::new(), Home::new());
    let mut command = external(interpreter);
    command.arg(repository("tests/fixtures/sdk").join(script)).env("XDG_STATE_HOME", home.root());
    let mut sdk = Sdk(Process::spawn(&mut command));
    let [patient, hasty] = [300, 1].map(|seconds| {
        let config = shop.config(&format!("approve: writes\napproval_timeout_s: {seconds}"));
        let config = home.write(&format!("{seconds}.yaml"), config);
        let server = pgwright(&["--config", &config]).http();
        ([json!([env!("CARGO_BIN_EXE_pgwright"), "--config", config]), json!(server.url())], server)
    });
    let unchanged = |reply: Reply, cause: &str| {
        assert_eq!(reply.error_code(), "approval_declined");
        assert_contains(reply.error(), cause);
        assert_eq!(shop.restock(), 0);
    };
    for (mode, transport) in modes.iter().flat_map(|mode| [(*mode, 0), (*mode, 1)]) {
        let revision = sdk.order(json!({"connect": patient.0[transport], "mode": mode}));
        let is_stateless = mode == "auto";
        assert_eq!(revision == STATELESS, is_stateless);
        sdk.answer("accept", || shop.assert_nothing_is_held()).text();
        assert_eq!(shop.restock(), 1, "{mode}");
        unchanged(sdk.answer("decline", || ()), "declined");
        unchanged(sdk.answer("cancel", || ()), "dismissed");
        unchanged(sdk.answer("accept", || shop.add_an_old_order()), "has grown");
        if is_stateless {
            let accepted = answering(deletion(), &sdk.round(deletion()), "accept");
            let mut altered = accepted.clone();
            altered["requestState"] =
                json!(format!("f{}", &accepted["requestState"].as_str().unwrap()[1..]));
            unchanged(sdk.round(altered), "altered");
            sdk.round(accepted.clone()).text();
            assert_eq!(shop.restock(), 1);
            unchanged(sdk.round(accepted), "has been used");
        }

        sdk.order(json!({"connect": hasty.0[transport], "mode": mode}));
        if is_stateless {
            let asked = sdk.round(deletion());
            std::thread::sleep(std::time::Duration::from_millis(1_100));
            unchanged(sdk.round(answering(deletion(), &asked, "accept")), "expired");
        } else {
            unchanged(sdk.answer("silence", || ()), "within 1 s");
        }
    }
    sdk.0.finish().success();
}

#[test]
#[ignore = "needs Node and the TypeScript SDK"]
fn with_the_typescript_sdk_only_a_yes_commits() {
    approve_through("node", "approving.cjs", &["v1", "legacy", "auto"]);
}

#[test]
#[ignore = "needs the Python SDK"]
fn with_the_python_sdk_only_a_yes_commits() {
    approve_through("python", "approving.py", &["legacy", "auto"]);
}
