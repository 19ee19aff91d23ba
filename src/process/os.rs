//! The only code that differs between Linux and macOS: finding the processes that a command left behind.

pub use imp::{adopt_orphans, parents, with_variable};

use rustix::process::Pid;

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

#[cfg(target_os = "linux")]
mod imp {
    use std::fs;

    use bstr::ByteSlice;

    use super::{Pid, parse_pid};

    /// Makes this process the parent of every descendant whose own parent ends. False if the system cannot.
    pub fn adopt_orphans() -> bool {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid())).is_ok()
    }

    /// Every process with its parent.
    pub fn parents() -> Vec<(Pid, Pid)> {
        let with_parent = |(pid, stat): (Pid, Vec<u8>)| {
            // The name in brackets may hold anything, so count the fields from its end.
            let (_, after_name) = stat.rsplit_once_str(")")?;
            Some((pid, parse_pid(after_name.to_str().ok()?.split_whitespace().nth(1)?)?))
        };
        read_each("stat").filter_map(with_parent).collect()
    }

    /// The processes whose environment had an entry that starts with this `NAME=VALUE`.
    pub fn with_variable(assignment: &str) -> Vec<Pid> {
        let has_it = |environment: &[u8]| environment.split_str("\0").any(|entry| entry.starts_with_str(assignment));
        read_each("environ").filter(|(_, environment)| has_it(environment)).map(|(pid, _)| pid).collect()
    }

    fn read_each(file: &str) -> impl Iterator<Item = (Pid, Vec<u8>)> {
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
            let pid = parse_pid(entry.file_name().to_str()?)?;
            Some((pid, fs::read(entry.path().join(file)).ok()?))
        })
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use std::process::{Command, Stdio};

    use super::{Pid, parse_pid};

    pub fn adopt_orphans() -> bool {
        false
    }

    pub fn parents() -> Vec<(Pid, Pid)> {
        ps(&["-axo", "pid=,ppid="], |pid, parent| Some((pid, parse_pid(parent.trim())?)))
    }

    pub fn with_variable(assignment: &str) -> Vec<Pid> {
        ps(&["-axEww", "-o", "pid=,command="], |pid, rest| {
            rest.split(' ').any(|word| word.starts_with(assignment)).then_some(pid)
        })
    }

    /// `pick` gets each process but `ps` itself, with the rest of its line.
    fn ps<T>(args: &[&str], pick: impl Fn(Pid, &str) -> Option<T>) -> Vec<T> {
        let Ok(ps) = Command::new("/bin/ps").args(args).env_clear().stdout(Stdio::piped()).spawn() else {
            return Vec::new();
        };
        let own = Pid::from_child(&ps);
        let listing = ps.wait_with_output().map(|output| output.stdout).unwrap_or_default();
        let row = |line: &str| {
            let (pid, rest) = line.trim_start().split_once(' ')?;
            pick(parse_pid(pid).filter(|&pid| pid != own)?, rest)
        };
        String::from_utf8_lossy(&listing).lines().filter_map(row).collect()
    }
}
