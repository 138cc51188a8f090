// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "./Cheats.sol";

// Each looks inductive to a prover that cuts a corner.

contract Wrapping {
    mapping(address => uint256) public held;
    uint256 public total;
    function put(uint256 n) external { require(held[msg.sender] == 0); held[msg.sender] = n; unchecked { total += n; } }
}

contract WrappingTest is Targets {
    function setUp() public { targets.push(address(new Wrapping())); }
    function invariant_bug_sumPastAWord() external view { assert(ep.sum(targets[0], "held") == Wrapping(targets[0]).total()); }
}

contract Poking {
    mapping(address => uint256) public held;
    function poke(uint256 slot) external { require(slot > 2 ** 200); assembly { sstore(slot, 1) } }
}

contract PokingTest is Targets {
    function setUp() public { targets.push(address(new Poking())); }
    function invariant_undefined_writeToAnySlot() external view { assert(ep.sum(targets[0], "held") == 0); }
}

contract Nest {
    uint256 depth;
    bool public deep;
    function dive() external { depth++; if (depth == 9) deep = true; (bool done,) = msg.sender.call(""); require(done); depth--; }
}

contract NestTest is Targets {
    function setUp() public { targets.push(address(new Nest())); }
    function invariant_undefined_nineLevels() external view { assert(!Nest(targets[0]).deep()); }
}

contract Lender {
    bool public lending;
    function lend() external { lending = true; (bool done,) = msg.sender.call(""); require(done); lending = false; }
}

contract Oracle {
    Lender immutable lender;
    bool public fooled;
    constructor(Lender it) { lender = it; }
    function look() external { if (lender.lending()) fooled = true; }
}

contract BystanderTest is Targets {
    Oracle oracle;
    function setUp() public { Lender lender = new Lender(); oracle = new Oracle(lender); targets.push(address(lender)); }
    function invariant_bug_contractThatIsNoTarget() external view { assert(!oracle.fooled()); }
}

contract Hatch {
    bool open;
    bool public entered;
    function visit() external { open = true; (bool done,) = msg.sender.call(""); require(done); open = false; }
    receive() external payable { if (open) entered = true; }
}

contract HatchTest is Targets {
    function setUp() public { targets.push(address(new Hatch())); }
    function invariant_bug_throughReceive() external view { assert(!Hatch(payable(targets[0])).entered()); }
}

contract Listener {
    bool public heard;
    function ask() external { (, bytes memory answer) = msg.sender.staticcall(""); if (answer.length == 777) heard = true; }
}

contract ListenerTest is Targets {
    function setUp() public { targets.push(address(new Listener())); }
    function invariant_undefined_longAnswer() external view { assert(!Listener(targets[0]).heard()); }
}

contract Picky {
    bool public refused;
    function pay() external payable { if (!payable(msg.sender).send(msg.value)) refused = true; }
}

contract PickyTest is Targets {
    function setUp() public { targets.push(address(new Picky())); }
    function invariant_bug_transferIsRefused() external view { assert(!Picky(targets[0]).refused()); }
}

contract Doorman {
    bool public sawCode;
    function knock() external { if (msg.sender.code.length > 20000) sawCode = true; }
}

contract DoormanTest is Targets {
    function setUp() public { targets.push(address(new Doorman())); }
    function invariant_undefined_sizeOfCode() external view { assert(!Doorman(targets[0]).sawCode()); }
}

contract Child {
    Parent immutable parent = Parent(msg.sender);
    function ring() external { parent.ring(); }
}

contract Parent {
    mapping(address => bool) isChild;
    Child last;
    uint256 made;
    bool public rung;
    function make() external { last = new Child(); isChild[address(last)] = true; made++; }
    function nudge() external { if (made > 50) last.ring(); }
    function ring() external { require(isChild[msg.sender] && tx.origin != msg.sender); rung = true; }
}

/// @custom:everypath --closed-world
contract ParentTest is Targets {
    function setUp() public { targets.push(address(new Parent())); }
    function invariant_undefined_createdContractCallsBack() external view { assert(!Parent(targets[0]).rung()); }
}

contract Leaper {
    uint256 public n;
    function step() external { n++; }
    function leap() external { require(n > 300); n *= 2 ** 60; }
}

contract LeaperTest is Targets {
    function setUp() public { targets.push(address(new Leaper())); }
    function invariant_undefined_counterLeaps() external view { assert(Leaper(targets[0]).n() < 2 ** 65); }
    function check_undefined_stateThatNoCallsReach() external { ep.anyCalls(); assert(Leaper(targets[0]).n() != 5000); }
}

contract Still { uint256 public n; uint256 m; function step() external { m++; } }

contract StillTest is Targets {
    function setUp() public { targets.push(address(new Still())); }
    function check_vacuous_nothingGetsThere() external { ep.anyCalls(); vm.assume(Still(targets[0]).n() == 1); assert(false); }
    function check_undefined_unknownName() external view { assert(ep.sum(targets[0], "missing") == 0); }
}
