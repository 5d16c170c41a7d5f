"""A back end whose replies a test writes."""

from czest.models.backend import Backend, Reply
from czest.runs.record import Hardware, ModelRecord


def script(monkeypatch, reply):
    """Every model now gives `reply(text)` to a prompt's text. Returns the list that gathers the prompts."""
    asked = []

    class Scripted(Backend):
        name, is_generator = "scripted", True

        def describe(self):
            return ModelRecord("scripted", None, "preset")

        def hardware(self):
            return Hardware("none", 1)

        def settings(self):
            return {"chat": True}

        def generate(self, prompts, options):
            asked.extend(prompts)
            return {each.id: Reply(reply(each.text)) for each in prompts}

    monkeypatch.setattr("czest.tasks.evaluation.open_backend", lambda options: Scripted())
    return asked
