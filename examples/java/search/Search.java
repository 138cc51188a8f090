public class Search {
    /** Overflows on large indices. */
    static void middle(int low, int high) {
        if (low < 0 || high < low) return;
        int middle = (low + high) / 2;
        assert low <= middle && middle <= high;
    }

    static void safeMiddle(int low, int high) {
        if (low < 0 || high < low) return;
        int middle = low + (high - low) / 2;
        assert low <= middle && middle <= high;
    }
}
