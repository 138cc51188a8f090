//! Objects, classes and their members, as the JVM's own natives see them.

use super::native::{Native, VOID, words};
use crate::machine::{Cell, NULL, Run, Trap, array_of, frames, int, is_in_framework};
use crate::program::address::Address;
use crate::program::class::{Class, Method, Origin};
use crate::program::types::{Kind, class_name, descriptor_of};
use everypath_exec::Stop;
use everypath_term::Term;

/// The natives of `everypath.Vm`.
pub fn find(name: &str) -> Option<Native> {
    Some(match name {
        "allocate" => |run, _, arguments| {
            let class = run.mirrored(arguments[0])?;
            let object = run.allocate(class)?;
            run.unset_fields(object, class);
            Ok(object.term())
        },
        "instantiate" => {
            |run, _, arguments| run.mirrored(arguments[0]).and_then(|class| run.allocate(class)).map(Address::term)
        }
        "box" => |run, _, arguments| {
            let class = run.mirrored(arguments[0])?;
            let (object, field) =
                (run.allocate_as(class, true)?, class.field("value", None).expect("a box has a value"));
            run.write(Cell::of(object, field), arguments[1]);
            Ok(object.term())
        },
        "duplicate" => duplicate,
        "attachment" => |run, _, arguments| run.object(arguments[0]).map(|object| run.read(Cell::Attachment(object))),
        "attach" => |run, _, arguments| {
            let object = run.object(arguments[0])?;
            run.write(Cell::Attachment(object), arguments[1]);
            Ok(VOID)
        },
        "literal" => |run, _, arguments| {
            let text = run.object(arguments[0]).map(|string| run.constant_text(string))?;
            Ok(run.jvm.program.literal(&text.ok_or_else(|| Stop::unsupported("a symbolic string is interned"))?).term())
        },
        "findClass" => |run, _, arguments| {
            let name = words(run, arguments[0])?.replace('.', "/");
            run.depend_on("class", &name);
            Ok(run.jvm.program.class(&name).map_or(NULL, |class| run.mirror(class)))
        },
        "componentType" => |run, _, arguments| related(run, arguments[0], |class| class.component),
        "simpleName" => |run, _, arguments| named(run, arguments[0]).map(|class| run.literal(&class.simple_name())),
        "isInProgram" => |run, _, arguments| Ok(Term::bool(run.mirrored(arguments[0])?.origin == Origin::Program)),
        "flags" => |run, _, arguments| Ok(int(run.mirrored(arguments[0])?.flags.bits().into())),
        "nesting" => |run, _, arguments| {
            let Some(nesting) = named(run, arguments[0])?.nesting() else { return Ok(NULL) };
            let list = run.new_array(run.jvm.program.class("[Ljava/lang/String;")?, &[int(2)])?;
            run.set_element(list, int(0), nesting.outer.map_or(NULL, |outer| run.literal(&outer)))?;
            run.set_element(list, int(1), run.literal(&nesting.flags.bits().to_string())).map(|()| list.term())
        },
        "interfaceOf" => |run, _, arguments| {
            let (class, position) = (named(run, arguments[0])?, run.count(arguments[1], "a position")? as usize);
            Ok(class.interfaces.get(position).map_or(NULL, |interface| run.mirror(interface)))
        },
        "libraryCaller" => |run, _, _| {
            let mut callers = frames(run.jvm.program, &run.cx.backtrace()).into_iter().map(|site| site.routine.class);
            let caller = callers.find(|class| !class.name.starts_with("everypath/"));
            Ok(caller.filter(|class| class.origin == Origin::Library).map_or(NULL, |class| run.mirror(class)))
        },
        "isCalledByFramework" => |run, _, _| {
            let mut callers = frames(run.jvm.program, &run.cx.backtrace()).into_iter().map(|site| site.routine.class);
            Ok(Term::bool(callers.find(|it| it.origin == Origin::Program).is_some_and(|it| is_in_framework(&it.name))))
        },
        "resource" => |run, _, arguments| {
            let (name, position) = (words(run, arguments[0])?, run.count(arguments[1], "a position")? as usize);
            run.depend_on("resource", &name);
            let Some(bytes) = run.jvm.program.source.resources(&name).into_iter().nth(position) else {
                return Ok(NULL);
            };
            let length = run.count(int(bytes.len() as u64), "the size of a resource")?;
            let array = run.allocate(run.jvm.program.class("[B")?)?;
            let elements = array_of(run.cx.terms, 8, bytes.into_iter().map(|byte| Term::small(8, byte.into())));
            run.write(Cell::Length(array), int(length));
            run.write(Cell::Elements(array), elements);
            Ok(array.term())
        },
        "inheritsDefaults" => |run, _, arguments| {
            let mut methods = run.mirrored(arguments[0])?.all_interfaces().into_iter().flat_map(Class::methods);
            Ok(Term::bool(methods.any(|method| method.is_virtual() && !method.is_abstract())))
        },
        "initialise" => |run, _, arguments| {
            let class = run.mirrored(arguments[0])?;
            Err(Trap::Forward(run.jvm.program.reflector(class, None)?, vec![NULL]))
        },
        "reflect" => |run, _, arguments| {
            let (class, name, descriptor) =
                (run.mirrored(arguments[0])?, words(run, arguments[1])?, words(run, arguments[2])?);
            let list = run.object(arguments[3]).map(|list| run.length(list))?;
            let count = run.count(list, "the number of arguments")? as usize;
            Err(Trap::Forward(run.jvm.program.reflector(class, Some((&name, &descriptor, count)))?, vec![arguments[3]]))
        },
        "members" => |run, _, arguments| {
            let class = run.mirrored(arguments[0])?;
            run.depend_on("bytes", &class.name);
            let members: Vec<_> = match arguments[1].is_zero() {
                true => class.fields().iter().map(|field| (&field.name, &field.descriptor, field.flags)).collect(),
                false => {
                    class.methods().iter().map(|method| (&method.name, &method.descriptor, method.flags)).collect()
                }
            };
            let facts = members
                .iter()
                .flat_map(|&(name, descriptor, flags)| [name.clone(), descriptor.clone(), flags.bits().to_string()]);
            let list =
                run.new_array(run.jvm.program.class("[Ljava/lang/String;")?, &[int(members.len() as u64 * 3)])?;
            (0..).zip(facts).try_for_each(|(index, fact)| run.set_element(list, int(index), run.literal(&fact)))?;
            Ok(list.term())
        },
        "newArray" => |run, _, arguments| {
            let component = descriptor_of(&run.mirrored(arguments[0])?.name);
            run.new_array(run.jvm.program.class(&format!("[{component}"))?, &[arguments[1]]).map(Address::term)
        },
        "ownerOfField" => |run, _, arguments| {
            let (class, name) = (run.mirrored(arguments[0])?, words(run, arguments[1])?);
            Ok(class.field(&name, None).map_or(NULL, |field| run.mirror(field.class)))
        },
        "unset" => |run, _, arguments| {
            let (object, name) = (run.object(arguments[0])?, words(run, arguments[1])?);
            let field = run.class_of(object)?.field(&name, None).expect("the models name fields that every JDK has");
            run.unset_field(object, field);
            Ok(VOID)
        },
        "offsetOf" => |run, _, arguments| {
            let (class, name) = (run.mirrored(arguments[0])?, words(run, arguments[1])?);
            let field =
                class.field(&name, None).ok_or_else(|| Stop::unsupported(format!("there is no field {name}")))?;
            Ok(Term::small(64, field.id.into()))
        },
        _ => return None,
    })
}

