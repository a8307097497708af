//! Finds which server an upstream runs, behind launchers such as `npx`, `uvx` and `docker run`.

/// The options of npm, uv, pipx, Node.js, Python and `env` whose value is the next word.
const OPTIONS_WITH_VALUES: &str = "-p --package --registry --cache --prefix --loglevel --userconfig --from --spec --with \
    --with-requirements --python --directory --project --index --index-url --default-index --extra-index-url --extra \
    --env-file --cache-dir --constraints --exclude-newer --refresh-package -r --require --import -W -X --unset";

/// The long options of `docker run` that take no value. Those that take one are far more.
const DOCKER_SWITCHES: &str = "--rm --interactive --tty --init --detach --privileged --read-only --quiet --publish-all \
    --no-healthcheck --oom-kill-disable --sig-proxy --replace";

/// No real command has more launchers in a row.
const MAX_LAUNCHERS: usize = 8;

/// The name under which a server is distributed, without its version.
pub(super) enum Identity {
    NpmPackage(String),
    PythonPackage(String),
    /// The name of an executable file.
    Program(String),
    /// A container image, with any registry.
    Image(String),
    /// The host of a URL.
    Host(String),
}

impl Identity {
    /// The identity of the upstream that has these settings.
    pub(super) fn of(settings: &toml::Table) -> Option<Self> {
        if let Some(url) = settings.get("url") {
            return host(url.as_str()?);
        }
        let words: Vec<_> =
            settings.get("command")?.as_array()?.iter().filter_map(toml::Value::as_str).collect();
        of_command(&words, MAX_LAUNCHERS)
    }
}

/// Only the word that a launcher runs counts, so that a server's own arguments cannot be mistaken for it.
fn of_command(words: &[&str], launchers_left: usize) -> Option<Identity> {
    let launchers_left = launchers_left.checked_sub(1)?;
    let inner = |words: &[&str]| of_command(words, launchers_left);
    let (program, arguments) = words.split_first()?;
    let program = program_name(program);
    match (program.as_str(), operands(arguments)) {
        ("docker" | "podman" | "nerdctl", _) => image(arguments),
        ("sh" | "bash" | "zsh", [script, ..]) => {
            let last = script.rsplit("&&").next()?.split_whitespace();
            inner(&last.map(|word| word.trim_matches(['"', '\''])).collect::<Vec<_>>())
        }
        ("cmd", [_switch, command @ ..]) => inner(command),
        ("env" | "exec" | "wsl", command) => {
            inner(command.get(command.iter().position(|word| !word.contains('='))?..)?)
        }
        ("uv" | "poetry" | "go", ["run", rest @ ..]) => inner(operands(rest)),
        ("npx" | "bunx" | "pnpx", rest)
        | ("npm" | "pnpm" | "yarn" | "bun", ["exec" | "dlx" | "x", rest @ ..])
        | ("deno", ["run", rest @ ..]) => {
            let command = operands(rest);
            let options = arguments.get(..arguments.len() - command.len())?;
            let package = without_version(command.first()?.trim_start_matches("npm:"));
            // Once an option has named the package, what follows is one of its programs.
            let is_program = options.iter().any(|word| *word == "-p" || word.starts_with("--package"));
            if package == "mcp-remote" || (is_program && !package.starts_with('@')) {
                return inner(command);
            }
            Some(Identity::NpmPackage(package.to_owned()))
        }
        ("uvx", rest) | ("uv", ["tool", "run", rest @ ..]) | ("pipx", ["run", rest @ ..]) => {
            python_package(operands(rest).first()?)
        }
        ("mcp-remote", rest) => rest.iter().find_map(|word| host(word)),
        ("node" | "bun", [script, ..]) => Some(node_script(script)),
        (name, command) if name == "py" || name.starts_with("python") => {
            if arguments.contains(&"-m") {
                python_package(command.first()?)
            } else {
                inner(command)
            }
        }
        _ => Some(Identity::Program(program)),
    }
}

/// The words from the first that is neither an option nor an option's value.
fn operands<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    skip_options(words, |option| OPTIONS_WITH_VALUES.split_whitespace().any(|known| known == option))
}

fn skip_options<'a>(mut words: &'a [&'a str], takes_value: impl Fn(&str) -> bool) -> &'a [&'a str] {
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        words = words.get(1 + usize::from(takes_value(option))..).unwrap_or_default();
    }
    words
}

fn program_name(path: &str) -> String {
    let name = without_version(path.rsplit(['/', '\\']).next().unwrap_or(path)).to_ascii_lowercase();
    name.trim_end_matches(".exe").trim_end_matches(".cmd").to_owned()
}

/// `@scope/name@1.2` becomes `@scope/name`.
fn without_version(package: &str) -> &str {
    package.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty()).unwrap_or(package)
}

/// Takes a requirement such as `name[extra]==1.2`, or a module.
fn python_package(requirement: &str) -> Option<Identity> {
    let name = requirement.split(['@', '=', '<', '>', '~', '!', '[', ' ']).next()?;
    Some(Identity::PythonPackage(name.to_ascii_lowercase().replace('_', "-")))
}

fn node_script(path: &str) -> Identity {
    let path = path.replace('\\', "/");
    let inside = path.rsplit_once("node_modules/").map_or("", |(_, inside)| inside);
    match inside.splitn(3, '/').collect::<Vec<_>>().as_slice() {
        [scope, name, ..] if scope.starts_with('@') => Identity::NpmPackage(format!("{scope}/{name}")),
        [name, ..] if !matches!(*name, "" | ".bin") => Identity::NpmPackage((*name).to_owned()),
        _ => Identity::Program(program_name(&path)),
    }
}

/// Takes the arguments of `docker`.
fn image(arguments: &[&str]) -> Option<Identity> {
    let after_run = arguments.get(arguments.iter().position(|word| *word == "run")? + 1..)?;
    let takes_value = |option: &str| match option.strip_prefix("--") {
        Some(name) => {
            !name.is_empty()
                && !name.contains('=')
                && !DOCKER_SWITCHES.split_whitespace().any(|it| it == option)
        }
        // In `-ie NAME`, one letter is left after the switches. In `-eNAME`, the value is attached.
        None => option.trim_start_matches(['-', 'i', 't', 'd', 'q', 'P']).len() == 1,
    };
    let reference = without_version(skip_options(after_run, takes_value).first()?);
    let untagged = reference.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    Some(Identity::Image(untagged.map_or(reference, |(name, _)| name).to_owned()))
}

fn host(url: &str) -> Option<Identity> {
    let authority = url.split_once("://")?.1.split(['/', '?', '#']).next()?;
    Some(Identity::Host(authority.rsplit('@').next()?.split(':').next()?.to_ascii_lowercase()))
}
