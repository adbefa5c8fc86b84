/-! Sums over the features and over the rows. -/

theorem sum_le : ∀ {m : Nat} {f g : Vec m}, (∀ j, f j ≤ g j) → sum m f ≤ sum m g
  | 0, _, _, _ => same_le 0
  | m + 1, _, _, h => add_le_add (h 0) (sum_le fun j : Fin m => h j.succ)
theorem sum_add : ∀ {m : Nat} (f g : Vec m), (∑ j < m, (f j + g j)) = sum m f + sum m g
  | 0, _, _ => (Semiring.add_zero 0).symm
  | _ + 1, f, g => by simp only [sum]; rw [sum_add]; grind
theorem sum_times (c : ℝ) : ∀ {m : Nat} (f : Vec m), (∑ j < m, c * f j) = c * sum m f
  | 0, _ => (Semiring.mul_zero c).symm
  | _ + 1, f => by simp only [sum]; rw [sum_times c, Semiring.left_distrib]
theorem sum_const (c : ℝ) : ∀ m : Nat, (∑ j < m, c) = real m * c
  | 0 => by rw [sum, real_zero, Semiring.zero_mul]
  | m + 1 => by simp only [sum, real_succ, sum_const c m]; grind

section
variable {m : Nat} {f g : Vec m} {c : ℝ}
theorem sum_congr (h : ∀ j, f j = g j) : sum m f = sum m g := congrArg (sum m) (funext h)
theorem sum_zero (h : ∀ j, f j = 0) : sum m f = 0 := by
  rw [sum_congr h, sum_const, Semiring.mul_zero]
theorem sum_nonneg (h : ∀ j, 0 ≤ f j) : 0 ≤ sum m f :=
  le_of_eqs (sum_zero fun _ => rfl).symm rfl (sum_le h)
theorem sum_squares_nonneg (f : Vec m) : 0 ≤ ∑ j < m, f j ^ 2 := sum_nonneg fun _ => square_nonneg _
theorem real_pos_of_nonzero (m : Nat) [NeZero m] : 0 < real m :=
  pos_of_le one_pos (one_le_real (Nat.pos_of_neZero m))
end

theorem le_sum : ∀ {m : Nat} {f : Vec m}, (∀ j, 0 ≤ f j) → ∀ i, f i ≤ sum m f
  | m + 1, f, h, i => by
    cases i using Fin.cases with
    | zero =>
      exact le_of_eqs (Semiring.add_zero _).symm rfl
        (add_le_add (same_le _) (sum_nonneg fun j : Fin m => h j.succ))
    | succ i =>
      exact le_of_eqs (AddCommMonoid.zero_add _).symm rfl
        (add_le_add (h 0) (le_sum (fun j : Fin m => h j.succ) i))
theorem abs_sum : ∀ {m : Nat} (f : Vec m), abs (sum m f) ≤ ∑ j < m, abs (f j)
  | 0, _ => le_of_eqs (abs_of_nonneg (same_le 0)) rfl (same_le 0)
  | _ + 1, _ => le_chain (abs_add _ _) (add_le_add (same_le _) (abs_sum _))
/-- The inequality of Cauchy and Schwarz. -/
theorem sum_cauchy : ∀ {m : Nat} (f g : Vec m),
    (∑ j < m, f j * g j) ^ 2 ≤ (∑ j < m, f j ^ 2) * ∑ j < m, g j ^ 2
  | 0, _, _ => le_of_eqs (Semiring.pow_two _) rfl (same_le _)
  | _ + 1, _, _ => Rule.cauchy_add _ _ _ _ _ _ (le_of_eqs (CommSemiring.mul_pow _ _ 2) rfl
      (same_le _)) (sum_cauchy _ _) (square_nonneg _) (square_nonneg _) (sum_squares_nonneg _)
    (sum_squares_nonneg _)
theorem root_of_sum {e : ℝ} (low : 0 < e) (high : e ≤ 1) : ∀ {m : Nat} {f : Vec m},
    (∀ j, 0 ≤ f j) → power (sum m f) e ≤ ∑ j < m, power (f j) e
  | 0, _, _ => le_of_eqs (zero_power e) rfl (same_le 0)
  | m + 1, _, h => le_chain (root_subadditive (h 0) (sum_nonneg fun j : Fin m => h j.succ) low high)
    (add_le_add (same_le _) (root_of_sum low high fun j : Fin m => h j.succ))
