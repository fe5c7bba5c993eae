//! The ways in which a command can fail, and their exit statuses.

use std::process::ExitCode;

use super::output;
use crate::model::Refusal;
use crate::report::counted;
use crate::store::{FileError, SaveError};

#[derive(Debug)]
pub enum Failure {
    /// The input fails what was asked.
    Refused(String),
    /// Bad usage, or a file that cannot be read.
    Unusable(String),
    /// The provider or the network failed.
    Provider(String),
    /// The input fails what was asked, and the output has said how.
    Reported,
    /// Whoever was reading the output has gone, which is no error.
    PipeClosed,
}

impl Failure {
    /// A `FileError` comes here when the file could be read, and the change to it cannot be made.
    pub fn refused(reason: impl ToString) -> Self {
        Self::Refused(reason.to_string())
    }

    pub fn unusable(reason: impl ToString) -> Self {
        Self::Unusable(reason.to_string())
    }

    /// How a command ends that has gone on past the files of a collection that it could not read.
    pub fn if_any_unread(count: usize) -> Result<(), Self> {
        if count == 0 {
            return Ok(());
        }
        let files = counted(count, "file");
        Err(Self::Unusable(format!("{files} could not be read")))
    }

    /// Prints the message, if there is one, and returns the exit status.
    pub fn report(&self) -> ExitCode {
        let (message, status) = match self {
            Self::Refused(message) => (message, 1),
            Self::Unusable(message) => (message, 2),
            Self::Provider(message) => (message, 3),
            Self::Reported => return ExitCode::FAILURE,
            Self::PipeClosed => return ExitCode::SUCCESS,
        };
        output::tell(&format!("error: {message}"));
        status.into()
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::unusable(error)
    }
}

impl From<Refusal> for Failure {
    fn from(Refusal(reason): Refusal) -> Self {
        Self::Refused(reason)
    }
}

impl From<SaveError> for Failure {
    fn from(error: SaveError) -> Self {
        Self::refused(error)
    }
}
