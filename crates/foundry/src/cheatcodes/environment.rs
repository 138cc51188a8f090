//! Cheatcodes on environment variables, files and other programs. What a test writes stays on its own path.

use super::text::{TYPES, parse};
use super::{Arguments, Table, misused, reply, reply_bytes, reply_value, reply_with};
use crate::harness::encode::Encoded;
use crate::harness::records::{List, Record};
use crate::harness::{Cx, Evm, Step};
use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{I256, hex};
use everypath_evm::{Data, ONE, Outcome, ZERO, exit_with, word};
use everypath_exec::Stop;
use std::path::Path;

/// The word of a written file that says whether it is still there.
const EXISTS: u8 = 0;

pub fn register(table: &mut Table) {
    for (name, kind) in TYPES {
        let signatures = [
            (format!("env{name}(string)"), false, false),
            (format!("env{name}(string,string)"), true, false),
            (format!("envOr(string,{kind})"), false, true),
            (format!("envOr(string,string,{kind}[])"), true, true),
        ];
        for (signature, is_list, has_default) in signatures {
            let kind = kind.clone();
            table.add(&signature, move |evm, arguments, cx| {
                read_variable(evm, &kind, is_list, has_default, arguments, cx)
            });
        }
    }
    table.add_on_texts("envExists(string)", |evm, texts, cx| Ok(Ok(variable(evm, texts[0], cx)?.is_some().into())));
    table.add("setEnv(string,string)", |_, arguments, cx| {
        let (name, value) = (arguments.bytes(0, cx)?, arguments.bytes(1, cx)?);
        List::Variables.push(cx, &[], &[&name, &value])?;
        reply(cx, &[])
    });
    register_files(table);
    table.add("ffi(string[])", |evm, arguments, cx| run(evm, arguments, false, cx));
    table.add("tryFfi(string[])", |evm, arguments, cx| run(evm, arguments, true, cx));
}

/// The latest record whose first byte string is `name`.
fn written(list: List, name: &[u8], cx: &mut Cx<'_>) -> Result<Option<Record>, Stop> {
    let name = Data::from_bytes(cx.terms, name);
    for record in list.records(cx)?.into_iter().rev() {
        let is_this = record.data(cx, 0)?.equals(cx.terms, &name);
        if cx.decide(is_this)? {
            return Ok(Some(record));
        }
    }
    Ok(None)
}

fn variable(evm: &Evm, name: &str, cx: &mut Cx<'_>) -> Result<Option<String>, Stop> {
    let Some(record) = written(List::Variables, name.as_bytes(), cx)? else {
        return Ok(evm.host.outside.variable(name, cx));
    };
    let value = record.data(cx, 1)?;
    Ok(Some(String::from_utf8_lossy(&super::arguments::known(&value, cx)?).into()))
}

fn read_variable(
    evm: &Evm,
    kind: &DynSolType,
    is_list: bool,
    has_default: bool,
    arguments: &Arguments,
    cx: &mut Cx<'_>,
) -> Step {
    let name = arguments.text(0, cx)?;
    let separator = is_list.then(|| arguments.text(1, cx)).transpose()?;
    let text = variable(evm, &name, cx)?.ok_or_else(|| format!("environment variable {name:?} not found"));
    let value = text.and_then(|text| match separator {
        Some(_) if text.is_empty() => Ok(DynSolValue::Array(Vec::new())),
        Some(separator) => text
            .split(&separator)
            .map(|item| parse(kind, item.trim()))
            .collect::<Result<_, _>>()
            .map(DynSolValue::Array),
        None => parse(kind, &text),
    });
    if value.is_ok() || !has_default {
        return reply_value(value, cx);
    } else if !is_list && !kind.is_dynamic() {
        return reply(cx, &[arguments.word(1)]);
    }
    // The default is the last argument, so its encoding is all that follows its offset.
    let offset = arguments.number(1 + usize::from(is_list), cx)?.min(arguments.0.length);
    let mut output = Data::from_words(vec![word(32)]);
    let rest = arguments.0.slice(cx.terms, offset, arguments.0.length - offset);
    output.append(cx.terms, &rest);
    Ok(exit_with(cx, Outcome::Return, output))
}

