package tools.aqua.concolic;

import java.util.Arrays;
import java.util.function.Predicate;

/** The assumptions of one place apply to its successive visits. Later visits are free. */
public final class Witness {
  private static int[] visits = new int[0];

  private static int visit(int id) {
    if (id >= visits.length) visits = Arrays.copyOf(visits, id + 1);
    return visits[id]++;
  }

  public static void assume(int id, boolean... assumptions) {
    int visit = visit(id);
    if (visit < assumptions.length) Verifier.assume(assumptions[visit]);
  }

  private static <T> T checked(int id, T value, Predicate<T>[] assumptions) {
    int visit = visit(id);
    if (visit < assumptions.length) Verifier.assume(assumptions[visit].test(value));
    return value;
  }

  // For a value that no variable holds, such as an argument of a call.
  @SafeVarargs public static boolean assumeBoolean(int id, boolean value, Predicate<Boolean>... each) { return checked(id, value, each); }
  @SafeVarargs public static byte assumeByte(int id, byte value, Predicate<Byte>... each) { return checked(id, value, each); }
  @SafeVarargs public static char assumeChar(int id, char value, Predicate<Character>... each) { return checked(id, value, each); }
  @SafeVarargs public static short assumeShort(int id, short value, Predicate<Short>... each) { return checked(id, value, each); }
  @SafeVarargs public static int assumeInt(int id, int value, Predicate<Integer>... each) { return checked(id, value, each); }
  @SafeVarargs public static long assumeLong(int id, long value, Predicate<Long>... each) { return checked(id, value, each); }
  @SafeVarargs public static float assumeFloat(int id, float value, Predicate<Float>... each) { return checked(id, value, each); }
  @SafeVarargs public static double assumeDouble(int id, double value, Predicate<Double>... each) { return checked(id, value, each); }
  @SafeVarargs public static String assumeString(int id, String value, Predicate<String>... each) { return checked(id, value, each); }
}
