//! The arguments that the contract is deployed with.

use crate::emit::comment;
use crate::explain::spell;
use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::{InternalType, Param};
use alloy_primitives::{B256, U256, hex, keccak256};

/// On the command line, for an argument that is left to us.
const UNCHOSEN: &str = "_";
/// More would not fit on the stack of the function that takes them.
const MOST_SYMBOLIC: usize = 10;
const MOST_ELEMENTS: usize = 64;
const USUAL_DECIMALS: u8 = 18;

#[derive(Default)]
pub struct Arguments {
    /// Of the set-up, as they are declared.
    pub symbolic: Vec<String>,
    /// They append the arguments to `code`.
    pub statements: Vec<String>,
    /// The arguments that a proof does not cover every value of.
    pub fixed: Vec<String>,
    pub has_asset: bool,
    /// Expressions, each with the word that holds its place in the encoding.
    holes: Vec<(B256, String)>,
}

fn contract_type(param: &Param) -> Option<&str> {
    param.internal_type.as_ref().and_then(InternalType::as_contract)
}

/// The position of the argument that is most plainly a vault's asset.
fn asset_among(params: &[Param]) -> Option<usize> {
    let addresses = params.iter().filter(|param| param.ty == "address").count();
    let rank = |param: &Param| {
        let has = |word: &str| param.name.to_lowercase().contains(word);
        let is_token = contract_type(param).is_some_and(|name| name.contains("ERC20"));
        [has("asset") || has("underlying"), is_token, has("token"), addresses == 1].iter().position(|&sign| sign)
    };
    let addresses = params.iter().enumerate().filter(|(_, param)| param.ty == "address");
    addresses.filter_map(|(position, param)| Some((rank(param)?, position))).min().map(|(_, position)| position)
}

impl Arguments {
    /// `asset` is the name of the contract to give a vault. The error is the cause alone.
    pub fn new(params: &[Param], given: Option<&[String]>, asset: Option<&str>) -> Result<Arguments, String> {
        if let Some(given) = given.filter(|given| given.len() != params.len()) {
            let params: Vec<String> = params.iter().map(|it| format!("{} {}", it.ty, it.name).trim().into()).collect();
            return Err(format!(
                "its constructor takes ({}), but {} values were given",
                params.join(", "),
                given.len()
            ));
        }
        let (mut arguments, mut values) = (Arguments::default(), Vec::new());
        for (position, param) in params.iter().enumerate() {
            let name = crate::harness::values::name_of(position, param);
            let kind = param.resolve().map_err(|_| format!("its constructor takes a {}", param.ty))?;
            let text = given.map(|given| &given[position]).filter(|&text| text != UNCHOSEN);
            values.push(match (text, asset.filter(|_| asset_among(params) == Some(position))) {
                (Some(text), _) => {
                    let value =
                        kind.coerce_str(text).map_err(|_| format!("{text:?} is no {kind}, as {name} must be"))?;
                    arguments.fix(&name, value, param)
                }
                (None, Some(asset)) => {
                    arguments.has_asset = true;
                    arguments.statements.push(format!("targets.push(address(new {asset}()));"));
                    arguments.fixed.push(format!("{name} = a plain ERC-20 token"));
                    arguments.hole("targets[0]".into())
                }
                (None, None) => arguments.any(&kind, param, &name)?,
            });
        }
        if arguments.symbolic.len() > MOST_SYMBOLIC {
            return Err(format!("only {MOST_SYMBOLIC} values can be symbolic. Give some with --constructor-args"));
        }
        arguments.encode(values);
        Ok(arguments)
    }

    fn fix(&mut self, name: &str, value: DynSolValue, param: &Param) -> DynSolValue {
        self.fixed.push(format!("{name} = {}", spell(&value, &param.components)));
        value
    }

    fn hole(&mut self, expression: String) -> DynSolValue {
        let word = keccak256(format!("the place of argument {}", self.holes.len()));
        self.holes.push((word, expression));
        DynSolValue::FixedBytes(word, 32)
    }

    /// Of what has a length, only one value is tried. No rule depends on a token's name.
    fn any(&mut self, kind: &DynSolType, param: &Param, name: &str) -> Result<DynSolValue, String> {
        Ok(match kind {
            DynSolType::String => self.fix(name, DynSolValue::String("Token".into()), param),
            DynSolType::Bytes => self.fix(name, DynSolValue::Bytes(Vec::new()), param),
            DynSolType::Array(_) => self.fix(name, DynSolValue::Array(Vec::new()), param),
            // It is an exponent.
            &DynSolType::Uint(bits) if name.trim_matches('_').eq_ignore_ascii_case("decimals") => {
                self.fix(name, DynSolValue::Uint(U256::from(USUAL_DECIMALS), bits), param)
            }
            DynSolType::Address if contract_type(param).is_some() => self.hole("ep.unknownContract()".into()),
            DynSolType::FixedArray(element, length @ ..=MOST_ELEMENTS) => {
                let elements = (0..*length).map(|index| self.any(element, param, &format!("{name}[{index}]")));
                DynSolValue::FixedArray(elements.collect::<Result<_, _>>()?)
            }
            DynSolType::Tuple(kinds) | DynSolType::CustomStruct { tuple: kinds, .. } => {
                let fields = kinds.iter().zip(&param.components);
                let fields = fields.map(|(kind, field)| self.any(kind, field, &format!("{name}.{}", field.name)));
                DynSolValue::Tuple(fields.collect::<Result<_, _>>()?)
            }
            DynSolType::FixedArray(..) | DynSolType::Function => {
                return Err(format!("{name} cannot be symbolic. Give it with --constructor-args"));
            }
            _ => {
                let identifier = self.identifier(name);
                self.symbolic.push(format!("{kind} {identifier}"));
                self.hole(identifier)
            }
        })
    }

    /// None of the set-up's own names ends in an underscore.
    fn identifier(&self, name: &str) -> String {
        let words: Vec<&str> = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let mut identifier = format!("{}_", words.join("_"));
        while !identifier.starts_with(|it: char| it.is_ascii_alphabetic())
            || self.holes.iter().any(|(_, taken)| *taken == identifier)
        {
            identifier.insert_str(0, "other_");
        }
        identifier
    }

    fn encode(&mut self, values: Vec<DynSolValue>) {
        let encoded = DynSolValue::Tuple(values).abi_encode_params();
        let words: Vec<&[u8]> = encoded.chunks(32).collect();
        let hole = |word: &[u8]| self.holes.iter().find(|(place, _)| place == word).map(|(_, expression)| expression);
        let pieces = words.chunk_by(|a, b| hole(a).is_none() && hole(b).is_none()).map(|run| match hole(run[0]) {
            Some(expression) => format!("abi.encode({expression})"),
            None => format!("hex\"{}\"", hex::encode(run.concat())),
        });
        let appending: Vec<String> = pieces.map(|piece| format!("code = abi.encodePacked(code, {piece});")).collect();
        self.statements.extend(self.fixed.iter().map(|fixed| comment(fixed)).chain(appending));
    }
}
