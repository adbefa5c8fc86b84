/-! How a function of n grows, as n to a power times log n to a power. -/

/-- P holds for all large n. -/
def Ultimately (P : ℝ → Prop) : Prop := ∃ N, ∀ n, N ≤ n → P n
/-- The logarithm of n to the power d times log n to the power l. -/
def log_order (d l n : ℝ) : ℝ := d * log n + l * log (log n)

section
variable {P Q : ℝ → Prop} {c d l D L n : ℝ} {f : ℝ → ℝ}
theorem Ultimately.beyond (N : ℝ) : Ultimately (N ≤ ·) := ⟨N, fun _ h => h⟩
theorem Ultimately.imp (h : Ultimately P) (k : ∀ n, P n → Q n) : Ultimately Q :=
  Exists.imp (fun _ far n large => k n (far n large)) h
theorem Ultimately.and (h : Ultimately P) (k : Ultimately Q) : Ultimately fun n => P n ∧ Q n :=
  have ⟨M, h⟩ := h
  have ⟨N, k⟩ := k
  ⟨maximum M N, fun n large =>
    ⟨h n (le_chain (le_maximum_left M N) large), k n (le_chain (le_maximum_right M N) large)⟩⟩
theorem Ultimately.log (h : Ultimately P) : Ultimately fun n => P (log n) :=
  have ⟨N, h⟩ := h
  ⟨exp N, fun _ large => h _ (le_log large)⟩
theorem order_as_exp (d l : ℝ) :
    Ultimately fun n => power n d * power (log n) l = exp (log_order d l n) :=
  ((Ultimately.beyond 1).and (Ultimately.beyond 1).log).imp fun n large => by
    rw [power_of_pos (pos_of_le one_pos large.1), power_of_pos (pos_of_le one_pos large.2),
      log_order, exp_add]
theorem log_order_zero (n : ℝ) : log_order 0 0 n = 0 := by unfold log_order; grind

/-! With the constant in the exponent too, the rules become linear arithmetic. -/
theorem at_most_order.exponent (h : at_most_order d l f) :
    ∃ c, Ultimately fun n => abs (f n) ≤ exp (c + log_order d l n) :=
  have ⟨c, h⟩ := h
  ⟨c, ((order_as_exp d l).and h).imp fun n ⟨same, bound⟩ => le_chain bound (by
    rw [same, exp_add]
    exact OrderedRing.mul_le_mul_of_nonneg_right
      (by have := ExpAndLog.exp_above_line c; clear same bound; grind) (exp_nonneg _))⟩
theorem at_most_of_multiple (c : ℝ)
    (h : Ultimately fun n => abs (f n) ≤ c * exp (log_order d l n)) :
    at_most_order d l f := ⟨c, ((order_as_exp d l).and h).imp fun _ both => both.1 ▸ both.2⟩
theorem at_most_of_exponent (c : ℝ)
    (h : Ultimately fun n => abs (f n) ≤ exp (c + log_order d l n)) :
    at_most_order d l f := at_most_of_multiple (exp c) (h.imp fun _ bound => exp_add _ _ ▸ bound)
theorem at_least_order.exponent (h : at_least_order d l f) :
    ∃ c, Ultimately fun n => exp (c + log_order d l n) ≤ f n :=
  have ⟨c, N, positive, h⟩ := h
  ⟨log c, ((order_as_exp d l).and ⟨N, h⟩).imp fun n ⟨same, bound⟩ => by
    rwa [exp_add, exp_log positive, ← same]⟩
theorem at_least_of_multiple (positive : 0 < c)
    (h : Ultimately fun n => c * exp (log_order d l n) ≤ f n) : at_least_order d l f :=
  have ⟨N, far⟩ := (order_as_exp d l).and h
  ⟨c, N, positive, fun n large => (far n large).1 ▸ (far n large).2⟩
theorem at_least_of_exponent (c : ℝ) (h : Ultimately fun n => exp (c + log_order d l n) ≤ f n) :
    at_least_order d l f :=
  at_least_of_multiple (exp_pos c) (h.imp fun _ bound => exp_add _ _ ▸ bound)

theorem multiple_outgrows (h : 0 < d) (K : ℝ) : Ultimately fun x => K ≤ d * x :=
  ⟨K / d, fun _ large => le_of_eqs (times_quotient K h).symm rfl (times_le (weakly h) large)⟩
