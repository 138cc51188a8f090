// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "./Cheats.sol";

enum Side { Buy, Sell }
struct Order { address maker; int64 price; Side side; }
struct Call { address target; bytes data; }

contract Desk {
    function countCalls(Call[] calldata calls) external pure returns (uint256) { return calls.length; }
    function countNames(uint256 first, string[] calldata names) external pure returns (uint256) { return first + names.length; }
    function lengthAt(bytes[] calldata parts, uint256 at) external pure returns (uint256) { return parts[at].length; }
}

contract ItemsTest {
    Desk desk = new Desk();

    function test_ok_orderIsValid(Order[] calldata orders, uint256 at) public pure {
        vm.assume(at < orders.length);
        assert(orders[at].price >= type(int64).min && uint8(orders[at].side) < 2 && uint160(orders[at].maker) >= 0);
    }

    function test_bug_lateOrder(Order[] calldata orders) public pure {
        assert(orders.length != 700 || orders[699].price != -5 || orders[3].side != Side.Sell);
    }

    function test_ok_selectorsAreShort(bytes4[] calldata selectors, uint256 at) public pure {
        vm.assume(at < selectors.length);
        assert(uint224(uint256(bytes32(selectors[at]))) == 0);
    }

    function test_ok_partIsWithinCalldata(bytes[] calldata parts, uint256 at) public pure {
        vm.assume(at < parts.length);
        assert(parts[at].length < msg.data.length);
    }

    function test_ok_rowsCanBeRead(uint256[][] calldata rows, uint256 at) public pure {
        vm.assume(at < rows.length && rows[at].length > 0);
        assert(rows[at][rows[at].length - 1] >= 0);
    }

    function test_ok_callHasItsData(Call[] calldata calls, uint256 at) public pure {
        vm.assume(at < calls.length);
        assert(calls[at].target == address(0) || calls[at].data.length < 2 ** 32);
    }

    function test_ok_namesAreCounted(uint64 first, string[] calldata names) public view {
        assert(desk.countNames(first, names) == first + names.length);
    }

    function test_bug_manyParts(bytes[] calldata parts) public pure { assert(parts.length != 1234); }

    function test_undefined_longLatePart(bytes[] calldata parts) public pure {
        assert(parts.length < 20000 || parts[19999].length != 70001);
    }

    function test_undefined_partsDiffer(bytes[] calldata parts) public view {
        assert(parts.length < 20000 || desk.lengthAt(parts, 19999) == desk.lengthAt(parts, 19998));
    }

    /// Only a late iteration writes before the buffer.
    function test_undefined_fillsBackwardsLate(bytes calldata text) public pure {
        bytes memory first = new bytes(32);
        bytes memory copy = new bytes(text.length);
        for (uint256 i; i < text.length; i++) {
            copy[i] = text[i];
            if (i == 100000) first[0] = 0x01;
        }
        assert(first[0] == 0);
    }

    function test_ok_fillsOnlyItsBuffer(bytes calldata text) public pure {
        bytes memory first = new bytes(32);
        bytes memory copy = new bytes(text.length);
        for (uint256 i; i < text.length; i++) copy[i] = text[i];
        assert(first[0] == 0 && copy.length == text.length);
    }

    function test_undefined_fillsForEver(uint256 seed) public pure {
        bytes memory buffer = new bytes(seed % 2 ** 20);
        if (seed != 2 ** 200 + 77) return;
        assembly { for { let at := add(buffer, 33) } 1 { at := add(at, add(1, byte(0, mload(at)))) } { mstore8(at, 1) } }
    }
}

/// The optimiser shares the code after the calls in `clamp` and `clampAgain`.
contract SharedTailsTest {
    function limited(uint256 x, uint256 least, uint256 most) internal pure returns (uint256) {
        require(least <= most);
        return x < least ? least : x > most ? most : x;
    }

    function clamp(uint256 x, uint256 least, uint256 most) internal pure returns (uint256 result) { result = limited(x, least, most); }
    function clampAgain(uint256 x, uint256 least, uint256 most) internal pure returns (uint256) { return clamp(x, least, most); }

    function test_ok_loopAroundNestedCalls(uint256[] calldata list) public pure {
        for (uint256 i; i < list.length; i++) assert(clampAgain(list[i], 3, 9) <= 9);
    }
}
