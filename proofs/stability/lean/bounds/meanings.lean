/-- a if the condition holds, and otherwise b. -/
def when (condition : Prop) (a b : ℝ) : ℝ := if condition then a else b

/-- a to the power e. It is 0 unless a is above 0. -/
def power [ExpAndLog] (a e : ℝ) : ℝ := if 0 < a then exp (e * log a) else 0

/-- The entropy of one number. -/
def entr [ExpAndLog] (a : ℝ) : ℝ := -(a * log a)

/-- a rounded down to a whole number, or 0 if it is negative. -/
def whole (a : ℝ) : Nat := if h : ∃ k, real k ≤ a ∧ a < real k + 1 then h.choose else 0

/-- a rounded up. -/
def ceil (a : ℝ) : ℝ :=
  if a ≤ 0 then -real (whole (-a)) else if real (whole a) = a then a else real (whole a) + 1

/-- The largest entry. -/
def greatest (m : Nat) (v : Vec m) : ℝ := largest (entries m v)

/-- The entry after the one at j, or 0 after the last. -/
def following (m : Nat) (v : Vec m) (j : Fin m) : ℝ := if h : j + 1 < m then v ⟨j + 1, h⟩ else 0

/-- A row has the features `r.x 0` and the label `r.y 0`. Groups of features have further columns,
and several tasks or classes have further labels. -/
structure Datum (m columns labels : Nat) where
  x : Fin columns → Vec m
  y : Fin labels → ℝ
instance {m columns labels : Nat} : Inhabited (Datum m columns labels) :=
  ⟨fun _ _ => 0, fun _ => 0⟩

/-- What can be done with points. -/
class Space (α : Type) where
  origin : α
  minus : α → α → α
  moved : α → ℝ → α → α
  inner : α → α → ℝ
export Space (origin minus moved inner)

/-- A point has the weights `u.w 0` and any intercept `u.b 0`. Groups, tasks and classes have more.
`moved u s v` is u + s·v. -/
structure Point (m parts intercepts : Nat) where
  w : Fin parts → Vec m
  b : Fin intercepts → ℝ
instance {m parts intercepts : Nat} : Space (Point m parts intercepts) where
  origin := ⟨fun _ _ => 0, fun _ => 0⟩
  minus u v := ⟨fun k j => u.w k j - v.w k j, fun k => u.b k - v.b k⟩
  moved u s v := ⟨fun k j => u.w k j + s * v.w k j, fun k => u.b k + s * v.b k⟩
  inner u v := (∑ k < parts, dot (u.w k) (v.w k)) + dot u.b v.b

/-- The point with these weights in every part, and no intercept. -/
def uniform {m parts intercepts : Nat} (v : Vec m) : Point m parts intercepts :=
  ⟨fun _ => v, fun _ => 0⟩

/-- The point u with another value for one intercept. -/
def with_offset {m parts intercepts : Nat} (k : Fin intercepts) (u : Point m parts intercepts)
    (b : ℝ) : Point m parts intercepts := ⟨u.w, fun l => if l = k then b else u.b l⟩

/-- The Euclidean norm of all the weights and intercepts. -/
def norm {α : Type} [Space α] (u : α) : ℝ := sqrt (inner u u)

/-- T is S with K rows removed and L rows added, in any order. -/
def differ {ρ : Type} (S T : List ρ) (K L : ℝ) : Prop := ∃ kept removed added,
  S.Perm (kept ++ removed) ∧ T.Perm (kept ++ added) ∧ rows removed = K ∧ rows added = L

/-- S is T with one more row, which meets A. -/
def one_more {ρ : Type} (S T : List ρ) (A : ρ → Prop) : Prop := ∃ r, A r ∧ S.Perm (r :: T)

/-- u meets the constraint C, and no point that meets it has a lower F. -/
def minimises {α : Type} (C : α → Prop) (F : α → ℝ) (u : α) : Prop := C u ∧ ∀ v, C v → F u ≤ F v

