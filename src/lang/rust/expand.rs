//! Works out what a call of a `macro_rules!` macro writes.

use itertools::Itertools;
use ra_ap_parser::PrefixEntryPoint;
use ra_ap_parser::SyntaxKind::*;

use super::tokens::{Token, inside, kind_at, pair, squeezed, trees};
use super::tree::{Source, Tree};

/// Brackets in a macro's rules that nest deeper than this are not followed.
const MAX_DEPTH: usize = 64;

/// What a `$name` of a rule has matched.
enum Capture<'a> {
    Tokens(&'a [Token]),
    /// It stays one operand, whatever is written around it.
    Expression(&'a [Token]),
    Repeated(Vec<Capture<'a>>),
}

type Captures<'a> = Vec<(&'a str, Capture<'a>)>;

/// `$( body ) separator operator`
struct Repetition<'a> {
    body: &'a [Token],
    separator: &'a [Token],
    operator: Token,
    rest: &'a [Token],
}

impl<'a> Repetition<'a> {
    /// Takes the tokens after the `$`.
    fn read(tokens: &'a [Token]) -> Option<Self> {
        let after = tokens.get(tokens.first()?.reach as usize + 1..)?;
        let length = after.iter().take(4).position(|token| matches!(token.kind, STAR | PLUS | QUESTION))?;
        Some(Self {
            body: inside(tokens),
            separator: &after[..length],
            operator: after[length],
            rest: &after[length + 1..],
        })
    }
}

/// The pattern and the body of each rule of a macro.
pub fn rules(definition: &[Token]) -> impl Iterator<Item = (&[Token], &[Token])> {
    trees(definition).filter(|tree| tree.len() > 1).map(inside).tuples()
}

/// What the first rule that matches makes of the arguments. `None` if none does, or if `fuel` runs out: each token
/// that is looked at or written takes one.
pub fn expand<'a>(definition: &'a [Token], arguments: Source<'a>, fuel: &mut usize) -> Option<Vec<Token>> {
    let mut expander = Expander { arguments, fuel };
    let (captures, body) = rules(definition).find_map(|(pattern, body)| {
        let mut captures = Vec::new();
        expander.take(pattern, arguments.tokens, &mut captures, 0)?.is_empty().then_some((captures, body))
    })?;
    let mut written = Vec::new();
    expander.write(body, &captures.iter().map(|(name, capture)| (*name, capture)).collect_vec(), &mut written, 0)?;
    pair(&mut written).is_none().then_some(written)
}

struct Expander<'a, 'f> {
    arguments: Source<'a>,
    fuel: &'f mut usize,
}

