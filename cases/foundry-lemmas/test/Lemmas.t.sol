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

    function rejecting(uint256 x) internal pure returns (uint256) {
        if (x == 0xfeedface1234) assembly { mstore(0, "FOUNDRY::ASSUME") revert(0, 15) }
        return mulmod(x, x, 1009);
    }

    /// Of the word 123456789 * 987654321.
    uint256 constant HASH = 0x8742785748eb57fbcdf1f682b07ee579053e45c671993cb5ca8d4d007d17aabe;

    function tag(uint256 x, uint256 hash) internal pure returns (uint256) { return hash == HASH ? 2000 : mulmod(hash, x, 1021); }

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

/// These lemmas are proved, but say less than they seem to.
contract RefusedTest {
    uint256 a = 123456789;
    uint256 b = 987654321;

    /// Keeps the search from finding a failure before a proof could hide it.
    function isUsual(uint256 y) private pure returns (bool) { unchecked { return y * y * y != 0xfeedface12345 ** 3; } }

    function rejecting(uint256 x) external pure returns (uint256) { return Curve.rejecting(x); }

    /// @custom:everypath --lemma
    function test_ok_rejectingIsSmall(uint256 x) public pure { assert(Curve.rejecting(x) < 1009); }

    function test_bug_rejectingReturns(uint256 x, uint256 y) public view { try this.rejecting(x) {} catch { assert(isUsual(y)); } }

    /// @custom:everypath --lemma
    function test_ok_tagIsSmall(uint256 x) public pure { assert(Curve.tag(x, uint256(keccak256(abi.encode(x)))) < 1021); }

    function test_bug_tagOfPreimage(uint256 x, uint256 hash, uint256 y) public view {
        if (x == a * b && hash == Curve.HASH && Curve.tag(x, hash) >= 1021) assert(isUsual(y));
    }
}
