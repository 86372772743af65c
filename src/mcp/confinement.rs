//! What a server on stdio may reach: all of the disk but Examen's home, and nothing that decides how Examen starts.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder},
    os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, symlink},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};

use crate::{
    config::McpPlaces,
    sandbox::{ConfinedCommand, FileAccess, FilePolicy},
};

const SYSTEM_FOLDERS: [&str; 10] =
    ["/bin", "/boot", "/etc", "/lib", "/lib64", "/proc", "/run/systemd/system", "/sbin", "/sys", "/usr"];
/// In the user's folder. What they hold is run outside the sandbox, by Examen or at a login.
const STARTUP_FILES: &str = ".bash_profile .bashrc .config/git .config/systemd .gitconfig .profile .zshenv .zshrc";
/// Each of these in the home may be a link to somewhere else.
const HOME_CONTENTS: [&str; 3] = ["memories", "prompts", "skills"];
/// No entry in `folders` opens these, nor `.env` and its copies. Examen runs the hooks in `.git`.
const NEVER_OPENED: [&str; 4] = [".env", ".git", "data", "examen.yaml"];
const SCRIPT_EXTENSIONS: [&str; 10] = ["cjs", "jar", "js", "mjs", "php", "pl", "py", "rb", "sh", "ts"];
const STAND_IN_HOME: &str = ".local/share/examen-mcp";

/// `env` has what the server inherits, and `own_env` what its entry sets. It blocks.
pub fn confine(
    command: &str,
    args: &[String],
    mut env: BTreeMap<String, String>,
    own_env: BTreeMap<String, String>,
    places: &McpPlaces,
    examen: &Path,
) -> Result<ConfinedCommand> {
    let start = places.cwd.as_ref().unwrap_or(&places.current_dir);
    let scripts = args.iter().map(Path::new).filter(|arg| is_script(arg)).chain([Path::new(command)]);
    let scripts = scripts.map(|script| start.join(script)).filter(|script| script.is_file());
    let certificates = ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().filter_map(|name| env.get(*name));
    let certificates = certificates.flat_map(std::env::split_paths).filter(|path| *path != places.home);
    let files = policy(places, examen, scripts.chain(certificates));
    for folder in places.folders.iter().filter(|it| !it.exists() && files.access(it) == FileAccess::Write) {
        create_private(folder)?;
    }

    let user_folder = match places.user_folder.as_ref().filter(|folder| files.is_all_writable(folder)) {
        Some(folder) => folder.clone(),
        None => stand_in_home(places.user_folder.as_deref(), &files)?,
    };
    env.insert("HOME".into(), user_folder.display().to_string());
    if !files.is_all_writable(Path::new("/tmp")) {
        let temporary = user_folder.join(".tmp");
        ensure!(files.is_all_writable(&temporary), "{} is a link; remove it", temporary.display());
        create_private(&temporary)?;
        env.insert("TMPDIR".into(), temporary.display().to_string());
    }
    env.extend(own_env);

    // Many servers read a `.env` where they start, and fail on one that is closed to them.
    let stays = files.access(start) != FileAccess::Closed && !is_same(start, &places.home);
    let from_start = |word: &String| {
        let path = start.join(word);
        let is_named = word.contains('/') || is_script(&path) || places.folders.contains(&path);
        if !stays && is_named && path.exists() { path.display().to_string() } else { word.clone() }
    };
    Ok(ConfinedCommand {
        program: from_start(&command.to_owned()),
        args: args.iter().map(from_start).collect(),
        env,
        directory: if stays { start.clone() } else { user_folder },
        files,
    })
}

fn policy(places: &McpPlaces, examen: &Path, needed: impl Iterator<Item = PathBuf>) -> FilePolicy {
    let mut files = FilePolicy::default();
    files.open("/", FileAccess::Write);
    let startup = places.user_folder.iter().flat_map(|user| STARTUP_FILES.split(' ').map(|name| user.join(name)));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let read_only = SYSTEM_FOLDERS.map(PathBuf::from).into_iter().chain(startup).chain(std::env::split_paths(&path));
    for path in read_only.filter(|path| path.is_absolute() && path.exists()) {
        files.limit(path, FileAccess::Read);
    }
    files.limit(&places.home, FileAccess::Closed);
    for name in HOME_CONTENTS {
        files.limit(places.home.join(name), FileAccess::Closed);
    }

    // A server could have planted a link on the way, to be let in elsewhere at its next start.
    let fixed: Vec<_> = HOME_CONTENTS.iter().map(|name| places.home.join(name)).chain([places.home.clone()]).collect();
    let is_direct = |path: &PathBuf| {
        path.ancestors().take_while(|step| !fixed.iter().any(|it| it == step)).all(|step| !step.is_symlink())
    };
    for path in needed.filter(is_direct) {
        files.open(path, FileAccess::Read);
    }
    for folder in places.folders.iter().filter(|folder| is_direct(folder)) {
        files.open(folder, FileAccess::Write);
    }
    if places.folders.iter().any(|folder| is_direct(folder) && is_same(folder, &places.home)) {
        for name in HOME_CONTENTS {
            files.open(places.home.join(name), FileAccess::Write);
        }
    }

    let env_copies = entries(&places.home).filter(|entry| entry.file_name().to_string_lossy().starts_with(".env"));
    // Root could read the home from the disk's device.
    let disks = entries(Path::new("/dev")).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_block_device()));
    let always_closed = NEVER_OPENED.map(|name| places.home.join(name)).into_iter().chain([places.backups.clone()]);
    for path in always_closed.chain(env_copies.chain(disks).map(|entry| entry.path())) {
        files.limit(path, FileAccess::Closed);
    }
    files.limit(examen, FileAccess::Read);
    files
}

/// Nothing new can be made right in a folder that holds something closed, and launchers make their caches in `HOME`.
/// So servers get another one, with a link to each thing in the real one.
fn stand_in_home(user_folder: Option<&Path>, files: &FilePolicy) -> Result<PathBuf> {
    let is_usable = |folder: &PathBuf| files.is_all_writable(folder) && create_private(folder).is_ok();
    let user = rustix::process::geteuid().as_raw();
    let folder = user_folder.map(|folder| folder.join(STAND_IN_HOME)).filter(is_usable);
    let folder = folder.or(Some(std::env::temp_dir().join(format!("examen-mcp-{user}")))).filter(is_usable);
    let folder = folder.filter(|it| it.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user));
    let folder = folder.context("it has nowhere to keep its files; point Examen's HOME at a writable folder")?;
    for entry in user_folder.into_iter().flat_map(entries) {
        if files.access(&entry.path()) != FileAccess::Closed {
            // It fails where the name is taken, by an earlier link or by a server's own file.
            let _ = symlink(entry.path(), folder.join(entry.file_name()));
        }
    }
    Ok(folder)
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| SCRIPT_EXTENSIONS.iter().any(|known| extension == *known))
}

fn is_same(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn create_private(folder: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.map_err(|error| anyhow!("can't create {}: {error}", folder.display()))
}
