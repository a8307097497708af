//! Wardpost, with authentication, five guards and its audit log, beside a bare proxy and its peers.

mod counts;
mod http;
mod issuer;
mod large;
mod peers;
mod projects;
mod rounds;
mod start;
mod stdio;

use crate::report::Report;
use crate::wire::upstream;

/// `scripts/bench` knows which peers each needs.
pub(crate) const PARTS: [&str; 7] = ["http", "tokens", "large", "postgres", "peers", "stdio", "start"];

pub(crate) async fn run(parts: &[&str]) -> Report {
    let (mut report, upstream) = (Report::default(), upstream::serve_http());
    for &part in parts {
        match part {
            "http" => http::beside_nginx(&mut report, upstream).await,
            "tokens" => http::with_tokens(&mut report, upstream).await,
            "large" => large::measure(&mut report, upstream).await,
            "postgres" => http::on_postgres(&mut report, upstream).await,
            "peers" => http::beside_peers(&mut report, upstream).await,
            "stdio" => stdio::measure(&mut report).await,
            _ => start::measure(&mut report, upstream).await,
        }
        println!();
    }
    report
}
