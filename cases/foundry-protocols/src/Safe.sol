// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Safe {
    uint256 public total;
    mapping(address => uint256) public held;
    function put() external payable { held[msg.sender] += msg.value; total += msg.value; }

    function take() external {
        (bool sent,) = msg.sender.call{value: held[msg.sender]}("");
        require(sent);
        total -= held[msg.sender];
        held[msg.sender] = 0;
    }
}

contract Prompt {
    mapping(address => uint256) public held;
    function put() external payable { held[msg.sender] += msg.value; }

    function take() external {
        uint256 n = held[msg.sender];
        held[msg.sender] = 0;
        (bool sent,) = msg.sender.call{value: n}("");
        require(sent);
    }
}
