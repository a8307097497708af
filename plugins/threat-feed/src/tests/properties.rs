//! What holds for any name, and for any input.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wardpost_sdk::{ThreatFeed, json, testing};

use super::{feeds, load};

static LISTED: [(&str, &str); 7] = [
    ("path", ".env"),
    ("path", "my.env"),
    ("command", "q 1"),
    ("text", "seed * phrase"),
    ("domain", "evil.example"),
    ("ip", "::1"),
    ("hash", "0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b"),
];

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_domain_matches_in_any_spelling_and_no_neighbour_does(
        label in "[a-z]{1,12}",
        spellings in prop::collection::vec(0..3, 20),
        extra in "[a-z0-9]{1,4}",
    ) {
        let name = format!("{label}.example");
        let spelled: String = name.chars().zip(spellings).map(|(letter, spelling)| match spelling {
            0 => letter.to_string(),
            1 => letter.to_uppercase().to_string(),
            _ => format!("%{:02x}", u32::from(letter)),
        }).collect();
        feeds(&name).separates(
            &[&format!("get http://{spelled}/{extra} now"), &format!("{extra}.{spelled}")],
            &[&format!("{extra}{name}"), &format!("{spelled}{extra}"), &format!("{spelled}.{extra}")],
        );
    }

    #[test]
    fn no_feed_or_text_hides_a_listed_path(noise in r#"([a-f0-9./:%@#,;"'\\\[\]<é。 \n]|url|0x|rm|file:){0,60}"#) {
        let feeds = load(json!({}), format!("a.example\n::1\nb.example/c\n{noise}")).map_or_else(|_| feeds(""), |loaded| loaded.0);
        let found = feeds.ask(json!({"command": noise, "path": "/etc/shadow"}));
        prop_assert_eq!(&found[0].indicator, "/etc/shadow");
    }

    /// A line with a `%` is never skipped.
    #[test]
    fn skipping_lines_hides_nothing(
        listed in prop::sample::subsequence(&LISTED[..], 0..3),
        text in concat!(
            r"(( |\n|\n|/|x| -f|lorem ipsum)?(/ETC/Shadow|/etc/master|\.passwd|~/\.ssh/|id_rsa|RM -rf /|nc h -e sh|q 1|",
            r"seed|Phrase|\.env|evil|\.example|\[\.\]|\(dot\)|example|/etc/ｓhadow|::1|(0a1b){8})){0,8}",
        ),
    ) {
        let indicators: Vec<_> = listed.iter().map(|(kind, value)| json!({"type": kind, "value": value})).collect();
        let feeds = feeds(&json!({"wardpost_feed": 1, "indicators": indicators}).to_string());
        let found = |text: &str| -> Vec<String> {
            let matches = feeds.match_result(&testing::call("up__tool").result(json!(text)).build());
            matches.into_iter().map(|found| found.indicator).collect()
        };
        prop_assert_eq!(found(&text), found(&format!("% {}", text.replace('\n', "\n% "))));
    }
}
