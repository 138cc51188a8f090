set_option linter.all false
set_option maxHeartbeats 400000

theorem square_nonneg (x : Int) : 0 ≤ x * x := by
  rcases Int.le_total 0 x with h | h
  · exact Int.mul_nonneg h h
  · exact Int.mul_nonneg_of_nonpos_of_nonpos h h

theorem tmod_bounds (a b : Int) :
    (b ≠ 0 → (a.tmod b).natAbs < b.natAbs) ∧ (0 ≤ a → a.tmod b = a % b) ∧ (a ≤ 0 → a.tmod b = -((-a) % b)) := by
  refine ⟨fun h => ?_, Int.tmod_eq_emod_of_nonneg, fun h => ?_⟩
  · rw [Int.natAbs_tmod]; exact Nat.mod_lt _ (by omega)
  · rw [← Int.tmod_eq_emod_of_nonneg (by omega), Int.neg_tmod, Int.neg_neg]

theorem tdiv_cases (a b : Int) :
    b * a.tdiv b + a.tmod b = a ∧ (0 ≤ a → a.tdiv b = a / b) ∧ (a ≤ 0 → a.tdiv b = -((-a) / b)) := by
  refine ⟨Int.mul_tdiv_add_tmod a b, Int.tdiv_eq_ediv_of_nonneg, fun h => ?_⟩
  rw [← Int.tdiv_eq_ediv_of_nonneg (by omega), Int.neg_tdiv, Int.neg_neg]

theorem tail_length (xs : List Int) : xs ≠ [] → xs.tail.length + 1 = xs.length := by
  cases xs <;> simp

theorem product_signs (a b : Int) :
    (0 < a → 0 < b → 0 < a * b) ∧ (a < 0 → b < 0 → 0 < a * b) ∧ (0 < a → b < 0 → a * b < 0) ∧
    (a < 0 → 0 < b → a * b < 0) ∧ (a = 0 ∨ b = 0 → a * b = 0) :=
  ⟨Int.mul_pos, Int.mul_pos_of_neg_of_neg, Int.mul_neg_of_pos_of_neg, Int.mul_neg_of_neg_of_pos, Int.mul_eq_zero.2⟩

