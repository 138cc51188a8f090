// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {LateVault, Vault} from "../src/Vault.sol";

abstract contract Solvency {
    Vault vault;

    function invariant_solvent(address holder) public view {
        assert(address(vault).balance >= vault.balanceOf(holder));
    }

    /// The vault never calls itself.
    function excludeSenders() public view returns (address[] memory senders) {
        senders = new address[](1);
        senders[0] = address(vault);
    }
}

contract VaultTest is Solvency {
    function setUp() public {
        vault = new Vault();
    }
}

contract LateVaultTest is Solvency {
    function setUp() public {
        vault = new LateVault();
    }
}
