//! Tells whether a URI could be an expansion of a URI template (RFC 6570).
//!
//! The RFC defines only expansion. Like the servers' own SDKs, this also accepts values that are not percent-encoded.

/// Steps for one upstream's templates in one request: a fraction of a second, and far more than real templates take.
const STEPS: usize = 50_000_000;

/// Matches templates within a bound on the work, since upstreams choose both how many and how long they are.
pub(crate) struct Matcher {
    steps_left: usize,
}

impl Default for Matcher {
    fn default() -> Self {
        Self { steps_left: STEPS }
    }
}

enum Part<'a> {
    Literal(&'a str),
    /// What stands between braces.
    Expression(&'a str),
}

fn parts(mut template: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        let expression = template.strip_prefix('{').map(|rest| rest.split_once('}'));
        let (part, rest) = match expression {
            _ if template.is_empty() => return None,
            Some(Some((expression, rest))) => (Part::Expression(expression), rest),
            Some(None) => (Part::Literal(template), ""),
            None => {
                let (literal, rest) = template.split_at(template.find('{').unwrap_or(template.len()));
                (Part::Literal(literal), rest)
            }
        };
        template = rest;
        Some(part)
    })
}

/// The characters with one of which an expansion of `expression` starts, if any, and those that it cannot contain.
fn shape(expression: &str) -> (&'static str, &'static str) {
    match expression.bytes().next() {
        Some(b'+') => ("", ""),
        Some(b'#') => ("#", ""),
        Some(b'?' | b'&') => ("?&", "#"),
        Some(b'/') if expression.contains(['*', ',']) => ("/", "?#"),
        Some(b'/') => ("/", "/?#"),
        Some(b'.') => (".", "/?#"),
        Some(b';') => (";", "/?#"),
        // FastMCP writes a path of several segments as `{path*}`.
        _ if expression.ends_with('*') => ("", ""),
        _ => ("", "/"),
    }
}

/// One URI that `template` expands to. It leaves out the query, which is optional.
pub(crate) fn example(template: &str) -> String {
    let expand = |part| match part {
        Part::Literal(literal) => [literal, ""],
        Part::Expression(expression) => match shape(expression).0 {
            "?&" | "#" => ["", ""],
            start => [start, "x"],
        },
    };
    parts(template).flat_map(expand).collect()
}

impl Matcher {
    /// Whether `uri` could be an expansion of `template`. Past the bound on the work, any could.
    pub(crate) fn matches(&mut self, template: &str, uri: &str) -> bool {
        // Most templates are ruled out by their literal start.
        let shared =
            template.bytes().zip(uri.bytes()).take_while(|(own, given)| own == given && *own != b'{').count();
        if !self.spend(shared + 1) {
            return true;
        }
        if template.as_bytes().get(shared) != Some(&b'{') {
            return template == uri;
        }
        let uri = uri.as_bytes();
        // Where in the URI the parts so far may have ended.
        let mut ends = vec![false; uri.len() + 1];
        ends[0] = true;
        for part in parts(template) {
            let (Part::Literal(text) | Part::Expression(text)) = part;
            if !self.spend(text.len() + ends.len() * (1 + text.len() / 16)) {
                return true;
            }
            match part {
                Part::Literal(literal) => {
                    for end in (0..ends.len()).rev() {
                        let start = end.checked_sub(literal.len());
                        ends[end] =
                            start.is_some_and(|start| ends[start] && uri[start..end] == *literal.as_bytes());
                    }
                }
                Part::Expression(expression) => {
                    let ((starts, stops), mut is_inside) = (shape(expression), false);
                    for (at, end) in ends.iter_mut().enumerate() {
                        let may_start = *end;
                        *end |= is_inside;
                        let is_in = |set: &str| uri.get(at).is_some_and(|byte| set.as_bytes().contains(byte));
                        is_inside = (may_start && is_in(starts))
                            || ((is_inside || (may_start && starts.is_empty())) && !is_in(stops));
                    }
                }
            }
        }
        ends[uri.len()]
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_matches_its_expansions_and_no_others() {
        for (template, expansions, others) in [
            (
                "db://{table}/rows",
                &["db://users/rows", "db://é/rows"][..],
                &["db://a/b/rows", "db://a/row"][..],
            ),
            ("file:///{+path}", &["file:///a/b.txt", "file:///"], &["file://host/a", "files:///a"]),
            ("file:///{path*}/raw", &["file:///a/raw/raw"], &["file:///a/raw/b"]),
            ("repo://{owner}{/path*}", &["repo://a", "repo://a/b/c"], &["repo://a/b?c"]),
            ("repo://x{/one}", &["repo://x/b"], &["repo://x/b/c", "repo://xy"]),
            ("s://all{?q,n}{&page}", &["s://all", "s://all?q=a/b&n=1", "s://all?page=2"], &["s://allq"]),
            ("a://b{.kind}{;x}{#part}", &["a://b.json;x=1#c/d", "a://b"], &["a://b/c"]),
            ("{+any}", &["memo:1"], &[]),
            ("a://{open", &["a://{open"], &["a://x"]),
            ("a://fixed", &["a://fixed"], &["a://fixed/more", "a://fix"]),
        ] {
            let matches = |uri: &&str| Matcher::default().matches(template, uri);
            assert!(expansions.iter().all(matches) && matches(&example(template).as_str()), "{template}");
            assert!(!others.iter().any(matches), "{template}");
        }
    }

    #[test]
    fn past_its_bound_it_claims_everything() {
        let mut matcher = Matcher { steps_left: 10_000 };
        assert!(!matcher.matches("{a}!", "aaa"));
        assert!(matcher.matches(&("{a}".repeat(200) + "!"), &"a".repeat(200)));
    }
}
