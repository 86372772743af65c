//! The terminal chat: the same engine as the daemon's, with lines for messages and keys for buttons.

use std::io::{BufRead, IsTerminal};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rustyline::{DefaultEditor, ExternalPrinter, error::ReadlineError};
use tokio::sync::mpsc;

use super::output::{for_terminal, print, spinner};
use crate::{
    daemon::{Channel, Engine, Services, TerminalOutput},
    domain::{
        Refused,
        buttons::ButtonAction,
        conversation::Conversation,
        outgoing::{Button, Post, PostAction},
        work::ProcessRole,
    },
    home::{Home, HomeTx},
    review::resume_review,
    text::one_line,
};

const WELCOME: &str = "Examen. Type a message, /help for commands, or Ctrl-D to leave.";
const NO_SUCH_KEY: &str = "The latest buttons have no such key.";
const DRAFT_TAIL: usize = 70;

/// Reads a line each time that it is asked to, so that the prompt appears only when an answer is complete.
struct Input {
    ask: std::sync::mpsc::Sender<()>,
    lines: mpsc::UnboundedReceiver<String>,
    /// Prints above the line that is being typed.
    printer: Option<Box<dyn ExternalPrinter + Send>>,
}

impl Input {
    fn open(interactive: bool) -> Result<Self> {
        let ((ask, asked), (typed, lines)) = (std::sync::mpsc::channel(), mpsc::unbounded_channel());
        let mut editor = interactive.then(DefaultEditor::new).transpose()?;
        let printer = editor.as_mut().and_then(|it| it.create_external_printer().ok()).map(|it| Box::new(it) as Box<_>);
        std::thread::spawn(move || {
            let mut next = || match &mut editor {
                Some(editor) => match editor.readline("> ") {
                    Ok(line) => editor.add_history_entry(&line).ok().map(|_| line),
                    Err(ReadlineError::Interrupted) => Some(String::new()),
                    Err(_) => None,
                },
                None => {
                    let mut line = Vec::new();
                    let read = std::io::stdin().lock().read_until(b'\n', &mut line).ok()?;
                    (read > 0).then(|| String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').to_owned())
                }
            };
            while asked.recv().is_ok() && next().is_some_and(|line| typed.send(line).is_ok()) {}
        });
        Ok(Self { ask, lines, printer })
    }
}

struct Terminal {
    home: Home,
    engine: Engine,
    shown: mpsc::UnboundedReceiver<TerminalOutput>,
    /// Those of the latest message that had any, chosen with /a, /b and so on.
    buttons: Vec<(String, Button)>,
    interactive: bool,
}

/// With `opening`, that line is typed first, and the chat ends when no approval request is left on the screen.
pub async fn chat(services: Services, opening: Option<&str>) -> Result<()> {
    let home = services.home.clone();
    let taken = || Refused("a terminal chat is open on this home already; use that one, or close it".into());
    let _lock = home.read(|tx| tx.files.lock("terminal")).await?.ok_or_else(taken)?;
    let interactive = std::io::stdin().is_terminal();
    services.mcp.settled(std::time::Duration::from_secs(if interactive { 0 } else { 10 })).await;
    let (screen, shown) = mpsc::unbounded_channel();
    let engine = Engine::start(services, Channel::Local(ProcessRole::Terminal, screen)).await?;
    let mut terminal = Terminal { home, engine, shown, buttons: Vec::new(), interactive };
    if interactive && opening.is_none() {
        print(WELCOME)?;
    }
    let result = terminal.converse(opening).await;
    terminal.engine.stop().await.and(result)
}

pub async fn review(services: Services) -> Result<()> {
    chat(services, Some("/reflect")).await
}

impl Terminal {
    async fn converse(&mut self, opening: Option<&str>) -> Result<()> {
        let mut input = Input::open(self.interactive)?;
        self.await_answer().await?;
        if let Some(line) = opening {
            self.submit(line).await?;
        }
        while opening.is_none() || self.has_request().await? {
            input.ask.send(()).context("the input is closed")?;
            let line = loop {
                tokio::select! {
                    line = input.lines.recv() => break line,
                    Some(TerminalOutput::Post(post)) = self.shown.recv() => match (self.text_of(&post)?, &mut input.printer) {
                        (Some(text), Some(printer)) => printer.print(text + "\n")?,
                        (Some(text), None) => print(&text)?,
                        (None, _) => {}
                    },
                }
            };
            match line.as_deref().map(str::trim) {
                None | Some("/quit" | "/exit") => break,
                Some("") => {}
                Some(line) => self.submit(line).await?,
            }
        }
        Ok(())
    }

