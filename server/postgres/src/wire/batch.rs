//! Runs several statements in one round trip. The first that fails skips the rest.

use std::io;

use bytes::Buf;
use postgres_protocol::message::backend::{self, Header, Message};
use postgres_protocol::message::frontend;

use super::messages::{self, Report};
use super::notices::Notices;
use super::session::{Prepared, Session, State};
use super::{request, rows};
use crate::result::{Collector, Table};
use crate::sql::{Statement, Wanted};
use crate::{Code, Encoding, Error};

const HEADER_BYTES: usize = 5;
/// Larger rows are read in pieces, and larger errors and notices are cut.
const MAX_BUFFERED_BYTES: usize = 64 << 10;
/// Past this many unwanted bytes, a new connection is cheaper than reading on.
const MAX_DRAINED_BYTES: usize = 16 << 20;

/// Why a batch did not finish.
pub struct BatchError {
    /// The statement that failed.
    pub index: usize,
    /// How far it had come.
    pub stage: Stage,
    /// The cause.
    pub error: Error,
}

/// How far the failed statement had come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The connection was dead before the batch was sent.
    Unanswered,
    /// It was not described as expected. Those after it have run, and nothing of theirs is kept.
    Unexpected,
    /// The server refused its text.
    Parsing,
    /// It was prepared earlier, and no longer fits its tables. It has been dropped, and all others with it.
    Outdated,
    /// The server could not read the value of the bind at this index.
    Binding(usize),
    /// It had begun to run.
    Later,
}

/// How one statement was sent.
enum Sent {
    Unnamed,
    Preparing(Prepared),
    Prepared,
}

/// The replies read so far.
struct Progress<'b> {
    statements: &'b [&'b Statement],
    sent: Vec<Sent>,
    tables: Vec<Table>,
    collector: Collector,
    encoding: Encoding,
    stage: Stage,
    is_bound: bool,
    failure: Option<Error>,
    /// The first statement that was not described as expected.
    unexpected: Option<usize>,
}

impl Session {
    /// Runs `statements`, and gives a table for each.
    ///
    /// If the statement at `expendable` outgrows its budget by far, the tables up to it are
    /// returned at once, and the session is left to be abandoned.
    pub async fn run(
        &mut self,
        statements: &[&Statement],
        expendable: Option<usize>,
        notices: &mut Notices,
    ) -> Result<Vec<Table>, BatchError> {
        let sent = self.queue(statements)?;
        self.collect(statements, sent, expendable, notices).await
    }

    /// Runs several batches in one round trip. A failure skips only the rest of its own batch.
    pub async fn run_each(
        &mut self,
        batches: &[Vec<&Statement>],
        notices: &mut Notices,
    ) -> Vec<Result<Vec<Table>, BatchError>> {
        let queued: Vec<_> = batches.iter().map(|batch| self.queue(batch)).collect();
        let mut outcomes = Vec::with_capacity(batches.len());
        for (batch, sent) in batches.iter().zip(queued) {
            outcomes.push(match sent {
                Ok(sent) => self.collect(batch, sent, None, notices).await,
                Err(failure) => Err(failure),
            });
        }
        outcomes
    }

    /// Puts a batch among what is to be sent, or leaves that as it was.
    fn queue(&mut self, statements: &[&Statement]) -> Result<Vec<Sent>, BatchError> {
        let start = self.stream.outgoing.len();
        let sent = statements
            .iter()
            .enumerate()
            .map(|(index, statement)| self.encode(statement).map_err(|error| (index, error)));
        let sent = sent.collect::<Result<_, _>>().map_err(|(index, error)| {
            self.stream.outgoing.truncate(start);
            BatchError { index, stage: Stage::Later, error }
        })?;
        frontend::sync(&mut self.stream.outgoing);
        Ok(sent)
    }

