"""The rules that a proof about a formula trusts, and nothing else. See docs/trust.md."""
