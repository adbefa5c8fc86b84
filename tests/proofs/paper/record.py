"""Regenerates recorded.json: python -m tests.proofs.paper.record"""

import json

from orders.support.files import write_atomically
from proofs.commands.prove.proving import prove
from proofs.paper import RECORDED


def main() -> None:
    report = prove()
    if report.exit_status:
        raise SystemExit(repr(report))
    lines = [f"  {json.dumps(each.name)}: {json.dumps(each.hypotheses)}" for each in report]
    write_atomically(RECORDED, "{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
