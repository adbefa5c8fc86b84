"""Holds a report's JSON to the typed record that the manual's reference shows."""

from pkgutil import resolve_name

from proofs.report.saved import read, written

RECORDS = {
    "check": "proofs.report.records:CheckRecord",
    "prove": "proofs.report.records:ProveRecord",
    "bounds": "proofs.report.records:BoundsRecord",
    "finite": "proofs.report.records:FiniteRecord",
    "recheck": "proofs.report.records:RecheckRecord",
    "list": "proofs.report.records:ListRecord",
    "lemmas": "proofs.report.records:LemmasRecord",
    "unfinished": "proofs.report.records:UnfinishedRecord",
    "witness": "proofs.commands.witness:WitnessReport",
    "audit": "proofs.commands.audit:AuditReport",
    "tradeoff": "proofs.commands.tradeoff:TradeoffReport",
}
HEADER = ("format", "command", "versions")


def read_whole(report):
    command = "lemmas" if "lemmas" in report else report["command"]
    if report.keys() == {*HEADER, "status", "reason"}:
        command = "unfinished"
    return read(report, resolve_name(RECORDS[command]), command)


def assert_fits_its_record(report):
    """Reading checks each type, and drops any key that the record lacks."""
    record = read_whole(report)
    again = record.to_json() if hasattr(record, "to_json") else written(record)
    header = {key: report[key] for key in HEADER}
    assert again | header == report