fn register_files(table: &mut Table) {
    for name in ["readFile", "readFileBinary"] {
        table.add(&format!("{name}(string)"), |evm, arguments, cx| match contents(evm, arguments, cx)? {
            Some(data) => reply_bytes(cx, data),
            None => arguments.text(0, cx).and_then(|path| misused(cx, &format!("failed to read {path:?}"))),
        });
    }
    for signature in ["writeFile(string,string)", "writeFileBinary(string,bytes)"] {
        table.add(signature, |evm, arguments, cx| write(evm, arguments, Some(arguments.bytes(1, cx)?), cx));
    }
    table.add("writeLine(string,string)", |evm, arguments, cx| {
        let mut text = contents(evm, arguments, cx)?.unwrap_or_default();
        for part in [arguments.bytes(1, cx)?, Data::from_bytes(cx.terms, b"\n")] {
            text.append(cx.terms, &part);
        }
        write(evm, arguments, Some(text), cx)
    });
    table.add("removeFile(string)", |evm, arguments, cx| match contents(evm, arguments, cx)? {
        Some(_) => write(evm, arguments, None, cx),
        None => misused(cx, "there is no such file"),
    });
    for (name, files, folders) in [("exists", true, true), ("isFile", true, false), ("isDir", false, true)] {
        table.add(&format!("{name}(string)"), move |evm, arguments, cx| {
            let is_folder = evm.host.outside.path(&arguments.text(0, cx)?)?.is_dir();
            let is_there = if is_folder { folders } else { files && contents(evm, arguments, cx)?.is_some() };
            reply(cx, &[word(is_there.into())])
        });
    }
    table.add_on_texts("projectRoot()", |evm, _, cx| Ok(Ok(evm.host.outside.root(cx).display().to_string().into())));
}

/// Equal for the different spellings of one path.
fn key(path: &Path) -> Vec<u8> {
    path.components().collect::<std::path::PathBuf>().into_os_string().into_encoded_bytes()
}

fn contents(evm: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<Option<Data>, Stop> {
    let path = evm.host.outside.path(&arguments.text(0, cx)?)?;
    match written(List::Files, &key(&path), cx)? {
        Some(file) => (file.number(cx, EXISTS)? != 0).then(|| file.data(cx, 1)).transpose(),
        None => Ok(std::fs::read(path).ok().map(|bytes| Data::from_bytes(cx.terms, &bytes))),
    }
}

fn write(evm: &Evm, arguments: &Arguments, contents: Option<Data>, cx: &mut Cx<'_>) -> Step {
    let path = evm.host.outside.path(&arguments.text(0, cx)?)?;
    let (name, exists) = (Data::from_bytes(cx.terms, &key(&path)), if contents.is_some() { ONE } else { ZERO });
    List::Files.push(cx, &[exists], &[&name, &contents.unwrap_or_default()])?;
    reply(cx, &[])
}

fn run(evm: &Evm, arguments: &Arguments, may_fail: bool, cx: &mut Cx<'_>) -> Step {
    let (length, items) = arguments.array(0, cx)?;
    if evm.host.outside.is_open {
        if List::Files.len(cx)? + List::Variables.len(cx)? > 0 {
            return Err(Stop::unsupported("vm.ffi after the test has written a file or a variable is not supported"));
        }
        cx.confirm_path()?;
    }
    let words = (0..length).filter(|_| evm.host.outside.is_open).map(|index| items.text(index, cx));
    let output = match evm.host.outside.run(words.collect::<Result<_, _>>()?)? {
        Ok(output) if may_fail || output.status.success() => output,
        Ok(output) => return misused(cx, &format!("ffi command failed with {}", output.status)),
        Err(cause) => return misused(cx, &cause),
    };
    cx.note("each command given to vm.ffi always prints what it printed once");
    let printed = output.stdout.trim_ascii();
    let printed = Data::from_bytes(cx.terms, &hex::decode(printed).unwrap_or_else(|_| printed.to_vec()));
    if !may_fail {
        return reply_bytes(cx, printed);
    }
    let status = cx.terms.constant(256, I256::unchecked_from(output.status.code().unwrap_or(69)).into_raw());
    let complaints = Data::from_bytes(cx.terms, &output.stderr);
    reply_with(
        cx,
        vec![Encoded::sequence(vec![Encoded::word(status), Encoded::bytes(printed), Encoded::bytes(complaints)])],
    )
}
