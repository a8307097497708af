//! Learns the folders that an agent's paths stayed within.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;
use wardpost_model::config::Config;
use wardpost_policy::folder_named;
use wardpost_sdk::path::{Folder, Location};

use crate::allowlist::{Allowlist, Counts, Place, Sightings, unaltered_start};
use crate::evidence::{Evidence, Trust};
use crate::field::Field;
use crate::names::{self, Likelihood};
use crate::rule::{Candidate, Rule};
use crate::text::{counted, quoted, quoted_list};

/// One path is no pattern.
const MIN_CALLS: u64 = 2;

/// An agent that has worked in this many subfolders of a folder will soon work in another.
const MIN_SIBLINGS: usize = 4;

/// A longer value is more likely text than a path.
const PATH_BYTES: usize = 1024;

/// Stands for the folder that a server starts relative paths from, where the configuration does not show it.
const UNKNOWN_BASE: &str = "/(server folder)";

/// Naming a file in one of these, or in a home folder, is no reason to allow all that is in it.
const SHARED: &str = "/ /Users /Volumes /bin /dev /etc /home /media /mnt /opt /private /private/tmp /proc /root /run /srv \
                      /sys /tmp /usr /var /var/lib /var/tmp";

pub(crate) struct Folders;

impl Place for Folders {
    const PLURAL: &str = "unrelated folders";

    fn covers(entry: &str, place: &str) -> bool {
        Path::new(place).starts_with(entry)
    }

    fn merge(counts: Counts) -> Counts {
        let mut children: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for place in counts.keys() {
            for (child, parent) in ancestors(place).zip(ancestors(place).skip(1)) {
                children.entry(parent).or_default().insert(child);
            }
        }
        let is_entry = |folder: &&str| {
            counts.contains_key(*folder)
                || (children.get(folder).is_some_and(|all| all.len() >= MIN_SIBLINGS) && !is_shared(folder))
        };
        let mut merged = Counts::new();
        for (place, count) in &counts {
            *merged
                .entry(ancestors(place).filter(is_entry).last().unwrap_or(place).to_owned())
                .or_default() += count;
        }
        merged
    }
}

/// `path` itself, and then each folder above it.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    Path::new(path).ancestors().filter_map(Path::to_str)
}

fn is_shared(folder: &str) -> bool {
    SHARED.split(' ').any(|shared| shared == folder)
        || matches!(ancestors(folder).nth(1), Some("/home" | "/Users"))
}

/// The folder that an upstream's relative paths start from: the one on its command line, if there is exactly one.
pub(crate) fn base_of(config: &Config, upstream: &str) -> Option<Folder> {
    let settings = config.upstreams.get(upstream)?;
    let working = settings.cwd.as_deref().unwrap_or(config.source.folder());
    let words = settings.command.iter().flatten().skip(1);
    let named = words.filter_map(|word| folder_named(word.split_once('=').map_or(word, |(_, value)| value)));
    let folders: Vec<_> = named.map(|path| working.join(path)).filter(|path| path.is_dir()).collect();
    let [only] = &folders[..] else { return None };
    Folder::new(only.to_str()?, None)
}

/// What is known of a call besides its paths.
pub(crate) struct PathContext<'a> {
    pub(crate) tool: &'a str,
    pub(crate) trust: Trust,
    /// The folder that its relative paths start from, if that is known.
    pub(crate) start: Option<&'a Folder>,
}

/// The values of one tool's arguments of one name.
#[derive(Default)]
pub(crate) struct PathUsage {
    pub(crate) sightings: Sightings<Folders>,
    has_absolute: bool,
    needs_unknown_base: bool,
    /// A whole path from a trusted run.
    example: Option<String>,
}

impl PathUsage {
    pub(crate) fn observe(&mut self, name: &str, value: &Value, context: &PathContext<'_>) {
        match value.as_str().and_then(|text| self.folders_of(name, text, context)) {
            Some(folders) => folders.into_iter().for_each(|folder| self.sightings.add(context.trust, folder)),
            None => self.sightings.add_unusable(context.trust),
        }
    }