/-- Each power lies above the tangent at the mean. -/
theorem power_of_sum {m : Nat} [NeZero m] {f : Vec m} {e : ℝ} (high : 1 ≤ e) (h : ∀ j, 0 ≤ f j) :
    power (sum m f) e ≤ power (real m) (e - 1) * ∑ j < m, power (f j) e := by
  have positive := real_pos_of_nonzero m
  have sign := div_nonneg (sum_nonneg h) (weakly positive)
  have mean := times_quotient (sum m f) positive
  generalize sum m f / real m = c at sign mean
  have tangents := sum_le fun j => power_above_tangent sign (h j) high
  simp only [Ring.sub_eq_add_neg (f _), sum_add, sum_times, sum_const, ← mean] at tangents
  rw [← mean, power_mul (weakly positive) sign, power_peel (weakly positive), Semiring.mul_assoc]
  exact times_le (power_nonneg _ _) (le_of_eqs (by clear h mean tangents; grind) rfl tangents)

rule position_between := ⟨one_le_position i, position_le i⟩
rule sum_same := sum_congr h1
rule sum_constant := (sum_congr h1).trans (sum_const c m)
rule sum_first := by
  obtain ⟨k, rfl⟩ := Nat.exists_eq_succ_of_ne_zero (NeZero.ne m)
  have first : position (0 : Fin (k + 1)) = 1 := by
    rw [position, Fin.val_zero, real_succ, real_zero, AddCommMonoid.zero_add]
  have later (j : Fin k) : position j.succ ≠ 1 := by
    have := one_le_position j
    rw [show position j.succ = position j + 1 from real_succ _]
    clear h1 first
    grind
  rw [sum, h1 0, when_true first, sum_zero fun j => (h1 _).trans (when_false (later j)),
    Semiring.add_zero]
rule sum_scaled := (sum_congr h1).trans (sum_times c g)
rule sum_split := by rw [sum_congr h1, sum_add, sum_times]
rule sum_nonnegative := sum_nonneg h1
rule sum_positive := pos_of_le (h1 0) (le_sum (fun j => weakly (h1 j)) 0)
rule sum_at_most := sum_times c g ▸ sum_le h1
rule entry_below_sum := le_sum h1 i
rule size_sum := le_chain (abs_sum f) (sum_const A m ▸ sum_le h1)
rule cauchy := sum_cauchy f g
rule sum_of_sizes := by
  apply le_of_square (mul_nonneg (sqrt_nonneg _) (sqrt_nonneg _))
  rw [CommSemiring.mul_pow, sqrt_square (real_nonneg m), sqrt_square (sum_squares_nonneg f)]
  simpa only [Semiring.one_mul, Semiring.one_pow, abs_square, sum_const, Semiring.mul_one]
    using sum_cauchy (fun _ => 1) fun j => abs (f j)
rule high_powers := by
  apply div_le_of (power_pos (real_pos_of_nonzero m) _)
  simp only [power_sqrt (sum_squares_nonneg f), ← power_square]
  exact power_of_sum (by grind) fun _ => square_nonneg _
rule low_powers := by
  simp only [power_sqrt (sum_squares_nonneg f), ← power_square]
  exact root_of_sum (by grind) (by grind) fun _ => square_nonneg _
rule only_entry := by
  obtain rfl : m = 1 := byContradiction fun other => by
    have := real_le (k := 1 + 1) (l := m) (by have := NeZero.ne m; omega)
    rw [real_add, h1] at this
    have := one_le_real (Nat.le_refl 1)
    grind
  rw [show i = 0 by omega]
  exact (Semiring.add_zero _).symm

/-! The largest entry and the sorted entries are among the entries. -/
theorem le_greatest : ∀ {m : Nat} (v : Vec m) (j : Fin m), v j ≤ greatest m v
  | 1, _, j => by rw [show j = 0 by omega]; exact same_le _
  | m + 2, v, j => by
    cases j using Fin.cases with
    | zero => exact le_maximum_left _ _
    | succ i =>
      exact le_chain (le_greatest (fun j : Fin (m + 1) => v j.succ) i) (le_maximum_right _ _)
theorem greatest_is_entry : ∀ {m : Nat} [NeZero m] (v : Vec m), ∃ j, greatest m v = v j
  | 0, h, _ => (h.out rfl).elim
  | 1, _, _ => ⟨0, rfl⟩
  | m + 2, _, v => by
    have ⟨j, rest⟩ := greatest_is_entry fun j : Fin (m + 1) => v j.succ
    show ∃ j, maximum (v 0) (greatest (m + 1) fun j => v j.succ) = v j
    rw [rest, maximum]
    split <;> exact ⟨_, rfl⟩
