//! The one table of signatures. It drives dispatch, the names in errors and reports, and the manual's list.

use super::arguments::Values;
use super::{Arguments, declined, selector};
use crate::harness::{Cx, Evm, Step};
use alloy_dyn_abi::{DynSolType, DynSolValue};
use everypath_evm::{Data, Outcome, exit_with};
use everypath_exec::Stop;
use rustc_hash::FxHashMap;

pub type Handler = Box<dyn Fn(&Evm, &Arguments, &mut Cx<'_>) -> Step + Send + Sync>;

/// For calldata of symbolic length. With `None`, that gets a path for each value.
pub type OpenHandler = Box<dyn Fn(&Evm, &mut Cx<'_>) -> Option<Step> + Send + Sync>;

/// A title in the manual, and what adds its cheatcodes.
pub type Group = (&'static str, fn(&mut Table));

pub struct Cheatcode {
    pub signature: String,
    pub group: &'static str,
    pub(super) parameters: Vec<DynSolType>,
    /// Or else why there is none.
    pub(super) handler: Result<Handler, &'static str>,
    pub(super) on_open_input: Option<OpenHandler>,
}

impl Cheatcode {
    pub fn name(&self) -> &str {
        self.signature.split('(').next().unwrap_or_default()
    }

    /// Why it is not supported, if it is not.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.handler.as_ref().err().copied()
    }
}

/// Why a cheatcode gives no result.
pub enum Refusal {
    Stop(Stop),
    /// With forge's text.
    Revert(String),
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Refusal {
        Refusal::Stop(stop)
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Refusal {
        Refusal::Revert(message)
    }
}

impl From<&str> for Refusal {
    fn from(message: &str) -> Refusal {
        Refusal::Revert(message.into())
    }
}

impl Refusal {
    /// Forge passes this error on as it is.
    pub fn of(cause: impl ToString) -> Refusal {
        Refusal::Revert(cause.to_string())
    }
}

pub type Answer<T = DynSolValue> = Result<T, Refusal>;

/// The result of a cheatcode that has none.
pub const NOTHING: DynSolValue = DynSolValue::Tuple(Vec::new());

#[derive(Default)]
pub struct Table {
    cheatcodes: FxHashMap<[u8; 4], Cheatcode>,
    group: &'static str,
}

fn parameters(signature: &str) -> Vec<DynSolType> {
    match signature.find('(').map(|start| DynSolType::parse(&signature[start..])) {
        Some(Ok(DynSolType::Tuple(kinds))) => kinds,
        _ => panic!("{signature} is no signature"),
    }
}

impl Table {
    /// A later entry replaces an earlier one.
    pub(super) fn of(groups: &[Group]) -> Table {
        let mut table = Table::default();
        for (title, register) in groups {
            table.group = title;
            register(&mut table);
        }
        table
    }

    pub(super) fn get(&self, selector: &[u8; 4]) -> Option<&Cheatcode> {
        self.cheatcodes.get(selector)
    }

    pub(super) fn all(&self) -> Vec<&Cheatcode> {
        let mut all: Vec<&Cheatcode> = self.cheatcodes.values().collect();
        all.sort_by_key(|cheatcode| &cheatcode.signature);
        all
    }

    fn insert(&mut self, signature: &str, handler: Result<Handler, &'static str>) {
        let (group, parameters) = (self.group, parameters(signature));
        self.cheatcodes.insert(
            selector(signature),
            Cheatcode { signature: signature.into(), group, parameters, handler, on_open_input: None },
        );
    }

    /// The handler runs only on arguments that forge can decode.
    pub(super) fn add(
        &mut self,
        signature: &str,
        handler: impl Fn(&Evm, &Arguments, &mut Cx<'_>) -> Step + Send + Sync + 'static,
    ) {
        self.insert(signature, Ok(Box::new(handler)));
    }

    /// For a cheatcode whose arguments must all be concrete.
    pub(super) fn add_concrete(
        &mut self,
        signature: &str,
        handler: impl Fn(&Evm, &Values, &mut Cx<'_>) -> Answer + Send + Sync + 'static,
    ) {
        let kinds = DynSolType::Tuple(parameters(signature));
        self.add_fallible(signature, move |evm, arguments, cx| {
            let values = arguments.values(&kinds, cx)?;
            let result = handler(evm, &values, cx)?;
            Ok(Data::from_bytes(cx.terms, &result.abi_encode()))
        });
    }

    /// The handler gives the encoded results.
    pub(super) fn add_fallible(
        &mut self,
        signature: &str,
        handler: impl Fn(&Evm, &Arguments, &mut Cx<'_>) -> Answer<Data> + Send + Sync + 'static,
    ) {
        self.add(signature, move |evm, arguments, cx| match handler(evm, arguments, cx) {
            Ok(output) => Ok(exit_with(cx, Outcome::Return, output)),
            Err(Refusal::Revert(message)) => declined(cx, &message),
            Err(Refusal::Stop(stop)) => Err(stop),
        });
    }

    /// Puts `outer` in place of a cheatcode that is there already, and hands it that one's handler.
    pub(super) fn wrap(
        &mut self,
        signature: &str,
        outer: impl Fn(&Handler, &Evm, &Arguments, &mut Cx<'_>) -> Step + Send + Sync + 'static,
    ) {
        let mut cheatcode = self.cheatcodes.remove(&selector(signature)).expect("it was added before");
        let wrapped = |inner: Handler| -> Handler { Box::new(move |evm, given, cx| outer(&inner, evm, given, cx)) };
        cheatcode.handler = cheatcode.handler.map(wrapped);
        self.cheatcodes.insert(selector(signature), cheatcode);
    }

    /// Gives a cheatcode that is there already a handler for calldata of symbolic length.
    pub(super) fn add_for_open_input(
        &mut self,
        signature: &str,
        handler: impl Fn(&Evm, &mut Cx<'_>) -> Option<Step> + Send + Sync + 'static,
    ) {
        self.cheatcodes.get_mut(&selector(signature)).expect("it was added before").on_open_input =
            Some(Box::new(handler));
    }

    pub(super) fn add_unsupported(&mut self, signature: &str, because: &'static str) {
        self.insert(signature, Err(because));
    }
}
