package everypath;

import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

final class java_lang_Class {
  static void clinit() {}

  static boolean desiredAssertionStatus(Class<?> self) {
    return Vm.isInProgram(self);
  }

  static Class<?> getComponentType(Class<?> self) {
    return Vm.componentType(self);
  }

  static Class<?> componentType(Class<?> self) {
    return Vm.componentType(self);
  }

  static ClassLoader getClassLoader(Class<?> self) {
    if (Vm.isInProgram(self)) return ProgramLoader.INSTANCE;
    String home = getPackageName(self);
    if (!self.isArray() && (home.equals("java.lang") || home.equals("java.util") || home.equals("sun.nio.cs"))) return null;
    throw Vm.unsupported("the loader of a class is not modelled");
  }

  static ClassLoader getClassLoader0(Class<?> self) {
    return getClassLoader(self);
  }

  static InputStream getResourceAsStream(Class<?> self, String name) {
    if (!Vm.isInProgram(self) && Vm.libraryCaller() == null) throw Member.refusal();
    String home = getPackageName(self).replace('.', '/');
    return ProgramLoader.open(name.startsWith("/") ? name.substring(1) : home.isEmpty() ? name : home + "/" + name);
  }

  static String getPackageName(Class<?> self) {
    if (self.isArray()) return getPackageName(Vm.componentType(self));
    return self.isPrimitive() ? "java.lang" : self.getName().substring(0, Math.max(0, self.getName().lastIndexOf('.'))).intern();
  }

  static String getCanonicalName(Class<?> self) {
    if (!self.isArray() && Vm.nesting(self) == null) return self.getName();
    Class<?> outer = self.isArray() ? Vm.componentType(self) : getDeclaringClass(self);
    String start = outer == null ? null : getCanonicalName(outer);
    return start == null ? null : Vm.looseCopy(self.isArray() ? start + "[]" : start + "." + Vm.simpleName(self));
  }

  static int getModifiers(Class<?> self) {
    if (self.isPrimitive()) return Modifier.PUBLIC | Modifier.ABSTRACT | Modifier.FINAL;
    if (self.isArray()) return getModifiers(Vm.componentType(self)) & 7 | Modifier.ABSTRACT | Modifier.FINAL;
    String[] nesting = Vm.nesting(self);
    // That bit is ACC_SUPER in a class file.
    return (nesting == null ? Vm.flags(self) : Integer.parseInt(nesting[1])) & ~Modifier.SYNCHRONIZED;
  }

  static Class<?> getDeclaringClass(Class<?> self) {
    String[] nesting = Vm.nesting(self);
    if (nesting == null || nesting[0] == null) return null;
    if (Vm.findClass(nesting[0]) == null) throw Member.refusal();
    return Vm.findClass(nesting[0]);
  }

  static Class<?> getEnclosingClass(Class<?> self) {
    if (isLocalOrAnonymousClass(self)) throw Member.refusal();
    return getDeclaringClass(self);
  }

  static boolean isLocalOrAnonymousClass(Class<?> self) {
    return Vm.nesting(self) != null && getDeclaringClass(self) == null;
  }

  static boolean isAnonymousClass(Class<?> self) {
    return isLocalOrAnonymousClass(self) && Vm.simpleName(self).isEmpty();
  }

  static boolean isMemberClass(Class<?> self) {
    return getDeclaringClass(self) != null;
  }

  static boolean isRecord(Class<?> self) {
    return self.getSuperclass() == Record.class;
  }

  static Class<?>[] getInterfaces(Class<?> self) {
    List<Class<?>> all = new ArrayList<>();
    for (Class<?> each; (each = Vm.interfaceOf(self, all.size())) != null; ) all.add(each);
    return all.toArray(new Class<?>[0]);
  }

  static String getSimpleName(Class<?> self) {
    return Vm.simpleName(self);
  }

  static boolean isEnum(Class<?> self) {
    return self.getSuperclass() == Enum.class;
  }

