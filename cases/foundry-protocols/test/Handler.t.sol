// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "./Cheats.sol";
import "../src/Safe.sol";

contract SafeHandler {
    Safe public immutable safe = new Safe();
    modifier outsider() { require(msg.sender != address(safe)); _; }
    function put(uint64 n) external outsider { vm.deal(msg.sender, n); vm.prank(msg.sender); safe.put{value: n}(); }
    function take() external outsider { vm.prank(msg.sender); safe.take(); }
}

/// Only the handler is a target. The attacker calls the safe itself, and the invariant reads nothing of the handler's.
contract SafeHandlerTest is Targets {
    Safe safe;
    function setUp() public { SafeHandler handler = new SafeHandler(); safe = handler.safe(); targets.push(address(handler)); }
    function invariant_bug_reentryPastTheHandler() external view { assert(address(safe).balance >= safe.total()); }
}

contract CountingHandler {
    Prompt public immutable prompt = new Prompt();
    uint256 public expected;
    function put(uint64 n) external { vm.deal(msg.sender, n); vm.prank(msg.sender); prompt.put{value: n}(); expected += n; }
    function take() external {
        uint256 n = prompt.held(msg.sender);
        vm.startPrank(msg.sender);
        prompt.take();
        vm.stopPrank();
        expected -= n;
    }
}

abstract contract WithCountingHandler is Targets {
    CountingHandler handler;
    Prompt prompt;
    function setUp() public { handler = new CountingHandler(); prompt = handler.prompt(); targets.push(address(handler)); targets.push(address(prompt)); }
    function targetContracts() external view override returns (address[] memory only) { only = new address[](1); only[0] = address(handler); }
}

/// An attacker who pays in by itself gets past the handler's count, and harms nobody.
contract BookkeepingTest is WithCountingHandler {
    function invariant_undefined_readsTheHandler() external view { assert(address(prompt).balance == handler.expected()); }
}

contract PromptTest is WithCountingHandler {
    function invariant_ok_throughAHandler(address who) external view { assert(address(prompt).balance >= prompt.held(who)); }
}
