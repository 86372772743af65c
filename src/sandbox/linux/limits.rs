//! What a script may use. The kernel holds each process to it, and the supervisor all of them together.

use std::{collections::BTreeMap, fs, os::unix::fs::MetadataExt, path::Path};

use rustix::process::{Resource, Rlimit, setpriority_process, setrlimit};

use super::processes::{self, ProcessStat};
use crate::sandbox::folder::{self, MAX_ENTRIES};

const MAX_MEMORY_MB: u64 = 1024;
const MAX_DISK_MB: u64 = 256;
const MAX_THREADS: u64 = 128;
const MAX_OPEN_FILES: u64 = 256;
const NICENESS: i32 = 10;
const SUPERVISOR_NICENESS: i32 = -20;

/// The kernel doesn't limit root's processes, so its supervisor must get its turn among thousands. Only root may.
pub fn favour_supervisor() {
    let _ = setpriority_process(None, SUPERVISOR_NICENESS);
}

/// Lowers the limits of the calling process. Each step fails only where its limit is lower already.
pub fn impose() {
    for (resource, limit) in [
        (Resource::Data, MAX_MEMORY_MB << 20),
        (Resource::Fsize, MAX_DISK_MB << 20),
        (Resource::Nofile, MAX_OPEN_FILES),
        (Resource::Core, 0),
        (Resource::Nice, 0),
        (Resource::Rtprio, 0),
    ] {
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    // This bounds a burst between two checks. It counts all of the user's threads, also outside a container.
    if let Some(limit) = threads_on_machine().map(|running| running + 2 * MAX_THREADS) {
        let _ = setrlimit(Resource::Nproc, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    let _ = setpriority_process(None, NICENESS);
    // On a machine with less memory than the limit, the kernel then kills the script and not Examen.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
}

fn threads_on_machine() -> Option<u64> {
    fs::read_to_string("/proc/loadavg").ok()?.split([' ', '/']).nth(4)?.parse().ok()
}

pub fn disk_is_full() -> String {
    format!("its files took more than {MAX_DISK_MB} MB")
}

/// The limit that the script is over, in words for the model.
pub fn exceeded(script_folder: &Path) -> Option<String> {
    let processes = processes::descendants();
    if processes.iter().map(|process| process.threads).sum::<u64>() > MAX_THREADS {
        return Some(format!("it had more than {MAX_THREADS} processes and threads at once"));
    }
    let pages: u64 = processes.iter().map(|process| process.resident_pages).sum();
    if pages * rustix::param::page_size() as u64 > MAX_MEMORY_MB << 20 {
        return Some(format!("it used more than {MAX_MEMORY_MB} MB of memory"));
    }
    let Ok(entries) = folder::entries(script_folder) else {
        return Some(format!("it made more than {MAX_ENTRIES} files, or a folder that can't be read"));
    };
    let files = entries.into_iter().map(|(_, metadata)| metadata).chain(processes.iter().flat_map(nameless_files));
    let sizes: BTreeMap<_, _> = files.map(|file| ((file.dev(), file.ino()), file.len())).collect();
    (sizes.into_values().sum::<u64>() > MAX_DISK_MB << 20).then(disk_is_full)
}

/// A file that is removed while open, or that lives only in memory, takes its space all the same.
fn nameless_files(process: &ProcessStat) -> impl Iterator<Item = fs::Metadata> {
    let descriptors = fs::read_dir(format!("/proc/{}/fd", process.pid)).into_iter().flatten().flatten();
    descriptors.filter_map(|it| fs::metadata(it.path()).ok()).filter(|file| file.is_file() && file.nlink() == 0)
}
