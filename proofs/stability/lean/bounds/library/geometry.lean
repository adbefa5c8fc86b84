/-! Norms, limits and compactness in a Euclidean space. -/

/-! The weights and intercepts make a Euclidean space. Each of them gives one axis. -/

theorem total_over_map {ρ σ : Type} (g : σ → ρ) (f : ρ → ℝ) :
    ∀ S : List σ, total (S.map g) f = ∑ r ∈ S, f (g r)
  | [] => rfl
  | _ :: S => congrArg (_ + ·) (total_over_map g f S)
theorem total_over_lists {ρ σ : Type} (g : σ → List ρ) (f : ρ → ℝ) :
    ∀ S : List σ, total (S.flatMap g) f = ∑ r ∈ S, total (g r) f
  | [] => rfl
  | _ :: S => by rw [List.flatMap_cons, total_append, total_over_lists g f S]; rfl
theorem total_over_range : ∀ (m : Nat) (f : Vec m), total (List.finRange m) f = sum m f
  | 0, _ => rfl
  | m + 1, f => by rw [List.finRange_succ, total, total_over_map, total_over_range m]; rfl

/-- The vector with 1 at j, and 0 elsewhere. -/
def spike {m : Nat} (j : Fin m) : Vec m := fun i => if i = j then 1 else 0
theorem dot_nothing {m : Nat} (v : Vec m) : (dot v fun _ => 0) = 0 :=
  sum_zero fun _ => Semiring.mul_zero _
theorem dot_spike : ∀ {m : Nat} (v : Vec m) (j : Fin m), dot v (spike j) = v j
  | m + 1, v, j => by
    cases j using Fin.cases with
    | zero =>
      have := dot_nothing fun i : Fin m => v i.succ
      simp only [dot, sum, spike, Fin.succ_ne_zero, if_true, if_false] at this ⊢
      rw [this, Semiring.mul_one, Semiring.add_zero]
    | succ j =>
      have := dot_spike (fun i : Fin m => v i.succ) j
      simp only [dot, sum, spike, (Fin.succ_ne_zero j).symm, Fin.succ_inj, if_false] at this ⊢
      rw [this, Semiring.mul_zero, AddCommMonoid.zero_add]

instance {m parts intercepts : Nat} : Euclidean (Point m parts intercepts) := by
  let weight k j : Point m parts intercepts := ⟨fun l i => spike j i * spike k l, fun _ => 0⟩
  let offset k : Point m parts intercepts := ⟨fun _ _ => 0, spike k⟩
  have at_weight (u k j) : inner u (weight k j) = u.w k j := by
    have (l : Fin parts) : dot (u.w l) (fun i => spike j i * spike k l) = u.w l j * spike k l := by
      rw [← dot_spike (u.w l) j, CommSemiring.mul_comm, dot, dot, ← sum_times]
      exact sum_congr fun _ => by grind
    simp only [inner, weight, this, dot_nothing, Semiring.add_zero]
    exact dot_spike (u.w · j) k
  have at_offset (u k) : inner u (offset k) = u.b k := by
    simp only [inner, offset, dot_nothing, dot_spike, sum_zero fun _ => rfl, AddCommMonoid.zero_add]
  have linear (u : Point m parts intercepts) (s v w) :
      inner (moved u s v) w = inner u w + s * inner v w := by
    simp only [inner, moved, dot, Semiring.right_distrib, Semiring.mul_assoc, sum_add, sum_times]
    clear at_weight at_offset
    grind
  refine ⟨fun w => ?_, fun u v w => ?_, linear, fun {u v} h => ?_, ?_⟩
  · simp only [inner, origin, dot, Semiring.zero_mul, sum_zero fun _ => rfl, Semiring.add_zero]
  · have sub (a b : ℝ) : a - b = a + -1 * b := by clear linear at_weight at_offset; grind
    rw [sub, ← linear]
    simp only [minus, moved, sub]
  · have w : u.w = v.w := by funext k j; rw [← at_weight, h, at_weight]
    have b : u.b = v.b := by funext k; rw [← at_offset, h, at_offset]
    cases u; cases v; congr
  · refine ⟨((List.finRange parts).flatMap fun k => (List.finRange m).map (weight k)) ++
      (List.finRange intercepts).map offset, fun u v => ?_⟩
    simp only [total_append, total_over_lists, total_over_map, total_over_range, at_weight,
      at_offset]
    rfl

