package everypath;

final class java_lang_Object {
  static Object clone(Object self) throws CloneNotSupportedException {
    if (!(self instanceof Cloneable)) throw new CloneNotSupportedException(self.getClass().getName());
    return Vm.duplicate(self);
  }

  static void notify(Object self) {
    throw Threads.unsupported();
  }

  static void notifyAll(Object self) {
    throw Threads.unsupported();
  }

  static void wait(Object self, long millis) {
    throw Threads.unsupported();
  }
}

final class java_lang_Throwable {
  static StackTraceElement[] getOurStackTrace(Throwable self) {
    // They look only to take their own frames out.
    if (self instanceof AssertionError && Vm.isCalledByFramework()) return new StackTraceElement[0];
    throw Vm.unsupported("the frames of a stack trace are not modelled");
  }

  static void printStackTrace(Throwable self, java.io.PrintStream out) {
    if (out instanceof Console) describe(self, new Throwable[0]);
    else self.printStackTrace(out);
  }

  /** Calls what printing would, which the program may have overridden. Returns all that was printed so far. */
  private static Throwable[] describe(Throwable thrown, Throwable[] printed) {
    thrown.toString();
    for (Throwable earlier : printed) {
      if (earlier == thrown) return printed;
    }
    printed = java.util.Arrays.copyOf(printed, printed.length + 1);
    printed[printed.length - 1] = thrown;
    for (Throwable suppressed : thrown.getSuppressed()) printed = describe(suppressed, printed);
    Throwable cause = thrown.getCause();
    return cause == null ? printed : describe(cause, printed);
  }
}

final class java_lang_NullPointerException {
  static String getExtendedNPEMessage(NullPointerException self) {
    String message = (String) Vm.attachment(self);
    return message == null || message.isEmpty() ? null : message;
  }
}

final class java_lang_reflect_Array {
  static Object newArray(Class<?> component, int length) {
    if (component == void.class) throw new IllegalArgumentException();
    return Vm.newArray(component, length);
  }

  static int getLength(Object array) {
    if (!array.getClass().isArray()) throw new IllegalArgumentException("Argument is not an array");
    return Vm.length(array);
  }

  static Object get(Object array, int index) {
    if (getLength(array) <= index || index < 0) throw new ArrayIndexOutOfBoundsException();
    if (array instanceof Object[] all) return all[index];
    Object element = array instanceof int[] all ? (Object) all[index] : array instanceof long[] all ? (Object) all[index]
        : array instanceof byte[] all ? (Object) all[index] : array instanceof char[] all ? (Object) all[index]
        : array instanceof short[] all ? (Object) all[index] : array instanceof float[] all ? (Object) all[index]
        : array instanceof double[] all ? (Object) all[index] : (Object) ((boolean[]) array)[index];
    // The JVM makes a new box.
    return Vm.duplicate(element);
  }

  static void set(Object array, int index, Object value) {
    if (array == null || !array.getClass().isArray() || index < 0 || index >= Vm.length(array)) throw Member.refusal();
    if (array instanceof Object[] all && (value == null || Vm.componentType(all.getClass()).isInstance(value))) all[index] = value;
    else if (array instanceof int[] all && value instanceof Integer element) all[index] = element;
    else if (array instanceof long[] all && value instanceof Long element) all[index] = element;
    else if (array instanceof byte[] all && value instanceof Byte element) all[index] = element;
    else if (array instanceof char[] all && value instanceof Character element) all[index] = element;
    else if (array instanceof short[] all && value instanceof Short element) all[index] = element;
    else if (array instanceof float[] all && value instanceof Float element) all[index] = element;
    else if (array instanceof double[] all && value instanceof Double element) all[index] = element;
    else if (array instanceof boolean[] all && value instanceof Boolean element) all[index] = element;
    else throw Member.refusal();
  }
}

final class java_lang_Enum {
  /** Later JDKs keep it in a field, where a hash table's stand-in for it must not stay. */
  static int hashCode(Enum<?> self) {
    return System.identityHashCode(self);
  }
}

final class Copies {
  static void copy(Object source, int from, Object target, int to, int count) {
    Class<?> given = Vm.componentType(source.getClass()), wanted = Vm.componentType(target.getClass());
    if (given == null || wanted == null || (given != wanted && (given.isPrimitive() || wanted.isPrimitive()))) {
      Raise.arrayStore();
    }
    if (from < 0 | to < 0 | count < 0 | from > Vm.length(source) - count | to > Vm.length(target) - count) {
      Raise.arrayIndex();
    }
    if (wanted.isAssignableFrom(given)) {
      Vm.copy(source, from, target, to, count);
    } else {
      for (int i = 0; i < count; i++) ((Object[]) target)[to + i] = ((Object[]) source)[from + i];
    }
  }
}

