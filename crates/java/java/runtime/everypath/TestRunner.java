package everypath;

import java.util.Arrays;
import java.util.Iterator;
import java.util.function.Consumer;
import java.util.stream.BaseStream;
import java.util.stream.Stream;

/**
 * Runs one test as its framework would, both under verification and on a real JVM. The plan is data that the front end
 * writes. Nothing can undo a failure, so the first one ends the run.
 */
public final class TestRunner {
  private static final int FRAMEWORK = 0, ABORTS = 1, LEVELS = 2, TEST = 3, TYPES = 4, SOURCES = 5, PARAMETERS = 6, EXPECTED = 7, NAMING = 8;
  /** Of a level, which is a test class. Each level but the first is nested in the one before. */
  private static final int CONSTRUCTOR = 0, IS_SHARED = 1, BEFORE_ALL = 2, BEFORE_EACH = 3, AFTER_EACH = 4, AFTER_ALL = 5;
  static final String JUPITER = "org/junit/jupiter/";

  private final Object[] plan, levels;
  /** The instances of the outer levels that serve all invocations. */
  private Object[] shared = {};
  private int aborts;
  private boolean hasPassed;

  private TestRunner(Object[] plan) {
    this.plan = plan;
    levels = (Object[]) plan[LEVELS];
  }

  /** With the recipes of a counterexample's arguments. */
  public static void run(Object[] plan, Object[] arguments) throws Throwable {
    Members.give(arguments);
    run(plan);
  }

  static void run(Object[] plan) throws Throwable {
    TestRunner runner = new TestRunner(plan);
    try {
      runner.enter(0);
    } catch (Throwable thrown) {
      runner.abort(thrown);
    }
    if (!runner.hasPassed) Members.discard();
  }

  static boolean isA(Object value, String name) {
    Class<?> type = Members.type(name);
    return type != null && type.isInstance(value);
  }

  static Object call(Object receiver, String owner, String name, String descriptor) throws Throwable {
    return Members.use(new Object[] {JUPITER.concat(owner), name, descriptor}, new Object[] {receiver});
  }

  private Object[] part(int depth, int part) {
    return (Object[]) ((Object[]) levels[depth])[part];
  }

  /** Returns only for a failed assumption. */
  private void abort(Throwable thrown) throws Throwable {
    boolean isAbort = false;
    for (Object name : (Object[]) plan[ABORTS]) isAbort |= isA(thrown, (String) name);
    // JUnit 4 reports two of them as errors.
    if (!isAbort || ++aborts > 1 && plan[FRAMEWORK].equals("JUnit 4")) throw thrown;
  }

  /** A call is a member and whether that is static. */
  private static Object invoke(Object call, Object receiver) throws Throwable {
    Object[] parts = (Object[]) call;
    return Members.use((Object[]) parts[0], (Boolean) parts[1] ? new Object[0] : new Object[] {receiver});
  }

  private void cleanUp(Object[] calls, Object receiver) throws Throwable {
    for (Object call : calls) {
      try {
        invoke(call, receiver);
      } catch (Throwable thrown) {
        abort(thrown);
      }
    }
  }

  private Object[] instances(int count) throws Throwable {
    Object[] instances = new Object[count];
    for (int i = 0; i < count; i++) {
      instances[i] = i < shared.length ? shared[i] : Members.use(part(i, CONSTRUCTOR), i == 0 ? new Object[0] : new Object[] {instances[i - 1]});
    }
    return instances;
  }

  private void enter(int depth) throws Throwable {
    if (depth == levels.length) {
      invokeAll();
      return;
    }
    if ((Boolean) ((Object[]) levels[depth])[IS_SHARED]) shared = instances(depth + 1);
    Object receiver = depth < shared.length ? shared[depth] : null;
    try {
      for (Object call : part(depth, BEFORE_ALL)) invoke(call, receiver);
      enter(depth + 1);
    } catch (Throwable thrown) {
      abort(thrown);
    }
    cleanUp(part(depth, AFTER_ALL), receiver);
  }

  /** A source is recipes of rows, the same whose strings were read from an annotation, or a call that returns rows. */
  private void invokeAll() throws Throwable {
    Object[] sources = (Object[]) plan[SOURCES];
    if (sources.length == 0 || plan[PARAMETERS] != null && !Members.takesRows()) {
      invokeOnce(null);
      return;
    }
    boolean hasRow = false;
    for (Object each : sources) {
      Object[] source = (Object[]) each;
      boolean isListed = !source[0].equals("factory");
      Object items = isListed ? source[1] : invoke(source[1], shared.length == 0 ? null : shared[shared.length - 1]);
      hasRow |= new Visit() {
        @Override boolean take(Object item) throws Throwable {
          Object[] row = row(isListed ? Recipes.make(item) : item);
          if (source[0].equals("annotated")) copyStrings(row);
          if (plan[NAMING] != null) Names.give((Object[]) plan[NAMING], item, row);
          invokeOnce(row);
          return true;
        }
      }.push(items);
    }
    if (!hasRow) throw Members.unsupported("a parameterized test without rows");
  }

  /** Each way of going through the items closes a stream, and tells whether `take` was true of any. */
  private abstract static class Visit implements Consumer<Object> {
    private boolean isAnyTrue;

    abstract boolean take(Object item) throws Throwable;

