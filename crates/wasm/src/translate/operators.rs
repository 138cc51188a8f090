//! The operators that do not touch the structure of a function.

use crate::instruction::{Access, Binary, Instruction, MemoryOp, Order, TableOp, Trap, Unary};
use crate::program::{Instance, Program};
use everypath_term::{FloatOp, Op};
use wasmparser::MemArg;
use wasmparser::Operator::{self, *};

pub fn plain(program: &Program, instance: &Instance, operator: &Operator<'_>) -> Instruction {
    let table = |index: u32| instance.tables[index as usize];
    let memory = |op: MemoryOp| Instruction::Memory(instance.memories[0], op);
    match *operator {
        Unreachable => Instruction::Trap(Trap::Unreachable),
        Return => Instruction::Return,
        Call { function_index } => {
            let function = instance.functions[function_index as usize];
            match program.functions[function as usize].code[..] {
                [.., Instruction::Host(host), Instruction::Return]
                    if program.functions[function as usize].name.is_none() =>
                {
                    Instruction::Host(host)
                }
                _ => Instruction::Call(function),
            }
        }
        CallIndirect { type_index, table_index } => {
            Instruction::CallIndirect { table: table(table_index), signature: instance.signatures[type_index as usize] }
        }
        Drop => Instruction::Drop,
        Select | TypedSelect { .. } => Instruction::Select,
        GlobalGet { global_index } => {
            let number = instance.globals[global_index as usize];
            match program.globals[number as usize] {
                global if global.is_mutable => Instruction::GlobalGet(number),
                global => Instruction::Const(global.kind.width(), global.initial),
            }
        }
        GlobalSet { global_index } => Instruction::GlobalSet(instance.globals[global_index as usize]),
        I32Const { value } => Instruction::Const(32, (value as u32).into()),
        I64Const { value } => Instruction::Const(64, value as u64),
        F32Const { value } => Instruction::Const(32, value.bits().into()),
        F64Const { value } => Instruction::Const(64, value.bits()),
        RefNull { .. } => Instruction::Const(32, 0),
        RefFunc { function_index } => {
            Instruction::Const(32, u64::from(instance.functions[function_index as usize]) + 1)
        }
        MemorySize { .. } => memory(MemoryOp::Size),
        MemoryGrow { .. } => memory(MemoryOp::Grow),
        MemoryFill { .. } => memory(MemoryOp::Fill),
        MemoryCopy { .. } => memory(MemoryOp::Copy),
        MemoryInit { data_index, .. } => memory(MemoryOp::Init(instance.first_data + data_index)),
        DataDrop { data_index } => Instruction::DropData(instance.first_data + data_index),
        TableGet { table: index } => Instruction::Table(table(index), TableOp::Get),
        TableSet { table: index } => Instruction::Table(table(index), TableOp::Set),
        TableSize { table: index } => Instruction::Table(table(index), TableOp::Size),
        TableGrow { table: index } => Instruction::Table(table(index), TableOp::Grow),
        TableFill { table: index } => Instruction::Table(table(index), TableOp::Fill),
        TableCopy { dst_table, src_table } => Instruction::Table(table(dst_table), TableOp::CopyFrom(table(src_table))),
        TableInit { elem_index, table: index } => {
            Instruction::Table(table(index), TableOp::Init(instance.first_elements + elem_index))
        }
        ElemDrop { elem_index } => Instruction::DropElements(instance.first_elements + elem_index),
        _ => (access(instance, operator))
            .or_else(|| unary(operator).map(Instruction::Unary))
            .or_else(|| binary(operator).map(Instruction::Binary))
            .unwrap_or_else(|| unreachable!("validation refuses {operator:?}")),
    }
}

fn access(instance: &Instance, operator: &Operator<'_>) -> Option<Instruction> {
    let access = |memarg: MemArg, bytes| Access { memory: instance.memories[0], offset: memarg.offset as u32, bytes };
    let load = |memarg, bytes, width, is_signed| Instruction::Load { access: access(memarg, bytes), width, is_signed };
    let store = |memarg, bytes, is_float| Instruction::Store { access: access(memarg, bytes), is_float };
    Some(match *operator {
        I32Load { memarg } | F32Load { memarg } => load(memarg, 4, 32, false),
        I64Load { memarg } | F64Load { memarg } => load(memarg, 8, 64, false),
        I32Load8S { memarg } => load(memarg, 1, 32, true),
        I32Load8U { memarg } => load(memarg, 1, 32, false),
        I32Load16S { memarg } => load(memarg, 2, 32, true),
        I32Load16U { memarg } => load(memarg, 2, 32, false),
        I64Load8S { memarg } => load(memarg, 1, 64, true),
        I64Load8U { memarg } => load(memarg, 1, 64, false),
        I64Load16S { memarg } => load(memarg, 2, 64, true),
        I64Load16U { memarg } => load(memarg, 2, 64, false),
        I64Load32S { memarg } => load(memarg, 4, 64, true),
        I64Load32U { memarg } => load(memarg, 4, 64, false),
        I32Store8 { memarg } | I64Store8 { memarg } => store(memarg, 1, false),
        I32Store16 { memarg } | I64Store16 { memarg } => store(memarg, 2, false),
        I32Store { memarg } | I64Store32 { memarg } => store(memarg, 4, false),
        I64Store { memarg } => store(memarg, 8, false),
        F32Store { memarg } => store(memarg, 4, true),
        F64Store { memarg } => store(memarg, 8, true),
        _ => return None,
    })
}

