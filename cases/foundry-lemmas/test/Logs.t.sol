// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract LogsTest {
    uint256[] prices;

    /// Keeps a price only if it is not the last one again. It fails to at `odd`, unless that is zero.
    function keep(uint256[] calldata quotes, uint256 odd) private returns (uint256 repeats) {
        for (uint256 i; i < quotes.length; i++) {
            if (i > 0 && quotes[i] == quotes[i - 1]) repeats++;
            if (odd != 0 && i == odd) continue;
            if (prices.length == 0 || prices[prices.length - 1] != quotes[i]) prices.push(quotes[i]);
        }
    }

    function check_ok_eachIsKeptOrRepeats(uint256[] calldata quotes) public {
        uint256 repeats = keep(quotes, 0);
        assert(prices.length + repeats == quotes.length);
    }

    function check_undefined_eachIsKeptOrRepeats(uint256[] calldata quotes) public {
        uint256 repeats = keep(quotes, 1_000_000);
        assert(prices.length + repeats == quotes.length);
    }

    /// Turns gaps of at most 100 into times, in place.
    function accumulate(uint48[] memory times, uint256 odd) private pure {
        uint48 clock;
        for (uint256 i; i < times.length; i++) {
            uint48 latest = clock + 100;
            clock = latest - times[i] % 101;
            times[i] = odd != 0 && i == odd ? 0 : clock;
        }
    }

    function check_ok_timesAreInOrder(uint48[] memory times, uint256 k) public pure {
        accumulate(times, 0);
        assert(times[k] <= times[k + 1]);
    }

    function check_undefined_timesAreInOrder(uint48[] memory times, uint256 k) public pure {
        accumulate(times, 1_000_000);
        assert(times[k] <= times[k + 1]);
    }
}
