package everypath;

import java.security.SecureRandom;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;

/** A seed that the JVM would choose is an input. From a symbolic seed, a proof first takes any numbers at all. */
final class java_util_Random {
  static native void call$init(Random self, long seed);

  static native int call$next(Random self, int bits);

  static native AtomicLong get$seed(Random self);

  static long seed() {
    return Vm.inputLong();
  }

  static boolean isOpen(RandomGenerator generator) {
    if (generator.getClass() == SecureRandom.class) return true;
    if (generator instanceof ThreadLocalRandom) return !Vm.isConstant(Seeds.local) && Vm.approximates();
    return generator.getClass() == Random.class && !Vm.isConstant(get$seed((Random) generator).get()) && Vm.approximates();
  }

  static void init(Random self) {
    // The JDK's own subclasses use no seed of this class.
    call$init(self, self.getClass() == Random.class || Vm.isInProgram(self.getClass()) ? seed() : 0);
  }

  static int next(Random self, int bits) {
    return bits >= 1 && bits <= 32 && isOpen(self) ? (int) Vm.fresh() >>> 32 - bits : call$next(self, bits);
  }

  static int nextInt(Random self, int bound) {
    return bound > 0 && isOpen(self) ? Text.freshBetween(0, bound - 1) : call$nextInt(self, bound);
  }

  static native int call$nextInt(Random self, int bound);
}

/** These draw again and again until a number fits. */
final class jdk_internal_util_random_RandomSupport {
  static native int call$boundedNextInt(RandomGenerator generator, int least, int bound);

  static native long call$boundedNextLong(RandomGenerator generator, long least, long bound);

  static native int call$boundedNextInt(RandomGenerator generator, int bound);

  static int boundedNextInt(RandomGenerator generator, int bound) {
    return bound > 0 && java_util_Random.isOpen(generator) ? Text.freshBetween(0, bound - 1) : call$boundedNextInt(generator, bound);
  }

  static int boundedNextInt(RandomGenerator generator, int least, int bound) {
    return least < bound && java_util_Random.isOpen(generator) ? Text.freshBetween(least, bound - 1) : call$boundedNextInt(generator, least, bound);
  }

  static long boundedNextLong(RandomGenerator generator, long least, long bound) {
    if (least >= bound || !java_util_Random.isOpen(generator)) return call$boundedNextLong(generator, least, bound);
    long number = Vm.fresh();
    Vm.assume(Vm.isWithin(number, least, bound - 1));
    return number;
  }
}

final class Seeds {
  static final ThreadLocalRandom INSTANCE = Vm.allocate(ThreadLocalRandom.class);
  static long local = java_util_Random.seed();
}

final class java_util_concurrent_ThreadLocalRandom {
  static void clinit() {}

  static ThreadLocalRandom current() {
    return Seeds.INSTANCE;
  }

  static long nextSeed(ThreadLocalRandom self) {
    return java_util_Random.isOpen(self) ? Vm.fresh() : (Seeds.local += 0x9e3779b97f4a7c17L);
  }
}

final class java_security_SecureRandom {
  static void init(SecureRandom self) {
    if (self.getClass() != SecureRandom.class) throw Vm.unsupported("a subclass of SecureRandom is not modelled");
  }

  static void nextBytes(SecureRandom self, byte[] bytes) {
    Vm.copy(Vm.freshBytes(), 0, bytes, 0, bytes.length);
  }
}

final class java_util_UUID {
  /** The last that was drawn, and those before it. */
  private record Drawn(long bits, Drawn earlier) {}

  static UUID randomUUID() {
    long high = Vm.fresh() & ~0xf000L | 0x4000, low = Vm.fresh() >>> 2 | Long.MIN_VALUE;
    Drawn last = (Drawn) Vm.attachment(UUID.class);
    for (Drawn other = last; other != null; other = other.earlier) {
      Vm.note("two random UUIDs differ in their lower halves");
      Vm.assume(other.bits != low);
    }
    Vm.attach(UUID.class, new Drawn(low, last));
    return new UUID(high, low);
  }
}
