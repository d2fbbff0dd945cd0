//! Moves rows from PostgreSQL to a thread that writes them, and reports how far it has come.
//!
//! Only a few pieces of the result are in memory at once: a slow disk holds the server back.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::Gated;
use pgwright_runtime::mcp::CancellationToken;
use pgwright_runtime::result::{Column, ColumnType, Output, Table};
use pgwright_runtime::{Code, Error, Result};
use tokio::sync::{mpsc, watch};

use super::encoder::listed;
use super::file::{Destination, unwritable};
use super::format::Format;
use super::meter::Metered;

/// How many pieces may wait for the writer.
const WAITING_PIECES: usize = 4;

/// What is to be exported.
pub(super) enum Source {
    /// The result of a statement, which is streamed.
    Statement(Box<Gated>),
    /// Rows that a tool has made already.
    Table(Table),
}

/// A finished file.
pub(super) struct Exported {
    pub path: PathBuf,
    pub rows: u64,
    pub bytes: u64,
    pub notices: Vec<String>,
}

impl Exported {
    /// The reply that tells of it.
    pub fn described(&self) -> Output {
        let mut table = Table::new([
            ("path", ColumnType::TEXT),
            ("rows", ColumnType::BIGINT),
            ("bytes", ColumnType::BIGINT),
        ]);
        let cells =
            [self.path.display().to_string(), self.rows.to_string(), self.bytes.to_string()];
        table.push(cells.iter().map(|cell| Some(cell.as_str())));
        let rows_delivered = self.rows.try_into().ok();
        Output { notices: self.notices.clone(), rows_delivered, ..table.into() }
    }
}

/// Writes the file. Dropping the future stops the statement, and leaves nothing behind.
pub(super) async fn export(call: &Call, source: Source, to: &Destination) -> Result<Exported> {
    let described = match &source {
        Source::Statement(gated) => {
            call.fetch(gated.clone().into_statement().describe_only()).await?.columns
        }
        Source::Table(table) => table.columns.clone(),
    };
    if described.is_empty() {
        return Err(Error::invalid("the result has no columns"));
    }
    let max_bytes = call.engine().settings.export.max_bytes();
    let (file, draft) = to.draft()?;
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::FileTooLarge => too_large(max_bytes),
        _ => unwritable(&to.folder, &cause),
    };
    let stop = CancellationToken::new();
    let _stops_the_writer = stop.drop_guard_ref();
    let out = Metered::new(file.try_clone().map_err(failed)?, max_bytes, stop.clone());

    let (sink, pieces) = mpsc::channel(WAITING_PIECES);
    let (count, counted) = watch::channel(0);
    let (format, folder) = (to.format, to.folder.clone());
    let writer = tokio::task::spawn_blocking(move || {
        let notices = write(pieces, &described, format, out, &folder, &count)?;
        // Otherwise a power cut could leave the name with only a part of the contents.
        file.sync_data()?;
        Ok((notices, file.metadata()?.len()))
    });
    let written = async { writer.await.map_err(Error::internal)?.map_err(failed) };
    let ((announced, mut notices), (own_notices, bytes), rows) =
        tokio::try_join!(read(call, source, sink), written, report(call, counted))?;
    if announced.is_some_and(|announced| announced != rows) {
        return Err(Error::internal("the file does not hold the rows that PostgreSQL counted"));
    }
    notices.extend(own_notices);
    Ok(Exported { path: to.publish(draft)?, rows, bytes, notices })
}

/// Sends all the rows, in at least one piece. Gives PostgreSQL's count of them, and its notices.
async fn read(
    call: &Call,
    source: Source,
    sink: mpsc::Sender<Table>,
) -> Result<(Option<u64>, Vec<String>)> {
    let (last, announced, notices) = match source {
        Source::Table(table) => (vec![table], None, Vec::new()),
        Source::Statement(gated) => {
            let database = call.database()?.clone().with_timeout(timeout(call)?);
            let statement = gated.into_statement().streamed(&sink);
            let reading = database.begin_read().await?;
            let (last, notices) = reading.finish_with(vec![statement]).await.map_err(advised)?;
            let count =
                last.last().and_then(|table| table.tag.strip_prefix("SELECT ")?.parse().ok());
            (last, count, notices)
        }
    };
    for piece in last {
        // A writer that has gone reports why.
        let _ = sink.send(piece).await;
    }
    Ok((announced, notices))
}

fn timeout(call: &Call) -> Result<Duration> {
    let of_spec = call.spec().timeout_ms.map(|ms| Duration::from_millis(ms.into()));
    let chosen = call.engine().settings.export.timeout.or(of_spec);
    Ok(chosen.unwrap_or(call.database()?.settings.export_timeout))
}

fn advised(error: Error) -> Error {
    match error.code {
        Code::QueryTimeout => error.with_hint("The operator sets it with --export-timeout-ms, up to the role's own statement_timeout."),
        _ => error,
    }
}

fn write(
    mut pieces: mpsc::Receiver<Table>,
    described: &[Column],
    format: Format,
    out: Metered,
    folder: &Path,
    count: &watch::Sender<u64>,
) -> io::Result<Vec<String>> {
    let first = pieces.blocking_recv().ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut columns = first.columns.clone();
    // Rows arrive before the catalog can be asked about their types, so it was asked beforehand.
    for column in columns.iter_mut().filter(|column| column.ty == ColumnType::UNKNOWN) {
        if let Some(known) = described.iter().find(|known| known.type_oid == column.type_oid) {
            column.ty = known.ty.clone();
        }
    }
    let renamed = make_names_unique(&mut columns);
    let mut encoder = format.encoder(columns, out, folder)?;
    for piece in std::iter::once(first).chain(std::iter::from_fn(|| pieces.blocking_recv())) {
        encoder.write(&piece)?;
        count.send_modify(|rows| *rows += piece.len() as u64);
    }
    Ok(renamed.into_iter().chain(encoder.finish()?).collect())
}

/// Reports the rows written until the writer ends, and gives their number.
async fn report(call: &Call, mut counted: watch::Receiver<u64>) -> Result<u64> {
    while counted.changed().await.is_ok() {
        let rows = *counted.borrow_and_update();
        call.progress(rows, None, format_args!("{rows} rows exported"));
    }
    Ok(*counted.borrow())
}

/// Numbers the later columns of one name, since most readers would keep only one of them.
fn make_names_unique(columns: &mut [Column]) -> Option<String> {
    let mut taken: HashSet<_> = columns.iter().map(|column| column.name.clone()).collect();
    let (mut seen, mut renamed) = (HashSet::new(), Vec::new());
    for column in columns.iter_mut().filter(|column| !seen.insert(column.name.clone())) {
        let mut numbered = (2..).map(|number: u32| format!("{}_{number}", column.name));
        column.name = numbered.find(|name| taken.insert(name.clone()))?;
        renamed.push(column.name.as_str());
    }
    (!renamed.is_empty())
        .then(|| format!("Columns that repeat a name were renamed: {}.", listed(renamed)))
}

fn too_large(max_bytes: u64) -> Error {
    let message = format!("the export passed the limit of {max_bytes} bytes, so no file was kept");
    Error::new(Code::ResultTooLarge, message).with_hint(
        "Export fewer rows or columns. The operator sets the limit with --export-byte-limit.",
    )
}
