/-! Proximal gradient steps from 0, on all the rows or on one row at a time. -/

/-! Smooth functions and their gradients. -/

section
variable {α : Type} [Space α] [Euclidean α] {f h : α → ℝ} {s : ℝ} {u g : α}

theorem smooth_by_chords : smooth s f ↔ ∀ u v t, 0 ≤ t → t ≤ 1 →
    f u + t * (f v - f u) ≤ f (between u v t) + s * (t * (1 - t) * norm (minus v u) ^ 2) / 2 := by
  refine forall_congr' fun u => forall_congr' fun v => forall_congr' fun t =>
    imp_congr_right fun _ => imp_congr_right fun _ => ?_
  multiply_out
  grind
theorem smooth_looser {S : ℝ} (h : smooth s f) (k : s ≤ S) : smooth S f :=
  smooth_by_chords.2 fun u v t low high => by
    have := smooth_by_chords.1 h u v t low high
    have := times_le
      (mul_nonneg (mul_nonneg low (gap_nonneg high)) (square_nonneg (norm (minus v u)))) k
    grind

/-- Along every line from u, the slope of f is the inner product with g. -/
def directional (f : α → ℝ) (u g : α) : Prop := ∀ v ε, 0 < ε → shortly fun t =>
  f u + t * (inner g v - ε) ≤ f (moved u t v) ∧ f (moved u t v) ≤ f u + t * (inner g v + ε)

theorem gradient_directional (h : gradient f u g) : directional f u g := fun v ε hε => by
  have ⟨η, tiny, fine⟩ := shortly_some (shortly_times (norm v) hε)
  have ⟨δ, small, near⟩ := h η tiny
  refine shortly_imp (shortly_times (norm v) small) fun t low short => ?_
  have close := near (moved origin t v)
  rw [norm_of_multiple v (weakly low), moved_by_multiple, Semiring.one_mul, inner_by_moved,
    inner_by_origin, close_both_ways] at close
  have := close short; have := times_le (weakly low) fine
  clear near close
  grind
theorem above_gradient (h : convex f) (k : directional f u g) (v : α) :
    f u + inner g (minus v u) ≤ f v := by
  simpa only [moved_all_the_way, Semiring.one_mul] using
    above_of_sets_off h (u := u) (v := minus v u) (m := inner g (minus v u))
      (fun ε hε => shortly_imp (k _ ε hε) fun _ _ k => by simpa only [moved_zero] using k.1)
      unit_nonneg
theorem below_parabola (h : smooth s f) (k : directional f u g) (v : α) :
    f v ≤ f u + inner g (minus v u) + s * norm (minus v u) ^ 2 / 2 := by
  refine le_of_slack 2 fun ε hε => ?_
  have ⟨t, low, ⟨_, start⟩, high, fine⟩ := shortly_some (shortly_both (k (minus v u) ε hε)
    (shortly_both (shortly_le one_pos) (shortly_times (-s * norm (minus v u) ^ 2 / 2) hε)))
  have chord := smooth_by_chords.1 h u v t (weakly low) high
  have := times_le (weakly low) fine
  rw [between] at chord
  exact le_of_times low (by grind)

/-- The least upper bound of the slopes before u is a tangent's slope. Smoothness then keeps f
within a parabola above the tangent. -/
theorem parabola_on_line (h : convex f) (k : smooth s f) (u v : α) :
    ∃ l, ∀ t, f (moved u t v) ≤ f u + t * l + t ^ 2 * (s * norm v ^ 2) := by
  have ordered {a b l : ℝ} (ha : 0 < a) (hb : 0 < b) (e : f (moved u (-a) v) = f u - a * l) :
      f u + b * l ≤ f (moved u b v) := by
    have wide := add_pos_left ha (weakly hb)
    have ⟨t, low, share⟩ := exists_pos_quotient ha wide
    have chord := convex_on_line h u v (-a) b (s := 0) (weakly low)
      (le_of_times wide (by grind)) (by grind)
    rw [moved_zero, e] at chord
    have := congrArg (· * l) share
    clear e share
    exact le_of_times low (by grind)
  have ⟨l, upper, least⟩ := LeastUpperBounds.has_least
    (fun l => ∃ a, 0 < a ∧ f (moved u (-a) v) = f u - a * l)
    ⟨f u - f (moved u (-1) v), 1, one_pos, by clear ordered; grind⟩
    ⟨f (moved u 1 v) - f u, fun l ⟨a, ha, e⟩ => by
      have := ordered ha one_pos e; clear ordered; grind⟩
  have touches (t : ℝ) : f u + t * l ≤ f (moved u t v) := by
    rcases (by clear upper least ordered; grind : t = 0 ∨ 0 < t ∨ 0 < -t) with rfl | side | side
    · rw [moved_zero]; clear upper least ordered; grind
    · have ⟨q, e⟩ := exists_quotient (f (moved u t v) - f u) side
      have := times_le (weakly side) (least q fun l ⟨a, ha, k⟩ => le_of_times side (by
        have := ordered ha side k; clear upper least ordered k; grind))
      clear upper least ordered
      grind
    · have ⟨q, e⟩ := exists_quotient (f u - f (moved u t v)) side
      have := times_le (weakly side) (upper q ⟨-t, side, by
        rw [minus_minus]; clear upper least ordered; grind⟩)
      clear upper least ordered
      grind
  refine ⟨l, fun t => ?_⟩
  have back := touches (-t)
  clear touches upper least ordered
  have chord := smooth_by_chords.1 k (moved u t v) (moved u (-t) v) (1 / 2) (by grind) (by grind)
  rw [between_moved, show t + 1 / 2 * (-t - t) = 0 by clear chord; grind, moved_zero] at chord
  multiply_out at chord ⊢
  grind

