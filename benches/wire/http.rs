//! HTTP/1.1 messages with a `Content-Length`, on a connection that is kept open.

use std::io::{self, IoSlice};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub(super) struct Connection {
    stream: TcpStream,
    buffer: Vec<u8>,
}

impl Connection {
    pub(super) fn new(stream: TcpStream) -> Self {
        stream.set_nodelay(true).unwrap();
        Self { stream, buffer: Vec::with_capacity(16 << 10) }
    }

    /// `head` is the first line and any other headers.
    pub(super) async fn write(&mut self, head: &str, body: &[&str]) -> io::Result<()> {
        let length: usize = body.iter().map(|piece| piece.len()).sum();
        let head = format!("{head}\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n");
        let mut pieces: Vec<_> =
            [&head.as_str()].into_iter().chain(body).map(|it| IoSlice::new(it.as_bytes())).collect();
        let mut left = &mut pieces[..];
        while !left.is_empty() {
            let written = self.stream.write_vectored(left).await?;
            IoSlice::advance_slices(&mut left, written);
        }
        Ok(())
    }

    /// The next message's head and body.
    pub(super) async fn read(&mut self) -> io::Result<(&str, &str)> {
        self.buffer.clear();
        let start = loop {
            self.fill().await?;
            if let Some(end) = self.buffer.windows(4).position(|bytes| bytes == b"\r\n\r\n") {
                break end + 4;
            }
        };
        let mut headers = text(&self.buffer[..start]).lines().filter_map(|line| line.split_once(": "));
        let length = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-length"));
        let end = start + length.map_or(0, |(_, length)| length.parse().unwrap());
        self.buffer.reserve(end - self.buffer.len());
        while self.buffer.len() < end {
            self.fill().await?;
        }
        Ok(text(&self.buffer).split_at(start))
    }

    /// The first bytes that arrive, however long the message is.
    pub(super) async fn read_start(&mut self) -> io::Result<String> {
        self.buffer.clear();
        self.fill().await?;
        Ok(String::from_utf8_lossy(&self.buffer).chars().take(500).collect())
    }

    async fn fill(&mut self) -> io::Result<()> {
        match self.stream.read_buf(&mut self.buffer).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}
