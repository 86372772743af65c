//! One shell command of the model's, from its folder and its rights to what the model is told.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use tokio::{io::AsyncReadExt, task::spawn_blocking};
use tokio_util::sync::CancellationToken;

use super::{
    folder::{self, MAX_RESULT_FILES, MAX_RESULT_MB, NamedFile, SCRATCH, WORK},
    job::{ConfinedCommand, EXIT_STOPPED, Supervisor},
    policy::{FileAccess, FilePolicy},
};
use crate::{
    domain::clock::SharedClock,
    text::{clip, clip_middle},
};

const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_COMMAND_BYTES: usize = 50_000;
const MAX_OUTPUT_MB: u64 = 4;
const MAX_SHOWN_CHARS: usize = 16_000;
const MAX_LEFT_OUT_CHARS: usize = 300;

const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Programs, their libraries and fonts, and what they ask about the machine.
const SYSTEM_FILES: &str = "/usr /bin /sbin /lib /lib32 /lib64 /var/cache/fontconfig /var/lib/ghostscript \
    /var/lib/texmf /etc/ssl/openssl.cnf /etc/apache2/mime.types /etc/httpd/conf/mime.types /proc/cpuinfo /proc/meminfo \
    /sys/devices/system/cpu /dev/random /dev/urandom /dev/zero";
/// How the names of those programs' own settings in /etc begin. The rest of it may hold passwords.
const SYSTEM_SETTINGS: &str = "alternatives crypto-policies fonts ghostscript ImageMagick java ld.so ld-musl \
    locale.alias localtime magic matplotlibrc mime.types papersize perl python texmf timezone";

