/-! Bounds on absolute values, and the inequalities that give a radius. -/

rule size_between := abs_le h1 (by grind)
rule between_size := abs_between h1
rule size_by_square := le_of_square h2 (le_of_eqs (abs_square a) rfl h1)
rule at_most_by_square := le_of_square h2 h1
rule square_by_size := abs_square a ▸ square_le (abs_nonneg a) h1
rule size_same := h2 ▸ le_chain h1 h3
rule size_add := le_chain (abs_add a b) (add_le_add h1 h2)
rule size_neg := le_of_eqs (abs_minus a) rfl h1
rule size_sub := Ring.sub_eq_add_neg a b ▸ Rule.size_add a A (-b) B h1 (Rule.size_neg b B h2)
rule size_abs := le_of_eqs (abs_of_nonneg (abs_nonneg a)) rfl h1
rule size_mul := abs_mul_le h1 h2
rule size_div := by
  rw [abs_div a fun zero => by unfold abs at h2; grind]
  exact div_le_div h1 h2 (abs_nonneg a) h3
rule size_pow := le_of_eqs (abs_pow a k) rfl (pow_le_pow (abs_nonneg a) h1 k)
rule size_power :=
  le_of_eqs (abs_of_nonneg (power_nonneg a e)) rfl (power_le (abs_between h1).1 (weakly h2))
rule size_sqrt := le_of_eqs (abs_of_nonneg (sqrt_nonneg a)) rfl (sqrt_le_sqrt (abs_between h1).1)
rule size_sign := by unfold abs sign; grind
rule size_exp := le_of_eqs (abs_of_nonneg (exp_nonneg a)) rfl (exp_le (abs_between h1).1)
rule size_softplus :=
  le_of_eqs (abs_of_nonneg (softplus_nonneg a)) rfl (softplus_le (abs_between h1).1)
rule size_log := by
  rw [abs_of_nonneg (weakly h4)] at h1 h2
  have inverse := div_pos one_pos h3
  have quotient := log_div one_pos h3
  rw [log_one] at quotient
  generalize 1 / B = C at *
  have := log_le h3 h2
  have := log_le h4 (b := 1 + A) (by grind)
  have := log_le inverse (b := 1 + C) (by grind)
  have := log_nonneg (a := 1 + A) (by grind)
  have := log_nonneg (a := 1 + C) (by grind)
  apply abs_le <;> grind
rule size_where := when_both (abs · ≤ M) (fun _ => le_chain h1 h3) fun _ => le_chain h2 h4
rule size_maximum := Rule.maximum_cases a b ▸ Rule.size_where b B a A M _ h2 h1 h4 h3
rule size_minimum := Rule.minimum_cases a b ▸ Rule.size_where a A b B M _ h1 h2 h3 h4
rule floor_of_positive := le_chain h1 (le_abs a).1
rule floor_exp := le_chain (exp_le (abs_between h1).2) (le_abs _).1
rule floor_softplus := le_chain (softplus_le (abs_between h1).2) (le_abs _).1
rule floor_mul := abs_mul a b ▸ mul_le_mul h1 h2 h3 h4
rule floor_pow := abs_pow a k ▸ pow_le_pow h2 h1 k
rule floor_power := le_chain (power_le (abs_of_nonneg h3 ▸ h1) (weakly h4)) (le_abs _).1

rule cauchy_add := by
  have cross : 2 * a * b ≤ A * Q + B * P := by
    apply le_of_square (add_nonneg (mul_nonneg h3 h6) (mul_nonneg h5 h4))
    have := mul_le_mul h1 h2 (square_nonneg a) (square_nonneg b)
    have := square_nonneg (A * Q - B * P)
    grind
  grind
rule extremes := by
  have := square_nonneg a; have := square_nonneg P; have := square_nonneg Q
  unfold maximum
  split <;> split
  · obtain rfl : a = 0 := by grind
    grind
  all_goals grind
