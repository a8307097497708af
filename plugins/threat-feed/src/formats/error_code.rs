//! Tells a server's error code, such as `rate_limit.exceeded`, from a list of one domain.

use crate::indicator::{Key, Kind, with_key};

/// The reserved top-level domains, and the generic ones that blocklists mostly have. Countries' have two letters.
const USUAL_ENDINGS: &str = "example test invalid internal local lan corp home onion arpa \
    com net org edu gov mil int info biz name pro mobi asia \
    app art autos bar best bid blog bond buzz cam cfd click cloud club cyou date dev digital download email fit fun \
    guru help host icu ink lat life link live loan lol men mom monster mov network news one online page party pics \
    quest racing rest review run sbs shop site space store stream support tech today top trade vip wang website win \
    work world xin xyz zip zone";

/// Whether all of `text` is one word that has the form of a domain, but not a usual ending.
pub(super) fn is_error_code(text: &str) -> bool {
    let word = text.trim().trim_matches('"');
    let is_usual = |ending: &str| {
        ending.len() == 2
            || ending.starts_with("xn--")
            || USUAL_ENDINGS.split(' ').any(|usual| usual == ending)
    };
    let has_unusual_ending =
        |key: Key| matches!(key, Key::Domain(name) if !name.rsplit('.').next().is_some_and(is_usual));
    !word.contains(char::is_whitespace) && with_key(Kind::Domain, word, has_unusual_ending) == Some(true)
}
