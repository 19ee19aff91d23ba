//! Which parameter or field each argument goes to.

use itertools::Itertools;

use super::DefAt;
use crate::lang::facts::{Arguments, ExprId, Name, Style};

/// A parameter or field, to be filled by a call or literal.
#[derive(Clone)]
pub struct Slot {
    pub name: Name,
    pub style: Style,
    pub optional: bool,
    /// The function or field that declares it.
    pub def: DefAt,
    /// A value of its declared type, in the file of `def`.
    pub declared: ExprId,
}

/// Why arguments do not suit the slots.
pub enum Misfit {
    GivenTwice(Name),
    NoSuchName(Name),
    TooMany,
    Unfilled(Vec<Name>),
}

/// Pairs the position of each argument with its slot, where that is certain.
pub fn bind<'s>(slots: &'s [Slot], arguments: &Arguments) -> Result<Vec<(usize, &'s Slot)>, Misfit> {
    let has = |style| slots.iter().any(|slot| slot.style == style);
    let mut positional = slots.iter().positions(|slot| matches!(slot.style, Style::Position | Style::Either));
    let (mut filled, mut bound) = (vec![false; slots.len()], Vec::new());
    for (position, (name, _)) in arguments.given.iter().enumerate() {
        let is_named =
            |slot: &Slot| Some(&slot.name) == name.as_ref() && matches!(slot.style, Style::Either | Style::Keyword);
        let index = if name.is_some() { slots.iter().position(is_named) } else { positional.next() };
        match (index, name) {
            // A name that stands twice is a redefinition.
            (Some(index), Some(_))
                if filled[index] && arguments.given[..position].iter().any(|(earlier, _)| earlier == name) => {}
            (Some(index), Some(name)) if filled[index] => return Err(Misfit::GivenTwice(name.clone())),
            (None, Some(name)) if !has(Style::RestKeywords) => return Err(Misfit::NoSuchName(name.clone())),
            (None, None) if !has(Style::RestPositions) => return Err(Misfit::TooMany),
            (Some(index), _) if name.is_some() || !arguments.partial => {
                filled[index] = true;
                bound.push((position, &slots[index]));
            }
            _ => {}
        }
    }
    let unfilled = slots.iter().zip(filled).filter(|(slot, filled)| !filled && !slot.optional && !arguments.partial);
    let unfilled = unfilled.map(|(slot, _)| slot.name.clone()).collect_vec();
    if unfilled.is_empty() { Ok(bound) } else { Err(Misfit::Unfilled(unfilled)) }
}