/-! Small numbers. -/

/-- P holds of every positive number that is small enough. -/
def shortly (P : ℝ → Prop) : Prop := ∃ δ, 0 < δ ∧ ∀ s, 0 < s → s ≤ δ → P s

section
variable {P Q : ℝ → Prop}
theorem shortly_both : shortly P → shortly Q → shortly fun s => P s ∧ Q s :=
  fun ⟨a, ha, h⟩ ⟨b, hb, k⟩ => ⟨minimum a b, minimum_pos ha hb, fun s low high =>
    ⟨h s low (le_chain high (minimum_le_left a b)), k s low (le_chain high (minimum_le_right a b))⟩⟩
theorem shortly_imp : shortly P → (∀ s, 0 < s → P s → Q s) → shortly Q :=
  fun ⟨δ, small, h⟩ k => ⟨δ, small, fun s low high => k s low (h s low high)⟩
theorem shortly_some : shortly P → ∃ s, 0 < s ∧ P s :=
  fun ⟨δ, small, h⟩ => ⟨δ, small, h δ small (same_le δ)⟩
theorem shortly_le {ε : ℝ} (h : 0 < ε) : shortly (· ≤ ε) := ⟨ε, h, fun _ _ high => high⟩
theorem shortly_times (c : ℝ) {ε : ℝ} (h : 0 < ε) : shortly fun s => s * c ≤ ε := by
  have ⟨δ, small, e⟩ := exists_pos_quotient h (add_pos_right (b := 1) (abs_nonneg c) (by grind))
  refine ⟨δ, small, fun s low high => ?_⟩
  have := times_le (weakly low) (le_abs c).1; have := times_le (abs_nonneg c) high
  grind
/-- Among the small numbers is 1/N for a whole number N. -/
theorem shortly_share : shortly P → ∃ (N : Nat) (h : ℝ), 0 < h ∧ real N * h = 1 ∧ P h := by
  intro ⟨δ, small, holds⟩
  have ⟨k, _, inverse⟩ := exists_pos_quotient one_pos small
  have ⟨N, above⟩ := exists_whole_above k
  have large : 1 ≤ real N * δ := by
    have := times_le (weakly small) (weakly above); clear holds; grind
  have positive : 0 < real N := lt_of_times small (by clear holds; grind)
  have ⟨h, low, e⟩ := exists_pos_quotient (a := 1) (by clear holds; grind) positive
  exact ⟨N, h, low, e, holds h low (le_of_times positive (e ▸ large))⟩
end

/-! Points. An identity between them is checked on inner products. -/

section
variable {α : Type} [Space α] [Euclidean α]

theorem inner_comm (u v : α) : inner u v = inner v u := by
  have ⟨axes, parseval⟩ := has_axes (α := α)
  rw [parseval u v, parseval v u]
  simp only [CommSemiring.mul_comm]
theorem inner_self_nonneg (u : α) : 0 ≤ inner u u := by
  have ⟨axes, parseval⟩ := has_axes (α := α)
  exact parseval u u ▸ total_nonneg fun _ _ => self_times_nonneg _
theorem inner_by_origin (w : α) : inner w origin = 0 := by rw [inner_comm, inner_origin]
theorem inner_by_minus (u v w : α) : inner w (minus u v) = inner w u - inner w v := by
  simp only [inner_comm w, inner_minus]
theorem inner_by_moved (u : α) (s : ℝ) (v w : α) :
    inner w (moved u s v) = inner w u + s * inner w v := by simp only [inner_comm w, inner_moved]
theorem norm_nonneg (u : α) : 0 ≤ norm u := sqrt_nonneg _
theorem norm_square (u : α) : norm u ^ 2 = inner u u := sqrt_square (inner_self_nonneg u)

