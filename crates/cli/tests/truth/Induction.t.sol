// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract RecursionTest {
    function add(uint256 a, uint256 b) internal pure returns (uint256) { return b == 0 ? a : 1 + add(a, b - 1); }
    function even(uint256 n) internal pure returns (bool) { return n == 0 ? true : odd(n - 1); }
    function odd(uint256 n) internal pure returns (bool) { return n == 0 ? false : even(n - 1); }
    function bits(uint256 x) internal pure returns (uint256) { return x == 0 ? 0 : 1 + bits(x >> 1); }

    function check_ok_add(uint256 a, uint256 b) public pure { assert(add(a, b) == a + b); }
    function check_ok_even(uint256 n) public pure { assert(even(n) == (n % 2 == 0)); }
    function check_bug_add(uint256 a, uint256 b) public pure { assert(add(a, b) != a + 150); }
    function test_ok_shallow(uint64 a, uint8 b) public pure { if (b < 100) assert(add(a, b) == uint256(a) + b); }
    function test_bug_overflowsTheStack(uint64 a, uint16 b) public pure { assert(add(a, b) == uint256(a) + b); }
    function check_ok_bits(uint256 x) public pure { assert(bits(x) <= x); }
}

contract CellsTest {
    uint256[] stored;

    function check_ok_largestOfAnyList(uint256[] calldata list, uint256 k) public pure {
        uint256 largest;
        for (uint256 i; i < list.length; i++) if (list[i] > largest) largest = list[i];
        assert(list[k] <= largest);
    }

    function check_bug_oneIsSkipped(uint256[] calldata list, uint256 k) public pure {
        for (uint256 i; i < list.length; i++) require(i == 70 || list[i] != 7);
        assert(list[k] != 7);
    }

    function check_ok_pushed(uint32 n, uint256 k) public {
        for (uint256 i; i < n; i++) stored.push(i + 1);
        assert(stored[k] == k + 1);
    }
}
