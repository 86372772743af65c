//! The skills in the home, in the Agent Skills format. A skill goes by its folder, which may lie in folders of
//! categories, and a broken one harms no other.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::{cache::ListingKind, handle::Workspace, index, setup::is_shipped_skill, skill_needs};
use crate::domain::path::HomePath;

pub const SKILL_FILE: &str = "SKILL.md";
/// The main file of a skill that is switched off.
pub const SKILL_FILE_OFF: &str = "SKILL.md.off";
const MAX_CATEGORY_DEPTH: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Skill {
    /// The folder's name, after those of its categories if another skill has it too.
    pub name: String,
    /// None if the skill is too broken to be offered.
    pub description: Option<String>,
    pub problem: Option<String>,
    pub off: bool,
}

impl Workspace {
    /// Those that the model may know of.
    pub fn skills(&self) -> Result<Vec<Skill>> {
        Ok(self.all_skills()?.into_iter().filter(|skill| !skill.off).collect())
    }

    /// With those that are switched off, for the owner.
    pub fn all_skills(&self) -> Result<Vec<Skill>> {
        let misnamed = self.subfolders("skills")?.into_iter().filter_map(|folder| {
            let problem = Some(format!("{:#}", HomePath::parse(&format!("{folder}/{SKILL_FILE}")).err()?));
            Some(Skill { name: folder.strip_prefix("skills/")?.to_owned(), description: None, problem, off: false })
        });
        Ok(self.skill_main_files()?.into_iter().map(|(name, main)| self.skill(name, &main)).chain(misnamed).collect())
    }

    /// The owner's working skills for the system prompt; empty if there are none.
    pub fn skill_index(&self, budget_bytes: usize) -> Result<String> {
        let mut skills = self.skill_main_files()?;
        skills.retain(|(name, main)| !is_shipped_skill(name) && !is_off(main));
        let describe = |(_, main): &(String, HomePath)| Some(self.describe_skill(main).ok()?.0);
        Ok(index::render(&skills, budget_bytes, "skill_list", |(name, _)| name, describe, |it| describe(it).is_some()))
    }

    /// Where a file of the skill of that name is, or would be. It fails for a skill that is switched off.
    pub fn skill_path(&self, name: &str, file: &str) -> Result<HomePath> {
        match self.skill_main_files()?.into_iter().find(|(found, _)| found == name) {
            Some((_, main)) => {
                ensure!(!is_off(&main), "there is no skill {name} in use; skill_list shows what exists");
                HomePath::parse(&format!("{}/{file}", folder_of(&main)))
            }
            None => HomePath::skill_file(name, file),
        }
    }

    /// The files of a skill besides SKILL.md, relative to its folder.
    pub fn skill_files(&self, name: &str) -> Result<Vec<String>> {
        let main = self.skill_path(name, SKILL_FILE)?;
        self.files.resolve(main.as_str())?;
        let folder = folder_of(&main);
        let paths = self.files.walk(folder, |_| true)?;
        let files = paths.iter().filter_map(|path| path.as_str().strip_prefix(folder)?.strip_prefix('/'));
        Ok(files.filter(|file| *file != SKILL_FILE).map(str::to_owned).collect())
    }

    /// Each skill's name and main file, sorted by name. The file is missing for a folder that holds no skill.
    pub fn skill_main_files(&self) -> Result<Vec<(String, HomePath)>> {
        let mains = self.cache.listing(ListingKind::Skills, |watch| {
            watch("skills");
            let mut mains = Vec::new();
            for folder in self.subfolders("skills")? {
                let before = mains.len();
                self.find_skills(&folder, watch, &mut mains);
                // Hermes describes each category in this file, also one that is empty.
                if mains.len() == before && !self.files.dir.exists(format!("{folder}/DESCRIPTION.md")) {
                    mains.extend(HomePath::parse(&format!("{folder}/{SKILL_FILE}")));
                }
            }
            mains.sort_by_key(|main| main.as_str().matches('/').count());
            Ok(mains)
        })?;
        let mut taken = HashSet::new();
        let mut skills = Vec::new();
        for main in mains.iter() {
            let within = folder_of(main).strip_prefix("skills/").unwrap_or_default();
            let own = within.rsplit('/').next().unwrap_or_default();
            skills.push((if taken.insert(own) { own.to_owned() } else { within.replace('/', "-") }, main.clone()));
        }
        skills.sort();
        Ok(skills)
    }

    /// A folder with a main file is a skill, and any other a category.
    fn find_skills(&self, folder: &str, watch: &mut dyn FnMut(&str), found: &mut Vec<HomePath>) {
        watch(folder);
        let mains = [SKILL_FILE, SKILL_FILE_OFF].map(|file| format!("{folder}/{file}"));
        if let Some(main) = mains.iter().find(|main| self.files.dir.symlink_metadata(main).is_ok()) {
            found.extend(HomePath::parse(main));
        } else if folder.matches('/').count() <= MAX_CATEGORY_DEPTH
            && self.files.resolve(folder).is_ok_and(|it| it == folder)
        {
            for below in self.subfolders(folder).unwrap_or_default() {
                self.find_skills(&below, watch, found);
            }
        }
    }

    fn subfolders(&self, folder: &str) -> Result<Vec<String>> {
        let children = self.files.children(folder)?.into_iter();
        Ok(children.filter(|(_, kind)| !kind.is_file()).map(|(name, _)| format!("{folder}/{name}")).collect())
    }

    fn skill(&self, name: String, main: &HomePath) -> Skill {
        let off = is_off(main);
        let (description, mut problems) = match self.describe_skill(main) {
            Ok((description, problem)) => (Some(description), Vec::from_iter(problem)),
            Err(problem) => (None, vec![format!("{problem:#}")]),
        };
        if off {
            problems = vec![format!("it is switched off; to switch it on, rename {main} to {SKILL_FILE}")];
        } else if let Ok(Some(text)) = self.read(main) {
            problems.extend(skill_needs::missing(&text));
        }
        Skill { name, description, problem: (!problems.is_empty()).then(|| problems.join(". Also, ")), off }
    }

    /// The description, and what the owner should mend although the skill works.
    fn describe_skill(&self, path: &HomePath) -> Result<(String, Option<String>)> {
        let summary =
            self.cache.summary(path)?.with_context(|| format!("{path} is missing; add it, or remove the folder"))?;
        if let Some(description) = &summary.description {
            return Ok((description.clone(), None));
        }
        let line =
            summary.first_line.clone().with_context(|| format!("{path} is empty; add a description and steps"))?;
        Ok((line, Some(format!("{path} has no description, so its first line is used; add one to the frontmatter"))))
    }
}

fn is_off(main: &HomePath) -> bool {
    main.as_str().ends_with(SKILL_FILE_OFF)
}

fn folder_of(main: &HomePath) -> &str {
    main.as_str().rsplit_once('/').map_or("", |(folder, _)| folder)
}