    /// Reads the replies to the oldest batch that was queued.
    async fn collect(
        &mut self,
        statements: &[&Statement],
        sent: Vec<Sent>,
        expendable: Option<usize>,
        notices: &mut Notices,
    ) -> Result<Vec<Table>, BatchError> {
        self.state = State::Unsettled;
        let budget = statements.first().map(|first| first.budget).unwrap_or_default();
        let collector = Collector::new(budget, self.encoding);
        let tables = Vec::with_capacity(statements.len());
        let mut progress = Progress {
            statements,
            sent,
            tables,
            collector,
            encoding: self.encoding,
            stage: Stage::Unanswered,
            is_bound: false,
            failure: None,
            unexpected: None,
        };
        let outcome = self.read_replies(&mut progress, expendable, notices).await;
        self.stream.trim();
        if let Some(index) = progress.unexpected {
            self.drop_prepared();
            let error = Error::internal("a table is not as it was described");
            return Err(BatchError { index, stage: Stage::Unexpected, error });
        }
        let lost = outcome.err().map(|cause| {
            let mut error = Error::new(
                Code::ConnectionUnavailable,
                format!("the connection was lost: {cause}"),
            );
            error.sqlstate = Some("08006".to_owned());
            error
        });
        let Some(error) = progress.failure.or(lost) else { return Ok(progress.tables) };
        let index = progress.tables.len();
        let stage = match (progress.stage, progress.sent.get(index)) {
            (Stage::Unanswered, ..) if error.code == Code::ConnectionUnavailable => {
                Stage::Unanswered
            }
            (Stage::Later, ..) => Stage::Later,
            _ if error.code != Code::PostgresError => Stage::Later,
            (_, Some(Sent::Prepared)) => {
                self.drop_prepared();
                Stage::Outdated
            }
            (stage @ Stage::Binding(_), ..) => stage,
            _ => Stage::Parsing,
        };
        Err(BatchError { index, stage, error })
    }

    fn encode(&mut self, statement: &Statement) -> Result<Sent, Error> {
        let declared = || statement.binds.iter().map(|bind| bind.declared);
        let (out, encoding) = (&mut self.stream.outgoing, self.encoding);
        let keep = statement.reusable && self.direct;
        let known = keep.then(|| self.prepared.get(&statement.text)).flatten();
        let known = known.filter(|known| known.assumptions == statement.assumptions);
        if let Some(known) = known.filter(|known| known.declared.iter().copied().eq(declared())) {
            return request::execute(&known.name, statement, encoding, out)
                .map(|()| Sent::Prepared);
        }
        self.names_used += u64::from(keep);
        let name = if keep { format!("pgwright_{}", self.names_used) } else { String::new() };
        request::parse(&name, statement, encoding, out)?;
        request::execute(&name, statement, encoding, out)?;
        Ok(if keep {
            Sent::Preparing(Prepared {
                name,
                declared: declared().collect(),
                assumptions: statement.assumptions,
            })
        } else {
            Sent::Unnamed
        })
    }

    async fn read_replies(
        &mut self,
        progress: &mut Progress<'_>,
        expendable: Option<usize>,
        notices: &mut Notices,
    ) -> io::Result<()> {
        let mut drained = 0;
        while self.state == State::Unsettled {
            let Some(header) = Header::parse(&self.stream.incoming)? else {
                self.stream.need(HEADER_BYTES).await?;
                continue;
            };
            // The length counts its own four bytes, and `parse` has checked that it is at least that.
            let length = header.len() as usize - 4;
            match header.tag() {
                backend::DATA_ROW_TAG => {
                    self.stream.incoming.advance(HEADER_BYTES);
                    if !progress.collector.admit_row() {
                        drained += length;
                        if drained > MAX_DRAINED_BYTES
                            && progress.collector.is_cut()
                            && expendable == Some(progress.tables.len())
                        {
                            progress.complete("");
                            return Ok(());
                        }
                        self.stream.pass(length, |_| ()).await?;
                    } else if let Some(body) = self.stream.incoming.get(..length) {
                        rows::take(body, &mut progress.collector)?;
                        self.stream.incoming.advance(length);
                    } else {
                        rows::stream(&mut self.stream, &mut progress.collector).await?;
                    }
                    if progress.collector.has_piece() && !progress.pass_on_piece().await {
                        return Ok(());
                    }
                }
                tag @ (backend::ERROR_RESPONSE_TAG | backend::NOTICE_RESPONSE_TAG) => {
                    let kept = length.min(MAX_BUFFERED_BYTES);
                    self.stream.need(HEADER_BYTES + kept).await?;
                    let message = self.stream.incoming.split_to(HEADER_BYTES + kept);
                    self.stream.pass(length - kept, |_| ()).await?;
                    let report = Report(&message[HEADER_BYTES..], self.encoding);
                    if tag == backend::ERROR_RESPONSE_TAG {
                        progress.failure.get_or_insert_with(|| report.error());
                        if let Some(index) = report.unreadable_bind().filter(|_| !progress.is_bound)
                        {
                            progress.stage = Stage::Binding(index);
                        }
                        if report.is_fatal() {
                            return Ok(());
                        }
                    } else {
                        notices.take(&report);
                    }
                }
                backend::ROW_DESCRIPTION_TAG => {
                    self.stream.need(HEADER_BYTES + length).await?;
                    let message = self.stream.incoming.split_to(HEADER_BYTES + length);
                    let (columns, origin) =
                        messages::columns(&message[HEADER_BYTES..], self.encoding)?;
                    progress.collector.set_columns(columns, origin);
                    progress.described();
                }
                _ => match Message::parse(&mut self.stream.incoming)? {
                    Some(message) => self.receive(&message, progress)?,
                    None => self.stream.need(HEADER_BYTES + length).await?,
                },
            }
        }
        Ok(())
    }

