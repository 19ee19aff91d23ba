//! What a check says about one use in one tree.

use std::rc::Rc;

use crate::lang::facts::Name;
use crate::lang::resolve::{DefAt, File};

#[derive(Clone)]
pub enum Verdict {
    Unknown,
    Sound(Sound),
    Broken(Fault),
}

#[derive(Clone, Default)]
pub struct Sound {
    /// What the use reaches.
    pub def: Option<DefAt>,
    /// The type whose member it is.
    pub receiver: Option<Name>,
    pub is_async: bool,
    /// The positions of the values that have a known type and go where a known type is expected.
    pub typed: Vec<usize>,
}

#[derive(Clone)]
pub struct Fault {
    /// The name as the use spells it.
    pub name: Name,
    /// The definitions whose change could explain it, the likeliest first.
    pub defs: Vec<DefAt>,
    pub receiver: Option<Name>,
    pub problem: Problem,
    pub proof: Proof,
}

#[derive(Clone, PartialEq)]
pub enum Problem {
    Gone,
    /// It exists and is out of reach. The text is a clause about "it".
    Unreachable(Box<str>),
    /// It is reached, and used wrongly. The text is a clause about "it".
    Misfit(Box<str>),
}

/// What another tree must show of the same use before a fault counts. It keeps the resolver's gaps from raising alarms.
#[derive(Clone)]
pub enum Proof {
    /// The fault is plain by itself.
    Plain,
    WasSound,
    /// As `WasSound`. Failing that, it is enough that no other definition in the repository has the name.
    NoOtherDefinition,
    /// It was found, and none of these macro calls may have come to define it.
    WasFound(Box<[(Rc<File>, u64)]>),
    /// It was found, and a side gave it another name.
    WasRenamed,
    /// The value in this position was checked against a type before, too.
    WasTyped(usize),
    WasAsync(bool),
}

impl Sound {
    pub fn reaching(def: DefAt) -> Self {
        Self { def: Some(def), ..Self::default() }
    }

    /// A single value suits the type that is expected of it.
    pub fn typed() -> Self {
        Self { typed: vec![0], ..Self::default() }
    }
}

impl Fault {
    pub fn misfit(def: &DefAt, problem: impl Into<Box<str>>, proof: Proof) -> Self {
        Self {
            defs: vec![def.clone()],
            problem: Problem::Misfit(problem.into()),
            ..Self::gone(def.name.clone(), proof)
        }
    }

    pub fn gone(name: impl Into<Name>, proof: Proof) -> Self {
        Self { name: name.into(), defs: Vec::new(), receiver: None, problem: Problem::Gone, proof }
    }
}

impl Verdict {
    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Broken(_))
    }
}