    /// The folders that a rule must allow for `text`. None if no rule can.
    fn folders_of(&mut self, name: &str, text: &str, context: &PathContext<'_>) -> Option<BTreeSet<String>> {
        let (start, is_whole) = unaltered_start(text);
        // Of an altered path, only the folders before the gap are known.
        let Some(known) =
            (if is_whole { Some(start) } else { start.rfind('/').and_then(|end| start.get(..=end)) })
        else {
            return Some(BTreeSet::new());
        };
        let is_file_uri = known.starts_with("file:");
        if known.len() > PATH_BYTES
            || known.contains(char::is_control)
            || (known.contains("://") && !is_file_uri)
        {
            return None;
        }
        let is_absolute = is_file_uri || known.starts_with('/');
        let unknown_base =
            (!is_absolute && context.start.is_none()).then(|| Folder::new(UNKNOWN_BASE, None)).flatten();
        let location = Location::new(known, context.start.or(unknown_base.as_ref()));
        let readings = location.readings()?;
        if unknown_base.is_some() && !readings.iter().all(|path| Folders::covers(UNKNOWN_BASE, path)) {
            return None;
        }
        self.has_absolute |= is_absolute;
        self.needs_unknown_base |= unknown_base.is_some();
        if is_whole && context.trust == Trust::Trusted && self.example.is_none() {
            self.example =
                if unknown_base.is_some() { Some(known.to_owned()) } else { readings.first().cloned() };
        }

        let seems_folder = known.ends_with('/') || names::holds_folders(context.tool, name);
        // A rule follows links, so it must also allow the folder that each leads to.
        let paths = readings.iter().flat_map(|path| real_path(path).into_iter().chain([path.clone()]));
        let folders: BTreeSet<String> = paths.map(|path| folder_of(path, seems_folder)).collect();
        folders.iter().all(|folder| Folder::new(folder, None).is_some()).then_some(folders)
    }

    /// Whether the argument `name` holds paths. `beside_paths` says that other arguments of its upstream surely do.
    fn holds_paths(&self, name: &str, beside_paths: bool) -> bool {
        names::holds_paths(name) == Some(Likelihood::Sure)
            || self.has_absolute
            || (beside_paths && names::is_end_of_move(name))
    }

    /// A value for a case, unless the argument may hold something else than a path.
    pub(crate) fn example(&self, name: &str) -> Option<&str> {
        self.example.as_deref().filter(|_| self.holds_paths(name, false))
    }
}

/// Where links take `path`, if that is somewhere else. Its last components need not exist any more.
fn real_path(path: &str) -> Option<String> {
    let (existing, real) =
        ancestors(path).find_map(|part| Some((part, Path::new(part).canonicalize().ok()?)))?;
    let real = real.to_str().filter(|real| *real != existing)?;
    Some(format!("{real}{}", path.strip_prefix(existing)?))
}

/// `path` if it is a folder, and else the folder that it is in. A file in a shared folder stands for itself.
fn folder_of(path: String, seems_folder: bool) -> String {
    let is_folder = Path::new(&path).metadata().map_or(seems_folder, |found| found.is_dir());
    let parent = ancestors(&path).nth(1).filter(|parent| !is_folder && !is_shared(parent)).map(str::to_owned);
    parent.unwrap_or(path)
}

/// One tool's paths.
pub(crate) struct ToolPaths<'a> {
    pub(crate) tool: &'a str,
    pub(crate) changes_files: bool,
    /// Its calls that had an argument in `arguments`, not counting approved ones.
    pub(crate) calls: u64,
    pub(crate) arguments: &'a BTreeMap<String, PathUsage>,
}

/// A rule for all of an upstream's `tools`, after one for those that change files if they kept to fewer folders.
pub(crate) fn propose(upstream: &str, base: Option<&Folder>, tools: &[ToolPaths<'_>]) -> Vec<Candidate> {
    let arguments = || tools.iter().flat_map(|tool| tool.arguments);
    let beside_paths = arguments().any(|(name, _)| names::holds_paths(name) == Some(Likelihood::Sure));
    let is_path = |(name, usage): &(&String, &PathUsage)| usage.holds_paths(name, beside_paths);
    let names: BTreeSet<&String> = arguments().filter(is_path).map(|(name, _)| name).collect();

    let (mut candidates, mut ruled) = (Vec::new(), Vec::new());
    for tool in tools.iter().filter(|tool| tool.arguments.iter().any(|argument| is_path(&argument))) {
        let is_odd = |(name, usage): &(&String, &PathUsage)| {
            names.contains(name) && (usage.sightings.is_unusable() || !is_path(&(name, usage)))
        };
        match tool.arguments.iter().find(is_odd) {
            Some((name, _)) => candidates.push(Candidate {
                subject: format!("{} folders", tool.tool),
                rule: Err(format!("some values of `{name}` are no path that a rule can allow")),
            }),
            None => ruled.push(tool),
        }
    }
    let changing: Vec<_> = ruled.iter().copied().filter(|tool| tool.changes_files).collect();
    let (all, changing) = (Scope::new(&ruled, &names), Scope::new(&changing, &names));
    let everywhere = all.allowlist();
    if let Ok(list) = changing.allowlist() {
        let is_narrower = !everywhere.as_ref().is_ok_and(|wide| {
            wide.entries
                .iter()
                .all(|(place, _)| list.entries.iter().any(|(entry, _)| Folders::covers(entry, place)))
        });
        if is_narrower {
            let rule = Ok(changing.rule(&list, base, "changes files"));
            candidates.push(Candidate { subject: format!("{upstream} write-folders"), rule });
        }
    }
    if all.calls > 0 {
        let rule = everywhere.map(|list| all.rule(&list, base, "works"));
        candidates.push(Candidate { subject: format!("{upstream} folders"), rule });
    }
    candidates
}

/// The paths of several tools together.
#[derive(Default)]
struct Scope<'a> {
    tools: Vec<String>,
    names: BTreeSet<&'a str>,
    calls: u64,
    sightings: Sightings<Folders>,
    needs_unknown_base: bool,
}

