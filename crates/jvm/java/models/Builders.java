package everypath;

/** The methods that touch the builder's bytes. The others, and the two public classes, are written in terms of these. */
final class java_lang_AbstractStringBuilder {
  static void clinit() {}

  static void init(Object self, int capacity) {
    if (capacity < 0) Raise.negativeSize();
    Vm.setCapacity(self, capacity);
  }

  static void init(Object self, String text) {
    Vm.setCapacity(self, text.length() + 16);
    Text.append(self, text);
  }

  static void init(Object self, CharSequence text) {
    init(self, text.length());
    Vm.setCapacity(self, text.length() + 16);
    append(self, text);
  }

  static int length(Object self) {
    return Vm.length(self);
  }

  /** After version 21, which lacks that interface, the JDK has other rules for growing. */
  static int capacity(Object self) {
    if (Vm.findClass("java.util.stream.Gatherer") != null) throw Vm.unsupported("a builder's capacity is not modelled on this JDK");
    return Vm.capacity(self);
  }

  /** The JDK's arithmetic overflows there, in ways that differ among versions. */
  private static void checkSize(int size) {
    if (size >= 1 << 30) throw Vm.unsupported("a builder of 2^30 characters is not modelled");
  }

  static void ensureCapacity(Object self, int least) {
    checkSize(least);
    int length = Vm.length(self);
    if (least > 0) Vm.resize(self, least);
    Vm.resize(self, length);
  }

  static void trimToSize(Object self) {
    Vm.setCapacity(self, Vm.length(self));
  }

  static void setLength(Object self, int length) {
    if (length < 0) Raise.stringIndex();
    checkSize(length);
    if (length > Vm.length(self)) Text.append(self, new char[length - Vm.length(self)]);
    Vm.resize(self, length);
  }

  static Object repeat(Object self, int point, int count) {
    return count <= 0 ? repeat(self, "", count) : repeat(self, Character.toString(point), count);
  }

  static Object repeat(Object self, CharSequence text, int count) {
    if (count < 0) throw new IllegalArgumentException("count is negative: " + count);
    if (text != null && !(text instanceof String)) throw Vm.unsupported("repeating what is not a string is not modelled");
    Text.append(self, String.valueOf(text).repeat(count));
    return self;
  }

  static char charAt(Object self, int index) {
    Text.checkIndex(index, Vm.length(self));
    return Vm.at(self, index);
  }

  static void setCharAt(Object self, int index, char unit) {
    Text.checkIndex(index, Vm.length(self));
    Vm.put(self, index, unit);
  }

  static int codePointAt(Object self, int index) {
    return text(self).codePointAt(index);
  }

  static java.util.stream.IntStream chars(Object self) {
    return late(() -> text(self).chars().spliterator());
  }

  static java.util.stream.IntStream codePoints(Object self) {
    return late(() -> text(self).codePoints().spliterator());
  }

  /** The stream sees the builder as it is when the terminal operation begins. */
  private static java.util.stream.IntStream late(java.util.function.Supplier<java.util.Spliterator.OfInt> source) {
    return java.util.stream.StreamSupport.intStream(source, java.util.Spliterator.ORDERED, false);
  }

  static int codePointBefore(Object self, int index) {
    return text(self).codePointBefore(index);
  }

  static int codePointCount(Object self, int start, int end) {
    return text(self).codePointCount(start, end);
  }

  static int offsetByCodePoints(Object self, int index, int offset) {
    return text(self).offsetByCodePoints(index, offset);
  }

  static void getChars(Object self, int start, int end, char[] target, int at) {
    Text.checkRange(start, end, Vm.length(self));
    if (!Text.isSlice(at, end - start, target.length)) Raise.index();
    Vm.copy(self, start, target, at, end - start);
  }

  static String text(Object self) {
    return Vm.slice(self, 0, Vm.length(self));
  }

  static String substring(Object self, int start) {
    return substring(self, start, Vm.length(self));
  }

  static String substring(Object self, int start, int end) {
    Text.checkRange(start, end, Vm.length(self));
    return Vm.slice(self, start, end - start);
  }

  static Object append(Object self, String text) {
    Text.append(self, text == null ? "null" : text);
    return self;
  }

  static Object append(Object self, StringBuffer text) {
    return append(self, (CharSequence) text);
  }

  static Object append(Object self, CharSequence text) {
    return text == null ? append(self, "null") : append(self, text, 0, text.length());
  }

