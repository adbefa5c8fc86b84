/-! Affine, convex and strongly convex functions of a point. -/

/-! What holds of 0 and survives addition holds of sums. P relates a function to its measure, such
as its linear part or its curvature. -/
section
variable {α : Type} (P : (α → ℝ) → (α → ℝ) → Prop)
theorem holds_of_sum (zero : P (fun _ => 0) fun _ => 0)
    (step : ∀ a f b g, P a f → P b g → P (fun u => a u + 1 * b u) fun u => f u + 1 * g u) :
    ∀ {m : Nat} (a f : α → Fin m → ℝ), (∀ j, P (a · j) (f · j)) →
      P (fun u => sum m (a u)) fun u => sum m (f u)
  | 0, _, _, _ => zero
  | _ + 1, a, f, h => by
    have := step _ _ _ _ (h 0) (holds_of_sum zero step (a · ·.succ) (f · ·.succ) (h ·.succ))
    simpa only [Semiring.one_mul, sum] using this
theorem holds_of_total (zero : P (fun _ => 0) fun _ => 0)
    (step : ∀ a f b g, P a f → P b g → P (fun u => a u + 1 * b u) fun u => f u + 1 * g u)
    {ρ : Type} (a f : ρ → α → ℝ) : ∀ S : List ρ, (∀ r ∈ S, P (a r) (f r)) →
      P (fun u => ∑ r ∈ S, a r u) fun u => ∑ r ∈ S, f r u
  | [], _ => zero
  | r :: S, h => by
    have := step _ _ _ _ (h r (.head _)) (holds_of_total zero step a f S (h · <| .tail _ ·))
    simpa only [Semiring.one_mul, total] using this
end
theorem unit_nonneg : (0 : ℝ) ≤ 1 := by grind
theorem mixed_le {a b A B t : ℝ} (low : 0 ≤ t) (high : t ≤ 1) (ha : a ≤ A) (hb : b ≤ B) :
    a + t * (b - a) ≤ A + t * (B - A) := by
  have := times_le (gap_nonneg high) ha; have := times_le low hb; grind
theorem mixed_below {a b M t : ℝ} (low : 0 ≤ t) (high : t ≤ 1) (ha : a ≤ M) (hb : b ≤ M) :
    a + t * (b - a) ≤ M := by have := mixed_le low high ha hb; grind
theorem mixed_above {a b M t : ℝ} (low : 0 ≤ t) (high : t ≤ 1) (ha : M ≤ a) (hb : M ≤ b) :
    M ≤ a + t * (b - a) := by have := mixed_le low high ha hb; grind
theorem mixed_within {I : ℝ → Prop} (h : interval I) {a b t : ℝ} (low : 0 ≤ t) (high : t ≤ 1)
    (ha : I a) (hb : I b) : I (a + t * (b - a)) := by
  rcases Std.le_total (a := a) (b := b) with k | k
  · exact h a _ b ha hb (mixed_above low high (same_le a) k) (mixed_below low high k (same_le b))
  · exact h b _ a hb ha (mixed_above low high k (same_le b)) (mixed_below low high (same_le a) k)

rule norm_nonnegative := norm_nonneg U
rule norm_triangle := norm_detour U V W
rule norm_swapped := norm_swap U V
rule norm_from_start := by
  simpa only [moved_all_the_way, Semiring.one_mul] using norm_moved_le V (minus U V) unit_nonneg

/-! Affine functions. -/

rule affine_constant := fun _ _ _ => by grind
rule affine_same := by simpa only [h2, h3] using h1
rule affine_add := fun u s v => by have := h1 u s v; have := h2 u s v; grind
rule affine_scaled := fun u s v => by have := h1 u s v; grind
rule affine_sum := fun u s v => by
  have (j : Fin m) : f (moved u s v) j = f u j + s * a v j := h1 j u s v
  simp only [this, sum_add, sum_times]
rule affine_following := by
  unfold following
  split
  · exact h1 _
  · exact Rule.affine_constant 0
rule affine_where := by unfold when; split <;> assumption
rule affine_between := by
  have := h1 V 1 (minus U V)
  rw [moved_all_the_way] at this
  grind
theorem affine_on_segment {α : Type} [Space α] [Euclidean α] {a f : α → ℝ} (h : affine a f)
    (u v : α) (t : ℝ) : f (between u v t) = f u + t * (f v - f u) := by
  rw [Rule.affine_between a f v u h]; exact h u t _

/-! Convex functions. -/

theorem convex_constant {α : Type} [Space α] (c : ℝ) : convex fun _ : α => c :=
  fun _ _ _ _ _ => by grind
rule convex_affine := fun u v t _ _ => affine_on_segment h1 u v t ▸ same_le _
rule convex_same := by simpa only [h2] using h1
rule convex_step := fun u v t low high => by
  have := h1 u v t low high; have := times_le h3 (h2 u v t low high); grind
rule convex_sum := holds_of_sum (fun _ f => convex f) (convex_constant 0)
  (fun _ f _ g h k => Rule.convex_step f g 1 h k unit_nonneg) f f h1
rule convex_total := holds_of_total (fun _ f => convex f) (convex_constant 0)
  (fun _ f _ g h k => Rule.convex_step f g 1 h k unit_nonneg) f f S fun r k => h2 r (h1 r k)
rule convex_maximum := fun u v t low high => maximum_le
  (le_chain (h1 u v t low high) (mixed_le low high (le_maximum_left _ _) (le_maximum_left _ _)))
  (le_chain (h2 u v t low high) (mixed_le low high (le_maximum_right _ _) (le_maximum_right _ _)))
rule convex_largest := fun u v t low high => Rule.largest_at_most _ _ fun j =>
  le_chain (h1 j u v t low high)
    (mixed_le low high (Rule.entry_below_largest (f u) j) (Rule.entry_below_largest (f v) j))
rule convex_where := by
  unfold when
  split
  · exact h1 ‹_›
  · exact h2 ‹_›

theorem modulus_below_chord {I : ℝ → Prop} {c p q t : ℝ} {f : ℝ → ℝ} (h : modulus I c f)
    (hc : 0 ≤ c) (low : 0 ≤ t) (high : t ≤ 1) (hp : I p) (hq : I q) :
    f (p + t * (q - p)) ≤ f p + t * (f q - f p) := by
  have := h.2 p q t hp hq low high
  have := mul_nonneg (mul_nonneg (mul_nonneg hc low) (gap_nonneg high)) (square_nonneg (q - p))
  grind
