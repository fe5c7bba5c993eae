//! What a macro is, and how one is looked up and run. `table` lists them all.

mod card;
mod random;
mod table;
mod time;

pub use card::example_blocks;
pub use table::MACROS;
pub use time::parse_time;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::evaluate::{Frame, MacroError, MacroResult};
use super::expander::{Expander, MAX_VALUE, MacroPass};
use super::syntax::{Operation, Tag, VariableScope};
use crate::model::{CardField, Origin, ProblemCode, Text};

/// How many arguments a macro takes.
#[derive(Clone, Copy)]
pub enum Arity {
    Exactly(usize),
    /// None or one.
    Optional,
    /// Any number.
    List,
}

impl Arity {
    pub fn allows(self, count: usize) -> bool {
        match self {
            Self::Exactly(wanted) => count == wanted,
            Self::Optional => count <= 1,
            Self::List => true,
        }
    }

    /// Whether the content up to a closing tag can be one more argument after `count` others.
    pub fn takes_content_after(self, count: usize) -> bool {
        !matches!(self, Self::List) && self.allows(count + 1)
    }
}

/// One use of a macro, with its arguments evaluated.
pub struct MacroCall<'a> {
    pub args: &'a [Text],
    pub frame: &'a Frame<'a>,
    pub tag: &'a Tag<'a>,
    /// The last argument is the content between an opening and a closing tag.
    pub scoped: bool,
}

impl MacroCall<'_> {
    pub fn origin(&self) -> Origin {
        self.frame.origin(self.tag)
    }

    /// This text as the macro's value.
    pub fn gives(&self, text: impl AsRef<str>) -> MacroResult {
        Ok(Text::with_origin(text.as_ref(), self.origin()))
    }

    /// The first argument as an integer, or `default` without one.
    fn integer(&self, default: i64) -> Result<i64, MacroError> {
        match self.args.first() {
            None => Ok(default),
            Some(arg) if arg.starts_with('+') => Err(MacroError::Arguments),
            Some(arg) => arg.parse().map_err(|_| MacroError::Arguments),
        }
    }

    /// `text` as many times as the first argument says, or once.
    fn repeated(&self, text: &str) -> MacroResult {
        let count = usize::try_from(self.integer(1)?).map_err(|_| MacroError::Arguments)?;
        if count > MAX_VALUE {
            return Err(MacroError::too_large());
        }
        self.gives(text.repeat(count))
    }
}

/// Where a macro's value comes from.
pub enum MacroKind {
    /// A fact about the scene.
    Fact(fn(&Expander) -> String),
    Card(CardField),
    Variable(VariableScope, Operation),
    /// A value from the user's settings, under the macro's first name.
    Constant,
    /// A Moment.js format for the current time.
    Clock(&'static str),
    /// Belongs to one of SillyTavern's bundled extensions, whose state we cannot see.
    Extension,
    Comment,
    If,
    Custom(fn(&mut Expander, &MacroCall, &mut MacroPass) -> MacroResult),
}

pub struct Macro {
    /// The usual name, then its aliases.
    pub names: &'static [&'static str],
    /// How its arguments are written in help.
    parameters: &'static str,
    pub help: &'static str,
    pub(super) arity: Arity,
    pub(super) kind: MacroKind,
}

impl Macro {
    pub fn usage(&self) -> String {
        format!("{{{{{}{}}}}}", self.names[0], self.parameters)
    }

    /// What is typed next once its name is complete.
    pub fn after_name(&self) -> &'static str {
        ["::", " "]
            .into_iter()
            .find(|start| self.parameters.starts_with(start))
            .unwrap_or("}}")
    }

    pub fn names_a_variable(&self) -> bool {
        matches!(self.kind, MacroKind::Variable(..))
    }

    pub fn takes_arguments(&self) -> bool {
        !matches!(self.arity, Arity::Exactly(0))
    }
}

/// Looks a macro up by any of its names, in any case.
pub fn find_macro(name: &str) -> Option<&'static Macro> {
    static BY_NAME: LazyLock<FxHashMap<String, &Macro>> = LazyLock::new(|| {
        let mut by_name = FxHashMap::default();
        for known in MACROS {
            for name in known.names {
                by_name.insert(name.to_ascii_lowercase(), known);
            }
        }
        by_name
    });

    BY_NAME
        .get(name)
        .or_else(|| BY_NAME.get(&name.to_ascii_lowercase()))
        .copied()
}

impl Expander<'_> {
    pub(super) fn run(
        &mut self,
        known: &Macro,
        call: &MacroCall,
        pass: &mut MacroPass,
    ) -> MacroResult {
        match known.kind {
            MacroKind::Fact(fact) => call.gives(fact(self)),
            MacroKind::Card(field) => Ok(self.field_in(field, pass)),
            MacroKind::Variable(scope, operation) => {
                self.access(scope, operation, call.args, call.origin())
            }
            MacroKind::Constant => match self.scene.profile.constants.get(known.names[0]) {
                Some(value) => call.gives(value),
                None => call.gives(""),
            },
            MacroKind::Clock(format) => call.gives(time::format(&self.scene.now, format)),
            MacroKind::Extension => {
                let written = &call.frame.text[call.tag.range.clone()];
                let message = format!(
                    "{written} is filled by a SillyTavern extension, and is taken to be empty"
                );
                self.report(call.origin(), ProblemCode::ExtensionMacro, message);
                Ok(Text::default())
            }
            MacroKind::Comment | MacroKind::If => Ok(Text::default()),
            MacroKind::Custom(run) => run(self, call, pass),
        }
    }
}
