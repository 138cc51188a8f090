package everypath;

import static everypath.TestRunner.JUPITER;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** JUnit names each row before it runs it. The name is of no use here, but making it runs code of the program, and can fail. */
final class Names {
  private static final int PARAMETERS = 0, SHOWN = 1, IS_UNCLEAR = 2, IS_DEFAULT = 3, ONLY = 4;
  /** An array may hold itself. */
  private static final int DEEPEST = 4;

  private Names() {}

  /** `item` is what the row was made from. */
  static void give(Object[] naming, Object item, Object[] row) throws Throwable {
    Object[] only = (Object[]) naming[ONLY];
    boolean isBlank = only.length > 0;
    boolean isNamedSet = (Boolean) naming[IS_DEFAULT] && TestRunner.isA(item, JUPITER + "params/provider/Arguments$ArgumentSet");
    for (int i = 0; i < row.length && i < (Integer) naming[PARAMETERS]; i++) {
      Object value = TestRunner.isA(row[i], JUPITER + "api/Named") ? TestRunner.call(row[i], "api/Named", "getName", "()Ljava/lang/String;") : row[i];
      if (isNamedSet || i >= (Integer) naming[SHOWN]) continue;
      boolean runsProgram = mayRunProgram(value, 0), isInName = Arrays.asList(only).contains(i);
      if (runsProgram && (Boolean) naming[IS_UNCLEAR]) throw Members.unsupported("an object or a collection under this pattern for names");
      String text = runsProgram || isInName && isBlank ? text(value) : null;
      if (isInName && isBlank) isBlank = isBlank(text);
    }
    if (isBlank) throw Members.unsupported("a row with a blank name, which some versions of JUnit fail,");
  }

  /** In its `toString`. Other objects of the library are not printed, which spares a proof their formats. */
  private static boolean mayRunProgram(Object value, int depth) {
    if (value == null || value instanceof String) return false;
    if (isPlainList(value)) value = ((List<?>) value).toArray();
    if (value instanceof Object[]) {
      for (Object element : (Object[]) value) {
        if (depth == DEEPEST || mayRunProgram(element, depth + 1)) return true;
      }
      return false;
    }
    return Members.isInProgram(value) || isHolder(value);
  }

  /** Any other list of the library may be a view of one of the program's. */
  private static boolean isPlainList(Object value) {
    if (!(value instanceof List) || Members.isInProgram(value)) return false;
    String name = value.getClass().getName();
    return name.equals("java.util.ArrayList") || name.equals("java.util.Arrays$ArrayList") || name.startsWith("java.util.ImmutableCollections$List");
  }

  private static boolean isHolder(Object value) {
    return value instanceof java.util.Collection || value instanceof java.util.Map || value instanceof java.util.Map.Entry
        || value instanceof java.util.Optional || value instanceof AtomicReference || value instanceof AtomicReferenceArray
        || value instanceof java.util.concurrent.Future || value instanceof java.util.EventObject
        || value instanceof java.util.Formatter || value instanceof java.nio.CharBuffer;
  }

  private static String text(Object value) {
    try {
      return value instanceof Object[] ? Arrays.deepToString((Object[]) value) : String.valueOf(value);
    } catch (OutOfMemoryError fatal) {
      throw fatal;
    } catch (Throwable ignored) {
      return null;
    }
  }

  /** Null stands for some text. Versions differ on what is a space, so either kind counts. */
  private static boolean isBlank(String text) {
    for (int i = 0; text != null && i < text.length(); i++) {
      if (text.charAt(i) > ' ' && !Character.isWhitespace(text.charAt(i))) return false;
    }
    return text != null;
  }
}