rule convex_of_affine := fun u v t low high => by
  simp only [affine_on_segment h2]
  exact modulus_below_chord h1 h3 low high trivial trivial
rule convex_of_convex := fun u v t low high => by
  refine le_chain ?_ (modulus_below_chord h1 h5 low high (h4 u) (h4 v))
  have := h2 _ _ (h4 _) (mixed_within h1.1 low high (h4 u) (h4 v)) (h3 u v t low high)
  exact le_of_gap (le_of_eqs (Semiring.zero_mul _).symm rfl this)
rule convex_of_concave := fun u v t low high => by
  refine le_chain ?_ (modulus_below_chord h1 h5 low high (h4 u) (h4 v))
  have := h2 _ _ (mixed_within h1.1 low high (h4 u) (h4 v)) (h4 (between u v t))
    (by have := h3 u v t low high; clear h4; grind)
  clear h4
  grind
rule convex_of_size := fun u v t low high => by
  have even (p : ℝ) : f (abs p) = f p := by unfold abs; split <;> simp only [h3]
  have rises {p q : ℝ} (hp : 0 ≤ p) (pq : p ≤ q) : f p ≤ f q := by
    clear even
    by_cases same : p = q
    · exact same ▸ same_le _
    have flip := h3 q
    clear h3
    have wide : 0 < 2 * q := by grind
    have ⟨s, e⟩ := exists_quotient (q - p) wide
    have := modulus_below_chord (p := q) (q := -q) (t := s) h1 h4 (le_of_times wide (by grind))
      (le_of_times wide (by grind)) trivial trivial
    rw [show q + s * (-q - q) = p by clear this; grind, flip] at this
    clear e
    grind
  simpa only [even] using le_chain (rises (abs_nonneg _) (h2 u v t low high))
    (modulus_below_chord h1 h4 low high trivial trivial)

theorem exp_below_chord (p q : ℝ) {t : ℝ} (low : 0 ≤ t) (high : t ≤ 1) :
    exp (p + t * (q - p)) ≤ exp p + t * (exp q - exp p) := by
  have := mixed_le low high (exp_tangent (p + t * (q - p)) p) (exp_tangent (p + t * (q - p)) q)
  grind
/-- A log-convex f is below a chord of f/F, times the exponential of the chord of log F. -/
theorem log_convex_share {a b c A B t : ℝ} (low : 0 ≤ t) (high : t ≤ 1) (ha : 0 < a) (hb : 0 < b)
    (hc : 0 < c) (hA : 0 < A) (hB : 0 < B) (h : log c ≤ log a + t * (log b - log a)) :
    c ≤ exp (log A + t * (log B - log A)) * (a / A + t * (b / B - a / A)) := by
  have chord := times_le (weakly (exp_pos (log A + t * (log B - log A))))
    (exp_below_chord (log (a / A)) (log (b / B)) low high)
  rw [exp_log (div_pos ha hA), exp_log (div_pos hb hB),
    ← exp_add] at chord
  refine le_chain (exp_log hc ▸ Rule.larger_exp _ _ ?_) chord
  clear chord
  rw [Rule.log_of_product A (a / A) a hA (div_pos ha hA) (by clear h; grind),
    Rule.log_of_product B (b / B) b hB (div_pos hb hB) (by clear h; grind)] at h
  generalize log (a / A) = x, log (b / B) = y at *
  grind
rule convex_log_add := fun u v t low high => by
  have pos (u : α) := add_pos_left (h3 u) (weakly (h4 u))
  have one := log_convex_share low high (h3 u) (h3 v) (h3 _) (pos u) (pos v) (h1 u v t low high)
  have two := log_convex_share low high (h4 u) (h4 v) (h4 _) (pos u) (pos v) (h2 u v t low high)
  have rest {a b : ℝ} (h : 0 < a + b) : b / (a + b) = 1 - a / (a + b) := by
    clear one two pos h3 h4; grind
  rw [rest (pos u), rest (pos v)] at two
  refine le_of_eqs rfl (Rule.log_of_exp _ _ rfl).symm (Rule.larger_log _ _ ?_ (pos _))
  clear pos h3 h4 rest
  generalize f u / (f u + g u) = x, f v / (f v + g v) = y at *
  grind
rule convex_log_sum := by
  obtain ⟨m, rfl⟩ := Nat.exists_eq_succ_of_ne_zero (NeZero.ne m)
  induction m with
  | zero => simpa only [sum, Semiring.add_zero] using h1 0
  | succ m rest =>
    exact Rule.convex_log_add _ _ (h1 0) (rest (f · ·.succ) (h1 ·.succ) (h2 · ·.succ)) (h2 · 0)
      fun u => Rule.sum_positive _ (h2 u ·.succ)

/-! Sorted entries. With falling weights, no order of the entries has a larger weighted sum. -/

/-- The sum of a list's entries, each times the weight of its place. -/
def ranked (c : Nat → ℝ) : List ℝ → ℝ
  | [] => 0
  | a :: rest => c 0 * a + ranked (fun k => c (k + 1)) rest
theorem inserted_commutes (a b : ℝ) (l : List ℝ) :
    inserted a (inserted b l) = inserted b (inserted a l) := by
  induction l <;> grind [inserted]
theorem sorted_alike {k l : List ℝ} (h : k.Perm l) : k.foldr inserted [] = l.foldr inserted [] :=
  h.foldr_eq' (fun a _ b _ rest => inserted_commutes b a rest) _
theorem entries_in_order : ∀ (m : Nat) (v : Vec m), entries m v = (List.finRange m).map v
  | 0, _ => rfl
  | m + 1, v => by rw [entries, entries_in_order m, List.finRange_succ, List.map, List.map_map]; rfl
theorem inserting_reorders {ι : Type} (v : ι → ℝ) (i : ι) :
    ∀ l : List ι, ∃ k : List ι, k.Perm (i :: l) ∧ inserted (v i) (l.map v) = k.map v
  | [] => ⟨[i], .refl _, rfl⟩
  | j :: l => by
    rw [List.map, inserted]
    split
    · exact ⟨_, .refl _, rfl⟩
    · have ⟨k, same, e⟩ := inserting_reorders v i l
      exact ⟨j :: k, (same.cons j).trans (.swap _ _ _), congrArg _ e⟩
