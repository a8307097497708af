//! What the errors of the search engines mean, and what the user can do about each.

/// One kind of failing response.
pub(super) struct Advice {
    pub(super) status: u16,
    /// Text in the body that tells it from others of its status, or nothing.
    pub(super) code: &'static str,
    pub(super) text: &'static str,
    pub(super) next: Next,
}

/// What the client does after a failing response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    /// What it does for that status from any source.
    Usual,
    /// It leaves the source alone, because a short wait changes nothing.
    BackOff,
    /// It goes on with the next request, because only this one was at fault.
    Continue,
}

pub(super) const SEARXNG: &[Advice] = &[
    Advice {
        status: 403,
        code: "",
        text: "add json to search.formats in its settings.yml",
        next: Next::Usual,
    },
    Advice {
        status: 429,
        code: "",
        text: "its limiter allows 4 searches an hour, unless this machine is under pass_ip in its limiter.toml",
        next: Next::Usual,
    },
];

pub(super) const BRAVE: &[Advice] = &[
    Advice { status: 401, code: "", text: "check the key in BRAVE_API_KEY", next: Next::Usual },
    Advice { status: 402, code: "", text: "the key's plan is used up", next: Next::Usual },
    Advice { status: 403, code: "", text: "check the key and its plan", next: Next::Usual },
    Advice {
        status: 422,
        code: "SUBSCRIPTION_TOKEN_INVALID",
        text: "check the key in BRAVE_API_KEY",
        next: Next::Usual,
    },
    Advice { status: 422, code: "VALIDATION", text: "it does not take this query", next: Next::Continue },
    Advice { status: 429, code: "QUOTA_LIMITED", text: "the key's plan is used up", next: Next::BackOff },
];

/// The advice for a response. The body is never quoted, since it may repeat the key.
pub(super) fn find<'a>(all: &'a [Advice], status: u16, body: &[u8]) -> Option<&'a Advice> {
    all.iter().find(|advice| advice.status == status && String::from_utf8_lossy(body).contains(advice.code))
}