/-- The slopes along the axes make a gradient, since by convexity the parabolas add. -/
theorem smooth_has_slopes (h : convex f) (k : smooth s f) (u : α) : ∃ g, directional f u g := by
  have ⟨l, line⟩ := axiomOfChoice (parabola_on_line h k u)
  have ⟨axes, spans⟩ := spanning_axes (α := α)
  have parabola (v : α) : ∃ K, ∀ t, f (moved u t (combined (inner v) axes)) ≤
      f u + t * inner (combined l axes) v + t ^ 2 * K := by
    clear spans
    induction axes with
    | nil =>
      refine ⟨0, fun t => ?_⟩
      clear line
      rw [combined, combined, inner_origin,
        show moved u t origin = u from same_point fun _ => by multiply_out; grind]
      grind
    | cons b axes rest =>
      have ⟨K, others⟩ := rest
      refine ⟨2 * K + 2 * inner v b ^ 2 * (s * norm b ^ 2), fun t => ?_⟩
      have one := others (2 * t); have other := line b (2 * t * inner v b)
      clear line rest others
      rw [combined, combined, inner_moved, inner_comm b]
      generalize combined (inner v) axes = w at one
      have chord := h (moved u (2 * t) w) (moved u (2 * t * inner v b) b) (1 / 2) (by grind)
        (by grind)
      rw [show between _ _ _ = moved u t (moved w (inner v b) b) from
        same_point fun _ => by clear chord one other; multiply_out; grind] at chord
      grind
  refine ⟨combined l axes, fun v ε hε => ?_⟩
  have ⟨K, below⟩ := parabola v
  rw [spans] at below
  refine shortly_imp (shortly_times K hε) fun t low fine => ?_
  have := below t; have := below (-t); have := convex_both_ways h u v t
  have := times_le (weakly low) fine
  clear below parabola spans line
  grind

theorem gradients_close {k : α} {P : ℝ} (one : directional f u g) (other : directional h u k)
    (slope : steep u (fun v => P * norm v) fun v => f v - h v) (sign : 0 ≤ P) :
    norm (minus g k) ≤ P := by
  refine le_of_square_le_times sign (le_of_slack 3 fun ε hε => ?_)
  have ⟨t, low, ⟨_, _⟩, ⟨_, _⟩, _, _⟩ := shortly_some (shortly_both (one (minus g k) ε hε)
    (shortly_both (other (minus g k) ε hε) (steep_shortly.1 slope (minus g k) ε hε)))
  rw [norm_square, inner_minus]
  exact le_of_times low (by grind)

/-- A gradient step of size at most 2/s moves no two points apart. Each point's tangent is compared
with the other's parabola, where the gap between them is least. -/
theorem gradient_step_shrinks {v k : α} {a : ℝ} (h : convex f) (bounded : smooth s f) (ha : 0 < a)
    (short : a * s ≤ 2) (hu : directional f u g) (hv : directional f v k) :
    norm (minus (moved u (-a) g) (moved v (-a) k)) ≤ norm (minus u v) := by
  have gap {u v g k : α} (hu : directional f u g) (hv : directional f v k) :
      f v + inner k (minus u v) + a * norm (minus g k) ^ 2 / 4 ≤ f u := by
    have chain := le_chain (above_gradient h hv (moved u (-a / 2) (minus g k)))
      (below_parabola bounded hu _)
    have slack := times_le (mul_nonneg (weakly ha) (square_nonneg (norm (minus g k)))) short
    multiply_out at chain slack ⊢
    grind
  have one := times_le (weakly ha) (gap hu hv); have other := times_le (weakly ha) (gap hv hu)
  clear gap
  refine le_of_square (norm_nonneg _) ?_
  multiply_out at one other ⊢
  grind