theorem sorting_reorders {ι : Type} (v : ι → ℝ) :
    ∀ l : List ι, ∃ k : List ι, k.Perm l ∧ (l.map v).foldr inserted [] = k.map v
  | [] => ⟨[], .refl _, rfl⟩
  | i :: l =>
    have ⟨k, same, e⟩ := sorting_reorders v l
    have ⟨n, again, f⟩ := inserting_reorders v i k
    ⟨n, again.trans (same.cons i), (congrArg _ e).trans f⟩
theorem ranked_inserted (a : ℝ) : ∀ (l : List ℝ) (c : Nat → ℝ), (∀ k, c (k + 1) ≤ c k) →
    ranked c (a :: l) ≤ ranked c (inserted a l)
  | [], _, _ => same_le _
  | b :: l, c, falls => by
    rw [inserted]
    split
    · exact same_le _
    · have rest := ranked_inserted a l (fun k => c (k + 1)) fun k => falls (k + 1)
      have := mul_nonneg (gap_nonneg (falls 0)) (b := b - a) (by clear falls rest; grind)
      simp only [ranked] at rest ⊢
      clear falls
      grind
theorem ranked_sorted : ∀ (l : List ℝ) (c : Nat → ℝ), (∀ k, c (k + 1) ≤ c k) →
    ranked c l ≤ ranked c (l.foldr inserted [])
  | [], _, _ => same_le _
  | a :: l, c, falls => le_chain
    ((OrderedAdd.add_le_right_iff _).1 (ranked_sorted l _ fun k => falls (k + 1)))
    (ranked_inserted a _ c falls)
theorem ranked_as_sum : ∀ (l : List ℝ) (c : Nat → ℝ) (m : Nat), l.length = m →
    (∑ j < m, c j * l.getD j 0) = ranked c l
  | [], _, _, rfl => rfl
  | _ :: l, c, _, rfl => congrArg (_ + ·) (ranked_as_sum l (fun k => c (k + 1)) _ rfl)
theorem ranked_below_chord {ι : Type} {x y z : ι → ℝ} {t : ℝ} : ∀ (l : List ι) (c : Nat → ℝ),
    (∀ k i, c k * z i ≤ c k * (x i + t * (y i - x i))) →
    ranked c (l.map z) ≤ ranked c (l.map x) + t * (ranked c (l.map y) - ranked c (l.map x))
  | [], _, _ => by simp only [List.map, ranked]; grind
  | i :: l, c, h => by
    have := ranked_below_chord l (fun k => c (k + 1)) fun k => h (k + 1)
    have := h 0 i
    clear h
    simp only [List.map, ranked]
    grind
/-- Take the order that sorts the entries at the point between. -/
theorem sorted_below_chord {m : Nat} [NeZero m] {x y z : Vec m} {c : ℝ → ℝ} {t : ℝ} (low : 0 ≤ t)
    (high : t ≤ 1) (falls : rising (fun p => 1 ≤ p ∧ p ≤ real m) 0 fun p => -c p)
    (h : ∀ p i, c (real m) ≤ c p → c p ≤ c 1 → c p * z i ≤ c p * (x i + t * (y i - x i))) :
    let F (v : Vec m) := ∑ j < m, c (position j) * descending m v j
    F z ≤ F x + t * (F y - F x) := by
  intro F
  have positive := NeZero.ne m
  let w (k : Nat) := c (real (min (k + 1) m))
  have lower {k l : Nat} (one : 1 ≤ k) (kl : k ≤ l) (lm : l ≤ m) : c (real l) ≤ c (real k) := by
    have := falls _ _ ⟨one_le_real one, real_le (by omega)⟩
      ⟨one_le_real (by omega), real_le lm⟩ (real_le kl)
    clear h F w
    grind
  have as_list (v : Vec m) {l : List (Fin m)} (same : l.Perm (List.finRange m)) :
      F v = ranked w ((l.map v).foldr inserted []) := by
    have ⟨k, again, e⟩ := sorting_reorders v (List.finRange m)
    rw [sorted_alike (same.map v), ← ranked_as_sum _ w m
      (by rw [e, List.length_map, again.length_eq, List.length_finRange])]
    exact sum_congr fun j => by
      simp only [w, descending, entries_in_order, position, Nat.min_eq_left j.isLt]
  have steps (k : Nat) : w (k + 1) ≤ w k := lower (by omega) (by omega) (by omega)
  have ⟨l, same, e⟩ := sorting_reorders z (List.finRange m)
  rw [as_list z (.refl _), as_list x same, as_list y same, e]
  refine le_chain (ranked_below_chord l w fun k i => h _ i ?_ ?_)
    (mixed_le low high (ranked_sorted _ w steps) (ranked_sorted _ w steps))
  · exact lower (by omega) (by omega) (by omega)
  · rw [← show real 1 = 1 from Semiring.natCast_one]
    exact lower (by omega) (by omega) (by omega)
rule convex_sorted := fun u v t low high => sorted_below_chord low high h2 fun _ i last _ =>
  times_le (le_chain h3 last) (h1 i u v t low high)
rule convex_sorted_affine := fun u v t low high => sorted_below_chord low high h2 fun _ i _ _ =>
  le_of_eqs (congrArg _ (affine_on_segment (h1 i) u v t)) rfl (same_le _)
rule convex_sorted_concave := fun u v t low high =>
  sorted_below_chord low high h2 fun _ i _ first => by
    have := times_le (gap_nonneg (le_chain first h3)) (h1 i u v t low high)
    clear h1
    grind

/-! Powers of norms. -/

theorem root_then_power {a e : ℝ} (h : 0 ≤ a) (he : 1 ≤ e) : power (power a (1 / e)) e = a := by
  rw [power_power, show 1 / e * e = 1 by grind, power_one h]
theorem power_then_root {a e : ℝ} (h : 0 ≤ a) (he : 1 ≤ e) : power (power a e) (1 / e) = a := by
  rw [power_power, show e * (1 / e) = 1 by grind, power_one h]
theorem power_rate_nonneg {e : ℝ} (he : 1 ≤ e) (a : ℝ) : 0 ≤ e * power a (e - 1) :=
  mul_nonneg (le_chain unit_nonneg he) (power_nonneg _ _)
/-- This holds of negative numbers too, whose powers are 0. -/
theorem tangent_below_power {e : ℝ} (he : 1 ≤ e) (x y : ℝ) :
    power x e + e * power x (e - 1) * (y - x) ≤ power y e := by
  rcases Std.le_total (a := x) (b := 0) with hx | hx
  · have := power_nonneg y e
    rw [power_of_nonpos hx, power_of_nonpos hx]
    grind
  rcases Std.le_total (a := y) (b := 0) with hy | hy
  · have line := power_above_tangent hx (same_le 0) he
    have := times_le (power_rate_nonneg he x) hy
    rw [zero_power] at line
    rw [power_of_nonpos hy]
    grind
  · exact power_above_tangent hx hy he
