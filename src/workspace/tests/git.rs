//! Commits in an owner's repository.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use super::{Home, path};
use crate::{
    domain::{authority::Authority, path::HomePath},
    workspace::git::Commit,
};

fn git(home: &Home, args: &[&str]) -> String {
    let mut command = Command::new("git");
    command.current_dir(home.workspace.root()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    String::from_utf8(command.args(args).output().unwrap().stdout).unwrap().trim().to_owned()
}

#[test]
fn a_change_is_committed_alone_and_once() {
    let home = Home::new();
    git(&home, &["init", "-q"]);
    git(&home, &["config", "commit.gpgSign", "true"]);
    home.save(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    fs::set_permissions(home.at(".git/hooks/pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
    home.save("draft.txt", "unfinished");
    git(&home, &["add", "draft.txt"]);
    home.save("memories/notes/other.md", "not this one");

    let note = [path("memories/notes/*.md")];
    assert_eq!(home.writer.commit(&note, "Nothing yet").unwrap(), Commit::NoRepository);
    for text in [Some("new"), Some("changed"), None] {
        home.writer.write(Authority::Owner, &note[0], text).unwrap();
        let made = home.writer.commit(&note, "Change a note").unwrap();
        assert_eq!(home.writer.commit(&note, "Again").unwrap(), made);
        assert_eq!(made, Commit::Made(git(&home, &["rev-parse", "--short=7", "HEAD"])));
        assert_eq!(git(&home, &["show", "--name-only", "--format=", "HEAD"]), note[0].as_str());
        assert_eq!(git(&home, &["diff", "--cached", "--name-only"]), "draft.txt");
    }
    assert_eq!(git(&home, &["rev-list", "--count", "HEAD"]), "3");
}

#[test]
fn other_homes_get_no_commit() {
    let home = Home::new();
    let commit = || home.writer.commit(&[HomePath::project()], "Learn a rule").unwrap();
    git(&home, &["init", "-q", ".."]);
    assert_eq!(commit(), Commit::NoRepository);
    git(&home, &["init", "-q"]);
    home.save(".gitignore", "/prompts/\n");
    assert_eq!(commit(), Commit::NoRepository);
    home.save("Cargo.toml", "");
    assert_eq!(commit(), Commit::Checkout);
}

#[test]
fn the_locks_of_a_killed_commit_are_removed_and_no_others() {
    let home = Home::new();
    git(&home, &["init", "-q"]);
    let commit = || home.writer.commit(&[HomePath::project()], "Learn a rule");
    home.save(".git/index.lock", "");
    assert!(commit().is_err() && home.at(".git/index.lock").exists(), "the owner's own git holds it");

    home.save("data/.committing", "running");
    for name in ["index", "HEAD", &git(&home, &["symbolic-ref", "HEAD"])] {
        home.save(&format!(".git/{name}.lock"), "half");
    }
    assert!(matches!(commit().unwrap(), Commit::Made(_)));
}
