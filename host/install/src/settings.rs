//! A client's files as they are now, and the plans to put Wardpost into them and to take it out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use wardpost_model::{HOOK_UPSTREAM, sha256_hex};

use crate::client::{Client, Scope, SettingsFile};
use crate::document::Document;
use crate::error::InstallError;
use crate::invocation::Invocation;
use crate::launcher::Launcher;
use crate::plan::{Note, Plan};
use crate::receipt::{self, Receipt};
use crate::remote::{Probes, Remote};
use crate::server_list::ServerList;
use crate::transaction::{FileChange, missing_folders, read};
use crate::undo::without_wardpost;
use crate::{hooks, installed};

/// The settings of one client in one scope.
pub struct Settings {
    client: Client,
    files: Vec<LoadedFile>,
}

struct LoadedFile {
    layout: SettingsFile,
    exists: bool,
    document: Document,
    receipt_path: PathBuf,
    receipt_text: Option<String>,
    receipt: Option<Receipt>,
}

impl Settings {
    /// Fails if any of the files cannot be parsed.
    pub fn read(client: Client, scope: &Scope) -> Result<Self, InstallError> {
        let load = |layout: SettingsFile| {
            let text = read(&layout.path)?;
            let document = Document::parse(&layout.path, text.as_deref().unwrap_or_default());
            let document = document.map_err(|cause| InstallError::unusable(&layout.path, cause))?;
            let receipt_path = Receipt::path_for(client, scope, &layout.path)?;
            let receipt_text = read(&receipt_path)?;
            let receipt =
                receipt_text.as_deref().map(|text| Receipt::parse(&receipt_path, text)).transpose()?;
            Ok(LoadedFile { layout, exists: text.is_some(), document, receipt_path, receipt_text, receipt })
        };
        Ok(Self {
            client,
            files: client.files(scope)?.into_iter().map(load).collect::<Result<_, InstallError>>()?,
        })
    }

    /// How the last `install` had the client start Wardpost.
    pub fn launcher(&self) -> Option<&Launcher> {
        self.files.iter().find_map(|file| Some(&file.receipt.as_ref()?.launcher))
    }

    /// The URLs of the remote servers that can be wrapped if they need no sign-in.
    pub fn remote_urls(&self) -> BTreeSet<String> {
        let remotes = self.files.iter().flat_map(|file| {
            let entries = file.servers().filter(|(_, entry)| entry.get("command").is_none());
            entries.filter_map(|(_, entry)| Remote::of(entry, file.layout.can_hide_headers(self.client)).ok())
        });
        remotes.filter_map(|remote| remote.url_to_probe().map(String::from)).collect()
    }

    /// Whether `path` is one of its files.
    pub fn has_file(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.layout.path == path)
    }

    /// The servers that do not run through Wardpost, each with its file.
    pub fn unwrapped(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.files.iter().flat_map(|file| {
            let unwrapped = file.servers().filter(|(_, entry)| Invocation::of_server(entry).is_none());
            unwrapped.map(|(key, _)| (file.layout.path.as_path(), key.as_str()))
        })
    }

    /// The plan that wraps the servers and adds the hook.
    pub fn install(&self, launcher: &Launcher, probes: &Probes) -> Result<Plan, InstallError> {
        let mut plan = Plan::default();
        for file in &self.files {
            let planned = file.install(self.client, launcher, probes, &mut plan);
            planned.map_err(|cause| InstallError::unusable(&file.layout.path, cause))?;
        }
        if self.files.iter().all(|file| file.servers().next().is_none()) {
            let paths: Vec<_> =
                self.files.iter().map(|file| file.layout.path.display().to_string()).collect();
            plan.notes.push(Note::Info(format!("there is no MCP server to wrap in {}", paths.join(" or "))));
        }
        Ok(plan)
    }

    /// The plan that undoes every earlier [`Self::install`].
    pub fn uninstall(&self) -> Result<Plan, InstallError> {
        let mut plan = Plan::default();
        for file in &self.files {
            file.uninstall(&mut plan).map_err(|cause| InstallError::unusable(&file.layout.path, cause))?;
        }
        Ok(plan)
    }
}

