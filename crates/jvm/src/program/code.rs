//! The instructions that the machine runs: bytecode with its families folded together.

use super::class::{Class, Field, Method};
use super::types::{Kind, REFERENCE_WIDTH};
use everypath_exec::{Pc, Rank};
use std::ops::Range;
use std::sync::OnceLock;

/// A name, and what it stands for once it was first used.
pub struct Link<Name, Target> {
    pub name: Name,
    pub target: OnceLock<Target>,
}

impl<Name, Target> Link<Name, Target> {
    pub fn to(name: Name) -> Self {
        Link { name, target: OnceLock::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

impl Member {
    pub fn new(class: &str, name: &str, descriptor: &str) -> Member {
        Member { class: class.into(), name: name.into(), descriptor: descriptor.into() }
    }
}

pub type ClassLink = Link<String, &'static Class>;
pub type FieldLink = Link<Member, &'static Field>;
pub type MethodLink = Link<Member, &'static Method>;

pub enum Constant {
    Bits(u16, u64),
    /// Links to the address of the interned string.
    Text(Link<Vec<u16>, u64>),
    Class(ClassLink),
    /// A method handle, a method type or a computed constant.
    Unmodelled,
}

impl Constant {
    pub const NULL: Constant = Constant::Bits(REFERENCE_WIDTH, 0);

    pub fn int(value: i32) -> Constant {
        Constant::Bits(32, (value as u32).into())
    }

    pub fn text(text: &str) -> Constant {
        Constant::Text(Link::to(text.encode_utf16().collect()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Equal,
    Unequal,
    Less,
    AtLeast,
    Greater,
    AtMost,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    Static,
    Special,
    Virtual,
}

/// What names the class that must be initialised.
pub enum Trigger {
    Class(ClassLink),
    Field(FieldLink),
    Method(MethodLink),
}

pub struct Call {
    pub dispatch: Dispatch,
    pub method: MethodLink,
    /// The first class of receiver seen here, with the method that it selects.
    pub seen: OnceLock<(u32, &'static Method)>,
}

pub enum Instruction {
    Nothing,
    Push(Box<Constant>),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i32),
    /// Drops this many slots.
    Drop(u16),
    /// Copies the top slots beneath the next `under`.
    Duplicate {
        slots: u16,
        under: u16,
    },
    Swap,
    Arithmetic(Kind, Arithmetic),
    Negate(Kind),
    Convert(Kind, Kind),
    /// Gives -1, 0 or 1; the number is the result when the operands are unordered.
    Compare(Kind, i32),
    Branch {
        kind: Kind,
        test: Test,
        against_zero: bool,
        taken: Pc,
        otherwise: Pc,
    },
    Switch {
        cases: Vec<(i32, Pc)>,
        default: Pc,
    },
    Goto(Pc),
    Return(Kind),
    Throw,
    /// The `athrow` of an `assert` statement, which began on this line.
    FailAssertion(u16),
    /// Marks the bottom of the stack, so that a handler can clear it.
    MarkStack,
    Initialise(Box<Trigger>),
    SetClassState(&'static Class, ClassState),
    Get(Box<FieldLink>),
    Put(Box<FieldLink>),
    Invoke(Box<Call>),
    /// Links the constant to a method that does what the call site would.
    InvokeDynamic(Link<u16, &'static Method>),
    /// A call of a constructor follows.
    New(Box<ClassLink>),
    /// An instance of a lambda, which has no constructor.
    Closure(&'static Class),
    /// The one instance of a lambda that captures nothing.
    Singleton(&'static Class),
    /// The class of the outermost array, and how many lengths are given.
    NewArray(Box<ClassLink>, u8),
    ArrayLength,
    LoadElement,
    StoreElement(Kind),
    CheckCast(Box<ClassLink>),
    InstanceOf(Box<ClassLink>),
    /// With one thread, entering or leaving a monitor only checks for null.
    Monitor,
    /// A symbolic argument of the entry point, with its name and descriptor.
    Argument(String, String),
    /// Judges the exception that ended the program.
    Uncaught,
    Unsupported(&'static str),
}

#[derive(Clone, Copy)]
pub enum ClassState {
    /// Or being initialised, which one thread cannot tell apart.
    Initialised = 1,
    Failed = 2,
}

impl Instruction {
    pub fn push(constant: Constant) -> Instruction {
        Instruction::Push(Box::new(constant))
    }

    pub fn invoke(dispatch: Dispatch, member: Member) -> Instruction {
        Instruction::Invoke(Box::new(Call { dispatch, method: Link::to(member), seen: OnceLock::new() }))
    }

    pub fn initialise(class: &str) -> Instruction {
        Instruction::Initialise(Box::new(Trigger::Class(Link::to(class.into()))))
    }

    pub fn targets(&mut self) -> Vec<&mut Pc> {
        match self {
            Instruction::Branch { taken, otherwise, .. } => vec![otherwise, taken],
            Instruction::Switch { cases, default } => {
                cases.iter_mut().map(|case| &mut case.1).chain([default]).collect()
            }
            Instruction::Goto(target) => vec![target],
            _ => Vec::new(),
        }
    }

    pub fn jumps(&self) -> bool {
        matches!(self, Instruction::Branch { .. } | Instruction::Switch { .. } | Instruction::Goto(_))
    }

    pub fn ends_block(&self) -> bool {
        use Instruction::*;
        self.jumps() || matches!(self, Return(_) | Throw | FailAssertion(_) | Uncaught | Unsupported(_))
    }
}

pub struct Handler {
    pub range: Range<Pc>,
    pub target: Pc,
    /// `None` catches everything.
    pub class: Option<ClassLink>,
}

pub struct Local {
    pub name: String,
    pub descriptor: String,
    pub slot: u16,
    pub range: Range<Pc>,
}

pub struct Block {
    pub rank: Rank,
    /// The locals that may hold a value here which nothing will read.
    pub dead: Vec<u16>,
}

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// For each instruction; zero if unknown.
    pub lines: Vec<u16>,
    pub handlers: Vec<Handler>,
    pub locals: Vec<Local>,
    /// At each instruction that starts a block.
    pub blocks: Vec<Option<Block>>,
}

impl Code {
    pub fn local_named(&self, name: &str, pc: Pc) -> Option<&Local> {
        self.locals.iter().find(|local| local.name == name && local.range.contains(&pc))
    }

    /// The variable that the instruction at `pc` assigns. A declaration's scope begins just after it.
    pub fn assigned_at(&self, pc: Pc) -> Option<&str> {
        match self.instructions.get(pc as usize)? {
            Instruction::Store(_, slot) | Instruction::Increment(slot, _) => {
                let is_it = |local: &&Local| local.slot == *slot && local.range.contains(&(pc + 1));
                self.locals.iter().find(is_it).map(|local| &local.name[..])
            }
            Instruction::Put(field) => Some(&field.name.name),
            _ => None,
        }
    }
}

pub enum Body {
    Code(Code),
    /// With the number that it was bound to.
    Native(usize),
    /// Says why it cannot run.
    Missing(String),
}
