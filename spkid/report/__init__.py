"""Tables in; CSV, charts and HTML out."""

from spkid.report.run import Run
from spkid.report.speakers import speaker_report
from spkid.report.terminal import print_summary

__all__ = ["Run", "print_summary", "speaker_report"]