/-- u meets C, and is within ε of the least value of F there. -/
def nearly_minimises {α : Type} (C : α → Prop) (F : α → ℝ) (ε : ℝ) (u : α) : Prop :=
  C u ∧ ∀ v, C v → F u ≤ F v + ε

/-- If F and C are convex, this is so of any u at which F on C has a subgradient of norm at most g. -/
def stationary {α : Type} [Space α] (C : α → Prop) (F : α → ℝ) (g : ℝ) (u : α) : Prop :=
  C u ∧ ∀ v, C v → F u - g * norm (minus v u) ≤ F v

/-- There is an optimum. -/
def attained {α : Type} (C : α → Prop) (F : α → ℝ) : Prop := ∃ u, minimises C F u

/-- f tends to 0 as n grows. -/
def vanishes (f : ℝ → ℝ) : Prop := ∀ ε, 0 < ε → ∃ N, ∀ n, N ≤ n → abs (f n) ≤ ε

/-- g is the gradient of f at u. -/
def gradient {α : Type} [Space α] (f : α → ℝ) (u g : α) : Prop := ∀ ε, 0 < ε → ∃ δ, 0 < δ ∧
  ∀ v, norm v ≤ δ → abs (f (moved u 1 v) - f u - inner g v) ≤ ε * norm v

/-- A run starts at 0. Its step t, counted from 1, draws one of `draws`, each as likely as any other,
and takes a gradient step of `size t` on that draw's `loss`, then a proximal step on the rest. -/
structure Run (ρ α : Type) where
  draws : List ρ
  loss : ρ → α → ℝ
  feasible : α → Prop
  penalty : α → ℝ
  size : ℝ → ℝ
  steps : ℝ
def Run.step {ρ α : Type} [Space α] (W : Run ρ α) (t : Nat) (r : ρ) (u next : α) : Prop :=
  ∃ g, gradient (W.loss r) u g ∧ minimises W.feasible (fun v => W.size (real t) * W.penalty v +
    norm (minus v (moved u (-W.size (real t)) g)) ^ 2 / 2) next

/-- Gradient descent has just one draw, whose loss is that of all the rows. -/
def batch {ρ : Type} [Inhabited ρ] : List ρ := [default]

/-- `pairs` gives each pair of draws a probability, so that each side alone is uniform. -/
def coupling {ρ : Type} (S T : List ρ) (pairs : List (ℝ × ρ × ρ)) : Prop :=
  (∀ c ∈ pairs, 0 ≤ c.1 ∧ c.2.1 ∈ S ∧ c.2.2 ∈ T) ∧ ∀ f : ρ → ℝ,
    (∑ c ∈ pairs, c.1 * f c.2.1) = total S f / rows S ∧
    (∑ c ∈ pairs, c.1 * f c.2.2) = total T f / rows T

/-- From u and v at step t, with so many steps left, the expected M at the end is at most b. -/
def expected {ρ α : Type} [Space α] (V W : Run ρ α) (pairs : List (ℝ × ρ × ρ)) (M : α → α → ℝ) :
    (left t : Nat) → (u v : α) → (b : ℝ) → Prop
  | 0, _, u, v, b => M u v ≤ b
  | left + 1, t, u, v, b => ∃ after : ρ × ρ → ℝ, (∑ c ∈ pairs, c.1 * after c.2) ≤ b ∧
    ∀ c ∈ pairs, ∀ u' v', V.step t c.2.1 u u' → W.step t c.2.2 v v' →
      expected V W pairs M left (t + 1) u' v' (after c.2)