theorem entries_eq_ofFn : ∀ {m : Nat} (v : Vec m), entries m v = List.ofFn v
  | 0, _ => List.ofFn_zero.symm
  | _ + 1, _ => by rw [entries, entries_eq_ofFn, List.ofFn_succ]
theorem inserted_permutes (a : ℝ) : ∀ l : List ℝ, (inserted a l).Perm (a :: l)
  | [] => .refl _
  | b :: l => by
    rw [inserted]
    split
    · exact .refl _
    · exact ((inserted_permutes a l).cons b).trans (.swap a b l)
theorem sorting_permutes : ∀ l : List ℝ, (l.foldr inserted []).Perm l
  | [] => .refl _
  | a :: l => (inserted_permutes a _).trans ((sorting_permutes l).cons a)
theorem descending_is_entry {m : Nat} (v : Vec m) (i : Fin m) : ∃ j, descending m v i = v j := by
  have same := sorting_permutes (List.ofFn v)
  have inside : i < ((List.ofFn v).foldr inserted []).length := by
    rw [same.length_eq, List.length_ofFn]; exact i.isLt
  have ⟨j, found⟩ := List.mem_ofFn.1 (same.subset (List.getElem_mem inside))
  exact ⟨j, by rw [descending, entries_eq_ofFn, found, List.getElem_eq_getD 0]⟩

rule largest_same := congrArg (greatest m) (funext h1)
rule largest_constant := (greatest_is_entry f).elim fun j e => e.trans (h1 j)
rule largest_at_most := (greatest_is_entry f).elim fun j e => le_of_eqs e rfl (h1 j)
rule entry_below_largest := le_greatest f i
rule size_largest := (greatest_is_entry f).elim fun j e => le_of_eqs (congrArg abs e) rfl (h1 j)
rule descending_same := congrArg (descending m · i) (funext h1)
rule descending_constant := (descending_is_entry f i).elim fun j e => e.trans (h1 j)
rule descending_at_least := (descending_is_entry f i).elim fun j e => le_of_eqs rfl e (h1 j)
rule size_descending :=
  (descending_is_entry f i).elim fun j e => le_of_eqs (congrArg abs e) rfl (h1 j)
rule following_scaled := by
  unfold following
  split
  · exact h1 _
  · exact (Semiring.mul_zero c).symm
rule following_constant := by
  refine (dif_pos (Nat.lt_of_not_le fun last => ?_)).trans (h1 _)
  have : real m ≤ position i := real_le last
  clear h1
  grind
rule size_following := by
  unfold following
  split
  · exact h1 _
  · exact le_of_eqs (abs_of_nonneg (same_le 0)) rfl (le_chain (abs_nonneg _) (h1 i))

section
variable {ρ : Type} {S T : List ρ} {f g : ρ → ℝ} {c : ℝ}
theorem rows_nil : rows ([] : List ρ) = 0 := real_zero
theorem rows_cons (r : ρ) (S : List ρ) : rows (r :: S) = rows S + 1 := real_succ _
theorem rows_nonneg (S : List ρ) : 0 ≤ rows S := real_nonneg _
theorem rows_append (S T : List ρ) : rows (S ++ T) = rows S + rows T := by
  simp only [rows, List.length_append, real_add]
theorem rows_perm (h : S.Perm T) : rows S = rows T := congrArg real h.length_eq
theorem total_le (h : ∀ r ∈ S, f r ≤ g r) : total S f ≤ total S g := by
  induction S with
  | nil => exact same_le 0
  | cons r S rest => exact add_le_add (h r (.head _)) (rest fun q member => h q (.tail _ member))
theorem total_congr (h : ∀ r ∈ S, f r = g r) : total S f = total S g :=
  Std.le_antisymm (total_le fun r member => h r member ▸ same_le _)
    (total_le fun r member => h r member ▸ same_le _)
theorem total_const (S : List ρ) (c : ℝ) : (∑ r ∈ S, c) = rows S * c := by
  induction S <;> simp only [total, rows_nil, rows_cons] <;> grind
theorem total_add (S : List ρ) (f g : ρ → ℝ) : (∑ r ∈ S, (f r + g r)) = total S f + total S g := by
  induction S <;> simp only [total] <;> grind
theorem total_sub (S : List ρ) (f g : ρ → ℝ) : (∑ r ∈ S, (f r - g r)) = total S f - total S g := by
  induction S <;> simp only [total] <;> grind
theorem total_times (S : List ρ) (c : ℝ) (f : ρ → ℝ) : (∑ r ∈ S, c * f r) = c * total S f := by
  induction S <;> simp only [total] <;> grind
