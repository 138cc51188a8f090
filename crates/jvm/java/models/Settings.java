package everypath;

import java.nio.charset.Charset;
import java.nio.charset.spi.CharsetProvider;
import java.security.PrivilegedAction;
import java.util.Locale;

/** What the JVM's boot sequence would have set up. */
final class Settings {
  static final String PLATFORM = "the locale is en-US, the charset is UTF-8, and lines end in a line feed";

  private static final String PATHS = "paths are as on Unix";

  /** The library's switches are all at their defaults, and are named after its packages. */
  private static boolean isSwitch(String key) {
    for (String prefix : new String[] {"java.lang.", "java.math.", "java.net.", "java.nio.", "java.text.", "java.time.",
        "java.util.", "jdk.internal.", "jdk.io.", "jdk.lang.", "jdk.map.", "jdk.net.", "jdk.nio.", "jdk.trace", "jdk.util.", "sun.nio.cs.",
        "org.openjdk.", "sun.io.useCanon", "java.locale.useOldISOCodes", "java.security.debug", "java.security.auth.debug"}) {
      if (key.startsWith(prefix)) return true;
    }
    return false;
  }

  /** Any other property may be one that the boot sequence sets. */
  static boolean has(String key) {
    return isSwitch(key) || key.equals("file.encoding") || key.equals("sun.jnu.encoding") || key.equals("line.separator")
        || key.equals("file.separator") || key.equals("path.separator");
  }

  static String property(String key) {
    if (!has(key)) throw Vm.unsupported("the library's use of the setting " + key + " is not modelled");
    if (isSwitch(key)) return null;
    if (key.endsWith(".encoding")) return Charset.defaultCharset().name();
    if (key.equals("line.separator")) return System.lineSeparator();
    Vm.note(PATHS);
    return key.equals("file.separator") ? "/" : ":";
  }
}

/** It is never constructed, so all but looking a key up is a gap. */
final class LibraryProperties extends java.util.Properties {
  @Override
  public String getProperty(String key) {
    return Settings.property(key);
  }
}

final class jdk_internal_misc_VM {
  static void clinit() {}

  static boolean isBooted() {
    return true;
  }

  static boolean isModuleSystemInited() {
    return true;
  }

  static int initLevel() {
    return 4;
  }

  static String getSavedProperty(String key) {
    return Settings.property(key);
  }
}

final class jdk_internal_util_StaticProperty {
  static void clinit() {}

  static String javaLocaleUseOldISOCodes() {
    return "";
  }

  static String fileEncoding() {
    return Settings.property("file.encoding");
  }

  static String jnuEncoding() {
    return fileEncoding();
  }

  static String userDir() {
    return Vm.unknownString("property", "user.dir", 1);
  }

  static String javaHome() {
    return Vm.unknownString("property", "java.home", 1);
  }
}

/** Paths can be made and taken apart. The current folder stays unset, and what touches a file is native. */
final class sun_nio_fs_UnixFileSystem {
  static native void set$provider(Object self, Hidden provider);

  static native void set$rootDirectory(Object self, Object root);

  static void init(Object self, Hidden provider, String folder) {
    Settings.property("file.separator");
    set$provider(self, provider);
    Object[] operands = {self, "/"};
    set$rootDirectory(self, Vm.reflect(Vm.findClass("sun.nio.fs.UnixPath"), "<init>", "(Lsun/nio/fs/UnixFileSystem;Ljava/lang/String;)V", operands));
  }
}

/** The natives in those libraries are either modelled or gaps. */
final class jdk_internal_loader_BootLoader {
  static void loadLibrary(String name) {}
}

final class jdk_internal_misc_PreviewFeatures {
  static boolean isPreviewEnabled() {
    return false;
  }
}

final class jdk_internal_access_SharedSecrets {
  static Object getJavaLangAccess() {
    return LanguageAccess.INSTANCE;
  }

  static void ensureClassInitialized(Class<?> type) {
    Vm.initialise(type);
  }

  static void clinit() {}

  static native Object get$javaLangAccess();
}

final class LanguageAccess {
  static final Object INSTANCE = make();

  private static Object make() {
    Vm.reflect(System.class, "setJavaLangAccess", "()V", new Object[0]);
    return jdk_internal_access_SharedSecrets.get$javaLangAccess();
  }
}

final class jdk_internal_reflect_Reflection {
  static void clinit() {}
}

final class java_security_AccessController {
  static Object doPrivileged(PrivilegedAction<?> action) {
    return action.run();
  }
}

final class sun_security_action_GetPropertyAction {
  static native String get$defaultVal(Object self);

  static native String get$theProp(Object self);

  static String run(Object self) {
    return privilegedGetProperty(get$theProp(self), get$defaultVal(self));
  }

  static java.util.Properties privilegedGetProperties() {
    return Vm.allocate(LibraryProperties.class);
  }

  static String privilegedGetProperty(String key) {
    return Settings.property(key);
  }

  static String privilegedGetProperty(String key, String otherwise) {
    String value = privilegedGetProperty(key);
    return value == null ? otherwise : value;
  }
}

final class sun_security_action_GetBooleanAction {
  static Boolean run(Object self) {
    return Boolean.FALSE;
  }

  static boolean privilegedGetProperty(String key) {
    return false;
  }
}

final class java_util_Locale {
  static Locale initDefault() {
    return Locale.US;
  }

  static Locale getDefault() {
    Vm.note(Settings.PLATFORM);
    return Locale.getDefault();
  }

  static Locale getDefault(Locale.Category category) {
    category.getClass();
    return getDefault();
  }

  static native void set$defaultLocale(Locale locale);

  static void setDefault(Locale locale) {
    set$defaultLocale(java.util.Objects.requireNonNull(locale, "Can't set default locale to NULL"));
  }

  static void setDefault(Locale.Category category, Locale locale) {
    throw Vm.unsupported("changing the default locale of one category is not modelled");
  }
}

final class java_nio_charset_Charset {
  static Charset defaultCharset() {
    Vm.note(Settings.PLATFORM);
    return Charset.forName("UTF-8");
  }

  static Charset lookupExtendedCharset(String name) {
    Class<?> provider = Vm.findClass("sun.nio.cs.ext.ExtendedCharsets");
    return provider == null ? null : ((CharsetProvider) Vm.reflect(provider, "<init>", "()V", new Object[0])).charsetForName(name);
  }

  static Charset lookupViaProviders(String name) {
    if (Vm.resource("META-INF/services/java.nio.charset.spi.CharsetProvider", 0) == null) return null;
    throw Vm.unsupported("providers of charsets are not modelled");
  }
}
