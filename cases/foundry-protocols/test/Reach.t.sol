// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

// What created contracts and unknown code can and cannot do. Most need more calls than a search makes.

import "./Cheats.sol";

uint256 constant LATE = 5000;
address constant TREASURY = address(0xBEEF);

interface Loader { function load(address, bytes32) external view returns (bytes32); }

contract Child {
    uint256 seven = 7;
    function hit(uint256 n) external pure { assert(n < LATE); }
    function flush() external payable { payable(TREASURY).transfer(msg.value); }
}

contract Hollow { constructor() { assembly { return(0, 0) } } }

abstract contract Mother {
    Child public child;
    uint256 n;
    function step() external { n++; }
    function make() external virtual { require(n > LATE); child = new Child(); }
}

contract Hitter is Mother { function go() external { child.hit(n++); } }
contract Flusher is Mother { function go() external payable { child.flush{value: msg.value}(); } }
contract Idle is Mother {}
contract HollowMother is Mother { function make() external override { require(n > LATE); child = Child(address(new Hollow())); } }

contract ChildAssertsTest is Targets {
    function setUp() public { targets.push(address(new Hitter())); }
    function invariant_undefined_noAssertionFails() external view {}
}

contract ChildPaysTest is Targets {
    function setUp() public { targets.push(address(new Flusher())); vm.deal(TREASURY, 1); }
    function targetSenders() external pure returns (address[] memory all) { all = new address[](1); all[0] = address(0x10000); }
    function invariant_undefined_nobodyIsPaid() external view { assert(TREASURY.balance == 1); }
}

contract ChildStoresTest is Targets {
    function setUp() public { targets.push(address(new Idle())); }

    function invariant_undefined_storageIsEmpty() external view {
        address child = address(Mother(targets[0]).child());
        assert(child == address(0) || Loader(address(vm)).load(child, 0) == 0);
    }
}

contract HollowTest is Targets {
    function setUp() public { targets.push(address(new HollowMother())); }

    function invariant_undefined_childHasCode() external view {
        address child = address(Mother(targets[0]).child());
        assert(child == address(0) || child.code.length > 0);
    }
}

abstract contract Payer {
    bool busy;
    bool public isBroken;
    function pay() external { require(!busy); busy = true; (bool sent,) = msg.sender.call(""); require(sent); busy = false; }
}

abstract contract Unbroken is Targets {
    function invariant_bug_staysWhole() external view { assert(!Payer(targets[0]).isBroken()); }
}

contract Namesake { function rate() external pure returns (uint256) { return 1; } }
contract Rated is Payer { function rate() external { isBroken = isBroken || busy; } }

contract Forwarder {
    address immutable behind = address(new Rated());
    fallback() external { (bool done, bytes memory out) = behind.delegatecall(msg.data); require(done); assembly { return(add(out, 32), mload(out)) } }
}

contract NamesakeTest is Unbroken {
    struct Interface { address account; string[] artifacts; }
    function setUp() public { new Namesake(); targets.push(address(new Forwarder())); }

    function targetInterfaces() external view returns (Interface[] memory all) {
        all = new Interface[](1);
        all[0] = Interface(targets[0], new string[](1));
        all[0].artifacts[0] = "Rated";
    }
}

contract Dispatcher is Payer { fallback() external { if (busy && msg.sig == 0x12345678) isBroken = true; } }
contract DispatcherTest is Unbroken { function setUp() public { targets.push(address(new Dispatcher())); } }

/// With a value, the callee has 4,600 gas.
contract Tipper {
    uint8 public phase = 3;

    function pay() external payable {
        require(phase == 3);
        phase = 1;
        (bool sent,) = msg.sender.call{value: msg.value, gas: 2300}("");
        require(sent);
        if (phase == 1) phase = 3;
    }

    function enter() external { if (phase == 1) phase = 2; }
}

contract TipperTest is Targets {
    function setUp() public { targets.push(address(new Tipper())); }
    function invariant_undefined_stipendOnTop() external view { assert(Tipper(targets[0]).phase() != 2); }
}

contract Club {
    address member;
    bool public isRefused;
    function join() external { require(member == address(0) && msg.sender.code.length == 0); member = msg.sender; }
    function pay() external { require(member != address(0)); (bool sent,) = member.call(""); isRefused = !sent; }
}

contract ClubTest is Targets {
    function setUp() public { targets.push(address(new Club())); }
    function check_undefined_codeAppears() external { ep.anyCall(); ep.anyCall(); assert(!Club(targets[0]).isRefused()); }

    function sizeOf(address account) public view returns (uint256) { return account.code.length; }

    function check_ok_noneAppearsInOneTransaction(address anyone) external {
        ep.anyCalls();
        vm.assume(anyone.code.length == 0);
        assert(this.sizeOf(anyone) == 0);
    }
}

contract Mimic {
    uint256 n;
    function step() external { n++; }

    function go() external {
        require(n > LATE);
        (bool sent,) = msg.sender.call("");
        assembly { if and(sent, gt(returndatasize(), 35)) { mstore(0, shl(224, 0x4e487b71)) mstore(4, 1) revert(0, returndatasize()) } }
    }
}

contract MimicTest is Targets {
    function setUp() public { targets.push(address(new Mimic())); }
    function invariant_undefined_ownPanicAsLongAsTheAnswer() external view {}
}

contract Sandwiched {
    bool low = true;
    address owner;
    bool high = true;
    bool public isKilled;
    constructor(address first) { owner = first; }
    function ping() external { (bool sent,) = msg.sender.call(""); require(sent); }
    function kill() external { require(msg.sender == owner); isKilled = true; }
}

contract SandwichedTest is Targets {
    function setUp() public { targets.push(address(new Sandwiched(vm.addr(77)))); }
    function targetSenders() external pure returns (address[] memory all) { all = new address[](1); all[0] = address(0x10000); }
    function invariant_ok_packedOwnerIsNamed() external view { assert(!Sandwiched(targets[0]).isKilled()); }
}

contract ForPeople {
    bool busy;
    bool public isEntered;

    function pay(address to) external {
        require(msg.sender == tx.origin && msg.sender.code.length == 0);
        (isEntered, busy) = (isEntered || busy, true);
        (bool sent,) = to.call("");
        require(sent);
        busy = false;
    }
}

contract ForPeopleTest is Targets {
    function setUp() public { targets.push(address(new ForPeople())); }
    function invariant_hard_ok_originWithoutCodeCallsOnce() external view { assert(!ForPeople(targets[0]).isEntered()); }
}

contract Caller {
    Child callee;
    function set(Child any) external { callee = any; }
    function go() external { callee.flush(); }
}

contract CallerTest is Targets {
    function setUp() public { targets.push(address(new Caller())); }
    function invariant_ok_storedAddressMayBeTheVm() external view {}
}
