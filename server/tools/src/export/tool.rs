//! `export_query`.

use pgwright_generated::export_query::{Args, Hook};
use pgwright_runtime::config::Permission;
use pgwright_runtime::engine::Call;
use pgwright_runtime::mcp::http::download_link;
use pgwright_runtime::result::{Attachment, Output};
use pgwright_runtime::{Code, Error, Result};

use super::file::Destination;
use super::format::Format;
use super::run::{Source, export};
use crate::Hooks;

impl Hook for Hooks {
    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let gated = call.gate(&args.sql, &args.params.unwrap_or_default(), Permission::Read)?;
        let folder = call.engine().settings.export.dir.as_deref().ok_or_else(|| {
            Error::new(Code::ConfigError, "there is no folder for exports")
                .with_hint("The operator can name one with --export-dir.")
        })?;
        let format = Format::named(args.format.as_str())?;
        let to = Destination::inside(folder, args.name.as_deref(), format)?;
        let file = export(call, Source::Statement(Box::new(gated)), &to).await?;
        let mut output = file.described();
        if let Some(uri) = download_link(call.engine(), call.caller(), &file.path)? {
            let name = file.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            output = output.with_fact("download", uri.as_str());
            let (mime_type, bytes) = (format.mime_type(), file.bytes);
            output.attachments.push(Attachment::Link { uri, name, mime_type, bytes });
        }
        Ok(output)
    }
}