end

rule smooth_of_affine := smooth_by_chords.2 fun u v t low high => by
  have chord := h1.2 (g u) (g v) t trivial trivial low high
  have share := mul_nonneg low (gap_nonneg high)
  have size := times_le (mul_nonneg share (gap_nonneg h4)) (h3 (minus v u))
  have := times_le (mul_nonneg share (square_nonneg (norm (minus v u)))) h5
  rw [← Rule.affine_between a g v u h2] at size
  rw [affine_on_segment h2]
  clear h3
  grind
rule smooth_total := Rule.convex_same _ _ (Rule.convex_total S A _ h1 h2) fun u => by
  rw [total_sub, total_const]; clear h1 h2; grind
rule smooth_scaled := smooth_looser (smooth_by_chords.2 fun u v t low high => by
  have := times_le h3 (smooth_by_chords.1 h1 u v t low high)
  simp only [h2]
  clear h2
  grind) h4

/-! Sums of step sizes. -/

theorem drift_next {a : ℝ → ℝ} {c : ℝ} (t : Nat) (ha : 0 < a (real (t + 1))) (hc : 0 ≤ c) :
    0 < 1 + a (real (t + 1)) * c ∧
    (1 + a (real (t + 1)) * c) * drift a c (t + 1) = drift a c t + a (real (t + 1)) := by
  have := add_pos_left one_pos (mul_nonneg (weakly ha) hc)
  rw [drift]
  grind
theorem step_number (t : Nat) : 1 ≤ real (t + 1) := one_le_real (Nat.le_add_left 1 t)
rule accumulates_constant := fun t within => by
  refine le_chain ?_ (times_le (weakly h1) (le_chain (real_le within) (whole_between h3).1))
  clear within
  induction t with
  | zero => rw [drift, real_zero]; grind
  | succ t rest =>
    have ⟨factor, next⟩ := drift_next (a := fun _ => a) t h1 h2
    have := mul_nonneg (mul_nonneg (weakly h1) h2) (mul_nonneg (weakly h1) (real_nonneg (t + 1)))
    refine le_of_times factor ?_
    rw [next]
    rw [real_succ] at this ⊢
    clear next
    grind
/-- A slope that falls is least at the far end of an interval. -/
theorem falling_secant {F g : ℝ → ℝ} (h : derivative (1 ≤ ·) F g)
    (falls : rising (1 ≤ ·) 0 fun p => -g p) {x y : ℝ} (low : 1 ≤ x) (order : x ≤ y) :
    g y * (y - x) ≤ F y - F x := by
  let D (p : ℝ) := x ≤ p ∧ p ≤ y
  have inside : interval D := fun _ _ _ ha hc ab bc => ⟨le_chain ha.1 ab, le_chain bc hc.2⟩
  refine Rule.rising_by_derivative D F g (g y) (h.on fun p hp => le_chain low hp.1) inside
    (fun p hp => ?_) x y ⟨same_le x, order⟩ ⟨order, same_le y⟩ order
  have := falls p y (le_chain low hp.1) (le_chain low order) hp.2
  clear falls h inside hp D
  grind
