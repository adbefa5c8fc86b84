"""The rules that `stable` and `unstable` rest on. Trusted code: see docs/trust.md."""