theorem power_below_chord {x y z t e : ℝ} (he : 1 ≤ e) (low : 0 ≤ t) (high : t ≤ 1)
    (h : z ≤ x + t * (y - x)) : power z e ≤ power x e + t * (power y e - power x e) := by
  have := mixed_le low high (tangent_below_power he z x) (tangent_below_power he z y)
  have := times_le (power_rate_nonneg he z) h
  grind

/-- The perspective p·f/pᵉ is convex in the point and p together. This restates `norm_like` in a
form that is linear in f, which gives Minkowski's inequality. -/
def jointly_convex {α : Type} [Space α] (e : ℝ) (f : α → ℝ) : Prop :=
  ∀ u v t p q w, 0 ≤ t → t ≤ 1 → 0 < p → 0 < q → 0 < w → w = p + t * (q - p) →
    w * (f (between u v t) / power w e) ≤
      p * (f u / power p e) + t * (q * (f v / power q e) - p * (f u / power p e))
section
variable {α : Type} [Space α] {e : ℝ} {f : α → ℝ}
theorem jointly_of_norm_like (h : norm_like e f) (he : 1 ≤ e) : jointly_convex e f := by
  intro u v t p q w low high hp hq hw mean
  have ratio (u : α) {p : ℝ} (hp : 0 < p) :
      ∃ x, power (f u) (1 / e) = p * x ∧ f u / power p e = power x e := by
    have ⟨x, k⟩ := exists_quotient (power (f u) (1 / e)) hp
    have sign : 0 ≤ x := le_of_times hp (by rw [k, Semiring.mul_zero]; exact power_nonneg _ _)
    have back := root_then_power (h.1 u) he
    rw [← k, power_mul (weakly hp) sign] at back
    have := power_pos hp e
    exact ⟨x, k.symm, by clear k mean; grind⟩
  have ⟨x, x1, x2⟩ := ratio u hp
  have ⟨y, y1, y2⟩ := ratio v hq
  have ⟨z, z1, z2⟩ := ratio (between u v t) hw
  have chord := times_le (power_rate_nonneg he z) (h.2 u v t low high)
  simp only [x1, y1, z1] at chord
  rw [x2, y2, z2]
  clear ratio x1 x2 y1 y2 z1 z2
  have := mixed_le low high (times_le (weakly hp) (tangent_below_power he z x))
    (times_le (weakly hq) (tangent_below_power he z y))
  subst mean
  grind
theorem norm_like_of_jointly (h : jointly_convex e f) (sign : ∀ u, 0 ≤ f u) (he : 1 ≤ e) :
    norm_like e f := by
  refine ⟨sign, fun u v t low high => le_of_slack 1 fun ε hε => ?_⟩
  have positive : 0 < e := pos_of_le (by clear sign; grind) he
  have share (u : α) : ∃ p, 0 < p ∧ p = power (f u) (1 / e) + ε ∧ p * (f u / power p e) ≤ p := by
    have hp := add_pos_right (power_nonneg (f u) (1 / e)) hε
    have below := Rule.larger_power _ (power (f u) (1 / e) + ε) e (by clear sign; grind)
      (power_nonneg (f u) (1 / e)) positive
    rw [root_then_power (sign u) he] at below
    refine ⟨_, hp, rfl, le_of_eqs rfl (Semiring.mul_one _).symm (times_le (weakly hp) ?_)⟩
    exact div_le_of (power_pos hp e) (by rwa [Semiring.mul_one])
  have ⟨p, hp, p1, p2⟩ := share u
  have ⟨q, hq, q1, q2⟩ := share v
  have hw := pos_of_le hε (mixed_above low high (a := p) (b := q)
    (by have := power_nonneg (f u) (1 / e); clear share sign p2 q2; grind)
    (by have := power_nonneg (f v) (1 / e); clear share sign p2 q2; grind))
  have chord := le_chain (h u v t p q _ low high hp hq hw rfl) (mixed_le low high p2 q2)
  clear share sign p2 q2
  generalize mean : p + t * (q - p) = w at hw chord
  have ratio := times_le (weakly (power_pos hw e))
    (le_of_times hw (le_of_eqs rfl (Semiring.mul_one w) chord))
  rw [times_quotient _ (power_pos hw e), Semiring.mul_one] at ratio
  have := power_le ratio (weakly (div_pos one_pos positive))
  rw [power_then_root (weakly hw) he] at this
  clear chord ratio
  subst mean p1 q1
  grind
end
rule norm_like_constant := ⟨fun _ => h1, convex_constant _⟩
rule norm_like_power :=
  ⟨fun _ => power_nonneg _ _, by simpa only [power_then_root (abs_nonneg _) h2] using h1⟩
rule norm_like_same := by simpa only [h2] using h1
rule norm_like_step := by
  refine norm_like_of_jointly (fun u v t p q w low high hp hq hw mean => ?_)
    (fun u => add_nonneg (h1.1 u) (mul_nonneg h3 (h2.1 u))) h4
  have one := jointly_of_norm_like h1 h4 u v t p q w low high hp hq hw mean
  have other := times_le h3 (jointly_of_norm_like h2 h4 u v t p q w low high hp hq hw mean)
  simp only [Field.div_eq_mul_inv] at one other ⊢
  generalize (power p e)⁻¹ = P, (power q e)⁻¹ = Q, (power w e)⁻¹ = W at *
  clear mean
  grind
rule norm_like_sum :=
  holds_of_sum (fun _ f => norm_like e f) (Rule.norm_like_constant 0 e (same_le 0))
    (fun _ f _ g h k => Rule.norm_like_step e f g 1 h k unit_nonneg h2) f f h1
rule norm_like_total :=
  holds_of_total (fun _ f => norm_like e f) (Rule.norm_like_constant 0 e (same_le 0))
    (fun _ f _ g h k => Rule.norm_like_step e f g 1 h k unit_nonneg h3) f f S
    fun r k => h2 r (h1 r k)
rule convex_norm := fun u v t low high => by
  simpa only [power_power, show 1 / e * (e * k) = k by grind] using
    power_below_chord h3 low high (h1.2 u v t low high)

/-! Sums of squares. -/

