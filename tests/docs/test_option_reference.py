import runpy

from docs import pages


def test_the_reference_is_that_of_the_present_options():
    tool = runpy.run_path(str(pages.ROOT / "benchmark/tools/option_reference.py"))
    assert pages.read("docs/options.md") == tool["reference"](), "Run benchmark/tools/option_reference.py."
