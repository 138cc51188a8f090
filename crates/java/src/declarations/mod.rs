//! What a class file says beyond its code: annotations and generic types.

mod annotations;
mod generics;

pub use annotations::{Annotation, Element, annotations_of, annotations_of_class, with_meta_annotations};
pub use generics::{Type, parameter_types, permitted_subclasses};
