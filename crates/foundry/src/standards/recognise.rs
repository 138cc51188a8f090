//! Which standards an ABI implements.

use crate::harness::transactions::is_view;
use alloy_json_abi::{Function, JsonAbi};

pub struct Standard {
    pub title: &'static str,
    /// In the names of its rules.
    pub name: &'static str,
    pub template: &'static str,
    /// Each with its result.
    functions: &'static str,
    /// Those of its functions that no other standard has. With one of them, the contract was meant to implement it.
    marks: &'static [&'static str],
}

pub const ERC20: Standard = Standard {
    title: "ERC-20",
    name: "ERC20",
    template: include_str!("ERC20.sol.in"),
    functions: "totalSupply():uint256 balanceOf(address):uint256 allowance(address,address):uint256 \
        transfer(address,uint256):bool transferFrom(address,address,uint256):bool approve(address,uint256):bool",
    marks: &["allowance", "transfer"],
};

pub const ERC4626: Standard = Standard {
    title: "ERC-4626",
    name: "ERC4626",
    template: include_str!("ERC4626.sol.in"),
    functions: "totalSupply():uint256 balanceOf(address):uint256 allowance(address,address):uint256 \
        asset():address totalAssets():uint256 convertToShares(uint256):uint256 convertToAssets(uint256):uint256 \
        maxDeposit(address):uint256 previewDeposit(uint256):uint256 deposit(uint256,address):uint256 \
        maxMint(address):uint256 previewMint(uint256):uint256 mint(uint256,address):uint256 \
        maxWithdraw(address):uint256 previewWithdraw(uint256):uint256 withdraw(uint256,address,address):uint256 \
        maxRedeem(address):uint256 previewRedeem(uint256):uint256 redeem(uint256,address,address):uint256",
    marks: &["convertToShares", "previewDeposit", "totalAssets"],
};

const ERC721: Standard = Standard {
    title: "ERC-721",
    name: "ERC721",
    template: include_str!("ERC721.sol.in"),
    functions: "balanceOf(address):uint256 ownerOf(uint256):address getApproved(uint256):address \
        isApprovedForAll(address,address):bool supportsInterface(bytes4):bool transferFrom(address,address,uint256): \
        safeTransferFrom(address,address,uint256): safeTransferFrom(address,address,uint256,bytes): \
        approve(address,uint256): setApprovalForAll(address,bool):",
    marks: &["getApproved", "ownerOf"],
};

/// As ERC-173 has it.
pub const OWNABLE: Standard = Standard {
    title: "Ownable",
    name: "Ownable",
    template: include_str!("Ownable.sol.in"),
    functions: "owner():address transferOwnership(address):",
    marks: &["transferOwnership"],
};

pub static ALL: [Standard; 4] = [ERC20, ERC721, ERC4626, OWNABLE];

/// `wanted` is a signature, a colon, and a result's type. Where none is wanted, any will do.
pub fn find<'a>(abi: &'a JsonAbi, wanted: &str) -> Option<&'a Function> {
    let (signature, result) = wanted.split_once(':')?;
    let returns_it = |function: &Function| matches!(&function.outputs[..], [only] if only.ty == result);
    abi.functions().find(|function| function.signature() == signature && (result.is_empty() || returns_it(function)))
}

impl Standard {
    fn missing(&self, abi: &JsonAbi) -> impl Iterator<Item = &'static str> {
        self.functions.split(' ').filter(|wanted| find(abi, wanted).is_none())
    }

    pub fn is_in(&self, abi: &JsonAbi) -> bool {
        self.missing(abi).next().is_none()
    }

    /// Says what is lacking, if the ABI has some of the standard.
    pub fn near_miss(&self, abi: &JsonAbi) -> Option<String> {
        let spell = |wanted: &str| wanted.trim_end_matches(':').replace(':', " that returns ");
        let missing: Vec<String> = self.missing(abi).map(spell).collect();
        (!missing.is_empty() && self.marks.iter().any(|name| abi.function(name).is_some()))
            .then(|| format!("is not {}, since it has no {}", self.title, missing.join(", no ")))
    }
}

/// Whether it takes a signature, as those of ERC-2612, ERC-3009 and ERC-4494 do.
pub fn is_signed(function: &Function) -> bool {
    let is_named = |name: &str| ["sig", "signature", "signatures"].contains(&&*name.trim_matches('_').to_lowercase());
    let takes_bytes = function.inputs.iter().any(|param| param.ty == "bytes");
    let name = function.name.to_lowercase();
    !is_view(function)
        && (function.signature().contains("uint8,bytes32,bytes32")
            || function.inputs.iter().any(|param| param.ty.starts_with("bytes") && is_named(&param.name))
            || (takes_bytes && ["permit", "authorization"].iter().any(|word| name.contains(word))))
}
