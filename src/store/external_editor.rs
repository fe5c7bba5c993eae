//! Hands a text to the user's own editor.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};

use tempfile::TempPath;

use super::files::read_text;
use crate::formats::{Decoded, markdown};

pub struct Edited {
    pub text: String,
    file: TempPath,
}

impl Edited {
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

fn keep(file: TempPath) -> String {
    file.keep().map_or_else(
        |error| error.to_string(),
        |path| format!("your text is in {}", path.display()),
    )
}

/// `label` becomes part of the file's name, so that the editor shows what is being edited.
pub fn edit_externally(label: &str, text: &str) -> Result<Edited, EditorFailure> {
    let setting = ["VISUAL", "EDITOR"]
        .iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|value| !value.trim().is_empty());
    let setting = setting.unwrap_or_else(|| "vi".to_owned());
    let failed = |error: &dyn std::fmt::Display| {
        format!("cannot run the editor \"{setting}\": {error}; set $EDITOR")
    };
    let words = shell_words::split(&setting).map_err(|error| failed(&error))?;
    let (program, arguments) = words
        .split_first()
        .ok_or_else(|| failed(&"it names no program"))?;

    let label: String = label
        .chars()
        .filter(|c| c.is_alphanumeric() || *c == '-')
        .take(36)
        .collect();
    let file = tempfile::Builder::new()
        .prefix(&format!("promptree-{label}-"))
        .suffix(".md")
        .tempfile()
        .map_err(|error| failed(&error))?
        .into_temp_path();
    let written = markdown::write(text, &Decoded::default());
    std::fs::write(&file, &written).map_err(|error| failed(&error))?;

    // Ctrl-C in the editor reaches us too, and is the editor's to deal with.
    static OUTLIVE_INTERRUPTS: Once = Once::new();
    OUTLIVE_INTERRUPTS.call_once(|| {
        _ = signal_hook::flag::register(
            signal_hook::consts::SIGINT,
            Arc::new(AtomicBool::new(false)),
        )
    });
    let status = Command::new(program)
        .args(arguments)
        .arg(&file)
        .status()
        .map_err(|error| failed(&error))?;
    match read_text(&file) {
        Ok(edited) if edited.text == written && status.success() => Ok(Edited {
            text: text.to_owned(),
            file,
        }),
        Ok(edited) if status.success() => Ok(Edited {
            text: markdown::read(&edited),
            file,
        }),
        Ok(edited) if edited.text == written => {
            Err(format!("the editor failed ({status}), so the text is unchanged").into())
        }
        Ok(edited) => Err(EditorFailure {
            message: format!(
                "the editor failed ({status}), so the text is unchanged; {}",
                keep(file)
            ),
            text: Some(markdown::read(&edited)),
        }),
        Err(error) => Err(format!("{}; {}", error.fault.message, keep(file)).into()),
    }
}
