//! What the rules say about one use in one tree.

use std::rc::Rc;

use crate::conflict::Kind;
use crate::lang::facts::Name;
use crate::lang::resolve::{DefAt, File, World};

#[derive(Clone)]
pub enum Verdict {
    /// Nothing can be said.
    Unknown,
    Sound(Sound),
    Broken(Fault),
}

#[derive(Clone, Default)]
pub struct Sound {
    /// What the use reaches.
    pub def: Option<DefAt>,
    /// The type whose member it is.
    pub receiver: Option<Box<str>>,
    pub is_async: bool,
    /// The positions of the values that have a known type and go where a known type is expected.
    pub typed: Vec<usize>,
}

#[derive(Clone)]
pub struct Fault {
    pub kind: Kind,
    /// The name as the use spells it.
    pub name: Name,
    /// The definitions whose change could explain it, the likeliest first.
    pub defs: Vec<DefAt>,
    pub receiver: Option<Box<str>>,
    /// What is wrong, as a clause about "it". Empty if the name is simply gone.
    pub problem: String,
    pub proof: Proof,
}

/// What another tree must show of the same use before a fault counts. It keeps the resolver's gaps from raising alarms.
#[derive(Clone)]
pub enum Proof {
    /// The fault is plain by itself.
    None,
    WasSound,
    /// As `WasSound`. Failing that, it is enough that nothing in the repository has the name.
    DefinedNowhere,
    /// It was found, beside the same macro calls.
    WasFound(Box<[(Rc<File>, u64)]>),
    /// The value in this position was checked against a type before, too.
    WasTyped(usize),
    WasAsync(bool),
}

impl Fault {
    pub fn signature(def: &DefAt, problem: impl Into<String>, proof: Proof) -> Self {
        Self {
            kind: Kind::Signature,
            name: def.name.clone(),
            defs: vec![def.clone()],
            receiver: None,
            problem: problem.into(),
            proof,
        }
    }

    pub fn dangling(name: impl Into<Name>, problem: impl Into<String>, proof: Proof) -> Self {
        Self {
            kind: Kind::Dangling,
            name: name.into(),
            defs: Vec::new(),
            receiver: None,
            problem: problem.into(),
            proof,
        }
    }

    /// Whether the use, sound in `world`, shows that this fault is real.
    pub fn is_proved_by(&self, sound: &Sound, world: &World) -> bool {
        match &self.proof {
            Proof::None | Proof::WasSound | Proof::DefinedNowhere => true,
            Proof::WasFound(macros) => macros.iter().all(|(file, call)| {
                let before = world.file(file.path.as_ref());
                before.is_some_and(|file| file.facts.scopes.iter().any(|scope| scope.macros.contains(call)))
            }),
            Proof::WasTyped(position) => sound.typed.contains(position),
            Proof::WasAsync(was) => sound.is_async == *was,
        }
    }
}

impl From<Result<Sound, Fault>> for Verdict {
    fn from(result: Result<Sound, Fault>) -> Self {
        result.map_or_else(Self::Broken, Self::Sound)
    }
}