pub fn find_in_library(class: &str, name: &str) -> Option<Native> {
    Some(match (class, name) {
        ("java/lang/Object", "getClass") => |run, _, arguments| {
            let object = run.object(arguments[0])?;
            let class = run.class_of(object)?;
            // The library looks only to choose a lock or a short cut.
            if class.is_stand_in() && run.method.class.origin != Origin::Library {
                return Err(class.unknown_kind().into());
            }
            Ok(run.mirror(class))
        },
        ("java/lang/Object", "hashCode") | ("java/lang/System", "identityHashCode") => {
            |run, _, arguments| run.nullable(arguments[0])?.map_or(Ok(int(0)), |object| run.identity_hash(object))
        }
        ("java/lang/Class", "initClassName") => {
            |run, _, arguments| named(run, arguments[0]).map(|class| run.literal(&class.dotted()))
        }
        ("java/lang/Class", "getPrimitiveClass") => |run, _, arguments| {
            let name = words(run, arguments[0])?;
            Ok(run.mirror(run.jvm.program.class(class_name(&descriptor_of(&name)))?))
        },
        ("java/lang/Class", "isArray") => {
            |run, _, arguments| Ok(Term::bool(run.mirrored(arguments[0])?.component.is_some()))
        }
        ("java/lang/Class", "isInterface") => {
            |run, _, arguments| Ok(Term::bool(run.mirrored(arguments[0])?.is_interface()))
        }
        ("java/lang/Class", "isPrimitive") => {
            |run, _, arguments| Ok(Term::bool(run.mirrored(arguments[0])?.kind != Kind::Reference))
        }
        ("java/lang/Class", "isInstance") => |run, _, arguments| {
            let class = run.mirrored(arguments[0])?;
            Ok(Term::bool(run.is_instance(arguments[1], class)? == Some(true)))
        },
        ("java/lang/Class", "isAssignableFrom") => {
            |run, _, arguments| Ok(Term::bool(run.mirrored(arguments[1])?.is_a(run.mirrored(arguments[0])?)))
        }
        ("java/lang/Class", "getSuperclass") => {
            |run, _, arguments| related(run, arguments[0], |class| class.parent.filter(|_| !class.is_interface()))
        }
        _ => return None,
    })
}

/// The class of a mirror, if `java` has one of the same name.
fn named(run: &mut Run<'_, '_>, mirror: Term) -> Result<&'static Class, Trap> {
    let class = run.mirrored(mirror)?;
    match std::iter::successors(Some(class), |class| class.component).any(|class| class.origin == Origin::Model) {
        true => Err(Stop::unsupported("the name of a lambda's class, or of a stream's, is not modelled").into()),
        false => Ok(class),
    }
}

fn related(run: &mut Run<'_, '_>, mirror: Term, find: fn(&Class) -> Option<&'static Class>) -> Result<Term, Trap> {
    Ok(find(run.mirrored(mirror)?).map_or(NULL, |class| run.mirror(class)))
}

fn duplicate(run: &mut Run<'_, '_>, _: &'static Method, arguments: &[Term]) -> Result<Term, Trap> {
    let original = run.object(arguments[0])?;
    let class = run.class_of(original)?;
    let copy = run.allocate(class)?;
    let cells = |object: Address| {
        let fields = class.lineage().flat_map(Class::fields).filter(|field| !field.is_static());
        let contents = class.component.map(|_| [Cell::Length(object), Cell::Elements(object)]);
        fields.map(move |field| Cell::of(object, field)).chain(contents.into_iter().flatten())
    };
    for (from, to) in cells(original).zip(cells(copy)) {
        let value = run.read(from);
        run.write(to, value);
    }
    Ok(copy.term())
}
