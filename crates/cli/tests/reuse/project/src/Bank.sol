// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

library Fees {
    function on(uint256 amount) internal pure returns (uint256) {
        return amount / 100;
    }
}

library Limits {
    function cap(uint256 amount) public pure returns (uint256) {
        return amount > 5000 ? 5000 : amount;
    }
}

contract Ledger {
    mapping(address => uint256) public credit;
    uint64 public entries;
    bool public isUsed;

    function add(address account, uint256 amount) external {
        credit[account] += amount;
        entries += 1;
        isUsed = true;
    }

    function version() external pure returns (uint256) {
        return 7;
    }
}

contract Bank {
    Ledger public immutable ledger;
    uint256 public fees;
    uint256 public least;
    uint256 public rate;

    constructor(Ledger own) {
        ledger = own;
        least = 10;
    }

    function setRate(uint256 next) external {
        rate = next;
    }

    function deposit(uint256 amount) external {
        require(amount >= least, "too small");
        uint256 fee = Fees.on(amount);
        fees += fee;
        ledger.add(msg.sender, amount - fee);
    }

    function limited(uint256 amount) external pure returns (uint256) {
        return Limits.cap(amount);
    }

    function interest(uint256 amount) external view returns (uint256) {
        return amount * rate;
    }

    function isEven(uint256 number) public pure returns (bool) {
        return number == 0 || isOdd(number - 1);
    }

    function isOdd(uint256 number) internal pure returns (bool) {
        return number != 0 && isEven(number - 1);
    }
}