impl<'a> Expander<'a, '_> {
    fn spend(&mut self, amount: usize, depth: usize) -> Option<()> {
        *self.fuel = self.fuel.saturating_sub(amount);
        (*self.fuel > 0 && depth < MAX_DEPTH).then_some(())
    }

    fn text(&self, token: &Token) -> &'a str {
        token.text(self.arguments.text)
    }

    /// The names after `$` in a part of a rule.
    fn variables(&self, tokens: &'a [Token]) -> Vec<&'a str> {
        tokens.windows(2).filter(|two| two[0].kind == DOLLAR).map(|two| self.text(&two[1])).collect()
    }

    /// Matches a pattern against the start of the input, and returns the rest of the input.
    fn take(
        &mut self,
        mut pattern: &'a [Token],
        mut input: &'a [Token],
        captures: &mut Captures<'a>,
        depth: usize,
    ) -> Option<&'a [Token]> {
        while let [first, rest @ ..] = pattern {
            self.spend(1, depth)?;
            match (first.kind, rest) {
                (DOLLAR, [Token { kind: L_PAREN, .. }, ..]) => {
                    let repetition = Repetition::read(rest)?;
                    (input, pattern) = (self.take_repeated(&repetition, input, captures, depth + 1)?, repetition.rest);
                }
                (DOLLAR, [name, Token { kind: COLON, .. }, sort, rest @ ..]) => {
                    let taken;
                    (taken, input) = input.split_at_checked(self.fragment(self.text(sort), input)?)?;
                    let is_compound = self.text(sort).starts_with("expr") && trees(taken).nth(1).is_some();
                    captures.push((
                        self.text(name),
                        if is_compound { Capture::Expression(taken) } else { Capture::Tokens(taken) },
                    ));
                    pattern = rest;
                }
                _ => {
                    let given = input.first().filter(|given| given.kind == first.kind)?;
                    let is_same = match first.reach {
                        0 => self.text(given) == self.text(first),
                        _ => self.take(inside(pattern), inside(input), captures, depth + 1)?.is_empty(),
                    };
                    is_same.then_some(())?;
                    (pattern, input) =
                        (pattern.get(first.reach as usize + 1..)?, input.get(given.reach as usize + 1..)?);
                }
            }
        }
        Some(input)
    }

    fn take_repeated(
        &mut self,
        repetition: &Repetition<'a>,
        mut input: &'a [Token],
        captures: &mut Captures<'a>,
        depth: usize,
    ) -> Option<&'a [Token]> {
        self.spend(repetition.body.len(), depth)?;
        let mut lists = self.variables(repetition.body).into_iter().map(|name| (name, Vec::new())).collect_vec();
        let mut count = 0;
        while count == 0 || repetition.operator.kind != QUESTION {
            let mut round = Vec::new();
            let start =
                if count == 0 { Some(input) } else { self.take(repetition.separator, input, &mut round, depth) };
            let rest = start.and_then(|start| self.take(repetition.body, start, &mut round, depth));
            let Some(rest) = rest.filter(|rest| rest.len() < input.len()) else { break };
            for (name, capture) in round {
                lists.iter_mut().find(|(own, _)| *own == name)?.1.push(capture);
            }
            (input, count) = (rest, count + 1);
        }
        captures.extend(lists.into_iter().map(|(name, list)| (name, Capture::Repeated(list))));
        (count > 0 || repetition.operator.kind != PLUS).then_some(input)
    }

    /// How many tokens at the start of the input make one `expr`, `ty` or the like.
    fn fragment(&mut self, sort: &str, input: &'a [Token]) -> Option<usize> {
        let first = kind_at(input, 0);
        let what = match sort {
            "ident" => return first.is_any_identifier().then_some(1),
            "lifetime" => return (first == LIFETIME_IDENT).then_some(1),
            "literal" if first == MINUS => return kind_at(input, 1).is_literal().then_some(2),
            "literal" => return (first.is_literal() || matches!(first, TRUE_KW | FALSE_KW)).then_some(1),
            "tt" => return operator_len(input, self.arguments.text).or(trees(input).next().map(<[_]>::len)),
            "vis" => PrefixEntryPoint::Vis,
            _ if input.is_empty() => return None,
            "block" => PrefixEntryPoint::Block,
            "expr" | "expr_2021" => PrefixEntryPoint::Expr,
            "item" => PrefixEntryPoint::Item,
            "meta" => PrefixEntryPoint::MetaItem,
            "pat" => PrefixEntryPoint::PatTop,
            "pat_param" => PrefixEntryPoint::Pat,
            "path" => PrefixEntryPoint::Path,
            "stmt" => PrefixEntryPoint::Stmt,
            "ty" => PrefixEntryPoint::Ty,
            _ => return None,
        };
        // Parsing all the rest for each entry of a long list would take quadratic time.
        let mut count = 8;
        loop {
            let window = &input[..trees(input).take(count).map(<[_]>::len).sum()];
            self.spend(window.len() / 4, 0)?;
            let tree = Tree::of_prefix(self.arguments.with(window), &what, false)?;
            if window.len() == input.len() || trees(&window[tree.taken..]).nth(2).is_some() {
                return tree.errors.is_empty().then_some(tree.taken);
            }
            count *= 4;
        }
    }

    fn write(
        &mut self,
        mut body: &'a [Token],
        captures: &[(&str, &Capture)],
        out: &mut Vec<Token>,
        depth: usize,
    ) -> Option<()> {
        while let [first, rest @ ..] = body {
            self.spend(1, depth)?;
            body = rest;
            let name = rest.first().filter(|_| first.kind == DOLLAR).map(|name| self.text(name));
            match (name, captures.iter().find(|(own, _)| Some(*own) == name)) {
                (Some("crate"), _) => {}
                (Some("("), _) => {
                    let repetition = Repetition::read(rest)?;
                    self.write_repeated(&repetition, captures, out, depth + 1)?;
                    body = repetition.rest;
                }
                (_, Some((_, capture))) => {
                    let (Capture::Tokens(tokens) | Capture::Expression(tokens)) = capture else { return None };
                    self.spend(tokens.len(), depth)?;
                    let bracket =
                        |kind| matches!(capture, Capture::Expression(_)).then(|| Token::new(kind, first.span));
                    out.extend(bracket(L_PAREN).into_iter().chain(tokens.iter().copied()).chain(bracket(R_PAREN)));
                    out.last_mut().into_iter().for_each(|last| last.is_joint = false);
                    body = &rest[1..];
                }
                _ => out.push(*first),
            }
        }
        Some(())
    }

    fn write_repeated(
        &mut self,
        repetition: &Repetition<'a>,
        captures: &[(&str, &Capture)],
        out: &mut Vec<Token>,
        depth: usize,
    ) -> Option<()> {
        self.spend(repetition.body.len(), depth)?;
        let used = self.variables(repetition.body);
        let captures = captures.iter().filter(|(name, _)| used.contains(name)).collect_vec();
        let lengths = captures
            .iter()
            .filter_map(|(_, capture)| if let Capture::Repeated(list) = capture { Some(list.len()) } else { None });
        let rounds = { lengths }.all_equal_value().ok()?;
        for round in 0..rounds {
            let current = captures.iter().map(|&&(name, capture)| match capture {
                Capture::Repeated(list) => (name, &list[round]),
                _ => (name, capture),
            });
            if let (1.., [separator @ .., last]) = (round, repetition.separator) {
                out.extend(separator.iter().copied().chain([Token { is_joint: false, ..*last }]));
            }
            self.write(repetition.body, &current.collect_vec(), out, depth)?;
        }
        Some(())
    }
}

/// The length of an operator such as `=>`, which is several tokens to the parser and one to a macro.
fn operator_len(tokens: &[Token], text: &str) -> Option<usize> {
    const OPERATORS: &str = "... ..= <<= >>= :: -> => == != <= >= && || .. << >> += -= *= /= %= ^= &= |=";
    let joined = tokens.iter().take(2).take_while(|token| token.is_joint && token.kind.is_punct()).count() + 1;
    let is_operator = |tokens: &[Token]| OPERATORS.split(' ').contains(squeezed(tokens, text).as_str());
    (2..=joined).rev().find(|&length| tokens.get(..length).is_some_and(is_operator))
}
