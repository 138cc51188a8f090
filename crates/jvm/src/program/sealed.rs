//! The library's fields whose truth lies elsewhere: with the machine, a model, or the real JVM.

use super::class::Access;

pub fn access(class: &str, field: &str) -> Access {
    match (class, field) {
        ("java/lang/String", "value") => Access::StringValue,
        ("java/lang/String", "coder") => Access::StringCoder,
        (
            "java/util/HashMap" | "java/util/concurrent/ConcurrentHashMap" | "java/util/ImmutableCollections$MapN",
            "table",
        )
        | ("java/util/ImmutableCollections$SetN", "elements") => Access::HashTable,
        ("java/lang/String", "hash" | "hashIsZero") => Access::Sealed,
        ("java/lang/System", "in" | "out" | "err") | (_, "$assertionsDisabled") => Access::Plain,
        ("java/lang/Class", "name" | "enumConstants" | "enumConstantDirectory") => Access::Plain,
        (
            "java/lang/AbstractStringBuilder"
            | "java/lang/Class"
            | "java/lang/ClassLoader"
            | "java/lang/Module"
            | "java/lang/System"
            | "java/lang/ThreadGroup",
            _,
        ) => Access::Sealed,
        _ => Access::Plain,
    }
}
