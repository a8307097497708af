//! The qualified form of a URI, which names its upstream. `/mcp` gives it out where two upstreams claim one URI.

const QUALIFIED: &str = "wardpost://";

/// A host of MCP Apps renders only this scheme, so the qualified form keeps it.
pub(crate) const UI: &str = "ui://";
const QUALIFIED_UI: &str = "ui://wardpost/";

/// The qualified form of the URI or template that `upstream` calls `own`.
pub(crate) fn qualified(upstream: &str, own: &str) -> String {
    match own.strip_prefix(UI) {
        Some(rest) => format!("{QUALIFIED_UI}{upstream}/{rest}"),
        None => format!("{QUALIFIED}{upstream}/{own}"),
    }
}

/// The upstream and its own URI, if `uri` is in the qualified form.
pub(crate) fn unqualified(uri: &str) -> Option<(&str, String)> {
    let (scheme, rest) = match uri.strip_prefix(QUALIFIED_UI) {
        Some(rest) => (UI, rest),
        None => ("", uri.strip_prefix(QUALIFIED)?),
    };
    rest.split_once('/').map(|(upstream, own)| (upstream, format!("{scheme}{own}")))
}

/// Whether an upstream's own URI or template would be taken for a qualified one, and so might lead to another upstream.
pub(crate) fn looks_qualified(own: &str) -> bool {
    own.starts_with(QUALIFIED) || own.starts_with(QUALIFIED_UI)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_uri_comes_back_from_its_qualified_form() {
        for own in
            ["file:///a/b", "memo:1", "ui://chart/main", "", "wardpost://other/x", "ui://wardpost/other/x"]
        {
            let uri = qualified("my_notes", own);
            assert_eq!(unqualified(&uri), Some(("my_notes", own.to_owned())));
            assert_eq!(uri.starts_with(UI), own.starts_with(UI));
        }
        assert_eq!(unqualified("file:///a/b"), None);
    }
}