/** Nothing is ever collected, which can be assumed only until the program asks for a collection. */
final class Collector {
  static boolean wasCalled;

  static Error refusal() {
    return Vm.unsupported("what the garbage collector does to references and their queues is not modelled");
  }

  static void assumeIdle() {
    if (wasCalled) throw refusal();
    Vm.note("no weak, soft or phantom reference is cleared");
  }
}

final class java_lang_ref_ReferenceQueue {
  static Object poll(java.lang.ref.ReferenceQueue<?> self) {
    Collector.assumeIdle();
    return null;
  }

  static Object remove(java.lang.ref.ReferenceQueue<?> self) {
    throw Threads.unsupported();
  }

  static Object remove(java.lang.ref.ReferenceQueue<?> self, long millis) {
    throw Threads.unsupported();
  }
}

final class java_lang_ref_Reference {
  static native Object get$referent(java.lang.ref.Reference<?> self);

  static native void set$referent(java.lang.ref.Reference<?> self, Object referent);

  static void clinit() {
    java_lang_ref_SoftReference.set$clock(0);
  }

  static Object get(java.lang.ref.Reference<?> self) {
    Collector.assumeIdle();
    return get$referent(self);
  }

  static boolean refersTo0(java.lang.ref.Reference<?> self, Object referent) {
    Collector.assumeIdle();
    return get$referent(self) == referent;
  }

  static boolean isEnqueued(java.lang.ref.Reference<?> self) {
    throw Collector.refusal();
  }

  static boolean enqueue(java.lang.ref.Reference<?> self) {
    throw Collector.refusal();
  }

  static void clear0(java.lang.ref.Reference<?> self) {
    set$referent(self, null);
  }
}

final class java_lang_ref_SoftReference {
  /** It serves the collector alone. */
  static native void set$clock(long clock);
}

final class Threads {
  static final Thread MAIN = Vm.allocate(Thread.class);

  static Error unsupported() {
    return Vm.unsupported("threads are not modelled");
  }
}

final class java_lang_Thread {
  static void clinit() {}

  static Thread currentThread() {
    return Threads.MAIN;
  }

  static long getId(Thread self) {
    return 1 + (char) Vm.unknownLong("thread", null, 0);
  }

  static long threadId(Thread self) {
    return getId(self);
  }

  static ClassLoader getContextClassLoader(Thread self) {
    return ProgramLoader.INSTANCE;
  }

  static void setContextClassLoader(Thread self, ClassLoader loader) {
    throw Vm.unsupported("changing the context's class loader is not modelled");
  }

  static void sleep(long millis) {
    if (millis < 0) throw new IllegalArgumentException("timeout value is negative");
  }

  static void setDefaultUncaughtExceptionHandler(Thread.UncaughtExceptionHandler handler) {
    throw Vm.unsupported("handlers of uncaught exceptions are not modelled");
  }

  static void setUncaughtExceptionHandler(Thread self, Thread.UncaughtExceptionHandler handler) {
    setDefaultUncaughtExceptionHandler(handler);
  }

  static void init(Thread self) {
    throw Threads.unsupported();
  }

  static void init(Thread self, Runnable task) {
    throw Threads.unsupported();
  }

  static void init(Thread self, String name) {
    throw Threads.unsupported();
  }

  static void init(Thread self, Runnable task, String name) {
    throw Threads.unsupported();
  }
}

final class java_lang_ThreadLocal {
  static native Object call$initialValue(ThreadLocal<?> self);

  static Object get(ThreadLocal<?> self) {
    if (Vm.attachment(self) == null) set(self, call$initialValue(self));
    return ((Object[]) Vm.attachment(self))[0];
  }

  static void set(ThreadLocal<?> self, Object value) {
    Vm.attach(self, new Object[] {value});
  }

  static void remove(ThreadLocal<?> self) {
    Vm.attach(self, null);
  }
}

final class java_util_concurrent_atomic_AtomicLong {
  static boolean VMSupportsCS8() {
    return true;
  }
}

/** Futures and big integers ask for the pool before they know whether they need it. To use it is a gap. */
final class java_util_concurrent_ForkJoinPool {
  static void clinit() {}

  static int getCommonPoolParallelism() {
    if (Vm.libraryCaller() == null) throw Threads.unsupported();
    return 2;
  }

  static Object commonPool() {
    getCommonPoolParallelism();
    return Vm.allocate(java.util.concurrent.ForkJoinPool.class);
  }

  static Object asyncCommonPool() {
    return commonPool();
  }
}
