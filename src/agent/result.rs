//! The file in which a member may report on its work.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Context, Error, Result};

const MAX_BYTES: u64 = 1 << 20;
const NAME: &str = "the result file (GIT_TEAMS_RESULT)";

/// Other keys are ignored: changed files and the diff come from git, never from a member's word.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, expecting = "an object with status, summary, test_results or risks")]
pub struct MemberResult {
    pub status: Option<Status>,
    pub summary: Option<String>,
    #[serde(deserialize_with = "list")]
    pub test_results: Vec<TestResult>,
    #[serde(deserialize_with = "strings")]
    pub risks: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Status {
    Success,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    pub name: String,
    pub passed: bool,
    #[serde(default, deserialize_with = "rounded")]
    pub duration_ms: u64,
}

impl MemberResult {
    /// `None` if the member wrote nothing.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let unreadable = format_args!("cannot read {NAME}");
        match fs::symlink_metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            // Opening a pipe would wait for ever.
            Ok(metadata) if !metadata.is_file() => return Err(Error::failed(format!("{NAME} is not a regular file"))),
            _ => {}
        }
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)).context(unreadable)?;
        Self::parse(&bytes)
    }

    fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::failed(format!("{NAME} is over the limit of {} MiB", MAX_BYTES >> 20)));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.trim().is_empty() {
            return Ok(None);
        }
        serde_json::from_str(&text).context(format_args!("{NAME} is not valid"))
    }
}

impl TryFrom<String> for Status {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        match word.trim().to_lowercase().as_str() {
            "success" => Ok(Self::Success),
            "failed" | "failure" => Ok(Self::Failed),
            _ => Err(format!("`status` must be \"success\" or \"failed\", not {word:?}")),
        }
    }
}

fn list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<TestResult>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn strings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`risks` must be a list of strings")]
    enum Strings {
        One(String),
        Many(Option<Vec<String>>),
    }
    Ok(match Strings::deserialize(deserializer)? {
        Strings::One(text) => Vec::from_iter((!text.is_empty()).then_some(text)),
        Strings::Many(texts) => texts.unwrap_or_default(),
    })
}

/// No attempt should fail for the way that it spells a duration.
fn rounded<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    Ok(value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(0.0).round() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = r#"{"status": "failed", "summary": "Très mal",
        "test_results": [{"name": "unit", "passed": true, "duration_ms": 12}], "risks": ["slow"]}"#;

    #[test]
    fn a_result_as_scripts_and_models_write_it_means_the_same() {
        let clean = MemberResult::parse(CLEAN.as_bytes()).unwrap().unwrap();
        assert_eq!((clean.status, clean.test_results[0].duration_ms), (Some(Status::Failed), 12));
        let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            format!("\u{feff}{}\r\n", CLEAN.replace('\n', "\r\n")),
            CLEAN.replace("failed", "FAILED").replace("12", "11.8").replace(r#"["slow"]"#, r#""slow""#),
            CLEAN.replace("12", r#""12""#),
            CLEAN.replacen('{', r#"{"files_modified": ["a.py"],"#, 1),
        ];
        for bytes in texts.iter().map(String::as_bytes).chain([&utf16[..]]) {
            assert_eq!(MemberResult::parse(bytes).unwrap().as_ref(), Some(&clean));
        }
        assert_eq!(MemberResult::parse(b" \n").unwrap(), None);
        assert_eq!(
            MemberResult::parse(br#"{"risks": null, "test_results": null}"#).unwrap(),
            Some(MemberResult::default())
        );
    }

    #[test]
    fn a_wrong_result_names_its_cause() {
        let cause = |text: &str| MemberResult::parse(text.as_bytes()).unwrap_err().message;
        assert!(cause(r#"{"status": "so-so"}"#).contains(r#"must be "success" or "failed""#));
        assert!(cause("done").contains("line 1"));
        assert!(cause(&" ".repeat(2 << 20)).contains("1 MiB"));
        assert!(cause(&format!(r#"{{"risks": {}"#, "[".repeat(100_000))).contains("recursion limit"));
    }

    #[test]
    fn no_mutation_of_a_result_panics() {
        let mut random = fastrand::Rng::with_seed(1);
        let read = (0..20_000).filter(|_| {
            let mut bytes = CLEAN.as_bytes().to_vec();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..CLEAN.len())] = random.choice(*b"{}[]\",:-9e\\u\xff\xfe\0 ").unwrap();
            }
            MemberResult::parse(&bytes).is_ok()
        });
        assert!((1..20_000).contains(&read.count()));
    }
}
