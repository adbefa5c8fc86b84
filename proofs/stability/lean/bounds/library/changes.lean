/-! How fast a function of a point can change. -/

theorem close_both_ways {a b δ : ℝ} : abs (a - b) ≤ δ ↔ a ≤ b + δ ∧ b ≤ a + δ := by
  unfold abs; grind

rule changes_affine := fun u s v hs _ _ => by
  have := times_le hs (le_chain (le_abs _).1 (h2 v))
  have := times_le hs (le_chain (le_abs _).2 (h2 v))
  have := h1 u s v
  clear h2
  apply abs_le <;> grind
rule changes_constant := fun _ _ _ _ _ _ => by apply abs_le <;> grind
rule changes_same := fun u s v hs hu hv => by
  simp only [h2]
  exact le_chain (h1 u s v hs (h4 _ hu) (h4 _ hv)) (times_le hs (h3 v))
rule changes_step := fun u s v hs hu hv =>
  le_chain (size_of_step (h1 u s v hs hu hv) (h2 u s v hs hu hv) h3) (by grind)
rule changes_compose := fun u s v hs hu hv => le_chain (h1.2 _ _ (h3 _ hu) (h3 _ hv))
  (le_chain (times_le h1.1 (h2 u s v hs hu hv)) (by clear h3; grind))
rule changes_product := fun u s v hs hu hv => by
  refine Rule.size_same _ _ _ _ (Rule.size_add _ _ _ _
    (Rule.size_mul _ _ _ _ (h4 _ hv) (h1 u s v hs hu hv))
    (Rule.size_mul _ _ _ _ (h3 _ hu) (h2 u s v hs hu hv))) ?_ ?_ <;> clear h3 h4 <;> grind
rule changes_maximum := fun u s v hs hu hv => by
  have := close_both_ways.1 (h1 u s v hs hu hv); have := close_both_ways.1 (h2 u s v hs hu hv)
  simp only [close_both_ways, maximum] at *
  grind
rule changes_where := by unfold when; split <;> assumption
rule changes_sum := holds_of_sum (changes D) (Rule.changes_constant D 0)
  (fun E f H g h k => Rule.changes_step D E f H g 1 1 h k (abs_le (same_le 1) (by grind))) E f h1
rule changes_total := by
  simpa only [total_const] using holds_of_total (changes D) (Rule.changes_constant D 0)
    (fun E f H g h k => Rule.changes_step D E f H g 1 1 h k (abs_le (same_le 1) (by grind)))
    (fun _ => E) f S fun r k => h2 r (h1 r k)

/-- F rises with its entries, and follows a shift of them all. -/
theorem changes_by_shift {α : Type} [Space α] {m : Nat} {D : α → Prop} {E : α → ℝ}
    {f : α → Vec m} (F : Vec m → ℝ) (h : ∀ j, changes D E (f · j))
    (shift : ∀ x y δ, (∀ j, x j ≤ y j + δ) → F x ≤ F y + δ) : changes D E fun u => F (f u) :=
  fun u s v hs hu hv => close_both_ways.2
    ⟨shift _ _ _ fun j => (close_both_ways.1 (h j u s v hs hu hv)).1,
      shift _ _ _ fun j => (close_both_ways.1 (h j u s v hs hu hv)).2⟩
rule changes_largest := changes_by_shift (greatest m) h1 fun _ y δ h =>
  Rule.largest_at_most _ _ fun j =>
    le_chain (h j) ((OrderedAdd.add_le_left_iff δ).1 (le_greatest y j))

theorem sorted_falls : ∀ l : List ℝ, (l.foldr inserted []).Pairwise (· ≥ ·)
  | [] => .nil
  | a :: l => by
    have falls := sorted_falls l
    rw [List.foldr]
    generalize l.foldr inserted [] = k at falls
    induction falls with
    | nil => exact List.pairwise_singleton _ _
    | @cons b k first others rest =>
      rw [inserted]
      split
      · next h =>
        exact .cons (List.forall_mem_cons.2 ⟨h, fun c m => le_chain (first c m) h⟩)
          (.cons first others)
      · next h =>
        exact .cons (fun c m => (List.mem_cons.1 ((inserted_permutes a k).subset m)).elim
          (· ▸ weakly (Std.not_le.1 h)) (first c)) rest
