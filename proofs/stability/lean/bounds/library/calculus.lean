/-! Derivatives of functions of one number, and what follows from them. -/

rule interval_all := fun _ _ _ _ _ _ _ => trivial
rule interval_within := fun _ _ _ left right low high =>
  Rule.size_between _ _ (le_chain high (abs_between right).1) (le_chain (abs_between left).2 low)
rule interval_from := fun _ _ _ left _ low _ => le_chain left low
rule interval_beyond := fun _ _ _ left _ low _ => lt_then_le left low
rule interval_up_to := fun _ _ _ _ right _ high => le_chain high right
rule interval_and := fun a b c left right low high =>
  ⟨h1 a b c left.1 right.1 low high, h2 a b c left.2 right.2 low high⟩

/-- P holds at all the numbers of D that are close enough to p. -/
def Locally (D : ℝ → Prop) (p : ℝ) (P : ℝ → Prop) : Prop :=
  ∃ δ, 0 < δ ∧ ∀ q, D q → abs (q - p) ≤ δ → P q
def LocallyBounded (D : ℝ → Prop) (p : ℝ) (f : ℝ → ℝ) : Prop :=
  ∃ M, Locally D p fun q => abs (f q) ≤ M
/-- f tends to 0 at p, within D. -/
def Negligible (D : ℝ → Prop) (p : ℝ) (f : ℝ → ℝ) : Prop :=
  ∀ ε, 0 < ε → Locally D p fun q => abs (f q) ≤ ε

section
variable {D I P Q : ℝ → Prop} {a b c p s : ℝ} {f g F G : ℝ → ℝ}
theorem Locally.always (h : ∀ q, D q → P q) : Locally D p P := ⟨1, one_pos, fun q hq _ => h q hq⟩
theorem Locally.imp (h : Locally D p P) (k : ∀ q, D q → P q → Q q) : Locally D p Q :=
  have ⟨δ, low, near⟩ := h
  ⟨δ, low, fun q hq close => k q hq (near q hq close)⟩
theorem Locally.and (h : Locally D p P) (k : Locally D p Q) : Locally D p fun q => P q ∧ Q q :=
  have ⟨_, low, near⟩ := h
  have ⟨_, low', near'⟩ := k
  ⟨_, minimum_pos low low', fun q hq close => ⟨near q hq (le_chain close (minimum_le_left _ _)),
    near' q hq (le_chain close (minimum_le_right _ _))⟩⟩
theorem Locally.inside (h : Locally I p P) (k : Locally D p I) : Locally D p P :=
  have ⟨δ, low, near⟩ := h
  (k.and ⟨δ, low, fun _ _ close => close⟩).imp fun q _ both => near q both.1 both.2
theorem Locally.compose (h : Locally I (f p) P) (k : Negligible D p fun q => f q - f p)
    (into : ∀ q, D q → I (f q)) : Locally D p fun q => P (f q) :=
  have ⟨δ, low, near⟩ := h
  (k δ low).imp fun q hq => near _ (into q hq)

theorem LocallyBounded.const (c : ℝ) : LocallyBounded D p fun _ => c :=
  ⟨_, .always fun _ _ => same_le _⟩
theorem LocallyBounded.add (h : LocallyBounded D p f) (k : LocallyBounded D p g) :
    LocallyBounded D p fun q => f q + g q :=
  have ⟨_, h⟩ := h
  have ⟨_, k⟩ := k
  ⟨_, (h.and k).imp fun _ _ both => Rule.size_add _ _ _ _ both.1 both.2⟩
theorem LocallyBounded.mul (h : LocallyBounded D p f) (k : LocallyBounded D p g) :
    LocallyBounded D p fun q => f q * g q :=
  have ⟨_, h⟩ := h
  have ⟨_, k⟩ := k
  ⟨_, (h.and k).imp fun _ _ both => abs_mul_le both.1 both.2⟩
theorem Negligible.bounded (h : Negligible D p f) : LocallyBounded D p f := ⟨1, h 1 one_pos⟩
theorem Negligible.zero : Negligible D p fun _ => 0 := fun _ low =>
  .always fun _ _ => le_of_eqs (abs_of_nonneg (same_le 0)) rfl (weakly low)
theorem Negligible.step : Negligible D p fun q => q - p := fun ε low => ⟨ε, low, fun _ _ h => h⟩
theorem Negligible.below (h : Negligible D p f) (k : Locally D p fun q => abs (g q) ≤ abs (f q)) :
    Negligible D p g := fun ε low => (k.and (h ε low)).imp fun _ _ both => le_chain both.1 both.2
theorem Negligible.same (h : Negligible D p f) (k : ∀ q, D q → g q = f q) : Negligible D p g :=
  h.below (.always fun q hq => k q hq ▸ same_le _)
theorem Negligible.abs (h : Negligible D p f) : Negligible D p fun q => abs (f q) :=
  h.below (.always fun _ _ => Rule.size_abs _ _ (same_le _))
theorem Negligible.add (h : Negligible D p f) (k : Negligible D p g) :
    Negligible D p fun q => f q + g q := fun ε low =>
  have half := div_pos low two_pos
  ((h _ half).and (k _ half)).imp fun _ _ both =>
    le_of_eqs rfl (by clear both; grind) (Rule.size_add _ _ _ _ both.1 both.2)
theorem LocallyBounded.times (h : LocallyBounded D p f) (k : Negligible D p g) :
    Negligible D p fun q => f q * g q := fun ε low =>
  have ⟨M, h⟩ := h
  have positive := maximum_pos_right M one_pos
  (h.and (k _ (div_pos low positive))).imp fun _ _ both =>
    times_quotient ε positive ▸ abs_mul_le (le_chain both.1 (le_maximum_left M 1)) both.2

theorem continuous.near (h : continuous D f) (hp : D p) : Negligible D p fun q => f q - f p :=
  h p hp
theorem continuous.bounded (h : continuous D f) (hp : D p) : LocallyBounded D p f := by
  simpa only [AddCommGroup.sub_add_cancel] using (h.near hp).bounded.add (.const (f p))
theorem continuous.on (h : continuous I f) (k : ∀ p, D p → I p) : continuous D f :=
  fun p hp ε low => (h.near (k p hp) ε low).inside (.always k)
theorem continuous.stays_above (h : continuous D f) (hp : D p) (k : c < f p) :
    Locally D p fun q => c < f q :=
  (h.near hp _ (div_pos (gap_pos k) two_pos)).imp fun _ _ close => by
    have := (abs_between close).2; clear close; grind
theorem continuous_constant (c : ℝ) : continuous D fun _ => c :=
  fun _ _ => Negligible.zero.same fun _ _ => AddCommGroup.sub_self c
theorem continuous_identity : continuous D fun p => p := fun _ _ => Negligible.step

/-- Carathéodory's form of a derivative, in which each rule is a ring identity. -/
theorem derivative.error (h : derivative D f g) (hp : D p) : LocallyBounded D p g ∧
    ∃ r, Negligible D p r ∧ ∀ q, f q - f p = (g q + r q) * (q - p) := by
  have ⟨M, near⟩ := h p hp
  have split (q : ℝ) : f q - f p - g q * (q - p) =
      (f q - f p - g q * (q - p)) / (q - p) * (q - p) := by
    clear near
    by_cases same : q = p
    · subst same; grind
    · have : q - p ≠ 0 := by grind
      grind
  refine ⟨⟨M, Locally.imp (near 1 one_pos) fun _ _ => And.left⟩,
    fun q => (f q - f p - g q * (q - p)) / (q - p),
    fun ε low => Locally.imp (near ε low) fun q _ both => ?_, fun q => ?_⟩ <;> dsimp only
  · by_cases same : q - p = 0
    · rw [same, Field.div_eq_mul_inv, Field.inv_zero, Semiring.mul_zero, abs_of_nonneg (same_le 0)]
      exact weakly low
    · rw [abs_div _ same]
      exact div_le_of (abs_pos same) (le_of_eqs rfl (CommSemiring.mul_comm _ _) both.2)
  · rw [Semiring.right_distrib, ← split]; clear near split; grind