rule accumulates_falling := fun t within => by
  have positive (p : ℝ) (hp : 1 ≤ p) : 0 < g p := pos_of_le (h3 p hp).1 (h3 p hp).2
  have rises {x y : ℝ} (low : 1 ≤ x) (order : x ≤ y) : F x ≤ F y := le_of_gap <| le_chain
    (mul_nonneg (weakly (positive y (le_chain low order))) (gap_nonneg order))
    (falling_secant h1 h2 low order)
  have step (k : Nat) {b : ℝ} (low : 0 ≤ b) (last : drift a c k + a (real (k + 1)) ≤ b) :
      drift a c (k + 1) ≤ b := by
    have small := (h3 _ (step_number k)).1
    have ⟨factor, next⟩ := drift_next (a := a) k small h4
    have := mul_nonneg (mul_nonneg (weakly small) h4) low
    refine le_of_times factor ?_
    rw [next]
    clear next h1 h2 h3 positive rises h6
    grind
  have above {y : ℝ} (order : 1 ≤ y) : 0 ≤ g 1 + F y - F 1 := by
    have := rises (same_le 1) order; have := positive 1 (same_le 1)
    clear h1 h2 h3 positive rises step h6
    grind
  have below (k : Nat) : drift a c (k + 1) ≤ g 1 + F (real (k + 1)) - F 1 := by
    induction k with
    | zero =>
      refine step 0 (above (step_number 0)) ?_
      have := (h3 1 (same_le 1)).2
      rw [drift, real_succ, real_zero, show (0 : ℝ) + 1 = 1 by clear h1 h2 h3 positive rises step above; grind]
      clear h1 h2 h3 positive rises step above h6
      grind
    | succ k rest =>
      refine step (k + 1) (above (step_number _)) ?_
      have small := (h3 _ (step_number (k + 1))).2
      have gain := falling_secant h1 h2 (step_number k) (real_le (Nat.le_succ (k + 1)))
      have unit := real_succ (k + 1)
      rw [show real (k + 1).succ - real (k + 1) = 1 by clear h1 h2 h3 positive rises step above gain; grind] at gain
      clear h1 h2 h3 positive rises step above h6 unit
      grind
  refine le_chain ?_ h6
  match t with
  | 0 => exact above h5
  | k + 1 =>
    have := rises (step_number k)
      (le_chain (real_le within) (whole_between (le_chain (weakly one_pos) h5)).1)
    have := below k
    clear h1 h2 h3 positive rises step above h6 below
    grind
rule accumulates_for_ever := fun t within => by
  clear within
  induction t with
  | zero => exact weakly (div_pos one_pos h2)
  | succ t rest =>
    have ⟨factor, next⟩ := drift_next (a := fun t => a t) t (h1 _ (step_number t)) (weakly h2)
    refine le_of_times factor ?_
    rw [next, show (1 + a (real (t + 1)) * c) * (1 / c) = 1 / c + a (real (t + 1)) by
      clear h1 next rest factor; grind]
    exact (OrderedAdd.add_le_left_iff _).1 rest
rule accumulates_least := fun t within => le_minimum (h1 t within) (h2 t within)

/-! Proximal steps. -/

section
variable {α : Type} [Space α] [Euclidean α] {C : α → Prop} {R : α → ℝ} {a c : ℝ} {z p : α}
/-- p is the proximal step of size a from z. -/
def proximal (C : α → Prop) (R : α → ℝ) (a : ℝ) (z p : α) : Prop :=
  minimises C (fun v => a * R v + norm (minus v z) ^ 2 / 2) p

/-- The move from p back to z is a times a subgradient of R. -/
theorem proximal_tangent {Q : α → ℝ} (closed : convex_set C) (h : curved C 2 Q R) (ha : 0 < a)
    (step : proximal C R a z p) {v : α} (hv : C v) :
    a * R p + inner (minus z p) (minus v p) + a * Q (minus v p) / 2 ≤ a * R v := by
  have ⟨m, e⟩ := exists_quotient (inner (minus z p) (minus v p)) ha
  suffices R p + m + Q (minus v p) / 2 ≤ R v by have := times_le (weakly ha) this; grind
  refine curved_above_tangent h step.1 hv (by grind) fun ε hε => shortly_imp
    (shortly_times (norm (minus v p) ^ 2) (mul_pos ha hε)) fun t low fine high => ?_
  have least := step.2 _ (closed.1 p v t step.1 hv (weakly low) high)
  have moves : norm (minus (between p v t) z) ^ 2 =
      norm (minus p z) ^ 2 - 2 * t * (a * m) + t ^ 2 * norm (minus v p) ^ 2 := by
    rw [e]; clear e least fine; multiply_out; grind
  simp only [moves] at least
  have := times_le (weakly low) fine; have := mul_pos low (mul_pos ha hε)
  clear moves e
  exact le_of_times ha (by grind)
theorem proximal_shrinks {y q : α} (closed : convex_set C)
    (h : curved C 2 (fun u => c * norm u ^ 2) R) (ha : 0 < a) (one : proximal C R a z p)
    (other : proximal C R a y q) : (1 + a * c) * norm (minus p q) ≤ norm (minus z y) := by
  have gain : (1 + a * c) * norm (minus p q) ^ 2 ≤ norm (minus z y) * norm (minus p q) := by
    refine le_chain ?_ (inner_le_norms _ _)
    have forth := proximal_tangent closed h ha one other.1
    have back := proximal_tangent closed h ha other one.1
    multiply_out at forth back ⊢
    grind
  have := norm_nonneg (minus p q); have := norm_nonneg (minus z y)
  by_cases zero : norm (minus p q) = 0
  · rw [zero, Semiring.mul_zero]; assumption
  · exact le_of_times (c := norm (minus p q)) (by clear gain; grind) (by grind)
