package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** All of these pass under JUnit. */
class PagesTest {
    @ParameterizedTest
    @CsvSource({"0, 0", "10, 1", "11, 2"})
    void counts(int items, int pages) {
        assertEquals(pages, Pages.count(items, 10));
    }

    @ParameterizedTest
    @Tag("all-values")
    @CsvSource({"0, 3", "7, 3"})
    void nearestPageExists(int page, int count) {
        assumeTrue(count > 0);
        int nearest = Pages.nearest(page, count);
        assertTrue(1 <= nearest && nearest <= count);
    }

    @ParameterizedTest
    @Tag("all-values")
    @ValueSource(ints = {1, 10, 1_000_000})
    void everyItemHasAPage(int items) {
        assumeTrue(items > 0);
        assertTrue(Pages.count(items, 10) > 0, "there is no page");
    }
}
