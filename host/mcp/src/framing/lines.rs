//! Messages as lines, for standard input and output.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::sync::mpsc;
use wardpost_model::json::Limits;

use super::buffer::MessageBuffer;
use crate::invalid_message::InvalidMessage;
use crate::message::Message;

/// What a Linux pipe holds, so that one read or write can empty or fill it.
const BUFFER_BYTES: usize = 64 << 10;

/// Reads one message from each line that is not blank.
pub struct Lines<R> {
    reader: BufReader<R>,
    line: MessageBuffer,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// Starts reading.
    pub fn new(reader: R) -> Self {
        Self {
            reader: BufReader::with_capacity(BUFFER_BYTES, reader),
            line: MessageBuffer::new(Limits::default(), 0),
        }
    }

    /// The next line, or nothing once the stream has ended or broken. `limits` is asked as bytes arrive,
    /// because a reload may change them during the wait.
    pub async fn next(&mut self, limits: impl Fn() -> Limits) -> Option<Result<Message, InvalidMessage>> {
        loop {
            let read = self.reader.fill_buf().await.ok()?;
            let (end, is_closed) = (memchr::memchr(b'\n', read), read.is_empty());
            let piece = &read[..end.unwrap_or(read.len())];
            self.line.limits = limits();
            self.line.push(piece);
            let length = piece.len() + usize::from(end.is_some());
            self.reader.consume(length);
            if end.is_some() || is_closed {
                let message = self.finish_line();
                if message.is_some() || is_closed {
                    return message;
                }
            }
        }
    }

    /// The message on the line that has just ended. None if it is blank.
    fn finish_line(&mut self) -> Option<Result<Message, InvalidMessage>> {
        match self.line.finish() {
            Ok(line) if line.trim_ascii().is_empty() => None,
            Ok(mut line) => {
                line.pop_if(|last| *last == b'\r');
                Some(Message::parse(line, self.line.limits))
            }
            Err(invalid) => Some(Err(invalid)),
        }
    }
}

/// Writes each message as a line, until the last sender is gone.
pub async fn write_lines(
    mut messages: mpsc::Receiver<impl Into<Message>>,
    writer: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(BUFFER_BYTES, writer);
    while let Some(message) = messages.recv().await {
        writer.write_all(&message.into().to_line()).await?;
        writer.write_all(b"\n").await?;
        if messages.is_empty() {
            writer.flush().await?;
        }
    }
    Ok(())
}