/-- log lies below its tangent at a point so far out that |l| times its slope is less than d. -/
theorem line_outgrows_log (h : 0 < d) (l K : ℝ) : Ultimately fun x => K ≤ d * x + l * log x := by
  have ⟨s, positive, share⟩ := exists_pos_quotient h (add_pos_right (abs_nonneg l) one_pos)
  refine ((Ultimately.beyond 1).and (multiple_outgrows positive (K - abs l * (1 + log s)))).imp
    fun x ⟨large, bound⟩ => ?_
  have hx := pos_of_le one_pos large
  have := times_le (abs_nonneg l) (log_mul positive hx ▸ log_below_line (mul_pos positive hx))
  have := times_le (log_nonneg large) (le_abs l).2
  subst share
  grind
theorem order_outgrows (h : d < D ∨ d = D ∧ l < L) (K : ℝ) :
    Ultimately fun n => K + log_order d l n ≤ log_order D L n := by
  rcases h with h | ⟨rfl, h⟩
  · exact (line_outgrows_log (gap_pos h) (L - l) K).log.imp fun _ _ => by unfold log_order; grind
  · exact (multiple_outgrows (gap_pos h) K).log.log.imp fun _ _ => by unfold log_order; grind
theorem order_keeps_up (h : d < D ∨ d = D ∧ l ≤ L) :
    Ultimately fun n => log_order d l n ≤ log_order D L n := by
  by_cases same : d = D ∧ l = L
  · exact ⟨0, fun _ _ => same.1 ▸ same.2 ▸ same_le _⟩
  · simpa only [AddCommMonoid.zero_add] using
      order_outgrows (d := d) (l := l) (D := D) (L := L) (by grind) 0
theorem order_below_log (c d l : ℝ) :
    Ultimately fun n => abs (c + log_order d l n) ≤ (abs c + (abs d + abs l)) * log n :=
  (Ultimately.beyond 1).log.imp fun n large => by
    have positive := pos_of_le one_pos large
    have size : abs (log (log n)) ≤ log n := by
      rw [abs_of_nonneg (log_nonneg large)]; have := log_below_line positive; grind
    simp only [Semiring.right_distrib]
    exact Rule.size_add _ _ _ _ (le_of_eqs (Semiring.mul_one _).symm rfl
      (times_le (abs_nonneg c) large)) (Rule.size_add _ _ _ _
        (abs_mul_le (same_le _) (le_of_eqs (abs_of_nonneg (weakly positive)) rfl (same_le _)))
        (abs_mul_le (same_le _) size))
theorem log_order_of_log : Ultimately fun n => exp (log_order 0 1 n) = log n :=
  (Ultimately.beyond 1).log.imp fun n large => by
    rw [show log_order 0 1 n = log (log n) by unfold log_order; grind,
      exp_log (pos_of_le one_pos large)]
theorem size_of_log {a b x : ℝ} (low : exp a ≤ x) (high : abs x ≤ exp b) :
    abs (log x) ≤ abs a + abs b := by
  have := le_log low
  have := log_exp b ▸ log_le (pos_of_le (exp_pos a) low) (abs_between high).1
  clear low high
  unfold abs
  grind
theorem close_logs {x : ℝ} (h : 0 < n) (k : 2 * abs (x - n) ≤ n) : abs (log x - log n) ≤ 1 := by
  have := le_abs (x - n)
  have positive : 0 < x := by grind
  have := log_tangent h positive; have := log_tangent positive h
  exact abs_le (le_of_times h (by grind)) (le_of_times positive (by grind))
end

rule vanishes_as_inverse := fun ε low =>
  ((Ultimately.beyond 2).and (multiple_outgrows low (abs c))).imp fun n ⟨large, bound⟩ => by
    have positive := pos_of_le two_pos large
    dsimp only
    rw [h1 n large, abs_div c (nonzero_of_pos positive), abs_of_nonneg (weakly positive)]
    exact div_le_of positive (CommSemiring.mul_comm ε n ▸ bound)
rule vanishes_by_order := fun ε low =>
  have ⟨c, bound⟩ := h1.exponent
  (bound.and (order_outgrows h2 (c - log ε))).imp fun n ⟨bound, small⟩ => le_chain bound
    (le_of_eqs rfl (exp_log low).symm (exp_le (by rw [log_order_zero] at small; grind)))
rule order_constant := at_most_of_multiple (abs c) ⟨0, fun n _ => by
  simp only [log_order_zero, exp_zero, Semiring.mul_one, same_le]⟩
rule order_of_n := by
  have same : Ultimately fun n => 0 ≤ n ∧ exp (0 + log_order 1 0 n) = n := ⟨1, fun n large =>
    have positive := pos_of_le one_pos large
    ⟨weakly positive, (congrArg exp (by unfold log_order; grind)).trans (exp_log positive)⟩⟩
  exact ⟨at_most_of_exponent 0 (same.imp fun n h => le_of_eqs (abs_of_nonneg h.1) h.2 (same_le n)),
    at_least_of_exponent 0 (same.imp fun n h => le_of_eqs h.2 rfl (same_le n))⟩
