/-! Minimisers, and how far they move. -/

rule order_scaled := fun u v => by
  simp only [h1, ← OrderedAdd.add_le_left_iff]
  exact ⟨le_of_times h2, times_le (weakly h2)⟩
rule order_by_rising := fun u v => by
  refine Iff.trans ?_ (h1 u v)
  have := h4 _ _ (h3 u) (h3 v); have := h4 _ _ (h3 v) (h3 u)
  simp only [h2]
  clear h2 h3 h4
  by_cases same : F u = F v
  · simp only [same, same_le]
  · grind
rule minimises_same := ⟨h1.1, fun v hv => (h2 U v).1 (h1.2 v hv)⟩
rule attained_same := h1.imp fun u h => ⟨h.1, fun v hv => (h2 u v).2 (h.2 v hv)⟩
rule attained_constant := ⟨U, h1, fun _ _ => same_le 0⟩
rule nearly_same := ⟨h1.1, fun v hv => le_of_times h3 (by
  have := h1.2 v hv
  simp only [h2] at this
  clear h2
  grind)⟩
rule stationary_same := ⟨h1.1, fun v hv => le_of_times h3 (by
  have := h1.2 v hv
  simp only [h2] at this
  have := times_le (norm_nonneg (minus v U)) h4
  clear h2
  grind)⟩
rule optimum_feasible := h1.1
rule optimum_least := h1.2 V h2
rule nearly_feasible := h1.1
rule nearly_least := h1.2 V h2
rule polyak := ⟨h1.1, fun v hv => by
  have := curved_above_line h3 h1.1 hv (by clear h4; grind) (-(g * norm (minus v U)))
    fun s low high => by
      have := h1.2 _ (h2.1 U v s h1.1 hv low high)
      rw [show norm (minus (between U v s) U) = _ from norm_of_move _ _ low] at this
      clear h4
      grind
  have := times_le (weakly h5) this
  have := times_le (weakly h5) (h4 (minus v U))
  have := square_nonneg (c * norm (minus v U) - g)
  clear h4
  exact le_of_times h5 (by grind)⟩
rule take_optimum := h1.elim h2
rule take_other_optimum := h1.elim h2

rule attained_bounded := least_in_ball h1 h2 h3 fun u hu lower => ⟨V u, h4 u hu lower⟩
rule attained_curved := by
  -- F falls by at most 1 within δ of U. Its slope then rises so fast that far points are worse.
  have ⟨δ, small, near⟩ := h2 U h3 1 one_pos
  have ⟨r, positive, e⟩ := exists_pos_quotient (a := 8) (by clear near h5; grind) (mul_pos h6 small)
  refine least_in_ball (R := norm U + (4 * δ + r)) h1 h2 h3 fun v hv lower => ⟨v, hv, same_le _,
    le_chain (Rule.norm_from_start v U) ((OrderedAdd.add_le_right_iff _).1 ?_)⟩
  refine byContradiction fun far => ?_
  have grows := h5 (minus v U)
  clear h5
  have long : 0 < norm (minus v U) := by clear near; grind
  have ⟨t, low, share⟩ := exists_pos_quotient small long
  have quarter : 4 * t ≤ 1 := le_of_times long (by clear near e grows; grind)
  have ⟨first, second, high⟩ : t < 1 / 2 ∧ (1 / 2 : ℝ) < 1 ∧ t ≤ 1 := by
    clear near e grows share far; grind
  have start := (close_both_ways.1 (near _ (h1.1 U v t h3 hv (weakly low) high)
    (le_of_eqs ((norm_of_move _ _ (weakly low)).trans (CommSemiring.mul_comm _ _)) share.symm
      (same_le _)))).2
  clear near
  have line := curved_along h4 h3 hv
  have soon := times_le (weakly (gap_pos first))
    (slopes_rise line (same_le 0) low first (weakly second))
  have late := line 0 t (1 / 2) 1 (same_le 0) low (weakly first) second (same_le 1)
  have one := rise_by_slope (fun t => F (between U v t)) low
  have two := rise_by_slope (fun t => F (between U v t)) first
  have three := rise_by_slope (fun t => F (between U v t)) second
  simp only [between_zero, between_one, first_power_of_gap (weakly first)]
    at one two three late start lower
  rw [three, two, one] at lower
  rw [one] at start
  clear one two three line
  generalize chord_slope _ 0 t = x, chord_slope _ t _ = y, chord_slope _ _ 1 = z,
    norm (minus v U) = n at *
  have falls : x + c * n ^ 2 / 8 ≤ 0 := by
    have := mul_nonneg (gap_nonneg quarter)
      (le_chain (mul_nonneg (weakly h6) (square_nonneg n)) grows)
    clear e share far start
    grind
  have := times_le (weakly low) falls
  have := mul_pos (mul_pos h6 small) (b := n - r) (by clear e share falls this; grind)
  clear lower late soon grows falls far
  subst share
  grind

rule growth := by
  simpa only [Semiring.add_zero] using curved_above_line h3 h5 h6 h7 0 fun s low high => by
    simpa only [Semiring.mul_zero, Semiring.add_zero] using h1.2 _ (h2.1 U V s h1.1 h4 low high)

/-- F does not fall on leaving its optimum, so G falls no faster than F − G rises. -/
theorem optimum_moves {α : Type} [Space α] [Euclidean α] {B C : α → Prop} {F G Q : α → ℝ} {U V : α}
    {e m : ℝ} (first : minimises C F U) (second : minimises C G V) (closed : convex_set C)
    (h : curved B e Q G) (hU : B U) (hV : B V) (he : 1 < e) (slope : ∀ ε, 0 < ε → shortly fun s =>
      s ≤ 1 → F (between U V s) - G (between U V s) ≤ F U - G U + s * (m + ε)) :
    Q (minus V U) ≤ m := by
  refine bent_before_least (curved_along h hU hV) he (fun ε hε => shortly_imp
    (shortly_both (slope ε hε) (shortly_le one_pos)) fun s low ⟨rise, high⟩ => ?_)
    fun s low high => ?_
  · have := first.2 _ (closed.1 U V s first.1 second.1 (weakly low) high); have := rise high
    simp only [between_zero]
    clear slope rise
    grind
  · rw [between_one]; exact second.2 _ (closed.1 U V s first.1 second.1 low high)
rule perturbation := optimum_moves h1 h2 h3 h4 h7 h8 h11 fun ε hε => ⟨ε, hε, fun s low _ high => by
  have := (close_both_ways.1
    (h5 U s (minus V U) (weakly low) h9 (h6.1 U V s h9 h10 (weakly low) high))).1
  have := mul_pos low hε
  simp only [between]
  grind⟩
rule perturbation_at_optimum := optimum_moves h1 h2 h3 h4 h1.1 h2.1 h6 fun ε hε =>
  shortly_imp (steep_shortly.1 h5 (minus V U) ε hε) fun _ _ h _ => h.1