fn unary(operator: &Operator<'_>) -> Option<Unary> {
    use FloatOp::{FromSigned, FromUnsigned, ToSigned, ToUnsigned};
    Some(match operator {
        I32Eqz | I64Eqz | RefIsNull => Unary::IsZero,
        I32Clz | I64Clz => Unary::LeadingZeros,
        I32Ctz | I64Ctz => Unary::TrailingZeros,
        I32Popcnt | I64Popcnt => Unary::CountOnes,
        I32WrapI64 => Unary::Resize(32),
        I64ExtendI32U => Unary::Resize(64),
        I32Extend8S => Unary::SignExtend(8, 32),
        I32Extend16S => Unary::SignExtend(16, 32),
        I64Extend8S => Unary::SignExtend(8, 64),
        I64Extend16S => Unary::SignExtend(16, 64),
        I64Extend32S | I64ExtendI32S => Unary::SignExtend(32, 64),
        F32Abs | F64Abs => Unary::Magnitude,
        F32Neg | F64Neg => Unary::Negate,
        F32Sqrt | F64Sqrt => Unary::Float(FloatOp::Sqrt),
        F32Ceil | F64Ceil => Unary::Float(FloatOp::Ceil),
        F32Floor | F64Floor => Unary::Float(FloatOp::Floor),
        F32Trunc | F64Trunc => Unary::Float(FloatOp::Trunc),
        F32Nearest | F64Nearest => Unary::Float(FloatOp::Nearest),
        F32DemoteF64 => Unary::Convert(FloatOp::Resize, 32),
        F64PromoteF32 => Unary::Convert(FloatOp::Resize, 64),
        F32ConvertI32S | F32ConvertI64S => Unary::Convert(FromSigned, 32),
        F32ConvertI32U | F32ConvertI64U => Unary::Convert(FromUnsigned, 32),
        F64ConvertI32S | F64ConvertI64S => Unary::Convert(FromSigned, 64),
        F64ConvertI32U | F64ConvertI64U => Unary::Convert(FromUnsigned, 64),
        I32TruncSatF32S | I32TruncSatF64S => Unary::Convert(ToSigned, 32),
        I32TruncSatF32U | I32TruncSatF64U => Unary::Convert(ToUnsigned, 32),
        I64TruncSatF32S | I64TruncSatF64S => Unary::Convert(ToSigned, 64),
        I64TruncSatF32U | I64TruncSatF64U => Unary::Convert(ToUnsigned, 64),
        I32TruncF32S | I32TruncF64S => Unary::Truncate(ToSigned, 32),
        I32TruncF32U | I32TruncF64U => Unary::Truncate(ToUnsigned, 32),
        I64TruncF32S | I64TruncF64S => Unary::Truncate(ToSigned, 64),
        I64TruncF32U | I64TruncF64U => Unary::Truncate(ToUnsigned, 64),
        I32ReinterpretF32 | I64ReinterpretF64 => Unary::BitsOfFloat,
        _ => return None,
    })
}

fn binary(operator: &Operator<'_>) -> Option<Binary> {
    Some(match operator {
        I32Add | I64Add => Binary::Add,
        I32Sub | I64Sub => Binary::Sub,
        I32Mul | I64Mul => Binary::Plain(Op::Mul),
        I32And | I64And => Binary::Plain(Op::And),
        I32Or | I64Or => Binary::Plain(Op::Or),
        I32Xor | I64Xor => Binary::Plain(Op::Xor),
        I32DivS | I64DivS => Binary::Divide(Op::Sdiv),
        I32DivU | I64DivU => Binary::Divide(Op::Udiv),
        I32RemS | I64RemS => Binary::Divide(Op::Srem),
        I32RemU | I64RemU => Binary::Divide(Op::Urem),
        I32Shl | I64Shl => Binary::Shift(Op::Shl),
        I32ShrS | I64ShrS => Binary::Shift(Op::Ashr),
        I32ShrU | I64ShrU => Binary::Shift(Op::Lshr),
        I32Rotl | I64Rotl => Binary::RotateLeft,
        I32Rotr | I64Rotr => Binary::RotateRight,
        I32Eq | I64Eq => Binary::Equal,
        I32Ne | I64Ne => Binary::NotEqual,
        I32LtS | I64LtS => Binary::Signed(Order::Less),
        I32GtS | I64GtS => Binary::Signed(Order::Greater),
        I32LeS | I64LeS => Binary::Signed(Order::AtMost),
        I32GeS | I64GeS => Binary::Signed(Order::AtLeast),
        I32LtU | I64LtU => Binary::Unsigned(Order::Less),
        I32GtU | I64GtU => Binary::Unsigned(Order::Greater),
        I32LeU | I64LeU => Binary::Unsigned(Order::AtMost),
        I32GeU | I64GeU => Binary::Unsigned(Order::AtLeast),
        F32Add | F64Add => Binary::Float(FloatOp::Add),
        F32Sub | F64Sub => Binary::Float(FloatOp::Sub),
        F32Mul | F64Mul => Binary::Float(FloatOp::Mul),
        F32Div | F64Div => Binary::Float(FloatOp::Div),
        F32Eq | F64Eq => Binary::FloatEqual,
        F32Ne | F64Ne => Binary::FloatNotEqual,
        F32Lt | F64Lt => Binary::FloatOrder(Order::Less),
        F32Gt | F64Gt => Binary::FloatOrder(Order::Greater),
        F32Le | F64Le => Binary::FloatOrder(Order::AtMost),
        F32Ge | F64Ge => Binary::FloatOrder(Order::AtLeast),
        F32Min | F64Min => Binary::Least,
        F32Max | F64Max => Binary::Greatest,
        F32Copysign | F64Copysign => Binary::CopySign,
        _ => return None,
    })
}