rule order_weaker :=
  have ⟨c, bound⟩ := h1.exponent
  at_most_of_exponent c ((bound.and (order_keeps_up h2)).imp fun _ both =>
    le_chain both.1 (exp_le (add_le_add (same_le c) both.2)))
rule order_same :=
  have ⟨c, bound⟩ := h1
  ⟨c, (Ultimately.and bound ⟨N, h2⟩).imp fun n ⟨bound, same⟩ => by
    rcases same with same | same <;> simpa only [same, abs_minus] using bound⟩
rule order_below :=
  have ⟨c, bound⟩ := h1
  ⟨c, (Ultimately.and bound (.beyond N)).imp fun n ⟨bound, large⟩ =>
    le_of_eqs (abs_of_nonneg (h3 n large)) rfl (le_chain (h2 n large) (abs_between bound).1)⟩
rule order_abs :=
  have ⟨c, bound⟩ := h1
  ⟨c, Ultimately.imp bound fun _ => Rule.size_abs _ _⟩
rule order_add :=
  have ⟨a, first⟩ := h1
  have ⟨b, second⟩ := h2
  ⟨a + b, (Ultimately.and first second).imp fun _ both =>
    le_of_eqs rfl (Semiring.right_distrib _ _ _) (Rule.size_add _ _ _ _ both.1 both.2)⟩
rule order_mul :=
  have ⟨a, first⟩ := h1.exponent
  have ⟨b, second⟩ := h2.exponent
  at_most_of_exponent (a + b) ((first.and second).imp fun n both =>
    le_chain (abs_mul_le both.1 both.2)
      (by rw [← exp_add]; exact exp_le (by clear both; unfold log_order; grind)))
rule order_div :=
  have ⟨a, first⟩ := h1.exponent
  have ⟨b, second⟩ := h2.exponent
  at_most_of_exponent (a - b) ((first.and second).imp fun n both =>
    le_chain (Rule.size_div _ _ _ _ both.1 (le_chain both.2 (le_abs _).1) (exp_pos _))
      (by rw [← exp_sub]; exact exp_le (by clear both; unfold log_order; grind)))
rule order_power :=
  have ⟨c, bound⟩ := h1.exponent
  at_most_of_exponent (c * e) (bound.imp fun n bound => le_chain (Rule.size_power _ _ e bound h2)
    (by rw [power_exp]; exact exp_le (by clear bound; unfold log_order; grind)))
rule order_exp := by
  have ⟨c, bound⟩ := h1.exponent
  refine ⟨at_most_of_exponent (exp c) ?_, at_least_of_exponent (-exp c) ?_⟩ <;>
    simp only [log_order_zero, Semiring.add_zero] at bound ⊢
  · exact bound.imp fun _ => Rule.size_exp _ _
  · exact bound.imp fun _ size => exp_le (abs_between size).2
rule order_log :=
  have ⟨b, high⟩ := h1.exponent
  have ⟨a, low⟩ := h2.exponent
  at_most_of_multiple (abs a + (abs D + abs L) + (abs b + (abs d + abs l)))
    (((low.and high).and (((order_below_log a D L).and (order_below_log b d l)).and
      log_order_of_log)).imp fun n ⟨bounds, sizes, same⟩ => by
        rw [same, Semiring.right_distrib]
        exact le_chain (size_of_log bounds.1 bounds.2) (add_le_add sizes.1 sizes.2))
rule order_bounded_log :=
  have ⟨b, high⟩ := h1.exponent
  have ⟨a, low⟩ := h2.exponent
  at_most_of_multiple (abs a + abs b) ((low.and high).imp fun n bounds => by
    simpa only [log_order_zero, exp_zero, Semiring.add_zero, Semiring.mul_one]
      using size_of_log bounds.1 bounds.2)
