//! Paths as text, quoted the way git quotes them.

use std::borrow::Cow;

use bstr::{BString, ByteSlice};

/// The path as it is if it is UTF-8, and otherwise in quotes with octal escapes.
pub fn quote(path: &[u8]) -> Cow<'_, str> {
    path.to_str().map_or_else(|_| escape(path), Cow::Borrowed)
}

/// Like [`quote`], but a newline or another control character is escaped too.
pub fn quote_for_terminal(path: &[u8]) -> Cow<'_, str> {
    path.to_str().ok().filter(|text| !text.contains(char::is_control)).map_or_else(|| escape(path), Cow::Borrowed)
}

/// Undoes [`quote`].
pub fn unquote(text: &str) -> BString {
    match gix::quote::ansi_c::undo(text.into()) {
        Ok((path, _)) if quote(&path) == text => path.into_owned(),
        _ => text.into(),
    }
}

fn escape(path: &[u8]) -> Cow<'_, str> {
    gix::quote::ansi_c::quote(path.as_bstr()).to_string().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_reader_cannot_take_is_escaped() {
        assert_eq!(quote("café \"x\"\n".as_bytes()), "café \"x\"\n");
        assert_eq!(quote(b"caf\xe9.py"), r#""caf\351.py""#);
        assert_eq!(quote_for_terminal(b"a\nb"), r#""a\nb""#);
    }

    #[test]
    fn quoting_can_be_undone() {
        for path in [&b"plain"[..], b"\"in quotes\"", b"caf\xe9 \"x\"\n"] {
            assert_eq!(unquote(&quote(path)), path);
        }
    }
}