theorem derivative_of_bound (h : ∀ p, D p → LocallyBounded D p g ∧ ∃ r, Negligible D p r ∧
    Locally D p fun q => abs (f q - f p - g q * (q - p)) ≤ abs (r q * (q - p))) :
    derivative D f g := fun p hp =>
  have ⟨⟨M, bound⟩, _, small, error⟩ := h p hp
  ⟨M, fun ε low => (bound.and (error.and (small ε low))).imp fun _ _ all =>
    ⟨all.1, le_chain all.2.1 (abs_mul_le all.2.2 (same_le _))⟩⟩
theorem derivative_of_error (h : ∀ p, D p → LocallyBounded D p g ∧ ∃ r, Negligible D p r ∧
    ∀ q, D q → f q - f p - g q * (q - p) = r q * (q - p)) : derivative D f g :=
  derivative_of_bound fun p hp =>
    have ⟨bound, r, small, error⟩ := h p hp
    ⟨bound, r, small, .always fun q hq => error q hq ▸ same_le _⟩
theorem derivative.continuous (h : derivative D f g) : continuous D f := fun _ hp =>
  have ⟨bound, _, small, error⟩ := h.error hp
  ((bound.add small.bounded).times .step).same fun q _ => error q
theorem derivative.on (h : derivative I f g) (k : ∀ p, D p → I p) : derivative D f g := fun p hp =>
  have ⟨M, near⟩ := h p (k p hp)
  ⟨M, fun ε low => Locally.inside (near ε low) (.always k)⟩
/-- The chain rule. -/
theorem derivative.compose (h : derivative I g G) (k : derivative D f F)
    (into : ∀ p, D p → I (f p)) : derivative D (fun p => g (f p)) fun p => G (f p) * F p :=
  derivative_of_error fun p hp => by
    have ⟨⟨M, bound⟩, R, small, outer⟩ := h.error (into p hp)
    have ⟨hF, r, hr, inner⟩ := k.error hp
    have hG : LocallyBounded D p fun q => G (f q) := ⟨M, bound.compose (k.continuous p hp) into⟩
    have hR : Negligible D p fun q => R (f q) :=
      fun ε low => (small ε low).compose (k.continuous p hp) into
    refine ⟨hG.mul hF, _, ((hF.add hr.bounded).times hR).add (hG.times hr), fun q _ => ?_⟩
    rw [outer, inner]; clear outer inner into; grind
end

rule continuous_by_derivative := h1.continuous
rule continuous_same := fun p hp => (h1.near hp).same fun q hq => by simp only [h2 q hq, h2 p hp]
rule continuous_add := fun p hp => ((h1.near hp).add (h2.near hp)).same fun _ _ => by grind
rule continuous_mul := fun p hp =>
  (((h2.bounded hp).times (h1.near hp)).add ((LocallyBounded.const (f p)).times (h2.near hp))).same
    fun _ _ => by grind
rule continuous_maximum := fun p hp ε low =>
  ((h1.near hp ε low).and (h2.near hp ε low)).imp fun q _ both => by
    have := abs_between both.1; have := abs_between both.2
    clear both
    apply abs_le <;> simp only [maximum] <;> grind
rule continuous_compose := fun p hp ε low => (h1.near (h3 p hp) ε low).compose (h2.near hp) h3

rule derivative_same := fun p hp =>
  have ⟨M, near⟩ := h1 p hp
  ⟨M, fun ε low => Locally.imp (near ε low) fun q hq both => by
    simpa only [h2 q hq, h2 p hp, h3 q hq] using both⟩
rule derivative_line := derivative_of_error fun p hp =>
  ⟨.const c, _, .zero, fun q hq => by rw [h1 q hq, h1 p hp]; clear h1; grind⟩
rule derivative_add := derivative_of_error fun p hp => by
  have ⟨hF, r, hr, first⟩ := h1.error hp
  have ⟨hG, s, hs, second⟩ := h2.error hp
  refine ⟨hF.add hG, _, hr.add hs, fun q _ => ?_⟩
  specialize first q; specialize second q; grind
rule derivative_scaled := derivative_of_error fun p hp => by
  have ⟨hF, r, hr, error⟩ := h1.error hp
  refine ⟨.mul (.const c) hF, _, (LocallyBounded.const c).times hr, fun q hq => ?_⟩
  rw [h2 q hq, h2 p hp]; specialize error q; clear h2; grind
rule derivative_mul := derivative_of_error fun p hp => by
  have ⟨hF, r, hr, first⟩ := h1.error hp
  have ⟨hG, s, hs, second⟩ := h2.error hp
  have hg := h2.continuous.bounded hp
  refine ⟨(hF.mul hg).add ((h1.continuous.bounded hp).mul hG), _, ((hg.times hr).add
    ((LocallyBounded.const (f p)).times hs)).add
    (((LocallyBounded.const (-1)).mul hG).times (h1.continuous.near hp)), fun q _ => ?_⟩
  specialize first q; specialize second q; grind

section
variable {D : ℝ → Prop} {f g F G : ℝ → ℝ}
theorem derivative.slope (h : derivative D f F) (k : ∀ p, D p → G p = F p) : derivative D f G :=
  Rule.derivative_same D f F f G h (fun _ _ => rfl) k
theorem derivative_identity : derivative D (fun p => p) fun _ => 1 :=
  Rule.derivative_line _ 1 0 D fun _ _ => by grind
theorem derivative.neg (h : derivative D f F) : derivative D (fun p => -f p) fun p => -F p :=
  (Rule.derivative_scaled D f F _ (-1) 0 h fun _ _ => by grind).slope fun _ _ => by grind
rule derivative_neg := h1.neg
theorem continuous.neg (h : continuous D f) : continuous D fun p => -f p :=
  Rule.continuous_compose (fun _ => True) _ D f derivative_identity.neg.continuous h
    fun _ _ => trivial
/-- A secant's slope lies between those of the tangents at its ends. -/
theorem derivative_of_tangents (h : continuous D g)
    (k : ∀ p q, D p → D q → f p + g p * (q - p) ≤ f q) : derivative D f g :=
  derivative_of_bound fun p hp => ⟨h.bounded hp, _, h.near hp, .always fun q hq => by
    have := k p q hp hq; have := k q p hq hp
    clear k
    rw [abs_of_nonpos (by grind)]
    exact le_chain (by grind) (le_abs _).1⟩
theorem exp_continuous : continuous D exp := fun p _ =>
  ((LocallyBounded.const (exp (p + 1))).times .step).below ⟨1, one_pos, fun q _ close => by
    have size (x : ℝ) (h : x ≤ p + 1) := abs_between (abs_mul_le (b := q - p)
      (le_of_eqs (abs_of_nonneg (exp_nonneg x)) rfl (exp_le h)) (same_le _))
    have := (size p (by clear size; grind)).2
    have := (size q (by have := (abs_between close).1; clear size; grind)).1
    have := exp_tangent p q; have := exp_tangent q p
    clear size close
    dsimp only
    rw [abs_mul, abs_of_nonneg (exp_nonneg _)]
    apply abs_le <;> grind⟩
