//! What a text does to variables, as far as can be told without running it.

use std::ops::Range;

use super::{Tag, TagHead, VariableName, VariableScope, name_at, shorthand_scope};
use crate::javascript::trim;
use crate::template::macros::{MacroKind, find_macro};

/// What a macro does to a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Get,
    GetKey,
    /// Asks about it in a way that allows for its having no value.
    Test,
    Set,
    SetKey,
    /// Sets it unless it has a value.
    Default,
    Add,
    Increment,
    Decrement,
    Delete,
}

impl Operation {
    /// What a shorthand's operator does.
    pub fn of(operator: &str) -> Self {
        match operator {
            "" => Self::Get,
            "=" => Self::Set,
            "??=" | "||=" => Self::Default,
            "+=" | "-=" => Self::Add,
            "++" => Self::Increment,
            "--" => Self::Decrement,
            _ => Self::Test,
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Get | Self::GetKey | Self::Test)
    }

    /// Whether it leaves the variable with a value.
    pub fn sets(self) -> bool {
        self.writes() && self != Self::Delete
    }

    /// Whether its result depends on the value.
    pub fn reads(self) -> bool {
        !matches!(self, Self::Set | Self::SetKey | Self::Add | Self::Delete)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Get | Self::GetKey => "read",
            Self::Test => "test",
            Self::Set | Self::SetKey | Self::Default => "set",
            Self::Add | Self::Increment | Self::Decrement => "add",
            Self::Delete => "delete",
        }
    }
}

/// A macro that names a variable. Its ranges are in the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableUse {
    pub scope: VariableScope,
    pub operation: Operation,
    pub tag: Range<usize>,
    /// If a macro makes part of the name, only what stands before that.
    pub name: Range<usize>,
    /// A macro makes part of the name.
    pub is_computed: bool,
    pub is_shorthand: bool,
}

impl VariableUse {
    /// `text` is the text in which it was found.
    pub fn name_in<'a>(&self, text: &'a str) -> VariableName<'a> {
        (self.scope, &text[self.name.clone()])
    }
}

/// Whether it can follow the `.` or `$` of a shorthand.
pub fn is_shorthand_name(name: &str) -> bool {
    !name.is_empty() && name_at(name).trim_end_matches('-') == name
}

/// The uses of variables in a text, in order of position. `tags` are the text's.
pub fn uses(text: &str, tags: &[Tag]) -> Vec<VariableUse> {
    let mut uses = Vec::new();
    // A read before this byte is in the condition of an `if`, and so is a test.
    let mut condition_end = 0;
    for tag in tags.iter().filter(|tag| !tag.closing) {
        let (scope, mut operation, name, is_shorthand) = match tag.head {
            TagHead::Variable(scope, name, operator) => {
                (scope, Operation::of(operator), name, true)
            }
            TagHead::Call(name) => {
                let (Some(known), Some(first)) = (find_macro(name), tag.args.first()) else {
                    continue;
                };
                let argument = &text[first.clone()];
                match known.kind {
                    MacroKind::Variable(scope, operation) => (scope, operation, argument, false),
                    MacroKind::If => {
                        condition_end = condition_end.max(first.end);
                        let Some((scope, name)) = bare_variable(argument) else {
                            continue;
                        };
                        (scope, Operation::Test, name, true)
                    }
                    _ => continue,
                }
            }
        };
        if name.is_empty() {
            continue;
        }
        if tag.range.start < condition_end && !operation.writes() {
            operation = Operation::Test;
        }

        let name_start = name.as_ptr().addr() - text.as_ptr().addr();
        let inner_macro = name.find("{{");
        uses.push(VariableUse {
            scope,
            operation,
            tag: tag.range.clone(),
            name: name_start..name_start + inner_macro.unwrap_or(name.len()),
            is_computed: inner_macro.is_some(),
            is_shorthand,
        });
    }
    uses
}

/// The variable in a condition such as `.name` or `!$name`.
fn bare_variable(condition: &str) -> Option<VariableName<'_>> {
    let condition = match condition.strip_prefix('!') {
        Some(negated) => trim(negated),
        None => condition,
    };
    match condition.strip_prefix(['.', '$']) {
        Some(name) if is_shorthand_name(name) => Some((shorthand_scope(condition), name)),
        _ => None,
    }
}

/// Whether a text has nothing but white space and comments.
pub fn is_blank(text: &str) -> bool {
    let mut start = 0;
    for comment in comments(&super::parse(text)) {
        if !text[start..comment.start].trim().is_empty() {
            return false;
        }
        start = comment.end;
    }
    text[start..].trim().is_empty()
}

/// The ranges of the comments, whose text is never sent. They ascend and do not overlap.
pub fn comments(tags: &[Tag]) -> Vec<Range<usize>> {
    let mut comments: Vec<Range<usize>> = Vec::new();
    // The start of a `{{//}}` that a closing tag may yet follow.
    let mut opener = None;
    for tag in tags {
        let TagHead::Call(name) = tag.head else {
            continue;
        };
        let is_comment = name == "//" || name.eq_ignore_ascii_case("comment");
        let is_nested = comments
            .last()
            .is_some_and(|last| tag.range.start < last.end);
        if !is_comment || is_nested {
            continue;
        }

        let mut start = tag.range.start;
        if tag.closing {
            start = opener.take().unwrap_or(start);
        } else if tag.args.is_empty() {
            opener = Some(start);
        }
        // A pair of tags takes in the comments between them.
        comments.truncate(comments.partition_point(|comment| comment.start < start));
        comments.push(start..tag.range.end);
    }
    comments
}
