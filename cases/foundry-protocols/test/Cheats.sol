// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface Vm {
    function addr(uint256 key) external pure returns (address);
    function assertEq(bool[] calldata, bool[] calldata) external pure;
    function assertEq(string calldata, string calldata) external pure;
    function assume(bool) external pure;
    function deal(address, uint256) external;
    function expectRevert(bytes calldata) external;
    function prank(address) external;
    function startPrank(address) external;
    function stopPrank() external;
    function sign(uint256 key, bytes32 digest) external pure returns (uint8, bytes32, bytes32);
    function warp(uint256) external;
}

interface Svm {
    function createCalldata(address) external pure returns (bytes memory);
    function enableSymbolicStorage(address) external;
}

interface Everypath {
    function anyCall() external returns (address target, bytes4 selector, address sender);
    function anyCalls() external;
    function sum(address account, string calldata variable) external view returns (uint256);
    function unknownContract() external returns (address);
}

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
Svm constant svm = Svm(address(uint160(uint256(keccak256("svm cheat code")))));
Everypath constant ep = Everypath(address(uint160(uint256(keccak256("everypath cheat code")))));

/// The contracts in `targets` are called, and never send a transaction themselves.
abstract contract Targets {
    address[] internal targets;

    function targetContracts() external view virtual returns (address[] memory) { return targets; }
    function excludeSenders() external view returns (address[] memory) { return targets; }
}