    @Override
    public void accept(Object item) {
      try {
        isAnyTrue |= take(item);
      } catch (Throwable thrown) {
        Visit.<RuntimeException>rethrow(thrown);
      }
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void rethrow(Throwable thrown) throws T {
      throw (T) thrown;
    }

    /** A stream's iterator works ahead within a `flatMap`. */
    boolean pull(Object items) throws Throwable {
      for (Iterator<?> each = iterate(items); each.hasNext(); ) isAnyTrue |= take(each.next());
      if (items instanceof BaseStream) ((BaseStream<?, ?>) items).close();
      return isAnyTrue;
    }

    boolean push(Object items) throws Throwable {
      if (!(items instanceof Stream)) return pull(items);
      ((Stream<?>) items).sequential().forEach(this);
      ((Stream<?>) items).close();
      return isAnyTrue;
    }
  }

  private static Iterator<?> iterate(Object items) {
    if (items instanceof Object[]) return Arrays.asList((Object[]) items).iterator();
    if (items instanceof BaseStream) return ((BaseStream<?, ?>) items).iterator();
    if (items instanceof Iterable) return ((Iterable<?>) items).iterator();
    if (items instanceof Iterator) return (Iterator<?>) items;
    if (items instanceof int[]) return Arrays.stream((int[]) items).iterator();
    if (items instanceof long[]) return Arrays.stream((long[]) items).iterator();
    if (items instanceof double[]) return Arrays.stream((double[]) items).iterator();
    throw Members.unsupported("this kind of result of a factory method");
  }

  private static Object[] row(Object item) throws Throwable {
    if (isA(item, JUPITER + "params/provider/Arguments")) return (Object[]) call(item, "params/provider/Arguments", "get", "()[Ljava/lang/Object;");
    return item instanceof Object[] && !item.getClass().getComponentType().isArray() ? (Object[]) item : new Object[] {item};
  }

  /** A string in an annotation is not the object that the same literal gives. */
  private static void copyStrings(Object[] row) {
    for (int i = 0; i < row.length; i++) {
      if (row[i] instanceof String) row[i] = new String((String) row[i]);
    }
  }

  private void invokeOnce(Object[] row) throws Throwable {
    int earlier = aborts;
    Object[] instances = null;
    try {
      instances = instances(levels.length);
      for (int depth = 0; depth < levels.length; depth++) {
        for (Object call : part(depth, BEFORE_EACH)) invoke(call, instances[depth]);
      }
      Object[] operands = operands(instances[levels.length - 1], row);
      if (plan[EXPECTED] != null) expect((String) plan[EXPECTED], operands);
      else judge(Members.use((Object[]) plan[TEST], operands));
    } catch (Throwable thrown) {
      abort(thrown);
    }
    for (int depth = levels.length - 1; depth >= 0 && instances != null; depth--) cleanUp(part(depth, AFTER_EACH), instances[depth]);
    hasPassed |= aborts == earlier;
  }

  private Object[] operands(Object receiver, Object[] row) throws Throwable {
    Object[] types = (Object[]) plan[TYPES], operands = new Object[1 + types.length];
    operands[0] = receiver;
    if (row == null) {
      for (int i = 0; i < types.length; i++) operands[1 + i] = Members.any((Object[]) ((Object[]) plan[PARAMETERS])[i]);
      return operands;
    }
    if (row.length < types.length) throw Members.unsupported("a parameter for which its row has no argument");
    Object[] arguments = new Object[types.length];
    for (int i = 0; i < types.length; i++) {
      arguments[i] = isA(row[i], JUPITER + "api/Named") ? call(row[i], "api/Named", "getPayload", "()Ljava/lang/Object;") : row[i];
      if (arguments[i] instanceof AutoCloseable) throw Members.unsupported("an AutoCloseable in a row");
    }
    Members.row(arguments);
    for (int i = 0; i < types.length; i++) operands[1 + i] = arguments[i] = Conversions.convert(arguments[i], Members.type((String) types[i]));
    Members.row(arguments);
    return operands;
  }

  private void expect(String name, Object[] operands) throws Throwable {
    try {
      Members.use((Object[]) plan[TEST], operands);
    } catch (Throwable thrown) {
      if (isA(thrown, name)) return;
      throw thrown;
    }
    throw new AssertionError("Expected exception: ".concat(name.replace('/', '.')));
  }

  private void judge(Object result) throws Throwable {
    if (plan[FRAMEWORK].equals("jqwik")) {
      if (result instanceof Boolean && !(Boolean) result) throw new AssertionError("the property returned false");
    } else if (!((String) ((Object[]) plan[TEST])[2]).endsWith(")V")) {
      int earlier = aborts;
      boolean hasDynamicTestPassed = runDynamic(result);
      aborts = hasDynamicTestPassed ? earlier : earlier + 1;
    }
  }

  /** Returns whether any test in there passed. */
  private boolean runDynamic(Object node) throws Throwable {
    Visit children = new Visit() {
      @Override boolean take(Object child) throws Throwable {
        if (!isA(child, JUPITER + "api/DynamicNode")) throw Members.unsupported("a factory's item that is no DynamicNode");
        return runDynamic(child);
      }
    };
    if (isA(node, JUPITER + "api/DynamicContainer")) return children.push(call(node, "api/DynamicContainer", "getChildren", "()Ljava/util/stream/Stream;"));
    if (!isA(node, JUPITER + "api/DynamicTest")) return children.pull(node);
    try {
      call(call(node, "api/DynamicTest", "getExecutable", "()L" + JUPITER + "api/function/Executable;"), "api/function/Executable", "execute", "()V");
      return true;
    } catch (Throwable thrown) {
      abort(thrown);
      return false;
    }
  }
}
