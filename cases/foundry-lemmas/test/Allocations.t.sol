// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "./Cheats.sol";

contract Clicker {
    uint256 public clicks;
    function click() external returns (uint256) { return ++clicks; }
}

contract AllocationsTest {
    Clicker clicker = new Clicker();

    /// Each call moves the free memory pointer.
    function check_ok_eachCallCounts(uint32 n) public {
        uint256 last;
        for (uint256 i; i < n; i++) last = clicker.click();
        assert(last == n && clicker.clicks() == n);
    }

    function check_undefined_oneCallIsLeftOut(uint32 n) public {
        for (uint256 i; i < n; i++) if (i != 900_000) clicker.click();
        assert(clicker.clicks() == n);
    }

    function check_ok_whatLayBeforeStays(uint32 n, uint256 x) public {
        uint256[2] memory kept = [x, 7];
        for (uint256 i; i < n; i++) clicker.click();
        assert(kept[0] == x && kept[1] == 7);
    }

    function check_undefined_aLateIterationWritesBelow(uint32 n, uint256 x) public {
        uint256[2] memory kept = [x, 7];
        for (uint256 i; i < n; i++) if (clicker.click() == 900_000) kept[1] = 8;
        assert(kept[1] == 7);
    }

    /// The first iteration's array is still in use, and lies past the pointer of the loop's start.
    function check_undefined_anEarlierAllocationChanges(uint32 n) public pure {
        uint256[1] memory held;
        for (uint256 i; i < n; i++) {
            uint256[1] memory fresh = [i];
            if (i == 900_000) held = fresh;
        }
        assert(held[0] == 0);
    }

    /// Memory that is never touched costs no gas.
    function check_undefined_thePointerMovesForFree(uint16 n) public pure {
        uint256 pointer;
        for (uint256 i; i < n; i++) assembly { mstore(0x40, add(mload(0x40), shl(30, 1))) }
        assembly { pointer := mload(0x40) }
        assert(pointer < 2 ** 43);
    }

    function check_undefined_anInnerLoopMovesItForFree(uint16 n, uint16 m) public pure {
        uint256 pointer;
        for (uint256 i; i < n; i++) {
            assembly { pointer := mload(0x40) }
            for (uint256 j; j < m; j++) {
                assembly { if and(eq(j, 9), lt(sub(mload(0x40), pointer), shl(30, 1))) { mstore(0x40, add(pointer, shl(30, 1))) } }
            }
        }
        assembly { pointer := mload(0x40) }
        assert(pointer < 2 ** 44);
    }

    function check_ok_everyItemIsCapped(uint256[] memory list, uint256 k) public pure {
        for (uint256 i; i < list.length; i++) if (list[i] > 100) list[i] = 100;
        assert(list[k] <= 100);
    }

    function check_undefined_oneItemIsSkipped(uint256[] memory list, uint256 k) public pure {
        for (uint256 i; i < list.length; i++) if (list[i] > 100 && i != 900_000) list[i] = 100;
        assert(list[k] <= 100);
    }

    function check_ok_aNewArrayIsFilled(uint32 n, uint256 k, uint256 x) public pure {
        uint256[] memory list = new uint256[](n);
        for (uint256 i; i < n; i++) list[i] = x;
        assert(list[k] == x);
    }
}