rule squares_constant := fun _ _ => ⟨h1, same_le 0, 0, by grind, fun _ => by grind⟩
rule squares_affine := fun u v => ⟨square_nonneg _, square_nonneg _, f u * a v, by grind,
  fun s => by have := h1 u s v; grind⟩
rule squares_same := by simpa only [h2, h3] using h1
rule squares_step := fun u v => by
  have ⟨hf, hP, a, ha, one⟩ := h1 u v
  have ⟨hg, hQ, b, hb, other⟩ := h2 u v
  have hg := mul_nonneg h3 hg
  have hQ := mul_nonneg h3 hQ
  refine ⟨add_nonneg hf hg, add_nonneg hP hQ, a + c * b,
    Rule.cauchy_add _ _ _ _ _ _ ha ?_ hf hP hg hQ, fun s => ?_⟩
  · have := times_le (square_nonneg c) hb; clear one other; grind
  · simp only at one other ⊢
    rw [one, other]; clear one other ha hb; grind
rule squares_sum := holds_of_sum squares (Rule.squares_constant 0 (same_le 0))
  (fun P f Q g h k => Rule.squares_step P f Q g 1 h k unit_nonneg) Q f h1

/-! Closed convex sets. -/

rule set_fixed := ⟨fun _ _ _ h _ _ _ => h, fun _ near =>
  have ⟨_, h, _⟩ := near 1 (by clear near; grind)
  h⟩
rule set_sublevel := by
  refine ⟨fun u v t hu hv low high => ?_, fun u near => le_of_slack 1 fun ε hε => ?_⟩
  · have := le_chain (h1 u v t low high) (mixed_below (M := 0) low high (by grind) (by grind))
    grind
  · have ⟨δ, small, steady⟩ := convex_is_continuous h1 (fun _ => True) u trivial ε hε
    have ⟨v, member, close⟩ := near δ small
    have := le_chain (le_abs _).2 (steady v trivial close)
    clear steady near
    grind
rule set_and := ⟨fun u v t hu hv low high =>
    ⟨h1.1 u v t hu.1 hv.1 low high, h2.1 u v t hu.2 hv.2 low high⟩,
  fun u near => ⟨h1.2 u fun δ small => (near δ small).imp fun _ h => ⟨h.1.1, h.2⟩,
    h2.2 u fun δ small => (near δ small).imp fun _ h => ⟨h.1.2, h.2⟩⟩⟩
rule set_level := by
  have flipped : affine (fun u => -1 * a u) fun u => g u - f u :=
    Rule.affine_same _ _ _ _ (Rule.affine_scaled _ _ (-1) h1) (fun _ => by grind) fun _ => rfl
  have both (p q : ℝ) : p = q ↔ p ≤ q ∧ q ≤ p := by grind
  simp only [both]
  exact Rule.set_and _ _ (Rule.set_sublevel f g (Rule.convex_affine _ _ h1))
    (Rule.set_sublevel g f (Rule.convex_affine _ _ flipped))
rule set_each := ⟨fun u v t hu hv low high j => (h1 j).1 u v t (hu j) (hv j) low high,
  fun u near j => (h1 j).2 u fun δ small => (near δ small).imp fun _ h => ⟨h.1 j, h.2⟩⟩
rule set_implied := ⟨fun u v t hu hv low high a => h1.1 u v t (hu a) (hv a) low high,
  fun u near a => h1.2 u fun δ small => (near δ small).imp fun _ h => ⟨h.1 a, h.2⟩⟩

/-! Continuous functions. -/

theorem size_of_step {a b p q c x y A : ℝ} (h : abs (a - b) ≤ x) (k : abs (p - q) ≤ y)
    (hc : abs c ≤ A) : abs (a + c * p - (b + c * q)) ≤ x + A * y :=
  Rule.size_same _ _ _ _ (Rule.size_add _ _ _ _ h (Rule.size_mul _ _ _ _ hc k)) (by grind)
    (same_le _)
rule continuous_convex := convex_is_continuous h1 C
rule continuous_on_same := by simpa only [h2] using h1
rule continuous_on_step := fun u hu ε hε => by
  have ⟨η, tiny, fine⟩ := shortly_some (shortly_times (1 + abs c) hε)
  have ⟨a, ha, one⟩ := h1 u hu η tiny
  have ⟨b, hb, other⟩ := h2 u hu η tiny
  refine ⟨minimum a b, minimum_pos ha hb, fun v hv near => le_chain (size_of_step
    (one v hv (le_chain near (minimum_le_left a b)))
    (other v hv (le_chain near (minimum_le_right a b))) (same_le _)) ?_⟩
  clear one other
  grind
rule continuous_on_sum :=
  holds_of_sum (fun _ f => continuous_on C f)
    (fun _ _ ε hε => ⟨ε, hε, fun _ _ _ => by apply abs_le <;> grind⟩)
    (fun _ f _ g => Rule.continuous_on_step C f g 1) f f h1
rule continuous_of_affine := fun u hu ε hε =>
  have ⟨η, tiny, outer⟩ := h1 (g u) (h3 u hu) ε hε
  have ⟨δ, small, near⟩ := convex_is_continuous (Rule.convex_affine a g h2) C u hu η tiny
  ⟨δ, small, fun v hv close => outer (g v) (h3 v hv) (near v hv close)⟩

/-! Curvature. `curved` says that f is `bent` along each segment. -/

def chord_slope (φ : ℝ → ℝ) (a b : ℝ) : ℝ := (φ b - φ a) / (b - a)
def bent (e q : ℝ) (φ : ℝ → ℝ) : Prop := ∀ a b c d, 0 ≤ a → a < b → b ≤ c → c < d → d ≤ 1 →
  power (c - b) (e - 1) * q ≤ chord_slope φ c d - chord_slope φ a b
theorem curved_along {α : Type} [Space α] {D : α → Prop} {e : ℝ} {Q f : α → ℝ} {u v : α}
    (h : curved D e Q f) (hu : D u) (hv : D v) :
    bent e (Q (minus v u)) fun t => f (between u v t) := fun a b c d => h u v a b c d hu hv
theorem curved_of_bent {α : Type} [Space α] {D : α → Prop} {e : ℝ} {Q f : α → ℝ}
    (h : ∀ u v, D u → D v → bent e (Q (minus v u)) fun t => f (between u v t)) : curved D e Q f :=
  fun u v a b c d hu hv => h u v hu hv a b c d

