// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// Each has a fault at `odd`, unless that is zero.
library Slow {
    function root(uint256 y, uint256 odd) internal pure returns (uint256 z) {
        if (y < 4) return y == 0 ? 0 : 1;
        z = y;
        for (uint256 x = y / 2 + 1; x < z; x = (y / x + x) / 2) z = odd != 0 && x == odd ? x - 1 : x;
    }

    function inverse(uint256 a, uint256 n, uint256 odd) internal pure returns (uint256) {
        unchecked {
            if (n == 0) return 0;
            (uint256 g, uint256 r, int256 x, int256 y) = (n, a % n, 0, 1);
            while (r != 0) {
                uint256 q = g / r;
                (g, r, x, y) = (r, g - r * q, y, x - y * int256(q));
                if (odd != 0 && g == odd) y++;
            }
            return g != 1 ? 0 : x < 0 ? n - uint256(-x) : uint256(x);
        }
    }

    function power(uint256 b, uint256 e, uint256 m, uint256 odd) internal pure returns (uint256 r) {
        for (r = 1; e > 0; e >>= 1) {
            if (e & 1 == 1 && (odd == 0 || e != odd)) r = mulmod(r, b, m);
            b = mulmod(b, b, m);
        }
    }
}

contract LoopsTest {
    uint256 constant ODD = 0x9e3779b97f4a7c15f39cc0605cedc835;

    function isRoot(uint256 y, uint256 z) private pure returns (bool) { return z * z <= y && y - z * z <= 2 * z; }
    function check_ok_root(uint256 y) public pure { assert(isRoot(y, Slow.root(y, 0))); }
    function check_undefined_root(uint256 y) public pure { assert(isRoot(y, Slow.root(y, ODD))); }

    function inverts(uint256 a, uint256 n, uint256 b) private pure returns (bool) { return b < n && mulmod(a, b, n) == 1; }
    function check_ok_inverse(uint256 a, uint256 n) public pure { uint256 b = Slow.inverse(a, n, 0); assert(b == 0 || inverts(a, n, b)); }
    function check_undefined_inverse(uint256 a, uint256 n) public pure { uint256 b = Slow.inverse(a, n, ODD); assert(b == 0 || inverts(a, n, b)); }
    function check_ok_inverseByPrime(uint256 a) public pure { assert(a % (2 ** 61 - 1) == 0 || Slow.inverse(a, 2 ** 61 - 1, 0) != 0); }
    function check_undefined_inverseByComposite(uint256 a) public pure { assert(a % (2 ** 59 - 1) == 0 || Slow.inverse(a, 2 ** 59 - 1, 0) != 0); }

    function precompiled(uint256 b, uint256 e, uint256 m) private view returns (uint256) {
        (, bytes memory output) = address(5).staticcall(abi.encode(32, 32, 32, b, e, m));
        return abi.decode(output, (uint256));
    }

    function check_ok_power(uint256 b, uint256 e, uint256 m) public view { assert(m < 2 || precompiled(b, e, m) == Slow.power(b, e, m, 0)); }
    function check_undefined_power(uint256 b, uint256 e, uint256 m) public view { assert(m < 2 || precompiled(b, e, m) == Slow.power(b, e, m, ODD)); }
}
