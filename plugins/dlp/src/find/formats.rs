//! The keys that announce their issuer with a prefix.

use super::hit::PRIVATE_KEY;
use super::text::{is_alphanumeric, is_base64, is_dotted, is_url_safe};

/// The prefixes, alphabet and length of one issuer's keys.
pub(super) struct KeyFormat {
    pub(super) rule: &'static str,
    pub(super) prefixes: &'static [&'static str],
    /// What may follow the prefix.
    pub(super) alphabet: fn(u8) -> bool,
    /// How many bytes must. Issuers lengthen their keys, so there is a most only where the prefix says little.
    pub(super) min_length: usize,
    pub(super) is_exact: bool,
}

const fn at_least(
    rule: &'static str,
    prefixes: &'static [&'static str],
    min_length: usize,
    alphabet: fn(u8) -> bool,
) -> KeyFormat {
    KeyFormat { rule, prefixes, alphabet, min_length, is_exact: false }
}

const fn exactly(
    rule: &'static str,
    prefixes: &'static [&'static str],
    length: usize,
    alphabet: fn(u8) -> bool,
) -> KeyFormat {
    KeyFormat { is_exact: true, ..at_least(rule, prefixes, length, alphabet) }
}

fn is_capital(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

fn is_hex(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}

fn is_path(byte: u8) -> bool {
    is_url_safe(byte) || byte == b'/'
}

/// Of two that match, the earlier names the key.
pub(super) const FORMATS: &[KeyFormat] = &[
    // Clouds and their tools
    exactly("aws-key", &["AKIA", "ASIA", "ABIA", "ACCA"], 16, is_capital),
    at_least("aws-key", &["ABSK"], 100, is_base64),
    exactly("google-key", &["AIza"], 35, is_url_safe),
    at_least("google-key", &["GOCSPX-"], 24, is_url_safe),
    at_least("google-key", &["ya29."], 30, is_dotted),
    exactly("alibaba-key", &["LTAI"], 20, is_alphanumeric),
    at_least("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], 64, is_hex),
    at_least("databricks-token", &["dapi"], 32, is_hex),
    at_least("vault-token", &["hvs.", "hvb."], 24, is_url_safe),
    at_least("doppler-token", &["dp.pt.", "dp.st.", "dp.sa."], 40, is_dotted),
    at_least("pulumi-token", &["pul-"], 40, is_hex),
    at_least("supabase-key", &["sbp_", "sb_secret_"], 30, is_url_safe),
    at_least("tailscale-key", &["tskey-"], 30, is_url_safe),
    at_least("grafana-token", &["glsa_"], 40, is_url_safe),
    at_least("grafana-token", &["glc_"], 32, is_base64),
    at_least("sentry-token", &["sntrys_", "sntryu_"], 60, |byte| is_base64(byte) || byte == b'_'),
    at_least("1password-token", &["ops_eyJ"], 100, |byte| is_base64(byte) || is_url_safe(byte)),
    // Models
    at_least("anthropic-key", &["sk-ant-"], 24, is_url_safe),
    at_least("openrouter-key", &["sk-or-v1-"], 64, is_hex),
    at_least("openai-key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], 20, is_url_safe),
    at_least("openai-key", &["sk-"], 32, is_alphanumeric),
    at_least("huggingface-token", &["hf_"], 30, is_alphanumeric),
    at_least("groq-key", &["gsk_"], 48, is_alphanumeric),
    at_least("xai-key", &["xai-"], 64, is_alphanumeric),
    at_least("perplexity-key", &["pplx-"], 48, is_alphanumeric),
    at_least("replicate-token", &["r8_"], 37, is_alphanumeric),
    // Code and work
    at_least("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 30, is_alphanumeric),
    at_least("github-token", &["github_pat_"], 60, is_url_safe),
    at_least("gitlab-token", &["glpat-", "gldt-", "glrt-", "glptt-", "gloas-", "glcbt-"], 20, is_dotted),
    at_least("atlassian-token", &["ATATT3", "ATCTT3"], 100, |byte| is_url_safe(byte) || byte == b'='),
    at_least("linear-key", &["lin_api_"], 40, is_alphanumeric),
    at_least("notion-token", &["ntn_"], 40, is_alphanumeric),
    at_least("postman-key", &["PMAK-"], 59, is_url_safe),
    // Packages
    at_least("npm-token", &["npm_"], 36, is_alphanumeric),
    at_least("pypi-token", &["pypi-AgE"], 50, is_url_safe),
    at_least("rubygems-key", &["rubygems_"], 48, is_hex),
    at_least("docker-token", &["dckr_pat_", "dckr_oat_"], 24, is_url_safe),
    // Chat and mail
    at_least(
        "slack-token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-"],
        20,
        is_url_safe,
    ),
    at_least("slack-webhook", &["hooks.slack.com/services/", "hooks.slack.com/triggers/"], 40, is_path),
    at_least("discord-webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], 70, is_path),
    exactly("twilio-key", &["SK"], 32, is_hex),
    at_least("sendgrid-key", &["SG."], 60, is_dotted),
    // Payments
    at_least("stripe-key", &["sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"], 20, is_alphanumeric),
    at_least("square-token", &["sq0atp-", "sq0csp-"], 22, is_url_safe),
    at_least("shopify-token", &["shpat_", "shpca_", "shppa_", "shpss_"], 32, is_hex),
    // An age identity, and PEM blocks in base64 as Kubernetes keeps them: PKCS #8, RSA, EC, OpenSSH, DSA, encrypted.
    at_least(PRIVATE_KEY, &["AGE-SECRET-KEY-1"], 58, is_capital),
    at_least(
        PRIVATE_KEY,
        &[
            "LS0tLS1CRUdJTiBQUklW",
            "LS0tLS1CRUdJTiBSU0EgUFJJ",
            "LS0tLS1CRUdJTiBFQyBQUklW",
            "LS0tLS1CRUdJTiBPUEVOU1NI",
            "LS0tLS1CRUdJTiBEU0EgUFJJ",
            "LS0tLS1CRUdJTiBFTkNSWVBURUQg",
        ],
        80,
        is_base64,
    ),
];
