// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Box, Doubler, Linked, Proxy} from "../src/Box.sol";
import {kevm, svm, vm} from "./Cheats.sol";

contract Cheatcodes {
    event Set(address indexed by, uint256 value);

    Box box = new Box();

    function test_ok_expectRevert(uint256 x) external {
        vm.assume(x > 1000);
        vm.expectRevert(abi.encodeWithSelector(Box.TooLarge.selector, x));
        box.set(x);
    }

    function check_bug_expectRevert(uint256 x) external {
        vm.assume(x >= 1000);
        vm.expectRevert();
        box.set(x);
    }

    function test_ok_expectEmit(address by, uint256 x) external {
        vm.assume(x <= 1000 && x != 13);
        vm.expectEmit();
        emit Set(by, x);
        vm.prank(by);
        box.set(x);
    }

    function check_bug_expectEmit(uint256 x) external {
        vm.expectEmit();
        emit Set(address(this), x == 777 ? 0 : x);
        box.set(x);
    }

    function check_bug_expectCall(uint256 x) external {
        vm.expectCall(address(box), abi.encodeCall(Box.set, (x)));
        box.set(x == 777 ? 0 : x);
    }

    function test_ok_assumeNoRevert(uint256 x) external {
        vm.assumeNoRevert();
        box.set(x);
        assert(x <= 1000);
    }

    function check_bug_mockMatchesOneArgument(address who) external {
        vm.mockCall(address(box), abi.encodeCall(box.last, (address(0xbeef))), abi.encode(1));
        assert(box.last(who) == 0);
    }

    function check_ok_snapshot(uint256 x) external {
        uint256 id = vm.snapshotState();
        box.set(x);
        vm.revertToState(id);
        assert(box.value() == 0);
    }

    function check_ok_signature(uint256 key, uint256 otherKey, bytes32 digest) external pure {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(key, digest);
        assert((ecrecover(digest, v, r, s) == vm.addr(otherKey)) == (key == otherKey));
    }

    function check_bug_mirroredSignature(uint256 key, bytes32 digest, uint8 v, bytes32 r, bytes32 s) external pure {
        (,, bytes32 original) = vm.sign(key, digest);
        assert(s == original || ecrecover(digest, v, r, s) != vm.addr(key));
    }

    function check_ok_recoveryNeedsParity(bytes32 digest, uint8 v, bytes32 r, bytes32 s) external pure {
        assert(v == 27 || v == 28 || ecrecover(digest, v, r, s) == address(0));
    }

    function check_bug_toString(uint16 x) external pure {
        bytes memory text = bytes(vm.toString(uint256(x)));
        assert(text.length != 3 || text[0] != "7" || text[2] != "1");
    }

    function check_ok_random() external {
        uint256 x = vm.randomUint(5, 9);
        assert(5 <= x && x <= 9);
    }

    function check_ok_kontrol() external {
        Box copy = new Box();
        kevm.symbolicStorage(address(box));
        kevm.copyStorage(address(box), address(copy));
        assert(copy.value() == box.value() && kevm.freshUInt(2) < 2 ** 16);
    }

    function check_undefined_fork() external {
        vm.createFork("mainnet");
    }
}

