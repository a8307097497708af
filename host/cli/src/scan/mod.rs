//! `wardpost scan`: shows what an agent would get if a tool returned some text.

mod scanner;

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::PathBuf;

use serde_json::json;
use wardpost_generation::{Configuration, Generation, Options, Purpose};
use wardpost_model::json::{Json, JsonError, Limits, Node, quote};
use wardpost_model::printable;

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::guards;
use scanner::Scanner;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(clap::Args)]
#[command(mut_arg("config", |config| {
    config.help("The configuration [default: ./wardpost.toml, or with none the injection guard alone]")
}))]
pub(crate) struct Arguments {
    /// The UTF-8 text to scan [default: stdin]
    file: Option<PathBuf>,
    /// Read {"id","text"} lines, and write {"id","text","findings"} for each
    #[arg(long)]
    jsonl: bool,
    /// Exit with status 1 if anything is found
    #[arg(long)]
    fail: bool,
    #[command(flatten)]
    config: ConfigFile,
}

struct Input {
    name: String,
    reader: Box<dyn BufRead>,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    let input = Input::open(arguments.file.as_ref().filter(|file| file.as_os_str() != "-"))?;
    let configuration = if arguments.config.is_absent() {
        Configuration::Default(guards::tables(&["injection-guard"]))
    } else {
        arguments.config.configuration()
    };
    let generation = Generation::load(Options { configuration, purpose: Purpose::Inspect }).await?;
    let limits = generation.config().limits;
    let mut scanner = Scanner::new(generation.policy());
    let outcome = if arguments.jsonl {
        scan_lines(input, limits, &mut scanner).await
    } else {
        scan_whole(input, limits, &mut scanner).await
    };
    match outcome {
        Ok(()) if scanner.failed > 0 => Err(Failure::job("a plugin failed, so the scan is incomplete")),
        Ok(()) | Err(Failure::OutputClosed) if arguments.fail && scanner.flagged > 0 => {
            Err(Failure::job(format!("texts with findings: {}", scanner.flagged)))
        }
        // What was never read must not pass for clean.
        Err(Failure::OutputClosed) if arguments.fail => Err(Failure::job("the output was closed early")),
        outcome => outcome,
    }
}

async fn scan_whole(mut input: Input, limits: Limits, scanner: &mut Scanner<'_>) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    let read = input.reader.by_ref().take(limits.bytes as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| input.fault(error))?;
    if bytes.len() > limits.bytes {
        return Err(input.fault(JsonError::TooLarge(limits.bytes)));
    }
    let text =
        str::from_utf8(&bytes).map_err(|error| input.fault(JsonError::NotUtf8(error.valid_up_to())))?;
    let scanned = scanner.scan(text).await.map_err(|error| input.fault(error))?;

    let (mut line, mut counted) = (1, 0);
    for removal in &scanned.removed {
        line += bytes[counted..removal.start].iter().filter(|&&byte| byte == b'\n').count();
        counted = removal.start;
        tracing::info!("{}:{line}: removed by {removal}", input.name);
    }
    scanned.notes.iter().for_each(|note| tracing::info!("{}: {note}", input.name));
    show(&scanned.text)
}

/// Scans JSON Lines. A bad line is reported, and the rest are still scanned.
async fn scan_lines(mut input: Input, limits: Limits, scanner: &mut Scanner<'_>) -> Result<(), Failure> {
    let (mut bad_lines, mut first_fault) = (0, None);
    for number in 1_u64.. {
        let Some(line) = input.line(limits.bytes).map_err(|error| input.fault(error))? else { break };
        if line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty()) {
            continue;
        }
        let place = format!("{}, line {number}", input.name);
        match scan_line(line.and_then(|line| Json::parse(line, limits)), &place, scanner).await {
            Ok(answer) => show(&answer)?,
            Err(cause) => {
                tracing::error!("{place}: {cause}");
                bad_lines += 1;
                first_fault.get_or_insert(format!("{place}: {cause}"));
            }
        }
    }
    first_fault.map_or(Ok(()), |first| {
        Err(Failure::input(format!("lines not scanned: {bad_lines}; the first is {first}")))
    })
}

async fn scan_line(
    record: Result<Json, JsonError>,
    place: &str,
    scanner: &mut Scanner<'_>,
) -> Result<String, String> {
    // The parser saw one line, and its count would contradict ours.
    let record = record.map_err(|error| error.to_string().replace(" line 1 ", " "))?;
    let text = record.root().get("text").and_then(Node::as_str);
    let text = text.ok_or(r#"it has no `text` string; each line is one {"id": …, "text": "…"}"#)?;
    let scanned = scanner.scan(&text).await.map_err(|error| error.to_string())?;
    scanned.notes.iter().for_each(|note| tracing::info!("{place}: {note}"));
    // The id is copied as it was spelled, so that no digit of a long number is lost.
    let id = record.root().get("id").map_or("null", Node::raw);
    Ok(format!("{{\"id\":{id},\"text\":{},\"findings\":{}}}\n", quote(&scanned.text), json!(scanned.removed)))
}

/// Prints `text`: exactly to a pipe, and with control characters escaped to a terminal.
fn show(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    let written = if stdout.is_terminal() {
        text.lines().try_for_each(|line| writeln!(stdout, "{}", printable(&line.replace('\t', "    "))))
    } else {
        stdout.write_all(text.as_bytes())
    };
    written.and_then(|()| stdout.flush()).map_err(Failure::output)
}

impl Input {
    fn open(file: Option<&PathBuf>) -> Result<Self, Failure> {
        let Some(file) = file else {
            return Ok(Self { name: "stdin".to_owned(), reader: Box::new(io::stdin().lock()) });
        };
        let name = file.display().to_string();
        let file =
            File::open(file).map_err(|error| Failure::input(format!("cannot scan {name}: {error}")))?;
        Ok(Self { name, reader: Box::new(BufReader::new(file)) })
    }

    /// The next line without its line feed. One past `limit` is skipped without being kept.
    fn line(&mut self, limit: usize) -> io::Result<Option<Result<Vec<u8>, JsonError>>> {
        let mut line = Vec::new();
        if self.reader.by_ref().take(limit as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.pop_if(|last| *last == b'\n').is_none() && line.len() > limit {
            self.reader.skip_until(b'\n')?;
            return Ok(Some(Err(JsonError::TooLarge(limit))));
        }
        if line.starts_with(BYTE_ORDER_MARK) {
            line.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(Some(Ok(line)))
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::input(format!("cannot scan {}: {cause}", self.name))
    }
}