/-- The entry at i in a falling list reaches τ just if more than i entries do. -/
theorem reached_by_count {l : List ℝ} (falls : l.Pairwise (· ≥ ·)) (τ : ℝ) :
    ∀ i < l.length, τ ≤ l.getD i 0 ↔ i < l.countP fun a => τ ≤ a := by
  induction falls with
  | nil => exact nofun
  | @cons b l first _ rest =>
    intro i inside
    have none (h : ¬τ ≤ b) : (l.countP fun a => τ ≤ a) = 0 :=
      List.countP_eq_zero.2 fun a m k => h (le_chain (of_decide_eq_true k) (first a m))
    cases i with
    | zero => by_cases h : τ ≤ b <;> simp [h, none]
    | succ i =>
      rw [List.getD_cons_succ, rest i (Nat.lt_of_succ_lt_succ inside)]
      by_cases h : τ ≤ b <;> simp [h, none]
rule changes_descending := changes_by_shift (descending m · i) h1 fun x y δ h => by
  have counted (v : Vec m) (τ : ℝ) :
      τ ≤ descending m v i ↔ i < (List.finRange m).countP fun j => τ ≤ v j := by
    rw [descending, reached_by_count (sorted_falls _), (sorting_permutes _).countP_eq,
      entries_in_order, List.countP_map]
    · rfl
    · simp [(sorting_permutes _).length_eq, entries_in_order]
  have := (counted y (descending m x i - δ)).2 (Nat.lt_of_lt_of_le ((counted x _).1 (same_le _))
    (List.countP_mono_left fun j _ k => _root_.decide_eq_true (by
      have := le_chain (of_decide_eq_true k) (h j); clear counted h h1 k; grind)))
  clear counted h h1
  grind
rule changes_following := by
  unfold following
  split
  · exact h1 _
  · intro u s v hs hu hv
    have := le_chain (abs_nonneg _) (h1 i u s v hs hu hv)
    clear h1
    apply abs_le <;> grind

theorem log_shifted {a b δ : ℝ} (ha : 0 < a) (hb : 0 < b) : log a ≤ log b + δ ↔ a ≤ exp δ * b := by
  rw [show exp δ * b = exp (log b + δ) by rw [exp_add, exp_log hb, CommSemiring.mul_comm]]
  exact ⟨fun h => exp_log ha ▸ exp_le h, fun h => le_of_exp ((exp_log ha).symm ▸ h)⟩
rule changes_log_sum :=
  changes_by_shift (fun x => log (∑ j < m, exp (x j))) h1 fun x y δ h => by
    rw [log_shifted (Rule.sum_positive _ fun _ => exp_pos _)
      (Rule.sum_positive _ fun _ => exp_pos _), ← sum_times]
    exact sum_le fun j => by rw [← exp_add, Semiring.add_comm]; exact exp_le (h j)
rule changes_log_add := fun u s v hs hu hv => by
  have pos (u : α) := add_pos_left (h3 u) (weakly (h4 u))
  have one := h1 u s v hs hu hv; have other := h2 u s v hs hu hv
  simp only [close_both_ways, log_shifted, h3, h4, pos] at one other ⊢
  clear pos h3 h4
  grind

