//! Loads the present configuration and drafts of the new one, and finds the others that share their store.

use std::io;
use std::path::Path;

use wardpost_generation::{
    Configuration, Generation, Inputs, LoadError, Loader, Options, Purpose, saved_policy_sha256,
};
use wardpost_learn::Provenance;
use wardpost_model::config::{Cases, Config};
use wardpost_store::{AuditLog, Manifest, SavedConfiguration};

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::sidecar::default_text;

/// Stands where the path of the configuration of `wrap` and `hook` would, when they are given none.
const DEFAULT_NAME: &str = "the default configuration";

/// The configuration whose calls are learnt from.
pub(super) struct Present {
    pub(super) generation: Generation,
    pub(super) cases: Option<Cases>,
    /// What the store knows it by.
    name: String,
}

impl Present {
    /// A case that fails is to be reported, so it does not stop the load.
    pub(super) async fn load(file: &ConfigFile) -> Result<Self, Failure> {
        let configuration =
            if file.is_absent() { Configuration::Default(default_text()) } else { file.configuration() };
        let loader = Loader::new(Options { configuration, purpose: Purpose::Inspect })?;
        let (mut inputs, path) = (Inputs::default(), loader.path());
        let cases = path.as_deref().map(read_cases).transpose()?.flatten();
        let generation = match (loader.load(&mut inputs, None).await, &cases) {
            (Err(LoadError::Cases(_)), Some(cases)) => {
                inputs.substitute(cases.source.path(), None);
                loader.load(&mut inputs, None).await?
            }
            (loaded, _) => loaded?,
        };
        let name = path.map_or(DEFAULT_NAME.into(), |path| path.to_string_lossy().into_owned());
        Ok(Self { generation, cases, name })
    }

    /// Which records in `log` are its own.
    pub(super) async fn provenance(&self, log: &AuditLog) -> Result<Provenance<'_>, Failure> {
        let identify = |name: &str, text: &str, files: &Manifest| {
            let config = Config::parse(&Path::new("/").join(name), text).ok()?;
            // A hash that cannot be worked out fits no record, and the name still shows that the file has served.
            Some((name.to_owned(), saved_policy_sha256(&config, files).unwrap_or_default()))
        };
        let mut saved = Vec::from_iter(identify(DEFAULT_NAME, &default_text(), &Manifest::new()));
        for SavedConfiguration { path, contents, files } in log.configurations().await? {
            saved.extend(identify(&path, &String::from_utf8_lossy(&contents), &files));
        }
        let known = (self.name.clone(), self.generation.policy().sha256().to_owned());
        Ok(Provenance::new(self.generation.config(), known, saved))
    }
}

fn read_cases(configuration: &Path) -> Result<Option<Cases>, Failure> {
    let path = Cases::beside(configuration);
    match std::fs::read_to_string(&path) {
        Ok(text) => Ok(Some(Cases::parse(&path, &text)?)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Failure::input(format!("cannot read {}: {error}", path.display()))),
    }
}

/// Loads texts as `wardpost check` will once they are written to one place.
pub(super) struct DraftLoader(Loader);

impl DraftLoader {
    pub(super) fn new(path: &Path) -> Result<Self, Failure> {
        let configuration = Configuration::File(path.to_owned());
        Ok(Self(Loader::new(Options { configuration, purpose: Purpose::Inspect })?))
    }

    /// Takes the plugins that have not changed from `previous`.
    pub(super) async fn load(
        &self,
        text: &str,
        cases: Option<&str>,
        previous: Option<&Generation>,
    ) -> Result<Generation, Failure> {
        let path = self
            .0
            .path()
            .ok_or_else(|| Failure::input("the path after -o leads through a folder that does not exist"))?;
        let mut inputs = Inputs::default();
        inputs.substitute(&path, Some(text.as_bytes()));
        inputs.substitute(&Cases::beside(&path), cases.map(str::as_bytes));
        let loaded = self.0.load(&mut inputs, previous).await;
        loaded.map_err(|error| {
            Failure::job(format!("nothing is written, because the new file would not load: {error}"))
        })
    }
}