theorem inverse_continuous : continuous (· ≠ 0) fun p : ℝ => 1 / p := fun p hp => by
  have half := div_pos (abs_pos hp) two_pos
  have bound : LocallyBounded (· ≠ 0) p fun q => 1 / q := ⟨_, _, half, fun q _ close =>
    Rule.size_div 1 _ _ q (same_le _) (by unfold abs at *; grind) half⟩
  exact ((bound.mul (.const (-(1 / p)))).times .step).same fun q hq => by clear bound half; grind
end

rule derivative_sub := by
  simpa only [Ring.sub_eq_add_neg] using Rule.derivative_add D f F _ _ h1 h2.neg
rule derivative_square := Rule.derivative_same D _ _ _ _ (Rule.derivative_mul D f F f F h1 h1)
  (fun _ _ => Semiring.pow_two _) fun _ _ => by grind
rule derivative_inverse := by
  have base : derivative (· ≠ 0) (fun p : ℝ => 1 / p) fun p => -1 * (1 / p * (1 / p)) :=
    derivative_of_error fun p hp =>
      have bound := inverse_continuous.bounded hp
      ⟨.mul (.const _) (bound.mul bound), _, bound.times (inverse_continuous.near hp),
        fun q hq => by clear h2 bound; grind⟩
  exact (base.compose h1 h2).slope fun p hp => by specialize h2 p hp; clear base; grind
rule derivative_exp :=
  (derivative_of_tangents (D := fun _ => True) exp_continuous fun p q _ _ =>
    exp_tangent p q).compose h1 fun _ _ => trivial
rule derivative_log := by
  have base : derivative (0 < ·) (fun p => -log p) fun p => -(1 / p) :=
    derivative_of_tangents (inverse_continuous.on fun _ => nonzero_of_pos).neg fun p q hp hq => by
      have := le_div_of hp (log_tangent hp hq)
      clear h2 hp hq
      simp only [Field.div_eq_mul_inv] at this ⊢
      generalize p⁻¹ = r at *
      grind
  exact Rule.derivative_same D _ _ _ _ (base.compose h1 h2).neg (fun _ _ => (minus_minus _).symm)
    fun _ _ => by clear h2 base; grind
rule derivative_softplus := by
  have inner := Rule.derivative_scaled D _ _ (fun p => 1 + exp (f p)) 1 1
    (Rule.derivative_exp D f F h1) fun _ _ => by grind
  refine (Rule.derivative_log D _ _ inner fun _ _ => add_pos_left one_pos (exp_nonneg _)).slope
    fun p _ => ?_
  have := exp_neg_times (f p)
  have := nonzero_of_pos (add_pos_left one_pos (exp_nonneg (f p)))
  have := nonzero_of_pos (add_pos_left one_pos (exp_nonneg (-f p)))
  clear inner
  grind
rule derivative_root := by
  have inner := Rule.derivative_scaled D _ _ _ e 0 (Rule.derivative_log D f F h1 h2)
    fun _ _ => (Semiring.add_zero _).symm
  refine Rule.derivative_same D _ _ _ _ (Rule.derivative_exp D _ _ inner)
    (fun p hp => power_of_pos (h2 p hp) e) fun p hp => ?_
  specialize h2 p hp
  have product := power_add (f p) e d
  rw [h3, power_one (weakly h2)] at product
  rw [← power_of_pos h2]
  have := nonzero_of_pos h2; have := nonzero_of_pos (power_pos h2 d)
  clear inner h2 h3
  grind
rule derivative_sqrt :=
  Rule.derivative_same D _ _ _ _ (Rule.derivative_root D f F (1 / 2) (1 / 2) h1 h2 (by grind))
    (fun p hp => (power_half (weakly (h2 p hp))).symm) fun p hp => by
      rw [power_half (weakly (h2 p hp))]; clear h2; grind

/-- A derivative at the positive numbers leaves only the continuity at 0 to show. -/
theorem continuous_from_zero {f g : ℝ → ℝ} (h : derivative (0 < ·) f g) (zero : f 0 = 0)
    (k : Negligible (0 ≤ ·) 0 f) : continuous (0 ≤ ·) f := fun p hp => by
  rcases eq_or_gt hp with rfl | positive
  · exact k.same fun _ _ => by rw [zero]; grind
  · exact fun ε low =>
      (h.continuous.near positive ε low).inside (continuous_identity.stays_above hp positive)
theorem power_negligible {e : ℝ} (h : 0 < e) : Negligible (0 ≤ ·) 0 (power · e) := fun ε low =>
  ⟨_, power_pos low (1 / e), fun q _ close => le_of_eqs rfl
    (power_inverse (d := 1 / e) (weakly low) (by clear close; grind)).symm
    (Rule.size_power q _ e (by rwa [show q - 0 = q by clear close; grind] at close) h)⟩
theorem entropy_derivative : derivative (0 < ·) (fun p => -entr p) fun p => log p + 1 :=
  Rule.derivative_same _ _ _ _ _ (Rule.derivative_mul _ _ _ _ _ derivative_identity
    (Rule.derivative_log _ _ _ derivative_identity fun _ h => h)) (fun _ _ => minus_minus _)
    fun p hp => by rw [times_quotient 1 hp, Semiring.one_mul]
rule continuous_power := continuous_from_zero
  (Rule.derivative_root _ _ _ e (1 - e) derivative_identity (fun _ h => h) (by grind))
  (zero_power e) (power_negligible h1)
rule continuous_entr := by
  have base := entropy_derivative.neg
  simp only [minus_minus] at base
  refine continuous_from_zero base (by clear base; unfold entr; grind)
    (((LocallyBounded.const 2).times (power_negligible (div_pos one_pos two_pos))).below
      ⟨1, one_pos, fun q sign close => le_chain ?_ (le_abs _).1⟩)
  have high := (abs_between close).1
  clear base close
  rcases eq_or_gt sign with rfl | positive
  · rw [zero_power]; unfold entr abs; grind
  -- With q = s², the tangent of log at s gives −s log s ≤ 1.
  have root := sqrt_pos positive
  have square := sqrt_square sign
  have := times_le sign (log_one ▸ log_le positive (b := 1) (by grind))
  have tangent := times_le (weakly root) (log_tangent root one_pos)
  have := pow_pos root 2
  rw [power_half sign, entr, abs_minus, abs_of_nonpos (by grind)]
  generalize sqrt q = s at *
  rw [← square, Semiring.pow_two, log_mul root root]
  rw [log_one] at tangent
  clear square
  grind
rule derivative_power := by
  have base : derivative (0 ≤ ·) (power · e) fun p => e * power p d :=
    derivative_of_tangents
      (Rule.continuous_mul _ _ _ (continuous_constant e) (Rule.continuous_power d h3))
      fun p q hp hq => by
        have := power_above_tangent (e := e) hp hq (by clear h2; grind)
        rwa [show e - 1 = d by rw [h4, AddCommGroup.add_sub_cancel]] at this
  exact base.compose h1 h2
rule derivative_abs := by
  have base : derivative (fun _ => True) abs sign := derivative_of_bound fun p _ => by
    have line : Locally (fun _ => True) p fun q => abs q - abs p - sign q * (q - p) = 0 := by
      by_cases zero : p = 0
      · exact .always fun q _ => by unfold abs sign; grind
      · exact ⟨_, div_pos (abs_pos zero) two_pos, fun q _ close => by
          have := abs_between close; clear close; unfold abs sign at *; grind⟩
    exact ⟨⟨1, .always fun q _ => Rule.size_sign q⟩, _, .zero,
      line.imp fun q _ same => by rw [same, Semiring.zero_mul]; exact same_le _⟩
  exact base.compose h1 fun _ _ => trivial

