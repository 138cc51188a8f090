// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "./Cheats.sol";

contract Shelf {
    bytes public note;
    uint256 public after_ = 7;
    uint256[] list;
    struct Parcel { uint256 weight; bytes label; uint256[] stops; }

    constructor(bytes memory first) { note = first; }
    function keep(bytes calldata other) external { note = other; }
    function keepList(uint256[] calldata other) external { list = other; }
    function clear() external { delete list; }
    function at(uint256 i) external view returns (uint256) { return list[i]; }
    function all() external view returns (uint256[] memory) { return list; }
    function same(bytes calldata other) external pure returns (bytes memory) { return other; }
    function label(Parcel calldata parcel) external pure returns (bytes memory) { return parcel.label; }

    function spoil(bytes memory other) external pure returns (bytes memory) {
        if (other.length > 300) other[299] = 0x5a;
        return other;
    }
}

contract CopiesTest {
    Shelf shelf = new Shelf("");

    function check_ok_neighbourStays(bytes calldata note) public { shelf.keep(note); assert(shelf.after_() == 7); }
    function check_ok_storedItem(uint256[] calldata list, uint256 i) public { shelf.keepList(list); assert(shelf.at(i) == list[i]); }
    function check_ok_storedList(uint256[] calldata list, uint256 i) public { shelf.keepList(list); assert(shelf.all()[i] == list[i]); }
    function check_ok_clearedList(uint256[] calldata list) public { shelf.keepList(list); shelf.clear(); assert(shelf.all().length == 0); }
    function check_ok_returnedText(string calldata text) public view { vm.assertEq(string(shelf.same(bytes(text))), text); }
    function check_ok_labelOfParcel(Shelf.Parcel calldata parcel) public view { assert(shelf.label(parcel).length == parcel.label.length); }

    function check_bug_storedItemFarIn(uint256[] calldata list) public {
        shelf.keepList(list);
        assert(list.length <= 300 || shelf.at(300) != 0xfeedface12345);
    }

    function check_bug_oneByteIsChanged(string calldata text) public view {
        vm.assume(bytes(text).length < 1000);
        vm.assertEq(string(shelf.spoil(bytes(text))), text);
    }

    function check_bug_longNoteThroughConstructor(bytes calldata note) public { assert(new Shelf(note).note().length != 555); }

    /// Each word is written before it is read, so the first one spreads.
    function check_bug_overlappingCopy(uint256[] memory list) public pure {
        vm.assume(list.length > 300);
        uint256 before = list[299];
        assembly {
            let end := add(list, shl(5, mload(list)))
            for { let p := add(list, 32) } lt(p, end) { p := add(p, 32) } { mstore(add(p, 32), mload(p)) }
        }
        assert(list[300] == before);
    }

    /// Keeps the search from finding a failure before a proof could hide it.
    function isUsual(uint256 y) private pure returns (bool) { unchecked { return y * y * y != 0xfeedface12345 ** 3; } }

    /// The offset wraps, and then the loop reads the selector.
    function check_bug_offsetWraps(bytes calldata note, uint256 y) public pure {
        uint256 found;
        assembly {
            let start := mload(64)
            let from := sub(0, 4096)
            let end := add(start, note.length)
            for { let to := start } lt(to, end) { to := add(to, 32) from := add(from, 32) } { mstore(to, calldataload(from)) }
            found := mload(add(start, 4096))
        }
        assert(found == 0 || isUsual(y));
    }

    function check_ok_narrowCounter(uint8 n) public pure {
        uint256 total;
        for (uint8 i; i < n; i++) total += 3;
        assert(total == 3 * uint256(n));
    }

    function check_bug_digestsThatDifferByTheOrder(uint128 key, uint128 digest) public pure {
        vm.assume(key != 0);
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(key, bytes32(uint256(digest)));
        uint256 order = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141;
        assert(ecrecover(bytes32(digest + order), v, r, s) != vm.addr(key));
    }

    function power(uint256 base, uint256 exponent, uint256 modulus) private view returns (uint256) {
        (, bytes memory output) = address(5).staticcall(abi.encode(32, 32, 32, base, exponent, modulus));
        return abi.decode(output, (uint256));
    }

    function check_ok_powerIsARemainder(uint256 b, uint256 e, uint256 m) public view { assert(m == 0 || power(b, e, m) < m); }
    function check_bug_powerIsNeverOne(uint256 b, uint256 e, uint256 m) public view { assert(power(b, e, m) != 1); }
}