    /// A typo or an aside takes a review's card off the screen, so it is shown again.
    async fn has_request(&mut self) -> Result<bool> {
        let in_focus = |tx: &HomeTx| Ok(tx.db.conversation(Conversation::TERMINAL)?.focus.is_some());
        if !self.home.read(in_focus).await? && self.home.write(|tx| resume_review(tx, Conversation::TERMINAL)).await? {
            self.await_answer().await?;
        }
        self.home.read(in_focus).await
    }

    async fn submit(&mut self, line: &str) -> Result<()> {
        match self.buttons.iter().find(|(key, _)| key == line) {
            Some((_, button)) => self.engine.press(button.data.clone()).await?.map_or(Ok(()), |word| print(&word))?,
            None if matches!(line.as_bytes(), [b'/', b'a'..=b'z']) => print(NO_SUCH_KEY)?,
            None => self.engine.type_line(line.to_owned()).await?,
        }
        self.await_answer().await
    }

    /// Prints what arrives until all is quiet, or until a tool asks for leave to run.
    async fn await_answer(&mut self) -> Result<()> {
        let spinner = if self.interactive { spinner() } else { ProgressBar::hidden() };
        let result = loop {
            let shown = tokio::select! {
                biased;
                Some(shown) = self.shown.recv() => shown,
                () = self.engine.idle() => match self.shown.try_recv() {
                    Ok(shown) => shown,
                    Err(_) => break Ok(()),
                },
                _ = tokio::signal::ctrl_c(), if self.interactive => {
                    // Ctrl-C stops a reply; with none to stop it leaves, and a job resumes next time.
                    if self.home.store.read(|db| db.inbox(Conversation::TERMINAL)).await?.is_empty() {
                        break Err(anyhow::anyhow!("interrupted"));
                    }
                    self.engine.type_line("/stop".into()).await?;
                    continue;
                }
            };
            match shown {
                TerminalOutput::Draft(text) => {
                    let line = one_line(&for_terminal(&text));
                    spinner.set_message(
                        line.chars().skip(line.chars().count().saturating_sub(DRAFT_TAIL)).collect::<String>(),
                    );
                }
                TerminalOutput::Post(post) => {
                    spinner.set_message("");
                    self.text_of(&post)?.map_or(Ok(()), |text| spinner.suspend(|| print(&text)))?;
                    if post
                        .keyboard
                        .iter()
                        .flatten()
                        .any(|button| matches!(ButtonAction::parse(&button.data), Some(ButtonAction::Permit(..))))
                    {
                        break Ok(());
                    }
                }
            }
        };
        spinner.finish_and_clear();
        result
    }

    fn text_of(&mut self, post: &Post) -> Result<Option<String>> {
        let mut text = for_terminal(&post.markdown);
        match &post.action {
            PostAction::SetKeyboard(_) => return Ok(None),
            PostAction::SendFile(file) => {
                let path = self.home.files.save_download(&file.name, &file.bytes)?;
                text = format!("{text}\nFile: {}", path.display()).trim().to_owned();
            }
            _ => {}
        }
        if !post.keyboard.is_empty() {
            self.buttons.clear();
            // The key that approved must not undo when it is typed twice.
            let actions: Vec<_> = post.keyboard.iter().flatten().map(|it| ButtonAction::parse(&it.data)).collect();
            let undoes = matches!(actions[..], [Some(ButtonAction::Undo(_))]);
            let mut keys = if undoes { 'u' } else { 'a' }..='z';
            for row in &post.keyboard {
                text += "\n";
                for (button, key) in row.iter().zip(keys.by_ref()) {
                    text += &format!("  /{key} {}", button.label);
                    self.buttons.push((format!("/{key}"), button.clone()));
                }
            }
        }
        Ok(Some(if self.interactive { text + "\n" } else { text }))
    }
}
