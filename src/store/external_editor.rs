//! Hands a text to the user's own editor.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};

use signal_hook::consts::SIGINT;
use tempfile::TempPath;

use super::files::read_text;
use crate::formats::{Decoded, markdown};

/// How much of a label goes into the temporary file's name.
const LABEL_LENGTH: usize = 36;

pub struct EditedText {
    pub text: String,
    file: TempPath,
}

impl EditedText {
    /// Leaves the editor's file in place, and says where it is.
    pub fn keep(self) -> String {
        keep(self.file)
    }
}

pub struct EditorFailure {
    pub message: String,
    /// What the editor had written before it failed.
    pub text: Option<String>,
}

impl From<String> for EditorFailure {
    fn from(message: String) -> Self {
        Self {
            message,
            text: None,
        }
    }
}

/// `label` becomes part of the file's name, so that the editor shows what is being edited.
pub fn edit_externally(label: &str, text: &str) -> Result<EditedText, EditorFailure> {
    let editor = editor_setting();
    let cannot_run = |error| format!("cannot run the editor \"{editor}\": {error}; set $EDITOR");

    let written = markdown::write(text, &Decoded::default());
    let file = temporary_file(label, &written).map_err(cannot_run)?;
    let status = run_editor(&editor, &file).map_err(cannot_run)?;

    let edited = match read_text(&file) {
        Ok(edited) => edited,
        Err(error) => return Err(format!("{}; {}", error.fault.message, keep(file)).into()),
    };
    let has_changed = edited.text != written;

    if !status.success() {
        let message = format!("the editor failed ({status}), so the text is unchanged");
        if !has_changed {
            return Err(message.into());
        }
        return Err(EditorFailure {
            message: format!("{message}; {}", keep(file)),
            text: Some(markdown::read(&edited)),
        });
    }

    // A text that was not touched keeps the line ends that a markdown file would change.
    let text = if has_changed {
        markdown::read(&edited)
    } else {
        text.to_owned()
    };
    Ok(EditedText { text, file })
}

fn editor_setting() -> String {
    for name in ["VISUAL", "EDITOR"] {
        if let Ok(value) = std::env::var(name)
            && !value.trim().is_empty()
        {
            return value;
        }
    }
    let usual = if cfg!(windows) { "notepad" } else { "vi" };
    usual.to_owned()
}

/// On Windows a backslash parts folders and escapes nothing, and a bare path may have spaces in it.
fn words_of(setting: &str, is_windows: bool) -> io::Result<Vec<String>> {
    if !is_windows {
        return shell_words::split(setting).map_err(io::Error::other);
    }
    if Path::new(setting).is_file() {
        return Ok(vec![setting.to_owned()]);
    }
    shell_words::split(&setting.replace('\\', r"\\")).map_err(io::Error::other)
}

fn temporary_file(label: &str, text: &str) -> io::Result<TempPath> {
    let label: String = label
        .chars()
        .filter(|c| c.is_alphanumeric() || *c == '-')
        .take(LABEL_LENGTH)
        .collect();
    let file = tempfile::Builder::new()
        .prefix(&format!("promptree-{label}-"))
        .suffix(".md")
        .tempfile()?
        .into_temp_path();

    std::fs::write(&file, text)?;
    Ok(file)
}

fn run_editor(setting: &str, file: &Path) -> io::Result<ExitStatus> {
    let words = words_of(setting, cfg!(windows))?;
    let Some((program, arguments)) = words.split_first() else {
        return Err(io::Error::other("it names no program"));
    };

    // Ctrl-C in the editor reaches us too, and is the editor's to deal with.
    static OUTLIVE_INTERRUPTS: Once = Once::new();
    OUTLIVE_INTERRUPTS.call_once(|| {
        _ = signal_hook::flag::register(SIGINT, Arc::new(AtomicBool::new(false)));
    });

    Command::new(program).args(arguments).arg(file).status()
}

fn keep(file: TempPath) -> String {
    match file.keep() {
        Ok(path) => format!("your text is in {}", path.display()),
        Err(error) => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_backslash_escapes_except_on_windows() {
        let cases = [
            (r"my\ editor -w", false, ["my editor", "-w"]),
            (r"C:\Tools\np.exe -w", true, [r"C:\Tools\np.exe", "-w"]),
            (
                r#""C:\Program Files\np.exe" -w"#,
                true,
                [r"C:\Program Files\np.exe", "-w"],
            ),
        ];
        for (setting, is_windows, words) in cases {
            assert_eq!(super::words_of(setting, is_windows).unwrap(), words);
        }
    }
}
