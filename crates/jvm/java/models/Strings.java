package everypath;

import java.nio.charset.Charset;
import java.util.Locale;

/** What strings and builders have in common. */
final class Text {
  /** Whether coding with it throws nothing, and runs none of the program's code. */
  static boolean isPlain(Charset charset) {
    return charset != null && charset.getClass().getName().startsWith("sun.nio.cs.") && charset.canEncode();
  }

  static void append(Object text, Object more) {
    append(text, more, 0, Vm.length(more));
  }

  static void append(Object text, Object more, int from, int count) {
    int length = Vm.length(text);
    Vm.copy(more, from, text, length, count);
    Vm.resize(text, length + count);
  }

  static String of(char unit) {
    String text = Vm.allocate(String.class);
    Vm.put(text, 0, unit);
    Vm.resize(text, 1);
    return text;
  }

  static void checkIndex(int index, int length) {
    if (index < 0 || index >= length) Raise.stringIndex();
  }

  static void checkRange(int start, int end, int length) {
    if (start < 0 || start > end || end > length) Raise.stringIndex();
  }

  static boolean isSlice(int offset, int count, int length) {
    return offset >= 0 && count >= 0 && offset <= length - count;
  }

  static boolean same(Object a, int aFrom, Object b, int bFrom, int count) {
    if (!Vm.needsLoop(count)) return Vm.same(a, aFrom, b, bFrom, count);
    for (int i = 0; i < count; i++) {
      if (Vm.at(a, aFrom + i) != Vm.at(b, bFrom + i)) return false;
    }
    return true;
  }

  static boolean equal(Object a, Object b) {
    int aLength = Vm.length(a), bLength = Vm.length(b);
    return aLength == bLength && same(a, 0, b, 0, Vm.isConstant(aLength) ? aLength : bLength);
  }

  private static int find(Object text, String wanted, int first, int step, int places) {
    if (!Vm.needsLoop(places) && !Vm.needsLoop(wanted.length())) return Vm.find(text, wanted, first, step, places);
    for (int i = 0; i < places; i++) {
      if (same(text, first + i * step, wanted, 0, wanted.length())) return first + i * step;
    }
    return -1;
  }

  static int indexOf(Object text, String wanted, int from) {
    int last = Vm.length(text) - wanted.length();
    int first = from <= 0 ? 0 : Math.min(from, Vm.length(text));
    return first > last ? -1 : find(text, wanted, first, 1, last - first + 1);
  }

  static int lastIndexOf(Object text, String wanted, int from) {
    int first = Math.min(from, Vm.length(text) - wanted.length());
    return first < 0 ? -1 : find(text, wanted, first, -1, first + 1);
  }

  static int compare(Object a, Object b) {
    int shared = Math.min(Vm.length(a), Vm.length(b));
    if (!Vm.isConstant(shared) && Vm.approximates()) {
      int at = shared;
      if (!same(a, 0, b, 0, shared)) {
        at = (int) Vm.unknownLong("compare", a, Vm.unknownLong("compared", b, 0));
        Vm.assume(at >= 0 && at < shared && Vm.at(a, at) != Vm.at(b, at));
      }
      if (a instanceof String first && b instanceof String second) Agreement.add(first, second, at);
      return at == shared ? Vm.length(a) - Vm.length(b) : Vm.at(a, at) - Vm.at(b, at);
    }
    for (int i = 0; i < shared; i++) {
      if (Vm.at(a, i) != Vm.at(b, i)) return Vm.at(a, i) - Vm.at(b, i);
    }
    return Vm.length(a) - Vm.length(b);
  }

  /** Whether to answer with unknown values, since the text is symbolic. */
  static boolean isApproximated(Object text) {
    return !Vm.isConstant(text) && Vm.approximates();
  }

  /** Whether to answer with unknown values, since a loop over the text would have no known end. */
  static boolean isUnbounded(Object text) {
    return !Vm.isConstant(Vm.length(text)) && Vm.approximates();
  }

  static String unknown(String topic, Object text, long number, long shortest, long longest) {
    String result = Vm.unknownString(topic, text, number);
    Vm.assume(result.length() >= shortest & result.length() <= longest);
    return result;
  }

