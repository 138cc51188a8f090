// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Box} from "../src/Box.sol";
import {svm, vm} from "./Cheats.sol";

/// Mistakes that symbolic tools are prone to.
contract Faults {
    mapping(uint256 => uint256) entries;
    Box box = new Box();

    function setUp() external {
        assembly {
            tstore(0, 1)
        }
    }

    function check_hard_inventedHash(uint256 x) external pure {
        // No input is known for which this fails, so there must be no counterexample.
        assert(uint256(keccak256(abi.encode(x))) >> 128 != 12345);
    }

    function check_bug_constantSlotIsSometimesAHash(uint256 key) external {
        entries[key] = 1;
        uint256 read;
        assembly {
            // The slot of entries[1].
            read := sload(0xada5013122d395ba3c54772283fb069b10426056ef8ca54750cb9bb552a59e7d)
        }
        assert(read == 0);
    }

    function check_bug_symbolicLoadIsNotZero(bytes32 slot) external {
        box.set(5);
        assert(vm.load(address(box), slot) == 0);
    }

    function check_ok_transientStorageIsCleared() external view {
        uint256 read;
        assembly {
            read := tload(0)
        }
        assert(read == 0);
    }

    function check_undefined_bugBeyondTheBound(uint256 laps) external pure {
        uint256 state = 1;
        for (uint256 i = 0; i < laps; i++) {
            state = uint256(keccak256(abi.encode(state)));
            assert(i < 10 ** 7);
        }
    }

    function check_hard_everyInputIsBeyondTheBound(uint256 laps) external pure {
        vm.assume(laps > 10 ** 7);
        uint256 count;
        for (uint256 i = 0; i < laps; i++) {
            count++;
        }
        assert(count == laps);
    }

    function check_ok_multiplyThenDivide(uint256 assets, uint256 shares, uint256 total) external pure {
        assert(assets * shares / total * total <= assets * shares);
    }

    function check_ok_independentBranches(uint256[24] calldata values) external pure {
        uint256 count;
        for (uint256 i = 0; i < 24; i++) {
            if (values[i] > i) count++;
        }
        assert(count <= 24);
    }

    function check_ok_slotComputedInAssembly(address who, uint256 x) external {
        uint256 read;
        assembly {
            mstore(0x0c, 0x87a211a2)
            mstore(0x00, who)
            sstore(keccak256(0x0c, 0x20), x)
            read := sload(keccak256(0x0c, 0x20))
        }
        assert(read == x && entries[x] == 0);
    }

    function check_ok_expectRevertPassesOverCheatcodes(address by) external {
        vm.expectRevert();
        vm.prank(by);
        box.close();
    }

    function check_ok_assertionIsNeverReached(uint8 x) external pure {
        if (uint256(x) * x == 2) {
            assert(x == 0);
        }
        if (x == 5) {
            assert(x != 6);
        }
    }

    // No round unrolls this far, no invariant says how many are odd, and most counts never end.
    function check_bug_pastEveryBound(uint256 count) external pure {
        uint256 state = 1;
        uint256 odd;
        unchecked {
            for (uint256 lap; lap < count; lap++) {
                state = state * 48271 % 0x7fffffff;
                odd += state & 1;
            }
        }
        assert(odd < 12000);
    }
}