section
variable {φ : ℝ → ℝ} {a b c e q : ℝ}
theorem rise_by_slope (φ : ℝ → ℝ) (h : a < b) : φ b = φ a + (b - a) * chord_slope φ a b := by
  unfold chord_slope; grind
theorem slope_at_least (h : a < b) (k : φ a + (b - a) * c ≤ φ b) : c ≤ chord_slope φ a b :=
  le_of_times (gap_pos h) (by rw [rise_by_slope φ h] at k; grind)
theorem slope_at_most (h : a < b) (k : φ b ≤ φ a + (b - a) * c) : chord_slope φ a b ≤ c :=
  le_of_times (gap_pos h) (by rw [rise_by_slope φ h] at k; grind)
theorem slopes_rise (h : bent e q φ) (low : 0 ≤ a) (ab : a < b) (bc : b < c) (high : c ≤ 1) :
    chord_slope φ a b ≤ chord_slope φ b c := by
  have := h a b b c low ab (same_le b) bc high
  rw [power_of_nonpos (by grind)] at this
  grind
theorem first_power_of_gap (h : b ≤ c) : power (c - b) (2 - 1) = c - b := by
  rw [show (2 - 1 : ℝ) = 1 by grind, power_one (gap_nonneg h)]

theorem bent_of_neighbours (sign : 0 ≤ q) (h : ∀ a b c, 0 ≤ a → a < b → b < c → c ≤ 1 →
    chord_slope φ a b + q * (c - a) / 2 ≤ chord_slope φ b c) : bent 2 q φ := by
  intro a b c d low ab bc cd high
  rw [first_power_of_gap bc]
  have := mul_nonneg sign (weakly (gap_pos ab)); have := mul_nonneg sign (weakly (gap_pos cd))
  by_cases same : b = c
  · subst same
    have := h a b d low ab cd high
    clear h
    grind
  · have ⟨_, _, _⟩ : b < c ∧ 0 ≤ b ∧ c ≤ 1 := by clear h; grind
    have := h a b c low ab ‹_› ‹_›; have := h b c d ‹_› ‹_› cd high
    clear h
    grind
theorem bent_flat (h : bent e q φ) (k : ℝ) : bent k 0 φ := by
  have flat : bent 2 0 φ := bent_of_neighbours (same_le 0) fun a b c low ab bc high => by
    have := slopes_rise h low ab bc high; grind
  simpa only [bent, Semiring.mul_zero] using flat
theorem bent_of_chords (sign : 0 ≤ q) (h : ∀ a c t, 0 ≤ a → a < c → c ≤ 1 → 0 ≤ t → t ≤ 1 →
    φ (a + t * (c - a)) + q * t * (1 - t) * (c - a) ^ 2 / 2 ≤ φ a + t * (φ c - φ a)) :
    bent 2 q φ := bent_of_neighbours sign fun a b c low ab bc high => by
  have ac := Std.lt_trans ab bc
  have ⟨t, positive, share⟩ := exists_pos_quotient (gap_pos ab) (gap_pos ac)
  have rest : t < 1 := lt_of_times (gap_pos ac) (by clear h; grind)
  have chord := h a c t low ac high (weakly positive) (weakly rest)
  clear h
  have place : a + t * (c - a) = b := by clear chord; grind
  rw [place, rise_by_slope φ bc, rise_by_slope φ ab] at chord
  generalize chord_slope φ a b = x, chord_slope φ b c = y at *
  clear share ab bc
  subst place
  exact le_of_times (mul_pos (mul_pos positive (gap_pos rest)) (gap_pos ac)) (by grind)
theorem bent_of_tangents (g : ℝ → ℝ) (below : ∀ s t, φ t + (s - t) * g t ≤ φ s)
    (grows : ∀ b c, 0 ≤ b → b < c → c ≤ 1 → power (c - b) (e - 1) * q ≤ g c - g b) :
    bent e q φ := fun a b c d low ab bc cd high => by
  have := slope_at_least cd (below d c)
  have := slope_at_most (φ := φ) (c := g b) ab (by have := below a b; clear below grows; grind)
  clear below
  by_cases same : b = c
  · clear grows; rw [power_of_nonpos (by grind)]; grind
  · have := grows b c (by clear grows; grind) (by clear grows; grind) (by clear grows; grind)
    clear grows
    grind
end

rule curved_convex := curved_of_bent fun u v _ _ =>
  bent_flat (bent_of_chords (same_le 0) fun a c t _ _ _ low high => by
    have := convex_on_line h1 u (minus v u) a c low high rfl
    simp only [between]
    grind) e
rule convex_curved := fun u v t low high => by
  rcases (by clear h2; grind : t = 0 ∨ t = 1 ∨ 0 < t ∧ t < 1) with rfl | rfl | ⟨low, high⟩ <;>
    clear h2
  · rw [between_zero]; grind
  · rw [between_one]; grind
  have := times_le (weakly (mul_pos low (gap_pos high)))
    (slopes_rise (curved_along (u := u) (v := v) h1 trivial trivial) (same_le 0) low high
      (same_le 1))
  have first := rise_by_slope (fun t => f (between u v t)) low
  have second := rise_by_slope (fun t => f (between u v t)) high
  simp only [between_zero, between_one] at first second ⊢
  rw [second, first]
  clear first second
  grind
rule curved_same := fun u v a b c d hu hv low ab bc cd high => by
  simp only [h2]
  exact le_chain (times_le (power_nonneg _ _) (h3 _))
    (h1 u v a b c d (h4 u hu) (h4 v hv) low ab bc cd high)
rule curved_step := fun u v x y z w hu hv low xy yz zw high => by
  have one := h1 u v x y z w hu hv low xy yz zw high
  have other := times_le h3 (h2 u v x y z w hu hv low xy yz zw high)
  simp only [Field.div_eq_mul_inv] at one other ⊢
  generalize (w - z)⁻¹ = p, (y - x)⁻¹ = q at *
  grind
rule curved_sum := holds_of_sum (curved D e) (Rule.curved_convex _ D e (convex_constant 0))
  (fun P f Q g h k => Rule.curved_step D e P f Q g 1 h k unit_nonneg) Q f h1
rule curved_total := holds_of_total (curved D e) (Rule.curved_convex _ D e (convex_constant 0))
  (fun P f Q g h k => Rule.curved_step D e P f Q g 1 h k unit_nonneg) Q f S
  fun r k => h2 r (h1 r k)
