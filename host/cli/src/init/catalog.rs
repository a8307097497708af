//! The ready policies of `policies/`, and the servers that each one is for.

use super::identity::Identity;

/// A ready policy, embedded in the binary.
pub(super) struct ReadyPolicy {
    /// The stem of its file's name.
    pub(super) name: &'static str,
    /// What it stops, for the user who has not read it.
    pub(super) summary: &'static str,
    pub(super) configuration: &'static str,
    pub(super) cases: &'static str,
    /// The rules that `init` makes hold instead of deny, because ordinary work can meet them once writing is granted.
    pub(super) softened_rules: &'static [&'static str],
    // The same name can be another server in another registry, so each kind of name has its own list.
    npm_packages: &'static [&'static str],
    python_packages: &'static [&'static str],
    programs: &'static [&'static str],
    /// Without their registry.
    images: &'static [&'static str],
    /// A `*` stands for any text.
    hosts: &'static [&'static str],
}

/// The policy of this name, as yet for no server.
macro_rules! embedded {
    ($name:literal, $summary:literal) => {
        ReadyPolicy {
            name: $name,
            summary: $summary,
            configuration: include_str!(concat!("../../../../policies/", $name, ".toml")),
            cases: include_str!(concat!("../../../../policies/", $name, ".cases.toml")),
            softened_rules: &[],
            npm_packages: &[],
            python_packages: &[],
            programs: &[],
            images: &[],
            hosts: &[],
        }
    };
}

static POLICIES: [ReadyPolicy; 7] = [
    ReadyPolicy {
        python_packages: &["mcp-server-fetch"],
        programs: &["mcp-server-fetch"],
        images: &["mcp/fetch"],
        ..embedded!("fetch", "local files and private addresses are denied")
    },
    ReadyPolicy {
        npm_packages: &["@modelcontextprotocol/server-filesystem"],
        programs: &["mcp-server-filesystem"],
        images: &["mcp/filesystem"],
        softened_rules: &["no-startup-files"],
        ..embedded!("filesystem", "secret files are denied, and changes to start-up files need approval")
    },
    ReadyPolicy {
        python_packages: &["mcp-server-git"],
        programs: &["mcp-server-git"],
        images: &["mcp/git"],
        ..embedded!("git", "secret files cannot be staged or shown")
    },
    ReadyPolicy {
        npm_packages: &["@modelcontextprotocol/server-github"],
        programs: &["github-mcp-server", "mcp-server-github"],
        images: &["github/github-mcp-server", "mcp/github"],
        hosts: &["api.githubcopilot.com", "copilot-api.*.ghe.com"],
        ..embedded!("github", "merges, deletions, workflows and pushes to a main branch need approval")
    },
    ReadyPolicy {
        npm_packages: &["@playwright/mcp"],
        programs: &["playwright-mcp", "mcp-server-playwright"],
        images: &["playwright/mcp", "mcp/playwright"],
        ..embedded!("playwright", "local files are denied, and scripts and uploads need approval")
    },
    ReadyPolicy {
        npm_packages: &["@modelcontextprotocol/server-postgres"],
        python_packages: &["postgres-mcp"],
        programs: &["mcp-server-postgres", "postgres-mcp"],
        images: &["crystaldba/postgres-mcp", "mcp/postgres"],
        ..embedded!("postgresql", "SQL other than queries needs approval")
    },
    ReadyPolicy {
        npm_packages: &["@modelcontextprotocol/server-slack", "slack-mcp-server"],
        programs: &["mcp-server-slack", "slack-mcp-server"],
        images: &["korotovsky/slack-mcp-server", "mcp/slack"],
        hosts: &["mcp.slack.com"],
        ..embedded!("slack", "messages and changes to the workspace need approval")
    },
];

impl ReadyPolicy {
    /// The policy for this server, if there is one.
    pub(super) fn for_server(identity: &Identity) -> Option<&'static Self> {
        POLICIES.iter().find(|policy| policy.fits(identity))
    }

    fn fits(&self, identity: &Identity) -> bool {
        match identity {
            Identity::NpmPackage(name) => self.npm_packages.contains(&name.as_str()),
            Identity::PythonPackage(name) => self.python_packages.contains(&name.as_str()),
            Identity::Program(name) => self.programs.contains(&name.as_str()),
            Identity::Image(name) => {
                self.images.iter().any(|image| name == image || name.ends_with(&format!("/{image}")))
            }
            Identity::Host(name) => self.hosts.iter().any(|host| match host.split_once('*') {
                Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
                None => name == host,
            }),
        }
    }
}
