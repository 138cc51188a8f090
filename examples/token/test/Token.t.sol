// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {HastyToken, Token} from "../src/Token.sol";
import {vm} from "./Vm.sol";

/// Each property starts from any balances and allowances.
abstract contract TokenProperties {
    Token token;

    function deploy() internal virtual returns (Token);

    function setUp() public {
        token = deploy();
        vm.setArbitraryStorage(address(token));
    }

    function check_transferCreatesNothing(address from, address to, uint256 amount) public {
        uint256 before = token.balanceOf(from) + token.balanceOf(to);
        vm.prank(from);
        token.transfer(to, amount);
        assert(token.balanceOf(from) + token.balanceOf(to) == before);
    }

    function check_othersAreUntouched(address from, address to, address other, uint256 amount) public {
        vm.assume(other != from && other != to);
        uint256 before = token.balanceOf(other);
        vm.prank(from);
        token.transfer(to, amount);
        assert(token.balanceOf(other) == before);
    }

    function check_spenderStaysWithinAllowance(address owner, address spender, address to, uint256 amount) public {
        (uint256 before, uint256 allowed) = (token.balanceOf(owner), token.allowance(owner, spender));
        vm.prank(spender);
        token.transferFrom(owner, to, amount);
        uint256 left = token.balanceOf(owner);
        assert(left >= before || before - left <= allowed);
    }
}

contract TokenTest is TokenProperties {
    function deploy() internal override returns (Token) {
        return new Token();
    }
}

contract HastyTokenTest is TokenProperties {
    function deploy() internal override returns (Token) {
        return new HastyToken();
    }
}
