"""Pretraining as a task."""

from typing import ClassVar

from czest.tasks.task import Task

from .options import PretrainOptions


class Pretraining(Task):
    name = "lm"
    title = "Language modelling"
    commands: ClassVar = {"train": PretrainOptions}
    pipeline_tag = "text-generation"
    auto_class = "AutoModelForCausalLM"
