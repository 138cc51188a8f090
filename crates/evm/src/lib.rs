//! The Ethereum virtual machine. A [`Host`] sends the first message, and may answer for some addresses itself.
//!
//! This crate is internal to Everypath and has no stable interface.

mod abstraction;
mod accounts;
mod callback;
mod code;
mod data;
mod direct;
mod fast_forward;
mod frame;
mod functions;
mod gas;
mod host;
pub mod inspect;
mod instructions;
mod layers;
mod machine;
mod message;
pub mod opcode;
mod open_data;
mod open_hash;
mod open_stack;
mod precompile;
mod pure_functions;
mod remote;
mod send;
mod signed;
mod slice;
mod snapshot;
mod subroutines;
mod summary_store;
mod trace;
mod transaction;
mod world;

pub use abstraction::{exit_with_any, spend_any_gas};
pub use callback::Callback;
pub use code::Code;
pub use data::{Data, ONE, ZERO, word};
pub use frame::{Slot, calldata, context, selector, set_context};
pub use functions::{CURVE_ORDER, HASHES_ARE_APART, MOST_EXCESS_BLOB_GAS, Opaque, secret_key};
pub use gas::meter::{Gas, refill as refill_gas, set_left as set_gas_left, spent as spent_gas};
pub use gas::{GAS_LIMIT_IS_NOT_REACHED, USUAL_GAS_LIMIT};
pub use host::{Host, Log};
pub use instructions::calldata_word;
pub use layers::{Layer, OpenData};
pub use machine::{Cx, Evm, Exit, Fault, Fork, Outcome, Routine, Step, exit_with};
pub use message::{CallKind, DELEGATION, FRAME_ENTRY, Message, NO_CODE, Reply};
pub use open_data::return_open;
pub use remote::{Detached, Need, Source};
pub use send::Sent;
pub use signed::{Manner, Transaction};
pub use slice::part;
pub use snapshot::World;
pub use summary_store::StorableHost;
pub use trace::Event;
pub use world::{Cell, Env, address_of, address_word};
