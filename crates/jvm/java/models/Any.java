package everypath;

import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Makes any value of a shape. A shape is an array that begins with a word for its kind, and the front end writes it. */
final class Any {
  /** How deep a type may hold itself, in a proof and otherwise. */
  private static final int PROVED_DEPTH = 3, TESTED_DEPTH = 8;
  /** In a proof, later characters may be anything, which can only cost the proof. */
  private static final int CONSTRAINED_CHARACTERS = 40;

  private final String name;
  /** The shapes of classes, to which others refer by number. */
  private final Object[] classes;
  private final int[] depths;

  private Any(String name, Object[] classes) {
    this.name = name;
    this.classes = classes;
    depths = new int[classes.length];
  }

  /** Takes a name, a shape, and the shapes of classes. */
  static Object argument(Object[] parameter) {
    Any any = new Any((String) parameter[0], (Object[]) parameter[2]);
    Object value = any.make(parameter[1]);
    Vm.part("argument", any.name, 0);
    return value;
  }

  private Object make(Object described) {
    Object[] shape = (Object[]) described;
    Object kind = shape[0];
    if (kind == "whole") return plain(whole((Character) shape[1], (Object[]) shape[2]));
    if (kind == "float") return plain(real(shape));
    if (kind == "null") return plain(null);
    if (kind == "noted") {
      Vm.note((String) shape[1]);
      return make(shape[2]);
    }
    if (kind == "sequence") return plain(sequence(shape));
    if (kind == "shared") return Vm.looseCopy(make(shape[1]));
    if (kind == "either") return make(shape[Vm.choose(1, shape.length - 1, shape.length, "")]);
    if (kind == "made") return use(null, shape);
    if (kind == "array") return array(shape);
    if (kind == "class") return ofClass((Integer) shape[1]);
    if (kind == "bounded") {
      if (Vm.anyBoolean() & Vm.isProving()) throw Vm.cut((String) shape[1]);
      return make(shape[2]);
    }
    Object object = make(shape[1]);
    Object[] changes = (Object[]) shape[2];
    if (kind == "each") {
      for (Object change : changes) use(object, (Object[]) change);
      return object;
    }
    int count = size((Object[]) shape[3]);
    for (int i = 0; i < count; i++) use(object, (Object[]) changes[Vm.choose(0, changes.length - 1, changes.length, "")]);
    if (object instanceof Map && !Vm.isInProgram(object.getClass())) Vm.assume(((Map<?, ?>) object).size() >= (Integer) ((Object[]) shape[3])[0]);
    return object;
  }

  private static Object plain(Object value) {
    Vm.part("plain", value, 0);
    return value;
  }

  /** Takes the least, the most, how many more than the least a proof covers, and a word for them. */
  private int size(Object[] size) {
    return Vm.choose((Integer) size[0], (Integer) size[1], (Integer) size[2], ((String) size[3]).concat(name));
  }

  private Object ofClass(int number) {
    if (++depths[number] > (Vm.isProving() ? PROVED_DEPTH : TESTED_DEPTH)) {
      throw Vm.cut("at most " + PROVED_DEPTH + " levels of nesting in " + name);
    }
    Object value = make(classes[number]);
    depths[number]--;
    return value;
  }

  /** The shape has a member and then its operands. If the member throws, there is no such value. */
  private Object use(Object receiver, Object[] shape) {
    int first = receiver == null ? 0 : 1;
    Object[] operands = new Object[first + shape.length - 2];
    if (receiver != null) operands[0] = receiver;
    for (int i = 2; i < shape.length; i++) operands[first + i - 2] = make(shape[i]);
    Object[] member = (Object[]) shape[1];
    // A failure in there is not the operands' fault.
    Vm.initialise(everypath_Members.type((String) member[0]));
    Object result = null;
    try {
      result = everypath_Members.use(member, operands);
    } catch (Throwable refusal) {
      Vm.assume(false);
    }
    if (receiver == null) Vm.assume(result != null);
    Vm.part(receiver == null ? "made" : "changed", member, operands.length);
    return result;
  }

  /** The component's class, its shape, the size, and whether elements must differ. */
  private Object array(Object[] shape) {
    Object[] array = (Object[]) Vm.newArray(everypath_Members.type((String) shape[1]), size((Object[]) shape[3]));
    for (int i = 0; i < array.length; i++) {
      array[i] = make(shape[2]);
      for (int j = 0; j < i && (Boolean) shape[4]; j++) Vm.assume(!java.util.Objects.equals(array[j], array[i]));
    }
    Vm.part("array", shape[1], array.length);
    return array;
  }

