//! The secret values in files that are not the member's, and finding them again under any name.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::git::{Oid, Repo, RunGit};

/// A longer file is data, not settings.
pub const LARGEST_SOURCE: u64 = 256 << 10;

/// Enough to know a value when it is seen again. The value itself is stored nowhere.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Secret {
    /// The file that it came from.
    pub source: BString,
    start: [u8; 2],
    length: usize,
    hash: Oid,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is fixed")
}

static SETTING: LazyLock<Regex> = LazyLock::new(|| regex(r#"([\w.-]+)["']?[ \t]*[:=>][ \t]*["']?([^\s"',;<]+)"#));
static IN_URL: LazyLock<Regex> = LazyLock::new(|| regex(r"://(?:[^\s:/@]*:)?([^\s:/@]+)@"));
static SECRET_NAME: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)(secret|token|pass(word|wd|phrase)?|pwd|credentials?|salt|key|key_?id|auth)$"));
/// What looks random under such a name is an id or a checksum, which code may well repeat.
static PUBLIC_NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(hash|sha\d*|^h1|md5|integrity|checksum|digest|commit|rev|revision|version|id|host|name|bucket)$")
});
/// Paths, addresses, references to other settings, and the words that stand where a secret would.
static NO_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)^[/.~$%{\[(]|://|[(\[{]|^(postgres|password|change.?me|localhost|development|undefined|disabled|required|example|your[-_].*|x+)$",
    )
});

fn looks_random(value: &[u8]) -> bool {
    let is_mixed = |pair: &[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    };
    let is_token = value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-+/=.".contains(byte));
    value.len() >= 16 && is_token && value.windows(2).filter(|pair| is_mixed(pair)).count() >= 4
}

/// `by_hand` says that a person wrote the file: in generated code, a plain word after `token:` is a type or a variable.
fn is_secret(name: &[u8], value: &[u8], by_hand: bool) -> bool {
    let has_digit = value.iter().any(u8::is_ascii_digit) && !value.iter().all(u8::is_ascii_digit);
    let is_setting = by_hand || !name.iter().any(u8::is_ascii_lowercase);
    let is_plausible = (has_digit && value.len() >= 7) || (is_setting && value.len() >= 10);
    !NO_SECRET.is_match(value)
        && if SECRET_NAME.is_match(name) { is_plausible } else { looks_random(value) && !PUBLIC_NAME.is_match(name) }
}

/// The secrets in some text from the file `source`.
pub fn in_source(repo: &Repo, source: &BStr, text: &[u8], by_hand: bool) -> Vec<Secret> {
    let mut values: Vec<&[u8]> = Vec::new();
    for line in text.lines().filter(|_| !text.contains(&0)) {
        let settings = SETTING.captures_iter(line).map(|found| found.extract().1);
        values.extend(settings.filter(|[name, value]| is_secret(name, value, by_hand)).map(|[_, value]| value));
        let passwords = IN_URL.captures_iter(line).map(|found| found.extract().1);
        values.extend(passwords.map(|[value]| value).filter(|value| is_secret(b"password", value, true)));
        values.extend(Some(line.trim()).filter(|line| is_secret(b"", line, false)));
    }
    // Whatever the file's syntax, a secret from the environment is one.
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.as_encoded_bytes(), value.as_encoded_bytes());
        values.extend(
            is_secret(name, value, true).then(|| text.find(value)).flatten().map(|at| &text[at..at + value.len()]),
        );
    }
    let secret = |value: &[u8]| {
        Some(Secret {
            source: source.into(),
            start: *value.first_chunk()?,
            length: value.len(),
            hash: repo.blob_id(value).ok()?,
        })
    };
    values.into_iter().unique().filter_map(secret).collect()
}

/// Looks for many secrets at once.
pub struct Finder<'a> {
    repo: &'a Repo,
    secrets: &'a [Secret],
    starts: AhoCorasick,
}

impl<'a> Finder<'a> {
    /// None if there is nothing to look for.
    pub fn new(repo: &'a Repo, secrets: &'a [Secret]) -> Option<Self> {
        let starts = (!secrets.is_empty()).then(|| AhoCorasick::new(secrets.iter().map(|secret| secret.start)))?;
        Some(Self { repo, secrets, starts: starts.ok()? })
    }

    /// Each secret in the text, with its value.
    pub fn find<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = (&'a Secret, &'t [u8])> {
        self.starts.find_overlapping_iter(text).filter_map(|found| {
            let secret = &self.secrets[found.pattern()];
            let value = text[found.start()..].get(..secret.length)?;
            (self.repo.blob_id(value).ok()? == secret.hash).then_some((secret, value))
        })
    }
}

/// Whether a commit has the value anywhere, so that it is no secret.
pub fn is_public(repo: &Repo, commit: Oid, value: &[u8]) -> bool {
    let mut git = repo.git();
    git.args(["grep", "--quiet", "--no-recurse-submodules", "-F", "-f", "-", &commit.to_string()])
        .run_with_input(value)
        .is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_settings() {
        for (name, value) in
            [("DB_PASSWORD", "hunter2"), ("SECRET", "correcthorse"), ("WEBHOOK", "f81d4fae7dec11d0a765")]
        {
            assert!(is_secret(name.as_bytes(), value.as_bytes(), false), "{name}");
        }
        for (name, value) in [
            ("NODE_ENV", "development"),
            ("MODEL", "gpt-4o-mini-2024-07-18"),
            ("TARGET", "x86_64-unknown-linux-gnu"),
            ("DB_PASSWORD", "postgres"),
            ("SSL_KEY", "/etc/ssl/key1.pem"),
            ("API_KEY", "your-key-here"),
            ("checksum", "f81d4fae7dec11d0a765"),
            ("accessToken", "AccessTokenResponse"),
        ] {
            assert!(!is_secret(name.as_bytes(), value.as_bytes(), false), "{name}");
        }
    }
}
