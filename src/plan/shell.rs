//! Shell lines that take a scope's files.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use bstr::BString;

pub const FILES: &str = "{files}";

/// Well below the limit on a command's arguments and environment on every supported system.
const BATCH_BYTES: usize = 120 * 1024;

/// The arguments for each run of `sh` that `line` needs. None if it takes files and there are none.
///
/// The files are positional parameters, so the shell never reads a file's name as code.
pub fn shell_batches(line: &str, files: &[BString]) -> Vec<Vec<OsString>> {
    if !line.contains(FILES) {
        return vec![vec!["-c".into(), line.into()]];
    }
    let script = unquoted(line).replace(FILES, "\"$@\"");
    let mut batches: Vec<Vec<OsString>> = Vec::new();
    let mut room = 0;
    for file in files {
        let prefix: &[u8] = if file.starts_with(b"-") { b"./" } else { b"" };
        let argument = [prefix, file].concat();
        let cost = argument.len() + 1 + size_of::<usize>();
        if cost > room {
            batches.push(vec!["-c".into(), script.as_str().into(), "sh".into()]);
            room = BATCH_BYTES;
        }
        room = room.saturating_sub(cost);
        batches.last_mut().expect("the first file starts a batch").push(OsString::from_vec(argument));
    }
    batches
}

fn unquoted(line: &str) -> String {
    line.replace("\"{files}\"", FILES).replace("'{files}'", FILES)
}

/// As in `sh -c "fmt {files}"`, which would lose files and read their names as code.
pub(super) fn has_files_within_quotes(line: &str) -> bool {
    let line = unquoted(line);
    // What would end each comment, quote and command substitution that is open.
    let mut closers = Vec::new();
    let mut characters = line.char_indices();
    while let Some((at, character)) = characters.next() {
        let (before, rest) = line.split_at(at);
        match (closers.last(), character) {
            (Some('\'' | '"'), _) if rest.starts_with(FILES) => return true,
            (Some(closer), _) if *closer == character => drop(closers.pop()),
            (Some('\'' | '\n'), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '(') if before.ends_with('$') => closers.push(')'),
            (Some('"'), _) => {}
            (_, '\'' | '"') => closers.push(character),
            (_, '#') if before.chars().next_back().is_none_or(char::is_whitespace) => closers.push('\n'),
            // Quotes mean nothing in a here-document.
            _ if rest.starts_with("<<") => return false,
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_arrives_intact_however_the_placeholder_is_quoted() {
        let files = [&b"-n"[..], b"a b", b"$(exit 1)", b"it's\n*", b"\xff"].map(BString::from);
        for line in ["printf '<%s>' {files}", "printf '<%s>' \"{files}\"", "printf '<%s>' '{files}'"] {
            let output = std::process::Command::new("sh").args(&shell_batches(line, &files)[0]).output().unwrap();
            assert_eq!(output.stdout, b"<./-n><a b><$(exit 1)><it's\n*><\xff>");
        }
    }

    #[test]
    fn files_within_longer_quotes_are_noticed() {
        for line in ["sh -c 'fmt {files}'", "bash -c \"fmt {files}\"", "echo \"$(a) {files}\""] {
            assert!(has_files_within_quotes(line), "{line}");
        }
        let fine =
            ["fmt '{files}'", "sed \"s/'//\" {files}", "# don't\nfmt {files}", "echo \"$(ls {files})\" it\\'s {files}"];
        assert_eq!(fine.map(has_files_within_quotes), [false; 4]);
    }

    #[test]
    fn many_files_are_batched_and_no_files_run_nothing() {
        let files: Vec<BString> = (0..20_000).map(|n| format!("src/module_{n}.py").into()).collect();
        let batches = shell_batches("fmt {files}", &files);
        assert_eq!(batches.len(), 5);
        assert_eq!(batches.iter().map(|batch| batch.len() - 3).sum::<usize>(), files.len());
        assert!(shell_batches("fmt {files}", &[]).is_empty());
        assert_eq!(shell_batches("fmt", &[]).len(), 1);
    }
}
