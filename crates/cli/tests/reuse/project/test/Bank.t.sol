// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {Bank, Ledger} from "../src/Bank.sol";

contract BankTest {
    Ledger ledger;
    Bank bank;

    function setUp() public {
        ledger = new Ledger();
        bank = new Bank(ledger);
        bank.setRate(3);
    }

    function check_deposit(uint64 amount) public {
        bank.deposit(amount);
        assert(amount >= 10);
        assert(bank.fees() == amount / 100);
        assert(ledger.credit(address(this)) + bank.fees() == amount);
    }

    function check_limit(uint256 amount) public view {
        assert(bank.limited(amount) <= 5000);
    }

    function check_interest(uint64 amount) public view {
        assert(bank.interest(amount) == 3 * uint256(amount));
    }

    function check_version() public view {
        assert(ledger.version() == 7);
    }

    function check_parity() public view {
        assert(bank.isEven(4));
    }

    function check_size() public view {
        assert(address(ledger).code.length < 3000);
    }

    function check_wrong(uint256 amount) public view {
        assert(bank.limited(amount) != 1234);
    }
}
