//! What a file's tokens and brackets show without a parse: which stretches can be skipped, and which names it may declare.
//!
//! It only spares the parser work, so it may name too much and never too little.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::lang::facts::{Name, Span};
use crate::lang::is_word_byte;

#[derive(Default)]
pub struct Outline {
    /// Each declaration at the top of the file that has bodies, with the insides of those: a function's or a literal's.
    pub bodies: Vec<(Span, Vec<Range<usize>>)>,
    /// The names that it may declare in its package.
    pub names: FxHashSet<Name>,
    /// Each word of a receiver, with the method's name.
    pub methods: Vec<(Name, Name)>,
    /// If so, a receiver may spell its type in another way.
    pub has_alias: bool,
}

impl Outline {
    /// `None` if the brackets do not pair up.
    pub fn of(text: &str) -> Option<Self> {
        let mut outline = Self::default();
        outline.declarations(&mut Tokens { text, at: 0 }, None)?;
        Some(outline)
    }

    /// Reads to the end of the file, or of the group that this keyword has opened.
    fn declarations(&mut self, tokens: &mut Tokens, group: Option<&str>) -> Option<()> {
        let (mut keyword, mut previous) = (group.unwrap_or_default(), ";");
        let (mut start, mut bodies) = (tokens.at, Vec::new());
        loop {
            let token = tokens.next();
            if previous == ";" {
                start = tokens.at - token.len();
            }
            match token {
                "\n" if !ends_statement(previous) => continue,
                "\n" | ";" | ")" | "" => {
                    if !bodies.is_empty() {
                        self.bodies.push((Span::of(start..tokens.at - token.len()), std::mem::take(&mut bodies)));
                    }
                    if matches!(token, ")" | "") {
                        return (group.is_some() == (token == ")")).then_some(());
                    }
                    previous = ";";
                    continue;
                }
                "]" | "}" => return None,
                "(" if matches!(previous, "const" | "type" | "var") && group.is_none() => {
                    self.declarations(tokens, Some(previous))?
                }
                "(" if previous == "func" && keyword == "func" => self.method(tokens)?,
                "{" if !matches!(previous, "struct" | "interface") => bodies.push(tokens.skip_brackets()?),
                "(" | "[" | "{" => _ = tokens.skip_brackets()?,
                "=" => self.has_alias |= keyword == "type",
                "const" | "func" | "type" | "var" if previous == ";" => keyword = token,
                _ if matches!(previous, ";" | "," | "const" | "func" | "type" | "var") => {
                    self.names.insert(token.into());
                }
                _ => {}
            }
            previous = if matches!(token, "(" | "[" | "{") { ")" } else { token };
        }
    }

    /// Reads a receiver, after its opening bracket.
    fn method(&mut self, tokens: &mut Tokens) -> Option<()> {
        let receiver = &tokens.text[tokens.skip_brackets()?];
        let name = tokens.clone().next();
        self.methods.extend(crate::lang::words(receiver).map(|word| (word.into(), name.into())));
        Some(())
    }
}

/// Whether a line break after this token stands for a semicolon.
fn ends_statement(token: &str) -> bool {
    let is_operand = token.bytes().next().is_some_and(|byte| is_word_byte(byte) || b")\"'`.".contains(&byte));
    is_operand && !matches!(token, "const" | "func" | "interface" | "struct" | "type" | "var")
}

#[derive(Clone)]
struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    /// A word, a quoted literal, a line break or one sign. It is empty at the end of the text.
    fn next(&mut self) -> &'a str {
        loop {
            let rest = &self.text[self.at..];
            let token = &rest[..token_length(rest.as_bytes())];
            self.at += token.len();
            match token.as_bytes() {
                [b'/', b'*', comment @ ..] if comment.contains(&b'\n') => return "\n",
                [b' ' | b'\t' | b'\r'] | [b'/', b'/' | b'*', ..] => {}
                _ => return token,
            }
        }
    }

    /// Goes past the bracket that closes the one just read, and returns what is between them.
    fn skip_brackets(&mut self) -> Option<Range<usize>> {
        let (text, start, mut depth) = (self.text.as_bytes(), self.at, 1);
        while depth > 0 {
            let matters =
                |byte: &u8| matches!(byte, b'(' | b'[' | b'{' | b')' | b']' | b'}' | b'/' | b'"' | b'\'' | b'`');
            self.at += text[self.at..].iter().position(matters)?;
            match text[self.at] {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            self.at += token_length(&text[self.at..]);
        }
        Some(start..self.at - 1)
    }
}

/// The length of the token or comment with which the text starts.
fn token_length(text: &[u8]) -> usize {
    let through = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    match text {
        [] => 0,
        [b'/', b'/', ..] => text.find_byte(b'\n').unwrap_or(text.len()),
        [b'/', b'*', ..] => through(2, "*/"),
        [b'`', ..] => through(1, "`"),
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = 1;
            while text.get(at).is_some_and(|byte| byte != quote && *byte != b'\n') {
                at += if text[at] == b'\\' { 2 } else { 1 };
            }
            text.len().min(at + 1)
        }
        _ => text.iter().take_while(|byte| is_word_byte(**byte)).count().max(1),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const TEXT: &str = "package p
const (a, b = iota, '}'; c, d)
var (
    e = []struct{ x int }{{1}} /* {
    */ f = 1.
    g string
)
type (h[T any] map[string]T; i = h[int])
func j(x string) (y struct{}, err error) { k := `}` }
func (r *h[T]) l() interface{} { return \"\\\"}\" }
";

    #[test]
    fn finds_every_declared_name_and_no_used_one() {
        let outline = Outline::of(TEXT).unwrap();
        assert!("a b c d e f g h i j".split(' ').all(|name| outline.names.contains(name)));
        assert!(!"k l x y string error".split(' ').any(|name| outline.names.contains(name)));
        assert!(outline.has_alias && outline.methods.contains(&("h".into(), "l".into())));
    }

    #[test]
    fn bodies_are_those_of_functions_and_literals() {
        let bodies = Outline::of(TEXT).unwrap().bodies.into_iter().flat_map(|(_, insides)| insides);
        assert_eq!(bodies.map(|inside| TEXT[inside].trim()).collect_vec(), ["{1}", "k := `}`", r#"return "\"}""#]);
    }

    #[test]
    fn unpaired_brackets_give_no_outline() {
        assert!(
            ["func a() {", "func a() }", "var (a = 1", "var a = 1)"]
                .into_iter()
                .all(|text| Outline::of(text).is_none())
        );
    }
}
