"""The names that `wardlens` offers."""

from dashboard.report.writing import write_charts as write_charts
from dashboard.report.writing import write_report as write_report
from db.errors import UserError as UserError
from engine.api.answers import Answer as Answer
from engine.api.dataset import Dataset as Dataset
from engine.api.readings import sample_size as sample_size
from engine.api.run import Run as Run
from engine.api.workspace import Workspace as Workspace
from engine.api.workspace import open as open
from engine.api.workspace import restore as restore
