//! The upstream's stdio side: a shell child joins its stdin and stdout to a loopback socket.

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc;

use super::{Output, Received, State};
use crate::support::{Era, Message};

/// A marker line that the child sends after its environment, and again when its stdin closes.
const MARKER: &str = "--bridge--";

pub(super) fn command(port: u16) -> Vec<String> {
    let script = format!(
        "exec 3<>/dev/tcp/127.0.0.1/{port} 2>/dev/null; (env; echo {MARKER}; cat; echo {MARKER}) <&0 >&3 & exec cat <&3"
    );
    vec!["bash".into(), "-c".into(), script]
}

pub(super) async fn serve(socket: TcpStream, state: &State) {
    let (reader, mut writer) = socket.into_split();
    let mut lines = BufReader::new(reader).split(b'\n');
    let (sender, mut outputs) = mpsc::unbounded_channel();
    let read = async {
        let mut environment = String::new();
        while let Ok(Some(line)) = lines.next_segment().await
            && line != MARKER.as_bytes()
        {
            environment += &(String::from_utf8_lossy(&line) + "\n");
        }
        state.behaviour.lock().environments.push(environment);
        if state.era == Era::Older {
            state.listen(sender.clone(), None);
        }
        while let Ok(Some(line)) = lines.next_segment().await {
            if line != MARKER.as_bytes() {
                let message = Message::new(&line, None);
                state.handle(Received {
                    message,
                    era: state.era,
                    sender: sender.clone(),
                    headers: Default::default(),
                });
            } else if !state.behaviour.lock().outlives_stdin {
                break;
            }
        }
    };
    let write = async {
        while let Some(Output::Message(mut line) | Output::Answer(mut line)) = outputs.recv().await {
            line.push(b'\n');
            if writer.write_all(&line).await.is_err() {
                break;
            }
        }
    };
    tokio::select! { () = read => {}, () = write => {} }
}
