//! Which files a confined program may read and write. The rule on the longest path decides.
//!
//! Landlock can only allow, and a right on a folder holds for all below it. So a folder with something less open inside
//! gets only that lesser right, and its other entries get theirs one by one.

use std::{
    collections::BTreeMap,
    fs,
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FileAccess {
    Closed,
    /// Programs can be run, too.
    Read,
    Write,
}

/// At first all is closed. Its methods look at the disk, so they block.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FilePolicy(BTreeMap<PathBuf, FileAccess>);

impl FilePolicy {
    /// Allows at least `access` on `path`. Earlier rules on paths inside it stand.
    pub fn open(&mut self, path: impl AsRef<Path>, access: FileAccess) {
        let path = resolved(path.as_ref());
        let access = access.max(self.ruling(&path));
        self.0.insert(path, access);
    }

    /// Allows at most `access` on `path` and all inside it. It need not exist yet.
    pub fn limit(&mut self, path: impl AsRef<Path>, access: FileAccess) {
        // Whoever could replace a link on the way could put something else in the path's place.
        for link in path.as_ref().ancestors().filter(|step| step.is_symlink()) {
            if let (Some(folder), Some(name)) = (link.parent(), link.file_name()) {
                self.lower(resolved(folder).join(name), FileAccess::Read);
            }
        }
        self.lower(resolved(path.as_ref()), access);
    }

    fn lower(&mut self, path: PathBuf, access: FileAccess) {
        for (_, inner) in self.0.iter_mut().filter(|(inner, _)| inner.starts_with(&path)) {
            *inner = access.min(*inner);
        }
        let access = access.min(self.ruling(&path));
        self.0.insert(path, access);
    }

    /// What is allowed on `path`, apart from the rules on paths inside it.
    pub fn access(&self, path: &Path) -> FileAccess {
        self.ruling(&resolved(path))
    }

    /// For a folder, whether new entries can be made right in it.
    pub fn is_all_writable(&self, path: &Path) -> bool {
        self.least_within(&resolved(path)) == FileAccess::Write
    }

    fn ruling(&self, path: &Path) -> FileAccess {
        path.ancestors().find_map(|step| self.0.get(step).copied()).unwrap_or(FileAccess::Closed)
    }

    /// `path` has no links in it.
    pub(super) fn least_within(&self, path: &Path) -> FileAccess {
        let inner = self.0.iter().filter(|(inner, _)| inner.starts_with(path)).map(|(_, access)| *access);
        inner.fold(self.ruling(path), FileAccess::min)
    }

    /// The same policy as rights that only add up.
    pub(super) fn grants(&self) -> Vec<(PathBuf, FileAccess)> {
        let mut grants = Vec::new();
        let mut pending: Vec<_> = self.0.keys().cloned().collect();
        while let Some(path) = pending.pop() {
            let least = self.least_within(&path);
            if least < self.ruling(&path) {
                let entries = fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path());
                pending.extend(entries.filter(|entry| !self.0.contains_key(entry) && !entry.is_symlink()));
            }
            if least > FileAccess::Closed && !path.is_symlink() {
                grants.push((path, least));
            }
        }
        grants
    }
}

/// Follows links as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut known, step| {
        if step == Component::ParentDir {
            known.pop();
        } else {
            known.push(step);
        }
        known.canonicalize().unwrap_or(known)
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::{FileAccess::*, *};

    fn granted(policy: &FilePolicy, path: &Path) -> FileAccess {
        let above = policy.grants().into_iter().filter(|(granted, _)| path.starts_with(granted));
        above.map(|(_, access)| access).max().unwrap_or(Closed)
    }

    #[test]
    fn the_grants_give_each_file_exactly_what_the_rules_say() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let files: Vec<_> = ["a/a/f", "a/a/g", "a/ab/f", "a/f", "ab/a/f", "f"].map(|file| root.join(file)).into();
        for file in &files {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut policy = FilePolicy::default();
            for _ in 0..5 {
                let file = &files[random.usize(..files.len())];
                let path = file.ancestors().nth(random.usize(..4)).filter(|it| it.starts_with(&root)).unwrap_or(&root);
                let access = [Closed, Read, Write][random.usize(..3)];
                if random.bool() {
                    policy.open(path, access);
                    assert!(policy.access(path) >= access);
                } else {
                    policy.limit(path, access);
                    assert!(files.iter().all(|file| !file.starts_with(path) || policy.access(file) <= access));
                }
            }
            for file in &files {
                assert_eq!(granted(&policy, file), policy.access(file), "{file:?} in {policy:?}");
            }
        }
    }

    #[test]
    fn a_path_is_closed_under_any_name_and_before_it_exists() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["disk/home", "user", "other"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        symlink(root.join("disk/home"), root.join("user/link")).unwrap();
        let mut policy = FilePolicy::default();
        policy.open(&root, Write);
        policy.limit(root.join("user/link"), Closed);
        policy.limit(root.join("missing/../other/later"), Closed);
        assert_eq!(granted(&policy, &root.join("disk/home/.env")), Closed);
        assert_eq!(granted(&policy, &root.join("other/later/file")), Closed);
        assert!(!policy.is_all_writable(&root.join("user")));
    }
}
