//! `wardpost hook`: judges one use of a coding agent's own tool.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wardpost_control::Gateway;
use wardpost_generation::{Options, Purpose};
use wardpost_hook::{Client, HookEvent};
use wardpost_model::Principal;
use wardpost_model::json::{Json, Limits};

use crate::failure::Failure;
use crate::sidecar::Sidecar;

/// The event is read before the configuration, whose own limits then apply to it.
const READ_LIMITS: Limits = Limits { bytes: 256 << 20, depth: 1000 };

/// The one exit status that stops a call. Any other lets it through.
const BLOCKING_STATUS: i32 = 2;

/// A client lets a call through when its hook times out, and Copilot's default timeout is 30 seconds.
const DEADLINE: Duration = Duration::from_secs(25);

/// Some clients write one before the event.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A client that finds two answers ignores both.
static IS_ANSWERED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The coding agent that runs the hook; with none, it is recognised from the event
    #[arg(long, value_name = "NAME", value_parser = client_parser())]
    client: Option<Client>,
    #[command(flatten)]
    sidecar: Sidecar,
}

fn client_parser() -> impl TypedValueParser<Value = Client> {
    PossibleValuesParser::new(Client::ALL.map(Client::name))
        .try_map(|name| Client::ALL.into_iter().find(|client| client.name() == name).ok_or("no such client"))
}

pub(crate) async fn run(Arguments { client, sidecar }: Arguments) -> Result<(), Failure> {
    block_on_panic(move |cause| wardpost_hook::unreadable(client?, cause));
    let event = match read_event(client) {
        Ok(event) => Arc::new(event),
        Err((sender, cause)) => {
            let reason = format!("stdin is not a tool hook's event: {cause}");
            let answer = sender.and_then(|it| wardpost_hook::unreadable(it, &format!("Wardpost: {reason}")));
            return answer_or_fail(answer, Failure::input(reason));
        }
    };
    let (in_panic, at_deadline) = (Arc::clone(&event), Arc::clone(&event));
    block_on_panic(move |cause| in_panic.failure(cause));
    // Claude Code waits ten minutes, and can be told to block after that.
    if event.client() != Client::ClaudeCode {
        thread::spawn(move || {
            thread::sleep(DEADLINE);
            exit_with(at_deadline.failure(&format!("that took more than {} seconds", DEADLINE.as_secs())));
        });
    }
    match judge(&event, sidecar).await {
        Ok(answer) => print(&answer).map_err(Failure::input),
        Err(failure) => answer_or_fail(event.failure(&failure.to_string()), Failure::input(failure)),
    }
}

/// The error has the client, if that is known, and the cause.
fn read_event(named: Option<Client>) -> Result<HookEvent, (Option<Client>, String)> {
    let mut input = Vec::new();
    let read = io::stdin().take(READ_LIMITS.bytes as u64 + 1).read_to_end(&mut input);
    read.map_err(|error| (named, error.to_string()))?;
    if input.starts_with(BYTE_ORDER_MARK) {
        input.drain(..BYTE_ORDER_MARK.len());
    }
    let message = Json::parse(input, READ_LIMITS).map_err(|error| (named, error.to_string()))?;
    let sender = Client::of(message.root(), named);
    HookEvent::read(message, named).map_err(|cause| (Some(sender), cause))
}

fn answer_or_fail(answer: Option<String>, failure: Failure) -> Result<(), Failure> {
    print(&answer.ok_or(failure)?).map_err(Failure::input)
}

/// Does nothing if there has been an answer.
fn print(answer: &str) -> io::Result<()> {
    let mut output = io::stdout().lock();
    if IS_ANSWERED.swap(true, Ordering::Relaxed) { Ok(()) } else { writeln!(output, "{answer}") }
}

fn exit_with(answer: Option<String>) -> ! {
    let is_answered = answer.is_some_and(|answer| print(&answer).is_ok());
    std::process::exit(if is_answered { 0 } else { BLOCKING_STATUS })
}

/// `answer_for` is given the cause.
fn block_on_panic(answer_for: impl Fn(&str) -> Option<String> + Send + Sync + 'static) {
    std::panic::set_hook(Box::new(move |panic| {
        let _ = writeln!(io::stderr(), "wardpost: {panic}");
        exit_with(answer_for("Wardpost itself failed"))
    }));
}

async fn judge(event: &HookEvent, sidecar: Sidecar) -> Result<String, Failure> {
    if event.is_judged_elsewhere() {
        return Ok("{}".into());
    }
    let gateway =
        Gateway::start(Options { configuration: sidecar.configuration(), purpose: Purpose::Hook }).await?;
    let answer =
        event.judge(&gateway, Principal::agent(&sidecar.agent(gateway.generation().config())?)).await;
    gateway.flush().await;
    answer.map_err(Failure::input)
}
