// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface Vm {
    struct Log {
        bytes32[] topics;
        bytes data;
        address emitter;
    }

    function accesses(address) external returns (bytes32[] memory, bytes32[] memory);
    function addr(uint256) external pure returns (address);
    function assertEq(string calldata, string calldata) external pure;
    function assertEq(uint256, uint256) external pure;
    function assume(bool) external pure;
    function assumeNoRevert() external pure;
    function blobhashes(bytes32[] calldata) external;
    function clearMockedCalls() external;
    function computeCreate2Address(bytes32, bytes32, address) external pure returns (address);
    function computeCreateAddress(address, uint256) external pure returns (address);
    function createFork(string calldata) external returns (uint256);
    function deal(address, uint256) external;
    function deployCode(string calldata) external returns (address);
    function deployCode(string calldata, bytes calldata, uint256) external returns (address);
    function envOr(string calldata, string calldata) external view returns (string memory);
    function envUint(string calldata) external view returns (uint256);
    function envUint(string calldata, string calldata) external view returns (uint256[] memory);
    function etch(address, bytes calldata) external;
    function expectCall(address, bytes calldata) external;
    function expectCall(address, bytes calldata, uint64) external;
    function expectEmit() external;
    function expectEmit(address) external;
    function expectEmit(bool, bool, bool, bool) external;
    function expectPartialRevert(bytes4) external;
    function expectRevert() external;
    function expectRevert(bytes calldata) external;
    function expectRevert(bytes4) external;
    function expectRevert(address) external;
    function expectRevert(uint64) external;
    function ffi(string[] calldata) external returns (bytes memory);
    function getCode(string calldata) external view returns (bytes memory);
    function getNonce(address) external view returns (uint64);
    function getRecordedLogs() external returns (Log[] memory);
    function isContext(uint8) external view returns (bool);
    function load(address, bytes32) external view returns (bytes32);
    function mockCall(address, bytes calldata, bytes calldata) external;
    function mockCall(address, uint256, bytes calldata, bytes calldata) external;
    function mockCallRevert(address, bytes calldata, bytes calldata) external;
    function mockCalls(address, bytes calldata, bytes[] calldata) external;
    function mockFunction(address, address, bytes calldata) external;
    function parseJsonUint(string calldata, string calldata) external pure returns (uint256);
    function parseUint(string calldata) external pure returns (uint256);
    function prank(address) external;
    function randomUint(uint256, uint256) external returns (uint256);
    function readFile(string calldata) external view returns (string memory);
    function record() external;
    function recordLogs() external;
    function replace(string calldata, string calldata, string calldata) external pure returns (string memory);
    function revertToState(uint256) external returns (bool);
    function setEnv(string calldata, string calldata) external;
    function setNonce(address, uint64) external;
    function sign(uint256, bytes32) external pure returns (uint8, bytes32, bytes32);
    function snapshotGasLastCall(string calldata) external returns (uint256);
    function snapshotState() external returns (uint256);
    function startBroadcast(address) external;
    function startPrank(address) external;
    function stopBroadcast() external;
    function stopPrank() external;
    function store(address, bytes32, bytes32) external;
    function toString(address) external pure returns (string memory);
    function toString(bytes calldata) external pure returns (string memory);
    function toString(int256) external pure returns (string memory);
    function toString(uint256) external pure returns (string memory);
    function warp(uint256) external;
}

interface Svm {
    function createBytes(uint256, string calldata) external pure returns (bytes memory);
    function createCalldata(string calldata) external pure returns (bytes memory);
    function createUint(uint256, string calldata) external pure returns (uint256);
    function enableSymbolicStorage(address) external;
    function snapshotStorage(address) external returns (uint256);
}

interface Kevm {
    function copyStorage(address, address) external;
    function freshUInt(uint8) external returns (uint256);
    function symbolicStorage(address) external;
}

Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
Kevm constant kevm = Kevm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
Svm constant svm = Svm(0xF3993A62377BCd56AE39D773740A5390411E8BC9);
