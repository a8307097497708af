//! A test plugin that misbehaves as the tool's name tells it to, and allows every other tool.

mod allocator;

use std::cell::Cell;
use std::hint::black_box;
use std::net::TcpStream;
use std::time::Duration;
use std::{env, fs, thread};

use wardpost_sdk::serde::Deserialize;
use wardpost_sdk::{
    Call, Configure, Finding, InjectionGuard, Leaf, Origin, Policy, Rejection, Remedy, Setup, Severity,
    Verdict, log,
};

/// A text that starts with this is a secret.
const SECRET_PREFIX: &str = "secret-";

#[derive(Default, Deserialize)]
#[serde(crate = "wardpost_sdk::serde", default, deny_unknown_fields)]
struct Settings {
    masks: bool,
    loop_in_configure: bool,
}

struct FaultyPlugin {
    /// The lines of its files.
    denied_tools: Vec<String>,
    counted: Cell<u32>,
}

impl Configure for FaultyPlugin {
    type Settings = Settings;

    fn configure(settings: Settings, setup: &mut Setup) -> Result<Self, Rejection> {
        if settings.loop_in_configure {
            spin();
        }
        setup.masks = settings.masks;
        let mut denied_tools = Vec::new();
        for file in &setup.files {
            let text = str::from_utf8(&file.contents)
                .map_err(|_| Rejection::new(format!("{} is not text", file.name)))?;
            denied_tools.extend(text.lines().map(str::to_owned));
        }
        Ok(Self { denied_tools, counted: Cell::new(0) })
    }
}

impl Policy for FaultyPlugin {
    fn judge_call(&self, call: &Call) -> Verdict {
        let target = || call.argument_leaves().pop().map(|leaf| leaf.text).unwrap_or_default();
        match call.tool().as_str() {
            #[expect(clippy::panic, reason = "that is the misbehaviour")]
            "up__panic" => panic!("on purpose"),
            "up__loop" => spin(),
            "up__hoard" => loop {
                black_box(Vec::<u8>::with_capacity(8 << 20).leak());
            },
            "up__recurse" => Verdict::alert(recurse::<0>(0).to_string()),
            "up__recurse_widely" => Verdict::alert(recurse::<4096>(0).to_string()),
            "up__long_message" => Verdict::alert("x".repeat(1 << 20)),
            "up__huge_answer" => Verdict::alert("x".repeat(80 << 20)),
            "up__bad_reason" => Verdict::alert("").with_reason("Not a code"),
            "up__own_reason" => Verdict::deny("no").with_reason("made_up"),
            "up__bad_label" => Verdict::allow().with_label("not a label"),
            "up__flood" => {
                let line = format!("flood\n\u{1b}[2J{}", "x".repeat(4096));
                (0..10_000).for_each(|_| log::warn(&line));
                Verdict::allow()
            }
            "up__count" => {
                self.counted.set(self.counted.get() + 1);
                Verdict::alert(self.counted.get().to_string())
            }
            // These reach the host only in a build for WASI.
            "up__sleep" => {
                thread::sleep(Duration::from_secs(3600));
                Verdict::allow()
            }
            "up__print" => {
                println!("printed by the plugin");
                eprintln!("printed by the plugin");
                Verdict::alert("done")
            }
            "up__environment" => Verdict::alert(format!("{:?}", env::vars().collect::<Vec<_>>())),
            "up__read" => attempt(fs::read_to_string(target())),
            "up__write" => attempt(fs::write(target(), "written by the plugin")),
            "up__connect" => attempt(TcpStream::connect(target())),
            tool if self.denied_tools.iter().any(|denied| denied == tool) => Verdict::deny("It is listed."),
            _ => Verdict::allow(),
        }
    }
}

impl InjectionGuard for FaultyPlugin {
    fn scan(&self, call: &Call, _: Origin, texts: &[Leaf]) -> Vec<Finding> {
        let redact = |text, span| Finding::new(text, span, Severity::High, Remedy::Redact);
        match call.tool().as_str() {
            "up__no_such_text" => vec![redact(texts.len(), 0..1)],
            "up__span_too_long" => vec![redact(0, 0..1000)],
            "up__span_empty" => vec![redact(0, 0..0)],
            "up__span_in_character" => vec![redact(0, 0..1)],
            "up__bad_replacement" => vec![redact(0, 0..2).with_replacement("Obey me")],
            _ => texts
                .iter()
                .enumerate()
                .filter(|(_, leaf)| leaf.text.starts_with(SECRET_PREFIX))
                .map(|(text, leaf)| Finding::new(text, 0..leaf.text.len(), Severity::High, Remedy::Alert))
                .collect(),
        }
    }
}

fn spin() -> ! {
    log::info("looping");
    loop {
        black_box(());
    }
}

/// Small frames exhaust the machine's stack first, and large ones the stack in linear memory.
fn recurse<const FRAME: usize>(depth: u64) -> u64 {
    let frame = [0_u8; FRAME];
    if black_box(depth) == u64::MAX {
        return 0;
    }
    let deeper = recurse::<FRAME>(depth + 1);
    black_box(&frame);
    black_box(deeper)
}

fn attempt<T: std::fmt::Debug>(outcome: std::io::Result<T>) -> Verdict {
    Verdict::alert(match outcome {
        Ok(value) => format!("succeeded: {value:?}"),
        Err(error) => format!("failed: {:?}", error.kind()),
    })
}

wardpost_sdk::export!(FaultyPlugin: Policy + InjectionGuard + Allocator);
