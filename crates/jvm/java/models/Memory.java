package everypath;

final class jdk_internal_util_ArraysSupport {
  static native void set$LOG2_ARRAY_BYTE_INDEX_SCALE(int shift);

  static native void set$LOG2_ARRAY_CHAR_INDEX_SCALE(int shift);

  static native void set$LOG2_ARRAY_INT_INDEX_SCALE(int shift);

  static void clinit() {
    set$LOG2_ARRAY_BYTE_INDEX_SCALE(0);
    set$LOG2_ARRAY_CHAR_INDEX_SCALE(1);
    set$LOG2_ARRAY_INT_INDEX_SCALE(2);
  }

  /** Leaves all the elements for the caller to compare. */
  static int vectorizedMismatch(Object a, long aOffset, Object b, long bOffset, int length, int scale) {
    return ~length;
  }

  private static long bits(Object array, int index) {
    if (array instanceof int[]) return ((int[]) array)[index];
    if (array instanceof byte[]) return ((byte[]) array)[index];
    if (array instanceof char[]) return ((char[]) array)[index];
    if (array instanceof short[]) return ((short[]) array)[index];
    if (array instanceof long[]) return ((long[]) array)[index];
    if (array instanceof float[]) return Float.floatToIntBits(((float[]) array)[index]);
    if (array instanceof double[]) return Double.doubleToLongBits(((double[]) array)[index]);
    return ((boolean[]) array)[index] ? 1 : 0;
  }

  private static int first(Object a, int aFrom, Object b, int bFrom, int count) {
    for (int i = 0; i < count; i++) {
      if (bits(a, aFrom + i) != bits(b, bFrom + i)) return i;
    }
    return -1;
  }

  static int mismatch(boolean[] a, boolean[] b, int count) { return first(a, 0, b, 0, count); }
  static int mismatch(boolean[] a, int aFrom, boolean[] b, int bFrom, int count) { return first(a, aFrom, b, bFrom, count); }
  static int mismatch(byte[] a, byte[] b, int count) { return first(a, 0, b, 0, count); }
  static int mismatch(byte[] a, int aFrom, byte[] b, int bFrom, int count) { return first(a, aFrom, b, bFrom, count); }
  static int mismatch(char[] a, char[] b, int count) { return first(a, 0, b, 0, count); }
  static int mismatch(char[] a, int aFrom, char[] b, int bFrom, int count) { return first(a, aFrom, b, bFrom, count); }
  static int mismatch(short[] a, short[] b, int count) { return first(a, 0, b, 0, count); }
  static int mismatch(short[] a, int aFrom, short[] b, int bFrom, int count) { return first(a, aFrom, b, bFrom, count); }
  static int mismatch(int[] a, int[] b, int count) { return first(a, 0, b, 0, count); }
  static int mismatch(int[] a, int aFrom, int[] b, int bFrom, int count) { return first(a, aFrom, b, bFrom, count); }
  static int mismatch(long[] a, long[] b, int count) { return first(a, 0, b, 0, count); }
  static int mismatch(long[] a, int aFrom, long[] b, int bFrom, int count) { return first(a, aFrom, b, bFrom, count); }
  static int mismatch(float[] a, float[] b, int count) { return first(a, 0, b, 0, count); }
  static int mismatch(float[] a, int aFrom, float[] b, int bFrom, int count) { return first(a, aFrom, b, bFrom, count); }
  static int mismatch(double[] a, double[] b, int count) { return first(a, 0, b, 0, count); }
  static int mismatch(double[] a, int aFrom, double[] b, int bFrom, int count) { return first(a, aFrom, b, bFrom, count); }
}

/** With one thread, every kind of access is a plain one. An offset is the id of a field, the index of a reference, or a count of bytes. */
final class jdk_internal_misc_Unsafe {
  static native short call$getShort(Object self, Object owner, long offset);

  static native void call$putShort(Object self, Object owner, long offset, short value);

  static native int call$getInt(Object self, Object owner, long offset);

  static native long call$getLong(Object self, Object owner, long offset);

  static native Object call$getReference(Object self, Object owner, long offset);

  static native void call$putInt(Object self, Object owner, long offset, int value);

  static native void call$putLong(Object self, Object owner, long offset, long value);

  static native void call$putReference(Object self, Object owner, long offset, Object value);

  static int arrayBaseOffset0(Object self, Class<?> type) {
    return 0;
  }

