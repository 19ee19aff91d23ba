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
    pub is_async: Option<bool>,
    /// The positions of the values that have a known type and go where a known type is expected.
    pub typed: Vec<usize>,
    /// What would be wrong with the use if the code were all that it seems. Its proof is `WasSwept`.
    pub doubt: Option<Box<Fault>>,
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
    /// The same line worked with a function that was async, or was not. Whoever rewrote the line knew of the change.
    WasAsync(bool),
    /// It was sound while this method was declared as it is now. Whoever changed the method meant it to differ.
    WasSoundWith(DefAt),
    /// It was sound, and the side that changed the definition rewrote every use like it that it could see.
    WasSwept(Box<Sweep>),
}

#[derive(Clone)]
pub struct Sweep {
    /// What such uses spell.
    pub word: Name,
    /// A parameter that the function must not have had before.
    pub new_param: Option<Name>,
}

impl Sound {
    pub fn reaching(def: DefAt) -> Self {
        Self { def: Some(def), ..Self::default() }
    }

    pub fn doubting(fault: Fault, word: Name, new_param: Option<Name>) -> Self {
        let proof = Proof::WasSwept(Box::new(Sweep { word, new_param }));
        Self { doubt: Some(Box::new(Fault { proof, ..fault })), ..Self::default() }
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

    pub fn is_doubt(&self) -> bool {
        matches!(self.proof, Proof::WasSwept(_))
    }

    pub fn gone(name: impl Into<Name>, proof: Proof) -> Self {
        Self { name: name.into(), defs: Vec::new(), receiver: None, problem: Problem::Gone, proof }
    }
}

impl Verdict {
    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Broken(_))
    }

    pub fn fault_or_doubt(self) -> Option<Fault> {
        match self {
            Self::Broken(fault) => Some(fault),
            Self::Sound(sound) => sound.doubt.map(|doubt| *doubt),
            Self::Unknown => None,
        }
    }
}
