pragma solidity ^0.8.24;

uint256 constant MAGIC = 123456789;
uint256 constant SEED = 987654321987654321;
uint256 constant SECRET = 7 * SEED;
uint256 constant NAME = uint256(bytes32("a name that fills one whole word"));
// The optimiser folds this to 20 bytes.
address constant ADDRESS_OF_NAME = address(uint160(uint256(keccak256("a name that fills one whole word"))));
address constant PLAIN = address(0xabcd);
address constant VM = 0x7109709ECfa91a80626fF3989D68f67F5b1DD12D;

interface Dice {
    function randomUint() external returns (uint256);
}

abstract contract State {
    /// In the first slot, where the oracle puts its own address.
    address dice = VM;
    uint256 public count;
    bool public open;
    bool busy;
    uint256 key;
    address hook = PLAIN;
    bytes32 sink;
    mapping(uint256 => uint256) slots;
    address immutable owner = msg.sender;

    constructor(uint256 first) {
        key = first;
    }

    /// Makes a function worth a summary.
    function toil() internal pure {
        for (uint256 i; i < 60; i++) {}
    }

    function draw() internal returns (uint256) {
        return Dice(dice).randomUint();
    }

    function ping(address to) internal returns (bool done) {
        (done,) = to.call("");
    }

    function digest() external view returns (bytes32) {
        uint256[6] memory marks = [slots[0], slots[1], slots[2], slots[MAGIC], slots[NAME], slots[SECRET]];
        return keccak256(abi.encode(count, open, busy, key, hook, marks));
    }
}

abstract contract Fixture {
    address public entry;
    bool public calledBack;
    uint256 seed = SEED;
    bytes32 sink;
    address immutable suite = address(this);

    receive() external payable {
        calledBack = true;
    }

    function targetContracts() external view returns (address[] memory only) {
        only = new address[](1);
        only[0] = entry;
    }
}