/-- The two runs' draws can be paired so that M of their ends is at most b in expectation. With one
draw there is no chance, and M of the ends is at most b. -/
def apart {ρ α : Type} [Space α] (V W : Run ρ α) (M : α → α → ℝ) (b : ℝ) : Prop :=
  V.steps = W.steps ∧ V.draws ≠ [] ∧ W.draws ≠ [] ∧ ∃ pairs, coupling V.draws W.draws pairs ∧
    expected V W pairs M (whole V.steps) 1 origin origin b

/-- The run can be at u after so many steps. -/
def reaches {ρ α : Type} [Space α] (W : Run ρ α) : Nat → α → Prop
  | 0, u => u = origin
  | t + 1, u => ∃ before, reaches W t before ∧ ∃ r ∈ W.draws, W.step (t + 1) r before u

/-- Every iterate meets D, whatever is drawn. -/
def visits {ρ α : Type} [Space α] (W : Run ρ α) (D : α → Prop) : Prop :=
  ∀ t u, t ≤ whole W.steps → reaches W t u → D u

/-- Each step adds its size, and then shrinks the sum by a penalty of modulus μ. -/
def drift (size : ℝ → ℝ) (μ : ℝ) : Nat → ℝ
  | 0 => 0
  | t + 1 => (drift size μ t + size (real (t + 1))) / (1 + size (real (t + 1)) * μ)

def accumulates (size : ℝ → ℝ) (T μ H : ℝ) : Prop := ∀ t, t ≤ whole T → drift size μ t ≤ H

def interval (D : ℝ → Prop) : Prop := ∀ a b c, D a → D c → a ≤ b → b ≤ c → D b

def continuous (D : ℝ → Prop) (f : ℝ → ℝ) : Prop := ∀ p, D p → ∀ ε, 0 < ε → ∃ δ, 0 < δ ∧
  ∀ q, D q → abs (q - p) ≤ δ → abs (f q - f p) ≤ ε

/-- g is a Newton derivative of f within D, and is locally bounded. It is read at the nearby point q,
so its value at a kink does not matter, and the chain rule holds through kinks. -/
def derivative (D : ℝ → Prop) (f g : ℝ → ℝ) : Prop := ∀ p, D p → ∃ M, ∀ ε, 0 < ε → ∃ δ, 0 < δ ∧
  ∀ q, D q → abs (q - p) ≤ δ → abs (g q) ≤ M ∧ abs (f q - f p - g q * (q - p)) ≤ ε * abs (q - p)

def rising (D : ℝ → Prop) (c : ℝ) (f : ℝ → ℝ) : Prop :=
  ∀ p q, D p → D q → p ≤ q → c * (q - p) ≤ f q - f p

/-- f − μp²/2 is convex on the interval D. -/
def modulus (D : ℝ → Prop) (μ : ℝ) (f : ℝ → ℝ) : Prop := interval D ∧ ∀ p q t, D p → D q →
  0 ≤ t → t ≤ 1 → f (p + t * (q - p)) + μ * t * (1 - t) * (q - p) ^ 2 / 2 ≤ f p + t * (f q - f p)

def lipschitz (D : ℝ → Prop) (G : ℝ) (f : ℝ → ℝ) : Prop :=
  0 ≤ G ∧ ∀ p q, D p → D q → abs (f q - f p) ≤ G * abs (q - p)

def slope_within (R G : ℝ) (f : ℝ → ℝ) : Prop :=
  ∀ ε, 0 < ε → ∃ δ, 0 < δ ∧ lipschitz (fun p => abs p ≤ R + δ) (G + ε) f

def outward (R : ℝ) (f : ℝ → ℝ) : Prop := ∀ p q, R ≤ p → p < q → f p < f q ∧ f (-p) < f (-q)

def at_most_order [ExpAndLog] (d l : ℝ) (f : ℝ → ℝ) : Prop :=
  ∃ c N, ∀ n, N ≤ n → abs (f n) ≤ c * (power n d * power (log n) l)

def at_least_order [ExpAndLog] (d l : ℝ) (f : ℝ → ℝ) : Prop :=
  ∃ c N, 0 < c ∧ ∀ n, N ≤ n → c * (power n d * power (log n) l) ≤ f n

