//! The opcodes, and what each takes from the stack and leaves there.

use crate::Fork;

#[derive(Clone, Copy)]
pub struct Shape {
    pub takes: u8,
    pub leaves: u8,
    pub since: Fork,
}

macro_rules! opcodes {
    ($($name:ident = $byte:literal, $takes:literal -> $leaves:literal $(since $fork:ident)?;)*) => {
        $(pub const $name: u8 = $byte;)*

        pub fn name(opcode: u8) -> String {
            match opcode {
                $($name => stringify!($name).into(),)*
                PUSH1..=PUSH32 => format!("PUSH{}", opcode - PUSH0),
                DUP1..=DUP16 => format!("DUP{}", opcode - DUP1 + 1),
                SWAP1..=SWAP16 => format!("SWAP{}", opcode - SWAP1 + 1),
                LOG0..=LOG4 => format!("LOG{}", opcode - LOG0),
                _ => "INVALID".into(),
            }
        }

        /// `None` for a byte that is no opcode.
        pub static SHAPES: [Option<Shape>; 256] = {
            let mut shapes = [None; 256];
            $(
                let since = [$(Fork::$fork,)? Fork::Paris][0];
                shapes[$byte] = Some(Shape { takes: $takes, leaves: $leaves, since });
            )*
            let mut n = 0;
            while n < 32 {
                shapes[(PUSH1 + n) as usize] = Some(Shape { takes: 0, leaves: 1, since: Fork::Paris });
                if n < 16 {
                    shapes[(DUP1 + n) as usize] = Some(Shape { takes: n + 1, leaves: n + 2, since: Fork::Paris });
                    shapes[(SWAP1 + n) as usize] = Some(Shape { takes: n + 2, leaves: n + 2, since: Fork::Paris });
                }
                if n < 5 {
                    shapes[(LOG0 + n) as usize] = Some(Shape { takes: n + 2, leaves: 0, since: Fork::Paris });
                }
                n += 1;
            }
            shapes
        };
    };
}

opcodes! {
    STOP = 0x00, 0 -> 0;
    ADD = 0x01, 2 -> 1;
    MUL = 0x02, 2 -> 1;
    SUB = 0x03, 2 -> 1;
    DIV = 0x04, 2 -> 1;
    SDIV = 0x05, 2 -> 1;
    MOD = 0x06, 2 -> 1;
    SMOD = 0x07, 2 -> 1;
    ADDMOD = 0x08, 3 -> 1;
    MULMOD = 0x09, 3 -> 1;
    EXP = 0x0a, 2 -> 1;
    SIGNEXTEND = 0x0b, 2 -> 1;
    LT = 0x10, 2 -> 1;
    GT = 0x11, 2 -> 1;
    SLT = 0x12, 2 -> 1;
    SGT = 0x13, 2 -> 1;
    EQ = 0x14, 2 -> 1;
    ISZERO = 0x15, 1 -> 1;
    AND = 0x16, 2 -> 1;
    OR = 0x17, 2 -> 1;
    XOR = 0x18, 2 -> 1;
    NOT = 0x19, 1 -> 1;
    BYTE = 0x1a, 2 -> 1;
    SHL = 0x1b, 2 -> 1;
    SHR = 0x1c, 2 -> 1;
    SAR = 0x1d, 2 -> 1;
    CLZ = 0x1e, 1 -> 1 since Osaka;
    KECCAK256 = 0x20, 2 -> 1;
    ADDRESS = 0x30, 0 -> 1;
    BALANCE = 0x31, 1 -> 1;
    ORIGIN = 0x32, 0 -> 1;
    CALLER = 0x33, 0 -> 1;
    CALLVALUE = 0x34, 0 -> 1;
    CALLDATALOAD = 0x35, 1 -> 1;
    CALLDATASIZE = 0x36, 0 -> 1;
    CALLDATACOPY = 0x37, 3 -> 0;
    CODESIZE = 0x38, 0 -> 1;
    CODECOPY = 0x39, 3 -> 0;
    GASPRICE = 0x3a, 0 -> 1;
    EXTCODESIZE = 0x3b, 1 -> 1;
    EXTCODECOPY = 0x3c, 4 -> 0;
    RETURNDATASIZE = 0x3d, 0 -> 1;
    RETURNDATACOPY = 0x3e, 3 -> 0;
    EXTCODEHASH = 0x3f, 1 -> 1;
    BLOCKHASH = 0x40, 1 -> 1;
    COINBASE = 0x41, 0 -> 1;
    TIMESTAMP = 0x42, 0 -> 1;
    NUMBER = 0x43, 0 -> 1;
    PREVRANDAO = 0x44, 0 -> 1;
    GASLIMIT = 0x45, 0 -> 1;
    CHAINID = 0x46, 0 -> 1;
    SELFBALANCE = 0x47, 0 -> 1;
    BASEFEE = 0x48, 0 -> 1;
    BLOBHASH = 0x49, 1 -> 1 since Cancun;
    BLOBBASEFEE = 0x4a, 0 -> 1 since Cancun;
    POP = 0x50, 1 -> 0;
    MLOAD = 0x51, 1 -> 1;
    MSTORE = 0x52, 2 -> 0;
    MSTORE8 = 0x53, 2 -> 0;
    SLOAD = 0x54, 1 -> 1;
    SSTORE = 0x55, 2 -> 0;
    JUMP = 0x56, 1 -> 0;
    JUMPI = 0x57, 2 -> 0;
    PC = 0x58, 0 -> 1;
    MSIZE = 0x59, 0 -> 1;
    GAS = 0x5a, 0 -> 1;
    JUMPDEST = 0x5b, 0 -> 0;
    TLOAD = 0x5c, 1 -> 1 since Cancun;
    TSTORE = 0x5d, 2 -> 0 since Cancun;
    MCOPY = 0x5e, 3 -> 0 since Cancun;
    PUSH0 = 0x5f, 0 -> 1 since Shanghai;
    CREATE = 0xf0, 3 -> 1;
    CALL = 0xf1, 7 -> 1;
    CALLCODE = 0xf2, 7 -> 1;
    RETURN = 0xf3, 2 -> 0;
    DELEGATECALL = 0xf4, 6 -> 1;
    CREATE2 = 0xf5, 4 -> 1;
    STATICCALL = 0xfa, 6 -> 1;
    REVERT = 0xfd, 2 -> 0;
    SELFDESTRUCT = 0xff, 1 -> 0;
}

pub const PUSH1: u8 = 0x60;
pub const PUSH32: u8 = 0x7f;
pub const DUP1: u8 = 0x80;
pub const DUP16: u8 = 0x8f;
pub const SWAP1: u8 = 0x90;
pub const SWAP16: u8 = 0x9f;
pub const LOG0: u8 = 0xa0;
pub const LOG4: u8 = 0xa4;
pub const INVALID: u8 = 0xfe;

/// How many bytes of data follow the opcode.
#[inline]
pub fn immediate_length(opcode: u8) -> usize {
    if (PUSH1..=PUSH32).contains(&opcode) { usize::from(opcode - PUSH0) } else { 0 }
}

/// The position and opcode of each instruction.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let next = |&pc: &usize| code.get(pc).map(|&opcode| pc + 1 + immediate_length(opcode));
    std::iter::successors(Some(0), next).map_while(|pc| Some((pc, *code.get(pc)?)))
}
