// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// The cheatcodes that this example calls, so that it builds without forge-std.
interface Vm {
    function assume(bool condition) external pure;
    function prank(address sender) external;
    function setArbitraryStorage(address account) external;
}

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