  static int freshBetween(int least, int most) {
    int number = (int) Vm.fresh();
    Vm.assume(number >= least & number <= most);
    return number;
  }
}

/** Two strings have the same characters before `end`. Said of the ends of other comparisons, that makes them an order. */
record Agreement(String a, String b, int end) {
  private static Agreement last, lastButOne;

  static void add(String a, String b, int end) {
    Agreement added = new Agreement(a, b, end);
    added.holdsAt(0);
    added.meet(last);
    added.meet(lastButOne);
    lastButOne = last;
    last = added;
  }

  private void meet(Agreement other) {
    if (other == null) return;
    holdsAt(other.end);
    other.holdsAt(end);
  }

  private void holdsAt(int position) {
    Vm.assume(Vm.isWithin(end, 0, position) | Vm.isWithin(Vm.at(a, position), Vm.at(b, position), Vm.at(b, position)));
  }
}

/** Whatever is not here runs as the JDK has it, on bytes made for the occasion, once the length is known. */
final class java_lang_String {
  static native void call$clinit();

  static native void set$COMPACT_STRINGS(boolean compact);

  static void clinit() {
    call$clinit();
    set$COMPACT_STRINGS(false);
  }

  static void init(String self) {}

  static void init(String self, String original) {
    Text.append(self, original);
  }

  static void init(String self, StringBuilder original) {
    Text.append(self, original);
  }

  static void init(String self, StringBuffer original) {
    Text.append(self, original);
  }

  static void init(String self, char[] units) {
    Text.append(self, units);
  }

  static void init(String self, char[] units, int offset, int count) {
    if (!Text.isSlice(offset, count, units.length)) Raise.stringIndex();
    Text.append(self, units, offset, count);
  }

  static native void call$init(String self, byte[] bytes, int offset, int count, Charset charset);

  static void init(String self, byte[] bytes) {
    init(self, bytes, 0, bytes.length, Charset.defaultCharset());
  }

  static void init(String self, byte[] bytes, int offset, int count, Charset charset) {
    if (!Vm.isConstant(count) && offset >= 0 && count >= 0 && offset <= bytes.length - count && Text.isPlain(charset)
        && Vm.approximates()) {
      Text.append(self, Vm.freshString());
    } else {
      call$init(self, bytes, offset, count, charset);
    }
  }

  static byte[] getBytes(String self) {
    return getBytes(self, Charset.defaultCharset());
  }

  static byte[] getBytes(String self, Charset charset) {
    if (!Text.isPlain(charset) || !Text.isUnbounded(self)) return self.getBytes(charset);
    return Vm.freshBytes();
  }

  static int length(String self) {
    return Vm.length(self);
  }

  static boolean isEmpty(String self) {
    return Vm.length(self) == 0;
  }

  static char charAt(String self, int index) {
    Text.checkIndex(index, Vm.length(self));
    return Vm.at(self, index);
  }

  static int codePointAt(String self, int index) {
    Text.checkIndex(index, Vm.length(self));
    return Character.codePointAt(self, index);
  }

  static void getChars(String self, int start, int end, char[] target, int at) {
    Text.checkRange(start, end, Vm.length(self));
    if (!Text.isSlice(at, end - start, target.length)) Raise.stringIndex();
    Vm.copy(self, start, target, at, end - start);
  }

  static char[] toCharArray(String self) {
    char[] units = new char[Vm.length(self)];
    Vm.copy(self, 0, units, 0, units.length);
    return units;
  }

  static boolean equals(String self, Object other) {
    return other instanceof String && Text.equal(self, other);
  }

  static boolean contentEquals(String self, CharSequence other) {
    boolean isText = other instanceof String || other instanceof StringBuilder || other instanceof StringBuffer;
    return isText ? Text.equal(self, other) : self.contentEquals(other);
  }

  static int compareTo(String self, String other) {
    return Text.compare(self, other);
  }

  static int hashCode(String self) {
    if (Text.isUnbounded(self)) return (int) Vm.unknownLong("hash", self, 0);
    int hash = 0;
    for (int i = 0; i < Vm.length(self); i++) hash = 31 * hash + Vm.at(self, i);
    return hash;
  }

