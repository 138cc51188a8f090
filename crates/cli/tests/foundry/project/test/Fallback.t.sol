// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {svm} from "./Cheats.sol";

interface Idle {
    function idle() external;
}

contract Wall {
    uint256 public level;

    function idle() external {}
}

contract Door is Wall {
    uint256 immutable length;

    constructor(uint256 opensAt) {
        length = opensAt;
    }

    fallback() external {
        if (msg.data.length == length) level = 1;
    }
}

contract Fallback {
    function knock(Wall wall) private {
        (bool done,) = address(wall).call(svm.createCalldata("Idle"));
        assert(!done || wall.level() == 0);
    }

    function check_ok_noFallback() external {
        knock(new Wall());
    }

    function check_bug_oneWord() external {
        knock(new Door(36));
    }

    function check_bug_partOfASelector() external {
        knock(new Door(3));
    }

    function check_undefined_longCalldata() external {
        knock(new Door(5000));
    }
}
