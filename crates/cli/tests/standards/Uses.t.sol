pragma solidity ^0.8.24;

import {ep, Everypath} from "test/Everypath.sol";

interface Vm {
    function etch(address, bytes calldata) external;
    function expectRevert() external;
    function prank(address) external;
}

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

contract Points {
    mapping(address => uint256) held;
    uint256 public total;

    function earn(uint64 amount) external {
        held[msg.sender] += amount;
        total += amount;
    }

    function refuse() external pure {
        revert();
    }
}

contract Auditor {
    function sumOf(Points points) external view returns (uint256) {
        return ep.sum(address(points), "held");
    }
}

contract Uses {
    Points points;
    Auditor auditor;

    function setUp() external {
        (points, auditor) = (new Points(), new Auditor());
    }

    function test_skipped_anyCall() external {
        ep.anyCall();
    }

    function test_skipped_anyCalls(uint256) external {
        ep.anyCalls();
    }

    function test_skipped_unknownContract() external {
        vm.prank(address(0xA11CE));
        ep.unknownContract();
    }

    function test_skipped_view() external view {
        assert(ep.sum(address(points), "held") == 0);
    }

    function test_skipped_inAnotherContract(uint256) external view {
        assert(auditor.sumOf(points) == 0);
    }

    function test_skipped_afterExpectedRevert() external {
        vm.expectRevert();
        points.refuse();
        ep.anyCalls();
    }

    function invariant_skipped_view() external view {
        assert(ep.sum(address(points), "held") == points.total());
    }

    function invariant_skipped_inAnotherContract() external view {
        assert(auditor.sumOf(points) == points.total());
    }

    function test_passes_withoutIt() external view {
        assert(points.total() == 0);
    }

    function test_passes_withStandIn() external {
        vm.etch(address(uint160(uint256(keccak256("everypath cheat code")))), type(StandIn).runtimeCode);
        ep.skipUnderForge();
        ep.anyCalls();
        (address target, bytes4 selector, address sender) = ep.anyCall();
        assert(target == address(1) && selector == "abcd" && sender == address(this));
        assert(ep.sum(address(7), "held") == 11 && ep.unknownContract() == address(2));
    }
}

contract StandIn is Everypath {
    uint160 calls;

    function anyCall() external returns (address, bytes4, address) {
        return (address(calls++), "abcd", msg.sender);
    }

    function anyCalls() external {
        calls++;
    }

    function sum(address account, string calldata variable) external pure returns (uint256) {
        return uint160(account) + bytes(variable).length;
    }

    function unknownContract() external view returns (address) {
        return address(calls);
    }
}

contract InSetUp {
    function setUp() external {
        ep.unknownContract();
    }

    function test_neverRuns() external pure {
        assert(false);
    }
}

contract InConstructor {
    address other = ep.unknownContract();

    function test_neverRuns() external pure {
        assert(false);
    }
}

contract WithParameters {
    Points points;

    function setUp() external {
        ep.skipUnderForge();
        points = new Points();
    }

    function invariant_neverRuns(uint256 any) external view {
        assert(points.total() >= any & 0);
    }
}
