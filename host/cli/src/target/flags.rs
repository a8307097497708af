//! The `--config` and `--gateway` arguments of the commands that can act on either.

use super::remote::Remote;
use crate::config_file::ConfigFile;
use crate::failure::Failure;

/// Add these to a command's arguments with `#[command(flatten)]`.
#[derive(clap::Args)]
pub(crate) struct TargetFlags {
    #[command(flatten)]
    config: ConfigFile,
    /// Ask the gateway at this address, with the key in WARDPOST_KEY [default: WARDPOST_GATEWAY, unless --config is given]
    #[arg(long, value_name = "URL", global = true)]
    gateway: Option<String>,
}

/// What the flags name. Nothing has been opened or asked yet.
pub(crate) enum Place<'a> {
    Local(&'a ConfigFile),
    Remote(Box<Remote>),
}

impl TargetFlags {
    pub(crate) fn place(&self) -> Result<Place<'_>, Failure> {
        if self.gateway.is_some() && self.config.is_named() {
            return Err(Failure::input("give either --config or --gateway, not both"));
        }
        match self.gateway.clone().or_else(|| self.config.gateway_in_its_place()) {
            Some(address) => Ok(Place::Remote(Box::new(Remote::new(&address)?))),
            None => Ok(Place::Local(&self.config)),
        }
    }

    /// The configuration, for a subcommand that needs the store itself.
    pub(crate) fn local(&self) -> Result<&ConfigFile, Failure> {
        if self.gateway.is_some() {
            return Err(Failure::input(
                "this command needs the store itself, so it takes --config and not --gateway",
            ));
        }
        self.config.refuse_gateway()?;
        Ok(&self.config)
    }
}
