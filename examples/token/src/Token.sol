// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Token {
    event Transfer(address indexed from, address indexed to, uint256 amount);

    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    function approve(address spender, uint256 amount) external {
        allowance[msg.sender][spender] = amount;
    }

    function transfer(address to, uint256 amount) external {
        move(msg.sender, to, amount);
    }

    function transferFrom(address from, address to, uint256 amount) external {
        allowance[from][msg.sender] -= amount;
        move(from, to, amount);
    }

    function move(address from, address to, uint256 amount) internal virtual {
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        emit Transfer(from, to, amount);
    }
}

/// The planted bug: it reads both balances before it writes either.
contract HastyToken is Token {
    function move(address from, address to, uint256 amount) internal override {
        (uint256 left, uint256 received) = (balanceOf[from] - amount, balanceOf[to] + amount);
        balanceOf[from] = left;
        balanceOf[to] = received;
        emit Transfer(from, to, amount);
    }
}