pub struct Script {
    /// For bash.
    pub command: String,
    /// Relative paths, which may have folders. Each file is executable.
    pub files: Vec<(String, Vec<u8>)>,
    /// Unreadable even where they lie among the system's files.
    pub hidden: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct ScriptOutput {
    /// How it ended, and then its standard output and error.
    pub text: String,
    /// The regular files that it created or changed; none if a limit stopped it.
    pub files: Vec<(String, Vec<u8>)>,
}

struct ScriptEnd {
    verdict: String,
    is_stopped: bool,
    output: Vec<u8>,
}

pub async fn run(
    program: &Path,
    clock: &SharedClock,
    script: Script,
    stop: &CancellationToken,
) -> Result<ScriptOutput> {
    ensure!(script.command.len() <= MAX_COMMAND_BYTES, "the command is over {MAX_COMMAND_BYTES} bytes; split it");
    ensure!(!script.command.contains('\0'), "the command holds a zero byte; write it as an escape");
    let prepare = move || {
        folder::remove_leftovers();
        let folder = folder::create(&script.files)?;
        anyhow::Ok((confined(script.command, &script.hidden, &folder), folder, script.files))
    };
    let (command, folder, given) = spawn_blocking(prepare).await??;
    let end = match Supervisor::start(program, command, Some(folder.clone())) {
        Ok(supervisor) => wait(supervisor, clock, stop).await,
        Err(error) => Err(error),
    };
    let finish = move || {
        let output = end.map(|end| report(end, &folder, &given));
        folder::remove(&folder);
        output
    };
    spawn_blocking(finish).await?
}

fn confined(command: String, hidden: &[PathBuf], folder: &Path) -> ConfinedCommand {
    let mut files = FilePolicy::default();
    for path in SYSTEM_FILES.split(' ') {
        files.open(path, FileAccess::Read);
    }
    for entry in fs::read_dir("/etc").into_iter().flatten().flatten() {
        if SYSTEM_SETTINGS.split(' ').any(|start| entry.file_name().to_string_lossy().starts_with(start)) {
            files.open(entry.path(), FileAccess::Read);
        }
    }
    // /opt also holds other services' data, so only the packages on Examen's own path count as programs.
    let own_path = std::env::var("PATH").unwrap_or_default();
    let packages: Vec<_> = own_path.split(':').filter(|it| it.starts_with("/opt/") && it.ends_with("bin")).collect();
    for programs in &packages {
        files.open(Path::new(programs).iter().take(3).collect::<PathBuf>(), FileAccess::Read);
    }
    files.open("/dev/null", FileAccess::Write);
    files.limit("/usr/local/etc", FileAccess::Closed);
    for path in hidden {
        files.limit(path, FileAccess::Closed);
    }
    files.open(folder.join(WORK), FileAccess::Write);
    files.open(folder.join(SCRATCH), FileAccess::Write);

    let path = [&packages[..], &[SYSTEM_PATH]].concat().join(":");
    let scratch = folder.join(SCRATCH).display().to_string();
    let env = BTreeMap::from([
        ("PATH", path.as_str()),
        ("HOME", scratch.as_str()),
        ("TMPDIR", scratch.as_str()),
        ("LANG", "C.UTF-8"),
        ("MPLBACKEND", "Agg"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
        // What a script printed before a limit stopped it is then not lost in a buffer.
        ("PYTHONUNBUFFERED", "1"),
        // Numeric libraries would otherwise reserve memory for a thread on each core.
        ("OMP_NUM_THREADS", "1"),
    ]);
    ConfinedCommand {
        program: "bash".into(),
        args: vec!["-c".into(), "--".into(), command],
        env: env.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        directory: folder.join(WORK),
        files,
    }
}

/// Returns when none of the script's processes is left.
async fn wait(mut supervisor: Supervisor, clock: &SharedClock, stop: &CancellationToken) -> Result<ScriptEnd> {
    let mut stdout = supervisor.0.stdout.take().context("the supervisor has no output pipe")?.take(MAX_OUTPUT_MB << 20);
    let mut stderr = supervisor.0.stderr.take().context("the supervisor has no error pipe")?;
    let mut output = Vec::new();
    let until_done = async {
        stdout.read_to_end(&mut output).await?;
        if stdout.limit() == 0 {
            return Ok(Some(format!("Stopped: it printed {MAX_OUTPUT_MB} MB. Print less, or write to a file.")));
        }
        supervisor.0.wait().await.map(|_| None)
    };
    let stopped_here = tokio::select! {
        done = until_done => done?,
        () = clock.sleep(MAX_TIME) => Some(format!("Stopped: it ran for {} seconds, the limit.", MAX_TIME.as_secs())),
        () = stop.cancelled() => Some("Stopped.".into()),
    };
    supervisor.stop();
    let status = supervisor.0.wait().await?;
    if let Some(verdict) = stopped_here {
        return Ok(ScriptEnd { verdict, is_stopped: true, output });
    }
    let mut verdict = String::new();
    stderr.read_to_string(&mut verdict).await?;
    let verdict = verdict.trim().to_owned();
    if !status.success() && status.code() != Some(EXIT_STOPPED.into()) {
        bail!("the command couldn't be run ({status}): {verdict}");
    }
    Ok(ScriptEnd { verdict, is_stopped: !status.success(), output })
}

/// The verdict comes first, where no later cut can lose it.
fn report(end: ScriptEnd, folder: &Path, given: &[NamedFile]) -> ScriptOutput {
    let mut lines = vec![end.verdict];
    let mut files = Vec::new();
    match (!end.is_stopped).then(|| folder::results(folder, given)) {
        None => lines.push("None of its files was kept.".into()),
        Some(Err(error)) => lines.push(format!("None of its files was kept: {error}.")),
        Some(Ok((results, left_out))) => {
            files = results;
            if !left_out.is_empty() {
                let names = clip(&left_out.join(", "), MAX_LEFT_OUT_CHARS);
                lines.push(format!(
                    "Not kept, as the limit is {MAX_RESULT_FILES} files and {MAX_RESULT_MB} MB: {names}"
                ));
            }
        }
    }
    let output = String::from_utf8_lossy(&end.output).replace('\0', "");
    let output = output.trim_end();
    if output.chars().nth(MAX_SHOWN_CHARS).is_some() {
        lines.push("The middle of its output is left out.".into());
    }
    lines.push(if output.is_empty() { "It printed nothing.".into() } else { clip_middle(output, MAX_SHOWN_CHARS) });
    ScriptOutput { text: lines.join("\n"), files }
}
