// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {LeakyToken, Token} from "../src/Token.sol";

interface Vm {
    function prank(address sender) external;
}

/// Keeps the token among three holders, so that their balances add up to the supply.
contract Handler {
    Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);

    Token token;
    address[3] public holders = [address(0xa11ce), address(0xb0b), address(0xca401)];

    constructor(Token target) {
        token = target;
    }

    modifier by(uint8 holder) {
        vm.prank(holders[holder % 3]);
        _;
    }

    function mint(uint8 holder, uint256 amount) external by(holder) {
        token.mint(amount);
    }

    function burn(uint8 holder, uint256 amount) external by(holder) {
        token.burn(amount);
    }

    function transfer(uint8 holder, uint8 to, uint256 amount) external by(holder) {
        token.transfer(holders[to % 3], amount);
    }

    function lock(uint8 holder, uint256 amount) external by(holder) {
        token.lock(amount);
    }

    function unlock(uint8 holder) external by(holder) {
        token.unlock();
    }
}

abstract contract Supply {
    Token token;
    Handler handler;

    constructor(Token target) {
        token = target;
        handler = new Handler(target);
    }

    /// forge-std's `Test` has this function, and fills it through `targetContract`.
    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(handler);
    }

    function invariant_supply() external view {
        uint256 sum;
        for (uint256 i = 0; i < 3; i++) {
            sum += token.balanceOf(handler.holders(i));
        }
        assert(sum == token.totalSupply());
    }
}

contract TokenTest is Supply(new Token()) {}

contract LeakyTokenTest is Supply(new LeakyToken()) {}
