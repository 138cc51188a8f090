// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// The books of a vault: depositors get shares of its assets.
contract Vault {
    uint256 public totalAssets;
    uint256 public totalShares;
    mapping(address => uint256) public sharesOf;

    constructor(uint256 assets, uint256 shares) {
        require(assets > 0 && shares > 0, "a vault starts funded");
        (totalAssets, totalShares) = (assets, shares);
    }

    function deposit(uint256 assets) external returns (uint256 shares) {
        shares = sharesFor(assets);
        totalAssets += assets;
        totalShares += shares;
        sharesOf[msg.sender] += shares;
    }

    function redeem(uint256 shares) external returns (uint256 assets) {
        assets = shares * totalAssets / totalShares;
        sharesOf[msg.sender] -= shares;
        totalShares -= shares;
        totalAssets -= assets;
    }

    function sharesFor(uint256 assets) public view virtual returns (uint256) {
        return assets * totalShares / totalAssets;
    }
}

/// The planted bug: it rounds in the depositor's favour.
contract GenerousVault is Vault {
    constructor(uint256 assets, uint256 shares) Vault(assets, shares) {}

    function sharesFor(uint256 assets) public view override returns (uint256) {
        return (assets * totalShares + totalAssets - 1) / totalAssets;
    }
}
