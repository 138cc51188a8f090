// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Gauge {
    uint256 public reading;

    function put(uint256 n) external virtual {
        reading = n;
    }
}

contract StuckGauge is Gauge {
    function put(uint256) external override {}
}

/// The optimiser gives all of these one copy of the code after `new`. Each failure is marked with its function's name.
contract SharedCode {
    function check_bug_first(uint256 n) external {
        Gauge g = new StuckGauge();
        g.put(n);
        assert(g.reading() == n); // check_bug_first
    }

    function check_ok_second(uint256 n) external {
        Gauge g = new Gauge();
        g.put(n);
        assert(g.reading() == n);
    }

    function check_bug_renamed(uint256 amount) external {
        Gauge stuck = new StuckGauge();
        stuck.put(amount);
        assert(stuck.reading() == amount); // check_bug_renamed
    }

    function check_bug_inHelper(uint256 n) external {
        helper(n);
    }

    function helper(uint256 m) private {
        Gauge g = new StuckGauge();
        g.put(m);
        assert(g.reading() == m); // check_bug_inHelper
    }
}