theorem total_le_const (h : ∀ r ∈ S, f r ≤ c) : total S f ≤ rows S * c :=
  total_const S c ▸ total_le h
theorem total_nonneg (h : ∀ r ∈ S, 0 ≤ f r) : 0 ≤ total S f :=
  le_of_eqs ((total_const S 0).trans (Semiring.mul_zero _)).symm rfl (total_le h)
theorem total_append (S T : List ρ) (f : ρ → ℝ) : total (S ++ T) f = total S f + total T f := by
  induction S <;> simp only [total, List.nil_append, List.cons_append] <;> grind
theorem total_perm (h : S.Perm T) (f : ρ → ℝ) : total S f = total T f := by
  induction h with
  | nil => rfl
  | cons r _ rest => exact congrArg (f r + ·) rest
  | swap => exact AddCommMonoid.add_left_comm _ _ _
  | trans _ _ first second => exact first.trans second
end

rule total_same := total_congr fun r member => h2 r (h1 r member)
rule total_constant := (Rule.total_same S A f _ h1 h2).trans (total_const S c)
rule total_scaled := (Rule.total_same S A f _ h1 h2).trans (total_times S c g)
rule total_split := by rw [Rule.total_same S A f _ h1 h2, total_add, total_times]
rule total_at_most := total_le_const fun r member => h2 r (h1 r member)
rule total_at_least := by
  rw [← total_const, ← total_times, ← total_add]
  exact total_le fun r member => h2 r (h1 r member)
rule total_nonnegative := total_nonneg fun r member => h2 r (h1 r member)
rule total_one_more := by
  have ⟨r, meets, same⟩ := h1
  rw [total_perm same, total, h2 r meets, Semiring.add_comm]
rule total_without := by
  obtain ⟨kept, removed, added, hS, hT, rfl, _⟩ := h1
  have := total_le_const fun r member =>
    h3 r (h2 r (hS.symm.subset (List.mem_append_right _ member)))
  have := total_nonneg (S := added) fun r _ => h4 r
  rw [total_perm hS, total_perm hT, total_append, total_append]
  clear h2 h3 h4 hS hT
  grind

/-- With x kept, y removed and z added, each between 0 and M for each of its k, K or L rows. -/
theorem means_close {k K L x y z M : ℝ} (hK : 0 ≤ K) (large : 0 < k + L) (kind : L = 0 ∨ L = K)
    (hx : 0 ≤ x ∧ x ≤ k * M) (hy : 0 ≤ y ∧ y ≤ K * M) (hz : 0 ≤ z ∧ z ≤ L * M) :
    abs ((x + y) / (k + K) - (x + z) / (k + L)) ≤ K * M / (k + K) := by
  have positive : 0 < k + K := by clear hx hy hz; grind
  have ⟨w, low, high, same⟩ : ∃ w, 0 ≤ w ∧ w ≤ K * M ∧ (k + K) * ((x + z) / (k + L)) = x + w := by
    rcases kind with rfl | rfl
    · obtain rfl : z = 0 := by grind
      simp only [Semiring.add_zero] at large ⊢
      exact ⟨_, mul_nonneg hK (div_nonneg hx.1 (weakly large)), times_le hK (div_le_of large hx.2),
        by rw [Semiring.right_distrib, times_quotient x large]⟩
    · exact ⟨z, hz.1, hz.2, times_quotient _ large⟩
  apply le_div_of positive
  rw [← Rule.abs_scaled _ _ _ (weakly positive) (.inl rfl), Ring.sub_eq_add_neg,
    Semiring.left_distrib, times_minus, same, times_quotient _ positive]
  clear same kind hx hz
  apply abs_le <;> grind
rule means_differ := by
  obtain ⟨kept, removed, added, hS, hT, rfl, rfl⟩ := h1
  have within {U : List ρ} (h : ∀ r ∈ U, A r) : 0 ≤ total U f ∧ total U f ≤ rows U * M :=
    ⟨Rule.total_nonnegative U A f h h4, Rule.total_at_most U A f M h h5⟩
  have old := List.forall_mem_append.1 fun r member => h2 r (hS.symm.subset member)
  have new := List.forall_mem_append.1 fun r member => h3 r (hT.symm.subset member)
  simp only [total_perm hS, total_perm hT, rows_perm hS, rows_perm hT, total_append, rows_append]
    at h7 ⊢
  exact means_close (rows_nonneg _) (pos_of_le one_pos h7) h6 (within old.1) (within old.2)
    (within new.2)
