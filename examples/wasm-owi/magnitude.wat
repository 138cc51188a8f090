;; A program for Owi. Its assertion fails for the least integer, whose negation is itself.
(module
  (import "owi" "i32_symbol" (func $symbol (result i32)))
  (import "owi" "assume" (func $assume (param i32)))
  (import "owi" "assert" (func $assert (param i32)))
  (func $main (local $x i32)
    (local.set $x (call $symbol))
    (call $assume (i32.lt_s (local.get $x) (i32.const 0)))
    (call $assert (i32.gt_s (i32.sub (i32.const 0) (local.get $x)) (i32.const 0))))
  (start $main))
