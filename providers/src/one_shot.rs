//! Tells a run that answers one prompt and exits from a conversation that stays open.

use std::{fs, path::Path, process::Command};

use crate::{Provider, claude, parent_process};

impl Provider {
    /// Whether the CLI that started this process is `claude -p`, `codex exec` or `gemini -p`. Only
    /// Claude Code tells its MCP servers so, and for the others the command line has to.
    pub fn is_one_shot(self) -> bool {
        if self == Self::Claude && claude::is_headless() {
            return true;
        }
        let Some(pid) = parent_process() else { return false };
        let words = command_line(pid);
        let Some(program) = words.iter().take(4).position(|word| self.is_program(word)) else {
            return false;
        };
        let has = |flags: &[&str]| {
            let mut names = words[program + 1..].iter().filter_map(|word| word.split('=').next());
            names.any(|name| flags.contains(&name))
        };
        match self {
            Self::Claude => has(&["-p", "--print"]),
            Self::Codex => has(&["exec", "e", "review"]),
            // An editor holds a conversation with it over pipes.
            Self::Gemini if has(&["--acp", "--experimental-acp"]) => false,
            Self::Gemini => has(&["-p", "--prompt"]) || !has_terminal(pid),
        }
    }

    /// A script's path follows its interpreter and that one's options.
    fn is_program(self, word: &str) -> bool {
        Path::new(word).file_stem().is_some_and(|name| name == self.program())
    }
}

fn command_line(pid: u32) -> Vec<String> {
    match fs::read(format!("/proc/{pid}/cmdline")) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).split('\0').map(str::to_owned).collect(),
        Err(_) => ps(pid, "args=").split_whitespace().map(str::to_owned).collect(),
    }
}

fn has_terminal(pid: u32) -> bool {
    let streams = [0, 1].map(|stream| fs::read_link(format!("/proc/{pid}/fd/{stream}")));
    let is_terminal = |device: &Path| {
        ["/dev/pts/", "/dev/tty"].iter().any(|name| device.to_string_lossy().starts_with(name))
    };
    match streams {
        [Ok(input), Ok(output)] => is_terminal(&input) && is_terminal(&output),
        _ => !ps(pid, "tty=").trim_start().starts_with('?'),
    }
}

/// For a system without `/proc`. It is empty if `ps` cannot tell either.
fn ps(pid: u32, column: &str) -> String {
    let output = Command::new("ps").args(["-ww", "-o", column, "-p", &pid.to_string()]).output();
    output.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default()
}
