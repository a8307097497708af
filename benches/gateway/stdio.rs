//! The time that `wrap` adds to a call over standard input and output.

use tokio::process::Command;

use super::peers;
use super::projects::{wrap, wrapping};
use super::rounds::{ROUNDS, TURN};
use crate::report::{Report, median, quantile};
use crate::wire::client::StdioClient;
use crate::wire::results::SIZES;
use crate::wire::upstream;

pub(super) async fn measure(report: &mut Report) {
    let (project, [program, argument]) = (wrapping(), upstream::command());
    let mut clients = [
        StdioClient::start(Command::new(&program).arg(&argument)).await,
        StdioClient::start(peers::fastmcp_command(&project).args(["stdio", &program, &argument])).await,
        StdioClient::start(&mut wrap(&project)).await,
    ];
    println!("{:<24}{:>12}{:>12}{:>12}", "stdio, median ms", "direct", "FastMCP", "Wardpost");
    let mut shares = Vec::new();
    for kilobytes in SIZES {
        let mut rounds = [[0.0; 3]; ROUNDS];
        for turns in &mut rounds {
            for (client, time) in clients.iter_mut().zip(turns) {
                *time = quantile(&mut client.load(kilobytes, TURN / 2).await, 0.5);
            }
        }
        let [direct, theirs, ours] = [0, 1, 2].map(|index| median(rounds.map(|turns| turns[index])));
        println!("{:<24}{direct:>12.3}{theirs:>12.3}{ours:>12.3}", format!("{kilobytes} KB"));
        shares.push(median(rounds.map(|[direct, theirs, ours]| (ours - direct) / (theirs - direct))));
    }
    report.at_most("time added at 1 KB, over what FastMCP adds", shares[0], "×", 0.1);
}