section
variable {α : Type} [Space α] [Euclidean α] {Q f : α → ℝ}
/-- The triangle inequality, for the three sides at once. -/
theorem length_of_move (h : squares Q f) (u v : α) (s : ℝ) :
    abs (sqrt (f (moved u s v)) - sqrt (f u)) ≤ abs s * sqrt (Q v) ∧
    abs s * sqrt (Q v) ≤ sqrt (f (moved u s v)) + sqrt (f u) := by
  have ⟨b, line⟩ := lengths_on_line h u v
  have ⟨square, size⟩ := line s 0
  rw [moved_zero] at size
  have start := sqrt_square (h u v).1
  have step : (abs s * sqrt (Q v)) ^ 2 = s ^ 2 * Q v := by
    rw [CommSemiring.mul_pow, abs_square, sqrt_square (h u v).2.1]
  have ⟨_, _⟩ := Rule.between_size _ _ size
  clear line size
  refine ⟨le_of_square (mul_nonneg (abs_nonneg s) (sqrt_nonneg _)) ?_,
    le_of_square (add_nonneg (sqrt_nonneg _) (sqrt_nonneg _)) ?_⟩ <;> rw [step] <;> clear step
  · rw [abs_square]; grind
  · grind
end
rule changes_length := fun u s v hs _ _ => by
  simpa only [abs_of_nonneg hs] using (length_of_move h1 u v s).1
rule changes_by_growth := by
  -- Far along a line the bound is linear, and a chord to there bounds the slope.
  have rise (u v : α) (s : ℝ) : f (moved u s v) ≤ f u + abs s * (G * sqrt (Q v)) := by
    let K := c + abs G * (sqrt (P u) + sqrt (P origin))
    have linear (s : ℝ) : f (moved u s v) ≤ K + abs s * (G * sqrt (Q v)) := by
      have ⟨one, two⟩ := length_of_move h2 u v s
      have ⟨three, four⟩ := length_of_move h2 origin (moved u s v) 1
      have whole_way := moved_all_the_way origin (moved u s v)
      rw [minus_origin] at whole_way
      rw [whole_way, abs_of_nonneg unit_nonneg] at three four
      rw [close_both_ways] at one three
      have bound := h3 (moved u s v)
      clear h3 whole_way
      have close : abs (sqrt (Q (moved u s v)) - abs s * sqrt (Q v)) ≤
        sqrt (P u) + sqrt (P origin) := by clear bound; apply abs_le <;> grind
      have := le_chain (le_abs _).1 (Rule.size_mul G _ _ _ (same_le _) close)
      clear one two three four close
      grind
    clear h3
    refine le_of_slack 1 fun ε hε => ?_
    have ⟨t, low, fine, high⟩ := shortly_some
      (shortly_both (shortly_times (K - f u) hε) (shortly_le one_pos))
    have ⟨b, e⟩ := exists_quotient s low
    have far := times_le (weakly low) (linear b)
    have chord := convex_part_way h1 u v b (weakly low) high e.symm
    rw [Rule.abs_scaled t s b (weakly low) (.inl e.symm)]
    clear linear e
    generalize K = k at *
    grind
  intro u s v hs _ _
  have back := rise (moved u s v) v (-s)
  rw [moved_twice, AddCommGroup.add_neg_cancel, moved_zero, abs_minus] at back
  simpa only [close_both_ways, abs_of_nonneg hs] using And.intro (rise u v s) back
rule changes_rows := by
  obtain ⟨kept, removed, added, first, second, rfl, rfl⟩ := h1
  have part (l : List ρ) (h : ∀ r ∈ l, A r) := Rule.changes_total l A D E f h h4
  have shared := part kept fun r m => h2 r (first.symm.subset (List.mem_append_left _ m))
  have lost := part removed fun r m => h2 r (first.symm.subset (List.mem_append_right _ m))
  have gained := part added fun r m => h3 r (second.symm.subset (List.mem_append_right _ m))
  rw [rows_perm first, rows_append] at h8
  refine Rule.changes_same D _ _ _ _ D (Rule.changes_step _ _ _ _ _ (-b) b
    (Rule.changes_step _ _ _ _ _ a a
      (Rule.changes_step _ _ _ _ _ (a - b) _ (Rule.changes_constant D 0) shared (same_le _))
      lost (le_of_eqs (abs_of_nonneg h5) rfl (same_le a)))
    gained (le_of_eqs ((abs_minus b).trans (abs_of_nonneg h6)) rfl (same_le b)))
    (fun u => ?_) (fun u => le_chain ?_ (h9 u)) fun _ h => h
  · rw [total_perm first, total_perm second, total_append, total_append]
    clear part h2 h3 h4 h7 h8 h9 first second
    grind
  · have := times_le (h7 u) h8
    clear part h2 h3 h4 h7 h8 h9 first second
    grind
