//! What is remembered of the addresses that were sent to: the user's consent, and how their counts compare with ours.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::snapshot;
use crate::store::{FileError, Folders};

#[derive(Default, Serialize, Deserialize)]
struct Approvals {
    approved: BTreeSet<String>,
}

fn approvals_file(folders: &Folders) -> PathBuf {
    folders.state.join("addresses.json")
}

/// A file that cannot be read approves nothing, so the question is asked again.
pub fn is_approved(folders: &Folders, address: &str) -> bool {
    let approvals: Approvals = snapshot::load(&approvals_file(folders)).unwrap_or_default();
    approvals.approved.contains(address)
}

pub fn approve(folders: &Folders, address: &str) -> Result<(), FileError> {
    let path = approvals_file(folders);
    let mut approvals: Approvals = snapshot::load_if_any(&path)?;
    approvals.approved.insert(address.to_owned());
    snapshot::store(&path, approvals)
}

/// One request's tokens, by our estimate and by the provider's own count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    pub counted: usize,
    pub billed: usize,
}

impl Correction {
    pub fn applied_to(self, estimate: usize) -> usize {
        (estimate as f64 * self.billed as f64 / self.counted.max(1) as f64).round() as usize
    }
}

/// By a name for the model, its address and the tokenizer that estimated it.
#[derive(Default, Serialize, Deserialize)]
pub struct Corrections {
    pub models: BTreeMap<String, Correction>,
}

fn corrections_file(folders: &Folders) -> PathBuf {
    folders.state.join("counts.json")
}

/// With a file that cannot be read, the estimates stand as they are.
pub fn corrections(folders: &Folders) -> Corrections {
    snapshot::load(&corrections_file(folders)).unwrap_or_default()
}

pub fn correct(folders: &Folders, model: String, new: Correction) -> Result<(), FileError> {
    let mut corrections = corrections(folders);
    // A short request is mostly the server's own framing, and says less than a long one did.
    if let Some(old) = corrections.models.get(&model)
        && new.counted < old.counted / 2
    {
        return Ok(());
    }
    corrections.models.insert(model, new);
    snapshot::store(&corrections_file(folders), corrections)
}