  static Object[] getEnumConstantsShared(Class<?> self) {
    if (!isEnum(self)) return null;
    return (Object[]) Vm.reflect(self, "values", "()[L" + self.getName().replace('.', '/') + ";", new Object[0]);
  }

  static Class<?> forName(String name) throws ClassNotFoundException {
    Class<?> found = find(name);
    Vm.initialise(found);
    return found;
  }

  static Class<?> find(String name) throws ClassNotFoundException {
    Class<?> found = Vm.findClass(name);
    if (found == null) throw Vm.unsupported("Class.forName asks for ".concat(name).concat(", which is not on the class path that was given"));
    if (found.isPrimitive() || name.indexOf('/') >= 0) throw new ClassNotFoundException(name);
    return found;
  }

  /** The library names its own classes so, with the loader of the boot classes. */
  static Class<?> forName(String name, boolean initialises, ClassLoader loader) throws ClassNotFoundException {
    boolean isOfLibrary = loader == null && Vm.findClass(name) != null && (name.startsWith("java.") || name.startsWith("sun.nio.cs."));
    if (!isOfLibrary && loader != ProgramLoader.INSTANCE) throw Member.refusal();
    return initialises ? forName(name) : find(name);
  }

  static Object newInstance(Class<?> self) {
    Member constructor = Member.find(self, true, "<init>", "()V");
    if (constructor == null || Modifier.isAbstract(Vm.flags(self))) throw Member.refusal();
    if (Vm.libraryCaller() == null || !getPackageName(self).equals("sun.nio.cs")) constructor.checkAccess();
    Object made = Vm.instantiate(self);
    Vm.reflect(self, "<init>", "()V", new Object[] {made});
    return made;
  }

  static Field getField(Class<?> self, String name) {
    Class<?> owner = Vm.ownerOfField(self, name);
    Member field = owner == null ? null : Member.find(owner, false, name, null);
    if (field == null || !Modifier.isPublic(field.flags)) throw Member.refusal();
    return field.attachedTo(Field.class);
  }

  static Field getDeclaredField(Class<?> self, String name) {
    Member field = Member.find(self, false, name, null);
    if (field == null) throw Member.refusal();
    return field.attachedTo(Field.class);
  }

  static Field[] getDeclaredFields(Class<?> self) {
    Vm.note(Member.ORDER);
    List<Field> fields = new ArrayList<>();
    for (Member field : Member.ofProgram(self, false)) fields.add(field.attachedTo(Field.class));
    return fields.toArray(new Field[0]);
  }

  static Method[] getDeclaredMethods(Class<?> self) {
    Vm.note(Member.ORDER);
    List<Method> methods = new ArrayList<>();
    for (Member method : Member.ofProgram(self, true)) {
      if (method.name.charAt(0) != '<') methods.add(method.attachedTo(Method.class));
    }
    return methods.toArray(new Method[0]);
  }

  static Constructor<?>[] getDeclaredConstructors(Class<?> self) {
    return constructors(self, 0);
  }

  static Constructor<?>[] getConstructors(Class<?> self) {
    return constructors(self, Modifier.PUBLIC);
  }

  private static Constructor<?>[] constructors(Class<?> self, int flags) {
    List<Constructor<?>> found = new ArrayList<>();
    for (Member method : Member.ofProgram(self, true)) {
      if (method.name.equals("<init>") && (method.flags & flags) == flags) found.add(method.attachedTo(Constructor.class));
    }
    if (found.size() > 1) Vm.note(Member.ORDER);
    return found.toArray(new Constructor<?>[0]);
  }

  static Constructor<?> getDeclaredConstructor(Class<?> self, Class<?>[] parameters) {
    return Member.taking(self, "<init>", parameters, 0).attachedTo(Constructor.class);
  }

  static Constructor<?> getConstructor(Class<?> self, Class<?>[] parameters) {
    return Member.taking(self, "<init>", parameters, Modifier.PUBLIC).attachedTo(Constructor.class);
  }