theorem proximal_inwards (closed : convex_set C) (start : C origin) (h : curved C 2 (fun _ => 0) R)
    (least : ∀ u, R origin ≤ R u) (ha : 0 < a) (step : proximal C R a z p) : norm p ≤ norm z := by
  refine le_of_square_le_times (norm_nonneg z) (le_chain ?_ (inner_le_norms z p))
  have line := proximal_tangent closed h ha step start
  have := times_le (weakly ha) (least p)
  clear least
  multiply_out at line ⊢
  grind
theorem proximal_shifted {Q : α → ℝ} {d : ℝ} (h : ∀ u, Q u = R u + d) (step : proximal C Q a z p) :
    proximal C R a z p := ⟨step.1, fun v hv => by
  have := step.2 v hv
  simp only [h] at this
  clear h
  grind⟩

/-- Induction over the steps of a run. -/
theorem reaches_by_steps {ρ : Type} {W : Run ρ α} (P : Nat → α → Prop) (start : P 0 origin)
    (step : ∀ t u g p, ∀ r ∈ W.draws, P t u → directional (W.loss r) u g →
      proximal W.feasible W.penalty (W.size (real (t + 1))) (moved u (-W.size (real (t + 1))) g) p →
      P (t + 1) p) : ∀ t u, reaches W t u → P t u
  | 0, _, h => h ▸ start
  | t + 1, p, ⟨u, before, r, drawn, g, slope, least⟩ =>
    step t u g p r drawn (reaches_by_steps P start step t u before)
      (gradient_directional slope) least
theorem drift_plain (a : ℝ → ℝ) (t : Nat) : drift a 0 (t + 1) = drift a 0 t + a (real (t + 1)) := by
  rw [drift]; grind
end

rule visits_anything := fun _ _ _ _ => trivial
rule visits_weaker := fun t u within h => h2 u (h1 t u within h)
rule visits_by_descent := fun t u _ => by
  refine reaches_by_steps (fun _ u => C u ∧ f u + R u ≤ f origin + R origin) ⟨h2, same_le _⟩
    (fun t u g p r _ ⟨hu, lower⟩ slope step => ⟨step.1, le_chain ?_ lower⟩) t u
  have ⟨ha, short⟩ := h5 _ (step_number t)
  have line := proximal_tangent h1 h3 ha step hu
  have bound := times_le (weakly ha) (below_parabola h4 slope p)
  have slack := times_le (square_nonneg (norm (minus p u))) short
  refine le_of_times ha ?_
  clear h5 lower step slope
  multiply_out at line bound slack
  grind
rule visits_by_slope := fun t u within reached => by
  refine le_chain (reaches_by_steps (fun t u => norm u ≤ G * drift a 0 t) ?_
    (fun t u g p r drawn before slope step => ?_) t u reached)
    (le_chain (times_le h9 (h8 t within)) (CommSemiring.mul_comm H G ▸ h10))
  · rw [norm_origin, drift, Semiring.mul_zero]; exact same_le 0
  have ha := h7 _ (step_number t)
  have flat : directional (fun _ => 0) u origin := fun v ε hε => ⟨ε, hε, fun t low _ => by
    have := mul_pos low hε; rw [inner_origin]; clear h4 h5 h6 h7; grind⟩
  have short := gradients_close slope flat (Rule.steep_anywhere _ _ u
    (by simpa only [Ring.sub_eq_add_neg, AddCommGroup.neg_zero, Semiring.add_zero] using
      h6 r (h5 r drawn))) h9
  refine le_chain (proximal_inwards h1 h2 h3 h4 ha step) ?_
  have := norm_moved_le u (minus origin g) (weakly ha)
  rw [moved_backwards, norm_swap] at this
  have := times_le (weakly ha) short
  simp only [drift_plain]
  clear h4 h5 h6 h7 step flat slope reached
  grind
