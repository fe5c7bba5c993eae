//! What a folder that is one request does, and that someone who keeps prompt files may not expect.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::collection::{FileKind, natural_order};
use crate::formats::folder::SIDECAR;
use crate::model::{Diagnostic, Item, Preset, ProblemCode, Severity};
use crate::spelling::first_few;

/// Names the files that are not in the request, since they are not markdown.
pub fn skipped(root: &Path, files: &[String], preset: &Preset) -> Vec<Diagnostic> {
    let named: FxHashSet<&String> = preset.items.iter().flat_map(|item| &item.file).collect();
    let mut prompts = Vec::new();
    let mut others = Vec::new();
    for file in files.iter().filter(|file| !named.contains(file)) {
        let name = file.rsplit('/').next().unwrap_or(file);
        // A path that ends in a slash is a tool's hidden folder.
        if name.is_empty() || FileKind::of(name) == FileKind::Prompt {
            prompts.push(file.clone());
        } else {
            others.push(file.clone());
        }
    }

    let mut notices = Vec::new();
    let root = root.display();
    if !prompts.is_empty() {
        let message = format!(
            "{root} is read as one request, from its .md files alone, so this skipped {}; \
             --each takes every prompt file as a request of its own",
            first_few(&prompts)
        );
        notices.push(Diagnostic::new(ProblemCode::SkippedFiles, message));
    }
    if !others.is_empty() {
        let message = format!(
            "skipped in {root}, as no prompt files: {}",
            first_few(&others)
        );
        let notice = Diagnostic::new(ProblemCode::SkippedFiles, message);
        notices.push(notice.with_severity(Severity::Hint));
    }
    notices
}

/// Names the rows of the sidecar that went with their files, and took a limit, a role or slots along.
pub fn lost_rows(sidecar: &Preset, kept: &Preset) -> Vec<Diagnostic> {
    let kept = kept.indices();
    let mut notices = Vec::new();
    for item in &sidecar.items {
        let (Some(file), false) = (&item.file, kept.contains_key(&*item.id)) else {
            continue;
        };

        if item.limit.is_some() {
            notices.push(limit_without_file(file));
        } else if item.role != "system" || !item.slots.is_empty() {
            let message = format!(
                "{SIDECAR} gives a role or slots to {file}, which is not there; write the file's new name, or remove that item"
            );
            notices.push(Diagnostic::new(ProblemCode::MissingFile, message));
        }
    }
    notices
}

pub fn nothing_to_count(root: &Path, wanted: &str) -> Diagnostic {
    let message = format!(
        "{} holds no {wanted}, so nothing is counted",
        root.display()
    );
    Diagnostic::new(ProblemCode::NothingToCount, message).with_severity(Severity::Warning)
}

pub fn limit_without_file(file: &str) -> Diagnostic {
    let message = format!(
        "{SIDECAR} sets a limit for {file}, which is not there; write the file's new name, or remove that item"
    );
    Diagnostic::new(ProblemCode::LimitWithoutFile, message).with_severity(Severity::Warning)
}

/// What the files' names and texts suggest, and the request does not do. `preset` has its texts.
pub fn surprises(preset: &Preset) -> Vec<Diagnostic> {
    let mut notices = Vec::new();
    notices.extend(front_matter(preset));
    notices.extend(numbers_out_of_order(preset));
    notices.extend(user_file_as_system(preset));

    preset.drop_silenced(&mut notices);
    notices
}

/// A rule of three dashes is no header, so a key has to follow it.
fn has_front_matter(text: &str) -> bool {
    let mut lines = text.trim_start().lines().map(str::trim_end);
    if lines.next() != Some("---") {
        return false;
    }

    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    let key = first.and_then(|line| line.split_once(':'));
    key.is_some_and(|(key, _)| !key.contains(' ')) && lines.any(|line| line == "---")
}

fn front_matter(preset: &Preset) -> Option<Diagnostic> {
    let items = preset.items.iter();
    let headed: Vec<_> = items
        .filter(|item| item.enabled && has_front_matter(&item.text))
        .collect();
    let first = headed.first()?;

    let files: Vec<String> = headed.iter().flat_map(|item| item.file.clone()).collect();
    let message = format!(
        "front matter is sent as text, since the folder is one request ({}); \
         name one file or give --each to have it split off",
        first_few(&files)
    );
    let notice = Diagnostic::new(ProblemCode::FrontMatterSent, message);
    Some(notice.about(&first.id).at(0..0))
}

fn numbers_out_of_order(preset: &Preset) -> Option<Diagnostic> {
    let mut last_in_folder = FxHashMap::default();
    for item in &preset.items {
        let Some(file) = &item.file else {
            continue;
        };
        let Some(above) = last_in_folder.insert(&item.parent, file) else {
            continue;
        };

        // Any other order is one that the sidecar gives, or a matter of case.
        let (lower_above, lower) = (above.to_lowercase(), file.to_lowercase());
        if above < file && lower_above < lower && natural_order(above) > natural_order(file) {
            let message = format!(
                "{above} is sent before {file}, since names are sorted byte by byte; \
                 pad the numbers with zeros, or give the order in {SIDECAR}"
            );
            let has_numbers = [above, file].map(|path| path.contains(char::is_numeric));
            if has_numbers == [true, true] {
                return Some(Diagnostic::new(ProblemCode::NumberOrder, message).about(&item.id));
            }
        }
    }
    None
}

fn user_file_as_system(preset: &Preset) -> Option<Diagnostic> {
    let is_named = |item: &Item, wanted: &str| {
        let file = item.file.as_deref().unwrap_or("");
        let name = file.rsplit('/').next().unwrap_or(file);
        name.eq_ignore_ascii_case(wanted)
    };
    let items = || preset.items.iter();
    let folders_with_system: FxHashSet<_> = items()
        .filter(|item| is_named(item, "system.md"))
        .map(|item| &item.parent)
        .collect();

    let user = items().find(|item| {
        is_named(item, "user.md")
            && item.role == "system"
            && folders_with_system.contains(&item.parent)
    })?;
    let message = format!(
        "user.md is sent as a system prompt; with --each, it and system.md are one prompt with those roles, \
         or give it a role in {SIDECAR}"
    );
    Some(Diagnostic::new(ProblemCode::RoleFromName, message).about(&user.id))
}
