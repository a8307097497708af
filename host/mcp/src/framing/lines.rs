//! Messages as lines, for standard input and output.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::sync::mpsc;
use wardpost_model::json::Limits;

use super::gather::Gather;
use crate::{Message, Refusal};

/// What a Linux pipe holds, so that one read or write can empty or fill it.
const BUFFER_BYTES: usize = 64 << 10;

/// Reads one message from each line that is not blank.
pub struct Lines<R> {
    reader: BufReader<R>,
    gather: Gather,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// Starts reading.
    pub fn new(reader: R) -> Self {
        Self {
            reader: BufReader::with_capacity(BUFFER_BYTES, reader),
            gather: Gather::new(Limits::default()),
        }
    }

    /// The next line, or nothing once the stream has ended or broken. `limits` is asked as bytes arrive,
    /// because a reload may change them during the wait.
    pub async fn next(&mut self, limits: impl Fn() -> Limits) -> Option<Result<Message, Refusal>> {
        loop {
            let buffer = self.reader.fill_buf().await.ok()?;
            self.gather.limits = limits();
            if buffer.is_empty() {
                return self.gather.finish(&[], parse_line).and_then(Option::transpose).transpose();
            }
            let Some(end) = memchr::memchr(b'\n', buffer) else {
                let length = buffer.len();
                self.gather.push(buffer);
                self.reader.consume(length);
                continue;
            };
            let line = self.gather.finish(&buffer[..end], parse_line);
            self.reader.consume(end + 1);
            if let Some(line) = line.and_then(Option::transpose).transpose() {
                return Some(line);
            }
        }
    }
}

fn parse_line(line: &[u8], limits: Limits) -> Option<Result<Message, Refusal>> {
    (!line.trim_ascii().is_empty()).then(|| Message::parse(line.strip_suffix(b"\r").unwrap_or(line), limits))
}

/// Writes each message as a line, until the last sender is gone.
pub async fn write_lines(
    mut messages: mpsc::Receiver<impl Into<Message>>,
    writer: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(BUFFER_BYTES, writer);
    while let Some(message) = messages.recv().await {
        writer.write_all(&super::one_line(&message.into())).await?;
        writer.write_all(b"\n").await?;
        if messages.is_empty() {
            writer.flush().await?;
        }
    }
    Ok(())
}
