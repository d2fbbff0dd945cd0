//! Moves a `DataRow` from the socket into a collector, in pieces when it is large.

use std::io;

use bytes::Buf;

use super::stream::Stream;
use crate::result::Collector;

/// Takes a row that is wholly in the buffer.
pub(super) fn take(mut body: &[u8], collector: &mut Collector) -> io::Result<()> {
    for _ in 0..body.try_get_u16()? {
        match usize::try_from(body.try_get_i32()?) {
            Ok(length) => {
                collector.push_cell(body.split_off(..length).ok_or(io::ErrorKind::InvalidData)?)
            }
            Err(_) => collector.push_null(),
        }
    }
    Ok(())
}

/// Takes a row of any size, holding only what the collector keeps.
pub(super) async fn stream(stream: &mut Stream, collector: &mut Collector) -> io::Result<()> {
    stream.need(2).await?;
    for _ in 0..stream.incoming.get_u16() {
        stream.need(4).await?;
        let Ok(length) = usize::try_from(stream.incoming.get_i32()) else {
            collector.push_null();
            continue;
        };
        let kept_bytes = length.min(collector.cell_allowance());
        let mut kept = Vec::with_capacity(kept_bytes);
        stream.pass(kept_bytes, |chunk| kept.extend_from_slice(chunk)).await?;
        if kept_bytes == length {
            collector.push_cell(&kept);
        } else {
            let mut chars = collector.count_chars(&kept);
            stream.pass(length - kept_bytes, |chunk| chars += collector.count_chars(chunk)).await?;
            collector.push_start(&kept, chars);
        }
    }
    Ok(())
}