rule outgrown_square := le_of_not_lt fun far => by
  have positive : 0 < d := by grind
  have := times_le (weakly positive) h5
  have := mul_pos (mul_pos h2 positive) (b := d - A - B) (by grind)
  have := mul_nonneg (mul_nonneg (weakly h2) h4) (b := d - B) (by grind)
  grind
rule outgrown := le_of_not_lt fun far => by
  have ⟨positive, hL, hA, hB⟩ : 0 < d ∧ L ≤ d ∧ A < d ∧ B < d := by clear h1 h9 h10; grind
  have first := times_lt positive (power_lt h7 hA (gap_pos h5))
  rw [CommSemiring.mul_comm d (power d _), ← power_peel (weakly positive)] at first
  have second := power_lt h8 hB (pos_of_le one_pos (weakly h5))
  have := h1 hL
  have := times_le (weakly positive) h9
  clear h1 h9 far h11 hL hA hB
  rcases eq_or_gt h3 with rfl | strict
  · have := times_lt (c := h) (by grind) second; grind
  · have := times_lt strict first; have := times_le h4 (weakly second); grind
rule mixed_growth := by
  have sign : 0 ≤ d := le_chain (weakly two_pos) h2
  have plain : power d k ≤ 2 * (power a e + b ^ 2) := by
    clear h7 h8 h9
    rcases le_or_gt (d ^ 2) (2 * b ^ 2) with large | small
    · have := le_of_eqs rfl (power_two sign).symm (power_le_exponent (a := d) (by grind) h5)
      have := power_nonneg a e
      grind
    · have four := square_le (weakly two_pos) h2
      have := power_le_exponent (le_of_square (a := 1) h3 (by grind)) h6
      have two := power_le_exponent (a := 2) (d := k / 2) (e := 1) (by grind) (by grind)
      have half := power_le (a := d ^ 2) (b := 2 * a ^ 2) (e := k / 2) (by grind) (by grind)
      rw [power_one (weakly two_pos)] at two
      rw [power_mul (weakly two_pos) (square_nonneg a), power_square, power_square,
        abs_of_nonneg sign, abs_of_nonneg h3] at half
      have := mul_le_mul two this (power_nonneg _ _) (power_nonneg _ _)
      have := square_nonneg b
      grind
  have := times_le h7 plain
  have := times_le (power_nonneg a e) h8
  have := times_le (square_nonneg b) h9
  grind

/-- Both powers lie above the tangent at the mean. -/
theorem power_of_two_terms {a b e : ℝ} (h : 0 ≤ a) (k : 0 ≤ b) (high : 1 ≤ e) :
    power (a + b) e ≤ power 2 (e - 1) * (power a e + power b e) := by
  obtain ⟨c, twice⟩ := exists_quotient (a + b) two_pos
  have sign : 0 ≤ c := by grind
  rw [← twice, power_mul (weakly two_pos) sign, power_peel (weakly two_pos), Semiring.mul_assoc]
  apply times_le (power_nonneg _ _)
  have := power_above_tangent sign h high
  have := power_above_tangent sign k high
  obtain rfl : b = 2 * c - a := by grind
  grind
rule mixed_modulus := by
  have high : 1 ≤ e / 2 := le_div_of two_pos (by clear h1 h9; grind)
  have mean := le_chain (power_le h1 (le_chain (weakly one_pos) high))
    (power_of_two_terms (square_nonneg a) (square_nonneg b) high)
  rw [power_square, power_square, power_square, abs_of_nonneg h3, abs_of_nonneg h4] at mean
  have split := power_add (abs b) (e - 2) 2
  rw [AddCommGroup.sub_add_cancel, power_two (abs_nonneg b), abs_square] at split
  have bound := times_le h7 (div_le_of (power_pos two_pos _) mean)
  rw [split, Field.div_eq_mul_inv] at bound
  rw [Field.div_eq_mul_inv]
  generalize (power 2 (e / 2 - 1))⁻¹ = c at bound ⊢
  have := times_le (square_nonneg b) (le_chain (times_le h7 (power_le h2 (weakly (gap_pos h6)))) h9)
  have := times_le (power_nonneg a e) h8
  clear mean split high
  grind
