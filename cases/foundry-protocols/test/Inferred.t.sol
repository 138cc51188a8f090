// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "./Cheats.sol";

/// Its balances lie where assembly puts them, with the owner packed beside a seed.
contract Packed {
    uint256 public supply;
    function slotOf(address who) private pure returns (bytes32 slot) {
        assembly { mstore(0x0c, 0x87a211a2) mstore(0x00, who) slot := keccak256(0x0c, 0x20) }
    }
    function balanceOf(address who) public view returns (uint256 n) { bytes32 slot = slotOf(who); assembly { n := sload(slot) } }
    function add(address who, uint256 n) private { bytes32 slot = slotOf(who); assembly { sstore(slot, add(sload(slot), n)) } }
    function mint(uint256 n) external { supply += n; add(msg.sender, n); }
    function move(address to, uint256 n) external { require(balanceOf(msg.sender) >= n); unchecked { add(msg.sender, 0 - n); } add(to, n); }
}

contract PackedTest is Targets {
    function setUp() public { targets.push(address(new Packed())); }
    function invariant_ok_assemblyLayout(address who) external view { assert(Packed(targets[0]).balanceOf(who) <= Packed(targets[0]).supply()); }
}

contract Meter {
    uint256 public units;
    uint256 public price = 3;
    uint256 public owed;
    function use(uint64 n) external { units += n; owed += n * price; }
    function reprice(uint64 next) external { require(units == 0); price = next; }
    function settle() external { unchecked { owed -= units * price; } units = 0; }
}

contract MeterTest is Targets {
    function setUp() public { targets.push(address(new Meter())); }
    function invariant_ok_product() external view { assert(Meter(targets[0]).units() > 0 || Meter(targets[0]).owed() == 0); }
}

contract Deeds {
    mapping(uint256 => address) public ownerOf;
    mapping(address => uint256) public balanceOf;
    function mint(uint256 id) external { require(ownerOf[id] == address(0)); ownerOf[id] = msg.sender; unchecked { balanceOf[msg.sender]++; } }
    function give(uint256 id, address to) external {
        require(ownerOf[id] == msg.sender && to != address(0));
        unchecked { balanceOf[msg.sender]--; balanceOf[to]++; }
        ownerOf[id] = to;
    }
}

contract DeedsTest is Targets {
    function setUp() public { targets.push(address(new Deeds())); }
    function invariant_ok_count(uint256 id) external view {
        address owner = Deeds(targets[0]).ownerOf(id);
        assert(owner == address(0) || Deeds(targets[0]).balanceOf(owner) > 0);
    }
}

contract Timelock {
    uint256 public due;
    uint256 public doneAt;
    uint256 public askedAt;
    function ask() external { require(due == 0); (askedAt, due) = (block.timestamp, block.timestamp + 100); }
    function finish() external { require(due != 0 && block.timestamp >= due); doneAt = block.timestamp; }
}

/// forge-config: default.invariant.max_time_delay = 1000
contract TimelockTest is Targets {
    function setUp() public { targets.push(address(new Timelock())); }
    function invariant_ok_time() external view { Timelock t = Timelock(targets[0]); assert(t.doneAt() == 0 || t.doneAt() > t.askedAt()); }
}

contract Coin20 {
    mapping(address => uint256) public balanceOf;
    function mint(uint128 n) external { balanceOf[msg.sender] += n; }
    function move(address from, address to, uint256 n) external {
        require(from == msg.sender || to == msg.sender && from != pool);
        balanceOf[from] -= n;
        balanceOf[to] += n;
    }
    address pool;
    function spare(address it) external { require(pool == address(0)); pool = it; }
}

contract Pool {
    Coin20 public immutable coin;
    mapping(address => uint256) public stake;
    constructor(Coin20 it) { coin = it; it.spare(address(this)); }
    function enter(uint256 n) external { coin.move(msg.sender, address(this), n); stake[msg.sender] += n; }
    function leave(uint256 n) external { stake[msg.sender] -= n; coin.move(address(this), msg.sender, n); }
}

contract PoolTest is Targets {
    Pool pool;
    function setUp() public { Coin20 coin = new Coin20(); pool = new Pool(coin); targets.push(address(coin)); targets.push(address(pool)); }
    function invariant_ok_acrossContracts(address who) external view { assert(pool.stake(who) <= pool.coin().balanceOf(address(pool))); }
}

contract Till {
    mapping(address => uint256) public held;
    uint256 public total;
    function put() external payable { held[msg.sender] += msg.value; total += msg.value; }
    function take() external { payable(msg.sender).transfer(held[msg.sender]); total -= held[msg.sender]; held[msg.sender] = 0; }
}

contract TillTest is Targets {
    function setUp() public { targets.push(address(new Till())); }
    function invariant_ok_transferGivesNoGas() external view { assert(targets[0].balance >= Till(targets[0]).total()); }
}

contract TransientTill {
    mapping(address => uint256) public held;
    modifier alone() { assembly { if tload(0) { revert(0, 0) } tstore(0, 1) } _; assembly { tstore(0, 0) } }
    function put() external payable alone { held[msg.sender] += msg.value; }
    function take() external alone {
        (bool sent, bytes memory why) = msg.sender.call{value: held[msg.sender]}("");
        if (!sent) assembly { revert(add(why, 32), mload(why)) }
        held[msg.sender] = 0;
    }
}

contract TransientTillTest is Targets {
    function setUp() public { targets.push(address(new TransientTill())); }
    function invariant_ok_transientLock(address who) external view { assert(targets[0].balance >= TransientTill(targets[0]).held(who)); }
}

contract Greeter { function greet() external { (bool done,) = msg.sender.call(""); require(done); } }

/// forge-config: default.invariant.fail_on_revert = true
contract GreeterTest is Targets {
    function setUp() public { targets.push(address(new Greeter())); }
    receive() external payable {}
    function invariant_ok_revertOfUnknownCode() external pure {}
}

contract Ledger {
    struct Account { bool open; uint64 active; uint128 idle; }
    mapping(address => Account) account;
    uint256 public active;
    function start(uint64 n) external { account[msg.sender].active += n; account[msg.sender].open = true; active += n; }
    function stop(uint64 n) external { account[msg.sender].active -= n; account[msg.sender].idle += n; active -= n; }
}

contract LedgerTest is Targets {
    function setUp() public { targets.push(address(new Ledger())); }
    function invariant_ok_sumOfAField() external view { assert(ep.sum(targets[0], "account.active") == Ledger(targets[0]).active()); }
    function invariant_bug_sumOfAnotherField() external view { assert(ep.sum(targets[0], "account.idle") == 0); }
}
