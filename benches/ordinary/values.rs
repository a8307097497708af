//! Makes up secrets of the kinds that people and generators choose.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::json;

use crate::random::Random;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const WORDS: &str = "amber anchor autumn badger bamboo biscuit canyon cobalt comet copper dragon falcon fjord garlic \
    glacier harbor hazel jungle lantern lemon maple marble meadow monkey nectar orbit otter pepper pirate purple \
    quartz rabbit river rocket saddle silver summer thunder tiger tulip velvet walnut winter yellow";

/// The value for a placeholder: a kind, and perhaps a length or another word that tells two of one kind apart.
pub(super) fn make(placeholder: &str, random: &mut Random) -> String {
    let (kind, argument) = placeholder.split_once(' ').unwrap_or((placeholder, ""));
    let length = || argument.parse::<usize>().unwrap();
    match kind {
        "password" => password(random),
        // A password manager's, for places that quote it.
        "symbols" => characters(&format!("{ALPHANUMERIC}!#$%&()*+-=?@^_~"), 20, random),
        "app-password" => [(); 4].map(|()| characters(LOWER, 4, random)).join(" "),
        "alphanumeric" => characters(ALPHANUMERIC, length(), random),
        "lower" => characters(&format!("{LOWER}0123456789"), length(), random),
        "upper" => characters("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", length(), random),
        "hex" => hex::encode(bytes(length() / 2, random)),
        "uuid" => {
            uuid::Builder::from_random_bytes(bytes(16, random).try_into().unwrap()).into_uuid().to_string()
        }
        // These two take a number of bytes.
        "base64" => BASE64_STANDARD.encode(bytes(length(), random)),
        "base64url" => BASE64_URL_SAFE_NO_PAD.encode(bytes(length(), random)),
        // The argument in base64, with a password for its `%`.
        "encoded" => BASE64_STANDARD.encode(argument.replace('%', &password(random))),
        // A token whose claims are the argument.
        "jwt" => {
            let header = json!({"alg": "HS256", "typ": "JWT"}).to_string();
            let parts = [header.into_bytes(), argument.into(), bytes(32, random)];
            parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".")
        }
        _ => unreachable!("no value is known for «{placeholder}»"),
    }
}

/// Five in eight are a generator's, and the rest a person's. None needs quotes in a script, YAML or XML.
fn password(random: &mut Random) -> String {
    let words: Vec<&str> = WORDS.split(' ').collect();
    let [first, second, third] = [(); 3].map(|()| *random.pick(&words));
    let (initial, rest) = first.split_at(1);
    let capitalised = initial.to_uppercase() + rest;
    match random.within(0..8) {
        0 | 1 => characters(ALPHANUMERIC, random.within(12..33) as usize, random),
        2 => {
            characters(ALPHANUMERIC, 2, random) + &characters(&format!("{ALPHANUMERIC}!%+-.@^_"), 14, random)
        }
        3 => hex::encode(bytes(16, random)),
        4 => BASE64_STANDARD.encode(bytes(18, random)),
        5 => format!("{capitalised}{}{}", random.within(1970..2027), random.pick(&["!", "", "@"])),
        6 => format!("{capitalised}{}{second}{}", random.pick(&["_", "-", "@", ""]), random.within(1..100)),
        _ => [first, second, third].join(*random.pick(&["-", ""])),
    }
}

fn characters(alphabet: &str, length: usize, random: &mut Random) -> String {
    (0..length).map(|_| char::from(*random.pick(alphabet.as_bytes()))).collect()
}

fn bytes(length: usize, random: &mut Random) -> Vec<u8> {
    (0..length).map(|_| random.within(0..256) as u8).collect()
}
