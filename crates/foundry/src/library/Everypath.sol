// SPDX-License-Identifier: MIT
pragma solidity >=0.8.13;

/// What `everypath verify` answers at the address of `ep`. Targets and senders are chosen as for invariants.
interface Everypath {
    /// One successful call of any target, with any arguments, from any sender.
    function anyCall() external returns (address target, bytes4 selector, address sender);

    /// Any number of such calls, or none.
    function anyCalls() external;

    /// The sum of a mapping's entries. "position.debt" names a field of the structs in the mapping `position`.
    function sum(address account, string calldata variable) external view returns (uint256);

    /// An account whose code may do anything that code can.
    function unknownContract() external returns (address);
}

/// Has the functions of `Everypath`. Where nothing answers them, as under forge, each skips the test.
type EverypathCheats is address;

using EverypathCalls for EverypathCheats global;

EverypathCheats constant ep = EverypathCheats.wrap(address(uint160(uint256(keccak256("everypath cheat code")))));

library EverypathCalls {
    address private constant VM = address(uint160(uint256(keccak256("hevm cheat code"))));

    function anyCall(EverypathCheats self) internal returns (address target, bytes4 selector, address sender) {
        return engine(self).anyCall();
    }

    function anyCalls(EverypathCheats self) internal {
        engine(self).anyCalls();
    }

    function sum(EverypathCheats self, address account, string memory variable) internal view returns (uint256) {
        return engine(self).sum(account, variable);
    }

    function unknownContract(EverypathCheats self) internal returns (address) {
        return engine(self).unknownContract();
    }

    /// In `setUp`, it skips the whole contract. Forge fails an invariant that has parameters before it runs any of it.
    function skipUnderForge(EverypathCheats self) internal view {
        if (EverypathCheats.unwrap(self).code.length > 0) return;
        string memory reason = "it is skipped, since it needs `everypath verify`";
        (bool hasReturned,) = VM.staticcall(abi.encodeWithSignature("skip(bool,string)", true, reason));
        require(!hasReturned, reason);
        // This is what `skip` reverts with in the test's own frame. In a contract that the test calls, it gives an error.
        bytes memory output = abi.encodePacked("FOUNDRY::SKIP", reason);
        assembly ("memory-safe") {
            revert(add(output, 32), mload(output))
        }
    }

    function engine(EverypathCheats self) private view returns (Everypath) {
        skipUnderForge(self);
        return Everypath(EverypathCheats.unwrap(self));
    }
}
