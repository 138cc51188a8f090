// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// A token whose holders can lock part of their balance.
contract Token {
    uint256 public totalSupply;
    mapping(address => uint256) public free;
    mapping(address => uint256) public locked;

    function balanceOf(address holder) external view returns (uint256) {
        return free[holder] + locked[holder];
    }

    function mint(uint256 amount) external {
        totalSupply += amount;
        free[msg.sender] += amount;
    }

    function burn(uint256 amount) external {
        free[msg.sender] -= amount;
        totalSupply -= amount;
    }

    function transfer(address to, uint256 amount) external {
        free[msg.sender] -= amount;
        free[to] += amount;
    }

    function lock(uint256 amount) external {
        free[msg.sender] -= amount;
        locked[msg.sender] += amount;
    }

    function unlock() external virtual {
        free[msg.sender] += locked[msg.sender];
        locked[msg.sender] = 0;
    }
}

/// Forgets to clear the lock. Showing that takes three calls: mint, lock and unlock.
contract LeakyToken is Token {
    function unlock() external override {
        free[msg.sender] += locked[msg.sender];
    }
}
