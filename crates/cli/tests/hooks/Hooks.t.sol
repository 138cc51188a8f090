pragma solidity ^0.8.24;

struct Log {
    bytes32[] topics;
    bytes data;
    address emitter;
}

interface Vm {
    function expectCall(address, bytes calldata, uint64) external;
    function getRecordedLogs() external returns (Log[] memory);
    function mockCall(address, bytes calldata, bytes calldata) external;
    function recordLogs() external;
    function registerMappingSstoreHook(address, bytes32, bytes4) external;
    function registerSloadHook(address, bytes4) external;
    function registerSstoreHook(address, bytes4) external;
}

Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));

contract Bank {
    uint256 public total;
    mapping(address => uint256) public held;
    mapping(address => mapping(uint256 => uint256)) public lent;

    function setTotal(uint256 amount) public {
        total = amount;
    }

    function setEither(bool isTwice, uint256 amount) external {
        if (isTwice) setTotal(1);
        setTotal(amount);
    }

    function setAndRevert(uint256 amount) external {
        total = amount;
        revert();
    }

    function setAfterCall(uint256 amount) external returns (uint256 size) {
        this.total();
        total = amount;
        assembly {
            size := returndatasize()
        }
    }

    function mint(address to, uint64 amount) external {
        total += amount;
        held[to] += amount;
    }

    function move(address from, address to, uint64 amount) external virtual {
        held[from] -= amount;
        held[to] += amount;
    }

    function lend(address to, uint256 id, uint256 amount) external {
        lent[to][id] = amount;
    }

    function slotOf(address key) external pure returns (bytes32) {
        return keccak256(abi.encode(key, 1));
    }

    function write(bytes32 slot, uint256 value) external {
        assembly {
            sstore(slot, value)
        }
    }
}

/// A move to oneself makes money.
contract CachingBank is Bank {
    function move(address from, address to, uint64 amount) external override {
        (uint256 mine, uint256 theirs) = (held[from], held[to]);
        held[from] = mine - amount;
        held[to] = theirs + amount;
    }
}

contract Proxy {
    function forward(address to, bytes calldata input) external {
        (bool done,) = to.delegatecall(input);
        require(done);
    }
}

abstract contract Listener {
    Bank bank = new Bank();
    uint256 calls;
    bytes32[4] seen;

    event Heard();

    function onLoad(address account, bytes32 slot, bytes32 value) external {
        onStore(account, slot, value, 0);
    }

    function onStore(address account, bytes32 slot, bytes32 old, bytes32 value) public {
        require(msg.sender == address(vm));
        calls++;
        seen = [bytes32(uint256(uint160(account))), slot, old, value];
    }

    function saw(address account, uint256 slot, uint256 old, uint256 value) internal view returns (bool) {
        return uint256(seen[0]) == uint160(account) && uint256(seen[1]) == slot && uint256(seen[2]) == old
            && uint256(seen[3]) == value;
    }
}

