//! JSON with a format number, for what one process stores and another version of the program may read.

use std::fmt::Display;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};

/// Rises when an older program would misread a run's files or a remote's messages. Earlier formats lack only fields
/// that have a default.
const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    content: T,
}

pub fn encode(content: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(&Versioned { format: FORMAT, content }).context("cannot encode a record")
}

/// `name` says in an error where the text is from.
pub fn decode<T: DeserializeOwned>(text: &[u8], name: impl Display) -> Result<T> {
    let format = match serde_json::from_slice(text) {
        Ok(Versioned { format: 1..=FORMAT, content }) => return Ok(content),
        Ok(Versioned { format, .. }) => format,
        Err(error) => match serde_json::from_slice::<Versioned<IgnoredAny>>(text) {
            Ok(Versioned { format, .. }) if format > FORMAT => format,
            _ => return Err(error).context(format_args!("cannot read {name}")),
        },
    };
    Err(Error::refused(format!("{name} has format {format}, and this program reads up to {FORMAT}"))
        .hint("use the version of git-teams that started the run"))
}