impl<'a> Scope<'a> {
    fn new(tools: &[&ToolPaths<'a>], names: &BTreeSet<&String>) -> Self {
        let mut scope = Self::default();
        for tool in tools {
            scope.tools.push(tool.tool.to_owned());
            scope.calls += tool.calls;
            for (name, usage) in tool.arguments.iter().filter(|(name, _)| names.contains(name)) {
                scope.names.insert(name);
                scope.sightings.absorb(&usage.sightings);
                scope.needs_unknown_base |= usage.needs_unknown_base;
            }
        }
        scope
    }

    fn allowlist(&self) -> Result<Allowlist, String> {
        if self.calls < MIN_CALLS {
            return Err("one call is too few".into());
        }
        let list = self.sightings.allowlist()?;
        if list.entries.iter().any(|(folder, evidence)| folder == "/" && evidence.is_trusted) {
            return Err("it named the root folder".into());
        }
        Ok(list)
    }

    fn rule(&self, list: &Allowlist, base: Option<&Folder>, activity: &str) -> Rule {
        let mut grounds =
            format!("The folders in which it {activity}. Rests on {}.", counted(self.calls, "call"));
        if self.needs_unknown_base {
            grounds += " Set `base` to the folder that the server starts relative paths from, so that links are followed.";
        }
        let line = |(folder, evidence): &(String, Evidence)| {
            let shown =
                folder.strip_prefix(UNKNOWN_BASE).map_or_else(|| folder.clone(), |rest| format!(".{rest}"));
            format!("  {}, # {}\n", quoted(&shown), evidence.describe("path"))
        };
        let base = if self.needs_unknown_base { Some(UNKNOWN_BASE) } else { base.map(Folder::as_str) };
        let mut conditions = vec![("args", quoted_list(&self.names))];
        conditions.extend(base.map(|base| ("base", quoted(base))));
        conditions
            .push(("path_outside", format!("[\n{}]", list.entries.iter().map(line).collect::<String>())));
        // Without a `base`, a relative path may lead anywhere, so one inside the folders is stopped too.
        let advice = if base.is_none() { " If it is relative, write it in full." } else { "" };
        let rule = Rule {
            tools: self.tools.clone(),
            grounds,
            conditions,
            action: list.action,
            message: format!("That path is outside the folders in which this agent {activity}.{advice}"),
            flags: Vec::new(),
            breach: (self.names.iter().copied().map(Field::named).collect(), "/somewhere-else/file".into()),
        };
        rule.with_flags_of(list, "the folder")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(places: &[&str]) -> Vec<String> {
        Folders::merge(places.iter().map(|place| ((*place).to_owned(), 1)).collect()).into_keys().collect()
    }

    #[test]
    fn many_siblings_become_their_parent_unless_that_is_shared() {
        assert_eq!(merged(&["/w/a", "/w/a/deep", "/w/ab"]), ["/w/a", "/w/ab"]);
        assert_eq!(merged(&["/w/p/a", "/w/p/b/x", "/w/p/c", "/w/p/d", "/w/q"]), ["/w/p", "/w/q"]);
        let in_home = ["/home/u/a", "/home/u/b", "/home/u/c", "/home/u/d"];
        assert_eq!(merged(&in_home), in_home);
    }

    #[test]
    fn endless_folders_take_bounded_room() {
        let (mut nested, mut scattered) = (Sightings::<Folders>::default(), Sightings::<Folders>::default());
        for number in 0..3000 {
            nested.add(Trust::Trusted, format!("/w/{number}"));
            scattered.add(Trust::Trusted, format!("/{number}"));
        }
        let entries = nested.allowlist().unwrap().entries;
        assert_eq!(
            Vec::from_iter(entries.iter().map(|(folder, seen)| (&**folder, seen.count))),
            [("/w", 3000)]
        );
        assert!(scattered.allowlist().is_err());
    }
}
