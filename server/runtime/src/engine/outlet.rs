//! Gives a call's rows to its outlet, unread where they are just those of one statement.

use pgwright_language::model::Show;

use super::parts::{Call, Outlet, Rows};
use super::results::Results;
use super::spec_read::Audience;
use super::spec_sql::Query;
use crate::Result;
use crate::gate::Gated;
use crate::result::Output;

impl Call {
    /// The outlet's answer, in place of the tool's.
    pub(super) async fn pour(&self, outlet: &Outlet) -> Result<Output> {
        let rows = match self.lone_statement().await? {
            Some(gated) => Rows::Unread(Box::new(gated)),
            None => Rows::Read(Box::new(self.produce(Audience::Caller).await?)),
        };
        outlet(self, rows).await
    }

    /// The call's statement, if nothing else decides its rows.
    async fn lone_statement(&self) -> Result<Option<Gated>> {
        let spec = self.spec();
        let (None, [section]) = (&self.entry.hook, spec.sections.as_slice()) else {
            return Ok(None);
        };
        let is_given = |name| self.arguments.get(name).is_some_and(|value| !value.is_null());
        let is_page = spec.paging.is_some() && (is_given("limit") || is_given("offset"));
        let is_checked = section.expect.is_some() || section.may_fail.is_some();
        if is_page || is_checked || section.show != Show::Table {
            return Ok(None);
        }
        let filling = self.filling(spec, &self.arguments).await?;
        self.check_values(&filling).await?;
        Ok(match self.query(section, &filling, &Results::new(spec))? {
            Some(Query::Gated(gated)) => Some(gated),
            _ => None,
        })
    }
}
