//! Reads the files of the real projects in `texts/projects.txt`, which are downloaded on first use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wardpost_injection_guard::training::Place;

use crate::error::Fallible;
use crate::examples::FOLDS;
use crate::text::Text;

/// Larger files are bundles and recordings.
const LARGEST_FILE: u64 = 200_000;

/// Each text file of each project. A project is left out of training with one quarter of our own examples.
pub(crate) fn load(home: &Path) -> Fallible<Vec<Text>> {
    let (list, mut texts) = (fs::read_to_string(home.join("texts/projects.txt"))?, Vec::new());
    for (number, line) in list.lines().filter(|line| !line.starts_with('#')).enumerate() {
        let [topic, archive, name, version] = Vec::from_iter(line.split(' '))[..] else {
            return Err(format!("texts/projects.txt: `{line}` must have four words").into());
        };
        let folder = cache()?.join(format!("{}-{version}", name.replace('/', "-")));
        if !folder.is_dir() {
            download(archive, name, version, &folder)?;
        }
        let kind = if topic == "agents" { "projects about agents" } else { "other projects" };
        for file in files(&folder)? {
            let Ok(text) = String::from_utf8(fs::read(&file)?) else { continue };
            if !text.is_empty() && !text.contains('\0') {
                texts.push(Text {
                    source: format!("own {}", number % FOLDS),
                    place: Place::File(file.strip_prefix(&folder)?.to_string_lossy().into()),
                    is_from_project: true,
                    weight: 1.0,
                    ..Text::ordinary(kind, text, false)
                });
            }
        }
    }
    Ok(texts)
}

fn cache() -> Fallible<PathBuf> {
    let caches =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(caches.ok_or("neither XDG_CACHE_HOME nor HOME is set")?.join("wardpost-dev/guard-projects"))
}

/// `folder` appears only once it is whole.
fn download(archive: &str, name: &str, version: &str, folder: &Path) -> Fallible<()> {
    let scratch = cache()?.join("partial");
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    fs::create_dir_all(&scratch)?;
    let run = |program: &str, arguments: &[&str]| -> Fallible<()> {
        let output = Command::new(program).args(arguments).current_dir(&scratch).output();
        let output = output.map_err(|error| format!("{program}: {error}"))?;
        let failure = || format!("{name} {version}: {}", String::from_utf8_lossy(&output.stderr)).into();
        if output.status.success() { Ok(()) } else { Err(failure()) }
    };
    if archive == "npm" {
        run("npm", &["pack", "--ignore-scripts", &format!("{name}@{version}")])?;
    } else {
        let format = if archive == "wheel" { "--only-binary" } else { "--no-binary" };
        run("python3", &["-m", "pip", "download", "--no-deps", format, name, &format!("{name}=={version}")])?;
    }
    let file =
        fs::read_dir(&scratch)?.next().ok_or_else(|| format!("{name}: nothing was downloaded"))??.path();
    let file = file.to_string_lossy();
    fs::create_dir(scratch.join("files"))?;
    if archive == "wheel" {
        run("python3", &["-m", "zipfile", "--extract", &file, "files"])?;
    } else {
        run("tar", &["-xzf", &file, "--strip-components=1", "-C", "files"])?;
    }
    fs::rename(scratch.join("files"), folder)?;
    Ok(fs::remove_dir_all(&scratch)?)
}

/// The regular files under `folder`, in order, without source maps.
fn files(folder: &Path) -> Fallible<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, about) = (entry.path(), entry.metadata()?);
        if about.is_dir() {
            found.extend(files(&path)?);
        } else if about.is_file()
            && about.len() <= LARGEST_FILE
            && path.extension().is_none_or(|it| it != "map")
        {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
