"""A new back end or language needs no change to the tasks."""

import subprocess
import sys

PROGRAM = """
import sys

import czest
from czest.models.backend import Backend, Reply
from czest.models.backends import BACKENDS
from czest.runs.record import Hardware, ModelRecord
from czest.tasks.languages import LANGUAGES, CopaWords, Language, PromptWords

LANGUAGES["sk"] = Language(PromptWords("Cituj.", "", "{context} {question}", "nič"), copa=CopaWords("lebo"))


class Echo(Backend):
    name, is_generator = "echo", True

    def __init__(self, options): ...
    def describe(self): return ModelRecord("echo", None, "preset")
    def hardware(self): return Hardware("none", 1)
    def settings(self): return {"chat": True}
    def generate(self, prompts, options): return {each.id: Reply(each.text.split()[1]) for each in prompts}


BACKENDS.clear()
BACKENDS["__main__:Echo"] = lambda options: True
result = czest.evaluate_qa("echo", "gold.csv", lang="sk", match="surface", out="run")
print(result["exact"], sorted({"torch", "transformers"} & set(sys.modules)))

from czest.tasks.copa.prompts import sentences

item = {"premise": "Je mokro.", "choice1": "Padal sneh.", "choice2": "Nie.", "question": "cause"}
print(sentences(item, "sk")[0].text)
"""


def test_a_back_end_without_torch_is_asked_in_a_new_language(tmp_path):
    (tmp_path / "gold.csv").write_text("id,context,question,answer\na,Nitra je mesto.,Kde?,Nitra\n")
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == ["100.0 []", "Je mokro, lebo padal sneh."], done.stderr
