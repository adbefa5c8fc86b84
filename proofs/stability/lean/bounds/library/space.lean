/-! Euclidean spaces of finite dimension. -/

/-- The space is the vectors of some length, with their operations. -/
class Euclidean (α : Type) [Space α] : Prop where
  coordinates : ∃ (d : Nat) (to : α → Vec d) (back : Vec d → α),
    (∀ u, back (to u) = u) ∧ (∀ v, to (back v) = v) ∧ (∀ j, to origin j = 0) ∧
    (∀ u v j, to (minus u v) j = to u j - to v j) ∧
    (∀ u s v j, to (moved u s v) j = to u j + s * to v j) ∧ ∀ u v, inner u v = dot (to u) (to v)