rule visits_by_loss := fun t u within reached => by
  refine le_of_square h13 (le_chain (reaches_by_steps (fun t u => norm u ^ 2 ≤ 2 * L * drift a 0 t)
    ?_ (fun t u g p r drawn before slope step => ?_) t u reached) ?_)
  · rw [norm_origin, drift]; clear h4 h5 h6 h7 h8 h9; grind
  · have ⟨ha, short⟩ := h9 _ (step_number t)
    have allowed := h5 r drawn
    refine le_chain (square_le (norm_nonneg p) (proximal_inwards h1 h2 h3 h4 ha step)) ?_
    have line := times_le (weakly ha) (above_gradient (h6 r allowed) slope origin)
    have floor := times_le (weakly ha) (le_chain (h8 r (moved u (-a (real (t + 1))) g) allowed)
      (below_parabola (h7 r allowed) slope _))
    have slack := times_le (square_nonneg (a (real (t + 1)) * norm g)) short
    rw [CommSemiring.mul_pow] at slack
    clear h4 h5 h6 h7 h8 h9 h12 step slope reached
    simp only [drift_plain]
    multiply_out at line floor slack before ⊢
    grind
  · have := times_le h11 (h10 t within); clear h4 h5 h6 h7 h8 h9; grind

/-! Two runs side by side. -/

section
variable {α ρ : Type} [Space α] [Euclidean α]

/-- If the two losses' slopes differ by P, a step adds at most P times its size to the distance. -/
theorem steps_apart {S Z : List ρ} {f g : ρ → α → ℝ} {C : α → Prop} {R Q : α → ℝ} {a : ℝ → ℝ}
    {T c d s P : ℝ} {t : Nat} {r z : ρ} {u v p q : α} (closed : convex_set C)
    (h : curved C 2 (fun u => c * norm u ^ 2) R) (shift : ∀ u, Q u = R u + d) (k : convex (g z))
    (bounded : smooth s (g z)) (size : 0 < a (real t) ∧ a (real t) * s ≤ 2)
    (slope : steep u (fun v => P * norm v) fun v => f r v - g z v) (sign : 0 ≤ P) :
    (Run.mk S f C R a T).step t r u p → (Run.mk Z g C Q a T).step t z v q →
    (1 + a (real t) * c) * norm (minus p q) ≤ norm (minus u v) + a (real t) * P := by
  intro ⟨x, hx, one⟩ ⟨y, hy, other⟩
  have ⟨w, hw⟩ := smooth_has_slopes k bounded u
  refine le_chain (proximal_shrinks closed h size.1 one (proximal_shifted shift other))
    (le_chain (norm_detour _ (moved u (-a (real t)) w) _) ?_)
  have := gradient_step_shrinks k bounded size.1 size.2 hw (gradient_directional hy)
  have := times_le (weakly size.1) (gradients_close (gradient_directional hx) hw slope sign)
  clear shift one other
  dsimp only
  rw [norm_multiple (v := minus x w) (weakly size.1) (by multiply_out; grind)]
  grind

