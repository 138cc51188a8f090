package everypath;

/** In the signature of a model, it stands for a class that the JDK does not export. */
interface Hidden {}

/**
 * What the machine offers the models. A sequence is a string, a builder or an array. None of these methods checks
 * bounds.
 */
final class Vm {
  static native void assume(boolean condition);

  /** Ends the program. */
  static native void halt();

  /** Never returns: the verdict becomes unknown, for this reason. */
  static native Error unsupported(String reason);

  /** Never returns: the verdict holds only within this bound. */
  static native Error cut(String bound);

  /** Lists an assumption in the report. */
  static native void note(String assumption);

  static native boolean inputBoolean();

  static native long inputLong();

  static native String inputString();

  /** These inputs are not reported. An argument is made of them, and then reported by {@link #part}. */
  static native boolean anyBoolean();

  static native byte anyByte();

  static native char anyChar();

  static native short anyShort();

  static native int anyInt();

  static native long anyLong();

  static native float anyFloat();

  static native double anyDouble();

  static native Object anySequence(Class<?> type, int shortest, int longest);

  /** Each number gets a path. A proof takes the first `few` after `least`, or more if the end is near, and is then bounded to so many `things`. */
  static native int choose(int least, int most, int few, String things);

  /** Without a branch. */
  static native boolean isWithin(int value, int least, int most);

  static native boolean isWithin(long value, long least, long most);

  /** Whether every input is symbolic. */
  static native boolean isProving();

  /** Reports a step in the making of an argument, which takes the results of the last `count` steps. */
  static native void part(String tag, Object detail, int count);

  /** Reports the arguments of a row of a parameterized test. */
  static native void row(Object[] arguments);

  static native boolean isConstant(Object sequence);

  static native boolean isConstant(int value);

  static native boolean isConstant(long value);

  static native boolean isConstant(float value);

  static native boolean isConstant(double value);

  /** Whether the caller should answer with unknown values. If a proof then fails, a second pass says no here. */
  static native boolean approximates();

  /** A value that is not modelled. A proof covers all that it could be, and a counterexample must fail for all. */
  static native long fresh();

  static native String freshString();

  static native byte[] freshBytes();

  /** Like {@link #fresh}, but the same for the same arguments. */
  static native long unknownLong(String topic, Object sequence, long number);

  static native String unknownString(String topic, Object sequence, long number);

  static native int length(Object sequence);

  static native char at(Object text, int index);

  static native void put(Object text, int index, char unit);

  static native void resize(Object text, int length);

  static native int capacity(Object builder);

  static native void setCapacity(Object builder, int capacity);

  static native void copy(Object source, int from, Object target, int to, int count);

  static native String slice(Object text, int from, int count);

  /** A string with these characters, which `==` may find to be any other of its length. */
  static native String looseCopy(Object text);

  static native String digits(int number);

  static native String digits(long number);

  /** Whether {@link #digits} made this very string, of a symbolic number. */
  static native boolean isNumeral(String text);

  static native long numberOf(String numeral);

  /** Whether {@link #same} or {@link #find} would approximate over so many places, in a pass that must not. */
  static native boolean needsLoop(int count);

  static native boolean same(Object a, int aFrom, Object b, int bFrom, int count);

  static native int find(Object text, Object wanted, int first, int step, int places);

  /** An object on which no constructor will run. Reading a field of the library's that nothing has set is a gap. */
  static native <T> T allocate(Class<T> type);

  /** An object that is ready for its constructor. */
  static native <T> T instantiate(Class<T> type);

  static native <T> T box(Class<T> type, int value);

  static native <T> T box(Class<T> type, long value);

  static native Object duplicate(Object original);

  static native Object attachment(Object owner);

  static native void attach(Object owner, Object attachment);

  static native String literal(String text);

  /** Null if there is none. */
  static native Class<?> findClass(String name);

  static native Class<?> componentType(Class<?> type);

  static native String simpleName(Class<?> type);

  static native boolean isInProgram(Class<?> type);

  static native int flags(Class<?> type);

  /** Null for a top-level class. Otherwise the name of its outer class, which is null for a local one, and its flags. */
  static native String[] nesting(Class<?> type);

  /** Null beyond the last. */
  static native Class<?> interfaceOf(Class<?> type, int position);

  /** The class that called the running model, if it is the library's. */
  static native Class<?> libraryCaller();

  /** Whether the nearest caller outside the library is a framework for tests. */
  static native boolean isCalledByFramework();

  /** Of the files of this name on the class path, the one at this position, or null. */
  static native byte[] resource(String name, int position);

  static native boolean inheritsDefaults(Class<?> type);

  static native Object newArray(Class<?> component, int length);

  static native long offsetOf(Class<?> type, String field);

  /** The class or interface that declares the field which this name means in the type, or null. */
  static native Class<?> ownerOfField(Class<?> type, String field);

  /** Makes it a gap to read this field. */
  static native void unset(Object owner, String field);

  static native void initialise(Class<?> type);

  /** For each method, or else each field, that the class declares: its name, descriptor and flags. */
  static native String[] members(Class<?> type, boolean methods);

  /** Calls a method on boxed arguments, the receiver first; or gets or sets a field. */
  static native Object reflect(Class<?> type, String name, String descriptor, Object[] arguments);
}

/** The exceptions that instructions throw. Their messages differ among JVMs, so they are unknown. */
final class Raise {
  static void nullPointer() {
    throw new NullPointerException(Vm.freshString());
  }

  /** The JVM explains only what an instruction threw, and a model may stand for native code. */
  static void nullPointerInModel() {
    NullPointerException thrown = new NullPointerException();
    Vm.attach(thrown, Vm.freshString());
    throw thrown;
  }

  static void arrayIndex() {
    throw new ArrayIndexOutOfBoundsException(Vm.freshString());
  }

  static void stringIndex() {
    throw new StringIndexOutOfBoundsException(Vm.freshString());
  }

  static void index() {
    throw new IndexOutOfBoundsException(Vm.freshString());
  }

  static void negativeSize() {
    throw new NegativeArraySizeException(Vm.freshString());
  }

  static void arrayStore() {
    throw new ArrayStoreException(Vm.freshString());
  }

  static void classCast() {
    throw new ClassCastException(Vm.freshString());
  }

  static void divisionByZero() {
    throw new ArithmeticException("/ by zero");
  }

  static void noClassDefinition() {
    Error thrown = new NoClassDefFoundError(Vm.freshString());
    // Some JVMs give a copy of the first failure.
    Vm.unset(thrown, "cause");
    throw thrown;
  }
}

/** What generated code calls. */
final class Support {
  static Throwable initialiserError(Throwable thrown) {
    return thrown instanceof Error ? thrown : new ExceptionInInitializerError(thrown);
  }

  static String start() {
    return Vm.allocate(String.class);
  }

  static String extend(String unfinished, String more) {
    Text.append(unfinished, more == null ? "null" : more);
    return unfinished;
  }

  static boolean matches(Object target, Class<?> label) {
    return label.isInstance(target);
  }

  static boolean matches(Object target, String label) {
    return label.equals(target);
  }

  static boolean matches(Object target, int label) {
    return target instanceof Character
        ? (Character) target == label
        : target instanceof Number && ((Number) target).intValue() == label;
  }

  static boolean isConstant(Object target, String type, String name) {
    return target instanceof Enum
        && ((Enum<?>) target).name().equals(name)
        && (type == null || ((Enum<?>) target).getDeclaringClass().getName().equals(type));
  }
}
