//! What a file's path says about the values in it.

use std::cell::OnceCell;

use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::{Call, Origin};

use super::text::{ends_with, is_one_of, mentions};
use super::words::{WordSet, split_last_word};

/// A longer argument is no path, and a longer command is a script that could print anything.
const PATH_BYTES: usize = 1024;

static PATH_ARGUMENTS: WordSet = WordSet::new(
    "path paths file files file_path filepath filename file_name notebook_path relative_path uri",
);
static TEST_FOLDERS: WordSet = WordSet::new(
    "test tests t __tests__ __mocks__ __fixtures__ __snapshots__ spec specs e2e cypress testing fixture fixtures
     testdata cassettes mocks testsuite unittest unittests testutil testutils testcases androidtest",
);
/// A folder's name of several words ends in one of these, as `integration-tests` and `Shop.Tests` do.
static TEST_ENDINGS: WordSet = WordSet::new("tests testdata testsuite fixtures mocks");
/// These follow `test` in a folder's name. Other words may, as in `test-cluster`, where the passwords are real.
static TEST_MATERIAL: WordSet = WordSet::new(
    "data files resources assets vectors cases suite util utils helper helpers support certs keys",
);
/// A call with one of these writes its file to another machine.
static REMOTE_ARGUMENTS: WordSet = WordSet::new("repo repository owner project_id bucket url host");
static DOCUMENTATION_FOLDERS: WordSet = WordSet::new(
    "doc docs docs_src documentation example examples sample samples tutorial tutorials man i18n l10n locale locales
     translations cookbook guides quickstart",
);
static DOCUMENTATION_NAMES: WordSet = WordSet::new(
    "readme changelog changes history contributing install news pkg-info metadata
     documentation usage faq quickstart tutorial upgrading openapi swagger",
);
/// Markdown is not among them, because people keep their own notes in it.
static DOCUMENTATION_EXTENSIONS: WordSet = WordSet::new("rst mdx adoc rdoc pod texi po pot");
static SCRIPT_EXTENSIONS: WordSet = WordSet::new("sh bash bats ps1");
static TEMPLATE_SUFFIXES: WordSet = WordSet::new("example sample template dist tmpl");
static DEVELOPMENT_WORDS: WordSet =
    WordSet::new("compose dev development devcontainer ci travis tox test testing");
static SECRETS_NAMES: WordSet = WordSet::new(
    "env envrc netrc _netrc pgpass npmrc pypirc git-credentials credentials secrets secret tfvars cnf s3cfg",
);
static CONFIGURATION_EXTENSIONS: WordSet = WordSet::new("yml yaml ini cfg conf config properties toml");
static SOURCE_EXTENSIONS: WordSet = WordSet::new(
    "py pyi js mjs cjs jsx ts mts cts tsx vue svelte rb go rs java kt scala cs php c h cc cpp hpp swift dart ex exs
     lua map ejs",
);

/// The kind of a file.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Format {
    /// One that exists to hold secrets, such as `.env` or `.netrc`.
    Secrets,
    /// One in which a value needs no quotes.
    Configuration,
    /// A program, in which a value without quotes is an expression.
    Source,
    /// A page of documentation.
    Manual,
    PrivateKey,
    /// A certificate or a public key.
    Public,
    #[default]
    Unknown,
}

/// What a file is there for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Purpose {
    Test,
    /// Documentation, examples and translations.
    Documentation,
    /// A model for a file of settings, such as `config.yml.example`. It is often made by copying the real one.
    Template,
    /// Starting services on a developer's machine or in CI.
    Development,
    #[default]
    Unknown,
}

/// The evidence of one path.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Place {
    pub(super) format: Format,
    pub(super) purpose: Purpose,
}

impl Place {
    pub(super) fn of(path: &[u8]) -> Self {
        // `tests/../app.py` is not in `tests`.
        let mut folders = path.rsplit(|byte| b"/\\".contains(byte)).take_while(|part| *part != b"..");
        let name = folders.next().unwrap_or_default();
        let parts = || name.split(|&byte| byte == b'.').filter(|part| !part.is_empty());
        let (stem, format) = (parts().next().unwrap_or_default(), format_of(name));
        let extension = parts().skip(1).last().unwrap_or_default();
        let is_in = |is_such: fn(&[u8]) -> bool| format != Format::Secrets && folders.clone().any(is_such);
        let is_program =
            format == Format::Source || SCRIPT_EXTENSIONS.contains(extension) && format != Format::Secrets;
        let is_host = [".com", ".org", ".net"].iter().any(|domain| ends_with(name, domain));
        let purpose = if is_in(is_test_folder) || is_program && is_test_name(stem, name) {
            Purpose::Test
        } else if parts().skip(1).any(|part| TEMPLATE_SUFFIXES.contains(part)) && !is_host {
            Purpose::Template
        } else if is_in(|folder| DOCUMENTATION_FOLDERS.contains(folder) || ends_with(folder, "examples"))
            || format == Format::Unknown && DOCUMENTATION_EXTENSIONS.contains(extension)
            || format == Format::Unknown && DOCUMENTATION_NAMES.contains(stem) && !name.starts_with(b".")
        {
            Purpose::Documentation
        } else if format != Format::Unknown && DEVELOPMENT_WORDS.has_word_of(name)
            || folders.any(|folder| is_one_of(folder, &["workflows", ".circleci", ".devcontainer"]))
        {
            Purpose::Development
        } else {
            Purpose::Unknown
        };
        let is_page = is_one_of(extension, &["md", "html"]) || DOCUMENTATION_EXTENSIONS.contains(extension);
        let is_manual = is_page && format == Format::Unknown && purpose == Purpose::Documentation;
        Self { format: if is_manual { Format::Manual } else { format }, purpose }
    }

