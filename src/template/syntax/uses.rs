//! What a text does to variables, as far as can be told without running it.

use std::ops::Range;

use super::{Tag, TagHead, VariableScope, name_at};
use crate::javascript::trim;
use crate::template::macros::{MacroKind, find_macro};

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableUse {
    pub scope: VariableScope,
    pub operation: Operation,
    pub tag: Range<usize>,
    /// If a macro makes part of the name, only what stands before that.
    pub name: Range<usize>,
    pub is_computed: bool,
    pub is_shorthand: bool,
}

/// Whether it can follow the `.` or `$` of a shorthand.
pub fn is_shorthand_name(name: &str) -> bool {
    !name.is_empty() && name_at(name).trim_end_matches('-') == name
}

/// In order of position. `tags` are the text's.
pub fn uses(text: &str, tags: &[Tag]) -> Vec<VariableUse> {
    let range_of = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    };
    let mut condition_end = 0;
    let read = |tag: &Tag| {
        let argument = tag.args.first().map(|range| &text[range.clone()]);
        let (scope, operation, name, is_shorthand) = match tag.head {
            TagHead::Variable(scope, name, operator) => {
                (scope, Operation::of(operator), name, true)
            }
            TagHead::Call(name) => match find_macro(name)?.run {
                MacroKind::Variable(scope, operation) => (scope, operation, argument?, false),
                MacroKind::If => {
                    condition_end = condition_end.max(tag.args.first()?.end);
                    let condition = argument?.strip_prefix('!').map_or(argument?, trim);
                    let name = condition
                        .strip_prefix(['.', '$'])
                        .filter(|name| is_shorthand_name(name))?;
                    (
                        if condition.starts_with('.') {
                            VariableScope::Local
                        } else {
                            VariableScope::Global
                        },
                        Operation::Test,
                        name,
                        true,
                    )
                }
                _ => return None,
            },
        };
        let is_test = tag.range.start < condition_end && !operation.writes();
        let computed = name.find("{{");
        (!name.is_empty()).then(|| VariableUse {
            scope,
            operation: if is_test { Operation::Test } else { operation },
            tag: tag.range.clone(),
            name: range_of(&name[..computed.unwrap_or(name.len())]),
            is_computed: computed.is_some(),
            is_shorthand,
        })
    };
    tags.iter()
        .filter(|tag| !tag.closing)
        .filter_map(read)
        .collect()
}

/// The stretches whose text is never sent, ascending and apart.
pub fn comments(tags: &[Tag]) -> Vec<Range<usize>> {
    let (mut comments, mut opener) = (Vec::<Range<usize>>::new(), None);
    for tag in tags {
        let is_comment = matches!(tag.head, TagHead::Call(name) if name == "//" || name.eq_ignore_ascii_case("comment"));
        if !is_comment
            || comments
                .last()
                .is_some_and(|last| tag.range.start < last.end)
        {
            continue;
        }
        let start = opener.take_if(|_| tag.closing).unwrap_or(tag.range.start);
        comments.truncate(comments.partition_point(|comment| comment.start < start));
        comments.push(start..tag.range.end);
        if !tag.closing && tag.args.is_empty() {
            opener = Some(start);
        }
    }
    comments
}
