package everypath;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;

/** The values that the Verifier classes return, in order. */
public final class Inputs {
  /** The exit status of a run that breaks an assumption, or asks for more than it was given. */
  public static final int DIVERGED = 70;

  private static final Deque<Object> VALUES = new ArrayDeque<>();

  private Inputs() {}

  public static void give(Object... values) {
    Collections.addAll(VALUES, values);
  }

  public static <T> T next(Class<T> type) {
    assume(type.isInstance(VALUES.peek()));
    return type.cast(VALUES.remove());
  }

  public static void assume(boolean condition) {
    if (!condition) {
      System.err.println("The inputs do not meet the program's assumptions.");
      Runtime.getRuntime().halt(DIVERGED);
    }
  }
}
