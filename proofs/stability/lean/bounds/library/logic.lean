/-! Logic, equality and order. -/

rule trivially := trivial
rule both := ⟨h1, h2⟩
rule first := h1.1
rule second := h1.2
rule either := h1.elim h2 h3
rule by_cases := (Classical.em A).elim h1 h2
rule or_left := .inl h1
rule or_right := .inr h1
rule contradiction := (Std.lt_irrefl h1).elim
rule refuted := fun h => Std.lt_irrefl (h1 h)
rule absurd := (h2 h1).elim
rule not_less := le_of_not_lt h1
rule not_at_most := lt_of_not_le h1
rule not_equal := by grind
rule antisymmetry := Std.le_antisymm h1 h2
rule supposing := h1
rule modus_ponens := h1 h2
rule congruence := congrArg f h1
rule rewriting := h1 ▸ h2
rule for_each := h1
rule at_feature := h1 i
rule at_point := h1 U
rule for_any_point := h1 U
rule for_any_data := h1 S k h2 h3 h4
rule every_row := fun _ _ => trivial
rule every_weaker := fun r member => h2 r (h1 r member)
rule for_any_number := h1 a h2
rule positive_nonzero := nonzero_of_pos h1
