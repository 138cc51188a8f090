package everypath;

import java.util.regex.Matcher;

/** In a string of unknown length, a search may find a match anywhere, or none. */
final class java_util_regex_Matcher {
  static native CharSequence get$text(Matcher self);

  static native int[] get$groups(Matcher self);

  static native int get$to(Matcher self);

  static native int get$modCount(Matcher self);

  static native void set$first(Matcher self, int first);

  static native void set$last(Matcher self, int last);

  static native void set$oldLast(Matcher self, int last);

  static native void set$hitEnd(Matcher self, boolean hitEnd);

  static native void set$requireEnd(Matcher self, boolean requireEnd);

  static native void set$modCount(Matcher self, int count);

  static native boolean call$search(Matcher self, int from);

  static boolean search(Matcher self, int from) {
    if (!(get$text(self) instanceof String text) || !Text.isUnbounded(text)) return call$search(self, from);
    int[] groups = get$groups(self);
    int first = (int) Vm.fresh(), last = Text.freshBetween(0, text.length());
    boolean isFound = first != -1;
    Vm.assume(!isFound | first >= 0 & first >= from & first <= last & last <= get$to(self));
    groups[0] = first;
    groups[1] = last;
    // A group in a look-around may lie outside the match.
    for (int group = 1; group <= self.groupCount(); group++) {
      int start = groups[2 * group] = Text.freshBetween(-1, text.length());
      int end = groups[2 * group + 1] = Text.freshBetween(-1, text.length());
      Vm.assume(start <= end & start < 0 == end < 0);
    }
    set$first(self, first);
    set$last(self, last);
    set$oldLast(self, last);
    set$hitEnd(self, Vm.fresh() == 0);
    set$requireEnd(self, Vm.fresh() == 0);
    set$modCount(self, get$modCount(self) + 1);
    return isFound;
  }
}
