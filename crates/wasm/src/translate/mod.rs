//! From a function's body to flat instructions. The validator supplies the height of the stack at each branch.

mod operators;

use crate::instruction::{Branch, Instruction, LOCALS, PARAMETERS};
use crate::program::{Instance, Program};
use everypath_exec::Pc;
use rustc_hash::FxHashMap;
use wasmparser::{BlockType, FrameKind, FuncValidator, FunctionBody, Operator, ValType, ValidatorResources};

/// A stepper shows the locals after so many floats as integers.
const MOST_SHOWN: usize = 64;

/// A block that is still open. Until the end, a branch's target is the number of a label.
struct Block {
    label: u32,
    /// For an `if`, until its `else`.
    otherwise: Option<u32>,
    is_loop: bool,
}

struct Translator<'a> {
    program: &'a Program,
    instance: &'a Instance,
    validator: FuncValidator<ValidatorResources>,
    parameters: u32,
    code: Vec<Instruction>,
    blocks: Vec<Block>,
    /// Where each label is, and whether anything branches to it.
    labels: Vec<(Pc, bool)>,
    loop_ends: FxHashMap<Pc, Pc>,
}

pub fn translate(
    program: &mut Program,
    instance: &Instance,
    function: u32,
    mut validator: FuncValidator<ValidatorResources>,
    body: &FunctionBody<'_>,
    code_start: u64,
) -> wasmparser::Result<()> {
    let parameters = validator.len_locals();
    validator.read_locals(&mut body.get_binary_reader())?;
    let is_wide =
        |local: &u32| matches!(validator.get_local_type(parameters + local), Some(ValType::I64 | ValType::F64));
    // A few bytes can declare thousands of locals.
    let mut wide = Vec::<std::ops::Range<u32>>::new();
    for local in (0..validator.len_locals() - parameters).filter(is_wide) {
        match wide.last_mut().filter(|run| run.end == local) {
            Some(run) => run.end += 1,
            None => wide.push(local..local + 1),
        }
    }
    let code = Vec::from_iter((!wide.is_empty()).then(|| Instruction::ZeroWideLocals(wide.into())));
    let is_float = |&local: &u32| matches!(validator.get_local_type(local), Some(ValType::F32 | ValType::F64));
    let own = &mut program.functions[function as usize];
    (own.locals, own.float_locals) =
        (validator.len_locals(), (0..validator.len_locals()).filter(is_float).take(MOST_SHOWN).collect());
    let (blocks, labels, loop_ends) = Default::default();
    let mut translator = Translator { program, instance, validator, parameters, code, blocks, labels, loop_ends };
    translator.open(None, false);
    let mut offsets = Vec::new();
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        translator.operator(&operator)?;
        translator.validator.op(offset, &operator)?;
        offsets.resize(translator.code.len(), (offset - code_start) as u32);
    }
    let Translator { mut code, labels, loop_ends, .. } = translator;
    for instruction in &mut code {
        let branches = match instruction {
            Instruction::Br(branch) | Instruction::BrIf(branch) | Instruction::BrUnless(branch) => {
                std::slice::from_mut(branch)
            }
            Instruction::BrTable(branches) => branches,
            _ => continue,
        };
        branches.iter_mut().for_each(|branch| branch.target = labels[branch.target as usize].0);
    }
    code.push(Instruction::Return);
    offsets.push((body.range().end - 1 - code_start) as u32);
    let function = &mut program.functions[function as usize];
    (function.code, function.offsets, function.loop_ends) = (code, offsets, loop_ends);
    Ok(())
}

impl Translator<'_> {
    fn new_label(&mut self) -> u32 {
        crate::program::append(&mut self.labels, (0, false))
    }

    fn open(&mut self, otherwise: Option<u32>, is_loop: bool) {
        let label = self.new_label();
        if is_loop {
            self.place(label);
        }
        self.blocks.push(Block { label, otherwise, is_loop });
    }

    /// Code that falls into a label jumps to it, so that it waits there for the other paths.
    fn place(&mut self, label: u32) {
        self.code.push(Instruction::Br(Branch { target: label, ..Branch::default() }));
        self.labels[label as usize].0 = self.code.len() as Pc;
    }

    /// A branch that is taken after `popped` operands are gone. In dead code the heights mean nothing.
    fn branch(&mut self, depth: u32, popped: u32) -> Branch {
        let frame = self.validator.get_control_frame(depth as usize).expect("the module is valid");
        let is_loop = frame.kind == FrameKind::Loop;
        let keep = match frame.block_type {
            BlockType::Empty => 0,
            BlockType::Type(_) => u32::from(!is_loop),
            BlockType::FuncType(ty) => {
                let signature = &self.program.signatures[self.instance.signatures[ty as usize] as usize];
                if is_loop { &signature.parameters } else { &signature.results }.len() as u32
            }
        };
        let drop = self.validator.operand_stack_height().saturating_sub(popped + keep + frame.height as u32);
        let target = self.blocks[self.blocks.len() - 1 - depth as usize].label;
        self.labels[target as usize].1 = true;
        Branch { target, keep, drop }
    }

    fn close(&mut self) {
        let Block { label, otherwise, is_loop } = self.blocks.pop().expect("the module is valid");
        let (head, is_target) = self.labels[label as usize];
        if let Some(otherwise) = otherwise {
            self.place(otherwise);
        }
        if is_target && is_loop {
            let after = self.new_label();
            self.place(after);
            self.loop_ends.insert(head, self.code.len() as Pc);
        } else if is_target {
            self.place(label);
        }
    }

    fn local(&self, index: u32, make: fn(usize, u32) -> Instruction) -> Instruction {
        index.checked_sub(self.parameters).map_or_else(|| make(PARAMETERS, index), |index| make(LOCALS, index))
    }

    fn operator(&mut self, operator: &Operator<'_>) -> wasmparser::Result<()> {
        let instruction = match *operator {
            Operator::Nop | Operator::F32ReinterpretI32 | Operator::F64ReinterpretI64 => return Ok(()),
            Operator::Block { .. } | Operator::Loop { .. } => {
                self.open(None, matches!(operator, Operator::Loop { .. }));
                return Ok(());
            }
            Operator::If { .. } => {
                let otherwise = self.new_label();
                self.open(Some(otherwise), false);
                Instruction::BrUnless(Branch { target: otherwise, ..Branch::default() })
            }
            Operator::Else => {
                let past = self.branch(0, 0);
                self.code.push(Instruction::Br(past));
                let otherwise = self.blocks.last_mut().and_then(|block| block.otherwise.take());
                self.labels[otherwise.expect("the module is valid") as usize].0 = self.code.len() as Pc;
                return Ok(());
            }
            Operator::End => {
                self.close();
                return Ok(());
            }
            Operator::Br { relative_depth } => Instruction::Br(self.branch(relative_depth, 0)),
            Operator::BrIf { relative_depth } => Instruction::BrIf(self.branch(relative_depth, 1)),
            Operator::BrTable { ref targets } => {
                let depths = targets.targets().chain([Ok(targets.default())]);
                Instruction::BrTable(depths.map(|depth| Ok(self.branch(depth?, 1))).collect::<wasmparser::Result<_>>()?)
            }
            Operator::LocalGet { local_index } => self.local(local_index, Instruction::LocalGet),
            Operator::LocalSet { local_index } => self.local(local_index, Instruction::LocalSet),
            Operator::LocalTee { local_index } => self.local(local_index, Instruction::LocalTee),
            _ => operators::plain(self.program, self.instance, operator),
        };
        self.code.push(instruction);
        Ok(())
    }
}
