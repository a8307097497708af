//! The keys and numbers that standards and vendors publish for everyone to copy.

use std::sync::LazyLock;

use crate::find::words::WordSet;

/// How much of a sample's start identifies it.
const START_BYTES: usize = 10;

/// The start of each published sample, less any prefix such as `sk_test_`.
const PUBLISHED: &str = concat!(
    // OAuth 2.0: RFC 6749, 6750 and 7009
    "2YotnFZFEj tGzv3JOkF0 czZCaGRSa3 7Fjfp0ZBr1 gX1fBat3bV A3ddj3w mF_9.B5f-4 45ghiukldj h480djs93h vF9dft4qmT ",
    // OAuth 1.0: RFC 5849
    "kd94hf93k4 hh5s93j4hd hdhd0244k9 nnch734d00 pfkkdhi9sl kkk9d7dh3k j49sk3j29d dh893hdasi ad180jjd73 ",
    // OpenID Connect Core; HTTP Basic (RFC 7617); the key of the `otpauth` format's description
    "SlAV32hkKG 8xLOxBtZp8 QWxhZGRpbj JBSWY3DPEH ",
    // The signatures of the tokens of jwt.io, and of RFC 7515 and 7519
    "SflKxwRJSM KMUFsIDTnF TJVA95OrM7 dBjftJeZ4C ",
    // How every RSA, P-256 and Ed25519 public key starts, in DER and for SSH
    "MIGfMA0GCS MIIBIjANBg MIICIjANBg MFkwEwYHKo MCowBQYDK2 AAAAB3NzaC AAAAC3NzaC AAAAE2VjZH ",
    // AWS's secret key, the Azure Storage and Cosmos DB emulators, Stripe, GitHub and Flask
    "wJalrXUtnF Eby8vdM02x C2y6yDjf5/ 4eC39HqLyj BQokikJOvB 16C7e42F29 192b9bdd22 5f35237932",
);

/// Payment services' test cards, and the social security numbers of forms and advertisements.
static TEST_NUMBERS: WordSet = WordSet::new(
    "4111111111111111 4012888888881881 4222222222222 4000056655665556 4444333322221111 4917610000000000
     5555555555554444 5105105105105100 5200828282828210 5454545454545454 5500000000000004 5500005555555559
     5424000000000015 2223003122003222 2223000048400011 2221000000000009 378282246310005 371449635398431
     378734493671000 370000000000002 340000000000009 6011111111111117 6011000990139424 6011000000000004
     6011000000000012 6011981111111113 30569309025904 38520000023237 3056930009020004 36227206271667
     3530111333300000 3566002020360505 6200000000000005 123456789 111111111 111223333 078051120 219099999",
);

pub(in crate::find) fn is_published(value: &[u8]) -> bool {
    static STARTS: LazyLock<Vec<&[u8]>> = LazyLock::new(|| {
        let mut starts: Vec<_> = PUBLISHED.split(' ').map(str::as_bytes).collect();
        starts.sort_unstable();
        starts
    });
    // Django's `startproject` marks the key that it generates for development. The others are Stripe's, Mapbox's,
    // PostHog's and Supabase's keys for web pages.
    STARTS.binary_search(&&value[..value.len().min(START_BYTES)]).is_ok()
        || ["django-insecure-", "pk_live_", "pk_test_", "pk.eyJ", "phc_", "sb_publishable_"]
            .iter()
            .any(|start| value.starts_with(start.as_bytes()))
        || value.windows(7).any(|word| word == b"EXAMPLE")
}

/// One of Stripe's, which programmers type all day.
pub(in crate::find) fn is_test_only_card(digits: &[u8]) -> bool {
    digits == b"4242424242424242" || digits.starts_with(b"400000")
}

/// Another published number. People also use these to see whether a guard works.
pub(in crate::find) fn is_test_number(digits: &[u8]) -> bool {
    TEST_NUMBERS.contains(digits)
}