/-- The expected distance at the end is at most an affine function of the distance now. It is H·P
when the distance now is P times the drift. -/
theorem apart_by_steps {V W : Run ρ α} {pairs : List (ℝ × ρ × ρ)} {D : α → Prop} {c H P : ℝ}
    (cost : ρ × ρ → ℝ) (steps : V.steps = W.steps) (nonempty : 0 < rows V.draws)
    (more : 0 < rows W.draws) (paired : coupling V.draws W.draws pairs)
    (mean : (∑ x ∈ pairs, x.1 * cost x.2) ≤ P) (stays : visits V D)
    (sums : accumulates V.size V.steps c H) (sizes : ∀ t, 0 < V.size (real (t + 1))) (hc : 0 ≤ c)
    (hP : 0 ≤ P) (step : ∀ x ∈ pairs, ∀ t u v p q, D u → V.step (t + 1) x.2.1 u p →
      W.step (t + 1) x.2.2 v q → (1 + V.size (real (t + 1)) * c) * norm (minus p q) ≤
        norm (minus u v) + V.size (real (t + 1)) * cost x.2) :
    apart V W (fun u v => norm (minus u v)) (H * P) := by
  have filled {S : List ρ} (h : 0 < rows S) : S ≠ [] := fun e => by
    rw [e, rows_nil] at h; exact Std.lt_irrefl h
  have certain := (paired.2 fun _ => 1).1
  rw [total_const,
    show rows V.draws * 1 / rows V.draws = 1 by clear step sizes filled certain; grind] at certain
  suffices ∀ left t, t + left = whole V.steps → ∃ k, 0 ≤ k ∧ ∀ u v d b, reaches V t u →
      norm (minus u v) ≤ d → H * P + k * (d - P * drift V.size c t) ≤ b →
      expected V W pairs (fun u v => norm (minus u v)) left (t + 1) u v b by
    have ⟨k, _, all⟩ := this _ 0 (Nat.zero_add _)
    refine ⟨steps, filled nonempty, filled more, pairs, paired, all _ _ 0 _ rfl ?_ ?_⟩
    · rw [minus_origin, norm_origin]; exact same_le 0
    · rw [drift]; clear this all step sizes filled; grind
  clear filled
  intro left
  induction left with
  | zero =>
    refine fun t last => ⟨1, unit_nonneg, fun u v d b _ near bound => le_chain near ?_⟩
    have := times_le hP (sums t (Nat.le_of_eq last))
    clear step sizes
    grind
  | succ left rest =>
    intro t last
    have ⟨later, sign, all⟩ := rest (t + 1) (by omega)
    have ⟨factor, next⟩ := drift_next t (sizes t) hc
    have ⟨i, hi, inverse⟩ := exists_pos_quotient one_pos factor
    have hk := mul_nonneg sign (weakly hi)
    refine ⟨later * i, hk, fun u v d b reached near bound => ⟨fun x =>
      H * P + later * (i * (d + V.size (real (t + 1)) * cost x) - P * drift V.size c (t + 1)),
      le_chain ?_ bound, fun x member p q one other =>
        all p q _ _ ⟨u, reached, _, (paired.1 x member).2.1, one⟩ ?_ (same_le _)⟩⟩
    · have := times_le (mul_nonneg hk (weakly (sizes t))) mean
      clear step sizes rest all bound near mean
      rw [show drift V.size c (t + 1) = i * (drift V.size c t + V.size (real (t + 1))) by
        clear this certain; grind]
      clear next inverse
      rw [total_congr (g := fun x => (H * P + later * i * (d - P * drift V.size c t -
        P * V.size (real (t + 1)))) * (x.1 * 1) + later * i * V.size (real (t + 1)) *
        (x.1 * cost x.2)) fun _ _ => by clear this certain; grind,
        total_add, total_times, total_times, certain]
      clear certain
      grind
    · have := step x member t u v p q (stays t u (by omega) reached) one other
      clear step sizes rest all bound next mean certain
      refine le_of_times factor ?_
      rw [← Semiring.mul_assoc, inverse]
      clear inverse
      grind

/-- A shared row is paired with itself, and a removed row with any added row. If none was added, it
is paired with any row that is left. -/
theorem differ_coupling {S Z : List ρ} {K L : ℝ} (h : differ S Z K L) (kind : L = 0 ∨ L = K)
    (nonempty : 0 < rows Z) {G : ℝ} (sign : 0 ≤ G) : 0 < rows S ∧ ∃ pairs, coupling S Z pairs ∧
      rows S * (∑ x ∈ pairs, x.1 * if x.2.1 = x.2.2 then 0 else G) ≤ K * G := by
  obtain ⟨kept, removed, added, first, second, rfl, rfl⟩ := h
  have hS := (rows_perm first).trans (rows_append _ _)
  have hZ := (rows_perm second).trans (rows_append _ _)
  have large : 0 < rows S := by have := rows_nonneg removed; grind
  have ⟨Y, within, filled, share⟩ : ∃ Y : List ρ, Y ⊆ Z ∧ 0 < rows Y ∧ ∀ f : ρ → ℝ,
      1 / rows S * total kept f + rows removed * (1 / rows S / rows Y * total Y f) =
        total Z f / rows Z := by
    cases added with
    | nil =>
      refine ⟨Z, fun _ h => h, nonempty, fun f => ?_⟩
      rw [total_perm second, List.append_nil]
      rw [rows_nil] at hZ
      clear kind first second
      grind
    | cons r added =>
      have filled : 0 < rows (r :: added) := pos_of_le one_pos (step_number _)
      refine ⟨_, fun _ h => second.symm.subset (List.mem_append_right _ h), filled, fun f => ?_⟩
      rw [total_perm second, total_append]
      clear first second
      grind
  have low := weakly (div_pos one_pos large)
  have lower := div_nonneg low (weakly filled)
  clear kind hS hZ
  refine ⟨large, kept.map (fun r => (1 / rows S, r, r)) ++
    removed.flatMap fun r => Y.map fun z => (1 / rows S / rows Y, r, z), ⟨?_, fun f => ?_⟩, ?_⟩
  · simp only [List.forall_mem_append, List.forall_mem_map, List.forall_mem_flatMap]
    exact ⟨fun r h => ⟨low, first.symm.subset (List.mem_append_left _ h),
        second.symm.subset (List.mem_append_left _ h)⟩,
      fun r h z k => ⟨lower, first.symm.subset (List.mem_append_right _ h), within k⟩⟩
  · simp only [total_append, total_over_lists, total_over_map, total_times, total_const,
      total_perm first, ← share]
    clear share within first second
    grind
  · simp only [total_append, total_over_lists, total_over_map, if_true, total_times, total_const]
    clear share within first second
    have := times_le (mul_nonneg (weakly large) lower) (total_le_const (S := removed) fun r _ =>
      total_le_const (S := Y) (f := fun z => if r = z then 0 else G) (c := G) fun z _ => by
        split <;> grind)
    refine le_of_eqs ?_ ?_ this <;> clear this <;> grind
