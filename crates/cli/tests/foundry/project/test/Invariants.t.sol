// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {vm} from "./Cheats.sol";

contract Pair {
    address immutable owner = msg.sender;
    uint128 public limit = 100;
    uint128 public left;
    uint256 public right;
    uint256 public echo;

    function step(uint8 by) external {
        require(left + by <= limit);
        left += by;
        right += by;
    }

    function copy() external {
        echo = right;
    }

    function raiseLimit() external {
        require(msg.sender == owner);
        limit = 1000;
    }
}

contract Targets {
    struct Selectors {
        address addr;
        bytes4[] selectors;
    }

    address[] contracts;
    address[] senders;
    Selectors[] selectors;

    function targetContracts() external view returns (address[] memory) {
        return contracts;
    }

    function targetSenders() external view returns (address[] memory) {
        return senders;
    }

    function targetSelectors() external view returns (Selectors[] memory) {
        return selectors;
    }
}

contract AnySender {
    Pair pair = new Pair();

    function invariant_ok_equal() external view {
        assert(pair.left() == pair.right());
    }

    function invariant_bug_limit() external view {
        assert(pair.left() <= 100);
    }
}

contract OneSender is Targets {
    Pair pair = new Pair();

    function setUp() external {
        senders.push(address(0xbeef));
    }

    function invariant_ok_limit() external view {
        assert(pair.left() <= 100);
    }

    function invariant_ok_equal() external view {
        assert(pair.left() == pair.right());
    }

    /// Inductive only together with the other two.
    function invariant_ok_echo() external view {
        assert(pair.echo() <= 100);
    }
}

contract OneSelector is Targets {
    Pair pair = new Pair();

    function setUp() external {
        bytes4[] memory only = new bytes4[](1);
        only[0] = Pair.step.selector;
        selectors.push(Selectors(address(pair), only));
    }

    function invariant_ok_echo() external view {
        assert(pair.echo() == 0);
    }
}

contract Counter {
    uint256 public count;
    uint256 public alarm;

    function tick() external {
        if (++count == 1000) alarm = 1;
    }
}

/// Each is false after a thousand calls, and would look inductive to a careless step.
contract LateFailures {
    Counter counter = new Counter();

    /// forge-config: default.symbolic.invariant_depth = 3
    function invariant_undefined_lateWrite() external view {
        assert(counter.alarm() == 0);
    }

    function invariant_undefined_discardedStates() external view {
        vm.assume(counter.count() != 999);
        assert(counter.count() != 1000);
    }

    function invariant_undefined_revertingStates() external view {
        require(counter.count() != 999);
        assert(counter.count() != 1000);
    }
}

contract Unasserted {
    Counter counter = new Counter();

    function invariant_hard_reverts() external view {
        require(counter.count() < 2);
    }

    function invariant_hard_returns() external view returns (bool) {
        return counter.count() < 2;
    }
}

contract Clock {
    function wait() external {
        vm.warp(block.timestamp + 1 days);
    }
}

contract Time {
    Clock clock = new Clock();

    function invariant_bug_handlerWarps() external view {
        assert(block.timestamp < 2 days);
    }
}

contract Jar {
    uint256 public deposits;

    function deposit() external payable {
        deposits += msg.value;
    }

    function take(uint8 amount) external {
        deposits -= amount;
        payable(address(0xdead)).transfer(amount);
    }
}

contract Ether {
    Jar jar = new Jar();

    function invariant_ok_balance() external view {
        assert(address(jar).balance == jar.deposits());
    }

    function invariant_bug_paid() external view {
        assert(address(0xdead).balance != 77);
    }
}

contract Reverts {
    Jar jar = new Jar();

    /// forge-config: default.invariant.fail_on_revert = true
    function invariant_bug_failOnRevert() external view {}
}

contract Probe {
    function poke(uint8 x) external {
        assert(x != 0);
    }
}

contract Probes {
    Probe probe = new Probe();

    function invariant_bug_assertionInTarget() external view {}
}
