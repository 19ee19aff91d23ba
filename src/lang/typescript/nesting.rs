//! Keeps text away from the parser that would overflow its stack: it recurses without a limit of its own.

use crate::lang::is_word_byte;

/// How many of the parser's small frames the stack surely holds.
const MAX_FRAMES: usize = 50_000;
const FRAMES_PER_BRACKET: usize = 10;

/// What is open inside one pair of brackets.
#[derive(Default, Clone, Copy)]
struct Level {
    /// The frames that outlast a statement: those of the brackets around, and of each `else`.
    floor: usize,
    /// Operators since the last comma.
    chain: usize,
    /// Tags and lists of type arguments, which outlast a comma.
    angles: usize,
}

/// A rough count that takes strings and comments for code. The limit is far above what they add.
pub fn is_too_deep(text: &[u8]) -> bool {
    if text.len() < MAX_FRAMES / FRAMES_PER_BRACKET {
        return false;
    }
    let (mut level, mut around, mut at, mut starts_line) = (Level::default(), Vec::new(), 0, true);
    while let Some(&byte) = text.get(at) {
        let (start, frames) = (at, level.floor + level.chain + level.angles);
        if frames > MAX_FRAMES {
            return true;
        }
        at += 1;
        match byte {
            b' ' | b'\t' => continue,
            b'(' | b'[' | b'{' => {
                around.push(level);
                level = Level { floor: frames + FRAMES_PER_BRACKET, ..Level::default() };
            }
            b')' | b']' | b'}' => level = around.pop().unwrap_or(level),
            b';' => (level.chain, level.angles) = (0, 0),
            b',' => level.chain = 0,
            b'<' => level.angles += 2,
            b'/' => level.angles = level.angles.saturating_sub(2),
            b'!' | b'~' | b'+' | b'-' | b'*' | b'=' | b'?' | b':' | b'.' | b'@' => level.chain += 1,
            _ if is_word_byte(byte) => {
                while at < text.len() && is_word_byte(text[at]) {
                    at += 1;
                }
                match &text[start..at] {
                    b"else" | b"do" => level.floor += 1,
                    b"if" | b"for" | b"while" | b"with" | b"new" | b"await" | b"yield" | b"typeof" | b"void"
                    | b"delete" | b"keyof" | b"readonly" | b"extends" => level.chain += 1,
                    // Semicolons are optional.
                    b"const" | b"let" | b"var" | b"function" | b"export" | b"import" | b"type" if starts_line => {
                        (level.chain, level.angles) = (0, 0);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        starts_line = byte == b'\n';
    }
    false
}
