// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {vm} from "./Cheats.sol";

uint256 constant SEED = 987654321987654321;
// Of seven times the seed.
bytes32 constant HASH = 0x8bd17cd9120b3c93ae13977084c94581d14e137baaa6cbe07f59c1335459d609;

function hashOf(uint256 x) pure returns (bytes32) {
    return keccak256(abi.encode(x));
}

function addressOf(bytes32 hash) pure returns (address) {
    return address(uint160(uint256(hash)));
}

contract Lock {
    uint256 seed = SEED;

    modifier worthASummary() {
        for (uint256 i; i < 200; i++) {}
        _;
    }

    function guess() external worthASummary returns (bool) {
        return hashOf(vm.randomUint(5, type(uint256).max)) == HASH;
    }

    function own() external view worthASummary returns (address) {
        return addressOf(hashOf(seed));
    }

    function forget(uint256 x) external pure worthASummary {
        bytes32 hash = hashOf(x);
        if (hash == 0) revert();
    }
}

contract Hashes {
    address constant ADMIN = address(uint160(uint256(keccak256("admin"))));
    /// keccak256(abi.encode(uint256(keccak256("example.main")) - 1)) & ~bytes32(uint256(0xff))
    bytes32 constant NAMESPACE = 0x183a6125c38840424c4a85fa12bab2ab606c4b6d0e7cc73c0c06ba5300eab500;

    Lock lock = new Lock();
    uint256 seed = SEED;
    bytes32 sink;

    function check_ok_before() external {
        assert(!lock.guess());
    }

    function check_bug_knowsThePreimage() external {
        sink = hashOf(seed * 7);
        assert(!lock.guess());
    }

    function check_ok_later() external {
        assert(!lock.guess());
    }

    function check_bug_preimageInASummary(uint256 x) external view {
        assert(lock.own() != addressOf(hashOf(x)));
    }

    function check_bug_hashThatASummaryDrops(uint256 x) external view {
        lock.forget(seed * 7);
        assert(hashOf(x) != HASH);
    }

    function check_bug_mergedPreimage(uint256 x, uint256 y) external view {
        assert(hashOf(y == 123456789 ? seed * 7 : x) != HASH);
    }

    function check_bug_mergedElsewhere(uint256 x, uint256 y) external {
        sink = hashOf(y == 123456789 ? seed * 7 : y + 1);
        assert(hashOf(x) != HASH);
    }

    function check_undefined_forgottenPreimage(uint16 count) external view {
        uint256 key = seed * 7 - 5000;
        for (uint256 i; i < count; i++) key++;
        assert(hashOf(key) != HASH);
    }

    function check_bug_nearAConstant(uint16 offset) external view {
        assert(hashOf(seed * 7 - 50000 + offset) != HASH);
    }

    function check_bug_foldedAddress(bytes5 name) external pure {
        assert(addressOf(keccak256(abi.encodePacked(name))) != ADMIN);
    }

    function check_ok_documentedSlot(uint256 key) external pure {
        assert(keccak256(abi.encode(key, 0)) != NAMESPACE);
    }
}