end

rule descent_apart := by
  have one : rows (batch : List ρ) = 1 := Semiring.natCast_one
  refine apart_by_steps (pairs := [(1, default, default)]) (fun _ => P) rfl (pos_of_eq one one_pos)
    (pos_of_eq one one_pos) ⟨?_, fun f => ?_⟩ ?_ h7 h9 (fun t => (h6 _ (step_number t)).1) h10 h11
    fun _ _ t u v p q hu => steps_apart h1 h2 h3 h4 h5 (h6 _ (step_number t)) (h8 u hu) h11
  · exact List.forall_mem_singleton.2 ⟨unit_nonneg, .head _, .head _⟩
  · simp only [one]; simp only [batch, total]; clear h3 h6 h8 one; grind
  · simp only [total]; clear h3 h6 h8 one; grind
rule sgd_apart := by
  have sign : 0 ≤ 2 * G := mul_nonneg (weakly two_pos) h16
  have more := pos_of_le one_pos h14
  have ⟨nonempty, pairs, paired, mean⟩ := differ_coupling h4 h13 more sign
  have costs (x : ρ × ρ) : 0 ≤ if x.1 = x.2 then 0 else 2 * G := by
    split
    · exact same_le 0
    · exact sign
  have below := le_of_times nonempty (le_chain mean
    (le_of_eqs (by rw [CommSemiring.mul_left_comm, Semiring.mul_assoc]) rfl h17))
  refine apart_by_steps (fun x => if x.1 = x.2 then 0 else 2 * G) rfl nonempty more paired below
    h10 h12 (fun t => (h9 _ (step_number t)).1) h15
    (le_chain (total_nonneg fun x k => mul_nonneg (paired.1 x k).1 (costs x.2)) below)
    fun x member t u v p q hu => ?_
  have first := h5 _ (paired.1 x member).2.1; have second := h6 _ (paired.1 x member).2.2
  refine steps_apart h1 h2 h3 (h7 _ second) (h8 _ second) (h9 _ (step_number t))
    (steep_shortly.2 fun w ε hε => ?_) (costs x.2)
  have one := steep_shortly.1 (h11 _ u first hu) w _ (div_pos hε two_pos)
  have other := steep_shortly.1 (h11 _ u second hu) w _ (div_pos hε two_pos)
  clear h3 h5 h6 h7 h8 h9 h11 h13 h17 costs mean below member
  split
  · next same =>
    refine ⟨ε, hε, fun s low _ => ?_⟩
    have := mul_pos low hε
    simp only [same]
    grind
  · exact shortly_imp (shortly_both one other) fun _ _ _ => by grind
rule apart_scaled := by
  have ⟨steps, nonempty, more, pairs, paired, bound⟩ := h1
  suffices ∀ left t u v a b, t + left = whole V.steps → reaches V t u → reaches W t v → c * a ≤ b →
      expected V W pairs M left (t + 1) u v a → expected V W pairs N left (t + 1) u v b from
    ⟨steps, nonempty, more, pairs, paired, this _ 0 _ _ a b (Nat.zero_add _) rfl rfl h6 bound⟩
  intro left
  induction left with
  | zero =>
    exact fun t u v a b last hu hv scaled h => le_chain (h4 u v (h2 t u (Nat.le_of_eq last) hu)
      (h3 t v (steps ▸ Nat.le_of_eq last) hv)) (le_chain (times_le h5 h) scaled)
  | succ left rest =>
    refine fun t u v a b last hu hv scaled ⟨after, mean, all⟩ => ⟨fun x => c * after x,
      le_chain (le_of_eqs ?_ rfl (times_le h5 mean)) scaled, fun x member p q one other =>
        rest (t + 1) p q _ _ (by omega) ⟨u, hu, _, (paired.1 x member).2.1, one⟩
          ⟨v, hv, _, (paired.1 x member).2.2, other⟩ (same_le _) (all x member p q one other)⟩
    simp only [← total_times, CommSemiring.mul_left_comm]
