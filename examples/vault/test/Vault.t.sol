// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {GenerousVault, Vault} from "../src/Vault.sol";
import {vm} from "./Vm.sol";

abstract contract VaultProperties {
    function deploy(uint256 assets, uint256 shares) internal virtual returns (Vault);

    function check_roundTripGainsNothing(uint256 assets, uint256 shares, uint256 amount) public {
        Vault vault = deploy(assets, shares);
        assert(vault.redeem(vault.deposit(amount)) <= amount);
    }

    function check_moreAssetsBuyNoFewerShares(uint256 assets, uint256 shares, uint256 less, uint256 more) public {
        vm.assume(less <= more);
        Vault vault = deploy(assets, shares);
        assert(vault.sharesFor(less) <= vault.sharesFor(more));
    }
}

contract VaultTest is VaultProperties {
    function deploy(uint256 assets, uint256 shares) internal override returns (Vault) {
        return new Vault(assets, shares);
    }
}

contract GenerousVaultTest is VaultProperties {
    function deploy(uint256 assets, uint256 shares) internal override returns (Vault) {
        return new GenerousVault(assets, shares);
    }
}
