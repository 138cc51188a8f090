// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract SearchesTest {
    /// The first place whose item is not below `wanted`. It skips one too many at `odd`, unless that is zero.
    function lowerBound(uint256[] calldata items, uint256 wanted, uint256 odd) private pure returns (uint256 low) {
        uint256 high = items.length;
        while (low < high) {
            uint256 middle = low + (high - low) / 2;
            if (items[middle] < wanted || (odd != 0 && middle == odd)) low = middle + 1;
            else high = middle;
        }
    }

    function assertBetween(uint256[] calldata items, uint256 wanted, uint256 at) private pure {
        assert(at <= items.length);
        assert(at == 0 || items[at - 1] < wanted);
        assert(at == items.length || items[at] >= wanted);
    }

    function check_ok_lowerBound(uint256[] calldata items, uint256 wanted) public pure {
        assertBetween(items, wanted, lowerBound(items, wanted, 0));
    }

    function check_undefined_lowerBound(uint256[] calldata items, uint256 wanted) public pure {
        assertBetween(items, wanted, lowerBound(items, wanted, 1_000_000));
    }

    function check_ok_upperBoundInMemory(uint64[] memory times, uint64 time) public pure {
        (uint256 low, uint256 high) = (0, times.length);
        while (low < high) {
            uint256 middle = (low & high) + (low ^ high) / 2;
            if (times[middle] > time) high = middle;
            else low = middle + 1;
        }
        assert(high == 0 || times[high - 1] <= time);
        assert(high == times.length || times[high] > time);
    }

    function check_ok_rootByHalving(uint128 x) public pure {
        (uint256 low, uint256 high) = (0, uint256(x) + 1);
        while (high - low > 1) {
            uint256 middle = (low + high) / 2;
            if (middle * middle <= x) low = middle;
            else high = middle;
        }
        assert(low * low <= x && x < (low + 1) * (low + 1));
    }
}
