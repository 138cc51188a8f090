//! The library's fields that hold nothing that can be trusted.

use super::class::Access;

pub fn access(class: &str, field: &str) -> Access {
    match (class, field) {
        ("java/lang/String", "value") => Access::StringValue,
        ("java/lang/System", "in" | "out" | "err") | (_, "$assertionsDisabled") => Access::Plain,
        ("java/lang/Class", "name" | "enumConstants" | "enumConstantDirectory") => Access::Plain,
        ("java/text/DecimalFormatSymbols", "locale") => Access::Plain,
        ("java/io/InputStreamReader", "sd") => Access::SealedIfNull,
        ("java/lang/String", "coder") => Access::StringCoder,
        (
            "java/lang/AbstractStringBuilder"
            | "java/lang/Class"
            | "java/lang/ClassLoader"
            | "java/lang/Module"
            | "java/lang/System"
            | "java/lang/Thread"
            | "java/lang/ThreadGroup"
            | "java/lang/reflect/Field"
            | "java/lang/reflect/Method"
            | "java/net/Socket"
            | "java/text/DecimalFormatSymbols"
            | "jdk/internal/reflect/Reflection"
            | "jdk/internal/misc/UnsafeConstants"
            | "jdk/internal/misc/VM",
            _,
        ) => Access::Sealed,
        _ => Access::Plain,
    }
}