  static int arrayIndexScale0(Object self, Class<?> type) {
    return type == long[].class || type == double[].class ? 8 : type == int[].class || type == float[].class ? 4
        : type == char[].class || type == short[].class ? 2 : 1;
  }

  static short getShortUnaligned(Object self, Object owner, long offset) { return call$getShort(self, owner, offset); }
  static char getCharUnaligned(Object self, Object owner, long offset) { return (char) call$getShort(self, owner, offset); }
  static int getIntUnaligned(Object self, Object owner, long offset) { return call$getInt(self, owner, offset); }
  static long getLongUnaligned(Object self, Object owner, long offset) { return call$getLong(self, owner, offset); }
  static void putShortUnaligned(Object self, Object owner, long offset, short value) { call$putShort(self, owner, offset, value); }
  static void putIntUnaligned(Object self, Object owner, long offset, int value) { call$putInt(self, owner, offset, value); }
  static void putLongUnaligned(Object self, Object owner, long offset, long value) { call$putLong(self, owner, offset, value); }

  static void copyMemory0(Object self, Object source, long from, Object target, long to, long bytes) {
    copySwapMemory0(self, source, from, target, to, bytes, 1);
  }

  static void copySwapMemory0(Object self, Object source, long from, Object target, long to, long bytes, long swapped) {
    if (source == null || target == null || source == target && swapped > 1) throw Vm.unsupported("raw memory is not modelled");
    int size = (int) Math.max(swapped, Math.max(arrayIndexScale0(self, source.getClass()), arrayIndexScale0(self, target.getClass())));
    if (source.getClass() == target.getClass() && swapped == 1) {
      Vm.copy(source, (int) (from / size), target, (int) (to / size), (int) (bytes / size));
      return;
    }
    for (long i = 0; i < bytes; i += size) {
      long value = size == 2 ? call$getShort(self, source, from + i) : size == 4 ? call$getInt(self, source, from + i) : call$getLong(self, source, from + i);
      if (swapped > 1) value = Long.reverseBytes(value) >>> 64 - 8 * size;
      if (size == 2) call$putShort(self, target, to + i, (short) value);
      else if (size == 4) call$putInt(self, target, to + i, (int) value);
      else call$putLong(self, target, to + i, value);
    }
  }

  static long objectFieldOffset(Object self, Class<?> type, String name) {
    return Vm.offsetOf(type, name);
  }

  static long objectFieldOffset(Object self, java.lang.reflect.Field field) {
    return Vm.offsetOf(Member.of(field).owner, Member.of(field).name);
  }

  static void ensureClassInitialized(Object self, Class<?> type) {
    Vm.initialise(type);
  }

  static void storeFence(Object self) {}

  static void loadFence(Object self) {}

  static void fullFence(Object self) {}

  static int getIntVolatile(Object self, Object owner, long offset) {
    return call$getInt(self, owner, offset);
  }

  static long getLongVolatile(Object self, Object owner, long offset) {
    return call$getLong(self, owner, offset);
  }

  static Object getReferenceVolatile(Object self, Object owner, long offset) {
    return call$getReference(self, owner, offset);
  }

  static void putIntVolatile(Object self, Object owner, long offset, int value) {
    call$putInt(self, owner, offset, value);
  }

  static void putLongVolatile(Object self, Object owner, long offset, long value) {
    call$putLong(self, owner, offset, value);
  }

  static void putReferenceVolatile(Object self, Object owner, long offset, Object value) {
    call$putReference(self, owner, offset, value);
  }

  static boolean compareAndSetInt(Object self, Object owner, long offset, int expected, int value) {
    if (call$getInt(self, owner, offset) != expected) return false;
    call$putInt(self, owner, offset, value);
    return true;
  }

  static boolean compareAndSetLong(Object self, Object owner, long offset, long expected, long value) {
    if (call$getLong(self, owner, offset) != expected) return false;
    call$putLong(self, owner, offset, value);
    return true;
  }

  static boolean compareAndSetReference(Object self, Object owner, long offset, Object expected, Object value) {
    if (call$getReference(self, owner, offset) != expected) return false;
    call$putReference(self, owner, offset, value);
    return true;
  }
}

final class jdk_internal_misc_UnsafeConstants {
  static native void set$ADDRESS_SIZE0(int bytes);

  static native void set$BIG_ENDIAN(boolean isBigEndian);

  static void clinit() {
    set$ADDRESS_SIZE0(8);
    set$BIG_ENDIAN(false);
  }
}
