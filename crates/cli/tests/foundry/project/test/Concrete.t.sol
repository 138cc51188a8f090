// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Box, Doubler} from "../src/Box.sol";
import {Vm, vm} from "./Cheats.sol";

/// Nothing here takes an input, so forge is the oracle for each verdict.
contract Concrete {
    event Set(address indexed by, uint256 value);

    Box box = new Box();
    Box other = new Box();

    function test_ok_expectRevert() external {
        vm.expectRevert();
        box.set(13);
        vm.expectRevert(bytes("unlucky"));
        box.set(13);
        vm.expectRevert(abi.encodeWithSignature("Error(string)", "unlucky"));
        box.set(13);
        vm.expectRevert(Box.Closed.selector);
        box.close();
        vm.expectRevert(abi.encodeWithSelector(Box.TooLarge.selector, 1001));
        box.set(1001);
        vm.expectPartialRevert(Box.TooLarge.selector);
        box.set(1001);
        vm.expectRevert(address(other));
        box.forward(other, 13);
        vm.expectRevert(uint64(2));
        box.set(13);
        box.close();
        box.set(1);
    }

    function test_bug_noRevert() external {
        vm.expectRevert();
        box.set(1);
    }

    function test_bug_otherReason() external {
        vm.expectRevert(bytes("lucky"));
        box.set(13);
    }

    function test_bug_selectorIsNotPartial() external {
        vm.expectRevert(Box.TooLarge.selector);
        box.set(1001);
    }

    function test_bug_otherReverter() external {
        vm.expectRevert(address(box));
        box.forward(other, 13);
    }

    function test_bug_revertNeverComes() external {
        vm.expectRevert();
    }

    function test_bug_tooFewReverts() external {
        vm.expectRevert(uint64(2));
        box.close();
    }

    function test_bug_internalRevert() external {
        vm.expectRevert();
        revert();
    }

    /// forge-config: default.allow_internal_expect_revert = true
    function test_ok_internalRevertAllowed() external {
        vm.expectRevert();
        revert();
    }

    function test_ok_expectRevertSkipsCheatcodes() external {
        vm.expectRevert();
        vm.prank(address(1234));
        vm.warp(5);
        box.close();
    }

    function test_ok_expectEmit() external {
        vm.expectEmit(address(box));
        emit Set(address(this), 5);
        box.set(5);
        vm.expectEmit(true, false, false, false);
        emit Set(address(this), 6);
        box.set(7);
    }

    function test_bug_otherData() external {
        vm.expectEmit();
        emit Set(address(this), 6);
        box.set(7);
    }

    function test_bug_otherEmitter() external {
        vm.expectEmit(address(other));
        emit Set(address(this), 7);
        box.set(7);
    }

    function test_bug_emittedByALaterCall() external {
        vm.expectEmit();
        emit Set(address(this), 7);
        box.set(6);
        box.set(7);
    }

    function test_bug_neverEmitted() external {
        vm.expectEmit();
        emit Set(address(this), 7);
    }

    function test_ok_expectCall() external {
        vm.expectCall(address(other), abi.encodeWithSelector(Box.set.selector));
        vm.expectCall(address(other), abi.encodeCall(Box.set, (4)), 1);
        box.forward(other, 3);
        box.forward(other, 4);
    }

    function test_bug_callMissing() external {
        vm.expectCall(address(other), abi.encodeCall(Box.set, (4)));
        vm.expectCall(address(other), abi.encodeCall(Box.set, (4)));
        box.forward(other, 4);
    }

    function test_bug_calledTooOften() external {
        vm.expectCall(address(box), abi.encodeCall(Box.set, (4)), 1);
        box.set(4);
        box.set(4);
    }

    function test_ok_mocks() external {
        vm.mockCall(address(box), abi.encodeCall(box.last, (address(1))), abi.encode(8));
        vm.mockCall(address(box), abi.encodeWithSelector(box.last.selector), abi.encode(7));
        assert(box.last(address(1)) == 8 && box.last(address(2)) == 7);
        vm.mockCallRevert(address(box), abi.encodeCall(Box.set, (1)), "no");
        vm.expectRevert(bytes("no"));
        box.set(1);
        vm.clearMockedCalls();
        assert(box.last(address(1)) == 0);
        bytes[] memory answers = new bytes[](2);
        (answers[0], answers[1]) = (abi.encode(1), abi.encode(2));
        Box nobody = Box(address(0xabcdef));
        vm.mockCalls(address(nobody), abi.encodeCall(box.value, ()), answers);
        assert(nobody.value() == 1 && nobody.value() == 2 && nobody.value() == 2);
    }

    function test_ok_mockWithValue() external {
        vm.mockCall(address(box), 5, abi.encodeCall(Box.set, (1)), "");
        box.set{value: 5}(1);
        assert(box.value() == 0);
        vm.assertEq(address(box).balance, 5);
        box.set(1);
        assert(box.value() == 1);
    }

    function test_ok_mockFunction() external {
        vm.mockFunction(address(box), address(new Doubler()), abi.encodeCall(Box.set, (4)));
        box.set(4);
        assert(box.value() == 8);
        box.set(5);
        assert(box.value() == 5);
    }

    function test_ok_snapshots() external {
        box.set(1);
        uint256 id = vm.snapshotState();
        box.set{value: 3}(2);
        vm.warp(99);
        address later = address(new Box());
        assert(id == 0 && vm.snapshotState() == 1 && vm.revertToState(id) && !vm.revertToState(7));
        assert(box.value() == 1 && address(box).balance == 0 && block.timestamp == 1 && later.code.length == 0);
    }

    function test_ok_recording() external {
        vm.record();
        vm.recordLogs();
        box.set(9);
        (bytes32[] memory reads, bytes32[] memory writes) = vm.accesses(address(box));
        assert(reads.length == 2 && writes.length == 2 && writes[1] == keccak256(abi.encode(this, 1)));
        Vm.Log[] memory logs = vm.getRecordedLogs();
        assert(logs.length == 1 && logs[0].emitter == address(box) && logs[0].topics[0] == Set.selector);
        assert(abi.decode(logs[0].data, (uint256)) == 9 && vm.getRecordedLogs().length == 0);
    }

    function test_ok_addresses() external {
        vm.setNonce(address(this), 300);
        assert(vm.computeCreateAddress(address(this), 300) == address(new Doubler()));
        assert(vm.getNonce(address(this)) == 301);
        bytes memory code = vm.getCode("Box.sol:Doubler");
        address deployer = 0x4e59b44847b379578588920cA78FbF26c0B4956C;
        (, bytes memory made) = deployer.call(abi.encodePacked(uint256(7), code));
        assert(address(bytes20(made)) == vm.computeCreate2Address(bytes32(uint256(7)), keccak256(code), deployer));
    }

    function test_ok_text() external {
        vm.assertEq(vm.toString(type(int256).min + 1), string.concat("-", vm.toString(uint256(type(int256).max))));
        vm.assertEq(vm.toString(uint256(1200)), "1200");
        vm.assertEq(vm.toString(address(vm)), "0x7109709ECfa91a80626fF3989D68f67F5b1DD12D");
        vm.assertEq(vm.toString(bytes(hex"00af")), "0x00af");
        vm.assertEq(vm.replace("a-b", "-", "+"), "a+b");
        vm.assertEq(vm.parseUint("0x10"), vm.parseJsonUint('{"a": [1, {"b": 16}]}', ".a[1].b"));
        vm.assertEq(vm.envUint("EVERYPATH_TEST_NUMBERS", ",")[2], 3);
        vm.assertEq(vm.envOr("EVERYPATH_TEST_MISSING", "default"), "default");
        vm.setEnv("EVERYPATH_TEST_SET", "12");
        vm.assertEq(vm.envUint("EVERYPATH_TEST_SET"), 12);
    }

    function test_bug_missingVariable() external view {
        vm.envUint("EVERYPATH_TEST_MISSING");
    }

    function test_ok_outside() external {
        string[] memory command = new string[](2);
        (command[0], command[1]) = ("echo", "0x2a");
        assert(vm.ffi(command)[0] == 0x2a);
        vm.assertEq(vm.readFile(".env"), "EVERYPATH_TEST_NUMBERS=1,2,3\n");
    }
}
