package everypath;

import java.util.StringTokenizer;

/** Over a string of unknown length, a tokenizer skips and takes an unknown number of characters at a time. */
final class java_util_StringTokenizer {
  static native String get$str(StringTokenizer self);

  static native String get$delimiters(StringTokenizer self);

  static native boolean get$retDelims(StringTokenizer self);

  static native int call$skipDelimiters(StringTokenizer self, int from);

  static native int call$scanToken(StringTokenizer self, int from);

  private static boolean isApproximated(StringTokenizer self) {
    String delimiters = get$delimiters(self);
    if (delimiters == null || get$retDelims(self) || !Vm.isConstant(delimiters)) return false;
    for (int i = 0; i < delimiters.length(); i++) {
      if (Character.isSurrogate(delimiters.charAt(i))) return false;
    }
    return Text.isUnbounded(get$str(self));
  }

  /** The end of the run, from `from` on, of characters that are delimiters or else are not. */
  private static int endOfRun(StringTokenizer self, int from, boolean ofDelimiters) {
    String text = get$str(self), delimiters = get$delimiters(self);
    if (from >= text.length() || delimiters.indexOf(Vm.at(text, from)) >= 0 != ofDelimiters) return from;
    int end = (int) Vm.unknownLong("run", text, Vm.unknownLong("delimiters", delimiters, from));
    Vm.assume(end > from & end <= text.length());
    Vm.assume(end == text.length() | delimiters.indexOf(Vm.at(text, end)) >= 0 != ofDelimiters);
    return end;
  }

  static int skipDelimiters(StringTokenizer self, int from) {
    return isApproximated(self) ? endOfRun(self, from, true) : call$skipDelimiters(self, from);
  }

  static int scanToken(StringTokenizer self, int from) {
    return isApproximated(self) ? endOfRun(self, from, false) : call$scanToken(self, from);
  }
}