/-- Huber's loss at x is the largest 2cx − c² with |c| ≤ d, and c is then x clipped. -/
theorem huber_above_tangent {d : ℝ} (h : 0 ≤ d) (p q : ℝ) :
    huber p d + 2 * maximum (-d) (minimum p d) * (q - p) ≤ huber q d := by
  have ⟨low, high, value⟩ : -d ≤ maximum (-d) (minimum p d) ∧ maximum (-d) (minimum p d) ≤ d ∧
      huber p d = 2 * maximum (-d) (minimum p d) * p - maximum (-d) (minimum p d) ^ 2 := by
    unfold huber maximum minimum abs; grind
  rw [value]
  generalize maximum (-d) (minimum p d) = c at low high
  clear value
  unfold huber
  split
  · have := square_nonneg (q - c); grind
  · rcases abs_cases q with ⟨_, size⟩ | ⟨_, size⟩ <;> rw [size]
    · have := mul_nonneg (gap_nonneg high) (b := 2 * q - d - c) (by grind); grind
    · have := mul_nonneg (gap_nonneg low) (b := c - 2 * q - d) (by grind); grind
rule derivative_huber := by
  have capped : continuous (fun _ => True) (minimum · d) := fun p _ =>
    Negligible.step.below (.always fun q _ => by simp only [abs, minimum]; grind)
  exact (derivative_of_tangents (f := (huber · d)) (Rule.continuous_mul _ _ _
    (continuous_constant 2) (Rule.continuous_maximum _ _ _ (continuous_constant (-d)) capped))
    fun p q _ _ => huber_above_tangent h2 p q).compose h1 fun _ _ => trivial
rule derivative_where := by
  by_cases holds : C
  · simpa only [when_true holds] using h1 holds
  · simpa only [when_false holds] using h2 holds

/-- One branch of a pasted function. If p is off its closed domain, so are the numbers nearby. -/
theorem derivative_branch {D : ℝ → Prop} {a b f F : ℝ → ℝ} {p y : ℝ} (hp : D p)
    (h : derivative (fun p => D p ∧ a p ≤ b p) f F) (k : continuous D fun p => a p - b p)
    (value : a p ≤ b p → y = f p) : ∃ M, ∀ ε, 0 < ε → Locally D p fun q => a q ≤ b q →
      abs (F q) ≤ M ∧ abs (f q - y - F q * (q - p)) ≤ ε * abs (q - p) := by
  rcases le_or_gt (a p) (b p) with inside | outside
  · have ⟨M, near⟩ := h p ⟨hp, inside⟩
    refine ⟨M, fun ε low => ?_⟩
    have ⟨δ, positive, near⟩ := near ε low
    exact ⟨δ, positive, fun q hq close side => value inside ▸ near q ⟨hq, side⟩ close⟩
  · exact ⟨0, fun _ _ => (k.stays_above hp (gap_pos outside)).imp fun q _ gap side =>
      False.elim (by clear value; grind)⟩
rule derivative_pasted := fun p hp => by
  have ⟨M, first⟩ := derivative_branch (y := when (C p) (f p) (g p)) hp h1
    (Rule.continuous_same D _ _ h3.neg fun _ _ => (AddCommGroup.neg_sub _ _).symm) fun side =>
      when_both (· = f p) (fun _ => rfl) fun no => (h6 p hp (Std.le_antisymm side (h5 p no))).symm
  have ⟨N, second⟩ := derivative_branch (y := when (C p) (f p) (g p)) hp h2 h3 fun side =>
    when_both (· = g p) (fun yes => h6 p hp (Std.le_antisymm (h4 p yes) side)) fun _ => rfl
  refine ⟨maximum M N, fun ε low => ((first ε low).and (second ε low)).imp fun q _ both => ?_⟩
  by_cases holds : C q
  · simp only [when_true holds]
    exact (both.1 (h4 q holds)).imp_left (le_chain · (le_maximum_left M N))
  · simp only [when_false holds]
    exact (both.2 (h5 q holds)).imp_left (le_chain · (le_maximum_right M N))
rule derivative_maximum := Rule.derivative_same D _ _ _ _
  (Rule.derivative_pasted D g f f F g G (fun p => g p ≤ f p) (h1.on fun _ => And.left)
    (h2.on fun _ => And.left) (Rule.derivative_sub D f F g G h1 h2).continuous (fun _ h => h)
    (fun _ h => weakly (lt_of_not_le h)) fun _ _ => Eq.symm)
  (fun _ _ => by unfold maximum when; grind) fun _ _ => rfl
rule derivative_minimum := by
  simp only [Rule.minimum_cases]
  exact Rule.derivative_pasted D f g f F g G (fun p => f p ≤ g p) (h1.on fun _ => And.left)
    (h2.on fun _ => And.left) (Rule.derivative_sub D g G f F h2 h1).continuous (fun _ h => h)
    (fun _ h => weakly (lt_of_not_le h)) fun _ _ h => h

/-! The mean value inequality. -/
section
variable {D I : ℝ → Prop} {a b c s : ℝ} {f g F G : ℝ → ℝ}
/-- Look at the least upper bound of the x with f a ≤ f x. -/
theorem rises_of_locally (order : a ≤ b) (h : ∀ p, a ≤ p → p ≤ b →
    Locally (fun q => a ≤ q ∧ q ≤ b) p fun q => (q ≤ p → f q ≤ f p) ∧ (p ≤ q → f p ≤ f q)) :
    f a ≤ f b := by
  have start : a ≤ a ∧ a ≤ b ∧ f a ≤ f a := ⟨same_le _, order, same_le _⟩
  have ⟨s, upper, least⟩ := LeastUpperBounds.has_least (fun x => a ≤ x ∧ x ≤ b ∧ f a ≤ f x)
    ⟨a, start⟩ ⟨b, fun _ hx => hx.2.1⟩
  have low := upper a start
  have high := least b fun _ hx => hx.2.1
  have ⟨δ, positive, near⟩ := h s low high
  clear h start
  have reached : f a ≤ f s := byContradiction fun no => by
    have := least (s - δ) fun x hx => le_of_not_lt fun close =>
      have below := upper x hx
      no (le_chain hx.2.2 ((near x ⟨hx.1, hx.2.1⟩
        (by clear upper least near; apply abs_le <;> grind)).1 below))
    clear upper least near
    grind
  have ⟨x, after, inside, close, last⟩ : ∃ x, s ≤ x ∧ x ≤ b ∧ abs (x - s) ≤ δ ∧ (x ≤ s → x = b) :=
    ⟨minimum b (s + δ), by clear upper least near; unfold minimum abs; grind⟩
  have further := le_chain reached ((near x ⟨le_chain low after, inside⟩ close).2 after)
  exact last (upper x ⟨le_chain low after, inside, further⟩) ▸ further
/-- For any ε > 0, f p + εp rises locally. -/
theorem derivative.rises (h : derivative (fun p => a ≤ p ∧ p ≤ b) f g) (order : a ≤ b)
    (k : ∀ p, a ≤ p → p ≤ b → 0 ≤ g p) : f a ≤ f b := le_of_slack (b - a) fun ε positive => by
  have := rises_of_locally (f := fun p => f p + ε * p) order fun p low high => by
    have ⟨_, r, small, error⟩ := h.error ⟨low, high⟩
    refine (small ε positive).imp fun q hq size => ?_
    specialize error q; specialize k q hq.1 hq.2
    have slope : 0 ≤ g q + r q + ε := by have := (abs_between size).2; clear error; grind
    clear size hq k low high order positive
    constructor <;> intro side <;> have := times_le slope side <;> grind
  clear k
  grind
