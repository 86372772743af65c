//! Copies skills, each into a folder of its own directly in `skills/`.
//!
//! The main file makes a folder a skill, so it is written last: a skill that was cut off is finished the next time.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{
    item::ImportItem,
    new_lines::key_of,
    notes::short_name,
    source::{SourceEntry, SourceTree},
    target::ImportTarget,
};
use crate::{
    domain::path::HomePath,
    text::{frontmatter, words},
    workspace::{SKILL_FILE, SKILL_FILE_OFF, is_shipped_skill},
};

const MAX_FILE_BYTES: u64 = 1 << 20;
const LIST: &str = "skills";

pub struct SkillImport<'a> {
    target: &'a ImportTarget,
    tree: &'a SourceTree,
    known: HashSet<u64>,
    /// The main file of each skill that the home had, by its name.
    present: HashMap<String, HomePath>,
    /// The names that this import has given out, each with the skill's longer name and the hash of its main file.
    named: HashMap<String, (String, u64)>,
    /// Those that were brought and are switched on.
    brought: HashSet<String>,
}

impl<'a> SkillImport<'a> {
    pub fn new(target: &'a ImportTarget, tree: &'a SourceTree) -> Result<Self> {
        let mut present = HashMap::new();
        let files = &target.home.files;
        let mut skills = files.skill_main_files()?;
        // A folder without its main file may be one that was cut off.
        skills.retain(|(_, main)| !matches!(files.read_bytes(main), Ok(None)));
        for (name, main) in skills {
            // A skill at the place of a category would hide the skills in it.
            present.entry(main.as_str().split('/').nth(1).unwrap_or_default().to_owned()).or_insert(main.clone());
            present.insert(name, main);
        }
        Ok(Self {
            target,
            tree,
            known: target.known_keys(LIST)?,
            present,
            named: HashMap::new(),
            brought: HashSet::new(),
        })
    }

    pub fn import(&mut self, item: &ImportItem, files: &[SourceEntry]) -> Result<()> {
        let target = self.target;
        let folder = item.entry.path.strip_suffix(item.entry.name()).unwrap_or_default();
        let top = self.tree.root.file_name().unwrap_or_default().to_string_lossy();
        let shown = if folder.is_empty() { &*top } else { folder.trim_end_matches('/') };
        let categorised = shown.split_once("skills/").map_or(shown, |(_, within)| within);
        let own_name = shown.rsplit('/').next().unwrap_or_default();
        let main = target.redact(&self.tree.text(&item.entry, MAX_FILE_BYTES)?);

        let long_name = short_name(&format!("{} {categorised}", item.agent.name));
        let name = match self.named.get(&short_name(own_name)) {
            None => short_name(own_name),
            Some((other, text)) if *other != long_name && *text != key_of(&main) => long_name.clone(),
            Some(_) => {
                target.summary().pass_over(shown, "another copy of the skill comes first");
                return Ok(());
            }
        };
        self.named.insert(name.clone(), (long_name, key_of(&main)));
        if is_shipped_skill(&name) {
            target.summary().pass_over(shown, "Examen has its own");
            return Ok(());
        }
        let key = key_of(&name);
        if self.known.contains(&key) || self.present.contains_key(&name) {
            return self.account_for_present(shown, &name, &main);
        }

        for file in files {
            self.copy(&name, file.path.strip_prefix(folder).unwrap_or_default(), file)?;
        }
        let document = frontmatter::parse(&main);
        let names = [own_name, categorised, document.name.as_deref().unwrap_or(own_name)];
        let is_off = item.agent.settings.is_off(&names) || is_hidden_from_the_model(&main, document.body);
        let path = HomePath::skill_file(&name, if is_off { SKILL_FILE_OFF } else { SKILL_FILE })?;
        target.create_file(&path, &main)?;
        target.summary().skills.add(true);
        target.summary().skills_off += usize::from(is_off);
        target.summary().record(shown, &format!("brought as {path}"));
        self.brought.extend((!is_off).then_some(name));
        target.remember_keys(LIST, vec![key])
    }

    fn account_for_present(&self, shown: &str, name: &str, main: &str) -> Result<()> {
        let target = self.target;
        let is_same = |path| target.home.files.read(path).is_ok_and(|text| text.as_deref() == Some(main));
        if !self.known.contains(&key_of(name)) {
            if !self.present.get(name).is_some_and(is_same) {
                target.summary().leave(shown, "another skill here has that name; rename one and import again");
                return Ok(());
            }
            target.remember_keys(LIST, vec![key_of(name)])?;
        }
        target.summary().skills.add(false);
        target.summary().record(shown, "known already");
        Ok(())
    }

    fn copy(&self, skill: &str, within: &str, file: &SourceEntry) -> Result<()> {
        let target = self.target;
        let found =
            HomePath::skill_file(skill, within).and_then(|path| Ok((path, self.tree.text(file, MAX_FILE_BYTES)?)));
        match found {
            Ok((path, _)) if matches!(target.home.files.read_bytes(&path), Ok(Some(_))) => {}
            Ok((path, text)) => target.create_file(&path, &target.redact(&text))?,
            Err(_) => target.summary().leave(&file.path, "a skill's files must be text of up to 1 MiB, plainly named"),
        }
        target.advance(file.size)
    }

    /// Counts the skills that were brought and lack something here.
    pub fn finish(self) -> Result<()> {
        let skills = self.target.home.files.skills()?;
        for skill in skills.into_iter().filter(|skill| self.brought.contains(&skill.name)) {
            if let Some(problem) = skill.problem {
                self.target.summary().skills_with_problems += 1;
                self.target.summary().record(&format!("the skill {}", skill.name), &problem);
            }
        }
        Ok(())
    }
}

/// Such a skill ran only when a person named it, and here every skill is the model's to choose.
fn is_hidden_from_the_model(main: &str, body: &str) -> bool {
    let head = main.strip_suffix(body).unwrap_or_default();
    head.lines().any(|line| words(line) == ["disable", "model", "invocation", "true"])
}