rule changes_between := by
  simpa only [moved_all_the_way, Semiring.one_mul] using
    h1 V 1 (minus U V) unit_nonneg h3 ((moved_all_the_way V U).symm ▸ h2)

/-! Slopes at one point. -/

/-- The slope of φ just after 0 is at least m. -/
def sets_off (m : ℝ) (φ : ℝ → ℝ) : Prop := ∀ ε, 0 < ε → shortly fun s => φ 0 + s * (m - ε) ≤ φ s

section
variable {α : Type} [Space α] [Euclidean α] {E f : α → ℝ} {u : α}
theorem steep_shortly : steep u E f ↔ ∀ v ε, 0 < ε → shortly fun s =>
    f (moved u s v) ≤ f u + s * (E v + ε) ∧ f u ≤ f (moved u s v) + s * (E v + ε) := by
  simp only [steep, close_both_ways]
  refine ⟨fun h v ε hε => (h v ε hε).imp fun _ k => ⟨k.1, fun s low => k.2 s (weakly low)⟩,
    fun h v ε hε => (h v ε hε).imp fun _ k => ⟨k.1, fun s low high => ?_⟩⟩
  by_cases zero : s = 0
  · rw [zero, moved_zero]; clear h k; grind
  · exact k.2 s (by clear h k; grind) high
theorem above_of_sets_off (h : convex f) {m : ℝ} {v : α} (k : sets_off m fun s => f (moved u s v))
    {s : ℝ} (hs : 0 ≤ s) : f u + s * m ≤ f (moved u s v) := by
  by_cases zero : s = 0
  · rw [zero, moved_zero]; grind
  have positive : 0 < s := by grind
  refine le_of_slack s fun ε hε => ?_
  have ⟨r, low, start, high⟩ := shortly_some (shortly_both (k ε hε) (shortly_le positive))
  have ⟨t, share, e⟩ := exists_pos_quotient low positive
  have chord := convex_part_way h u v s (s := r) (weakly share) (le_of_times positive (by grind))
    (by grind)
  simp only [moved_zero] at start
  generalize f (moved u r v) = y at *
  subst e
  exact le_of_times share (by grind)
end

rule steep_anywhere := fun v ε hε => ⟨ε, hε, fun s low _ =>
  le_chain (h1 U s v low trivial trivial) (times_le low (by grind))⟩
rule steep_in_the_limit := fun v ε hε => by
  have sign := le_chain (norm_nonneg U) h3
  have ⟨η, tiny, fine⟩ := shortly_some (shortly_times (N v) hε)
  have ⟨r, positive, near⟩ := h2 R sign η tiny
  have bound := times_le (h4 v) (close_both_ways.1 (near (R + r) (add_nonneg sign (weakly positive))
    (by clear near h1 h4; apply abs_le <;> grind))).1
  have wider := h1 (R + r) (by clear near h1 h4; grind)
  have := times_le (h4 v) h5
  clear near h1 h4
  have ⟨δ, small, short⟩ := shortly_some (shortly_times (norm v) positive)
  refine ⟨δ, small, fun s low high => le_chain (wider U s v low (by grind) ?_)
    (times_le low (by grind))⟩
  have := norm_moved_le U v low; have := times_le (norm_nonneg v) high
  clear bound fine
  grind

rule above_tangent := fun s v hs => by
  have := above_of_sets_off h1 (u := U) (m := -E v) (v := v) (fun ε hε =>
    shortly_imp (steep_shortly.1 h2 v ε hε) fun _ _ _ => by simp only [moved_zero]; grind) hs
  grind
