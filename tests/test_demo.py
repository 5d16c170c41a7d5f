def test_demo_runs_real_models_and_shows_what_morphology_changes(cli, tmp_path):
    run = cli("demo")

    assert run.code == 0
    assert "English-only stand-ins" in run.out
    assert "czech_squad:v2.0:validation" in run.out
    # Of the sample's 30 answers, three are wrong on purpose.
    assert ["lemma", "90.0"] in [line.split()[:2] for line in run.out.splitlines()]
    assert len(list(tmp_path.glob("runs/*/result.json"))) == 2
    assert run.out.split()[-1] == str(tmp_path / "runs/demo.html")
    assert "Leaderboard" in (tmp_path / "runs/demo.html").read_text()