impl LoadedFile {
    fn servers(&self) -> impl Iterator<Item = (&String, &Value)> {
        let lists = self.layout.server_lists(&self.document.value).into_iter();
        lists.filter_map(|(pointer, _)| self.document.value.pointer(&pointer)?.as_object()).flatten()
    }

    fn text(&self) -> Option<String> {
        self.exists.then(|| self.document.text.clone())
    }

    fn text_without_wardpost(&self) -> Result<Option<String>, String> {
        match &self.receipt {
            Some(receipt) if self.exists => without_wardpost(&self.document, receipt),
            _ => Ok(self.text()),
        }
    }

    fn install(
        &self,
        client: Client,
        launcher: &Launcher,
        probes: &Probes,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let (path, earlier) = (&self.layout.path, self.receipt.as_ref());
        let (mut settings, mut wrapped, mut events) = (self.document.value.clone(), Vec::new(), Vec::new());
        for (pointer, project) in self.layout.server_lists(&settings) {
            match settings.pointer_mut(&pointer) {
                Some(Value::Object(servers)) => {
                    let list = ServerList {
                        client,
                        pointer: &pointer,
                        project: project.as_deref(),
                        can_hide_headers: self.layout.can_hide_headers(client),
                        servers,
                    };
                    wrapped.extend(list.wrap_all(launcher, probes, earlier, plan));
                }
                None | Some(Value::Null) => {}
                Some(_) => {
                    return Err(format!(
                        "`{}` does not hold servers by name",
                        pointer.trim_start_matches('/')
                    ));
                }
            }
        }
        if let Some(settings) = settings.as_object_mut().filter(|_| self.layout.has_hooks) {
            events = hooks::add(settings, client, launcher, earlier, plan)?;
            plan.upstreams.extend((!events.is_empty()).then(|| HOOK_UPSTREAM.to_owned()));
        }
        if let Some(setting) = hooks::disabling_setting(&settings) {
            let warning =
                format!("the hook will not run while `{setting}` in {} turns it off", path.display());
            plan.notes.push(Note::Warning(warning));
        }
        if settings == self.document.value {
            return Ok(());
        }

        let text = self.document.text_with(&settings)?;
        let mut launcher = launcher.clone();
        let variables =
            earlier.iter().flat_map(|earlier| &earlier.launcher.variables).chain(&launcher.variables);
        launcher.variables = variables.cloned().collect::<BTreeSet<_>>().into_iter().collect();
        let receipt = Receipt {
            version: receipt::VERSION,
            client: client.name().to_owned(),
            path: path.clone(),
            original: self.text_without_wardpost()?,
            installed_sha256: sha256_hex(&text),
            launcher,
            servers: wrapped,
            events,
            folders: earlier.map_or_else(|| missing_folders(path), |earlier| earlier.folders.clone()),
        };
        self.plan_receipt(
            Some(serde_json::to_string_pretty(&receipt).map_err(|error| error.to_string())?),
            plan,
        );
        plan.files.push(FileChange { path: path.clone(), before: self.text(), after: Some(text) });
        Ok(())
    }

    fn uninstall(&self, plan: &mut Plan) -> Result<(), String> {
        let (path, after) = (&self.layout.path, self.text_without_wardpost()?);
        let remaining = Document::parse(path, after.as_deref().unwrap_or_default())?;
        for (name, _) in installed::entries(&remaining.value) {
            let note = format!("{name} in {} stays, since this installation did not add it", path.display());
            plan.notes.push(Note::Info(note));
        }
        if after != self.text() {
            plan.files.push(FileChange { path: path.clone(), before: self.text(), after });
        }
        if let Some(receipt) = &self.receipt {
            plan.obsolete_folders.extend(receipt.folders.iter().cloned());
            self.plan_receipt(None, plan);
        }
        Ok(())
    }

    fn plan_receipt(&self, after: Option<String>, plan: &mut Plan) {
        plan.receipts.push(FileChange {
            path: self.receipt_path.clone(),
            before: self.receipt_text.clone(),
            after,
        });
    }
}
