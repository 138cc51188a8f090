package everypath;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.nio.ByteOrder;
import java.util.Objects;

/** What a VarHandle stands for. Only the library can make one, so its types are right. With one thread, all modes are plain. */
final class Handles {
  private Class<?> type;
  /** Null for the elements of an array. */
  private Member field;
  /** For a view of bytes. */
  private ByteOrder order;

  static Class<?> checkCaller() {
    Class<?> caller = Vm.libraryCaller();
    if (caller == null) throw Vm.unsupported("method handles and variable handles are not modelled");
    return caller;
  }

  static VarHandle of(Class<?> type, Member field, ByteOrder order) {
    checkCaller();
    Handles handle = new Handles();
    handle.type = type;
    handle.field = field;
    handle.order = order;
    VarHandle made = Vm.allocate(VarHandle.class);
    Vm.attach(made, handle);
    return made;
  }

  private static long bits(Object value) {
    return value instanceof Boolean truth ? (truth ? 1 : 0) : value instanceof Character unit ? unit
        : value instanceof Float real ? Float.floatToRawIntBits(real) : value instanceof Double real ? Double.doubleToRawLongBits(real)
        : ((Number) value).longValue();
  }

  private Object box(long bits) {
    return type == int.class ? (Object) (int) bits : type == long.class ? (Object) bits : type == short.class ? (Object) (short) bits
        : type == char.class ? (Object) (char) bits : type == byte.class ? (Object) (byte) bits : type == boolean.class ? (Object) (bits != 0)
        : type == float.class ? (Object) Float.intBitsToFloat((int) bits) : (Object) Double.longBitsToDouble(bits);
  }

  /** Where the least significant byte but `i` lies in a view. */
  private int place(Object[] operands, int size, int i) {
    int start = Objects.checkIndex((Integer) operands[1], ((byte[]) operands[0]).length - size + 1);
    return start + (order == ByteOrder.BIG_ENDIAN ? size - 1 - i : i);
  }

  private int size() {
    return type == long.class || type == double.class ? 8 : type == int.class || type == float.class ? 4 : 2;
  }

  private Object get(Object[] operands) {
    if (field != null) return Vm.reflect(field.owner, field.name, field.descriptor, new Object[] {Objects.requireNonNull(operands[0])});
    if (order == null) return Array.get(operands[0], (Integer) operands[1]);
    long bits = 0;
    for (int size = size(), i = 0; i < size; i++) bits |= (((byte[]) operands[0])[place(operands, size, i)] & 0xffL) << 8 * i;
    return box(bits);
  }

  private void set(Object[] operands, Object value) {
    if (type.isPrimitive()) value = box(bits(value));
    if (field != null) Vm.reflect(field.owner, field.name, field.descriptor, new Object[] {Objects.requireNonNull(operands[0]), value});
    else if (order == null) Array.set(operands[0], (Integer) operands[1], value);
    else for (int size = size(), i = 0; i < size; i++) ((byte[]) operands[0])[place(operands, size, i)] = (byte) (bits(value) >> 8 * i);
  }

  /** Generated code calls it in place of each access mode. */
  static Object access(Object owner, String mode, Object[] operands) {
    Handles handle = (Handles) Vm.attachment(owner);
    Object value = operands[operands.length - 1];
    boolean isElement = handle.field == null && handle.order == null;
    if (isElement && ((Integer) operands[1] < 0 || (Integer) operands[1] >= Vm.length(operands[0]))) Raise.arrayIndex();
    if (mode.startsWith("set")) {
      handle.set(operands, value);
      return null;
    }
    Object old = handle.get(operands);
    if (mode.startsWith("get") && !mode.startsWith("getAnd")) return old;
    if (mode.startsWith("getAndSet")) handle.set(operands, value);
    else if (old instanceof Float || old instanceof Double) throw Vm.unsupported("this use of a variable handle is not modelled");
    else if (mode.startsWith("getAndAdd")) handle.set(operands, bits(old) + bits(value));
    else if (mode.startsWith("getAndBitwiseOr")) handle.set(operands, bits(old) | bits(value));
    else if (mode.startsWith("getAndBitwiseAnd")) handle.set(operands, bits(old) & bits(value));
    else if (mode.startsWith("getAndBitwiseXor")) handle.set(operands, bits(old) ^ bits(value));
    if (mode.startsWith("get")) return old;
    if (mode.startsWith("weak")) Vm.note("a weak compare-and-set never fails spuriously");
    Object expected = operands[operands.length - 2];
    boolean isSame = handle.type.isPrimitive() ? bits(old) == bits(expected) : old == expected;
    if (isSame) handle.set(operands, value);
    return mode.startsWith("compareAndExchange") ? old : (Object) isSame;
  }
}

final class java_lang_invoke_VarHandle {
  static void clinit() {}
  static void fullFence() {}
  static void acquireFence() {}
  static void releaseFence() {}
  static void loadLoadFence() {}
  static void storeStoreFence() {}

  static VarHandle withInvokeExactBehavior(VarHandle self) {
    return self;
  }
}

final class java_lang_invoke_MethodHandles {
  static void clinit() {}

  static MethodHandles.Lookup lookup() {
    return privateLookupIn(Handles.checkCaller(), null);
  }

  static MethodHandles.Lookup privateLookupIn(Class<?> type, MethodHandles.Lookup caller) {
    Handles.checkCaller();
    MethodHandles.Lookup lookup = Vm.allocate(MethodHandles.Lookup.class);
    Vm.attach(lookup, type);
    return lookup;
  }

  static VarHandle arrayElementVarHandle(Class<?> array) {
    return Handles.of(array.getComponentType(), null, null);
  }

  static VarHandle byteArrayViewVarHandle(Class<?> array, ByteOrder order) {
    return Handles.of(array.getComponentType(), null, order);
  }
}

final class java_lang_invoke_MethodHandles$Lookup {
  static void clinit() {}

  static Class<?> lookupClass(MethodHandles.Lookup self) {
    return (Class<?>) Vm.attachment(self);
  }

  static Class<?> ensureInitialized(MethodHandles.Lookup self, Class<?> type) {
    Vm.initialise(type);
    return type;
  }

  static VarHandle findVarHandle(MethodHandles.Lookup self, Class<?> owner, String name, Class<?> type) {
    return Handles.of(type, Member.find(Vm.ownerOfField(owner, name), false, name, null), null);
  }
}
