//! The stepper's commands. Keys stand for these too.

use super::cursor::Cursor;

const HELP: &str = "\
step [N], back [N]   move by instructions
next, previous       move to the start of a line
continue, reverse    move to a breakpoint, a change of a watched value, or an end
goto N               move to the state after N steps
break [PLACE]        set or clear a breakpoint at a label, LINE or FILE:LINE
watch NAME           set or clear a watch on a register or cell
print NAME           show one value
view, help, quit";

pub enum Reply {
    Moved,
    Said(String),
    Quit,
}

/// Returns whether it is in the list now.
fn toggle<T>(list: &mut Vec<T>, item: T, is_same: impl Fn(&T, &T) -> bool) -> bool {
    let before = list.len();
    list.retain(|other| !is_same(other, &item));
    let is_new = list.len() == before;
    list.extend(is_new.then_some(item));
    is_new
}

pub fn obey(cursor: &mut Cursor<'_>, line: &str) -> Result<Reply, String> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let (command, argument) =
        line.split_once(char::is_whitespace).map_or((line, ""), |(command, rest)| (command, rest.trim()));
    let number =
        || argument.parse::<u64>().map_err(|_| format!("`{command}` takes a number of steps, not `{argument}`"));
    let count = || if argument.is_empty() { Ok(1) } else { number() };
    let word = |is_set: bool| if is_set { "set" } else { "cleared" };
    match command.to_lowercase().as_str() {
        "step" | "s" => cursor.go_to(cursor.step.saturating_add(count()?)),
        "back" => cursor.go_to(cursor.step.saturating_sub(count()?)),
        "goto" => cursor.go_to(number()?),
        "next" | "n" => cursor.travel(true, true),
        "previous" => cursor.travel(false, true),
        "continue" | "c" => cursor.travel(true, false),
        "reverse" | "r" => cursor.travel(false, false),
        "view" => {}
        "break" | "b" => {
            let here = || cursor.position.clone().ok_or("this instruction has no line".to_owned());
            let position = if argument.is_empty() { here() } else { cursor.playback.resolve(argument) }?;
            let is_set = toggle(&mut cursor.breakpoints, position.clone(), PartialEq::eq);
            return Ok(Reply::Said(format!(
                "the breakpoint at {}:{} is {}",
                position.file,
                position.line,
                word(is_set)
            )));
        }
        "watch" | "w" => {
            let watch = (argument.to_owned(), cursor.value(argument)?);
            let is_set = toggle(&mut cursor.watches, watch, |a, b| a.0 == b.0);
            return Ok(Reply::Said(format!("the watch on {argument} is {}", word(is_set))));
        }
        "print" | "p" => return Ok(Reply::Said(format!("{argument} = {}", cursor.value(argument)?))),
        "help" | "?" => return Ok(Reply::Said(HELP.into())),
        "quit" | "q" | "exit" => return Ok(Reply::Quit),
        "" => return Ok(Reply::Said(String::new())),
        _ => return Err(format!("`{command}` is no command. `help` lists them")),
    }
    Ok(Reply::Moved)
}
