//! The MCP servers that the demos put behind a gateway. They know nothing of Wardpost.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;

use crate::Failure;

#[derive(clap::Subcommand)]
pub(crate) enum Server {
    /// Read, write and search the files of one folder
    Files { folder: PathBuf },
}

pub(crate) async fn run(server: Server) -> Result<(), Failure> {
    let Server::Files { folder } = server;
    let service = Files { folder }.serve(rmcp::transport::stdio()).await.map_err(Failure::job)?;
    service.waiting().await.map(drop).map_err(Failure::job)
}

#[derive(Clone)]
struct Files {
    folder: PathBuf,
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