/-- The ends need only continuity. -/
theorem rises_across (hf : continuous (fun p => a ≤ p ∧ p ≤ b) f)
    (h : derivative (fun p => a < p ∧ p < b) f g) (order : a ≤ b)
    (k : ∀ p, a < p → p < b → 0 ≤ g p) : f a ≤ f b := by
  rcases eq_or_gt order with rfl | strict
  · exact same_le _
  refine le_of_slack 2 fun ε positive => ?_
  have ⟨δ, hδ, left⟩ := hf a ⟨same_le a, order⟩ ε positive
  have ⟨η, hη, right⟩ := hf b ⟨order, same_le b⟩ ε positive
  have ⟨x, y, ax, xy, yb, hx, hy⟩ :
      ∃ x y, a < x ∧ x ≤ y ∧ y < b ∧ abs (x - a) ≤ δ ∧ abs (y - b) ≤ η :=
    ⟨minimum (a + δ) ((a + b) / 2), maximum (b - η) ((a + b) / 2), by
      clear left right k; unfold minimum maximum abs; grind⟩
  have := (abs_between (left x ⟨weakly ax, le_chain xy (weakly yb)⟩ hx)).2
  have := (abs_between (right y ⟨le_chain (weakly ax) xy, weakly yb⟩ hy)).1
  have := (h.on fun _ hp => ⟨lt_then_le ax hp.1, le_then_lt hp.2 yb⟩).rises xy
    fun p low high => k p (lt_then_le ax low) (le_then_lt high yb)
  clear left right k
  grind
/-- The function with the larger derivative rises more. -/
theorem rises_more (hf : continuous (fun p => a ≤ p ∧ p ≤ b) f)
    (hg : continuous (fun p => a ≤ p ∧ p ≤ b) g) (hF : derivative (fun p => a < p ∧ p < b) f F)
    (hG : derivative (fun p => a < p ∧ p < b) g G) (order : a ≤ b)
    (k : ∀ p, a < p → p < b → F p ≤ G p) : f b - f a ≤ g b - g a := by
  have := rises_across (Rule.continuous_add _ _ _ hg hf.neg)
    (Rule.derivative_add _ _ _ _ _ hG hF.neg) order fun p low high => by
      specialize k p low high; grind
  clear k
  grind
theorem derivative.secant (h : derivative D f g) (inside : ∀ p, a ≤ p → p ≤ b → D p) (order : a ≤ b)
    (k : ∀ p, a < p → p < b → c ≤ g p) : c * (b - a) ≤ f b - f a :=
  have line (I : ℝ → Prop) :=
    Rule.derivative_line (c * ·) c 0 I fun _ _ => (Semiring.add_zero _).symm
  le_of_eqs (by clear line inside k; grind) rfl (rises_more (line _).continuous
    (h.continuous.on fun p hp => inside p hp.1 hp.2) (line _)
    (h.on fun p hp => inside p (weakly hp.1) (weakly hp.2)) order k)

