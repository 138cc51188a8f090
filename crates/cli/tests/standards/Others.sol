// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface Feed {}

/// Its second step has no getter.
contract Configured {
    struct Terms {
        uint16[2] rates;
        string title;
    }

    address public owner = msg.sender;
    address nominee;

    constructor(Terms memory terms, uint8 decimals_, address[] memory friends, Feed feed, int8 code) {}

    function transferOwnership(address next) external {
        require(msg.sender == owner);
        nominee = next;
    }

    function acceptOwnership() external {
        require(msg.sender == nominee);
        owner = nominee;
    }

    function delegateBySig(uint8 v, bytes32 r, bytes32 s) external {}

    function transfer(address, uint256) external {}

    function test_isNoRule() external pure {}
}

contract Silent {
    function transfer(address, uint256) external {}
}
