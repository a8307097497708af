//! The items of one upstream's list as an agent may read them.

use wardpost_mcp::{Definitions, ListKind};
use wardpost_model::Origin;
use wardpost_model::json::{Json, Kind, Limits, Node};

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::access::target_of_list;
use crate::listing::tools::screen_tools;
use crate::reply::{ClientBound, Reply};

/// Each of `definitions` that the agent may see, as the guards leave it.
pub(crate) async fn screen_items(
    context: &RequestContext,
    upstream: &str,
    kind: ListKind,
    definitions: &Definitions,
) -> Result<Vec<Json>, ProxyError> {
    let whole = format!(r#"{{"{}":[{}]}}"#, kind.member(), definitions.join(","));
    let whole = Json::parse(whole, Limits::NONE).map_err(ProxyError::by(upstream))?;
    if kind == ListKind::Tools {
        return screen_tools(context, upstream, items_of(&whole, kind).collect()).await;
    }
    let target = target_of_list(upstream, kind);
    let (screened, _) =
        context.screener().readable(&target, Origin::Description, whole.root()).await?.into_parts();
    // A client would refuse the whole list for one item that has no name.
    let named =
        items_of(&screened, kind).filter(|item| item.get("name").map(Node::kind) == Some(Kind::String));
    Ok(named.filter_map(|item| Json::parse(item.raw(), Limits::NONE).ok()).collect())
}

fn items_of(result: &Json, kind: ListKind) -> impl Iterator<Item = Node<'_>> {
    result.root().get(kind.member()).into_iter().flat_map(Node::items)
}

/// The answer to a request for a list, with `items` in one page.
pub(crate) fn one_page(context: &RequestContext, kind: ListKind, items: &[impl AsRef<str>]) -> Reply {
    let (member, items) = (kind.member(), items.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(","));
    let modern = if context.request.is_modern() { r#""resultType":"complete","ttlMs":0,"# } else { "" };
    let result = format!(r#"{{{modern}"cacheScope":"private","{member}":[{items}]}}"#);
    ClientBound::result(context.request.id(), &result).into()
}