  static boolean regionMatches(String self, int from, String other, int otherFrom, int count) {
    // JDKs differ on whether it throws.
    if (other == null) return self.regionMatches(from, null, otherFrom, count);
    if (otherFrom < 0 || from < 0 || from > (long) self.length() - count || otherFrom > (long) other.length() - count) {
      return false;
    }
    return count <= 0 || Text.same(self, from, other, otherFrom, count);
  }

  static boolean regionMatches(String self, boolean ignoreCase, int from, String other, int otherFrom, int count) {
    if (!ignoreCase) return regionMatches(self, from, other, otherFrom, count);
    if (other == null || Vm.isConstant(self) && Vm.isConstant(other)) return self.regionMatches(true, from, other, otherFrom, count);
    if (otherFrom < 0 || from < 0 || from > (long) self.length() - count || otherFrom > (long) other.length() - count) {
      return false;
    }
    if (Vm.approximates()) return count <= 0 || Text.same(self, from, other, otherFrom, count) || Vm.fresh() == 0;
    for (int i = 0; i < count; i++) {
      if (Ascii.lower(Ascii.only(Vm.at(self, from + i))) != Ascii.lower(Ascii.only(Vm.at(other, otherFrom + i)))) return false;
    }
    return true;
  }

  static boolean startsWith(String self, String prefix, int from) {
    return from >= 0 && from <= self.length() - prefix.length() && Text.same(self, from, prefix, 0, prefix.length());
  }

  static int indexOf(String self, String wanted) {
    return Text.indexOf(self, wanted, 0);
  }

  static int indexOf(String self, String wanted, int from) {
    return Text.indexOf(self, wanted, from);
  }

  static int lastIndexOf(String self, String wanted, int from) {
    return Text.lastIndexOf(self, wanted, from);
  }

  private static String ofCodePoint(int point) {
    return point >>> 16 == 0 ? Text.of((char) point) : new String(Character.toChars(point));
  }

  static int indexOf(String self, int point) {
    return indexOf(self, point, 0);
  }

  static int indexOf(String self, int point, int from) {
    return Character.isValidCodePoint(point) ? Text.indexOf(self, ofCodePoint(point), from) : -1;
  }

  static int lastIndexOf(String self, int point, int from) {
    return Character.isValidCodePoint(point) ? Text.lastIndexOf(self, ofCodePoint(point), from) : -1;
  }

  static String substring(String self, int start, int end) {
    int length = Vm.length(self);
    Text.checkRange(start, end, length);
    if (Vm.isConstant(start) && Vm.isConstant(length - end) && start == 0 && end == length) return self;
    return Vm.slice(self, start, end - start);
  }

  static String concat(String self, String more) {
    if (Vm.isConstant(more.length()) && more.isEmpty()) return self;
    String both = Support.extend(Support.extend(Support.start(), self), more);
    return Vm.isConstant(more.length()) ? both : Vm.looseCopy(both);
  }

  static String valueOf(char unit) {
    return Text.of(unit);
  }

  static String intern(String self) {
    // Unless the pool had an equal string already, the two are now one object.
    String pooled = Vm.literal(self);
    Vm.attach(self, pooled);
    return pooled;
  }

  static String trim(String self) {
    int start = 0, end = self.length();
    if (Text.isUnbounded(self)) {
      if (end > 0 && Vm.at(self, 0) <= ' ') start = (int) Vm.unknownLong("trimmed start", self, 0);
      Vm.assume(start >= 0 & start <= end);
      if (start < end && Vm.at(self, end - 1) <= ' ') end = (int) Vm.unknownLong("trimmed end", self, 0);
      Vm.assume(end >= start & end <= self.length());
      Vm.assume(start == end | Vm.at(self, start) > ' ' & Vm.at(self, end - 1) > ' ');
    } else {
      while (start < end && Vm.at(self, start) <= ' ') start++;
      while (start < end && Vm.at(self, end - 1) <= ' ') end--;
    }
    return substring(self, start, end);
  }

