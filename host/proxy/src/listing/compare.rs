//! Compares each generation's grants and rules with the tools that its upstreams really have.

use futures_util::future::join_all;
use wardpost_control::Gateway;
use wardpost_generation::Generation;
use wardpost_mcp::Upstream;
use wardpost_mcp::protocol::Era;

/// Starts one child of each command, which the first agent to need it inherits, and warns
/// of grants and rules that match none of an upstream's tools.
/// A remote upstream is not contacted for this; it is compared once a client has listed it.
pub(crate) async fn compare_each_generation(gateway: Gateway) {
    let mut generations = gateway.generations();
    loop {
        let generation = gateway.generation();
        let comparisons: Vec<_> = generation
            .upstreams()
            .values()
            .map(|upstream| compare_with_tools(&generation, upstream))
            .collect();
        tokio::select! {
            _ = join_all(comparisons) => {}
            _ = generations.changed() => continue,
        }
        drop(generation);
        if generations.changed().await.is_err() {
            return;
        }
    }
}

async fn compare_with_tools(generation: &Generation, upstream: &Upstream) {
    let name = &upstream.spec().name;
    if let Some(catalog) = upstream.last_listed() {
        return generation.warn_about_unknown_tools(name, &catalog);
    }
    if !upstream.is_remote()
        && let Some(spare) = upstream.lease_spare()
    {
        let listed = async {
            let shared = spare.shared(Era::Legacy).await?;
            shared.connection.list_tools(shared.era).await
        };
        match listed.await {
            Ok(catalog) => generation.warn_about_unknown_tools(name, &catalog),
            Err(failure) => tracing::warn!("upstream {name} {failure}"),
        }
    }
}
