package everypath;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

final class Patterns {
  /** Whether matching throws nothing. The JDK may read past a text's end at a back reference or a grapheme's boundary. */
  static boolean isSafe(String regex) {
    for (int i = 0; i + 1 < regex.length(); i++) {
      char next = regex.charAt(i + 1);
      if (regex.charAt(i) != '\\') continue;
      if (next >= '1' && next <= '9' || next == 'k' || next == 'b' && regex.indexOf('{', i) > 0 && regex.indexOf('g', i) > 0) return false;
    }
    return isShort(regex);
  }

  /** Whether the lengths that the JDK works out for a match fit in an int. If they wrap, a search runs past the text's end. */
  private static boolean isShort(String regex) {
    long most = 2L * regex.length();
    for (int i = regex.indexOf('{'); i >= 0 && i + 1 < regex.length(); i = regex.indexOf('{', i + 1)) {
      if (Character.isLetter(regex.charAt(i + 1))) continue;
      long count = 0, largest = 1;
      for (int j = i + 1; j < regex.length() && regex.charAt(j) != '}'; j++) {
        char next = regex.charAt(j);
        // A comment or an empty quotation may lie between two digits.
        if (next != ',' && (next < '0' || next > '9') || count > Integer.MAX_VALUE / 10) return false;
        count = next == ',' ? 0 : 10 * count + next - '0';
        largest = Math.max(largest, count);
      }
      most *= largest;
      if (most > Integer.MAX_VALUE / 2) return false;
    }
    return true;
  }

  /** The same as `isSafe`, but it throws if `regex` is malformed. */
  static boolean compilesToSafe(String regex) {
    return isSafe(Pattern.compile(regex).pattern());
  }
}

/** In a string of unknown length, a search may find a match anywhere, or none. */
final class java_util_regex_Matcher {
  static native CharSequence get$text(Matcher self);

  static native int[] get$groups(Matcher self);

  static native int get$modCount(Matcher self);

  static native void set$first(Matcher self, int first);

  static native void set$last(Matcher self, int last);

  static native void set$oldLast(Matcher self, int last);

  static native void set$hitEnd(Matcher self, boolean hitEnd);

  static native void set$requireEnd(Matcher self, boolean requireEnd);

  static native void set$modCount(Matcher self, int count);

  static native boolean call$search(Matcher self, int from);

  static boolean search(Matcher self, int from) {
    if (!(get$text(self) instanceof String text) || !Patterns.isSafe(self.pattern().pattern()) || !Text.isUnbounded(text)) {
      return call$search(self, from);
    }
    int[] groups = get$groups(self);
    int first = (int) Vm.fresh(), last = Text.freshBetween(0, text.length());
    boolean isFound = first != -1;
    // A grapheme may end past the region.
    Vm.assume(!isFound | first >= 0 & first >= from & first <= last);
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