  static String replace(String self, char old, char replacement) {
    if (Vm.isConstant(self) && Vm.isConstant(old) && Vm.isConstant(replacement) && (old == replacement || self.indexOf(old) < 0)) return self;
    int length = self.length();
    if (Text.isUnbounded(self)) return Text.unknown("replace", self, old << 16 | replacement, length, length);
    char[] units = new char[length];
    for (int i = 0; i < length; i++) units[i] = Vm.at(self, i) == old ? replacement : Vm.at(self, i);
    return Vm.isConstant(self) && Vm.isConstant(old) && Vm.isConstant(replacement) ? new String(units) : Vm.looseCopy(units);
  }

  static String replace(String self, CharSequence target, CharSequence replacement) {
    String old = target.toString(), fresh = replacement.toString();
    if (Vm.isConstant(self) && Vm.isConstant(old) && Vm.isConstant(fresh)) return self.replace(old, fresh);
    if (old.length() == 1 & fresh.length() == 1) return replace(self, old.charAt(0), fresh.charAt(0));
    if (Vm.approximates()) return self.contains(old) ? Vm.freshString() : self;
    StringBuilder result = new StringBuilder();
    for (int i = 0; i <= self.length(); ) {
      boolean isMatch = self.startsWith(old, i);
      if (isMatch) result.append(fresh);
      if (isMatch && !old.isEmpty()) i += old.length();
      else if (i++ < self.length()) result.append(Vm.at(self, i - 1));
    }
    return Vm.looseCopy(result);
  }

  static String toLowerCase(String self, Locale locale) {
    return Vm.isConstant(self) ? self.toLowerCase(locale) : changeCase(self, locale, "lower");
  }

  static String toUpperCase(String self, Locale locale) {
    return Vm.isConstant(self) ? self.toUpperCase(locale) : changeCase(self, locale, "upper");
  }

  private static String changeCase(String self, Locale locale, String to) {
    String language = locale.getLanguage();
    if (language.equals("tr") || language.equals("az") || language.equals("lt")) {
      throw Vm.unsupported("the case of a symbolic string is not modelled for this locale");
    }
    int length = self.length();
    // A character becomes at most three; in Lithuanian alone does one vanish.
    if (Vm.approximates()) return Text.unknown(to, self, 0, length, 3L * length);
    // The first letters whose length changes.
    if (length == 1 && Vm.at(self, 0) == (to == "lower" ? '\u0130' : '\u00df')) return Vm.looseCopy(to == "lower" ? "i\u0307" : "SS");
    char[] units = new char[length];
    for (int i = 0; i < length; i++) {
      int unit = Ascii.only(Vm.at(self, i));
      units[i] = (char) (to == "lower" ? Ascii.lower(unit) : Ascii.upper(unit));
    }
    return Vm.looseCopy(units);
  }

  static boolean matches(String self, String regex) {
    if (!Text.isApproximated(self) || !Patterns.compilesToSafe(regex)) return self.matches(regex);
    return Vm.unknownLong("matches", self, Vm.unknownLong("regex", regex, 0)) == 0;
  }

  static String[] split(String self, String regex) {
    return split(self, regex, 0);
  }

  static String[] split(String self, String regex, int limit) {
    if (!Text.isUnbounded(self) || !Patterns.compilesToSafe(regex)) return self.split(regex, limit);
    int count = (int) Vm.fresh();
    // A match may begin at each character, and at the end.
    Vm.assume(count >= (limit == 0 ? 0 : 1) & count - 2 <= self.length() & (limit <= 0 | count <= limit));
    String[] parts = new String[count];
    for (int i = 0; i < count; i++) parts[i] = Vm.freshString();
    return parts;
  }

  private static boolean isPlainReplacement(String self, String regex, String replacement) {
    boolean isPlain = Vm.isConstant(replacement) && replacement != null && replacement.indexOf('$') < 0
        && replacement.indexOf('\\') < 0;
    return isPlain && Text.isApproximated(self) && Patterns.compilesToSafe(regex);
  }

  static String replaceAll(String self, String regex, String replacement) {
    return isPlainReplacement(self, regex, replacement) ? Vm.freshString() : self.replaceAll(regex, replacement);
  }

  static String replaceFirst(String self, String regex, String replacement) {
    return isPlainReplacement(self, regex, replacement) ? Vm.freshString() : self.replaceFirst(regex, replacement);
  }
}

final class java_lang_StringUTF16 {
  static boolean isBigEndian() {
    return false;
  }
}
