// asc calendar.ts --outFile calendar.wasm --runtime stub --debug
const DAYS: StaticArray<i32> = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function daysIn(month: i32): i32 {
  return DAYS[month - 1];
}

export function law_months_have_four_weeks(month: i32): bool {
  return month < 1 || month > 12 || daysIn(month) >= 28;
}

// Fails in December, which has no next month in the table.
export function law_two_months_are_short(month: i32): bool {
  return month < 1 || month > 12 || daysIn(month) + daysIn(month + 1) <= 62;
}
