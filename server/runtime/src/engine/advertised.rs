//! Finds the values of `values_from` that a tool's schema can list.

use std::sync::Arc;
use std::time::Duration;

use pgwright_language::arguments;
use pgwright_language::model::{Arguments, Node, Param};
use serde_json::Value;

use super::Engine;
use super::caller::Caller;
use super::lookups::MAX_LISTED;
use super::parts::Call;
use super::parts::Entry;

/// How long a listing waits for a database. After that a parameter is listed without its values.
const PATIENCE: Duration = Duration::from_secs(2);
/// The longest value that is listed.
const MAX_VALUE_BYTES: usize = 100;

impl Engine {
    /// Each parameter whose values are few, and the same for every call and caller, with those values.
    pub(crate) async fn advertised_values<'e>(
        self: &Arc<Self>,
        entry: &'e Arc<Entry>,
    ) -> Vec<(&'e Param, Vec<Value>)> {
        let spec = entry.spec();
        let is_fixed = |lookup: usize| {
            let nodes = spec.lookups.get(lookup).map(|lookup| &lookup.sql.nodes);
            nodes.is_some_and(|nodes| nodes.iter().all(|node| matches!(node, Node::Text { .. })))
        };
        let fixed = spec.params.iter().filter(|param| param.is_open());
        let fixed: Vec<_> = fixed
            .filter_map(|param| Some((param, param.values_from.filter(|at| is_fixed(*at))?)))
            .collect();
        let has_choice = || {
            let callers_choose =
                self.can_connect(&Caller::operator()) || !self.settings.db_hosts.is_empty();
            spec.connection.is_none() && (self.databases.len() > 1 || callers_choose)
        };
        if fixed.is_empty() || has_choice() {
            return Vec::new();
        }
        let Ok(database) = self.database(spec.connection.as_deref(), &Caller::operator()) else {
            return Vec::new();
        };
        // Under a session, row security may give each caller other rows.
        if database.settings.session.is_some() {
            return Vec::new();
        }
        let mut call = Call::new(self, Arc::clone(entry), Caller::operator());
        call.database = Some(call.scoped(database));
        let (none, mut found) = (Arguments::new(), Vec::new());
        let search = async {
            let filling = call.plain_filling(&none).await.ok()?;
            for (param, lookup) in fixed {
                let texts = call.values(lookup, &filling, MAX_LISTED + 1).await.ok()?;
                let is_short = (1..=MAX_LISTED).contains(&texts.len())
                    && texts.iter().all(|text| text.len() <= MAX_VALUE_BYTES);
                let item = Param { rules: param.rules.item().clone(), ..param.clone() };
                let values =
                    texts.into_iter().map(|text| arguments::check_value(&item, text.into()).ok());
                found.extend(
                    values
                        .collect::<Option<_>>()
                        .filter(|_| is_short)
                        .map(|values| (param, values)),
                );
            }
            Some(())
        };
        _ = tokio::time::timeout(PATIENCE, search).await;
        found
    }
}