  static Object append(Object self, CharSequence text, int start, int end) {
    if (text == null) text = "null";
    if (text.length() < end || start < 0 || start > end) Raise.index();
    if (text instanceof String || text instanceof StringBuilder || text instanceof StringBuffer) {
      Text.append(self, text, start, end - start);
    } else {
      ensureCapacity(self, Vm.length(self) + end - start);
      for (int i = start; i < end; i++) append(self, text.charAt(i));
    }
    return self;
  }

  static Object append(Object self, char[] units) {
    return append(self, units, 0, units.length);
  }

  static Object append(Object self, char[] units, int offset, int count) {
    if (!Text.isSlice(offset, count, units.length)) Raise.index();
    Text.append(self, units, offset, count);
    return self;
  }

  static Object append(Object self, char unit) {
    int length = Vm.length(self);
    Vm.put(self, length, unit);
    Vm.resize(self, length + 1);
    return self;
  }

  static Object append(Object self, boolean value) {
    return append(self, String.valueOf(value));
  }

  static Object append(Object self, int value) {
    return append(self, Vm.digits(value));
  }

  static Object append(Object self, long value) {
    return append(self, Vm.digits(value));
  }

  static Object append(Object self, float value) {
    return append(self, Float.toString(value));
  }

  static Object append(Object self, double value) {
    return append(self, Double.toString(value));
  }

  static Object replace(Object self, int start, int end, String text) {
    int length = Vm.length(self);
    end = Math.min(end, length);
    Text.checkRange(start, end, length);
    int added = text.length();
    String before = text(self);
    // With nothing kept in front, the old characters are let go, or each later read would have to consider them.
    Vm.resize(self, start);
    Vm.copy(text, 0, self, start, added);
    Vm.resize(self, length + added - (end - start));
    Vm.copy(before, end, self, start + added, length - end);
    return self;
  }

  static Object delete(Object self, int start, int end) {
    return replace(self, start, end, "");
  }

  static Object deleteCharAt(Object self, int index) {
    Text.checkIndex(index, Vm.length(self));
    return delete(self, index, index + 1);
  }

  static Object insert(Object self, int at, String text) {
    return replace(self, at, at, text == null ? "null" : text);
  }

  static Object insert(Object self, int at, char unit) {
    return insert(self, at, Text.of(unit));
  }

  static Object insert(Object self, int at, char[] units) {
    Text.checkRange(at, at, Vm.length(self));
    return insert(self, at, new String(units));
  }

  static Object insert(Object self, int at, char[] units, int offset, int count) {
    Text.checkRange(at, at, Vm.length(self));
    return insert(self, at, new String(units, offset, count));
  }

  static Object insert(Object self, int at, CharSequence text, int start, int end) {
    Text.checkRange(at, at, Vm.length(self));
    if (text == self) throw Vm.unsupported("inserting a builder into itself is not modelled");
    return insert(self, at, new StringBuilder().append(text, start, end).toString());
  }

  static int indexOf(Object self, String wanted, int from) {
    return Text.indexOf(self, wanted, from);
  }

  static int lastIndexOf(Object self, String wanted) {
    return Text.lastIndexOf(self, wanted, Vm.length(self));
  }

  static int lastIndexOf(Object self, String wanted, int from) {
    return Text.lastIndexOf(self, wanted, from);
  }

  static Object reverse(Object self) {
    String before = text(self);
    int length = before.length();
    if (Text.isUnbounded(before)) {
      Vm.copy(Vm.unknownString("reverse", before, 0), 0, self, 0, length);
      return self;
    }
    // A surrogate pair keeps its order.
    for (int i = 0; i < length; i++) {
      char unit = Vm.at(before, i);
      int from = i;
      if (Character.isHighSurrogate(unit) && i + 1 < length && Character.isLowSurrogate(Vm.at(before, i + 1))) from++;
      if (Character.isLowSurrogate(unit) && i > 0 && Character.isHighSurrogate(Vm.at(before, i - 1))) from--;
      Vm.put(self, length - 1 - i, Vm.at(before, from));
    }
    return self;
  }
}

final class java_lang_StringBuilder {
  static String toString(StringBuilder self) {
    return java_lang_AbstractStringBuilder.text(self);
  }

  static int compareTo(StringBuilder self, StringBuilder other) {
    return Text.compare(self, other);
  }
}

final class java_lang_StringBuffer {
  static String toString(StringBuffer self) {
    return java_lang_AbstractStringBuilder.text(self);
  }

  static int length(StringBuffer self) {
    return Vm.length(self);
  }

  static String substring(StringBuffer self, int start) {
    return self.substring(start, self.length());
  }

  static int lastIndexOf(StringBuffer self, String wanted) {
    return self.lastIndexOf(wanted, self.length());
  }

  static int compareTo(StringBuffer self, StringBuffer other) {
    return Text.compare(self, other);
  }
}
