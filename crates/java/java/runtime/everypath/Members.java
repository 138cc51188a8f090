package everypath;

import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;

/** Reaches the program's classes, whatever their visibility. Under verification, a model replaces each method. */
final class Members {
  /** The recipes of a counterexample's arguments, and how many have been made. */
  private static Object[] arguments = {};
  private static int made;

  private Members() {}

  static void give(Object[] recipes) {
    arguments = recipes;
    made = 0;
  }

  /** Null if there is none. */
  static Class<?> type(String name) {
    for (Class<?> primitive : new Class<?>[] {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, void.class}) {
      if (primitive.getName().equals(name)) return primitive;
    }
    try {
      return Class.forName(name.replace('/', '.'), false, Members.class.getClassLoader());
    } catch (ClassNotFoundException missing) {
      return null;
    }
  }

  /** Calls a constructor or a method, or gets or sets a field. The member is a class, a name and a descriptor. */
  static Object use(Object[] member, Object[] operands) throws Throwable {
    Class<?> owner = type((String) member[0]);
    String name = (String) member[1], descriptor = (String) member[2];
    if (descriptor.charAt(0) != '(') {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      if (operands.length == 0) return field.get(null);
      field.set(operands[0], operands[1]);
      return null;
    }
    Class<?>[] parameters = MethodType.fromMethodDescriptorString(descriptor, Members.class.getClassLoader()).parameterArray();
    try {
      if (name.equals("<init>")) {
        Constructor<?> constructor = owner.getDeclaredConstructor(parameters);
        constructor.setAccessible(true);
        return constructor.newInstance(operands);
      }
      Method method = owner.getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      if (Modifier.isStatic(method.getModifiers())) return method.invoke(null, operands);
      return method.invoke(operands[0], Arrays.copyOfRange(operands, 1, operands.length));
    } catch (InvocationTargetException wrapper) {
      throw wrapper.getCause();
    }
  }

  static Object any(Object[] parameter) throws Throwable {
    Inputs.assume(made < arguments.length);
    return Recipes.make(arguments[made++]);
  }

  /** Whether its class is one that the program declares, as that of a lambda is not. */
  static boolean isInProgram(Object value) {
    return value.getClass().getClassLoader() == Members.class.getClassLoader() && !value.getClass().isSynthetic();
  }

  /** For a test that has both rows and symbolic parameters. */
  static boolean takesRows() {
    return arguments.length == 0;
  }

  static void row(Object[] arguments) {}

  static void discard() {}

  static Error unsupported(String what) {
    return new Error(what.concat(" is not supported"));
  }
}
