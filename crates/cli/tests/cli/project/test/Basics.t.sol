// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

interface Vm {
    function assertEq(uint256 left, uint256 right) external pure;
    function assume(bool condition) external pure;
    function createFork(string calldata url) external returns (uint256);
    function infiniteGas() external;
}

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

contract Layers {
    uint256 public countA;
    uint256 public countB;
    uint256 public countC;
    bool viaB;

    function setViaB(bool value) public {
        viaB = value;
    }

    function A() public {
        countA++;
        if (viaB) B();
        C();
    }

    function B() public {
        countB++;
        C();
    }

    function C() public {
        countC++;
    }
}

contract Branching {
    Layers layers;

    function setUp() public {
        layers = new Layers();
    }

    function play(bool viaB) internal {
        vm.infiniteGas();
        vm.assume(viaB);
        layers.setViaB(viaB);
        layers.A();
        layers.B();
        layers.C();
    }

    function testExample(bool viaB) external {
        play(viaB);
        vm.assertEq(layers.countC(), 4);
    }

    function testMiscount(bool viaB) external {
        play(viaB);
        vm.assertEq(layers.countC(), 5);
    }
}

contract Verdicts {
    enum Side {
        Buy,
        Sell
    }

    struct Order {
        Side side;
        int16 price;
    }

    function check_bounded(bytes[] calldata parts) public pure {
        for (uint256 i; i < parts.length; i++) assert(uint256(keccak256(parts[i])) != parts[i].length);
    }

    function check_proved(uint256 a, uint256 b) public pure {
        assert(a / b * b <= a);
    }

    function check_provedWithoutSolver(uint8 a) public pure {
        assert(uint256(a) < 256);
    }

    function check_tested(uint256 a) public pure {
        assert(uint256(keccak256(abi.encode(a))) >> 192 != 7);
    }

    function check_unknown() public {
        vm.createFork("mainnet");
    }

    function check_vacuous(uint256 a) public pure {
        require(a + 1 < a);
    }

    function test_refuted(Order memory order, string memory note) public pure {
        require(order.side != Side.Sell || order.price != -300 || bytes(note).length != 0, "<b>\x1b[31m");
    }
}