rule order_difference := by
  have ⟨c, K, bound⟩ := h2.exponent
  refine at_most_of_multiple (exp (c + (abs d + abs l)) * abs a) (((Ultimately.beyond 2).log.and
    (.beyond (abs N + abs K + 2 * abs a + 1))).imp fun n ⟨logs, large⟩ => ?_)
  have ⟨positive, wide, hN, hK⟩ : 0 < n ∧ 2 * abs a ≤ n ∧ N + abs a ≤ n ∧ K + abs a ≤ n := by
    have := le_abs N; have := le_abs K; have := le_abs a; clear bound; grind
  -- Within |a| of n, log and log log move by at most 1.
  have slope (p : ℝ) (hp : n - abs a ≤ p ∧ p ≤ n + abs a) :
      abs (g p) ≤ exp (c + (abs d + abs l) + log_order d l n) := by
    apply le_chain (bound p _) (exp_le _) <;> clear bound large
    · grind
    have first := close_logs (x := p) positive
      (by have := abs_le (a := p - n) (b := abs a) (by grind) (by grind); grind)
    have second := close_logs (x := log p) (pos_of_le two_pos logs) (by grind)
    have := (abs_between (abs_mul_le (same_le (abs d)) first)).1
    have := (abs_between (abs_mul_le (same_le (abs l)) second)).1
    unfold log_order
    grind
  have secant := (Rule.lipschitz_by_derivative _ f g _
    (h1.on fun p hp => by clear bound slope; grind) slope
    (Rule.interval_and _ _ (Rule.interval_from _) (Rule.interval_up_to _))
    (exp_nonneg _)).2 n (n + a)
  clear bound slope
  have := le_abs a
  specialize secant (by clear secant; grind) (by clear secant; grind)
  rw [exp_add, show n + a - n = a by clear secant; grind] at secant
  exact le_of_eqs rfl (by clear secant; grind) secant

rule least_order_constant := at_least_of_multiple h1 ⟨0, fun n _ => by
  simp only [log_order_zero, exp_zero, Semiring.mul_one, same_le]⟩
rule least_order_above :=
  have ⟨c, bound⟩ := h1.exponent
  at_least_of_exponent c ((bound.and ⟨N, h2⟩).imp fun _ both => le_chain both.1 both.2)
rule least_order_weaker :=
  have ⟨c, bound⟩ := h1.exponent
  at_least_of_exponent c ((bound.and (order_keeps_up h2)).imp fun _ both =>
    le_chain (exp_le (add_le_add (same_le c) both.2)) both.1)
rule least_order_add :=
  have ⟨a, first⟩ := h1.exponent
  have ⟨b, second⟩ := h2.exponent
  at_least_of_exponent (a - log 2) (((first.and second).and (order_outgrows h3 (b - a + log 2))).imp
    fun n ⟨⟨large, small⟩, gap⟩ => by
      have := (abs_between (le_chain small
        (exp_le (b := a - log 2 + log_order d l n) (by grind)))).2
      rw [show a + log_order d l n = log 2 + (a - log 2 + log_order d l n) by grind, exp_add,
        exp_log two_pos] at large
      grind)
rule least_order_mul :=
  have ⟨a, first⟩ := h1.exponent
  have ⟨b, second⟩ := h2.exponent
  at_least_of_exponent (a + b) ((first.and second).imp fun n both =>
    le_chain (by rw [← exp_add]; exact exp_le (by clear both; unfold log_order; grind))
      (mul_le_mul both.1 both.2 (exp_nonneg _) (exp_nonneg _)))
rule least_order_div :=
  have ⟨a, first⟩ := h1.exponent
  have ⟨b, second⟩ := h2.exponent
  at_least_of_exponent (a - b) ((first.and (second.and ⟨N, h3⟩)).imp fun n all =>
    le_chain (by rw [← exp_sub]; exact exp_le (by clear all h3; unfold log_order; grind))
      (div_le_div all.1 (abs_between all.2.1).1 (exp_nonneg _) all.2.2))
rule least_order_power :=
  have ⟨c, bound⟩ := h1.exponent
  at_least_of_exponent (c * e) (bound.imp fun n bound =>
    le_chain (by rw [power_exp]; exact exp_le (by clear bound; unfold log_order; grind))
      (power_le bound (weakly h2)))
rule least_order_minimum :=
  have ⟨a, first⟩ := h1.exponent
  have ⟨b, second⟩ := h2.exponent
  at_least_of_exponent (minimum a b) ((first.and second).imp fun _ both => le_minimum
    (le_chain (exp_le (add_le_add (minimum_le_left a b) (same_le _))) both.1)
    (le_chain (exp_le (add_le_add (minimum_le_right a b) (same_le _))) both.2))
rule least_order_log :=
  have ⟨c, bound⟩ := h1.exponent
  have half := div_pos h2 two_pos
  at_least_of_multiple half (((bound.and log_order_of_log).and
    (line_outgrows_log half l (-c)).log).imp fun n ⟨⟨bound, same⟩, large⟩ => by
      rw [same]
      exact le_chain (by clear bound same; unfold log_order; grind) (le_log bound))
