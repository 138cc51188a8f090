package shop;

public final class Pages {
    /** How many pages it takes to list the items. */
    public static int count(int items, int perPage) {
        return (items + perPage - 1) / perPage;
    }

    /** The nearest page that exists. */
    public static int nearest(int page, int count) {
        return Math.max(1, Math.min(page, count));
    }
}
