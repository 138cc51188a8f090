pragma solidity ^0.8.24;

import "./Shared.sol";

interface Vm {
    function deployCode(string calldata) external returns (address);
    function prank(address) external;
    function revertToState(uint256) external returns (bool);
    function snapshotState() external returns (uint256);
    function store(address, bytes32, bytes32) external;
    function toString(uint256) external pure returns (string memory);
}

interface Suite {
    function setUp() external;
    function target() external view returns (State);
    function entry() external view returns (address);
    function calledBack() external view returns (bool);
}

Vm constant vm = Vm(VM);

function callTo(uint256 position, uint256 x, address to) pure returns (bytes memory) {
    return abi.encodeWithSignature(string.concat("f", vm.toString(position), "(uint256,address)"), x, to);
}

/// Answers a call by calling each function once, through the entry and then directly.
contract Stranger {
    address immutable entry;
    address immutable target;
    bool isInside;

    constructor(Suite suite) {
        (entry, target) = (suite.entry(), address(suite.target()));
    }

    receive() external payable {
        if (isInside) return;
        isInside = true;
        for (uint256 i; i < 3; i++) entry.call(callTo(i, 0, PLAIN));
        for (uint256 i; i < 3 && target != entry; i++) target.call(callTo(i, 0, PLAIN));
        isInside = false;
    }
}

/// Runs each property of a suite on every input of a small domain. `oracle.rs` says what the bits of an answer mean.
abstract contract Oracle {
    uint256 constant CUT_SHORT = 8;
    uint256 constant SUCCEEDS = 16;
    uint256 constant MOST_STATES = 24;

    struct Domain {
        /// The bit for a failure.
        uint256 bit;
        uint256 numbers;
        address[] addresses;
    }

    Suite suite;
    uint256 public randomUint;

    function number(uint256 position) private pure returns (uint256) {
        return [0, 1, 2, MAGIC, NAME, SECRET][position];
    }

    function fails(bool done, bytes memory output) private pure returns (bool) {
        return !done && keccak256(output) == keccak256(abi.encodeWithSignature("Panic(uint256)", 1));
    }

    /// Reverts with the answers, since forge reports the reason.
    function survey(string memory name, uint256 count, bool hasInvariants) internal {
        suite = Suite(vm.deployCode(name));
        suite.setUp();
        vm.store(address(suite.target()), 0, bytes32(uint256(uint160(address(this)))));
        address stranger = address(new Stranger(suite));
        uint256[] memory answers = new uint256[](count);
        for (uint256 bit = 1; bit <= 4; bit *= 2) {
            Domain memory domain = Domain(bit, bit == 2 ? 6 : 5, new address[](bit == 4 ? 3 : 2));
            for (uint256 i; i < domain.addresses.length; i++) domain.addresses[i] = [PLAIN, address(suite), stranger][i];
            uint256 start = vm.snapshotState();
            hasInvariants ? search(domain, answers) : enumerate(domain, answers, start);
            vm.revertToState(start);
        }
        string memory text;
        for (uint256 i; i < count; i++) text = string.concat(text, vm.toString(answers[i]), " ");
        revert(text);
    }

    function enumerate(Domain memory domain, uint256[] memory answers, uint256 start) private {
        for (uint256 i; i < answers.length; i++) {
            string memory signature = string.concat("check_", vm.toString(i), "(uint256,uint256,address)");
            for (uint256 n; n < domain.numbers ** 2 * domain.addresses.length; n++) {
                randomUint = number(n % domain.numbers);
                uint256 x = number(n / domain.numbers % domain.numbers);
                address to = domain.addresses[n / domain.numbers ** 2];
                (bool done, bytes memory output) = address(suite).call(abi.encodeWithSignature(signature, x, randomUint, to));
                answers[i] |= done ? SUCCEEDS : fails(done, output) ? domain.bit : 0;
                vm.revertToState(start);
            }
        }
    }

    function digest() private view returns (bytes32) {
        return keccak256(abi.encode(suite.target().digest(), suite.calledBack()));
    }

    function check(uint256[] memory answers, uint256 bit) private {
        for (uint256 i; i < answers.length; i++) {
            (bool done,) = address(suite).call(abi.encodeWithSignature(string.concat("invariant_", vm.toString(i), "()")));
            if (!done) answers[i] |= bit;
        }
    }

    function step(Domain memory domain, uint256 n) private returns (bool done) {
        address to = domain.addresses[n / 3 / domain.numbers];
        (address entry, bytes memory data) = (suite.entry(), callTo(n % 3, number(n / 3 % domain.numbers), to));
        vm.prank(to == address(suite) ? PLAIN : to);
        (done,) = entry.call(data);
    }

    /// Breadth first, through the states that calls reach.
    function search(Domain memory domain, uint256[] memory answers) private {
        bytes32[MOST_STATES] memory seen;
        uint256[MOST_STATES] memory snapshots;
        (seen[0], snapshots[0]) = (digest(), vm.snapshotState());
        (uint256 count, uint256 bits) = (1, 0);
        for (uint256 at; at < count; at++) {
            for (uint256 n; n < 3 * domain.numbers * domain.addresses.length; n++) {
                vm.revertToState(snapshots[at]);
                if (step(domain, n)) bits |= SUCCEEDS;
                (bytes32 state, uint256 known) = (digest(), 0);
                while (known < count && seen[known] != state) known++;
                if (known < count) continue;
                check(answers, domain.bit);
                if (count == MOST_STATES) {
                    bits |= CUT_SHORT;
                } else {
                    (seen[count], snapshots[count]) = (state, vm.snapshotState());
                    count++;
                }
            }
        }
        for (uint256 i; i < answers.length; i++) answers[i] |= bits;
    }
}