contract Halmos {
    Box box;
    uint256[] list;

    function setUpSymbolic(uint8 start) external {
        box = new Box();
        box.set(start);
    }

    function check_ok_setUp() external view {
        assert(box.value() < 256);
    }

    function check_bug_setUp() external view {
        assert(box.value() != 200);
    }

    function check_bug_values() external pure {
        uint256 first = svm.createUint(32, "x");
        assert(first != 7 || svm.createUint(32, "x") != 9 || svm.createBytes(3, "b")[2] != 0x55);
    }

    function check_bug_calldata() external {
        (bool succeeded,) = address(box).call(svm.createCalldata("Box"));
        assert(!succeeded || box.value() != 999);
    }

    function check_bug_storage(address who) external {
        svm.enableSymbolicStorage(address(box));
        vm.assume(who != address(this));
        assert(box.last(who) != 31337);
    }

    function check_ok_arrayInSymbolicStorage(uint256 x) external {
        svm.enableSymbolicStorage(address(this));
        uint256 length = list.length;
        list.push(x);
        assert(list.length == length + 1 && list[length] == x);
    }

    function check_ok_storageSnapshots(uint256 x) external {
        Doubler doubler = new Doubler();
        uint256 before = svm.snapshotStorage(address(doubler));
        doubler.set(x);
        assert((svm.snapshotStorage(address(doubler)) == before) == (x == 0));
    }

    /// @custom:halmos --panic-error-codes 0x11
    function check_bug_overflow(uint8 x) external pure returns (uint8) {
        return x + 1;
    }

    function check_ok_overflowIsDiscarded(uint8 x) external pure returns (uint8) {
        return x + 1;
    }
}

contract Accounts {
    Box first = new Box();
    Box second = new Box();

    function check_bug_symbolicTarget(Box target) external {
        target.set(5);
        assert(second.value() == 0);
    }

    function check_ok_proxyAndLibrary(uint8 x) external {
        Box proxy = Box(address(new Proxy(address(first))));
        proxy.set(Linked.twice(x));
        assert(proxy.value() == 2 * uint256(x) && first.value() == 0);
    }

    function check_ok_symbolicSalt(bytes32 salt, bytes32 otherSalt, uint8 x) external {
        Box made = new Box{salt: salt}();
        Box next = new Box{salt: otherSalt}();
        made.set(x);
        assert(address(made) == vm.computeCreate2Address(salt, keccak256(type(Box).creationCode), address(this)));
        assert(made.value() == x && next.value() == 0 && salt != otherSalt);
    }

    function test_bug_saltIsTaken(bytes32 salt) external {
        new Box{salt: bytes32(uint256(0xfeed) << 128)}();
        new Box{salt: salt}();
    }

    function check_ok_storeAtSymbolicAddress(address account, bytes32 x) external {
        vm.store(account, 0, x);
        assert(vm.load(account, 0) == x);
        assert(first.value() == (account == address(first) ? uint256(x) : 0) || account == address(this));
    }

    function check_bug_etchAtSymbolicAddress(address account) external {
        vm.etch(account, hex"00");
        assert(address(0x123456).code.length == 0);
    }
}

