/-! Euclidean spaces of finite dimension. -/

/-- The inner product is linear and tells points apart. The dimension is finite: the inner product
is a sum over a list of axes, as in Parseval's identity. -/
class Euclidean (α : Type) [Space α] : Prop where
  inner_origin : ∀ w : α, inner origin w = 0
  inner_minus : ∀ u v w : α, inner (minus u v) w = inner u w - inner v w
  inner_moved : ∀ (u : α) s v w, inner (moved u s v) w = inner u w + s * inner v w
  same_point : ∀ {u v : α}, (∀ w, inner u w = inner v w) → u = v
  has_axes : ∃ axes : List α, ∀ u v, inner u v = ∑ b ∈ axes, inner u b * inner v b
export Euclidean (inner_origin inner_minus inner_moved same_point has_axes)