  static Method getDeclaredMethod(Class<?> self, String name, Class<?>[] parameters) {
    if (name.startsWith("<")) throw Member.refusal();
    return Member.taking(self, name, parameters, 0).attachedTo(Method.class);
  }

  /** Only one that the class itself declares. */
  static Method getMethod(Class<?> self, String name, Class<?>[] parameters) {
    if (name.startsWith("<")) throw Member.refusal();
    return Member.taking(self, name, parameters, Modifier.PUBLIC).attachedTo(Method.class);
  }

  /** Those that interfaces add are left out, so a class that could inherit one is refused. */
  static Method[] getMethods(Class<?> self) {
    if (Modifier.isAbstract(Vm.flags(self)) || Vm.inheritsDefaults(self)) throw Member.refusal();
    Vm.note("Class.getMethods lists a class's methods as they are declared, before those that it inherits");
    List<String> seen = new ArrayList<>();
    List<Method> methods = new ArrayList<>();
    for (Class<?> type = self; type != null; type = type.getSuperclass()) {
      for (Member method : Member.all(type, true)) {
        String signature = method.name.concat(method.descriptor);
        if (Modifier.isPublic(method.flags) && method.name.charAt(0) != '<' && !seen.contains(signature)) {
          seen.add(signature);
          methods.add(method.attachedTo(Method.class));
        }
      }
    }
    return methods.toArray(new Method[0]);
  }
}

/** What a Field, a Method or a Constructor stands for. Only the program's can be used, if public or made accessible. */
final class Member {
  static final String ORDER = "reflection lists the members of a class as they are declared";

  Class<?> owner;
  String name, descriptor;
  int flags;
  boolean isAccessible;

  static Error refusal() {
    return Vm.unsupported("this use of reflection is not modelled");
  }

  static Member[] all(Class<?> owner, boolean methods) {
    String[] facts = Vm.members(owner, methods);
    Member[] members = new Member[facts.length / 3];
    for (int i = 0; i < members.length; i++) {
      Member member = members[i] = new Member();
      member.owner = owner;
      member.name = facts[3 * i];
      member.descriptor = facts[3 * i + 1];
      member.flags = Integer.parseInt(facts[3 * i + 2]);
    }
    return members;
  }

  static Member find(Class<?> owner, boolean methods, String name, String descriptor) {
    for (Member member : all(owner, methods)) {
      if (member.name.equals(name) && (descriptor == null || member.descriptor.equals(descriptor))) return member;
    }
    return null;
  }

  /** The JVM hides some of the library's. */
  static Member[] ofProgram(Class<?> owner, boolean methods) {
    if (!Vm.isInProgram(owner) && (methods || owner != Object.class)) throw refusal();
    return all(owner, methods);
  }

  static Member taking(Class<?> owner, String name, Class<?>[] parameters, int flags) {
    String start = "(";
    for (int i = 0; parameters != null && i < parameters.length; i++) {
      if (parameters[i] == null) throw refusal();
      String spelt = java.lang.reflect.Array.newInstance(parameters[i], 0).getClass().getName();
      start = start.concat(spelt.substring(1).replace('.', '/'));
    }
    for (Member method : ofProgram(owner, true)) {
      boolean isBridge = (method.flags & Modifier.VOLATILE) != 0;
      if (method.name.equals(name) && method.descriptor.startsWith(start.concat(")")) && (method.flags & flags) == flags && !isBridge) return method;
    }
    throw refusal();
  }

  static Class<?> type(String descriptor) {
    Class<?> array = Vm.findClass("[".concat(descriptor));
    if (array == null) throw refusal();
    return Vm.componentType(array);
  }

  Class<?>[] parameters() {
    List<Class<?>> types = new ArrayList<>();
    for (int start = 1, end = 1; descriptor.charAt(start) != ')'; start = ++end) {
      while (descriptor.charAt(end) == '[') end++;
      if (descriptor.charAt(end) == 'L') end = descriptor.indexOf(';', end);
      types.add(type(descriptor.substring(start, end + 1)));
    }
    return types.toArray(new Class<?>[0]);
  }