    /// Whether the values in such a file are usually made up.
    pub(super) fn has_samples(self) -> bool {
        matches!(self.purpose, Purpose::Test | Purpose::Documentation | Purpose::Template)
    }

    /// What holds for a text that may come from either.
    fn or(self, other: Self) -> Self {
        let format = match (self.format, other.format) {
            (Format::PrivateKey, _) | (_, Format::PrivateKey) => Format::PrivateKey,
            (one, other) if one == other => one,
            _ => Format::Unknown,
        };
        let agree = self.purpose == other.purpose || self.has_samples() && other.has_samples();
        let stricter = if other.purpose == Purpose::Template { other } else { self };
        Self { format, purpose: if agree { stricter.purpose } else { Purpose::Unknown } }
    }
}

fn format_of(name: &[u8]) -> Format {
    let mut parts = name.split(|&byte| byte == b'.');
    let extension = parts.clone().skip(1).last().unwrap_or_default();
    let is_key_file = is_one_of(extension, &["", "pem", "key", "p8", "pk8", "ppk", "priv", "asc"]);
    if SOURCE_EXTENSIONS.contains(extension) {
        Format::Source
    } else if is_one_of(extension, &["pub", "crt", "cer", "cert", "csr", "crl", "sig"]) {
        Format::Public
    } else if parts.any(|part| SECRETS_NAMES.contains(part)) && !is_one_of(extension, &["md", "rst", "html"])
    {
        Format::Secrets
    } else if name.starts_with(b"openapi.") || name.starts_with(b"swagger.") {
        // The description of an API configures nothing.
        Format::Unknown
    } else if CONFIGURATION_EXTENSIONS.contains(extension) {
        Format::Configuration
    } else if !is_key_file {
        Format::Unknown
    } else if mentions(name, &["pub"]) {
        Format::Public
    } else if name.starts_with(b"id_") || mentions(name, &["key", "priv"]) {
        Format::PrivateKey
    } else if mentions(name, &["cert", "chain", "bundle"]) || name.starts_with(b"ca.") {
        Format::Public
    } else if is_one_of(extension, &["", "asc"]) {
        Format::Unknown
    } else {
        Format::PrivateKey
    }
}

fn is_test_folder(name: &[u8]) -> bool {
    let (rest, last) = split_last_word(name);
    TEST_FOLDERS.contains(name)
        || TEST_ENDINGS.contains(last)
        || TEST_MATERIAL.contains(last) && is_one_of(split_last_word(rest).1, &["test", "testing"])
}

fn is_test_name(stem: &[u8], name: &[u8]) -> bool {
    stem.starts_with(b"test_")
        || stem.starts_with(b"test-")
        || ends_with(stem, "conftest")
        || is_one_of(split_last_word(stem).1, &["test", "tests", "spec", "fixtures"])
        || mentions(name, &[".test.", ".spec.", ".cy.", ".stories."])
}

/// The file that a call reads or writes. The host is asked only if a value's fate depends on it.
pub(crate) struct CallPlace<'a> {
    pub(super) call: &'a Call<'a>,
    origin: Origin,
    place: OnceCell<Option<Place>>,
    is_remote: OnceCell<bool>,
}

impl<'a> CallPlace<'a> {
    pub(crate) fn new(call: &'a Call<'a>, origin: Origin) -> Self {
        Self { call, origin, place: OnceCell::new(), is_remote: OnceCell::new() }
    }

    /// Whether the file goes to a repository or a bucket, where others may read it at once.
    pub(super) fn is_remote(&self) -> bool {
        *self.is_remote.get_or_init(|| {
            let is_address = |leaf: LeafRef| {
                leaf.escaped_keys().next().filter(|key| REMOTE_ARGUMENTS.contains(key.as_bytes())).map(drop)
            };
            self.call.packed_argument_leaves().filter_map(is_address).next().is_some()
        })
    }

    /// None if the call names no file.
    pub(super) fn get(&self) -> Option<Place> {
        *self.place.get_or_init(|| {
            // The folders above a project, such as `~/examples/`, say nothing about its files.
            let mut roots = self.call.server_folders();
            roots.extend(self.call.working_folder());
            let place_of = |path: &str| {
                let inside =
                    roots.iter().filter_map(|root| path.strip_prefix(root.as_str())?.strip_prefix('/'));
                Place::of(inside.min_by_key(|rest| rest.len()).unwrap_or(path).as_bytes())
            };
            let arguments = self.call.packed_argument_leaves();
            let places = arguments.filter_map(|leaf| {
                let key = leaf.escaped_keys().take(2).find(|key| key.parse::<usize>().is_err())?;
                if leaf.text.len() > PATH_BYTES {
                    None
                } else if PATH_ARGUMENTS.contains(key.as_bytes()) {
                    Some(place_of(leaf.text))
                } else if self.origin == Origin::Result && matches!(key, "command" | "cmd") {
                    files_of_command(leaf.text).map(place_of).reduce(Place::or)
                } else {
                    None
                }
            });
            places.reduce(Place::or)
        })
    }
}

/// The words of a command such as `tail -n 5 keys/deploy` that look like files.
fn files_of_command(command: &str) -> impl Iterator<Item = &str> {
    let words = command.split(|sign: char| sign.is_whitespace() || "\"'|;&<>()".contains(sign));
    words.filter(|word| {
        let is_file = word.contains(['/', '.']) || word.starts_with("id_") || word.ends_with("_key");
        is_file && !word.starts_with('-') && *word != "/dev/null"
    })
}
