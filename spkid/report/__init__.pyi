from .export import figure_svg
from .page import report_files
from .read import read_run
from .run import Run
from .single import run_page
from .terminal import print_figures, print_summary

__all__ = [
    "Run",
    "figure_svg",
    "print_figures",
    "print_summary",
    "read_run",
    "report_files",
    "run_page",
]
