//! A socket with its two buffers.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::connect::Socket;

const READ_BYTES: usize = 32 << 10;

pub(super) struct Stream {
    socket: Socket,
    pub incoming: BytesMut,
    pub outgoing: BytesMut,
}

impl Stream {
    pub fn new(socket: Socket) -> Self {
        Self { socket, incoming: BytesMut::new(), outgoing: BytesMut::new() }
    }

    /// Waits until `incoming` holds this many bytes.
    pub async fn need(&mut self, bytes: usize) -> io::Result<()> {
        while self.incoming.len() < bytes {
            poll_fn(|context| self.poll_fill(context)).await?;
        }
        Ok(())
    }

    /// Passes the next `bytes` through `look`, without holding them.
    pub async fn pass(&mut self, mut bytes: usize, mut look: impl FnMut(&[u8])) -> io::Result<()> {
        while bytes > 0 {
            self.need(1).await?;
            let chunk = bytes.min(self.incoming.len());
            look(&self.incoming[..chunk]);
            self.incoming.advance(chunk);
            bytes -= chunk;
        }
        Ok(())
    }

    /// Whether the server has been silent since the last reply. It speaks unasked only to hang up.
    pub fn is_quiet(&mut self) -> bool {
        self.incoming.is_empty()
            && self.poll_read(&mut Context::from_waker(Waker::noop())).is_pending()
    }

    /// Gives back the memory that one large message took.
    pub fn trim(&mut self) {
        for buffer in [&mut self.incoming, &mut self.outgoing] {
            if buffer.is_empty() && buffer.try_reclaim(4 * READ_BYTES) {
                *buffer = BytesMut::new();
            }
        }
    }

    /// Closes our side, and reads until the server has closed its own.
    pub async fn close(&mut self) {
        // An error means that the socket is closed already.
        let _ = self.socket.shutdown().await;
        let _ = tokio::io::copy(&mut self.socket, &mut tokio::io::sink()).await;
    }

    /// Writes while it reads, since a server that cannot send its rows stops reading.
    fn poll_fill(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.send(context);
        self.poll_read(context)
    }

    /// Writes what the socket takes without waiting.
    pub fn send_now(&mut self) {
        self.send(&mut Context::from_waker(Waker::noop()));
    }

    fn send(&mut self, context: &mut Context<'_>) {
        while !self.outgoing.is_empty() {
            match Pin::new(&mut self.socket).poll_write(context, &self.outgoing) {
                Poll::Ready(Ok(written)) if written > 0 => self.outgoing.advance(written),
                // The read that follows finds the server's last words, which say more.
                Poll::Ready(_) => self.outgoing.clear(),
                Poll::Pending => break,
            }
        }
        let _ = Pin::new(&mut self.socket).poll_flush(context);
    }

    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.incoming.reserve(READ_BYTES / 2);
        pin!(self.socket.read_buf(&mut self.incoming)).poll(context).map(|read| match read? {
            0 => Err(io::Error::new(
                io::ErrorKind::UnexpectedEof,
                "the server closed the connection",
            )),
            _ => Ok(()),
        })
    }
}
