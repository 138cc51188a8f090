// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// Loses every sixteenth payment.
contract Queue {
    uint256 public joined;
    uint256 public lost;
    function join(uint64 n) external { if (++joined % 16 == 0) lost += n; }
    function idle(address) external {}
}

contract QueueTest {
    Queue queue;
    function setUp() public { queue = new Queue(); }
    function invariant_nothingLost() external view { assert(queue.lost() < 1000); }

    /// forge-config: default.invariant.depth = 12
    /// forge-config: default.invariant.runs = 50
    function invariant_withinTheDepth() external view { assert(queue.lost() == 0); }
}

/// It takes too many calls for the solver alone, and the code is too rare for chance.
contract Safe {
    uint256 turns;
    bool public isOpen;
    function turn() external { turns++; }
    function unlock(uint256 code) external { unchecked { if (turns >= 30 && code * 0x10001 + turns == 1 << 200) isOpen = true; } }
}

contract SafeTest {
    Safe safe;
    function setUp() public { safe = new Safe(); }
    function invariant_shut() external view { assert(!safe.isOpen()); }
}

contract HashTest {
    /// No solver inverts the hash, and one input in a thousand fails.
    function check_rare(uint256 x) external pure { assert(uint256(keccak256(abi.encode(x))) % 1000 != 7 || x < 1 << 128); }
}

contract ShrinkTest {
    function check_solved(uint256 x, uint256 idle, bytes calldata text) external pure {
        unchecked { assert(x * 3 < 1e18 || x >> 200 != 0 || idle == 0x55 || text.length < 2 || text[1] == 0); }
    }
}

/// The failing side of the lock is nonlinear, and lies twelve calls deep.
contract Lock {
    uint256 depth;
    bool public isOpen;
    function deeper() external { require(depth < 12); depth++; }
    function open(uint64 a, uint64 b, uint64 c) external {
        unchecked { if (depth == 12 && b == a + 46 && c == a * b && c > 43 * a && a > 1 << 40) isOpen = true; }
    }
}

contract LockTest {
    Lock lock;
    function setUp() public { lock = new Lock(); }
    function invariant_locked() external view { assert(!lock.isOpen()); }
}

/// It pays only what is left of a capped call, which a walk that counts no gas must notice.
contract Meter {
    uint256 public calls;
    bool public hasStarved;
    function burn() external { for (uint256 i; i < calls; i++) assembly { sstore(add(i, 100), 1) sstore(add(i, 100), 0) } }
    function poke() external {
        calls++;
        (bool isDone,) = address(this).call{gas: 400_000}(abi.encodeCall(this.burn, ()));
        hasStarved = !isDone;
    }
}

contract MeterTest {
    Meter meter;
    function setUp() public { meter = new Meter(); }
    function invariant_fed() external view { assert(!meter.hasStarved()); }
}

interface Vm {
    function invented() external;
    function warp(uint256) external;
    function toBase64(bytes calldata) external returns (string memory);
}

contract LadderTest {
    Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);

    /// The proof stops at the cheatcode, but forge passes this.
    function test_spelt(uint256 x) external { assert(bytes(vm.toBase64(abi.encode(x))).length == 44); }

    /// Only the search gets as far as the cheatcode.
    function check_farOut(uint16 laps) external {
        uint256 state = 1;
        for (uint256 lap; lap < laps; lap++) if ((state = state * 48271 % 0x7fffffff) == 965423241) vm.invented();
    }
}

contract ListTest {
    /// No solver gets past the hash, and no proof tries so long a list.
    function test_longList(uint8[] memory items) external pure {
        assert(items.length < 100 || uint8(sha256(abi.encode(items))[0]) < 8);
    }
}

/// The call that breaks it takes more steps than a generated run gets.
contract Mill {
    uint256 turns;
    bool public hasGround;
    function turn() external { turns++; }
    function grind() external {
        if (turns < 12) return;
        for (uint256 grain; grain < 200_000; grain++) {}
        hasGround = true;
    }
}

contract MillTest {
    Mill mill;
    function setUp() public { mill = new Mill(); }
    function invariant_unground() external view { assert(!mill.hasGround()); }
}

/// Forge keeps the time that a reverted call has set, but checks only after a call that returns.
contract Clock {
    function slip() external {
        Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D).warp(block.timestamp + 1);
        revert();
    }
    function rest() external {}
}

contract ClockTest {
    function setUp() public { new Clock(); }
    function invariant_early() external view { assert(block.timestamp < 20); }
}
