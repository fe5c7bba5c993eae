//! A folder to work in, with its own home, so that no test sees another's files or the user's.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_promptree");

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        files
            .iter()
            .for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap_or(Path::new("."))).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn environment(&self) -> [(&'static str, PathBuf); 8] {
        [
            ("HOME", self.path("")),
            ("XDG_CONFIG_HOME", self.path("config")),
            ("XDG_STATE_HOME", self.path("state")),
            ("TMPDIR", self.path("")),
            ("PROMPTREE_PROMPTS_DIR", "o".into()),
            ("PATH", std::env::var_os("PATH").unwrap_or_default().into()),
            ("EDITOR", "sh 'my editor.sh'".into()),
            ("TERM", "xterm-256color".into()),
        ]
    }
}