rule above_least := fun s v _ => by have := h1 (moved U s v); clear h1; grind
rule above_even := fun s v hs => by
  suffices sets_off (-E v) fun s => f (moved origin s v) by
    have := above_of_sets_off h1 this hs; clear h3 h4; grind
  refine fun ε hε => shortly_imp (shortly_both (steep_shortly.1 h2 v ε hε)
    (steep_shortly.1 h2 (minus origin v) ε hε)) fun t _ ⟨⟨_, forth⟩, back, _⟩ => ?_
  have even := h3 (moved origin t v)
  have both := convex_both_ways h1 origin v t
  simp only [h4, moved_backwards, moved_zero] at back ⊢
  clear h3 h4
  rw [show minus origin (moved origin t v) = moved origin (-t) v from
    same_point fun _ => by multiply_out; grind] at even
  grind
rule above_step := fun s v hs => by have := h1 s v hs; have := times_le h3 (h2 s v hs); grind
rule above_total := by
  simpa only [total_const] using holds_of_total (above U)
    (Rule.above_least _ U fun _ => same_le 0)
    (fun E f H g h k => Rule.above_step U E f H g 1 h k unit_nonneg)
    (fun _ => E) f S fun r k => h2 r (h1 r k)
rule above_same := fun s v hs => by
  have := h1 s v hs; have := times_le hs (h3 v)
  simp only [h2]
  clear h2 h3
  grind
rule above_at := by
  simpa only [moved_all_the_way, Semiring.one_mul] using h1 1 (minus V U) unit_nonneg

section
variable {φ : ℝ → ℝ} {e q m : ℝ}
/-- The slope at x is at least m + q·xᵉ⁻¹. Adding that up over N steps of length h gives m + q/e,
less what two steps add. -/
theorem bent_above_tangent (h : bent e q φ) (he : 1 < e) (start : sets_off m φ) :
    φ 0 + m + q / e ≤ φ 1 := by
  suffices ∀ k, 0 ≤ k → bent e (e * k) φ → φ 0 + m + k ≤ φ 1 by
    rcases Std.le_total (a := 0) (b := q) with sign | sign
    · exact this _ (div_nonneg sign (by clear this; grind))
        (by rwa [show e * (q / e) = q by clear this; grind])
    · have flat := this 0 (same_le 0) ((Semiring.mul_zero e).symm ▸ bent_flat h e)
      clear this
      have : q / e ≤ 0 := div_le_of (Std.lt_trans one_pos he) (by rwa [Semiring.mul_zero])
      grind
  clear h
  refine fun k sign h => le_of_slack (1 + 2 * e * k) fun ε hε => ?_
  have ⟨N, s, positive, whole_way, first, short⟩ :=
    shortly_share (shortly_both (start ε hε) (shortly_le hε))
  have climb (n : Nat) : ∀ x, x = real n * s + s → x ≤ 1 →
      φ 0 + x * (m - ε) + k * power (x - s - s) e ≤ φ x := by
    clear whole_way short
    induction n with
    | zero =>
      intro x place _
      obtain rfl : x = s := by rw [real_zero] at place; clear first; grind
      rw [power_of_nonpos (by grind)]
      grind
    | succ n rest =>
      intro y place high
      have := mul_nonneg (real_nonneg n) (weakly positive)
      obtain ⟨x, before, rfl⟩ : ∃ x, x = real n * s + s ∧ y = x + s :=
        ⟨_, rfl, by rw [real_succ] at place; clear rest; grind⟩
      have ⟨sx, next, inside⟩ : s ≤ x ∧ x < x + s ∧ x ≤ 1 := by clear rest place; grind
      have so_far := rest x before inside
      clear rest place before this
      have := times_le (weakly positive) (h 0 s x (x + s) (same_le 0) positive sx next high)
      have := times_le (weakly positive) (slope_at_least (φ := φ) (c := m - ε) positive (by grind))
      have := times_le sign (tangent_below_power (weakly he) (x - s) (x - s - s))
      rw [rise_by_slope φ next, show x + s - s - s = x - s by grind]
      grind
  obtain _ | n := N
  · rw [real_zero] at whole_way; clear climb; grind
  rw [real_succ] at whole_way
  have top := climb n 1 (by clear climb; grind) (same_le 1)
  clear climb whole_way first
  have close := times_le sign (tangent_below_power (weakly he) 1 (1 - s - s))
  rw [one_power, one_power] at close
  have := times_le (mul_nonneg (le_chain unit_nonneg (weakly he)) sign) short
  grind

