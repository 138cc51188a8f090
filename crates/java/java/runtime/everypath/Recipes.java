package everypath;

import java.lang.reflect.Array;

/** Makes values. A recipe is the value itself, or an Object[] of a word, a class or a member, and further recipes. */
final class Recipes {
  private Recipes() {}

  static Object make(Object recipe) throws Throwable {
    if (recipe == null || recipe.getClass() != Object[].class) return recipe;
    Object[] parts = (Object[]) recipe;
    if (parts[0].equals("array")) {
      return fill((Object[]) Array.newInstance(Members.type((String) parts[1]), parts.length - 2), parts);
    }
    Object[] operands = fill(new Object[parts.length - 2], parts);
    Object result = Members.use((Object[]) parts[1], operands);
    return parts[0].equals("made") ? result : operands[0];
  }

  private static Object[] fill(Object[] values, Object[] parts) throws Throwable {
    for (int i = 0; i < values.length; i++) values[i] = make(parts[i + 2]);
    return values;
  }
}
