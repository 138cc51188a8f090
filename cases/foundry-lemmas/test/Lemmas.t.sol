// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "./Cheats.sol";

library Curve {
    /// What is left of 2^64 after `t` periods.
    function decay(uint256 t) internal pure returns (uint256 left) {
        unchecked {
            left = 1 << 64;
            uint256 factor = (uint256(1) << 64) * 999 / 1000;
            for (uint256 bit; bit < 10; bit++) {
                left = left * (t >> bit & 1 == 1 ? factor : 1 << 64) >> 64;
                factor = factor * factor >> 64;
            }
        }
    }

    function strict(uint256 x) internal pure returns (uint256) {
        assert(x != 0x123456789abcdef);
        return mulmod(x, x, 1013);
    }

    function square(uint256 x) internal pure returns (uint256) { return mulmod(x, x, 1019); }
}

contract LemmasTest {
    /// @custom:everypath --lemma
    function test_ok_decayFalls(uint16 t) public pure {
        vm.assume(t < 1023);
        assert(Curve.decay(uint256(t) + 1) < Curve.decay(t));
    }

    /// @custom:everypath --lemma
    function test_ok_decayIsAShare(uint256 t) public pure { assert(Curve.decay(t) <= 1 << 64); }

    function test_ok_laterIsLess(uint256 start, uint256 now_) public pure {
        vm.assume(start <= now_ && now_ - start < 1000);
        assert(Curve.decay(now_ - start + 1) < Curve.decay(now_ - start));
    }

    /// The lemma holds only below 1023.
    function test_bug_pastTheLemma(uint16 t) public pure { assert(Curve.decay(uint256(t) + 1) < Curve.decay(t)); }

    /// @custom:everypath --lemma
    function check_ok_strictIsSmall(uint32 x) public pure { assert(Curve.strict(x) < 1013); }

    /// The lemma says nothing of the assertion inside.
    function check_bug_assertionInside(uint256 x) public pure { assert(Curve.strict(x) < 1013); }

    /// @custom:everypath --lemma
    function check_bug_falseLemma(uint256 x) public pure { assert(Curve.square(x) != 4 || x != 0xfeedface * 1019 + 2); }

    function check_bug_usesFalseLemma(uint256 x) public pure { assert(Curve.square(x) != 4 || x != 0xfeedface * 1019 + 2); }
}
