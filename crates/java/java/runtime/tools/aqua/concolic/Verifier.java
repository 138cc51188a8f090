package tools.aqua.concolic;

import everypath.Inputs;

/** On a real JVM, gives out the values in {@link Inputs}. Under verification, each ranges over its whole type. */
public final class Verifier {
  public static void assume(boolean condition) { Inputs.assume(condition); }
  public static boolean nondetBoolean() { return Inputs.next(Boolean.class); }
  public static byte nondetByte() { return Inputs.next(Byte.class); }
  public static char nondetChar() { return Inputs.next(Character.class); }
  public static short nondetShort() { return Inputs.next(Short.class); }
  public static int nondetInt() { return Inputs.next(Integer.class); }
  public static long nondetLong() { return Inputs.next(Long.class); }
  public static float nondetFloat() { return Inputs.next(Float.class); }
  public static double nondetDouble() { return Inputs.next(Double.class); }
  public static String nondetString() { return Inputs.next(String.class); }
}