rule curved_of_affine := curved_of_bent fun u v hu hv =>
  bent_of_chords (mul_nonneg h4 (square_nonneg _)) fun x y t hx xy hy low high => by
    have inside {s : ℝ} (low : 0 ≤ s) (high : s ≤ 1) :=
      mixed_within h1.1 low high (h3 u hu) (h3 v hv)
    have := h1.2 _ _ t (inside hx (le_chain (weakly xy) hy)) (inside (le_chain hx (weakly xy)) hy)
      low high
    clear inside h3
    simp only [affine_on_segment h2, ← Rule.affine_between a g v u h2] at this ⊢
    generalize g v - g u = k at *
    rw [show g u + x * k + t * (g u + y * k - (g u + x * k)) = g u + (x + t * (y - x)) * k by
      clear this; grind] at this
    grind
rule curved_higher := fun u v a b c d hu hv low ab bc cd high => by
  refine le_chain ?_ (h1 u v a b c d hu hv low ab bc cd high)
  rw [CommSemiring.mul_comm, CommSemiring.mul_comm (power _ _)]
  refine times_le (h2 _) ?_
  clear h2
  unfold power
  split
  · have small := Rule.larger_log (c - b) 1 (by grind) ‹_›
    rw [Rule.log_of_exp 1 0 (Rule.exp_of_zero 0 rfl).symm] at small
    have := times_le (gap_nonneg h3) small
    exact Rule.larger_exp _ _ (by grind)
  · exact same_le 0

/-! Powers of a Euclidean length. Two points on a line have the lengths p and q, the inner product i
and the distance d. The slope of the e-th power rises between them by e/d times `slope_gain`. -/

def slope_gain (e p q i : ℝ) : ℝ := power p (e - 2) * (p ^ 2 - i) + power q (e - 2) * (q ^ 2 - i)
theorem power_one_more {a : ℝ} (h : 0 ≤ a) {e k : ℝ} (next : e = k + 1) :
    power a e = power a k * a := by rw [next, power_add, power_one h]

/-- The gain less 2²⁻ᵉdᵉ is least when the points are opposite. Then it is a gap in Jensen's
inequality. -/
theorem high_gain {e p q i d : ℝ} (he : 2 < e) (hp : 0 ≤ p) (hq : 0 ≤ q) (hd : 0 ≤ d)
    (size : abs i ≤ p * q) (law : d ^ 2 = p ^ 2 + q ^ 2 - 2 * i) :
    power (d / 2) (e - 2) * d ^ 2 ≤ slope_gain e p q i := by
  have opposite := le_chain (le_abs i).2 size
  have mean : 0 ≤ (p + q) / 2 := by grind
  have positive : 0 < e - 2 := by grind
  have far := le_of_square (a := d) (add_nonneg hp hq) (by grind)
  rw [CommSemiring.mul_comm]
  refine le_chain
    (times_le (square_nonneg d) (power_le (b := (p + q) / 2) (by grind) (weakly positive))) ?_
  have jensen := power_below_chord (x := p) (y := q) (z := (p + q) / 2) (t := 1 / 2)
    (e := e - 2 + 1) (by grind) (by grind) (by grind) (by grind)
  rw [power_one_more hp rfl, power_one_more hq rfl, power_one_more mean rfl] at jensen
  have alike : 0 ≤ (power q (e - 2) - power p (e - 2)) * (q ^ 2 - p ^ 2) := by
    clear jensen law size opposite
    rcases Std.le_total (a := p) (b := q) with k | k
    · exact mul_nonneg (gap_nonneg (Rule.larger_power _ _ _ k hp positive))
        (gap_nonneg (square_le hp k))
    · exact nonneg_of_eq (by grind) (mul_nonneg (gap_nonneg (Rule.larger_power _ _ _ k hq positive))
        (gap_nonneg (square_le hq k)))
  have ends := times_le (add_nonneg hp hq) jensen
  have span := square_nonneg d
  rw [law] at span ⊢
  unfold slope_gain
  generalize power p (e - 2) = P, power q (e - 2) = Q, power ((p + q) / 2) (e - 2) = M at *
  clear law jensen size far
  rcases Std.le_total (a := 2 * M) (b := P + Q) with k | k
  · have := mul_nonneg (gap_nonneg k) span; clear ends; grind
  · have := mul_nonneg (gap_nonneg k) (gap_nonneg opposite); clear alike; grind

/-- The gain is least when the points are in one direction. Then it is a tangent's inequality. -/
theorem low_gain {e p q i R : ℝ} (low : 1 < e) (high : e < 2) (hp : 0 ≤ p) (pq : p ≤ q) (qR : q ≤ R)
    (size : abs i ≤ p * q) :
    (e - 1) * power R (e - 2) * (p ^ 2 + q ^ 2 - 2 * i) ≤ slope_gain e p q i := by
  have ⟨along, opposite⟩ := le_abs i
  have falls {a b : ℝ} (ha : 0 < a) (ab : a ≤ b) : power b (e - 2) ≤ power a (e - 2) := by
    have := times_le (weakly (gap_pos high)) (Rule.larger_log a b ab ha)
    rw [power, power, if_pos ha, if_pos (pos_of_le ha ab)]
    exact Rule.larger_exp _ _ (by grind)
  have spare {a : ℝ} (ha : 0 < a) (aR : a ≤ R) : (e - 1) * power R (e - 2) ≤ power a (e - 2) := by
    have := falls ha aR; have := mul_nonneg (weakly (gap_pos high)) (power_nonneg R (e - 2))
    clear falls
    grind
  unfold slope_gain
  by_cases zero : p = 0
  · obtain rfl : i = 0 := by clear falls spare; subst zero; grind
    subst zero
    by_cases both : q = 0
    · clear falls spare; subst both; grind
    · have := times_le (square_nonneg q) (spare (by clear falls spare; grind) qR)
      clear falls spare
      grind
  have positive : 0 < p := by clear falls spare; grind
  have hq := pos_of_le positive pq
  have one := spare positive (le_chain pq qR); have other := spare hq qR; have last := falls hq qR
  clear falls spare zero opposite
  have concave := root_below_tangent (e := e - 1) hq hp (by grind) (by grind)
  rw [power_one_more (e := e - 1) (k := e - 2) hp (by grind),
    power_one_more (e := e - 1) (k := e - 2) (weakly hq) (by grind),
    show e - 1 - 1 = e - 2 by grind] at concave
  have := times_le (gap_nonneg pq) concave
  have := times_le (mul_nonneg (weakly (gap_pos low)) (square_nonneg (q - p))) last
  have := mul_nonneg (add_nonneg (gap_nonneg one) (gap_nonneg other))
    (gap_nonneg (le_chain along size))
  clear concave one other last size along
  generalize power p (e - 2) = P, power q (e - 2) = Q, power R (e - 2) = M at *
  grind