    fn receive(&mut self, message: &Message, progress: &mut Progress<'_>) -> io::Result<()> {
        let index = progress.tables.len();
        let statement = progress.statements.get(index);
        match message {
            Message::ParseComplete => {
                progress.stage = Stage::Later;
                let sent =
                    progress.sent.get_mut(index).map(|sent| std::mem::replace(sent, Sent::Unnamed));
                if let (Some(Sent::Preparing(prepared)), Some(statement)) = (sent, statement) {
                    self.prepared
                        .push(statement.text.clone(), prepared)
                        .inspect(|(_, evicted)| self.release(evicted));
                }
            }
            Message::BindComplete => (progress.stage, progress.is_bound) = (Stage::Later, true),
            Message::ParameterDescription(body) => {
                progress.collector.set_parameters(messages::parameters(body)?)
            }
            Message::NoData => progress.described(),
            Message::CommandComplete(body) => progress.complete(body.tag()?),
            Message::EmptyQueryResponse => progress.complete(""),
            Message::ReadyForQuery(body) => {
                self.state = if body.status() == b'I' { State::Idle } else { State::InTransaction }
            }
            Message::CloseComplete
            | Message::ParameterStatus(_)
            | Message::NotificationResponse(_) => {}
            _ => {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidData,
                    "the server sent an unexpected message",
                ));
            }
        }
        Ok(())
    }
}

impl Progress<'_> {
    /// Hands the rows so far to the statement's sink, if it has one. False if that failed.
    async fn pass_on_piece(&mut self) -> bool {
        let statement = self.statements.get(self.tables.len());
        let Some(sink) = statement.and_then(|statement| statement.sink.as_ref()) else {
            return true;
        };
        // Pgpool-II may run a statement on one server after its guard has failed on another.
        if self.unexpected.is_some() || self.failure.is_some() {
            return false;
        }
        match (self.collector.take_piece(), sink.upgrade()) {
            (Err(error), _) => self.failure = Some(error),
            // A receiver that has gone knows why, and is the one to stop the call.
            (Ok(piece), Some(sink)) => drop(sink.send(piece).await),
            (Ok(_), None) => {}
        }
        self.failure.is_none()
    }

    fn described(&mut self) {
        let statement = self.statements.get(self.tables.len());
        let Some(statement) = statement.filter(|own| own.wanted == Wanted::ColumnsOnly) else {
            return;
        };
        self.complete("");
        if let Some((expected, table)) = statement.checks.expected.as_ref().zip(self.tables.last())
            && !expected.fits(table)
        {
            self.unexpected.get_or_insert(self.tables.len() - 1);
        }
    }

    fn complete(&mut self, tag: &str) {
        let next = self.statements.get(self.tables.len() + 1).map(|next| next.budget);
        let next = Collector::new(next.unwrap_or_default(), self.encoding);
        let finished = std::mem::replace(&mut self.collector, next).finish(tag);
        (self.stage, self.is_bound) = (Stage::Parsing, false);
        self.tables.push(finished.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            Table::default()
        }));
    }
}
