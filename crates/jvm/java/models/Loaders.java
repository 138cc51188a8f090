package everypath;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.ServiceLoader;

final class java_lang_ClassLoader {
  static void clinit() {}
}

/** Stands in for the loader of the program's classes. It can only find classes and read resources. */
final class ProgramLoader extends ClassLoader {
  static final ClassLoader INSTANCE = Vm.allocate(ProgramLoader.class);

  static InputStream open(String name) {
    byte[] bytes = Vm.resource(name, 0);
    if (bytes == null) throw Vm.unsupported("the resource " + name + " is not on the class path that was given");
    return new Resource(bytes);
  }

  @Override
  public InputStream getResourceAsStream(String name) {
    return open(name);
  }

  @Override
  public Class<?> loadClass(String name) throws ClassNotFoundException {
    return java_lang_Class.find(name);
  }
}

/** Real streams differ in what they do beyond reading. */
final class Resource extends InputStream {
  private ByteArrayInputStream bytes;

  Resource(byte[] bytes) {
    this.bytes = new ByteArrayInputStream(bytes);
  }

  private ByteArrayInputStream open() {
    if (bytes == null) throw Vm.unsupported("reading a closed resource is not modelled");
    return bytes;
  }

  @Override public int read() { return open().read(); }
  @Override public int available() { return open().available(); }
  @Override public void close() { bytes = null; }
  @Override public boolean markSupported() { throw Vm.unsupported("marks in a resource are not modelled"); }
  @Override public void reset() { markSupported(); }

  @Override
  public int read(byte[] target, int offset, int count) {
    Vm.note("a read of a resource gives as many bytes as it is asked for");
    return count == 0 ? 0 : open().read(target, offset, count);
  }
}

/** For the program's own services, which the class path lists. */
final class java_util_ServiceLoader {
  static ServiceLoader<?> load(Class<?> service) {
    return load(service, ProgramLoader.INSTANCE);
  }

  static ServiceLoader<?> load(Class<?> service, ClassLoader loader) {
    if (service == null || !Vm.isInProgram(service) || loader != ProgramLoader.INSTANCE) throw refusal();
    Map<String, Object> providers = new LinkedHashMap<>();
    byte[] file;
    for (int i = 0; (file = Vm.resource("META-INF/services/".concat(service.getName()), i)) != null; i++) {
      for (String line : new String(file, StandardCharsets.UTF_8).split("\n")) {
        String name = line.substring(0, line.concat("#").indexOf('#')).trim();
        if (!name.isEmpty()) providers.put(name, null);
      }
    }
    ServiceLoader<?> made = Vm.allocate(ServiceLoader.class);
    Vm.attach(made, new Object[] {service, providers});
    return made;
  }

  private static Error refusal() {
    return Vm.unsupported("this use of ServiceLoader is not modelled");
  }

  @SuppressWarnings("unchecked")
  static Iterator<?> iterator(ServiceLoader<?> self) {
    Object[] state = (Object[]) Vm.attachment(self);
    if (state == null) throw refusal();
    Iterator<Map.Entry<String, Object>> entries = ((Map<String, Object>) state[1]).entrySet().iterator();
    return new Iterator<Object>() {
      @Override
      public boolean hasNext() {
        return entries.hasNext();
      }

      @Override
      public Object next() {
        Map.Entry<String, Object> entry = entries.next();
        try {
          if (entry.getValue() == null) entry.setValue(((Class<?>) state[0]).cast(java_lang_Class.newInstance(java_lang_Class.find(entry.getKey()))));
        } catch (Throwable thrown) {
          throw refusal();
        }
        return entry.getValue();
      }
    };
  }
}
