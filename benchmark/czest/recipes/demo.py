"""`czest demo`: the main job on the embedded sample."""

from pathlib import Path

from czest.analysis.options import ReportOptions
from czest.base.types import Result
from czest.data.catalogue import SAMPLE
from czest.tasks.copa.options import CopaEvalOptions
from czest.tasks.options import ScoreOptions
from czest.tasks.qa.options import QaEvalOptions

from .options import DemoOptions

QA_MODEL = "distilbert/distilbert-base-cased-distilled-squad"
CAUSAL_MODEL = "distilbert/distilgpt2"


def demo(options: DemoOptions) -> Result:
    out, overwrite = options.out, options.overwrite
    matches = {
        match: ScoreOptions(SAMPLE / "czech_answers.json", "sample_qa", match=match, explain=True).run()
        for match in ("squad", "surface", "lemma")
    }
    qa = QaEvalOptions(QA_MODEL, "sample_qa", out=out and Path(out, "qa"), overwrite=overwrite).run()
    copa = CopaEvalOptions(CAUSAL_MODEL, "sample_copa", out=out and Path(out, "copa"), overwrite=overwrite).run()
    page = Path(out, "report.html") if out else Path("runs", "demo.html")
    report = ReportOptions([qa["run"], copa["run"]], page, title="czest demo").run()
    return {"matches": matches, "qa": qa, "copa": copa, "report": report["out"]}