/-- Multiplies out inner products and squared norms. -/
macro "multiply_out" place:(Lean.Parser.Tactic.location)? : tactic => `(tactic|
  (simp only [between, norm_square, inner_origin, inner_minus, inner_moved, inner_by_origin,
    inner_by_minus, inner_by_moved] $(place)?; try simp only [inner_comm] $(place)?))

theorem moved_zero (u v : α) : moved u 0 v = u := same_point fun _ => by multiply_out; grind
theorem moved_twice (u v : α) (s t : ℝ) : moved (moved u s v) t v = moved u (s + t) v :=
  same_point fun _ => by multiply_out; grind
theorem moved_all_the_way (u v : α) : moved u 1 (minus v u) = v :=
  same_point fun _ => by multiply_out; grind
theorem moved_by_multiple (u v : α) (s t : ℝ) : moved u s (moved origin t v) = moved u (s * t) v :=
  same_point fun _ => by multiply_out; grind
theorem moved_backwards (u v : α) (s : ℝ) : moved u s (minus origin v) = moved u (-s) v :=
  same_point fun _ => by multiply_out; grind
theorem minus_origin (u : α) : minus u origin = u := same_point fun _ => by multiply_out; grind
theorem between_zero (u v : α) : between u v 0 = u := moved_zero _ _
theorem between_one (u v : α) : between u v 1 = v := moved_all_the_way u v
theorem between_moved (u v : α) (a b t : ℝ) :
    between (moved u a v) (moved u b v) t = moved u (a + t * (b - a)) v :=
  same_point fun _ => by multiply_out; grind

theorem norm_multiple {u v : α} {s : ℝ} (h : 0 ≤ s) (e : norm u ^ 2 = s ^ 2 * norm v ^ 2) :
    norm u = s * norm v :=
  Std.le_antisymm (le_of_square (mul_nonneg h (norm_nonneg v)) (by grind))
    (le_of_square (norm_nonneg u) (by grind))
theorem norm_origin : norm (origin : α) = 0 :=
  (norm_multiple (v := origin) (same_le 0) (by multiply_out; grind)).trans (Semiring.zero_mul _)
theorem norm_swap (u v : α) : norm (minus u v) = norm (minus v u) :=
  congrArg sqrt (by multiply_out; grind)
theorem norm_of_move (u v : α) {s : ℝ} (h : 0 ≤ s) : norm (minus (moved u s v) u) = s * norm v :=
  norm_multiple h (by multiply_out; grind)
theorem norm_of_multiple (v : α) {s : ℝ} (h : 0 ≤ s) : norm (moved origin s v) = s * norm v := by
  rw [← norm_of_move origin v h, minus_origin]

/-- The inequality of Cauchy and Schwarz, in the limit of ‖b·u − a·v‖² ≥ 0 for a and b just above
the two norms. -/
theorem inner_le_norms (u v : α) : inner u v ≤ norm u * norm v := by
  have above {a b : ℝ} (ha : norm u < a) (hb : norm v < b) : inner u v ≤ a * b := by
    have square := inner_self_nonneg (moved (moved origin b u) (-a) v)
    have hu := times_le (square_nonneg b) (square_le (norm_nonneg u) (weakly ha))
    have hv := times_le (square_nonneg a) (square_le (norm_nonneg v) (weakly hb))
    multiply_out at square hu hv
    exact le_of_times (mul_pos (Std.lt_of_le_of_lt (norm_nonneg u) ha)
      (Std.lt_of_le_of_lt (norm_nonneg v) hb)) (by rw [inner_comm u v] at *; grind)
  refine le_of_slack (norm u) fun ε hε => le_of_slack (norm v + ε) fun δ hδ => ?_
  have := above (a := norm u + δ) (b := norm v + ε) (by clear above; grind) (by clear above; grind)
  clear above
  grind
theorem inner_within (u v : α) : abs (inner u v) ≤ norm u * norm v := by
  have := inner_le_norms (minus origin u) v
  rw [norm_swap, minus_origin, inner_minus, inner_origin] at this
  exact abs_le (inner_le_norms u v) (by grind)
theorem norm_moved_le (u v : α) {s : ℝ} (h : 0 ≤ s) : norm (moved u s v) ≤ norm u + s * norm v := by
  refine le_of_square (add_nonneg (norm_nonneg u) (mul_nonneg h (norm_nonneg v))) ?_
  have := times_le h (inner_le_norms u v); have := norm_square u; have := norm_square v
  have := inner_comm u v
  multiply_out
  grind
theorem norm_detour (u v w : α) : norm (minus u w) ≤ norm (minus u v) + norm (minus v w) := by
  have := norm_moved_le (minus u v) (minus v w) (s := 1) (by grind)
  rwa [Semiring.one_mul, show moved (minus u v) 1 (minus v w) = minus u w from
    same_point fun _ => by clear this; multiply_out; grind] at this

/-- The sum of the axes, each times its coefficient. -/
def combined (c : α → ℝ) : List α → α
  | [] => origin
  | b :: axes => moved (combined c axes) (c b) b
theorem inner_combined (c : α → ℝ) (w : α) :
    ∀ axes : List α, inner (combined c axes) w = ∑ b ∈ axes, c b * inner w b
  | [] => inner_origin w
  | b :: axes => by
    rw [combined, inner_moved, inner_combined c w axes, total, inner_comm b, Semiring.add_comm]
theorem spanning_axes : ∃ axes : List α, ∀ v, combined (inner v) axes = v :=
  have ⟨axes, parseval⟩ := has_axes (α := α)
  ⟨axes, fun v => same_point fun w => (inner_combined _ w axes).trans (parseval v w).symm⟩

/-! A convex function is continuous. -/

theorem convex_on_line {f : α → ℝ} (h : convex f) (u v : α) (a b : ℝ) {t s : ℝ} (low : 0 ≤ t)
    (high : t ≤ 1) (e : s = a + t * (b - a)) :
    f (moved u s v) ≤ f (moved u a v) + t * (f (moved u b v) - f (moved u a v)) := by
  rw [e, ← between_moved]; exact h _ _ t low high
theorem convex_part_way {f : α → ℝ} (h : convex f) (u v : α) (b : ℝ) {t s : ℝ} (low : 0 ≤ t)
    (high : t ≤ 1) (e : s = t * b) : f (moved u s v) ≤ f u + t * (f (moved u b v) - f u) := by
  simpa only [moved_zero] using convex_on_line h u v 0 b (s := s) low high (by grind)
theorem convex_both_ways {f : α → ℝ} (h : convex f) (u v : α) (s : ℝ) :
    2 * f u ≤ f (moved u s v) + f (moved u (-s) v) := by
  have := convex_on_line h u v s (-s) (t := 1 / 2) (s := 0) (by grind) (by grind) (by grind)
  rw [moved_zero] at this
  grind

/-- The unit ball lies in a box, and along each axis f is largest at one of the box's two ends. -/
theorem convex_bounded_nearby {f : α → ℝ} (h : convex f) (u : α) :
    ∃ M, ∀ v, norm v ≤ 1 → f (moved u 1 v) ≤ M := by
  have ⟨axes, spans⟩ := spanning_axes (α := α)
  suffices ∃ M, ∀ v, norm v ≤ 1 → f (moved u 1 (combined (inner v) axes)) ≤ M by
    simpa only [spans] using this
  clear spans
  induction axes generalizing u with
  | nil => exact ⟨_, fun _ _ => same_le (f (moved u 1 origin))⟩
  | cons b axes rest =>
    have ⟨M, left⟩ := rest (moved u (-(norm b + 1)) b)
    have ⟨N, right⟩ := rest (moved u (norm b + 1) b)
    refine ⟨maximum M N, fun v short => ?_⟩
    have hM := le_chain (left v short) (le_maximum_left M N)
    have hN := le_chain (right v short) (le_maximum_right M N)
    clear left right rest
    have swap (s : ℝ) (w : α) : moved (moved u s b) 1 w = moved (moved u 1 w) s b :=
      same_point fun _ => by clear hM hN; multiply_out; grind
    rw [swap] at hM hN
    rw [show moved u 1 (combined (inner v) (b :: axes)) =
      moved (moved u 1 (combined (inner v) axes)) (inner v b) b from
      same_point fun _ => by clear hM hN swap; rw [combined]; multiply_out; grind]
    clear swap
    have ⟨t, low, high, e⟩ : ∃ t : ℝ, 0 ≤ t ∧ t ≤ 1 ∧
        inner v b = -(norm b + 1) + t * (norm b + 1 - -(norm b + 1)) := by
      clear hM hN
      have := inner_within v b; have := le_abs (inner v b); have := norm_nonneg b
      have := times_le (norm_nonneg b) short
      have wide : 0 < 2 * (norm b + 1) := by grind
      have ⟨t, e⟩ := exists_quotient (inner v b + norm b + 1) wide
      exact ⟨t, le_of_times wide (by grind), le_of_times wide (by grind), by grind⟩
    refine le_chain (convex_on_line h _ b _ _ low high e) ?_
    have := times_le (gap_nonneg high) hM; have := times_le low hN
    clear e hM hN
    grind

/-- A chord to the unit sphere bounds the rise near u, and the opposite rise bounds the fall. -/
theorem convex_is_continuous {f : α → ℝ} (h : convex f) (C : α → Prop) : continuous_on C f := by
  intro u _ ε hε
  have ⟨M, bound⟩ := convex_bounded_nearby h u
  have ⟨δ, small, fine, high⟩ :=
    shortly_some (shortly_both (shortly_times (M - f u) hε) (shortly_le (ε := 1) (by grind)))
  have rise (w : α) (near : norm w ≤ δ) : f (moved u 1 w) ≤ f u + ε := by
    have ⟨k, large, e⟩ := exists_pos_quotient (a := 1) (by clear bound; grind) small
    have far := bound (moved origin k w) (by
      have := times_le (weakly large) near
      rw [norm_of_multiple w (weakly large)]; clear bound; grind)
    rw [moved_by_multiple, Semiring.one_mul] at far
    have := convex_part_way h u w k (weakly small) high e.symm
    have := times_le (weakly small) far
    clear bound e
    grind
  refine ⟨δ, small, fun v _ near => ?_⟩
  have forth := rise _ near
  have back := rise (minus origin (minus v u)) (by rwa [norm_swap, minus_origin])
  have both := convex_both_ways h u (minus v u) 1
  rw [moved_backwards] at back
  rw [moved_all_the_way] at forth both
  clear rise bound
  apply abs_le <;> grind

/-! Compactness, by filters: a bounded one can be refined until it converges, one axis at a time. -/

/-- The sets in L are large: they meet each other, and none is empty. -/
structure IsFilter (L : (α → Prop) → Prop) : Prop where
  wider : ∀ {A B : α → Prop}, L A → (∀ v, A v → B v) → L B
  meet : ∀ {A B : α → Prop}, L A → L B → L fun v => A v ∧ B v
  member : ∀ {A : α → Prop}, L A → ∃ v, A v

/-- The limit c is the lower limit of g. -/
theorem filter_settles {L : (α → Prop) → Prop} (h : IsFilter L) {g : α → ℝ} {R : ℝ}
    (bounded : L fun v => abs (g v) ≤ R) : ∃ K c, IsFilter K ∧ (∀ A, L A → K A) ∧
      ∀ δ, 0 < δ → K fun v => abs (g v - c) ≤ δ := by
  have ⟨c, upper, least⟩ := LeastUpperBounds.has_least (fun t => L fun v => t ≤ g v)
    ⟨-R, h.wider bounded fun v _ => by have := le_abs (g v); grind⟩
    ⟨R, fun t large => have ⟨v, one, other⟩ := h.member (h.meet large bounded)
      le_chain one (le_chain (le_abs _).1 other)⟩
  refine ⟨fun A => shortly fun δ => L fun v => g v ≤ c + δ → A v, c, ⟨?_, ?_, ?_⟩, ?_, ?_⟩
  · exact fun large k => shortly_imp large fun _ _ a => h.wider a fun v a near => k v (a near)
  · exact fun a b => shortly_imp (shortly_both a b) fun _ _ ⟨a, b⟩ =>
      h.wider (h.meet a b) fun _ ⟨a, b⟩ near => ⟨a near, b near⟩
  · intro A large
    have ⟨δ, small, a⟩ := shortly_some large
    refine byContradiction fun none => ?_
    have := upper (c + δ) (h.wider a fun v a => weakly (Std.not_le.1 fun near => none ⟨v, a near⟩))
    clear upper least none
    grind
  · exact fun A a => ⟨1, by clear upper least; grind, fun _ _ _ => h.wider a fun _ a _ => a⟩
  · intro δ small
    have below : L fun v => c - δ ≤ g v := byContradiction fun none => by
      have := least (c - δ) fun t large => weakly (Std.not_le.1 fun more =>
        none (h.wider large fun _ => le_chain more))
      clear upper least
      grind
    clear upper least
    exact ⟨δ, small, fun s _ _ => h.wider below fun v _ _ => by apply abs_le <;> grind⟩

theorem filter_clusters {L : (α → Prop) → Prop} (h : IsFilter L) {R : ℝ}
    (bounded : L fun v => norm v ≤ R) :
    ∃ p, ∀ A δ, L A → 0 < δ → ∃ v, A v ∧ norm (minus v p) ≤ δ := by
  have ⟨axes, spans⟩ := spanning_axes (α := α)
  suffices ∃ K p, IsFilter K ∧ (∀ A, L A → K A) ∧
      ∀ δ, 0 < δ → K fun v => norm (minus (combined (inner v) axes) p) ≤ δ by
    simp only [spans] at this
    have ⟨K, p, k, finer, near⟩ := this
    exact ⟨p, fun A δ a small => k.member (k.meet (finer A a) (near δ small))⟩
  clear spans
  induction axes with
  | nil => exact ⟨L, origin, h, fun _ a => a, fun δ small => h.wider bounded fun _ _ => by
      rw [combined, minus_origin, norm_origin]; exact weakly small⟩
  | cons b axes rest =>
    have ⟨J, p, j, finer, near⟩ := rest
    have ⟨K, c, k, finest, close⟩ := filter_settles j (g := (inner · b)) (R := norm b * R)
      (j.wider (finer _ bounded) fun v short =>
        le_chain (inner_comm v b ▸ inner_within b v) (times_le (norm_nonneg b) short))
    refine ⟨K, moved p c b, k, fun A a => finest A (finer A a), fun δ small => ?_⟩
    have ⟨ε, tiny, fine⟩ := shortly_some (shortly_times (1 + norm b) small)
    refine k.wider (k.meet (finest _ (near ε tiny)) (close ε tiny)) fun v ⟨one, other⟩ => ?_
    clear rest finer near finest close
    rw [combined]
    generalize combined (inner v) axes = w at one
    have := norm_detour (moved w (inner v b) b) (moved p (inner v b) b) (moved p c b)
    rw [show minus (moved w (inner v b) b) (moved p (inner v b) b) = minus w p from
        same_point fun _ => by clear this; multiply_out; grind,
      norm_multiple (u := minus (moved p _ b) _) (v := b) (abs_nonneg (inner v b - c))
        (by clear this; rw [abs_square]; multiply_out; grind)] at this
    have := times_le (norm_nonneg b) other
    grind

/-- The sublevel sets within the ball make a filter, and F is least at a cluster point of it. -/
theorem least_in_ball {C : α → Prop} {F : α → ℝ} {U : α} {R : ℝ} (closed : convex_set C)
    (steady : continuous_on C F) (start : C U)
    (within : ∀ u, C u → F u ≤ F U → ∃ v, C v ∧ F v ≤ F u ∧ norm v ≤ R) : attained C F := by
  let L (A : α → Prop) := ∃ w, C w ∧ ∀ v, C v → F v ≤ F w → norm v ≤ R → A v
  have lower {a b : α} (ha : C a) (hb : C b) : ∃ w, C w ∧ F w ≤ F a ∧ F w ≤ F b :=
    (Std.le_total (a := F a) (b := F b)).elim (⟨a, ha, same_le _, ·⟩) (⟨b, hb, ·, same_le _⟩)
  have filter : IsFilter L := by
    refine ⟨fun ⟨w, hw, a⟩ k => ⟨w, hw, fun v x y z => k v (a v x y z)⟩,
      fun ⟨_, ha, a⟩ ⟨_, hb, b⟩ => ?_, fun ⟨_, ha, a⟩ => ?_⟩
    · have ⟨w, hw, one, other⟩ := lower ha hb
      exact ⟨w, hw, fun v x y z => ⟨a v x (le_chain y one) z, b v x (le_chain y other) z⟩⟩
    · have ⟨w, hw, one, other⟩ := lower ha start
      have ⟨v, x, y, z⟩ := within w hw other
      exact ⟨v, a v x (le_chain y one) z⟩
  have ⟨p, cluster⟩ := filter_clusters filter (R := R) ⟨U, start, fun _ _ _ short => short⟩
  have feasible := closed.2 p fun δ => cluster C δ ⟨U, start, fun _ x _ _ => x⟩
  refine ⟨p, feasible, fun w hw => le_of_slack 1 fun ε hε => ?_⟩
  have ⟨δ, small, near⟩ := steady p feasible ε hε
  have ⟨v, ⟨x, y⟩, z⟩ := cluster (fun v => C v ∧ F v ≤ F w) δ ⟨w, hw, fun _ x y _ => ⟨x, y⟩⟩ small
  have := le_chain (le_abs _).2 (near v x z)
  clear near cluster filter lower within L
  grind
end
