//! `wardpost hook`: judges one use of a coding agent's own tool.

use std::io::{self, Read, Write};
use std::sync::Arc;

use wardpost_control::Gateway;
use wardpost_generation::{Options, Purpose};
use wardpost_hook::HookEvent;
use wardpost_model::Principal;
use wardpost_model::json::{Json, Limits};

use crate::failure::Failure;
use crate::sidecar::Sidecar;

/// The event is read before the configuration, whose own limits then apply to it.
const READ_LIMITS: Limits = Limits { bytes: 256 << 20, depth: 1000 };

/// The one exit status that stops a call. Any other lets it through.
const BLOCKING_STATUS: i32 = 2;

pub(crate) async fn run(sidecar: Sidecar) -> Result<(), Failure> {
    block_on_panic(None);
    let mut input = Vec::new();
    io::stdin().take(READ_LIMITS.bytes as u64 + 1).read_to_end(&mut input).map_err(Failure::input)?;
    let event = Json::parse(input, READ_LIMITS).map_err(|error| error.to_string()).and_then(HookEvent::read);
    let event = event
        .map(Arc::new)
        .map_err(|cause| Failure::input(format!("stdin is not a tool hook's event: {cause}")))?;
    block_on_panic(Some(Arc::clone(&event)));
    let answer = match judge(&event, sidecar).await {
        Ok(answer) => answer,
        Err(failure) => event.failure(&failure.to_string()).ok_or_else(|| Failure::input(failure))?,
    };
    writeln!(io::stdout(), "{answer}").map_err(Failure::input)
}

fn block_on_panic(event: Option<Arc<HookEvent>>) {
    std::panic::set_hook(Box::new(move |panic| {
        let _ = writeln!(io::stderr(), "wardpost: {panic}");
        let answer = event.as_ref().and_then(|event| event.failure("Wardpost itself failed"));
        let is_answered = answer.is_some_and(|answer| writeln!(io::stdout(), "{answer}").is_ok());
        std::process::exit(if is_answered { 0 } else { BLOCKING_STATUS })
    }));
}

async fn judge(event: &HookEvent, sidecar: Sidecar) -> Result<String, Failure> {
    if event.is_mcp() {
        return Ok("{}".into());
    }
    let gateway =
        Gateway::start(Options { configuration: sidecar.configuration(), purpose: Purpose::Hook }).await?;
    let answer =
        event.judge(&gateway, Principal::agent(&sidecar.agent(gateway.generation().config())?)).await;
    gateway.flush().await;
    answer.map_err(Failure::input)
}