/-- The point a share t of the way from u to v. -/
def between {α : Type} [Space α] (u v : α) (t : ℝ) : α := moved u t (minus v u)

/-- f is affine, and a is its linear part. -/
def affine {α : Type} [Space α] (a f : α → ℝ) : Prop := ∀ u s v, f (moved u s v) = f u + s * a v

def convex {α : Type} [Space α] (f : α → ℝ) : Prop :=
  ∀ u v t, 0 ≤ t → t ≤ 1 → f (between u v t) ≤ f u + t * (f v - f u)

def norm_like [ExpAndLog] {α : Type} [Space α] (e : ℝ) (f : α → ℝ) : Prop :=
  (∀ u, 0 ≤ f u) ∧ convex fun u => power (f u) (1 / e)

/-- f is a sum of squares of affine functions, and Q is that of their linear parts. -/
def squares {α : Type} [Space α] (Q f : α → ℝ) : Prop := ∀ u v, 0 ≤ f u ∧ 0 ≤ Q v ∧
  ∃ b, b ^ 2 ≤ f u * Q v ∧ ∀ s, f (moved u s v) = f u + 2 * s * b + s ^ 2 * Q v

/-- C is convex and closed. -/
def convex_set {α : Type} [Space α] (C : α → Prop) : Prop :=
  (∀ u v t, C u → C v → 0 ≤ t → t ≤ 1 → C (between u v t)) ∧
  ∀ u, (∀ δ, 0 < δ → ∃ v, C v ∧ norm (minus v u) ≤ δ) → C u

def continuous_on {α : Type} [Space α] (C : α → Prop) (f : α → ℝ) : Prop :=
  ∀ u, C u → ∀ ε, 0 < ε → ∃ δ, 0 < δ ∧ ∀ v, C v → norm (minus v u) ≤ δ → abs (f v - f u) ≤ ε

/-- On the way from u to v, the slope of f rises by Q(v − u) times the distance to the power e − 1.
With e = 2 and Q = μ‖·‖² this is strong convexity, and with Q = 0 it is convexity. -/
def curved [ExpAndLog] {α : Type} [Space α] (D : α → Prop) (e : ℝ) (Q f : α → ℝ) : Prop :=
  ∀ u v a b c d, D u → D v → 0 ≤ a → a < b → b ≤ c → c < d → d ≤ 1 →
    power (c - b) (e - 1) * Q (minus v u) ≤
      (f (between u v d) - f (between u v c)) / (d - c) -
      (f (between u v b) - f (between u v a)) / (b - a)

/-- Within D, a move by s·v changes f by at most s·E(v). -/
def changes {α : Type} [Space α] (D : α → Prop) (E f : α → ℝ) : Prop :=
  ∀ u s v, 0 ≤ s → D u → D (moved u s v) → abs (f (moved u s v) - f u) ≤ s * E v

/-- At u, the slope of f in the direction v is at most E(v) in size. -/
def steep {α : Type} [Space α] (u : α) (E f : α → ℝ) : Prop := ∀ v ε, 0 < ε → ∃ δ, 0 < δ ∧
  ∀ s, 0 ≤ s → s ≤ δ → abs (f (moved u s v) - f u) ≤ s * (E v + ε)

/-- From u, a move by s·v lowers f by at most s·E(v). -/
def above {α : Type} [Space α] (u : α) (E f : α → ℝ) : Prop :=
  ∀ s v, 0 ≤ s → f u - s * E v ≤ f (moved u s v)

def smooth {α : Type} [Space α] (s : ℝ) (f : α → ℝ) : Prop :=
  convex fun u => s * norm u ^ 2 / 2 - f u

def same_order {α : Type} (F G : α → ℝ) : Prop := ∀ u v, F u ≤ F v ↔ G u ≤ G v
