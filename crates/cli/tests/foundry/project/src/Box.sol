// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Box {
    event Set(address indexed by, uint256 value);

    error TooLarge(uint256 value);
    error Closed();

    uint256 public value;
    mapping(address => uint256) public last;

    function set(uint256 next) external payable {
        if (next > 1000) revert TooLarge(next);
        require(next != 13, "unlucky");
        value = next;
        last[msg.sender] = next;
        emit Set(msg.sender, next);
    }

    function close() external pure {
        revert Closed();
    }

    function forward(Box other, uint256 next) external {
        other.set(next);
    }

    function size(bytes calldata data) external pure returns (uint256) {
        return data.length;
    }
}

contract Doubler {
    uint256 value;

    function set(uint256 next) external {
        value = 2 * next;
    }
}

library Linked {
    function twice(uint256 x) external pure returns (uint256) {
        return 2 * x;
    }
}

contract Proxy {
    address immutable implementation;

    constructor(address target) {
        implementation = target;
    }

    fallback(bytes calldata input) external payable returns (bytes memory) {
        (bool succeeded, bytes memory output) = implementation.delegatecall(input);
        require(succeeded);
        return output;
    }
}