section
variable {α : Type} [Space α] [Euclidean α] {Q f : α → ℝ}
/-- Along a line, the lengths r obey the inequality of Cauchy and Schwarz. -/
theorem lengths_on_line (h : squares Q f) (u v : α) : ∃ b, ∀ s t,
    sqrt (f (moved u s v)) ^ 2 = f u + 2 * s * b + s ^ 2 * Q v ∧
    abs (f u + (s + t) * b + s * t * Q v) ≤ sqrt (f (moved u s v)) * sqrt (f (moved u t v)) := by
  have ⟨_, _, b, small, law⟩ := h u v
  have length (s : ℝ) := (sqrt_square (h (moved u s v) v).1).trans (law s)
  refine ⟨b, fun s t => ⟨length s, le_of_square (mul_nonneg (sqrt_nonneg _) (sqrt_nonneg _)) ?_⟩⟩
  rw [abs_square, CommSemiring.mul_pow, length, length]
  have := times_le (square_nonneg (s - t)) small
  clear law length
  grind
/-- The derivative gives the tangents, by the tangents of the power and of the length. -/
theorem bent_by_gain (h : squares Q f) (u v : α) {e k q : ℝ} (he : 1 ≤ e)
    (gain : ∀ b c x y i, 0 ≤ b → b < c → c ≤ 1 → x = sqrt (f (moved u b v)) →
      y = sqrt (f (moved u c v)) → abs i ≤ x * y → (c - b) ^ 2 * Q v = x ^ 2 + y ^ 2 - 2 * i →
      (c - b) * (power (c - b) (k - 1) * q) ≤ e * slope_gain e x y i) :
    bent k q fun t => power (sqrt (f (moved u t v))) e := by
  have ⟨B, line⟩ := lengths_on_line h u v
  refine bent_of_tangents (fun t => e * power (sqrt (f (moved u t v))) (e - 2) * (B + t * Q v))
    (fun s t => le_chain ?_ (tangent_below_power he (sqrt (f (moved u t v))) _))
    fun b c low bc high => le_of_times (gap_pos bc) (le_of_eqs rfl ?_
      (gain b c _ _ _ low bc high rfl rfl (line b c).2 ?_)) <;> clear gain
  · have := times_le (mul_nonneg (le_chain unit_nonneg he)
      (power_nonneg (sqrt (f (moved u t v))) (e - 2))) (le_chain (le_abs _).1 (line s t).2)
    have square := congrArg (e * power (sqrt (f (moved u t v))) (e - 2) * ·) (line t t).1
    clear line
    rw [power_one_more (e := e - 1) (k := e - 2) (sqrt_nonneg _) (by clear this square; grind)]
    grind
  · rw [slope_gain, (line b b).1, (line c c).1]; clear line; grind
  · rw [(line b b).1, (line c c).1]; clear line; grind
end
rule curved_high_power := curved_of_bent fun u v _ _ =>
  bent_by_gain h1 u (minus v u) (by grind) fun b c x y i _ bc _ hx hy size law => by
    have gap := weakly (gap_pos bc)
    have square := sqrt_square (h1 u (minus v u)).2.1
    have sign := sqrt_nonneg (Q (minus v u))
    generalize sqrt (Q (minus v u)) = n at *
    have := times_le (c := e) (by grind) (high_gain (d := (c - b) * n) h2 (hx ▸ sqrt_nonneg _)
      (hy ▸ sqrt_nonneg _) (mul_nonneg gap sign) size (by rw [CommSemiring.mul_pow, square, law]))
    refine le_of_eqs ?_ rfl this
    clear this law size square hx hy
    have halved := power_mul (a := 2) (b := (c - b) * n / 2) (by grind)
      (div_nonneg (mul_nonneg gap sign) (by grind)) (e - 2)
    rw [show 2 * ((c - b) * n / 2) = (c - b) * n by grind, power_mul gap sign] at halved
    have := power_pos (a := 2) (by grind) (e - 2)
    rw [power_one_more (e := e - 1) (k := e - 2) gap (by grind),
      power_one_more (e := e) (k := e - 2 + 1) sign (by grind), power_one_more sign rfl]
    grind
rule curved_low_power := curved_of_bent fun u v hu hv =>
  bent_by_gain h1 u (minus v u) (weakly h3) fun b c x y i low bc high hx hy size law => by
    have inside {t : ℝ} (low : 0 ≤ t) (high : t ≤ 1) : sqrt (f (moved u t (minus v u))) ≤ R := by
      have ⟨_, sign, B, _, line⟩ := h1 u (minus v u)
      have ends := mixed_below low high (h2 u hu) (h2 v hv)
      have last := line 1
      have := mul_nonneg (mul_nonneg low (gap_nonneg high)) sign
      refine le_of_square (weakly h5) ?_
      simp only [moved_all_the_way] at last line
      rw [sqrt_square (a := f _) (h1 _ u).1, line]
      rw [last] at ends
      clear line last h2 law size hx hy
      grind
    have xR := hx ▸ inside low (le_chain (weakly bc) high)
    have yR := hy ▸ inside (le_chain low (weakly bc)) high
    have x0 : 0 ≤ x := hx ▸ sqrt_nonneg _
    have y0 : 0 ≤ y := hy ▸ sqrt_nonneg _
    clear inside h2 hx hy
    have gain : (e - 1) * power R (e - 2) * (x ^ 2 + y ^ 2 - 2 * i) ≤ slope_gain e x y i := by
      rcases Std.le_total (a := x) (b := y) with k | k
      · exact low_gain h3 h4 x0 k yR size
      · rw [Semiring.add_comm (x ^ 2), slope_gain, Semiring.add_comm (power x _ * _)]
        exact low_gain h3 h4 y0 k xR (CommSemiring.mul_comm x y ▸ size)
    refine le_of_eqs ?_ rfl (times_le (le_chain unit_nonneg (weakly h3)) gain)
    have inverse := power_add R (e - 2) (2 - e)
    rw [power, if_pos h5, Rule.exp_of_zero _ (by clear law gain inverse; grind)] at inverse
    rw [← law, first_power_of_gap (weakly bc)]
    clear law gain size
    grind
