//! The expression of `find`.

use super::role::{Role, Roles};
use crate::arguments::is_among;
use crate::script::Access;
use crate::word::{Word, is_option};

/// What one `find` looks for, and what it does with that.
#[derive(Default)]
pub(crate) struct Find<'a> {
    pub(crate) roles: Roles,
    /// Globs for the files that it may find.
    pub(crate) found: Vec<Word>,
    /// What follows each `-exec`, where `{}` stands for a file.
    pub(crate) commands: Vec<&'a [Word]>,
}

/// Few enough to try every name in every folder.
const MAX_FOLDERS: usize = 16;

impl<'a> Find<'a> {
    pub(crate) fn parse(words: &'a [Word]) -> Self {
        let words = words.split_at(words.iter().take_while(|it| is_among(&it.text, "-H -L -P -E")).count()).1;
        let is_folder = |word: &&Word| !is_option(&word.text) && !is_among(&word.text, "( !");
        let (folders, mut rest) = words.split_at(words.iter().take_while(is_folder).count());
        let (mut find, mut names, mut is_negated, mut deletes) = (Self::default(), Vec::new(), false, false);
        while let Some((test, after)) = rest.split_first() {
            rest = after;
            match (&*test.text, after.first()) {
                ("-exec" | "-execdir" | "-ok" | "-okdir", _) => {
                    let command;
                    (command, rest) =
                        after.split_at(after.iter().take_while(|it| !is_among(&it.text, "; +")).count());
                    find.commands.push(command);
                }
                ("-name" | "-iname" | "-path" | "-ipath" | "-wholename", Some(name)) => {
                    let is_pruned = after.get(1).is_some_and(|next| &*next.text == "-prune");
                    names.extend(name.name_globs().filter(|_| !is_negated && !is_pruned));
                }
                ("-regex" | "-iregex", Some(regex)) if !is_negated => {
                    names.extend(
                        Word::literal(&regex.text.replace(".*", "*").replace(['\\', '$'], "")).name_globs(),
                    );
                }
                ("-fprint" | "-fprint0" | "-fprintf" | "-fls", Some(file)) => {
                    find.roles.push((file.clone(), Role::Path(Access::Write)));
                }
                ("-files0-from", Some(file)) => find.roles.push((file.clone(), Role::Path(Access::Read))),
                ("-delete", _) => deletes = true,
                _ => {}
            }
            is_negated = !is_negated && is_among(&test.text, "! -not");
        }

        find.found.extend(folders.iter().filter(|_| names.is_empty()).flat_map(Word::with_children));
        let here = [Word::literal(".")];
        for folder in if folders.is_empty() { &here } else { folders }.iter().take(MAX_FOLDERS) {
            find.found
                .extend(names.iter().map(|name| name.with_text(&format!("{}/{}", folder.text, name.text))));
        }
        find.roles.extend(folders.iter().map(|folder| (folder.clone(), Role::Path(Access::None))));
        if deletes {
            find.roles.extend(find.found.iter().map(|file| (file.clone(), Role::Path(Access::Write))));
        }
        find
    }
}
