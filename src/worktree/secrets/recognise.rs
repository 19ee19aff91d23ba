//! Telling the secret values in a file from its other settings.

use std::sync::LazyLock;

use bstr::{BStr, ByteSlice};
use itertools::Itertools;
use regex::bytes::Regex;

use super::finder::Secret;

/// A longer file is data, not settings.
pub const LARGEST_SOURCE: u64 = 256 << 10;

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is fixed")
}

static SETTING: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([\w.-]+)["']?[ \t]*[:=>][ \t]*("[^"]*"|'[^']*'|[^\s"',;<]+)"#));
static IN_URL: LazyLock<Regex> = LazyLock::new(|| regex(r"://(?:[^\s:/@]*:)?([^\s:/@]+)@"));
static SECRET_NAME: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)(secret|token|pass(word|wd|phrase)?|pwd|credentials?|salt|key|key_?id|auth)$"));
/// A sort key or a cache key is an ordinary word.
static OTHER_KEY: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i).(key|auth)$"));
static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(api|secret|private|access|auth|app|master|signing|encryption|license|jwt)[_.-]?key$")
});
/// What looks random under such a name is an id or a checksum, which code may well repeat.
static PUBLIC_NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(hash|sha\d*|^h1|md5|integrity|checksum|digest|commit|rev|revision|version|id|host|name|bucket)$")
});
/// Paths, addresses, references to other settings, and the words that stand where a secret would.
static NO_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^[/.~][a-z0-9_./-]*$|^[/.~].*\.[a-z]{2,4}$|://|^\$[A-Z_]+$|^(\$[({]|\{\{|%\(|<)",
        r"|(?i)^(postgres|password|change.?me|localhost|development|undefined|disabled|required|example|your[-_ ].*|x+)$"
    ))
});
/// The secrets in this process's environment, which `setup` has too.
static IN_ENVIRONMENT: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let variables = std::env::vars_os().map(|(name, value)| (name.into_encoded_bytes(), value.into_encoded_bytes()));
    variables
        .filter(|(name, value)| !value.contains(&b'\n') && is_secret(name, value, Author::Person))
        .map(|(_, value)| value)
        .collect()
});

/// Who wrote a file. In generated code, a plain word after `token:` is a type or a variable, and no secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Person,
    Program,
}

fn looks_random(value: &[u8]) -> bool {
    let is_mixed = |pair: &[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    };
    let is_token = value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-+/=.".contains(byte));
    value.len() >= 16 && is_token && value.windows(2).filter(|pair| is_mixed(pair)).count() >= 4
}

fn is_secret(name: &[u8], written: &[u8], author: Author) -> bool {
    let value = unquoted(written);
    let has_digit = value.iter().any(u8::is_ascii_digit) && !value.iter().all(u8::is_ascii_digit);
    let is_setting = author == Author::Person || !name.iter().any(u8::is_ascii_lowercase);
    let is_code = !is_setting && value == written && value.find_byteset("([{").is_some();
    let may_be_a_word = OTHER_KEY.is_match(name) && !SECRET_KEY.is_match(name);
    let is_long_enough = match may_be_a_word {
        true => has_digit && value.len() >= 12,
        false => (has_digit && value.len() >= 7) || (is_setting && value.len() >= 10),
    };
    let is_plausible = !is_code && is_long_enough;
    !NO_SECRET.is_match(value)
        && if SECRET_NAME.is_match(name) { is_plausible } else { looks_random(value) && !PUBLIC_NAME.is_match(name) }
}

fn unquoted(value: &[u8]) -> &[u8] {
    value.trim_with(|end| matches!(end, '"' | '\''))
}

/// The secrets in some text from the file `source`.
pub fn in_source(source: &BStr, text: &[u8], author: Author) -> Vec<Secret> {
    let mut values: Vec<&[u8]> = Vec::new();
    for line in if text.contains(&0) { b"".lines() } else { text.lines() } {
        let settings = SETTING.captures_iter(line).map(|found| found.extract().1);
        values
            .extend(settings.filter(|[name, value]| is_secret(name, value, author)).map(|[_, value]| unquoted(value)));
        let passwords = IN_URL.captures_iter(line).map(|found| found.extract().1);
        values.extend(passwords.map(|[value]| value).filter(|value| is_secret(b"password", value, Author::Person)));
        values.extend(Some(line.trim()).filter(|line| is_secret(b"", line, Author::Program)));
    }
    // Whatever the file's syntax, a secret from the environment is one.
    values.extend(IN_ENVIRONMENT.iter().map(Vec::as_slice).filter(|value| text.contains_str(value)));
    values.into_iter().unique().filter_map(|value| Secret::new(source, value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_settings() {
        for (name, value) in [
            ("DB_PASSWORD", "hunter2"),
            ("SECRET", "correcthorse"),
            ("SECRET_KEY", "'django-k3v9(x7!q{z'"),
            ("AWS_SECRET_KEY", "/K7MDENG/bPxRfiCYzEXAMPLE"),
            ("DB_PASSWORD", "\"tr0ub, horse 42\""),
            ("WEBHOOK", "f81d4fae7dec11d0a765"),
        ] {
            assert!(is_secret(name.as_bytes(), value.as_bytes(), Author::Program), "{name}");
        }
        for (name, value) in [
            ("NODE_ENV", "development"),
            ("SORT_KEY", "created_at"),
            ("MODEL", "gpt-4o-mini-2024-07-18"),
            ("TARGET", "x86_64-unknown-linux-gnu"),
            ("DB_PASSWORD", "postgres"),
            ("SSL_KEY", "/etc/ssl/key1.pem"),
            ("API_KEY", "your-key-here"),
            ("checksum", "f81d4fae7dec11d0a765"),
            ("accessToken", "AccessTokenResponse"),
        ] {
            assert!(!is_secret(name.as_bytes(), value.as_bytes(), Author::Program), "{name}");
        }
    }
}
