//! The Ethereum virtual machine. A [`Host`] sends the first message, and may answer for some addresses itself.
//!
//! Gas is not counted. A frame knows only the most gas that it was given, which is enough for the 2,300 stipend.
//!
//! This crate is internal to Everypath and has no stable interface.

mod accounts;
mod code;
mod data;
mod frame;
mod functions;
mod host;
pub mod inspect;
mod instructions;
mod layers;
mod machine;
mod message;
pub mod opcode;
mod open_hash;
mod open_stack;
mod precompile;
mod slice;
mod snapshot;
mod subroutines;
mod summary_store;
mod trace;
mod world;

pub use code::Code;
pub use data::{Data, ONE, ZERO, word};
pub use frame::{Slot, calldata, context, set_context};
pub use functions::{CURVE_ORDER, HASHES_ARE_APART, Opaque, secret_key};
pub use host::{Host, Log};
pub use layers::{Layer, OpenData};
pub use machine::{Cx, Evm, Exit, Fault, Fork, Outcome, Routine, Step, exit_with};
pub use message::{CallKind, FRAME_ENTRY, Message, NO_CODE, Reply};
pub use slice::part;
pub use snapshot::World;
pub use summary_store::StorableHost;
pub use trace::Event;
pub use world::{Cell, Env, address_of, address_word};
