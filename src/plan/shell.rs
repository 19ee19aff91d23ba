//! Shell lines that take a scope's files.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use bstr::BString;

pub(super) const FILES: &str = "{files}";

/// Well below the limit on a command's arguments and environment on every supported system.
const BATCH_BYTES: usize = 120 * 1024;

/// The arguments for each run of `sh` that `line` needs. None if it takes files and there are none.
///
/// The files are positional parameters, so the shell never reads a file's name as code.
pub fn shell_batches(line: &str, files: &[BString]) -> Vec<Vec<OsString>> {
    if !line.contains(FILES) {
        return vec![vec!["-c".into(), line.into()]];
    }
    let script = line.replace("\"{files}\"", FILES).replace("'{files}'", FILES).replace(FILES, "\"$@\"");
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
    fn many_files_are_batched_and_no_files_run_nothing() {
        let files: Vec<BString> = (0..20_000).map(|n| format!("src/module_{n}.py").into()).collect();
        let batches = shell_batches("fmt {files}", &files);
        assert_eq!(batches.len(), 5);
        assert_eq!(batches.iter().map(|batch| batch.len() - 3).sum::<usize>(), files.len());
        assert!(shell_batches("fmt {files}", &[]).is_empty());
        assert_eq!(shell_batches("fmt", &[]).len(), 1);
    }
}