  private static Object whole(char kind, Object[] ranges) {
    if (kind == 'I') return (int) fit(Vm.anyInt(), false, ranges);
    if (kind == 'J') return fit(Vm.anyLong(), true, ranges);
    if (kind == 'Z') return Vm.anyBoolean();
    if (kind == 'C') return (char) fit(Vm.anyChar(), false, ranges);
    if (kind == 'B') return (byte) fit(Vm.anyByte(), false, ranges);
    return (short) fit(Vm.anyShort(), false, ranges);
  }

  /** Each range is two numbers. With none, any value is within them. */
  private static boolean isWithin(long value, boolean isLong, Object[] ranges) {
    boolean isWithin = ranges.length == 0;
    for (int i = 0; i < ranges.length; i += 2) {
      long least = (Long) ranges[i], most = (Long) ranges[i + 1];
      isWithin |= isLong ? Vm.isWithin(value, least, most) : Vm.isWithin((int) value, (int) least, (int) most);
    }
    return isWithin;
  }

  /** A generated value is brought into a range, or few would be in one. */
  private static long fit(long value, boolean isLong, Object[] ranges) {
    if (!Vm.isConstant(value)) {
      Vm.assume(isWithin(value, isLong, ranges));
      return value;
    }
    if (isWithin(value, isLong, ranges)) return value;
    int range = 2 * Math.floorMod(value, ranges.length / 2);
    long least = (Long) ranges[range], count = (Long) ranges[range + 1] - least + 1;
    return count > 0 ? least + Math.floorMod(value, count) : least;
  }

  /** Its kind and then, if it has a range, the least, the most, and whether NaN is allowed. */
  private static Object real(Object[] shape) {
    boolean isFloat = (Character) shape[1] == 'F';
    Number number = isFloat ? (Number) Vm.anyFloat() : (Number) Vm.anyDouble();
    if (shape.length == 2) return number;
    double value = number.doubleValue(), least = (Double) shape[2], most = (Double) shape[3];
    if (value >= least && value <= most || (Boolean) shape[4] && value != value) return number;
    Vm.assume(Vm.isConstant(value));
    double share = (Double.doubleToLongBits(value) * 0x9e3779b97f4a7c15L >>> 11) * 0x1p-53;
    value = least * (1 - share) + most * share;
    if (isFloat) value = (float) value;
    Vm.assume(value >= least && value <= most);
    return isFloat ? (Number) (float) value : (Number) value;
  }

  /** Its class, its least and greatest length, ranges of characters, whether it may be blank, and its lengths in UTF-8. */
  private static Object sequence(Object[] shape) {
    int longest = (Integer) shape[3];
    Object sequence = Vm.anySequence(everypath_Members.type((String) shape[1]), (Integer) shape[2], longest);
    Object[] ranges = (Object[]) shape[4], bytes = (Object[]) shape[6];
    int length = Vm.length(sequence);
    if (ranges.length > 0 && Vm.isConstant(length)) {
      for (int i = 0; i < length; i++) Vm.put(sequence, i, (char) fit(Vm.at(sequence, i), false, ranges));
    } else if (ranges.length > 0) {
      for (int i = 0; i < longest && i < CONSTRAINED_CHARACTERS; i++) {
        Vm.assume(Vm.isWithin(length, 0, i) | isWithin(Vm.at(sequence, i), false, ranges));
      }
    }
    if (!(Boolean) shape[5]) Vm.assume(!((String) sequence).trim().isEmpty());
    if (bytes.length > 0) Vm.assume(isWithin(((String) sequence).getBytes(StandardCharsets.UTF_8).length, false, bytes));
    return sequence;
  }
}

/** On a real JVM, `everypath.Members` does the same by reflection. */
final class everypath_Members {
  static Class<?> type(String name) {
    return Vm.findClass(name);
  }

  static Object use(Object[] member, Object[] operands) {
    Class<?> owner = type((String) member[0]);
    if (owner == null) throw Vm.unsupported("class " + member[0] + " is not on the class path");
    return Vm.reflect(owner, (String) member[1], (String) member[2], operands);
  }

  static Object any(Object[] parameter) {
    return Any.argument(parameter);
  }

  static boolean isInProgram(Object value) {
    return Vm.isInProgram(value.getClass());
  }

  static boolean takesRows() {
    return Vm.anyBoolean();
  }

  static void row(Object[] arguments) {
    Vm.row(arguments);
  }

  static void discard() {
    Vm.assume(false);
  }

  static Error unsupported(String what) {
    return Vm.unsupported(what.concat(" is not supported"));
  }
}
