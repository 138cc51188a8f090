//! Ties the models in `java/models` to the library.
//!
//! Class `everypath.java_lang_String` models `java.lang.String`. Each of its static methods runs in place of the
//! method with that name and those parameters, the receiver first; `init` and `clinit` stand for constructors and
//! the class initialiser. When a model calls the method that it replaces, the original runs. A native method named
//! `get$x`, `set$x` or `call$x` reaches member `x` of the modelled class, whatever its visibility.

use super::blocks::Draft;
use super::class::{Class, Method, Origin};
use super::code::{Dispatch, Instruction, Link, Member};
use super::generate::Writer;
use super::pool::Unusable;
use super::types::Kind;
use super::{MEMBERS, Program};

macro_rules! sources {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../java/models/", $name)))),*]
    };
}

/// The name and text of each file of models.
pub const MODELS: &[(&str, &str)] = sources!(
    "Any.java",
    "Builders.java",
    "Calculator.java",
    "Chance.java",
    "Digests.java",
    "Formats.java",
    "Handles.java",
    "Host.java",
    "Loaders.java",
    "Logging.java",
    "Memory.java",
    "Numbers.java",
    "Objects.java",
    "Patterns.java",
    "Reflection.java",
    "Settings.java",
    "Strings.java",
    "Tokens.java",
    "Urls.java",
    "Vm.java"
);

const PACKAGE: &str = "everypath/";
const HIDDEN: &str = "Leverypath/Hidden;";

/// Whether the static method `ours` has the parameters of `theirs`. Any reference may stand for the receiver.
fn mirrors(ours: &Method, theirs: &Method) -> bool {
    let mut pairs = ours.signature().0.into_iter().rev().zip(theirs.signature().0.into_iter().rev());
    ours.parameters == theirs.parameters && pairs.all(|(ours, theirs)| ours == theirs || ours == HIDDEN)
}

fn plain_name(method: &Method) -> &str {
    method.name.trim_matches(['<', '>'])
}

impl Program {
    #[inline]
    pub fn model_of(&self, method: &'static Method) -> Option<&'static Method> {
        *method.model.get_or_init(|| {
            let name = format!("{PACKAGE}{}", method.class.name.replace('/', "_"));
            let may_be_modelled = method.class.origin == Origin::Library || method.class.name == MEMBERS;
            let is_modelled = may_be_modelled && self.source.has_model(&name);
            let models = is_modelled.then(|| self.class(&name).ok())??;
            models
                .methods()
                .iter()
                .find(|ours| ours.is_static() && ours.name == plain_name(method) && mirrors(ours, method))
        })
    }

    fn modelled_by(&self, models: &Class) -> Result<&'static Class, Unusable> {
        self.class(&models.name.trim_start_matches(PACKAGE).replace('_', "/"))
    }

    pub(super) fn accessor(&self, ours: &'static Method) -> Result<Draft, Unusable> {
        let missing = || Unusable(format!("this JDK lacks a member that the model {} needs", ours.title()));
        let (verb, name) = ours.name.split_once('$').ok_or_else(missing)?;
        let class = self.modelled_by(ours.class)?;
        let mut writer = Writer::default();
        writer.add(Instruction::initialise(&class.name));
        writer.load_all(&ours.parameters);
        if verb == "call" {
            let mut methods = class.lineage().flat_map(Class::methods);
            let theirs =
                methods.find(|theirs| plain_name(theirs) == name && mirrors(ours, theirs)).ok_or_else(missing)?;
            let dispatch = if theirs.is_virtual() && name != "init" { Dispatch::Virtual } else { Dispatch::Static };
            writer.add(Instruction::invoke(dispatch, Member::new(&class.name, &theirs.name, &theirs.descriptor)));
        } else {
            let field = class.field(name, None).ok_or_else(missing)?;
            let link = Box::new(Link::to(Member::new(&class.name, name, &field.descriptor)));
            writer.add(if ours.result == Kind::Void { Instruction::Put(link) } else { Instruction::Get(link) });
        }
        writer.add(Instruction::Return(ours.result));
        Ok(writer.draft)
    }
}
