//! A folder to run the binary in, with its own home, so that no test sees another's files or the user's.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_promptree");

pub struct Sandbox(TempDir);

/// How a command ended, and what it printed on each stream.
pub struct CommandOutput {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// The files in it.
impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        for (name, text) in files {
            sandbox.write(name, text);
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap_or(Path::new("."))).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// A file that is missing reads as empty.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(self.read(name).trim_start_matches('\u{feff}')).unwrap()
    }

    pub fn mode(&self, name: &str) -> u32 {
        fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o777
    }
}

/// Running commands in it. A `line` is the binary's arguments, as a shell would split them.
impl Sandbox {
    pub fn environment(&self) -> [(&'static str, PathBuf); 10] {
        [
            ("HOME", self.path("")),
            ("XDG_CONFIG_HOME", self.path("config")),
            ("XDG_STATE_HOME", self.path("state")),
            // macOS ignores the two above.
            ("PROMPTREE_CONFIG_DIR", self.path("config/promptree")),
            ("PROMPTREE_STATE_DIR", self.path("state/promptree")),
            ("TMPDIR", self.path("")),
            ("PROMPTREE_PROMPTS_DIR", "o".into()),
            ("PATH", std::env::var_os("PATH").unwrap_or_default().into()),
            ("EDITOR", "sh 'my editor.sh'".into()),
            ("TERM", "xterm-256color".into()),
        ]
    }

    /// Any program, set up to run here and to see nothing of the user's environment.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command
            .current_dir(self.path(""))
            .env_clear()
            .envs(self.environment());
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command
            .args(shell_words::split(line).unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs the command with `input` on its standard input.
    pub fn feed(&self, line: &str, input: &str) -> CommandOutput {
        let mut child = self.command(line).spawn().unwrap();
        // A command may end without reading it.
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());

        let output = child.wait_with_output().unwrap();
        CommandOutput {
            status: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn run(&self, line: &str) -> CommandOutput {
        self.feed(line, "")
    }

    /// Asserts that the command succeeds, and returns its standard output.
    pub fn succeed(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.status, 0, "{line}: {}", outcome.err);
        outcome.out
    }

    pub fn json(&self, line: &str) -> Value {
        let outcome = self.run(line);
        serde_json::from_str(&outcome.out).unwrap_or_else(|_| panic!("{line}: {}", outcome.err))
    }

    /// Each case is a command, its exit status, a part of its output and a part of its errors.
    pub fn expect(&self, cases: &[(&str, i32, &str, &str)]) {
        for (line, status, out, err) in cases {
            let outcome = self.run(line);
            let printed = format!("{line}\n{}\n{}", outcome.out, outcome.err);

            assert_eq!(outcome.status, *status, "{printed}");
            assert!(outcome.out.contains(out), "{printed}");
            assert!(outcome.err.contains(err), "{printed}");
        }
    }
}