contract RawTest is Listener {
    function refuse(address, bytes32, bytes32, bytes32 value) external pure {
        require(uint256(value) != 7, "seven");
    }

    function insist(address, bytes32, bytes32, bytes32 value) external pure {
        assert(uint256(value) != 0xfeedbeef * 3);
    }

    function meddle(address, bytes32, bytes32, bytes32) external {
        calls++;
        bank.setTotal(bank.total() / 2);
        emit Heard();
    }

    function mock(address, bytes32, bytes32, bytes32) external {
        vm.mockCall(address(bank), "", "");
    }

    function hook(bytes4 callback) private {
        vm.registerSstoreHook(address(bank), callback);
    }

    function check_ok_store(uint256 old, uint256 value) external {
        bank.setTotal(old);
        hook(this.onStore.selector);
        bank.setTotal(value);
        assert(calls == 1 && saw(address(bank), 0, old, value) && bank.total() == value);
    }

    function check_ok_loadInStaticCall(uint256 value) external {
        vm.registerSloadHook(address(bank), this.onLoad.selector);
        bank.setTotal(value);
        assert(calls == 0 && bank.total() == value);
        assert(calls == 1 && saw(address(bank), 0, value, 0));
    }

    /// The summary of the first calls must not serve the last.
    function check_bug_hookAfterSummary(uint256 value) external {
        for (uint256 i; i < 8; i++) bank.setEither(value > i, value);
        hook(this.onStore.selector);
        bank.setEither(value > 8, value);
        assert(calls == 0);
    }

    function check_ok_mergedPaths(bool[3] calldata isTwice, uint256 value) external {
        hook(this.onStore.selector);
        uint256 expected;
        for (uint256 i; i < 3; i++) {
            bank.setEither(isTwice[i], value);
            expected += isTwice[i] ? 2 : 1;
        }
        assert(calls == expected);
    }

    function check_ok_hookOnSomePaths(uint8 way) external {
        if (way == 1) hook(this.onStore.selector);
        if (way == 2) hook(this.refuse.selector);
        bank.setTotal(1);
        assert(calls == (way == 1 ? 1 : 0));
    }

    function check_ok_laterHookReplaces() external {
        hook(this.refuse.selector);
        hook(this.onStore.selector);
        bank.setTotal(7);
        assert(calls == 1);
    }

    function hookAndRevert() external {
        hook(this.onStore.selector);
        revert();
    }

    function check_ok_revertUndoesCallbackButNotHook(uint256 value) external {
        try this.hookAndRevert() {} catch {}
        try bank.setAndRevert(value) {} catch {}
        assert(calls == 0);
        bank.setTotal(value);
        assert(calls == 1);
    }

    function check_ok_revertPropagates(uint256 value) external {
        hook(this.refuse.selector);
        try bank.setTotal(value) {
            assert(value != 7);
        } catch Error(string memory reason) {
            assert(value == 7 && bytes(reason).length == 5 && bank.total() == 0);
            hook(this.onStore.selector);
            bank.setTotal(1);
            assert(calls == 1);
        }
    }

    function check_bug_assertionInCallback(uint256 value) external {
        hook(this.insist.selector);
        bank.setTotal(value);
    }

    function check_ok_callbackIsHidden(uint256 value) external {
        hook(this.meddle.selector);
        vm.mockCall(address(bank), abi.encodeCall(bank.total, ()), abi.encode(100));
        vm.expectCall(address(bank), abi.encodePacked(bank.setTotal.selector), 1);
        vm.registerSloadHook(address(bank), this.onLoad.selector);
        vm.recordLogs();
        bank.setTotal(value);
        assert(calls == 1 && vm.getRecordedLogs().length == 0);
        bank.mint(address(0), 0);
        assert(bank.total() == 100);
    }

    function check_ok_returnDataStays(uint256 value) external {
        hook(this.onStore.selector);
        assert(bank.setAfterCall(value) == 32 && calls == 1);
    }

    function check_ok_delegateUsesProxy(uint256 value) external {
        Proxy proxy = new Proxy();
        hook(this.refuse.selector);
        vm.registerSstoreHook(address(proxy), this.onStore.selector);
        proxy.forward(address(bank), abi.encodeCall(bank.setTotal, (value)));
        assert(calls == 1 && saw(address(proxy), 0, 0, value));
    }

    function cost(Bank of_) private returns (uint256 gas) {
        of_.total();
        gas = gasleft();
        of_.setTotal(1);
        gas -= gasleft();
    }

    function check_ok_callbackCostsNothing() external {
        (Bank plain, Bank hooked) = (new Bank(), new Bank());
        vm.registerSstoreHook(address(hooked), this.onStore.selector);
        assert(cost(plain) == cost(hooked));
        uint256 gas = gasleft();
        assert(calls == 1 && gas - gasleft() > 2100);
    }

    function check_unknown_mockInCallback() external {
        hook(this.mock.selector);
        bank.setTotal(1);
    }
}