/-- If φ is least at 1, its slope ends at most at 0, after rising by q. -/
theorem bent_before_least (h : bent e q φ) (he : 1 < e) (start : sets_off (-m) φ)
    (least : ∀ s, 0 ≤ s → s ≤ 1 → φ 1 ≤ φ s) : q ≤ m := by
  suffices ∀ q, 0 ≤ q → bent e q φ → q ≤ m from (Std.le_total (a := 0) (b := q)).elim
    (this q · h) (le_chain · (this 0 (same_le 0) (bent_flat h e)))
  clear h
  refine fun q sign h => le_of_slack 2 fun ε hε => ?_
  have ⟨s, positive, first, short, fine⟩ := shortly_some (shortly_both (start ε hε)
    (shortly_both (shortly_times 3 one_pos) (shortly_times (2 * e * q) hε)))
  have ⟨low, middle, next, gap⟩ : 0 ≤ 1 - s ∧ s ≤ 1 - s ∧ 1 - s < 1 ∧ 0 ≤ 1 - s - s := by
    clear least; grind
  have last := least (1 - s) low (weakly next)
  clear least
  have := h 0 s (1 - s) 1 (same_le 0) positive middle next (same_le 1)
  have := slope_at_least (φ := φ) (c := -m - ε) positive (by grind)
  have := slope_at_most (φ := φ) (c := 0) next (by grind)
  have close := times_le sign (power_above_line gap (weakly he))
  rw [power_peel gap] at close
  have := mul_nonneg (mul_nonneg sign (power_nonneg (1 - s - s) (e - 1))) (weakly positive)
  clear first last
  grind
end

theorem curved_above_tangent {α : Type} [Space α] [Euclidean α] {D : α → Prop} {e m : ℝ}
    {Q f : α → ℝ} {u v : α} (h : curved D e Q f) (hu : D u) (hv : D v) (he : 1 < e)
    (start : ∀ ε, 0 < ε → shortly fun s => s ≤ 1 → f u + s * (m - ε) ≤ f (between u v s)) :
    f u + m + Q (minus v u) / e ≤ f v := by
  simpa only [between_zero, between_one] using bent_above_tangent (m := m) (curved_along h hu hv) he
    fun ε hε => shortly_imp (shortly_both (start ε hε) (shortly_le one_pos)) fun _ _ k => by
      simpa only [between_zero] using k.1 k.2
/-- The same, from a line that is below f on the whole segment. -/
theorem curved_above_line {α : Type} [Space α] [Euclidean α] {D : α → Prop} {e : ℝ}
    {Q f : α → ℝ} {u v : α} (h : curved D e Q f) (hu : D u) (hv : D v) (he : 1 < e) (m : ℝ)
    (line : ∀ s, 0 ≤ s → s ≤ 1 → f u + s * m ≤ f (between u v s)) :
    f u + m + Q (minus v u) / e ≤ f v :=
  curved_above_tangent h hu hv he fun ε hε => ⟨ε, hε, fun s low _ high => by
    have := line s (weakly low) high; have := mul_pos low hε; clear line; grind⟩
rule tangent := by
  have := curved_above_line h1 h3 h4 h5 (-E (minus V U)) fun s low _ =>
    le_of_eqs (by grind) rfl (h2 s (minus V U) low)
  simpa only [Ring.sub_eq_add_neg] using this