/-- Nested intervals have a common point. -/
theorem nested_intervals {P : Nat → ℝ → Prop} (order : a < b) (h : ∀ n x y, a ≤ x → x < y → y ≤ b →
    ∃ u v, x ≤ u ∧ u < v ∧ v ≤ y ∧ ∀ p, u ≤ p → p ≤ v → P n p) : ∃ p, ∀ n, P n p := by
  let Span := {i : ℝ × ℝ // a ≤ i.1 ∧ i.1 < i.2 ∧ i.2 ≤ b}
  have ⟨next, spec⟩ := Classical.axiomOfChoice (r := fun (i : Nat × Span) (j : Span) =>
      i.2.1.1 ≤ j.1.1 ∧ j.1.2 ≤ i.2.1.2 ∧ ∀ p, j.1.1 ≤ p → p ≤ j.1.2 → P i.1 p) fun ⟨n, i, hi⟩ =>
    have ⟨u, v, low, strict, high, holds⟩ := h n i.1 i.2 hi.1 hi.2.1 hi.2.2
    ⟨⟨(u, v), le_chain hi.1 low, strict, le_chain high hi.2.2⟩, low, high, holds⟩
  let span (n : Nat) : Span := n.rec ⟨(a, b), same_le a, order, same_le b⟩ fun n i => next (n, i)
  have nested (n k : Nat) :
      (span n).1.1 ≤ (span (n + k)).1.1 ∧ (span (n + k)).1.2 ≤ (span n).1.2 := by
    induction k with
    | zero => exact ⟨same_le _, same_le _⟩
    | succ k rest =>
      have step := spec (n + k, span (n + k))
      exact ⟨le_chain rest.1 step.1, le_chain step.2.1 rest.2⟩
  have bound (k : Nat) (x : ℝ) : (∃ n, x = (span n).1.1) → x ≤ (span k).1.2 := fun ⟨n, e⟩ =>
    e ▸ le_chain (nested n k).1
      (le_chain (weakly (span _).2.2.1) (Nat.add_comm k n ▸ (nested k n).2))
  have ⟨p, upper, least⟩ := LeastUpperBounds.has_least _ ⟨_, 0, rfl⟩ ⟨_, bound 0⟩
  exact ⟨p, fun n => (spec (n, span n)).2.2 p (upper _ ⟨n + 1, rfl⟩) (least _ (bound (n + 1)))⟩
/-- If f were constant, g would tend to 0 at each number. So each interval would hold one on which
g ≤ 1/(n + 1), and g could not be positive at the common point of such intervals. -/
theorem derivative.rises_strictly (h : derivative (fun _ => True) f g) (order : a < b)
    (k : ∀ p, a < p → p < b → 0 < g p) : f a < f b := lt_of_not_le fun flat => by
  have rises {x y : ℝ} (low : a ≤ x) (xy : x ≤ y) (high : y ≤ b) : f x ≤ f y :=
    le_of_gap (le_of_eqs (Semiring.zero_mul _).symm rfl (h.secant (fun _ _ _ => trivial) xy
      fun p hx hy => weakly (k p (le_then_lt low hx) (lt_then_le hy high))))
  have ⟨p, small⟩ := nested_intervals (P := fun n p => a < p ∧ p < b ∧ g p ≤ 1 / (real n + 1)) order
    fun n x y low xy high => by
      have ⟨_, r, small, error⟩ := h.error (p := x) trivial
      have ⟨δ, positive, near⟩ := small _ (div_pos one_pos (add_pos_right (real_nonneg n) one_pos))
      generalize 1 / (real n + 1) = ε at near ⊢
      have ⟨u, v, xu, uv, vy, close⟩ : ∃ u v, x < u ∧ u < v ∧ v < y ∧ v ≤ x + δ :=
        ⟨x + minimum δ (y - x) / 3, x + minimum δ (y - x) / 2, by
          clear k rises error near; unfold minimum; grind⟩
      refine ⟨u, v, weakly xu, uv, weakly vy, fun p up pv => ?_⟩
      have xp := lt_then_le xu up
      have ap := le_then_lt low xp
      have pb := lt_then_le (le_then_lt pv vy) high
      have := rises (same_le a) low (le_chain (weakly xy) high)
      have := rises (weakly ap) (weakly pb) (same_le b)
      specialize error p
      clear k rises
      have := (abs_between (near p trivial (by clear near error; apply abs_le <;> grind))).2
      clear near
      have := le_of_times (a := g p + r p) (b := 0) (gap_pos xp) (by grind)
      exact ⟨ap, pb, by clear error; grind⟩
  have positive := k p (small 0).1 (small 0).2.1
  have ⟨n, large⟩ := exists_whole_above (1 / g p)
  have := times_lt positive large
  have bound := times_le (add_nonneg (real_nonneg n) (weakly one_pos)) (small n).2.2
  rw [times_quotient 1 positive] at this
  rw [times_quotient 1 (add_pos_right (real_nonneg n) one_pos)] at bound
  clear k rises small large
  grind
theorem derivative.falls_strictly (h : derivative (fun _ => True) f g) (order : a < b)
    (k : ∀ p, a < p → p < b → g p < 0) : f b < f a := by
  have := h.neg.rises_strictly order fun p low high => by specialize k p low high; grind
  clear k
  grind
end

rule rising_by_derivative := fun p q hp hq order =>
  have inside (x : ℝ) := h2 p x q hp hq
  h1.secant inside order fun x low high => h3 x (inside x (weakly low) (weakly high))
rule rising_directly := fun p q hp hq order => by
  rcases eq_or_gt order with rfl | strict
  · clear h1; grind
  · exact h1 p q hp hq strict
rule rising_between := h1 a b h2 h3 h4
rule lipschitz_by_derivative := by
  have up := Rule.rising_by_derivative D f g (-G) h1 h3 fun p hp => (abs_between (h2 p hp)).2
  have down := Rule.rising_by_derivative D _ _ (-G) h1.neg h3 fun p hp =>
    (abs_between (Rule.size_neg _ _ (h2 p hp))).2
  have ordered (p q : ℝ) (hp : D p) (hq : D q) (h : p ≤ q) : abs (f q - f p) ≤ G * abs (q - p) := by
    have := up p q hp hq h; have := down p q hp hq h
    rw [abs_of_nonneg (gap_nonneg h)]
    clear h2
    apply abs_le <;> grind
  refine ⟨h4, fun p q hp hq => (le_or_gt p q).elim (ordered p q hp hq) fun h => ?_⟩
  rw [abs_swap, abs_swap q]
  exact ordered q p hq hp (weakly h)
rule slope_in_the_limit := fun ε low => by
  have ⟨δ, positive, near⟩ := h2 R h3 ε low
  have ⟨sign, slope⟩ := h1 (R + δ) (by clear h1 near; grind)
  have bound : G (R + δ) ≤ H + ε := by
    have := (abs_between (near (R + δ) (add_nonneg h3 (weakly positive))
      (by clear h1 near slope; apply abs_le <;> grind))).1
    clear h1 near slope
    grind
  exact ⟨δ, positive, le_chain sign bound, fun p q hp hq =>
    le_chain (slope p q hp hq) (OrderedRing.mul_le_mul_of_nonneg_right bound (abs_nonneg _))⟩
rule rises_from := h1.secant (fun _ _ _ => trivial) h3 fun p low _ => h2 p low
rule least_after := le_of_not_lt fun wrong =>
  Std.lt_irrefl (le_then_lt (h1 c) (h2.falls_strictly wrong fun p _ => h3 p))
rule least_before := le_of_not_lt fun wrong =>
  Std.lt_irrefl (le_then_lt (h1 c) (h2.rises_strictly wrong fun p low _ => h3 p low))

/-! Convexity. -/
section
variable {D I : ℝ → Prop} {c s x y : ℝ} {f g : ℝ → ℝ}
/-- It is enough that a parabola supports f at each inner point of D. -/
theorem modulus_of_parabolas (hD : interval D) (h : ∀ p x q, D p → D q → p < x → x < q →
    ∃ s, ∀ y, D y → f x + s * (y - x) + c * (y - x) ^ 2 / 2 ≤ f y) : modulus D c f := by
  refine ⟨hD, fun p q t hp hq low high => ?_⟩
  by_cases ends : t = 0 ∨ t = 1 ∨ p = q
  · clear h low high
    rcases ends with rfl | rfl | rfl
    · rw [show p + 0 * (q - p) = p by grind]; grind
    · rw [show p + 1 * (q - p) = q by grind]; grind
    · rw [show p + t * (p - p) = p by grind]; grind
  have ⟨s, supports⟩ : ∃ s, ∀ y, D y → f (p + t * (q - p)) + s * (y - (p + t * (q - p))) +
      c * (y - (p + t * (q - p))) ^ 2 / 2 ≤ f y := by
    have ⟨first, second, side⟩ : 0 < t ∧ 0 < 1 - t ∧ (p < q ∨ q < p) := by clear h; grind
    rcases side with side | side <;> have := times_lt first side <;> have := times_lt second side
    · apply h p _ q hp hq <;> clear h <;> grind
    · apply h q _ p hq hp <;> clear h <;> grind
  have := times_le (gap_nonneg high) (supports p hp)
  have := times_le low (supports q hq)
  clear h supports ends
  grind
theorem modulus_of_tangents (h : ∀ x, ∃ s, ∀ y, f x + s * (y - x) ≤ f y) :
    modulus (fun _ => True) 0 f := modulus_of_parabolas Rule.interval_all fun _ x _ _ _ _ _ =>
  (h x).imp fun _ below y _ => by specialize below y; clear h; grind
/-- Compare f with the parabola, on the way from x to y. -/
theorem above_parabola (hD : interval D) (hf : continuous D f) (h : derivative I f g) (hx : D x)
    (hy : D y) (right : ∀ p, x < p → p < y → I p ∧ s + c * (p - x) ≤ g p)
    (left : ∀ p, y < p → p < x → I p ∧ g p ≤ s + c * (p - x)) :
    f x + s * (y - x) + c * (y - x) ^ 2 / 2 ≤ f y := by
  have parabola (J : ℝ → Prop) :
      derivative J (fun p => s * (p - x) + c * (p - x) ^ 2 / 2) fun p => s + c * (p - x) :=
    have line := Rule.derivative_line (· - x) 1 (-x) J fun _ _ => by clear left right; grind
    derivative_of_error fun p hp => ⟨.add (.const s) (.mul (.const c) (line.continuous.bounded hp)),
      _, (LocallyBounded.const (-c / 2)).times .step, fun _ _ => by clear left right; grind⟩
  rcases le_or_gt x y with side | side
  · have := rises_more (parabola _).continuous (hf.on fun p hp => hD x p y hx hy hp.1 hp.2)
      (parabola _) (h.on fun p hp => (right p hp.1 hp.2).1) side fun p a b => (right p a b).2
    clear parabola left right
    grind
  · have := rises_more (hf.on fun p hp => hD y p x hy hx hp.1 hp.2) (parabola _).continuous
      (h.on fun p hp => (left p hp.1 hp.2).1) (parabola _) (weakly side) fun p a b => (left p a b).2
    clear parabola left right
    grind
/-- The derivative is needed only at the inner points of D. -/
theorem modulus_of_rising (hD : interval D) (hf : continuous D f) (h : derivative I f g)
    (k : rising I c g) (inner : ∀ p x q, D p → D q → p < x → x < q → I x) : modulus D c f :=
  modulus_of_parabolas hD fun p x q hp hq px xq =>
    have hx := hD p x q hp hq (weakly px) (weakly xq)
    have ix := inner p x q hp hq px xq
    ⟨g x, fun y hy => above_parabola hD hf h hx hy
      (fun z xz zy => have iz := inner x z y hx hy xz zy
        ⟨iz, by have := k x z ix iz (weakly xz); clear inner; grind⟩)
      fun z yz zx => have iz := inner y z x hy hx yz zx
        ⟨iz, by have := k z x iz ix (weakly zx); clear inner; grind⟩⟩
/-- An even function is supported at x if a steep enough parabola supports it at |x| from 0 on. -/
theorem modulus_of_even (hD : interval fun p => D (abs p)) (h : ∀ x, 0 ≤ x → D x → ∃ s, c * x ≤ s ∧
    ∀ y, 0 ≤ y → D y → f x + s * (y - x) + c * (y - x) ^ 2 / 2 ≤ f y) :
    modulus (fun p => D (abs p)) c fun p => f (abs p) :=
  modulus_of_parabolas hD fun p x q hp hq px xq => by
    have ⟨s, steep, supports⟩ := h (abs x) (abs_nonneg x) (hD p x q hp hq (weakly px) (weakly xq))
    clear h hp hq px xq hD
    rcases abs_cases x with ⟨_, size⟩ | ⟨_, size⟩ <;> rw [size] at steep supports ⊢ <;> clear size
    · refine ⟨s, fun y hy => le_chain ?_ (supports _ (abs_nonneg y) hy)⟩
      have := times_le (gap_nonneg steep) (le_abs y).1
      have := congrArg (c * ·) (abs_square y)
      clear supports
      grind
    · refine ⟨-s, fun y hy => le_chain ?_ (supports _ (abs_nonneg y) hy)⟩
      have := times_le (gap_nonneg steep) (le_abs y).2
      have := congrArg (c * ·) (abs_square y)
      clear supports
      grind
end

rule modulus_by_derivative := modulus_of_rising h3 h1.continuous h1 h2
  fun p x q hp hq px xq => h3 p x q hp hq (weakly px) (weakly xq)
rule modulus_by_size := by
  have down {p q : ℝ} (sign : 0 ≤ p) (h : p ≤ q) (hq : D q) : D p :=
    (eq_or_gt h).elim (· ▸ hq) (h5 p q sign · hq)
  -- g is at least 0 at z, however close that is to 0, and rises from there.
  have steep (x : ℝ) (positive : 0 < x) (hx : D x) : c * x ≤ g x :=
    le_of_slack (abs c) fun ε low => by
      have hz := minimum_pos positive low
      have zx := minimum_le_left x ε
      have := h3 _ x ⟨hz, down (weakly hz) zx hx⟩ ⟨positive, hx⟩ zx
      have := h4 _ hz
      have := times_le (weakly hz) (le_abs c).1
      have := times_le (abs_nonneg c) (minimum_le_right x ε)
      clear h4 h5 down
      grind
  refine modulus_of_even (fun p x q hp hq px xq => ?_) fun x sign hx => ?_
  · rcases le_or_gt (abs p) (abs q) with side | side
    · exact down (abs_nonneg x) (Rule.interval_within _ p x q side (same_le _) px xq) hq
    · exact down (abs_nonneg x) (Rule.interval_within _ p x q (same_le _) (weakly side) px xq) hp
  rcases eq_or_gt sign with rfl | positive
  · refine ⟨c * 0, same_le _, fun y hy dy => above_parabola (Rule.interval_from 0) h1 h2 sign hy
      (fun p low high => ⟨low, ?_⟩) fun p low high =>
        (Std.lt_irrefl (le_then_lt hy (lt_then_le low (weakly high)))).elim⟩
    exact le_of_eqs (by clear h4 h5 down steep; grind) rfl
      (steep p low (h5 p y (weakly low) high dy))
  · refine ⟨g x, steep x positive hx, fun y hy dy => above_parabola (Rule.interval_from 0) h1 h2
      sign hy (fun p low high => ?_) fun p low high => ?_⟩
    · have hp := le_then_lt sign low
      have := h3 x p ⟨positive, hx⟩ ⟨hp, h5 p y (weakly hp) high dy⟩ (weakly low)
      exact ⟨hp, by clear h4 h5 down steep; grind⟩
    · have hp := le_then_lt hy low
      have := h3 p x ⟨hp, h5 p x (weakly hp) high hx⟩ ⟨positive, hx⟩ (weakly high)
      exact ⟨hp, by clear h4 h5 down steep; grind⟩

theorem interval.mixes {D : ℝ → Prop} {p q t : ℝ} (h : interval D) (hp : D p) (hq : D q)
    (low : 0 ≤ t) (high : t ≤ 1) : D (p + t * (q - p)) := by
  rcases le_or_gt p q with side | side
  · have := times_le low side; have := times_le (gap_nonneg high) side
    apply h p _ q hp hq <;> grind
  · have := times_le low (weakly side); have := times_le (gap_nonneg high) (weakly side)
    apply h q _ p hq hp <;> grind
rule modulus_same := ⟨h1.1, fun p q t hp hq low high => by
  have := h1.2 p q t hp hq low high
  have := times_le (mul_nonneg (mul_nonneg low (gap_nonneg high)) (square_nonneg (q - p))) h3
  simp only [h2 p hp, h2 q hq, h2 _ (h1.1.mixes hp hq low high)]
  clear h2
  grind⟩
rule modulus_step := ⟨h1.1, fun p q t hp hq low high => by
  have := h1.2 p q t hp hq low high
  have := times_le h3 (h2.2 p q t hp hq low high)
  grind⟩
rule modulus_abs := modulus_of_tangents fun x => (le_or_gt 0 x).elim
  (fun _ => ⟨1, fun y => by unfold abs; grind⟩) fun _ => ⟨-1, fun y => by unfold abs; grind⟩
rule modulus_square := ⟨Rule.interval_all, fun _ _ _ _ _ _ _ => by grind⟩
rule modulus_exp := modulus_of_tangents fun x => ⟨_, exp_tangent x⟩
rule modulus_softplus := Rule.modulus_by_derivative _ _ _ 0
  (Rule.derivative_softplus _ _ _ derivative_identity) (fun p q _ _ order => by
    simp only [Semiring.zero_mul, Semiring.mul_one]
    exact gap_nonneg (div_le_div (same_le 1) (add_le_add (same_le 1) (exp_le (by grind)))
      (weakly one_pos) (add_pos_left one_pos (exp_nonneg _)))) Rule.interval_all
rule modulus_huber := modulus_of_tangents fun x => ⟨_, huber_above_tangent h1 x⟩
rule modulus_power := modulus_of_even (D := fun _ => True) (f := (power · e)) Rule.interval_all
  fun x hx _ => ⟨e * power x (e - 1), le_of_eqs (Semiring.zero_mul x) rfl
    (mul_nonneg (le_chain (weakly one_pos) h1) (power_nonneg _ _)), fun y hy _ => by
      have := power_above_tangent hx hy h1; grind⟩
rule modulus_root := modulus_of_parabolas (Rule.interval_from 0) fun p x _ hp _ px _ =>
  ⟨-(e * power x (e - 1)), fun y hy => by
    have := root_below_tangent (le_then_lt hp px) hy (weakly h1) h2; grind⟩
rule modulus_entropy := modulus_of_rising (Rule.interval_from 0) Rule.continuous_entr.neg
  entropy_derivative (fun p q hp _ order => by have := log_le hp order; grind)
  fun _ _ _ hp _ px _ => le_then_lt hp px
rule modulus_bounded_entropy := by
  refine modulus_of_rising (I := fun p => 0 < p ∧ p ≤ R)
    (Rule.interval_and _ _ (Rule.interval_from 0) (Rule.interval_up_to R))
    (Rule.continuous_entr.neg.on fun _ => And.left) (entropy_derivative.on fun _ => And.left)
    (fun p q hp hq order => le_of_times h1 ?_)
    fun _ _ _ hp hq px xq => ⟨le_then_lt hp.1 px, le_chain (weakly xq) hq.2⟩
  rw [← Semiring.mul_assoc, times_quotient 1 h1]
  have := log_tangent hq.1 hp.1
  have := times_le (gap_nonneg (log_le hp.1 order)) hq.2
  grind

/-- A short way from a to b, f has fallen by at most its slope, and is below the chord. -/
theorem modulus.above_slope {c R G a : ℝ} {f : ℝ → ℝ} (h : modulus (fun _ => True) c f)
    (k : slope_within R G f) (ha : abs a ≤ R) (sign : 0 ≤ c) (b : ℝ) :
    f a - G * abs (b - a) + c * (b - a) ^ 2 / 2 ≤ f b :=
  le_of_slack (abs (b - a) + c * (b - a) ^ 2 / 2) fun ε hε => by
    have ⟨δ, hδ, _, slope⟩ := k ε hε
    have ⟨t, low, high, short, close⟩ : ∃ t, 0 < t ∧ t ≤ 1 ∧ t ≤ ε ∧ t * abs (b - a) ≤ δ :=
      have ⟨s, hs, share⟩ := exists_pos_quotient hδ (add_pos_right (abs_nonneg (b - a)) one_pos)
      ⟨_, minimum_pos (minimum_pos one_pos hε) hs,
        le_chain (minimum_le_left _ _) (minimum_le_left _ _),
        le_chain (minimum_le_left _ _) (minimum_le_right _ _), by
          have := times_le (abs_nonneg (b - a)) (minimum_le_right (minimum 1 ε) s)
          clear slope; grind⟩
    have size : abs (t * (b - a)) = t * abs (b - a) := by rw [abs_mul, abs_of_nonneg (weakly low)]
    have fall := (abs_between (slope a (a + t * (b - a)) (by clear slope size close; grind)
      (Rule.size_add _ _ _ _ ha (size ▸ close)))).2
    rw [Semiring.add_comm a, AddCommGroup.add_sub_cancel, size, Semiring.add_comm _ a] at fall
    have := h.2 a b t trivial trivial (weakly low) high
    have := times_le (mul_nonneg (mul_nonneg (weakly low) sign) (square_nonneg (b - a))) short
    clear slope size close
    exact le_of_times low (by grind)
rule falls_at_most := by
  refine le_chain ?_ (h1.above_slope h2 h3 (weakly h4) b)
  have := le_div_of (a := G ^ 2) (c := G * abs (b - a) - c * abs (b - a) ^ 2 / 2)
    (mul_pos two_pos h4) (by have := square_nonneg (G - c * abs (b - a)); grind)
  rw [abs_square] at this
  generalize G ^ 2 / (2 * c) = z at *
  grind
rule outward_by_modulus := fun p q low order => by
  have sign : 0 ≤ G := le_of_slack 1 fun ε hε =>
    have ⟨_, _, bound, _⟩ := h2 ε hε
    (Semiring.mul_one ε).symm ▸ bound
  have hp : 0 ≤ p := le_chain (le_of_times h3 (by grind)) low
  have hq := le_then_lt hp order
  obtain ⟨t, rfl⟩ := exists_quotient p hq
  have ht : 0 ≤ t := le_of_times hq (by grind)
  have below : t < 1 := lt_of_times hq (by grind)
  have side (x : ℝ) (size : abs x = q) : f (x * t) < f x := by
    have chord := h1.2 0 x t trivial trivial ht (weakly below)
    have grown := times_le (weakly (gap_pos below))
      (h1.above_slope h2 (le_of_eqs (abs_of_nonneg (same_le 0)) rfl (same_le 0)) (weakly h3) x)
    have zero : x - 0 = x := by clear chord grown; grind
    simp only [zero, AddCommMonoid.zero_add, CommSemiring.mul_comm t x, ← abs_square x, size]
      at chord grown
    have := times_lt (mul_pos (gap_pos below) hq) (a := 2 * G) (b := c * q * (1 + t))
      (by have := times_le (weakly h3) low; have := times_lt h3 order; clear chord grown; grind)
    clear zero size
    grind
  exact ⟨side q (abs_of_nonneg (weakly hq)),
    minus_times q t ▸ side (-q) ((abs_minus q).trans (abs_of_nonneg (weakly hq)))⟩
rule outward_by_derivative := fun p q low order =>
  ⟨h1.rises_strictly order fun x px _ => h2 x (le_then_lt low px),
    h1.falls_strictly (by clear h2 h3; grind) fun x _ xp => h3 x (by clear h2 h3; grind)⟩

/-- p lies on the chord from q to −q, which is level. -/
theorem modulus.even_rises {g : ℝ → ℝ} {p q : ℝ} (h : modulus (fun _ => True) 0 g)
    (even : g (-q) = g q) (sign : 0 ≤ p) (order : p < q) : g p ≤ g q := by
  have positive : 0 < 2 * q := by grind
  have ⟨t, low, share⟩ := exists_pos_quotient (gap_pos order) positive
  have := h.2 q (-q) t trivial trivial (weakly low) (le_of_times positive (by grind))
  rw [even, show q + t * (-q - q) = p by clear this; grind] at this
  clear share even
  grind
rule outward_total := fun p q low order => by
  have each (r : ρ) (member : r ∈ S) :
      f r (d r + p) < f r (d r + q) ∧ f r (d r + -p) < f r (d r + -q) := by
    specialize h2 r (h1 r member)
    have := abs_between (h3 r (h1 r member))
    clear h1 h3 h8 h9
    refine ⟨(h2 _ _ (by grind) (by grind)).1, ?_⟩
    have := (h2 (p - d r) (q - d r) (by grind) (by grind)).2
    rwa [AddCommGroup.neg_sub, AddCommGroup.neg_sub, Ring.sub_eq_add_neg, Ring.sub_eq_add_neg]
      at this
  obtain _ | ⟨first, rest⟩ := S
  · exact (Std.lt_irrefl (pos_of_le one_pos (le_of_eqs rfl rows_nil.symm h4))).elim
  have sign := le_chain (add_nonneg h6 (le_chain (abs_nonneg _) (h3 first (h1 _ (.head _))))) low
  have penalty := h7.even_rises (h8 q) sign order
  have side (x y : ℝ) (h : ∀ r ∈ first :: rest, f r (d r + x) < f r (d r + y)) (k : g x ≤ g y) :
      F x < F y := by
    have := times_lt h5 (h first (.head _))
    have := times_le (weakly h5) (total_le fun r member =>
      add_le_add (weakly (h r (.tail _ member))) (same_le (c r)))
    simp only [h9, total]
    clear h1 h2 h3 h8 h9 each h
    grind
  exact ⟨side p q (fun r member => (each r member).1) penalty,
    side _ _ (fun r member => (each r member).2) (le_of_eqs (h8 p) (h8 q) penalty)⟩
rule least_within := abs_le
  (le_of_not_lt fun far => Std.lt_irrefl (le_then_lt (h2 R) (h1 R b (same_le R) far).1))
  (le_of_not_lt fun far =>
    Std.lt_irrefl (le_then_lt (h2 (-R)) (minus_minus b ▸ (h1 R (-b) (same_le R) far).2)))
rule clipping_helps := by
  have right := h1 R b (same_le R)
  have left := h1 R (-b) (same_le R)
  simp only [minus_minus, maximum, minimum] at *
  grind
rule derivative_within := fun p inside => (h1 p (h2 p inside)).imp fun _ near ε small =>
  (near ε small).imp fun _ close => ⟨close.1, fun q also => close.2 q (h2 q also)⟩
