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

contract Riddle {
    uint256 secret = 0x1234567890abcdef1234;
    bytes32 hint;
    uint256 work;
    bool public isSolved;

    function reveal() external {
        hint = keccak256(abi.encode(secret));
    }

    function guess(uint256 answer) external {
        isSolved = keccak256(abi.encode(answer)) == 0x5d7908f47da4a0bb24626771327b062cb657b26b4bd5a9dc8f69a032deb07c75;
    }

    // Long enough for the cases of the dispatch to be decided apart.
    function toil() external {
        uint256 sum;
        for (uint256 i; i < 8000; i++) {
            unchecked { sum = sum * 3 + i; }
        }
        work = sum;
    }
}

contract Dispatch {
    function check_bug_preimageFromAnotherFunction() external {
        Riddle riddle = new Riddle();
        (bool isDone,) = address(riddle).call(svm.createCalldata("Riddle"));
        assert(!(isDone && riddle.isSolved()));
    }
}
