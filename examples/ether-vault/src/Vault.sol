// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Vault {
    mapping(address => uint256) public balanceOf;

    function deposit() external payable {
        balanceOf[msg.sender] += msg.value;
    }

    function withdraw() external virtual {
        uint256 amount = balanceOf[msg.sender];
        balanceOf[msg.sender] = 0;
        pay(amount);
    }

    function pay(uint256 amount) internal {
        (bool sent,) = msg.sender.call{value: amount}("");
        require(sent);
    }
}

/// The planted bug: it pays before it clears the balance.
contract LateVault is Vault {
    function withdraw() external override {
        pay(balanceOf[msg.sender]);
        balanceOf[msg.sender] = 0;
    }
}