  void setAccessible(boolean isAccessible) {
    if (!Vm.isInProgram(owner)) throw refusal();
    this.isAccessible = isAccessible;
  }

  static Member of(Object reflected) {
    return (Member) Vm.attachment(reflected);
  }

  <T> T attachedTo(Class<T> type) {
    T reflected = Vm.allocate(type);
    Vm.attach(reflected, this);
    return reflected;
  }

  void checkAccess() {
    if (!isAccessible && !Modifier.isPublic(flags & Vm.flags(owner)) || !Vm.isInProgram(owner)) throw refusal();
  }

  Object use(Object receiver, Object... arguments) {
    Object result = useUnmarked(receiver, arguments);
    if (result instanceof Number && !descriptor.endsWith(";") || result instanceof Character && descriptor.endsWith("C")) {
      Vm.attach(result, result);
    } else if (result instanceof Boolean && descriptor.endsWith("Z")) {
      // JDK 17 makes a new Boolean, and later ones do not.
      if (Vm.fresh() == 0) return Vm.duplicate(result);
    }
    return result;
  }

  private Object useUnmarked(Object receiver, Object[] arguments) {
    checkAccess();
    if (Modifier.isStatic(flags)) return Vm.reflect(owner, name, descriptor, arguments);
    if (receiver == null) throw refusal();
    Object[] all = new Object[arguments.length + 1];
    all[0] = receiver;
    System.arraycopy(arguments, 0, all, 1, arguments.length);
    return Vm.reflect(owner, name, descriptor, all);
  }
}

final class java_lang_reflect_Field {
  static String getName(Field self) {
    return Member.of(self).name;
  }

  static int getModifiers(Field self) {
    return Member.of(self).flags;
  }

  static Class<?> getDeclaringClass(Field self) {
    return Member.of(self).owner;
  }

  static Class<?> getType(Field self) {
    return Member.type(Member.of(self).descriptor);
  }

  static void setAccessible(Field self, boolean isAccessible) {
    Member.of(self).setAccessible(isAccessible);
  }

  static Object get(Field self, Object owner) {
    return Member.of(self).use(owner);
  }

  static void set(Field self, Object owner, Object value) {
    if (Modifier.isFinal(Member.of(self).flags)) throw Member.refusal();
    Member.of(self).use(owner, new Object[] {value});
  }
}

final class java_lang_reflect_Method {
  static String getName(Method self) {
    return Member.of(self).name;
  }

  static int getModifiers(Method self) {
    return Member.of(self).flags;
  }

  static Class<?>[] getParameterTypes(Method self) {
    return Member.of(self).parameters();
  }

  static int getParameterCount(Method self) {
    return Member.of(self).parameters().length;
  }

  static void setAccessible(Method self, boolean isAccessible) {
    Member.of(self).setAccessible(isAccessible);
  }

  static Object invoke(Method self, Object receiver, Object[] arguments) throws InvocationTargetException {
    Vm.initialise(Member.of(self).owner);
    try {
      return Member.of(self).use(receiver, arguments == null ? new Object[0] : arguments);
    } catch (Throwable thrown) {
      throw new InvocationTargetException(thrown);
    }
  }
}

final class java_lang_reflect_Constructor {
  static int getModifiers(Constructor<?> self) {
    return Member.of(self).flags;
  }

  static void setAccessible(Constructor<?> self, boolean isAccessible) {
    Member.of(self).setAccessible(isAccessible);
  }

  static Object newInstance(Constructor<?> self, Object[] arguments) throws InvocationTargetException {
    Member constructor = Member.of(self);
    constructor.checkAccess();
    if (Modifier.isAbstract(Vm.flags(constructor.owner)) || Enum.class.isAssignableFrom(constructor.owner)) throw Member.refusal();
    Vm.initialise(constructor.owner);
    Object made = Vm.instantiate(constructor.owner);
    try {
      constructor.use(made, arguments == null ? new Object[0] : arguments);
    } catch (Throwable thrown) {
      throw new InvocationTargetException(thrown);
    }
    return made;
  }
}
