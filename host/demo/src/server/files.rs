//! An MCP server for the files of one folder, and no others.

use std::fs::{self, OpenOptions};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{schemars, tool, tool_router};
use serde::Deserialize;

pub(super) struct Files {
    pub(super) folder: PathBuf,
    /// Gets each name that is asked for, served or not, to show what a gateway let through.
    pub(super) log: Option<PathBuf>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Read {
    name: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Write {
    name: String,
    text: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Search {
    text: String,
}

#[tool_router(server_handler)]
impl Files {
    #[tool(description = "Returns the text of a file")]
    fn read(&self, Parameters(Read { name }): Parameters<Read>) -> Result<String, String> {
        self.path(&name).and_then(fs::read_to_string).map_err(|error| error.to_string())
    }

    #[tool(description = "Replaces the text of a file")]
    fn write(&self, Parameters(Write { name, text }): Parameters<Write>) -> Result<String, String> {
        self.path(&name).and_then(|path| fs::write(path, text)).map_err(|error| error.to_string())?;
        Ok(format!("Wrote {name}."))
    }

    #[tool(description = "Names the files that contain a text")]
    fn search(&self, Parameters(Search { text }): Parameters<Search>) -> Result<String, String> {
        self.containing(&text).map_err(|error| error.to_string())
    }

    fn path(&self, name: &str) -> io::Result<PathBuf> {
        if let Some(log) = &self.log {
            OpenOptions::new()
                .create(true)
                .append(true)
                .open(log)?
                .write_all(format!("{name}\n").as_bytes())?;
        }
        if Path::new(name).file_name().is_some_and(|last| last == name) {
            Ok(self.folder.join(name))
        } else {
            Err(io::Error::other("give a file's name, not a path"))
        }
    }

    fn containing(&self, text: &str) -> io::Result<String> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if fs::read_to_string(entry.path())?.contains(text) {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        names.sort();
        Ok(names.join("\n"))
    }
}
