package everypath;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;

/** Calls an entry point, whatever its visibility, or runs a test. */
public final class Replay {
  /** The exit status of a run that throws what was expected. */
  private static final int REPRODUCED = 71;
  private static final int THREW_ANOTHER = 72;

  /** A pipe takes a message of this length without a reader. */
  private static final int LONGEST_MESSAGE = 1000;

  private Replay() {}

  /** The arguments are as {@link Recipes} takes them. */
  public static void call(String className, String name, String descriptor, Object... arguments) throws Throwable {
    Class<?> type = Class.forName(className);
    Class<?>[] parameters = MethodType.fromMethodDescriptorString(descriptor, type.getClassLoader()).parameterArray();
    Method method = null;
    for (Class<?> owner = type; method == null; owner = owner.getSuperclass()) {
      try {
        method = owner.getDeclaredMethod(name, parameters);
      } catch (NoSuchMethodException inherited) {
        continue;
      }
    }
    method.setAccessible(true);
    try {
      Object receiver = null;
      if (!Modifier.isStatic(method.getModifiers())) {
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        receiver = constructor.newInstance();
      }
      Object[] made = new Object[arguments.length];
      for (int i = 0; i < made.length; i++) made[i] = Recipes.make(arguments[i]);
      method.invoke(receiver, made);
    } catch (InvocationTargetException wrapper) {
      throw wrapper.getCause();
    }
  }

  /**
   * Takes the expected exception. Standard input has the arguments, the other inputs, and either a test's plan or an entry
   * point's class, name and descriptor. Standard output gets the message with which a test fails.
   */
  public static void main(String[] words) throws IOException {
    DataInputStream in = new DataInputStream(new BufferedInputStream(System.in));
    Object[] arguments = readAll(in);
    Inputs.give(readAll(in));
    Object[] target = readAll(in);
    intern(target);
    boolean isTest = target[1] instanceof Object[];
    PrintStream out = System.out;
    if (isTest) System.setOut(new PrintStream(new OutputStream() { @Override public void write(int lost) {} }));
    // The program's own exit status must not pass for ours.
    Runtime.getRuntime().addShutdownHook(new Thread() {
      @Override
      public void run() {
        Runtime.getRuntime().halt(0);
      }
    });
    try {
      if (isTest) TestRunner.run(target, arguments);
      else call((String) target[0], (String) target[1], (String) target[2], arguments);
    } catch (Throwable thrown) {
      try {
        String message = isTest ? thrown.getMessage() : null;
        if (message != null) out.write(message.substring(0, Math.min(message.length(), LONGEST_MESSAGE)).getBytes(StandardCharsets.UTF_8));
        out.flush();
      } finally {
        Runtime.getRuntime().halt(thrown.getClass().getName().equals(words[0]) ? REPRODUCED : THREW_ANOTHER);
      }
    }
    Runtime.getRuntime().halt(0);
  }

  /** The strings of a plan are literals, under verification and in an emitted test. */
  private static void intern(Object[] values) {
    for (int i = 0; i < values.length; i++) {
      if (values[i] instanceof String) values[i] = ((String) values[i]).intern();
      else if (values[i] instanceof Object[]) intern((Object[]) values[i]);
    }
  }

  private static Object[] readAll(DataInputStream in) throws IOException {
    Object[] values = new Object[in.readInt()];
    for (int i = 0; i < values.length; i++) {
      String descriptor = in.readUTF();
      if (descriptor.isEmpty()) {
        continue;
      } else if (descriptor.length() == 1) {
        values[i] = read(in, descriptor.charAt(0));
        continue;
      } else if (descriptor.startsWith("[L")) {
        Object[] elements = readAll(in);
        values[i] = descriptor.endsWith("String;") ? java.util.Arrays.copyOf(elements, elements.length, String[].class) : elements;
        continue;
      }
      boolean isText = descriptor.charAt(0) == 'L';
      Class<?> type = isText ? char[].class : MethodType.fromMethodDescriptorString("()".concat(descriptor), null).returnType();
      Object array = Array.newInstance(type.getComponentType(), in.readInt());
      for (int j = 0; j < Array.getLength(array); j++) Array.set(array, j, read(in, isText ? 'C' : descriptor.charAt(1)));
      values[i] = isText ? new String((char[]) array) : array;
    }
    return values;
  }

  private static Object read(DataInputStream in, char kind) throws IOException {
    long bits = in.readLong();
    switch (kind) {
      case 'Z': return bits != 0;
      case 'B': return (byte) bits;
      case 'C': return (char) bits;
      case 'S': return (short) bits;
      case 'I': return (int) bits;
      case 'F': return Float.intBitsToFloat((int) bits);
      case 'D': return Double.longBitsToDouble(bits);
      default: return bits;
    }
  }
}