contract Lengths {
    Box box = new Box();

    function test_ok_index(uint256[] calldata items, uint256 index) external pure {
        if (index < items.length) assert(items[index] == items[index:][0]);
    }

    function test_ok_copiedToMemory(bytes calldata data, uint256 index) external pure {
        bytes memory copy = data;
        assert(copy.length == data.length);
        if (index < data.length) assert(copy[index] == data[index]);
    }

    function test_ok_passedOn(bytes memory data, address[] calldata accounts) external view {
        assert(box.size(data) == data.length);
        if (accounts.length > 0) assert(uint160(accounts[accounts.length - 1]) < 2 ** 160);
    }

    function test_bug_oneLongLength(bytes calldata data) external pure {
        assert(data.length != 3000 || data[2999] != 0x17);
    }

    function test_bug_twoArguments(bytes calldata first, uint16[] calldata second) external pure {
        assert(first.length != 333 || second.length != 77 || second[76] != uint8(first[332]) + uint16(300));
    }

    function check_ok_hashedAlike(bytes calldata data, uint256 salt) external pure {
        bytes memory copy = data;
        assert(keccak256(data) != 0 && keccak256(data) == keccak256(copy));
        assert(keccak256(abi.encodePacked(salt, data)) == keccak256(abi.encodePacked(salt, data)));
    }

    mapping(bytes32 => uint256) queued;

    event Queued(bytes data);

    function check_ok_keyedAndLogged(bytes calldata data, uint256 time) external {
        queued[keccak256(data)] = time;
        assert(queued[keccak256(data)] == time);
        emit Queued(data);
    }

    // Each of these holds at the short lengths, so it would be proved if two hashes were wrongly taken for one.
    function check_bug_hashedAfterWrite(bytes memory data) external pure {
        bytes32 before = keccak256(data);
        if (data.length > 2000) data[1999] = 0x01;
        assert(keccak256(data) == before);
    }

    function check_bug_hashesOfTwo(bytes calldata first, bytes calldata second) external pure {
        if (first.length > 2000 && first.length == second.length) {
            assert(keccak256(first) == keccak256(second) || first[0] == second[0]);
        }
    }

    function check_bug_hashOfPrefix(bytes calldata data) external pure {
        if (data.length > 2000) assert(keccak256(data) == keccak256(data[:data.length - 1]));
    }

    function check_bug_hashOfShifted(bytes calldata data) external pure {
        if (data.length > 2000 && data[0] != data[1]) {
            assert(keccak256(data[1:]) == keccak256(data[:data.length - 1]));
        }
    }

    function check_bug_hashOfOtherSalt(bytes calldata data, uint256 salt) external pure {
        uint256 other = data.length > 2000 ? salt ^ 1 : salt;
        assert(keccak256(abi.encode(salt, data)) == keccak256(abi.encode(other, data)));
    }

    function check_bug_hashInOtherOrder(bytes calldata data, uint8 tag) external pure {
        if (data.length > 2000 && data[0] != bytes1(tag)) {
            assert(keccak256(abi.encodePacked(tag, data)) == keccak256(abi.encodePacked(data, tag)));
        }
    }

    // And this one would be if a hash of unknown length were taken to differ from others.
    function check_bug_hashMeetsFixedOne(bytes calldata data) external pure {
        bytes32 hash = keccak256(data);
        assert(data.length < 2048 || hash != keccak256(data[:2048]));
    }

    function check_hard_hashed(bytes calldata data) external pure {
        assert(keccak256(data) != keccak256(abi.encodePacked(data, uint8(1))));
    }

    /// @custom:halmos --array-lengths items={2,5}
    function check_hard_fixedByHalmos(uint256[] memory items) external pure {
        assert(items.length == 2 || items.length == 5);
    }

    /// @custom:kontrol-array-length-equals proofs: 2,
    /// @custom:kontrol-bytes-length-equals proofs: 32,
    function check_hard_fixedByKontrol(bytes[] memory proofs) external pure {
        assert(proofs.length == 2 && proofs[1].length == 32);
    }
}

contract Memory {
    function check_ok_overlappingWrites(uint32 at, uint256 x, uint256 y) external pure {
        uint256 read;
        assembly {
            mstore(add(at, 0x100), x)
            mstore(add(at, 0x110), y)
            read := mload(add(at, 0x100))
        }
        assert(read == (x >> 128 << 128) | (y >> 128));
    }

    function check_bug_writeMayOverlap(uint16 at) external pure {
        uint256 read;
        assembly {
            mstore(add(at, 0x100), not(0))
            read := mload(0x9000)
        }
        assert(read != 0xffffff);
    }

    function check_bug_readMayOverlap(uint16 at) external pure {
        uint256 read;
        assembly {
            mstore(0x9000, not(0))
            read := mload(add(at, 0x100))
        }
        assert(read != 0xffff);
    }

    function check_ok_allocation(uint32 length, uint32 index, uint256 x) external pure {
        uint256[] memory items = new uint256[](length);
        uint256[] memory later = new uint256[](1);
        items[index] = x;
        assert(later[0] == 0 && items[0] == (index == 0 ? x : 0));
    }

    function check_ok_remainders(uint256 a, uint256 b, uint256 c, uint256 n) external pure {
        assert(mulmod(a, addmod(b, c, n), n) == addmod(mulmod(a, b, n), mulmod(a, c, n), n));
    }

    function check_bug_remaindersOfAWrappedSum(uint256 a, uint256 b, uint256 n) external pure {
        unchecked {
            assert((a + b) % n == addmod(a, b, n));
        }
    }
}