abstract contract Summing is Listener {
    uint256 sum;
    bytes32[] keys;

    function onEntry(address account, bytes32 slot, bytes32 root, bytes32[] calldata path, bytes32 old, bytes32 value)
        external
    {
        onStore(account, slot, old, value);
        assert(uint256(root) == path.length);
        keys = path;
    }

    function onHeld(address, bytes32, bytes32, bytes32[] calldata, bytes32 old, bytes32 value) external {
        require(msg.sender == address(vm));
        unchecked {
            sum += uint256(value) - uint256(old);
        }
    }

    function hook(uint256 root, bytes4 callback) internal {
        vm.registerMappingSstoreHook(address(bank), bytes32(root), callback);
    }
}

contract MappingTest is Summing {
    bytes32 stale;

    function setUp() external {
        hook(1, this.onEntry.selector);
        stale = bank.slotOf(address(1));
    }

    function check_ok_entry(address to, uint64 amount, uint256 id) external {
        bank.mint(to, amount);
        bank.lend(to, id, amount);
        assert(calls == 1 && saw(address(bank), uint256(bank.slotOf(to)), 0, amount));
        assert(keys.length == 1 && uint256(keys[0]) == uint160(to));
    }

    function check_ok_nestedKeys(address to, uint256 id, uint256 amount) external {
        hook(2, this.onEntry.selector);
        bank.lend(to, id, amount);
        assert(calls == 1 && keys.length == 2 && uint256(keys[0]) == uint160(to) && uint256(keys[1]) == id);
    }

    function check_ok_onlyFreshAndWholeHashes(address key) external {
        bank.write(stale, 1);
        bytes32 slot = bank.slotOf(key);
        bank.write(bytes32(uint256(slot) + 1), 1);
        assert(calls == 0);
        bank.write(slot, 1);
        assert(calls == 1);
        hook(2, this.onEntry.selector);
        bank.write(slot, 2);
        assert(calls == 1);
    }

    /// The slot comes from the caller, and is an entry only if it equals the hash.
    function check_bug_slotMayBeEntry(address key, address other) external {
        bank.slotOf(key);
        bank.write(keccak256(abi.encode(other, 1)), 1);
        assert(calls == 0);
    }

    function test_ok_rawAndMappingConflict() external {
        try vm.registerSstoreHook(address(bank), this.onStore.selector) {
            assert(false);
        } catch {}
        vm.registerSstoreHook(address(1), this.onStore.selector);
        try vm.registerMappingSstoreHook(address(1), 0, this.onEntry.selector) {
            assert(false);
        } catch {}
    }
}

abstract contract Ghost is Summing {
    struct Selectors {
        address target;
        bytes4[] selectors;
    }

    function targetSelectors() external view returns (Selectors[] memory all) {
        all = new Selectors[](1);
        all[0] = Selectors(address(bank), new bytes4[](2));
        (all[0].selectors[0], all[0].selectors[1]) = (bank.mint.selector, bank.move.selector);
    }

    function targetContracts() external view returns (address[] memory all) {
        all = new address[](1);
        all[0] = address(bank);
    }
}

contract GhostTest is Ghost {
    function setUp() external {
        hook(1, this.onHeld.selector);
    }

    function invariant_ok_sumIsTotal() external view {
        assert(sum == bank.total());
    }
}

contract CachingGhostTest is Ghost {
    function setUp() external {
        bank = new CachingBank();
        hook(1, this.onHeld.selector);
    }

    function invariant_bug_sumIsTotal() external view {
        assert(sum == bank.total());
    }
}

/// Its callback trusts any caller.
contract Counter {
    uint256 public count;
    uint256 public heard;

    constructor() {
        vm.registerSstoreHook(address(this), this.onStore.selector);
    }

    function add() external {
        count++;
    }

    function onStore(address, bytes32, bytes32, bytes32) external {
        heard++;
    }
}

contract CallbackIsNoTargetTest {
    Counter counter;

    function setUp() external {
        counter = new Counter();
    }

    function invariant_ok_heardEachStore() external view {
        assert(counter.heard() == counter.count());
    }
}
