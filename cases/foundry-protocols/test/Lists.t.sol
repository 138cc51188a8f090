// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "./Cheats.sol";

contract Coin {
    mapping(address => uint256) public balanceOf;
    uint256 public supply;
    function mint(address to, uint256 n) external { supply += n; balanceOf[to] += n; }
    function move(address from, address to, uint256 n) external { balanceOf[from] -= n; balanceOf[to] += n; }
}

/// It keeps its actors as OpenZeppelin's sets do, and picks a sender among them.
contract Crowd {
    Coin public coin = new Coin();
    address[] actors;
    mapping(address => uint256) position;
    uint256 calls;

    function add(address a) internal virtual {
        if (position[a] == 0) { actors.push(a); position[a] = actors.length; }
    }

    function mint(address a, uint256 n) external { add(a); coin.mint(a, n); }
    function move(uint256 seed, address to, uint256 n) external { add(to); coin.move(actors[seed % actors.length], to, n); }

    function held() external view returns (uint256 sum) {
        for (uint256 i; i < actors.length; i++) sum += coin.balanceOf(actors[i]);
    }
}

/// Once there are 1,000 actors, it forgets the new ones.
contract FullCrowd is Crowd {
    function add(address a) internal override { if (actors.length < 1000) super.add(a); }
}

/// The thousandth is listed twice.
contract EchoingCrowd is Crowd {
    function add(address a) internal override { super.add(a); if (actors.length == 1000) actors.push(a); }
}

contract CarelessCrowd is Crowd {
    function add(address a) internal override { actors.push(a); }
}

abstract contract WithCrowd is Targets {
    Crowd crowd;
    function use(Crowd c) internal { crowd = c; targets.push(address(c)); }
    function allIsHeld() internal view { assert(crowd.held() == crowd.coin().supply()); }
}

contract CrowdTest is WithCrowd {
    function setUp() public { use(new Crowd()); }
    function invariant_ok_actorsHoldAll() external view { allIsHeld(); }
}

contract CrowdRuleTest is WithCrowd {
    function setUp() public { use(new Crowd()); }
    function check_ok_actorsHoldAll() external { ep.anyCalls(); allIsHeld(); }
}

contract FullCrowdTest is WithCrowd {
    function setUp() public { use(new FullCrowd()); }
    function invariant_undefined_actorsHoldAll() external view { allIsHeld(); }
}

contract EchoingCrowdTest is WithCrowd {
    function setUp() public { use(new EchoingCrowd()); }
    function invariant_undefined_actorsHoldAll() external view { allIsHeld(); }
}

contract CarelessCrowdTest is WithCrowd {
    function setUp() public { use(new CarelessCrowd()); }
    function invariant_bug_actorsHoldAll() external view { allIsHeld(); }
}
